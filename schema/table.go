package schema

import (
	"fmt"
	"slices"
)

// Name names a table. Schema is empty for the connection's default schema.
type Name struct {
	Schema string `json:"schema,omitempty"`
	Table  string `json:"table"`
}

func (n Name) String() string {
	if n.Schema == "" {
		return n.Table
	}
	return n.Schema + "." + n.Table
}

// Table is a table's structure. Fields that JSON leaves out describe the local
// database only and never travel.
type Table struct {
	Name        Name         `json:"name"`
	Columns     []Column     `json:"columns"`
	Key         []string     `json:"key"`
	Indexes     []Index      `json:"indexes,omitempty"`
	ForeignKeys []ForeignKey `json:"foreign_keys,omitempty"`
	// NotCarried names the parts of the definition that are SQL text.
	NotCarried []string `json:"not_carried,omitempty"`
	Comment    string   `json:"comment,omitempty"`
	// Was lists the names that the sender's table has had in its schema, the latest first.
	Was []string `json:"was,omitempty"`

	// Elsewhere says that the rows are not in the database, but come from a source.
	Elsewhere   bool `json:"-"`
	HasTriggers bool `json:"-"`
	HasChecks   bool `json:"-"`
	// OtherUnique names the unique indexes that Indexes cannot describe.
	OtherUnique []string `json:"-"`
	// HasHeirs says that other tables inherit from this one and show their rows in it.
	HasHeirs bool `json:"-"`
	// InheritsFrom names the tables that show this one's rows.
	InheritsFrom []Name `json:"-"`
	// PartitionOf is set on a partition, whose rows its parent already shows.
	PartitionOf *Name `json:"-"`
	// PartitionBy is SQL text that ends the CREATE TABLE of a new table.
	PartitionBy string `json:"-"`
	// NoRollback says that writes to the table cannot be undone.
	NoRollback bool `json:"-"`
	// Unlogged names the table, or one of its partitions, if a server crash empties it.
	Unlogged string `json:"-"`
	// HasHistory says that the database keeps the earlier versions of each row.
	HasHistory bool `json:"-"`
	// UnusualEngine names the table's storage engine unless that is known to keep its rows and enforce its key.
	UnusualEngine string `json:"-"`
	// HasHiddenColumns and HasHiddenChildren say that the user's privileges may hide columns, or tables that refer to this one.
	HasHiddenColumns  bool `json:"-"`
	HasHiddenChildren bool `json:"-"`
	// IsSchemaInaccessible says that the user may not use the table's schema.
	IsSchemaInaccessible bool `json:"-"`
	// ResolvesConflicts says that the table, unless told otherwise, replaces or ignores clashing rows.
	ResolvesConflicts bool `json:"-"`
	// LooseTypes says that a column can hold values of any type, whatever it declares.
	LooseTypes bool `json:"-"`
	// RowID is the hidden column through which large values are read and written in pieces.
	RowID string `json:"-"`
	// Storage changes when rows can have changed without being written, as when tables are swapped.
	Storage string `json:"-"`
	// Estimate is the database's guess at the number of rows, or zero.
	Estimate int64 `json:"-"`
	// KeyName is the primary key's name, where it is dropped by name.
	KeyName string `json:"-"`
	// Definition has the statements that made the table and then its indexes and triggers, where a change rebuilds them.
	Definition []string `json:"-"`
}

// Column is one column of a table.
type Column struct {
	Name     string   `json:"name"`
	Type     Type     `json:"type"`
	NotNull  bool     `json:"not_null,omitempty"`
	Default  *Default `json:"default,omitempty"`
	Identity bool     `json:"identity,omitempty"`
	Comment  string   `json:"comment,omitempty"`
	// Was lists the names that the sender's column has had, the latest first.
	Was []string `json:"was,omitempty"`

	// HasDefault is true also for defaults that Default cannot express.
	HasDefault bool `json:"-"`
	// Generated columns are computed by the database and cannot be written.
	Generated bool `json:"-"`
	// Unrecognised says that the engine does not know the type, and reads it as the database's text.
	Unrecognised bool `json:"-"`
	// AutoUpdates says that an update which does not assign the column sets it to the current time.
	AutoUpdates bool `json:"-"`
	// Frozen columns can be inserted but not updated.
	Frozen bool `json:"-"`
	// Folds says that the column's = takes some distinct values for equal, as "k" and "K".
	Folds     bool   `json:"-"`
	Collation string `json:"-"`
	// Sequence names what numbers an Identity column, where that is a separate object.
	Sequence string `json:"-"`
	// NeverReuses asks for a new Identity column that does not issue the number of a deleted row again.
	NeverReuses bool `json:"-"`
	// Pinned says that the type is a domain, or that a trigger or the like rests on it, so that it cannot be changed. Views also hold it, until they are dropped.
	Pinned bool     `json:"-"`
	Views  []string `json:"-"`
	// Clauses is the SQL of the default and the like, where a change of the column has to repeat them.
	Clauses string `json:"-"`
	// Volatile says that a value can change while its row is not written, as the content of a large object does.
	Volatile bool `json:"-"`
	// KeyType is set on a column of references, which are read as their content. In a key they have this type instead.
	KeyType *Type `json:"-"`
}

// Default is a column default that is data: the current time, or a value in
// the text form of [Type.Format].
type Default struct {
	Now   bool   `json:"now,omitempty"`
	Value string `json:"value,omitempty"`
}

// Index is an index on whole columns of all rows.
type Index struct {
	Name       string   `json:"name"`
	Columns    []string `json:"columns"`
	Descending []string `json:"descending,omitempty"`
	Unique     bool     `json:"unique,omitempty"`

	// NullsClash says that two NULLs count as a duplicate.
	NullsClash bool `json:"-"`
	// Constraint says that the index is a UNIQUE constraint's, where that is dropped in another way.
	Constraint bool `json:"-"`
}

// Action is what a foreign key does when its parent row changes.
type Action string

// The actions. The empty one refuses the change.
const (
	Cascade    Action = "CASCADE"
	SetNull    Action = "SET NULL"
	SetDefault Action = "SET DEFAULT"
)

// ParseAction reads an action as catalogs spell it.
func ParseAction(rule string) Action {
	if a := Action(rule); a == Cascade || a == SetNull || a == SetDefault {
		return a
	}
	return ""
}

// ForeignKey says that Columns refer to ParentColumns of Parent.
type ForeignKey struct {
	Name          string   `json:"name,omitempty"`
	Columns       []string `json:"columns"`
	Parent        Name     `json:"parent"`
	ParentColumns []string `json:"parent_columns"`
	OnDelete      Action   `json:"on_delete,omitempty"`
	OnUpdate      Action   `json:"on_update,omitempty"`
	Deferred      bool     `json:"deferred,omitempty"`

	// GivenName is what the database calls a foreign key that has no Name.
	GivenName string `json:"-"`
}

// Position returns the place of the named column, or -1.
func (t *Table) Position(name string) int {
	for i := range t.Columns {
		if t.Columns[i].Name == name {
			return i
		}
	}
	return -1
}

// Positions returns the places of the named columns, which must exist.
func (t *Table) Positions(names []string) []int {
	places := make([]int, len(names))
	for i, name := range names {
		places[i] = t.Position(name)
	}
	return places
}

// Pick returns the named columns, which must exist.
func (t *Table) Pick(names []string) []Column {
	columns := make([]Column, len(names))
	for i, name := range names {
		columns[i] = t.Columns[t.Position(name)]
	}
	return columns
}

// Has reports whether all the named columns exist.
func (t *Table) Has(names ...string) bool {
	return !slices.ContainsFunc(names, func(name string) bool { return t.Position(name) < 0 })
}

// IsUnique reports whether the primary key or a unique index keeps these columns unique.
func (t *Table) IsUnique(names []string) bool {
	return len(t.Key) > 0 && Subset(t.Key, names) ||
		slices.ContainsFunc(t.Indexes, func(x Index) bool { return x.Unique && Subset(x.Columns, names) })
}

// Subset reports whether all of some are in all.
func Subset(some, all []string) bool {
	return !slices.ContainsFunc(some, func(name string) bool { return !slices.Contains(all, name) })
}

// Names returns the names of columns.
func Names(columns []Column) []string {
	names := make([]string, len(columns))
	for i := range columns {
		names[i] = columns[i].Name
	}
	return names
}

// Validate refuses a definition that contradicts itself.
func (t *Table) Validate() error {
	named := make(map[string]bool, len(t.Columns))
	known := func(names []string) bool {
		return len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool { return !named[name] })
	}
	for i := range t.Columns {
		c := &t.Columns[i]
		if c.Name == "" || named[c.Name] {
			return fmt.Errorf("table %q has an unnamed or repeated column", t.Name)
		}
		named[c.Name] = true
		if err := c.Type.Validate(); err != nil {
			return fmt.Errorf("column %q of %q: %w", c.Name, t.Name, err)
		}
	}
	if t.Name.Table == "" || !known(t.Key) {
		return fmt.Errorf("table %q lacks a name or a key", t.Name)
	}
	for _, x := range t.Indexes {
		if !known(x.Columns) {
			return fmt.Errorf("index %q of %q names unknown columns", x.Name, t.Name)
		}
	}
	for _, fk := range t.ForeignKeys {
		if !known(fk.Columns) || len(fk.Columns) != len(fk.ParentColumns) ||
			ParseAction(string(fk.OnDelete)) != fk.OnDelete || ParseAction(string(fk.OnUpdate)) != fk.OnUpdate {
			return fmt.Errorf("foreign key %q of %q is malformed", fk.Name, t.Name)
		}
	}
	return nil
}
