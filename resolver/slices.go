package resolver

import (
	"slices"
	"strings"

	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/rules"
	"github.com/synch4go/synch/schema"
)

// confine gives the source its site column, if the rules name one, and returns the source's name for it.
func (p *planner) confine(m *Mapping) (column string) {
	if column = p.Accept.SiteColumnOf(m.Rules); column == "" {
		return ""
	}
	source := *m.Source
	m.Source, m.Owns = &source, p.Owns
	if place, _ := match(column, schema.Names(source.Columns)); place >= 0 {
		column = source.Columns[place].Name
	} else {
		code, whole := p.Owns.Own()
		if !whole {
			p.faults.Add(report.New(report.BadSetting, "setting", "peers."+p.Sender+".owns",
				"detail", "it must start with one whole code, to fill "+column+" of "+source.Name.String()+" with"))
		}
		m.Fill, m.Owns = code, rules.Codes{code}
		source.Columns = append(slices.Clip(source.Columns), schema.Column{Name: column, Type: schema.Type{Kind: schema.Text, Length: 40}, NotNull: true})
	}
	source.Indexes = slices.Clone(source.Indexes)
	for i, index := range source.Indexes {
		if index.Unique {
			source.Indexes[i].Columns = including(index.Columns, column)
		}
	}
	return column
}

func including(names []string, name string) []string {
	if slices.Contains(names, name) {
		return names
	}
	return append(slices.Clip(names), name)
}

// siteColumnOf returns the site column of a table here that takes an incoming one, or "".
func (p *planner) siteColumnOf(incoming schema.Name, t *schema.Table) string {
	if place, _ := match(p.Accept.SiteColumnOf(p.rulesFor(incoming)), schema.Names(t.Columns)); place >= 0 {
		return t.Columns[place].Name
	}
	return ""
}

// checkSlices refuses a table whose keys would take one site's row for another's.
func (p *planner) checkSlices(m *Mapping) {
	refuse := func(what string, columns []string) {
		// A key on a column of the receiver's own, such as a serial number, tells the rows apart by itself.
		if len(columns) > 0 && schema.Subset(columns, m.To) {
			p.faults.Add(report.New(report.SiteNotInKey, "table", m.Target.Name.String(), "what", what+" ("+strings.Join(columns, ", ")+")", "column", m.SiteColumn))
		}
	}
	if !slices.Contains(m.Target.Key, m.SiteColumn) {
		refuse("PRIMARY KEY", m.Target.Key)
	}
	for _, index := range m.Target.Indexes {
		if index.Unique && !slices.Contains(index.Columns, m.SiteColumn) {
			refuse("UNIQUE", index.Columns)
		}
	}
	for _, fk := range m.Target.ForeignKeys {
		for _, parent := range p.Tables {
			if parent.Target.Name == fk.Parent && parent.SiteColumn != "" && !slices.Contains(fk.ParentColumns, parent.SiteColumn) {
				refuse("FOREIGN KEY", fk.Columns)
			}
		}
	}
}

// planOrigins finds or defines the table of origins, where the newer version wins.
func (p *planner) planOrigins(m *Mapping) {
	name := m.Target.Name.Origins()
	if m.Origins = p.Catalog.Find(name); m.Origins != nil && !m.Create && !m.Rekeyed {
		return
	}
	m.StaleOrigins, m.NewOrigins = m.Origins != nil, true
	m.Origins = &schema.Table{Name: name, Key: m.Key}
	for _, c := range (&schema.Table{Columns: slices.Concat(m.Target.Columns, m.Add)}).Pick(m.Key) {
		m.Origins.Columns = append(m.Origins.Columns, schema.Column{Name: c.Name, Type: c.Type})
	}
	m.Origins.Columns = append(m.Origins.Columns, schema.OriginColumns...)
}

// checkReturn refuses a table that a feed would send back to its sender with no rule for whose rows are whose.
func (p *planner) checkReturn(m *Mapping) {
	for _, name := range sortedKeys(p.Returning) {
		if feed := p.Returning[name]; matchesAny(feed.Tables, m.Target.Name, p.index.home) && !matchesAny(feed.Skip, m.Target.Name, p.index.home) {
			p.faults.Add(report.New(report.BothWays, "table", m.Target.Name.String(), "peer", p.Sender, "feed", name))
		}
	}
}
