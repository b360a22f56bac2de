package importer

import (
	"context"
	"slices"

	"github.com/synch4go/synch/bundle"
	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/internal/merge"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/schema"
)

// recall reads what the stream has applied of the sender's structure. If scripts will open the
// transaction before the plan is made, it runs now what has to commit ahead of that.
func (r *run) recall(ctx context.Context, catalog *schema.Catalog) (err error) {
	if r.known, err = r.ledger.Memory(ctx); err != nil {
		return err
	}
	if planned := len(r.text.before) > 0 && !r.DryRun && r.makePlan(catalog, false) == nil; planned {
		return engine.ExecAll(ctx, r.DB, r.planDDL().Early...)
	}
	return nil
}

// explainBlocked returns a refusal as it is, unless a change that needs the operator's word is in the way.
// Then it says so first, and shows the DDL that would run. With no refusal, it looks for what stops every bundle.
func (r *run) explainBlocked(ctx context.Context, catalog *schema.Catalog, refusal error) (err error) {
	faults := report.FaultsOf(refusal)
	if report.ClassOf(refusal) == report.Refused {
		// A column that could not be widened explains a value that does not fit.
		r.result.Notes = append(r.result.Notes, slices.DeleteFunc(slices.Clone(r.plan.Notes), func(note *report.Fault) bool { return note.Code != report.NotFollowed })...)
	}
	blocked := r.plan.Blocked(r.manifest.Sender, faults)
	if blocked == nil {
		return refusal
	}
	d := r.DB.Dialect()
	if refusal != nil && !d.Traits().TransactionalDDL {
		if catalog, err = r.DB.Catalog(ctx); err != nil {
			return err
		}
	}
	if err := r.makePlan(catalog, true); err != nil {
		return err
	}
	r.result.SQL, r.result.Notes = r.planDDL().All(), nil
	blocked.Add(faults...)
	return blocked
}

func (r *run) planDDL() merge.DDL {
	return merge.PlanDDL(r.DB.Dialect(), r.plan, func(table int) int64 { return r.manifest.Tables[table].Count(bundle.Rows) })
}
