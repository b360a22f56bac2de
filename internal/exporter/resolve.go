package exporter

import (
	"context"
	"slices"

	"github.com/synch4go/synch/callback"
	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/internal/ledger"
	"github.com/synch4go/synch/internal/transform"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/resolver"
	"github.com/synch4go/synch/schema"
)

// prepare gives the run its own copy of the feed's rules, completed by the settings table and the callbacks.
func (e *export) prepare(ctx context.Context) error {
	// A retry runs the caller's job again, so that keeps the original rules.
	own := e.Rules.Clone()
	e.Job = new(*e.Job)
	e.Rules = own
	e.public = &callback.Export{Site: e.Site, Feed: e.Feed, Rules: own, DryRun: e.DryRun, DB: e.DB}
	if own.TablesFrom != "" {
		catalog, err := e.DB.Catalog(ctx)
		if err == nil {
			err = e.checkSettingsWriters(ctx, catalog)
		}
		if err == nil {
			err = resolver.FromTable(ctx, e.DB, catalog, e.Feed, own)
		}
		if err != nil {
			return err
		}
	}
	return e.Hooks.BeforeExport.Each(e.Feed, func(hook callback.BeforeExport) error { return hook(ctx, e.public) })
}

// checkSettingsWriters refuses a settings table that a sender fills, unless its SQL may run here:
// the rows choose what leaves the site, and their filters run in the export.
func (e *export) checkSettingsWriters(ctx context.Context, catalog *schema.Catalog) error {
	t := resolver.TableNamed(catalog, e.Rules.TablesFrom)
	if t == nil {
		return nil // resolver.FromTable reports it
	}
	claims, err := ledger.ReadClaimsWithRestored(ctx, e.DB, catalog)
	if err != nil {
		return err
	}
	for _, claim := range claims[t.Name.String()] {
		accept, err := e.AcceptFrom(claim.Sender)
		if err != nil {
			return err
		}
		if accept == nil || !accept.Scripts {
			return report.New(report.SettingsFromPeer, "feed", e.Feed, "table", t.Name.String(), "sender", claim.Sender)
		}
	}
	return nil
}

func resolveByRules(_ context.Context, run *callback.Export, catalog *schema.Catalog) ([]resolver.Spec, error) {
	return resolver.Export(run.Feed, run.Rules, catalog)
}

func (e *export) resolve(ctx context.Context) (tables []*table, catalog *schema.Catalog, err error) {
	if catalog, err = e.DB.Catalog(ctx); err != nil {
		return nil, nil, err
	}
	if err := e.skipReports(ctx, catalog); err != nil {
		return nil, nil, err
	}
	specs, err := e.Hooks.Resolve.For(e.Feed, resolveByRules)(ctx, e.public, e.withSources(catalog))
	if err != nil {
		return nil, nil, err
	}
	var faults report.Faults
	pipelines := map[schema.Name]*transform.Pipeline{}
	for _, spec := range specs {
		t := e.newTable(spec)
		faults.Add(report.FaultsOf(t.equip())...)
		tables, pipelines[spec.Table.Name] = append(tables, t), t.pipeline
	}
	if len(faults) > 0 {
		return nil, nil, faults
	}
	for _, t := range tables {
		t.sent = transform.Relink(t.pipeline.Table(t.Table), func(parent schema.Name) *transform.Pipeline { return pipelines[parent] })
		t.allAt = schema.Sequence(len(t.sent.Columns))
	}
	return append(tables, e.listOriginsBackups(tables, catalog)...), catalog, nil
}

// snapshot resolves the feed twice: to know what to hold still, and again once that holds still.
func (e *export) snapshot(ctx context.Context) ([]*table, *schema.Catalog, error) {
	tables, catalog, err := e.resolve(ctx)
	if err != nil {
		return nil, nil, err
	}
	var stored []*schema.Table
	for _, t := range tables {
		if !t.Table.Elsewhere && catalog.Find(t.Source.Table.Name) != nil {
			stored = append(stored, t.Source.Table)
		}
	}
	if err := e.DB.Snapshot(ctx, stored); err != nil {
		return nil, nil, err
	}
	if order, ok := e.DB.(engine.CommitOrder); ok && slices.ContainsFunc(tables, func(t *table) bool { return t.Timestamp != "" }) {
		if e.mark, err = order.Mark(ctx); err != nil {
			return nil, nil, err
		}
	}
	return e.resolve(ctx)
}

// noteCaveats names what the feed matches but does not replicate, or replicates with a caveat.
func (e *export) noteCaveats(tables []*table, catalog *schema.Catalog) {
	definitions := make([]*schema.Table, len(tables))
	for i, t := range tables {
		definitions[i] = t.Table
		if t.skipsOriginsBackup {
			e.notes.Append(report.New(report.OriginsSkipped, "feed", e.Feed, "table", t.name))
		}
	}
	e.notes.Append(resolver.ListExportNotes(e.Rules, catalog, definitions)...)
}
