package mongo

import (
	"bytes"
	"encoding/hex"
	"errors"
	"strconv"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/x/bsonx/bsoncore"

	"github.com/synch4go/synch/picker"
	"github.com/synch4go/synch/schema"
)

var errMalformed = errors.New("it is not valid BSON")

var uuidType, doubleType = schema.Type{Kind: schema.UUID}, schema.Type{Kind: schema.Float, Bits: 64}

// decoder takes raw BSON apart. The Data of an object or a list is its BSON.
type decoder struct {
	// spelled holds the text of the values that BSON does not store as text.
	spelled []byte
}

func newDecoder() picker.Decoder { return new(decoder) }

func (d *decoder) Root(record []byte) picker.Value {
	d.spelled = d.spelled[:0]
	return picker.Value{Kind: picker.Object, Data: record}
}

func (d *decoder) Members(v picker.Value, visit func([]byte, picker.Value)) error {
	length, rest, ok := bsoncore.ReadLength(v.Data)
	if !ok || int(length) != len(v.Data) {
		return errMalformed
	}
	for len(rest) > 1 {
		name, after, named := bsoncore.ReadKeyBytes(rest[1:])
		raw, after, whole := bsoncore.ReadValue(after, bsoncore.Type(rest[0]))
		if !named || !whole {
			return errMalformed
		}
		member, err := d.value(raw)
		if err != nil {
			return err
		}
		if rest = after; v.Kind == picker.List {
			name = nil
		}
		visit(name, member)
	}
	if len(rest) != 1 {
		return errMalformed
	}
	return nil
}

func (d *decoder) value(v bsoncore.Value) (picker.Value, error) {
	kind, text := picker.Number, d.spelled
	switch v.Type {
	case bsoncore.TypeNull, bsoncore.TypeUndefined:
		return picker.Value{}, nil
	case bsoncore.TypeEmbeddedDocument:
		return picker.Value{Kind: picker.Object, Data: v.Data}, nil
	case bsoncore.TypeArray:
		return picker.Value{Kind: picker.List, Data: v.Data}, nil
	case bsoncore.TypeString, bsoncore.TypeSymbol, bsoncore.TypeJavaScript:
		const prefix = 4 // the length; a zero byte follows the text
		if len(v.Data) <= prefix {
			return picker.Value{}, errMalformed
		}
		return picker.Value{Kind: picker.Text, Data: v.Data[prefix : len(v.Data)-1]}, nil
	case bsoncore.TypeBinary:
		subtype, content, ok := v.BinaryOK()
		if !ok {
			return picker.Value{}, errMalformed
		} else if subtype != bson.TypeBinaryUUID || len(content) != 16 {
			return picker.Value{Kind: picker.Binary, Data: content}, nil
		}
		kind, text = picker.Text, uuidType.Format(text, schema.BytesValue(content))
	case bsoncore.TypeInt32, bsoncore.TypeInt64:
		text = strconv.AppendInt(text, v.AsInt64(), 10)
	case bsoncore.TypeDouble:
		text = doubleType.Format(text, schema.WordValue(schema.FloatWord(v.Double())))
	case bsoncore.TypeDecimal128:
		high, low := v.Decimal128()
		text = appendDecimal(text, high, low)
	case bsoncore.TypeTimestamp:
		seconds, increment := v.Timestamp()
		text = strconv.AppendUint(text, uint64(seconds)<<32|uint64(increment), 10)
	case bsoncore.TypeBoolean:
		kind, text = picker.Bool, strconv.AppendBool(text, v.Boolean())
	case bsoncore.TypeObjectID:
		kind, text = picker.Text, hex.AppendEncode(text, v.Data)
	case bsoncore.TypeDateTime:
		kind, text = picker.Instant, time.UnixMilli(v.DateTime()).UTC().AppendFormat(text, time.RFC3339Nano)
	case bsoncore.TypeRegex:
		pattern, flags := v.Regex()
		kind, text = picker.Text, append(text, "/"+pattern+"/"+flags...)
	default:
		json, err := extendedJSON(bson.RawValue{Type: bson.Type(v.Type), Value: v.Data})
		return picker.Value{Kind: picker.Text, Data: json}, err
	}
	start := len(d.spelled)
	d.spelled = text
	return picker.Value{Kind: kind, Data: text[start:len(text):len(text)]}, nil
}

// appendDecimal spells the usual Decimal128 itself, because the driver allocates for each.
func appendDecimal(text []byte, high, low uint64) []byte {
	// High has the sign, 14 bits of biased exponent, and the top of the coefficient.
	const topBits, bias, maxScale = 49, 6176, 34
	scale := bias - int(high>>topBits&(1<<14-1))
	if high&(1<<topBits-1) != 0 || scale < 0 || scale > maxScale {
		return append(text, bson.NewDecimal128(high, low).String()...)
	}
	if high>>63 == 1 {
		text = append(text, '-')
	}
	digits := strconv.AppendUint(make([]byte, 0, 20), low, 10)
	whole := max(len(digits)-scale, 0)
	if text = append(text, digits[:whole]...); whole == 0 {
		text = append(text, '0')
	}
	if scale > 0 {
		text = append(text, '.')
	}
	for range scale - len(digits) {
		text = append(text, '0')
	}
	return append(text, digits[whole:]...)
}

func (d *decoder) JSON(v picker.Value) ([]byte, error) {
	switch v.Kind {
	case picker.Null:
		return []byte("null"), nil
	case picker.Object:
		return extendedJSON(bson.RawValue{Type: bson.TypeEmbeddedDocument, Value: v.Data})
	case picker.List:
		return extendedJSON(bson.RawValue{Type: bson.TypeArray, Value: v.Data})
	case picker.Text:
		return extendedJSON(string(v.Data))
	case picker.Binary:
		return extendedJSON(v.Data)
	case picker.Instant:
		return extendedJSON(bson.M{"$date": string(v.Data)})
	case picker.Number:
		if v.Data[len(v.Data)-1] > '9' { // NaN or an infinity
			return extendedJSON(bson.M{"$numberDouble": string(v.Data)})
		}
	}
	return v.Data, nil
}

// extendedJSON returns relaxed Extended JSON, in which integers have all their digits, and what JSON lacks has a wrapper.
func extendedJSON(value any) ([]byte, error) {
	// The driver writes only documents.
	text, err := bson.MarshalExtJSON(bson.D{{Key: "v", Value: value}}, false, false)
	if err != nil {
		return nil, err
	}
	// It writes this escape for a byte that is not UTF-8, and never for the character itself.
	if mark := []byte(`\ufffd`); bytes.Contains(text, mark) && bytes.Contains(bytes.ReplaceAll(text, []byte(`\\`), nil), mark) {
		return nil, errors.New("it has text that is not UTF-8")
	}
	return text[len(`{"v":`) : len(text)-1], nil
}
