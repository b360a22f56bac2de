package formula

import (
	"fmt"
	"strconv"
	"time"

	"github.com/cockroachdb/apd/v3"

	"github.com/synch4go/synch/schema"
)

// number is any number that is not an int. Its field keeps apd's methods away from expressions.
type number struct{ d *apd.Decimal }

// operand returns what an expression sees of a value: nil, a bool, an int, a number, a time, a duration or a string.
func operand(t *schema.Type, v schema.Value) any {
	typed := v.Mark == schema.Typed
	switch {
	case v.Mark == schema.Null:
		return nil
	case v.Mark == schema.OddInt, typed && t.Kind == schema.Int && (!t.Unsigned || v.Word >= 0):
		return int(v.Word)
	case typed && t.Kind == schema.Bool:
		return v.Word != 0
	case typed && t.Kind == schema.Decimal && t.InWord():
		return number{apd.New(v.Word, int32(-t.Scale))}
	case typed && t.Kind == schema.Date:
		return time.Unix(v.Word*86_400, 0).UTC()
	case typed && t.IsMoment():
		return time.UnixMicro(v.Word).UTC()
	case typed && t.Kind == schema.Time:
		return time.Duration(v.Word) * time.Microsecond
	case typed && t.IsText():
		return string(v.Bytes)
	}
	text := string(t.Format(nil, v))
	if v.Mark == schema.OddReal || t.IsNumber() && typed {
		if d, _, err := apd.NewFromString(text); err == nil {
			return number{d}
		}
	}
	return text
}

func decimalOf(value any) (d *apd.Decimal, isNumber bool) {
	switch v := value.(type) {
	case number:
		return v.d, true
	case int:
		return apd.New(int64(v), 0), true
	case int64:
		return apd.New(v, 0), true
	case time.Month:
		return apd.New(int64(v), 0), true
	case time.Weekday:
		return apd.New(int64(v), 0), true
	case float64: // from a method, such as a duration's Hours
		d, err := new(apd.Decimal).SetFloat64(v)
		return d, err == nil
	}
	return nil, false
}

// appendText spells a result as a column of the type reads it.
func appendText(dst []byte, result any, t *schema.Type) ([]byte, error) {
	switch v := result.(type) {
	case string:
		return append(dst, v...), nil
	case int:
		return strconv.AppendInt(dst, int64(v), 10), nil
	case bool:
		if t.IsNumber() && v {
			return append(dst, '1'), nil
		} else if t.IsNumber() {
			return append(dst, '0'), nil
		}
		return strconv.AppendBool(dst, v), nil
	case time.Time:
		if !t.IsMoment() && v.Equal(v.Truncate(24*time.Hour)) {
			return v.UTC().AppendFormat(dst, time.DateOnly), nil
		}
		return t.AppendMoment(dst, v), nil
	case time.Duration:
		return (&schema.Type{Kind: schema.Time}).Format(dst, schema.WordValue(v.Microseconds())), nil
	}
	if d, isNumber := decimalOf(result); isNumber {
		return d.Append(dst, 'f'), nil
	}
	return nil, fmt.Errorf("it gives %s, not one value", kindOf(result))
}

func kindOf(value any) string {
	switch value.(type) {
	case nil:
		return "NULL"
	case string:
		return "text"
	case bool:
		return "true or false"
	case time.Time:
		return "a date"
	case time.Duration:
		return "a length of time"
	}
	if _, isNumber := decimalOf(value); isNumber {
		return "a number"
	}
	return "a list"
}
