package schema

import (
	"bytes"
	"math"
	"time"
)

// scanner reads the fields of a date or a time. After a mismatch, bad stays set.
type scanner struct {
	text []byte
	bad  bool
}

func (s *scanner) skip(c byte) bool {
	found := len(s.text) > 0 && s.text[0] == c
	if found {
		s.text = s.text[1:]
	}
	return found
}

func (s *scanner) number(fewest, most int) (n int64, digits int) {
	for digits < most && digits < len(s.text) && s.text[digits]-'0' <= 9 {
		n = n*10 + int64(s.text[digits]-'0')
		digits++
	}
	s.text, s.bad = s.text[digits:], s.bad || digits < fewest
	return n, digits
}

// pair reads a separator and two digits.
func (s *scanner) pair(separator byte, greatest int64) int64 {
	found := s.skip(separator)
	n, _ := s.number(2, 2)
	s.bad = s.bad || !found || n > greatest
	return n
}

func (s *scanner) clock(hourDigits int) (seconds, nanos int64) {
	hours, _ := s.number(2, hourDigits)
	seconds = hours*3600 + s.pair(':', 59)*60
	if len(s.text) > 0 && s.text[0] == ':' {
		seconds += s.pair(':', 59)
		if s.skip('.') {
			fraction, digits := s.number(1, 9)
			nanos = fraction * Pow10[9-digits]
		}
	}
	return seconds, nanos
}

func (s *scanner) zone() (offset int64, given bool) {
	if s.skip('Z') {
		return 0, true
	}
	sign := int64(1)
	if s.skip('-') {
		sign = -1
	} else if !s.skip('+') {
		return 0, false
	}
	hours, _ := s.number(2, 2)
	s.skip(':')
	minutes, _ := s.number(0, 2)
	return sign * (hours*3600 + minutes*60), true
}

// ParseMoment reads an ISO 8601 date with an optional time and zone. Text with
// no zone is read as if in UTC.
func ParseMoment(text []byte) (moment time.Time, zoned bool, misfit Misfit) {
	s := scanner{text: text}
	negative := s.skip('-')
	year, _ := s.number(4, 7)
	if negative {
		year = -year
	}
	month, day := s.pair('-', 12), s.pair('-', 31)
	var seconds, nanos, offset int64
	if s.skip(' ') || s.skip('T') {
		seconds, nanos = s.clock(2)
		offset, zoned = s.zone()
	}
	if s.bad || len(s.text) > 0 || seconds >= 86_400 {
		return moment, false, WrongType
	}
	date := time.Date(int(year), time.Month(month), int(day), 0, 0, 0, 0, time.UTC)
	if month == 0 || day == 0 || day > 28 && date.Day() != int(day) {
		return moment, false, ZeroDate
	}
	return time.Unix(date.Unix()+seconds-offset, nanos), zoned, Fits
}

func (t *Type) parseMoment(text []byte) (Value, Misfit) {
	if string(text) == "infinity" || string(text) == "-infinity" {
		return Value{Mark: OddText, Bytes: text}, Fits
	}
	moment, zoned, misfit := ParseMoment(text)
	switch {
	case misfit == ZeroDate:
		return Value{Mark: OddText, Bytes: bytes.TrimSuffix(text, []byte(" 00:00:00"))}, Fits
	case misfit != Fits:
		return Value{}, misfit
	case zoned != (t.Kind == Instant):
		return Value{}, WrongType // only the user knows which zone a wall clock is in
	}
	return t.MomentValue(moment)
}

// MomentValue returns a Date, Timestamp or Instant. A wall clock is given as if in UTC.
func (t *Type) MomentValue(moment time.Time) (Value, Misfit) {
	unit, misfit := time.Duration(Pow10[9-t.Scale]), Fits
	switch {
	case t.Kind == Date:
		if moment.Unix()%86_400 != 0 || moment.Nanosecond() != 0 {
			moment, misfit = moment.Truncate(24*time.Hour), WouldRound
		}
		if days := moment.Unix() / 86_400; days == int64(int32(days)) {
			return WordValue(days), misfit
		}
		return Value{}, OutOfRange
	case time.Duration(moment.Nanosecond())%unit != 0:
		moment, misfit = moment.Round(unit), WouldRound
	}
	if seconds := moment.Unix(); moment.Nanosecond()%1000 != 0 || max(seconds, -seconds) >= math.MaxInt64/Second {
		return Value{Mark: OddText, Bytes: t.AppendMoment(nil, moment)}, misfit
	}
	return WordValue(moment.UnixMicro()), misfit
}

func (t *Type) parseTime(text []byte) (Value, Misfit) {
	s := scanner{text: text}
	negative := s.skip('-')
	seconds, nanos := s.clock(4)
	if s.bad || len(s.text) > 0 {
		return Value{}, WrongType
	}
	unit, misfit := Pow10[9-min(t.Scale, 6)], Fits
	if nanos%unit != 0 {
		nanos, misfit = (nanos+unit/2)/unit*unit, WouldRound
	}
	word := seconds*Second + nanos/1000
	if negative {
		word = -word
	}
	return WordValue(word), misfit
}
