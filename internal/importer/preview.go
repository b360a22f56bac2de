package importer

import (
	"context"
	"maps"
	"slices"

	"github.com/synch4go/synch/bundle"
	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/internal/ledger"
	"github.com/synch4go/synch/internal/merge"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/resolver"
	"github.com/synch4go/synch/rules"
	"github.com/synch4go/synch/schema"
)

// Preview lets the dry runs of a stream's files share one connection and one transaction,
// so that each sees what the earlier ones would have changed. Its zero value is ready for use.
type Preview struct {
	// Aborted says that a file has failed partway, so that the transaction no longer shows just the files before it.
	Aborted bool

	ledger        *ledger.Ledger
	inTransaction bool
	// uncompared has the tables that lack the rows of an earlier bundle, because its DDL could not be tried.
	uncompared map[schema.Name]bool
	// skippedSQL says that SQL which may change any table could not be tried.
	skippedSQL bool
	// listed has the statements and the notes that were shown for the tables in uncompared.
	listed map[string]bool
}

func (p *Preview) isIncomplete() bool { return p.skippedSQL || len(p.uncompared) > 0 }

// lacksRows reports whether a table lacks the rows of an earlier bundle, under its present name or a former one.
func (p *Preview) lacksRows(m *resolver.Mapping) bool {
	wasUncompared := func(name string) bool { return p.uncompared[schema.Name{Schema: m.Target.Name.Schema, Table: name}] }
	return p.uncompared[m.Target.Name] || slices.ContainsFunc(m.Source.Was, wasUncompared)
}

// readLedger returns the ledger as the dry runs so far would have left it.
func (r *run) readLedger(ctx context.Context, catalog *schema.Catalog) (_ *ledger.Ledger, err error) {
	if r.Preview.ledger == nil {
		r.Preview.ledger, err = ledger.Read(ctx, r.DB, catalog, r.manifest.Stream)
	}
	return r.Preview.ledger, err
}

// endPreview readies the transaction and the ledger for the stream's next file.
func (r *run) endPreview(ctx context.Context, err error) error {
	outcome := r.result.Outcome
	if outcome == report.Rejected {
		r.Preview.Aborted = r.inTransaction || report.ClassOf(err) == report.Failure
		return err
	}
	var failure error
	if reuser, ok := r.DB.(engine.TransactionReuser); ok && r.inTransaction {
		failure = reuser.ResetTransaction(ctx)
	}
	if failure == nil && outcome == report.Planned && r.manifest.Kind == bundle.Data {
		failure = r.ledger.RecordInMemory(ctx, r.manifest, r.previewedMemory)
	}
	if failure != nil {
		r.result.Outcome, r.Preview.Aborted = report.Rejected, true
		return failure
	}
	return err
}

// leaveUntried ends a dry run that could go on only by running SQL that cannot be undone.
func (r *run) leaveUntried() error {
	r.Preview.skippedSQL = true
	for i := range r.result.Tables {
		r.result.Tables[i].Uncompared = true
	}
	r.listAfter()
	r.note(report.New(report.NotChecked))
	return r.succeed(r.File.Verify())
}

// previewWithoutDDL ends a dry run whose DDL, or that of an earlier bundle, cannot be undone.
// It merges the tables which that cannot affect, and marks the others as not compared.
func (r *run) previewWithoutDDL(ctx context.Context) error {
	affected := r.findAffectedTables()
	job := r.mergeJob()
	inputs, partial := job.Inputs, *r.plan
	job.Plan, job.Inputs, partial.Tables, partial.Notes = &partial, nil, nil, nil
	r.previewedMemory = resolver.Memory{}
	maps.Copy(r.previewedMemory, r.known)
	var compared []int
	for i, mapping := range r.plan.Tables {
		if affected[mapping.Target.Name] {
			r.estimateCounts(&r.result.Tables[i], mapping)
			continue
		}
		compared = append(compared, i)
		partial.Tables, job.Inputs = append(partial.Tables, mapping), append(job.Inputs, inputs[i])
		name := mapping.Source.Name.String()
		r.previewedMemory[name] = r.plan.Memory[name]
	}
	if len(compared) > 0 {
		if err := r.begin(ctx); err != nil {
			return err
		}
		counts, err := merge.Run(ctx, job)
		if err != nil {
			return err
		}
		for i, index := range compared {
			r.result.Tables[index] = counts[i]
		}
	}
	r.reportOnce(slices.Concat(r.plan.Notes, partial.Notes))
	r.listAfter()
	r.Preview.skippedSQL = len(r.text.after) > 0
	if len(compared) == len(r.plan.Tables) {
		return r.succeed(nil)
	}
	r.note(report.New(report.NotChecked))
	return r.succeed(r.File.Verify())
}

// estimateCounts fills in what is known of a table without a merge: a new one gets all its rows, unless something may drop them.
func (r *run) estimateCounts(counts *report.Table, m *resolver.Mapping) {
	counts.Name, counts.Created = m.Target.Name.String(), m.Create && !r.Preview.lacksRows(m)
	if counts.Created && m.Rules.BeforeMerge == "" && !r.mayRunAnySQL() {
		counts.Inserted = counts.Rows
	} else {
		counts.Uncompared = true
	}
	if r.Preview.uncompared == nil {
		r.Preview.uncompared = map[schema.Name]bool{}
	}
	r.Preview.uncompared[m.Target.Name] = true
}

// reportOnce adds the notes, and keeps the statements, that were not shown for an earlier bundle. Its DDL is planned again with this one's.
func (r *run) reportOnce(notes report.Faults) {
	if r.Preview.listed == nil {
		r.Preview.listed = map[string]bool{}
	}
	isRepeated := func(text string) bool {
		wasListed := r.Preview.listed[text]
		r.Preview.listed[text] = true
		return wasListed
	}
	r.result.SQL = slices.DeleteFunc(r.result.SQL, isRepeated)
	r.result.Notes.Append(slices.DeleteFunc(notes, func(note *report.Fault) bool { return isRepeated(note.Message()) })...)
}

// mayRunAnySQL reports whether the merge runs SQL or callbacks that may use any table.
func (r *run) mayRunAnySQL() bool {
	return r.Accept.LocalSQL != rules.LocalSQL{} || r.Hooks.InImport(r.manifest.Feed)
}

// findAffectedTables returns the tables whose merge depends on DDL that has not run: those that it
// changes, those that lack earlier rows, and the bundle's tables that foreign keys join to them.
func (r *run) findAffectedTables() map[schema.Name]bool {
	affected := map[schema.Name]bool{}
	maps.Copy(affected, r.Preview.uncompared)
	for _, a := range r.plan.Alterations {
		affected[a.Table.Name] = true
	}
	for _, rename := range r.plan.Renames {
		affected[rename.Table] = true
	}
	inBundle := map[schema.Name]bool{}
	tables := slices.Clone(r.plan.Catalog.Tables)
	for _, m := range r.plan.Tables {
		name := m.Target.Name
		isRepartitioned := slices.ContainsFunc(r.text.partitions, func(work partitions) bool { return work.table == name.String() })
		needsDDL := m.Create || m.Rekeyed || m.NewOrigins || len(m.Add) > 0 || m.Was != schema.Name{} || isRepartitioned
		if needsDDL || r.Preview.lacksRows(m) || r.mayRunAnySQL() || m.Rules.LocalSQL != (rules.LocalSQL{}) {
			affected[name] = true
		}
		inBundle[name], tables = true, append(tables, m.Target)
	}
	neighbours := map[schema.Name][]schema.Name{}
	for _, t := range tables {
		for _, fk := range t.ForeignKeys {
			neighbours[t.Name] = append(neighbours[t.Name], fk.Parent)
			neighbours[fk.Parent] = append(neighbours[fk.Parent], t.Name)
		}
	}
	queue := slices.Collect(maps.Keys(affected))
	for i := 0; i < len(queue); i++ {
		for _, name := range neighbours[queue[i]] {
			if inBundle[name] && !affected[name] {
				affected[name], queue = true, append(queue, name)
			}
		}
	}
	return affected
}
