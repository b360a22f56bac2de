package merge

import (
	"context"
	"slices"
	"strings"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

// compare finds what has to change in a table, before anything is written.
func (m *merger) compare(ctx context.Context, t *table) error {
	if t.direct {
		return nil
	}
	if !t.sql.Target.IsUnique(t.sql.Key) {
		// The repeated keys are the receiver's own business, so they stay out of receipts.
		err := m.collect(ctx, t.sql.Repeated(t.sql.Target, t.sql.Key), func(b *schema.Batch, row int) *report.Fault {
			return report.New(report.TargetKeyRepeated, "table", t.name(), "local", describe(b, row, 0, t.sql.Key))
		})
		if err != nil {
			return err
		}
	}
	if t.sql.Staged != nil {
		if err := m.findChanged(ctx, t); err != nil {
			return err
		}
	}
	if m.checkUnsent(t); t.Prune || t.sql.Departed != nil || t.Family != nil || t.mayMove() {
		return m.findGone(ctx, t)
	}
	return nil
}

// mayMove reports whether a new row can be one that is here already, under another of the sender's site codes.
func (t *table) mayMove() bool {
	return len(t.sql.SentKey) < len(t.sql.Key) && t.mapping.Fill == "" && t.public.Counts.Inserted > 0
}

// keysMayCollide reports whether keys that were distinct at the source can meet here, through a conversion or a collation.
func (t *table) keysMayCollide() bool {
	source := t.mapping.Source
	converted := !slices.EqualFunc(source.Pick(source.Key), t.sql.Target.Pick(t.sql.SentKey), func(a, b schema.Column) bool { return a.Type.Identical(&b.Type) })
	return len(t.sql.FoldingKey()) > 0 || converted && !t.Distinct
}

func (m *merger) findChanged(ctx context.Context, t *table) (err error) {
	if t.keysMayCollide() {
		if err := m.checkRepeated(ctx, t, t.sql.Staged, t.sql.Key, report.KeysCollide); err != nil {
			return err
		}
	}
	if t.sql.Changed, err = m.scratch(ctx, t, "_C", t.sql.Columns, sqlgen.IsNew, sqlgen.Serial); err != nil {
		return err
	}
	changed, err := m.DB.Exec(ctx, t.sql.FindChanged(t.sql.Compared()))
	counts := &t.public.Counts
	if counts.Unchanged = t.RowCount - changed; err != nil || changed == 0 {
		return inTable(t, err)
	}
	if counts.Inserted, err = engine.Number(ctx, m.DB, t.sql.CountNew()); err != nil {
		return err
	}
	counts.Updated = changed - counts.Inserted
	if err := m.analyze(ctx, t.sql.Changed, append(slices.Clone(t.sql.Key), sqlgen.IsNew)); err != nil || len(t.sql.FoldingKey()) == 0 || t.Prune || len(m.faults) > 0 {
		return err
	}
	return m.collect(ctx, t.sql.Folded(), func(b *schema.Batch, row int) *report.Fault {
		return report.New(report.KeyCollides, "table", t.name(), "key", describe(b, row, 0, t.sql.Key), "local", describe(b, row, len(t.sql.Key), t.sql.Key))
	})
}

// checkRepeated refuses the incoming rows that the target takes for equal in the columns.
func (m *merger) checkRepeated(ctx context.Context, t *table, rows *schema.Table, columns []string, code report.Code) error {
	q := t.sql.Repeated(rows, columns)
	q.Tail += " " + m.traits.First(report.MaxFaults)
	var values []*schema.Batch
	err := engine.Rows(ctx, m.DB, q, func(b *schema.Batch, row int) error {
		value := schema.NewBatch(q.Columns)
		value.AppendRow(b, schema.Sequence(len(columns)), row)
		values = append(values, value)
		return nil
	})
	for i := 0; i < len(values) && err == nil; i++ {
		var keys []string
		q := t.sql.Holding(rows, columns, values[i])
		q.Tail = m.traits.First(5)
		err = engine.Rows(ctx, m.DB, q, func(b *schema.Batch, row int) error {
			keys = append(keys, describe(b, row, 0, t.sql.Key))
			return nil
		})
		m.faults.Add(report.New(code, "table", t.name(), "column", strings.Join(columns, ", "),
			"key", strings.Join(keys, " and "), "value", describe(values[i], 0, 0, columns)))
	}
	return err
}

func (m *merger) findGone(ctx context.Context, t *table) (err error) {
	if t.sql.Gone, err = m.scratch(ctx, t, "_G", t.sql.KeyColumns(), sqlgen.Serial); err != nil {
		return err
	}
	var finds []string
	switch {
	case t.Prune:
		finds = append(finds, t.sql.FindUnsent())
	case t.sql.Departed != nil:
		finds = append(finds, t.sql.FindDeparted())
	case t.Family != nil:
		find, err := m.findDisowned(ctx, t)
		if finds = append(finds, find); err != nil {
			return err
		}
	}
	if !t.Prune && t.mayMove() {
		finds = append(finds, t.sql.FindMoved())
	}
	counts := &t.public.Counts
	for _, find := range finds {
		found, err := m.DB.Exec(ctx, find)
		if counts.Deleted += found; err != nil {
			return err
		}
	}
	if (t.Prune || t.PruneReceived) && !m.AllowMassDelete {
		held, err := engine.Number(ctx, m.DB, t.sql.CountHeld())
		if err != nil {
			return err
		}
		if report.IsMassDelete(counts.Deleted, held) {
			m.faults.Add(report.New(report.MassPrune, "table", t.name(), "gone", report.Number(counts.Deleted), "held", report.Number(held)))
		}
	}
	return m.analyze(ctx, t.sql.Gone, t.sql.Key)
}
