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

// refuseHiddenChildren refuses the deletes and updates that could reach a table which the user cannot see. It runs before any write.
func (m *merger) refuseHiddenChildren(ctx context.Context, tables []*table) error {
	finder, hidesTables := m.DB.(engine.HiddenChildFinder)
	parents := slices.DeleteFunc(slices.Clone(tables), func(t *table) bool { return t.public.Counts.Updated+t.public.Counts.Deleted == 0 })
	if !hidesTables || len(parents) == 0 {
		return nil
	}
	var targets []*schema.Table
	for _, t := range parents {
		targets = append(targets, t.sql.Target)
	}
	found, err := finder.FindHiddenChildren(ctx, m.Plan.Catalog, targets)
	if err != nil {
		return err
	}
	for i, t := range parents {
		if err := m.refuseReferencedRows(ctx, t, found[i]); err != nil {
			return report.InTable(err, t.name())
		}
	}
	return m.faults.Err()
}

func (m *merger) refuseReferencedRows(ctx context.Context, t *table, hidden engine.HiddenChildren) (err error) {
	refuse := func(q sqlgen.Query, code report.Code, keyParameter, column string) error {
		return m.collect(ctx, q, func(b *schema.Batch, row int) *report.Fault {
			return report.New(code, "table", t.name(), "column", column, keyParameter, describe(b, row, 0, t.sql.Key), "child", strings.Join(hidden.Tables, ", "))
		})
	}
	if hidden.AffectsDelete && t.public.Counts.Deleted > 0 {
		keyParameter := "key"
		if t.Prune {
			keyParameter = "local" // the sender did not send this key
		}
		err = refuse(t.sql.Present(t.sql.Gone), report.ChildrenHidden, keyParameter, "")
	}
	for _, c := range t.sql.Columns {
		if err == nil && t.public.Counts.Updated > 0 && slices.Contains(hidden.ParentColumns, c.Name) && !slices.Contains(t.sql.Key, c.Name) {
			err = refuse(t.sql.ListUpdated(c), report.ReferenceHidden, "key", c.Name)
		}
	}
	return err
}
