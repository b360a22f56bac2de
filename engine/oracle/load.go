package oracle

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

// loader inserts rows by array binds, and one by one those that have a value too long for that.
type loader struct {
	*conn
	into *schema.Table
	// order has the places of the columns, LOBs last: the server refuses a long bind after a LOB's.
	order  []int
	arrays []*array
	// insert lacks only its values.
	insert string
	// waiting has the numbers of the rows in the arrays.
	waiting []int64
}

func (c *conn) Load(ctx context.Context, into *schema.Table, columns []schema.Column, rows schema.Stream) error {
	if err := checkWritable(into, columns); err != nil {
		return err
	}
	l, d := &loader{conn: c, into: into}, c.dialect
	var lobs []int
	for i := range columns {
		if l.arrays = append(l.arrays, d.newArray(&columns[i])); l.arrays[i].form.lob {
			lobs = append(lobs, i)
		} else {
			l.order = append(l.order, i)
		}
	}
	l.order = append(l.order, lobs...)
	l.insert = "INSERT INTO " + d.Table(into.Name) + " (" + strings.Join(sqlgen.Map(l.order, func(i int) string { return d.Quote(columns[i].Name) }), ", ") + ") VALUES "
	var count int64
	most, values := tripRows(columns), make([]schema.Value, len(columns))
	err := schema.Each(rows, func(b *schema.Batch) (err error) {
		for row := 0; row < b.Len() && err == nil; row++ {
			count++
			bindable := true
			for i, a := range l.arrays {
				values[i] = b.Columns[i].Value(row)
				bindable = bindable && a.takes(values[i])
			}
			if !bindable {
				err = l.insertAlone(ctx, values, count)
				continue
			}
			for i, a := range l.arrays {
				a.add(values[i])
			}
			if l.waiting = append(l.waiting, count); len(l.waiting) == most {
				err = l.flush(ctx)
			}
		}
		return err
	})
	if err != nil {
		return err
	}
	return l.flush(ctx)
}

func (l *loader) flush(ctx context.Context) error {
	waiting := l.waiting
	if l.waiting = nil; len(waiting) == 0 {
		return nil
	}
	var exprs []string
	var binds []any
	for n, i := range l.order {
		exprs, binds = append(exprs, l.arrays[i].placeholder(n+1)), append(binds, l.arrays[i].take())
	}
	inserted, err := l.main.exec(ctx, l.insert+"("+strings.Join(exprs, ", ")+")", binds...)
	if e, ok := errors.AsType[*serverError](err); ok && e.element > 0 && e.element <= len(waiting) {
		return translate(ctx, err, waiting[e.element-1])
	}
	if err == nil && inserted != int64(len(waiting)) {
		return fmt.Errorf("the server took %d of %d rows for %s", inserted, len(waiting), l.into.Name)
	}
	return translate(ctx, err, 0)
}

// insertAlone uses a block, whose variables hold longer values than a statement's binds. It
// leaves long LOBs empty and then appends to them.
func (l *loader) insertAlone(ctx context.Context, values []schema.Value, row int64) error {
	d := l.dialect
	var binds []any
	bind := func(i int) string {
		a := d.newArray(l.arrays[i].column)
		a.add(values[i])
		binds = append(binds, a.take())
		return a.placeholder(len(binds))
	}
	var variables string
	var streamed []int
	exprs := make([]string, len(values))
	for n, i := range l.order {
		switch a := l.arrays[i]; {
		case a.takes(values[i]):
		case a.form.lob && a.form.kind == schema.Text:
			exprs[n], streamed = "EMPTY_CLOB()", append(streamed, i)
		case a.form.lob:
			exprs[n], streamed = "EMPTY_BLOB()", append(streamed, i)
		case values[i].Mark == schema.Large:
			return engine.Rejection("", a.column.Name, "the value is too long for the column", row)
		default:
			exprs[n] = fmt.Sprint("synch$", n+1)
			variables += exprs[n] + " " + spell(a.column.Type.Native) + " := " + bind(i) + "; "
		}
	}
	for n, i := range l.order {
		if exprs[n] == "" {
			exprs[n] = bind(i)
		}
	}
	block := fmt.Sprintf("BEGIN %s(%s) RETURNING ROWID INTO :%d; END;", l.insert, strings.Join(exprs, ", "), len(binds)+1)
	if variables != "" {
		block = "DECLARE " + variables + block
	}
	rowID, err := l.main.call(ctx, block, binds...)
	for _, i := range streamed {
		if err == nil {
			err = l.stream(ctx, rowID, l.arrays[i].column, values[i])
		}
	}
	if fault := engine.AsRejection(err); fault != nil {
		return fault.With("row", report.Number(row))
	}
	return translate(ctx, err, row)
}

func (l *loader) stream(ctx context.Context, rowID string, c *schema.Column, v schema.Value) (err error) {
	w := &lobWriter{ctx: ctx, to: l.main, block: l.dialect.appendBlock(l.into, c), rowID: rowID, column: c,
		guard: l.dialect.newTextGuard(c.Type.Native)}
	if v.Mark == schema.Large {
		err = v.LOB.CopyTo(w)
	} else {
		_, err = w.Write(v.Bytes)
	}
	if err != nil {
		return err
	}
	return w.flush(0)
}
