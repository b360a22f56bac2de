package sqlite

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ncruces/go-sqlite3"

	"github.com/synch4go/synch/engine/internal/transfer"
	"github.com/synch4go/synch/internal/shelf"
	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

type rowReader struct {
	db         *sqlite3.Conn
	stmt       *sqlite3.Stmt
	query      sqlgen.Query
	affinities []affinity
	// large gives, for a column that may hold a large value, the extra output that says if it does.
	large  []int
	buffer []byte
	utf16  byteOrder
}

func (c *conn) Read(ctx context.Context, q sqlgen.Query) schema.Stream {
	r := &rowReader{db: c.db, query: q, large: make([]int, len(q.Columns)), utf16: c.dialect.utf16}
	exprs := slices.Clone(q.Exprs)
	for i, column := range q.Columns {
		t := &column.Type
		r.affinities = append(r.affinities, affinityOf(t))
		// A large value is left where it is, and then read in pieces. Asking for its length does not load it.
		if q.Table != nil && q.Table.RowID != "" && !column.Generated && len(exprs) < 1990 && t.Native.Args == nil &&
			(t.Kind == schema.Binary || t.Kind == schema.Any || t.IsText()) {
			isLarge := fmt.Sprintf("octet_length(%s) > %d", exprs[i], schema.InlineLimit)
			if r.utf16 != nil { // pieces of text would not be UTF-8
				isLarge += " AND typeof(" + exprs[i] + ") = 'blob'"
			}
			r.large[i] = len(exprs)
			exprs = append(exprs, "iif("+isLarge+", typeof("+exprs[i]+") || "+q.Table.RowID+", NULL)")
			exprs[i] = "iif(" + isLarge + ", NULL, " + exprs[i] + ")"
		}
		if r.utf16 != nil {
			exprs[i] = hexTextExpr(exprs[i])
		}
	}
	return schema.Produce(func(emit func(*schema.Batch) error) error {
		return c.prepare(ctx, q.Selecting(exprs), func(stmt *sqlite3.Stmt) error {
			r.stmt = stmt
			return transfer.Fill(q.Columns, emit, r.next)
		})
	})
}

func (r *rowReader) next(b *schema.Batch) (size int, more bool, err error) {
	if !r.stmt.Step() {
		return 0, false, r.stmt.Err()
	}
	for i := range b.Columns {
		v := &b.Columns[i]
		switch class := r.stmt.ColumnType(i); class {
		case sqlite3.INTEGER:
			appendStored(v, schema.Value{Mark: schema.OddInt, Word: r.stmt.ColumnInt64(i)}, r.affinities[i], &r.buffer)
		case sqlite3.FLOAT:
			appendStored(v, schema.Value{Mark: schema.OddReal, Word: schema.FloatWord(r.stmt.ColumnFloat(i))}, r.affinities[i], &r.buffer)
		case sqlite3.BLOB:
			content := r.stmt.ColumnRawBlob(i)
			size, err = size+len(content), transfer.AppendBytes(v, content, false)
		case sqlite3.TEXT:
			content := r.stmt.ColumnRawText(i)
			if r.utf16 != nil {
				content = decodeHexText(content, r.utf16)
			}
			if size += len(content); v.Type.IsText() || len(content) > schema.InlineLimit {
				err = transfer.AppendBytes(v, content, true)
			} else {
				appendStored(v, schema.Value{Mark: schema.OddText, Bytes: content}, r.affinities[i], &r.buffer)
			}
		default:
			if r.large[i] == 0 || r.stmt.ColumnType(r.large[i]) == sqlite3.NULL {
				v.AppendWord(schema.Null, 0)
			} else {
				size, err = size+schema.InlineLimit, r.appendLarge(v, i)
			}
		}
		if err != nil {
			return 0, false, err
		}
	}
	return size, true, r.stmt.Err()
}

func (r *rowReader) appendLarge(v *schema.Vector, i int) error {
	var class string
	var rowID int64
	if _, err := fmt.Sscanf(r.stmt.ColumnText(r.large[i]), "%4s%d", &class, &rowID); err != nil {
		return err
	}
	blob, err := r.db.OpenBlob("main", r.query.Table.Name.Table, r.query.Columns[i].Name, rowID, false)
	if err != nil {
		return err
	}
	value, err := shelf.Spool(blob, blob.Size(), class == "text")
	v.Append(value)
	return errors.Join(err, blob.Close())
}
