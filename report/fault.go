// Package report holds what Synch tells people, as data: faults, counts and
// progress. It does no I/O.
package report

import (
	"encoding/json"
	"errors"
	"maps"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/synch4go/synch/internal/panics"
)

// Class groups faults by what the operator has to do. Its value is the exit code.
type Class int

// The classes.
const (
	Failure       Class = 1 // connection, disk, anything unforeseen
	Usage         Class = 2 // command line or configuration
	Damaged       Class = 3 // a file is damaged, incomplete, or for other keys
	Untrusted     Class = 4 // the signer or the content is not allowed
	OutOfSequence Class = 5 // a bundle is missing, or the histories differ
	Refused       Class = 6 // the data cannot be taken as it is
	Busy          Class = 7 // another run holds the lock
)

// Code names one kind of fault or note. The catalogue has its class and words.
type Code string

// Fault is one thing that is wrong, or a note on one that is worth knowing. It
// is data because it also travels in receipts.
type Fault struct {
	Code   Code   `json:"code"`
	Table  string `json:"table,omitempty"`
	Column string `json:"column,omitempty"`
	Key    string `json:"key,omitempty"`
	Value  string `json:"value,omitempty"`
	// Args fills the other blanks of the message.
	Args map[string]string `json:"args,omitempty"`
	// Local holds what may show the receiver's own data. It never enters a receipt.
	Local string `json:"local,omitempty"`
}

// New returns a fault. Pairs are the names of blanks and their values, in turn.
func New(code Code, pairs ...string) *Fault { return (&Fault{Code: code}).With(pairs...) }

// With fills more blanks and returns the fault.
func (f *Fault) With(pairs ...string) *Fault {
	for i := 0; i < len(pairs); i += 2 {
		if field := f.field(pairs[i]); field != nil {
			*field = pairs[i+1]
			continue
		}
		if f.Args == nil {
			f.Args = map[string]string{}
		}
		f.Args[pairs[i]] = pairs[i+1]
	}
	return f
}

func (f *Fault) field(name string) *string {
	switch name {
	case "table":
		return &f.Table
	case "column":
		return &f.Column
	case "key":
		return &f.Key
	case "value":
		return &f.Value
	case "local":
		return &f.Local
	}
	return nil
}

// Class returns the fault's class.
func (f *Fault) Class() Class { return max(catalogue[f.Code].class, Failure) }

// Message says, in English, what is wrong.
func (f *Fault) Message() string { return English.Message(f) }

// Remedy says, in English, what to do next. It is empty for some notes.
func (f *Fault) Remedy() string { return English.Remedy(f) }

func (f *Fault) Error() string { return strings.TrimSpace(f.Message() + " " + f.Remedy()) }

var (
	blank = regexp.MustCompile(`\{[a-z]+\}`)
	// A phrase in ‹› is left out when one of its blanks is empty.
	phraseOrBlank = regexp.MustCompile(`‹[^›]*›|\{[a-z]+\}`)
)

func (f *Fault) fill(l Language, template string) string {
	return phraseOrBlank.ReplaceAllStringFunc(template, func(phrase string) string {
		complete := true
		phrase = blank.ReplaceAllStringFunc(strings.Trim(phrase, "‹›"), func(name string) string {
			name = strings.Trim(name, "{}")
			value := f.Args[name]
			if field := f.field(name); field != nil {
				value = *field
			} else if isProse(name) {
				value = l.Explain(value)
			}
			complete = complete && value != ""
			return Printable(value)
		})
		if !complete {
			return ""
		}
		return phrase
	})
}

// MarshalJSON adds the English words to the data.
func (f *Fault) MarshalJSON() ([]byte, error) { return json.Marshal(English.Word(f)) }

// ActsOnTerminal reports whether a terminal would act on a character instead of showing it.
func ActsOnTerminal(r rune) bool { return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) }

// Printable escapes whatever in text a terminal would act on instead of showing.
func Printable(text string) string {
	var out strings.Builder
	for _, r := range text {
		if ActsOnTerminal(r) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// MaxFaults is how many faults one refusal lists.
const MaxFaults = 100

// Faults is a list of faults, and an error when it is not empty.
type Faults []*Fault

// Add appends the faults of a refusal until the list has [MaxFaults]. For notes, use [Faults.Append].
func (list *Faults) Add(faults ...*Fault) {
	capacity := max(0, MaxFaults-len(*list))
	list.Append(faults[:min(len(faults), capacity)]...)
}

// Append appends notes, with no limit.
func (list *Faults) Append(notes ...*Fault) { *list = append(*list, notes...) }

// AppendRowNote appends the note on one row, unless it is past the first [MaxFaults] of its kind.
// The ordinal counts those rows from 1. The first note that is omitted is replaced by one that says so.
func (list *Faults) AppendRowNote(ordinal int64, note *Fault) {
	switch {
	case ordinal <= MaxFaults:
		list.Append(note)
	case ordinal == MaxFaults+1:
		list.Append(NewTruncationNote(note.Table))
	}
}

// NewTruncationNote returns the note that ends a list of [MaxFaults] rows of a table, or of any tables if it is "".
func NewTruncationNote(table string) *Fault {
	return New(ListTruncated, "table", table, "count", Number(MaxFaults))
}

// Full reports whether there is no room for more.
func (list Faults) Full() bool { return len(list) >= MaxFaults }

// Err returns the list as an error, or nil if it is empty.
func (list Faults) Err() error {
	if len(list) == 0 {
		return nil
	}
	return list
}

func (list Faults) Error() string {
	lines := make([]string, len(list))
	for i, f := range list {
		lines[i] = f.Error()
	}
	return strings.Join(lines, "\n")
}

// ForSender returns as many faults as a receipt holds, without anything of the receiver's own.
func (list Faults) ForSender() Faults {
	list = list[:min(len(list), MaxFaults)]
	shared := make(Faults, len(list))
	for i, f := range list {
		shared[i] = &Fault{Code: f.Code, Table: f.Table, Column: f.Column, Key: f.Key, Value: f.Value, Args: maps.Clone(f.Args)}
	}
	return shared
}

// FaultsOf returns the faults in err. Any other error becomes one [Failure].
func FaultsOf(err error) Faults {
	if err == nil {
		return nil
	}
	if recovered, ok := errors.AsType[*panics.Error](err); ok {
		return Faults{newPanicFault(recovered)}
	}
	if list, ok := errors.AsType[Faults](err); ok {
		return list
	}
	if f, ok := errors.AsType[*Fault](err); ok {
		return Faults{f}
	}
	if isDiskFull(err) {
		first, _, _ := strings.Cut(err.Error(), "\n")
		return Faults{New(DiskFull, "local", first)}
	}
	return Faults{New(Failed, "local", err.Error())}
}

// ClassOf returns the class of the first fault in err, or zero for nil.
func ClassOf(err error) Class {
	if err == nil {
		return 0
	}
	return FaultsOf(err)[0].Class()
}

// Number renders an integer for a blank.
func Number[N int | int64](n N) string { return strconv.FormatInt(int64(n), 10) }

// Range renders the bundle numbers from first to last for a blank.
func Range(first, last int64) string {
	if first == last {
		return Number(first)
	}
	return Number(first) + "–" + Number(last)
}
