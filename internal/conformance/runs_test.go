package conformance

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/synch4go/synch/callback"
	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/internal/testsite"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/site"
)

func eachLink(t *testing.T, test func(t *testing.T, l *link)) {
	t.Parallel()
	testdb.EachPair(t, func(t *testing.T, from, to *testdb.Engine) {
		t.Parallel()
		test(t, newLink(t, from, to))
	})
}

func TestCreatedTables(t *testing.T) {
	eachLink(t, func(t *testing.T, l *link) {
		if l.source.Engine == testdb.Oracle {
			t.Skip("Oracle has no ON UPDATE CASCADE")
		}
		l.atSource(`CREATE TABLE doc (id INTEGER PRIMARY KEY, code VARCHAR(9) NOT NULL UNIQUE, title VARCHAR(20) DEFAULT 'it''s (new)', n INTEGER DEFAULT -5 CHECK (n < 0),
  price NUMERIC(9,2) DEFAULT 1.25, due DATE DEFAULT '2024-02-29', made {timestamp} DEFAULT {now}, sum INTEGER DEFAULT (1 + 1));
CREATE TABLE line (doc_id INTEGER REFERENCES doc (id) ON DELETE CASCADE, place INTEGER, qty INTEGER,
  see VARCHAR(9) REFERENCES doc (code) ON UPDATE CASCADE ON DELETE SET NULL, PRIMARY KEY (place, doc_id));
CREATE INDEX line_qty ON line (qty DESC, place);
INSERT INTO doc (id, code, made) VALUES (1, 'a', NULL); INSERT INTO line VALUES (1, 1, 1, 'a')`)
		notes := l.send().Notes
		l.same("doc", "line")
		if len(notes) != 1 || notes[0].Code != report.NotCarried || !strings.Contains(notes.Error(), "check constraints") || !strings.Contains(notes.Error(), "default of sum") {
			t.Errorf("the notes do not list the CHECK and the computed default as not carried: %v", notes)
		}
		for query, want := range profiles[l.target.Engine].shape {
			wantLines(t, query, l.target.Query(query), want...)
		}
		l.atTarget("INSERT INTO doc (id, code) VALUES (2, 'b')")
		wantLines(t, "defaults", l.target.Query("SELECT title, n, price, sum FROM doc WHERE id = 2 AND due = '2024-02-29' AND made > '2020-01-01'"), "it's (new)|-5|1.25|NULL")
		for _, values := range []string{"(2, 'c')", "(3, 'b')", "(3, NULL)"} {
			if _, err := l.target.SQL.Exec("INSERT INTO doc (id, code) VALUES " + values); err == nil {
				t.Errorf("the created table took the row %s", values)
			}
		}
	})
}

func TestAnIndexThatTheReceiverCannotBuildStopsNoRow(t *testing.T) {
	t.Parallel()
	l := newLink(t, testdb.SQLite, testdb.MariaDB)
	l.atSource(`CREATE TABLE item (id INTEGER PRIMARY KEY, a TEXT, b TEXT, c TEXT, d TEXT, e TEXT, f TEXT, g TEXT, h TEXT);
CREATE INDEX item_all ON item (a, b, c, d, e, f, g, h); INSERT INTO item (id) VALUES (1)`)
	testsite.WantNote(t, l.send(), report.LateIndex)
	l.same("item")
}

func TestARepeatChangesNothing(t *testing.T) {
	eachLink(t, func(t *testing.T, l *link) {
		l.atSource(family + families)
		first := l.export()
		l.east.MustImport(first...)
		l.atSource("DELETE FROM parent WHERE id = 1; UPDATE parent SET code = 'z' WHERE id = 2")
		second := l.export()
		l.east.MustImport(second...)
		l.atTarget("UPDATE parent SET code = 'own' WHERE id = 2")
		l.target.Unchanged(func() {
			for _, paths := range [][]string{second, first} {
				if got := l.east.MustImport(paths...)[0].Outcome; got != report.AlreadyApplied {
					t.Errorf("a repeat was %s", got)
				}
			}
		})
	})
}

func TestADryRunChangesNothing(t *testing.T) {
	eachLink(t, func(t *testing.T, l *link) {
		l.atSource(family + families + item + "INSERT INTO item VALUES (1, 'a'), (50, 'b')")
		l.atTarget("CREATE TABLE item (id {identity}); INSERT INTO item {defaults}")
		var paths []string
		l.source.Unchanged(func() { paths = l.export() })
		options := site.ImportOptions{Paths: paths}
		options.DryRun = true
		const counts = "child +3 ~0 -0, item +1 ~1 -0, parent +3 ~0 -0"
		l.target.Unchanged(func() {
			run, err := l.east.Import(t.Context(), options)
			if err != nil || run.Files[0].Outcome != report.Planned {
				t.Fatalf("the dry run gave %+v and %v", run.Files, err)
			}
			if to := kin(l.target.Engine); to != testdb.MariaDB && to != testdb.Oracle {
				wantCounts(t, run.Files[0], counts)
			} else if notes := run.Files[0].Notes; notes[len(notes)-1].Code != report.NotChecked { // it cannot undo a CREATE TABLE
				t.Errorf("the dry run does not say that it left the rows unchecked: %v", notes)
			}
		})
		l.atTarget("INSERT INTO item {defaults}")
		l.target.Want("item", "1", "2")
		wantCounts(t, l.east.MustImport(paths...)[0], counts)
	})
}

// A table of this size, once the server has counted it, is compared before anything is staged.
func TestAFullBundleMendsALargeTable(t *testing.T) {
	eachLink(t, func(t *testing.T, l *link) {
		l.atSource(`CREATE TABLE digit (n INTEGER PRIMARY KEY); INSERT INTO digit VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9), (10);
CREATE TABLE item (id INTEGER PRIMARY KEY, name VARCHAR(9), price NUMERIC(9,2));
INSERT INTO item SELECT a.n * 1331 + b.n * 121 + c.n * 11 + d.n, 'a', d.n + 0.25 FROM digit a, digit b, digit c, digit d`)
		l.send()
		l.atTarget(`UPDATE item SET name = 'A' WHERE id = 0; UPDATE item SET name = 'a ' WHERE id = 64; UPDATE item SET name = NULL WHERE id = 7000;
UPDATE item SET price = price + 0.01 WHERE id = 14640; UPDATE item SET id = -1 WHERE id = 9; {count_item}`)
		file := l.east.MustImport(l.hq.MustExport(site.ExportOptions{Full: true})...)[0]
		if wantCounts(t, file, "item +1 ~4 -0"); file.Tables[1].Unchanged != 14641-5 {
			t.Errorf("the import counts %+v", file.Tables[1])
		}
		wantLines(t, "its own rows", l.target.Query("SELECT name FROM item WHERE id = -1"), "a")
		l.atTarget("DELETE FROM item WHERE id = -1")
		l.same("item")
		l.settled()
	})
}

func TestARefusalListsEveryFault(t *testing.T) {
	eachLink(t, func(t *testing.T, l *link) {
		l.atSource("CREATE TABLE a (id INTEGER PRIMARY KEY, n INTEGER); CREATE TABLE b (id INTEGER PRIMARY KEY, n INTEGER); INSERT INTO a (id) VALUES (1), (2); INSERT INTO b (id) VALUES (3)")
		l.atTarget("CREATE TABLE a (id INTEGER PRIMARY KEY, n INTEGER NOT NULL); CREATE TABLE b (id INTEGER PRIMARY KEY, n INTEGER NOT NULL)")
		_, err := l.east.TryImport(l.export()...)
		var got []string
		for _, fault := range report.FaultsOf(err) {
			got = append(got, fault.Table+" "+fault.Key[len(fault.Key)-1:])
		}
		wantLines(t, "faults", got, "a 1", "a 2", "b 3")
	})
}

type byKey = func(context.Context, []*callback.Table) error

func TestCallbacksStageAndMerge(t *testing.T) {
	eachLink(t, func(t *testing.T, l *link) {
		l.atSource(family + families + item + "INSERT INTO item VALUES (1, 'a'), (2, 'b')")
		var hooks callback.Registry
		var proposals, made []string
		hooks.NameStaging.Register(func(_ *callback.Import, table *callback.Table, proposed string) string {
			proposals = append(proposals, proposed)
			return "in_" + table.Target.Name.Table
		}, "main")
		hooks.NameStaging.Register(func(*callback.Import, *callback.Table, string) string { return "for another feed" }, "other")
		hooks.CreateStaging.Register(func(ctx context.Context, run *callback.Import, spec engine.Scratch) (*schema.Table, error) {
			made = append(made, run.Sender+" "+run.Feed+" "+spec.Name)
			return run.DB.Scratch(ctx, spec)
		})
		// It merges item in its own way, and leaves the rest to the default.
		hooks.Merge.Register(func(ctx context.Context, run *callback.Import, tables []*callback.Table, rest byKey) (err error) {
			i := slices.IndexFunc(tables, func(table *callback.Table) bool { return table.Target.Name.Table == "item" })
			own := tables[i]
			if own.Counts.Inserted, err = run.DB.Exec(ctx, "INSERT INTO item SELECT id, upper(name) FROM "+run.DB.Dialect().Table(own.Staged.Name)); err != nil {
				return err
			}
			return rest(ctx, slices.Delete(tables, i, i+1))
		})
		l.east.Hook(&hooks)
		wantCounts(t, l.send(), "child +3 ~0 -0, item +2 ~0 -0, parent +3 ~0 -0")
		wantLines(t, "proposed names", proposals, "child_S", "item_S", "parent_S")
		wantLines(t, "staging tables", made, "hq main in_child", "hq main in_item", "hq main in_parent")
		wantLines(t, "tables", l.target.Tables(), "child", "item", "parent")
		l.target.Want("item", "1|A", "2|B")
		l.same("parent", "child")
	})
}

func TestACallbacksErrorUndoesTheImport(t *testing.T) {
	eachLink(t, func(t *testing.T, l *link) {
		l.atSource(family + families)
		l.atTarget("CREATE TABLE parent (id INTEGER PRIMARY KEY, code {text}); INSERT INTO parent VALUES (1, 'old')")
		var hooks callback.Registry
		hooks.Merge.Register(func(ctx context.Context, _ *callback.Import, tables []*callback.Table, merge byKey) error {
			return errors.Join(merge(ctx, tables), errors.New("the books are closed"))
		})
		l.east.Hook(&hooks)
		paths := l.export()
		l.target.Unchanged(func() {
			_, err := l.east.TryImport(paths...)
			if fault := testsite.WantFault(t, err, report.Failure, report.Failed); fault.Local != "the books are closed" {
				t.Errorf("the fault says %q", fault.Local)
			}
		})
		l.east.Hook(nil)
		l.east.MustImport(paths...)
		l.same("parent", "child")
	})
}

func TestTwoCallbacksForOneAnswer(t *testing.T) {
	var hooks callback.Registry
	name := func(_ *callback.Import, _ *callback.Table, proposed string) string { return proposed }
	hooks.NameStaging.Register(name)
	hooks.NameStaging.Register(name, "main")
	_, err := site.Open(testsite.New(t, "east", testdb.SQLite.New(t).URL).Dir, &hooks)
	testsite.WantFault(t, err, report.Usage, report.BadUsage)
}
