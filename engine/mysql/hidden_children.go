package mysql

import (
	"context"
	"fmt"
	"slices"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/schema"
)

// externalReference is one referenced column of a foreign key from another database.
type externalReference struct {
	child, parent schema.Name
	parentColumn  string
}

func (c *conn) FindHiddenChildren(ctx context.Context, catalog *schema.Catalog, parents []*schema.Table) ([]engine.HiddenChildren, error) {
	references, err := c.readExternalReferences(ctx)
	isDictionaryDenied := report.Is(err, report.NoRight)
	if err != nil && !isDictionaryDenied {
		return nil, err
	}
	found := make([]engine.HiddenChildren, len(parents))
	for i, parent := range parents {
		switch {
		case parent.HasHiddenChildren:
			found[i] = engine.HiddenChildren{AffectsDelete: true, ParentColumns: listIndexedColumns(parent)}
		case !isDictionaryDenied:
			found[i] = selectHiddenChildren(catalog, parent, references)
		case c.dialect.maria:
			if found[i], err = c.probeHiddenChildren(ctx, catalog, parent); err != nil {
				return nil, err
			}
		}
	}
	return found, nil
}

// readExternalReferences reads InnoDB's dictionary, which no table privilege filters. MariaDB requires PROCESS for it.
func (c *conn) readExternalReferences(ctx context.Context) (references []externalReference, err error) {
	dictionary, namePart := "innodb_foreign", "SUBSTRING_INDEX(%s, '/', %d)"
	if c.dialect.maria {
		dictionary, namePart = "innodb_sys_foreign", "CONVERT(CONVERT(BINARY "+namePart+" USING filename) USING utf8mb4)"
	}
	childDatabase, parentDatabase := fmt.Sprintf(namePart, "for_name", 1), fmt.Sprintf(namePart, "ref_name", 1)
	sql := fmt.Sprintf(`SELECT %[1]s, %[2]s, %[3]s, ref_col_name FROM information_schema.%[5]s JOIN information_schema.%[5]s_cols USING (id)
WHERE CAST(%[4]s AS BINARY) = DATABASE() AND CAST(%[1]s AS BINARY) <> DATABASE() ORDER BY 1, 2`,
		childDatabase, fmt.Sprintf(namePart, "for_name", -1), fmt.Sprintf(namePart, "ref_name", -1), parentDatabase, dictionary)
	err = c.each(ctx, sql, func(row []string) {
		references = append(references, externalReference{schema.Name{Schema: row[0], Table: row[1]}, schema.Name{Table: row[2]}, row[3]})
	})
	return references, err
}

func selectHiddenChildren(catalog *schema.Catalog, parent *schema.Table, references []externalReference) (hidden engine.HiddenChildren) {
	for _, reference := range references {
		child := catalog.Find(reference.child)
		isVisible := child != nil && slices.ContainsFunc(child.ForeignKeys, func(fk schema.ForeignKey) bool {
			return fk.Parent == parent.Name && slices.Contains(fk.ParentColumns, reference.parentColumn)
		})
		if reference.parent == parent.Name && !isVisible {
			hidden.AffectsDelete = true
			hidden.Tables = append(hidden.Tables, reference.child.String())
			hidden.ParentColumns = append(hidden.ParentColumns, reference.parentColumn)
		}
	}
	hidden.Tables = slices.Compact(hidden.Tables)
	return hidden
}

// listIndexedColumns returns the columns that a foreign key can refer to.
func listIndexedColumns(t *schema.Table) []string {
	columns := slices.Clone(t.Key)
	for _, index := range t.Indexes {
		columns = append(columns, index.Columns...)
	}
	return columns
}

// probeHiddenChildren needs no privilege. MariaDB opens every table that a statement could cascade to, and counts that in the session's status.
func (c *conn) probeHiddenChildren(ctx context.Context, catalog *schema.Catalog, parent *schema.Table) (hidden engine.HiddenChildren, err error) {
	table := c.dialect.Table(parent.Name)
	onDelete := func(fk schema.ForeignKey) schema.Action { return fk.OnDelete }
	hidden.AffectsDelete, err = c.opensHiddenTable(ctx, "DELETE FROM "+table, parent, listCascadeTargets(catalog, parent, onDelete))
	if err != nil || len(parent.Indexes) == 0 {
		return hidden, err
	}
	onUpdate := func(fk schema.ForeignKey) schema.Action { return fk.OnUpdate }
	update := fmt.Sprintf("UPDATE %s SET %[2]s = %[2]s", table, c.dialect.Quote(parent.Indexes[0].Columns[0]))
	affectsUpdate, err := c.opensHiddenTable(ctx, update, parent, listCascadeTargets(catalog, parent, onUpdate))
	if affectsUpdate {
		hidden.ParentColumns = listIndexedColumns(parent)
	}
	return hidden, err
}

// listCascadeTargets returns the visible tables that one kind of action reaches from parent, which is among them only in a cycle.
func listCascadeTargets(catalog *schema.Catalog, parent *schema.Table, getAction func(schema.ForeignKey) schema.Action) (targets []*schema.Table) {
	for pending := []*schema.Table{parent}; len(pending) > 0; pending = pending[1:] {
		cascades := func(fk schema.ForeignKey) bool { return fk.Parent == pending[0].Name && getAction(fk) != "" }
		for _, child := range catalog.Tables {
			if slices.ContainsFunc(child.ForeignKeys, cascades) && !slices.Contains(targets, child) {
				targets = append(targets, child)
				pending = append(pending, child)
			}
		}
	}
	return targets
}

// opensHiddenTable reports whether a statement, run on no rows, opens more tables than parent and its visible cascade targets.
// The count includes the tables that triggers use, so with triggers it proves nothing.
func (c *conn) opensHiddenTable(ctx context.Context, statement string, parent *schema.Table, targets []*schema.Table) (bool, error) {
	if parent.HasTriggers || slices.ContainsFunc(targets, func(t *schema.Table) bool { return t.HasTriggers }) {
		return false, nil
	}
	const counters = "'Table_open_cache_hits', 'Table_open_cache_misses'"
	// The first use of a table also opens the server's statistics tables.
	const maxAttempts = 3
	for range maxAttempts {
		before, err := c.sumStatus(ctx, counters)
		if err != nil {
			return false, err
		}
		if _, err := c.Exec(ctx, statement+" WHERE FALSE"); report.Is(err, report.NoRight) {
			return false, nil // the merge cannot run such a statement either
		} else if err != nil {
			return false, err
		}
		after, err := c.sumStatus(ctx, counters)
		if err != nil || after-before <= int64(1+len(targets)) {
			return false, err
		}
	}
	return true, nil
}
