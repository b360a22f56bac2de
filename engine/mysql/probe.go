package mysql

import (
	"bytes"
	"database/sql/driver"
	"slices"

	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

// lossProbe is an extra output of a query that shows when the text of a column does not stand for its value.
type lossProbe struct {
	column int
	// charset is the column's character set. It is empty for binary JSON and for an enum's index.
	charset string
	isJSON  bool
}

// planRead returns the outputs for q: one for each column, and then one for each probe.
func planRead(q sqlgen.Query) (exprs []string, probes []lossProbe) {
	exprs = slices.Clone(q.Exprs)
	for i := range q.Columns {
		t, expr := &q.Columns[i].Type, q.Exprs[i]
		if t.Native.Engine == engineName && t.Native.Name == "enum" && (len(t.Labels) == 0 || slices.Contains(t.Labels, "")) {
			// The invalid value, whose index is 0, has the same text as the label ''.
			exprs = append(exprs, "IF("+expr+" + 0 = 0, 1, NULL)")
			probes = append(probes, lossProbe{column: i})
		}
		charset := legacyCharset(t)
		switch {
		case charset != "" && charset != "latin1": // the server's latin1 has a character for each byte
			exprs = append(exprs, lossyBytesExpr(expr, charset))
			probes = append(probes, lossProbe{column: i, charset: charset})
		case t.Native.Engine == engineName && t.Native.Name == "json":
			// A decimal, a date or a blob in a document would come back as a double or a string.
			exprs = append(exprs, "NULLIF("+expr+" = CAST(CAST("+expr+" AS CHAR) AS JSON), 1)")
			probes = append(probes, lossProbe{column: i, isJSON: true})
		case isTwoDigitYear(t):
			exprs[i] = "YEAR(" + expr + ")"
		}
	}
	return exprs, probes
}

// markValue returns a column's value as the driver gave it, or as a [schema.Value] if the text is not all of it.
func (p lossProbe) markValue(value, probed driver.Value) driver.Value {
	text, isText := value.([]byte)
	raw, hasRaw := probed.([]byte)
	switch {
	case !isText:
	case p.charset != "" && hasRaw:
		return newEncoded(p.charset, raw, text).Value()
	case p.isJSON && (probed != nil || hasPaddedFraction(text)), p.charset == "" && probed != nil && len(text) == 0:
		return schema.Value{Mark: schema.OddText, Bytes: text}
	}
	return value
}

// hasPaddedFraction reports whether JSON text has a number such as 1.50, which a double would print as 1.5.
func hasPaddedFraction(text []byte) bool {
	inString := false
	for i := 0; i < len(text); i++ {
		switch {
		case text[i] == '"':
			inString = !inString
		case text[i] == '\\':
			i++
		case text[i] == '.' && !inString:
			fraction := text[i+1:]
			digitCount := len(fraction) - len(bytes.TrimLeft(fraction, "0123456789"))
			if digitCount > 1 && fraction[digitCount-1] == '0' {
				return true
			}
		}
	}
	return false
}
