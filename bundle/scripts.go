package bundle

import (
	"regexp"
	"slices"

	"github.com/synch4go/synch/schema"
)

// Text is the SQL text of a data bundle. It, and a table's partitioning, run only where the receiver allows it.
type Text struct {
	// Engine is the sender's, whose SQL the views and partitions are in.
	Engine string `json:"engine,omitempty"`
	// Scripts has the versions that the receiver may lack, oldest first.
	Scripts []schema.Script `json:"scripts,omitempty"`
	// Views has all of the feed's.
	Views []schema.View `json:"views,omitempty"`
}

var validVersion = regexp.MustCompile(`^[0-9a-f-]{1,32}$`)

func (t *Text) valid() bool {
	return !slices.ContainsFunc(t.Scripts, func(s schema.Script) bool {
		return !ValidName(s.Name) || s.When != schema.Before && s.When != schema.After ||
			slices.ContainsFunc(s.Variants, func(v schema.Variant) bool { return !validVersion.MatchString(v.Version) })
	})
}
