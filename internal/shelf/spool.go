package shelf

import (
	"bytes"
	"crypto/sha256"
	"io"

	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/schema"
)

// UnknownSize tells [Spool] to read to the end.
const UnknownSize = -1

// Spool moves a value of the given size to a [Shelf] of its own, so that the read it came from can go on.
func Spool(content io.Reader, size int64, text bool) (schema.Value, error) {
	shelf, err := New("")
	if err != nil {
		return schema.Value{}, err
	}
	digest := sha256.New()
	lob, err := shelf.put(func(file io.Writer) (err error) {
		if to := io.MultiWriter(digest, file); size == UnknownSize {
			_, err = io.Copy(to, content)
		} else {
			_, err = io.CopyN(to, content, size)
		}
		return err
	})
	if err != nil {
		shelf.Close()
		return schema.Value{}, err
	}
	lob.Text, lob.Discard = text, shelf.Close
	digest.Sum(lob.Digest[:0])
	return schema.Value{Mark: schema.Large, LOB: lob}, nil
}

// ParseText reads a column's value from text, or refuses it. A large one becomes a LOB.
func ParseText(t *schema.Type, column string, text []byte) (schema.Value, error) {
	value, misfit := t.Parse(text)
	if misfit != schema.Fits {
		return schema.Value{}, report.New(report.Code(misfit), "column", column, "type", t.String(), "value", t.Show(schema.Value{Mark: schema.OddText, Bytes: text}))
	}
	if len(value.Bytes) > schema.InlineLimit {
		return Spool(bytes.NewReader(value.Bytes), int64(len(value.Bytes)), t.Kind != schema.Binary)
	}
	return value, nil
}
