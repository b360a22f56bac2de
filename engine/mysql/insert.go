package mysql

import (
	"context"
	"database/sql/driver"
	"strings"

	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

const (
	maxParameters = 1<<16 - 1
	insertRows    = 1000
	// insertBytes keeps a statement small even where the server would take a gigabyte.
	insertBytes = 4 << 20
)

// inserter sends rows in prepared statements of many rows each.
type inserter struct {
	*conn
	head, row string
	width     int
	args      []driver.NamedValue
	size      int
	done      int64
	// stmt is the last statement, for stmtRows rows. Nearly all have the same number.
	stmt     driver.Stmt
	stmtRows int
}

func (c *conn) insert(ctx context.Context, into *schema.Table, columns []schema.Column, rows schema.Stream) error {
	in := &inserter{conn: c, width: len(columns), row: "(" + strings.Join(sqlgen.Map(columns, parameter), ",") + ")",
		head: "INSERT INTO " + c.dialect.Table(into.Name) + " (" + sqlgen.List(c.dialect, "", schema.Names(columns)) + ") VALUES "}
	defer in.closeStatement()
	err := schema.Each(rows, func(b *schema.Batch) error {
		for row := range b.Len() {
			if err := in.add(b, row); err != nil {
				return err
			}
			if len(in.args) >= insertRows*in.width || len(in.args)+in.width > maxParameters || in.size > min(insertBytes, c.maxPacket/4) {
				if err := in.flush(ctx); err != nil {
					return err
				}
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return in.flush(ctx)
}

// parameter leaves it to the column to recode text. MySQL names no row when it cannot recode a parameter.
func parameter(c schema.Column) string {
	switch charset := c.Type.Native.Charset; {
	case legacyCharset(&c.Type) != "": // the text is already encoded
		return "CAST(? AS BINARY)"
	case charset != "" && !strings.HasPrefix(charset, "utf8"):
		return "CONVERT(? USING utf8mb4)"
	}
	return "?"
}

func (in *inserter) add(b *schema.Batch, row int) error {
	for i := range b.Columns {
		t, value := &b.Columns[i].Type, b.Columns[i].Value(row)
		var arg driver.Value
		switch {
		case value.Mark == schema.Null:
		case value.Mark == schema.Large:
			content, err := readLOB(value.LOB)
			if err != nil {
				return err
			}
			arg, in.size = content, in.size+len(content)
		case t.Kind == schema.Int && t.Unsigned:
			arg = uint64(value.Word)
		case t.Kind == schema.Int:
			arg = value.Word
		case t.Kind == schema.Float:
			arg = value.Float()
		default:
			text := appendText([]byte{}, t, value)
			arg, in.size = text, in.size+len(text)
		}
		in.args, in.size = append(in.args, driver.NamedValue{Ordinal: len(in.args) + 1, Value: arg}), in.size+12
	}
	return nil
}

func (in *inserter) flush(ctx context.Context) (err error) {
	rows := len(in.args) / in.width
	if rows == 0 {
		return nil
	}
	if rows != in.stmtRows {
		in.closeStatement()
		if in.stmt, err = in.session.PrepareContext(ctx, in.head+in.row+strings.Repeat(","+in.row, rows-1)); err != nil {
			return translate(err)
		}
		in.stmtRows = rows
	}
	if _, err := in.stmt.(driver.StmtExecContext).ExecContext(ctx, in.args); err != nil {
		return translateAt(err, in.done)
	}
	err = in.refuseWarnings(ctx, in.done)
	in.args, in.size, in.done = in.args[:0], 0, in.done+int64(rows)
	return err
}

func (in *inserter) closeStatement() {
	if in.stmtRows > 0 {
		_ = in.stmt.Close() // the server does not answer it
	}
	in.stmtRows = 0
}
