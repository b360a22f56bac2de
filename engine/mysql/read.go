package mysql

import (
	"bytes"
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"

	"github.com/synch4go/synch/engine/internal/transfer"
	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

// Read prepares its query, because only then do rows come in binary. As text, a FLOAT loses digits.
func (c *conn) Read(ctx context.Context, q sqlgen.Query) schema.Stream {
	return schema.Produce(func(emit func(*schema.Batch) error) error {
		exprs, probes := planRead(q)
		stmt, err := c.session.PrepareContext(ctx, q.Selecting(exprs))
		if err != nil {
			return translate(err)
		}
		defer stmt.Close() //nolint:errcheck // the server does not answer it
		// Closing the rows would read all that are left. Cancelling drops the connection instead.
		ctx, abandon := context.WithCancel(ctx)
		defer abandon()
		rows, err := stmt.(driver.StmtQueryContext).QueryContext(ctx, nil)
		if err != nil {
			return translate(err)
		}
		values := make([]driver.Value, len(exprs))
		err = transfer.Fill(q.Columns, emit, func(b *schema.Batch) (size int, more bool, err error) {
			if err := rows.Next(values); errors.Is(err, io.EOF) {
				return 0, false, nil
			} else if err != nil {
				return 0, false, translate(err)
			}
			for i, probe := range probes {
				values[probe.column] = probe.markValue(values[probe.column], values[len(q.Columns)+i])
			}
			return appendRow(b, values[:len(q.Columns)])
		})
		if err != nil {
			abandon()
		}
		return cmp.Or(err, rows.Close())
	})
}

func appendRow(b *schema.Batch, values []driver.Value) (size int, more bool, err error) {
	for i, value := range values {
		switch v := &b.Columns[i]; value := value.(type) {
		case []byte:
			if size += len(value); v.Type.IsText() || v.Type.Kind == schema.Binary {
				err = transfer.AppendBytes(v, value, v.Type.Kind != schema.Binary)
			} else {
				err = appendParsed(v, value)
			}
		case int64:
			v.AppendWord(schema.Typed, value)
		case float64:
			v.AppendWord(schema.Typed, schema.FloatWord(value))
		case float32:
			v.AppendWord(schema.Typed, schema.FloatWord(float64(value)))
		case schema.Value:
			size += len(value.Bytes)
			v.Append(value)
		case nil:
			v.AppendWord(schema.Null, 0)
		default:
			err = fmt.Errorf("the driver gave a %T for a column of type %s", value, v.Type)
		}
		if err != nil {
			return 0, false, err
		}
	}
	return size, true, nil
}

var wallClock = schema.Type{Kind: schema.Timestamp, Scale: 6}

func appendParsed(v *schema.Vector, text []byte) error {
	t := &v.Type
	switch {
	case t.Kind == schema.Int && t.Native.Name == "bit":
		var word int64
		for _, c := range text {
			word = word<<8 | int64(c)
		}
		v.AppendWord(schema.Typed, word)
		return nil
	case t.Kind == schema.Instant || t.Kind == schema.Timestamp:
		t = &wallClock // the session is in UTC
	}
	value, misfit := t.Parse(text)
	if value.Mark == schema.OddText && bytes.Contains(text, []byte(".")) {
		value, misfit = t.Parse(bytes.TrimSuffix(bytes.TrimRight(text, "0"), []byte(".")))
	}
	if misfit != schema.Fits {
		return fmt.Errorf("the server gave %q for a column of type %s", text, v.Type)
	}
	v.Append(value)
	return nil
}
