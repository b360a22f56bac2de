package sqlite

import (
	"bytes"
	"math"
	"regexp"
	"strconv"

	"github.com/synch4go/synch/schema"
)

// A stored value is one of SQLite's storage classes, which are the four odd marks.
// store and appendStored are inverses: a stored value is read as typed only if
// storing that typed value gives the very same class and content again.

var (
	double     = schema.Type{Kind: schema.Float, Bits: 64}
	numberLike = regexp.MustCompile(`^[\s\v]*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?[\s\v]*$`)
)

// store returns a value as a column of this affinity will hold it. Text may be put in the buffer.
func store(t *schema.Type, v schema.Value, a affinity, buffer *[]byte) (schema.Value, schema.Misfit) {
	text := func() schema.Value {
		*buffer = t.Format((*buffer)[:0], v)
		return schema.Value{Mark: schema.OddText, Bytes: *buffer}
	}
	typed := v.Mark == schema.Typed
	switch {
	case v.Mark == schema.OddBlob || typed && t.Kind == schema.Binary:
		return schema.Value{Mark: schema.OddBlob, Bytes: v.Bytes}, schema.Fits
	case v.Mark == schema.OddText || typed && t.IsText():
		return storeText(v.Bytes, a)
	case typed && t.Kind == schema.Bool:
		return schema.Value{Mark: schema.OddInt, Word: v.Word}, schema.Fits
	case typed && !t.IsNumber():
		return text(), schema.Fits
	case v.Mark == schema.OddReal || typed && t.Kind == schema.Float:
		switch f := v.Float(); {
		case a == textAffinity:
			return text(), schema.Fits
		case math.IsNaN(f): // SQLite would make it NULL
			return v, schema.OutOfRange
		}
		return schema.Value{Mark: schema.OddReal, Word: v.Word}, schema.Fits
	case a == textAffinity:
		return text(), schema.Fits
	case v.Mark == schema.OddInt || t.Kind == schema.Int && (!t.Unsigned || v.Word >= 0):
		return storeInt(v.Word, a)
	case t.Kind == schema.Decimal && t.InWord() && v.Word%schema.Pow10[t.Scale] == 0:
		return storeInt(v.Word/schema.Pow10[t.Scale], a)
	case t.Kind == schema.Decimal && t.InWord() && max(v.Word, -v.Word) < schema.Pow10[realDigits]:
		return schema.Value{Mark: schema.OddReal, Word: schema.FloatWord(float64(v.Word) / float64(schema.Pow10[t.Scale]))}, schema.Fits
	}
	return storeLongNumber(text(), a)
}

func storeInt(n int64, a affinity) (schema.Value, schema.Misfit) {
	value := schema.Value{Mark: schema.OddInt, Word: n}
	if f := float64(n); a == realAffinity && (f >= math.MaxInt64 || int64(f) != n) {
		return value, schema.WouldRound
	}
	return value, schema.Fits
}

func storeLongNumber(text schema.Value, a affinity) (schema.Value, schema.Misfit) {
	if whole, misfit := schema.Int64.Parse(text.Bytes); misfit == schema.Fits {
		return storeInt(whole.Word, a)
	}
	nearest, misfit := double.Parse(text.Bytes)
	if misfit == schema.Fits && math.Abs(nearest.Float()) >= 1<<53 {
		misfit = schema.WouldRound // it would print alike, but its last digits would be other ones
	}
	if misfit != schema.Fits && a == noAffinity {
		return text, schema.Fits
	}
	return schema.Value{Mark: schema.OddReal, Word: nearest.Word}, misfit
}

// storeText refuses text such as 007, which a numeric column would turn into another spelling.
func storeText(text []byte, a affinity) (schema.Value, schema.Misfit) {
	value := schema.Value{Mark: schema.OddText, Bytes: text}
	if a == noAffinity || a == textAffinity || !numberLike.Match(text) {
		return value, schema.Fits
	}
	if n, err := strconv.ParseInt(string(text), 10, 64); err == nil && strconv.FormatInt(n, 10) == string(text) {
		return storeInt(n, a)
	}
	if nearest, misfit := double.Parse(text); misfit == schema.Fits && bytes.Contains(text, []byte(".")) && bytes.Equal(double.Format(nil, nearest), text) {
		return schema.Value{Mark: schema.OddReal, Word: nearest.Word}, schema.Fits
	}
	return value, schema.WrongType
}

// appendStored adds a stored value to a vector, as a typed one if it can.
func appendStored(v *schema.Vector, stored schema.Value, a affinity, buffer *[]byte) {
	t := &v.Type
	candidate, misfit := schema.Value{}, schema.WrongType
	switch {
	case stored.Mark == schema.OddInt && t.Kind == schema.Int, stored.Mark == schema.OddReal && t.Kind == schema.Float,
		stored.Mark == schema.OddInt && t.Kind == schema.Bool && uint64(stored.Word) <= 1:
		v.AppendWord(schema.Typed, stored.Word)
		return
	case stored.Mark == schema.OddReal && t.Kind == schema.Decimal && t.InWord():
		if scaled := math.Round(stored.Float() * float64(schema.Pow10[t.Scale])); math.Abs(scaled) < float64(schema.Pow10[t.Precision]) {
			candidate, misfit = schema.WordValue(int64(scaled)), schema.Fits
		}
	case stored.Mark == schema.OddBlob:
	case t.Kind == schema.Decimal:
		candidate, misfit = t.Parse(t.Format(nil, stored))
	case stored.Mark == schema.OddText && t.Kind != schema.Bool && t.Kind != schema.Binary && !t.IsNumber():
		candidate, misfit = t.Parse(stored.Bytes)
	}
	if misfit == schema.Fits && candidate.Mark == schema.Typed {
		if again, misfit := store(t, candidate, a, buffer); misfit == schema.Fits &&
			again.Mark == stored.Mark && again.Word == stored.Word && bytes.Equal(again.Bytes, stored.Bytes) {
			stored = candidate
		}
	}
	v.Append(stored)
}
