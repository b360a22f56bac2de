package oracle

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

func (d dialect) Literal(t *schema.Type, v schema.Value) string {
	switch f := formOf(t); {
	case t.Kind == schema.Bool:
		return strconv.FormatInt(v.Word, 10)
	case t.Kind == schema.Float:
		return floatLiteral(v.Float(), t.Bits)
	case t.IsNumber() && v.Mark == schema.Typed:
		return string(t.Format(nil, v))
	case t.Kind == schema.Binary || t.Kind == schema.UUID:
		return fmt.Sprintf("HEXTORAW('%x')", v.Bytes)
	case t.IsMoment():
		return fmt.Sprintf(f.write, sqlgen.QuoteWith("'", momentText(t, v)))
	case f.national || bytes.IndexByte(v.Bytes, 0) >= 0:
		return unicodeLiteral(t, string(t.Format(nil, v)))
	default:
		return fmt.Sprintf(cmp.Or(f.write, "%s"), sqlgen.QuoteWith("'", string(t.Format(nil, v))))
	}
}

func floatLiteral(f float64, bits int) string {
	name, suffix := "BINARY_DOUBLE", "d"
	if bits == 32 {
		name, suffix = "BINARY_FLOAT", "f"
	}
	switch {
	case math.IsNaN(f):
		return name + "_NAN"
	case math.IsInf(f, 1):
		return name + "_INFINITY"
	case math.IsInf(f, -1):
		return "-" + name + "_INFINITY"
	}
	return strconv.FormatFloat(f, 'e', -1, bits) + suffix
}

// unicodeLiteral spells text that the database's character set, in which statements are read, may lack.
func unicodeLiteral(t *schema.Type, text string) string {
	if t.Padded { // only plain literals are compared as if padded
		text += strings.Repeat(" ", max(0, int(min(t.Length, maxRaw))-len(utf16.Encode([]rune(text)))))
	}
	var parts []string
	for runes := range slices.Chunk([]rune(text), maxText/len(`\0000\0000`)) {
		var escaped strings.Builder
		for _, unit := range utf16.Encode(runes) {
			fmt.Fprintf(&escaped, `\%04X`, unit)
		}
		parts = append(parts, "UNISTR('"+escaped.String()+"')")
	}
	return cmp.Or(strings.Join(parts, " || "), "NULL")
}

// shiftYear adds to the year of a date that is not after Christ. Oracle has no year 0, so its 1 BC is -1.
func shiftYear(date string, by int) string {
	if date == "" || date[0] != '-' && !strings.HasPrefix(date, "0000") {
		return date
	}
	end := 1 + max(0, strings.IndexByte(date[1:], '-'))
	year, _ := strconv.Atoi(date[:end])
	if year += by; year == 0 {
		return "0000" + date[end:]
	}
	return fmt.Sprintf("%05d%s", year, date[end:])
}

// momentText returns a date or a moment in the format that its form writes. An instant is in UTC.
func momentText(t *schema.Type, v schema.Value) string {
	text := shiftYear(strings.TrimSuffix(string(t.Format(nil, v)), "+00:00"), -1)
	if !strings.Contains(text, " ") {
		text += " 00:00:00"
	}
	switch whole, _, fractional := strings.Cut(text, "."); {
	case !strings.Contains(formOf(t).write, ".FF"):
		return whole
	case !fractional:
		return text + ".0"
	}
	return text
}

// parseMoment reads what a moment's form selects.
func parseMoment(t *schema.Type, text string) (schema.Value, schema.Misfit) {
	if text = shiftYear(strings.TrimSpace(text), 1); t.Kind == schema.Instant {
		text += "+00:00"
	}
	return t.Parse([]byte(text))
}
