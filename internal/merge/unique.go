package merge

import (
	"context"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/synch4go/synch/callback"
	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

// freeUnique gets rows out of the way that hold a unique value which an incoming
// row wants. No row is deleted and inserted again for it: its children would go too.
func (m *merger) freeUnique(ctx context.Context, g group, t *table) error {
	if t.direct {
		return nil
	}
	canDelete := t.public.Counts.Deleted > 0
	if canDelete && len(t.sql.Target.OtherUnique) > 0 {
		canDelete = false
		if err := m.deleteChildless(ctx, t); err != nil {
			return err
		}
	}
	for _, index := range uniqueIndexes(t) {
		holders := func() string { return t.sql.MarkHolders(index) }
		if err := m.checkRepeated(ctx, t, t.sql.Changed, index.Columns, report.NotUnique); err != nil {
			return err
		}
		held, err := m.mark(ctx, t, holders)
		if err == nil && held > 0 && canDelete {
			if canDelete, err = false, m.deleteChildless(ctx, t); err == nil {
				held, err = m.mark(ctx, t, holders)
			}
		}
		if err == nil && held > 0 && m.exposesParkedValues(t) {
			held, err = m.updateInDependencyOrder(ctx, g, t, holders)
		}
		if err == nil && held > 0 {
			err = m.displace(ctx, t, index)
		}
		if err != nil {
			return err
		}
	}
	return m.freeOtherUnique(ctx, t)
}

// maxUpdateRounds limits the length of a chain of unique values that is resolved by ordering. Each round reads all changed rows.
const maxUpdateRounds = 64

// updateInDependencyOrder updates, round by round, the rows whose new unique values are free, so that
// no trigger sees a temporary value. It returns the number of rows that markHolders still marks.
func (m *merger) updateInDependencyOrder(ctx context.Context, g group, t *table, markHolders func() string) (int64, error) {
	// With its foreign keys enforced, a referenced value can change only in one statement with the children.
	canUpdate := t.sql.Update(allRows) != "" && (t.reassignments == nil || !m.enforcesCycles())
	for round := 0; ; round++ {
		held, err := m.mark(ctx, t, markHolders)
		if err != nil || held == 0 || !canUpdate || round == maxUpdateRounds {
			return held, err
		}
		statements := []string{sqlgen.Clear(m.dialect, t.sql.Marked)}
		for _, index := range uniqueIndexes(t) {
			statements = append(statements, t.sql.MarkWaiting(index))
		}
		if err := engine.ExecAll(ctx, m.DB, statements...); err != nil {
			return 0, err
		}
		update, record := t.sql.UpdateUnmarked()
		s := m.rewritten(t, callback.Update, t.sql.Changed, func(sqlgen.SerialRange) string { return update })
		var updated int64
		err = m.suspended(ctx, m.getKeySwitch(g), func() error {
			rejection, err := m.attemptStep(ctx, s, allRows)
			if err == nil && rejection == nil {
				updated, err = m.DB.Exec(ctx, record)
			}
			return err
		})
		if err != nil {
			return 0, err
		}
		canUpdate = updated > 0
	}
}

// freeOtherUnique takes away the unique indexes on expressions or on some rows, if
// updated rows get in each other's way. Only trying the update can tell.
func (m *merger) freeOtherUnique(ctx context.Context, t *table) error {
	if _, rebuilds := m.DB.(engine.Rebuilder); !rebuilds || len(t.sql.Target.OtherUnique) == 0 || t.public.Counts.Updated < 2 || t.sql.Update(allRows) == "" || len(m.faults) > 0 {
		return nil
	}
	rejection, err := m.attemptWork(ctx, t, func() error {
		if _, err := m.write(ctx, engine.TableWrite{Table: t.sql.Target, SQL: t.sql.Update(allRows)}); err != nil {
			return err
		}
		return engine.ExecAll(ctx, m.DB, undoToHere)
	})
	for _, index := range t.sql.Target.OtherUnique {
		if rejection != nil && err == nil {
			_, err = m.dropIndex(ctx, t, schema.Index{Name: index})
		}
	}
	return err
}

// dropIndex takes an index away until all tables are written, if the engine can.
func (m *merger) dropIndex(ctx context.Context, t *table, index schema.Index) (dropped bool, err error) {
	var restore []string
	if rebuilder, rebuilds := m.DB.(engine.Rebuilder); rebuilds && index.Name != "" {
		var sql string
		sql, err = rebuilder.DropIndex(ctx, t.sql.Target, index.Name)
		if sql != "" {
			restore = []string{sql}
		}
	} else if rebuilder, rebuilds := m.DB.(engine.ConstraintRebuilder); rebuilds {
		restore, err = rebuilder.DropUniqueConstraint(ctx, t.sql.Target, index.Columns)
	}
	// Each definition describes the table as it was just before the drop.
	t.restore = append(restore, t.restore...)
	return restore != nil, inTable(t, err)
}

// uniqueIndexes returns those of the target's that incoming rows alone decide, the primary key included.
func uniqueIndexes(t *table) []schema.Index {
	indexes := slices.Clone(t.sql.Target.Indexes)
	if key := t.sql.Target.Key; len(key) > 0 {
		indexes = append(indexes, schema.Index{Name: t.sql.Target.KeyName, Columns: key, Unique: true})
	}
	return slices.DeleteFunc(indexes, func(x schema.Index) bool {
		return !x.Unique || schema.Subset(t.sql.Key, x.Columns) || !schema.Subset(x.Columns, t.mapping.To)
	})
}

// deleteChildless makes now those of the table's deletes that nothing stands in the way of.
func (m *merger) deleteChildless(ctx context.Context, t *table) error {
	if err := m.lockGone(ctx, t); err != nil {
		return err
	}
	if _, err := m.mark(ctx, t, func() string { return t.sql.MarkGone(t.children) }); err != nil {
		return err
	}
	return m.execute(ctx, m.deletion(t, t.sql.Marked), false)
}

// displace takes the value from the marked rows, if this import changes or deletes them all.
func (m *merger) displace(ctx context.Context, t *table, index schema.Index) error {
	columns := strings.Join(index.Columns, ", ")
	if _, err := m.DB.Exec(ctx, t.sql.Remove(t.sql.Marked, t.sql.Changed)); err != nil {
		return err
	}
	err := m.collect(ctx, t.sql.Blocked(index), func(b *schema.Batch, row int) *report.Fault {
		return report.New(report.ValueTaken, "table", t.name(), "column", columns,
			"key", describe(b, row, 0, t.sql.Key), "value", describe(b, row, len(t.sql.Key), index.Columns))
	})
	if err != nil || len(m.faults) > 0 {
		return err
	}
	if _, err := m.mark(ctx, t, func() string { return t.sql.MarkHolders(index) }); err != nil {
		return err
	}
	methods := []func(context.Context, *table, schema.Index) (bool, error){m.park, m.dropIndex}
	// Parking is cheaper than rebuilding an index, but a trigger would see its values.
	if m.exposesParkedValues(t) {
		slices.Reverse(methods)
	}
	for _, method := range methods {
		if freed, err := method(ctx, t, index); freed || err != nil {
			return err
		}
	}
	m.faults.Add(report.New(report.CannotSwap, "table", t.name(), "column", columns))
	return nil
}

// park gives the marked rows other values for a moment, unless there are none, or a CHECK or a trigger forbids them.
func (m *merger) park(ctx context.Context, t *table, index schema.Index) (parked bool, err error) {
	column, value, err := m.parkingPlace(ctx, t, index)
	if err != nil || value == "" {
		return false, err
	}
	if err := m.hideFromHistory(ctx, t, column); err != nil {
		return false, err
	}
	ownValues, err := m.copyOwnColumns(ctx, t, column)
	if err != nil {
		return false, err
	}
	err = m.suspended(ctx, m.traits.Checks, func() error {
		return m.suspended(ctx, m.traits.Keys, func() error {
			rejection, err := m.attemptStep(ctx, step{table: t, sql: func(sqlgen.SerialRange) string { return t.sql.Park(column, value) }}, allRows)
			parked = rejection == nil
			return err
		})
	})
	if parked && m.exposesParkedValues(t) {
		t.parkedColumns = append(t.parkedColumns, column)
	}
	if parked && ownValues != nil {
		t.parkedCopies = append(t.parkedCopies, *ownValues)
	}
	return parked, err
}

// copyOwnColumns copies the marked rows' columns in which a trigger could store the temporary value of parkedColumn.
// It returns nil if there are none. A time of modification is not such a column, unless the temporary value is a time too.
func (m *merger) copyOwnColumns(ctx context.Context, t *table, parkedColumn string) (*sqlgen.Merge, error) {
	target := t.sql.Target
	isMomentParked := target.Columns[target.Position(parkedColumn)].Type.IsMoment()
	ownColumns := slices.DeleteFunc(slices.Clone(target.Columns), func(c schema.Column) bool {
		return c.Generated || slices.Contains(t.mapping.To, c.Name) || slices.Contains(t.sql.Key, c.Name) || c.Type.IsMoment() && !isMomentParked
	})
	if len(ownColumns) == 0 || !m.exposesParkedValues(t) {
		return nil, nil
	}
	copied := &sqlgen.Merge{Dialect: m.dialect, Target: target, Columns: slices.Concat(t.sql.KeyColumns(), ownColumns), Key: t.sql.Key}
	var err error
	if copied.Staged, err = m.scratch(ctx, t, "_P", copied.Columns); err != nil {
		return nil, err
	}
	return copied, engine.ExecAll(ctx, m.DB, copied.CopyRows(copied.Staged, t.sql.Marked))
}

// hasChangedOwnColumns reports whether a trigger has set the receiver's own columns in a row that held a temporary value.
func (m *merger) hasChangedOwnColumns(ctx context.Context, t *table) (bool, error) {
	for _, copied := range t.parkedCopies {
		changed := copied.Differing(copied.Columns[len(copied.Key):])
		changed.Where = sqlgen.And(changed.Where, t.sql.IsNotIn(t.sql.Gone, "s"))
		if isChanged, err := m.hasRows(ctx, changed); isChanged || err != nil {
			return isChanged, err
		}
	}
	return false, nil
}

// parkingPlace returns a column of the index and a value that the marked rows can
// have in it for a moment. The value is empty if there is none.
func (m *merger) parkingPlace(ctx context.Context, t *table, index schema.Index) (column, value string, err error) {
	candidates := slices.DeleteFunc(t.sql.Target.Pick(index.Columns), func(c schema.Column) bool {
		referredTo := slices.ContainsFunc(t.reassignments, func(r *reassignment) bool { return slices.Contains(r.ParentColumns, c.Name) })
		return c.Frozen || slices.Contains(t.sql.Key, c.Name) || referredTo && m.enforcesCycles()
	})
	if i := slices.IndexFunc(candidates, func(c schema.Column) bool { return !c.NotNull }); i >= 0 && !index.NullsClash {
		return candidates[i].Name, "NULL", nil
	}
	rows, err := m.lastSerial(ctx, t.sql.Marked)
	for i := 0; i < len(candidates) && err == nil; i++ {
		c := &candidates[i]
		refers := slices.ContainsFunc(t.sql.Target.ForeignKeys, func(fk schema.ForeignKey) bool { return slices.Contains(fk.Columns, c.Name) })
		base, fits := "", true
		if c.Type.IsNumber() {
			base, err = m.spareNumbers(ctx, t, c, rows)
			fits = base != ""
		} else if c.Type.Kind == schema.Text {
			_, misfit := c.Type.Parse([]byte("~" + report.Number(rows)))
			fits = misfit == schema.Fits
		}
		if refers && m.enforcesCycles() || !fits {
			continue
		}
		if value := m.dialect.Spare(c, "s."+m.dialect.Quote(sqlgen.Serial), base); value != "" {
			return c.Name, value, err
		}
	}
	return "", "", err
}

// spareNumbers returns a whole number after which the column has room for count more that no
// present or incoming row has: above all of theirs, or else below. It is empty if there is none.
func (m *merger) spareNumbers(ctx context.Context, t *table, c *schema.Column, count int64) (string, error) {
	whole := func(f float64) string { return strconv.FormatFloat(f, 'f', 0, 64) }
	fits := func(f float64) bool {
		_, misfit := c.Type.Parse([]byte(whole(f)))
		return misfit == schema.Fits
	}
	top, err := m.bound(ctx, t, c, sqlgen.Greatest, 1)
	if err != nil || fits(top+float64(count)) {
		return whole(top), err
	}
	depth, err := m.bound(ctx, t, c, sqlgen.Least, -1)
	if bottom := -math.Ceil(math.Nextafter(depth+float64(count), math.Inf(1))); err != nil || fits(bottom) {
		return whole(bottom), err
	}
	return "", nil
}

// bound returns a whole number, at least zero, that no present or incoming value of the column passes once multiplied by sign.
func (m *merger) bound(ctx context.Context, t *table, c *schema.Column, extreme func(sqlgen.Terms, *schema.Table, schema.Column) sqlgen.Query, sign float64) (top float64, err error) {
	for _, rows := range []*schema.Table{t.sql.Target, t.sql.Changed} {
		err := engine.Rows(ctx, m.DB, extreme(m.dialect, rows, *c), func(b *schema.Batch, row int) error {
			if f, err := strconv.ParseFloat(c.Type.Show(b.Columns[0].Value(row)), 64); err == nil {
				top = max(top, math.Ceil(math.Nextafter(sign*f, math.Inf(1))))
			}
			return nil
		})
		if err != nil {
			return 0, err
		}
	}
	return top, nil
}
