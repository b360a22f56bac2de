package resolver

import (
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/rules"
	"github.com/synch4go/synch/schema"
)

// ColumnNamed returns the place of the column that a setting names, or -1 and the fault.
func ColumnNamed(t *schema.Table, setting, name string) (int, *report.Fault) {
	var faults report.Faults
	if spelled := columnsNamed(t, setting, []string{name}, &faults); spelled != nil {
		return t.Position(spelled[0]), nil
	}
	return -1, faults[0]
}

// TableNamed returns the table that a name in synch.toml means, or nil.
func TableNamed(catalog *schema.Catalog, name string) *schema.Table {
	t, _ := indexTables(catalog.Tables, catalog.Schemas).find(name)
	if t == nil || t.Name.IsOwn() {
		return nil
	}
	return t
}

// NearestTable returns the table that a mistyped name most likely means, or "".
func NearestTable(catalog *schema.Catalog, name string) string {
	return Nearest(name, tableNames(catalog.Tables))
}

// Sections returns, for each table that has a section in a feed, the section's key.
func Sections(feed *rules.Feed, catalog *schema.Catalog) map[schema.Name]string {
	keys, index := map[schema.Name]string{}, indexTables(catalog.Tables, catalog.Schemas)
	for key := range feed.Table {
		if t, _ := index.find(key); t != nil {
			keys[t.Name] = key
		}
	}
	return keys
}
