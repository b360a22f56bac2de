package sqlite

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/hex"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/ncruces/go-sqlite3"
)

// SQLite's own conversion between UTF-8 and UTF-16 changes unpaired surrogates, U+FFFE and U+FFFF without an error.
// So text in a UTF-16 database is decoded here, where an unpaired surrogate becomes three bytes of invalid UTF-8.

// byteOrder is that of a UTF-16 database.
type byteOrder interface {
	binary.ByteOrder
	binary.AppendByteOrder
}

func (c *conn) readEncoding(ctx context.Context) error {
	return c.prepare(ctx, "PRAGMA encoding", func(row *sqlite3.Stmt) error {
		if row.Step() {
			c.dialect.utf16 = map[string]byteOrder{"UTF-16le": binary.LittleEndian, "UTF-16be": binary.BigEndian}[row.ColumnText(0)]
		}
		return row.Err()
	})
}

// survivesUTF16 reports whether SQLite converts text to UTF-16 exactly.
func survivesUTF16(text []byte) bool {
	return utf8.Valid(text) && !bytes.ContainsAny(text, "\ufffe\uffff")
}

// hexTextExpr returns SQL for expr, with text as the hexadecimal digits of its stored bytes.
func hexTextExpr(expr string) string {
	return "iif(typeof(" + expr + ") = 'text', hex(CAST(" + expr + " AS BLOB)), " + expr + ")"
}

// decodeHexText returns the UTF-8 for a result of [hexTextExpr].
func decodeHexText(digits []byte, order byteOrder) (text []byte) {
	stored, _ := hex.AppendDecode(nil, digits) // SQLite wrote the digits
	for ; len(stored) >= 2; stored = stored[2:] {
		character := rune(order.Uint16(stored))
		if len(stored) >= 4 {
			pair := utf16.DecodeRune(character, rune(order.Uint16(stored[2:])))
			if pair != utf8.RuneError {
				character, stored = pair, stored[2:]
			}
		}
		if utf16.IsSurrogate(character) {
			text = append(text, 0xed, 0x80|byte(character>>6&0x3f), 0x80|byte(character&0x3f))
		} else {
			text = utf8.AppendRune(text, character)
		}
	}
	return text
}

// encodeUTF16 is the inverse of [decodeHexText], without the hexadecimal digits.
func encodeUTF16(text []byte, order byteOrder) (stored []byte) {
	for len(text) > 0 {
		character, size := utf8.DecodeRune(text)
		units := utf16.AppendRune(nil, character)
		if size == 1 && len(text) >= 3 && text[0] == 0xed {
			units[0], size = 0xd000|uint16(text[1]&0x3f)<<6|uint16(text[2]&0x3f), 3
		}
		for _, unit := range units {
			stored = order.AppendUint16(stored, unit)
		}
		text = text[size:]
	}
	return stored
}
