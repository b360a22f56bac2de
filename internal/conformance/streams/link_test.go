// Package streams tests incremental exchange on every engine: that no change is
// missed, whatever becomes of bundles, receipts, site folders and processes.
// SYNCH_SOAK=1 makes the random tests long.
package streams

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/synch4go/synch/cmd"
	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/internal/testkit"
	"github.com/synch4go/synch/internal/testsite"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/site"
)

func TestMain(m *testing.M) { testsite.Main(m, cmd.Main) }

// dialect is what the tests must know of an engine.
type dialect struct {
	// stamp is the type of a wall-clock time, looseText that of a key which is not ordered by its bytes.
	stamp, looseText, longText string
	// empty starts the fastest statement that removes all rows.
	empty                  string
	oneWriter, commitOrder bool
	// keepsSavepoints says that there is no RELEASE, and shortLiterals that no literal holds a large value.
	keepsSavepoints, shortLiterals bool
}

var dialects = map[string]dialect{
	"postgres": {stamp: "timestamp", longText: "text", looseText: `varchar(20) COLLATE "und-x-icu"`, empty: "TRUNCATE ", commitOrder: true},
	"sqlite":   {stamp: "datetime", longText: "text", looseText: "varchar(20) COLLATE NOCASE", empty: "DELETE FROM ", oneWriter: true},
	"mariadb":  {stamp: "datetime", longText: "longtext", looseText: "varchar(20) COLLATE utf8mb4_unicode_ci", empty: "TRUNCATE "},
	"mysql":    {stamp: "datetime", longText: "longtext", looseText: "varchar(20) COLLATE utf8mb4_0900_ai_ci", empty: "TRUNCATE "},
	"oracle":   {stamp: "timestamp", longText: "clob", looseText: "varchar(20)", empty: "TRUNCATE TABLE ", commitOrder: true, keepsSavepoints: true, shortLiterals: true},
}

const (
	twoPeers = "[feeds.main]\nto = ['east', 'west']\ntables = ['*']\n"
	forItem  = "[feeds.main.table.item]\n"
	noon     = "'2020-06-01 12:00:00'"
	later    = "'2020-06-01 12:05:00'"
)

type (
	exportOptions = site.ExportOptions
	importOptions = site.ImportOptions
)

// node is a site with its database.
type node struct {
	*testsite.Site
	db *testdb.DB
	t  testing.TB
}

// link is hq, which sends its table item to east.
type link struct {
	t        testing.TB
	hq, east *node
}

func newNode(t testing.TB, e *testdb.Engine, name string) *node {
	db := e.New(t)
	return &node{testsite.New(t, name, db.URL), db, t}
}

// newLink gives item the rows 1 to 3, and sends nothing yet.
func newLink(t testing.TB, from, to *testdb.Engine) *link {
	l := &link{t: t, hq: newNode(t, from, "hq")}
	l.east = l.addPeer(to, "east")
	l.hq.Configure(testsite.Feed)
	l.exec("CREATE TABLE item (id integer PRIMARY KEY, v integer, stamp "+dialects[from.Name].stamp+")", insertItems(1, 3))
	return l
}

func eachLink(t *testing.T, test func(t *testing.T, l *link)) {
	t.Parallel()
	testdb.Each(t, func(t *testing.T, e *testdb.Engine) { test(t, newLink(t, e, e)) })
}

func (l *link) addPeer(e *testdb.Engine, name string) *node {
	peer := newNode(l.t, e, name)
	testsite.Trust(l.hq.Site, peer.Site)
	peer.Configure(testsite.Accept)
	return peer
}

func insertItems(first, last int) string {
	var rows []string
	for id := first; id <= last; id++ {
		rows = append(rows, fmt.Sprintf("(%d, 0, %s)", id, noon))
	}
	return "INSERT INTO item (id, v, stamp) VALUES " + strings.Join(rows, ", ")
}

func (l *link) exec(scripts ...string) {
	l.t.Helper()
	l.hq.db.Exec(scripts...)
}

// tryExport writes to a new folder, as onto a new stick.
func (n *node) tryExport(options exportOptions, to ...string) ([]report.File, error) {
	options.Out = n.t.TempDir()
	options.To = to
	run, err := n.Export(n.t.Context(), options)
	return run.Files, err
}

// tryImport writes its receipts to a new folder.
func (n *node) tryImport(options importOptions, files ...report.File) ([]report.File, error) {
	options.Out = n.t.TempDir()
	var paths []string
	for _, file := range files {
		paths = append(paths, file.Path)
	}
	options.Paths = paths
	run, err := n.Import(n.t.Context(), options)
	return run.Files, err
}

// takeWith imports one file, which must have the outcome.
func (n *node) takeWith(options importOptions, file report.File, want report.Outcome) report.File {
	n.t.Helper()
	results, err := n.tryImport(options, file)
	testkit.Must(n.t, err)
	testkit.Equal(n.t, filepath.Base(file.Path), results[0].Outcome, want)
	return results[0]
}

func (n *node) take(file report.File, want report.Outcome) report.File {
	n.t.Helper()
	return n.takeWith(importOptions{}, file, want)
}

// refuses imports one file, which must fail with the code, say the words, and change nothing.
func (n *node) refuses(file report.File, class report.Class, code report.Code, words ...string) (result report.File) {
	n.t.Helper()
	n.db.Unchanged(func() {
		n.t.Helper()
		results, err := n.tryImport(importOptions{}, file)
		testsite.WantFault(n.t, err, class, code, words...)
		result = results[0]
	})
	return result
}

func receipt(result report.File) report.File { return report.File{Path: result.Receipt} }

// exportTo writes a bundle for one peer.
func (l *link) exportTo(peer *node, options exportOptions) report.File {
	l.t.Helper()
	files, err := l.hq.tryExport(options, peer.Config.Site)
	testkit.Must(l.t, err)
	testkit.Equal(l.t, "the export", files[0].Outcome, report.Written)
	return files[0]
}

func (l *link) export(options exportOptions) report.File {
	l.t.Helper()
	return l.exportTo(l.east, options)
}

func (l *link) exportFails(options exportOptions, class report.Class, code report.Code, words ...string) {
	l.t.Helper()
	files, err := l.hq.tryExport(options, "east")
	testsite.WantFault(l.t, err, class, code, words...)
	testkit.Equal(l.t, "the refused export's file", files[0].Path, "")
}

// change runs the scripts at hq, and returns east's next bundle.
func (l *link) change(scripts ...string) report.File {
	l.t.Helper()
	l.exec(scripts...)
	return l.export(exportOptions{})
}

// send applies the bundle of a change, and returns east's result.
func (l *link) send(scripts ...string) report.File {
	l.t.Helper()
	return l.east.take(l.change(scripts...), report.Applied)
}

// quiet checks that there is nothing more to send.
func (l *link) quiet() report.File {
	l.t.Helper()
	files, err := l.hq.tryExport(exportOptions{}, "east")
	testkit.Must(l.t, err)
	if len(files) != 1 || files[0].Outcome != report.NoChanges || files[0].Path != "" {
		l.t.Fatalf("the export gave %+v, want no changes", files)
	}
	return files[0]
}

// same checks that east has just hq's rows of item and of the other tables.
func (l *link) same(others ...string) {
	l.t.Helper()
	for _, table := range append(others, "item") {
		l.east.db.Want(table, l.hq.db.Rows(table)...)
	}
}

func (n *node) items() []string { return n.db.Query("SELECT id, v FROM item ORDER BY id") }

func (n *node) wantItems(rows ...string) {
	n.t.Helper()
	n.db.WantQuery("SELECT id, v FROM item", rows...)
}

// carries checks how many rows and deletes a bundle has.
func carries(t testing.TB, file report.File, rows, departed int64) {
	t.Helper()
	var got [2]int64
	for _, table := range file.Tables {
		got[0], got[1] = got[0]+table.Rows, got[1]+table.Departed
	}
	testkit.Equal(t, "rows and deletes", got, [2]int64{rows, departed})
}

func (n *node) stateDir() string { return filepath.Join(n.Dir, "state") }

// backUpState copies the site's state, and returns what puts it back.
func (n *node) backUpState() (restore func()) {
	backup := n.t.TempDir()
	testkit.Must(n.t, os.CopyFS(backup, os.DirFS(n.stateDir())))
	return func() {
		testkit.Must(n.t, os.RemoveAll(n.stateDir()))
		testkit.Must(n.t, os.CopyFS(n.stateDir(), os.DirFS(backup)))
	}
}

// backUpDatabase copies a receiver's tables and its ledger over the last backup, and returns what puts them back.
func (n *node) backUpDatabase() (restore func()) {
	present := func() []string {
		tables := slices.DeleteFunc(n.db.Tables(), func(name string) bool { return strings.HasPrefix(name, "backup_") })
		if len(tables) > 0 {
			tables = append(tables, "synch_ledger")
		}
		return tables
	}
	saved := present()
	for _, table := range saved {
		n.db.Exec("DROP TABLE IF EXISTS backup_"+table, "CREATE TABLE backup_"+table+" AS SELECT * FROM "+table)
	}
	return func() {
		for _, table := range present() {
			if slices.Contains(saved, table) {
				n.db.Exec("DELETE FROM "+table, "INSERT INTO "+table+" SELECT * FROM backup_"+table)
			} else {
				n.db.Exec("DROP TABLE " + table)
			}
		}
	}
}

func (n *node) status() *site.Status {
	n.t.Helper()
	status, err := n.Status(n.t.Context())
	testkit.Must(n.t, err)
	return status
}
