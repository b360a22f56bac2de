package sqlite

import (
	"context"
	"errors"

	"github.com/ncruces/go-sqlite3"

	"github.com/synch4go/synch/engine"
)

func (c *conn) Engines() []string { return []string{engineName} }

func (c *conn) Split(script string) []engine.Statement { return []engine.Statement{{SQL: script}} }

func (c *conn) ExecWithin(ctx context.Context, s engine.Statement) error {
	var refused string
	err := c.db.SetAuthorizer(func(action sqlite3.AuthorizerActionCode, verb, _, _, _ string) sqlite3.AuthorizerReturnCode {
		if action == sqlite3.AUTH_TRANSACTION {
			refused = verb
			return sqlite3.AUTH_DENY
		}
		return sqlite3.AUTH_OK
	})
	if err == nil {
		_, err = c.Exec(ctx, s.SQL)
	}
	if refused != "" {
		err = engine.EndsTransaction(refused)
	}
	return errors.Join(err, c.db.SetAuthorizer(nil))
}

// Settings has those that can change within a transaction, and would change how rows are written.
func (c *conn) Settings(ctx context.Context) (restore []string, err error) {
	for _, name := range []string{"ignore_check_constraints", "recursive_triggers", "legacy_alter_table", "writable_schema"} {
		err = errors.Join(err, c.prepare(ctx, "PRAGMA "+name, func(row *sqlite3.Stmt) error {
			if row.Step() {
				restore = append(restore, "PRAGMA "+name+" = "+row.ColumnText(0))
			}
			return row.Err()
		}))
	}
	return restore, err
}
