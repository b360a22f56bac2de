package merge

import (
	"context"
	"slices"

	"github.com/synch4go/synch/callback"
	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

// snapshot is a copy of a table that a trigger may write and that cannot be guarded. It is
// a merge of its own, with the copy as the staged rows, so that comparing and undoing are an ordinary merge's.
type snapshot struct {
	*table
	original *table
}

// takeSnapshot copies a table. If its changes could be undone, it is locked first: another session's must never be.
func (p *triggerPass) takeSnapshot(ctx context.Context, t *table) (*snapshot, error) {
	privileges, err := p.getPrivileges(ctx, t)
	if err == nil && privileges.CanSuppress {
		err = p.lockTable(ctx, t)
	}
	if err != nil {
		return nil, err
	}
	target := t.sql.Target
	columns := slices.DeleteFunc(slices.Clone(target.Columns), func(c schema.Column) bool { return c.Generated })
	s := &snapshot{original: t, table: &table{mapping: t.mapping, children: t.children, public: &callback.Table{}}}
	s.Prune = true
	s.sql = sqlgen.Merge{Dialect: p.dialect, Target: target, Columns: columns, Key: t.sql.Key}
	s.sql.Scope = s.sql.HasKey
	if s.sql.Staged, err = p.scratch(ctx, t, "_B", columns); err != nil {
		return nil, err
	}
	if s.sql.Changed, err = p.scratch(ctx, t, "_BC", columns, sqlgen.IsNew, sqlgen.Serial); err != nil {
		return nil, err
	}
	if s.sql.Gone, err = p.scratch(ctx, t, "_BG", t.sql.KeyColumns(), sqlgen.Serial); err != nil {
		return nil, err
	}
	if err := engine.ExecAll(ctx, p.DB, s.sql.CopyRows(s.sql.Staged, nil)); err != nil {
		return nil, err
	}
	return s, p.analyze(ctx, s.sql.Staged, t.sql.Key)
}

// applyBundle makes a snapshot show the table as it should be now. The bundle's rows are known to be right.
func (p *triggerPass) applyBundle(ctx context.Context, s *snapshot) error {
	var statements []string
	sent := &s.original.sql
	if sent.Gone != nil {
		statements = append(statements, s.sql.Remove(s.sql.Staged, sent.Gone))
	}
	if sent.Staged != nil {
		statements = append(statements, s.sql.Remove(s.sql.Staged, sent.Staged), s.sql.CopyRows(s.sql.Staged, sent.Staged))
	}
	return engine.ExecAll(ctx, p.DB, statements...)
}

// compareSnapshot fills Changed and Gone with what would restore the table, and returns their number of rows.
func (p *triggerPass) compareSnapshot(ctx context.Context, s *snapshot) (rowCount int64, err error) {
	err = engine.ExecAll(ctx, p.DB, sqlgen.Clear(p.dialect, s.sql.Changed), sqlgen.Clear(p.dialect, s.sql.Gone))
	if err != nil {
		return 0, err
	}
	changedCount, err := p.DB.Exec(ctx, s.sql.FindChanged(s.original.sql.Compared()))
	if err != nil {
		return 0, err
	}
	addedCount, err := p.DB.Exec(ctx, s.sql.FindUnsent())
	return changedCount + addedCount, err
}

// enforceSnapshots undoes what triggers did to the rows that the bundle does not list, or else refuses it.
func (p *triggerPass) enforceSnapshots(ctx context.Context) error {
	undoable := map[*table]*snapshot{}
	var tables []*table
	for _, s := range p.snapshots {
		if err := p.applyBundle(ctx, s); err != nil {
			return err
		}
		rowCount, err := p.compareSnapshot(ctx, s)
		switch {
		case err != nil:
			return err
		case rowCount == 0:
		case p.privileges[s.original].CanSuppress:
			undoable[s.original], tables = s, append(tables, s.original)
		default:
			return p.refuseSnapshot(ctx, s)
		}
	}
	if tables == nil {
		return nil
	}
	return p.rewriteRows(ctx, tables, p, func(t *table) (upserts, deletes []step) {
		s := undoable[t]
		insert := func(rows sqlgen.SerialRange) string { return s.sql.Insert(rows, false) }
		remove := func(rows sqlgen.SerialRange) string { return s.sql.Delete(s.sql.Gone, rows) }
		return []step{{s.table, s.sql.Changed, s.sql.Update}, {s.table, s.sql.Changed, insert}}, []step{{s.table, s.sql.Gone, remove}}
	})
}

// refuseSnapshot names the changed rows. If the table differs from its snapshot even
// after a rollback, another session has written it, and the import is tried again.
func (p *triggerPass) refuseSnapshot(ctx context.Context, s *snapshot) error {
	for _, rows := range []*schema.Table{s.sql.Gone, s.sql.Changed} {
		err := p.collect(ctx, sqlgen.Scan(p.dialect, rows, s.sql.KeyColumns()), func(b *schema.Batch, row int) *report.Fault {
			return report.New(report.TriggerWroteStream, "table", s.name(), "trigger", p.nameTriggers(s.original), "local", describe(b, row, 0, s.sql.Key))
		})
		if err != nil {
			return err
		}
	}
	if err := engine.ExecAll(ctx, p.DB, undoPass); err != nil {
		return err
	}
	foreignCount, err := p.compareSnapshot(ctx, s)
	if err != nil {
		return err
	} else if foreignCount > 0 {
		return report.New(report.Deadlock, "table", s.name())
	}
	return p.faults
}
