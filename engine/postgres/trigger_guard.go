package postgres

import (
	"context"
	"fmt"
	"strings"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/sqlgen"
)

// guardBody runs for each row that a trigger writes. Its parameters are AllowsCascade and the assignments of the old values.
//
// To skip the statement of a foreign key's action would leave dangling rows, so that is an error, as is TRUNCATE.
// An update that changes nothing still counts as a row for a trigger that tests FOUND. Nested deeper it is
// skipped, which ends a recursion that waits for the value to change.
const guardBody = `DECLARE context text;
BEGIN
  GET DIAGNOSTICS context = PG_CONTEXT;
  IF TG_OP = 'TRUNCATE' OR split_part(context, chr(10), 2) ~ 'WHERE \$\d+(::\S+)? OPERATOR\(' THEN
    IF TG_OP = 'UPDATE' AND %t THEN RETURN NEW; END IF;
    RAISE 'a trigger causes %% on table %%, whose rows come from the sender', TG_OP, TG_TABLE_NAME;
  END IF;
  IF TG_OP <> 'UPDATE' THEN RETURN NULL; END IF;
  %s
  IF pg_trigger_depth() > 2 AND NEW::text = OLD::text THEN RETURN NULL; END IF;
  RETURN NEW;
END`

// GuardTables adds temporary triggers that act only on statements inside another trigger.
func (c *conn) GuardTables(ctx context.Context, tables []engine.GuardedTable) (func() error, error) {
	functions := make([]string, len(tables))
	for i, guarded := range tables {
		functions[i] = fmt.Sprintf("pg_temp.synch_guard_%d()", i)
		if err := c.createGuard(ctx, guarded, functions[i]); err != nil {
			return nil, err
		}
	}
	remove := func() error { return engine.ExecAll(ctx, c, "DROP FUNCTION "+strings.Join(functions, ", ")+" CASCADE") }
	return remove, nil
}

// createGuard relies on triggers firing in the order of their names. An insert or a delete is skipped
// before any other trigger sees it, and an update is corrected after all others have changed the row.
func (c *conn) createGuard(ctx context.Context, guarded engine.GuardedTable, function string) error {
	d := c.dialect
	table := d.Table(guarded.Table.Name)
	lastName, err := c.buildLastTriggerName(ctx, table, "~synch_guard")
	if err != nil {
		return err
	}
	assignments := sqlgen.Map(guarded.Columns, func(name string) string {
		return "NEW." + d.Quote(name) + " := OLD." + d.Quote(name) + ";"
	})
	body := fmt.Sprintf(guardBody, guarded.AllowsCascade, strings.Join(assignments, " "))
	createTrigger := func(name, events, level string) string {
		return "CREATE TRIGGER " + d.Quote(name) + " BEFORE " + events + " ON " + table + " FOR EACH " + level +
			" WHEN (pg_trigger_depth() > 0) EXECUTE PROCEDURE " + function
	}
	return engine.ExecAll(ctx, c,
		"CREATE FUNCTION "+function+" RETURNS trigger LANGUAGE plpgsql AS "+sqlgen.Text(d, body),
		createTrigger("!synch_guard", "INSERT OR DELETE", "ROW"),
		createTrigger("!synch_guard_truncate", "TRUNCATE", "STATEMENT"),
		createTrigger(lastName, "UPDATE", "ROW"))
}

// buildLastTriggerName returns a name that ends in suffix, and sorts after those of the triggers of a table and its partitions.
func (c *conn) buildLastTriggerName(ctx context.Context, table, suffix string) (string, error) {
	var name string
	err := c.pg.QueryRow(ctx, `SELECT coalesce(max(tgname::text COLLATE "C"), '') FROM pg_trigger WHERE tgrelid IN `+
		tableAndPartitions, table).Scan(&name)
	return strings.ToValidUTF8(name[:min(len(name), maxName-len(suffix))], "") + suffix, translate(err)
}
