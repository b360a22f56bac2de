package exporter

import (
	"maps"
	"slices"
	"strings"

	"github.com/synch4go/synch/schema"
)

// rowShape changes when the rows that a peer has may no longer be what it would be sent.
func rowShape(t *schema.Table) string {
	columns := slices.Clone(t.Columns)
	for i := range columns {
		columns[i].Comment = ""
	}
	return digest(columns)
}

// renameTables gives each table that is new to the feed the state of the one that it
// is declared to have been, and returns the former names by the present ones.
func (e *export) renameTables(tables []*table) map[string]string {
	renamed := map[string]string{}
	// One table may take the name that another gives up.
	for count := -1; count < len(renamed); {
		count = len(renamed)
		for _, listed := range tables {
			t, name := listed.sent, listed.name
			if t.Was == nil || e.feed.Tables[name] != nil {
				continue
			}
			former := spelledAmong(schema.Name{Schema: t.Name.Schema, Table: t.Was[0]}.String(), slices.Sorted(maps.Keys(e.feed.Tables)))
			if known := e.feed.Tables[former]; known != nil && renamed[former] == "" {
				e.feed.Rename(former, name)
				known.Was, renamed[name] = slices.Concat(t.Was, known.Was), former
			}
		}
	}
	return renamed
}

// spelledAmong returns the one of the names that a setting means, or the setting's.
func spelledAmong(name string, names []string) string {
	if i := slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(other, name) }); i >= 0 && !slices.Contains(names, name) {
		return names[i]
	}
	return name
}

// recallNames adds the earlier names to those that are declared, for a peer that has missed several renames.
func (t *table) recallNames() {
	known := t.state
	if known == nil {
		return
	}
	// A peer that joined while the table was out of the feed may have another table under a former name.
	if t.sent.Was = known.Was; known.Dormant && t.repairsName == t.name {
		t.sent.Was = nil
	}
	for i := range t.sent.Columns {
		c := &t.sent.Columns[i]
		if earlier := known.ColumnWas[c.Name]; c.Was == nil || slices.Contains(earlier, c.Was[0]) {
			c.Was = earlier
		} else {
			c.Was = slices.Concat(c.Was, known.ColumnWas[c.Was[0]])
		}
	}
}

// keepsKey reports whether the key has the columns that it had, under whatever names.
func (t *table) keepsKey() bool {
	return slices.EqualFunc(t.sent.Pick(t.sent.Key), t.state.Key, func(c schema.Column, name string) bool {
		// An old rename does not make this the column that has since taken its former name.
		isNew := t.state.ColumnWas[c.Name] == nil || !slices.Equal(t.state.ColumnWas[c.Name], c.Was)
		return c.Name == name || isNew && c.Was != nil && strings.EqualFold(c.Was[0], name)
	})
}

// noteDefinition has a change of structure sent, even if no row has changed.
func (t *table) noteDefinition() {
	carried := *t.sent
	carried.NotCarried = nil
	if definition := digest(carried); definition != t.state.Definition {
		t.state.Definition, t.state.Redefined = definition, t.run.generation
	}
	t.state.Key, t.state.Was, t.state.ColumnWas = t.sent.Key, t.sent.Was, map[string][]string{}
	for _, c := range t.sent.Columns {
		if c.Was != nil {
			t.state.ColumnWas[c.Name] = c.Was
		}
	}
}
