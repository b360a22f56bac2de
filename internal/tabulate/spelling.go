package tabulate

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/width"

	"github.com/synch4go/synch/report"
)

// habits are ways of writing, in pairs of which a source has one.
type habits uint32

const (
	point habits = 1 << iota
	comma
	dayFirst
	monthFirst

	decimals, dateOrders = point | comma, dayFirst | monthFirst
)

// speller rewrites numbers and dates as people write them in their plain forms. A value
// that can be read in two ways is read as the settings or the source's other values say, or refused.
type speller struct {
	given, known habits
	continental  bool
	// shown is what the values have shown. Assumed is what some were read by, and needed says that any asked.
	shown, assumed habits
	needed         bool
}

// show notes a value that can be read in one way only, and reports whether the settings allow that way.
func (s *speller) show(habit, pair habits) bool {
	s.shown |= habit
	return s.given&pair&^habit == 0
}

// settle returns the habit to read a value by, or zero if that is open.
func (s *speller) settle(pair, usual habits) habits {
	if s.given&pair != 0 {
		return s.given & pair
	}
	s.needed = true
	habit := s.known & pair
	if habit == pair {
		return 0
	}
	habit = cmp.Or(habit, usual)
	s.assumed |= habit
	return habit
}

// contradicted reports whether values were read by a habit that others, further on, went against.
func contradicted(assumed, shown habits) bool {
	opposite := assumed&(point|dayFirst)<<1 | assumed&(comma|monthFirst)>>1
	return opposite&shown != 0
}

var (
	// eitherWay is a thousand and more with one separator, or a small number with three decimals.
	eitherWay = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}[.,]\d{3}$`)
	withPoint = regexp.MustCompile(`^[-+]?(\d*|[1-9]\d{0,2}([,'’ \x{a0}\x{202f}]\d{3})+)(\.\d+)?$`)
	withComma = regexp.MustCompile(`^[-+]?(\d*|[1-9]\d{0,2}([.'’ \x{a0}\x{202f}]\d{3})+)(,\d+([eE][-+]?\d+)?)?$`)
)

// narrow rewrites the full-width digits and marks of a Chinese keyboard, and the typographer's minus.
func narrow(text []byte) []byte {
	if !bytes.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII }) {
		return text
	}
	return bytes.ReplaceAll(width.Fold.Bytes(text), []byte("\u2212"), []byte("-"))
}

func (s *speller) number(text []byte) ([]byte, report.Code) {
	points, plain := 0, true
	for _, c := range text {
		if c == '.' {
			points++
		}
		plain = plain && c != ',' && c != ' ' && c != '\'' && c < 0x80
	}
	if !plain {
		if narrowed := narrow(text); !bytes.Equal(narrowed, text) {
			return s.number(narrowed)
		}
	}
	var habit habits
	switch {
	case plain && points == 0:
		return text, ""
	case len(text) >= 5 && len(text) <= 8 && text[len(text)-4] < '0' && eitherWay.Match(text):
		var usual habits
		if plain && !s.continental {
			usual = point
		}
		if habit = s.settle(decimals, usual); habit == 0 {
			return nil, report.AmbiguousNumber
		}
	case plain && points == 1, withPoint.Match(text) && bytes.ContainsAny(text, ".,"):
		if habit = point; !s.show(point, decimals) {
			return nil, wrongType
		}
	case withComma.Match(text):
		if habit = comma; bytes.ContainsAny(text, ".,") && !s.show(comma, decimals) {
			return nil, wrongType
		}
	default:
		return nil, wrongType
	}
	if plain && habit == point {
		return text, ""
	}
	separator := map[habits]rune{point: '.', comma: ','}[habit]
	return bytes.Map(func(r rune) rune {
		switch {
		case r == separator:
			return '.'
		case strings.ContainsRune("0123456789+-eE", r):
			return r
		}
		return -1
	}, text), ""
}

var (
	yearFirst = regexp.MustCompile(`^(\d{4})(?:[-/.年] ?(\d\d?)[-/.月] ?(\d\d?)日?|(\d\d)(\d\d))(?:[ T]+(.+))?$`)
	yearLast  = regexp.MustCompile(`^(\d\d?)([-/.])(\d\d?)[-/.](\d{4}|\d\d)(?:,?[ T]+(.+))?$`)
	named     = regexp.MustCompile(`^(?:(\d\d?)[- ](\pL{3,9})\.?|(\pL{3,9})\.? (\d\d?)),?[- ](\d{4})(?:,?[ T]+(.+))?$`)
	clock     = regexp.MustCompile(`^(\d\d?)(:\d\d(?::\d\d(?:\.\d+)?)?) ?([AaPp][Mm])? ?(Z|UTC|[-+]\d\d(?::?\d\d)?)?$`)
)

func integer(digits string) int {
	n, _ := strconv.Atoi(digits) // the patterns have checked them
	return n
}

func (s *speller) date(text []byte) ([]byte, report.Code) {
	var year, month, day int
	var rest string
	if m := yearFirst.FindStringSubmatch(string(text)); m != nil {
		year, month, day, rest = integer(m[1]), integer(m[2]+m[4]), integer(m[3]+m[5]), m[6]
	} else if m := named.FindStringSubmatch(string(text)); m != nil {
		for candidate := time.January; candidate <= time.December; candidate++ {
			if strings.HasPrefix(strings.ToLower(candidate.String()), strings.ToLower(m[2]+m[3])) {
				year, month, day, rest = integer(m[5]), int(candidate), integer(m[1]+m[4]), m[6]
			}
		}
	} else if m := yearLast.FindStringSubmatch(string(text)); m != nil {
		if len(m[4]) == 2 {
			return nil, report.ShortYear
		}
		year, month, day, rest = integer(m[4]), integer(m[3]), integer(m[1]), m[5]
		switch order := s.order(day, month, m[2]); order {
		case 0:
			return nil, report.AmbiguousDate
		case monthFirst:
			day, month = month, day
		}
	}
	if month == 0 || day == 0 {
		return nil, wrongType
	}
	if text = fmt.Appendf(nil, "%04d-%02d-%02d", year, month, day); rest != "" {
		text = append(append(text, ' '), clockOf([]byte(rest))...)
	}
	return text, ""
}

func (s *speller) order(first, second int, separator string) habits {
	switch {
	case s.given&dateOrders != 0:
		return s.given & dateOrders
	case first == second:
		return dayFirst
	case first > 12:
		s.show(dayFirst, dateOrders)
		return dayFirst
	case second > 12:
		s.show(monthFirst, dateOrders)
		return monthFirst
	case separator == ".": // no country puts points after the month first
		return s.settle(dateOrders, dayFirst)
	}
	return s.settle(dateOrders, 0)
}

// clockOf rewrites a time of day with two digits for its 24 hours, or leaves it as it is.
func clockOf(text []byte) []byte {
	m := clock.FindStringSubmatch(string(text))
	if m == nil || m[3] != "" && integer(m[1]) > 12 {
		return text
	}
	hour := integer(m[1])
	if m[3] != "" {
		hour = hour%12 + map[string]int{"PM": 12}[strings.ToUpper(m[3])]
	}
	return fmt.Appendf(nil, "%02d%s%s", hour, m[2], strings.Replace(m[4], "UTC", "Z", 1))
}
