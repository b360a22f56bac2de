package exporter

import (
	"slices"

	"github.com/synch4go/synch/bundle"
)

// listFeedTables tells each receiver which tables the feed has, since a bundle lists only those that changed.
func (e *export) listFeedTables(tables []*table) {
	tables = slices.DeleteFunc(slices.Clone(tables), func(t *table) bool { return t.isOriginsBackup })
	listed := make([]bundle.FeedTable, len(tables))
	for i, t := range tables {
		listed[i].Name = t.name
		// The count of a routed table would tell a peer about the rows of others.
		if t.alike() && len(t.sent.ForeignKeys) > 0 {
			listed[i].RowCount = new(t.state.Rows)
		}
	}
	for _, r := range e.recipients {
		r.data.manifest.FeedTables = listed
	}
}
