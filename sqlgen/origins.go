package sqlgen

import (
	"fmt"

	"github.com/synch4go/synch/schema"
)

// Versions reads, for each row of a scratch table, the key and then all columns of the
// target's row, of the row's origin, and of seen if that is set. They are NULL where there is no such row.
func (m *Merge) Versions(rows, origins, seen *schema.Table) Query {
	d := m.Dialect
	q := Query{From: m.as(rows, "s") + " LEFT JOIN " + m.as(m.Target, "t") + " ON " + m.sameKey("t", "s") +
		" LEFT JOIN " + m.as(origins, "o") + " ON " + m.sameKey("o", "s")}.
		With(d, "s", m.KeyColumns()).With(d, "t", m.Target.Columns).With(d, "o", origins.Pick(schema.Names(schema.OriginColumns)))
	if seen != nil {
		q.From += " LEFT JOIN " + m.as(seen, "z") + " ON " + m.sameKey("z", "s")
		q = q.With(d, "z", seen.Columns[len(m.Key):])
	}
	return q
}

// Contested narrows [Merge.Versions] of the staged rows to those that are new or differ.
// It also reads the staged stamp, and 1 if the rows differ in more than that.
func (m *Merge) Contested(versions Query, stamp schema.Column, others []schema.Column) Query {
	q := versions.With(m.Dialect, "s", []schema.Column{stamp})
	q.Where = m.Differing(m.Compared()).Where
	q.Columns = append(q.Columns, schema.Column{Name: "differs", Type: schema.Int64})
	q.Exprs = append(q.Exprs, "CASE WHEN "+m.differs(others, "t", "s")+" THEN 1 ELSE 0 END")
	return q
}

// Conceded is [Merge.Versions] of the rows in seen that have no stamp and no delete.
func (m *Merge) Conceded(seen, origins *schema.Table) Query {
	q := m.Versions(seen, origins, nil)
	q.Where = And(fmt.Sprintf("s.%s <= %d", m.Dialect.Quote(seen.Columns[len(m.Key)].Name), int64(schema.NoStamp)), m.lacks(m.Departed, "s"))
	return q
}

// SelectUnmentioned is [Merge.Versions] of the target's rows that are neither staged, departed nor seen.
func (m *Merge) SelectUnmentioned(origins, seen *schema.Table) Query {
	q := m.Versions(m.Target, origins, nil)
	q.Where = And(m.lacks(m.Staged, "s"), m.lacks(m.Departed, "s"), m.lacks(seen, "s"))
	return q
}

// SavePriorState fills a scratch table with the key of each staged row, the column synch_resend of its origin,
// and 1 if the target lacks the row.
func (m *Merge) SavePriorState(prior, origins *schema.Table) string {
	q := Query{From: m.Versions(m.Staged, origins, nil).From}.With(m.Dialect, "s", m.KeyColumns())
	q.Columns = prior.Columns[:len(m.Key)+2]
	q.Exprs = append(q.Exprs, "COALESCE(o."+m.Dialect.Quote(schema.ResendColumn)+", 0)", "CASE WHEN "+m.absent("t")+" THEN 1 ELSE 0 END")
	return m.fill(prior, q)
}

// SelectPrintPlaceholders is [Merge.Versions] of the origins whose print is in the range of a backup's placeholders.
func (m *Merge) SelectPrintPlaceholders(origins *schema.Table) Query {
	q := m.Versions(origins, origins, nil)
	q.Where = fmt.Sprintf("s.%s BETWEEN %d AND %d", m.Dialect.Quote(schema.PrintColumn), schema.MinPrintPlaceholder, schema.MaxPrintPlaceholder)
	return q
}

// Unrecorded narrows [Merge.Versions] of the staged rows to those that the target has and that have no origin.
// It also reads the staged stamp.
func (m *Merge) Unrecorded(versions Query, stamp schema.Column) Query {
	versions.Where = And(m.absent("o"), "NOT ("+m.absent("t")+")")
	return versions.With(m.Dialect, "s", []schema.Column{stamp})
}

// WrittenByOthers reads the key and the origin of the staged rows that any other site has sent a version of.
func (m *Merge) WrittenByOthers(origins *schema.Table, site string) Query {
	d, columns := m.Dialect, origins.Pick(schema.Names(schema.OriginColumns))
	return Query{From: m.as(m.Staged, "s") + " JOIN " + m.as(origins, "o") + " ON " + m.sameKey("o", "s"),
		Where: "o." + d.Quote(columns[len(columns)-1].Name) + " <> " + Text(d, site)}.With(d, "s", m.KeyColumns()).With(d, "o", columns)
}

// Remove deletes from any table the rows whose keys are in a scratch table.
func (m *Merge) Remove(from, keys *schema.Table) string {
	j := m.join(keys, "")
	j.Target = m.Dialect.Table(from.Name)
	return m.Dialect.Delete(j)
}
