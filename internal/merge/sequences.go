package merge

import (
	"context"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/resolver"
)

// Advance moves the sequences of the plan's tables past the values that they now hold.
// A rollback does not undo it, so a dry run leaves it out.
func Advance(ctx context.Context, db engine.Conn, plan *resolver.Plan, counts []report.Table) error {
	sequences, ok := db.(engine.Sequences)
	for i, mapping := range plan.Tables {
		for _, c := range mapping.Target.Pick(mapping.To) {
			// Unchanged rows count too: a run may have been killed between their commit and a postponed statement.
			if ok && c.Sequence != "" && counts[i].Inserted+counts[i].Updated+counts[i].Unchanged > 0 {
				if err := sequences.Advance(ctx, mapping.Target, &c); err != nil {
					return err
				}
			}
		}
	}
	return nil
}
