package postgres

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

// Behind a transaction pooler, each transaction may run in another server session, which other clients also use.
// So every statement runs in a transaction that starts with SET LOCAL, and no state outlasts that transaction.

// pinnedSettings lists whatever could change a value's text form, hide a row, or cut a run short.
// DEFAULT is the value of the database and the role, without what another client has left in the session.
var pinnedSettings = []string{
	"client_encoding = 'UTF8'", "TimeZone = 'UTC'", "DateStyle = 'ISO, YMD'", "IntervalStyle = 'postgres'",
	"extra_float_digits = 3", "bytea_output = 'hex'", "standard_conforming_strings = on", "array_nulls = on",
	"xmloption = content", "quote_all_identifiers = off", "transform_null_equals = off", "gin_fuzzy_search_limit = 0",
	"row_security = off", "statement_timeout = 0", "idle_in_transaction_session_timeout = 0",
	"client_min_messages = error", "jit = off",
	"role TO DEFAULT", "search_path TO DEFAULT", "lc_monetary TO DEFAULT", "lc_numeric TO DEFAULT", "lc_time TO DEFAULT",
	"default_text_search_config TO DEFAULT", "default_tablespace TO DEFAULT", "default_table_access_method TO DEFAULT",
}

// writeSettings follows pinnedSettings in an import. In the replica role foreign keys are not enforced, and
// after an asynchronous commit a crash can lose the rows that a receipt has confirmed.
const writeSettings = `SET LOCAL default_statistics_target = 10; SET LOCAL random_page_cost = 1.1;
SELECT set_config(name, '131072', true) FROM pg_settings
  WHERE name IN ('work_mem', 'maintenance_work_mem') AND setting::bigint < 131072;
SELECT set_config('session_replication_role', 'origin', true) WHERE current_setting('session_replication_role') = 'replica';
SELECT set_config('synchronous_commit', 'local', true) WHERE current_setting('synchronous_commit') = 'off'`

const (
	readMode = "ISOLATION LEVEL REPEATABLE READ READ ONLY"
	// idleStatus is the protocol's transaction status outside a transaction.
	idleStatus = 'I'
)

// initSession builds the settings of each transaction, and reads the properties of the database.
func (c *conn) initSession(ctx context.Context) error {
	for _, setting := range pinnedSettings {
		c.pinSetting(setting)
	}
	c.pinSetting(fmt.Sprintf("lock_timeout = '%ds'", c.address.LockSeconds()))
	if c.serverVersion() >= 17 {
		c.pinSetting("transaction_timeout = 0")
	}
	var isStandby bool
	err := c.queryRow(ctx, "SELECT coalesce(current_schema(), ''), current_setting('server_encoding'), pg_is_in_recovery()",
		nil, &c.dialect.home, &c.dialect.encoding, &isStandby)
	if err != nil {
		return err
	}
	if c.dialect.home == "" {
		return errors.New("the database user's search_path names no schema that it may use")
	}
	c.dialect.money = c.readMoneyFormat(ctx)
	c.writeMode = "ISOLATION LEVEL READ COMMITTED"
	if !isStandby {
		c.writeMode += " READ WRITE"
	}
	// This ends the statement of a run that was killed. Version 13 and servers on Windows refuse it.
	const checkInterval = "client_connection_check_interval = '1s'"
	_, err = c.pg.Exec(ctx, "SET LOCAL "+checkInterval+"; SELECT")
	if err == nil {
		c.pinSetting(checkInterval)
	}
	return nil
}

func (c *conn) pinSetting(setting string) { c.settings += "; SET LOCAL " + setting }

// serverVersion returns the server's major version.
func (c *conn) serverVersion() (major int) {
	_, _ = fmt.Sscanf(c.pg.PgConn().ParameterStatus("server_version"), "%d", &major) // zero stands for unknown
	return major
}

// beginTransaction is a message of its own, because the server parses a whole message under the earlier settings.
// It takes no snapshot.
func (c *conn) beginTransaction(ctx context.Context, mode string) error {
	_, err := c.pg.Exec(ctx, "BEGIN "+mode+c.settings)
	return err
}

func (c *conn) isIdle() bool { return c.pg.PgConn().TxStatus() == idleStatus }

// runInTransaction calls work in the open transaction or, if there is none, in one of its own.
func (c *conn) runInTransaction(ctx context.Context, mode string, work func() error) error {
	if !c.isIdle() {
		return work()
	}
	err := c.beginTransaction(ctx, mode)
	if err == nil {
		err = work()
	}
	if err == nil {
		end := "COMMIT"
		if mode == readMode {
			end = "ROLLBACK"
		}
		_, err = c.pg.Exec(ctx, end)
		return err
	}
	rollbackContext, cancel := context.WithTimeout(context.WithoutCancel(ctx), partingTime)
	defer cancel()
	_, _ = c.pg.Exec(rollbackContext, "ROLLBACK") // if this fails, the connection is closed
	return err
}

// queryRow scans the one row of a query that writes nothing.
func (c *conn) queryRow(ctx context.Context, sql string, args []any, into ...any) error {
	return translate(c.runInTransaction(ctx, readMode, func() error { return c.pg.QueryRow(ctx, sql, args...).Scan(into...) }))
}

// Snapshot locks first: TRUNCATE ignores snapshots, and would show as an empty table.
func (c *conn) Snapshot(ctx context.Context, tables []*schema.Table) error {
	err := c.beginTransaction(ctx, readMode)
	if err != nil {
		return translate(err)
	}
	c.isSource = true
	locks := sqlgen.Map(tables, func(t *schema.Table) string { return "LOCK " + sqlgen.Own(c.dialect, t) + " IN ACCESS SHARE MODE; " })
	done, err := c.pg.PgConn().Exec(ctx, strings.Join(locks, "")+"SELECT 1").ReadAll()
	if len(done) < len(tables) {
		return report.InTable(translate(err), tables[len(done)].Name.String())
	}
	return translate(err)
}

func (c *conn) Begin(ctx context.Context) error {
	c.isSource, c.objects = false, objectTracker{}
	_, err := c.pg.Exec(ctx, "BEGIN "+c.writeMode+c.settings+"; "+writeSettings)
	return translate(err)
}

func (c *conn) Commit(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	err := c.registerObjects(ctx)
	if err != nil {
		return err
	}
	err = c.commitTransaction(ctx)
	if err == nil {
		_ = c.finishObjects(ctx) // the rows are committed, and the next import tries again
	}
	c.objects = objectTracker{}
	return err
}

func (c *conn) commitTransaction(ctx context.Context) error {
	// Deferred checks can take long, and are safe to stop.
	defer context.AfterFunc(ctx, func() { stopStatement(c.pg.PgConn()) })()
	tag, err := c.pg.Exec(context.WithoutCancel(ctx), "COMMIT")
	if err == nil && tag.String() != "COMMIT" {
		return pgx.ErrTxCommitRollback
	}
	return engine.AtCommit(translate(err))
}

func (c *conn) Exec(ctx context.Context, sql string) (int64, error) {
	const activeTransaction = "25001"
	var tag pgconn.CommandTag
	exec := func() (err error) {
		tag, err = c.pg.Exec(ctx, sql)
		return err
	}
	wasIdle := c.isIdle()
	var err error
	if wasIdle && beginStatement.MatchString(sql) {
		_, err = c.pg.Exec(ctx, sql+"\n"+c.settings)
	} else {
		err = c.runInTransaction(ctx, c.writeMode, exec)
	}
	// A callback's VACUUM or CREATE INDEX CONCURRENTLY cannot run in a transaction.
	if wasIdle && hasCode(err, activeTransaction) {
		err = exec()
	}
	return tag.RowsAffected(), engine.InStatement(translate(err), sql)
}

var beginStatement = regexp.MustCompile(`(?i)^\s*(BEGIN|START\s+TRANSACTION)\b[^;]*;?\s*$`)

// hasCode reports whether err is the server's, with one of the SQLSTATE codes.
func hasCode(err error, codes ...string) bool {
	e, isServerError := errors.AsType[*pgconn.PgError](err)
	return isServerError && slices.Contains(codes, e.Code)
}
