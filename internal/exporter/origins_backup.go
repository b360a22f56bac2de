package exporter

import (
	"context"
	"slices"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/resolver"
	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

// listOriginsBackups returns a table for the origins of each of tables, if the feed goes to the site itself.
func (e *export) listOriginsBackups(tables []*table, catalog *schema.Catalog) (backups []*table) {
	if !slices.ContainsFunc(e.Peers, func(p Peer) bool { return p.Site == e.Site }) {
		return nil
	}
	for _, t := range tables {
		origins := catalog.Find(t.Source.Table.Name.Origins())
		switch {
		case origins == nil:
		// After a restore, an origin whose row the backup lacks would count as a delete.
		case t.routed() || t.pipeline != nil || t.picker != nil || !schema.Subset(origins.Key, t.Table.Key) || !schema.Subset(t.Table.Key, origins.Key):
			t.skipsOriginsBackup = true
		default:
			backups = append(backups, t.newOriginsBackup(origins))
		}
	}
	return backups
}

func (t *table) newOriginsBackup(origins *schema.Table) *table {
	definition := &schema.Table{Name: t.sent.Name.GetOriginsBackupName(), Key: t.Table.Key}
	for _, c := range t.Table.Pick(t.Table.Key) {
		definition.Columns = append(definition.Columns, schema.Column{Name: c.Name, Type: c.Type, Was: c.Was})
	}
	definition.Columns = append(definition.Columns, schema.OriginColumns...)
	backup := t.run.newTable(resolver.Spec{Table: definition, Source: &sqlgen.Selection{Table: origins}, Deletes: true})
	backup.sent, backup.allAt, backup.isOriginsBackup = definition, schema.Sequence(len(definition.Columns)), true
	backup.picker = func(ctx context.Context, columns []schema.Column) schema.Stream {
		return schema.Produce(func(emit func(*schema.Batch) error) error { return t.emitOrigins(ctx, origins, columns, emit) })
	}
	return backup
}

// emitOrigins emits the origins of the rows that the feed selects, and of the deleted rows.
func (t *table) emitOrigins(ctx context.Context, origins *schema.Table, columns []schema.Column, emit func(*schema.Batch) error) error {
	output := schema.NewBatch(columns)
	addOrigin := func(b *schema.Batch, keyIndexes []int, row int, origin schema.Origin) error {
		output.AppendRow(b, keyIndexes, row)
		output.AppendOrigin(len(keyIndexes), origin)
		if !output.Full() {
			return nil
		}
		full := output
		output = schema.NewBatch(columns)
		return emit(full)
	}
	d, source, originNames := t.run.DB.Dialect(), t.Source.Table, schema.Names(schema.OriginColumns)
	keyIndexes, rowIndexes := source.Positions(t.Table.Key), schema.Sequence(len(source.Columns))
	present := sqlgen.Beside(d, t.Source.Scan(d, source.Columns), origins, originNames)
	err := engine.Rows(ctx, t.run.DB, present, func(b *schema.Batch, row int) error {
		origin := b.OriginAt(len(rowIndexes), row)
		if origin == schema.NoOrigin {
			return nil
		}
		if origin.Print == b.Print(rowIndexes, row) {
			origin.Print = schema.MakePrintPlaceholder(origin.Print)
		}
		return addOrigin(b, keyIndexes, row, origin)
	})
	if err != nil {
		return err
	}
	keyIndexes = schema.Sequence(len(keyIndexes))
	deleted := sqlgen.Scan(d, origins, slices.Concat(t.Table.Pick(t.Table.Key), origins.Pick(originNames)), sqlgen.Lacks(d, source, origins))
	err = engine.Rows(ctx, t.run.DB, deleted, func(b *schema.Batch, row int) error {
		return addOrigin(b, keyIndexes, row, b.OriginAt(len(keyIndexes), row))
	})
	if err != nil {
		return err
	}
	return emit(output)
}

// isSentTo reports whether a peer of the feed gets the table.
func (t *table) isSentTo(site string) bool { return !t.isOriginsBackup || site == t.run.Site }

// listRecipients returns the served peers that get the table.
func (t *table) listRecipients() []*recipient {
	if !t.isOriginsBackup {
		return t.run.recipients
	}
	return slices.DeleteFunc(slices.Clone(t.run.recipients), func(r *recipient) bool { return !t.isSentTo(r.peer.Site) })
}
