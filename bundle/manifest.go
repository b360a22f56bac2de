// Package bundle is the file format: an age-encrypted zip of Parquet parts and
// LOBs, with a signed manifest last. It takes readers and writers, never paths.
//
// Write one with [NewWriter], [EncodePart], [Writer.Add] and [Writer.Seal]. Read
// one with [Open] and [Reader.Batches]. Nothing that a Reader returns has escaped
// the check of the signature and of its hash. docs/format.md is the specification.
package bundle

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/schema"
)

// Format is the version that this package writes, and the newest that it reads.
const Format = 2

const (
	manifestEntry  = "SynchInfo.json"
	signatureEntry = "SynchInfo.sig"
)

// Kind says what a file is for.
type Kind string

// The kinds.
const (
	Data    Kind = "data"
	Audit   Kind = "audit"
	Receipt Kind = "receipt"
)

// Stream names one sender's feed to one receiver.
type Stream struct {
	Sender   string `json:"sender"`
	Feed     string `json:"feed"`
	Receiver string `json:"receiver"`
}

// Manifest is the signed description of a file. A receipt has the Stream, Epoch
// and Number of the file that it answers, so its signer is the Receiver.
type Manifest struct {
	Format int    `json:"format"`
	Kind   Kind   `json:"kind"`
	ID     string `json:"id"`
	Stream
	Created time.Time `json:"created"`

	// Epoch names one history of the stream by when it began, in Unix microseconds.
	Epoch int64 `json:"epoch"`
	// A data bundle covers the numbers after Base, up to Number. An audit has both at the position it compares.
	Base   int64 `json:"base"`
	Number int64 `json:"number"`
	// Follows is the id of bundle Base, and Covers has the ids between that and this one.
	Follows string   `json:"follows,omitempty"`
	Covers  []string `json:"covers,omitempty"`
	// Replaces lists bundles that may still be on their way: of earlier epochs, or of this one up to Base.
	Replaces []string `json:"replaces,omitempty"`
	// Full says that the bundle holds every row of every table of the feed.
	Full bool `json:"full,omitempty"`
	// Labels names the reporting periods that this bundle, or one that it covers, was written for.
	Labels []string `json:"labels,omitempty"`

	// FeedTables lists all tables of the feed, while Tables has only those that changed.
	FeedTables []FeedTable `json:"feed_tables,omitempty"`

	Text
	Answer  *Answer `json:"answer,omitempty"`
	Tables  []Table `json:"tables"`
	Entries []Entry `json:"entries"`
	// Sequences has all those of the feed in a backup. For a peer it only says which columns share one.
	Sequences []schema.SequenceState `json:"sequences,omitempty"`
	// Claims is set only in a backup.
	Claims []Claim `json:"claims,omitempty"`
}

// Claim says that another site's feed fills a table of a backup: only that site's own rows if IsSlice is set, or else all.
type Claim struct {
	Table   string `json:"table"`
	Sender  string `json:"sender"`
	Feed    string `json:"feed"`
	IsSlice bool   `json:"slice,omitempty"`
}

// FeedTable is a table of the feed.
type FeedTable struct {
	Name string `json:"name"`
	// RowCount is the number of rows that the sender selects. It is set for a table with foreign keys whose rows go to every peer.
	RowCount *int64 `json:"row_count,omitempty"`
}

// Answer is what a receipt says.
type Answer struct {
	// To is the kind of file that is answered.
	To       Kind           `json:"to"`
	Outcome  report.Outcome `json:"outcome"`
	Position Position       `json:"position"`
	Counts   []report.Table `json:"counts,omitempty"`
	Faults   report.Faults  `json:"faults,omitempty"`
	// Altered names, by table, the columns that the receiver changes by rule.
	Altered map[string][]string `json:"altered,omitempty"`
	// Lacks names the tables that the receiver no longer has, and needs whole.
	Lacks []string `json:"lacks,omitempty"`
}

// Table is one table's definition and parts.
type Table struct {
	schema.Table
	// Whole says that the rows are all that the sender selects, not only the changed ones.
	Whole bool `json:"whole,omitempty"`
	// KeepsDeparted says that the sender never deletes from this table at the receiver.
	KeepsDeparted bool   `json:"keeps_departed,omitempty"`
	Timestamp     string `json:"timestamp,omitempty"`
	// Partitioning is SQL text.
	Partitioning *schema.Partitioning `json:"partitioning,omitempty"`
	// Unaudited lists the columns that an audit's fingerprints leave out.
	Unaudited []string `json:"unaudited,omitempty"`
	Parts     []Part   `json:"parts"`
}

// Role says what the rows of a part are.
type Role string

// The roles. All but Rows have the key's columns and then numbers.
const (
	Rows         Role = "rows"
	Departed     Role = "departed"     // with the number of the first bundle that carried the delete
	Fingerprints Role = "fingerprints" // with the row's fingerprint
	Repairs      Role = "repairs"      // with the fingerprint that the receiver's row lacks
	Seen         Role = "seen"         // with the stamp of the last version that the sender received, and a mark for whom from
)

// Part describes one Parquet entry.
type Part struct {
	Entry string `json:"entry"`
	Role  Role   `json:"role"`
	Rows  int    `json:"rows"`
	// Unpacked is the most that the rows take in bytes, with every repeat of a value or a LOB.
	Unpacked int64 `json:"unpacked"`
	// Exact lists the columns that are followed by an exact column.
	Exact []int `json:"exact,omitempty"`
}

// Entry is the size and hash of one zip entry.
type Entry struct {
	Name   string `json:"name"`
	Size   int64  `json:"size"`
	SHA256 string `json:"sha256"`
}

// NewManifest starts the manifest of a new file.
func NewManifest(kind Kind, stream Stream, epoch int64) *Manifest {
	return &Manifest{Format: Format, Kind: kind, ID: rand.Text(), Stream: stream, Epoch: epoch, Created: time.Now().UTC()}
}

// Signer returns the site that the file is from.
func (m *Manifest) Signer() string {
	if m.Kind == Receipt {
		return m.Receiver
	}
	return m.Sender
}

// Addressee returns the site that the file is for.
func (m *Manifest) Addressee() string {
	if m.Kind == Receipt {
		return m.Sender
	}
	return m.Receiver
}

// FileName is the name to give the file. It is a courtesy that nothing relies on.
func (m *Manifest) FileName() string {
	name := fmt.Sprintf("%s.%s.%s.%06d", m.Sender, m.Feed, m.Receiver, m.Number)
	switch {
	case m.Kind == Audit:
		return name + ".audit.zip.age"
	case m.Kind == Receipt && m.Answer.To == Audit:
		return name + ".audit.receipt.age"
	case m.Kind == Receipt:
		return name + ".receipt.age"
	}
	return name + ".zip.age"
}

// Summary starts the result for this file.
func (m *Manifest) Summary(outcome report.Outcome) report.File {
	file := report.File{Outcome: outcome, Kind: string(m.Kind), Sender: m.Sender, Feed: m.Feed, Receiver: m.Receiver,
		Base: m.Base, Number: m.Number, Full: m.Full, Labels: m.Labels}
	if m.Answer != nil {
		file.AnswerTo, file.Answer = string(m.Answer.To), m.Answer.Outcome
	}
	for i := range m.Tables {
		t := &m.Tables[i]
		file.Tables = append(file.Tables, report.Table{Name: t.Name.String(), Rows: t.Count(Rows) + t.Count(Fingerprints), Departed: t.Count(Departed)})
	}
	return file
}

// Count returns the number of rows in the parts of one role.
func (t *Table) Count(role Role) (rows int64) {
	for _, part := range t.Parts {
		if part.Role == role {
			rows += int64(part.Rows)
		}
	}
	return rows
}

// Unpacked returns the most bytes that the parts unpack to.
func (t *Table) Unpacked() (size int64) {
	for _, part := range t.Parts {
		size += part.Unpacked
	}
	return size
}

// Audited returns the columns that an audit's fingerprints cover.
func (t *Table) Audited() []string {
	return slices.DeleteFunc(schema.Names(t.Columns), func(name string) bool { return slices.Contains(t.Unaudited, name) })
}

// Columns returns the columns of a table's parts of this role.
func (r Role) Columns(t *schema.Table) []schema.Column {
	if r == Rows {
		return t.Columns
	}
	columns := t.Pick(t.Key)
	for _, name := range r.numbers() {
		for slices.Contains(t.Key, name) {
			name += "#"
		}
		columns = append(columns, schema.Column{Name: name, Type: schema.Int64})
	}
	return columns
}

// numbers names the columns that follow the key.
func (r Role) numbers() []string {
	switch r {
	case Departed:
		return []string{"#bundle"}
	case Seen:
		return []string{"#stamp", "#from"}
	}
	return []string{"#fingerprint"}
}

// ValidLabel reports whether text can name a reporting period.
func ValidLabel(text string) bool {
	return text != "" && utf8.RuneCountInString(text) <= 100 && utf8.ValidString(text) && report.Printable(strings.TrimSpace(text)) == text
}

func (m *Manifest) validate() error {
	switch {
	case !ValidName(m.Sender) || !ValidName(m.Feed) || !ValidName(m.Receiver) || m.ID == "" || len(m.ID) > maxID:
		return errors.New("it names no valid stream")
	case m.Kind != Data && m.Kind != Audit && m.Kind != Receipt, (m.Kind == Receipt) != (m.Answer != nil):
		return errors.New("it is of no known kind")
	case m.Epoch <= 0 || m.Base < 0 || m.Number < 1 || m.Kind == Data && int64(len(m.Covers)) != m.Number-m.Base-1:
		return errors.New("its numbers do not add up")
	case len(m.Labels) > len(m.Covers)+1 || slices.ContainsFunc(m.Labels, func(label string) bool { return !ValidLabel(label) }):
		return errors.New("its labels are malformed")
	case !m.valid():
		return errors.New("its scripts are malformed")
	case m.Answer != nil && (len(m.Answer.Faults) > report.MaxFaults || slices.Contains(m.Answer.Faults, nil)):
		return errors.New("its faults are malformed")
	}
	for i := range m.Sequences {
		if err := m.Sequences[i].Validate(); err != nil {
			return err
		}
	}
	seen := map[schema.Name]bool{}
	for i := range m.Tables {
		t := &m.Tables[i]
		if err := t.checkSize(); err != nil {
			return err
		} else if seen[t.Name] {
			return fmt.Errorf("table %q is repeated", t.Name)
		}
		seen[t.Name] = true
		if err := t.Validate(); err != nil {
			return err
		}
	}
	return cmp.Or(m.checkNumbers(), m.checkParts())
}
