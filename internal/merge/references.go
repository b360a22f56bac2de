package merge

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

// indexReferences returns the foreign keys by their parent. One that refers to a partition also guards rows of
// the partitioned table, and one that refers to a partitioned table also guards those of each partition.
func indexReferences(catalog *schema.Catalog) map[schema.Name][]sqlgen.Reference {
	references := map[schema.Name][]sqlgen.Reference{}
	for _, child := range catalog.Tables {
		for _, fk := range child.ForeignKeys {
			reference := sqlgen.Reference{Child: child, ForeignKey: fk}
			references[fk.Parent] = append(references[fk.Parent], reference)
			if parent := catalog.Find(fk.Parent); parent != nil && parent.PartitionOf != nil {
				reference.Partition = parent
				references[*parent.PartitionOf] = append(references[*parent.PartitionOf], reference)
			}
		}
	}
	for _, t := range catalog.Tables {
		if t.PartitionOf != nil {
			isOwn := func(r sqlgen.Reference) bool { return r.Partition == t }
			references[t.Name] = append(references[t.Name], slices.DeleteFunc(slices.Clone(references[*t.PartitionOf]), isOwn)...)
		}
	}
	return references
}

// getRootName returns the name of the table whose rows include all of t's.
func getRootName(t *schema.Table) schema.Name {
	if t.PartitionOf != nil {
		return *t.PartitionOf
	}
	return t.Name
}

// findChild returns the stream's table that has the child rows of a foreign key, or nil.
func (m *merger) findChild(r sqlgen.Reference) *table {
	return cmp.Or(m.streamTables[r.Child.Name], m.streamTables[getRootName(r.Child)])
}

func (m *merger) hasRefusedParent(fk schema.ForeignKey) bool {
	parent := m.streamTables[fk.Parent]
	return parent != nil && parent.hasRefusedRows
}

// checkParents refuses incoming rows that refer to no row. Earlier groups are
// written by now, so most keys can be checked before this group is. The others are
// checked afterwards, unless the database has done that.
func (m *merger) checkParents(ctx context.Context, g group, t *table, written bool) error {
	for _, fk := range t.sql.Target.ForeignKeys {
		early := t.direct || g.find(fk.Parent) == nil && schema.Subset(fk.Columns, t.mapping.To)
		enforced := m.traits.EnforcesKeys && (m.enforcesCycles() || !g.isCyclic)
		var q sqlgen.Query
		switch {
		// The children of refused rows are not at fault.
		case m.hasRefusedParent(fk):
			continue
		// Adding the key will check the rows.
		case t.mapping.Create && t.direct && m.traits.TransactionalDDL && m.traits.AddsConstraints:
			continue
		case t.direct && written:
			q = t.sql.Orphans(t.sql.Target, nil, fk)
		case !t.direct && !written && early:
			q = t.sql.Orphans(t.sql.Changed, nil, fk)
		// The database would name no row, and might wait until the commit.
		case !t.direct && !written && enforced && g.foresees(t, fk):
			q = t.sql.Orphans(t.sql.Changed, nil, fk)
			if coming := g.find(fk.Parent).sql.Changed; coming != nil {
				q = t.sql.Unexpected(q, coming, fk)
			}
		case written && !early && !enforced:
			q = t.sql.Orphans(t.sql.Target, t.sql.Changed, fk)
		default:
			continue
		}
		if err := m.refuseOrphans(ctx, t, fk, q); err != nil {
			return err
		}
	}
	return nil
}

// findOrphans refuses the rows that keep a new table from having its foreign keys.
func (m *merger) findOrphans(ctx context.Context, t *table) error {
	for _, fk := range t.sql.Target.ForeignKeys {
		if err := m.refuseOrphans(ctx, t, fk, t.sql.Orphans(t.sql.Target, nil, fk)); err != nil {
			return err
		}
	}
	return nil
}

func (m *merger) refuseOrphans(ctx context.Context, t *table, fk schema.ForeignKey, orphans sqlgen.Query) error {
	return m.collect(ctx, orphans, func(b *schema.Batch, row int) *report.Fault {
		fault := report.New(report.NoParent, "table", t.name(), "column", strings.Join(fk.Columns, ", "),
			"key", describe(b, row, 0, t.sql.Key), "parent", fk.Parent.String())
		if schema.Subset(fk.Columns, t.mapping.To) {
			fault.Value = describe(b, row, len(t.sql.Key), fk.Columns)
		}
		return fault
	})
}

// foresees reports whether a foreign key stays within the group, with the sender filling both its ends.
func (g group) foresees(t *table, fk schema.ForeignKey) bool {
	parent := g.find(fk.Parent)
	return parent != nil && schema.Subset(fk.Columns, t.mapping.To) && schema.Subset(fk.ParentColumns, parent.mapping.To)
}

// checkChildren refuses to delete rows that rows which stay refer to, whatever the
// foreign key would do to those. Later groups have made their deletes by now.
func (m *merger) checkChildren(ctx context.Context, g group, t *table) error {
	if len(t.children) == 0 {
		return nil
	}
	if err := m.lockGone(ctx, t); err != nil {
		return err
	}
	for _, r := range t.children {
		keys := t.sql.Gone
		child, isStaying := m.findChild(r), ""
		if !slices.Contains(g.tables, child) {
			child = nil
		} else {
			isStaying = child.sql.IsNotIn(child.sql.Gone, "c")
		}
		// The updates are yet to run. They are checked against the parents that remain.
		if child != nil && g.writesAtOnce && schema.Subset(r.Columns, child.mapping.To) {
			isStaying = sqlgen.And(isStaying, child.sql.IsNotIn(child.sql.Changed, "c"))
		}
		// The children of a value that passes to another row have been checked by planReassignments.
		if reassigned := t.findReassignment(r); reassigned != nil {
			isStaying = sqlgen.And(isStaying, t.sql.IsNotIn(reassigned.Released, "t"))
		}
		if child == t {
			if _, err := m.mark(ctx, t, func() string { return t.sql.MarkGone(nil) }); err != nil {
				return err
			}
			keys = t.sql.Marked
		}
		err := m.collect(ctx, t.sql.Referenced(keys, r, isStaying), func(b *schema.Batch, row int) *report.Fault {
			return newChildrenFault(report.HasChildren, t, r, describe(b, row, 0, t.sql.Key))
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func newChildrenFault(code report.Code, parent *table, r sqlgen.Reference, key string) *report.Fault {
	parameter := "key"
	if parent.Prune && code == report.HasChildren {
		parameter = "local" // the sender did not send this key
	}
	return report.New(code, "table", parent.name(), parameter, key, "child", r.Child.Name.String(), "column", strings.Join(r.Columns, ", "))
}

// lockGone keeps the application from adding a child between the check and the delete.
func (m *merger) lockGone(ctx context.Context, t *table) error {
	if m.traits.LockRows == "" || len(t.children) == 0 {
		return nil
	}
	q := t.sql.Present(t.sql.Gone)
	q.Tail = m.traits.LockRows
	return engine.Rows(ctx, m.DB, q, func(*schema.Batch, int) error { return nil })
}

// mark fills the table's Marked anew.
func (m *merger) mark(ctx context.Context, t *table, fill func() string) (marked int64, err error) {
	if t.sql.Marked == nil {
		t.sql.Marked, err = m.scratch(ctx, t, "_M", t.sql.KeyColumns(), sqlgen.Serial)
	} else {
		_, err = m.DB.Exec(ctx, sqlgen.Clear(m.dialect, t.sql.Marked))
	}
	if err != nil {
		return 0, err
	}
	return m.DB.Exec(ctx, fill())
}
