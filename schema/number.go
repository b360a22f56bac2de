package schema

import (
	"bytes"
	"math"
	"strconv"

	"github.com/cockroachdb/apd/v3"
)

// maxExponent limits the zeros that a few characters can stand for. It is above that of a 128-bit decimal.
const maxExponent = 6200

// scaleDigits reads plain decimal text as a word scaled by 10^scale. It is the
// quick way for the usual case, and declines whatever else.
func scaleDigits(text []byte, scale int) (word int64, ok bool) {
	negative := len(text) > 0 && text[0] == '-'
	if negative {
		text = text[1:]
	}
	digits, point := 0, -1
	for _, c := range text {
		switch {
		case c >= '0' && c <= '9':
			word = word*10 + int64(c-'0')
			digits++
		case c == '.' && point < 0:
			point = digits
		default:
			return 0, false
		}
	}
	if point >= 0 {
		scale -= digits - point
	}
	if digits == 0 || scale < 0 || digits+scale > WordDigits {
		return 0, false
	}
	if negative {
		word = -word
	}
	return word * Pow10[scale], true
}

// rescale rounds half away from zero, as the databases do, to at most precision digits.
func rescale(d *apd.Decimal, precision, scale int) Misfit {
	context := apd.BaseContext.WithPrecision(uint32(precision))
	context.Rounding = apd.RoundHalfUp
	condition, err := context.Quantize(d, d, int32(-scale))
	if d.IsZero() {
		d.Negative = false
	}
	switch {
	case err != nil || d.Form != apd.Finite:
		return OutOfRange
	case condition.Inexact():
		return WouldRound
	}
	return Fits
}

func (t *Type) parseInt(text []byte) (Value, Misfit) {
	least, greatest := t.IntRange()
	word, ok := scaleDigits(text, 0)
	misfit := Fits
	if !ok {
		d, _, err := apd.NewFromString(string(text))
		if err != nil {
			return Value{}, WrongType
		}
		if misfit = rescale(d, 20, 0); misfit == OutOfRange {
			return Value{}, misfit
		}
		if !d.Negative && d.Coeff.IsUint64() && d.Coeff.Uint64() <= greatest {
			return WordValue(int64(d.Coeff.Uint64())), misfit
		}
		if word, err = d.Int64(); err != nil {
			return Value{}, OutOfRange
		}
	}
	if word < least || word > 0 && uint64(word) > greatest {
		return Value{}, OutOfRange
	}
	return WordValue(word), misfit
}

func (t *Type) parseDecimal(text []byte) (Value, Misfit) {
	if t.InWord() {
		if word, ok := scaleDigits(text, t.Scale); ok && max(word, -word) < Pow10[t.Precision] {
			return WordValue(word), Fits
		}
	}
	d, _, err := apd.NewFromString(string(text))
	if err != nil {
		return Value{}, WrongType
	}
	if d.Form != apd.Finite {
		return Value{Mark: OddText, Bytes: d.Append(nil, 'f')}, Fits
	}
	if exponent := int(d.Exponent); max(exponent, -exponent-len(text)) > maxExponent {
		return Value{}, OutOfRange
	}
	misfit := Fits
	if t.Precision > 0 {
		if misfit = rescale(d, t.Precision, t.Scale); misfit == OutOfRange {
			return Value{}, misfit
		}
	}
	if !t.InWord() {
		if d.IsZero() {
			d.Negative, d.Exponent = false, min(d.Exponent, 0) // 0e1 is not 00
		}
		return BytesValue(d.Append(nil, 'f')), misfit
	}
	if d.Negative {
		return WordValue(-d.Coeff.Int64()), misfit
	}
	return WordValue(d.Coeff.Int64()), misfit
}

// parseFloat takes a number as exact when the nearest float prints as that number.
func (t *Type) parseFloat(text []byte) (Value, Misfit) {
	f, rangeErr := strconv.ParseFloat(string(text), t.Bits)
	value := WordValue(FloatWord(f))
	if bytes.Equal(text, strconv.AppendFloat(make([]byte, 0, 32), f, 'f', -1, t.Bits)) {
		return value, Fits
	}
	given, _, err := apd.NewFromString(string(text))
	if err != nil {
		return Value{}, WrongType
	} else if rangeErr != nil {
		return Value{}, OutOfRange
	}
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return value, Fits
	}
	if nearest, _, err := apd.NewFromString(strconv.FormatFloat(f, 'e', -1, t.Bits)); err != nil || nearest.Cmp(given) != 0 {
		return value, WouldRound
	}
	return value, Fits
}
