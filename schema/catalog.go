package schema

import (
	"slices"
)

// Catalog is what a database holds.
type Catalog struct {
	Tables []*Table
	// Taken lists every name that a new table or index cannot have: views, indexes and so on.
	Taken []Name
	// Schemas lists the schemas, where the database has them. The default one is first.
	Schemas []string
	// Types lists the types, where databases of one engine differ in which they have.
	Types []Name
	// Unsupported lists what the database shows as tables, but must be neither read nor written as one.
	Unsupported []UnsupportedTable

	byName map[Name]*Table
}

// UnsupportedTable is a table of a kind that is not replicated.
type UnsupportedTable struct {
	Name Name
	// Kind is the database's term, such as SEQUENCE. It is empty if Owner is set.
	Kind string
	// Owner is the unsupported table whose internal storage this one is.
	Owner string
}

// Find returns the table of exactly this name, or nil.
func (c *Catalog) Find(name Name) *Table {
	if c.byName == nil {
		c.byName = make(map[Name]*Table, len(c.Tables))
		for _, t := range c.Tables {
			c.byName[t.Name] = t
		}
	}
	return c.byName[name]
}

// Clone returns a copy whose tables can be changed by themselves.
func (c *Catalog) Clone() *Catalog {
	clone := *c
	clone.Tables, clone.Taken, clone.byName = make([]*Table, len(c.Tables)), slices.Clone(c.Taken), nil
	for i, t := range c.Tables {
		clone.Tables[i] = t.Clone()
	}
	return &clone
}

// Rename renames one of the tables, also in the foreign keys that refer to it.
func (c *Catalog) Rename(t *Table, to Name) {
	for _, child := range c.Tables {
		for i := range child.ForeignKeys {
			if fk := &child.ForeignKeys[i]; fk.Parent == t.Name {
				fk.Parent = to
			}
		}
	}
	c.Taken = append(slices.DeleteFunc(c.Taken, func(name Name) bool { return name == t.Name }), to)
	t.Name, c.byName = to, nil
}
