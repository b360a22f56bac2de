package tabulate

import (
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/synch4go/synch/rules"
	"github.com/synch4go/synch/schema"
)

// Table is one of the tables that a source fills.
type Table struct {
	// Name is as synch.toml spells it, and Section is where.
	Name, Section string
	rules.ChildTable
	// Found has the fields that a survey found, with the types that they suggest.
	Found []schema.Column
	// Definition is the table: one in the database, or the one that [Define] gives.
	Definition *schema.Table
}

// Tables returns a source's tables. The first has a row for each record.
func Tables(section string, source *rules.Source) []*Table {
	tables := []*Table{{Name: source.Into, Section: section, ChildTable: rules.ChildTable{SourceTable: source.SourceTable}}}
	for _, name := range slices.Sorted(maps.Keys(source.Table)) {
		tables = append(tables, &Table{Name: name, Section: section + ".table." + name, ChildTable: source.Table[name]})
	}
	for _, t := range tables {
		// To rename a field is to give it a column.
		fields := map[string]string{}
		for path, column := range t.Rename {
			fields[column] = path
		}
		maps.Copy(fields, t.Fields)
		t.Fields, t.Rename = fields, nil
	}
	return tables
}

// fold leaves of a name what counts when it is matched loosely.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || strings.ContainsRune("_-.", r) {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}

// names reports whether the fields setting has a path, and namesWithin whether it has one below it.
func (t *Table) names(path string) bool {
	return slices.Contains(slices.Collect(maps.Values(t.Fields)), path)
}

func (t *Table) namesWithin(path string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(t.Fields)), func(named string) bool { return strings.HasPrefix(named, path+".") })
}

// Wanted reports whether a field would fill a column of the table.
func (t *Table) Wanted(field string) bool {
	names := slices.Concat(schema.Names(t.Definition.Columns), slices.Collect(maps.Values(t.Fields)))
	return slices.ContainsFunc(names, func(name string) bool { return fold(name) == fold(field) })
}

// elsewhere returns the paths, within this table's part of a record, that other tables take.
func (t *Table) elsewhere(all []*Table) (paths []string) {
	for _, other := range all {
		if path, within := strings.CutPrefix(other.From, t.From+"."); within {
			paths = append(paths, path)
		} else if t.From == "" && other.From != "" {
			paths = append(paths, other.From)
		}
	}
	return paths
}

// isOuter reports whether a path means something outside a row's own part of the record: one from its root, or the number of an element.
func isOuter(path string) bool { return strings.HasPrefix(path, "$.") || strings.HasPrefix(path, "#") }
