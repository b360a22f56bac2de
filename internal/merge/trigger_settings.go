package merge

import (
	"context"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/rules"
)

// applyTriggerSettings calls work with the import flag set, and with the triggers of each table that has triggers = "skip" disabled.
func (m *merger) applyTriggerSettings(ctx context.Context, work func(context.Context) error) error {
	if m.Stream == nil {
		return work(ctx)
	}
	if flagger, hasFlag := m.DB.(engine.ImportFlagger); hasFlag {
		if err := flagger.SetImportFlag(ctx, true); err != nil {
			return err
		}
		if err := work(ctx); err != nil {
			return err
		}
		return flagger.SetImportFlag(ctx, false)
	}
	var restore []string
	for _, t := range m.tables {
		if t.mapping.Rules.Triggers != rules.SkipTriggers || !t.sql.Target.HasTriggers {
			continue
		}
		statements, err := m.skipTriggers(ctx, t)
		if err != nil {
			return report.InTable(err, t.name())
		}
		restore = append(restore, statements...)
	}
	if err := work(ctx); err != nil {
		return err
	}
	return engine.ExecAll(ctx, m.DB, restore...)
}

func (m *merger) skipTriggers(ctx context.Context, t *table) (restore []string, err error) {
	privileges, err := m.readPrivileges(ctx, t)
	if err != nil {
		return nil, err
	} else if !privileges.CanSuppress {
		return nil, report.New(report.CannotSkipTriggers, "table", t.name(), "sender", m.Sender)
	}
	t.skipsTriggers = true
	return m.suppressTriggers(ctx, t, engine.AllTriggers)
}

// readPrivileges returns none in a load, whose rows are new data for the triggers to act on.
func (m *merger) readPrivileges(ctx context.Context, t *table) (engine.TriggerPrivileges, error) {
	controller, controls := m.DB.(engine.TriggerController)
	if !controls || m.Stream == nil {
		return engine.TriggerPrivileges{}, nil
	}
	return controller.GetTriggerPrivileges(ctx, t.sql.Target)
}

// getController returns the engine's controller, whose methods lock tables. Two imports that did so would deadlock.
func (m *merger) getController() (engine.TriggerController, error) {
	if m.Stream.IsConcurrent {
		return nil, report.New(report.NotAlone)
	}
	return m.DB.(engine.TriggerController), nil
}

func (m *merger) suppressTriggers(ctx context.Context, t *table, scope engine.TriggerScope) (restore []string, err error) {
	controller, err := m.getController()
	if err != nil {
		return nil, err
	}
	return controller.SuppressTriggers(ctx, t.sql.Target, scope)
}

func (m *merger) lockTable(ctx context.Context, t *table) error {
	controller, err := m.getController()
	if err != nil {
		return err
	}
	return controller.LockForWriting(ctx, t.sql.Target)
}
