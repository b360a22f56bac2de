package schema

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"math"
	"strconv"
	"time"
)

// Microseconds in larger units.
const (
	Second = 1_000_000
	Day    = 86_400 * Second
)

// Pow10 holds the powers of ten that fit a word.
var Pow10 = [...]int64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18}

// Format appends the canonical text of a value that is neither NULL nor a LOB.
// [Type.Parse] reads it back exactly. Binary values are appended as they are, and [EncodedText] as its Unicode text.
func (t *Type) Format(dst []byte, v Value) []byte {
	switch {
	case v.Mark == OddInt:
		return strconv.AppendInt(dst, v.Word, 10)
	case v.Mark == OddReal:
		return appendFloat(dst, v.Float(), 64)
	case v.Mark == EncodedText:
		return append(dst, v.Encoded().Text...)
	case v.Mark != Typed:
		return append(dst, v.Bytes...)
	}
	switch t.Kind {
	case Bool:
		return strconv.AppendBool(dst, v.Word != 0)
	case Int:
		if t.Unsigned {
			return strconv.AppendUint(dst, uint64(v.Word), 10)
		}
		return strconv.AppendInt(dst, v.Word, 10)
	case Decimal:
		if t.InWord() {
			return appendScaled(dst, v.Word, t.Scale)
		}
	case Float:
		return appendFloat(dst, v.Float(), t.Bits)
	case Date:
		return appendDate(dst, v.Word)
	case Time:
		if v.Word < 0 {
			dst, v.Word = append(dst, '-'), -v.Word
		}
		return appendClock(dst, v.Word/Second, v.Word%Second*1000)
	case Timestamp, Instant:
		return t.AppendMoment(dst, time.UnixMicro(v.Word))
	case UUID:
		for i, part := range [...][]byte{v.Bytes[:4], v.Bytes[4:6], v.Bytes[6:8], v.Bytes[8:10], v.Bytes[10:]} {
			if i > 0 {
				dst = append(dst, '-')
			}
			dst = hex.AppendEncode(dst, part)
		}
		return dst
	}
	return append(dst, v.Bytes...)
}

// AppendMoment appends the canonical text of a Timestamp or an Instant, also of
// one that is too fine or too far off for a word.
func (t *Type) AppendMoment(dst []byte, moment time.Time) []byte {
	days, seconds := moment.Unix()/86_400, moment.Unix()%86_400
	if seconds < 0 {
		days, seconds = days-1, seconds+86_400
	}
	dst = appendClock(append(appendDate(dst, days), ' '), seconds, int64(moment.Nanosecond()))
	if t.Kind == Instant {
		dst = append(dst, "+00:00"...)
	}
	return dst
}

// Show renders any value for a message, cut to a readable length.
func (t *Type) Show(v Value) string {
	const longest = 60
	switch {
	case v.Mark == Null:
		return "NULL"
	case v.Mark == Large:
		return fmt.Sprintf("(%d bytes)", v.LOB.Size)
	case v.Mark == EncodedText:
		encoded := v.Encoded()
		text := t.Show(Value{Mark: OddText, Bytes: bytes.ReplaceAll(encoded.Text, []byte(Unmapped), []byte("?"))})
		return fmt.Sprintf("%s (%s %s)", text, encoded.Charset, t.Show(Value{Mark: OddBlob, Bytes: encoded.Raw}))
	case v.Mark == OddBlob || v.Mark == Typed && t.Kind == Binary:
		if len(v.Bytes) > longest/2 {
			return fmt.Sprintf("x'%x…'", v.Bytes[:longest/2])
		}
		return fmt.Sprintf("x'%x'", v.Bytes)
	}
	text := string(t.Format(nil, v))
	if short := fmt.Sprintf("%.*s", longest, text); short != text {
		text = short + "…"
	}
	if v.Mark == OddText || v.Mark == Typed && t.IsText() {
		return "'" + text + "'"
	}
	return text
}

func appendFloat(dst []byte, f float64, bits int) []byte {
	switch size := math.Abs(f); {
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	case size != 0 && (size < 1e-7 || size >= 1e21):
		return strconv.AppendFloat(dst, f, 'e', -1, bits)
	}
	return strconv.AppendFloat(dst, f, 'f', -1, bits)
}

func appendScaled(dst []byte, word int64, scale int) []byte {
	if word < 0 {
		dst, word = append(dst, '-'), -word
	}
	dst = strconv.AppendInt(dst, word/Pow10[scale], 10)
	if scale == 0 {
		return dst
	}
	return appendDigits(append(dst, '.'), word%Pow10[scale], scale)
}

// appendDigits appends n, which is not negative, with at least width digits.
func appendDigits(dst []byte, n int64, width int) []byte {
	for width--; width > 0 && n < Pow10[width]; width-- {
		dst = append(dst, '0')
	}
	return strconv.AppendInt(dst, n, 10)
}

func appendPair(dst []byte, separator byte, n int64) []byte {
	return append(dst, separator, byte('0'+n/10), byte('0'+n%10))
}

// appendDate counts years as astronomers do: year 0 is 1 BC.
func appendDate(dst []byte, days int64) []byte {
	year, month, day := time.Unix(days*86_400, 0).UTC().Date()
	if year < 0 {
		dst, year = append(dst, '-'), -year
	}
	return appendPair(appendPair(appendDigits(dst, int64(year), 4), '-', int64(month)), '-', int64(day))
}

func appendClock(dst []byte, seconds, nanos int64) []byte {
	dst = appendPair(appendPair(appendDigits(dst, seconds/3600, 2), ':', seconds/60%60), ':', seconds%60)
	if nanos == 0 {
		return dst
	}
	dst = appendDigits(append(dst, '.'), nanos, 9)
	for dst[len(dst)-1] == '0' {
		dst = dst[:len(dst)-1]
	}
	return dst
}
