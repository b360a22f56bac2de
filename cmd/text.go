package cmd

import (
	"cmp"

	"github.com/synch4go/synch/bundle"
	"github.com/synch4go/synch/schema"
)

// printText shows all the SQL text of a bundle.
func printText(p printer, m *bundle.Manifest) {
	for _, script := range m.Scripts {
		for _, v := range script.Variants {
			if v.SQL != "" {
				p.line("  script %s, %s the data, for %s:", schema.Versioned(script.Name, v.Version), p.language.Say(string(script.When)), cmp.Or(v.Engine, p.say("any engine")))
				p.quote(v.SQL)
			}
		}
	}
	for _, view := range m.Views {
		p.line("  view %s, for %s:", schema.Versioned(view.Name.String(), schema.VersionOf(view.SQL)), m.Engine)
		p.quote(view.SQL)
	}
	for _, t := range m.Tables {
		if t.Partitioning == nil {
			continue
		}
		p.line("  partitions of %s, for %s:", t.Name, m.Engine)
		p.quote(t.Partitioning.Clause)
		for _, partition := range t.Partitioning.Partitions {
			p.quote(partition.Name.String() + " " + partition.Bound)
		}
	}
}
