package sqlite

import (
	"fmt"
	"slices"
	"strings"

	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

// Comment is empty, because SQLite keeps none.
func (dialect) Comment(*schema.Table, *schema.Column) string { return "" }

func (d dialect) Stored(table *schema.Table, c *schema.Column) schema.Type {
	if c.Type.Native.Engine == engineName {
		return c.Type
	}
	return logicalType(d.ColumnType(table, c))
}

// Widened never lets a decimal that is kept as text become a REAL.
func (dialect) Widened(own, wide schema.Type) schema.Type {
	if own.Kind == schema.Decimal && affinityOf(&own) == textAffinity {
		wide.Native.Name = own.Native.Name
	}
	return wide
}

// Alter rebuilds the table for all that ALTER TABLE cannot do. It edits the table's
// own CREATE TABLE, so whatever else that says stays as it was written.
func (d dialect) Alter(a *sqlgen.Alteration) (ddl sqlgen.Altering) {
	t, others := a.Table, slices.Clone(a.Table.Definition[1:])
	body := parseDefinition(t.Definition[0])
	for _, x := range a.DropIndexes {
		if x.Name == "" {
			body.dropConstraint("unique", x.Columns)
			continue
		}
		ddl.Statements = append(ddl.Statements, "DROP INDEX "+d.Quote(x.Name))
		others = slices.DeleteFunc(others, func(sql string) bool { return createsIndex(sql, x.Name) })
	}
	for _, fk := range a.DropForeignKeys {
		body.dropConstraint("foreign", fk.Columns)
	}
	if a.DropKey {
		body.dropConstraint("primary", t.Key)
	}
	for i := range a.Columns {
		c := &a.Columns[i]
		if a.Retypes(c) {
			body.setType(c.Name, d.ColumnType(t, c))
		}
		if a.Was(c).NotNull && !c.NotNull {
			body.dropConstraint("not", []string{c.Name})
		}
	}
	if a.AddKey != nil {
		body.add(sqlgen.PrimaryKey(d, a.AddKey))
	}
	if body.String() != t.Definition[0] {
		ddl.Statements = slices.Concat(ddl.Statements, d.rebuild(a, body), others)
	}
	// SQLite itself refuses this while a view or a trigger uses the column.
	for _, name := range a.DropColumns {
		ddl.Statements = append(ddl.Statements, sqlgen.AlterTable(d, t.Name, "DROP COLUMN "+d.Quote(name)))
	}
	return ddl
}

// rebuild moves the table aside in the legacy way, which leaves its name in the views, triggers
// and foreign keys that have it. Foreign keys are off, so dropping it touches no child.
func (d dialect) rebuild(a *sqlgen.Alteration, body *definition) []string {
	const aside = "synch_rebuilt"
	t := a.Table
	var names, values []string
	// Where the key changes, another column may become the rowid.
	if t.RowID != "" && a.AddKey == nil {
		names, values = []string{t.RowID}, []string{t.RowID}
	}
	for _, c := range t.Columns {
		if !c.Generated {
			names, values = append(names, d.Quote(c.Name)), append(values, d.copied(a, &c))
		}
	}
	statements := []string{"PRAGMA legacy_alter_table = ON", sqlgen.Rename{Table: t.Name, To: aside}.SQL(d), "PRAGMA legacy_alter_table = OFF", body.String()}
	if body.has("autoincrement") {
		statements = append(statements, "UPDATE sqlite_sequence SET name = "+sqlgen.Text(d, t.Name.Table)+" WHERE name = '"+aside+"'")
	}
	return append(statements,
		"INSERT OR ABORT INTO "+d.Table(t.Name)+" ("+strings.Join(names, ", ")+") SELECT "+strings.Join(values, ", ")+" FROM "+aside, "DROP TABLE "+aside)
}

// copied spells a number that becomes a decimal's text as an import would, or else with all its digits.
func (d dialect) copied(a *sqlgen.Alteration, was *schema.Column) string {
	name := d.Quote(was.Name)
	for _, c := range a.Columns {
		if c.Name == was.Name && a.Retypes(&c) && affinityOf(&c.Type) == textAffinity {
			return fmt.Sprintf("CASE WHEN typeof(%[1]s) NOT IN ('integer', 'real') THEN %[1]s WHEN printf('%%.%[2]df', %[1]s) + 0 = %[1]s THEN printf('%%.%[2]df', %[1]s) ELSE quote(%[1]s) END",
				name, c.Type.Scale)
		}
	}
	return name
}
