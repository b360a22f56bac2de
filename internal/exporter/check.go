package exporter

import (
	"context"
	"slices"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/internal/state"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

// Read is how a feed reads one table.
type Read struct {
	Table, SQL string
	Rows       int64
}

// Check resolves a feed as a dry run does, and tries its queries on no rows. It counts the rows of the tables that shown, if set, chooses.
func Check(ctx context.Context, job *Job, shown func(table string) bool) ([]Read, error) {
	e := &export{Job: job}
	e.DryRun = true
	if err := e.prepare(ctx); err != nil {
		return nil, err
	}
	e.feed = &state.Feed{}
	closeSources, err := e.readSources(ctx)
	defer closeSources()
	if err != nil {
		return nil, err
	}
	tables, catalog, err := e.resolve(ctx)
	if err != nil {
		return nil, err
	}
	_, err = e.readViews(ctx, catalog)
	faults := report.FaultsOf(err)
	faults.Add(report.FaultsOf(e.findInflows(ctx, tables, catalog))...)
	for _, t := range tables {
		q, err := t.readingRows("1 = 0")
		if err == nil && t.picker == nil {
			err = schema.Each(e.DB.Read(ctx, q.Query), func(*schema.Batch) error { return nil })
		}
		faults.Add(report.FaultsOf(t.Explain(e.Feed, err))...)
	}
	if len(faults) > 0 || shown == nil {
		return nil, faults.Err()
	}
	return e.count(ctx, slices.DeleteFunc(tables, func(t *table) bool { return !shown(t.name) || t.picker != nil }))
}

func (e *export) count(ctx context.Context, tables []*table) (reads []Read, err error) {
	if err := e.DB.Snapshot(ctx, nil); err != nil {
		return nil, err
	}
	for _, t := range tables {
		q, err := t.readingRows()
		if err != nil {
			return nil, err
		}
		rows, err := engine.Number(ctx, e.DB, sqlgen.Number("COUNT(*)", q.From, q.Where))
		if reads = append(reads, Read{t.name, q.SQL(), rows}); err != nil {
			return nil, t.Explain(e.Feed, err)
		}
	}
	return reads, nil
}
