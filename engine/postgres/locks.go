package postgres

import (
	"context"
	"regexp"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/synch4go/synch/report"
)

// partingTime limits what is done for a server that may no longer answer.
const partingTime = 3 * time.Second

// stopStatement asks the server to give up what it is running. A closed socket alone does not make it.
func stopStatement(pg *pgconn.PgConn) {
	ctx, cancel := context.WithTimeout(context.Background(), partingTime)
	defer cancel()
	_ = pg.CancelRequest(ctx) // at worst the statement runs to its end, and is rolled back
}

var waitedIn = regexp.MustCompile(`in relation "(.+)"`)

// lockedRow returns the table of the row that a statement waited for, which may be another than it writes.
func lockedRow(e *pgconn.PgError) string {
	if place := waitedIn.FindStringSubmatch(e.Where); place != nil {
		return place[1]
	}
	return ""
}

// blameExclusive names the tables that others keep even from readers, if err is about a lock.
// It takes a new connection, because this one's transaction has failed.
func (c *conn) blameExclusive(ctx context.Context, err error) error {
	if !report.Is(err, report.LockHeld) {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, partingTime)
	defer cancel()
	var tables string
	if other, failure := pgx.ConnectConfig(ctx, c.pg.Config()); failure == nil {
		// Without the names the fault is still true.
		_ = other.QueryRow(ctx, `SELECT string_agg(DISTINCT c.oid::regclass::text, ', ') FROM pg_locks l JOIN pg_class c ON c.oid = l.relation
WHERE l.mode = 'AccessExclusiveLock' AND c.relkind IN ('r', 'p') AND c.relpersistence <> 't' AND l.pid IS DISTINCT FROM $1
  AND l.database = (SELECT oid FROM pg_database WHERE datname = current_database())`, int64(c.pg.PgConn().PID())).Scan(&tables)
		_ = other.Close(ctx)
	}
	return report.InTable(err, tables)
}
