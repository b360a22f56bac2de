package hierarchy

import (
	"fmt"
	"strings"
	"testing"

	"github.com/synch4go/synch/bundle"
	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/internal/testkit"
	"github.com/synch4go/synch/internal/testsite"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/rules"
)

const (
	fromProvinces = `[groups]
provinces = ['east', 'west']
[peers]
east.owns = ['31', '31*']
west.owns = ['51']
[accept.provinces]
tables = ['report*']
site_column = 'site'
`
	reportFeed  = "[feeds.up]\nto = ['hq']\ntables = ['*']\n"
	plainReport = "CREATE TABLE report (id integer PRIMARY KEY, total integer)"
	codedReport = "CREATE TABLE report (id integer PRIMARY KEY, total integer, site varchar(10))"
	reports     = "SELECT site, id, total FROM report"
)

// reporting returns hq and two provinces, of which east has hq's engine.
func reporting(t *testing.T, e *testdb.Engine) (hq, east, west *node) {
	hq = newNode(t, e, "hq")
	hq.Configure(fromProvinces)
	return hq, hq.below(e, "east", reportFeed), hq.below(testdb.SQLite, "west", reportFeed)
}

// reported is reporting after both have sent a row 17. East has the site column, and west has not.
func reported(t *testing.T, e *testdb.Engine) (hq, east, west *node) {
	hq, east, west = reporting(t, e)
	west.send(hq, plainReport, "INSERT INTO report VALUES (17, 5)")
	east.send(hq, codedReport, "INSERT INTO report VALUES (17, 3, '31')")
	return hq, east, west
}

func TestSiteColumnJoinsEveryKey(t *testing.T) {
	testdb.EachAtOnce(t, func(t *testing.T, e *testdb.Engine) {
		hq, east, west := reporting(t, e)
		for _, n := range []*node{east, west} {
			n.send(hq, "CREATE TABLE report (id integer PRIMARY KEY, total integer UNIQUE)",
				"CREATE TABLE report_line (id integer PRIMARY KEY, report_id integer, FOREIGN KEY (report_id) REFERENCES report (id))",
				"INSERT INTO report VALUES (17, 1), (18, 2); INSERT INTO report_line VALUES (1, 17)")
		}
		east.send(hq, "DELETE FROM report_line; DELETE FROM report WHERE id = 17; UPDATE report SET total = 1")
		hq.db.WantQuery(reports, "31|18|1", "51|17|1", "51|18|2")
		hq.db.WantQuery("SELECT site, id FROM report_line", "51|1")
		for _, broken := range []string{"report (site, id, total) VALUES ('51', 19, 1)", "report_line (site, id, report_id) VALUES ('31', 2, 17)"} {
			if _, err := hq.db.SQL.Exec("INSERT INTO " + broken); err == nil {
				t.Fatal("no constraint stopped: ", broken)
			}
		}
	})
}

func TestExistingTableNeedsTheSiteInItsKeys(t *testing.T) {
	testdb.EachAtOnce(t, func(t *testing.T, e *testdb.Engine) {
		hq, _, west := reporting(t, e)
		west.exec(plainReport, "INSERT INTO report VALUES (17, 5)", "CREATE TABLE report_line (id integer PRIMARY KEY, report_id integer)")
		files := west.export(exportOptions{})
		const columns = "CREATE TABLE report (id integer, total integer, site varchar(10), "
		for definition, what := range map[string]string{
			plainReport:                   "PRIMARY KEY",
			columns + "PRIMARY KEY (id))": "PRIMARY KEY (id)",
			columns + "PRIMARY KEY (site, id), UNIQUE (total))":                    "UNIQUE (total)",
			columns + "PRIMARY KEY (id)); INSERT INTO report VALUES (17, 3, '31')": "PRIMARY KEY (id)",
		} {
			hq.exec(definition)
			hq.refuses(files, report.Refused, report.SiteNotInKey, what)
			hq.exec("DROP TABLE report")
		}
		hq.exec(columns+"PRIMARY KEY (site, id))", "INSERT INTO report VALUES (17, 3, '31')")
		hq.take(files)
		hq.db.WantQuery(reports, "31|17|3", "51|17|5")
	})
}

func TestAnothersRowsAndUnlistedTablesAreRefused(t *testing.T) {
	testdb.EachAtOnce(t, func(t *testing.T, e *testdb.Engine) {
		hq, east, _ := reported(t, e)
		for _, site := range []string{"'51'", "' 31'"} {
			east.exec("UPDATE report SET total = 9, site = " + site)
			hq.refuses(east.export(exportOptions{Full: true}), report.Untrusted, report.NotOwned, "id=17")
		}
		east.exec("UPDATE report SET site = NULL")
		hq.refuses(east.export(exportOptions{Full: true}), report.Refused, "value.null", "id=17")
		// The catch-up deletes its row 17, and that of west stays.
		east.exec("DELETE FROM report")
		hq.take(east.export(exportOptions{Since: new(int64(1))}))
		hq.db.WantQuery(reports, "51|17|5")
		east.exec("INSERT INTO report VALUES (1, 1, '31')", "CREATE TABLE salary (id integer PRIMARY KEY)")
		hq.refuses(east.export(exportOptions{}), report.Untrusted, report.TableNotAccepted, "salary")
	})
}

func TestRowMovesBetweenTheSendersOwnCodes(t *testing.T) {
	testdb.EachAtOnce(t, func(t *testing.T, e *testdb.Engine) {
		hq, east, _ := reported(t, e)
		east.send(hq, "UPDATE report SET site = '3101'")
		hq.db.WantQuery(reports, "3101|17|3", "51|17|5")
	})
}

func TestNumberAsSiteColumn(t *testing.T) {
	testdb.EachAtOnce(t, func(t *testing.T, e *testdb.Engine) {
		hq, east, west := reporting(t, e)
		east.send(hq, "CREATE TABLE report (id integer PRIMARY KEY, total integer, site integer)", "INSERT INTO report VALUES (17, 3, 3101), (18, 3, 31)")
		west.send(hq, plainReport, "INSERT INTO report VALUES (17, 5), (18, 5)")
		east.send(hq, "DELETE FROM report WHERE id = 17")
		west.send(hq, "DELETE FROM report WHERE id = 18")
		hq.db.WantQuery(reports, "31|18|3", "51|17|5")
	})
}

func TestOverlappingOwnersCannotShareATable(t *testing.T) {
	t.Parallel()
	hq, _, west := reported(t, testdb.SQLite)
	hq.Configure(strings.Replace(fromProvinces, "['51']", "['3101']", 1))
	west.exec("UPDATE report SET total = 6")
	hq.refuses(west.export(exportOptions{}), report.Refused, report.TableOwned, "east/up")
}

func TestColumnsOfASharedTable(t *testing.T) {
	testdb.EachAtOnce(t, func(t *testing.T, e *testdb.Engine) {
		hq, east, west := reported(t, e)
		east.exec("ALTER TABLE report ADD COLUMN tax integer", "UPDATE report SET tax = 1")
		files := east.export(exportOptions{})
		hq.refuses(files, report.Refused, report.TableShared, "tax")
		hq.exec("ALTER TABLE report ADD COLUMN tax integer NOT NULL DEFAULT 7")
		hq.take(files)
		testsite.WantNote(t, west.send(hq, "INSERT INTO report VALUES (18, 5)"), report.OlderColumns, "tax", "west")
		hq.db.WantQuery("SELECT site, id, tax FROM report", "31|17|1", "51|17|7", "51|18|7")
		if e != testdb.SQLite {
			hq.exec("ALTER TABLE report ALTER COLUMN tax DROP DEFAULT")
			west.exec("INSERT INTO report VALUES (19, 5)")
			hq.refuses(west.export(exportOptions{}), report.Refused, report.ColumnNotSent, "tax")
		}
	})
}

func TestIntoKeepAndReplace(t *testing.T) {
	testdb.EachAtOnce(t, func(t *testing.T, e *testdb.Engine) {
		hq, east, west := reporting(t, e)
		hq.Configure(fromProvinces + "table.report = { into = 'gathered', keep = ['checked'], replace = true }")
		for _, n := range []*node{west, east} {
			n.send(hq, "CREATE TABLE report (id integer PRIMARY KEY, total integer, checked integer)", "INSERT INTO report VALUES (17, 1, 0)")
		}
		hq.exec("UPDATE gathered SET checked = 1", "INSERT INTO gathered (site, id) VALUES ('31', 1), ('51', 1)")
		east.send(hq, "UPDATE report SET total = 2")
		hq.db.WantQuery("SELECT count(*) FROM gathered", "4")
		hq.take(east.export(exportOptions{Full: true}))
		const gathered = "SELECT site, id, total, checked FROM gathered"
		after := []string{"31|17|2|1", "51|1|NULL|NULL", "51|17|1|1"}
		hq.db.WantQuery(gathered, after...)

		// The guard measures against the sender's rows, not against the table.
		var rows []string
		for id := 100; id < 400; id++ {
			rows = append(rows, fmt.Sprintf("('%s', %d)", []string{"31", "99", "99"}[id%3], id))
		}
		hq.exec("INSERT INTO gathered (site, id) VALUES " + strings.Join(rows, ", "))
		files := east.export(exportOptions{Full: true})
		hq.refuses(files, report.Refused, report.MassPrune, "100", "101")
		_, err := hq.tryImport(importOptions{AllowMassDelete: true}, paths(files)...)
		testkit.Must(t, err)
		hq.db.WantQuery(gathered+" WHERE site <> '99'", after...)
		east.exec("DELETE FROM report")
		hq.exec("INSERT INTO gathered (site, id) VALUES ('31', 1)")
		hq.take(east.export(exportOptions{Full: true}))
		hq.db.WantQuery(gathered+" WHERE site <> '99'", after[1:]...)
	})
}

func TestPruneStaysWithinTheSendersRows(t *testing.T) {
	t.Parallel()
	hq, east, _ := reported(t, testdb.SQLite)
	east.exec("UPDATE report SET id = 18")
	_, err := hq.tryImport(importOptions{Adopt: rules.Prune}, paths(east.export(exportOptions{Resync: true}))...)
	testkit.Must(t, err)
	hq.db.WantQuery(reports, "31|18|3", "51|17|5")
}

func TestAuditSeesOnlyTheSendersRows(t *testing.T) {
	testdb.EachAtOnce(t, func(t *testing.T, e *testdb.Engine) {
		hq, east, west := reported(t, e)
		for _, n := range []*node{east, west} {
			result := hq.take(n.export(exportOptions{Audit: true}))
			testkit.Equal(t, "the audit of "+n.name, result.Tables[0], report.Table{Name: "report", Rows: 1, Unchanged: 1})
		}
		hq.exec("UPDATE report SET total = 0")
		for _, n := range []*node{east, west} {
			n.MustImport(hq.refuses(n.export(exportOptions{Audit: true}), report.Refused, report.RowDiffers).Receipt)
			n.send(hq)
		}
		hq.db.WantQuery(reports, "31|17|3", "51|17|5")
	})
}

func TestRollOfAPeriod(t *testing.T) {
	t.Parallel()
	hq, east, west := reported(t, testdb.SQLite)
	roll := func(label, want string) {
		t.Helper()
		roll, err := hq.Roll(t.Context(), label)
		testkit.Must(t, err)
		senders := func(notes []*bundle.Labelled) (names []string) {
			for _, note := range notes {
				names = append(names, note.Sender)
			}
			return names
		}
		testkit.Equal(t, "reported, refused and missing", fmt.Sprint(senders(roll.Reported), senders(roll.Refused), roll.Missing), want)
	}
	march := exportOptions{Label: "2027-03"}
	roll("2027-03", "[] [] [east west]")
	testkit.Equal(t, "a bundle with no changes", hq.take(west.export(march)).Outcome, report.Applied)
	east.exec("UPDATE report SET site = '51'")
	refused := east.export(march)
	east.MustImport(hq.refuses(refused, report.Untrusted, report.NotOwned).Receipt)
	roll("2027-03", "[west] [east] []")
	east.send(hq, "UPDATE report SET site = '31'")
	hq.take(refused)
	roll("2027-03", "[east west] [] []")
	roll("2027-04", "[] [] [east west]")
}

func TestGroupsRuleYieldsToASitesOwn(t *testing.T) {
	t.Parallel()
	hq, east, west := reported(t, testdb.SQLite)
	hq.Configure(fromProvinces + "[accept.west]\ntables = ['other']")
	east.send(hq, "UPDATE report SET total = 4")
	hq.refuses(west.export(exportOptions{Full: true}), report.Untrusted, report.TableNotAccepted)
	_, err := hq.tryExport(exportOptions{}, "provinces")
	testsite.WantFault(t, err, report.Usage, report.NoFeeds)
}
