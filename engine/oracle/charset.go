package oracle

import (
	"bytes"
	"cmp"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/synch4go/synch/schema"
)

const (
	fullUTF8  = "AL32UTF8"
	fullUTF16 = "AL16UTF16"
	// cesu8 spells each half of a surrogate pair in three bytes.
	cesu8 = "UTF8"
)

// textGuard checks text against a column. The server would put ? for a character that it lacks.
type textGuard struct {
	charset    string
	repertoire *repertoire
	// The limits are zero where there are none. Units are those of UTF-16.
	bytes, units int
}

func (d dialect) newTextGuard(column schema.Native) textGuard {
	g, length := textGuard{charset: column.Charset, repertoire: d.repertoire}, arg(column, 0)
	if f := forms[column.Name]; f.kind != schema.Text || length == 0 {
		return g
	} else if f.national || arg(column, 1) == inCharacters && g.charset == cesu8 {
		g.units = length
	}
	switch {
	case g.charset == fullUTF16:
	case g.units == 0 && arg(column, 1) == inBytes:
		g.bytes = length
	case column.Name == "CHAR" || column.Name == "NCHAR":
		g.bytes = maxRaw
	case length <= maxText:
		g.bytes = maxText // however many characters were declared
	}
	return g
}

func utf16Len(text []byte) (units int) {
	for _, r := range string(text) {
		units += utf16.RuneLen(r)
	}
	return units
}

func (g textGuard) admit(text []byte) schema.Misfit {
	size := len(text)
	switch charset := cmp.Or(g.charset, fullUTF8); {
	case charset == fullUTF8 || charset == fullUTF16 || !bytes.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }):
	case charset == cesu8:
		size += 2 * (utf16Len(text) - utf8.RuneCount(text))
	case g.repertoire == nil:
		return schema.NoCharacter
	default:
		encodedSize, isComplete := g.repertoire.measureText(string(text))
		if !isComplete {
			return schema.NoCharacter
		}
		size = encodedSize
	}
	if g.bytes > 0 && size > g.bytes || g.units > 0 && len(text) > g.units && utf16Len(text) > g.units {
		return schema.TooLong
	}
	return schema.Fits
}
