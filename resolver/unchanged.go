package resolver

import (
	"slices"

	"github.com/synch4go/synch/rules"
	"github.com/synch4go/synch/schema"
)

// MapUnchangedTables returns the mappings that earlier bundles had for tables, by the sender's names.
// Each has only its tables, its written columns and a key. Tables that are no longer here are left out.
func (p *Plan) MapUnchangedTables(accept *rules.Accept, names []string) (mappings []*Mapping) {
	for _, name := range names {
		known := p.Memory[name]
		if known == nil || p.Catalog.Find(known.Target) == nil {
			continue
		}
		m := &Mapping{Source: known.Sent, Target: p.Catalog.Find(known.Target), Rules: accept.Table[sectionOf(accept, known.Sent.Name)]}
		existing := schema.Names(m.Target.Columns)
		for i, c := range m.Source.Columns {
			index, _ := match(c.Name, existing)
			keptIndex, _ := match(c.Name, m.Rules.Keep)
			if index >= 0 && keptIndex < 0 && !m.Target.Columns[index].Generated {
				m.From, m.To = append(m.From, i), append(m.To, existing[index])
			}
		}
		m.Key = m.Target.Key
		if m.Key == nil {
			for _, key := range m.Source.Key {
				m.Key = append(m.Key, m.TargetName(key))
			}
		}
		if !slices.Contains(m.Key, "") {
			mappings = append(mappings, m)
		}
	}
	return mappings
}
