package merge

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/synch4go/synch/callback"
	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

// step is one statement on a target. It writes a range of the rows of a scratch table.
type step struct {
	table *table
	rows  *schema.Table
	sql   func(sqlgen.SerialRange) string
}

var allRows sqlgen.SerialRange

// writeTables writes parents before children, and deletes them after. Once rows are refused, it only looks for more.
func (m *merger) writeTables(ctx context.Context, tables []*table) (err error) {
	if err := m.refuseHiddenChildren(ctx, tables); err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, m.resumeClock(ctx, tables)) }()
	groups := m.groupTables(tables)
	var refusals report.Faults
	for _, g := range groups {
		m.faults, m.isRefused = nil, len(refusals) > 0
		if err := m.upsert(ctx, g); err != nil && !m.isRefused {
			return report.InTable(err, g.tables[0].name())
		} else if err != nil {
			break
		}
		for _, t := range g.tables {
			t.hasRefusedRows = len(m.faults) > 0 || slices.ContainsFunc(t.sql.Target.ForeignKeys, m.hasRefusedParent)
		}
		if refusals.Add(m.faults...); refusals.Full() {
			break
		}
	}
	m.faults, m.isRefused = refusals, false
	for _, g := range slices.Backward(groups) {
		if len(m.faults) > 0 || g.writesAtOnce {
			continue
		}
		steps, err := m.prepareDeletes(ctx, g)
		if err == nil && len(m.faults) == 0 {
			err = m.run(ctx, g, steps)
		}
		if err != nil {
			return report.InTable(err, g.tables[0].name())
		}
	}
	return m.faults.Err()
}

// upserts returns a table's update and insert. Updating first frees the unique values
// that inserts may need, but a row cannot be updated to refer to one that is yet to come.
func (m *merger) upserts(t *table, insertFirst, recheck bool) (steps []step) {
	if t.sql.Changed == nil {
		return nil
	}
	if t.public.Counts.Updated > 0 || recheck {
		steps = append(steps, m.rewritten(t, callback.Update, t.sql.Changed, t.sql.Update))
	}
	if t.public.Counts.Inserted > 0 || recheck {
		// An insert rule would find none of its rows if the query left out those that the table has.
		hasRule := slices.ContainsFunc(m.triggers[t.sql.Target.Name], func(trigger engine.Trigger) bool { return trigger.IsInsertRule })
		recheck = recheck || m.triggers != nil && !hasRule
		insert := func(rows sqlgen.SerialRange) string { return t.sql.Insert(rows, recheck) }
		steps = append(steps, m.rewritten(t, callback.Insert, t.sql.Changed, insert))
	}
	if insertFirst {
		slices.Reverse(steps)
	}
	return steps
}

// upsert writes a group's changed rows. It adds refusals to the merger's faults, and returns only other errors.
func (m *merger) upsert(ctx context.Context, g group) error {
	var steps []step
	for _, t := range g.tables {
		if !t.writes() {
			continue
		}
		if err := m.freeUnique(ctx, g, t); err != nil {
			return err
		}
		if err := m.respell(ctx, t); err != nil {
			return err
		}
		steps = append(steps, m.upserts(t, g.isCyclic && m.enforcesCycles(), false)...)
	}
	if len(m.faults) > 0 {
		return nil
	}
	if err := m.checkGroupParents(ctx, g, false); err != nil {
		return err
	}
	if g.writesAtOnce {
		deletes, err := m.prepareDeletes(ctx, g)
		if err != nil {
			return err
		}
		steps = append(steps, deletes...)
	}
	if err := m.run(ctx, g, steps); err != nil || len(m.faults) > 0 || m.isRefused {
		return err
	}
	if err := m.cascadeReassignments(ctx, g); err != nil {
		return err
	}
	return m.checkGroupParents(ctx, g, true)
}

func (m *merger) checkGroupParents(ctx context.Context, g group, written bool) error {
	for _, t := range g.tables {
		if t.writes() {
			if err := m.checkParents(ctx, g, t, written); err != nil {
				return err
			}
		}
	}
	return nil
}

// respell changes keys such as k to K with foreign keys off, which would refuse that although the children still match.
func (m *merger) respell(ctx context.Context, t *table) error {
	if m.traits.Keys.Off == "" || t.public.Counts.Updated == 0 || len(t.children) == 0 || len(t.sql.FoldingKey()) == 0 {
		return nil
	}
	return m.suspended(ctx, m.traits.Keys, func() error {
		_, err := m.write(ctx, engine.TableWrite{Table: t.sql.Target, SQL: t.sql.Respell()})
		return inTable(t, err)
	})
}

// prepareDeletes checks the group's deletes, and returns their steps.
func (m *merger) prepareDeletes(ctx context.Context, g group) (steps []step, err error) {
	for _, t := range slices.Backward(g.tables) {
		if t.public.Counts.Deleted == 0 {
			continue
		}
		if err := m.checkChildren(ctx, g, t); err != nil {
			return nil, err
		}
		steps = append(steps, m.deletion(t, t.sql.Gone))
	}
	return steps, nil
}

func (m *merger) deletion(t *table, keys *schema.Table) step {
	return m.rewritten(t, callback.Delete, keys, func(rows sqlgen.SerialRange) string { return t.sql.Delete(keys, rows) })
}

// enforcesCycles reports whether foreign keys stay in force while a cycle is written.
func (m *merger) enforcesCycles() bool { return m.traits.EnforcesKeys && m.traits.Keys.Off == "" }

// getKeySwitch returns what turns foreign keys off for a group: for a cycle, or
// after a refusal, when missing parents would hide what else is wrong with a row.
func (m *merger) getKeySwitch(g group) sqlgen.Switch {
	if g.isCyclic || m.isRefused || len(m.faults) > 0 {
		return m.traits.Keys
	}
	return sqlgen.Switch{}
}

// run executes a group's steps, in the way that the engine has for cycles if it is one.
// If the group has faults already, it only looks for rejected rows.
func (m *merger) run(ctx context.Context, g group, steps []step) error {
	steps = slices.DeleteFunc(steps, func(s step) bool { return s.sql(allRows) == "" })
	if len(steps) == 0 {
		return nil
	}
	isRefused := m.isRefused || len(m.faults) > 0
	if len(steps) > 1 && g.lacksStatementOrder() && m.traits.CombinesWrites && !isRefused {
		return m.executeCombined(ctx, steps)
	}
	keySwitch := m.getKeySwitch(g)
	if g.isCyclic && !isRefused {
		keySwitch = cmp.Or(keySwitch, m.traits.Deferral)
	}
	return m.suspended(ctx, keySwitch, func() error {
		for _, s := range steps {
			if err := m.execute(ctx, s, isRefused || g.isCyclic && m.enforcesCycles()); err != nil {
				return err
			}
		}
		return nil
	})
}

// write executes writes as one statement. All of the merge's writes to a target go through it.
func (m *merger) write(ctx context.Context, writes ...engine.TableWrite) (rowCount int64, err error) {
	clauseWriter, overridesTriggers := m.DB.(engine.ConflictClauseWriter)
	switch {
	case m.monitor != nil:
		rowCount, err = m.monitor.Write(ctx, writes)
	case overridesTriggers && writes[0].Table.ResolvesConflicts && writes[0].Table.HasTriggers:
		rowCount, err = clauseWriter.WriteWithConflictClauses(ctx, writes[0])
	case len(writes) == 1:
		rowCount, err = m.DB.Exec(ctx, writes[0].SQL)
	default:
		rowCount, err = m.DB.Exec(ctx, sqlgen.Combine(sqlgen.Map(writes, func(w engine.TableWrite) string { return w.SQL })))
	}
	return rowCount, m.attributeToTriggers(err, writes)
}

// attributeToTriggers turns the failure of a generated statement into a refusal that names the triggers which it fired.
func (m *merger) attributeToTriggers(err error, writes []engine.TableWrite) error {
	fault, isFault := errors.AsType[*report.Fault](err)
	if !isFault || fault.Code != report.BadStatement || m.Hooks.ImportSQL.Registered(m.Feed) {
		return err
	}
	var faults report.Faults
	for _, w := range writes {
		if triggers := m.triggers[w.Table.Name]; triggers != nil {
			names := sqlgen.Map(triggers, func(trigger engine.Trigger) string { return trigger.Name })
			faults.Add(report.New(report.TriggerFailed, "table", w.Table.Name.String(), "trigger", strings.Join(names, ", "), "local", fault.Local))
		}
	}
	return cmp.Or(faults.Err(), err)
}

// restoreConstraints recreates the dropped indexes, after it has refused the children that lost their parent's value.
func (m *merger) restoreConstraints(ctx context.Context, tables []*table) error {
	for _, t := range tables {
		if err := m.checkDangling(ctx, t); err != nil {
			return err
		}
	}
	for _, t := range slices.Backward(tables) {
		if len(m.faults) > 0 {
			break
		}
		if err := inTable(t, engine.ExecAll(ctx, m.DB, t.restore...)); err != nil {
			return err
		}
	}
	return m.faults.Err()
}
