package exporter

import (
	"context"
	"slices"

	"github.com/synch4go/synch/callback"
	"github.com/synch4go/synch/internal/transform"
	"github.com/synch4go/synch/picker"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/resolver"
	"github.com/synch4go/synch/schema"
)

func (t *table) section() string { return "feeds." + t.run.Feed + ".table." + t.name }

// equip gives a table its picker and its pipeline.
func (t *table) equip() (err error) {
	e := t.run
	if err := t.Table.Validate(); err != nil {
		return err
	}
	t.picker = e.Hooks.Pick.For(e.Feed, func(*callback.Export, *resolver.Spec) picker.Picker { return nil })(e.public, &t.Spec)
	if t.picker == nil && t.Table.Elsewhere {
		t.picker = e.sourced[t.Source.Table.Name].pick
	}
	if t.picker != nil {
		// Nothing but the comparison would find a key that comes twice.
		if t.KeyDeclared = true; t.Source.Where != "" || t.Source.Parent != nil || t.Referenced {
			return report.New(report.BadSetting, "setting", t.section(), "detail", "where, follow and referenced need SQL, and these rows do not come from it")
		}
	}
	omitted := slices.DeleteFunc(slices.Clone(t.Source.Table.Columns), func(c schema.Column) bool { return t.Table.Has(c.Name) })
	t.pipeline, err = transform.NewPipeline(t.section(), t.Transform, transform.Shape{Table: t.Table, Hidden: omitted, Timestamp: t.Timestamp})
	return err
}

// hooked reports whether a program has a say in the rows. Then a row can change though its stamp does not.
func (t *table) hooked() bool {
	e := t.run
	return t.picker != nil || e.Hooks.ExportSQL.Registered(e.Feed) || e.Hooks.ExportRows.Registered(e.Feed)
}

// columnsRead returns the columns that whole rows are made from.
func (t *table) columnsRead() []schema.Column {
	if t.pipeline == nil {
		return t.Table.Columns
	}
	return t.pipeline.In
}

// rework turns a batch of whole rows into what is sent. It may run on many at once.
func (t *table) rework(ctx context.Context, b *schema.Batch) (faults report.Faults, err error) {
	e := t.run
	if t.pipeline != nil {
		t.pipeline.Apply(b, func(_ int, fault *report.Fault) { faults.Add(fault) })
	}
	if len(faults) > 0 || t.isOriginsBackup {
		return faults, nil
	}
	return nil, e.Hooks.ExportRows.Each(e.Feed, func(hook callback.ExportRows) error {
		e.calling.Lock()
		defer e.calling.Unlock()
		return callback.Edit(t.sent, b, func(rows *callback.Rows) error { return hook(ctx, e.public, rows) })
	})
}

// chooseWhole asks the program which tables are sent whole.
func (e *export) chooseWhole(ctx context.Context, tables []*table) error {
	isWhole := e.Hooks.Whole.For(e.Feed, func(context.Context, *callback.Export, *resolver.Spec) (bool, error) { return false, nil })
	for _, t := range tables {
		if whole, err := isWhole(ctx, e.public, &t.Spec); err != nil {
			return err
		} else if whole {
			t.state.Since = e.generation
		}
	}
	return nil
}
