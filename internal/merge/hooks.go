package merge

import (
	"context"
	"slices"
	"strings"

	"github.com/synch4go/synch/callback"
	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

// shown reports whether callbacks or local SQL get to see a table's staging table, so that it needs one in any case.
func (m *merger) shown(t *table) bool {
	h, feed := m.Hooks, m.Feed
	return h.NameStaging.Registered(feed) || h.CreateStaging.Registered(feed) || h.Merge.Registered(feed) || h.ImportSQL.Registered(feed) ||
		h.AfterMerge.Registered(feed) || m.mayEditStaged(t) || t.mapping.Rules.AfterMerge != ""
}

func (m *merger) mayEditStaged(t *table) bool {
	return m.Hooks.AfterStaging.Registered(m.Feed) || m.Local.BeforeMerge != "" || t.mapping.Rules.BeforeMerge != ""
}

func (m *merger) step(ctx context.Context, hook *callback.Chain[callback.Step]) error {
	return hook.Each(m.Feed, func(step callback.Step) error { return step(ctx, &m.Import, m.public) })
}

// edited passes rows through the callbacks.
func (m *merger) edited(ctx context.Context, t *table, rows schema.Stream) schema.Stream {
	if !m.Hooks.ImportRows.Registered(m.Feed) {
		return rows
	}
	return schema.Produce(func(emit func(*schema.Batch) error) error {
		for b, err := range rows {
			if err == nil {
				err = m.Hooks.ImportRows.Each(m.Feed, func(hook callback.ImportRows) error {
					return callback.Edit(t.mapping.Source, b, func(rows *callback.Rows) error { return hook(ctx, &m.Import, rows) })
				})
			}
			if err == nil {
				err = emit(b)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// rewritten passes a step's statements through the callbacks.
func (m *merger) rewritten(t *table, kind callback.Write, rows *schema.Table, build func(sqlgen.SerialRange) string) step {
	return step{t, rows, func(serials sqlgen.SerialRange) string {
		sql := build(serials)
		_ = m.Hooks.ImportSQL.Each(m.Feed, func(hook callback.ImportSQL) error {
			if sql != "" {
				sql = hook(&m.Import, t.public, kind, sql)
			}
			return nil
		})
		return sql
	}}
}

// beforeMerge runs what may edit the staged rows, and counts them again.
func (m *merger) beforeMerge(ctx context.Context) (err error) {
	if err := m.runLocal(ctx, nil, "before_merge", m.Local.BeforeMerge); err != nil {
		return err
	}
	for _, t := range m.tables {
		if err := m.runLocal(ctx, t, "before_merge", t.mapping.Rules.BeforeMerge); err != nil {
			return err
		}
	}
	if err := m.step(ctx, &m.Hooks.AfterStaging); err != nil {
		return err
	}
	for _, t := range slices.DeleteFunc(slices.Clone(m.tables), func(t *table) bool { return !m.mayEditStaged(t) }) {
		if t.RowCount, err = engine.Number(ctx, m.DB, sqlgen.Number("COUNT(*)", m.dialect.Table(t.sql.Staged.Name), "")); err != nil {
			return err
		}
	}
	return nil
}

func (m *merger) afterMerge(ctx context.Context) error {
	for _, t := range m.tables {
		if err := m.runLocal(ctx, t, "after_merge", t.mapping.Rules.AfterMerge); err != nil {
			return err
		}
	}
	if err := m.runLocal(ctx, nil, "after_merge", m.Local.AfterMerge); err != nil {
		return err
	}
	return m.step(ctx, &m.Hooks.AfterMerge)
}

// runLocal runs the receiver's own SQL, for one table or, with nil, for them all.
func (m *merger) runLocal(ctx context.Context, t *table, setting, sql string) error {
	if sql == "" {
		return nil
	}
	fault := report.New(report.LocalSQLFailed, "setting", setting)
	if t != nil {
		fault.Table = t.name()
		sql = strings.NewReplacer("{staged}", m.dialect.Table(t.sql.Staged.Name), "{target}", m.dialect.Table(t.sql.Target.Name)).Replace(sql)
	}
	err := engine.RunScript(ctx, m.DB, sql)
	if err == nil || ctx.Err() != nil {
		return err
	}
	switch cause := report.FaultsOf(err)[0]; cause.Code {
	case report.BadStatement, report.RowRejected:
		return fault.With("local", cause.Local)
	case report.EndsTransaction:
		return fault.With("local", cause.Message())
	}
	return err
}
