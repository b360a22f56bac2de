package report

import "time"

// Outcome is what became of one file or stream in a run.
type Outcome string

// The outcomes.
const (
	Written        Outcome = "written"
	Applied        Outcome = "applied"
	Loaded         Outcome = "loaded"
	Planned        Outcome = "planned" // a dry run: nothing was written
	NoChanges      Outcome = "no changes"
	AlreadyApplied Outcome = "already applied"
	Noted          Outcome = "noted" // a receipt was taken in
	Matches        Outcome = "matches"
	PartlyMatches  Outcome = "partly matches" // an audit found no difference, but did not compare every column
	Differs        Outcome = "differs"
	Intact         Outcome = "intact"
	Repaired       Outcome = "repaired" // damaged on the medium, and readable in full
	PassedOver     Outcome = "passed over"
	Rejected       Outcome = "refused"
)

// Table counts what happened to one table's rows.
type Table struct {
	Name string `json:"table"`
	// Rows and Departed are what a bundle holds.
	Rows     int64 `json:"rows"`
	Departed int64 `json:"departed"`

	Inserted  int64 `json:"inserted"`
	Updated   int64 `json:"updated"`
	Deleted   int64 `json:"deleted"`
	Unchanged int64 `json:"unchanged"`
	// Adjusted counts the values that a rule or a restamping trigger changed.
	Adjusted int64 `json:"adjusted,omitempty"`
	Created  bool  `json:"created,omitempty"`
	// Uncompared says that a dry run could not compare the rows, so that only Rows and Departed are known.
	Uncompared bool `json:"uncompared,omitempty"`
	// Conflicts counts the rows that both sites had changed.
	Conflicts int64 `json:"conflicts,omitempty"`

	// An audit's findings.
	Missing   int64 `json:"missing,omitempty"`
	Different int64 `json:"different,omitempty"`
	Extra     int64 `json:"extra,omitempty"`
}

// File is the result for one bundle, audit or receipt.
type File struct {
	Path string `json:"path,omitempty"`
	// Paths has every file that makes it up or accompanies it: volumes, recovery data, checksums. Path is the first.
	Paths   []string `json:"paths,omitempty"`
	Outcome Outcome  `json:"outcome"`
	Kind    string   `json:"kind,omitempty"`
	// Sender and Receiver are the stream's, so a receipt has them as its bundle did.
	Sender   string   `json:"sender,omitempty"`
	Feed     string   `json:"feed,omitempty"`
	Receiver string   `json:"receiver,omitempty"`
	Base     int64    `json:"base"`
	Number   int64    `json:"number"`
	Full     bool     `json:"full,omitempty"`
	Labels   []string `json:"labels,omitempty"`
	Bytes    int64    `json:"bytes,omitempty"`
	Receipt  string   `json:"receipt,omitempty"`
	// ReceiptPaths is to Receipt what Paths is to Path.
	ReceiptPaths []string `json:"receipt_paths,omitempty"`
	// For a receipt, AnswerTo is the kind of file that it answers, and Answer what became of that.
	AnswerTo string  `json:"answer_to,omitempty"`
	Answer   Outcome `json:"answer,omitempty"`

	// For a load, Feed is the source. Batches has the last thousand.
	Tally   *Tally  `json:"tally,omitempty"`
	Batches []Batch `json:"batches,omitempty"`

	Tables []Table `json:"tables,omitempty"`
	// SQL is what a dry run would read with, or the DDL of an import.
	SQL    []string `json:"sql,omitempty"`
	Notes  Faults   `json:"notes,omitempty"`
	Faults Faults   `json:"faults,omitempty"`
}

// Run is the result of one command, as history keeps it.
type Run struct {
	// ID is its number in the history, if it is there.
	ID      int64     `json:"id,omitempty"`
	Command string    `json:"command"`
	User    string    `json:"user,omitempty"`
	Started time.Time `json:"started"`
	Seconds float64   `json:"seconds"`
	DryRun  bool      `json:"dry_run,omitempty"`
	Files   []File    `json:"files"`
	// Faults are those that belong to no one file.
	Faults Faults `json:"faults,omitempty"`
}

// Err returns the run's first refusal or failure.
func (r *Run) Err() error {
	for _, file := range r.Files {
		if len(file.Faults) > 0 {
			return file.Faults
		}
	}
	return r.Faults.Err()
}

// Moved returns the rows and the bytes that the run wrote, applied or loaded.
func (r *Run) Moved() (rows, bytes int64) {
	for _, f := range r.Files {
		if f.Outcome == Written || f.Outcome == Applied || f.Tally != nil {
			bytes += f.Bytes
			for _, t := range f.Tables {
				rows += t.Rows + max(t.Departed, t.Deleted)
			}
		}
	}
	return rows, bytes
}

// Progress is told how far a run has come: done of total rows of one task.
// Total is an estimate, or zero if there is none. It may be called from any goroutine.
type Progress func(task string, done, total int64)

// Tell calls p if it is set.
func (p Progress) Tell(task string, done, total int64) {
	if p != nil {
		p(task, done, total)
	}
}

// Refusal is why a bundle was not taken.
type Refusal struct {
	Number int64     `json:"number"`
	At     time.Time `json:"at"`
	Faults Faults    `json:"faults"`
}

// Search chooses runs. Its zero value chooses all.
type Search struct {
	// Words must each be part of the run's command, user, day, peers, feeds, labels, tables, outcomes or fault codes.
	Words   string
	Command string
	Failed  bool
	// Before, if set, is an id that the runs come before. Limit, if set, is how many to return.
	Before int64
	Limit  int
}
