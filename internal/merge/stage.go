package merge

import (
	"context"
	"slices"
	"strconv"

	"github.com/synch4go/synch/callback"
	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/internal/transform"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

func nameStaging(_ *callback.Import, _ *callback.Table, proposed string) string { return proposed }

func createStaging(ctx context.Context, run *callback.Import, spec engine.Scratch) (*schema.Table, error) {
	return run.DB.Scratch(ctx, spec)
}

// stage loads every table. After a refused value it only looks for more of them.
func (m *merger) stage(ctx context.Context) error {
	for _, t := range m.tables {
		// A new table whose foreign keys are already in force needs its parents first.
		keysWait := m.traits.TransactionalDDL || m.traits.Keys.Off != "" || len(t.sql.Target.ForeignKeys) == 0
		t.direct = t.mapping.Create && keysWait && !m.shown(t) && t.mapping.Origins == nil
		if err := m.preferDirect(ctx, t); err != nil {
			return report.InTable(err, t.name())
		}
		if source := t.mapping.Source; t.mapping.Fill != "" {
			t.Rows = filled(t.Rows, source.Columns[len(source.Columns)-1], t.mapping.Fill)
		}
		t.Rows = m.edited(ctx, t, t.Rows)
		fitter := m.fitter(t)
		var err error
		switch rows := m.fitted(t, fitter); {
		case len(m.faults) > 0:
			err = schema.Each(rows, func(*schema.Batch) error { return nil })
		case m.maySift(t, fitter):
			// The first fitter has counted what was mended.
			if err = m.sift(ctx, t, rows); err == nil {
				err = m.stageRows(ctx, t, m.fitted(t, m.fitter(t)))
			}
		default:
			if err = m.stageRows(ctx, t, rows); err == nil {
				err = m.stageDeparted(ctx, t)
			}
		}
		err = report.InTable(err, t.name())
		if m.faults.Add(fitter.Faults...); m.faults.Full() {
			break
		} else if err != nil && len(fitter.Faults) == 0 {
			return err
		}
		t.public.Staged, t.public.Departed, t.public.Counts.Adjusted = t.sql.Staged, t.sql.Departed, fitter.Adjusted
	}
	return m.faults.Err()
}

func (m *merger) fitter(t *table) *transform.Fitter {
	fitter := transform.NewFitter(m.dialect, transform.Layout{Incoming: t.mapping.Source.Columns,
		From: t.mapping.From, To: t.mapping.To, Target: t.sql.Target, Key: t.sql.Key}, t.mapping.Rules.Mending)
	if t.mapping.SiteColumn != "" {
		fitter.Check = func(b *schema.Batch) report.Faults { return m.checkOwned(t, b) }
	}
	return fitter
}

// fitted returns a table's rows as the target takes them.
func (m *merger) fitted(t *table, fitter *transform.Fitter) schema.Stream {
	rows := m.counted(t)
	if !t.Fitted || m.Hooks.ImportRows.Registered(m.Feed) {
		rows = fitter.Fit(rows)
	}
	return schema.Ahead(rows)
}

// looksUpStaged reports whether some row is deleted, or follows its parent's new value, only if it is not among the staged ones.
func (m *merger) looksUpStaged(t *table) bool {
	refersToMutableValue := func(fk schema.ForeignKey) bool {
		parent := m.streamTables[fk.Parent]
		return parent != nil && parent.RowCount > 0 && !schema.Subset(fk.ParentColumns, parent.sql.Key)
	}
	return t.Prune || t.PruneReceived || t.Departed != nil || t.Family != nil || len(t.sql.SentKey) < len(t.sql.Key) ||
		slices.ContainsFunc(t.sql.Target.ForeignKeys, refersToMutableValue)
}

// preferDirect loads an empty table directly, if its keys refuse all that the merge's checks would.
func (m *merger) preferDirect(ctx context.Context, t *table) error {
	target := t.sql.Target
	if !t.Fitted || !t.Distinct || m.shown(t) || t.OnInsert != nil || !target.IsUnique(t.sql.Key) || target.HasTriggers || target.ResolvesConflicts || target.ForeignKeys != nil {
		return nil
	}
	hasRows, err := m.hasRows(ctx, sqlgen.Scan(m.dialect, target, nil))
	t.direct = !hasRows
	return err
}

// counted shows the progress of a stream, and leaves the table with the number of rows that it really had.
func (m *merger) counted(t *table) schema.Stream {
	return func(yield func(*schema.Batch, error) bool) {
		var done int64
		for b, err := range t.Rows {
			if err == nil {
				done += int64(b.Len())
				m.Progress.Tell(t.name(), t.sifted+done, t.sifted+t.RowCount)
			}
			if !yield(b, err) {
				return
			}
		}
		t.RowCount = done
	}
}

func (m *merger) stageRows(ctx context.Context, t *table, rows schema.Stream) (err error) {
	switch {
	case t.RowCount == 0 && !m.shown(t):
		return nil
	case t.direct:
		err = m.suspended(ctx, m.traits.Keys, func() error { return m.load(ctx, t, t.sql.Target, rows) })
		t.public.Counts.Inserted = t.RowCount
		return err
	}
	spec := engine.Scratch{Like: t.sql.Target, Columns: t.sql.Columns}
	spec.Name = m.Hooks.NameStaging.For(m.Feed, nameStaging)(&m.Import, t.public, m.scratchName(t.sql.Target.Name.Table, "_S"))
	if m.looksUpStaged(t) {
		spec.Lookup = t.sql.Key
	}
	if t.sql.Staged, err = m.Hooks.CreateStaging.For(m.Feed, createStaging)(ctx, &m.Import, spec); err != nil {
		return err
	}
	if err := m.load(ctx, t, t.sql.Staged, rows); err != nil {
		return err
	}
	return m.analyze(ctx, t.sql.Staged, t.sql.Key)
}

// load names the key of a row that the database rejects by its number.
func (m *merger) load(ctx context.Context, t *table, into *schema.Table, rows schema.Stream) error {
	err := inTable(t, m.DB.Load(ctx, into, t.sql.Columns, rows))
	if fault := engine.AsRejection(err); fault != nil && fault.Args["row"] != "" {
		left, _ := strconv.Atoi(fault.Args["row"])
		for b, err := range t.Rows {
			if err != nil {
				return err
			}
			if left <= b.Len() {
				fault.Key = b.Describe(t.sql.Key, t.mapping.Source.Positions(t.mapping.Source.Key), left-1)
				break
			}
			left -= b.Len()
			b.Release()
		}
	}
	return err
}

// keyFitter fits batches that begin with the source's key.
func (m *merger) keyFitter(t *table, numbers ...string) *transform.Fitter {
	spec := engine.Scratch{Columns: t.sql.Target.Pick(t.sql.SentKey), Numbers: numbers}
	target := spec.Table("")
	target.LooseTypes = t.sql.Target.LooseTypes
	incoming := append(t.mapping.Source.Pick(t.mapping.Source.Key), target.Columns[len(t.sql.SentKey):]...)
	return transform.NewFitter(m.dialect, transform.Layout{Incoming: incoming, From: schema.Sequence(len(incoming)),
		To: schema.Names(target.Columns), Target: target, Key: t.sql.SentKey}, t.mapping.Rules.Mending)
}

func (m *merger) stageDeparted(ctx context.Context, t *table) (err error) {
	if t.Departed == nil || t.mapping.Create {
		return nil
	}
	if t.sql.Departed, err = m.scratch(ctx, t, "_D", t.sql.Target.Pick(t.sql.SentKey)); err != nil {
		return err
	}
	if err := m.DB.Load(ctx, t.sql.Departed, t.sql.Departed.Columns, m.keyFitter(t).FitKeys(t.Departed, nil)); err != nil {
		return inTable(t, err)
	}
	return m.analyze(ctx, t.sql.Departed, t.sql.SentKey)
}

func (m *merger) scratch(ctx context.Context, t *table, suffix string, columns []schema.Column, numbers ...string) (*schema.Table, error) {
	return m.DB.Scratch(ctx, engine.Scratch{Name: m.scratchName(t.sql.Target.Name.Table, suffix),
		Like: t.sql.Target, Columns: columns, Numbers: numbers, Lookup: t.sql.Key[:min(len(columns), len(t.sql.Key))]})
}

func (m *merger) analyze(ctx context.Context, t *schema.Table, columns []string) error {
	if planner, ok := m.DB.(engine.Planner); ok {
		return planner.Analyze(ctx, t, columns)
	}
	return nil
}

func (m *merger) suspended(ctx context.Context, what sqlgen.Switch, work func() error) error {
	if err := engine.ExecAll(ctx, m.DB, what.Off); err != nil {
		return err
	}
	if err := work(); err != nil {
		return err
	}
	return engine.ExecAll(ctx, m.DB, what.On)
}

// collect adds a fault for each row of a query. It reads no more rows than can be listed.
func (m *merger) collect(ctx context.Context, q sqlgen.Query, fault func(b *schema.Batch, row int) *report.Fault) error {
	q.Tail += " " + m.traits.First(report.MaxFaults)
	return engine.Rows(ctx, m.DB, q, func(b *schema.Batch, row int) error {
		m.faults.Add(fault(b, row))
		return nil
	})
}

// describe renders the columns of a row that start at a place.
func describe(b *schema.Batch, row, start int, names []string) string {
	return b.Describe(names, schema.Sequence(start + len(names))[start:], row)
}
