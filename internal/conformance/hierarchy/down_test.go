package hierarchy

import (
	"testing"

	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/internal/testkit"
	"github.com/synch4go/synch/internal/testsite"
	"github.com/synch4go/synch/report"
)

const (
	invoiceTables = `CREATE TABLE product (id integer PRIMARY KEY, name varchar(40), part_of integer, FOREIGN KEY (part_of) REFERENCES product (id));
CREATE TABLE invoice (id integer PRIMARY KEY, code varchar(10), note varchar(40), stamp STAMP);
CREATE TABLE line (id integer PRIMARY KEY, invoice_id integer NOT NULL, product_id integer, scan BYTES,
	FOREIGN KEY (invoice_id) REFERENCES invoice (id), FOREIGN KEY (product_id) REFERENCES product (id))`
	invoiceFeed = `[feeds.main]
to = ['provinces']
tables = ['*']
table.invoice.route = 'code'
table.line.follow = 'invoice'
table.product.referenced = true
`
	provinces = "[groups]\nprovinces = ['east', 'west']\n[peers]\nwest.codes = ['51*']\n"
	eastCodes = "east.codes = ['31*']\n"
	invoices  = "SELECT id FROM invoice"
)

// ministry has sent invoices 1 and 2 to east and 3 to west, each with a line and a product. Invoices 4 and 5 are nobody's.
func ministry(t *testing.T, e *testdb.Engine) (hq, east, west *node) {
	hq = newNode(t, e, "hq")
	east, west = hq.below(e, "east", testsite.Accept), hq.below(testdb.SQLite, "west", testsite.Accept)
	hq.Configure(invoiceFeed + provinces + eastCodes)
	hq.exec(invoiceTables, "INSERT INTO product (id, part_of) VALUES (9, NULL), (8, 9), (1, NULL), (2, 8), (3, NULL), (4, NULL)",
		"INSERT INTO invoice (id, code) VALUES (1, '31'), (2, '3101'), (3, '51'), (4, '99'), (5, NULL)",
		"INSERT INTO line (id, invoice_id, product_id) VALUES (1, 1, 1), (2, 2, 2), (3, 3, 3), (4, 4, 4)")
	files := hq.export(exportOptions{})
	testsite.WantNote(t, files[0], report.Unrouted, "invoice: 2 rows")
	east.take(files)
	west.take(files)
	return hq, east, west
}

func TestRowMovesTwiceWhileAStickIsLost(t *testing.T) {
	testdb.EachAtOnce(t, func(t *testing.T, e *testdb.Engine) {
		hq, east, west := ministry(t, e)
		east.db.WantQuery("SELECT id FROM product", "1", "2", "8", "9")
		hq.exec("UPDATE invoice SET code = '51' WHERE id = 2")
		files := hq.export(exportOptions{})
		carries(files, east, 0, 5)
		west.take(files)
		west.db.WantQuery("SELECT id FROM product", "2", "3", "8", "9")
		hq.send(west, "UPDATE invoice SET code = '99' WHERE id = 2")
		west.db.WantQuery("SELECT id FROM product", "3")
		east.take(hq.export(exportOptions{Since: new(int64(1))}, "east"))
		east.db.WantQuery("SELECT id FROM invoice UNION ALL SELECT id FROM line UNION ALL SELECT id FROM product", "1", "1", "1")
	})
}

func TestChangedCodesTouchNoOtherPeer(t *testing.T) {
	t.Parallel()
	hq, east, west := ministry(t, testdb.SQLite)
	hq.Configure(invoiceFeed + provinces + "east.codes = ['31', '99']")
	hq.exec("UPDATE invoice SET note = 'new' WHERE id = 3")
	files := hq.export(exportOptions{})
	carries(files, west, 1, 0)
	east.take(files)
	east.db.WantQuery(invoices, "1", "4")
	east.db.WantQuery("SELECT id FROM product", "1", "4")
	testkit.Equal(t, "the next export", hq.send(east).Outcome, report.NoChanges)
}

func TestNewPeerTouchesNoOther(t *testing.T) {
	t.Parallel()
	hq, east, _ := ministry(t, testdb.SQLite)
	south := hq.below(testdb.SQLite, "south", testsite.Accept)
	hq.Configure(invoiceFeed + "[groups]\nprovinces = ['*']\n[peers]\nsouth.codes = ['99', '31']\nwest.codes = ['51*']\n" + eastCodes)
	files := hq.export(exportOptions{})
	carries(files, east, 0, 0)
	south.take(files)
	south.db.WantQuery(invoices, "1", "4")
}

func TestPeerLearnsNoKeyFromBeforeOrAfterItHadTheCode(t *testing.T) {
	t.Parallel()
	hq, east, _ := ministry(t, testdb.SQLite)
	hq.Configure(invoiceFeed + provinces + "east.codes = ['31*', '99']")
	hq.send(east, "UPDATE invoice SET code = NULL WHERE id = 4")
	hq.exec("UPDATE invoice SET code = '99' WHERE id = 4")
	hq.export(exportOptions{}, "west")
	hq.exec("UPDATE invoice SET code = NULL WHERE id = 4")
	carries(hq.export(exportOptions{}), east, 0, 0)
}

func TestLaterTableGoesToNobodyUnasked(t *testing.T) {
	t.Parallel()
	hq, _, west := ministry(t, testdb.SQLite)
	hq.exec("CREATE TABLE unit (id integer PRIMARY KEY)", "INSERT INTO unit VALUES (1)")
	hq.exportFails(report.Usage, report.NotRouted, "unit")
	hq.Configure(invoiceFeed + "table.unit.shared = true\n" + provinces + eastCodes)
	hq.send(west)
	west.db.Want("unit", "1")
}

func TestParentThatIsNotSentIsCaughtAtExport(t *testing.T) {
	testdb.EachAtOnce(t, func(t *testing.T, e *testdb.Engine) {
		hq, east, _ := ministry(t, e)
		// A referenced row stays within its own route.
		routed := invoiceFeed + "table.product.route = 'name'\n"
		hq.Configure(routed + provinces + eastCodes)
		hq.exec("UPDATE product SET name = '31'", "UPDATE product SET name = '51' WHERE id IN (3, 9)")
		hq.exportFails(report.Refused, report.ParentNotSent, "product, row id=8", "east")
		hq.exec("UPDATE product SET name = '31' WHERE id = 9", "CREATE TABLE credit (id integer PRIMARY KEY, code varchar(10), invoice_id integer, FOREIGN KEY (invoice_id) REFERENCES invoice (id))",
			"INSERT INTO credit VALUES (1, '3102', 1), (2, '31', 3), (3, '31', NULL)")
		routed += "table.credit.route = 'code'\n"
		hq.Configure(routed + provinces + eastCodes)
		hq.exportFails(report.Refused, report.ParentNotSent, "credit, row id=2", "east")
		hq.Configure(routed + "table.credit.dangling = ['invoice_id']\n" + provinces + eastCodes)
		hq.send(east)
		east.db.WantQuery("SELECT id FROM credit", "1", "2", "3")
	})
}

func TestFilterTakesThePlaceOfARoute(t *testing.T) {
	t.Parallel()
	hq, east, _ := ministry(t, testdb.SQLite)
	hq.Configure(testsite.Feed + "table.invoice.where = 'id IN (1, 4)'\ntable.line.follow = 'invoice_id'\ntable.product.referenced = true")
	hq.send(east)
	east.db.WantQuery("SELECT id FROM invoice UNION ALL SELECT id FROM line UNION ALL SELECT id FROM product", "1", "4", "1", "4", "1", "4")
}

func TestProvinceForwardsWhatItReceived(t *testing.T) {
	t.Parallel()
	hq, east, _ := ministry(t, testdb.Postgres)
	county := east.below(testdb.MariaDB, "county", "[accept.east]\ntables = ['*']")
	east.Configure(testsite.Accept + invoiceFeed + "[groups]\nprovinces = ['county']\n[peers]\ncounty.codes = ['3101']")
	east.send(county)
	county.db.WantQuery("SELECT id FROM product", "2", "8", "9")
	hq.send(east, "UPDATE invoice SET code = '3101' WHERE id = 3", "UPDATE invoice SET code = '51' WHERE id = 2")
	east.send(county)
	county.db.WantQuery("SELECT id FROM invoice UNION ALL SELECT id FROM product", "3", "3")
}

func TestAuditRepairsRoutedRows(t *testing.T) {
	testdb.EachAtOnce(t, func(t *testing.T, e *testdb.Engine) {
		hq, east, west := ministry(t, e)
		east.exec("UPDATE invoice SET note = 'wrong' WHERE id = 1", "DELETE FROM line WHERE id = 2")
		files := hq.export(exportOptions{Audit: true})
		testkit.Equal(t, "west's audit", west.take(files).Outcome, report.Matches)
		result := east.refuses(hq.export(exportOptions{Audit: true}, "east"), report.Refused, report.RowDiffers, "id=1")
		hq.MustImport(result.Receipt)
		files = hq.export(exportOptions{Audit: true})
		testkit.Equal(t, "east's audit", east.take(files).Outcome, report.Matches)
		testkit.Equal(t, "west's audit", west.take(files).Outcome, report.Matches)
	})
}
