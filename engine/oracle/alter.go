package oracle

import (
	"cmp"

	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

func (d dialect) Comment(t *schema.Table, c *schema.Column) string {
	return sqlgen.CommentOn(d, t, c, maxText)
}

// Stored takes every NUMBER for a decimal, because an integer's bits say more than its digits hold.
func (d dialect) Stored(table *schema.Table, c *schema.Column) schema.Type {
	t := logicalType(d.declare(table, c))
	if t.Kind == schema.Int {
		t.Kind, t.Bits, t.Precision = schema.Decimal, 0, arg(t.Native, 0)
	}
	return t
}

// Widened stays with the column's own type, which can become neither a LOB nor another kind of number while it has rows.
func (d dialect) Widened(own, wide schema.Type) schema.Type {
	n := own.Native
	size := func(most int) int { return min(cmp.Or(int(wide.Length), most), most) }
	switch n.Name {
	case "NUMBER":
		return wide
	case "DATE":
		n = d.native("TIMESTAMP", wide.Scale)
	case "TIMESTAMP", withZone, withLocalZone:
		n = d.native(n.Name, wide.Scale)
	case "VARCHAR2":
		n = d.native(n.Name, size(maxText), inCharacters)
	case "CHAR":
		if n = d.native(n.Name, size(maxRaw), inCharacters); !wide.Padded {
			n = d.native("VARCHAR2", size(maxText), inCharacters)
		}
	case "NVARCHAR2", "RAW":
		n = d.native(n.Name, size(maxRaw))
	case "NCHAR":
		n = d.native(n.Name, size(maxRaw/2))
	default:
		return own
	}
	return logicalType(n)
}

func (d dialect) Alter(a *sqlgen.Alteration) (ddl sqlgen.Altering) {
	t := a.Table
	alter := func(change string) { ddl.Statements = append(ddl.Statements, sqlgen.AlterTable(d, t.Name, change)) }
	for _, fk := range a.DropForeignKeys {
		ddl.Unlink = append(ddl.Unlink, sqlgen.AlterTable(d, t.Name, "DROP CONSTRAINT "+d.Quote(cmp.Or(fk.Name, fk.GivenName))))
	}
	for _, x := range a.DropIndexes {
		if x.Constraint {
			alter("DROP UNIQUE (" + sqlgen.List(d, "", x.Columns) + ") DROP INDEX")
		} else {
			ddl.Statements = append(ddl.Statements, "DROP INDEX "+d.Table(schema.Name{Schema: t.Name.Schema, Table: x.Name}))
		}
	}
	if a.DropKey {
		alter("DROP PRIMARY KEY DROP INDEX")
	}
	if a.DropColumns != nil {
		alter("DROP (" + sqlgen.List(d, "", a.DropColumns) + ")")
	}
	for i := range a.Columns {
		c, change := &a.Columns[i], ""
		if a.Retypes(c) {
			change = " " + spell(c.Type.Native)
		}
		if a.Was(c).NotNull && !c.NotNull {
			change += " NULL"
		}
		if change != "" {
			alter("MODIFY (" + d.Quote(c.Name) + change + ")")
		}
	}
	if a.AddKey != nil {
		alter("ADD " + sqlgen.PrimaryKey(d, a.AddKey))
	}
	ddl.Statements = append(ddl.Statements, a.Comments(d)...)
	return ddl
}
