package importer

import (
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/rules"
)

func countDeleted(t report.Table) int64 { return t.Deleted }

// mayTakeOver reports whether this bundle may fill a table that the stream owner has filled.
func (r *run) mayTakeOver(table, owner string) bool {
	return r.MayTakeOver(&r.result.File, rules.OwnedTable{Table: table, Owner: owner})
}
