package postgres

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/engine/internal/transfer"
	"github.com/synch4go/synch/internal/shelf"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/schema"
)

// An oid column outside any key is a Binary column. Its value is the content of
// the large object that it refers to or, if there is none, the number as an OddInt.

const (
	// objectPrefixSize is how many bytes of a large object are read with its row.
	objectPrefixSize = 256 << 10
	// objectChunkSize is how many bytes each further statement reads, writes or compares.
	objectChunkSize = 1 << 20
	// objectHeaderSize is the size of what precedes the prefix: 1 if the object exists, and its oid.
	objectHeaderSize = 5
	// firstAssignedOID is the least oid that a server gives to a new object.
	firstAssignedOID = 16384
	binaryFormat     = 1
)

var (
	oidNative = schema.Native{Engine: engineName, Schema: builtIn, Name: "oid"}
	// oidKeyType is the type of an oid in a key, where it can only be a number.
	oidKeyType = schema.Type{Kind: schema.Other, Native: oidNative}
)

func isLargeObject(t *schema.Type) bool { return t.Kind == schema.Binary && isBuiltIn(t, "oid") }

func holdsLargeObjects(c schema.Column) bool { return isLargeObject(&c.Type) }

// buildObjectExists renames the catalog's column, so that it cannot hide a column that expr names.
func buildObjectExists(expr string) string {
	return "EXISTS (SELECT FROM (SELECT oid AS synch_id FROM pg_largeobject_metadata) synch_object WHERE synch_id = " + expr + ")"
}

// buildObjectPrefix selects the header and the first bytes of the large object that expr refers to.
func buildObjectPrefix(expr string) string {
	return fmt.Sprintf(`CASE WHEN %[2]s THEN '\x01'::bytea || oidsend(%[1]s) || lo_get(%[1]s, 0, %[3]d) ELSE '\x00'::bytea || oidsend(%[1]s) END`,
		expr, buildObjectExists(expr), objectPrefixSize)
}

// buildObjectsDiffer compares two large objects chunk by chunk, up to the first difference.
func buildObjectsDiffer(a, b string) string {
	return fmt.Sprintf(`CASE WHEN %[1]s IS NOT DISTINCT FROM %[2]s THEN false WHEN NOT (%[3]s AND %[4]s) THEN true ELSE EXISTS (
  WITH RECURSIVE synch_chunk (synch_offset, synch_equal, synch_full) AS (SELECT 0::int8, true, true UNION ALL
    SELECT synch_offset + %[5]d, synch_data = lo_get(%[2]s, synch_offset, %[5]d), length(synch_data) = %[5]d
    FROM synch_chunk, lo_get(%[1]s, synch_offset, %[5]d) synch_data WHERE synch_equal AND synch_full)
  SELECT FROM synch_chunk WHERE NOT synch_equal) END`, a, b, buildObjectExists(a), buildObjectExists(b), objectChunkSize)
}

// admitLargeObject takes content, or the numbers of a column that is declared to hold numbers.
func admitLargeObject(from, to *schema.Type) engine.Admission {
	switch {
	case from.Kind == schema.Other && isBuiltIn(from, "oid"): // a key, or a bundle of format 1
		return engine.Admission{As: oidKeyType}
	case from.IsNumber():
		return engine.Admission{As: schema.Type{Kind: schema.Int, Bits: 32, Unsigned: true}}
	}
	return engine.Admission{As: *to, Guard: guardLargeObject, IdenticalGuard: guardLargeObject}
}

// guardLargeObject refuses a dangling reference, because this server may give that oid to another row's object.
func guardLargeObject(v schema.Value) schema.Misfit {
	switch {
	case v.Mark == schema.Typed, v.Mark == schema.Large, v.Mark == schema.OddInt && v.Word >= 0 && v.Word < firstAssignedOID:
		return schema.Fits
	case v.Mark == schema.OddInt && v.Word <= math.MaxUint32:
		return schema.Misfit(report.NoLargeObject)
	}
	return schema.WrongType
}

// objectResolver replaces the values of [buildObjectPrefix] with whole contents. The connection is busy during
// the query, so from the first object that is longer than its prefix on, batches wait in a temporary file.
type objectResolver struct {
	conn    *conn
	columns []schema.Column
	emit    func(*schema.Batch) error
	pending *shelf.Pile
}

// addBatch takes a batch while the query runs.
func (r *objectResolver) addBatch(ctx context.Context, b *schema.Batch) error {
	defer b.Release()
	if r.pending == nil && !r.hasLongObject(b) {
		return r.resolveBatch(ctx, b)
	}
	if r.pending == nil {
		file, err := shelf.New("")
		if err != nil {
			return err
		}
		r.pending = &shelf.Pile{Shelf: file}
	}
	return r.pending.Add(b)
}

func (r *objectResolver) hasLongObject(b *schema.Batch) bool {
	for i, column := range r.columns {
		for row := 0; holdsLargeObjects(column) && row < b.Len(); row++ {
			if len(b.Columns[i].Value(row).Bytes) == objectHeaderSize+objectPrefixSize {
				return true
			}
		}
	}
	return false
}

// finish emits the pending batches, unless the query failed with queryErr.
func (r *objectResolver) finish(ctx context.Context, queryErr error) error {
	if r.pending == nil {
		return queryErr
	}
	defer r.pending.Shelf.Close()
	if queryErr != nil {
		return queryErr
	}
	return schema.Each(r.pending.Stream(), func(b *schema.Batch) error { return r.resolveBatch(ctx, b) })
}

func (r *objectResolver) resolveBatch(ctx context.Context, source *schema.Batch) error {
	row := -1
	return transfer.Fill(r.columns, r.emit, func(b *schema.Batch) (size int, more bool, err error) {
		row++
		if row == source.Len() {
			return 0, false, nil
		}
		for i, column := range r.columns {
			value := source.Columns[i].Value(row)
			switch {
			case value.Mark == schema.Large:
				value, err = copyLOB(value.LOB)
			case value.Mark == schema.Typed && holdsLargeObjects(column):
				value, err = r.conn.readObject(ctx, value.Bytes)
			}
			if err != nil {
				return 0, false, err
			}
			b.Columns[i].Append(value)
			size += len(value.Bytes)
			if value.Mark == schema.Large {
				size += schema.InlineLimit
			}
		}
		return size, true, nil
	})
}

// copyLOB returns a value that outlives the batch which holds lob.
func copyLOB(lob *schema.LOB) (schema.Value, error) {
	content, err := lob.Open()
	if err != nil {
		return schema.Value{}, err
	}
	value, err := shelf.Spool(content, lob.Size, lob.Text)
	return value, errors.Join(err, content.Close())
}

// readObject completes a value of [buildObjectPrefix].
func (c *conn) readObject(ctx context.Context, field []byte) (schema.Value, error) {
	id, prefix := binary.BigEndian.Uint32(field[1:]), field[objectHeaderSize:]
	if field[0] == 0 {
		return schema.Value{Mark: schema.OddInt, Word: int64(id)}, nil
	}
	if len(prefix) < objectPrefixSize {
		return schema.BytesValue(prefix), nil
	}
	content := &objectReader{unread: prefix, offset: objectPrefixSize, readChunk: func(offset int64) ([]byte, error) {
		sql := fmt.Sprintf("SELECT lo_get(%d::oid, %d, %d)", id, offset, objectChunkSize)
		result := c.pg.PgConn().ExecParams(ctx, sql, nil, nil, nil, []int16{binaryFormat}).Read()
		if result.Err != nil {
			return nil, result.Err
		}
		return result.Rows[0][0], nil
	}}
	start, err := io.ReadAll(io.LimitReader(content, schema.InlineLimit+1))
	if err != nil || len(start) <= schema.InlineLimit {
		return schema.BytesValue(start), err
	}
	return shelf.Spool(io.MultiReader(bytes.NewReader(start), content), shelf.UnknownSize, false)
}

// objectReader streams a large object, which may be larger than any value that the server can hold.
type objectReader struct {
	readChunk func(offset int64) ([]byte, error)
	unread    []byte
	offset    int64
	atEnd     bool
}

func (r *objectReader) Read(p []byte) (int, error) {
	if len(r.unread) == 0 && !r.atEnd {
		chunk, err := r.readChunk(r.offset)
		if err != nil {
			return 0, err
		}
		r.unread, r.offset, r.atEnd = chunk, r.offset+objectChunkSize, len(chunk) < objectChunkSize
	}
	if len(r.unread) == 0 {
		return 0, io.EOF
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

// createObjects stores each content of v in a new large object, and returns the oid for each row that is not NULL.
func (c *conn) createObjects(ctx context.Context, column string, v *schema.Vector) ([]int64, error) {
	ids := make([]int64, len(v.Marks))
	var inline pgconn.Batch
	var inlineRows []int
	var numbers []int64
	for row := range v.Marks {
		switch value := v.Value(row); {
		case value.Mark == schema.Null:
		case value.Mark == schema.Large:
			id, err := c.streamObject(ctx, value.LOB)
			if err != nil {
				return nil, err
			}
			ids[row] = id
		case value.Mark == schema.Typed && v.Type.Kind == schema.Binary:
			content := append([]byte{}, value.Bytes...) // nil would be NULL
			inline.ExecParams("SELECT lo_from_bytea(0, $1)", [][]byte{content}, nil, []int16{binaryFormat}, nil)
			inlineRows = append(inlineRows, row)
		default:
			ids[row] = value.Word
			numbers = append(numbers, value.Word)
		}
	}
	if inlineRows != nil {
		results, err := c.pg.PgConn().ExecBatch(ctx, &inline).ReadAll()
		if err != nil {
			return nil, translate(err)
		}
		for i, row := range inlineRows {
			ids[row], _ = strconv.ParseInt(string(results[i].Rows[0][0]), 10, 64) // an oid is a number
			c.objects.created = append(c.objects.created, ids[row])
		}
	}
	return ids, c.checkNumbers(ctx, column, numbers, ids)
}

// checkNumbers refuses a number that would refer to one of this database's large objects. ids has the value of each row.
func (c *conn) checkNumbers(ctx context.Context, column string, numbers, ids []int64) error {
	if numbers == nil {
		return nil
	}
	var taken *int64
	err := c.queryRow(ctx, "SELECT min(n) FROM unnest($1::int8[]) n WHERE "+buildObjectExists("n::oid"), []any{numbers}, &taken)
	if err != nil || taken == nil {
		return err
	}
	reason := fmt.Sprintf("the number %d would refer to a large object here; change the column's type to bigint", *taken)
	return engine.Rejection("", column, reason, int64(slices.Index(ids, *taken))+1)
}

func (c *conn) streamObject(ctx context.Context, lob *schema.LOB) (id int64, err error) {
	err = c.queryRow(ctx, "SELECT lo_create(0)::int8", nil, &id)
	if err != nil {
		return 0, err
	}
	c.objects.created = append(c.objects.created, id)
	chunks := bufio.NewWriterSize(&objectWriter{writeChunk: func(offset int64, chunk []byte) error {
		sql := fmt.Sprintf("SELECT lo_put(%d::oid, %d, $1)", id, offset)
		_, err := c.pg.PgConn().ExecParams(ctx, sql, [][]byte{chunk}, nil, []int16{binaryFormat}, nil).Close()
		return translate(err)
	}}, objectChunkSize)
	err = lob.CopyTo(chunks)
	if err != nil {
		return 0, err
	}
	return id, chunks.Flush()
}

// objectWriter appends to a large object.
type objectWriter struct {
	writeChunk func(offset int64, chunk []byte) error
	offset     int64
}

func (w *objectWriter) Write(p []byte) (int, error) {
	err := w.writeChunk(w.offset, p)
	if err != nil {
		return 0, err
	}
	w.offset += int64(len(p))
	return len(p), nil
}
