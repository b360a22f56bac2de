// Package fingerprint remembers what a feed's rows were, and finds what changed.
//
// Rows are read in whatever order is fastest for the database, and sorted into
// buckets by a hash of their keys. Two sets are compared one bucket at a time,
// so memory holds a 256th of a table's keys and no collation matters.
package fingerprint

import (
	"encoding/binary"
)

// State says what an entry stands for.
type State uint8

// The states. A stored set has only the first two.
const (
	Present State = iota
	Gone          // a tombstone: the row left, or left this route
	// Stale is Present, in a survey, for a row whose stamp says that it did not change.
	Stale
	// Listed, in a survey, says only that the row exists.
	Listed
	// Touched, in a survey, asks that the row be sent again if it exists.
	Touched
)

// Entry is what is known about one key.
type Entry struct {
	State State
	Key   []byte
	// Route says which peers get the row. It is empty for all.
	Route []byte
	// Print is the row's fingerprint, or zero if that is not known. A tombstone has its Unix time here.
	Print uint64
	// Born is the generation in which the row came to its route, and Changed the last in which it changed or left.
	Born, Changed int64
}

// Append appends the entry's stored form.
func (e *Entry) Append(dst []byte) []byte {
	dst = append(binary.AppendUvarint(append(dst, byte(e.State)), uint64(len(e.Key))), e.Key...)
	dst = append(binary.AppendUvarint(dst, uint64(len(e.Route))), e.Route...)
	dst = binary.LittleEndian.AppendUint64(dst, e.Print)
	return binary.AppendUvarint(binary.AppendUvarint(dst, uint64(e.Born)), uint64(e.Changed-e.Born))
}

func uvarint(src []byte) (uint64, []byte) {
	if src[0] < 0x80 {
		return uint64(src[0]), src[1:]
	}
	n, size := binary.Uvarint(src)
	return n, src[size:]
}

// read fills the entry from the start of src, whose checksum was good, and returns the rest.
func (e *Entry) read(src []byte) []byte {
	e.State = State(src[0])
	n, src := uvarint(src[1:])
	e.Key = src[:n]
	n, src = uvarint(src[n:])
	e.Route, e.Print = src[:n], binary.LittleEndian.Uint64(src[n:])
	born, src := uvarint(src[n+8:])
	age, src := uvarint(src)
	e.Born, e.Changed = int64(born), int64(born+age)
	return src
}
