// Package structure_test follows changes of a sender's structure to its receivers, on every engine and pair.
package structure_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/internal/testkit"
	"github.com/synch4go/synch/internal/testsite"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/rules"
	"github.com/synch4go/synch/site"
)

var (
	dry     = site.ImportOptions{DryRun: true}
	allowed = site.ImportOptions{AllowSchemaChange: true}
	pruning = site.ImportOptions{Adopt: rules.Prune}
	rekeyed = site.ImportOptions{Adopt: rules.Prune, AllowSchemaChange: true}
)

// link is a sender and a receiver.
type link struct {
	*testing.T
	source, target *testdb.DB
	hq, east       *testsite.Site
}

func newLink(t *testing.T, from, to *testdb.Engine) *link {
	t.Helper()
	t.Parallel()
	l := &link{T: t, source: from.New(t), target: to.New(t)}
	l.hq, l.east = testsite.Pair(t, l.source.URL, l.target.URL)
	return l
}

// eachPair sends from each engine to itself and to the next, or in a soak to all.
func eachPair(t *testing.T, test func(*link)) {
	t.Parallel()
	for i, from := range testdb.Engines {
		for j, to := range testdb.Engines {
			if testkit.Soak || j == i || j == (i+1)%len(testdb.Engines) {
				t.Run(from.Name+"_to_"+to.Name, func(t *testing.T) { test(newLink(t, from, to)) })
			}
		}
	}
}

// eachTarget sends from PostgreSQL, in which every change is easy to make.
func eachTarget(t *testing.T, test func(*link)) {
	t.Parallel()
	testdb.Each(t, func(t *testing.T, to *testdb.Engine) { test(newLink(t, testdb.Postgres, to)) })
}

// redefine gives the sender's table item another definition, and the rows that it has in these columns.
func (l *link) redefine(definition, columns string) {
	l.Helper()
	l.source.Exec("CREATE TABLE kept AS SELECT "+columns+" FROM item", "DROP TABLE item",
		"CREATE TABLE item ("+definition+")", "INSERT INTO item SELECT * FROM kept", "DROP TABLE kept")
}

func (l *link) exportWith(options site.ExportOptions, changes ...string) string {
	l.Helper()
	l.source.Exec(changes...)
	paths := l.hq.MustExport(options)
	if len(paths) != 1 {
		l.Fatalf("the export wrote %d bundles, want 1", len(paths))
	}
	return paths[0]
}

func (l *link) export(changes ...string) string {
	l.Helper()
	return l.exportWith(site.ExportOptions{}, changes...)
}

func (l *link) try(options site.ImportOptions, path string) (report.File, error) {
	options.Paths = []string{path}
	run, err := l.east.Import(l.Context(), options)
	return run.Files[0], err
}

func (l *link) take(options site.ImportOptions, path string) report.File {
	l.Helper()
	file, err := l.try(options, path)
	if err != nil {
		l.Fatalf("the import failed: %v\n%s", err, strings.Join(file.SQL, "\n"))
	}
	if i := slices.IndexFunc(file.Notes, func(note *report.Fault) bool { return note.Code == report.LateIndex }); i >= 0 {
		l.Fatal(file.Notes[i])
	}
	return file
}

func (l *link) send(changes ...string) report.File {
	l.Helper()
	return l.take(site.ImportOptions{}, l.export(changes...))
}

// refuses wants a refusal that changes nothing.
func (l *link) refuses(options site.ImportOptions, path string, code report.Code) (file report.File) {
	l.Helper()
	l.target.Unchanged(func() {
		var err error
		file, err = l.try(options, path)
		testsite.WantFault(l, err, report.New(code).Class(), code)
	})
	return file
}

// previews wants a dry run that shows DDL with these parts, and changes nothing.
func (l *link) previews(options site.ImportOptions, path string, parts ...string) {
	l.Helper()
	options.DryRun = true
	l.target.Unchanged(func() { l.shows(l.take(options, path), parts...) })
}

func (l *link) shows(file report.File, parts ...string) {
	l.Helper()
	if len(file.SQL) == 0 {
		l.Fatal("no DDL was shown")
	}
	testkit.Says(l, strings.Join(file.SQL, "\n"), parts...)
}

// notes wants just so many notes of one code, which between them have the parts.
func (l *link) notes(file report.File, code report.Code, count int, parts ...string) {
	l.Helper()
	notes := slices.DeleteFunc(slices.Clone(file.Notes), func(note *report.Fault) bool { return note.Code != code })
	if len(notes) != count {
		l.Fatalf("got %d notes of %s, want %d:\n%v", len(notes), code, count, file.Notes)
	}
	testkit.Says(l, notes.Error(), parts...)
}

func (l *link) hasColumns(table, names string) {
	l.Helper()
	if got := strings.Join(l.target.Columns(table), " "); got != names {
		l.Fatalf("%s has the columns %s, want %s", table, got, names)
	}
}

func (l *link) rejects(sql string) {
	l.Helper()
	if _, err := l.target.SQL.Exec(sql); err == nil {
		l.Fatalf("the receiver took: %s", sql)
	}
}

func (l *link) structure() string { return strings.Join(l.target.Structure(), "\n") }

// settled wants that nothing is left to send, and that a full bundle finds nothing to do.
func (l *link) settled() {
	l.Helper()
	if paths := l.hq.MustExport(site.ExportOptions{}); len(paths) > 0 {
		l.Fatal("an export with no changes wrote a bundle")
	}
	file := l.take(dry, l.exportWith(site.ExportOptions{Full: true}))
	if len(file.SQL) > 0 || slices.ContainsFunc(file.Tables, func(t report.Table) bool { return t.Inserted+t.Updated+t.Deleted > 0 }) {
		l.Fatalf("a full bundle would still run %q, and write %+v", file.SQL, file.Tables)
	}
}
