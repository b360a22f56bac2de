package database

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"iter"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/picker"
	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

type reader struct {
	picker.Request
	// db is nil once it is closed.
	db    engine.Conn
	table *schema.Table
	// order has the places of the columns that the rows are sorted by, and at has their last values.
	order []int
	at    position

	pull func() (*schema.Batch, error, bool)
	stop func()
	// ended is io.EOF or the failure, once there is one.
	ended error
	batch *schema.Batch
	row   int

	record, text []byte
}

func (r *reader) start(ctx context.Context, q sqlgen.Query) {
	ctx, cancel := context.WithCancel(ctx)
	pull, stop := iter.Pull2(r.db.Read(ctx, q))
	r.pull, r.stop = pull, func() { cancel(); stop() }
}

func (r *reader) Next(context.Context) (picker.Record, error) {
	for r.ended == nil && (r.batch == nil || r.row == r.batch.Len()) {
		r.release()
		b, err, more := r.pull()
		if r.batch, r.row = b, 0; err != nil {
			r.ended = r.explain(err)
		} else if !more {
			// The source may be the site's own file, which cannot be written while it is read.
			r.ended, _ = io.EOF, r.Close()
		}
	}
	if r.ended != nil {
		return picker.Record{}, r.ended
	}
	row := r.row
	r.row++
	r.at.advance(r.batch, r.order, row)
	r.record = r.record[:0]
	for i := range r.batch.Columns {
		t, v := &r.batch.Columns[i].Type, r.batch.Columns[i].Value(row)
		if v.Mark == schema.Large {
			if int64(len(r.record))+v.LOB.Size > picker.MaxRecord {
				key := r.batch.Describe(r.table.Key, r.table.Positions(r.table.Key), row)
				return picker.Record{Number: r.at.Rows, Data: []byte(key), Err: fmt.Errorf("%s makes it larger than %d MiB", r.table.Columns[i].Name, picker.MaxRecord>>20)}, nil
			}
			var content bytes.Buffer
			if err := v.LOB.CopyTo(&content); err != nil {
				return picker.Record{}, err
			}
			v = schema.Value{Mark: t.MarkOfBytes(v.LOB.Text), Bytes: content.Bytes()}
		}
		if v.Mark == schema.EncodedText {
			r.record = picker.AppendCell(r.record, picker.Encoded, v.Bytes)
			continue
		}
		if r.text = r.text[:0]; v.Mark != schema.Null {
			r.text = t.Format(r.text, v)
		}
		if t.Kind == schema.Text && t.Padded {
			r.text = bytes.TrimRight(r.text, " ") // they belong to the column, not to the value
		} else if t.Kind == schema.Any && v.Mark == schema.OddReal && !bytes.ContainsAny(r.text, ".eI") {
			r.text = append(r.text, ".0"...) // only that tells it from an integer
		}
		r.record = picker.AppendCell(r.record, kindOf(t, v.Mark), r.text)
	}
	return picker.Record{Number: r.at.Rows, Data: r.record}, nil
}

func kindOf(t *schema.Type, mark schema.Mark) picker.Kind {
	switch {
	case mark == schema.Null:
		return picker.Null
	case mark == schema.OddInt, mark == schema.OddReal, mark == schema.Typed && t.IsNumber():
		return picker.Number
	case mark == schema.OddBlob, mark == schema.Typed && t.Kind == schema.Binary:
		return picker.Binary
	case mark == schema.OddText && (t.Kind == schema.JSON || t.Labels != nil):
		return picker.Inexact
	case t.Kind == schema.Instant:
		return picker.Instant
	case t.IsMoment(), t.Kind == schema.Time:
		return picker.Clock
	case mark == schema.Typed && t.Kind == schema.Bool:
		return picker.Bool
	}
	return picker.Text
}

func (r *reader) release() {
	if r.batch != nil {
		r.batch.Release()
		r.batch = nil
	}
}

func (r *reader) Close() error {
	db := r.db
	if db == nil {
		return nil
	} else if r.release(); r.stop != nil {
		r.stop()
	}
	r.db = nil
	return db.Close()
}
