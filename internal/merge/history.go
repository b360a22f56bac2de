package merge

import (
	"context"
	"slices"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/report"
)

// hideFromHistory keeps the temporary values of a column out of the table's history, until resumeClock.
func (m *merger) hideFromHistory(ctx context.Context, t *table, column string) (err error) {
	if !t.sql.Target.HasHistory {
		return nil
	}
	t.hasFrozenClock, err = m.DB.(engine.ClockFreezer).FreezeClock(ctx)
	if err == nil && !t.hasFrozenClock {
		return report.New(report.HistorySeesSwap, "table", t.name(), "column", column)
	}
	return err
}

func (m *merger) resumeClock(ctx context.Context, tables []*table) error {
	if !slices.ContainsFunc(tables, func(t *table) bool { return t.hasFrozenClock }) {
		return nil
	}
	return m.DB.(engine.ClockFreezer).ResumeClock(ctx)
}
