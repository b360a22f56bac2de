package importer

import (
	"cmp"
	"context"
	"slices"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/internal/ledger"
	"github.com/synch4go/synch/internal/merge"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

// journalEntry is the work that is left if an import stops now, where DDL commits by itself.
// It is in the ledger before the first of its steps runs.
type journalEntry struct {
	Steps []merge.Step `json:"steps"`
	// Records has the statements that tell the ledger of the new structure, and Notes the plan's notes on that.
	// Both are used only if every step succeeds.
	Records []string      `json:"records,omitempty"`
	Notes   report.Faults `json:"notes,omitempty"`
	// AfterRows says that the rows are committed. Sequences then names the tables whose sequences may be behind them.
	AfterRows bool          `json:"after_rows,omitempty"`
	Sequences []schema.Name `json:"sequences,omitempty"`
}

func (e *journalEntry) isEmpty() bool { return len(e.Steps)+len(e.Records)+len(e.Sequences) == 0 }

// save replaces the journal with the entry, in the open transaction.
func (e *journalEntry) save(ctx context.Context, journal ledger.Journal, doneCount int) error {
	if e.isEmpty() {
		return journal.Clear(ctx)
	}
	return journal.Write(ctx, e, doneCount)
}

// commit replaces the journal with the entry, in a transaction of its own.
func (e *journalEntry) commit(ctx context.Context, journal ledger.Journal, doneCount int) error {
	return journal.Update(ctx, func() error { return e.save(ctx, journal, doneCount) })
}

// ddlProgress is how far a run has come with DDL that commits by itself.
type ddlProgress struct {
	// entry is set while the stream's journal has this run's steps, of which doneCount have run.
	entry     *journalEntry
	doneCount int
	// unrestored has the steps of earlier runs that have yet to restore a key.
	unrestored []merge.Step
	// failures has, by statement, the note on each such step's latest failure.
	failures map[string]*report.Fault
	// postponed has the statements for sequences that wait for the commit of the rows.
	postponed []string
}

func (r *run) lockSchema(ctx context.Context) error {
	if locker, ok := r.DB.(engine.SchemaLocker); ok {
		return locker.LockSchema(ctx)
	}
	return nil
}

// recoverDDL finishes the DDL that earlier runs of any stream have left, and returns the catalog that results.
// A dry run only lists it.
func (r *run) recoverDDL(ctx context.Context, catalog *schema.Catalog) (*schema.Catalog, error) {
	if r.DB.Dialect().Traits().TransactionalDDL {
		return catalog, nil
	}
	journals, err := r.ledger.ListJournals(ctx)
	switch {
	case err != nil || len(journals) == 0:
		return catalog, err
	case r.DryRun:
		return catalog, r.listUnfinishedDDL(ctx, journals)
	case r.Beside:
		return nil, report.New(report.NotAlone)
	}
	// The session of a run that was killed may still be executing a step.
	if err := r.lockSchema(ctx); err != nil {
		return nil, err
	}
	for _, journal := range journals {
		if err := r.resumeJournal(ctx, journal); err != nil {
			return nil, err
		}
	}
	catalog, err = r.DB.Catalog(ctx)
	if err != nil {
		return nil, err
	}
	r.ledger, err = ledger.Read(ctx, r.DB, catalog, r.manifest.Stream)
	return catalog, err
}

func (r *run) listUnfinishedDDL(ctx context.Context, journals []ledger.Journal) error {
	for _, journal := range journals {
		var entry journalEntry
		doneCount, err := journal.Read(ctx, &entry)
		if err != nil {
			return err
		}
		r.result.SQL = append(r.result.SQL, merge.ListSQL(entry.Steps[min(doneCount, len(entry.Steps)):])...)
		r.Preview.skippedSQL = r.Preview.skippedSQL || len(entry.Records) > 0
	}
	r.note(report.New(report.DDLUnfinished))
	return nil
}

func (r *run) resumeJournal(ctx context.Context, journal ledger.Journal) error {
	var entry journalEntry
	doneCount, err := journal.Read(ctx, &entry)
	if err != nil {
		return err
	}
	if err := r.advanceSequences(ctx, entry.Sequences); err != nil {
		return err
	}
	return r.finishJournal(ctx, journal, &entry, doneCount, true)
}

// advanceSequences works out anew how far to move sequences, because the application may have used them since the crash.
func (r *run) advanceSequences(ctx context.Context, tables []schema.Name) error {
	sequences, ok := r.DB.(engine.Sequences)
	if !ok || len(tables) == 0 {
		return nil
	}
	catalog, err := r.DB.Catalog(ctx)
	if err != nil {
		return err
	}
	if err := r.DB.Begin(ctx); err != nil {
		return err
	}
	for _, t := range catalog.Tables {
		for _, c := range t.Columns {
			if c.Sequence == "" || !slices.Contains(tables, t.Name) {
				continue
			}
			if err := sequences.Advance(ctx, t, &c); err != nil {
				return err
			}
		}
	}
	if err := r.DB.Commit(ctx); err != nil {
		return err
	}
	r.result.Notes.Append(runLate(ctx, r.DB, listPostponed(r.DB))...)
	return nil
}

// finishJournal runs the entry's steps after the first doneCount, and leaves in the journal only those that failed to restore
// a key. After a crash, resumed says that the first of them may have run. A transient error leaves the rest for the next import.
func (r *run) finishJournal(ctx context.Context, journal ledger.Journal, entry *journalEntry, doneCount int, resumed bool) error {
	runner := stepRunner{db: r.DB}
	var unrestored []merge.Step
	for i, step := range entry.Steps {
		if i < doneCount && !step.Restores {
			continue
		}
		failure := runner.runStep(ctx, step, step.Restores || resumed && i == doneCount)
		if isTransient(ctx, failure) {
			return failure
		}
		doneCount, resumed = max(doneCount, i+1), resumed && i < doneCount
		r.reportStep(step, failure, entry.AfterRows)
		var err error
		if failure == nil {
			err = journal.RecordProgress(ctx, doneCount)
		} else {
			entry.Records, entry.Notes = nil, nil
			err = entry.commit(ctx, journal, doneCount)
		}
		if err != nil {
			return err
		}
		if mayRestoreLater(step, failure) {
			unrestored = append(unrestored, step)
		}
	}
	err := journal.Update(ctx, func() error {
		if err := engine.ExecAll(ctx, r.DB, entry.Records...); err != nil {
			return err
		}
		return (&journalEntry{Steps: unrestored}).save(ctx, journal, 0)
	})
	if err != nil {
		return err
	}
	r.result.Notes.Append(entry.Notes...)
	if journal.Stream() == r.manifest.Stream {
		r.ddl.unrestored = unrestored
	}
	return nil
}

func isTransient(ctx context.Context, err error) bool {
	return err != nil && (ctx.Err() != nil || report.FaultsOf(err)[0].Passing())
}

// mayRestoreLater reports whether a failed step is worth retrying. One that names a table or column which is gone is not.
func mayRestoreLater(step merge.Step, failure error) bool {
	return failure != nil && step.Restores && !report.Is(failure, report.BadStatement)
}

// reportStep notes a step's failure. That of a step which is retried is noted once, at the end of the run, if it still holds.
func (r *run) reportStep(step merge.Step, failure error, afterRows bool) {
	delete(r.ddl.failures, step.SQL)
	if failure == nil {
		return
	}
	local := step.SQL + ": " + report.FaultsOf(failure)[0].Local
	switch {
	case mayRestoreLater(step, failure):
		if r.ddl.failures == nil {
			r.ddl.failures = map[string]*report.Fault{}
		}
		r.ddl.failures[step.SQL] = report.New(report.KeyNotRestored, "local", local)
	case afterRows:
		r.note(report.New(report.LateIndex, "local", local))
	default:
		r.note(report.New(report.DDLFailed, "local", local))
	}
}

// runDDL runs the DDL that precedes the rows. Where that commits by itself, it is journalled first.
func (r *run) runDDL(ctx context.Context, ddl merge.DDL) error {
	if r.DB.Dialect().Traits().TransactionalDDL {
		return engine.ExecAll(ctx, r.DB, merge.ListSQL(ddl.Before)...)
	}
	if err := r.startJournal(ctx, ddl); err != nil {
		return err
	}
	if err := r.runJournalledSteps(ctx, ddl.Before); err != nil {
		return err
	}
	// A key that the new structure allows again is in force before the rows are checked. The others are retried after them.
	runner := stepRunner{db: r.DB}
	for _, step := range r.ddl.unrestored {
		failure := runner.runStep(ctx, step, true)
		if isTransient(ctx, failure) {
			return failure
		}
	}
	return nil
}

func (r *run) startJournal(ctx context.Context, ddl merge.DDL) error {
	partitioned := sqlgen.Map(r.text.partitions, func(work partitions) string { return work.table })
	records, err := r.ledger.BuildStructureSQL(r.manifest, r.plan.MemoryBeforeRows(), partitioned)
	if err != nil {
		return err
	}
	steps := slices.Concat(ddl.Before, ddl.PlanCompletion(), r.ddl.unrestored)
	return r.commitJournal(ctx, journalEntry{Steps: steps, Records: records, Notes: r.plan.Notes})
}

func (r *run) commitJournal(ctx context.Context, entry journalEntry) error {
	if err := r.lockSchema(ctx); err != nil {
		return err
	}
	if err := entry.commit(ctx, r.ledger.Journal(), r.ddl.doneCount); err != nil {
		return err
	}
	r.ddl.entry = &entry
	return nil
}

// runJournalledSteps runs the journal's next steps, and records each.
func (r *run) runJournalledSteps(ctx context.Context, steps []merge.Step) error {
	for _, step := range steps {
		if _, err := r.DB.Exec(ctx, step.SQL); err != nil {
			return err
		}
		r.ddl.doneCount++
		if err := r.ledger.Journal().RecordProgress(ctx, r.ddl.doneCount); err != nil {
			return err
		}
	}
	return nil
}

// runFurtherDDL is [run.runDDL] for steps that could be planned only once the tables existed.
func (r *run) runFurtherDDL(ctx context.Context, steps []merge.Step) error {
	if r.DB.Dialect().Traits().TransactionalDDL || len(steps) == 0 {
		return engine.ExecAll(ctx, r.DB, merge.ListSQL(steps)...)
	}
	entry := *cmp.Or(r.ddl.entry, &journalEntry{Steps: r.ddl.unrestored})
	entry.Steps = slices.Concat(entry.Steps[:r.ddl.doneCount], steps, entry.Steps[r.ddl.doneCount:])
	if err := r.commitJournal(ctx, entry); err != nil {
		return err
	}
	return r.runJournalledSteps(ctx, steps)
}

// undoDDL rolls a refused import back, drops the tables that it created and restores the keys that it dropped.
// If that fails, the journal stays for the next import.
func (r *run) undoDDL(ctx context.Context, ddl merge.DDL) {
	if r.ddl.entry == nil {
		return
	}
	r.ddl.entry, r.inTransaction = nil, false
	journal := r.ledger.Journal()
	undo := ddl.PlanUndo(min(r.ddl.doneCount, len(ddl.Before)))
	entry := &journalEntry{Steps: slices.Concat(undo, r.ddl.unrestored)}
	err := engine.ExecAll(ctx, r.DB, "ROLLBACK", r.DB.Dialect().Traits().Keys.On)
	if err == nil {
		err = entry.commit(ctx, journal, 0)
	}
	if err == nil && !entry.isEmpty() {
		err = r.finishJournal(ctx, journal, entry, 0, false)
	}
	if err != nil {
		r.note(report.New(report.DDLUnfinished))
	}
}

// journalLateDDL replaces the journal, in the transaction of the rows, with the work that has to wait for its commit.
func (r *run) journalLateDDL(ctx context.Context, late []merge.Step) (*journalEntry, error) {
	entry := &journalEntry{Steps: slices.Concat(late, r.ddl.unrestored), AfterRows: true}
	r.ddl.postponed = listPostponed(r.DB)
	if len(r.ddl.postponed) > 0 {
		for _, mapping := range r.plan.Tables {
			entry.Sequences = append(entry.Sequences, mapping.Target.Name)
		}
	}
	if entry.isEmpty() && r.ddl.entry == nil {
		return entry, nil
	}
	if err := r.lockSchema(ctx); err != nil {
		return nil, err
	}
	return entry, entry.save(ctx, r.ledger.Journal(), 0)
}

// runLateDDL does the work that had to wait for the commit of the rows. No failure of it makes the import fail.
func (r *run) runLateDDL(ctx context.Context, entry *journalEntry) {
	r.ddl.entry = nil
	if entry.isEmpty() {
		return
	}
	r.result.Notes.Append(runLate(ctx, r.DB, r.ddl.postponed)...)
	if r.finishJournal(ctx, r.ledger.Journal(), entry, 0, false) != nil {
		r.note(report.New(report.DDLUnfinished))
	}
}
