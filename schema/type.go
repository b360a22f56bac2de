// Package schema describes tables and holds their rows, in terms that no
// database engine owns. It does no I/O.
//
// Every engine maps its column types to one [Type] and moves rows as a [Batch]
// of column [Vector]s, so each engine has one mapping instead of one per pair.
package schema

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Kind is the family of a logical type.
type Kind uint8

// The kinds. The comments say how a [Typed] value is held.
const (
	Bool      Kind = iota + 1 // word: 0 or 1
	Int                       // word: the bits of a uint64 when Unsigned
	Decimal                   // word scaled by 10^Scale up to 18 digits, else plain decimal text
	Float                     // word: the bits of a float64, also for 32-bit floats
	Text                      // UTF-8
	Binary                    // bytes
	Date                      // word: days since 1970-01-01, proleptic Gregorian
	Time                      // word: microseconds, which may be negative or pass one day
	Timestamp                 // word: microseconds since 1970 on a wall clock with no zone
	Instant                   // word: microseconds since 1970 in UTC
	UUID                      // 16 bytes
	JSON                      // UTF-8
	Enum                      // the label
	Other                     // the source engine's own text form
	Any                       // no declared type: every value is odd
)

var kindNames = [...]string{
	Bool: "bool", Int: "int", Decimal: "decimal", Float: "float", Text: "text", Binary: "binary",
	Date: "date", Time: "time", Timestamp: "timestamp", Instant: "instant", UUID: "uuid",
	JSON: "json", Enum: "enum", Other: "other", Any: "any",
}

func (k Kind) String() string { return kindNames[k] }

// MarshalText writes the kind's name, which is what bundles hold.
func (k Kind) MarshalText() ([]byte, error) { return []byte(k.String()), nil }

// UnmarshalText reads a kind's name.
func (k *Kind) UnmarshalText(name []byte) error {
	i := slices.Index(kindNames[:], string(name))
	if i < 1 {
		return fmt.Errorf("unknown type %q", name)
	}
	*k = Kind(i)
	return nil
}

// WordDigits is the most decimal digits that a word holds.
const WordDigits = 18

// Type is a logical column type.
type Type struct {
	Kind     Kind `json:"kind"`
	Bits     int  `json:"bits,omitempty"` // Int, Float
	Unsigned bool `json:"unsigned,omitempty"`
	// Precision is a Decimal's number of digits; zero means unconstrained.
	Precision int `json:"precision,omitempty"`
	// Scale is the number of digits after the point, of a Decimal or of seconds.
	Scale int `json:"scale,omitempty"`
	// Length limits Text in characters and Binary in bytes; zero means no limit.
	Length int64 `json:"length,omitempty"`
	// Padded says that shorter values are filled up to Length.
	Padded bool     `json:"padded,omitempty"`
	Labels []string `json:"labels,omitempty"`
	Native Native   `json:"native,omitzero"`
}

// Native is how the engine that has a column declares its type. Only the same
// engine reads it, and never as SQL text.
type Native struct {
	Engine  string `json:"engine"`
	Schema  string `json:"schema,omitempty"`
	Name    string `json:"name"`
	Args    []int  `json:"args,omitempty"`
	Array   bool   `json:"array,omitempty"`
	Charset string `json:"charset,omitempty"`
}

// CharsetName returns the character set alone where Charset names a collation, as gbk for gbk_bin.
func (n Native) CharsetName() string {
	name, _, _ := strings.Cut(n.Charset, "_")
	return name
}

// Int64 is the type of counts and numbers in Synch's own queries and tables.
var Int64 = Type{Kind: Int, Bits: 64}

// InWord reports whether typed values are held in a word rather than as bytes.
func (t *Type) InWord() bool {
	switch t.Kind {
	case Bool, Int, Float, Date, Time, Timestamp, Instant:
		return true
	case Decimal:
		return t.Precision > 0 && t.Precision <= WordDigits
	default:
		return false
	}
}

// IsText reports whether typed values are character strings.
func (t *Type) IsText() bool {
	return t.Kind == Text || t.Kind == JSON || t.Kind == Enum || t.Kind == Other
}

// IsNumber reports whether typed values are numbers.
func (t *Type) IsNumber() bool { return t.Kind == Int || t.Kind == Decimal || t.Kind == Float }

// IsMoment reports whether typed values have a calendar date.
func (t *Type) IsMoment() bool { return t.Kind == Date || t.Kind == Timestamp || t.Kind == Instant }

// IntRange returns the least and the greatest value of an Int.
func (t *Type) IntRange() (least int64, greatest uint64) {
	if t.Unsigned {
		return 0, math.MaxUint64 >> (64 - t.Bits)
	}
	return -1 << (t.Bits - 1), 1<<(t.Bits-1) - 1
}

// Identical reports whether one engine declared both types alike, so that
// whatever a column of one holds, a column of the other holds too.
func (t *Type) Identical(u *Type) bool {
	a, b := t.Native, u.Native
	return a.Engine != "" && a.Engine == b.Engine && a.Name == b.Name && a.Array == b.Array &&
		a.Charset == b.Charset && slices.Equal(a.Args, b.Args) && slices.Equal(t.Labels, u.Labels) &&
		t.Kind == u.Kind && t.Bits == u.Bits && t.Unsigned == u.Unsigned && t.Precision == u.Precision &&
		t.Scale == u.Scale && t.Length == u.Length && t.Padded == u.Padded
}

// Validate refuses a type that no engine would have described.
func (t *Type) Validate() error {
	ok := t.Kind >= Bool && t.Kind <= Any && t.Length >= 0
	switch t.Kind {
	case Int:
		ok = ok && t.Bits >= 1 && t.Bits <= 64 && t.Scale == 0
	case Float:
		ok = ok && (t.Bits == 32 || t.Bits == 64)
	case Decimal:
		ok = ok && t.Scale >= 0 && t.Scale <= t.Precision && t.Precision <= 1000
	default:
		ok = ok && t.Scale >= 0 && t.Scale <= 9
	}
	if !ok {
		return fmt.Errorf("impossible type %s", t)
	}
	return nil
}

// String names the type for people, such as "decimal(10,2)".
func (t Type) String() string {
	name := t.Kind.String()
	switch {
	case t.Kind == Other && t.Native.Array:
		return t.Native.Name + "[]"
	case t.Kind == Other:
		return t.Native.Name
	case t.Unsigned:
		return "u" + name + strconv.Itoa(t.Bits)
	case t.Bits != 0:
		return name + strconv.Itoa(t.Bits)
	case t.Precision != 0:
		return fmt.Sprintf("%s(%d,%d)", name, t.Precision, t.Scale)
	case t.Length != 0:
		return fmt.Sprintf("%s(%d)", name, t.Length)
	case t.Kind == Time || t.Kind == Timestamp || t.Kind == Instant:
		return fmt.Sprintf("%s(%d)", name, t.Scale)
	}
	return name
}
