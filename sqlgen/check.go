package sqlgen

import (
	"strings"

	"github.com/synch4go/synch/schema"
)

func notNull(d Terms, alias string, columns []string) string {
	return strings.Join(Map(columns, func(name string) string { return alias + "." + d.Quote(name) + " IS NOT NULL" }), " AND ")
}

// Repeated reads the values that more than one row of a table has in the columns.
func (m *Merge) Repeated(t *schema.Table, columns []string) Query {
	d := m.Dialect
	return Query{From: m.as(t, "s"), Where: notNull(d, "s", columns), Tail: "GROUP BY " + List(d, "s.", columns) + " HAVING COUNT(*) > 1"}.
		With(d, "s", m.Target.Pick(columns))
}

// Holding reads the keys of the rows of a table that have these values in the columns.
func (m *Merge) Holding(t *schema.Table, columns []string, values *schema.Batch) Query {
	return Query{From: m.as(t, "s"), Where: KeyIn(m.Dialect, columns, values)}.With(m.Dialect, "s", m.KeyColumns())
}

// Folded reads pairs of a changed row's key and another key, of a row that stays,
// which the target takes for the same.
func (m *Merge) Folded() Query {
	d, stays := m.Dialect, ""
	if m.Departed != nil {
		stays = "NOT EXISTS (SELECT 1 FROM " + m.as(m.Departed, "x") + " WHERE " + And(m.sameSentKey("x", "t"), m.sameDeparted("x")) + ")"
	}
	return Query{
		From:  m.as(m.Changed, "s") + " JOIN " + m.as(m.Target, "t") + " ON " + m.sameKey("t", "s"),
		Where: And(m.differs(m.FoldingKey(), "t", "s"), stays),
	}.With(d, "s", m.KeyColumns()).With(d, "t", m.KeyColumns())
}

// Orphans reads the key and the referring columns of the rows that have no parent.
// The rows are those of the table from; if only is set, just those with a key in it.
func (m *Merge) Orphans(from, only *schema.Table, fk schema.ForeignKey) Query {
	d := m.Dialect
	q := Query{From: m.as(from, "c"), Where: And(notNull(d, "c", fk.Columns),
		"NOT EXISTS (SELECT 1 FROM "+d.Table(fk.Parent)+" p WHERE "+equal(d, "p", fk.ParentColumns, "c", fk.Columns)+")")}
	if only != nil {
		q.From = m.as(only, "s") + " JOIN " + q.From + " ON " + m.sameKey("c", "s")
	}
	return q.With(d, "c", m.KeyColumns()).With(d, "c", m.Target.Pick(fk.Columns))
}

// Unexpected narrows [Merge.Orphans] to the rows whose parent is not among the coming ones either.
func (m *Merge) Unexpected(orphans Query, coming *schema.Table, fk schema.ForeignKey) Query {
	orphans.Where = And(orphans.Where, "NOT EXISTS (SELECT 1 FROM "+m.as(coming, "p")+" WHERE "+equal(m.Dialect, "p", fk.ParentColumns, "c", fk.Columns)+")")
	return orphans
}

// clashes pairs changed rows, s, with the other rows, t, that hold the unique value they want.
func (m *Merge) clashes(index schema.Index) Query {
	d := m.Dialect
	on := equal(d, "t", index.Columns, "s", index.Columns)
	if index.NullsClash {
		on = "NOT (" + m.differs(m.Target.Pick(index.Columns), "t", "s") + ")"
	}
	return Query{From: m.as(m.Changed, "s") + " JOIN " + m.as(m.Target, "t") + " ON " + on, Where: "NOT (" + m.sameKey("t", "s") + ")"}
}

// MarkHolders fills Marked with the rows that hold a unique value which a changed row wants.
func (m *Merge) MarkHolders(index schema.Index) string {
	return m.fill(m.Marked, m.clashes(index).With(m.Dialect, "t", m.KeyColumns()))
}

// Blocked reads the key and the unique columns of the changed rows whose value is
// held by a row that is in Marked and not in Gone.
func (m *Merge) Blocked(index schema.Index) Query {
	q := m.clashes(index)
	q.From += " JOIN " + m.as(m.Marked, "h") + " ON " + m.sameKey("h", "t")
	q.Where = And(q.Where, m.lacks(m.Gone, "t"))
	return q.With(m.Dialect, "s", m.KeyColumns()).With(m.Dialect, "s", m.Target.Pick(index.Columns))
}

// Park sets a column of the rows in Marked to an expression, which may use s's [Serial].
func (m *Merge) Park(column, value string) string {
	return m.Dialect.Update(m.join(m.Marked, ""), []Assignment{{m.Dialect.Quote(column), value}})
}

// MarkWaiting adds to Marked the changed rows whose unique value another row still holds.
func (m *Merge) MarkWaiting(index schema.Index) string {
	return m.fill(m.Marked, m.clashes(index).With(m.Dialect, "s", m.KeyColumns()))
}

// UpdateUnmarked returns the update of the changed rows that are not in Marked, and
// the statement that then keeps [Merge.Update] from writing them again.
func (m *Merge) UpdateUnmarked() (update, record string) {
	d := m.Dialect
	state := d.Quote(IsNew)
	isReady := And(state+" = 0", m.lacks(m.Marked, d.Quote(m.Changed.Name.Table)))
	return m.updateWhere(m.lacks(m.Marked, "s")), "UPDATE " + d.Table(m.Changed.Name) + " SET " + state + " = 2 WHERE " + isReady
}
