package postgres

import (
	"context"
	"fmt"
	"strings"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

// preserveBody saves a row's values in a setting when it is called with an argument, and otherwise assigns them again.
// Its parameters are the setting's name, the values as text, and the assignments.
const preserveBody = `DECLARE saved text[];
BEGIN
  IF TG_NARGS > 0 THEN
    PERFORM set_config('%[1]s', ARRAY[%[2]s]::text, true);
    RETURN NEW;
  END IF;
  saved := current_setting('%[1]s');
  %[3]s
  RETURN NEW;
END`

// PreserveValues adds one temporary trigger that fires before the table's BEFORE triggers, and one that fires after them.
func (c *conn) PreserveValues(ctx context.Context, t *schema.Table, columns []string) (remove []string, err error) {
	d := c.dialect
	table := d.Table(t.Name)
	var tableID int64
	if err := c.pg.QueryRow(ctx, "SELECT $1::text::regclass::oid::int8", table).Scan(&tableID); err != nil {
		return nil, translate(err)
	}
	lastName, err := c.buildLastTriggerName(ctx, table, "~synch_restore")
	if err != nil {
		return nil, err
	}
	var values, assignments []string
	for i, column := range sqlgen.Map(columns, d.Quote) {
		values = append(values, "NEW."+column+"::text")
		assignments = append(assignments, fmt.Sprintf("IF NEW.%[1]s::text COLLATE \"C\" IS DISTINCT FROM saved[%[2]d] THEN NEW.%[1]s := saved[%[2]d]; END IF;", column, i+1))
	}
	function := fmt.Sprintf("pg_temp.synch_preserve_%d", tableID)
	body := fmt.Sprintf(preserveBody, fmt.Sprintf("synch.row_%d", tableID), strings.Join(values, ", "), strings.Join(assignments, " "))
	createTrigger := func(name, argument string) string {
		return "CREATE TRIGGER " + d.Quote(name) + " BEFORE INSERT OR UPDATE ON " + table +
			" FOR EACH ROW WHEN (pg_trigger_depth() = 0) EXECUTE PROCEDURE " + function + "(" + argument + ")"
	}
	return []string{"DROP FUNCTION " + function + "() CASCADE"}, engine.ExecAll(ctx, c,
		"CREATE FUNCTION "+function+"() RETURNS trigger LANGUAGE plpgsql AS "+sqlgen.Text(d, body),
		createTrigger("!synch_save", "'save'"),
		createTrigger(lastName, ""))
}
