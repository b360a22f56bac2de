package shelf

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/synch4go/synch/schema"
)

// Pile keeps batches on a [Shelf], to be read again any number of times.
type Pile struct {
	Shelf *Shelf
	// Rows counts the rows that it holds.
	Rows    int64
	batches []piled
	buffer  []byte
}

type piled struct {
	content *schema.LOB
	rows    int
	// columns has each vector's type and LOBs, and sizes the length of its data.
	columns []schema.Vector
	sizes   []int
}

// Add keeps a copy of a batch.
func (p *Pile) Add(b *schema.Batch) (err error) {
	kept := piled{rows: b.Len()}
	p.buffer = p.buffer[:0]
	for i := range b.Columns {
		v := &b.Columns[i]
		column := schema.Vector{Type: v.Type, ValidUTF8: v.ValidUTF8, LOBs: make([]*schema.LOB, len(v.LOBs))}
		for place, lob := range v.LOBs {
			if column.LOBs[place], err = p.Shelf.Keep(lob); err != nil {
				return err
			}
		}
		for row, mark := range v.Marks {
			p.buffer = binary.LittleEndian.AppendUint64(append(p.buffer, byte(mark)), uint64(v.Words[row]))
		}
		p.buffer, kept.columns, kept.sizes = append(p.buffer, v.Data...), append(kept.columns, column), append(kept.sizes, len(v.Data))
	}
	kept.content, err = p.Shelf.Put(p.buffer)
	p.batches, p.Rows = append(p.batches, kept), p.Rows+int64(kept.rows)
	return err
}

// Stream yields the batches in the order in which they were added.
func (p *Pile) Stream() schema.Stream {
	return schema.Produce(func(emit func(*schema.Batch) error) error {
		var content bytes.Buffer
		for _, kept := range p.batches {
			content.Reset()
			if content.Grow(int(kept.content.Size) + bytes.MinRead); kept.rows == 0 {
				continue
			} else if err := kept.content.CopyTo(&content); err != nil {
				return err
			}
			b := schema.NewBatch(make([]schema.Column, len(kept.columns)))
			for i, column := range kept.columns {
				v := &b.Columns[i]
				v.Reset(column.Type)
				for cell := range slices.Chunk(content.Next(9*kept.rows), 9) {
					v.AppendWord(schema.Mark(cell[0]), int64(binary.LittleEndian.Uint64(cell[1:])))
				}
				v.Data, v.LOBs, v.ValidUTF8 = append(v.Data, content.Next(kept.sizes[i])...), append(v.LOBs, column.LOBs...), column.ValidUTF8
			}
			if err := emit(b); err != nil {
				return err
			}
		}
		return nil
	})
}
