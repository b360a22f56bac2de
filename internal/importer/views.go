package importer

import (
	"context"
	"slices"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/internal/ledger"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/schema"
)

func viewID(view schema.View) string {
	return schema.Versioned(view.Name.String(), schema.VersionOf(view.SQL))
}

func (r *run) hasVersion(view schema.View) bool {
	return r.ledger.Marked(ledger.View, view.Name.String()) == schema.VersionOf(view.SQL)
}

// localViews reads this database's views that have the names of the given ones.
func (r *run) localViews(ctx context.Context, like []schema.View) (map[schema.Name]schema.View, error) {
	if len(like) == 0 {
		return nil, nil
	}
	views, err := r.DB.Views(ctx, func(name schema.Name) bool {
		return slices.ContainsFunc(like, func(view schema.View) bool { return view.Name == name })
	})
	local := map[schema.Name]schema.View{}
	for _, view := range views {
		local[view.Name] = view
	}
	return local, err
}

// chooseViews finds the views that this import may make. A view that this site defined itself is not replaced.
func (r *run) chooseViews(ctx context.Context) error {
	var allowed []schema.View
	for _, view := range r.manifest.Views {
		if note := r.notCarried("View " + view.Name.String()); note == nil {
			allowed = append(allowed, view)
		} else if !r.hasVersion(view) {
			r.note(note)
		}
	}
	local, err := r.localViews(ctx, allowed)
	for _, view := range allowed {
		if here, exists := local[view.Name]; exists && here.SQL != view.SQL && !r.ledger.HasAny(view.Name.String(), ledger.View) {
			r.note(report.New(report.OwnDefinition, "what", "View "+view.Name.String()))
		} else if !r.passesOver(viewID(view)) {
			r.text.views = append(r.text.views, view)
		}
	}
	return err
}

// dueViews returns the views that are missing or have another version.
func (r *run) dueViews(ctx context.Context) ([]schema.View, error) {
	local, err := r.localViews(ctx, r.text.views)
	return slices.DeleteFunc(slices.Clone(r.text.views), func(view schema.View) bool {
		_, exists := local[view.Name]
		return exists && r.hasVersion(view)
	}), err
}

// settle tries views until all succeed or none does, which finds an order for those that use each other.
// It returns the first that is left, and its error.
func (r *run) settle(ctx context.Context, views []schema.View, try func(schema.View) error) (stuck schema.View, err error) {
	for before := len(views) + 1; len(views) < before; {
		before, err = len(views), nil
		views = slices.DeleteFunc(views, func(view schema.View) bool {
			failure := r.attempt(ctx, func() error { return try(view) })
			if failure != nil && err == nil {
				stuck, err = view, failure
			}
			return failure == nil
		})
	}
	return stuck, err
}

// setViewsAside drops the stream's views, where a rollback brings them back, so that they do not
// hold the old structure in place. One that this site's own objects rest on stays.
func (r *run) setViewsAside(ctx context.Context) error {
	d := r.DB.Dialect()
	if !d.Traits().TransactionalDDL {
		return nil
	}
	local, err := r.localViews(ctx, r.text.views)
	present := slices.DeleteFunc(slices.Clone(r.text.views), func(view schema.View) bool { return local[view.Name].SQL == "" })
	_, _ = r.settle(ctx, present, func(view schema.View) error {
		err := engine.ExecAll(ctx, r.DB, "DROP VIEW "+d.Table(view.Name))
		if err == nil {
			r.text.attached = append(r.text.attached, local[view.Name].Attached...)
		}
		return err
	})
	return err
}

// makeViews creates the views that are due, and gives those that were set aside their rights and triggers back.
func (r *run) makeViews(ctx context.Context) error {
	due, err := r.dueViews(ctx)
	if err != nil || len(due) == 0 {
		return err
	}
	if err = r.setViewsAside(ctx); err == nil {
		due, err = r.dueViews(ctx)
	}
	if err == nil {
		err = r.makeSchemas(ctx, due)
	}
	if err != nil {
		return err
	}
	stuck, err := r.settle(ctx, due, func(view schema.View) error { return r.makeView(ctx, view) })
	if err != nil {
		return r.textFailed(viewID(stuck), err)
	}
	// A right or a trigger may name a column that the view no longer has.
	for _, sql := range r.text.attached {
		if err := r.attempt(ctx, func() error { return engine.ExecAll(ctx, r.DB, sql) }); err != nil {
			r.note(report.New(report.NotReattached, "local", sql+": "+report.FaultsOf(err)[0].Local))
		}
	}
	return nil
}

func (r *run) makeSchemas(ctx context.Context, views []schema.View) error {
	if !slices.ContainsFunc(views, func(view schema.View) bool { return view.Name.Schema != "" }) {
		return nil
	}
	catalog, err := r.DB.Catalog(ctx)
	for i := 0; i < len(views) && err == nil; i++ {
		name := views[i].Name
		err = engine.ExecAll(ctx, r.DB, r.DB.Dialect().Requires(&schema.Table{Name: name}, &schema.Column{}, catalog)...)
		catalog.Schemas = append(catalog.Schemas, name.Schema)
	}
	return err
}

func (r *run) makeView(ctx context.Context, view schema.View) (err error) {
	alone := !r.inTransaction
	if !alone {
		err = engine.RunScript(ctx, r.DB, view.SQL)
	} else {
		err = r.createViewAlone(ctx, view)
	}
	if err == nil {
		err = r.ledger.Mark(ctx, r.manifest, ledger.View, view.Name.String(), schema.VersionOf(view.SQL))
	}
	if err == nil && alone {
		err = r.commit(ctx)
	}
	return err
}

// createViewAlone runs a view's DDL where that commits by itself, and leaves a transaction open for its record.
// The view is marked first, so that after a crash it is not taken for one that this site defined.
func (r *run) createViewAlone(ctx context.Context, view schema.View) error {
	if err := r.begin(ctx); err != nil {
		return err
	}
	if err := r.ledger.MarkIntent(ctx, r.manifest, ledger.View, view.Name.String()); err != nil {
		return err
	}
	if err := r.commit(ctx); err != nil {
		return err
	}
	if err := engine.ExecAll(ctx, r.DB, view.SQL); err != nil {
		return err
	}
	return r.begin(ctx)
}
