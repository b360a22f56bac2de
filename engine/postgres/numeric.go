package postgres

import (
	"bytes"
	"encoding/binary"

	"github.com/synch4go/synch/schema"
)

// A numeric is sent as four 16-bit numbers (digit count, weight of the first
// digit, sign, display scale) and then its digits, in base 10,000.
const negativeSign = 0x4000

var numericSigns = map[string]uint16{"NaN": 0xC000, "Infinity": 0xD000, "-Infinity": 0xF000}

// appendNumeric adds a numeric to v, and returns the scratch buffer for the next call.
func appendNumeric(v *schema.Vector, field, text []byte) []byte {
	weight := int(int16(binary.BigEndian.Uint16(field[2:])))
	sign, scale, digits := binary.BigEndian.Uint16(field[4:]), int(binary.BigEndian.Uint16(field[6:])), field[8:]
	if sign > negativeSign {
		for name, special := range numericSigns {
			if sign == special {
				v.AppendBytes(schema.OddText, []byte(name))
			}
		}
		return text
	}
	if v.Type.InWord() {
		var word int64
		for power := 4*weight + v.Type.Scale; len(digits) > 0 && power > -4; power, digits = power-4, digits[2:] {
			if digit := int64(binary.BigEndian.Uint16(digits)); power >= 0 {
				word += digit * schema.Pow10[power]
			} else {
				word += digit / schema.Pow10[-power]
			}
		}
		if sign == negativeSign {
			word = -word
		}
		v.AppendWord(schema.Typed, word)
		return text
	}
	group := func(i int) {
		var digit uint16
		if i >= 0 && 2*i < len(digits) {
			digit = binary.BigEndian.Uint16(digits[2*i:])
		}
		text = append(text, byte('0'+digit/1000), byte('0'+digit/100%10), byte('0'+digit/10%10), byte('0'+digit%10))
	}
	text = append(text[:0], "00"...)
	for i := 0; i <= weight; i++ {
		group(i)
	}
	start, point := min(len(text)-len(bytes.TrimLeft(text, "0")), len(text)-1), len(text)
	if sign == negativeSign {
		start--
		text[start] = '-'
	}
	if scale > 0 {
		text = append(text, '.')
		for i := weight + 1; len(text) <= point+scale; i++ {
			group(i)
		}
		text = text[:point+1+scale]
	}
	v.AppendBytes(schema.Typed, text[start:])
	return text
}

func appendNumericHead(dst []byte, digits, weight int, sign uint16, scale int) []byte {
	dst = binary.BigEndian.AppendUint32(dst, uint32(8+2*digits))
	return binary.BigEndian.AppendUint64(dst, uint64(digits)<<48|uint64(uint16(weight))<<32|uint64(sign)<<16|uint64(uint16(scale)))
}

// appendScaledField appends the field for a decimal that is held in a word.
func appendScaledField(dst []byte, word int64, scale int) []byte {
	var sign uint16
	if word < 0 {
		sign, word = negativeSign, -word
	}
	var digits [6]uint16
	count := 0
	if odd := scale % 4; odd != 0 {
		digits[0], count = uint16(word%schema.Pow10[odd]*schema.Pow10[4-odd]), 1
		word /= schema.Pow10[odd]
	}
	for ; word > 0; word, count = word/10_000, count+1 {
		digits[count] = uint16(word % 10_000)
	}
	dst = appendNumericHead(dst, count, count-1-(scale+3)/4, sign, scale)
	for ; count > 0; count-- {
		dst = binary.BigEndian.AppendUint16(dst, digits[count-1])
	}
	return dst
}

// appendDecimalField appends the field for a decimal's text. The server strips needless zeros.
func appendDecimalField(dst, text []byte) []byte {
	if sign, special := numericSigns[string(text)]; special {
		return appendNumericHead(dst, 0, 0, sign, 0)
	}
	var sign uint16
	if rest, negative := bytes.CutPrefix(text, []byte("-")); negative {
		sign, text = negativeSign, rest
	}
	whole, fraction, _ := bytes.Cut(text, []byte("."))
	before, after := (len(whole)+3)/4, (len(fraction)+3)/4
	dst = appendNumericHead(dst, before+after, before-1, sign, len(fraction))
	group := func(part []byte, start int) {
		var digit uint16
		for i := start; i < start+4; i++ {
			if digit *= 10; i >= 0 && i < len(part) {
				digit += uint16(part[i] - '0')
			}
		}
		dst = binary.BigEndian.AppendUint16(dst, digit)
	}
	for start := len(whole) - 4*before; start < len(whole); start += 4 {
		group(whole, start)
	}
	for start := 0; start < len(fraction); start += 4 {
		group(fraction, start)
	}
	return dst
}
