package state

import (
	"cmp"
	"slices"

	"github.com/synch4go/synch/rules"
)

// Absence is a range of generations in which a table was not in its feed.
type Absence struct {
	// From is the first generation without the table, and To the one in which it returned, or zero.
	From int64 `json:"from"`
	To   int64 `json:"to,omitempty"`
	// Untracked says that it began before From, in a state that did not record absences.
	Untracked bool `json:"untracked,omitempty"`
}

// SetDormant records whether the table is out of the feed in a generation.
func (t *Table) SetDormant(dormant bool, generation int64) {
	if t.Dormant && t.GetAbsentSince() == 0 {
		t.Absences = append(t.Absences, Absence{From: generation, Untracked: true})
	}
	switch {
	case dormant && !t.Dormant:
		t.Absences = append(t.Absences, Absence{From: generation})
	case !dormant && t.Dormant:
		t.Absences[len(t.Absences)-1].To = generation
	}
	t.Dormant = dormant
}

// GetAbsentSince returns the first generation of the table's current absence, or zero.
func (t *Table) GetAbsentSince() int64 {
	if n := len(t.Absences); n > 0 && t.Absences[n-1].To == 0 {
		return t.Absences[n-1].From
	}
	return 0
}

// Omission is the bundles of a stream, from First to Last, that were written during one [Absence].
// They can have moved a receiver from Base onward without any of the table's changes.
type Omission struct{ Base, First, Last int64 }

// TableHistory is a stream as it concerns one table that is in the feed.
type TableHistory struct {
	stream    *Stream
	omissions []Omission
}

// GetTableHistory finds the bundles that omit a table.
func (s *Stream) GetTableHistory(t *Table) TableHistory {
	countWrittenBefore := func(generation int64) int64 {
		count, _ := slices.BinarySearchFunc(s.Sent, generation, func(sent Sent, generation int64) int {
			return cmp.Compare(sent.Written, generation)
		})
		return int64(count)
	}
	h := TableHistory{stream: s}
	for _, absence := range t.Absences {
		o := Omission{First: countWrittenBefore(absence.From) + 1, Last: countWrittenBefore(absence.To)}
		if !absence.Untracked {
			o.Base = o.Last
		}
		for number := o.First; number <= o.Last; number++ {
			o.Base = min(o.Base, number-1-s.Sent[number-1].Covered)
		}
		if o.Base < o.Last {
			h.omissions = append(h.omissions, o)
		}
	}
	return h
}

// IsOmittedSince reports whether a receiver at this position, or a later one, may have applied a bundle that omits the table.
func (h TableHistory) IsOmittedSince(position int64) bool {
	return len(h.omissions) > 0 && h.omissions[len(h.omissions)-1].Last >= position
}

// MissedRestart reports whether a receiver at this position may have the table's rows from an earlier epoch,
// because the table was out of the feed when this one began.
func (h TableHistory) MissedRestart(position int64) bool {
	return len(h.stream.Replaces) > 0 && len(h.omissions) > 0 && h.omissions[0].First == 1 && h.omissions[0].Last >= position
}

// FindLastIncluded returns the last bundle up to number that does not omit the table, or zero.
func (h TableHistory) FindLastIncluded(number int64) int64 {
	for _, o := range slices.Backward(h.omissions) {
		if number >= o.First && number <= o.Last {
			number = o.First - 1
		}
	}
	return number
}

// FindCarrier returns the first bundle by which every receiver has a change that was due in the bundle number.
func (h TableHistory) FindCarrier(number int64) int64 {
	for _, o := range h.omissions {
		if number > o.Base && number <= o.Last {
			number = o.Last + 1
		}
	}
	return number
}

// ExtendHorizon returns the least generation at which a receiver is sure to have the table's changes up to horizon.
func (h TableHistory) ExtendHorizon(horizon int64) int64 {
	for _, o := range h.omissions {
		if h.stream.GenerationAt(max(o.Base, 1)) < horizon {
			horizon = max(horizon, h.stream.GenerationAt(o.Last)+1)
		}
	}
	return horizon
}

// LastWith returns the number of the last bundle that left a row at the receiver, or zero.
// The row existed from one generation up to another, and went to the codes that reaches accepts.
func (h TableHistory) LastWith(born, left int64, reaches func(rules.Codes) bool) int64 {
	s := h.stream
	number := s.FirstWith(left) - 1
	for _, era := range slices.Backward(s.Eras) {
		number = h.FindLastIncluded(number)
		if number >= era.From && s.GenerationAt(number) >= born && reaches(era.Codes) {
			return number
		}
		number = min(number, era.From-1)
	}
	return 0
}
