package schema

import (
	"errors"
	"io"
	"math"
)

// Mark says what kind of value a cell holds.
type Mark uint8

// The marks. An odd value is one that its column's declared type cannot
// express, such as a NaN decimal, a zero date, or text in a SQLite number column.
const (
	Null        Mark = iota
	Typed            // as the column's Kind says
	OddInt           // word
	OddReal          // word: the bits of a float64
	OddText          // bytes
	OddBlob          // bytes
	Large            // a LOB
	EncodedText      // bytes: an [Encoded]
)

// InlineLimit is the size above which a value is always a [LOB], never bytes in a vector.
const InlineLimit = 4 << 20

// LOB is a handle to a value that is too large to hold in memory.
type LOB struct {
	Size int64
	Text bool
	// Digest is the SHA-256 of the content.
	Digest [32]byte
	// Open starts a read. A reader reports damaged content as an error in place of io.EOF.
	Open func() (io.ReadCloser, error)
	// Discard, if set, frees what is behind the handle. Releasing its batch calls it.
	Discard func()
	// Shelved, if set, says where another process can read it.
	Shelved *Shelving
}

// Shelving is a place in an encrypted temporary file.
type Shelving struct {
	File  string
	Key   []byte
	Start int64
}

// Value is one cell. Bytes belongs to the vector or buffer that it came from.
type Value struct {
	Mark  Mark
	Word  int64
	Bytes []byte
	LOB   *LOB
}

// WordValue returns a typed value that is held in a word.
func WordValue(word int64) Value { return Value{Mark: Typed, Word: word} }

// BytesValue returns a typed value that is held as bytes.
func BytesValue(b []byte) Value { return Value{Mark: Typed, Bytes: b} }

// FloatWord returns the word that holds f.
func FloatWord(f float64) int64 { return int64(math.Float64bits(f)) }

// Float returns the number in a Float or [OddReal] value.
func (v Value) Float() float64 { return math.Float64frombits(uint64(v.Word)) }

// Vector is one column of a batch. Each row has a mark and a word. The word is
// the value itself, or its place in Data or LOBs, so no cell is an allocation.
type Vector struct {
	Type  Type
	Marks []Mark
	Words []int64
	Data  []byte
	LOBs  []*LOB
	// ValidUTF8 is set by a source that vouches for its text, to save checking it.
	ValidUTF8 bool

	inWord bool
}

// Reset empties the vector for values of type t and keeps its buffers.
func (v *Vector) Reset(t Type) {
	clear(v.LOBs)
	*v = Vector{Type: t, Marks: v.Marks[:0], Words: v.Words[:0], Data: v.Data[:0], LOBs: v.LOBs[:0], inWord: t.InWord()}
}

// Span returns the word for length bytes of Data at offset.
func Span(offset, length int) int64 { return int64(offset)<<32 | int64(length) }

// Bytes returns the bytes of a row that holds bytes.
func (v *Vector) Bytes(row int) []byte { return v.Spanned(v.Words[row]) }

// Spanned returns the bytes that a word from [Span] stands for.
func (v *Vector) Spanned(word int64) []byte {
	start := word >> 32
	end := start + word&math.MaxUint32
	return v.Data[start:end:end]
}

func (v *Vector) holdsBytes(mark Mark) bool {
	return mark == Typed && !v.inWord || mark == OddText || mark == OddBlob || mark == EncodedText
}

// Value returns a row's value.
func (v *Vector) Value(row int) Value {
	switch mark := v.Marks[row]; {
	case v.holdsBytes(mark):
		return Value{Mark: mark, Bytes: v.Bytes(row)}
	case mark == Large:
		return Value{Mark: mark, LOB: v.LOBs[v.Words[row]]}
	default:
		return Value{Mark: mark, Word: v.Words[row]}
	}
}

// AppendWord adds a value that is held in a word, or a NULL.
func (v *Vector) AppendWord(mark Mark, word int64) {
	v.Marks = append(v.Marks, mark)
	v.Words = append(v.Words, word)
}

// AppendBytes adds a copy of a value that is held as bytes.
func (v *Vector) AppendBytes(mark Mark, b []byte) {
	v.AppendWord(mark, Span(len(v.Data), len(b)))
	v.Data = append(v.Data, b...)
}

// Append adds a copy of any value.
func (v *Vector) Append(value Value) {
	v.AppendWord(Null, 0)
	v.Set(len(v.Marks)-1, value)
}

// Set replaces a row's value with a copy of value.
func (v *Vector) Set(row int, value Value) {
	word := value.Word
	switch {
	case v.holdsBytes(value.Mark):
		word = Span(len(v.Data), len(value.Bytes))
		v.Data = append(v.Data, value.Bytes...)
	case value.Mark == Large:
		word = int64(len(v.LOBs))
		v.LOBs = append(v.LOBs, value.LOB)
	}
	v.Marks[row], v.Words[row] = value.Mark, word
}

// MarkOfBytes returns the mark that text, or else a blob, has in a column of this type.
func (t *Type) MarkOfBytes(text bool) Mark {
	switch {
	case text && t.IsText(), !text && t.Kind == Binary:
		return Typed
	case text:
		return OddText
	}
	return OddBlob
}

// CopyTo writes the whole content to w.
func (lob *LOB) CopyTo(w io.Writer) error {
	content, err := lob.Open()
	if err != nil {
		return err
	}
	_, err = io.Copy(w, content)
	return errors.Join(err, content.Close())
}
