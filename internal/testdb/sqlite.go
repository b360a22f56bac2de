package testdb

import (
	"net/url"
	"path/filepath"
	"testing"

	_ "github.com/ncruces/go-sqlite3/driver" // registers sqlite3
)

// SQLite needs no server. The test's own connections enforce foreign keys, as a careful application's do.
var SQLite = &Engine{
	Name: "sqlite",
	create: func(t testing.TB) *DB {
		t.Helper()
		return sqliteAt(t, filepath.Join(t.TempDir(), "data.db"))
	},
	mark: `"`,
	tables: `SELECT iif(name GLOB '*[^a-z0-9_]*', format('"%w"', name), name) FROM sqlite_schema
WHERE type = 'table' AND name NOT GLOB 'sqlite_*'`,
	structure: `SELECT name, sql FROM sqlite_schema`,
	// The driver converts by declared type, and an expression has none.
	value: func(column, _ string) string { return "+" + column },
	loose: true,
}

// SQLiteFile returns the SQLite database in a file, which it makes if there is none.
func SQLiteFile(t testing.TB, path string) *DB {
	t.Helper()
	db := sqliteAt(t, path)
	db.Engine, db.t = SQLite, t
	return db
}

func sqliteAt(t testing.TB, path string) *DB {
	t.Helper()
	path = filepath.ToSlash(path)
	source := url.URL{Scheme: "file", Opaque: (&url.URL{Path: path}).EscapedPath(),
		RawQuery: "_pragma=busy_timeout(10000)&_pragma=foreign_keys(on)&_pragma=synchronous(off)"}
	db := open(t, "sqlite3", source.String())
	if err := db.Ping(); err != nil { // which makes the file
		t.Fatal(err)
	}
	return &DB{URL: "sqlite:" + path, SQL: db, Admin: db}
}
