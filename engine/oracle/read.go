package oracle

import (
	"cmp"
	"context"
	"fmt"
	"strconv"

	"github.com/synch4go/synch/engine/internal/transfer"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

const (
	maxSelected = 1000
	// tripBytes is what the client library's buffers for one round trip may take.
	tripBytes   = 32 << 20
	maxTripRows = 4096
)

// tripRows returns how many rows cross in one round trip. Each has a buffer as large as its widest possible value.
func tripRows(columns []schema.Column) int {
	width := 0
	for i := range columns {
		switch t := &columns[i].Type; {
		case t.Native.Name == "LONG" || t.Native.Name == "LONG RAW": // these have no limit, and come whole
			return 1
		case t.InWord() || t.IsNumber():
			width += 200
		default:
			width += 4 * int(min(4*cmp.Or(t.Length, maxText), max(t.Length, maxText)))
		}
	}
	return min(max(1, tripBytes/max(1, width)), maxTripRows)
}

type rowReader struct {
	rows cursor
	// short gives, for a LOB column, the extra output that has its value if that is short.
	short []int
	// storedSize gives, for a column in a non-Unicode character set, the extra output that has its length in bytes.
	storedSize []int
	lobs       lobReader
	query      sqlgen.Query
	dialect    dialect
}

func (c *conn) Read(ctx context.Context, q sqlgen.Query) schema.Stream {
	return schema.Produce(func(emit func(*schema.Batch) error) error {
		r := &rowReader{short: make([]int, len(q.Columns)), storedSize: make([]int, len(q.Columns)), query: q, dialect: c.dialect}
		exprs, err := r.outputs(q)
		if err != nil {
			return err
		}
		if r.rows, err = c.main.query(ctx, q.Selecting(exprs), tripRows(q.Columns)); err != nil {
			return translate(ctx, err, 0)
		}
		defer r.rows.close() //nolint:errcheck // next reports what matters
		return translate(ctx, transfer.Fill(q.Columns, emit, r.next), 0)
	})
}

func (r *rowReader) outputs(q sqlgen.Query) ([]string, error) {
	var faults report.Faults
	exprs := make([]string, len(q.Exprs))
	for i, expr := range q.Exprs {
		f := formOf(&q.Columns[i].Type)
		if exprs[i] = fmt.Sprintf(cmp.Or(f.read, "%s"), expr); f.kind == 0 {
			faults.Add(unsupported(q.Table, &q.Columns[i], "omit"))
		}
		if r.findRepertoire(i) != nil && !f.lob && f.declared != "" && len(exprs) < maxSelected {
			r.storedSize[i] = len(exprs)
			exprs = append(exprs, "LENGTHB("+expr+")")
		}
		// Reading through a locator takes several round trips, which a short value can do without.
		if f.lob && len(exprs) < maxSelected {
			r.short[i] = len(exprs)
			exprs = append(exprs, fmt.Sprintf("CASE WHEN DBMS_LOB.GETLENGTH(%[1]s) <= %[2]d THEN DBMS_LOB.SUBSTR(%[1]s, %[2]d, 1) END", expr, maxText/4))
		}
	}
	// FETCH FIRST refuses outputs of one name.
	for i := range exprs {
		exprs[i] += ` AS "$` + strconv.Itoa(i+1) + `"`
	}
	return exprs, faults.Err()
}

// findRepertoire returns that of a column whose text the server converts from a non-Unicode character set, or nil.
func (r *rowReader) findRepertoire(column int) *repertoire {
	if r.dialect.repertoire == nil || r.query.Columns[column].Type.Native.Charset != r.dialect.charset {
		return nil
	}
	return r.dialect.repertoire
}

// isReadExactly reports whether the text of a cell that has just been appended is what the column stores.
func (r *rowReader) isReadExactly(column int, cell any, row []any) bool {
	repertoire := r.findRepertoire(column)
	if repertoire == nil {
		return true
	}
	var storedSize any
	if index := r.storedSize[column]; index != 0 && !isNull(row[index]) {
		storedSize = row[index]
	}
	text, _ := cell.(string)
	return !r.lobs.isSubstituted && repertoire.survivesRoundTrip(text, storedSize)
}

func isNull(cell any) bool { return cell == nil || cell == "" }

func (r *rowReader) next(b *schema.Batch) (size int, more bool, err error) {
	row, err := r.rows.next()
	if row == nil || err != nil {
		return 0, false, err
	}
	inexact := -1
	for i := range b.Columns {
		v, cell := &b.Columns[i], row[i]
		if at := r.short[i]; at != 0 && !isNull(row[at]) {
			cell = row[at]
		}
		before := len(v.Data)
		r.lobs.repertoire = r.findRepertoire(i)
		if err := r.append(v, cell); err != nil {
			return 0, false, err
		}
		if inexact < 0 && !r.isReadExactly(i, cell, row) {
			inexact = i
		}
		if size += len(v.Data) - before; v.Marks[len(v.Marks)-1] == schema.Large {
			size += schema.InlineLimit
		}
	}
	if inexact >= 0 {
		return 0, false, newUnreadableTextFault(r.query, b, inexact, r.dialect.charset)
	}
	return size, true, nil
}

func (r *rowReader) append(v *schema.Vector, cell any) error {
	switch cell := cell.(type) {
	case nil:
		v.AppendWord(schema.Null, 0)
	case int64:
		if v.Type.Kind != schema.Int {
			return appendText(v, strconv.FormatInt(cell, 10))
		}
		v.AppendWord(schema.Typed, cell)
	case float32:
		v.AppendWord(schema.Typed, schema.FloatWord(float64(cell)))
	case float64:
		v.AppendWord(schema.Typed, schema.FloatWord(cell))
	case bool:
		return appendText(v, strconv.FormatBool(cell))
	case string:
		return appendText(v, cell)
	case []byte:
		return transfer.AppendBytes(v, cell, false)
	case locator:
		return r.lobs.append(v, cell)
	default:
		return fmt.Errorf("the driver gave a %T for a column of type %s", cell, v.Type)
	}
	return nil
}

func appendText(v *schema.Vector, text string) error {
	var value schema.Value
	var misfit schema.Misfit
	switch t := &v.Type; {
	case text == "":
	case t.IsText():
		return transfer.AppendBytes(v, []byte(text), true)
	case t.IsMoment():
		value, misfit = parseMoment(t, text)
	default:
		value, misfit = t.Parse([]byte(text))
	}
	if misfit != schema.Fits { // such as an INTEGER of more than 38 digits
		value = schema.Value{Mark: schema.OddText, Bytes: []byte(text)}
	}
	v.Append(value)
	return nil
}
