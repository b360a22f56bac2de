package file

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/synch4go/synch/picker"
)

// numberFormat is as much of a cell's format as bears on what its number means.
type numberFormat struct {
	date, clock bool
	// elapsed says that the hours go on past 24.
	elapsed bool
	// digits is the width of a format like 00000.
	digits int
}

// builtInFormat knows the formats of ECMA-376, part 1, 18.8.30, with those for Chinese, Japanese, Korean and Thai.
func builtInFormat(id int) numberFormat {
	in := func(first, last int) bool { return first <= id && id <= last }
	return numberFormat{
		date:    in(14, 17) || id == 22 || in(27, 31) || id == 36 || in(50, 54) || in(57, 58) || in(71, 74) || id == 77 || id == 81,
		clock:   in(18, 22) || in(32, 35) || in(45, 47) || in(55, 56) || in(75, 80),
		elapsed: id == 46 || id == 79,
	}
}

var (
	// decoration is what a format code shows as it stands, its colours and conditions, and fractions of a second.
	decoration  = regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^\]]*\]|general|am/pm|a/p|\.0+`)
	elapsedUnit = regexp.MustCompile(`\[(h+|m+|s+)\]`)
)

func parseFormat(code string) (f numberFormat) {
	if first, _, _ := strings.Cut(code, ";"); len(first) > 1 && len(first) <= 255 && strings.Trim(first, "0") == "" {
		return numberFormat{digits: len(first)}
	}
	code = strings.ToLower(code)
	f.elapsed = elapsedUnit.MatchString(code)
	if code, _, _ = strings.Cut(decoration.ReplaceAllString(code, ""), ";"); strings.ContainsAny(code, "0#?") {
		return numberFormat{}
	}
	f.clock = f.elapsed || strings.ContainsAny(code, "hs")
	f.date = strings.ContainsAny(code, "yd") || !f.clock && strings.Contains(code, "m")
	return f
}

// value returns what a cell stores. A problem continues a sentence that names the cell.
func (w *workbook) value(cellType, style string, c cellContent) (kind picker.Kind, text, problem string) {
	switch {
	case c.hasFormula && (!c.hasValue || c.text == "" && cellType != "str"):
		return picker.Cell, "", "has a formula with no saved result, which a spreadsheet adds when it saves the file"
	case c.text == "", cellType == "s":
		return picker.Cell, c.text, ""
	case cellType == "str", cellType == "inlineStr":
		return picker.Cell, unescape(c.text), ""
	case cellType == "e":
		return picker.Cell, c.text, "has the error " + c.text
	case cellType == "d":
		return picker.Clock, strings.TrimSuffix(c.text, "Z"), ""
	}
	stored := strings.TrimSpace(c.text)
	if truth, err := strconv.ParseBool(stored); cellType == "b" && err == nil {
		return picker.Bool, strconv.FormatBool(truth), ""
	}
	number, err := strconv.ParseFloat(stored, 64)
	if err != nil || math.IsNaN(number) || math.IsInf(number, 0) {
		return picker.Cell, c.text, "should store a number, and has " + c.text
	}
	var format numberFormat
	if i, _ := strconv.ParseUint(cmp.Or(style, "0"), 10, 32); i < uint64(len(w.styles)) {
		format = w.styles[i]
	}
	if format.date || format.clock {
		if text = w.moment(number, format); text == "" {
			return picker.Cell, stored, "is formatted as a date or a time, and " + stored + " is none"
		}
		return picker.Clock, text, ""
	}
	kind, text = numberText(stored, number, format)
	return kind, text, ""
}

// numberText writes a double as its shortest decimal, which is what was typed.
func numberText(stored string, number float64, format numberFormat) (picker.Kind, string) {
	const kept = 15 // digits, by a spreadsheet
	text := strconv.FormatFloat(number, 'f', -1, 64)
	if math.Abs(number) >= 1e15 {
		digits := strings.TrimPrefix(stored, "-")
		if strings.Trim(digits, "0123456789") != "" || len(strings.TrimRight(digits, "0")) <= kept {
			// In this form, only a column of floating point takes it.
			return picker.Cell, strconv.FormatFloat(number, 'E', -1, 64)
		}
		text = stored // no spreadsheet wrote it, and it has all its digits
	}
	if len(text) < format.digits && !strings.ContainsAny(text, "-.") {
		return picker.Cell, strings.Repeat("0", format.digits-len(text)) + text
	}
	return picker.Number, text
}

// moment writes a count of days to the millisecond, which is all that spreadsheets keep. It is empty if there is no such day.
func (w *workbook) moment(serial float64, format numberFormat) string {
	const day, lastDay = 24 * 60 * 60 * 1000, 2958465
	if serial < 0 || serial >= lastDay+1 {
		return ""
	}
	millis := int64(math.Round(serial * day))
	days, clock := int(millis/day), time.UnixMilli(millis%day).UTC()
	if format.elapsed || days == 0 && (!format.date || !w.from1904 && format.clock) {
		return fmt.Sprintf("%02d%s", days*24+clock.Hour(), clock.Format(":04:05.999"))
	}
	epoch := time.Date(1899, time.December, 30, 0, 0, 0, 0, time.UTC)
	switch {
	case w.from1904:
		days += 1462
	case days == 0 || days == 60: // 0 January and 29 February 1900
		return ""
	case days < 60:
		days++
	}
	text := epoch.AddDate(0, 0, days).Format(time.DateOnly)
	if millis%day != 0 || format.date && format.clock {
		text += clock.Format(" 15:04:05.999")
	}
	return text
}
