// Package merge stages incoming rows, checks them, and merges them into their
// targets by key, inside the caller's transaction. It knows nothing of bundles.
package merge

import (
	"cmp"
	"context"
	"slices"

	"github.com/synch4go/synch/callback"
	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/resolver"
	"github.com/synch4go/synch/rules"
	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

// Input is what arrives for one table. Its streams can be read more than once.
type Input struct {
	// Rows has the source's columns. Departed has its key's columns first, and may be nil.
	Rows, Departed schema.Stream
	// Seen has the keys' columns, and what the sender had received of each row, for where the newer version wins.
	Seen schema.Stream
	// RowCount says how many rows there are.
	RowCount int64
	// Whole says that Rows has every row that the sender selects. Prune deletes the target's rows that are not among them.
	Whole, Prune bool
	// PruneReceived is Prune for where the newer version wins. It deletes only rows that are unchanged since the sender sent them.
	PruneReceived bool
	// Timestamp names the source column that orders the versions of a row.
	Timestamp string

	// Fitted says that the rows have been fitted to the target already, and Distinct that no two have the same key there.
	Fitted, Distinct bool
	Family           *Family
	// OnInsert and OnUpdate set further columns of the rows that are written.
	OnInsert, OnUpdate []sqlgen.Assignment
}

// Job is one merge.
type Job struct {
	callback.Import
	Plan *resolver.Plan
	// Inputs has one entry for each of the plan's tables.
	Inputs []Input
	// Stream is nil in a load.
	Stream *Stream
	Hooks  *callback.Registry
	// Local runs once, around that of the tables.
	Local           rules.LocalSQL
	AllowMassDelete bool
	// Scratch is the folder for temporary files.
	Scratch  string
	Progress report.Progress
}

// Stream describes the rest of the stream that a bundle belongs to. The sender's triggers
// have already run, so those of the receiver must not change the stream's tables.
type Stream struct {
	// UnchangedTables maps the stream's tables that the bundle does not list.
	UnchangedTables []*resolver.Mapping
	// RowCounts has the number of rows that the sender selects, by its table names, where it is known.
	RowCounts map[string]int64
	// IsConcurrent says that other imports are running. A merge that would lock a table then fails with report.NotAlone.
	IsConcurrent bool
}

type merger struct {
	*Job
	dialect     engine.Dialect
	traits      sqlgen.Traits
	scratchName func(stem, suffix string) string
	tables      []*table
	public      []*callback.Table
	faults      report.Faults

	// references has the foreign keys by their parent, and streamTables the tables that the sender fills, by their target.
	references   map[schema.Name][]sqlgen.Reference
	streamTables map[schema.Name]*table
	// triggers is nil unless the merge fires any.
	triggers map[schema.Name][]engine.Trigger
	// monitor is set while triggers fire, if the engine has one.
	monitor engine.WriteMonitor
	// isRefused says that rows were refused, and the merge goes on only to list more.
	isRefused bool
}

type table struct {
	Input
	public  *callback.Table
	mapping *resolver.Mapping
	sql     sqlgen.Merge
	// direct says that the rows go straight into a new table.
	direct   bool
	children []sqlgen.Reference
	// reassignments has the foreign keys whose children refer to a value that the merge changes.
	reassignments []*reassignment
	// skipsTriggers says that the table's triggers are disabled for the whole merge.
	skipsTriggers bool
	// priorState is filled by [merger.savePriorState].
	priorState *schema.Table
	writeState
	// keyless counts the rows that were deleted because a new key has no value for them.
	keyless int64
	// sifted counts the rows that were not staged, because the target has them.
	sifted int64
}

// writeState is what one attempt to write a table leaves behind. A rollback resets it.
type writeState struct {
	// restore has the statements that recreate the dropped indexes and constraints.
	restore []string
	// writtenRows is the number of rows that the database reported for the table's statements.
	writtenRows int64
	// restampedRows counts the rows whose timestamp a trigger has set.
	restampedRows int64
	// hasRefusedRows says that some changed rows were not written.
	hasRefusedRows bool
	// hasFrozenClock says that the session's clock was stopped for the table's temporary values.
	hasFrozenClock bool
	// parkedColumns names the unique columns that held temporary values which a trigger could see.
	parkedColumns []string
	// parkedCopies have the receiver's own columns of those rows as staged rows, from before the temporary values.
	parkedCopies []sqlgen.Merge
}

func (t *table) name() string { return t.sql.Target.Name.String() }

func (t *table) writes() bool { return t.public.Counts.Inserted+t.public.Counts.Updated > 0 }

func newMerger(job *Job) *merger {
	d := job.DB.Dialect()
	m := &merger{Job: job, dialect: d, traits: d.Traits(), scratchName: resolver.ScratchNames(job.Plan.Catalog, d.Traits())}
	m.references, m.streamTables = indexReferences(job.Plan.Catalog), map[schema.Name]*table{}
	for i, mapping := range job.Plan.Tables {
		t := m.newTable(mapping, job.Inputs[i])
		m.tables, m.public = append(m.tables, t), append(m.public, t.public)
		m.streamTables[mapping.Target.Name] = t
	}
	if job.Stream != nil {
		for _, mapping := range job.Stream.UnchangedTables {
			if m.streamTables[mapping.Target.Name] == nil {
				m.streamTables[mapping.Target.Name] = m.newTable(mapping, Input{})
			}
		}
	}
	return m
}

func (m *merger) newTable(mapping *resolver.Mapping, input Input) *table {
	d, target := m.dialect, mapping.Target
	// Only an audit leaves the columns to add unadded.
	present := slices.DeleteFunc(slices.Clone(mapping.To), func(name string) bool { return !target.Has(name) })
	t := &table{Input: input, mapping: mapping, children: m.references[target.Name]}
	t.sql = sqlgen.Merge{Dialect: d, Target: target, Columns: target.Pick(present), Key: mapping.Key, SentKey: mapping.SentKey,
		OnInsert: t.OnInsert, OnUpdate: t.OnUpdate}
	if mapping.SiteColumn != "" {
		t.sql.Scope = func(alias string) string {
			return sqlgen.Among(d, &target.Pick([]string{mapping.SiteColumn})[0], alias+"."+d.Quote(mapping.SiteColumn), mapping.Owns)
		}
	}
	t.public = &callback.Table{Source: mapping.Source, Target: target, Columns: t.sql.Columns, Key: mapping.Key,
		Counts: report.Table{Name: t.name(), Rows: t.RowCount, Created: mapping.Create}}
	return t
}

// triggered reports whether any of the tables has triggers, which may change any other.
func (m *merger) triggered() bool {
	return slices.ContainsFunc(m.tables, func(t *table) bool { return t.sql.Target.HasTriggers })
}

// Run merges the inputs. After an error, the caller must roll back.
func Run(ctx context.Context, job *Job) ([]report.Table, error) {
	m := newMerger(job)
	byKey := func(ctx context.Context, chosen []*callback.Table) error {
		return m.byKey(ctx, slices.DeleteFunc(slices.Clone(m.tables), func(t *table) bool { return !slices.Contains(chosen, t.public) }))
	}
	merge := m.Hooks.Merge.For(m.Feed, func(ctx context.Context, _ *callback.Import, tables []*callback.Table, byKey func(context.Context, []*callback.Table) error) error {
		return byKey(ctx, tables)
	})
	for _, phase := range []func() error{
		func() error { return m.step(ctx, &m.Hooks.BeforeImport) },
		func() error { return m.stage(ctx) },
		func() error {
			return m.completeNew(ctx, func(c sqlgen.Creation) []string { return c.Loaded }, m.findRepeats)
		},
		func() error {
			if !m.hasLateKey() {
				return nil
			}
			return m.applyTriggerSettings(ctx, m.fillKeys)
		},
		func() error { return m.beforeMerge(ctx) },
		func() error { return m.whereNewerWins(ctx, m.judge) },
		func() error {
			return m.applyTriggerSettings(ctx, func(ctx context.Context) error { return merge(ctx, &m.Import, m.public, byKey) })
		},
		func() error { return m.whereNewerWins(ctx, m.recordOrigins) },
		func() error { return m.restorePrints(ctx) },
		func() error {
			if !m.traits.TransactionalDDL {
				return nil
			}
			if err := m.completeAltered(ctx); err != nil {
				return err
			}
			return m.completeNew(ctx, func(c sqlgen.Creation) []string { return c.Merged }, m.findOrphans)
		},
		func() error { return m.afterMerge(ctx) },
	} {
		if err := phase(); err != nil {
			return nil, err
		}
	}
	counts := make([]report.Table, len(m.tables))
	for i, t := range m.tables {
		counts[i] = t.public.Counts
		counts[i].Deleted += t.keyless
		counts[i].Unchanged += t.sifted
	}
	return counts, m.Hooks.AfterImport.Each(m.Feed, func(hook callback.AfterImport) error { return hook(ctx, &m.Import, counts) })
}

func (m *merger) hasLateKey() bool {
	return slices.ContainsFunc(m.tables, func(t *table) bool { return t.mapping.LateKey != nil })
}

func (m *merger) whereNewerWins(ctx context.Context, work func(context.Context, *table) error) error {
	for _, t := range m.tables {
		if t.mapping.Origins != nil {
			if err := work(ctx, t); err != nil {
				return inTable(t, err)
			}
		}
	}
	return nil
}

// completeNew runs one phase of the new tables' DDL. If the database rejects that, explain names the rows.
func (m *merger) completeNew(ctx context.Context, phase func(sqlgen.Creation) []string, explain func(context.Context, *table) error) error {
	for _, t := range m.tables {
		if !t.mapping.Create {
			continue
		}
		rejection, err := m.attempt(ctx, t, phase(sqlgen.Create(m.dialect, t.sql.Target))...)
		if err != nil {
			return err
		} else if rejection != nil {
			return cmp.Or[error](explain(ctx, t), m.faults.Err(), rejection)
		}
	}
	return nil
}

// findRepeats refuses the rows that keep a new table from having its key or a unique index.
func (m *merger) findRepeats(ctx context.Context, t *table) error {
	err := m.checkRepeated(ctx, t, t.sql.Target, t.sql.Key, report.KeysCollide)
	for _, index := range uniqueIndexes(t) {
		if err == nil {
			err = m.checkRepeated(ctx, t, t.sql.Target, index.Columns, report.NotUnique)
		}
	}
	return err
}

// inTable names the target in a rejection, in place of whichever table the database named, and in a fault about a lock.
func inTable(t *table, err error) error {
	if fault := engine.AsRejection(err); fault != nil {
		fault.Table = t.name()
	}
	return report.InTable(err, t.name())
}

// byKey is the default merge.
func (m *merger) byKey(ctx context.Context, tables []*table) error {
	for _, phase := range []func(context.Context, *table) error{m.compare, m.planReassignments} {
		for _, t := range tables {
			if err := phase(ctx, t); err != nil {
				return report.InTable(err, t.name())
			}
		}
		if len(m.faults) > 0 {
			return m.faults
		}
	}
	if written := listTriggeredTables(tables); written != nil {
		return m.writeUnderTriggers(ctx, tables, written)
	}
	if err := m.writeTables(ctx, tables); err != nil {
		return err
	}
	if err := m.enforcePostcondition(ctx, slices.DeleteFunc(slices.Clone(tables), m.isProvenByRowCount), nil); err != nil {
		return err
	}
	return m.restoreConstraints(ctx, tables)
}
