package schema

import (
	"bytes"
	"cmp"
	"slices"
	"sync"
)

// Limits at which a producer hands a batch on.
const (
	BatchRows  = 1 << 16
	BatchBytes = 8 << 20
)

// Batch is some rows of one table, by column: whole rows to write, or the keys
// of rows that have gone.
type Batch struct {
	Columns []Vector
	// small keeps it out of the pool, where a reader would have to grow it.
	small bool
}

var batches = sync.Pool{New: func() any { return new(Batch) }}

// NewBatch returns an empty batch for the given columns.
func NewBatch(columns []Column) *Batch {
	b := batches.Get().(*Batch)
	if cap(b.Columns) < len(columns) {
		b.Columns = make([]Vector, len(columns))
	}
	b.Columns = b.Columns[:len(columns)]
	for i := range columns {
		b.Columns[i].Reset(columns[i].Type)
	}
	return b
}

// NewSmallBatch is NewBatch for one of many that fill slowly, and must not each hold large buffers from before.
func NewSmallBatch(columns []Column) *Batch {
	b := &Batch{Columns: make([]Vector, len(columns)), small: true}
	for i := range columns {
		b.Columns[i].Reset(columns[i].Type)
	}
	return b
}

// Extent is the room that a batch's rows take.
type Extent struct {
	rows int
	data []int
}

// Extent measures the batch.
func (b *Batch) Extent() Extent {
	e := Extent{b.Len(), make([]int, len(b.Columns))}
	for i := range b.Columns {
		e.data[i] = len(b.Columns[i].Data)
	}
	return e
}

// Times returns the room for so many times the rows.
func (e Extent) Times(n int) Extent {
	scaled := Extent{e.rows * n, make([]int, len(e.data))}
	for i, data := range e.data {
		scaled.data[i] = data * n
	}
	return scaled
}

// Reserve makes room for a little more than a batch of the same columns took.
func (b *Batch) Reserve(e Extent) {
	for i, data := range e.data {
		v := &b.Columns[i]
		v.Marks, v.Words, v.Data = reserve(v.Marks, e.rows), reserve(v.Words, e.rows), reserve(v.Data, data)
	}
}

// reserve, unlike append, leaves the new room untouched, so that the system need not provide it until it is used.
func reserve[T any](s []T, size int) []T {
	if cap(s) >= size {
		return s
	}
	return append(make([]T, 0, size+size/8), s...)
}

// Release discards the batch's LOBs and lets its buffers be used again.
func (b *Batch) Release() {
	for i := range b.Columns {
		for _, lob := range b.Columns[i].LOBs {
			if lob.Discard != nil {
				lob.Discard()
			}
		}
	}
	if !b.small {
		batches.Put(b)
	}
}

// HasLOBs reports whether any value is a [LOB].
func (b *Batch) HasLOBs() bool {
	for i := range b.Columns {
		if len(b.Columns[i].LOBs) > 0 {
			return true
		}
	}
	return false
}

// Len returns the number of rows.
func (b *Batch) Len() int { return len(b.Columns[0].Marks) }

// Size returns the bytes that the rows take, LOBs included.
func (b *Batch) Size() int64 {
	size := int64(b.Len() * len(b.Columns) * 9)
	for i := range b.Columns {
		size += int64(len(b.Columns[i].Data))
		for _, lob := range b.Columns[i].LOBs {
			size += lob.Size
		}
	}
	return size
}

// Full reports whether the batch should be handed on.
func (b *Batch) Full() bool { return b.Len() >= BatchRows || b.Size() >= BatchBytes }

// Holds reports whether there is room for more rows, as far as their number goes.
func (b *Batch) Holds(rows int) bool {
	return b.Len()+rows <= min(BatchRows, BatchBytes/len(b.Columns))
}

// Order returns the rows of a batch without LOBs, sorted by their words and bytes. That is near enough to a database's order to help its caches.
func (b *Batch) Order() []int {
	rows := Sequence(b.Len())
	slices.SortFunc(rows, func(x, y int) (order int) {
		for i := 0; i < len(b.Columns) && order == 0; i++ {
			switch v := &b.Columns[i]; {
			case v.Marks[x] != v.Marks[y]:
				order = cmp.Compare(v.Marks[x], v.Marks[y])
			case v.holdsBytes(v.Marks[x]):
				order = bytes.Compare(v.Bytes(x), v.Bytes(y))
			default:
				order = cmp.Compare(v.Words[x], v.Words[y])
			}
		}
		return order
	})
	return rows
}

// Keep drops all but the given rows, which are in ascending order.
func (b *Batch) Keep(rows []int) {
	for i := range b.Columns {
		v := &b.Columns[i]
		for to, from := range rows {
			v.Marks[to], v.Words[to] = v.Marks[from], v.Words[from]
		}
		v.Marks, v.Words = v.Marks[:len(rows)], v.Words[:len(rows)]
	}
}

// Choose leaves the given columns, in that order. The batch must have no LOBs to discard.
func (b *Batch) Choose(columns []int) {
	chosen := make([]Vector, len(columns))
	for i, column := range columns {
		if chosen[i] = b.Columns[column]; slices.Index(columns, column) < i {
			v := &chosen[i]
			v.Marks, v.Words, v.Data, v.LOBs = slices.Clone(v.Marks), slices.Clone(v.Words), slices.Clone(v.Data), slices.Clone(v.LOBs)
		}
	}
	b.Columns = chosen
}

// AppendRow adds a copy of the given columns of a row of another batch. The
// copy's LOBs stay the other batch's, and are good only until that is released.
func (b *Batch) AppendRow(from *Batch, columns []int, row int) {
	for i, column := range columns {
		b.Columns[i].Append(from.Columns[column].Value(row).borrowed())
	}
}

// AppendRows is [Batch.AppendRow] for all columns of many rows.
func (b *Batch) AppendRows(from *Batch, rows []int) {
	for i := range b.Columns {
		v, source := &b.Columns[i], &from.Columns[i]
		v.ValidUTF8 = source.ValidUTF8 && (v.ValidUTF8 || len(v.Marks) == 0)
		for _, row := range rows {
			switch mark := source.Marks[row]; {
			case source.holdsBytes(mark):
				v.AppendBytes(mark, source.Bytes(row))
			case mark == Large:
				v.Append(source.Value(row).borrowed())
			default:
				v.AppendWord(mark, source.Words[row])
			}
		}
	}
}

// borrowed returns the value with a LOB that the holder does not discard.
func (v Value) borrowed() Value {
	if v.Mark == Large {
		lob := *v.LOB
		lob.Discard, v.LOB = nil, &lob
	}
	return v
}

// Sequence returns the places 0 to n-1, which stand for all of n columns.
func Sequence(n int) []int {
	places := make([]int, n)
	for i := range places {
		places[i] = i
	}
	return places
}
