package schema

// LargeObjects is the table in which a receiver records the large objects that its imports have created.
var LargeObjects = Name{Table: "synch_large_object"}

// AsKey returns the column as it is read and written in a key.
func (c Column) AsKey() Column {
	if c.KeyType != nil {
		c.Type, c.KeyType, c.Volatile = *c.KeyType, nil, false
	}
	return c
}

// RetypeKey replaces each of the named columns with its [Column.AsKey].
func (t *Table) RetypeKey(names []string) {
	for _, index := range t.Positions(names) {
		if index >= 0 {
			t.Columns[index] = t.Columns[index].AsKey()
		}
	}
}
