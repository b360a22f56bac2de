package exporter

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/synch4go/synch/internal/shelf"
	"github.com/synch4go/synch/internal/tabulate"
	"github.com/synch4go/synch/picker"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/schema"
)

// Source is one that a feed sends beside its tables.
type Source struct {
	Request picker.Request
	Open    picker.Open
}

// sourced is a table that a source gave.
type sourced struct {
	*tabulate.Rows
	// found has its fields. Those that a later reading lacks must still be sent, as NULL.
	found []schema.Column
}

// readSources reads each source to its end, before the snapshot, which need not then be held for them.
func (e *export) readSources(ctx context.Context) (closeAll func(), err error) {
	var harvests []*tabulate.Harvest
	closeAll = func() {
		for _, h := range harvests {
			h.Close()
		}
	}
	e.sourced = map[schema.Name]sourced{}
	for _, source := range e.Sources {
		h, err := e.readSource(ctx, source)
		if err != nil {
			return closeAll, err
		}
		harvests = append(harvests, h)
	}
	return closeAll, nil
}

func (e *export) readSource(ctx context.Context, source Source) (*tabulate.Harvest, error) {
	source.Request.DeletesAbsent, source.Request.Scratch = true, e.Scratch
	reader, err := source.Open(ctx, source.Request)
	if err != nil {
		return nil, err
	}
	defer reader.Close() //nolint:errcheck // it only read
	waiting, err := shelf.New(e.Scratch)
	if err != nil {
		return nil, err
	}
	defer waiting.Close()
	tables := tabulate.Tables(source.Request.Section, source.Request.Source)
	for _, t := range tables {
		if _, taken := e.sourced[schema.Name{Table: t.Name}]; taken {
			return nil, report.New(report.BadSetting, "setting", "feeds."+e.Feed+".sources", "detail", "two of them fill "+t.Name)
		} else if before := e.feed.Tables[t.Name]; before != nil && !e.Resync {
			t.Found = slices.Clone(before.Fields)
		}
	}
	reading := tabulate.NewReading(reader, 0, func(read int64) { e.Progress.Tell(tables[0].Name, read, 0) })
	if err := reading.Survey(ctx, tables, waiting); err != nil {
		return nil, err
	}
	if err := tabulate.Define(tables, reader.Layout().Key); err != nil {
		return nil, err
	}
	plan, err := tabulate.NewPlan(reader.Layout(), tables, source.Request.Source.Spelling, nil, nil)
	if err != nil {
		return nil, err
	}
	// A record that was set aside would be deleted at the peers, so none is.
	var faults report.Faults
	var harvest *tabulate.Harvest
	for harvest, err = range reading.Harvests(ctx, plan, e.Scratch, func(r tabulate.Rejection) error {
		if faults.Add(r.Faults...); faults.Full() {
			return faults
		}
		return nil
	}) {
		if err == nil && len(faults) > 0 {
			harvest.Close()
		}
	}
	if err = cmp.Or(err, faults.Err()); err != nil {
		return nil, err
	}
	for i, t := range tables {
		rows := &harvest.Tables[i]
		rows.Table.ForeignKeys, rows.Table.Elsewhere = t.Definition.ForeignKeys, true
		e.sourced[rows.Table.Name] = sourced{rows, slices.DeleteFunc(t.Found, func(schema.Column) bool { return reader.Layout().Fields != nil })}
	}
	e.notes.Append(plan.Notes()...)
	return harvest, nil
}

// pick reads any of the table's columns, some perhaps twice.
func (s sourced) pick(_ context.Context, columns []schema.Column) schema.Stream {
	places := s.Table.Positions(schema.Names(columns))
	return func(yield func(*schema.Batch, error) bool) {
		for b, err := range s.Stream {
			if err == nil {
				b.Choose(places)
			}
			if !yield(b, err) {
				return
			}
		}
	}
}

// withSources returns a catalog that also has the tables of the sources.
func (e *export) withSources(catalog *schema.Catalog) *schema.Catalog {
	if len(e.sourced) == 0 {
		return catalog
	}
	wider := &schema.Catalog{Schemas: catalog.Schemas}
	for _, name := range slices.SortedFunc(maps.Keys(e.sourced), func(a, b schema.Name) int { return cmp.Compare(a.Table, b.Table) }) {
		wider.Tables = append(wider.Tables, e.sourced[name].Table)
	}
	wider.Tables = append(wider.Tables, catalog.Tables...)
	return wider
}
