package resolver

import (
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/schema"
)

// listOmittedChildren names the tables that are not in a feed, although one of its tables shows their rows through inheritance.
func listOmittedChildren(catalog *schema.Catalog, tables []*schema.Table, skipped Patterns) (notes report.Faults) {
	isInFeed := map[schema.Name]bool{}
	for _, t := range tables {
		isInFeed[t.Name] = true
	}
	for _, child := range catalog.Tables {
		for _, parent := range child.InheritsFrom {
			if isInFeed[parent] && !isInFeed[child.Name] && !skipped.Match(child.Name) {
				notes.Append(report.New(report.ChildTableOmitted, "table", child.Name.String(), "parent", parent.String()))
			}
		}
	}
	return notes
}
