package streams

import (
	"context"
	"slices"
	"sync"
	"testing"

	"github.com/synch4go/synch/callback"
	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/internal/testkit"
	"github.com/synch4go/synch/internal/testsite"
	"github.com/synch4go/synch/report"
)

// exportWithWrite runs a statement once, between the scan of item and the second read of its changed rows.
func (l *link) exportWithWrite(statement string) report.File {
	var once sync.Once
	return l.export(exportOptions{Progress: func(table string, done, total int64) {
		if table == "item" && done == total {
			once.Do(func() { l.exec(statement) })
		}
	}})
}

func TestWritesToANonTransactionalTableDuringTheExport(t *testing.T) {
	t.Parallel()
	for _, storage := range []string{"MyISAM", "Aria"} {
		t.Run(storage, func(t *testing.T) {
			eachWayOn(t, testdb.MariaDB, func(t *testing.T, l *link, _ string) {
				l.send("ALTER TABLE item ENGINE = " + storage)
				for _, c := range []struct{ before, during, after string }{
					{"UPDATE item SET v = 1 WHERE id = 1", "UPDATE item SET v = 2 WHERE id = 1", "UPDATE item SET v = 1 WHERE id = 1"},
					{insertItems(4, 5), "DELETE FROM item WHERE id = 4", insertItems(4, 4)},
					{"UPDATE item SET v = 3 WHERE id = 1", insertItems(6, 6), ""},
				} {
					l.exec(c.before)
					l.east.take(l.exportWithWrite(c.during), report.Applied)
					l.send(c.after)
					l.same()
					l.quiet()
				}
			})
		})
	}
}

func TestRowThatChangesItsCodeDuringTheExportStaysWithItsPeer(t *testing.T) {
	t.Parallel()
	l := newLink(t, testdb.MariaDB, testdb.SQLite)
	l.hq.Configure(testsite.Feed + forItem + "route = 'code'\nomit = ['code']")
	l.send("ALTER TABLE item ENGINE = MyISAM, ADD code varchar(10) DEFAULT 'east'")
	l.exec(insertItems(4, 5))
	l.east.take(l.exportWithWrite("UPDATE item SET code = 'west' WHERE id = 4"), report.Applied)
	l.east.wantItems("1|0", "2|0", "3|0", "5|0")
}

func TestFilterThatChangesDuringTheExport(t *testing.T) {
	t.Parallel()
	l := newLink(t, testdb.MariaDB, testdb.SQLite)
	l.hq.Configure(testsite.Feed + "skip = ['hidden']\n" + forItem + "where = 'id NOT IN (SELECT id FROM hidden)'")
	l.send("CREATE TABLE hidden (id integer) ENGINE = MyISAM")
	l.exec("UPDATE item SET v = 1")
	file := l.exportWithWrite("INSERT INTO hidden VALUES (2)")
	testsite.WantNote(t, file, report.Restarted, "item")
	l.east.take(file, report.Applied)
	l.east.wantItems("1|1", "3|1")
}

func TestRetryStartsFromTheOriginalSettings(t *testing.T) {
	eachLink(t, func(t *testing.T, l *link) {
		l.exec("CREATE TABLE export_plan (table_name varchar(20), where_clause varchar(20))", "INSERT INTO export_plan VALUES ('item', 'id > 1')")
		l.hq.Configure("[feeds.main]\nto = ['east']\ntables_from = 'export_plan'\n" + forItem + "constant = { origin = 'hq' }")
		var hooks callback.Registry
		var origins []string
		hooks.BeforeExport.Register(func(_ context.Context, run *callback.Export) error {
			constants := run.Rules.Table["item"].Constant
			origin := constants["origin"]
			origins = append(origins, origin.Text)
			origin.Text += "!"
			constants["origin"] = origin
			return nil
		})
		hooks.AfterExport.Register(func(context.Context, *callback.Export, []report.File) error {
			if len(origins) == 1 {
				return report.New(report.SnapshotLost)
			}
			return nil
		})
		l.hq.Hook(&hooks)
		l.send()
		testkit.Equal(t, "both attempts saw the original constant", slices.Equal(origins, []string{"hq", "hq"}), true)
		l.east.db.WantQuery("SELECT id, origin FROM item", "2|hq!", "3|hq!")
	})
}
