package merge

import (
	"context"
	"slices"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/resolver"
	"github.com/synch4go/synch/schema"
)

// restorePrints replaces the placeholders in the origins that a backup has brought with the prints of the restored rows.
func (m *merger) restorePrints(ctx context.Context) error {
	for _, t := range m.tables {
		if _, isOrigins := t.mapping.Source.Name.ParseOriginsBackupName(); !isOrigins {
			continue
		}
		origins, tables := t.mapping.Target, m.Plan.Catalog.Tables
		index := slices.IndexFunc(tables, func(table *schema.Table) bool { return table.Name.Origins() == origins.Name })
		if index < 0 {
			continue
		}
		mapping := &resolver.Mapping{Source: tables[index], Target: tables[index], Key: t.mapping.Key, SentKey: t.mapping.Key, Origins: origins}
		if err := m.replacePrintPlaceholders(ctx, m.newTable(mapping, Input{})); err != nil {
			return inTable(t, err)
		}
	}
	return nil
}

func (m *merger) replacePrintPlaceholders(ctx context.Context, t *table) error {
	keyCount := len(t.sql.Key)
	originIndex := keyCount + len(t.sql.Target.Columns)
	keyIndexes, rowIndexes := schema.Sequence(keyCount), schema.Sequence(originIndex)[keyCount:]
	query := t.sql.SelectPrintPlaceholders(t.mapping.Origins)
	query.Tail = m.traits.First(recordAtOnce)
	for {
		origins := t.newRowList()
		err := engine.Rows(ctx, m.DB, query, func(b *schema.Batch, row int) error {
			if origin := b.OriginAt(originIndex, row); schema.IsPrintPlaceholder(origin.Print) {
				origin.Print = b.Print(rowIndexes, row)
				origins.add(b, keyIndexes, row, origin)
			}
			return nil
		})
		if err != nil || origins.batches == nil {
			return err
		}
		if err := m.replaceOrigins(ctx, t, origins); err != nil {
			return err
		}
	}
}
