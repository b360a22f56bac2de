package postgres

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/synch4go/synch/engine"
)

func (c *conn) Engines() []string { return []string{engineName} }

func (c *conn) Split(script string) []engine.Statement { return []engine.Statement{{SQL: script}} }

// ExecWithin runs the text through PL/pgSQL's EXECUTE, in which the server refuses to end the transaction.
func (c *conn) ExecWithin(ctx context.Context, s engine.Statement) error {
	const activeTransaction, invalidTermination, notSupported = "25001", "2D000", "0A000"
	_, err := c.Exec(ctx, afterDeferred(s.SQL))
	if e, ok := errors.AsType[*pgconn.PgError](err); ok &&
		(e.Code == activeTransaction || e.Code == invalidTermination || e.Code == notSupported && e.Routine == "exec_stmt_dynexecute") {
		return engine.EndsTransaction(e.Message)
	}
	return err
}

// Settings resets the session too, so that a script's SET does not outlast the transaction.
func (c *conn) Settings(ctx context.Context) ([]string, error) {
	var restore string
	err := c.queryRow(ctx, `SELECT 'SELECT ' || string_agg(format('pg_catalog.set_config(%L, %L, true)', name, setting), ', ')
FROM pg_settings WHERE source = 'session' AND name NOT IN ('transaction_isolation', 'transaction_read_only', 'transaction_deferrable')`,
		nil, &restore)
	return []string{"RESET ROLE; RESET ALL" + c.settings, restore}, err
}
