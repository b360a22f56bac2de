package exporter

import (
	"slices"
	"time"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/internal/state"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

// compareEvery is how long stamps that rest on the operator's word go unchecked.
const compareEvery = 24 * time.Hour

// stamps is how one export uses a table's timestamp.
type stamps struct {
	// at is the column's place, or -1.
	at int
	// filter selects the rows that may have changed. It is empty to read them all.
	filter string
	// trustedBefore is set while the operator's word is checked: no row stamped before it should have changed.
	trustedBefore time.Time
}

func (t *table) planStamps(needAll bool) stamps {
	e, last := t.run, t.state.Stamps
	// Whose version a row is shows only in the whole row.
	if t.hooked() || t.isNewerWins() {
		return stamps{at: -1}
	}
	if slices.ContainsFunc(t.columnsRead(), func(c schema.Column) bool { return c.Volatile }) {
		return stamps{at: -1}
	}
	plan := stamps{at: t.Table.Position(t.Timestamp)}
	order, ordered := e.DB.(engine.CommitOrder)
	if plan.at >= 0 && !ordered && t.Overlap == nil {
		e.notes = append(e.notes, report.New(report.ComparedFully, "table", t.name))
		return stamps{at: -1}
	}
	if plan.at < 0 || last.Column != t.Timestamp || last.Storage != t.Table.Storage || t.state.Since == e.generation {
		return plan
	}
	since, committed := last.Watermark, ""
	if t.Overlap != nil && !since.IsZero() {
		since = since.Add(-*t.Overlap)
	}
	if ordered {
		committed = order.CommittedSince(t.Source.Table, last.Mark, e.mark)
		needAll = needAll || committed == ""
	} else if age := e.now.Sub(last.Compared); needAll || age < 0 || age >= compareEvery {
		plan.trustedBefore, needAll = since, true
	}
	if !needAll {
		plan.filter = sqlgen.MayHaveChanged(e.DB.Dialect(), &t.Table.Columns[plan.at], since, committed)
	}
	return plan
}

// noteStamps moves the watermark to the latest stamp, but never past the present, by
// either clock that the application may stamp with: one wrong stamp must not hide later rows.
func (t *table) noteStamps(plan stamps, latest time.Time) {
	e, last := t.run, t.state.Stamps
	if t.state.Stamps = (state.Stamps{}); plan.at < 0 {
		return
	}
	next := state.Stamps{Column: t.Timestamp, Mark: e.mark, Storage: t.Table.Storage, Compared: e.now}
	if plan.filter != "" {
		next.Compared, latest = last.Compared, slices.MaxFunc([]time.Time{latest, last.Watermark}, time.Time.Compare)
	}
	_, offset := e.now.Zone()
	next.Watermark = slices.MinFunc([]time.Time{latest, e.now, e.now.Add(time.Duration(offset) * time.Second)}, time.Time.Compare).UTC()
	t.state.Stamps = next
}
