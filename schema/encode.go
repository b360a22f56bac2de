package schema

import (
	"encoding/binary"
	"errors"
	"strings"
)

// Encode appends the given columns of a row, in a form that is the same on
// every engine and differs whenever a value does. Keys are stored in this form,
// and rows are fingerprinted in it.
func (b *Batch) Encode(dst []byte, columns []int, row int) []byte {
	for _, column := range columns {
		v := &b.Columns[column]
		mark := v.Marks[row]
		dst = append(dst, byte(mark))
		switch {
		case v.holdsBytes(mark):
			value := v.Bytes(row)
			dst = append(binary.AppendUvarint(dst, uint64(len(value))), value...)
		case mark == Large:
			lob := v.LOBs[v.Words[row]]
			dst = append(binary.AppendUvarint(dst, uint64(lob.Size)), lob.Digest[:]...)
			if lob.Text {
				dst = append(dst, 't')
			}
		case mark != Null:
			dst = binary.LittleEndian.AppendUint64(dst, uint64(v.Words[row]))
		}
	}
	return dst
}

var errKeyEncoding = errors.New("a stored key is malformed")

// AppendKey adds an encoded key to the batch's first columns.
func (b *Batch) AppendKey(key []byte) error {
	for i := 0; len(key) > 0; i++ {
		if i == len(b.Columns) {
			return errKeyEncoding
		}
		v, mark := &b.Columns[i], Mark(key[0])
		key = key[1:]
		if v.holdsBytes(mark) {
			length, n := binary.Uvarint(key)
			if n <= 0 || length > uint64(len(key)-n) {
				return errKeyEncoding
			}
			v.AppendBytes(mark, key[n:n+int(length)])
			key = key[n+int(length):]
			continue
		}
		if mark == Null || mark >= Large || len(key) < 8 {
			return errKeyEncoding
		}
		v.AppendWord(mark, int64(binary.LittleEndian.Uint64(key)))
		key = key[8:]
	}
	return nil
}

// Describe renders some columns of a row for a message, as "id=7, code='a'".
func (b *Batch) Describe(names []string, columns []int, row int) string {
	parts := make([]string, len(columns))
	for i, column := range columns {
		v := &b.Columns[column]
		parts[i] = names[i] + "=" + v.Type.Show(v.Value(row))
	}
	return strings.Join(parts, ", ")
}
