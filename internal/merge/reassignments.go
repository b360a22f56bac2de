package merge

import (
	"context"
	"slices"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

// reassignment is a foreign key whose children refer to a value that a parent row gives up.
//
// The sender's cascades have already run, so the bundle alone decides the children that it lists, and
// no cascade may touch them. The receiver's own children follow their parent, or the import is refused.
type reassignment struct {
	sqlgen.Reassignment
	// child is nil unless the sender fills a referring column.
	child *table
	// isTaken says that some value passes to another parent row.
	isTaken bool
	// followerCount is the number of the receiver's own child rows that get their parent's new value.
	followerCount int64
}

func (t *table) findReassignment(r sqlgen.Reference) *reassignment {
	for _, candidate := range t.reassignments {
		if candidate.Child == r.Child && slices.Equal(candidate.Columns, r.Columns) && slices.Equal(candidate.ParentColumns, r.ParentColumns) {
			return candidate
		}
	}
	return nil
}

func sharesColumn(a, b []string) bool {
	return slices.ContainsFunc(a, func(name string) bool { return slices.Contains(b, name) })
}

// planReassignments finds the table's referenced values that change, before anything is written.
func (m *merger) planReassignments(ctx context.Context, t *table) error {
	counts := t.public.Counts
	if t.direct || counts.Updated == 0 && (counts.Inserted == 0 || counts.Deleted == 0) {
		return nil
	}
	mutable := slices.DeleteFunc(slices.Clone(t.mapping.To), func(name string) bool { return slices.Contains(t.sql.Key, name) })
	for _, reference := range t.children {
		if !sharesColumn(reference.ParentColumns, mutable) {
			continue
		}
		r := &reassignment{Reassignment: sqlgen.Reassignment{Parent: &t.sql, Reference: reference}}
		isReferenced, err := m.findReleased(ctx, t, r)
		if err == nil && isReferenced {
			t.reassignments = append(t.reassignments, r)
			err = m.planFollowers(ctx, t, r)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// findReleased fills r.Released, and reports whether any child has one of its values.
func (m *merger) findReleased(ctx context.Context, t *table, r *reassignment) (isReferenced bool, err error) {
	r.Released, err = m.scratch(ctx, t, "_O", r.ReleasedColumns(), sqlgen.ReleaseKind, sqlgen.Serial)
	if err != nil {
		return false, err
	}
	finds := []string{r.FindUpdated()}
	if t.public.Counts.Deleted > 0 && r.CanBeTaken() {
		finds = append(finds, r.FindDeleted())
	}
	var releasedCount int64
	for _, find := range finds {
		found, err := m.DB.Exec(ctx, find)
		if err != nil {
			return false, err
		}
		releasedCount += found
	}
	if releasedCount == 0 {
		return false, nil
	}
	if err := m.analyze(ctx, r.Released, schema.Names(r.ReleasedColumns())); err != nil {
		return false, err
	}
	if r.CanBeTaken() {
		r.isTaken, err = m.hasRows(ctx, r.ListTaken())
	}
	if err != nil {
		return false, err
	}
	return m.hasRows(ctx, r.ListChildren(""))
}

// buildUnlistedCondition is true for the child rows of a table alias that the bundle neither writes nor deletes.
func (r *reassignment) buildUnlistedCondition(alias string) string {
	if r.child == nil {
		return ""
	}
	sql := &r.child.sql
	return sqlgen.And(sql.IsNotIn(sql.Staged, alias), sql.IsNotIn(sql.Gone, alias))
}

// planFollowers decides what becomes of the children that the bundle does not list.
func (m *merger) planFollowers(ctx context.Context, t *table, r *reassignment) error {
	condition := "NOT (" + r.IsKind(sqlgen.ReleasedToEqual) + ")"
	if child := m.findChild(r.Reference); child != nil && child.direct {
		return nil
	} else if child != nil && sharesColumn(r.Columns, child.mapping.To) {
		r.child = child
		condition = sqlgen.And(condition, r.buildUnlistedCondition("c"))
	} else if child != nil {
		condition = sqlgen.And(condition, child.sql.IsNotIn(child.sql.Gone, "c"))
	}
	unlisted := r.ListChildren(condition)
	unlistedCount, err := m.countRows(ctx, unlisted)
	if err != nil || unlistedCount == 0 {
		return err
	}
	// An unlisted row whose value another parent takes is either the sender's, which has that parent now, or the receiver's own.
	if m.Stream != nil && r.child != nil && !r.child.Whole && r.isTaken {
		takenCount, err := m.countRows(ctx, r.NarrowToTaken(unlisted))
		if err != nil {
			return err
		}
		if takenCount > 0 {
			isAllSent, err := m.hasOnlySentRows(ctx, r.child)
			if err != nil || isAllSent && takenCount == unlistedCount {
				return err
			}
			return m.refuseChildren(ctx, report.ReferenceAmbiguous, t, r, r.NarrowToTaken(unlisted))
		}
	}
	r.followerCount = unlistedCount
	return m.checkFollowers(ctx, t, r, condition)
}

// hasOnlySentRows reports whether the table will have just as many rows as the sender selects.
func (m *merger) hasOnlySentRows(ctx context.Context, t *table) (bool, error) {
	sentCount, isKnown := m.Stream.RowCounts[t.mapping.Source.Name.String()]
	if !isKnown {
		return false, nil
	}
	heldCount, err := m.countRows(ctx, sqlgen.Scan(m.dialect, t.sql.Target, nil))
	return heldCount+t.public.Counts.Inserted-t.public.Counts.Deleted == sentCount, err
}

// checkFollowers refuses the children that meet the condition and cannot follow their parent.
func (m *merger) checkFollowers(ctx context.Context, t *table, r *reassignment, condition string) error {
	ofDeleted := r.ListChildren(sqlgen.And(condition, r.IsKind(sqlgen.ReleasedByDelete)))
	if err := m.refuseChildren(ctx, report.HasChildren, t, r, ofDeleted); err != nil {
		return err
	}
	ofUpdated := r.ListChildren(sqlgen.And(condition, r.IsKind(sqlgen.ReleasedByUpdate)))
	if r.OnUpdate != schema.Cascade {
		return m.refuseChildren(ctx, report.ReferenceChanged, t, r, ofUpdated)
	}
	for _, next := range m.references[r.Child.Name] {
		// Only the database cascades further.
		if sharesColumn(next.ParentColumns, r.Columns) && (next.OnUpdate != schema.Cascade || !m.traits.EnforcesKeys) {
			if err := m.refuseChildren(ctx, report.ReferenceChanged, t, r, r.NarrowToReferenced(ofUpdated, next)); err != nil {
				return err
			}
		}
	}
	return nil
}

// refuseChildren adds a fault for each parent key that a query of children reads.
func (m *merger) refuseChildren(ctx context.Context, code report.Code, t *table, r *reassignment, children sqlgen.Query) error {
	children.Tail = "GROUP BY " + sqlgen.List(m.dialect, "o.", t.sql.Key)
	return m.collect(ctx, children, func(b *schema.Batch, row int) *report.Fault {
		fault := newChildrenFault(code, t, r.Reference, describe(b, row, 0, t.sql.Key))
		if code == report.ReferenceAmbiguous {
			return fault.With("source", r.child.mapping.Source.Name.String())
		}
		return fault
	})
}

// cascadeReassignments gives the receiver's own children their parents' new values, where the database has not.
func (m *merger) cascadeReassignments(ctx context.Context, g group) error {
	for _, t := range g.tables {
		for _, r := range t.reassignments {
			// To pass a value on, such an engine has dropped the index, and the foreign key with it.
			isEnforced := m.enforcesCycles() && !r.isTaken
			switch {
			case r.followerCount == 0:
			case isEnforced && m.monitor != nil:
				m.monitor.ExpectCascade(r.Child, r.followerCount)
			case !isEnforced:
				if err := m.cascade(ctx, t, r); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (m *merger) cascade(ctx context.Context, t *table, r *reassignment) error {
	rejection, err := m.attemptWork(ctx, t, func() error {
		_, err := m.write(ctx, engine.TableWrite{Table: r.Child, SQL: r.Cascade(r.buildUnlistedCondition("t"))})
		return err
	})
	if rejection != nil {
		m.faults.Add(newChildrenFault(report.ReferenceChanged, t, r.Reference, "").With("local", rejection.Local))
	}
	return err
}

// checkDangling refuses the children that still have a value which no parent has, where the database was not checking.
func (m *merger) checkDangling(ctx context.Context, t *table) error {
	for _, r := range t.reassignments {
		if err := m.refuseChildren(ctx, report.ReferenceChanged, t, r, r.ListDangling()); err != nil {
			return err
		}
	}
	return nil
}

func (m *merger) countRows(ctx context.Context, q sqlgen.Query) (int64, error) {
	return engine.Number(ctx, m.DB, sqlgen.Number("COUNT(*)", q.From, q.Where))
}

func (m *merger) hasRows(ctx context.Context, q sqlgen.Query) (bool, error) {
	first := sqlgen.Number("1", q.From, q.Where)
	first.Tail = m.traits.First(1)
	found, err := engine.Number(ctx, m.DB, first)
	return found > 0, err
}
