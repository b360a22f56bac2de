package transform

import "github.com/synch4go/synch/schema"

// fitEncoded returns v unchanged for a column of its own character set, and as Unicode text for any other.
func (c *column) fitEncoded(v schema.Value) (schema.Value, schema.Misfit) {
	encoded := v.Encoded()
	switch {
	case encoded.Charset == c.Charset && !encoded.IsMapped(): // only the database knows its length in characters
		return v, schema.Fits
	case encoded.Charset == c.Charset:
		// The catalog does not show labels with such codes, so the database checks those.
		limits := schema.Type{Kind: schema.Text, Length: c.As.Length, Padded: c.As.Padded}
		_, misfit := limits.Parse(encoded.Text)
		return v, misfit
	case !encoded.IsMapped():
		return v, schema.UnmappedCode
	case encoded.Ambiguous && c.isKey: // two keys must never become one
		return v, schema.AmbiguousCode
	case c.asIs:
		return c.As.Parse(encoded.Text)
	}
	return decodeText(&c.from, encoded), schema.Fits
}

// decodeText returns encoded as Unicode text in a column of type t.
func decodeText(t *schema.Type, encoded schema.Encoded) schema.Value {
	return schema.Value{Mark: t.MarkOfBytes(true), Bytes: encoded.Text}
}

// hasUnmappedCode reports whether v is text that has no Unicode form.
func hasUnmappedCode(v schema.Value) bool {
	return v.Mark == schema.EncodedText && !v.Encoded().IsMapped()
}
