package merge

import (
	"context"
	"errors"
	"slices"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

// drift counts the rows that are not as the bundle says.
type drift struct{ missing, different, undeleted int64 }

// isProvenByRowCount reports whether the table needs no second comparison, given that no trigger
// fired: no cascade could reach it, and the database wrote exactly the rows that were planned.
func (m *merger) isProvenByRowCount(t *table) bool {
	if slices.ContainsFunc(t.sql.Compared(), func(c schema.Column) bool { return c.Frozen }) {
		return false
	}
	// A program's statements may do anything, such as marking a row instead of deleting it.
	if m.Hooks.ImportSQL.Registered(m.Feed) {
		return true
	}
	counts := t.public.Counts
	return t.writtenRows == counts.Inserted+counts.Updated+counts.Deleted
}

// guarded returns a table's compared columns without the timestamp that orders versions, and that timestamp.
func guarded(t *table) (columns, stamp []schema.Column) {
	for _, c := range t.sql.Compared() {
		if c.Name == t.mapping.TargetName(t.Timestamp) {
			stamp = append(stamp, c)
		} else {
			columns = append(columns, c)
		}
	}
	return columns, stamp
}

// enforcePostcondition checks that each staged row has the sender's values and each withdrawn key is
// absent. It writes the rows that differ once more, and refuses those that still do. Pass is nil if no trigger fires.
func (m *merger) enforcePostcondition(ctx context.Context, tables []*table, pass *triggerPass) error {
	var drifted []*table
	var escalation error
	for _, t := range tables {
		if t.direct {
			continue
		}
		found, err := m.findDrift(ctx, t, pass)
		if err != nil {
			return inTable(t, err)
		}
		if found == (drift{}) {
			continue
		}
		drifted = append(drifted, t)
		if pass == nil {
			continue
		}
		// All tables escalate in one pass.
		if err := pass.checkRepairable(ctx, t, found); errors.Is(err, errEscalated) {
			escalation = err
		} else if err != nil {
			return err
		}
	}
	if drifted == nil || escalation != nil {
		return escalation
	}
	err := m.rewriteRows(ctx, drifted, pass, func(t *table) (upserts, deletes []step) {
		if t.public.Counts.Deleted > 0 {
			deletes = []step{m.deletion(t, t.sql.Gone)}
		}
		return m.upserts(t, true, true), deletes
	})
	if err != nil {
		return err
	}
	// A trigger that could not be suppressed may have changed any table again.
	return m.refuseDrift(ctx, slices.DeleteFunc(slices.Clone(tables), func(t *table) bool { return t.direct }), pass)
}

// listCheckedColumns leaves out the timestamp where the newer version wins and a trigger
// that cannot be suppressed may set it. The table of origins then keeps the sender's.
func listCheckedColumns(ctx context.Context, t *table, pass *triggerPass) (checked, tolerated []schema.Column, err error) {
	if pass == nil || t.mapping.Origins == nil {
		return t.sql.Compared(), nil, nil
	}
	privileges, err := pass.getPrivileges(ctx, t)
	if privileges.CanSuppress {
		return t.sql.Compared(), nil, err
	}
	checked, tolerated = guarded(t)
	return checked, tolerated, err
}

// findDrift fills the table's Changed with the staged rows that the target lacks or holds otherwise.
func (m *merger) findDrift(ctx context.Context, t *table, pass *triggerPass) (found drift, err error) {
	if t.public.Counts.Deleted > 0 {
		found.undeleted, err = m.countRows(ctx, t.sql.Present(t.sql.Gone))
	}
	if err != nil || t.sql.Staged == nil {
		return found, err
	}
	checked, tolerated, err := listCheckedColumns(ctx, t, pass)
	if err == nil && tolerated != nil {
		t.restampedRows, err = m.countRows(ctx, t.sql.Differing(tolerated))
	}
	if err == nil {
		err = engine.ExecAll(ctx, m.DB, sqlgen.Clear(m.dialect, t.sql.Changed))
	}
	if err == nil {
		found.different, err = m.DB.Exec(ctx, t.sql.FindChanged(checked))
	}
	if err == nil && found.different > 0 {
		found.missing, err = engine.Number(ctx, m.DB, t.sql.CountNew())
		found.different -= found.missing
	}
	return found, err
}

// rewriteRows runs the steps that repair tables, with their triggers suppressed where that is possible.
func (m *merger) rewriteRows(ctx context.Context, tables []*table, pass *triggerPass, buildSteps func(*table) (upserts, deletes []step)) error {
	var restore []string
	for _, t := range tables {
		statements, err := pass.suppressIfPermitted(ctx, t)
		if err != nil {
			return err
		}
		restore = append(restore, statements...)
	}
	groups := m.groupTables(tables)
	upserts, deletes := make([][]step, len(groups)), make([][]step, len(groups))
	for i, g := range groups {
		for _, t := range g.tables {
			tableUpserts, tableDeletes := buildSteps(t)
			upserts[i], deletes[i] = append(upserts[i], tableUpserts...), append(tableDeletes, deletes[i]...)
		}
	}
	// Deletes come first, because a row that should not be there may hold a unique value.
	for i, g := range slices.Backward(groups) {
		if err := m.run(ctx, g, deletes[i]); err != nil {
			return err
		}
	}
	for i, g := range groups {
		if err := m.run(ctx, g, upserts[i]); err != nil {
			return err
		}
	}
	if len(m.faults) > 0 {
		return m.faults
	}
	if err := engine.ExecAll(ctx, m.DB, restore...); err != nil || pass == nil {
		return err
	}
	return pass.fireDeferredTriggers(ctx)
}

// refuseDrift returns a fault for each row of the tables that is not as the bundle says.
func (m *merger) refuseDrift(ctx context.Context, tables []*table, pass *triggerPass) error {
	for _, t := range tables {
		found, err := m.findDrift(ctx, t, pass)
		if err == nil && found != (drift{}) {
			err = m.listDrift(ctx, t, found, pass)
		}
		if err != nil {
			return inTable(t, err)
		}
	}
	return m.faults.Err()
}

func (m *merger) listDrift(ctx context.Context, t *table, found drift, pass *triggerPass) (err error) {
	refuse := func(q sqlgen.Query, code report.Code, column string) error {
		return m.collect(ctx, q, func(b *schema.Batch, row int) *report.Fault {
			return report.New(code, "table", t.name(), "column", column, "key", describe(b, row, 0, t.sql.Key), "trigger", pass.nameTriggers(t))
		})
	}
	listDiffering := func(columns []schema.Column) sqlgen.Query {
		return t.sql.Differing(columns).With(m.dialect, "s", t.sql.KeyColumns())
	}
	if found.undeleted > 0 {
		err = refuse(t.sql.Present(t.sql.Gone), report.TriggerUndid, "")
	}
	if err == nil && found.missing > 0 && t.sql.Target.HasHeirs && m.Stream != nil {
		return refuse(listDiffering(nil), report.TriggerRoutesRow, "")
	}
	if err == nil && found.missing > 0 {
		return refuse(listDiffering(nil), report.TriggerUndid, "")
	}
	if err != nil || found.different == 0 {
		return err
	}
	checked, _, err := listCheckedColumns(ctx, t, pass)
	for i := 0; i < len(checked) && err == nil; i++ {
		err = refuse(listDiffering(checked[i:i+1]), report.TriggerChanged, checked[i].Name)
	}
	return err
}
