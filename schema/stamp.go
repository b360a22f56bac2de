package schema

import (
	"bytes"
	"math"
	"strconv"
	"time"
)

const (
	// The Julian days of 0000-01-01, 1970-01-01 and 10000-01-01.
	minJulianDay, unixJulianDay, maxJulianDay = 1721059.5, 2440587.5, 5373484.5
	millisPerDay                              = 86_400_000
	// maxUnixSeconds is 10000-01-01. In milliseconds, the same number is in 1978.
	maxUnixSeconds = 253_402_300_800
)

// getNanosPerUnit infers the unit of a Unix time from its magnitude: seconds, milliseconds, microseconds or nanoseconds.
func getNanosPerUnit(unixTime float64) int64 {
	nanos := int64(time.Second)
	for limit := float64(maxUnixSeconds); nanos > 1 && math.Abs(unixTime) >= limit; limit *= 1000 {
		nanos /= 1000
	}
	return nanos
}

// convertUnixTime returns a Unix time of any unit in microseconds.
func convertUnixTime(unixTime float64) int64 {
	whole, fraction := math.Modf(unixTime)
	nanos := getNanosPerUnit(unixTime)
	if nanos == 1 {
		return int64(whole) / 1000
	}
	micros := nanos / 1000
	return int64(whole)*micros + int64(math.Round(fraction*float64(micros)))
}

// UpgradeMicros converts a timestamp that format 1 stored for a Unix time finer than seconds. It returns others as they are.
func UpgradeMicros(micros int64) int64 {
	const formatOneLimit = 1 << 40
	if micros < maxUnixSeconds*Second {
		return micros
	}
	return convertUnixTime(float64(min(micros/Second, formatOneLimit) + max(micros-formatOneLimit*Second, 0)))
}

// parseNumber reads a row's value as a number within the range of int64, also if it is stored as text.
func (v *Vector) parseNumber(row int) (number float64, isNumber bool) {
	value := v.Value(row)
	if value.Mark == Null || value.Mark == Large {
		return 0, false
	}
	number, err := strconv.ParseFloat(string(v.Type.Format(nil, value)), 64)
	return number, err == nil && math.Abs(number) < math.MaxInt64
}

// isJulianDay reports whether a row's number is a Julian day. An integer in an integer column never is.
func (v *Vector) isJulianDay(row int, number float64) bool {
	return number >= minJulianDay && number < maxJulianDay && (v.Type.Kind != Int || v.Marks[row] != Typed)
}

// Stamp reads a row's value as the time of a change, with a wall clock as if in UTC, and a number as a Julian day or a Unix time.
func (v *Vector) Stamp(row int) (stamp time.Time, known bool) {
	value := v.Value(row)
	switch {
	case value.Mark == Typed && v.Type.Kind == Date:
		return time.Unix(value.Word*86_400, 0), true
	case value.Mark == Typed && v.Type.IsMoment():
		return time.UnixMicro(value.Word), true
	}
	stamp, _, misfit := ParseMoment(value.Bytes)
	if misfit == Fits {
		return stamp, true
	}
	number, isNumber := v.parseNumber(row)
	switch {
	case !isNumber:
		return time.Time{}, false
	case v.isJulianDay(row, number):
		// SQLite's Julian days are whole milliseconds; the finer digits are rounding error.
		return time.UnixMilli(int64(math.Round((number - unixJulianDay) * millisPerDay))), true
	}
	return time.UnixMicro(convertUnixTime(number)), true
}

// IsOrderedTimestamp reports whether [Vector.Micros] gives a row's value its true order.
// NULL, a zero date and -infinity do: they are older than any timestamp.
func (v *Vector) IsOrderedTimestamp(row int) bool {
	value := v.Value(row)
	_, known := v.Stamp(row)
	return known || value.Mark == Null || string(value.Bytes) == "-infinity" || bytes.HasPrefix(value.Bytes, []byte("0000-00-00"))
}

// Micros returns [Vector.Stamp] in microseconds, or [NoStamp].
func (v *Vector) Micros(row int) int64 {
	if stamp, known := v.Stamp(row); known {
		return stamp.UnixMicro()
	}
	return NoStamp
}

// SetMicros replaces a row's value with what [Vector.Micros] reads as micros, in the representation that the value has.
func (v *Vector) SetMicros(row int, micros int64) {
	wallClock := Type{Kind: Timestamp, Scale: 6}
	number, isNumber := v.parseNumber(row)
	switch {
	case micros == NoStamp:
		v.Set(row, Value{})
	case isNumber && v.isJulianDay(row, number):
		v.setNumber(row, (float64(micros/1000)+unixJulianDay*millisPerDay)/millisPerDay)
	case isNumber:
		v.setNumber(row, float64(micros)/(float64(getNanosPerUnit(number))/1000))
	case v.Type.IsMoment():
		value, _ := v.Type.MomentValue(time.UnixMicro(micros).UTC()) // the column held it before
		v.Set(row, value)
	default:
		v.Set(row, Value{Mark: v.Type.MarkOfBytes(true), Bytes: wallClock.Format(nil, WordValue(micros))})
	}
}

// setNumber stores a number as the column's type if that holds it exactly, and otherwise as an odd value.
func (v *Vector) setNumber(row int, number float64) {
	value, misfit := v.Type.Parse(strconv.AppendFloat(nil, number, 'f', -1, 64))
	switch {
	case misfit == Fits && value.Mark == Typed:
		v.Set(row, value)
	case number == math.Trunc(number):
		v.Set(row, Value{Mark: OddInt, Word: int64(number)})
	default:
		v.Set(row, Value{Mark: OddReal, Word: FloatWord(number)})
	}
}

// AppendCode appends a row's value as the text that site codes are compared with. NULL is no code.
func (v *Vector) AppendCode(dst []byte, row int) (_ []byte, isCode bool) {
	value := v.Value(row)
	if value.Mark == Null || value.Mark == Large {
		return dst, false
	}
	if v.Type.Padded {
		value.Bytes = bytes.TrimRight(value.Bytes, " ")
	}
	return v.Type.Format(dst, value), true
}
