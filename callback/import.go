package callback

import (
	"context"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/resolver"
	"github.com/synch4go/synch/schema"
)

// Import is the run that a callback is part of. In a load, the site is its own sender.
type Import struct {
	Sender, Feed, Receiver string
	// DryRun says that the transaction will be rolled back.
	DryRun bool
	// DB is inside the import's transaction from the BeforeImport hook on. It is busy
	// while [ImportRows] runs. A callback must not commit or close it.
	DB engine.Conn
}

// Table is one table of an import.
type Table struct {
	// Source is the sender's definition, after the rules of synch.toml. Target is the receiver's.
	Source, Target *schema.Table
	// Columns are the target's columns that the sender fills, with Key among them.
	Columns []schema.Column
	Key     []string
	// Staged holds the rows, once they are staged. Departed holds the keys to delete, and is nil if there are none.
	Staged, Departed *schema.Table
	// Counts goes into the report and the receipt.
	Counts report.Table
}

// NameTarget returns the name of the table that takes a sender's rows. Proposed is the default's answer.
type NameTarget func(run *Import, source *schema.Table, proposed string) string

// Plan decides where the tables go and what is created. The default is [resolver.Import].
type Plan func(run *Import, in resolver.Incoming, catalog *schema.Catalog) (*resolver.Plan, error)

// Step runs at a fixed point: before any row is staged, when all are, or when all are merged.
type Step func(ctx context.Context, run *Import, tables []*Table) error

// NameStaging returns the name for a table's staging table. Proposed is the default's answer: <table>_S, numbered if that is taken.
type NameStaging func(run *Import, t *Table, proposed string) string

// CreateStaging makes an empty table to the spec, and returns its definition. The default is run.DB.Scratch.
type CreateStaging func(ctx context.Context, run *Import, spec engine.Scratch) (*schema.Table, error)

// ImportRows may change or drop rows, after the rules of synch.toml and before they are
// fitted to the target. A dropped row counts as not sent.
type ImportRows func(ctx context.Context, run *Import, rows *Rows) error

// Merge moves the staged rows of all tables into their targets, and fills in the
// counts. It can leave some or all of them to byKey, the default, which it calls at most once.
type Merge func(ctx context.Context, run *Import, tables []*Table, byKey func(context.Context, []*Table) error) error

// Write is a kind of statement.
type Write string

// The statements with which the default merge writes a table.
const (
	Insert Write = "insert"
	Update Write = "update"
	Delete Write = "delete"
)

// ImportSQL returns the statement to run in place of one of the default merge's. To find
// the row that the database rejects, it is also given variants that cover fewer rows.
type ImportSQL func(run *Import, t *Table, kind Write, sql string) string

// AfterImport runs last, just before the commit.
type AfterImport func(ctx context.Context, run *Import, counts []report.Table) error
