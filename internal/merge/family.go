package merge

import (
	"context"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/internal/transform"
	"github.com/synch4go/synch/rules"
	"github.com/synch4go/synch/schema"
)

// Family says that a table's rows come with their parents: the target's other rows of those parents are to go.
type Family struct {
	// Columns of the table hold the key of Parent, whose rows are Rows.
	Columns []string
	Parent  *schema.Table
	Rows    schema.Stream
}

// findDisowned returns the statement that finds the rows which their parents no longer have.
func (m *merger) findDisowned(ctx context.Context, t *table) (string, error) {
	f := t.Family
	parents, err := m.DB.Scratch(ctx, engine.Scratch{Name: m.scratchName(t.sql.Target.Name.Table, "_P"), Like: t.sql.Target, Columns: t.sql.Target.Pick(f.Columns)})
	if err != nil {
		return "", err
	}
	fitter := transform.NewFitter(m.dialect, transform.Layout{Incoming: f.Parent.Columns, From: f.Parent.Positions(f.Parent.Key),
		To: f.Columns, Target: t.sql.Target, Key: f.Columns}, rules.Mending{})
	if err := m.DB.Load(ctx, parents, parents.Columns, fitter.FitKeys(f.Rows, nil)); err != nil {
		return "", inTable(t, err)
	}
	return t.sql.FindDisowned(parents), m.analyze(ctx, parents, f.Columns)
}
