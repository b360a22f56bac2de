package rules

import "github.com/synch4go/synch/schema"

// Script is SQL text that a feed carries. Several of one name are variants for different engines.
type Script struct {
	Name   string      `toml:"name"`
	When   schema.When `toml:"when"`
	Engine string      `toml:"engine"`
	// The text is in SQL, or in a File whose path starts at the site folder.
	SQL  string `toml:"sql"`
	File string `toml:"file"`
}

// Confined reports whether the sender may write only its own rows of some table.
func (a *Accept) Confined() bool {
	for _, t := range a.Table {
		if a.SiteColumnOf(t) != "" {
			return true
		}
	}
	return a.SiteColumn != ""
}
