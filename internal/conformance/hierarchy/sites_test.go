// Package hierarchy tests routing down, consolidation up, and tables that go both ways.
// SYNCH_SOAK=1 makes the random tests long.
package hierarchy

import (
	"slices"
	"strings"
	"testing"

	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/internal/testkit"
	"github.com/synch4go/synch/internal/testsite"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/site"
)

type (
	exportOptions = site.ExportOptions
	importOptions = site.ImportOptions
)

// node is a site with its database.
type node struct {
	*testsite.Site
	name string
	db   *testdb.DB
	t    testing.TB
}

func newNode(t testing.TB, e *testdb.Engine, name string) *node {
	db := e.New(t)
	return &node{testsite.New(t, name, db.URL), name, db, t}
}

// below makes a site that trusts this one and is trusted by it.
func (n *node) below(e *testdb.Engine, name, settings string) *node {
	peer := newNode(n.t, e, name)
	testsite.Trust(n.Site, peer.Site)
	peer.Configure(settings)
	return peer
}

// exec runs scripts, in which STAMP and BYTES stand for the engine's types.
func (n *node) exec(scripts ...string) {
	n.t.Helper()
	types := strings.NewReplacer("STAMP", "datetime", "BYTES", "longblob")
	if n.db.Engine == testdb.Postgres {
		types = strings.NewReplacer("STAMP", "timestamp", "BYTES", "bytea")
	}
	for _, script := range scripts {
		n.db.Exec(types.Replace(script))
	}
}

// tryExport writes to a new folder, as onto a new stick.
func (n *node) tryExport(options exportOptions, to ...string) (*report.Run, error) {
	options.Out = n.t.TempDir()
	options.To = to
	return n.Export(n.t.Context(), options)
}

func (n *node) export(options exportOptions, to ...string) []report.File {
	n.t.Helper()
	run, err := n.tryExport(options, to...)
	testkit.Must(n.t, err)
	return run.Files
}

// exportFails checks that the export is refused with the words, and writes nothing.
func (n *node) exportFails(class report.Class, code report.Code, words ...string) {
	n.t.Helper()
	run, err := n.tryExport(exportOptions{})
	testsite.WantFault(n.t, err, class, code, words...)
	testkit.Equal(n.t, "files written", len(paths(run.Files)), 0)
}

func paths(files []report.File) (written []string) {
	for _, file := range files {
		if file.Path != "" {
			written = append(written, file.Path)
		}
	}
	return written
}

// tryImport writes its receipts to a new folder.
func (n *node) tryImport(options importOptions, paths ...string) (*report.Run, error) {
	options.Out = n.t.TempDir()
	options.Paths = paths
	return n.Import(n.t.Context(), options)
}

// take imports this site's files among those of an export, and returns the last result.
func (n *node) take(files []report.File) report.File {
	n.t.Helper()
	ours := paths(slices.DeleteFunc(slices.Clone(files), func(f report.File) bool { return f.Receiver != n.name }))
	if ours == nil {
		return report.File{Outcome: report.NoChanges}
	}
	run, err := n.tryImport(importOptions{}, ours...)
	testkit.Must(n.t, err)
	return run.Files[len(run.Files)-1]
}

// send runs the scripts, and brings a peer up to date.
func (n *node) send(to *node, scripts ...string) report.File {
	n.t.Helper()
	n.exec(scripts...)
	return to.take(n.export(exportOptions{}, to.name))
}

// refuses imports an export, which must fail with the code, say the words, and change nothing.
func (n *node) refuses(files []report.File, class report.Class, code report.Code, words ...string) (result report.File) {
	n.t.Helper()
	n.db.Unchanged(func() {
		n.t.Helper()
		run, err := n.tryImport(importOptions{}, paths(files)...)
		testsite.WantFault(n.t, err, class, code, words...)
		result = run.Files[0]
	})
	return result
}

// carries checks how many rows and deletes an export has for a peer.
func carries(files []report.File, to *node, rows, departed int64) {
	to.t.Helper()
	var got [2]int64
	for _, file := range files {
		for _, table := range file.Tables {
			if file.Receiver == to.name {
				got[0], got[1] = got[0]+table.Rows, got[1]+table.Departed
			}
		}
	}
	testkit.Equal(to.t, "rows and deletes for "+to.name, got, [2]int64{rows, departed})
}
