package rules

import (
	"errors"
	"strconv"
	"time"
)

// Transform changes rows on their way: out of a feed, in from a peer, or in from a
// source. Every setting names, and every expression sees, the row as it came.
type Transform struct {
	// Validate lists conditions that each row must meet.
	Validate []string `toml:"validate"`
	// Constant and Compute fill a column, which is added if there is none of that name.
	Constant map[string]Literal `toml:"constant"`
	Compute  map[string]string  `toml:"compute"`
	// Map replaces the values that it lists, and leaves the others.
	Map  map[string]map[string]Literal `toml:"map"`
	Mask map[string]Mask               `toml:"mask"`
	// Types gives columns another type, such as "decimal(14,2)".
	Types  map[string]string `toml:"types"`
	Rename map[string]string `toml:"rename"`
}

// IsZero reports whether the rows stay as they are.
func (t *Transform) IsZero() bool {
	return len(t.Validate)+len(t.Constant)+len(t.Compute)+len(t.Map)+len(t.Mask)+len(t.Types)+len(t.Rename) == 0
}

// Mask hides all characters of a value but some at its start and its end.
type Mask struct {
	First uint8 `toml:"first"`
	Last  uint8 `toml:"last"`
}

// Literal is a value in synch.toml, as text.
type Literal struct {
	Text string
	// Type is what its spelling makes it, as [Transform.Types] would say it.
	Type string
}

// UnmarshalTOML reads text, an integer, a boolean or a date.
func (l *Literal) UnmarshalTOML(value any) error {
	switch v := value.(type) {
	case string:
		*l = Literal{v, "text"}
	case int64:
		*l = Literal{strconv.FormatInt(v, 10), "int64"}
	case bool:
		*l = Literal{strconv.FormatBool(v), "bool"}
	case time.Time:
		if v.Location().String() != "date-local" {
			return errors.New("write a time in quotes")
		}
		*l = Literal{v.Format(time.DateOnly), "date"}
	default:
		return errors.New(`write one value, and a fraction in quotes, as in "0.17", so that it stays exact`)
	}
	return nil
}

// LocalSQL is the receiver's own SQL, which runs in the transaction of a merge.
type LocalSQL struct {
	// BeforeMerge runs when the rows are staged, and AfterMerge when they are in their tables.
	BeforeMerge string `toml:"before_merge"`
	AfterMerge  string `toml:"after_merge"`
}

// Mending lists the columns in which a value may be changed to fit the target.
type Mending struct {
	Round          []string `toml:"round"`
	ZeroDateToNull []string `toml:"zero_date_to_null"`
	StripNUL       []string `toml:"strip_nul"`
	EmptyToNull    []string `toml:"empty_to_null"`
}

// Lists returns the lists by their keys.
func (m *Mending) Lists() map[string]*[]string {
	return map[string]*[]string{"round": &m.Round, "zero_date_to_null": &m.ZeroDateToNull, "strip_nul": &m.StripNUL, "empty_to_null": &m.EmptyToNull}
}
