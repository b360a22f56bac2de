package media

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"slices"
)

var errBeyondRepair = errors.New("beyond repair")

// patch has the blocks that were rebuilt, in a temporary file. They are as encrypted as the rest.
type patch struct {
	grid
	// rebuilt has a bit for each block.
	rebuilt []byte
	blocks  int64
	file    *os.File
}

func (p *patch) has(block int64) bool { return p.rebuilt[block/8]&(1<<(block%8)) != 0 }

// place returns the offset of a rebuilt block: each column's are packed into the first rows.
func (p *patch) place(block int64) int64 {
	columns := p.columns()
	slot := block % columns
	for above := slot; above < block; above += columns {
		if p.has(above) {
			slot += columns
		}
	}
	return slot * p.Block
}

func (p *patch) add(block int64, data []byte) (err error) {
	if p.file == nil {
		if p.file, err = os.CreateTemp("", "synch-repair-"); err != nil {
			return err
		}
		_ = os.Remove(p.file.Name()) // where that works, even a kill leaves nothing
	}
	p.rebuilt[block/8] |= 1 << (block % 8)
	p.blocks++
	_, err = p.file.WriteAt(data, p.place(block))
	return err
}

func (p *patch) close() {
	if p != nil && p.file != nil {
		_ = p.file.Close()
		_ = os.Remove(p.file.Name())
	}
}

// patched reads a damaged file as it was written.
type patched struct {
	*patch
	damaged io.ReaderAt
}

func (f patched) ReadAt(p []byte, offset int64) (int, error) {
	n, err := across(f.Block, p[:max(0, min(int64(len(p)), f.Size-offset))], offset, func(block int64, p []byte, within int64) (int, error) {
		if f.has(block) {
			return f.file.ReadAt(p, f.place(block)+within)
		}
		return f.damaged.ReadAt(p, block*f.Block+within)
	})
	if err == nil && n < len(p) {
		err = io.EOF
	}
	return n, err
}

// salvage reads what it can, a unit at a time after an error. It reports which units it could not read.
func salvage(file io.ReaderAt, p []byte, offset, unit int64) (lost []int64) {
	if _, err := file.ReadAt(p, offset); err == nil {
		return nil
	}
	var i int64
	for part := range slices.Chunk(p, int(unit)) {
		if n, _ := file.ReadAt(part, offset+i*unit); n < len(part) {
			clear(part[n:])
			lost = append(lost, i)
		}
		i++
	}
	return lost
}

// findGrid searches recovery data for a header that has survived.
func findGrid(ctx context.Context, parity *span) (grid, bool) {
	buffer := make([]byte, stripeSize)
	for at := int64(0); at < parity.size && ctx.Err() == nil; at += stripeSize - minBlock {
		salvage(parity, buffer, at, minBlock)
		if g, ok := parseHeader(buffer); ok {
			return g, true
		}
	}
	return grid{}, false
}

// repair checks every block of a file against its recovery data, and rebuilds those that are wrong or unreadable.
func repair(ctx context.Context, file, parity *span) (*patch, error) {
	g, ok := findGrid(ctx, parity)
	// A header's word on the size is not taken for more than there could be data for.
	if !ok || g.Size > file.stored+parity.stored {
		return nil, errBeyondRepair
	}
	file.step, parity.step = g.Step, g.Step
	p := &patch{grid: g, rebuilt: make([]byte, g.Rows*g.columns()/8+1)}
	err := g.eachStripe(ctx, func(s *stripe) error { return p.repairStripe(s, file, parity) })
	// Recovery data that agrees with nothing is another file's, and would rebuild that one.
	if err == nil && p.blocks == ceil(g.Size, g.Block) {
		err = errBeyondRepair
	}
	if err != nil {
		p.close()
		return nil, err
	}
	return p, nil
}

func (p *patch) repairStripe(s *stripe, file, parity io.ReaderAt) error {
	// bad has the rows of each column's bad blocks.
	bad := make([][]int64, s.width)
	crcs := [2][]byte{make([]byte, s.width*crcSize), make([]byte, s.width*crcSize)}
	check := func(row int64, from io.ReaderAt, data []byte, offset int64) {
		lost := salvage(from, data, offset, s.Block)
		for i, at := range s.crcsAt() {
			salvage(parity, crcs[i], at+s.number(row, 0)*crcSize, crcSize)
		}
		for column := range ceil(int64(len(data))+s.Block, s.Block) - 1 {
			crc := appendCRC(nil, s.block(row, column))
			if slices.Contains(lost, column) || !bytes.HasPrefix(crcs[0][column*crcSize:], crc) && !bytes.HasPrefix(crcs[1][column*crcSize:], crc) {
				bad[column] = append(bad[column], row)
			}
		}
	}
	for row := range s.Rows {
		data, offset := s.inFile(row)
		check(row, file, data, offset)
	}
	if !slices.ContainsFunc(bad, func(rows []int64) bool { return rows != nil }) {
		return nil
	}
	for row := s.Rows; row < s.Rows+s.Spare; row++ {
		data, offset := s.spare(row)
		check(row, parity, data, offset)
	}
	for column, rows := range bad {
		if err := p.repairColumn(s, int64(column), rows); err != nil {
			return err
		}
	}
	return nil
}

func (p *patch) repairColumn(s *stripe, column int64, bad []int64) error {
	if len(bad) == 0 || bad[0] >= s.Rows {
		return nil
	} else if int64(len(bad)) > s.Spare {
		return errBeyondRepair
	}
	shards := make([][]byte, len(s.rows))
	for row := range shards {
		shards[row] = s.block(int64(row), column)
	}
	for _, row := range bad {
		shards[row] = shards[row][:0]
	}
	err := s.code.ReconstructData(shards)
	for i := 0; i < len(bad) && bad[i] < s.Rows && err == nil; i++ {
		err = p.add(s.number(bad[i], column), shards[bad[i]])
	}
	return err
}
