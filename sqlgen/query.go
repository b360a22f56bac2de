package sqlgen

import (
	"slices"
	"strings"
	"time"

	"github.com/synch4go/synch/schema"
)

// Query is a SELECT whose columns have known types, so that an engine can read
// it straight into batches.
type Query struct {
	Columns []schema.Column
	// Exprs has the expression for each column.
	Exprs []string
	From  string
	Where string
	// Tail is whatever follows the condition.
	Tail string
	// Table is set when the query reads plain columns of that one table.
	Table *schema.Table
}

// SQL returns the query's text.
func (q Query) SQL() string { return q.Selecting(q.Exprs) }

// Selecting returns the query's text with other expressions for its columns.
func (q Query) Selecting(exprs []string) string {
	sql := "SELECT " + strings.Join(exprs, ", ") + " FROM " + q.From
	if q.Where != "" {
		sql += " WHERE " + q.Where
	}
	if q.Tail != "" {
		sql += " " + q.Tail
	}
	return sql
}

// With returns the query with more columns, taken from the table called alias.
func (q Query) With(d Terms, alias string, columns []schema.Column) Query {
	for _, c := range columns {
		q.Columns = append(q.Columns[:len(q.Columns):len(q.Columns)], c)
		q.Exprs = append(q.Exprs[:len(q.Exprs):len(q.Exprs)], alias+"."+d.Quote(c.Name))
	}
	return q
}

// Scan reads columns of the rows of a table that meet all the conditions.
func Scan(d Terms, t *schema.Table, columns []schema.Column, conditions ...string) Query {
	return Query{Columns: columns, Exprs: Map(schema.Names(columns), d.Quote), From: Own(d, t), Where: And(conditions...), Table: t}
}

// Number reads one integer.
func Number(expr, from, where string) Query {
	return Query{Columns: []schema.Column{{Name: "n", Type: schema.Int64}}, Exprs: []string{expr}, From: from, Where: where}
}

// MayHaveChanged is true for the rows that are stamped since the watermark, or
// not stamped, or that the engine's commit order, if any, says may be new.
func MayHaveChanged(d Terms, stamp *schema.Column, watermark time.Time, committedSince string) string {
	name := d.Quote(stamp.Name)
	condition := d.StampedSince(stamp, name, watermark) + " OR " + name + " IS NULL"
	if committedSince != "" {
		condition += " OR " + committedSince
	}
	return condition
}

// KeyIn is true for the rows whose key is in the first columns of keys.
func KeyIn(d Dialect, key []string, keys *schema.Batch) string {
	tuples, cells := make([]string, keys.Len()), make([]string, len(key))
	for row := range tuples {
		for i := range key {
			cells[i] = d.Literal(&keys.Columns[i].Type, keys.Columns[i].Value(row))
		}
		tuples[row] = strings.Join(cells, ", ")
	}
	if len(key) == 1 {
		return d.Quote(key[0]) + " IN (" + strings.Join(tuples, ", ") + ")"
	}
	list := "(" + strings.Join(tuples, "), (") + ")"
	if d.Traits().ListsValues {
		list = "SELECT * FROM (VALUES " + list + ") v"
	}
	return "(" + List(d, "", key) + ") IN (" + list + ")"
}

// Text renders a string as a literal.
func Text(d Terms, text string) string {
	return d.Literal(&schema.Type{Kind: schema.Text}, schema.BytesValue([]byte(text)))
}

// WriteNothing returns an insert, an update and a delete that touch no row, to try the rights to them.
func WriteNothing(d Dialect, t *schema.Table) []string {
	name := d.Table(t.Name)
	statements := []string{"DELETE FROM " + name + " WHERE 1 = 0"}
	if i := slices.IndexFunc(t.Columns, func(c schema.Column) bool { return !c.Generated && !c.Frozen }); i >= 0 {
		column := d.Quote(t.Columns[i].Name)
		// MariaDB wants the columns that cannot be NULL, even for no rows.
		columns := column
		for _, c := range t.Columns[i+1:] {
			if c.NotNull && !c.Generated && !c.Frozen {
				columns += ", " + d.Quote(c.Name)
			}
		}
		statements = append(statements, "UPDATE "+name+" SET "+column+" = "+column+" WHERE 1 = 0",
			"INSERT INTO "+name+" ("+columns+") SELECT "+columns+" FROM "+name+" WHERE 1 = 0")
	}
	return statements
}
