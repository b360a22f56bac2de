// Package state keeps what a site remembers between runs: its feeds' generations
// and fingerprints, its streams, and its history. A small catalogue, in SQLite or
// a cluster's PostgreSQL, names the fingerprint files, so one commit there commits a whole export.
package state

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/driver"

	"github.com/synch4go/synch/internal/media"
	"github.com/synch4go/synch/report"
)

const version = 1

const tables = `
CREATE TABLE IF NOT EXISTS feed (name TEXT PRIMARY KEY, generation INTEGER NOT NULL, seed INTEGER NOT NULL, text TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS feed_table (feed TEXT, name TEXT, info TEXT NOT NULL, file TEXT NOT NULL, inline BLOB, PRIMARY KEY (feed, name));
CREATE TABLE IF NOT EXISTS outgoing (feed TEXT, peer TEXT, standing TEXT NOT NULL, info TEXT NOT NULL, PRIMARY KEY (feed, peer));
CREATE TABLE IF NOT EXISTS incoming (peer TEXT, feed TEXT, info TEXT NOT NULL, PRIMARY KEY (peer, feed));
CREATE TABLE IF NOT EXISTS repair (feed TEXT, name TEXT, key BLOB, PRIMARY KEY (feed, name, key)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS label (label TEXT, peer TEXT, feed TEXT, applied INTEGER NOT NULL, info TEXT NOT NULL, PRIMARY KEY (label, peer, feed));
CREATE TABLE IF NOT EXISTS run (id INTEGER PRIMARY KEY, started INTEGER NOT NULL, failed INTEGER NOT NULL, words TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS run_info (id INTEGER PRIMARY KEY, summary TEXT NOT NULL, info TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS job (id INTEGER PRIMARY KEY, open INTEGER NOT NULL, topic TEXT UNIQUE, info TEXT NOT NULL);
CREATE INDEX IF NOT EXISTS job_open ON job (open);
CREATE TABLE IF NOT EXISTS fired (topic TEXT PRIMARY KEY, at INTEGER NOT NULL);
CREATE TABLE IF NOT EXISTS total (day TEXT, command TEXT, runs INTEGER NOT NULL, failed INTEGER NOT NULL, rows INTEGER NOT NULL, bytes INTEGER NOT NULL, PRIMARY KEY (day, command));
`

// Store is a site's state. It is safe for concurrent use, by one run at a time for each feed.
type Store struct {
	// Dir holds the catalogue and the fingerprint files.
	Dir  string
	pool *sql.DB
	db   session
	// link is nil outside a cluster.
	link *link
}

const catalogueFile = "state.db"

func (s *Store) use(pool *sql.DB) {
	pool.SetMaxOpenConns(1)
	s.pool, s.db = pool, session{pool, s.link != nil}
}

// Open opens the state in dir, or starts one there.
func Open(ctx context.Context, dir string) (*Store, error) {
	if _, err := os.Stat(filepath.Join(dir, movedFile)); err == nil {
		return nil, report.New(report.WasMoved)
	}
	return openLocal(ctx, dir)
}

func openLocal(ctx context.Context, dir string) (*Store, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if err := media.MkdirPrivate(dir); err != nil {
		return nil, err
	}
	// With a rollback journal, a copy of the folder that is made between runs is whole.
	db, err := driver.Open(filepath.Join(dir, catalogueFile), func(c *sqlite3.Conn) error { return c.Exec("PRAGMA journal_mode = TRUNCATE") })
	if err != nil {
		return nil, err
	}
	s := &Store{Dir: dir}
	s.use(db)
	if err := s.prepare(ctx); err != nil {
		return nil, errors.Join(s.explain(fmt.Errorf("opening the site's state in %s: %w", dir, err)), db.Close())
	}
	// SQLite makes its files readable by all. The folder has hidden them until now.
	for _, name := range []string{catalogueFile, catalogueFile + "-journal"} {
		_ = os.Chmod(filepath.Join(dir, name), 0o600) // FAT has no permissions
	}
	return s, nil
}

// explain gives the way out if the error says that the catalogue is damaged, has no room, or is out of reach.
func (s *Store) explain(err error) error {
	switch {
	case errors.Is(err, sqlite3.NOTADB), errors.Is(err, sqlite3.CORRUPT):
		return report.New(report.StoreDamaged, "path", s.Dir, "local", err.Error())
	case errors.Is(err, sqlite3.FULL):
		return report.New(report.DiskFull, "local", s.Dir)
	case err != nil && s.link != nil && s.link.holding.Load() && dropped(err):
		return report.New(report.LocksLost)
	}
	return err
}

func (s *Store) prepare(ctx context.Context) error {
	var found int
	switch err := s.db.QueryRowContext(ctx, "PRAGMA user_version").Scan(&found); {
	case err != nil || found == version:
		return err
	case found > version:
		return report.New(report.NewerState, "format", report.Number(found))
	}
	_, err := s.db.ExecContext(ctx, fmt.Sprintf("BEGIN IMMEDIATE; %s PRAGMA user_version = %d; COMMIT", tables, version))
	return err
}

// Close closes the catalogue.
func (s *Store) Close() error {
	if s.link != nil {
		close(s.link.closed)
	}
	return s.pool.Close()
}

func (s *Store) transact(ctx context.Context, work func(session) error) error {
	// That level makes SQLite lock at once. PostgreSQL locks the rows as they are written.
	options := &sql.TxOptions{Isolation: sql.LevelSerializable}
	if s.link != nil {
		options = nil
	}
	tx, err := s.pool.BeginTx(s.db.keep(ctx), options)
	if err != nil {
		return s.explain(err)
	}
	defer tx.Rollback() //nolint:errcheck // after an error or a panic, which is the one to report
	if err := work(session{tx, s.link != nil}); err != nil {
		return s.explain(fmt.Errorf("saving the site's state: %w", err))
	}
	return s.explain(tx.Commit())
}

func (s *Store) each(ctx context.Context, visit func(*sql.Rows) error, query string, args ...any) error {
	rows, err := s.db.QueryContext(ctx, query, args...)
	if err != nil {
		return s.explain(err)
	}
	for err == nil && rows.Next() {
		err = visit(rows)
	}
	return s.explain(errors.Join(err, rows.Err(), rows.Close()))
}

// documents returns the JSON documents that a query reads.
func documents[T any](ctx context.Context, s *Store, query string, args ...any) (all []*T, err error) {
	err = s.each(ctx, func(row *sql.Rows) error {
		all = append(all, new(T))
		return row.Scan(sqlite3.JSON(all[len(all)-1]))
	}, query, args...)
	return all, err
}

func document[T any](value *T) string {
	text, _ := json.Marshal(value) // the state's types all marshal
	return string(text)
}
