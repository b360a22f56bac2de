package media

import (
	"bytes"
	"context"
	"encoding/binary"
	"hash/crc32"
	"io"
	"sync"

	"github.com/klauspost/reedsolomon"
)

const (
	parityMagic = "synch-parity/v1\n"
	headerSize  = 16 + 5*8 + crcSize // the magic, a grid, and their CRC
	crcSize     = 4

	minBlock = 512
	// stripeSize is how much of each row is in memory at once, and so the largest block.
	stripeSize = 128 << 10
	maxShards  = 256
	maxSize    = 1 << 46
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func appendCRC(to, of []byte) []byte {
	return binary.BigEndian.AppendUint32(to, crc32.Checksum(of, castagnoli))
}

func ceil(a, b int64) int64 { return (a-1)/b + 1 }

// grid cuts a file into Rows rows of blocks, under which come Spare rows of recovery data. Each
// column is one Reed-Solomon code word, so a burst of damage takes only a little from each.
type grid struct {
	// Size is the file's, and Step its volumes'.
	Size, Step, Block, Rows, Spare int64
}

func newGrid(size int64, layout Layout) grid {
	g, percent := grid{Size: size, Step: layout.VolumeSize, Block: minBlock}, int64(layout.Parity)
	// Blocks are as small as sectors, until there are too many to keep a bit for each.
	for g.Block < 4096 && size/g.Block > 1<<13 || g.Block < stripeSize && size/g.Block > 1<<24 {
		g.Block *= 2
	}
	blocks := ceil(size, g.Block)
	columns := ceil(blocks, min(200, maxShards*100/(100+percent)))
	g.Rows = ceil(blocks, columns)
	// Even a small file survives the loss of one 4 KiB sector.
	g.Spare = max(ceil(g.Rows*percent, 100), min(g.Rows, ceil(4096/g.Block+1, columns)))
	return g
}

func (g grid) columns() int64 { return ceil(ceil(g.Size, g.Block), g.Rows) }

// The recovery data is: a header, the CRCs, each spare row after a header, the CRCs again, a header.

func (g grid) crcsSize() int64 { return (g.Rows + g.Spare) * g.columns() * crcSize }

func (g grid) spareAt(row int64) int64 {
	return headerSize + g.crcsSize() + row*(headerSize+g.columns()*g.Block) + headerSize
}

func (g grid) crcsAt() [2]int64 { return [2]int64{headerSize, g.spareAt(g.Spare) - headerSize} }

func (g grid) paritySize() int64 { return g.crcsAt()[1] + g.crcsSize() + headerSize }

func (g grid) header() []byte {
	header, _ := binary.Append([]byte(parityMagic), binary.BigEndian, g) // its size is fixed
	return appendCRC(header, header)
}

// parseHeader returns the first sound header in some bytes.
func parseHeader(data []byte) (g grid, ok bool) {
	for {
		_, rest, found := bytes.Cut(data, []byte(parityMagic))
		if !found {
			return g, false
		}
		_, err := binary.Decode(rest, binary.BigEndian, &g)
		if err == nil && bytes.HasPrefix(rest, g.header()[len(parityMagic):]) && g.sound() {
			return g, true
		}
		data = rest
	}
}

func (g grid) sound() bool {
	return g.Size > 0 && g.Size <= maxSize && g.Step >= minVolumeSize && g.Block >= minBlock && g.Block <= stripeSize && g.Size/g.Block <= maxSize/stripeSize &&
		g.Rows > 0 && g.Rows < maxShards && g.Spare > 0 && g.Spare <= maxShards-g.Rows
}

// stripe is some neighbouring columns of every row.
type stripe struct {
	grid
	code         reedsolomon.Encoder
	first, width int64
	rows         [][]byte
}

// striping keeps the files of many peers from each taking a stripe's memory.
var striping sync.Mutex

func (g grid) eachStripe(ctx context.Context, visit func(*stripe) error) (err error) {
	striping.Lock()
	defer striping.Unlock()
	s := &stripe{grid: g, width: min(g.columns(), stripeSize/g.Block)}
	// The cache would grow with every pattern of damage.
	if s.code, err = reedsolomon.New(int(g.Rows), int(g.Spare), reedsolomon.WithCauchyMatrix(), reedsolomon.WithInversionCache(false)); err != nil {
		return err
	}
	s.rows = reedsolomon.AllocAligned(int(g.Rows+g.Spare), int(s.width*g.Block))
	for ; s.first < g.columns() && err == nil; s.first += s.width {
		s.width = min(s.width, g.columns()-s.first)
		for i := range s.rows {
			s.rows[i] = s.rows[i][:s.width*g.Block]
		}
		if err = ctx.Err(); err == nil {
			err = visit(s)
		}
	}
	return err
}

// number counts blocks row by row, which for the file's own is their order in it.
func (s *stripe) number(row, column int64) int64 { return row*s.columns() + s.first + column }

func (s *stripe) block(row, column int64) []byte { return s.rows[row][column*s.Block:][:s.Block] }

// inFile fills with zeros what a row has beyond the file's end, and returns the rest with its offset.
func (s *stripe) inFile(row int64) ([]byte, int64) {
	offset := s.number(row, 0) * s.Block
	n := max(0, min(int64(len(s.rows[row])), s.Size-offset))
	clear(s.rows[row][n:])
	return s.rows[row][:n], offset
}

func (s *stripe) spare(row int64) ([]byte, int64) {
	return s.rows[row], s.spareAt(row-s.Rows) + s.first*s.Block
}

// encode writes the recovery data for a file.
func (g grid) encode(ctx context.Context, file io.ReaderAt, writeAt func([]byte, int64) error) error {
	var failed error
	write := func(p []byte, offset int64) {
		if failed == nil {
			failed = writeAt(p, offset)
		}
	}
	write(g.header(), 0)
	for row := range g.Spare {
		write(g.header(), g.spareAt(row)-headerSize)
	}
	write(g.header(), g.paritySize()-headerSize)
	var crcs []byte
	return g.eachStripe(ctx, func(s *stripe) error {
		for row := range g.Rows {
			if _, err := file.ReadAt(s.inFile(row)); err != nil {
				return err
			}
		}
		if err := s.code.Encode(s.rows); err != nil {
			return err
		}
		for row := range g.Rows + g.Spare {
			if crcs = crcs[:0]; row >= g.Rows {
				write(s.spare(row))
			}
			for column := range s.width {
				crcs = appendCRC(crcs, s.block(row, column))
			}
			for _, at := range g.crcsAt() {
				write(crcs, at+s.number(row, 0)*crcSize)
			}
		}
		return failed
	})
}
