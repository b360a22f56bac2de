package resolver

import (
	"slices"
	"strings"

	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/rules"
	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

// declareRenames puts the former names that a feed declares in the definition that travels.
func declareRenames(t, source *schema.Table, section string, setting rules.FeedTable, faults *report.Faults) {
	if was := strings.TrimPrefix(setting.Was, t.Name.Schema+"."); was != "" {
		t.Was = []string{was}
	}
	var formers []string
	for _, key := range sortedKeys(setting.ColumnWas) {
		former := setting.ColumnWas[key]
		if former == "" || slices.Contains(formers, former) {
			faults.Add(report.New(report.BadSetting, "setting", section+".column_was."+key, "detail", "each column needs a former name of its own"))
		}
		formers = append(formers, former)
		for _, name := range columnsNamed(source, section+".column_was", []string{key}, faults) {
			if place := t.Position(name); place >= 0 {
				t.Columns[place].Was = []string{former}
			}
		}
	}
}

// formerName returns the latest of a thing's former names that is among those known, unless its present one is.
func formerName(name string, was, known []string) string {
	if slices.Contains(known, name) {
		return ""
	}
	for _, former := range was {
		if place, _ := match(former, known); place >= 0 {
			return known[place]
		}
	}
	return ""
}

// inTurn gives each item its turn again until none has anything to do, because one may take the name that another gives up.
func inTurn[T any](items []T, rename func(T) bool) {
	for count := -1; count != len(items); {
		count, items = len(items), slices.DeleteFunc(slices.Clone(items), rename)
	}
}

// renameTables follows the declared renames. Only what this stream has sent can be renamed, and only once.
func (p *planner) renameTables() {
	taken := map[string]bool{}
	inTurn(p.Sent, func(t *schema.Table) bool {
		if t.Was == nil {
			return true
		}
		was := sqlgen.Map(t.Was, func(name string) string { return schema.Name{Schema: t.Name.Schema, Table: name}.String() })
		name, former := t.Name.String(), formerName(t.Name.String(), was, sortedKeys(p.Memory))
		if former == "" || taken[former] {
			return false
		}
		known := p.Memory[former]
		delete(p.Memory, former)
		p.Memory[name], taken[name] = known, true
		p.renameTable(t.Name, known)
		return true
	})
}

func (p *planner) renameTable(name schema.Name, known *Applied) {
	former, to := known.Sent.Name, p.targetName(name)
	known.Sent.Name = name
	// Passing the section over would drop its protection.
	if section := sectionOf(p.Accept, former); section != "" && sectionOf(p.Accept, name) == "" {
		p.faults.Add(report.New(report.RenamedSetting, "sender", p.Sender, "old", former.String(), "new", name.String(), "setting", "[accept."+p.Sender+".table."+section+"]"))
		return
	}
	t, _ := p.index.find(known.Target.String())
	switch existing, _ := p.index.find(to.String()); {
	case t == existing:
	case t == nil:
		p.renamed[name] = known.Target // it has been done, by hand or by a run that failed later
	case existing != nil || p.rulesFor(name).Into != "" || t.Name.Schema != to.Schema:
		p.elsewhere[name] = true
	case p.Accept.Schema == rules.Fixed || !p.fits(to.Table) || to.IsOwn():
		// The table is refused as a new one is.
	case p.FilledByOthers(t.Name):
		p.faults.Add(report.New(report.RenameShared, "sender", p.Sender, "old", t.Name.String(), "table", name.String()))
	case slices.ContainsFunc(p.Catalog.Taken, func(taken schema.Name) bool { return strings.EqualFold(taken.String(), to.String()) }):
		p.faults.Add(report.New(report.AmbiguousName, "table", name.String(), "sender", p.Sender))
	default:
		p.renamed[name] = t.Name
		p.followed(to, "its name was "+t.Name.String())
		if origins, _ := p.index.find(t.Name.Origins().String()); origins != nil {
			p.moveTable(origins, to.Origins())
		}
		p.moveTable(t, to)
	}
}

// moveTable renames a table in the plan's catalog.
func (p *planner) moveTable(t *schema.Table, to schema.Name) {
	p.Renames = append(p.Renames, sqlgen.Rename{Table: t.Name, To: to.Table})
	p.Catalog.Rename(t, to)
	p.look()
}

// renameColumns follows the declared renames of a table's columns.
func (p *planner) renameColumns(m *Mapping, known *Applied) {
	var taken []string
	inTurn(m.Source.Columns, func(c schema.Column) bool {
		former := formerName(c.Name, c.Was, schema.Names(known.Sent.Columns))
		if former == "" || slices.Contains(taken, former) {
			return false
		}
		if strings.EqualFold(former, p.Accept.SiteColumnOf(m.Rules)) {
			p.faults.Add(report.New(report.RenamedSetting, "sender", p.Sender, "old", former, "new", c.Name, "setting", p.section(m.Source)+".site_column"))
		}
		if kept, _ := match(former, m.Rules.Keep); kept >= 0 {
			return true
		}
		known.Sent.RenameColumn(former, c.Name)
		taken = append(taken, c.Name)
		names := schema.Names(m.Target.Columns)
		from, _ := match(former, names)
		if to, ambiguous := match(c.Name, names); from >= 0 && to < 0 && !ambiguous && p.fits(c.Name) && p.mayAlter(m) {
			p.followed(m.Target.Name, "column "+names[from]+" is now "+c.Name)
			if origins, _ := p.index.find(m.Target.Name.Origins().String()); origins != nil && slices.Contains(origins.Key, names[from]) {
				p.moveColumn(origins, names[from], c.Name)
			}
			p.moveColumn(m.Target, names[from], c.Name)
		}
		return true
	})
}

// moveColumn renames a column in the plan's catalog.
func (p *planner) moveColumn(t *schema.Table, from, to string) {
	p.Renames = append(p.Renames, sqlgen.Rename{Table: t.Name, Column: from, To: to})
	t.RenameColumn(from, to)
	for _, r := range p.references(t.Name) {
		schema.Rename(r.key().ParentColumns, from, to)
	}
}
