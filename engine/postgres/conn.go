// Package postgres is the engine for PostgreSQL 13 and later. Rows cross the
// wire by binary COPY in both directions.
package postgres

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/engine/internal/transfer"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

// rawPassword finds a password with a bare @ or /, whose rest would be looked up, and shown, as the host or the database.
var rawPassword = regexp.MustCompile(`^\w+://[^/@]*[/@][^?]*@`)

type conn struct {
	pg      *pgx.Conn
	address engine.Address
	dialect dialect
	wire    wire
	// settings has the SET LOCAL statements that follow each BEGIN, and writeMode the mode of a transaction that writes.
	settings, writeMode string
	// isSource says that the open transaction is the snapshot from which rows are sent.
	isSource bool
	types    typeTree
	objects  objectTracker
}

// Open connects to a postgres:// URL.
func Open(ctx context.Context, address engine.Address) (engine.Conn, error) {
	config, err := pgx.ParseConfig(address.URL)
	if err != nil || rawPassword.MatchString(address.URL) {
		return nil, report.New(report.BadURL) // the driver's message may quote the password
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = 15 * time.Second
	}
	config.RuntimeParams["application_name"], config.DialFunc = "synch", transfer.Dial
	// A named prepared statement would stay in a pooler's server session.
	config.DefaultQueryExecMode = pgx.QueryExecModeExec
	pg, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return nil, report.New(report.NoConnection, "local", strings.Join(strings.Fields(err.Error()), " "))
	}
	c := &conn{pg: pg, address: address}
	err = c.initSession(ctx)
	if err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

func (c *conn) Dialect() engine.Dialect { return c.dialect }

func (c *conn) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), partingTime)
	defer cancel()
	if !c.isIdle() {
		// A pooler discards the server connection of a client that leaves within a transaction.
		_, _ = c.pg.Exec(ctx, "ROLLBACK")
	}
	err := c.pg.Close(ctx)
	if errors.Is(err, net.ErrClosed) { // a read that was abandoned has hung up already
		err = nil
	}
	// The driver cancels an interrupted statement in the background, which the process must outlive.
	select {
	case <-c.pg.PgConn().CleanupDone():
	case <-ctx.Done():
	}
	return err
}

func (c *conn) Scratch(ctx context.Context, spec engine.Scratch) (*schema.Table, error) {
	err := c.trackObjects(ctx, spec.Like)
	if err != nil {
		return nil, err
	}
	d, columns := c.dialect, sqlgen.List(c.dialect, "", schema.Names(spec.Columns))
	for _, name := range spec.Numbers {
		columns += ", 0::int8 AS " + d.Quote(name)
	}
	sql := "CREATE TEMPORARY TABLE " + d.Quote(spec.Name) + " ON COMMIT DROP AS SELECT " + columns + " FROM " + d.Table(spec.Like.Name) + " WITH NO DATA"
	_, err = c.Exec(ctx, sql)
	return spec.Table(temporarySchema), err
}

func (c *conn) Analyze(ctx context.Context, t *schema.Table, columns []string) error {
	_, err := c.Exec(ctx, "ANALYZE "+c.dialect.Table(t.Name)+" ("+sqlgen.List(c.dialect, "", columns)+")")
	return err
}

// DropIndex also drops the foreign keys that rest on the index. That takes the owner of all their tables.
func (c *conn) DropIndex(ctx context.Context, t *schema.Table, index string) (restore string, err error) {
	var drop string
	var owns bool
	err = c.pg.QueryRow(ctx, `SELECT
  concat(f.drops, CASE WHEN k.oid IS NULL THEN 'DROP INDEX ' || x.indexrelid::regclass ELSE format('ALTER TABLE %s DROP CONSTRAINT %I', $2::text, k.conname) END),
  concat(CASE WHEN k.oid IS NULL THEN replace(pg_get_indexdef(x.indexrelid), ' ON ONLY ', ' ON ')
    ELSE format('ALTER TABLE %s ADD CONSTRAINT %I %s', $2::text, k.conname, pg_get_constraintdef(k.oid)) END, f.adds),
  (SELECT bool_and(pg_has_role(relowner, 'USAGE')) FROM pg_class WHERE oid = ANY (f.tables || x.indrelid))
FROM pg_index x LEFT JOIN pg_constraint k ON k.conindid = x.indexrelid AND k.contype IN ('u', 'p'),
  LATERAL (SELECT string_agg(format('ALTER TABLE %s DROP CONSTRAINT %I; ', conrelid::regclass, conname), '') AS drops,
    string_agg(format('; ALTER TABLE %s ADD CONSTRAINT %I %s', conrelid::regclass, conname, pg_get_constraintdef(oid)), '') AS adds, array_agg(conrelid) AS tables
    FROM pg_constraint WHERE conindid = x.indexrelid AND contype = 'f' AND conparentid = 0) f
WHERE x.indexrelid = $1::text::regclass`, c.dialect.Table(schema.Name{Schema: t.Name.Schema, Table: index}), c.dialect.Table(t.Name)).Scan(&drop, &restore, &owns)
	if err != nil || !owns {
		return "", translate(err)
	}
	_, err = c.Exec(ctx, afterDeferred(drop))
	return afterDeferred(restore), err
}

// afterDeferred wraps DDL, which cannot run on a table while deferred checks of it are pending, so that it runs those first if it must.
func afterDeferred(ddl string) string {
	return "DO " + sqlgen.QuoteWith("'", fmt.Sprintf("BEGIN EXECUTE %[1]s; EXCEPTION WHEN object_in_use THEN SET CONSTRAINTS ALL IMMEDIATE; EXECUTE %[1]s; END",
		sqlgen.QuoteWith("'", ddl)))
}

var copyPlace = regexp.MustCompile(`(?m)^COPY .*?, line (\d+)(?:, column ([^:\n]+))?`)

// translate makes faults of the server's errors that an operator can act on.
func translate(err error) error {
	e, ok := errors.AsType[*pgconn.PgError](err)
	if _, broken := errors.AsType[*net.OpError](err); !ok && (broken || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, pgconn.ErrConnClosed)) {
		return report.New(report.ConnectionLost, "local", err.Error())
	} else if !ok {
		return err
	}
	class, place := e.Code[:2], copyPlace.FindStringSubmatch(e.Where)
	// The input functions of regclass and of extensions' types report a bad value in other classes.
	isBadInput := place != nil && place[2] != "" && (class == "42" || class == "3F" || class == "XX")
	switch {
	case e.Code == "23503":
		return engine.MarkForeignKeyViolation(engine.Rejection(e.TableName, "", strings.TrimSpace(e.Message+". "+e.Detail), 0))
	case class == "22" || class == "23" || class == "P0" || class == "54" || isBadInput:
		var row int64
		if place != nil {
			row, _ = strconv.ParseInt(place[1], 10, 64)
			e.ColumnName = place[2]
		}
		return engine.Rejection(e.TableName, e.ColumnName, strings.TrimSpace(e.Message+". "+e.Detail), row)
	case e.Code == "42501" && e.Routine == "check_enable_rls":
		return report.New(report.RowSecurity, "local", e.Message)
	case e.Code == "42501":
		return report.New(report.NoRight, "local", e.Message)
	case class == "42":
		return report.New(report.BadStatement, "local", e.Message)
	case e.Code == "55P03":
		return report.New(report.LockHeld, "table", lockedRow(e), "local", e.Message)
	case e.Code == "40P01" || e.Code == "40001":
		return report.New(report.Deadlock, "table", lockedRow(e), "local", e.Message)
	case e.Code == "72000":
		return report.New(report.SnapshotLost, "local", e.Message)
	case e.Code == "53100":
		return report.New(report.DatabaseFull, "local", e.Message)
	case strings.HasPrefix(e.Code, "57P"):
		return report.New(report.ConnectionLost, "local", e.Message)
	}
	return err
}

// Identity goes by the microsecond of the server's start, which needs no rights and, unlike the system identifier, differs on a copy.
func (c *conn) Identity(ctx context.Context) (identity string, err error) {
	err = c.queryRow(ctx, "SELECT extract(epoch FROM pg_postmaster_start_time())::text || ' ' || current_database()", nil, &identity)
	return identity, err
}
