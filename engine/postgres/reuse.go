package postgres

import (
	"context"

	"github.com/synch4go/synch/engine"
)

// deferAgain puts the constraints that are initially deferred back in that mode. SET CONSTRAINTS
// takes all of one name in a schema, so a name that other constraints have too is left out.
const deferAgain = `DO $$ DECLARE names text; BEGIN
  SELECT string_agg(name, ', ') INTO names FROM (
    SELECT format('%s.%I', connamespace::regnamespace, conname) AS name FROM pg_constraint
    WHERE has_schema_privilege(connamespace, 'USAGE') GROUP BY connamespace, conname HAVING bool_and(condeferred)) deferred;
  IF names IS NOT NULL THEN EXECUTE 'SET CONSTRAINTS ' || names || ' DEFERRED'; END IF;
END $$`

func (c *conn) ResetTransaction(ctx context.Context) error {
	return engine.ExecAll(ctx, c, "SET CONSTRAINTS ALL IMMEDIATE", "DISCARD TEMP", deferAgain)
}
