package schema

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"regexp"
	"unicode/utf8"
)

// Encoded is text in a non-Unicode character set whose bytes do not survive a round trip through Unicode.
// It is the content of an [EncodedText] value.
type Encoded struct {
	Charset string
	// Raw is the text in Charset.
	Raw []byte
	// Text is the same text in UTF-8, with the byte [Unmapped] for each code that has no Unicode character.
	Text []byte
	// Ambiguous says that other bytes in Charset have the same Text.
	Ambiguous bool
}

// Unmapped is never valid in UTF-8, so every check of text refuses it.
const Unmapped = "\xff"

// The misfits of an [EncodedText] value in a column of another character set.
const (
	UnmappedCode  Misfit = "value.unmapped-code"
	AmbiguousCode Misfit = "value.ambiguous-code"
)

var charsetName = regexp.MustCompile(`^[a-z][a-z0-9]*$`)

// Value serializes e as CHARSET:HEX=TEXT, with ~ for = if it is ambiguous.
func (e Encoded) Value() Value {
	separator := '='
	if e.Ambiguous {
		separator = '~'
	}
	return Value{Mark: EncodedText, Bytes: fmt.Appendf(nil, "%s:%x%c%s", e.Charset, e.Raw, separator, e.Text)}
}

// ParseEncoded reads the bytes of an [EncodedText] value, and reports whether they are well-formed.
func ParseEncoded(serialized []byte) (Encoded, bool) {
	charset, rest, _ := bytes.Cut(serialized, []byte(":"))
	separator := bytes.IndexAny(rest, "=~")
	if separator < 0 || !charsetName.Match(charset) {
		return Encoded{}, false
	}
	raw, err := hex.AppendDecode(nil, rest[:separator])
	e := Encoded{Charset: string(charset), Raw: raw, Text: rest[separator+1:], Ambiguous: rest[separator] == '~'}
	return e, err == nil
}

// Encoded returns the content of an [EncodedText] value.
func (v Value) Encoded() Encoded {
	e, _ := ParseEncoded(v.Bytes) // bundles are validated when they are decoded
	return e
}

// IsMapped reports whether every code has a Unicode character.
func (e Encoded) IsMapped() bool { return utf8.Valid(e.Text) }
