package streams

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/synch4go/synch/internal/state"
	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/internal/testkit"
	"github.com/synch4go/synch/internal/testsite"
	"github.com/synch4go/synch/report"
)

const (
	stamped     = "timestamp = 'stamp'\n"
	overlapping = stamped + "overlap = '2h'\n"
)

// ways has the settings by which a table's changes can be found.
var ways = []struct{ name, setting string }{{"fingerprints", ""}, {"timestamp", stamped}, {"overlap", overlapping}}

func eachWayOn(t *testing.T, e *testdb.Engine, test func(t *testing.T, l *link, setting string)) {
	for _, way := range ways {
		t.Run(way.name, func(t *testing.T) {
			l := newLink(t, e, e)
			l.hq.Configure(testsite.Feed + forItem + way.setting)
			test(t, l, way.setting)
		})
	}
}

func eachWay(t *testing.T, test func(t *testing.T, l *link, setting string)) {
	t.Parallel()
	testdb.Each(t, func(t *testing.T, e *testdb.Engine) { eachWayOn(t, e, test) })
}

func (l *link) dialect() dialect { return dialects[l.hq.db.Engine.Name] }

// arrives checks that a change comes as just so many rows and deletes, and only once.
func (l *link) arrives(rows, departed int64, scripts ...string) {
	l.t.Helper()
	file := l.change(scripts...)
	carries(l.t, file, rows, departed)
	l.east.take(file, report.Applied)
	l.quiet()
}

func TestLateCommit(t *testing.T) {
	eachWay(t, func(t *testing.T, l *link, _ string) {
		l.send()
		b := func() {
			l.exec("UPDATE item SET v = 2, stamp = '2020-06-01 13:00:00' WHERE id = 2", "INSERT INTO item VALUES (20, 2, '2020-06-01 13:00:00')")
		}
		if l.dialect().oneWriter {
			b()
		}
		// The export's role cannot see what the administrator's sessions do.
		a, err := l.hq.db.Admin.Begin()
		testkit.Must(t, err)
		defer a.Rollback() //nolint:errcheck // it is committed unless the test fails
		for _, sql := range []string{"UPDATE item SET v = 1, stamp = " + later + " WHERE id = 1", "SAVEPOINT inside",
			"UPDATE item SET v = 1, stamp = " + later + " WHERE id = 3", "INSERT INTO item VALUES (10, 1, " + later + ")"} {
			_, err := a.Exec(sql)
			testkit.Must(t, err)
		}
		if !l.dialect().keepsSavepoints {
			_, err := a.Exec("RELEASE SAVEPOINT inside")
			testkit.Must(t, err)
		}
		if !l.dialect().oneWriter {
			b()
		}
		l.arrives(2, 0)
		l.east.wantItems("1|0", "2|2", "3|0", "20|2")
		testkit.Must(t, a.Commit())
		l.arrives(3, 0)
		l.same()
	})
}

func TestAwkwardStamps(t *testing.T) {
	eachWay(t, func(_ *testing.T, l *link, _ string) {
		l.send()
		for _, stamp := range []string{noon, "NULL", "'2020-06-01 11:00:00'", "'2999-01-01 00:00:00'"} {
			l.arrives(1, 0, "UPDATE item SET v = v + 1, stamp = "+stamp+" WHERE id = 1")
			l.same()
		}
		// The stamp from the far future must not hide those of the present.
		l.arrives(1, 0, "UPDATE item SET v = 9, stamp = '"+time.Now().UTC().Format(time.DateTime)+"' WHERE id = 2")
		l.arrives(1, 0, "INSERT INTO item VALUES (4, 0, '1999-01-01 00:00:00')")
		l.same()
	})
}

func TestTableThatStartsEmpty(t *testing.T) {
	eachWay(t, func(_ *testing.T, l *link, _ string) {
		l.send("DELETE FROM item")
		l.quiet()
		l.arrives(2, 0, insertItems(1, 2))
		l.same()
	})
}

func TestRowsThatLeave(t *testing.T) {
	eachWay(t, func(_ *testing.T, l *link, setting string) {
		l.exec("CREATE TABLE part (id integer PRIMARY KEY, item integer, stamp "+l.dialect().stamp+", FOREIGN KEY (item) REFERENCES item (id) ON DELETE CASCADE)",
			"INSERT INTO part VALUES (1, 1, "+noon+"), (2, 1, "+noon+"), (3, 2, "+noon+")")
		l.hq.Configure(testsite.Feed + forItem + setting + "where = 'v < 9'\n[feeds.main.table.part]\n" + setting)
		l.send()
		l.arrives(0, 3, "DELETE FROM item WHERE id = 1")
		l.same("part")
		l.arrives(1, 1, "UPDATE item SET id = 30 WHERE id = 3")
		l.same()
		l.arrives(0, 1, "UPDATE item SET v = 9 WHERE id = 30")
		l.east.wantItems("2|0")
		l.arrives(1, 0, "UPDATE item SET v = 8 WHERE id = 30")
		l.arrives(0, 1, l.dialect().empty+"part")
		l.same("part")
	})
}

func TestWhereWithOr(t *testing.T) {
	eachWay(t, func(_ *testing.T, l *link, setting string) {
		l.hq.Configure(testsite.Feed + forItem + setting + "where = 'id = 1 OR id = 2'")
		l.send()
		l.arrives(1, 0, "UPDATE item SET v = 1, stamp = NULL WHERE id IN (2, 3)")
		l.east.wantItems("1|0", "2|1")
		l.hq.Configure(testsite.Feed + forItem + setting + "where = 'id = 2 OR id = 3'")
		l.arrives(1, 1)
		l.east.wantItems("2|1", "3|1")
	})
}

func TestPeerThatIsServedLater(t *testing.T) {
	eachWay(t, func(t *testing.T, l *link, setting string) {
		west := l.addPeer(l.hq.db.Engine, "west")
		l.hq.Configure(twoPeers + forItem + setting)
		l.send()
		west.take(l.exportTo(west, exportOptions{}), report.Applied)
		l.send("UPDATE item SET v = 1 WHERE id = 1", "DELETE FROM item WHERE id = 2", insertItems(4, 5))
		l.send("DELETE FROM item WHERE id = 5", "UPDATE item SET v = 1, stamp = '2020-06-09 00:00:00' WHERE id = 3")
		// West never had row 5, so the one that it has is its own.
		west.db.Exec("INSERT INTO item VALUES (5, 55, NULL)")
		file := l.exportTo(west, exportOptions{})
		carries(t, file, 3, 1)
		west.take(file, report.Applied)
		west.wantItems("1|1", "3|1", "4|0", "5|55")
	})
}

func TestReloadWhileExporting(t *testing.T) {
	eachWay(t, func(t *testing.T, l *link, _ string) {
		l.exec("CREATE TABLE ahead (id integer PRIMARY KEY)")
		l.send()
		reload := func() error {
			tx, err := l.hq.db.SQL.Begin()
			for _, sql := range []string{l.dialect().empty + "item", insertItems(7, 8)} {
				if err == nil {
					_, err = tx.Exec(sql)
				}
			}
			if err != nil {
				return err
			}
			return tx.Commit()
		}
		var once sync.Once
		done := make(chan error, 1)
		l.east.take(l.export(exportOptions{Full: true, Progress: func(task string, _, _ int64) {
			once.Do(func() {
				if task != "ahead" {
					t.Errorf("the export began with %s, too late for the reload", task)
				}
				go func() { done <- reload() }()
				time.Sleep(100 * time.Millisecond) // it commits by then, unless the export holds it off
			})
		}}), report.Applied)
		testkit.Must(t, <-done)
		if got := strings.Join(l.east.items(), " "); got != "1|0 2|0 3|0" && got != "7|0 8|0" {
			t.Fatalf("east has %q, which is neither the old rows nor the new", got)
		}
		l.send("INSERT INTO ahead VALUES (1)")
		l.same()
	})
}

func TestOneSnapshotCoversAllTables(t *testing.T) {
	eachLink(t, func(t *testing.T, l *link) {
		l.send("CREATE TABLE ahead (id integer PRIMARY KEY, v integer)", "INSERT INTO ahead VALUES (1, 0)")
		var once sync.Once
		done := make(chan error, 1)
		l.east.take(l.export(exportOptions{Full: true, Progress: func(string, int64, int64) {
			once.Do(func() {
				go func() { _, err := l.hq.db.SQL.Exec("UPDATE item SET v = 1"); done <- err }()
				if !l.dialect().oneWriter { // which may have to wait for the export
					done <- <-done
				}
			})
		}}), report.Applied)
		testkit.Must(t, <-done)
		l.east.wantItems("1|0", "2|0", "3|0")
		l.arrives(3, 0)
	})
}

func TestExportThatWaitsForAReload(t *testing.T) {
	eachWayOn(t, testdb.Postgres, func(t *testing.T, l *link, _ string) {
		l.send()
		tx, err := l.hq.db.SQL.Begin()
		testkit.Must(t, err)
		_, err = tx.Exec("TRUNCATE item")
		testkit.Must(t, err)
		done := make(chan error, 1)
		go func() {
			var err error
			for waiting := false; !waiting && err == nil; time.Sleep(5 * time.Millisecond) {
				err = tx.QueryRow("SELECT count(*) > 0 FROM pg_locks WHERE NOT granted AND relation = 'item'::regclass").Scan(&waiting)
			}
			_, _ = tx.Exec(insertItems(7, 8)) // the commit fails if this does
			done <- tx.Commit()
		}()
		l.send()
		testkit.Must(t, <-done)
		l.east.wantItems("7|0", "8|0")
	})
}

func TestChangesWithoutAWrite(t *testing.T) {
	eachWayOn(t, testdb.Postgres, func(_ *testing.T, l *link, _ string) {
		l.east.db.Exec("CREATE TABLE item (id integer PRIMARY KEY, v integer, stamp timestamp, mood text, extra integer)")
		l.send("CREATE TYPE mood AS ENUM ('sad', 'glad')", "ALTER TABLE item ADD mood mood DEFAULT 'sad', ADD extra integer",
			"UPDATE item SET extra = 1", "INSERT INTO item VALUES (4, 0, '2020-07-01', 'glad', 1)")
		for _, sql := range []string{"ALTER TYPE mood RENAME VALUE 'sad' TO 'blue'", "ALTER TABLE item DROP extra, ADD extra integer",
			"ALTER TABLE item ALTER v TYPE integer USING v + 1"} {
			l.send(sql)
			l.same()
			l.quiet()
		}
	})
}

func TestRowSecurity(t *testing.T) {
	eachWayOn(t, testdb.Postgres, func(_ *testing.T, l *link, _ string) {
		l.send()
		l.exec("ALTER TABLE item ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY", "CREATE POLICY few ON item USING (id = 1)")
		l.exportFails(exportOptions{}, report.Refused, report.RowSecurity, "item")
		l.exec("ALTER TABLE item DISABLE ROW LEVEL SECURITY")
		l.quiet()
	})
}

func TestPartitionsAndHeirs(t *testing.T) {
	eachWayOn(t, testdb.Postgres, func(t *testing.T, l *link, setting string) {
		l.exec(`CREATE TABLE heir (PRIMARY KEY (id)) INHERITS (item);
			CREATE TABLE split (id int PRIMARY KEY, v int, stamp timestamp) PARTITION BY RANGE (id);
			CREATE TABLE low PARTITION OF split FOR VALUES FROM (0) TO (10);
			CREATE TABLE high PARTITION OF split FOR VALUES FROM (10) TO (20);
			CREATE TABLE spare (LIKE split);
			INSERT INTO spare VALUES (1, 7, '2001-01-01');
			INSERT INTO heir VALUES (1, 5, '2001-01-01');
			INSERT INTO split VALUES (1, 0, '2001-01-01'), (2, 0, '2001-01-01'), (11, 0, '2002-01-01')`)
		l.hq.Configure(testsite.Feed + "skip = ['spare']\n" + forItem + setting + "[feeds.main.table.split]\n" + setting)
		l.arrives(7, 0)
		testkit.Equal(t, "tables", strings.Join(l.east.db.Tables(), " "), "heir item split")
		l.arrives(1, 1, "UPDATE split SET id = 12 WHERE id = 2")
		l.arrives(2, 0, "UPDATE item SET v = v + 1 WHERE id = 1")
		l.arrives(1, 0, "DROP TABLE low", "ALTER TABLE split ATTACH PARTITION spare FOR VALUES FROM (0) TO (10)")
		l.east.wantItems("1|1", "2|0", "3|0")
		l.east.db.Want("heir", l.hq.db.Rows("heir")...)
		l.east.db.Want("split", l.hq.db.Rows("split")...)
	})
}

func TestKeysUnderACollation(t *testing.T) {
	eachWay(t, func(_ *testing.T, l *link, setting string) {
		var rows []string
		for i := range 3000 {
			rows = append(rows, fmt.Sprintf("('%s%d', %d, 0, %s)", []string{"a", "B", "é", "_", "Z ", "o''", "预"}[i%7], i, i%2, noon))
		}
		l.exec("CREATE TABLE word (k "+l.dialect().looseText+", n integer, v integer, stamp "+l.dialect().stamp+", PRIMARY KEY (k, n))",
			"INSERT INTO word VALUES "+strings.Join(rows, ", "))
		l.hq.Configure(testsite.Feed + "[feeds.main.table.word]\n" + setting)
		l.arrives(3003, 0)
		l.arrives(1500, 0, "UPDATE word SET v = 1 WHERE n = 1")
		l.arrives(1, 1, "UPDATE word SET k = 'A0' WHERE k = 'a0'")
		l.same("word")
	})
}

func TestChangeInALargeValueOnly(t *testing.T) {
	eachLink(t, func(t *testing.T, l *link) {
		if l.dialect().shortLiterals {
			t.Skip("the value is too long for a literal")
		}
		body := strings.Repeat("x", 5<<20)
		l.send("CREATE TABLE doc (id integer PRIMARY KEY, body "+l.dialect().longText+")", "INSERT INTO doc VALUES (1, '"+body+"a'), (2, '"+body+"a')")
		l.arrives(1, 0, "UPDATE doc SET body = '"+body+"b' WHERE id = 2")
		l.same("doc")
	})
}

func TestDryRunShowsTheFilter(t *testing.T) {
	eachWay(t, func(t *testing.T, l *link, setting string) {
		l.send()
		l.exec("UPDATE item SET v = 1 WHERE id = 1")
		files, err := l.hq.tryExport(exportOptions{DryRun: true})
		testkit.Must(t, err)
		testkit.Equal(t, "outcome", files[0].Outcome, report.Planned)
		carries(t, files[0], 1, 0)
		filters := setting == overlapping || setting == stamped && l.dialect().commitOrder
		testkit.Equal(t, "a filter in "+files[0].SQL[0], strings.Contains(files[0].SQL[0], "2020-06-01"), filters)
		if setting != "" && !filters {
			testsite.WantNote(t, files[0], report.ComparedFully, "overlap")
		}
		testkit.Equal(t, "number", l.send().Number, 2)
		l.same()
	})
}

func TestDailyComparisonFindsWhatStampsMissed(t *testing.T) {
	eachLink(t, func(t *testing.T, l *link) {
		l.hq.Configure(testsite.Feed + forItem + overlapping)
		l.send("UPDATE item SET stamp = '2020-06-09 00:00:00' WHERE id = 3")
		l.exec("UPDATE item SET v = 1 WHERE id < 3")
		if l.dialect().commitOrder {
			l.arrives(2, 0)
			return
		}
		age := func(by time.Duration) {
			store, err := state.Open(t.Context(), l.hq.stateDir())
			testkit.Must(t, err)
			feed, err := store.Feed(t.Context(), "main")
			testkit.Must(t, err)
			stamps := &feed.Tables["item"].Stamps
			stamps.Compared = stamps.Compared.Add(-by)
			testkit.Must(t, store.Commit(t.Context(), feed))
			testkit.Must(t, store.Close())
		}
		age(23 * time.Hour)
		l.quiet()
		age(2 * time.Hour)
		file := l.change("UPDATE item SET v = 1 WHERE id = 3")
		testsite.WantNote(t, file, report.StampsMissed, "item: 2 changed rows")
		l.east.take(file, report.Applied)
		l.same()
		// The next day begins.
		l.exec("UPDATE item SET v = 2 WHERE id = 1")
		if slices.ContainsFunc(l.quiet().Notes, func(f *report.Fault) bool { return f.Code == report.StampsMissed }) {
			t.Fatal("the missed rows were reported twice")
		}
	})
}
