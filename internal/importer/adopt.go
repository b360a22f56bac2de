package importer

import (
	"context"
	"slices"

	"github.com/synch4go/synch/internal/ledger"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/resolver"
	"github.com/synch4go/synch/rules"
)

// withheldKeysFormat is the first bundle format that lists the rows which a whole table omits because they are the receiver's version.
const withheldKeysFormat = 2

// isReturning reports whether the table at index comes whole for the first time since the stream restarted without it.
func (r *run) isReturning(index int) bool {
	mapping := r.plan.Tables[index]
	return r.manifest.Tables[index].Whole && !mapping.Create &&
		(r.ledger.HasAny(mapping.Target.Name.String(), ledger.Unadopted) || r.ledger.HasAny(mapping.Was.String(), ledger.Unadopted))
}

// takesDeletes reports whether both sites' settings let the stream delete from the table at index.
func (r *run) takesDeletes(index int) bool {
	return r.plan.Tables[index].Deletes && !r.manifest.Tables[index].KeepsDeparted
}

// checkReturningTables requires --adopt for a table whose deletes the sender may have lost while it was out of the feed.
func (r *run) checkReturningTables() error {
	for i, mapping := range r.plan.Tables {
		if r.Adopt == "" && r.isReturning(i) && r.takesDeletes(i) && !mapping.Rules.Replace {
			return r.manifest.Fault(report.NeedsAdopt, "table", mapping.Target.Name.String())
		}
	}
	return nil
}

// isPruneRequested reports whether --adopt prune concerns the table at index.
func (r *run) isPruneRequested(index int) bool {
	at := r.ledger.Position
	// A table can have rows before the stream has a position: the receiver's own, or those of a restored database.
	return r.Adopt == rules.Prune && r.manifest.Tables[index].Whole && (r.manifest.Restarts(at) || at.Number == 0 || r.isReturning(index))
}

// canPrune reports whether the rows that the bundle lacks may be deleted from the table at index.
func (r *run) canPrune(index int) bool {
	return r.takesDeletes(index) && (r.plan.Tables[index].Origins == nil || r.manifest.Format >= withheldKeysFormat)
}

// noteSkippedPrunes names the tables that --adopt prune leaves as they are.
func (r *run) noteSkippedPrunes() {
	for i, mapping := range r.plan.Tables {
		if r.isPruneRequested(i) && !r.canPrune(i) && !mapping.Create {
			r.plan.Notes.Append(r.manifest.Fault(report.PruneSkipped, "table", mapping.Target.Name.String()))
		}
	}
}

// recordUnadoptedTables marks the stream's tables that a restart leaves out, and unmarks those that have come whole.
func (r *run) recordUnadoptedTables(ctx context.Context) error {
	for _, table := range r.ledger.ListClaimedTables() {
		index := slices.IndexFunc(r.plan.Tables, func(m *resolver.Mapping) bool {
			return m.Target.Name.String() == table || m.Was.String() == table
		})
		var err error
		switch {
		case index >= 0 && r.manifest.Tables[index].Whole:
			err = r.ledger.Mark(ctx, r.manifest, ledger.Unadopted, table, "")
		case r.manifest.Restarts(r.ledger.Position):
			err = r.ledger.Mark(ctx, r.manifest, ledger.Unadopted, table, r.manifest.ID)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
