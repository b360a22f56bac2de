package schema

import "slices"

// Clone returns a copy whose columns, keys and indexes can be changed by themselves.
func (t *Table) Clone() *Table {
	c := *t
	c.Columns, c.Key, c.Indexes, c.ForeignKeys = slices.Clone(t.Columns), slices.Clone(t.Key), slices.Clone(t.Indexes), slices.Clone(t.ForeignKeys)
	for i := range c.Indexes {
		x := &c.Indexes[i]
		x.Columns, x.Descending = slices.Clone(x.Columns), slices.Clone(x.Descending)
	}
	for i := range c.ForeignKeys {
		fk := &c.ForeignKeys[i]
		fk.Columns, fk.ParentColumns = slices.Clone(fk.Columns), slices.Clone(fk.ParentColumns)
	}
	return &c
}

// RenameColumn renames a column, also in the table's keys and indexes.
func (t *Table) RenameColumn(from, to string) {
	t.Columns[t.Position(from)].Name = to
	Rename(t.Key, from, to)
	for _, x := range t.Indexes {
		Rename(x.Columns, from, to)
		Rename(x.Descending, from, to)
	}
	for _, fk := range t.ForeignKeys {
		Rename(fk.Columns, from, to)
	}
}

// Rename replaces a name in a list.
func Rename(names []string, from, to string) {
	if i := slices.Index(names, from); i >= 0 {
		names[i] = to
	}
}

// DropIndexes moves the indexes that an [Index] cannot describe to NotCarried.
func (t *Table) DropIndexes(odd func(Index) bool) {
	t.Indexes = slices.DeleteFunc(t.Indexes, func(index Index) bool {
		if !odd(index) {
			return false
		}
		if t.NotCarried = append(t.NotCarried, "index "+index.Name); index.Unique {
			t.OtherUnique = append(t.OtherUnique, index.Name)
		}
		return true
	})
}
