package merge

import (
	"context"
	"slices"
	"strings"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/resolver"
	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

func appendNew(statements, more []string) []string {
	for _, sql := range more {
		if !slices.Contains(statements, sql) {
			statements = append(statements, sql)
		}
	}
	return statements
}

// planAlterations adds the changes to the tables that exist, which come before any new table or column.
func (ddl *DDL) planAlterations(d sqlgen.Dialect, plan *resolver.Plan) {
	var changes []Step
	for _, a := range plan.Alterations {
		altering := d.Alter(a)
		ddl.Early = appendNew(ddl.Early, altering.Early)
		for i, sql := range altering.Unlink {
			effect := &Effect{Table: a.Table.Name, Absent: true, ForeignKey: &a.DropForeignKeys[i]}
			ddl.Before = append(ddl.Before, Step{SQL: sql, Effect: effect})
		}
		changes = append(changes, newAlterationSteps(d, a, altering.Statements)...)
		for i := range a.Columns {
			if c := &a.Columns[i]; a.Was(c).Type.Labels == nil {
				ddl.required = appendNew(ddl.required, d.Requires(a.Table, c, plan.Catalog))
			}
		}
	}
	ddl.Before = append(ddl.Before, changes...)
	for _, rename := range plan.Renames {
		ddl.Before = append(ddl.Before, newRenameStep(d, rename))
	}
	for _, m := range plan.Tables {
		if m.Referred.Name != "" {
			step := newIndexStep(d, m.Target, m.Referred)
			step.Restores = true
			ddl.Before = append(ddl.Before, step)
		}
	}
	for _, link := range plan.Links {
		step := newForeignKeyStep(d, link.Child, link.ForeignKey)
		step.Restores = true
		ddl.Before = append(ddl.Before, step)
	}
}

// extended returns a table as it will be, which decides the types of its new columns.
func extended(m *resolver.Mapping) *schema.Table {
	t := m.Target.Clone()
	if t.Columns, t.Indexes = append(t.Columns, m.Add...), append(t.Indexes, m.Indexes...); m.LateKey != nil {
		t.Indexes = append(t.Indexes, schema.Index{Columns: m.Key, Unique: true})
	}
	t.Indexes = slices.DeleteFunc(t.Indexes, func(x schema.Index) bool { return !t.Has(x.Columns...) })
	return t
}

// planLate adds the DDL for a table's new indexes, and for a key that has to wait for the rows.
func (ddl *DDL) planLate(d sqlgen.Dialect, t *schema.Table, m *resolver.Mapping) {
	var late []Step
	switch {
	case m.LateKey == nil:
	case !d.Traits().AddsConstraints:
		late = NewRepeatableSteps("-- " + d.Table(t.Name) + " is rebuilt once more, with " + sqlgen.PrimaryKey(d, m.Key))
	default:
		late = newKeySteps(d, t, m.Key, m.LateKey.Interim)
		if m.LateKey.Interim.Name != "" {
			ddl.Before = append(ddl.Before, newIndexStep(d, t, m.LateKey.Interim))
		}
		ddl.planFormerKey(d, t, m.LateKey)
	}
	for _, index := range m.Indexes {
		late = append(late, newIndexStep(d, t, index))
	}
	if d.Traits().TransactionalDDL {
		ddl.Within = append(ddl.Within, ListSQL(late)...)
	} else {
		ddl.After = append(ddl.After, late...)
	}
}

// newKeySteps returns the steps that give a table a primary key, if there is one, in place of an interim index, if that has a name.
func newKeySteps(d sqlgen.Dialect, t *schema.Table, key []string, interim schema.Index) []Step {
	a := &sqlgen.Alteration{Table: t, AddKey: key}
	if interim.Name != "" {
		a.DropIndexes = []schema.Index{interim}
	}
	steps := newAlterationSteps(d, a, d.Alter(a).Statements)
	for i := range steps {
		steps[i].Restores = true
	}
	return steps
}

// planFormerKey adds the steps that take a change of key back if the rows never come.
func (ddl *DDL) planFormerKey(d sqlgen.Dialect, t *schema.Table, key *resolver.LateKey) {
	// The interim index may not exist by then, so a statement of its own drops it.
	ddl.formerKeys = append(ddl.formerKeys, newKeySteps(d, t, nil, key.Interim)...)
	if !key.LosesColumn {
		ddl.formerKeys = append(ddl.formerKeys, newKeySteps(d, t, key.Dropped, schema.Index{})...)
	}
}

// fillKeys gives the rows that are here the values of their new key columns, so that they keep their own columns and their children.
func (m *merger) fillKeys(ctx context.Context) error {
	for _, t := range m.tables {
		if t.mapping.LateKey != nil {
			if err := m.fillKey(ctx, t, t.mapping.LateKey); err != nil {
				return inTable(t, err)
			}
		}
	}
	return nil
}

func (m *merger) fillKey(ctx context.Context, t *table, key *resolver.LateKey) error {
	if key.Former != nil && t.sql.Staged != nil {
		if _, err := m.DB.Exec(ctx, t.sql.FillKey(key.Former, key.Added)); err != nil {
			return err
		}
	}
	keyless, err := engine.Number(ctx, m.DB, t.sql.CountKeyless())
	if err != nil || keyless == 0 {
		return err
	}
	if t.Prune && t.mapping.SiteColumn == "" {
		held, err := engine.Number(ctx, m.DB, t.sql.CountHeld())
		if err != nil {
			return err
		}
		if !m.AllowMassDelete && report.IsMassDelete(keyless, held) {
			return report.New(report.MassPrune, "table", t.name(), "gone", report.Number(keyless), "held", report.Number(held))
		}
		if t.keyless, err = m.DB.Exec(ctx, t.sql.DeleteKeyless(t.children)); err != nil || t.keyless == keyless {
			return err
		}
	}
	return report.New(report.KeyUnfilled, "table", t.name(), "sender", m.Sender, "count", report.Number(keyless-t.keyless), "key", strings.Join(t.sql.Key, ", "))
}

// completeAltered adds the keys and indexes that had to wait for the rows. An index that
// cannot be made, as when the receiver's own rows are not unique, does not stop them.
func (m *merger) completeAltered(ctx context.Context) error {
	for _, t := range m.tables {
		if t.mapping.LateKey != nil {
			steps := newKeySteps(m.dialect, t.sql.Target, t.mapping.Key, t.mapping.LateKey.Interim)
			if err := engine.ExecAll(ctx, m.DB, ListSQL(steps)...); err != nil {
				return inTable(t, err)
			}
		}
		for _, index := range t.mapping.Indexes {
			sql := sqlgen.AddIndex(m.dialect, t.sql.Target, index)
			if failure := engine.ExecAll(ctx, m.DB, savepoint, sql); failure != nil {
				if engine.ExecAll(ctx, m.DB, undoToHere) != nil {
					return failure
				}
				m.Plan.Notes.Append(report.New(report.LateIndex, "local", sql+": "+failure.Error()))
			}
			if err := m.releaseSavepoint(ctx, savepoint); err != nil {
				return err
			}
		}
	}
	return nil
}
