package callback

import (
	"context"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/picker"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/resolver"
	"github.com/synch4go/synch/rules"
	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

// Export is the run that a callback is part of.
type Export struct {
	Site, Feed string
	// Rules is the run's own copy of the feed's settings.
	Rules  *rules.Feed
	DryRun bool
	// DB is in the export's read-only snapshot from the second call of [Resolve] on.
	// It is busy while [ExportRows] runs. A callback must not close it.
	DB engine.Conn
}

// BeforeExport runs before the tables are chosen, and may edit run.Rules.
type BeforeExport func(ctx context.Context, run *Export) error

// Resolve returns the tables to export, parents first. The default is [resolver.Export].
// It is called twice: to learn which tables to hold still, and again once they do.
type Resolve func(ctx context.Context, run *Export, catalog *schema.Catalog) ([]resolver.Spec, error)

// Whole reports whether every peer is to get all the rows of a table, and not only the changed ones.
type Whole func(ctx context.Context, run *Export, table *resolver.Spec) (bool, error)

// ExportSQL may change the expressions and the clauses of a query that reads a table's rows. It must
// keep the columns and the condition that it is given, and do the same to each query of a run.
type ExportSQL func(run *Export, table *resolver.Spec, query *sqlgen.Query) error

// Pick returns what reads a table's rows, or nil for the default, which reads the table in the database.
type Pick func(run *Export, table *resolver.Spec) picker.Picker

// ExportRows may change or drop rows, after the rules of synch.toml. A dropped row is
// deleted at the peers that have it. A row may come twice, and must get the same treatment.
type ExportRows func(ctx context.Context, run *Export, rows *Rows) error

// AfterExport runs when the files are sealed, and before they are committed and get their names.
type AfterExport func(ctx context.Context, run *Export, files []report.File) error
