package sqlgen

import (
	"fmt"
	"slices"
	"strings"

	"github.com/synch4go/synch/schema"
)

// The columns that scratch tables have beside the target's.
const (
	// Serial numbers the rows, perhaps with gaps.
	Serial = "synch$n"
	// IsNew is 1 in a changed row that the target lacks, 0 in one that it has, and 2 in one that is already updated.
	IsNew = "synch$new"
)

// Merge builds the statements that bring staged rows into one table.
//
// The staged rows are compared with the target once. Those that are new or
// differ go to Changed, and all later statements work on these few. No statement
// reads one scratch table twice, which MySQL cannot do.
type Merge struct {
	Dialect Dialect
	Target  *schema.Table
	// Columns are the target's columns that the sender fills, with Key among them.
	Columns []schema.Column
	Key     []string
	// SentKey is the part of Key that the sender tells its rows apart by, and that Departed has.
	SentKey []string
	// Scope, if set, returns the condition for the rows of alias that the sender may touch.
	Scope func(alias string) string
	// OnInsert and OnUpdate set further columns, which are not compared.
	OnInsert, OnUpdate []Assignment

	// The scratch tables, each nil until it is needed.
	Staged   *schema.Table // the bundle's rows
	Departed *schema.Table // the keys that the bundle deletes
	Changed  *schema.Table // the staged rows to insert or update
	Gone     *schema.Table // the keys of the target's rows to delete
	Marked   *schema.Table // keys that one step sets aside for the next
}

func (m *Merge) as(t *schema.Table, alias string) string { return Own(m.Dialect, t) + " " + alias }

// equal compares columns of the table called a with columns of the table called b.
func equal(d Terms, a string, aColumns []string, b string, bColumns []string) string {
	pairs := make([]string, len(aColumns))
	for i := range pairs {
		pairs[i] = a + "." + d.Quote(aColumns[i]) + " = " + b + "." + d.Quote(bColumns[i])
	}
	return strings.Join(pairs, " AND ")
}

func (m *Merge) sameKey(a, b string) string { return equal(m.Dialect, a, m.Key, b, m.Key) }

func (m *Merge) sameSentKey(a, b string) string { return equal(m.Dialect, a, m.SentKey, b, m.SentKey) }

// sameDeparted is true when a row of Departed, which has found the target's row t, has the very same key.
func (m *Merge) sameDeparted(alias string) string {
	folding := slices.DeleteFunc(m.Target.Pick(m.SentKey), func(c schema.Column) bool { return !c.Folds })
	return "NOT (" + m.differs(folding, "t", alias) + ")"
}

// differs is true when any of the columns differs. For no columns it is false.
func (m *Merge) differs(columns []schema.Column, a, b string) string {
	if len(columns) == 0 {
		return "1 = 0"
	}
	// Engines limit how deep an expression may be, and each OR of a chain is a level.
	if half := len(columns) / 2; half > 32 {
		return "(" + m.differs(columns[:half], a, b) + ") OR (" + m.differs(columns[half:], a, b) + ")"
	}
	return strings.Join(Map(columns, func(c schema.Column) string {
		name := m.Dialect.Quote(c.Name)
		return m.Dialect.Differs(&c, a+"."+name, b+"."+name)
	}), " OR ")
}

// lacks is true when the scratch table has no row with the key of alias. It is empty for no table.
func (m *Merge) lacks(scratch *schema.Table, alias string) string {
	if scratch == nil {
		return ""
	}
	return "NOT EXISTS (SELECT 1 FROM " + m.as(scratch, "x") + " WHERE " + m.sameKey("x", alias) + ")"
}

func (m *Merge) scope(alias string) string {
	if m.Scope == nil {
		return ""
	}
	return m.Scope(alias)
}

func (m *Merge) andScope(alias string) string {
	if scope := m.scope(alias); scope != "" {
		return " AND " + scope
	}
	return ""
}

// KeyColumns returns the columns of the key.
func (m *Merge) KeyColumns() []schema.Column { return m.Target.Pick(m.Key) }

// FoldingKey returns the key columns in which equal values need not be the same.
func (m *Merge) FoldingKey() []schema.Column {
	return slices.DeleteFunc(m.KeyColumns(), func(c schema.Column) bool { return !c.Folds })
}

// Compared returns the columns that can differ between two rows whose keys are equal.
func (m *Merge) Compared() []schema.Column {
	return slices.DeleteFunc(slices.Clone(m.Columns), func(c schema.Column) bool { return !c.Folds && slices.Contains(m.Key, c.Name) })
}

func (m *Merge) fill(scratch *schema.Table, q Query) string {
	names := append(schema.Names(q.Columns), Serial)
	return "INSERT INTO " + m.Dialect.Table(scratch.Name) + " (" + List(m.Dialect, "", names) + ") " +
		q.Selecting(append(q.Exprs, m.Dialect.Traits().RowNumber))
}

// Differing reads the staged rows that the target lacks or holds otherwise in the given columns.
func (m *Merge) Differing(columns []schema.Column) Query {
	return Query{
		From:  m.as(m.Staged, "s") + " LEFT JOIN " + m.as(m.Target, "t") + " ON " + m.sameKey("t", "s") + m.andScope("t"),
		Where: m.absent("t") + " OR " + m.differs(columns, "t", "s"),
	}
}

func (m *Merge) absent(alias string) string {
	key := alias + "." + m.Dialect.Quote(m.Key[0])
	if m.KeyColumns()[0].Type.IsMoment() {
		return "CASE WHEN " + key + " IS NOT NULL THEN 0 ELSE 1 END = 1" // in MySQL a zero date IS NULL
	}
	return key + " IS NULL"
}

// FindChanged fills Changed with the staged rows that are new or differ in the given columns.
func (m *Merge) FindChanged(columns []schema.Column) string {
	q := m.Differing(columns).With(m.Dialect, "s", m.Columns)
	q.Columns = append(q.Columns, schema.Column{Name: IsNew})
	q.Exprs = append(q.Exprs, "CASE WHEN "+m.absent("t")+" THEN 1 ELSE 0 END")
	return m.fill(m.Changed, q)
}

// CountNew counts the changed rows that the target lacks.
func (m *Merge) CountNew() Query {
	return Number("COUNT(*)", m.as(m.Changed, "s"), "s."+m.Dialect.Quote(IsNew)+" = 1")
}

// CountHeld counts the target's rows that the sender may touch.
func (m *Merge) CountHeld() Query { return Number("COUNT(*)", m.as(m.Target, "t"), m.scope("t")) }

// FindDeparted fills Gone with the rows that the bundle deletes and does not also write.
func (m *Merge) FindDeparted() string {
	return m.fill(m.Gone, Query{
		From:  m.as(m.Departed, "s") + " JOIN " + m.as(m.Target, "t") + " ON " + m.sameSentKey("t", "s"),
		Where: And(m.sameDeparted("s"), m.lacks(m.Staged, "t"), m.scope("t")),
	}.With(m.Dialect, "t", m.KeyColumns()))
}

// FindMoved adds to Gone the rows that the sender now has under another of its site codes.
func (m *Merge) FindMoved() string {
	return m.fill(m.Gone, Query{
		From:  m.as(m.Changed, "s") + " JOIN " + m.as(m.Target, "t") + " ON " + m.sameSentKey("t", "s"),
		Where: And("NOT ("+m.sameKey("t", "s")+")", m.lacks(m.Staged, "t"), m.scope("t")),
	}.With(m.Dialect, "t", m.KeyColumns()))
}

// FindDisowned fills Gone with the rows that are not staged, of the parents whose keys are in a scratch table.
func (m *Merge) FindDisowned(parents *schema.Table) string {
	link := schema.Names(parents.Columns)
	return m.fill(m.Gone, Query{From: m.as(parents, "s") + " JOIN " + m.as(m.Target, "t") + " ON " + equal(m.Dialect, "t", link, "s", link),
		Where: m.lacks(m.Staged, "t")}.With(m.Dialect, "t", m.KeyColumns()))
}

// Unsent reads the target's rows that the bundle does not hold.
func (m *Merge) Unsent() Query {
	return Query{From: m.as(m.Target, "t"), Where: And(m.lacks(m.Staged, "t"), m.scope("t"))}.With(m.Dialect, "t", m.KeyColumns())
}

// FindUnsent fills Gone with the rows that the bundle does not hold.
func (m *Merge) FindUnsent() string { return m.fill(m.Gone, m.Unsent()) }

func (m *Merge) join(source *schema.Table, where string) Join {
	d := m.Dialect
	return Join{Target: Own(d, m.Target), Source: d.Table(source.Name), Key: Map(m.Key, d.Quote), On: m.sameKey("t", "s"), Where: where,
		ResolvesConflicts: m.Target.ResolvesConflicts}
}

// SerialRange selects the scratch rows whose [Serial] is from First to Last. The zero value selects all.
type SerialRange struct{ First, Last int64 }

func (m *Merge) isInRange(rows SerialRange) string {
	if rows == (SerialRange{}) {
		return ""
	}
	return fmt.Sprintf("s.%s BETWEEN %d AND %d", m.Dialect.Quote(Serial), rows.First, rows.Last)
}

// Update rewrites the changed rows that the target has. It is empty if there is nothing that could be set.
func (m *Merge) Update(rows SerialRange) string { return m.updateWhere(m.isInRange(rows)) }

func (m *Merge) updateWhere(condition string) string {
	var set []Assignment
	for _, c := range m.Compared() {
		if name := m.Dialect.Quote(c.Name); !c.Frozen {
			set = append(set, Assignment{name, "s." + name})
		}
	}
	if len(set) == 0 {
		return ""
	}
	return m.Dialect.Update(m.join(m.Changed, And("s."+m.Dialect.Quote(IsNew)+" = 0", condition)), append(set, m.OnUpdate...))
}

// Respell gives the rows whose keys are equal to changed rows', but not the same, those rows' keys.
func (m *Merge) Respell() string {
	var set []Assignment
	for _, name := range Map(schema.Names(m.FoldingKey()), m.Dialect.Quote) {
		set = append(set, Assignment{name, "s." + name})
	}
	return m.Dialect.Update(m.join(m.Changed, m.differs(m.FoldingKey(), "t", "s")), set)
}

// Insert adds the changed rows that the target lacks. With recheck, it skips those that a trigger has inserted since.
func (m *Merge) Insert(rows SerialRange, recheck bool) string {
	d, insert, stillLacks := m.Dialect, "INSERT", ""
	if m.Target.ResolvesConflicts {
		insert = "INSERT OR ABORT"
	}
	if recheck {
		stillLacks = m.lacks(m.Target, "s")
	}
	q := Query{From: m.as(m.Changed, "s"), Where: And("s."+d.Quote(IsNew)+" = 1", m.isInRange(rows), stillLacks)}.With(d, "s", m.Columns)
	columns := List(d, "", schema.Names(m.Columns))
	for _, set := range m.OnInsert {
		columns, q.Exprs = columns+", "+set.Column, append(q.Exprs, set.Value)
	}
	return insert + " INTO " + d.Table(m.Target.Name) + " (" + columns + ") " + d.Traits().Overriding + q.SQL()
}

// Delete removes the rows whose keys are in a scratch table.
func (m *Merge) Delete(keys *schema.Table, rows SerialRange) string {
	return m.Dialect.Delete(m.join(keys, m.isInRange(rows)))
}

// Present reads the keys in a scratch table that the target has.
func (m *Merge) Present(keys *schema.Table) Query {
	return Query{From: m.as(keys, "s") + " JOIN " + m.as(m.Target, "t") + " ON " + m.sameKey("t", "s")}.With(m.Dialect, "s", m.KeyColumns())
}

// ListUpdated reads the keys of the target's rows in which the update changes a column.
func (m *Merge) ListUpdated(c schema.Column) Query {
	q := m.Present(m.Changed)
	q.Where = And(m.differs([]schema.Column{c}, "t", "s"), m.scope("t"))
	return q
}

// CopyRows inserts the target's rows in a scratch table: those whose keys are in another or, for nil, all in scope.
func (m *Merge) CopyRows(into, keys *schema.Table) string {
	q := Query{From: m.as(m.Target, "t"), Where: m.scope("t")}
	if keys != nil {
		q.From = m.Present(keys).From
	}
	d := m.Dialect
	return "INSERT INTO " + d.Table(into.Name) + " (" + List(d, "", schema.Names(m.Columns)) + ") " + q.With(d, "t", m.Columns).SQL()
}

// HasKey is true for the rows of the table called alias that have no NULL in the key.
func (m *Merge) HasKey(alias string) string { return notNull(m.Dialect, alias, m.Key) }

// KeyAt reads the key of the scratch row with this serial number.
func (m *Merge) KeyAt(scratch *schema.Table, serial int64) Query {
	return Query{From: m.as(scratch, "s"), Where: fmt.Sprintf("s.%s = %d", m.Dialect.Quote(Serial), serial)}.With(m.Dialect, "s", m.KeyColumns())
}

// Greatest reads the greatest value of a column.
func Greatest(d Terms, t *schema.Table, c schema.Column) Query {
	return Query{Columns: []schema.Column{c}, Exprs: []string{"MAX(" + d.Quote(c.Name) + ")"}, From: Own(d, t)}
}

// Least reads the least value of a column.
func Least(d Terms, t *schema.Table, c schema.Column) Query {
	return Query{Columns: []schema.Column{c}, Exprs: []string{"MIN(" + d.Quote(c.Name) + ")"}, From: Own(d, t)}
}

// Clear empties a scratch table.
func Clear(d Terms, scratch *schema.Table) string { return "DELETE FROM " + d.Table(scratch.Name) }

// Combine joins writes into one statement, for an engine that [Traits.CombinesWrites].
func Combine(writes []string) string {
	steps := make([]string, len(writes))
	for i, write := range writes {
		steps[i] = fmt.Sprintf("w%d AS (%s)", i, write)
	}
	return "WITH " + strings.Join(steps, ", ") + " SELECT 1"
}
