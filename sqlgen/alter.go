package sqlgen

import (
	"strings"

	"github.com/synch4go/synch/schema"
)

// Alterations spells the changes to a table that exists.
type Alterations interface {
	// Stored returns the type that a column has once it is created here, with the limits that the database keeps to.
	Stored(t *schema.Table, c *schema.Column) schema.Type
	// Widened returns the nearest to a wider, stored type that a column with rows can be changed to. That may be its own.
	Widened(own, wide schema.Type) schema.Type
	Alter(a *Alteration) Altering
	// Comment returns the statement that sets the comment of a column or, for nil, of the
	// table. It is empty if there are no comments, or if [Definitions.ColumnType] has it.
	Comment(t *schema.Table, c *schema.Column) string
}

// Alteration is what changes in one table, under the names that it has before any rename.
type Alteration struct {
	Table *schema.Table
	// Columns are some of the table's, each with another type, NotNull or comment.
	Columns         []schema.Column
	DropColumns     []string
	DropIndexes     []schema.Index
	DropForeignKeys []schema.ForeignKey
	DropKey         bool
	AddKey          []string
	Comment         *string
}

// Altering is an alteration's DDL, by when it runs.
type Altering struct {
	// Early commits before the import's transaction, which could not use it otherwise.
	Early []string
	// Unlink drops foreign keys, before any table's Statements.
	Unlink, Statements []string
}

// Was returns one of Columns as it is before the change.
func (a *Alteration) Was(c *schema.Column) *schema.Column {
	return &a.Table.Columns[a.Table.Position(c.Name)]
}

// Retypes reports whether one of Columns gets another type.
func (a *Alteration) Retypes(c *schema.Column) bool { return !c.Type.Identical(&a.Was(c).Type) }

// Comments returns the statements for the comments that change.
func (a *Alteration) Comments(d Dialect) (statements []string) {
	if a.Comment != nil {
		statements = append(statements, d.Comment(&schema.Table{Name: a.Table.Name, Comment: *a.Comment}, nil))
	}
	for i := range a.Columns {
		if c := &a.Columns[i]; c.Comment != a.Was(c).Comment {
			statements = append(statements, d.Comment(a.Table, c))
		}
	}
	return statements
}

// AlterTable returns the statement that makes one change to a table.
func AlterTable(d Terms, name schema.Name, change string) string {
	return "ALTER TABLE " + d.Table(name) + " " + change
}

// PrimaryKey returns a primary key's definition.
func PrimaryKey(d Terms, columns []string) string {
	return "PRIMARY KEY (" + List(d, "", columns) + ")"
}

// AddForeignKey returns the statement that adds a foreign key.
func AddForeignKey(d Dialect, child schema.Name, fk schema.ForeignKey) string {
	return AlterTable(d, child, "ADD "+foreignKey(d, fk))
}

// Rename gives a table, or one of its columns, the name To.
type Rename struct {
	Table      schema.Name
	Column, To string
}

// SQL returns the statement.
func (r Rename) SQL(d Terms) string {
	if r.Column == "" {
		return AlterTable(d, r.Table, "RENAME TO "+d.Quote(r.To))
	}
	return AlterTable(d, r.Table, "RENAME COLUMN "+d.Quote(r.Column)+" TO "+d.Quote(r.To))
}

// CommentOn returns the standard statement for [Alterations.Comment], with no more than so many bytes of the comment.
func CommentOn(d Terms, t *schema.Table, c *schema.Column, most int) string {
	subject, text := "TABLE "+d.Table(t.Name), t.Comment
	if c != nil {
		subject, text = "COLUMN "+d.Table(t.Name)+"."+d.Quote(c.Name), c.Comment
	}
	text = strings.ReplaceAll(text, "\x00", "")
	return "COMMENT ON " + subject + " IS " + QuoteWith("'", strings.ToValidUTF8(text[:min(len(text), most)], ""))
}

// Comments returns the statements for the comments of new columns.
func Comments(d Dialect, t *schema.Table, columns []schema.Column) (statements []string) {
	for i := range columns {
		if columns[i].Comment != "" {
			statements = append(statements, d.Comment(t, &columns[i]))
		}
	}
	return statements
}

// FillKey gives the target's rows the values of new key columns, from the first staged row that has their former key.
func (m *Merge) FillKey(former, added []string) string {
	d := m.Dialect
	place := d.Quote(Serial)
	ranked := "(SELECT " + List(d, "", former) + ", " + List(d, "", added) + ", ROW_NUMBER() OVER (PARTITION BY " + List(d, "", former) +
		" ORDER BY " + List(d, "", m.Key) + ") AS " + place + " FROM " + m.as(m.Staged, "r") + ")"
	set := make([]Assignment, len(added))
	for i, name := range added {
		set[i] = Assignment{d.Quote(name), "s." + d.Quote(name)}
	}
	return d.Update(Join{Target: Own(d, m.Target), Source: ranked, Key: Map(former, d.Quote), On: equal(d, "t", former, "s", former), Where: "s." + place + " = 1"}, set)
}

func (m *Merge) keyless() string {
	return "NOT (" + notNull(m.Dialect, m.Dialect.Table(m.Target.Name), m.Key) + ")"
}

// CountKeyless counts the target's rows whose key has a NULL.
func (m *Merge) CountKeyless() Query {
	return Number("COUNT(*)", Own(m.Dialect, m.Target), m.keyless())
}

// DeleteKeyless deletes those rows, but for the ones with children through any of the references.
func (m *Merge) DeleteKeyless(unless []Reference) string {
	d := m.Dialect
	childless := Map(unless, func(r Reference) string {
		return "NOT EXISTS (SELECT 1 FROM " + m.as(r.Child, "c") + " WHERE " + equal(d, d.Table(m.Target.Name), r.ParentColumns, "c", r.Columns) + ")"
	})
	return "DELETE FROM " + Own(d, m.Target) + " WHERE " + And(append(childless, m.keyless())...)
}
