package picker

import (
	"encoding/binary"
	"encoding/hex"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/synch4go/synch/schema"
)

// Encoded is the kind of a cell whose Data is that of a [schema.EncodedText] value. Only flat records have it.
const Encoded = List + 1

// Inexact is the kind of a cell whose Data is text that stands for more than one value of its column:
// a JSON document with a date, or an enum's invalid value. Only flat records have it.
const Inexact = Encoded + 1

// AppendCell adds the next field's value to a record that [Flat] decodes.
func AppendCell[Bytes string | []byte](record []byte, kind Kind, data Bytes) []byte {
	return append(binary.AppendUvarint(append(record, byte(kind)), uint64(len(data))), data...)
}

// Flat returns decoders for records that have a cell for each of the fields, in their order.
func Flat(fields []schema.Column) func() Decoder {
	names := make(flat, len(fields))
	for i := range fields {
		names[i] = []byte(fields[i].Name)
	}
	return func() Decoder { return names }
}

type flat [][]byte

func (flat) Root(record []byte) Value { return Value{Object, record} }

func (names flat) Members(v Value, visit func([]byte, Value)) error {
	rest := v.Data
	for _, name := range names {
		length, n := binary.Uvarint(rest[1:])
		end := 1 + n + int(length)
		visit(name, Value{Kind(rest[0]), rest[1+n : end]})
		rest = rest[end:]
	}
	return nil
}

// JSON takes a cell's text for JSON, because that is how a flat record holds any.
func (names flat) JSON(v Value) (text []byte, err error) {
	if v.Kind == Encoded {
		return schema.Value{Bytes: v.Data}.Encoded().Text, nil
	}
	if v.Kind != Object {
		return v.Data, nil
	}
	separator := byte('{')
	err = names.Members(v, func(name []byte, cell Value) {
		text, _ = jsontext.AppendQuote(append(text, separator), name) // it replaces what is not UTF-8
		switch separator, text = ',', append(text, ':'); cell.Kind {
		case Null:
			text = append(text, "null"...)
		case Binary:
			text = append(hex.AppendEncode(append(text, `"\\x`...), cell.Data), '"')
		case Encoded:
			text, _ = jsontext.AppendQuote(text, schema.Value{Bytes: cell.Data}.Encoded().Text)
		default:
			text, _ = jsontext.AppendQuote(text, cell.Data)
		}
	})
	return append(text, '}'), err
}
