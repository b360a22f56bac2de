package callback

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/synch4go/synch/internal/shelf"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/schema"
)

// Rows is a batch that a callback may edit, except for the values of the key.
// A slip, such as an unknown column or a value that does not fit, fails the run when the callback returns.
type Rows struct {
	Table *schema.Table
	// Columns has a vector for each of the table's columns, for work that [Row] is too slow for.
	Columns []schema.Vector

	dropped []bool
	err     error
}

// Edit lets a callback work on a batch that starts with a table's columns, and then takes out the rows that it dropped.
func Edit(t *schema.Table, b *schema.Batch, edit func(*Rows) error) error {
	rows := &Rows{Table: t, Columns: b.Columns[:len(t.Columns):len(t.Columns)], dropped: make([]bool, b.Len())}
	keys := func() (digest uint64) {
		var key []byte
		for row, keyAt := 0, t.Positions(t.Key); row < b.Len(); row++ {
			key = b.Encode(key[:0], keyAt, row)
			digest = xxh3.HashSeed(key, digest)
		}
		return digest
	}
	before := keys()
	if err := edit(rows); err != nil || rows.err != nil {
		return cmp.Or(rows.err, err)
	}
	if slices.ContainsFunc(rows.Columns, func(v schema.Vector) bool { return len(v.Marks) != len(rows.dropped) }) || keys() != before {
		return errors.New("a callback added rows or changed a key of " + t.Name.String() + ", whose deletes would then miss their rows")
	}
	if slices.Contains(rows.dropped, true) {
		b.Keep(slices.DeleteFunc(schema.Sequence(b.Len()), func(row int) bool { return rows.dropped[row] }))
	}
	return nil
}

// All yields the rows that have not been dropped.
func (r *Rows) All() iter.Seq[Row] {
	return func(yield func(Row) bool) {
		for at, dropped := range r.dropped {
			if !dropped && !yield(Row{r, at}) {
				return
			}
		}
	}
}

// Row is one of some [Rows]. Its values are in the text form of [schema.Type.Format], which is exact.
type Row struct {
	rows *Rows
	// Index is its place in the vectors.
	Index int
}

func (r Row) fail(err error) { r.rows.err = cmp.Or(r.rows.err, err) }

func (r Row) vector(column string) *schema.Vector {
	at := r.rows.Table.Position(column)
	if at < 0 {
		r.fail(fmt.Errorf("a callback asks for the column %s, which %s does not have", column, r.rows.Table.Name))
		return nil
	}
	return &r.rows.Columns[at]
}

// Get returns a value. For NULL, ok is false.
func (r Row) Get(column string) (text string, ok bool) {
	v := r.vector(column)
	switch {
	case v == nil || v.Marks[r.Index] == schema.Null:
		return "", false
	case v.Marks[r.Index] == schema.Large:
		var content strings.Builder
		r.fail(v.Value(r.Index).LOB.CopyTo(&content))
		return content.String(), true
	}
	return string(v.Type.Format(nil, v.Value(r.Index))), true
}

// Set replaces a value.
func (r Row) Set(column, text string) {
	if v := r.vector(column); v != nil {
		value, err := shelf.ParseText(&v.Type, column, []byte(text))
		if err != nil {
			t := r.rows.Table
			r.fail(report.FaultsOf(err)[0].With("table", t.Name.String(), "key", (&schema.Batch{Columns: r.rows.Columns}).Describe(t.Key, t.Positions(t.Key), r.Index)))
		}
		v.Set(r.Index, value)
	}
}

// SetNull replaces a value with NULL.
func (r Row) SetNull(column string) {
	if v := r.vector(column); v != nil {
		v.Set(r.Index, schema.Value{})
	}
}

// Drop leaves the row out.
func (r Row) Drop() { r.rows.dropped[r.Index] = true }
