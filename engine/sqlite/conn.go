// Package sqlite is the engine for SQLite files. It needs no cgo.
//
// It uses the driver's direct API, which hands over each value in its storage
// class, so that nothing is coerced by a column's declared type.
package sqlite

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/ncruces/go-sqlite3"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

// Foreign keys stay off, as they are for most applications: with them on, SQLite
// scans an unindexed child table once for each parent row. The merge checks them itself.
const settings = `PRAGMA foreign_keys = OFF; PRAGMA temp_store = FILE;
PRAGMA main.cache_size = -24576; PRAGMA temp.cache_size = -16384`

// maxMemory lets SQLite hold its largest value twice over. It is taken only as needed.
const maxMemory = 4 << 30

type conn struct {
	db      *sqlite3.Conn
	path    string
	dialect dialect
}

// Path returns the file that a sqlite: URL names, or false for any other URL.
func Path(url string) (string, bool) {
	path, ok := strings.CutPrefix(url, "sqlite:")
	if path = strings.TrimPrefix(path, "//"); strings.HasPrefix(path, "/") && strings.HasSuffix(filepath.VolumeName(path[1:]), ":") {
		path = path[1:] // sqlite:///C:/data.db
	}
	return path, ok
}

// Open opens the file of a sqlite:PATH URL.
func Open(ctx context.Context, address engine.Address) (engine.Conn, error) {
	path, _ := Path(address.URL)
	if !filepath.IsAbs(path) {
		path = filepath.Join(address.Dir, path)
	}
	if _, err := os.Stat(path); errors.Is(err, os.ErrNotExist) {
		switch address.Missing {
		case engine.MustExist:
			return nil, report.New(report.NoDatabaseFile, "local", path)
		case engine.Pretend:
			path = "" // a temporary database
		}
	}
	if path != "" {
		var err error
		if path, err = filepath.Abs(path); err != nil {
			return nil, err
		}
	}
	db, err := sqlite3.OpenContext(sqlite3.WithMaxMemory(ctx, maxMemory), buildURI(path))
	c := &conn{db: db, path: path}
	if err == nil {
		err = db.BusyHandler(waitUpTo(time.Duration(address.LockSeconds()) * time.Second))
	}
	if err == nil {
		err = c.registerModules(ctx)
	}
	if err == nil {
		_, err = c.Exec(ctx, settings)
	}
	if err == nil {
		err = c.readEncoding(ctx)
	}
	if report.Is(err, report.DatabaseLocked) {
		return nil, errors.Join(err, db.Close())
	} else if err != nil {
		return nil, errors.Join(report.New(report.NoConnection, "local", path+": "+err.Error()), db.Close())
	}
	return c, nil
}

// waitUpTo gives up for good. A cache that cannot spill for a lock is no error to SQLite, which would wait anew in every statement.
func waitUpTo(limit time.Duration) func(context.Context, int) bool {
	var since time.Time
	expired := false
	return func(ctx context.Context, tries int) bool {
		if tries == 0 {
			since = time.Now()
		}
		if expired = expired || time.Since(since) >= limit; expired || ctx.Err() != nil {
			return false
		}
		time.Sleep(time.Millisecond)
		return true
	}
}

func (c *conn) Dialect() engine.Dialect { return c.dialect }

func (c *conn) Close() error { return c.db.Close() }

func (c *conn) Snapshot(ctx context.Context, _ []*schema.Table) error {
	return engine.ExecAll(ctx, c, "PRAGMA query_only = ON", "BEGIN", "SELECT count(*) FROM sqlite_schema")
}

func (c *conn) Begin(ctx context.Context) error { return engine.ExecAll(ctx, c, "BEGIN IMMEDIATE") }

func (c *conn) Commit(ctx context.Context) error { return engine.ExecAll(ctx, c, "COMMIT") }

func (c *conn) Exec(ctx context.Context, sql string) (int64, error) {
	defer c.db.SetInterrupt(c.db.SetInterrupt(ctx))
	err := c.db.Exec(sql)
	return c.db.Changes(), c.translate(ctx, err, 0)
}

// prepare runs use on a statement that ctx can interrupt.
func (c *conn) prepare(ctx context.Context, sql string, use func(*sqlite3.Stmt) error) error {
	defer c.db.SetInterrupt(c.db.SetInterrupt(ctx))
	stmt, tail, err := c.db.Prepare(sql)
	if err != nil {
		return c.translate(ctx, err, 0)
	}
	defer stmt.Close() //nolint:errcheck // it repeats the last step's error
	if strings.TrimSpace(tail) != "" {
		return errors.New("a query holds more than one statement")
	}
	return c.translate(ctx, use(stmt), 0)
}

func (c *conn) Scratch(ctx context.Context, spec engine.Scratch) (*schema.Table, error) {
	d, t := dialect{}, spec.Table("temp")
	t.RowID = rowID(t)
	lines := sqlgen.Map(t.Columns, func(column schema.Column) string {
		line := d.Quote(column.Name) + " " + d.ColumnType(t, &column)
		if column.Name == sqlgen.Serial {
			line += " PRIMARY KEY"
		} else if column.Collation != "" {
			line += " COLLATE " + d.Quote(column.Collation)
		}
		return line
	})
	statements := []string{"CREATE TABLE " + d.Table(t.Name) + " (" + strings.Join(lines, ", ") + ")"}
	if spec.Lookup != nil {
		statements = append(statements, "CREATE INDEX temp."+d.Quote(spec.Name+"$key")+" ON "+d.Quote(spec.Name)+" ("+sqlgen.List(d, "", spec.Lookup)+")")
	}
	return t, engine.ExecAll(ctx, c, statements...)
}

// DropIndex cannot drop the index of a UNIQUE constraint, which has no SQL of its own.
func (c *conn) DropIndex(ctx context.Context, _ *schema.Table, index string) (restore string, err error) {
	d := dialect{}
	err = c.prepare(ctx, "SELECT sql FROM main.sqlite_schema WHERE type = 'index' AND name = "+sqlgen.Text(d, index), func(row *sqlite3.Stmt) error {
		if row.Step() {
			restore = row.ColumnText(0)
		}
		return row.Err()
	})
	if err == nil && restore != "" {
		_, err = c.Exec(ctx, "DROP INDEX main."+d.Quote(index))
	}
	return restore, err
}

func (c *conn) translate(ctx context.Context, err error, row int64) error {
	switch {
	case errors.Is(err, sqlite3.INTERRUPT):
		return ctx.Err()
	case errors.Is(err, sqlite3.CONSTRAINT), errors.Is(err, sqlite3.MISMATCH), errors.Is(err, sqlite3.TOOBIG):
		return engine.Rejection("", "", strings.TrimPrefix(err.Error(), "sqlite3: "), row)
	case errors.Is(err, sqlite3.ERROR):
		return c.explainStatementError(strings.TrimPrefix(err.Error(), "sqlite3: SQL logic error: "))
	case errors.Is(err, sqlite3.BUSY):
		return report.New(report.DatabaseLocked, "local", c.path)
	case errors.Is(err, sqlite3.FULL):
		return report.New(report.DatabaseFull, "local", c.path)
	}
	return err
}
