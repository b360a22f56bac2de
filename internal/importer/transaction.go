package importer

import (
	"context"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/internal/ledger"
	"github.com/synch4go/synch/internal/merge"
	"github.com/synch4go/synch/report"
)

// theRows is the name under which the ledger marks a bundle's rows.
const theRows = "rows"

// begin opens a transaction that holds the stream's lock, unless one is open.
func (r *run) begin(ctx context.Context) error {
	if r.inTransaction {
		return nil
	}
	r.inTransaction = true
	if r.Preview.inTransaction {
		return nil
	}
	r.Preview.inTransaction = r.DryRun
	return r.ledger.Begin(ctx, r.DryRun)
}

func (r *run) commit(ctx context.Context) error {
	if err := r.DB.Commit(ctx); err != nil {
		return err
	}
	r.result.Notes.Append(r.ranWithin...)
	r.inTransaction, r.ranWithin = false, nil
	return nil
}

// startOver undoes the scripts that ran before the plan, commits the DDL that must precede the transaction, and applies the bundle anew.
func (r *run) startOver(ctx context.Context, early []string) error {
	if r.startedOver {
		return engine.EndsTransaction(early[0])
	}
	*r = run{Job: r.Job, manifest: r.manifest, result: r.result, startedOver: true}
	r.result.Notes = nil
	if err := engine.ExecAll(ctx, r.DB, append([]string{"ROLLBACK"}, early...)...); err != nil {
		return err
	}
	catalog, err := r.DB.Catalog(ctx)
	if err == nil {
		r.ledger, err = ledger.Read(ctx, r.DB, catalog, r.manifest.Stream)
	}
	if err != nil {
		return err
	}
	return r.apply(ctx, catalog)
}

// hasRows reports whether an earlier try committed the bundle's rows, and failed afterwards.
func (r *run) hasRows() bool { return r.ledger.Marked(ledger.Merged, theRows) == r.manifest.ID }

// conclude commits the merged rows with all that follows them. If that would commit by itself, the
// rows go first and the stream stays where it was, so that the bundle can be imported again.
func (r *run) conclude(ctx context.Context, late []merge.Step) error {
	apart := false
	if !r.DB.Dialect().Traits().TransactionalDDL {
		due, err := r.dueViews(ctx)
		if err != nil {
			return err
		}
		apart = len(due) > 0 || r.commitsAlone(r.text.after)
	}
	if err := r.ledger.RecordClaims(ctx, r.manifest); err != nil {
		return err
	}
	if err := r.ledger.Remember(ctx, r.plan.Memory, r.manifest.Position()); err != nil {
		return err
	}
	if err := r.recordPartitions(ctx); err != nil {
		return err
	}
	entry, err := r.journalLateDDL(ctx, late)
	if err != nil {
		return err
	}
	if !apart {
		err := r.finish(ctx)
		if err == nil {
			r.runLateDDL(ctx, entry)
		}
		return err
	}
	if err := r.recordProgress(ctx, r.manifest.ID); err != nil {
		return err
	}
	if err := r.commit(ctx); err != nil {
		return err
	}
	r.runLateDDL(ctx, entry)
	return r.finish(ctx)
}

// listPostponed returns the connection's statements for sequences, which have to wait for the commit of the rows.
func listPostponed(db engine.Conn) []string {
	if postponer, ok := db.(engine.Postponer); ok {
		return postponer.Postponed()
	}
	return nil
}

// runLate runs statements after the commit of the rows, and returns a note for each that fails.
func runLate(ctx context.Context, db engine.Conn, late []string) (notes report.Faults) {
	for _, sql := range late {
		if _, err := db.Exec(ctx, sql); err != nil {
			notes.Append(report.New(report.LateIndex, "local", sql+": "+err.Error()))
		}
	}
	return notes
}

// recordProgress notes what was passed over, and the bundle that is left with only its rows in, if any.
func (r *run) recordProgress(ctx context.Context, merged string) error {
	for _, id := range r.text.skipped {
		if err := r.ledger.Mark(ctx, r.manifest, ledger.Skipped, id, r.manifest.ID); err != nil {
			return err
		}
	}
	return r.ledger.Mark(ctx, r.manifest, ledger.Merged, theRows, merged)
}

// finish does what follows the rows, and moves the stream on. A dry run tries what it can undo, and commits nothing.
func (r *run) finish(ctx context.Context) (err error) {
	if r.DryRun && !r.DB.Dialect().Traits().TransactionalDDL {
		r.Preview.skippedSQL = len(r.text.after) > 0
		return nil
	}
	if err = r.makeViews(ctx); err == nil {
		err = r.runScripts(ctx, &r.text.after)
	}
	if err != nil && r.hasRows() {
		r.note(report.New(report.RowsAreIn))
	}
	if err != nil || r.DryRun {
		return err
	}
	if err = r.begin(ctx); err == nil {
		err = r.recordProgress(ctx, "")
	}
	if err == nil {
		err = r.ledger.Record(ctx, r.manifest)
	}
	if err != nil {
		return err
	}
	return r.commit(ctx)
}

// resume ends an import whose rows are in.
func (r *run) resume(ctx context.Context) error {
	r.listAfter()
	return r.succeed(r.finish(ctx))
}

// succeed sets the outcome, unless there is an error.
func (r *run) succeed(err error) error {
	if err == nil && r.DryRun {
		r.result.Outcome = report.Planned
	} else if err == nil {
		r.result.Outcome, r.result.Position = report.Applied, r.manifest.Position()
	}
	return err
}

// attempt calls work and, if that fails, undoes it and leaves the transaction usable.
func (r *run) attempt(ctx context.Context, work func() error) error {
	if !r.inTransaction {
		return work()
	}
	if _, err := r.DB.Exec(ctx, "SAVEPOINT synch_attempt"); err != nil {
		return err
	}
	failure := work()
	if failure != nil {
		if _, err := r.DB.Exec(ctx, "ROLLBACK TO synch_attempt"); err != nil {
			return failure
		}
	}
	if _, err := r.DB.Exec(ctx, "RELEASE synch_attempt"); err != nil {
		return err
	}
	return failure
}
