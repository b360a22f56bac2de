package importer

import (
	"cmp"
	"context"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/internal/merge"
	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

// stepRunner runs DDL steps that commit by themselves.
type stepRunner struct {
	db engine.Conn
	// catalog is nil until it is needed, and after every statement.
	catalog *schema.Catalog
}

// runStep runs a step, unless it may have run before and the catalog shows its effect.
func (s *stepRunner) runStep(ctx context.Context, step merge.Step, mayHaveRun bool) error {
	if !mayHaveRun || step.Effect == nil {
		return s.executeStep(ctx, step)
	}
	done, err := s.checkEffect(ctx, step.Effect)
	if done || err != nil {
		return err
	}
	failure := s.executeStep(ctx, step)
	if failure == nil {
		return nil
	}
	// Without an engine.SchemaLocker, the session that was killed may have finished the step meanwhile.
	done, err = s.checkEffect(ctx, step.Effect)
	if done {
		return nil
	}
	return cmp.Or(err, failure)
}

func (s *stepRunner) checkEffect(ctx context.Context, effect *merge.Effect) (holds bool, err error) {
	if s.catalog == nil {
		s.catalog, err = s.db.Catalog(ctx)
	}
	return err == nil && effect.Holds(s.catalog), err
}

func (s *stepRunner) executeStep(ctx context.Context, step merge.Step) error {
	s.catalog = nil
	if step.DropsIfEmpty {
		return s.dropEmptyTable(ctx, step)
	}
	return engine.ExecAll(ctx, s.db, step.SQL)
}

// dropEmptyTable completes a table in place of dropping it, if another client has written rows to it.
func (s *stepRunner) dropEmptyTable(ctx context.Context, step merge.Step) error {
	isEmpty, err := s.checkEmpty(ctx, step.Effect.Table)
	if err != nil {
		return err
	}
	if isEmpty {
		keys := s.db.Dialect().Traits().Keys
		return cmp.Or(engine.ExecAll(ctx, s.db, keys.Off, step.SQL), engine.ExecAll(ctx, s.db, keys.On))
	}
	for _, instead := range step.IfKept {
		if err := s.runStep(ctx, instead, true); err != nil {
			return err
		}
	}
	return nil
}

func (s *stepRunner) checkEmpty(ctx context.Context, table schema.Name) (bool, error) {
	d := s.db.Dialect()
	q := sqlgen.Number("1", d.Table(table), "")
	q.Tail = d.Traits().First(1)
	if err := s.db.Begin(ctx); err != nil {
		return false, err
	}
	rowCount, err := engine.Number(ctx, s.db, q)
	return rowCount == 0, cmp.Or(err, engine.ExecAll(ctx, s.db, "ROLLBACK"))
}
