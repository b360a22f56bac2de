package mysql

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding/simplifiedchinese"

	"github.com/synch4go/synch/schema"
)

const (
	bmpSize = 0x10000
	// replacement is U+FFFD, which big5 and tis620 give for some codes that have no character.
	replacement = string(utf8.RuneError)
)

var unicodeCharsets = []string{"utf8", "utf8mb3", "utf8mb4", "ucs2", "utf16", "utf16le", "utf32"}

// legacyCharset returns the character set of a text column unless it is an encoding of Unicode code points.
func legacyCharset(t *schema.Type) string {
	charset := t.Native.CharsetName()
	if t.Native.Engine != engineName || !t.IsText() || slices.Contains(unicodeCharsets, charset) {
		return ""
	}
	return charset
}

// lossyBytesExpr returns SQL for the bytes of expr if they do not survive a round trip through Unicode, and else NULL.
func lossyBytesExpr(expr, charset string) string {
	text := "CONVERT(" + expr + " USING utf8mb4)"
	if charset == "big5" || charset == "tis620" {
		text = "REPLACE(" + text + ", '" + replacement + "', '?')"
	}
	return fmt.Sprintf("NULLIF(CAST(%s AS BINARY), CAST(CONVERT(%s USING %s) AS BINARY))", expr, text, charset)
}

// newEncoded describes raw, which does not survive a round trip, given the server's conversion of it to UTF-8.
func newEncoded(charset string, raw, converted []byte) schema.Encoded {
	encoded := schema.Encoded{Charset: charset, Raw: raw}
	converted = bytes.ReplaceAll(converted, []byte(replacement), []byte("?"))
	switch {
	// No character set has the byte of a question mark inside a longer code.
	case bytes.Count(converted, []byte("?")) == bytes.Count(raw, []byte("?")):
		encoded.Text, encoded.Ambiguous = converted, true
	case charset == "gbk" || charset == "gb2312":
		encoded.Text = completeFromGB18030(raw, converted)
		// The server's gb2312 has characters at other codes than GB18030 has.
		encoded.Ambiguous = charset == "gb2312"
	default:
		encoded.Text = bytes.ReplaceAll(converted, []byte("?"), []byte(schema.Unmapped))
	}
	return encoded
}

// completeFromGB18030 replaces each question mark in converted with the character that GB18030, a superset of GBK,
// has for that code of raw. User-defined codes stay unmapped.
func completeFromGB18030(raw, converted []byte) (text []byte) {
	decoder := simplifiedchinese.GB18030.NewDecoder()
	for _, character := range string(converted) {
		size := 1
		if len(raw) > 1 && raw[0] >= 0x81 {
			size = 2
		}
		code := raw[:min(size, len(raw))]
		raw = raw[len(code):]
		if character == '?' && string(code) != "?" {
			decoded, _ := decoder.Bytes(code) // it gives U+FFFD for an invalid code
			character, _ = utf8.DecodeRune(decoded)
			if character == utf8.RuneError || unicode.Is(unicode.Co, character) {
				text = append(text, schema.Unmapped...)
				continue
			}
		}
		text = utf8.AppendRune(text, character)
	}
	return text
}

// codeTable has the server's code in one character set for each character that survives a round trip through it.
// The server's own conversion would replace some of the others without a warning.
type codeTable struct {
	charset string
	// codes is indexed by the code points of the Basic Multilingual Plane.
	codes []string
}

const codesQuery = `SELECT CAST(t AS BINARY), CONVERT(t USING utf8mb4)
FROM (SELECT CONVERT(%s USING %s) COLLATE %s AS t) synch_codes`

// loadCodeTable asks the server for the table of a column's type, once per connection and collation:
// latin2_czech_cs has fewer characters than latin2. It returns nil unless the character set is a legacy one.
func (c *conn) loadCodeTable(ctx context.Context, t *schema.Type) (*codeTable, error) {
	charset, table := legacyCharset(t), c.dialect.findCodeTable(t)
	if charset == "" || table != nil {
		return table, nil
	}
	var characters []string
	for character := range rune(bmpSize) {
		if character != '\n' && !utf16.IsSurrogate(character) && (character != utf8.RuneError || charset == "gb18030") {
			characters = append(characters, string(character))
		}
	}
	var codes, returned []string
	sql := fmt.Sprintf(codesQuery, quoteText(strings.Join(characters, "\n")), quoteText(charset), quoteText(t.Native.Charset))
	err := c.each(ctx, sql, func(row []string) {
		codes, returned = strings.Split(row[0], "\n"), strings.Split(row[1], "\n")
	})
	if err != nil {
		return nil, fmt.Errorf("reading the codes of character set %s: %w", charset, err)
	}
	if len(codes) != len(characters) || len(returned) != len(characters) {
		return nil, fmt.Errorf("character set %s gave %d codes for %d characters", charset, len(codes), len(characters))
	}
	table = &codeTable{charset: charset, codes: make([]string, bmpSize)}
	table.codes['\n'] = "\n"
	for i, text := range characters {
		if returned[i] == text {
			character, _ := utf8.DecodeRuneInString(text)
			table.codes[character] = codes[i]
		}
	}
	c.dialect.codeTables.Store(t.Native.Charset, table)
	return table, nil
}

// findCodeTable returns the table of a column's type, or nil if none has been loaded.
func (d dialect) findCodeTable(t *schema.Type) *codeTable {
	if legacyCharset(t) == "" {
		return nil
	}
	stored, _ := d.codeTables.Load(t.Native.Charset)
	table, _ := stored.(*codeTable)
	return table
}

// appendCodes appends text in the character set, and reports whether that has all its characters.
func (t *codeTable) appendCodes(dst, text []byte) ([]byte, bool) {
	for len(text) > 0 {
		character, size := utf8.DecodeRune(text)
		code := ""
		switch {
		case character == utf8.RuneError && size == 1:
		case character < bmpSize:
			code = t.codes[character]
		case t.charset == "gb18030":
			code, _ = simplifiedchinese.GB18030.NewEncoder().String(string(character)) // it has every such character
		}
		if code == "" {
			return dst, false
		}
		dst, text = append(dst, code...), text[size:]
	}
	return dst, true
}
