package rules

import (
	"slices"

	"github.com/synch4go/synch/report"
)

// Approval confines a run to what a person was shown. With one, an import's Adopt, TakeOver, AllowScripts and
// AllowSchemaChange hold only for the files that they were given for. A nil Approval confines nothing.
type Approval struct {
	// Confirmed says that a preview was confirmed. Only the files that it planned may then be
	// committed, with no more deletes, and no other changes of structure, than it showed.
	Confirmed bool           `json:"confirmed,omitempty"`
	Files     []FileApproval `json:"files,omitempty"`
}

// FileID identifies a bundle. For a load it has only Feed, which is the source.
type FileID struct {
	Sender   string `json:"sender,omitempty"`
	Feed     string `json:"feed"`
	Receiver string `json:"receiver,omitempty"`
	Base     int64  `json:"base,omitempty"`
	Number   int64  `json:"number,omitempty"`
}

// GetFileID returns the identity of the file that a result is for.
func GetFileID(f *report.File) FileID {
	return FileID{Sender: f.Sender, Feed: f.Feed, Receiver: f.Receiver, Base: f.Base, Number: f.Number}
}

// FileApproval is what was shown and allowed for one file.
type FileApproval struct {
	FileID
	Adopt             Adopt `json:"adopt,omitempty"`
	AllowScripts      bool  `json:"allow_scripts,omitempty"`
	AllowSchemaChange bool  `json:"allow_schema_change,omitempty"`
	// TakeOver covers every table, and TakenTables only those that it lists.
	TakeOver    bool         `json:"take_over,omitempty"`
	TakenTables []OwnedTable `json:"taken_tables,omitempty"`

	// Planned says that the preview did not refuse the file.
	Planned bool `json:"planned,omitempty"`
	// MaxDeletes has the limit for each table. It is zero for the others.
	MaxDeletes map[string]int64 `json:"max_deletes,omitempty"`
	// SQL has the statements that were shown.
	SQL []string `json:"sql,omitempty"`
}

// OwnedTable is a table, and the stream that fills it as SENDER/FEED.
type OwnedTable struct {
	Table string `json:"table"`
	Owner string `json:"owner"`
}

// FindFile returns the entry for a file, or nil.
func (a *Approval) FindFile(id FileID) *FileApproval {
	index := slices.IndexFunc(a.Files, func(f FileApproval) bool { return f.FileID == id })
	if index < 0 {
		return nil
	}
	return &a.Files[index]
}

func (a *Approval) isConfirmed() bool { return a != nil && a.Confirmed }

// CheckShown refuses a file that the confirmed preview did not list, so that none of its SQL can run.
func (a *Approval) CheckShown(f *report.File) error {
	if a.isConfirmed() && a.FindFile(GetFileID(f)) == nil {
		return report.New(report.NotPreviewed, "feed", f.Feed)
	}
	return nil
}

// CheckSQL refuses statements that were not shown, if the file is allowed changes of structure that need consent.
func (a *Approval) CheckSQL(f *report.File, statements []string) error {
	if !a.isConfirmed() {
		return nil
	}
	approved := a.FindFile(GetFileID(f))
	for _, statement := range statements {
		if approved == nil || approved.AllowSchemaChange && !slices.Contains(approved.SQL, statement) {
			return report.New(report.NotPreviewed, "feed", f.Feed, "statement", statement)
		}
	}
	return nil
}

// CheckCommit refuses a file that the confirmed preview did not plan, or that deletes more rows than it showed.
// countDeletes returns the deletes of one of the tables.
func (a *Approval) CheckCommit(f *report.File, tables []report.Table, countDeletes func(report.Table) int64) error {
	if !a.isConfirmed() {
		return nil
	}
	approved := a.FindFile(GetFileID(f))
	if approved == nil || !approved.Planned {
		return report.New(report.NotPreviewed, "feed", f.Feed)
	}
	var faults report.Faults
	for _, table := range tables {
		deleteCount, limit := countDeletes(table), approved.MaxDeletes[table.Name]
		if deleteCount > limit {
			faults.Add(report.New(report.MoreDeletes, "table", table.Name, "receiver", f.Receiver,
				"gone", report.Number(deleteCount), "count", report.Number(limit)))
		}
	}
	return faults.Err()
}

// NarrowToFile returns the options with only the consent that their Approval gives for a file.
func (o ImportOptions) NarrowToFile(f *report.File) ImportOptions {
	if o.Approval == nil {
		return o
	}
	approved := o.Approval.FindFile(GetFileID(f))
	if approved == nil {
		approved = new(FileApproval)
	}
	// An approval never adds to the options, which are what a role is checked against.
	o.AllowScripts = o.AllowScripts && approved.AllowScripts
	o.AllowSchemaChange = o.AllowSchemaChange && approved.AllowSchemaChange
	if o.Adopt != "" {
		o.Adopt = approved.Adopt
	}
	return o
}

// MayTakeOver reports whether a file may fill a table that another stream has filled.
func (o ImportOptions) MayTakeOver(f *report.File, table OwnedTable) bool {
	if o.Approval == nil || !o.TakeOver {
		return o.TakeOver
	}
	approved := o.Approval.FindFile(GetFileID(f))
	return approved != nil && (approved.TakeOver || slices.Contains(approved.TakenTables, table))
}
