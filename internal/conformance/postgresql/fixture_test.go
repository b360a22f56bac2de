package postgresql

import (
	"os"
	"strings"
	"testing"

	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/internal/testkit"
	"github.com/synch4go/synch/internal/testsite"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/site"
)

// fixture is a sender and a receiver.
type fixture struct {
	*testing.T
	source, target *testdb.DB
	hq, east       *testsite.Site
}

func newFixture(t *testing.T, source, target *testdb.DB) *fixture {
	t.Helper()
	f := &fixture{T: t, source: source, target: target}
	f.hq, f.east = testsite.Pair(t, source.URL, target.URL)
	return f
}

// newPostgresFixture uses two databases of the shared server.
func newPostgresFixture(t *testing.T) *fixture {
	t.Helper()
	t.Parallel()
	return newFixture(t, testdb.Postgres.New(t), testdb.Postgres.New(t))
}

func (f *fixture) exportChanges(changes ...string) string {
	f.Helper()
	f.source.Exec(changes...)
	paths := f.hq.MustExport(site.ExportOptions{})
	testkit.Equal(f, "number of bundles", len(paths), 1)
	return paths[0]
}

func (f *fixture) sendChanges(changes ...string) report.File {
	f.Helper()
	return f.east.MustImport(f.exportChanges(changes...))[0]
}

func (f *fixture) requireNoChanges() {
	f.Helper()
	testkit.Equal(f, "number of bundles", len(f.hq.MustExport(site.ExportOptions{})), 0)
}

func (f *fixture) requireAudit(expected report.Outcome) {
	f.Helper()
	run, _ := f.east.TryImport(f.hq.MustExport(site.ExportOptions{Audit: true})...) // a difference is also an error
	testkit.Equal(f, "outcome of the audit", run.Files[len(run.Files)-1].Outcome, expected)
}

// requireEqualRows compares a query's rows at both sites.
func (f *fixture) requireEqualRows(query string) {
	f.Helper()
	f.target.WantQuery(query, f.source.Query(query)...)
}

func (f *fixture) requireExportRefused(code report.Code, words ...string) {
	f.Helper()
	_, err := f.hq.Export(f.Context(), site.ExportOptions{})
	testsite.WantFault(f, err, report.Refused, code, words...)
}

func (f *fixture) requireImportRefused(path string, code report.Code, words ...string) {
	f.Helper()
	f.target.Unchanged(func() {
		_, err := f.east.TryImport(path)
		testsite.WantFault(f, err, report.Refused, code, words...)
	})
}

func execAsAdmin(t *testing.T, db *testdb.DB, statements ...string) {
	t.Helper()
	for _, statement := range statements {
		_, err := db.Admin.Exec(statement)
		testkit.Must(t, err)
	}
}

// setDefaults gives later connections to db the settings, each as "name = value".
func setDefaults(t *testing.T, db *testdb.DB, settings ...string) {
	t.Helper()
	name := db.Query("SELECT current_database()")[0]
	for _, setting := range settings {
		execAsAdmin(t, db, "ALTER DATABASE "+name+" SET "+setting)
	}
}

// reconnect makes the test's own connections take the defaults.
func reconnect(db *testdb.DB) { db.SQL.SetMaxIdleConns(0) }

func buildFeed(table string, settings ...string) string {
	return testsite.Feed + "[feeds.main.table." + table + "]\n" + strings.Join(settings, "\n")
}

// createExtension skips the test if the server lacks the extension, unless SYNCH_TEST_REQUIRE is 1.
func createExtension(t *testing.T, db *testdb.DB, name string) {
	t.Helper()
	if db.Query("SELECT name FROM pg_available_extensions WHERE name = $1", name) == nil && os.Getenv("SYNCH_TEST_REQUIRE") != "1" {
		t.Skip("the server lacks the extension " + name)
	}
	execAsAdmin(t, db, "CREATE EXTENSION "+name)
}
