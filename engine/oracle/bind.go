package oracle

import (
	"bytes"
	"cmp"
	"database/sql"
	"fmt"

	"github.com/synch4go/synch/schema"
)

const rawToNational = "UTL_I18N.RAW_TO_NCHAR(%s, '" + fullUTF8 + "')"

// array gathers one column's values for an array bind. Only one of its slices is used.
type array struct {
	column *schema.Column
	form   form
	// raw says that values are bound as bytes.
	raw bool

	ints    []sql.NullInt64
	floats  []sql.NullFloat64
	numbers []number
	texts   []string
	raws    [][]byte
}

func (d dialect) newArray(c *schema.Column) *array {
	a := &array{column: c, form: formOf(&c.Type), raw: c.Type.Kind == schema.Binary}
	// Bound text passes through the database's character set, which may lack what the national one has.
	if a.form.national && d.charset != fullUTF8 {
		a.raw, a.form.write = true, rawToNational
	}
	return a
}

// placeholder returns the expression for the bind variable with this number.
func (a *array) placeholder(n int) string {
	return fmt.Sprintf(cmp.Or(a.form.write, "%s"), fmt.Sprint(":", n))
}

// takes reports whether an INSERT can have the value bound. It cannot have a long one, or an empty LOB.
func (a *array) takes(v schema.Value) bool {
	limit := maxText
	if a.raw || a.form.national {
		limit = maxRaw
	}
	return v.Mark == schema.Null || v.Mark != schema.Large && len(v.Bytes) <= limit && (len(v.Bytes) > 0 || !a.form.lob)
}

func (a *array) add(v schema.Value) {
	t, valid := &a.column.Type, v.Mark != schema.Null
	if valid && t.Padded && t.IsText() && len(v.Bytes) == 0 {
		v.Bytes = []byte(" ") // the column pads it, where it would take nothing for NULL
	}
	switch {
	case t.Kind == schema.Int || t.Kind == schema.Bool:
		a.ints = append(a.ints, sql.NullInt64{Int64: v.Word, Valid: valid})
	case t.Kind == schema.Float:
		a.floats = append(a.floats, sql.NullFloat64{Float64: v.Float(), Valid: valid})
	case t.Kind == schema.Decimal && valid:
		a.numbers = append(a.numbers, numberText(t.Format(nil, v)))
	case t.Kind == schema.Decimal:
		a.numbers = append(a.numbers, "")
	case a.raw:
		a.raws = append(a.raws, bytes.Clone(v.Bytes))
	case t.IsMoment() && valid:
		a.texts = append(a.texts, momentText(t, v))
	default:
		a.texts = append(a.texts, string(v.Bytes))
	}
}

// take returns the values, of which there is at least one, and empties the array.
func (a *array) take() (values any) {
	switch {
	case a.ints != nil:
		values = a.ints
	case a.floats != nil:
		values = a.floats
	case a.numbers != nil:
		values = a.numbers
	case a.raws != nil:
		values = a.raws
	default:
		values = a.texts
	}
	*a = array{column: a.column, form: a.form, raw: a.raw}
	return values
}
