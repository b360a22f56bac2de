package sqlite

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/ncruces/go-sqlite3"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

type loader struct {
	db         *sqlite3.Conn
	into       *schema.Table
	columns    []schema.Column
	affinities []affinity
	buffer     []byte
	isUTF16    bool
}

func (c *conn) Load(ctx context.Context, into *schema.Table, columns []schema.Column, rows schema.Stream) error {
	l := &loader{db: c.db, into: into, columns: columns, isUTF16: c.dialect.utf16 != nil}
	for i := range columns {
		l.affinities = append(l.affinities, affinityOf(&columns[i].Type))
	}
	d := dialect{}
	sql := "INSERT OR FAIL INTO " + d.Table(into.Name) + " (" + sqlgen.List(d, "", schema.Names(columns)) + ") VALUES (?" + strings.Repeat(", ?", len(columns)-1) + ")"
	var loaded int64
	return c.prepare(ctx, sql, func(stmt *sqlite3.Stmt) error {
		return schema.Each(rows, func(b *schema.Batch) error {
			for row := range b.Len() {
				loaded++
				err := l.insert(stmt, b, row)
				if rejection := engine.AsRejection(err); rejection != nil {
					return rejection.With("row", report.Number(loaded))
				}
				if err != nil {
					return c.translate(ctx, err, loaded)
				}
			}
			return nil
		})
	})
}

// streams reports whether a large value can be written in pieces after its row.
func (l *loader) streams(i int, lob *schema.LOB) bool {
	name := l.columns[i].Name
	return !lob.Text && l.into.RowID != "" && !slices.Contains(l.into.Key, name)
}

func (l *loader) insert(stmt *sqlite3.Stmt, b *schema.Batch, row int) error {
	large := false
	for i := range b.Columns {
		v := &b.Columns[i]
		large = large || v.Marks[row] == schema.Large
		if err := l.bind(stmt, i, &v.Type, v.Value(row)); err != nil {
			return err
		}
	}
	if err := stmt.Exec(); err != nil || !large {
		return err
	}
	for i := range b.Columns {
		if lob := b.Columns[i].Value(row).LOB; lob != nil && l.streams(i, lob) {
			blob, err := l.db.OpenBlob(cmp.Or(l.into.Name.Schema, "main"), l.into.Name.Table, l.columns[i].Name, l.db.LastInsertRowID(), true)
			if err != nil {
				return err
			}
			if err := errors.Join(lob.CopyTo(blob), blob.Close()); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l *loader) bind(stmt *sqlite3.Stmt, i int, t *schema.Type, value schema.Value) error {
	switch {
	case value.Mark == schema.Null:
		return stmt.BindNull(i + 1)
	case value.Mark == schema.Large && l.streams(i, value.LOB):
		return stmt.BindZeroBlob(i+1, value.LOB.Size)
	case value.Mark == schema.Large:
		content := bytes.NewBuffer(make([]byte, 0, value.LOB.Size+bytes.MinRead))
		if err := value.LOB.CopyTo(content); err != nil {
			return err
		}
		value = schema.Value{Mark: t.MarkOfBytes(value.LOB.Text), Bytes: content.Bytes()}
	}
	stored, _ := store(t, value, l.affinities[i], &l.buffer)
	if stored.Bytes == nil {
		stored.Bytes = []byte{} // the driver binds nil as NULL
	}
	switch stored.Mark {
	case schema.OddInt:
		return stmt.BindInt64(i+1, stored.Word)
	case schema.OddReal:
		return stmt.BindFloat(i+1, stored.Float())
	case schema.OddText:
		if l.isUTF16 && !survivesUTF16(stored.Bytes) { // Admit does not see large values
			return engine.Rejection("", l.columns[i].Name, "a UTF-16 database would replace invalid UTF-8, U+FFFE and U+FFFF", 0)
		}
		return stmt.BindRawText(i+1, stored.Bytes)
	}
	return stmt.BindBlob(i+1, stored.Bytes)
}
