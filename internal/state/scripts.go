package state

import (
	"fmt"
	"slices"

	"github.com/synch4go/synch/schema"
)

// Text is what a feed remembers of the SQL text that it carries.
type Text struct {
	// Scripts has every version there has been, oldest first.
	Scripts []Revision `json:"scripts,omitempty"`
	Views   Watched    `json:"views,omitzero"`
	// Sequences watches the definitions and positions that a backup has.
	Sequences Watched `json:"sequences,omitzero"`
}

// Revision is a script from one generation on.
type Revision struct {
	schema.Script
	Generation int64 `json:"generation"`
}

// Watched says in which generation something last changed.
type Watched struct {
	Digest string `json:"digest"`
	Since  int64  `json:"since"`
}

// Note takes in the digest that it has now, which is empty if it does not exist. To go is no change that a receiver hears of.
func (w *Watched) Note(digest string, generation int64) {
	if digest == "" {
		*w = Watched{}
	} else if digest != w.Digest {
		*w = Watched{digest, generation}
	}
}

// Revise gives the script's variants their versions, and keeps it if that makes it a new revision.
func (t *Text) Revise(script schema.Script, generation int64) {
	var earlier, latest []schema.Variant
	var last *Revision
	for i := range t.Scripts {
		if r := &t.Scripts[i]; r.Name == script.Name {
			last, latest, earlier = r, r.Variants, append(earlier, r.Variants...)
		}
	}
	script.Variants = slices.Clone(script.Variants)
	for i := range script.Variants {
		v := &script.Variants[i]
		same := func(other schema.Variant) bool { return other.SQL == v.SQL }
		if kept := slices.IndexFunc(latest, same); kept >= 0 {
			v.Version = latest[kept].Version
		} else if v.Version = schema.VersionOf(v.SQL); slices.ContainsFunc(earlier, same) {
			v.Version += fmt.Sprint("-", generation) // a return to older text has to run again
		}
	}
	if last != nil && slices.Equal(latest, script.Variants) {
		last.When = script.When
	} else {
		t.Scripts = append(t.Scripts, Revision{script, generation})
	}
}
