package resolver

import (
	"cmp"
	"slices"
	"strings"

	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/schema"
)

// carryConstraints gives a new table the indexes and foreign keys that it can have here.
func (p *planner) carryConstraints(m *Mapping) {
	t, skipped := m.Target, slices.Clone(m.Source.NotCarried)
	for i, index := range m.Source.Indexes {
		if p.traits.IndexesOnce && repeatsIndex(m.Source, i) {
			continue
		}
		t.Indexes = append(t.Indexes, p.named(t, index))
	}
	for _, fk := range m.Source.ForeignKeys {
		if p.traits.ActsOnDeleteOnly && fk.OnUpdate != "" {
			fk.OnUpdate, skipped = "", append(skipped, "ON UPDATE of the foreign key to "+fk.Parent.String())
		}
		if p.traits.ActsOnDeleteOnly && fk.OnDelete == schema.SetDefault {
			fk.OnDelete, skipped = "", append(skipped, "ON DELETE of the foreign key to "+fk.Parent.String())
		}
		if carried, ok := p.carryForeignKey(m, fk); ok {
			t.ForeignKeys = append(t.ForeignKeys, carried)
		} else {
			skipped = append(skipped, "foreign key to "+fk.Parent.String())
		}
	}
	if len(skipped) > 0 {
		p.Notes = append(p.Notes, report.New(report.NotCarried, "table", t.Name.String(), "detail", strings.Join(skipped, "; ")))
	}
}

// repeatsIndex reports whether the key, or a stricter or earlier index, has the columns of the index at a place.
func repeatsIndex(t *schema.Table, place int) bool {
	index := t.Indexes[place]
	for i, other := range t.Indexes {
		if slices.Equal(other.Columns, index.Columns) && (other.Unique && !index.Unique || other.Unique == index.Unique && i < place) {
			return true
		}
	}
	return slices.Equal(t.Key, index.Columns)
}

func (p *planner) carryForeignKey(child *Mapping, fk schema.ForeignKey) (schema.ForeignKey, bool) {
	// A sender may not tie its table to one that it does not send: the key would
	// stop the receiver's own deletes, and its refusals would tell of the receiver's rows.
	if !Accepts(p.Accept, fk.Parent) {
		return fk, false
	}
	var parent, constraints *schema.Table
	if i := slices.IndexFunc(p.Tables, func(m *Mapping) bool { return m.Create && m.Source.Name == fk.Parent }); i >= 0 {
		parent, constraints = p.Tables[i].Target, &schema.Table{Key: p.Tables[i].Key, Indexes: p.Tables[i].Source.Indexes}
	} else if parent, _ = p.index.find(p.targetName(fk.Parent).String()); parent == nil {
		return fk, false
	}
	names := schema.Names(parent.Columns)
	columns := make([]string, len(fk.ParentColumns))
	for i, name := range fk.ParentColumns {
		place, _ := match(name, names)
		if place < 0 {
			return fk, false
		}
		columns[i] = names[place]
	}
	if site := p.siteColumnOf(fk.Parent, parent); site != "" && child.SiteColumn != "" && !slices.Contains(columns, site) && !slices.Contains(fk.Columns, child.SiteColumn) {
		fk.Columns, columns = append(slices.Clip(fk.Columns), child.SiteColumn), append(columns, site)
		// These actions would change the site column too.
		for _, action := range []*schema.Action{&fk.OnDelete, &fk.OnUpdate} {
			if *action != schema.Cascade {
				*action = ""
			}
		}
	}
	fk.Parent, fk.ParentColumns = parent.Name, columns
	if fk.Name != "" {
		fk.Name = p.names.free("", fk.Name, "")
	}
	return fk, hasUniqueOn(cmp.Or(constraints, parent), columns) && (!p.traits.RefersAlike || takeTypes(child.Target, fk.Columns, parent.Pick(columns)))
}

// takeTypes gives a new table's columns the types of those that they refer to, which hold all their values. It fails if the kinds differ.
func takeTypes(child *schema.Table, names []string, parents []schema.Column) bool {
	if !slices.EqualFunc(child.Pick(names), parents, func(c, parent schema.Column) bool { return c.Type.Kind == parent.Type.Kind }) {
		return false
	}
	for i, name := range names {
		child.Columns[child.Position(name)].Type = parents[i].Type
	}
	return true
}

func hasUniqueOn(t *schema.Table, columns []string) bool {
	return sameSet(t.Key, columns) || indexOn(t, schema.Index{Columns: columns, Unique: true}) >= 0
}
