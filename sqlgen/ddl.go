package sqlgen

import (
	"slices"
	"strings"

	"github.com/synch4go/synch/schema"
)

// Creation is the DDL for a new table, by when it runs. Indexes and keys come as
// late as the engine allows, because building them at once is faster than row by row.
type Creation struct {
	Table string
	// Loaded runs once the table has its rows, and Merged once all tables have theirs.
	Loaded, Merged []string
	// Committed runs after the import's transaction, which it would have ended.
	Committed []string
}

// Outset is what is known when a table is made. Where a table [Traits.DeclaresIndexes], it saves statements that would each write a file anew.
type Outset struct {
	// Small says that the rows are too few to gain from building an index after them.
	Small bool
	// Made has the tables that are complete by then.
	Made map[schema.Name]bool
}

// Create returns the DDL for a new table.
func Create(d Dialect, t *schema.Table) Creation { return Outset{}.Create(d, t) }

// Create returns the DDL for a new table.
func (o Outset) Create(d Dialect, t *schema.Table) Creation {
	var c Creation
	traits, name := d.Traits(), d.Table(t.Name)
	lines := make([]string, len(t.Columns))
	for i := range t.Columns {
		lines[i] = columnDefinition(d, t, &t.Columns[i])
	}
	key := PrimaryKey(d, t.Key)
	if traits.KeyCounter != nil {
		key = strings.TrimSuffix(key, ")") + traits.KeyCounter(t) + ")"
	}
	if traits.AddsConstraints && traits.TransactionalDDL {
		c.Loaded = append(c.Loaded, "ALTER TABLE "+name+" ADD "+key)
	} else {
		lines = append(lines, key)
	}
	for _, index := range t.Indexes {
		switch create := CreateIndex(d, t, index); {
		case traits.TransactionalDDL:
			c.Loaded = append(c.Loaded, create)
		case index.Unique && traits.RefersToConstraints:
			lines = append(lines, uniqueConstraint(d, index))
		case traits.DeclaresIndexes && (index.Unique || (o.Small || servesForeignKey(t, index)) && isModest(d, t, index)):
			lines = append(lines, indexHead(d, index)+" "+indexColumns(d, t, index))
		default:
			c.Committed = append(c.Committed, create)
		}
	}
	for _, fk := range t.ForeignKeys {
		if !traits.AddsConstraints || traits.DeclaresIndexes && o.Made[fk.Parent] {
			lines = append(lines, foreignKey(d, fk))
		} else {
			c.Merged = append(c.Merged, AddForeignKey(d, t.Name, fk))
		}
	}
	c.Table = "CREATE TABLE " + name + " (\n  " + strings.Join(lines, ",\n  ") + "\n)"
	if t.PartitionBy != "" {
		c.Table += "\n" + t.PartitionBy
	}
	return c
}

// isModest reports whether an index is within every server's limits. One that may fail must not take the table and its rows with it.
func isModest(d Dialect, t *schema.Table, index schema.Index) bool {
	const indexes, columns = 32, 7
	unbounded := func(c schema.Column) bool {
		return !c.Type.InWord() && c.Type.Kind != schema.UUID && (c.Type.Kind != schema.Text || c.Type.Length == 0 || d.Traits().Prefix(&c.Type) != "")
	}
	return len(t.Indexes)+len(t.ForeignKeys) <= indexes && len(index.Columns) <= columns && !slices.ContainsFunc(t.Pick(index.Columns), unbounded)
}

// servesForeignKey reports whether a foreign key would need an index of its own without this one.
func servesForeignKey(t *schema.Table, index schema.Index) bool {
	return slices.ContainsFunc(t.ForeignKeys, func(fk schema.ForeignKey) bool {
		return slices.Equal(fk.Columns, index.Columns[:min(len(fk.Columns), len(index.Columns))])
	})
}

func columnDefinition(d Dialect, t *schema.Table, c *schema.Column) string {
	definition := d.Quote(c.Name) + " " + d.ColumnType(t, c)
	if c.Identity && c.Type.Kind == schema.Int && (!c.Type.Unsigned || c.Type.Bits < 64) && d.Traits().Identity != "" {
		definition += " " + d.Traits().Identity
	} else if expr := defaultOf(d, c); expr != "" {
		definition += " DEFAULT " + expr
	}
	if c.NotNull || slices.Contains(t.Key, c.Name) {
		definition += " NOT NULL"
	}
	return definition
}

func defaultOf(d Dialect, c *schema.Column) string {
	switch {
	case c.Default == nil:
		return ""
	case c.Default.Now:
		return d.Default(c, schema.Value{})
	}
	value, misfit := c.Type.Parse([]byte(c.Default.Value))
	if misfit != schema.Fits {
		return ""
	}
	return d.Default(c, value)
}

// AddColumn returns the statement that adds a column.
func AddColumn(d Dialect, t *schema.Table, c *schema.Column) string {
	return "ALTER TABLE " + d.Table(t.Name) + " ADD " + columnDefinition(d, t, c)
}

// CreateIndex returns the statement that makes an index.
func CreateIndex(d Dialect, t *schema.Table, index schema.Index) string {
	return "CREATE " + indexHead(d, index) + " ON " + d.Table(t.Name) + " " + indexColumns(d, t, index)
}

func indexHead(d Terms, index schema.Index) string {
	if index.Unique {
		return "UNIQUE INDEX " + d.Quote(index.Name)
	}
	return "INDEX " + d.Quote(index.Name)
}

func indexColumns(d Dialect, t *schema.Table, index schema.Index) string {
	columns := Map(index.Columns, func(name string) string {
		column := d.Quote(name)
		if !index.Unique {
			column += d.Traits().Prefix(&t.Columns[t.Position(name)].Type)
		}
		if slices.Contains(index.Descending, name) {
			column += " DESC"
		}
		return column
	})
	return "(" + strings.Join(columns, ", ") + ")"
}

// AddIndex returns the statement that gives a table an index, to which a foreign key can refer if it is unique.
func AddIndex(d Dialect, t *schema.Table, index schema.Index) string {
	if index.Unique && d.Traits().RefersToConstraints {
		return AlterTable(d, t.Name, "ADD "+uniqueConstraint(d, index))
	}
	return CreateIndex(d, t, index)
}

func uniqueConstraint(d Terms, index schema.Index) string {
	return "CONSTRAINT " + d.Quote(index.Name) + " UNIQUE (" + List(d, "", index.Columns) + ")"
}

func foreignKey(d Dialect, fk schema.ForeignKey) string {
	sql := "FOREIGN KEY (" + List(d, "", fk.Columns) + ") REFERENCES " + d.Table(fk.Parent) + " (" + List(d, "", fk.ParentColumns) + ")"
	if fk.Name != "" {
		sql = "CONSTRAINT " + d.Quote(fk.Name) + " " + sql
	}
	if fk.OnDelete != "" {
		sql += " ON DELETE " + string(fk.OnDelete)
	}
	if fk.OnUpdate != "" {
		sql += " ON UPDATE " + string(fk.OnUpdate)
	}
	if fk.Deferred && d.Traits().DefersKeys {
		sql += " DEFERRABLE INITIALLY DEFERRED"
	} else if d.Traits().Deferral.Off != "" {
		sql += " DEFERRABLE"
	}
	return sql
}
