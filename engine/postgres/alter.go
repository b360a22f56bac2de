package postgres

import (
	"slices"

	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

const maxComment = 1 << 20

func (d dialect) Comment(t *schema.Table, c *schema.Column) string {
	return sqlgen.CommentOn(d, t, c, maxComment)
}

// Stored leaves the native name of another engine's type unsaid, so that ColumnType chooses it.
func (d dialect) Stored(table *schema.Table, c *schema.Column) schema.Type {
	t := c.Type
	if d.isMoney(&t) && t.Kind == schema.Decimal {
		t.Scale = d.money.scale
	}
	if t.Native.Engine == engineName {
		return t
	}
	if _, isEnum := enumName(table, c); isEnum {
		return schema.Type{Kind: schema.Enum, Labels: t.Labels}
	}
	switch t.Kind {
	case schema.Int:
		if bits := map[string]int{"smallint": 16, "integer": 32, "bigint": 64}[intType(&t)]; bits > 0 {
			return schema.Type{Kind: schema.Int, Bits: bits}
		}
		return schema.Type{Kind: schema.Decimal, Precision: 20}
	case schema.Time, schema.Timestamp, schema.Instant:
		return schema.Type{Kind: t.Kind, Scale: min(t.Scale, 6)}
	case schema.Text, schema.Enum, schema.Other, schema.Any:
		if t.Length > maxVarchar {
			t.Length = 0
		}
		return schema.Type{Kind: schema.Text, Length: t.Length}
	}
	return schema.Type{Kind: t.Kind, Bits: t.Bits, Precision: t.Precision, Scale: t.Scale}
}

func (dialect) Widened(_, wide schema.Type) schema.Type { return wide }

func (d dialect) Alter(a *sqlgen.Alteration) (ddl sqlgen.Altering) {
	t := a.Table
	alter := func(change string) { ddl.Statements = append(ddl.Statements, sqlgen.AlterTable(d, t.Name, change)) }
	for _, fk := range a.DropForeignKeys {
		ddl.Unlink = append(ddl.Unlink, sqlgen.AlterTable(d, t.Name, "DROP CONSTRAINT "+d.Quote(fk.Name)))
	}
	for _, x := range a.DropIndexes {
		if x.Constraint {
			alter("DROP CONSTRAINT " + d.Quote(x.Name))
		} else {
			ddl.Statements = append(ddl.Statements, "DROP INDEX "+d.Table(schema.Name{Schema: t.Name.Schema, Table: x.Name}))
		}
	}
	if a.DropKey {
		alter("DROP CONSTRAINT " + d.Quote(t.KeyName))
	}
	for _, name := range a.DropColumns {
		alter("DROP COLUMN " + d.Quote(name))
	}
	for i := range a.Columns {
		c := &a.Columns[i]
		was, column := a.Was(c), "ALTER COLUMN "+d.Quote(c.Name)
		switch {
		case !a.Retypes(c):
		case was.Type.Labels != nil && c.Type.Labels != nil:
			ddl.Early = append(ddl.Early, d.addLabels(&was.Type, c.Type.Labels)...)
		default:
			alter(d.retype(t, was, c))
			// A serial column's sequence has a type of its own.
			if was.Sequence != "" && c.Type.Kind == schema.Int && c.Type.Bits == 64 {
				ddl.Statements = append(ddl.Statements, "ALTER SEQUENCE "+was.Sequence+" AS bigint")
			}
		}
		if was.NotNull && !c.NotNull {
			alter(column + " DROP NOT NULL")
		}
	}
	if a.AddKey != nil {
		alter("ADD " + sqlgen.PrimaryKey(d, a.AddKey))
	}
	ddl.Statements = append(ddl.Statements, a.Comments(d)...)
	return ddl
}

// retype casts by way of text only where the server has no cast that it applies by itself, because one that is spelled out cuts long text.
func (d dialect) retype(t *schema.Table, was, c *schema.Column) string {
	column, name := "ALTER COLUMN "+d.Quote(c.Name), d.ColumnType(t, c)
	switch {
	case c.Type.Kind == schema.Text && was.Collation != "":
		return column + " TYPE " + name + " COLLATE " + was.Collation
	case c.Type.Kind == schema.Text || c.Type.Holds(&was.Type) || c.Type.IsNumber() && was.Type.IsNumber():
		return column + " TYPE " + name
	}
	return column + " DROP DEFAULT, " + column + " TYPE " + name + " USING " + d.Quote(c.Name) + "::text::" + name
}

// addLabels puts each new label before the next one that the type has, because their order is how they sort.
func (d dialect) addLabels(t *schema.Type, labels []string) (statements []string) {
	has := func(label string) bool { return slices.Contains(t.Labels, label) }
	for i, label := range labels {
		if has(label) {
			continue
		}
		sql := "ALTER TYPE " + d.Table(schema.Name{Schema: t.Native.Schema, Table: t.Native.Name}) + " ADD VALUE IF NOT EXISTS " + sqlgen.Text(d, label)
		if next := slices.IndexFunc(labels[i:], has); next >= 0 {
			sql += " BEFORE " + sqlgen.Text(d, labels[i+next])
		}
		statements = append(statements, sql)
	}
	return statements
}
