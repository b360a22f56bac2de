package hierarchy

import (
	"strings"
	"testing"

	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/internal/testkit"
	"github.com/synch4go/synch/internal/testsite"
	"github.com/synch4go/synch/report"
)

const (
	toVendor  = "[feeds.out]\nto = ['vendor']\n"
	unitTable = "CREATE TABLE unit (id integer PRIMARY KEY)"
)

func TestPatternDoesNotSelectReports(t *testing.T) {
	testdb.EachAtOnce(t, func(t *testing.T, e *testdb.Engine) {
		hq, east, _ := reporting(t, e)
		vendor := hq.below(testdb.SQLite, "vendor", testsite.Accept)
		hq.Configure(toVendor + "tables = ['*']\nskip = ['plan']")
		hq.send(vendor, unitTable, ownedReport, "INSERT INTO report VALUES ('hq', 1, 0)",
			"CREATE TABLE plan (table_name varchar(20))", "INSERT INTO plan VALUES ('rep*')")
		hq.Configure(fromProvinces)
		east.send(hq, codedReport, "INSERT INTO report VALUES (17, 3, '31')")
		for _, settings := range []string{
			fromProvinces + toVendor + "tables = ['*']\nskip = ['plan']",
			fromProvinces + toVendor + "tables = ['unit']\ntables_from = 'plan'",
			fromProvinces + toVendor + "tables = ['unit', 'r*']\ntable.report.referenced = true",
			// The rows stay when the accept section goes.
			toVendor + "tables = ['*']\nskip = ['plan']",
		} {
			hq.Configure(settings)
			files := hq.export(exportOptions{Full: true})
			testsite.WantNote(t, files[0], report.ReportsSkipped, "report", "name it in tables")
			vendor.take(files)
			vendor.db.WantQuery(reports, "hq|1|0")
		}
		hq.Configure(fromProvinces + toVendor + "tables = ['u*', 'report']")
		hq.send(vendor)
		vendor.db.WantQuery(reports, "hq|1|0", "31|17|3")
	})
}

func TestPatternDoesNotSelectAReportWithoutSiteColumn(t *testing.T) {
	t.Parallel()
	const (
		byName     = "[accept.east]\ntables = ['report']\n"
		everything = toVendor + "tables = ['*']"
	)
	hq, east, _ := reporting(t, testdb.SQLite)
	vendor := hq.below(testdb.SQLite, "vendor", testsite.Accept)
	hq.Configure(byName)
	hq.exec(unitTable)
	east.send(hq, plainReport, "INSERT INTO report VALUES (17, 3)")
	requireSkipped := func(accept string) {
		hq.Configure(accept + everything)
		files := hq.export(exportOptions{Full: true})
		testsite.WantNote(t, files[0], report.ReportsSkipped, "report")
		vendor.take(files)
		testkit.Equal(t, "the tables at vendor", strings.Join(vendor.db.Tables(), " "), "unit")
	}
	requireSkipped(byName)
	requireSkipped("[accept.east]\ntables = ['rep*']\n")
	requireSkipped("")
	// A database that was restored from bundles has no claims.
	hq.exec("DROP TABLE synch_ledger")
	requireSkipped(byName)

	hq.Configure(byName + toVendor + "tables = ['*', 'report']")
	hq.send(vendor)
	vendor.db.Want("report", "17|3")
}

func TestPatternForwardsTheTablesOfAMirroredSender(t *testing.T) {
	t.Parallel()
	hq, east, _ := reporting(t, testdb.SQLite)
	vendor := hq.below(testdb.SQLite, "vendor", testsite.Accept)
	hq.Configure("[accept.east]\ntables = ['*']\n" + toVendor + "tables = ['*']")
	east.send(hq, plainReport, "INSERT INTO report VALUES (17, 3)")
	hq.send(vendor)
	vendor.db.Want("report", "17|3")
}

func TestFeedThatNeedsReportsMustNameThem(t *testing.T) {
	t.Parallel()
	hq, _, _ := reported(t, testdb.SQLite)
	vendor := hq.below(testdb.SQLite, "vendor", testsite.Accept)
	hq.exec("CREATE TABLE remark (id integer PRIMARY KEY, site text, report integer, FOREIGN KEY (report, site) REFERENCES report (id, site))")
	for _, feed := range []string{
		toVendor + "tables = ['rep*']",
		toVendor + "tables = ['*']\ntable.remark.follow = 'report'",
		"[feeds.out]\nto = ['hq', 'vendor']\ntables = ['*']",
	} {
		hq.Configure(fromProvinces + feed)
		hq.exportFails(report.Usage, report.SpreadsReports, "report", "vendor")
		_, err := hq.Check(t.Context())
		testsite.WantFault(t, err, report.Usage, report.SpreadsReports)
	}
	hq.Configure(fromProvinces + toVendor + "tables = ['report']")
	hq.send(vendor)
	vendor.db.WantQuery(reports, "31|17|3", "51|17|5")
}

func TestBackupHasReportsAndTheRestoreDoesNotSpreadThem(t *testing.T) {
	t.Parallel()
	hq, _, _ := reported(t, testdb.SQLite)
	vendor := hq.below(testdb.SQLite, "vendor", testsite.Accept)
	hq.exec(unitTable)
	hq.Configure(fromProvinces + "[feeds.backup]\nto = ['hq']\ntables = ['*']")
	backup := paths(hq.export(exportOptions{}))
	hq.exec("DROP TABLE report", "DROP TABLE unit", "DROP TABLE synch_ledger")
	_, err := hq.tryImport(importOptions{Restore: true}, backup...)
	testkit.Must(t, err)
	hq.db.WantQuery(reports, "31|17|3", "51|17|5")
	hq.Configure(fromProvinces + toVendor + "tables = ['*']")
	hq.send(vendor)
	testkit.Equal(t, "the tables at vendor", strings.Join(vendor.db.Tables(), " "), "unit")
}

func TestPatternDoesNotSelectAPartitionOfReports(t *testing.T) {
	t.Parallel()
	hq, east, _ := reporting(t, testdb.Postgres)
	vendor := hq.below(testdb.SQLite, "vendor", testsite.Accept)
	hq.exec(unitTable, ownedReport+" PARTITION BY LIST (site)", "CREATE TABLE slice PARTITION OF report DEFAULT")
	east.send(hq, codedReport, "INSERT INTO report VALUES (17, 3, '31')")
	hq.Configure(fromProvinces + toVendor + "tables = ['unit', 's*']")
	hq.send(vendor)
	testkit.Equal(t, "the tables at vendor", strings.Join(vendor.db.Tables(), " "), "unit")
}

func TestPatternSelectsATableThatOnlyItsPeerReportsInto(t *testing.T) {
	t.Parallel()
	hq := newNode(t, testdb.SQLite, "hq")
	east := hq.below(testdb.SQLite, "east", reportFeed+testsite.Accept+bySite+"[peers.hq]\nowns = ['*', '!east']")
	hq.Configure(reportDown + bySite)
	hq.below(testdb.SQLite, "west", "")
	hq.send(east, ownedReport, "INSERT INTO report VALUES ('hq', 17, 0)")
	east.send(hq, "INSERT INTO report VALUES ('east', 17, 1)")
	hq.db.WantQuery(reports, "hq|17|0", "east|17|1")
}

func TestSenderCannotChooseTheTablesOfAFeed(t *testing.T) {
	t.Parallel()
	const (
		acceptAll = "[accept.east]\ntables = ['*']\n"
		planTable = "CREATE TABLE plan (table_name varchar(20) PRIMARY KEY)"
	)
	hq, east, _ := reporting(t, testdb.SQLite)
	vendor := hq.below(testdb.SQLite, "vendor", testsite.Accept)
	hq.Configure(acceptAll + toVendor + "tables_from = 'plan'")
	hq.exec(unitTable, planTable, "CREATE TABLE salary (id integer PRIMARY KEY)", "INSERT INTO plan VALUES ('unit')")
	east.send(hq, planTable, "INSERT INTO plan VALUES ('salary')")
	hq.exportFails(report.Usage, report.SettingsFromPeer, "plan", "east", "scripts = true")

	hq.exec("CREATE TABLE own_plan AS SELECT 'unit' AS table_name")
	hq.Configure(acceptAll + toVendor + "tables_from = 'own_plan'")
	hq.send(vendor)
	testkit.Equal(t, "the tables at vendor", strings.Join(vendor.db.Tables(), " "), "unit")
	hq.Configure(acceptAll + "scripts = true\n" + toVendor + "tables_from = 'plan'")
	hq.send(vendor)
	testkit.Equal(t, "the tables at vendor", strings.Join(vendor.db.Tables(), " "), "salary unit")
}

func TestPatternDoesNotForwardASubordinateThatIsAcceptedByWildcard(t *testing.T) {
	t.Parallel()
	const (
		fromEast   = "[accept.east]\ntables = ['*']\n"
		everything = toVendor + "tables = ['*']"
	)
	hq, east, _ := reporting(t, testdb.SQLite)
	vendor := hq.below(testdb.SQLite, "vendor", testsite.Accept)
	hq.Configure(fromEast)
	east.send(hq, plainReport, "INSERT INTO report VALUES (17, 3)")
	requireRefusal := func(accept string) {
		t.Helper()
		hq.Configure(accept + everything)
		hq.exportFails(report.Usage, report.AmbiguousForward, "report", "east", "vendor", "forward = false")
	}
	requireRefusal(fromEast + "[accept.west]\ntables = ['*']\n")
	requireRefusal("[groups]\nprovinces = ['east']\n[accept.provinces]\ntables = ['*']\n")
	hq.exec(unitTable)
	requireRefusal(fromEast)

	hq.Configure(fromEast + "forward = false\n" + everything)
	files := hq.export(exportOptions{})
	testsite.WantNote(t, files[0], report.ReportsSkipped, "report")
	vendor.take(files)
	testkit.Equal(t, "the tables at vendor", strings.Join(vendor.db.Tables(), " "), "unit")

	hq.Configure("[accept.east]\ntables = ['report']\nforward = true\n" + everything)
	hq.send(vendor)
	vendor.db.Want("report", "17|3")
}

func TestPatternDoesNotSelectARenamedReport(t *testing.T) {
	testdb.EachAtOnce(t, func(t *testing.T, e *testdb.Engine) {
		hq, _, _ := reported(t, e)
		vendor := hq.below(testdb.SQLite, "vendor", testsite.Accept)
		hq.exec(unitTable, "ALTER TABLE report RENAME TO archive")
		hq.Configure(fromProvinces + toVendor + "tables = ['*']")
		hq.exportFails(report.Usage, report.RenamedReports, "report", "archive", "vendor")
		hq.Configure(fromProvinces + toVendor + "tables = ['*']\nskip = ['archive']")
		hq.send(vendor)
		// A dropped table does not block the feed.
		hq.Configure(fromProvinces + toVendor + "tables = ['*']")
		hq.send(vendor, "DROP TABLE archive")
		testkit.Equal(t, "the tables at vendor", strings.Join(vendor.db.Tables(), " "), "unit")
	})
}
