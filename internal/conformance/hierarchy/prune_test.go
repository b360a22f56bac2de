package hierarchy

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/internal/testkit"
	"github.com/synch4go/synch/internal/testsite"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/rules"
	"github.com/synch4go/synch/site"
)

// resyncWithPrune discards the sender's state, and imports its full bundle with --adopt prune.
func resyncWithPrune(t *testing.T, sender, receiver *node) report.File {
	t.Helper()
	testkit.Must(t, os.RemoveAll(filepath.Join(sender.Dir, "state")))
	var options site.ImportOptions
	options.Paths, options.Adopt = sender.MustExport(site.ExportOptions{}), rules.Prune
	run, err := receiver.Import(t.Context(), options)
	testkit.Must(t, err)
	return run.Files[0]
}

func TestPruneWhereTheNewerVersionWins(t *testing.T) {
	testdb.EachAtOnce(t, func(t *testing.T, e *testdb.Engine) {
		sites := star(t, e, "east")
		hq, east := sites[0], sites[1]
		hq.exec(put(1, "hq", 0), put(2, "hq", 0), put(3, "hq", 0))
		east.exec(put(4, "east", 0), put(5, "east", 0))
		settle(sites)
		hq.exec(drop(2), drop(3), drop(5))
		east.exec(put(3, "edited", 1), put(6, "new", 1))
		file := resyncWithPrune(t, hq, east)
		east.db.WantQuery(contacts, "1|hq", "3|edited", "4|east", "6|new")
		testsite.WantNote(t, file, report.PruneKeptRows, "contact", "2 rows", "id=3")
		allHave(sites, "1|hq", "3|edited", "4|east", "6|new")
	})
}

// The sender omits a row that it has from the receiver, which is no sign of a delete.
func TestPruneKeepsARowThatEachSiteHasFromTheOther(t *testing.T) {
	t.Parallel()
	sites := star(t, testdb.SQLite, "east")
	hq, east := sites[0], sites[1]
	east.send(hq, put(1, "east", 0))
	// The sender's database is then restored to before its edit.
	hq.exec("CREATE TABLE saved AS SELECT * FROM contact")
	hq.send(east, put(1, "hq", 1))
	hq.exec("DELETE FROM contact; INSERT INTO contact SELECT * FROM saved")
	resyncWithPrune(t, hq, east)
	allHave(sites, "1|hq")
}
