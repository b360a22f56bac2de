package importer

import (
	"context"
	"slices"
	"strings"

	"github.com/synch4go/synch/bundle"
	"github.com/synch4go/synch/internal/merge"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

// among returns a set's rows of the stream.
func among(s *schema.RowSet, rows schema.Stream) schema.Stream {
	return schema.Produce(func(emit func(*schema.Batch) error) error {
		var first int64
		for b, err := range rows {
			if err != nil {
				return err
			}
			size := b.Len()
			b.Keep(slices.DeleteFunc(schema.Sequence(size), func(row int) bool { return !s.Has(first + int64(row)) }))
			if err := emit(b); err != nil {
				return err
			}
			first += int64(size)
		}
		return nil
	})
}

// audit compares the target with an audit's fingerprints, and changes nothing.
func (r *run) audit(ctx context.Context, catalog *schema.Catalog) error {
	m, at := r.manifest, r.ledger.Position
	if r.Preview.isIncomplete() && m.Audits(at) {
		return r.leaveUntried()
	}
	if err := r.makePlan(catalog, false); err != nil {
		return err
	}
	if !m.Audits(at) {
		return m.Fault(report.AuditPosition, "position", report.Number(at.Number))
	}
	if err := r.beginAudit(ctx); err != nil {
		return err
	}
	job := &merge.Job{Import: r.public(), Plan: r.plan, Progress: r.Progress}
	for i := range m.Tables {
		t := &m.Tables[i]
		job.Inputs = append(job.Inputs, merge.Input{Rows: r.File.Batches(t, bundle.Fingerprints), RowCount: t.Count(bundle.Fingerprints)})
	}
	auditor := merge.NewAuditor(job)
	var faults report.Faults
	r.repairs = make([]schema.RowSet, len(m.Tables))
	for i := range m.Tables {
		if err := r.auditTable(ctx, auditor, i, &faults); err != nil {
			r.repairs = nil
			return err
		}
	}
	switch {
	case len(faults) > 0:
		r.result.Outcome = report.Differs
	case r.skippedColumns:
		r.result.Outcome = report.PartlyMatches
	default:
		r.result.Outcome = report.Matches
	}
	return faults.Err()
}

// beginAudit opens a transaction that leaves the ledger alone, or joins that of a dry run.
func (r *run) beginAudit(ctx context.Context) error {
	if r.DryRun {
		return r.begin(ctx)
	}
	return r.DB.Begin(ctx)
}

func (r *run) auditTable(ctx context.Context, auditor *merge.Auditor, i int, faults *report.Faults) error {
	t, counts, repairs := &r.manifest.Tables[i], &r.result.Tables[i], &r.repairs[i]
	note := func(code report.Code, pairs ...string) {
		r.result.Notes.Append(report.New(code, "table", t.Name.String()).With(pairs...))
	}
	if r.plan.Tables[i].Create {
		r.lacks = append(r.lacks, t.Name.String())
	}
	audited := t.Audited()
	if len(t.Unaudited) > 0 {
		note(report.Unaudited, "column", strings.Join(t.Unaudited, ", "))
	}
	if altered := slices.DeleteFunc(r.altered(i), func(name string) bool { return !slices.Contains(audited, name) }); len(altered) > 0 {
		note(report.KeysAudited, "column", strings.Join(altered, ", "))
		audited = nil
	}
	r.skippedColumns = r.skippedColumns || len(audited) < len(t.Columns)
	var missing schema.RowSet
	extra, err := auditor.Compare(ctx, i, sqlgen.Map(audited, r.pipelines[i].Name), func(place int64, isMissing bool) {
		if repairs.Add(place); isMissing {
			missing.Add(place)
		}
	})
	if err != nil {
		return err
	}
	counts.Missing, counts.Different, counts.Extra = missing.Count(), repairs.Count()-missing.Count(), extra.Count
	counts.Unchanged = counts.Rows - repairs.Count()
	for _, key := range extra.Keys {
		note(report.RowExtra, "local", key)
	}
	if extra.Count > int64(len(extra.Keys)) {
		r.result.Notes.Append(report.NewTruncationNote(t.Name.String()))
	}
	if repairs.Count() == 0 {
		return nil
	}
	var place int64
	return schema.Each(r.File.Batches(t, bundle.Fingerprints), func(b *schema.Batch) error {
		for row := 0; row < b.Len() && !faults.Full(); row, place = row+1, place+1 {
			code := report.RowDiffers
			if missing.Has(place) {
				code = report.RowMissing
			}
			if repairs.Has(place) {
				faults.Add(report.New(code, "table", t.Name.String(), "key", b.Describe(t.Key, schema.Sequence(len(t.Key)), row)))
			}
		}
		return nil
	})
}
