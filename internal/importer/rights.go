package importer

import (
	"context"
	"slices"
	"strings"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/internal/ledger"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/resolver"
	"github.com/synch4go/synch/rules"
	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

// ListInaccessibleSchemas returns the schemas whose tables [CheckRights] skips.
func ListInaccessibleSchemas(catalog *schema.Catalog, accept *rules.Accept) (names []string) {
	for _, t := range catalog.Tables {
		if isSkippedByCheck(accept, t) && !slices.Contains(names, t.Name.Schema) {
			names = append(names, t.Name.Schema)
		}
	}
	return names
}

// isSkippedByCheck reports whether t is in a schema that the user cannot access, and that the accept rules do not name.
// Such a schema belongs to another application, unless the sender proves to have a table there, which the import then refuses.
func isSkippedByCheck(accept *rules.Accept, t *schema.Table) bool {
	if !t.IsSchemaInaccessible || !resolver.Accepts(accept, t.Name) {
		return false
	}
	matchesAnySchema := func(pattern string) bool { return pattern == "*" || strings.HasPrefix(pattern, "*.") }
	named := &rules.Accept{Tables: slices.DeleteFunc(slices.Clone(accept.Tables), matchesAnySchema)}
	return !resolver.Accepts(named, t.Name)
}

// CheckRights tries the kinds of statement that an import needs, on no rows and
// in a transaction that the caller ends by closing the connection.
func CheckRights(ctx context.Context, db engine.Conn, catalog *schema.Catalog, accept *rules.Accept) error {
	if err := db.Begin(ctx); err != nil {
		return err
	}
	d, tables := db.Dialect(), slices.Clone(catalog.Tables)
	tables = slices.DeleteFunc(tables, func(t *schema.Table) bool { return t.Name != schema.Ledger && !resolver.Accepts(accept, t.Name) })
	tables = slices.DeleteFunc(tables, func(t *schema.Table) bool { return isSkippedByCheck(accept, t) })
	if catalog.Find(schema.Ledger) == nil && d.Traits().TransactionalDDL {
		if _, err := db.Exec(ctx, sqlgen.Create(d, ledger.Table()).Table); err != nil {
			return err
		}
		tables = append(tables, ledger.Table())
	}
	for i, t := range tables {
		if t.NoRollback {
			return report.New(report.NoRollback, "table", t.Name.String())
		}
		if t.Unlogged != "" {
			return report.New(report.TableUnlogged, "table", t.Name.String(), "relation", t.Unlogged)
		}
		if i == 0 {
			name := resolver.ScratchNames(catalog, d.Traits())(t.Name.Table, "_S")
			if _, err := db.Scratch(ctx, engine.Scratch{Name: name, Like: t, Columns: t.Columns}); err != nil {
				return err
			}
		}
		if err := engine.ExecAll(ctx, db, sqlgen.WriteNothing(d, t)...); err != nil {
			return err
		}
	}
	return nil
}
