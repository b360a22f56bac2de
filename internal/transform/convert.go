// Package transform fits values to the columns that they are written to: each
// is converted exactly, or changed by a rule that the operator named, or refused.
package transform

import (
	"bytes"
	"math"

	"github.com/synch4go/synch/schema"
)

// sameForm reports whether typed values of both types are held alike.
func sameForm(from, to *schema.Type) bool {
	switch {
	case from.IsText() && to.IsText():
		return true
	case from.Kind != to.Kind:
		return false
	case from.Kind == schema.Decimal:
		return from.InWord() == to.InWord() && from.Scale == to.Scale && (from.Precision == 0) == (to.Precision == 0)
	}
	return true
}

// holdsAll reports whether every typed value of from is also one of to, as it is.
func holdsAll(from, to *schema.Type) bool {
	if !sameForm(from, to) {
		return false
	}
	switch to.Kind {
	case schema.Int:
		least, greatest := from.IntRange()
		toLeast, toGreatest := to.IntRange()
		return least >= toLeast && greatest <= toGreatest
	case schema.Decimal:
		return from.Precision <= to.Precision
	case schema.Float:
		return from.Bits <= to.Bits
	case schema.Time, schema.Timestamp, schema.Instant:
		return from.Scale <= to.Scale
	case schema.Bool, schema.Date, schema.UUID:
		return true
	}
	return false
}

func holdsBlob(t *schema.Type, v schema.Value) bool {
	return v.Mark == schema.OddBlob || v.Mark == schema.Typed && t.Kind == schema.Binary
}

// Convert returns a value that is not NULL as one of another type. With
// [schema.WouldRound] it is the rounded value. Text may be put in the buffer.
func Convert(from, to *schema.Type, v schema.Value, buffer *[]byte) (schema.Value, schema.Misfit) {
	typed := v.Mark == schema.Typed
	isBlob := holdsBlob(from, v)
	isFloat := v.Mark == schema.OddReal || typed && from.Kind == schema.Float
	switch {
	case hasUnmappedCode(v):
		return v, schema.UnmappedCode
	case v.Mark == schema.EncodedText:
		return Convert(from, to, decodeText(from, v.Encoded()), buffer)
	case v.Mark == schema.OddText && len(v.Bytes) == 0 && to.Kind == schema.Enum:
		return v, schema.BlankLabel // the invalid value is not the label ''
	case v.Mark == schema.Large:
		return v, checkLOB(v.LOB, to)
	case isBlob && to.Kind == schema.UUID && len(v.Bytes) == 16:
		return schema.BytesValue(v.Bytes), schema.Fits
	case typed && from.Kind == schema.UUID && to.Kind == schema.Binary:
		return to.Parse(v.Bytes)
	case isBlob != (to.Kind == schema.Binary) && (v.Mark != schema.OddText || from.Kind != schema.Binary):
		return v, schema.WrongType
	case isFloat && to.Kind == schema.Float:
		return toFloat(v.Float(), to)
	case isFloat && v.Float() == 0 && math.Signbit(v.Float()) && to.IsNumber():
		zero, _ := to.Parse([]byte("0"))
		return zero, schema.WouldRound
	case typed && from.Kind == schema.Bool && to.IsNumber():
		return to.Parse([]byte{byte('0' + v.Word)})
	case typed && from.IsText() && to.IsNumber():
		return textToNumber(v.Bytes, to)
	case typed && from.IsText(), isBlob, v.Mark == schema.OddText:
		if from.Padded && to.Padded && !isBlob {
			v.Bytes = bytes.TrimRight(v.Bytes, " ")
		}
		return to.Parse(v.Bytes)
	}
	*buffer = from.Format((*buffer)[:0], v)
	return to.Parse(*buffer)
}

// textToNumber refuses text such as 007, whose spelling a number cannot keep.
func textToNumber(text []byte, to *schema.Type) (schema.Value, schema.Misfit) {
	digits := bytes.TrimPrefix(text, []byte("-"))
	if len(digits) > 1 && (digits[0] == '+' || digits[0] == '0' && digits[1] != '.') {
		return schema.Value{}, schema.WrongType
	}
	return to.Parse(text)
}

func toFloat(f float64, to *schema.Type) (schema.Value, schema.Misfit) {
	narrow := float64(float32(f))
	switch {
	case to.Bits == 64 || math.IsNaN(f) || narrow == f:
		return schema.WordValue(schema.FloatWord(f)), schema.Fits
	case math.IsInf(narrow, 0):
		return schema.Value{}, schema.OutOfRange
	}
	return schema.WordValue(schema.FloatWord(narrow)), schema.WouldRound
}

// checkLOB goes by size alone. The database checks the content as it streams in.
func checkLOB(lob *schema.LOB, to *schema.Type) schema.Misfit {
	switch {
	case to.MarkOfBytes(lob.Text) != schema.Typed:
		return schema.WrongType
	case to.Length > 0 && lob.Size > to.Length:
		return schema.TooLong
	}
	return schema.Fits
}
