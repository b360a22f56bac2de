package importer

import (
	"maps"
	"slices"

	"github.com/synch4go/synch/internal/merge"
	"github.com/synch4go/synch/report"
)

// describeStream returns what the merge has to know of the tables beyond the bundle's rows.
func (r *run) describeStream() *merge.Stream {
	stream := &merge.Stream{RowCounts: map[string]int64{}, IsConcurrent: r.Beside}
	names := map[string]bool{}
	for _, t := range r.manifest.FeedTables {
		names[t.Name] = true
		if t.RowCount != nil {
			stream.RowCounts[t.Name] = *t.RowCount
		}
	}
	// A bundle of format 1 does not say which tables have left the feed.
	if r.manifest.FeedTables == nil {
		for name := range r.plan.Memory {
			names[name] = true
		}
	}
	for _, t := range r.manifest.Tables {
		delete(names, t.Name.String())
	}
	stream.UnchangedTables = r.plan.MapUnchangedTables(r.Accept, slices.Sorted(maps.Keys(names)))
	return stream
}

// requestAmbiguousChildren makes the receipt ask for each table whose own rows only a whole copy can tell from the sender's.
func (r *run) requestAmbiguousChildren(faults report.Faults) {
	for _, fault := range faults {
		if source := fault.Args["source"]; fault.Code == report.ReferenceAmbiguous && !slices.Contains(r.lacks, source) {
			r.lacks = append(r.lacks, source)
		}
	}
}
