package resolver

import (
	"slices"
	"strings"

	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/rules"
	"github.com/synch4go/synch/schema"
)

// CheckAccept compares the names in a sender's accept rules with the database, with no bundle at hand.
// It returns as absent the tables that are not here, but that a bundle may yet create.
func CheckAccept(sender string, accept *rules.Accept, catalog *schema.Catalog) (absent []string, err error) {
	p := &planner{Plan: Plan{Catalog: catalog}, Incoming: Incoming{Sender: sender, Accept: accept}, index: indexTables(catalog.Tables, catalog.Schemas)}
	here := tableNames(catalog.Tables)
	target := func(table string) (t *schema.Table, name string) {
		name = p.targetName(sentName(table)).String()
		t, _ = p.index.find(name)
		return t, name
	}
	unknown := func(setting, table string, candidates []string) {
		p.faults.Add(report.New(report.UnknownTable, "setting", "accept."+sender+"."+setting, "table", table, "nearest", Nearest(table, candidates)))
	}
	var unruled []string
	for _, t := range catalog.Tables {
		if Accepts(accept, t.Name) && sectionOf(accept, t.Name) == "" {
			unruled = append(unruled, t.Name.String())
		}
	}
	for _, key := range sortedKeys(accept.Table) {
		section := accept.Table[key]
		switch t, name := target(key); {
		case !Accepts(accept, sentName(key)):
			unknown("table", key, accept.Tables)
		case t != nil:
			spellColumns(t, "accept."+sender+".table."+key, &section, &p.faults)
		case accept.Schema == rules.Fixed:
			unknown("table", name, here)
		case misspelt(key, unruled):
			unknown("table", key, unruled)
		default:
			absent = append(absent, name)
		}
	}
	for _, table := range accept.Tables {
		switch t, name := target(table); {
		case t != nil || isGlob(table) || sectionOf(accept, sentName(table)) != "":
		case accept.Schema == rules.Fixed:
			unknown("tables", table, here)
		default:
			absent = append(absent, name)
		}
	}
	slices.Sort(absent)
	return slices.Compact(absent), p.faults.Err()
}

// sentName returns the name that a table of the accept rules has in a bundle.
func sentName(table string) schema.Name {
	table = strings.TrimPrefix(table, usualSchema+".")
	if space, name, dotted := strings.Cut(table, "."); dotted {
		return schema.Name{Schema: space, Table: name}
	}
	return schema.Name{Table: table}
}
