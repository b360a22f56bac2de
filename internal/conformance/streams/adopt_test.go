package streams

import (
	"os"
	"testing"

	"github.com/synch4go/synch/internal/testkit"
	"github.com/synch4go/synch/internal/testsite"
	"github.com/synch4go/synch/report"
)

func TestTableReturnsAfterTheStateWasLost(t *testing.T) {
	eachLink(t, func(t *testing.T, l *link) {
		l.send("CREATE TABLE other (id integer PRIMARY KEY)")
		l.hq.Configure(testsite.Feed + "skip = ['item']")
		l.send("DELETE FROM item WHERE id = 2", "INSERT INTO other VALUES (1)")
		testkit.Must(t, os.RemoveAll(l.hq.stateDir()))
		l.east.takeWith(prune, l.export(resync), report.Applied)

		l.east.db.Exec("INSERT INTO other VALUES (7)")
		l.hq.Configure(testsite.Feed)
		file := l.export(exportOptions{Full: true})
		l.east.refuses(file, report.OutOfSequence, report.NeedsAdopt, "item", "--adopt prune")
		l.east.takeWith(prune, file, report.Applied)
		l.same()
		l.east.db.Want("other", "1", "7")
		l.east.take(l.export(exportOptions{Full: true}), report.Applied)
	})
}

func TestPruneNamesATableWithoutDeletes(t *testing.T) {
	eachLink(t, func(t *testing.T, l *link) {
		l.hq.Configure(testsite.Feed + forItem + "deletes = false")
		l.send()
		l.exec("DELETE FROM item WHERE id = 2")
		testsite.WantNote(t, l.east.takeWith(prune, l.export(resync), report.Applied), report.PruneSkipped, "item")
		l.east.wantItems("1|0", "2|0", "3|0")
	})
}
