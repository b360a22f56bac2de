package transform

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"math"
	"strings"

	"github.com/cockroachdb/apd/v3"
	"github.com/zeebo/xxh3"

	"github.com/synch4go/synch/schema"
)

// Digester gives a row the same fingerprint on every engine that holds it. It sees
// each value as the sender's type, and leaves out what only a storage decides:
// padding, zeros after the point, and the layout of JSON.
type Digester struct {
	// Sent has the sender's columns, and At their places in the batches.
	Sent []schema.Column
	At   []int

	row, codes, buffer []byte
}

// codeBits are the bits of a fingerprint that tell apart the codes which share one Unicode character.
const codeBits = 1<<24 - 1

// Digest returns the fingerprint of one row.
func (d *Digester) Digest(b *schema.Batch, row int) int64 {
	d.row, d.codes = d.row[:0], d.codes[:0]
	for i, at := range d.At {
		d.append(&b.Columns[at].Type, &d.Sent[i].Type, b.Columns[at].Value(row))
	}
	digest := xxh3.Hash(d.row)
	if len(d.codes) > 0 {
		digest ^= xxh3.Hash(d.codes) & codeBits
	}
	return int64(digest)
}

// Matches reports whether a row has the sender's fingerprint. It compares characters rather than
// their codes unless every text column has the sender's character set.
func (d *Digester) Matches(b *schema.Batch, row int, sent int64) bool {
	difference := d.Digest(b, row) ^ sent
	if difference == 0 || difference&^codeBits != 0 {
		return difference == 0
	}
	for i, index := range d.At {
		from, held := d.Sent[i].Type, b.Columns[index].Type
		if from.IsText() && (from.Native.Engine == "" || from.Native.CharsetName() != held.Native.CharsetName()) {
			return true
		}
	}
	return false
}

// decodeText returns the part of an [schema.EncodedText] value that every receiver has, and records the rest in d.codes.
func (d *Digester) decodeText(held *schema.Type, v schema.Value) schema.Value {
	encoded := v.Encoded()
	if !encoded.IsMapped() {
		return schema.BytesValue(v.Bytes)
	}
	if encoded.Ambiguous {
		d.codes = append(binary.AppendUvarint(d.codes, uint64(len(d.row))), encoded.Raw...)
	}
	if len(encoded.Text) > schema.InlineLimit {
		lob := &schema.LOB{Size: int64(len(encoded.Text)), Text: true, Digest: sha256.Sum256(encoded.Text)}
		return schema.Value{Mark: schema.Large, LOB: lob}
	}
	return decodeText(held, encoded)
}

func (d *Digester) append(held, sent *schema.Type, v schema.Value) {
	if v.Mark == schema.Null {
		d.row = append(d.row, 0)
		return
	}
	if v.Mark == schema.EncodedText {
		v = d.decodeText(held, v)
	}
	if v.Mark == schema.Typed && sent.IsText() && (held.Padded || sent.Padded) {
		v.Bytes = bytes.TrimRight(v.Bytes, " ")
	}
	if v.Mark != schema.Typed || !sameForm(held, sent) {
		if converted, misfit := Convert(held, sent, v, &d.buffer); misfit == schema.Fits {
			held, v = sent, converted
		}
	}
	text := v.Bytes
	switch {
	case v.Mark == schema.Large:
		text = v.LOB.Digest[:]
	case v.Mark == schema.Typed && held.InWord() && held.Kind == sent.Kind && (held.Kind != schema.Float || !math.IsNaN(v.Float())):
		d.row = binary.LittleEndian.AppendUint64(append(d.row, 1), uint64(v.Word))
		return
	case sent.Kind == schema.JSON && v.Mark == schema.Typed && held.IsText():
		text = canonicalJSON(text)
	case v.Mark != schema.Typed || !held.IsText() && held.Kind != schema.Binary:
		if text = held.Format(nil, v); held.Kind == schema.Decimal {
			text = trimFraction(text)
		}
	}
	d.row = append(binary.AppendUvarint(append(d.row, 2), uint64(len(text))), text...)
}

func canonicalJSON(text []byte) []byte {
	var document any
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if !json.Valid(text) || decoder.Decode(&document) != nil {
		return text
	}
	canonical, _ := json.Marshal(normalizeNumbers(document)) // what was decoded can be encoded
	return canonical
}

// maxPlainExponent is above the exponent of any double, and limits the zeros that a short number expands to.
const maxPlainExponent = 400

// normalizeNumbers gives equal numbers one spelling, because MySQL stores 1.50 as 1.5 and PostgreSQL 1e2 as 100.
func normalizeNumbers(document any) any {
	switch value := document.(type) {
	case map[string]any:
		for name, member := range value {
			value[name] = normalizeNumbers(member)
		}
	case []any:
		for i, element := range value {
			value[i] = normalizeNumbers(element)
		}
	case json.Number:
		if !strings.ContainsAny(string(value), "eE") {
			return json.Number(trimFraction([]byte(value)))
		}
		number, _, err := apd.NewFromString(string(value))
		if err == nil && max(number.Exponent, -number.Exponent) <= maxPlainExponent {
			return json.Number(trimFraction(number.Append(nil, 'f')))
		}
	}
	return document
}
