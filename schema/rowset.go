package schema

// RowSet is some rows of a stream, by their places in it, at one bit for each.
type RowSet struct {
	bits  []uint64
	count int64
}

// Add adds a place that the set does not have yet.
func (s *RowSet) Add(place int64) {
	s.bits = append(s.bits, make([]uint64, max(0, int(place/64)+1-len(s.bits)))...)
	s.bits[place/64] |= 1 << (place % 64)
	s.count++
}

// Has reports whether a place is in the set.
func (s *RowSet) Has(place int64) bool {
	return place/64 < int64(len(s.bits)) && s.bits[place/64]>>(place%64)&1 == 1
}

// Count returns the number of places.
func (s *RowSet) Count() int64 { return s.count }
