package picker

import (
	"bytes"
	"errors"
	"io"

	"github.com/go-json-experiment/json/jsontext"
)

// NewJSON returns a decoder for records that are JSON. It refuses malformed ones as it comes to them.
func NewJSON() Decoder { return new(jsonDecoder) }

type jsonDecoder struct {
	// idle has a tokenizer for each level of nesting that is not in use.
	idle []*tokenizer
	// unescaped holds the strings that differ from their spelling.
	unescaped []byte
}

type tokenizer struct {
	jsontext.Decoder
	text bytes.Buffer
}

func (d *jsonDecoder) Root(record []byte) Value {
	d.unescaped = d.unescaped[:0]
	if record = bytes.TrimSpace(record); len(record) > 0 && record[0] == '{' {
		return Value{Object, record}
	}
	if !jsontext.Value(record).IsValid() {
		return Value{Object, record} // Members says what is wrong with it
	}
	return d.value(record)
}

// value classifies text that is known to be valid.
func (d *jsonDecoder) value(text []byte) Value {
	switch text[0] {
	case '"':
		if bytes.IndexByte(text, '\\') < 0 {
			return Value{Text, text[1 : len(text)-1]}
		}
		start := len(d.unescaped)
		d.unescaped, _ = jsontext.AppendUnquote(d.unescaped, text)
		return Value{Text, d.unescaped[start:len(d.unescaped):len(d.unescaped)]}
	case '{':
		return Value{Object, text}
	case '[':
		return Value{List, text}
	case 'n':
		return Value{}
	case 't', 'f':
		return Value{Bool, text}
	}
	return Value{Number, text}
}

func (d *jsonDecoder) Members(v Value, visit func([]byte, Value)) error {
	if len(d.idle) == 0 {
		d.idle = append(d.idle, new(tokenizer))
	}
	t := d.idle[len(d.idle)-1]
	d.idle = d.idle[:len(d.idle)-1]
	defer func() { d.idle = append(d.idle, t) }()
	// From a bytes.Buffer the tokenizer reads in place. Repeated names matter only where they fill a column, and are found there.
	t.text = *bytes.NewBuffer(v.Data)
	t.Reset(&t.text, jsontext.AllowDuplicateNames(true))
	next := func() (Value, error) {
		text, err := t.ReadValue()
		if err != nil {
			return Value{}, err
		}
		end := int(t.InputOffset())
		return d.value(v.Data[end-len(text) : end]), nil
	}
	_, err := t.ReadToken()
	for err == nil && t.PeekKind() != '}' && t.PeekKind() != ']' {
		var name, member Value
		if v.Kind == Object {
			name, err = next()
		}
		if err == nil {
			if member, err = next(); err == nil {
				visit(name.Data, member)
			}
		}
	}
	if err == nil {
		_, err = t.ReadToken()
	}
	if errors.Is(err, io.EOF) || err == nil && int(t.InputOffset()) < len(v.Data) {
		return errors.New("it is not one JSON value")
	}
	return err
}

func (d *jsonDecoder) JSON(v Value) ([]byte, error) {
	switch v.Kind {
	case Text:
		return jsontext.AppendQuote(nil, v.Data)
	case Object, List:
		// How the source lays it out must not count as a change.
		text := jsontext.Value(bytes.Clone(v.Data))
		err := text.Compact()
		return text, err
	}
	return v.Data, nil
}
