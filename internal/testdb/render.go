package testdb

import (
	"crypto/sha256"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// longest is the size of the longest value that is rendered in full.
const longest = 1 << 10

// Render writes a row with | between its values: NULL, bytes as x'00ff', and text as it
// is, unless it needs Go's quotes to be told from anything else. A long value is its size and hash.
func Render(row ...any) string {
	cells := make([]string, len(row))
	for i, value := range row {
		cells[i] = render(value)
	}
	return strings.Join(cells, "|")
}

func render(value any) string {
	switch v := value.(type) {
	case nil:
		return "NULL"
	case []byte:
		if len(v) > longest {
			return fmt.Sprintf("x'%d bytes, SHA-256 %x'", len(v), sha256.Sum256(v))
		}
		return fmt.Sprintf("x'%x'", v)
	case float64:
		return strconv.FormatFloat(v, 'g', -1, 64)
	case time.Time:
		return v.Format(time.RFC3339Nano)
	case string:
		if len(v) > longest {
			return fmt.Sprintf("%d bytes, SHA-256 %x", len(v), sha256.Sum256([]byte(v)))
		}
		quoted := strconv.Quote(v)
		if v == "" || v == "NULL" || v[0] == '"' || strings.TrimSpace(v) != v || strings.HasPrefix(v, "x'") ||
			strings.Contains(v, "|") || quoted != `"`+strings.ReplaceAll(v, `"`, `\"`)+`"` {
			return quoted
		}
	}
	return fmt.Sprint(value)
}

// Diff lists the first lines that only want has, after -, and that only got has,
// after +. It is empty if they have the same lines, in whatever order.
func Diff(want, got []string) string {
	const most = 10
	var out strings.Builder
	only := func(sign string, lines, others []string) {
		counts, listed := map[string]int{}, 0
		for _, line := range others {
			counts[line]++
		}
		for _, line := range lines {
			if counts[line]--; counts[line] < 0 {
				if listed++; listed <= most {
					fmt.Fprintln(&out, sign, line)
				}
			}
		}
		if listed > most {
			fmt.Fprintln(&out, sign, "and", listed-most, "more")
		}
	}
	only("-", want, got)
	only("+", got, want)
	return out.String()
}
