// Package testdb gives tests fresh databases, and reads them through the plain
// drivers, so that Synch is never checked against its own reader.
//
//	db := testdb.Postgres.New(t)
//	db.Exec("CREATE TABLE item (id int PRIMARY KEY, name text)", "INSERT INTO item VALUES (1, 'a'), (2, NULL)")
//	db.Want("item", "1|a", "2|NULL")
//
// An engine is one file that fills in an [Engine], and an entry in [Engines].
package testdb

import (
	"database/sql"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
)

// Engine is one kind of database.
type Engine struct {
	Name string

	// create makes an empty database that goes when the test ends.
	create func(t testing.TB) *DB
	// mark stands on both sides of a quoted name.
	mark string
	// tables reads the name of each table, as SQL spells it.
	tables string
	// structure reads all definitions, in any form that changes when they do.
	structure string
	// value returns the expression that reads a quoted column with no conversion by the driver.
	value func(column, declared string) string
	// plain, if set, makes a string of text that the driver gives as bytes.
	plain func(value any, declared string) any
	// loose says that a column can hold values of any type.
	loose bool
	// adapt, if set, cuts a script into the statements that the engine takes.
	adapt func(script string) []string
	// options are the driver's own arguments for every query.
	options []any
}

// Engines lists the engines to test: MySQL and Oracle only if they have a server.
var Engines = slices.Concat([]*Engine{Postgres, MariaDB, SQLite}, optional(MySQL, mysqlVariable), optional(Oracle, oracleVariable))

func optional(e *Engine, variable string) []*Engine {
	if os.Getenv(variable) == "" {
		return nil
	}
	return []*Engine{e}
}

// New returns an empty database. It skips the test if the engine's server is
// absent, or fails it if SYNCH_TEST_REQUIRE is 1.
func (e *Engine) New(t testing.TB) *DB {
	t.Helper()
	db := e.create(t)
	db.Engine, db.t = e, t
	return db
}

// Quote quotes a name.
func (e *Engine) Quote(name string) string {
	return e.mark + strings.ReplaceAll(name, e.mark, e.mark+e.mark) + e.mark
}

// Each runs a subtest for each engine.
func Each(t *testing.T, test func(t *testing.T, e *Engine)) {
	for _, e := range Engines {
		t.Run(e.Name, func(t *testing.T) { test(t, e) })
	}
}

// EachAtOnce is [Each] for a test that runs beside others, as its subtests do.
func EachAtOnce(t *testing.T, test func(t *testing.T, e *Engine)) {
	t.Parallel()
	Each(t, func(t *testing.T, e *Engine) {
		t.Parallel()
		test(t, e)
	})
}

// EachPair runs a subtest for each engine as the source with each engine as the target.
func EachPair(t *testing.T, test func(t *testing.T, from, to *Engine)) {
	for _, from := range Engines {
		for _, to := range Engines {
			t.Run(from.Name+"_to_"+to.Name, func(t *testing.T) { test(t, from, to) })
		}
	}
}

// serverURL returns the URL of a server's administrator from the environment.
func serverURL(t testing.TB, variable string) string {
	t.Helper()
	url := os.Getenv(variable)
	if url == "" && os.Getenv("SYNCH_TEST_REQUIRE") == "1" {
		t.Fatalf("%s is not set, and SYNCH_TEST_REQUIRE=1 forbids skipping", variable)
	} else if url == "" {
		t.Skipf("%s is not set; make test starts a server and sets it", variable)
	}
	return url
}

func open(t testing.TB, driver, source string) *sql.DB {
	t.Helper()
	db, err := sql.Open(driver, source)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	return db
}

// DB is one test's database. Its methods fail the test on any error.
type DB struct {
	Engine *Engine
	// URL is what synch.toml names the database by.
	URL string
	// AdminURL names it as Admin does, on PostgreSQL, MariaDB and MySQL.
	AdminURL string
	// SQL connects as the database's owner, who is no superuser. Admin connects as one, where there is such a thing.
	SQL, Admin *sql.DB

	t testing.TB
}

// Exec runs scripts, each of any number of statements. It passes over empty ones.
func (db *DB) Exec(scripts ...string) {
	db.t.Helper()
	for _, script := range scripts {
		for _, statement := range db.Engine.statements(script) {
			if _, err := db.SQL.Exec(statement); err != nil {
				db.t.Fatalf("%s: %v\nin: %.500s", db.Engine.Name, err, statement)
			}
		}
	}
}

func (e *Engine) statements(script string) []string {
	if e.adapt != nil {
		return e.adapt(script)
	} else if strings.TrimSpace(script) == "" {
		return nil
	}
	return []string{script}
}

// Values returns a query's rows as the driver gives them, with text as strings.
func (db *DB) Values(query string, args ...any) (values [][]any) {
	db.t.Helper()
	db.read(query, args, func(rows *sql.Rows) error {
		columns, err := rows.ColumnTypes()
		for err == nil && rows.Next() {
			row, into := make([]any, len(columns)), make([]any, len(columns))
			for i := range row {
				into[i] = &row[i]
			}
			values, err = append(values, row), rows.Scan(into...)
			for i := 0; db.Engine.plain != nil && i < len(row); i++ {
				row[i] = db.Engine.plain(row[i], columns[i].DatabaseTypeName())
			}
		}
		return err
	})
	return values
}

func (db *DB) read(query string, args []any, use func(*sql.Rows) error) {
	db.t.Helper()
	rows, err := db.SQL.Query(query, slices.Concat(args, db.Engine.options)...)
	if err == nil {
		defer rows.Close() //nolint:errcheck // Err reports it
		if err = use(rows); err == nil {
			err = rows.Err()
		}
	}
	if err != nil {
		db.t.Fatalf("%s: %v\nin: %.500s", db.Engine.Name, err, query)
	}
}

// Query returns a query's rows in its order, each as [Render] writes it.
func (db *DB) Query(query string, args ...any) (lines []string) {
	db.t.Helper()
	for _, row := range db.Values(query, args...) {
		lines = append(lines, Render(row...))
	}
	return lines
}

// Tables returns the sorted names of the tables, as SQL spells them, without Synch's ledger.
func (db *DB) Tables() (names []string) {
	db.t.Helper()
	return slices.DeleteFunc(db.allTables(), func(name string) bool { return strings.Contains(name, "synch_ledger") })
}

func (db *DB) allTables() (names []string) {
	db.t.Helper()
	for _, row := range db.Values(db.Engine.tables) {
		names = append(names, fmt.Sprintf("%s", row[0]))
	}
	slices.Sort(names)
	return names
}

func (db *DB) columnTypes(table string) (columns []*sql.ColumnType) {
	db.t.Helper()
	db.Values("SELECT 1 FROM " + table + " WHERE 1 = 0") // only by running a statement does a connection learn of another's DDL
	db.read("SELECT * FROM "+table+" WHERE 1 = 0", nil, func(rows *sql.Rows) (err error) {
		columns, err = rows.ColumnTypes()
		return err
	})
	return columns
}

// Columns returns the names of a table's columns.
func (db *DB) Columns(table string) (names []string) {
	db.t.Helper()
	for _, c := range db.columnTypes(table) {
		names = append(names, c.Name())
	}
	return names
}

// Rows returns the rows of a table, named as SQL spells it, as sorted text.
// Integers, text and bytes look the same on every engine.
func (db *DB) Rows(table string) []string {
	db.t.Helper()
	return db.rows(table, false)
}

// ExactRows is [DB.Rows], with each value's type where a column can hold several.
func (db *DB) ExactRows(table string) []string {
	db.t.Helper()
	return db.rows(table, db.Engine.loose)
}

func (db *DB) rows(table string, withTypes bool) (lines []string) {
	db.t.Helper()
	var exprs []string
	for _, c := range db.columnTypes(table) {
		exprs = append(exprs, db.Engine.value(db.Engine.Quote(c.Name()), c.DatabaseTypeName()))
	}
	for _, row := range db.Values("SELECT " + strings.Join(exprs, ", ") + " FROM " + table) {
		for i := 0; withTypes && i < len(exprs); i++ {
			row = append(row, fmt.Sprintf("%T", row[i]))
		}
		lines = append(lines, Render(row...))
	}
	slices.Sort(lines)
	return lines
}

// Want fails the test unless the table has just these rows, in any order.
func (db *DB) Want(table string, rows ...string) {
	db.t.Helper()
	if diff := Diff(slices.Sorted(slices.Values(rows)), db.Rows(table)); diff != "" {
		db.t.Fatalf("%s table %s (-want +got):\n%s", db.Engine.Name, table, diff)
	}
}

// WantQuery fails the test unless the query gives just these rows, in any order.
func (db *DB) WantQuery(query string, rows ...string) {
	db.t.Helper()
	if diff := Diff(rows, db.Query(query)); diff != "" {
		db.t.Fatalf("%s: %s (-want +got):\n%s", db.Engine.Name, query, diff)
	}
}

// Dump returns every definition and every row, those of Synch's ledger too. Two dumps are equal if nothing changed.
func (db *DB) Dump() []string {
	db.t.Helper()
	lines := db.Structure()
	for _, table := range db.allTables() {
		for _, row := range db.ExactRows(table) {
			lines = append(lines, table+": "+row)
		}
	}
	return lines
}

// Structure returns the definitions of all tables, indexes and types, sorted, in the engine's own words.
func (db *DB) Structure() []string {
	db.t.Helper()
	return slices.Sorted(slices.Values(db.Query(db.Engine.structure)))
}

// Unchanged fails the test if work changes any row or definition.
func (db *DB) Unchanged(work func()) {
	db.t.Helper()
	before := db.Dump()
	work()
	if diff := Diff(before, db.Dump()); diff != "" {
		db.t.Fatalf("the %s database changed (-before +after):\n%s", db.Engine.Name, diff)
	}
}
