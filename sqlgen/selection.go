package sqlgen

import (
	"fmt"
	"slices"
	"strings"

	"github.com/synch4go/synch/rules"
	"github.com/synch4go/synch/schema"
)

// Selection is the rows of a table that a feed reads, and where their codes come from.
//
// Other tables join it only as subqueries with made-up column names, so that a
// name in the operator's filter always means a column of the filter's own table.
type Selection struct {
	Table *schema.Table
	Where string
	// Route names the column with each row's code. Without one, a row has its parent's.
	Route string
	// Parent, if set, keeps just the rows that refer through Link to one of its rows.
	Parent *Selection
	Link   schema.ForeignKey
}

const (
	parentAlias = "synch_parent"
	routeAlias  = "synch$route"
)

// RouteColumn returns the column that the codes come from, or nil if the rows have none.
func (s *Selection) RouteColumn() *schema.Column {
	switch {
	case s.Route != "":
		return &s.Table.Columns[s.Table.Position(s.Route)]
	case s.Parent != nil:
		return s.Parent.RouteColumn()
	}
	return nil
}

// Scan reads columns of the selected rows that meet all the conditions, and after them each row's code, if it has one.
func (s *Selection) Scan(d Terms, columns []schema.Column, conditions ...string) Query {
	q := Scan(d, s.Table, columns, append([]string{s.Where}, conditions...)...)
	code := d.Quote(s.Route)
	if s.Parent != nil {
		parent, names := s.Parent.subquery(d, parentAlias, s.Link.ParentColumns)
		// After a JOIN, PostgreSQL would hide the table's system columns.
		q.From, q.Where = parent+", "+q.From, And(q.Where, matching(d, parentAlias, names, s.Link.Columns))
		if s.Route == "" {
			code = parentAlias + "." + d.Quote(routeAlias)
		}
	}
	if route := s.RouteColumn(); route != nil {
		q.Columns, q.Exprs = append(slices.Clip(q.Columns), *route), append(q.Exprs, code)
	}
	return q
}

// matching compares columns of a subquery with columns of the query's own table.
func matching(d Terms, alias string, names, own []string) string {
	pairs := make([]string, len(names))
	for i := range pairs {
		pairs[i] = alias + "." + d.Quote(names[i]) + " = " + d.Quote(own[i])
	}
	return strings.Join(pairs, " AND ")
}

// subquery returns the selection as an item of FROM, and the names that the columns have in it.
func (s *Selection) subquery(d Terms, alias string, columns []string) (from string, names []string) {
	q := s.Scan(d, s.Table.Pick(columns))
	for i := range q.Exprs {
		name := routeAlias
		if i < len(columns) {
			name = fmt.Sprint("synch$", i)
			names = append(names, name)
		}
		q.Exprs[i] += " AS " + d.Quote(name)
	}
	return "(" + q.SQL() + ") " + alias, names
}

// Beside adds, to a scan, columns of the row that has the same key in another table. They are NULL where there is none.
func Beside(d Terms, q Query, other *schema.Table, columns []string) Query {
	const alias = "synch_beside"
	from, names := (&Selection{Table: other}).subquery(d, alias, slices.Concat(other.Key, columns))
	q.From += " LEFT JOIN " + from + " ON " + matching(d, alias, names[:len(other.Key)], other.Key)
	return q.renamed(d, alias, other.Pick(columns), names[len(other.Key):])
}

// Lacks is true, in a scan of another table, for the keys that t does not have.
func Lacks(d Terms, t, scanned *schema.Table) string {
	return "NOT EXISTS (SELECT 1 FROM " + Own(d, t) + " t WHERE " + equal(d, "t", scanned.Key, d.Table(scanned.Name), scanned.Key) + ")"
}

// renamed is [Query.With] for columns that have other names in the subquery called alias.
func (q Query) renamed(d Terms, alias string, columns []schema.Column, names []string) Query {
	columns = slices.Clone(columns)
	for i := range columns {
		columns[i].Name = names[i]
	}
	return q.With(d, alias, columns)
}

// End is one end of a foreign key between selections.
type End struct {
	*Selection
	// Read names the columns to read. The row's code follows them, if it has one.
	Read []string
}

// Width returns the number of columns that are read.
func (e End) Width() int {
	if e.RouteColumn() != nil {
		return len(e.Read) + 1
	}
	return len(e.Read)
}

func (e End) join(d Terms, q Query, alias string, on []string) (_ Query, from string, onNames []string) {
	from, names := e.subquery(d, alias, slices.Concat(on, e.Read))
	q = q.renamed(d, alias, e.Table.Pick(e.Read), names[len(on):])
	if route := e.RouteColumn(); route != nil {
		q = q.renamed(d, alias, []schema.Column{*route}, []string{routeAlias})
	}
	return q, from, names[:len(on)]
}

// Links reads the pairs of a selected child and its selected parent.
func Links(d Terms, child, parent End, fk schema.ForeignKey) Query {
	q, children, own := child.join(d, Query{}, "c", fk.Columns)
	q, parents, theirs := parent.join(d, q, "p", fk.ParentColumns)
	q.From = children + " JOIN " + parents + " ON " + equal(d, "p", theirs, "c", own)
	return q
}

// Strays reads the pairs of [Links] whose codes may differ, and with NULLs for the parent the children that refer to no selected row.
func Strays(d Terms, child, parent End, fk schema.ForeignKey) Query {
	q, children, own := child.join(d, Query{}, "c", fk.Columns)
	q, parents, theirs := parent.join(d, q, "p", fk.ParentColumns)
	q.From = children + " LEFT JOIN " + parents + " ON " + equal(d, "p", theirs, "c", own)
	strays := "p." + d.Quote(theirs[0]) + " IS NULL"
	switch ours, code := child.RouteColumn(), parent.RouteColumn(); {
	case code == nil:
	case ours != nil && ours.Type.Identical(&code.Type):
		strays += " OR " + d.Differs(code, "p."+d.Quote(routeAlias), "c."+d.Quote(routeAlias))
	default:
		strays = ""
	}
	q.Where = And(notNull(d, "c", own), strays)
	return q
}

// Among is true when a column, spelled expr, holds one of the codes.
func Among(d Terms, c *schema.Column, expr string, codes rules.Codes) string {
	if c.Type.Kind != schema.Text {
		expr = "CONCAT(" + expr + ", '')" // every engine has this way to text
	}
	cases := Map(codes.Patterns(), func(p rules.Pattern) string {
		test, answer := expr+" = "+Text(d, p.Text), "1"
		if p.Prefix && p.Text == "" {
			test = "1 = 1"
		} else if p.Prefix {
			test = fmt.Sprintf("SUBSTR(%s, 1, %d) = %s", expr, len([]rune(p.Text)), Text(d, p.Text))
		}
		if p.Excludes {
			answer = "0"
		}
		return " WHEN " + test + " THEN " + answer
	})
	if len(cases) == 0 {
		return "1 = 0"
	}
	return "CASE" + strings.Join(cases, "") + " ELSE 0 END = 1"
}
