package hierarchy

import (
	"testing"

	"github.com/synch4go/synch/internal/state"
	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/internal/testkit"
	"github.com/synch4go/synch/internal/testsite"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/rules"
)

const (
	withInvoices    = ""
	withoutInvoices = "skip = ['invoice']\n"
)

// configureCodes routes invoice and shares unit. The settings are further keys of the feed.
func (n *node) configureCodes(settings, eastCodes string) {
	n.Configure("[feeds.main]\nto = ['east', 'west']\ntables = ['*']\ntable.invoice.route = 'code'\ntable.unit.shared = true\n" +
		settings + "[peers.east]\ncodes = [" + eastCodes + "]")
}

// newRoutedPair returns hq, with invoices 1 and 2 for the code 31 and 3 and 4 for 32, and east, which has those of 31.
func newRoutedPair(t *testing.T, e *testdb.Engine) (hq, east *node) {
	hq = newNode(t, e, "hq")
	east = hq.below(e, "east", testsite.Accept)
	hq.below(testdb.SQLite, "west", testsite.Accept)
	hq.configureCodes(withInvoices, "'31'")
	hq.send(east, "CREATE TABLE unit (id integer PRIMARY KEY)", "CREATE TABLE invoice (id integer PRIMARY KEY, code varchar(10))",
		"INSERT INTO invoice VALUES (1, '31'), (2, '31'), (3, '32'), (4, '32')")
	return hq, east
}

func TestCodesChangeWhileATableIsOutOfTheFeed(t *testing.T) {
	testdb.EachAtOnce(t, func(t *testing.T, e *testdb.Engine) {
		hq, east := newRoutedPair(t, e)
		hq.configureCodes(withoutInvoices, "'32'")
		hq.send(east, "INSERT INTO unit VALUES (1)", "DELETE FROM invoice WHERE id = 4")
		east.db.WantQuery(invoices, "1", "2")
		// East never had invoice 4, so this one is its own.
		east.exec("INSERT INTO invoice VALUES (4, 'own')")
		hq.configureCodes(withInvoices, "'32'")
		carries(hq.export(exportOptions{}, "east"), east, 1, 2) // lost
		east.take(hq.export(exportOptions{Since: new(int64(2))}, "east"))
		east.db.WantQuery(invoices, "3", "4")
	})
}

func TestCatchUpSkipsAChangeOfCodesWhileATableIsOutOfTheFeed(t *testing.T) {
	t.Parallel()
	hq, east := newRoutedPair(t, testdb.SQLite)
	hq.configureCodes(withInvoices, "'32'")
	hq.export(exportOptions{}) // lost
	hq.configureCodes(withoutInvoices, "'32'")
	east.take(hq.export(exportOptions{Since: new(int64(1))}, "east"))
	hq.configureCodes(withInvoices, "'32'")
	hq.send(east)
	east.db.WantQuery(invoices, "3", "4")
}

func TestDeleteIsNotRepeatedWhenATableReturns(t *testing.T) {
	t.Parallel()
	hq, east := newRoutedPair(t, testdb.SQLite)
	hq.send(east, "DELETE FROM invoice WHERE id = 1")
	east.exec("INSERT INTO invoice VALUES (1, 'own')")
	hq.configureCodes(withoutInvoices, "'31'")
	hq.send(east, "INSERT INTO unit VALUES (1)")
	hq.configureCodes(withInvoices, "'31'")
	hq.send(east)
	east.db.WantQuery(invoices, "1", "2")
}

func TestPeerMissesTheLastExportOfATable(t *testing.T) {
	t.Parallel()
	for name, retention := range map[string]string{"remembered": "", "expired": "remember_deletes = '0s'\n"} {
		t.Run(name, func(t *testing.T) {
			hq, east := newRoutedPair(t, testdb.SQLite)
			hq.configureCodes(retention, "'31'")
			hq.exec("DELETE FROM invoice WHERE id = 1")
			hq.export(exportOptions{}, "west")
			hq.export(exportOptions{}, "west")
			hq.configureCodes(withoutInvoices+retention, "'31'")
			hq.send(east)
			hq.configureCodes(retention, "'31'")
			if retention == "" {
				hq.send(east)
			} else {
				_, err := hq.tryExport(exportOptions{}, "east")
				testsite.WantFault(t, err, report.OutOfSequence, report.TooFarBack, "invoice", "--resync")
				east.adoptAndPrune(hq.export(exportOptions{Resync: true}, "east"))
			}
			east.db.WantQuery(invoices, "2")
		})
	}
}

func (n *node) adoptAndPrune(files []report.File) {
	n.t.Helper()
	_, err := n.tryImport(importOptions{Adopt: rules.Prune}, paths(files)...)
	testkit.Must(n.t, err)
}

func TestResyncWhileATableIsOutOfTheFeed(t *testing.T) {
	t.Parallel()
	hq, east := newRoutedPair(t, testdb.SQLite)
	hq.configureCodes(withoutInvoices, "'32'")
	east.adoptAndPrune(hq.export(exportOptions{Resync: true}, "east"))
	hq.configureCodes(withInvoices, "'32'")
	files := hq.export(exportOptions{}, "east")
	testsite.WantNote(t, files[0], report.ResyncIncomplete, "invoice", "--adopt")
	east.adoptAndPrune(files)
	east.db.WantQuery(invoices, "3", "4")
	testkit.Equal(t, "the next export", hq.send(east).Outcome, report.NoChanges)
}

func TestTableReturnsToAStateWithoutAbsences(t *testing.T) {
	t.Parallel()
	hq, east := newRoutedPair(t, testdb.SQLite)
	hq.configureCodes(withoutInvoices, "'32'")
	hq.send(east, "INSERT INTO unit VALUES (1)")
	store, err := state.Open(t.Context(), hq.Dir+"/state")
	testkit.Must(t, err)
	feed, err := store.Feed(t.Context(), "main")
	testkit.Must(t, err)
	feed.Tables["invoice"].Absences = nil
	for i := range feed.Streams["east"].Sent {
		feed.Streams["east"].Sent[i].Written = 0
	}
	testkit.Must(t, store.Commit(t.Context(), feed))
	testkit.Must(t, store.Close())
	hq.configureCodes(withInvoices, "'32'")
	hq.send(east)
	east.db.WantQuery(invoices, "3", "4")
}

func TestCodesAndRouteChangeWhileAPeerIsOutOfTheFeed(t *testing.T) {
	t.Parallel()
	hq, east := newRoutedPair(t, testdb.SQLite)
	const byID = "tables = ['invoice']\ntable.invoice.route = 'id'\n[peers.east]\ncodes = ['2', '3']"
	hq.Configure("[feeds.main]\nto = ['west']\n" + byID)
	hq.export(exportOptions{})
	hq.Configure("[feeds.main]\nto = ['east', 'west']\n" + byID)
	hq.send(east)
	east.db.WantQuery(invoices, "2", "3")
}
