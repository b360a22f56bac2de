package engine

import (
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"io"

	"github.com/synch4go/synch/schema"
)

// HasRepeatedMember reports whether an object in valid JSON has a name twice. Binary forms of JSON keep only the last.
func HasRepeatedMember(v schema.Value) bool {
	return SearchContent(v, func(text io.Reader) bool {
		return errors.Is(jsontext.NewDecoder(text, jsontext.AllowInvalidUTF8(true)).SkipValue(), jsontext.ErrDuplicateName)
	})
}

// SearchContent lets a guard stream a value that may be a LOB, and returns what search does.
// A read error is left to the load, which reads the same content.
func SearchContent(v schema.Value, search func(io.Reader) bool) bool {
	if v.Mark != schema.Large {
		return search(bytes.NewBuffer(v.Bytes))
	}
	content, err := v.LOB.Open()
	if err != nil {
		return false
	}
	defer content.Close() //nolint:errcheck // it was only read
	return search(content)
}
