package tabulate

import (
	"maps"
	"slices"
	"strings"

	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

// Define gives surveyed tables definitions of their own, with a column for each field. SourceKey is the layout's.
func Define(tables []*Table, sourceKey []string) error {
	var faults report.Faults
	for i, t := range tables {
		def, elsewhere := &schema.Table{Name: schema.Name{Table: t.Name}}, t.elsewhere(tables)
		add := func(name string, of schema.Type) {
			if declared, given := schema.ParseType(t.Types[name]); given {
				of = declared
			} else if of.Kind == 0 {
				of.Kind = schema.Text
			}
			if !def.Has(name) {
				def.Columns = append(def.Columns, schema.Column{Name: name, Type: of})
			}
		}
		if main := tables[0].Definition; i > 0 {
			if t.Parent == nil {
				t.Parent = sqlgen.Map(main.Key, func(name string) string { return main.Name.Table + "_" + strings.TrimLeft(name, "_") })
			}
			for place, name := range main.Key[:min(len(main.Key), len(t.Parent))] {
				var of schema.Type
				if main.Has(name) {
					of = main.Columns[main.Position(name)].Type
				}
				add(t.Parent[place], of)
			}
			def.Key, def.ForeignKeys = t.Parent, []schema.ForeignKey{{Columns: t.Parent, Parent: main.Name, ParentColumns: main.Key}}
		}
		for _, column := range slices.Sorted(maps.Keys(t.Fields)) {
			var of schema.Type
			if at := slices.IndexFunc(t.Found, func(c schema.Column) bool { return c.Name == t.Fields[column] }); at >= 0 {
				of = t.Found[at].Type
			} else if strings.HasPrefix(t.Fields[column], "#") {
				of, def.Key = schema.Int64, append(slices.Clip(def.Key), column)
			}
			add(column, of)
		}
		for _, c := range t.Found {
			if !t.names(c.Name) && !slices.Contains(elsewhere, c.Name) {
				add(columnFor(c.Name), c.Type)
			}
		}
		for _, name := range slices.Sorted(maps.Keys(t.Types)) {
			if _, constant := t.Constant[name]; !constant && t.Compute[name] == "" {
				add(name, schema.Type{})
			}
		}
		if i == 0 {
			def.Key = sqlgen.Map(sourceKey, func(field string) string {
				for column, path := range t.Fields {
					if path == field {
						return column
					}
				}
				return columnFor(field)
			})
		}
		if t.Key != nil {
			def.Key = t.Key
		}
		if t.Definition = def; len(def.Key) == 0 {
			faults.Add(report.New(report.SourceKey, "table", t.Name, "setting", t.Section))
		}
	}
	return faults.Err()
}

func columnFor(path string) string {
	if path == itself {
		return "value"
	}
	return strings.ReplaceAll(strings.TrimSpace(path), ".", "_")
}
