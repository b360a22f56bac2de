package resolver

import (
	"slices"
	"strings"

	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/rules"
	"github.com/synch4go/synch/schema"
)

func (p *planner) mapColumns(m *Mapping) {
	siteColumn := p.confine(m)
	table, existing, sent := m.Target.Name.String(), schema.Names(m.Target.Columns), schema.Names(m.Source.Columns)
	// The target as it will be, for the settings that name its columns.
	future := *m.Target
	future.Columns = slices.Clone(future.Columns)
	names := make([]string, len(sent))
	for i, c := range m.Source.Columns {
		place, ambiguous := match(c.Name, existing)
		switch {
		case ambiguous, place >= 0 && existing[place] != c.Name && slices.Contains(sent, existing[place]),
			place < 0 && p.traits.FoldsNames && slices.ContainsFunc(sent[:i], func(earlier string) bool { return strings.EqualFold(earlier, c.Name) }):
			p.faults.Add(report.New(report.AmbiguousName, "table", table, "column", c.Name, "sender", p.Sender))
		case place >= 0:
			names[i] = existing[place]
		case !p.fits(c.Name):
			p.faults.Add(report.New(report.NameTooLong, "table", table, "column", c.Name, "limit", report.Number(p.traits.MaxName), "sender", p.Sender))
		default:
			names[i], future.Columns = c.Name, append(future.Columns, c)
		}
	}
	spellColumns(&future, p.section(m.Source), &m.Rules, &p.faults)
	for i, name := range names {
		if name != "" && !slices.Contains(m.Rules.Keep, name) && !future.Columns[future.Position(name)].Generated {
			m.From, m.To = append(m.From, i), append(m.To, name)
		}
	}
	for _, key := range m.Source.Key {
		m.SentKey = append(m.SentKey, m.TargetName(key))
	}
	if m.Key = m.SentKey; siteColumn != "" {
		m.SiteColumn = m.TargetName(siteColumn)
		m.Key = including(m.SentKey, m.SiteColumn)
	}
	if slices.Contains(m.Key, "") {
		p.faults.Add(report.New(report.KeyNotWritable, "table", table, "key", strings.Join(m.Source.Key, ", ")))
		return
	}
	p.planColumns(m, future.Columns[len(existing):])
}

// planColumns decides what becomes of the columns that the target lacks.
func (p *planner) planColumns(m *Mapping, lacking []schema.Column) {
	table := m.Target.Name.String()
	for _, c := range lacking {
		emptied := slices.Contains(m.Rules.ZeroDateToNull, c.Name) || slices.Contains(m.Rules.EmptyToNull, c.Name)
		c.NotNull = c.NotNull && slices.Contains(m.To, c.Name) && !emptied
		if (m.Create || slices.Contains(m.To, c.Name)) && p.lacksType(&c.Type) {
			p.Notes = append(p.Notes, report.New(report.NotCarried, "table", table, "detail", "type "+c.Type.String()+" of "+c.Name+", which is text here"))
			c.Type = schema.Type{Kind: schema.Text}
		}
		switch {
		case m.Create:
			m.Target.Columns, m.Target.Key = append(m.Target.Columns, c), m.Key
		case !slices.Contains(m.To, c.Name):
		case c.Name == m.SiteColumn:
			p.faults.Add(report.New(report.SiteNotInKey, "table", table, "what", "PRIMARY KEY", "column", c.Name))
		case slices.Contains(m.Key, c.Name) && (p.knownOf(m) == nil || !p.mayAlter(m)):
			p.faults.Add(keyLacking(m))
		case p.Accept.Schema == rules.Fixed:
			p.faults.Add(report.New(report.SchemaFixed, "table", table, "column", c.Name, "sender", p.Sender))
		case p.FilledByOthers(m.Target.Name):
			p.faults.Add(report.New(report.TableShared, "table", table, "column", c.Name, "sender", p.Sender))
		default:
			// The receiver's own rows have no value for it.
			c.NotNull, c.Identity = false, false
			if c.Default != nil && c.Default.Now {
				c.Default = nil
			}
			m.Add = append(m.Add, c)
		}
	}
}

// lacksType reports whether a type is one that only the sender's database has, and that does not travel as structure.
func (p *planner) lacksType(t *schema.Type) bool {
	return t.Kind == schema.Other && t.Labels == nil && p.Catalog.Types != nil &&
		!slices.Contains(p.Catalog.Types, schema.Name{Schema: t.Native.Schema, Table: t.Native.Name})
}

// spellColumns gives the columns that a section lists the table's own spelling.
func spellColumns(t *schema.Table, section string, r *rules.AcceptTable, faults *report.Faults) {
	lists := r.Lists()
	lists["keep"] = &r.Keep
	for _, setting := range sortedKeys(lists) {
		*lists[setting] = columnsNamed(t, section+"."+setting, *lists[setting], faults)
	}
}
