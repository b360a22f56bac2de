package sqlite

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ncruces/go-sqlite3"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

// triggerDefinition is a row of sqlite_schema, with its SQL split at the table's name.
type triggerDefinition struct {
	name, table, sql string
	header, body     []token
}

func (d triggerDefinition) headerHas(words ...string) bool {
	return slices.ContainsFunc(d.header, func(t token) bool { return t.is(words...) })
}

func (d triggerDefinition) isInScope(scope engine.TriggerScope) bool {
	switch {
	case scope&engine.AllTriggers != 0:
		return true
	case d.headerHas("after"):
		return false
	case d.headerHas("delete"):
		return scope&engine.BeforeDeleteTriggers != 0
	}
	return scope&engine.BeforeWriteTriggers != 0
}

// listTargets returns the names after INTO, UPDATE and DELETE FROM. A trigger cannot qualify or compute them.
func (d triggerDefinition) listTargets() (names []string) {
	for i, t := range d.body {
		next := i + 1
		switch {
		case t.is("update") && d.body[next].is("or"):
			next += 2
		case t.is("delete"):
			next++
		case !t.is("into", "update"):
			continue
		}
		if next < len(d.body) {
			names = append(names, d.body[next].unquote())
		}
	}
	return names
}

// readTriggers returns the triggers that meet a condition, in the order of their creation, which decides how they fire.
func (c *conn) readTriggers(ctx context.Context, condition string) (triggers []triggerDefinition, err error) {
	sql := "SELECT name, tbl_name, sql FROM main.sqlite_schema WHERE " + sqlgen.And("type = 'trigger'", condition) + " ORDER BY rowid"
	err = c.prepare(ctx, sql, func(row *sqlite3.Stmt) error {
		for row.Step() {
			trigger := triggerDefinition{name: row.ColumnText(0), table: row.ColumnText(1), sql: row.ColumnText(2)}
			tokens := append(tokenize(trigger.sql), token{})
			on := slices.IndexFunc(tokens, func(t token) bool { return t.is("on") })
			trigger.header, trigger.body = tokens[:on], tokens[on:]
			triggers = append(triggers, trigger)
		}
		return row.Err()
	})
	return triggers, err
}

func (c *conn) ListTriggers(ctx context.Context, catalog *schema.Catalog) (map[schema.Name][]engine.Trigger, error) {
	definitions, err := c.readTriggers(ctx, "")
	// A trigger may have the name of a table, so tables come last.
	spellings := map[string]schema.Name{}
	for _, name := range catalog.Taken {
		spellings[fold(name.Table)] = name
	}
	for _, t := range catalog.Tables {
		spellings[fold(t.Name.Table)] = t.Name
	}
	triggers := map[schema.Name][]engine.Trigger{}
	for _, definition := range definitions {
		trigger := engine.Trigger{Name: definition.name, OnUpdate: definition.headerHas("update"), OnDelete: definition.headerHas("delete")}
		trigger.ChangesExistingRows = slices.ContainsFunc(definition.body, func(t token) bool { return t.is("update", "delete", "replace") })
		for _, target := range definition.listTargets() {
			if name, exists := spellings[fold(target)]; exists {
				trigger.Targets = append(trigger.Targets, name)
			}
		}
		table := spellings[fold(definition.table)]
		triggers[table] = append(triggers[table], trigger)
	}
	return triggers, err
}

func (*conn) GetTriggerPrivileges(context.Context, *schema.Table) (engine.TriggerPrivileges, error) {
	return engine.TriggerPrivileges{CanSuppress: true, CanGuard: true}, nil
}

// LockForWriting has nothing to do: the transaction holds the file's only write lock.
func (*conn) LockForWriting(context.Context, *schema.Table) error { return nil }

func isOfTable(t *schema.Table) string {
	return "tbl_name = " + sqlgen.Text(dialect{}, t.Name.Table) + " COLLATE NOCASE"
}

// SuppressTriggers drops the triggers. Restoring creates all of the table's anew, so that their order stays.
func (c *conn) SuppressTriggers(ctx context.Context, t *schema.Table, scope engine.TriggerScope) (restore []string, err error) {
	triggers, err := c.readTriggers(ctx, isOfTable(t))
	var drops []string
	for _, trigger := range triggers {
		drop := "DROP TRIGGER IF EXISTS main." + dialect{}.Quote(trigger.name)
		if trigger.isInScope(scope) {
			drops = append(drops, drop)
		}
		restore = append(restore, drop, trigger.sql)
	}
	if err != nil {
		return nil, err
	}
	return restore, engine.ExecAll(ctx, c, drops...)
}

// GuardTables has the authorizer skip the inserts and assignments of triggers. It cannot skip a delete, so a temporary trigger does.
func (c *conn) GuardTables(ctx context.Context, tables []engine.GuardedTable) (func() error, error) {
	d := dialect{}
	guardedColumns := map[string][]string{}
	var drops []string
	for i, guarded := range tables {
		guardedColumns[guarded.Table.Name.Table] = guarded.Columns
		condition := ""
		if guarded.DeletedKeys != nil {
			pairs := sqlgen.Map(guarded.Key, func(name string) string { return "s." + d.Quote(name) + " = OLD." + d.Quote(name) })
			condition = "WHEN NOT EXISTS (SELECT 1 FROM " + d.Table(guarded.DeletedKeys.Name) + " s WHERE " + strings.Join(pairs, " AND ") + ")"
		}
		_, err := c.Exec(ctx, fmt.Sprintf("CREATE TEMP TRIGGER synch_guard_%d BEFORE DELETE ON main.%s %s BEGIN SELECT RAISE(IGNORE); END",
			i, d.Quote(guarded.Table.Name.Table), condition))
		if err != nil {
			return nil, err
		}
		drops = append(drops, fmt.Sprintf("DROP TRIGGER IF EXISTS temp.synch_guard_%d", i))
	}
	err := c.db.SetAuthorizer(func(action sqlite3.AuthorizerActionCode, table, column, _, trigger string) sqlite3.AuthorizerReturnCode {
		columns, isGuarded := guardedColumns[table]
		changesSentValue := action == sqlite3.AUTH_UPDATE && (column == "ROWID" || slices.Contains(columns, column))
		if trigger != "" && isGuarded && (action == sqlite3.AUTH_INSERT || changesSentValue) {
			return sqlite3.AUTH_IGNORE
		}
		return sqlite3.AUTH_OK
	})
	remove := func() error { return errors.Join(c.db.SetAuthorizer(nil), engine.ExecAll(ctx, c, drops...)) }
	return remove, err
}
