package sqlgen

import (
	"fmt"
	"slices"

	"github.com/synch4go/synch/schema"
)

// Reference is a foreign key seen from its parent.
type Reference struct {
	Child *schema.Table
	schema.ForeignKey
	// Partition is set if the foreign key refers to one partition of the parent.
	Partition *schema.Table
}

// refersTo is true when the child row c refers to the target's row t.
func (m *Merge) refersTo(r Reference) string {
	condition := equal(m.Dialect, "t", r.ParentColumns, "c", r.Columns)
	if r.Partition != nil {
		condition += " AND EXISTS (SELECT 1 FROM " + m.as(r.Partition, "p") + " WHERE " + m.sameKey("p", "t") + ")"
	}
	return condition
}

// Referenced reads the keys in a scratch table whose rows have children. The condition, if set, narrows the children c and the parents t.
func (m *Merge) Referenced(keys *schema.Table, r Reference, condition string) Query {
	// A join, because an engine that runs subqueries row by row can index a join by itself.
	q := m.Present(keys)
	q.From += " JOIN " + m.as(r.Child, "c") + " ON " + m.refersTo(r)
	q.Where, q.Tail = condition, "GROUP BY "+List(m.Dialect, "s.", m.Key)
	return q
}

// IsNotIn is true when a scratch table, which may be nil, has no row with the key of the table called alias.
func (m *Merge) IsNotIn(scratch *schema.Table, alias string) string { return m.lacks(scratch, alias) }

// MarkGone fills Marked with the keys in Gone, but for those with children through any of the references.
func (m *Merge) MarkGone(unless []Reference) string {
	q := m.Present(m.Gone)
	q.Where = And(Map(unless, func(r Reference) string {
		return "NOT EXISTS (SELECT 1 FROM " + m.as(r.Child, "c") + " WHERE " + m.refersTo(r) + ")"
	})...)
	return m.fill(m.Marked, q)
}

// ReleaseKind is the column of [Reassignment.Released] that says how a row gives up its value.
const ReleaseKind = "synch$kind"

// Release is a value of the column [ReleaseKind].
type Release int

// The ways in which a row gives up a value.
const (
	ReleasedToEqual  Release = iota // the new value is equal under the collation, so children still match
	ReleasedByUpdate                // the row gets another value
	ReleasedByDelete                // the row is deleted, and another takes the value
)

// Reassignment builds the statements for a foreign key whose referenced values change in the parent.
// In its queries o is a row of Released, and c a child row that has o's value.
type Reassignment struct {
	Parent *Merge
	Reference
	// Released is a scratch table with the key and the old value of each parent row that gives up its value.
	Released *schema.Table
}

// ReleasedColumns returns the parent's columns that Released has.
func (r *Reassignment) ReleasedColumns() []schema.Column {
	key := r.Parent.Key
	others := slices.DeleteFunc(slices.Clone(r.ParentColumns), func(name string) bool { return slices.Contains(key, name) })
	return r.Parent.Target.Pick(slices.Concat(key, others))
}

// listSentColumns returns the referenced columns that the sender fills.
func (r *Reassignment) listSentColumns() []string {
	sent := schema.Names(r.Parent.Columns)
	return slices.DeleteFunc(slices.Clone(r.ParentColumns), func(name string) bool { return !slices.Contains(sent, name) })
}

// CanBeTaken reports whether incoming rows have all the referenced columns, so that one can take another's value.
func (r *Reassignment) CanBeTaken() bool { return len(r.listSentColumns()) == len(r.ParentColumns) }

func (r *Reassignment) fillReleased(q Query, kind string) string {
	q = q.With(r.Parent.Dialect, "t", r.ReleasedColumns())
	q.Columns, q.Exprs = append(q.Columns, schema.Column{Name: ReleaseKind}), append(q.Exprs, kind)
	return r.Parent.fill(r.Released, q)
}

// FindUpdated adds to Released the rows whose value changes.
func (r *Reassignment) FindUpdated() string {
	m, sent := r.Parent, r.listSentColumns()
	q := m.Present(m.Changed)
	kind := fmt.Sprintf("CASE WHEN %s THEN %d ELSE %d END", equal(m.Dialect, "t", sent, "s", sent), ReleasedToEqual, ReleasedByUpdate)
	return r.fillReleased(Query{From: q.From, Where: m.differs(m.Target.Pick(sent), "t", "s")}, kind)
}

// FindDeleted adds to Released the deleted rows whose value a changed row takes.
func (r *Reassignment) FindDeleted() string {
	m := r.Parent
	from := m.Present(m.Gone).From + r.joinTakers("t")
	return r.fillReleased(Query{From: from}, fmt.Sprint(int(ReleasedByDelete)))
}

// joinTakers joins the changed rows n that have the value of the row called alias, and another key.
func (r *Reassignment) joinTakers(alias string) string {
	m := r.Parent
	return " JOIN " + m.as(m.Changed, "n") + " ON " + equal(m.Dialect, "n", r.ParentColumns, alias, r.ParentColumns) +
		" AND NOT (" + m.sameKey("n", alias) + ")"
}

// IsKind is true for the rows of Released that give up their value in one way.
func (r *Reassignment) IsKind(kind Release) string {
	return fmt.Sprintf("o.%s = %d", r.Parent.Dialect.Quote(ReleaseKind), kind)
}

// ListChildren reads the parent's key once for each child row that has a released value and meets the condition.
func (r *Reassignment) ListChildren(condition string) Query {
	m := r.Parent
	from := m.as(r.Released, "o") + " JOIN " + m.as(r.Child, "c") + " ON " + equal(m.Dialect, "c", r.Columns, "o", r.ParentColumns)
	return Query{From: from, Where: condition}.With(m.Dialect, "o", m.KeyColumns())
}

// ListTaken reads the keys of the rows in Released whose value another row takes.
func (r *Reassignment) ListTaken() Query {
	m := r.Parent
	return Query{From: m.as(r.Released, "o") + r.joinTakers("o")}.With(m.Dialect, "o", m.KeyColumns())
}

// NarrowToTaken narrows [Reassignment.ListChildren] to the values that another parent row takes.
func (r *Reassignment) NarrowToTaken(children Query) Query {
	children.From += r.joinTakers("o")
	return children
}

// NarrowToReferenced narrows [Reassignment.ListChildren] to the children that have children of their own.
func (r *Reassignment) NarrowToReferenced(children Query, next Reference) Query {
	m := r.Parent
	children.From += " JOIN " + m.as(next.Child, "g") + " ON " + equal(m.Dialect, "g", next.Columns, "c", next.ParentColumns)
	return children
}

// ListDangling is [Reassignment.ListChildren] for the values that no row of the parent has.
func (r *Reassignment) ListDangling() Query {
	m := r.Parent
	return r.ListChildren("NOT EXISTS (SELECT 1 FROM " + m.as(m.Target, "t") + " WHERE " +
		equal(m.Dialect, "t", r.ParentColumns, "o", r.ParentColumns) + ")")
}

// Cascade gives the child rows that meet a condition on t the new values of their parents.
func (r *Reassignment) Cascade(condition string) string {
	m := r.Parent
	d, sent := m.Dialect, r.listSentColumns()
	values := Query{From: m.as(r.Released, "o") + " JOIN " + m.as(m.Changed, "n") + " ON " + m.sameKey("n", "o"), Where: r.IsKind(ReleasedByUpdate)}
	var set []Assignment
	for i, name := range r.ParentColumns {
		column, newValue := d.Quote(r.Columns[i]), d.Quote(fmt.Sprint("synch$", i))
		values.Exprs = append(values.Exprs, "o."+d.Quote(name)+" AS "+column)
		if slices.Contains(sent, name) {
			values.Exprs = append(values.Exprs, "n."+d.Quote(name)+" AS "+newValue)
			set = append(set, Assignment{column, "s." + newValue})
		}
	}
	// The database's own cascade leaves these as they are.
	for _, c := range r.Child.Columns {
		if c.AutoUpdates && !slices.Contains(r.Columns, c.Name) {
			set = append(set, Assignment{d.Quote(c.Name), "t." + d.Quote(c.Name)})
		}
	}
	return d.Update(Join{Target: Own(d, r.Child), Source: "(" + values.SQL() + ")", Key: Map(r.Columns, d.Quote),
		On: equal(d, "t", r.Columns, "s", r.Columns), Where: condition, ResolvesConflicts: r.Child.ResolvesConflicts}, set)
}
