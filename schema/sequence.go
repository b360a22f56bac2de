package schema

import (
	"errors"
	"math"
	"math/big"
	"slices"
)

// SequenceState is a generator of numbers: a sequence object, or the counter of an identity or auto-increment column.
// Its numbers are never modified in place.
type SequenceState struct {
	// Name is zero for a counter, which has exactly one column.
	Name    Name         `json:"name,omitzero"`
	Columns []ColumnName `json:"columns,omitempty"`
	// Owned says that the sequence object is dropped with its only column.
	Owned     bool     `json:"owned,omitempty"`
	Start     *big.Int `json:"start"`
	Increment *big.Int `json:"increment"`
	Min       *big.Int `json:"min"`
	Max       *big.Int `json:"max"`
	Cache     int64    `json:"cache,omitempty"`
	Cycle     bool     `json:"cycle,omitempty"`
	// Next is the first number that has not been issued. It is out of bounds if the sequence is exhausted.
	// In a sequence that was read from a database, it is nil if the user may not read it.
	Next *big.Int `json:"next"`

	// Reference is the SQL that names the sequence in the local database, as in [Column.Sequence].
	Reference string `json:"-"`
}

// ColumnName names a column of a table.
type ColumnName struct {
	Table  Name   `json:"table"`
	Column string `json:"column"`
}

func (c ColumnName) String() string { return c.Table.String() + "." + c.Column }

// NewCounter returns an unnamed sequence that counts from 1 and has not been used.
func NewCounter(columns ...ColumnName) SequenceState {
	one := big.NewInt(1)
	return SequenceState{Columns: columns, Start: one, Increment: one, Min: one, Max: big.NewInt(math.MaxInt64), Next: one}
}

// String returns the name of the sequence or, for a counter, of its column.
func (s *SequenceState) String() string {
	if s.Name == (Name{}) {
		return s.Columns[0].String()
	}
	return s.Name.String()
}

// IsCounter reports whether an auto-increment column can stand for the sequence.
func (s *SequenceState) IsCounter() bool {
	return len(s.Columns) == 1 && s.Increment.Cmp(big.NewInt(1)) == 0 && !s.Cycle && s.Next.Sign() > 0
}

// HasDefinitionOf reports whether two sequences differ at most in name, columns and position.
func (s *SequenceState) HasDefinitionOf(other *SequenceState) bool {
	return s.Start.Cmp(other.Start) == 0 && s.Increment.Cmp(other.Increment) == 0 && s.Min.Cmp(other.Min) == 0 &&
		s.Max.Cmp(other.Max) == 0 && max(s.Cache, 1) == max(other.Cache, 1) && s.Cycle == other.Cycle
}

// IsAfter reports whether the sequence comes to a later than to b.
func (s *SequenceState) IsAfter(a, b *big.Int) bool { return a.Cmp(b) == s.Increment.Sign() }

// GetLimit returns the bound that the sequence moves towards.
func (s *SequenceState) GetLimit() *big.Int {
	if s.Increment.Sign() < 0 {
		return s.Min
	}
	return s.Max
}

// IsExhausted reports whether Next is beyond the limit.
func (s *SequenceState) IsExhausted() bool { return s.IsAfter(s.Next, s.GetLimit()) }

// AddSteps returns the number that the sequence issues stepCount calls after from.
func (s *SequenceState) AddSteps(from, stepCount *big.Int) *big.Int {
	distance := new(big.Int).Mul(stepCount, s.Increment)
	return distance.Add(distance, from)
}

// Clamp returns the sequence with its bounds and its start within a range.
func (s SequenceState) Clamp(lowest, highest *big.Int) SequenceState {
	for _, number := range []**big.Int{&s.Min, &s.Max, &s.Start} {
		if (*number).Cmp(lowest) < 0 {
			*number = lowest
		} else if (*number).Cmp(highest) > 0 {
			*number = highest
		}
	}
	return s
}

// Validate refuses a sequence whose definition is incomplete.
func (s *SequenceState) Validate() error {
	const maxBits = 128
	isInvalid := func(number *big.Int) bool { return number == nil || number.BitLen() > maxBits }
	switch {
	case slices.ContainsFunc([]*big.Int{s.Start, s.Increment, s.Min, s.Max, s.Next}, isInvalid):
		return errors.New("a sequence lacks a number, or has one of more than 128 bits")
	case s.Increment.Sign() == 0:
		return errors.New("a sequence has the increment 0")
	case s.Name.Table == "" && len(s.Columns) == 0:
		return errors.New("a sequence has neither a name nor a column")
	}
	return nil
}

// GroupBySequence returns the columns that each sequence numbers, by [Column.Sequence].
func (c *Catalog) GroupBySequence() map[string][]ColumnName {
	columns := map[string][]ColumnName{}
	for _, t := range c.Tables {
		for i := range t.Columns {
			if column := &t.Columns[i]; column.Sequence != "" && t.PartitionOf == nil {
				columns[column.Sequence] = append(columns[column.Sequence], ColumnName{t.Name, column.Name})
			}
		}
	}
	return columns
}

// FindColumn returns the column of exactly this name, or nil.
func (c *Catalog) FindColumn(name ColumnName) *Column {
	t := c.Find(name.Table)
	if t == nil || !t.Has(name.Column) {
		return nil
	}
	return &t.Columns[t.Position(name.Column)]
}
