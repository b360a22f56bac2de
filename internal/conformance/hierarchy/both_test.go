package hierarchy

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/internal/testkit"
	"github.com/synch4go/synch/internal/testsite"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/site"
)

const (
	ownedReport = "CREATE TABLE report (site varchar(10), id integer, total integer, PRIMARY KEY (site, id))"
	reportDown  = "[groups]\nprovinces = ['east', 'west']\n[feeds.main]\nto = ['provinces']\ntables = ['report']\n[accept.provinces]\ntables = ['report']\n"
	bySite      = "table.report.site_column = 'site'\n"
)

// fromKit makes a site as a clerk would, from its superior's kit.
func (n *node) fromKit(e *testdb.Engine, kitFor, name string) *node {
	dir, err := n.WriteKit(kitFor, "")
	testkit.Must(n.t, err)
	kit, err := site.ReadKit(dir, name)
	testkit.Must(n.t, err)
	db := e.New(n.t)
	peer := &node{testsite.FromKit(n.t, name, db.URL, kit), name, db, n.t}
	cards := n.t.TempDir()
	testkit.Must(n.t, os.WriteFile(filepath.Join(cards, name+".card"), peer.Card.Text(), 0o600))
	_, err = n.Trust(false, cards)
	testkit.Must(n.t, err)
	return peer
}

func TestRowNeverReturnsToItsOwner(t *testing.T) {
	testdb.EachAtOnce(t, func(t *testing.T, e *testdb.Engine) {
		hq := newNode(t, e, "hq")
		hq.Configure(reportDown + bySite)
		hq.exec(ownedReport, "INSERT INTO report VALUES ('hq', 17, 0)")
		east, west := hq.fromKit(e, "provinces", "east"), hq.fromKit(testdb.SQLite, "provinces", "west")
		sites := []*node{hq, east, west}
		for _, n := range sites[1:] {
			hq.send(n)
			n.exec("INSERT INTO report VALUES ('" + n.name + "', 17, 1), ('" + n.name + "', 18, 1)")
		}
		settle(sites)
		// A full bundle is on its way down while the owner edits.
		echo := hq.export(exportOptions{Full: true})
		carries(echo, east, 3, 0)
		east.exec("UPDATE report SET total = 2 WHERE site = 'east'", "DELETE FROM report WHERE site = 'east' AND id = 18")
		east.take(echo)
		west.take(echo)
		hq.exec("UPDATE report SET total = 3 WHERE site = 'hq'")
		settle(sites)
		for _, n := range sites {
			n.db.WantQuery(reports, "hq|17|3", "east|17|2", "west|17|1", "west|18|1")
		}
		testkit.Equal(t, "the audit down", east.take(hq.export(exportOptions{Audit: true}, "east")).Tables[0], report.Table{Name: "report", Rows: 3, Unchanged: 3})
		testkit.Equal(t, "the audit up", hq.take(east.export(exportOptions{Audit: true})).Tables[0], report.Table{Name: "report", Rows: 1, Unchanged: 1})

		// What a site does to another's rows stays with it.
		east.exec("DELETE FROM report WHERE site = 'west'", "UPDATE report SET total = 9 WHERE site = 'hq'")
		testkit.Equal(t, "the export", east.send(hq).Outcome, report.NoChanges)
	})
}

func TestKitOfASiteWithCodes(t *testing.T) {
	t.Parallel()
	hq := newNode(t, testdb.SQLite, "hq")
	hq.Configure(reportDown + bySite + "[peers.east]\ncodes = ['*']\nowns = ['31', '31*', '!3199']")
	hq.exec(ownedReport, "INSERT INTO report VALUES ('3199', 1, 0), ('51', 1, 0)")
	east := hq.fromKit(testdb.SQLite, "east", "east")
	hq.send(east)
	east.exec("INSERT INTO report VALUES ('3101', 1, 0)")
	up := east.export(exportOptions{})
	carries(up, hq, 1, 0)
	hq.take(up)
	hq.db.WantQuery(reports, "3199|1|0", "51|1|0", "3101|1|0")
}

func TestKitWhereTheNewerVersionWins(t *testing.T) {
	testdb.EachAtOnce(t, func(t *testing.T, e *testdb.Engine) {
		hq := star(t, e)[0]
		hq.Configure(newerWith("east"))
		hq.exec(put(1, "hq", 1), put(2, "hq", 1))
		east := hq.fromKit(e, "east", "east")
		hq.send(east)
		east.exec(put(1, "east", 2), drop(2))
		allHave([]*node{hq, east}, "1|east")
	})
}

func TestCodesChangeTheirOwner(t *testing.T) {
	t.Parallel()
	hq := newNode(t, testdb.SQLite, "hq")
	hq.Configure(reportDown + bySite + "[peers.east]\nowns = ['31']")
	hq.exec(ownedReport, "INSERT INTO report VALUES ('32', 1, 0), ('31', 1, 0)")
	east := hq.fromKit(testdb.SQLite, "east", "east")
	hq.send(east)
	east.db.WantQuery(reports, "32|1|0")
	hq.Configure(reportDown + bySite + "[peers.east]\nowns = ['32']")
	east.Configure("[accept.hq]\ntables = ['report']\n" + bySite + "[peers.hq]\nowns = ['*', '!32']")
	hq.send(east, "UPDATE report SET total = 1 WHERE site = '32'")
	east.db.WantQuery(reports, "31|1|0", "32|1|0")
}

func TestBothWaysNeedsARule(t *testing.T) {
	t.Parallel()
	hq, east := newNode(t, testdb.SQLite, "hq"), newNode(t, testdb.SQLite, "east")
	testsite.Trust(hq.Site, east.Site)
	const accept, feed = "[accept.east]\ntables = ['*']\n", "[feeds.main]\nto = ['east']\ntables = ['*']\n"
	east.Configure(reportFeed)
	east.exec(plainReport)
	files := east.export(exportOptions{})
	hq.Configure(accept + feed)
	hq.refuses(files, report.Usage, report.BothWays, "report")
	hq.Configure(accept)
	hq.take(files)
	hq.Configure(accept + feed)
	hq.exportFails(report.Usage, report.BothWays, "report")
}

func TestAPatternSpreadsNoReports(t *testing.T) {
	t.Parallel()
	hq, east, west := reporting(t, testdb.SQLite)
	east.send(hq, codedReport, "INSERT INTO report VALUES (17, 3, '31')")
	hq.exec("CREATE TABLE unit (id integer PRIMARY KEY)")
	const down = fromProvinces + "[feeds.down]\nto = ['west']\n"
	hq.Configure(down + "tables = ['*']\n")
	west.Configure("[accept.hq]\ntables = ['*']\n")
	hq.send(west)
	// West reports nothing here, but is in one feed with east.
	hq.Configure("[accept.east]\ntables = ['report']\nsite_column = 'site'\n[feeds.down]\nto = ['east', 'west']\ntables = ['*']\n")
	hq.send(west, "INSERT INTO unit VALUES (1)")
	hq.Configure(down + "tables = ['*']\nskip = ['report']\n")
	hq.send(west)
	testkit.Equal(t, "the tables at west", strings.Join(west.db.Tables(), " "), "unit")
	hq.Configure(down + "tables = ['*', 'report']\n")
	hq.send(west)
	west.db.WantQuery(reports, "31|17|3")
}
