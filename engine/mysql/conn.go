// Package mysql is the engine for MariaDB 10.6 and MySQL 8.0.19, and later. Rows are
// read through the binary protocol, and written by LOAD DATA from memory or, where the
// server has that switched off, by prepared inserts.
package mysql

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/engine/internal/transfer"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

// session is the driver's connection, used without database/sql, which would copy every value.
type session interface {
	driver.ConnPrepareContext
	driver.ExecerContext
	driver.QueryerContext
	driver.Validator
	io.Closer
}

type conn struct {
	session   session
	dialect   dialect
	loadsData bool
	maxPacket int
	settings  string
	// id is the server's for the session. Connector and stopped are for ending it from outside, once the run is stopped.
	id        string
	connector driver.Connector
	stopped   func() error
	// scratchTables has the quoted names of the temporary tables.
	scratchTables []string
}

func parseURL(text string) (*mysql.Config, error) {
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" {
		return nil, report.New(report.BadURL)
	}
	config := mysql.NewConfig()
	config.User, config.Net, config.Addr, config.DBName = u.User.Username(), "tcp", u.Host, strings.TrimPrefix(u.Path, "/")
	config.Passwd, _ = u.User.Password()
	if config.DBName == "" {
		return nil, report.New(report.BadURL, "detail", "it names no database")
	}
	for option, values := range u.Query() {
		switch option {
		case "tls":
			config.TLSConfig = values[0]
		case "socket":
			config.Net, config.Addr = "unix", values[0]
		default:
			return nil, report.New(report.BadURL, "detail", "its only options are tls and socket")
		}
	}
	if config.TLSConfig == "" && config.Net == "tcp" {
		config.TLSConfig = "preferred"
	}
	config.Timeout, config.DialFunc, config.Logger = 15*time.Second, transfer.Dial, &mysql.NopLogger{}
	config.MaxAllowedPacket = 0 // the driver asks the server
	return config, config.Apply(mysql.TinyInt1IsBool(false))
}

// Open connects to a mysql:// URL.
func Open(ctx context.Context, address engine.Address) (engine.Conn, error) {
	config, err := parseURL(address.URL)
	if err != nil {
		return nil, err
	}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, report.New(report.BadURL, "detail", "tls must be true, false, preferred or skip-verify")
	}
	opened, err := connector.Connect(ctx)
	if err != nil {
		return nil, report.New(report.NoConnection, "local", err.Error())
	}
	c := &conn{session: opened.(session), dialect: dialect{collations: map[string]bool{}, codeTables: &sync.Map{}},
		connector: connector, stopped: ctx.Err}
	if err := c.initSession(ctx, config.DBName, address.LockSeconds()); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

// each visits the rows of one of Synch's own queries as text. NULL is empty.
func (c *conn) each(ctx context.Context, sql string, visit func(row []string)) error {
	rows, err := c.session.QueryContext(ctx, sql, nil)
	if err != nil {
		return translate(err)
	}
	values := make([]driver.Value, len(rows.Columns()))
	for err = rows.Next(values); err == nil; err = rows.Next(values) {
		visit(sqlgen.Map(values, func(value driver.Value) string {
			if text, ok := value.([]byte); ok || value == nil {
				return string(text)
			}
			return fmt.Sprint(value)
		}))
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return translate(errors.Join(err, rows.Close()))
}

func (c *conn) Dialect() engine.Dialect { return c.dialect }

// Close also ends a statement that was interrupted: the driver only hangs up, and the server would work on.
func (c *conn) Close() error {
	if c.stopped() != nil && !c.session.IsValid() && c.id != "" {
		ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
		defer cancel()
		if other, err := c.connector.Connect(ctx); err == nil {
			_, _ = other.(session).ExecContext(ctx, "KILL "+c.id, nil) // it may have ended by itself
			_ = other.Close()
		}
	}
	return c.session.Close()
}

// Snapshot opens each table, which keeps TRUNCATE and other DDL away. One that
// slipped in before makes the read fail, rather than show an empty table.
func (c *conn) Snapshot(ctx context.Context, tables []*schema.Table) error {
	err := engine.ExecAll(ctx, c, "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ", "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY")
	for i := 0; i < len(tables) && err == nil; i++ {
		err = report.InTable(engine.ExecAll(ctx, c, "SELECT 1 FROM "+c.dialect.Table(tables[i].Name)+" LIMIT 0"), tables[i].Name.String())
	}
	return err
}

// Begin avoids REPEATABLE READ, in which comparing the rows would lock every one of them.
func (c *conn) Begin(ctx context.Context) error {
	return engine.ExecAll(ctx, c, "SET TRANSACTION ISOLATION LEVEL READ COMMITTED", "START TRANSACTION")
}

func (c *conn) Commit(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return engine.AtCommit(engine.ExecAll(context.WithoutCancel(ctx), c, "COMMIT"))
}

func (c *conn) Exec(ctx context.Context, sql string) (int64, error) {
	result, err := c.session.ExecContext(ctx, sql, nil)
	if err != nil {
		return 0, engine.InStatement(translate(err), sql)
	}
	return result.RowsAffected()
}

// Scratch declares the index with the table: unlike CREATE TEMPORARY TABLE, CREATE INDEX would commit.
func (c *conn) Scratch(ctx context.Context, spec engine.Scratch) (*schema.Table, error) {
	d, t := c.dialect, spec.Table("")
	lines := sqlgen.Map(t.Columns, func(column schema.Column) string {
		switch {
		case column.Name == sqlgen.Serial:
			return d.Quote(column.Name) + " bigint AUTO_INCREMENT PRIMARY KEY"
		case column.Type.Native.Engine != engineName:
			return d.Quote(column.Name) + " bigint"
		}
		return d.Quote(column.Name) + " " + d.nativeType(&column.Type) + " NULL"
	})
	if spec.Lookup != nil {
		parts := sqlgen.Map(t.Pick(spec.Lookup), func(column schema.Column) string {
			return d.Quote(column.Name) + d.Traits().Prefix(&column.Type)
		})
		lines = append(lines, "INDEX ("+strings.Join(parts, ", ")+")")
	}
	c.scratchTables = append(c.scratchTables, d.Table(t.Name))
	_, err := c.Exec(ctx, "CREATE TEMPORARY TABLE "+d.Table(t.Name)+" ("+strings.Join(lines, ", ")+") ENGINE = InnoDB")
	return t, err
}

var place = regexp.MustCompile("(?i)(?:column (?:`[^`]*`\\.`[^`]*`\\.)?['`]([^'`]+)['`] )?at row (\\d+)$")

// rejection makes a fault of the server's words. Rows that it names count from before+1; for a negative before they say nothing.
func rejection(message string, before int64) *report.Fault {
	match := place.FindStringSubmatch(message)
	if match == nil {
		return engine.Rejection("", "", message, 0)
	}
	row, _ := strconv.ParseInt(match[2], 10, 64)
	if row += before; before < 0 {
		row = 0
	}
	return engine.Rejection("", match[1], strings.TrimSuffix(message, " at row "+match[2]), row)
}

func translate(err error) error { return translateAt(err, -1) }

// translateAt makes faults of the server's errors that an operator can act on.
func translateAt(err error, rowsBefore int64) error {
	e, ok := errors.AsType[*mysql.MySQLError](err)
	if _, broken := errors.AsType[*net.OpError](err); broken || errors.Is(err, mysql.ErrInvalidConn) || errors.Is(err, driver.ErrBadConn) {
		return report.New(report.ConnectionLost)
	} else if !ok {
		return err
	}
	const (
		deadlock, recordChanged, diskFull, tableFull              = 1213, 1020, 1021, 1114
		shuttingDown, killed                                      = 1053, 1927
		truncated, noDefault, badString, checkFailed, signalled   = 1265, 1364, 1366, 3819, 1644
		lockWait, definitionChanged                               = 1205, 1412
		deniedDatabase, deniedTable, deniedColumn, denied         = 1044, 1142, 1143, 1227
		mixedTwoCollations, mixedThreeCollations, mixedCollations = 1267, 1270, 1271
	)
	switch class := string(e.SQLState[:2]); {
	case class == "22" || class == "23" || slices.Contains([]uint16{truncated, noDefault, badString, checkFailed, signalled}, e.Number):
		return rejection(e.Message, rowsBefore)
	case slices.Contains([]uint16{deniedDatabase, deniedTable, deniedColumn, denied}, e.Number):
		return report.New(report.NoRight, "local", e.Message)
	case class == "42" || slices.Contains([]uint16{mixedTwoCollations, mixedThreeCollations, mixedCollations}, e.Number):
		return report.New(report.BadStatement, "local", e.Message)
	case e.Number == lockWait:
		return report.New(report.LockHeld, "local", e.Message)
	case e.Number == definitionChanged:
		return report.New(report.SnapshotLost, "local", e.Message)
	case e.Number == deadlock || e.Number == recordChanged:
		return report.New(report.Deadlock, "local", e.Message)
	case e.Number == diskFull || e.Number == tableFull:
		return report.New(report.DatabaseFull, "local", e.Message)
	case e.Number == shuttingDown || e.Number == killed:
		return report.New(report.ConnectionLost, "local", e.Message)
	}
	return err
}
