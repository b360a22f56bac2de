package sqlite

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/ncruces/go-sqlite3"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/sqlgen"
)

const conflictOverride = " OR ABORT"

// WriteWithConflictClauses repeats a rejected write without its OR ABORT, which also overrides the conflict clauses in triggers.
// The table's own clauses must still have no effect, so the write has to succeed with OR ABORT and no triggers, and leave as many rows.
func (c *conn) WriteWithConflictClauses(ctx context.Context, write engine.TableWrite) (int64, error) {
	rowCount, rejection := c.Exec(ctx, write.SQL)
	verb, rest, _ := strings.Cut(write.SQL, conflictOverride)
	if engine.AsRejection(rejection) == nil || verb != "INSERT" && verb != "UPDATE" || c.db.GetAutocommit() {
		return rowCount, rejection
	}
	const savepoint = "SAVEPOINT synch_conflicts"
	if _, err := c.Exec(ctx, savepoint); err != nil {
		return 0, err
	}
	countRows := sqlgen.Number("COUNT(*)", dialect{}.Table(write.Table.Name), "")
	var expectedCount, actualCount int64
	err := c.execWithoutTriggers(ctx, write.SQL)
	if err == nil {
		expectedCount, err = engine.Number(ctx, c, countRows)
	}
	if err == nil {
		_, err = c.Exec(ctx, "ROLLBACK TO "+savepoint)
	}
	if err == nil {
		rowCount, err = c.Exec(ctx, verb+rest)
	}
	if err == nil {
		actualCount, err = engine.Number(ctx, c, countRows)
	}
	if err == nil && actualCount != expectedCount {
		err = rejection
	}
	if err != nil {
		// The rollback fails only if the first error has ended the transaction.
		return 0, cmp.Or(err, engine.ExecAll(ctx, c, "ROLLBACK TO "+savepoint, "RELEASE "+savepoint))
	}
	return rowCount, engine.ExecAll(ctx, c, "RELEASE "+savepoint)
}

func (c *conn) execWithoutTriggers(ctx context.Context, sql string) error {
	if _, err := c.db.Config(sqlite3.DBCONFIG_ENABLE_TRIGGER, false); err != nil {
		return err
	}
	_, err := c.Exec(ctx, sql)
	_, enableError := c.db.Config(sqlite3.DBCONFIG_ENABLE_TRIGGER, true)
	return errors.Join(err, enableError)
}
