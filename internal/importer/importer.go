// Package importer applies a bundle to a database: it checks the accept rules and
// the stream's position, plans, merges, and writes the ledger in the same transaction.
// It also compares audits and answers with receipts.
package importer

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/synch4go/synch/bundle"
	"github.com/synch4go/synch/callback"
	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/internal/ledger"
	"github.com/synch4go/synch/internal/merge"
	"github.com/synch4go/synch/internal/state"
	"github.com/synch4go/synch/internal/transform"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/resolver"
	"github.com/synch4go/synch/rules"
	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

// Job is the import of one file, whose signature is good and which is for this site.
type Job struct {
	rules.ImportOptions
	File *bundle.Reader
	Keys *bundle.Keys
	// Accept is nil if there are no rules for the sender.
	Accept *rules.Accept
	// Owns returns the codes of the rows that a peer may write here.
	Owns func(peer string) rules.Codes
	// Returning has this site's feeds that go to the sender.
	Returning map[string]*rules.Feed
	Hooks     *callback.Registry
	State     *state.Store
	// Beside says that other senders' imports may be under way. One that could meet them then fails with report.NotAlone.
	Beside bool
	// OwnsAlone reports whether no other peer owns any of the sender's codes.
	OwnsAlone func() bool
	// DB is a new connection, which the job uses up, unless dry runs share it through Preview.
	DB      engine.Conn
	Preview *Preview
}

// Result is what became of a file, and where its stream stands now.
type Result struct {
	report.File
	Position bundle.Position
}

type run struct {
	*Job
	manifest *bundle.Manifest
	ledger   *ledger.Ledger
	plan     *resolver.Plan
	// known is the structure that the stream has applied. An audit, which changes none, does without.
	known resolver.Memory
	// previewedMemory is what a dry run leaves of that for the next bundle, or nil.
	previewedMemory resolver.Memory
	// pipelines has the row rules of each table, or nil.
	pipelines []*transform.Pipeline
	// sequences has those to create or restore.
	sequences []schema.SequenceState
	result    Result
	// repairs has, for each table of an audit, the rows that are missing or different.
	repairs []schema.RowSet
	// lacks names the sender's tables that are missing here, or that lack parent rows.
	lacks []string
	// skippedColumns says that an audit did not compare every column.
	skippedColumns bool

	ddl                        ddlProgress
	text                       text
	inTransaction, startedOver bool
	// ranWithin has the notes that come true when the transaction commits.
	ranWithin report.Faults
}

// Run applies a data bundle or compares an audit. Unless it is a dry run, or the
// file is damaged, or the database failed, it writes a receipt.
func Run(ctx context.Context, job *Job) Result {
	m := job.File.Manifest
	r := &run{Job: job, manifest: m, result: Result{File: m.Summary(report.Rejected)}}
	job.ImportOptions = job.NarrowToFile(&r.result.File)
	job.Preview = cmp.Or(job.Preview, new(Preview))
	catalog, err := job.DB.Catalog(ctx)
	if err == nil {
		r.ledger, err = r.readLedger(ctx, catalog)
	}
	if err == nil && m.Kind == bundle.Data {
		catalog, err = r.recoverDDL(ctx, catalog)
	}
	if err == nil {
		if r.result.Position = r.ledger.Position; m.Kind == bundle.Audit {
			err = r.audit(ctx, catalog)
		} else {
			err = r.apply(ctx, catalog)
		}
	}
	if job.DryRun {
		err = r.endPreview(ctx, err)
	}
	if errors.Is(ctx.Err(), context.Canceled) && err != nil {
		err = report.New(report.Cancelled)
	}
	r.result.Faults = report.FaultsOf(err)
	for _, sql := range slices.Sorted(maps.Keys(r.ddl.failures)) {
		r.note(r.ddl.failures[sql])
	}
	// A stick may carry every bundle there ever was; only the last needs its receipt again.
	old := r.result.Outcome == report.AlreadyApplied && r.result.Position.ID != m.ID
	if class := report.ClassOf(err); !job.DryRun && !old && (err == nil || class >= report.Untrusted && class <= report.Refused) {
		if err := r.writeReceipt(ctx); err != nil {
			r.result.Notes = append(r.result.Notes, report.New(report.NoReceipt, "local", err.Error()))
		}
	}
	return r.result
}

func (r *run) tables() []*schema.Table {
	tables := make([]*schema.Table, len(r.manifest.Tables))
	for i := range tables {
		tables[i] = &r.manifest.Tables[i].Table
	}
	return tables
}

func (r *run) public() callback.Import {
	return callback.Import{Sender: r.manifest.Sender, Feed: r.manifest.Feed, Receiver: r.manifest.Receiver, DryRun: r.DryRun, DB: r.DB}
}

func (r *run) makePlan(catalog *schema.Catalog, allowChange bool) (err error) {
	m := r.manifest
	in := resolver.Incoming{Sender: m.Sender, Sent: r.tables(), Accept: r.Accept, Owns: r.Owns(m.Sender),
		Returning: r.Returning, FilledByOthers: r.ledger.FilledByOthers, Known: r.known, AllowChange: allowChange,
		SetAside: sqlgen.Map(r.text.views, func(view schema.View) string { return view.Name.String() })}
	if err := resolver.Allowed(m.Sender, r.Accept, in.Sent); err != nil {
		return err
	}
	if r.pipelines, in.Sent, err = merge.Pipelines(in, sqlgen.Map(m.Tables, func(t bundle.Table) string { return t.Timestamp })); err != nil {
		return err
	}
	in.Accept = merge.NameTargets(new(r.public()), r.Hooks, in)
	r.plan, err = merge.Plan(new(r.public()), r.Hooks, in, catalog)
	for i := 0; i < len(m.Tables) && err == nil; i++ {
		if mapping := r.plan.Tables[i]; mapping.Origins != nil && mapping.TargetName(m.Tables[i].Timestamp) == "" {
			return m.Fault(report.NeedsStamp, "table", m.Tables[i].Name.String())
		}
	}
	return err
}

func (r *run) apply(ctx context.Context, catalog *schema.Catalog) error {
	m, at := r.manifest, r.ledger.Position
	if seen, err := r.ledger.Has(ctx, m.ID); err != nil {
		return err
	} else if seen {
		r.result.Outcome, r.result.Tables = report.AlreadyApplied, nil
		return nil
	}
	if err := resolver.Allowed(m.Sender, r.Accept, r.tables()); err != nil {
		return err
	}
	if fault := m.AppliesAt(at); fault != nil {
		return fault
	}
	if fault := m.CheckNewer(at, r.ledger.GetCreated()); fault != nil {
		return fault
	}
	if m.Restarts(at) && r.Adopt == "" {
		return m.Fault(report.NeedsAdopt)
	}
	if err := r.Approval.CheckShown(&r.result.File); err != nil {
		return err
	}
	if err := r.mayBegin(); err != nil {
		return err
	}
	if err := r.chooseText(ctx); err != nil {
		return err
	}
	if r.hasRows() {
		return r.resume(ctx)
	}
	if r.Preview.skippedSQL {
		return r.leaveUntried()
	}
	if err := r.recall(ctx, catalog); err != nil {
		return err
	}
	catalog, err := r.beforePlan(ctx, catalog)
	if err != nil {
		return err
	} else if catalog == nil {
		return r.leaveUntried()
	}
	d := r.DB.Dialect()
	if err := r.makePlan(catalog, r.AllowSchemaChange); err != nil {
		return err
	}
	if err := r.ledger.Claim(r.plan, r.Owns, r.mayTakeOver); err != nil {
		return err
	}
	if err := cmp.Or(r.checkWhole(), r.checkReturningTables()); err != nil {
		return err
	}
	r.noteSkippedPrunes()
	if err := r.explainBlocked(ctx, catalog, nil); err != nil {
		return err
	}
	if err := r.planPartitions(ctx); err != nil {
		return err
	}
	r.planSequences()
	ddl := r.planDDL()
	if err := r.Approval.CheckSQL(&r.result.File, ddl.All()); err != nil {
		return err
	}
	if err := r.mayWrite(ddl); err != nil {
		return err
	}
	if r.DryRun {
		r.result.SQL = slices.Concat(r.result.SQL, ddl.All(), r.partitionDDL())
		if !d.Traits().TransactionalDDL && r.defines(ddl) || len(ddl.Early) > 0 || r.Preview.isIncomplete() {
			return r.previewWithoutDDL(ctx)
		}
		r.previewedMemory = r.plan.Memory
		r.listAfter()
	}
	if r.inTransaction && len(ddl.Early) > 0 {
		return r.startOver(ctx, ddl.Early)
	}
	counts, err := r.write(ctx, ddl)
	if err != nil {
		r.undoDDL(ctx, ddl)
		r.requestParents(report.FaultsOf(err))
		return r.mayRefuse(r.explainBlocked(ctx, catalog, err))
	}
	if r.DryRun {
		err = r.finish(ctx)
	} else {
		err = r.conclude(ctx, ddl.After)
	}
	if err != nil {
		r.undoDDL(ctx, ddl)
		return err
	}
	r.result.Tables, r.result.Notes = counts, append(r.result.Notes, r.plan.Notes...)
	return r.succeed(nil)
}

// defines reports whether the structure changes before the rows come.
func (r *run) defines(ddl merge.DDL) bool { return len(ddl.Before)+len(r.partitionDDL()) > 0 }

// checkWhole refuses to make a table out of its changes alone, as when it was dropped here.
func (r *run) checkWhole() error {
	var faults report.Faults
	for i, mapping := range r.plan.Tables {
		if name := mapping.Source.Name.String(); (mapping.Create || mapping.Moved) && !r.manifest.Tables[i].Whole && !r.Preview.lacksRows(mapping) {
			r.lacks = append(r.lacks, name)
			faults.Add(r.manifest.Fault(report.OnlyChanges, "table", name))
		}
	}
	return faults.Err()
}

// write changes the structure and merges the rows, and leaves the transaction open.
func (r *run) write(ctx context.Context, ddl merge.DDL) (counts []report.Table, err error) {
	begin := func() error { return r.begin(ctx) }
	define := func() error {
		if !r.defines(ddl) {
			return r.setUpSequences(ctx)
		}
		if err := r.runScripts(ctx, &r.text.before); err != nil {
			return err
		}
		if err := r.setViewsAside(ctx); err != nil {
			return err
		}
		if err := r.runDDL(ctx, ddl); err != nil {
			return err
		}
		if err := r.makePartitions(ctx); err != nil {
			return err
		}
		catalog, err := r.DB.Catalog(ctx)
		if err != nil {
			return err
		}
		r.plan.Rebind(catalog)
		return r.setUpSequences(ctx)
	}
	steps := []func() error{begin, define, func() (err error) {
		// Scripts that only change rows wait for the transaction, unless DDL would come first.
		if err = r.runScripts(ctx, &r.text.before); err == nil {
			counts, err = merge.Run(ctx, r.mergeJob())
		}
		if err == nil {
			err = r.Approval.CheckCommit(&r.result.File, counts, countDeleted)
		}
		return err
	}}
	if !r.DB.Dialect().Traits().TransactionalDDL {
		slices.Reverse(steps[:2])
	}
	if err := engine.ExecAll(ctx, r.DB, ddl.Early...); err != nil {
		return nil, err
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return nil, err
		}
	}
	if err := r.ledger.RecordRestoredClaims(ctx, r.manifest, r.plan.Memory); err != nil {
		return nil, err
	}
	if err := r.recordUnadoptedTables(ctx); err != nil || r.DryRun {
		return counts, err
	}
	return counts, merge.Advance(ctx, r.DB, r.plan, counts)
}

func (r *run) mergeJob() *merge.Job {
	m, at := r.manifest, r.ledger.Position
	job := &merge.Job{Import: r.public(), Local: r.Accept.LocalSQL,
		Plan: r.plan, Hooks: r.Hooks, Scratch: r.State.Dir, AllowMassDelete: r.AllowMassDelete, Progress: r.Progress}
	for i, mapping := range r.plan.Tables {
		t := &m.Tables[i]
		input := merge.Input{Rows: r.pipelines[i].Stream(schema.Ahead(r.File.Batches(t, bundle.Rows))), RowCount: t.Count(bundle.Rows), Timestamp: r.pipelines[i].Name(t.Timestamp),
			Seen: r.File.Batches(t, bundle.Seen)}
		// Where the newer version wins, the sender leaves out the rows that it has from here, and deletes rows that it never sent.
		newer := mapping.Origins != nil
		prunes := (t.Whole && mapping.Rules.Replace || r.isPruneRequested(i)) && r.canPrune(i)
		input.Prune, input.PruneReceived = prunes && !newer, prunes && newer && !mapping.Create
		switch departed := r.File.Batches(t, bundle.Departed); {
		case !mapping.Deletes || t.Count(bundle.Departed) == 0:
		case at.Epoch == m.Epoch:
			input.Departed = departedAfter(at.Number, departed)
		case newer:
			input.Departed = departed
		}
		input.Whole = t.Whole
		job.Inputs = append(job.Inputs, input)
	}
	job.Stream = r.describeStream()
	return job
}

// departedAfter leaves out the deletes that the receiver has had already. Their keys may be its own by now.
func departedAfter(position int64, keys schema.Stream) schema.Stream {
	return func(yield func(*schema.Batch, error) bool) {
		for b, err := range keys {
			if err == nil {
				numbers := b.Columns[len(b.Columns)-1].Words
				b.Keep(slices.DeleteFunc(schema.Sequence(b.Len()), func(row int) bool { return numbers[row] <= position }))
			}
			if !yield(b, err) {
				return
			}
		}
	}
}
