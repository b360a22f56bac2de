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
	"github.com/synch4go/synch/rules"
)

const backupFeed = "[feeds.backup]\nto = ['hq']\ntables = ['*']\n"

// restoreInto points the site at an empty database, and imports its backup bundles.
func (n *node) restoreInto(e *testdb.Engine, settings string, bundles []string) {
	n.t.Helper()
	n.db = e.New(n.t)
	directory := n.Dir
	n.Site = testsite.New(n.t, n.name, n.db.URL)
	for _, name := range []string{"keys", "peers", "state"} {
		testkit.Must(n.t, os.RemoveAll(filepath.Join(n.Dir, name)))
		testkit.Must(n.t, os.Rename(filepath.Join(directory, name), filepath.Join(n.Dir, name)))
	}
	n.Configure(settings)
	_, err := n.tryImport(importOptions{Restore: true}, bundles...)
	testkit.Must(n.t, err)
}

func TestRestoreKeepsOrigins(t *testing.T) {
	testdb.EachAtOnce(t, func(t *testing.T, e *testdb.Engine) {
		for _, target := range []*testdb.Engine{testdb.SQLite, testdb.Postgres, testdb.MariaDB} {
			sites := star(t, e, "east")
			hq, east := sites[0], sites[1]
			settings := newerWith("east") + backupFeed
			hq.Configure(settings)
			for _, n := range sites {
				n.exec("ALTER TABLE contact ADD price decimal(30, 2) DEFAULT 1.5", "ALTER TABLE contact ADD flag boolean DEFAULT true")
			}
			insert := strings.NewReplacer("contact VALUES", "contact (id, name, stamp) VALUES").Replace
			east.send(hq, insert(put(1, "east", 0)), insert(put(2, "east", 0)), insert(put(3, "east", 0)), insert(put(4, "east", 0)))
			bundles := paths(hq.export(exportOptions{}, "hq"))
			east.send(hq, insert(put(1, "same stamp", 0)), insert(put(5, "east", 0)))
			hq.exec(drop(2), insert(put(3, "edited", 1)), insert(put(6, "hq", 1)))
			bundles = append(bundles, paths(hq.export(exportOptions{}, "hq"))...)

			east.exec(drop(1), drop(4))
			hq.restoreInto(target, settings, bundles)
			_, err := hq.tryImport(importOptions{Adopt: rules.Prune}, paths(east.export(exportOptions{Full: true}))...)
			testkit.Must(t, err)
			hq.db.WantQuery(contacts, "3|edited", "5|east", "6|hq")
			allHave(sites, "3|edited", "5|east", "6|hq")
		}
	})
}

func TestOnlyTheSiteItselfGetsOrigins(t *testing.T) {
	t.Parallel()
	sites := star(t, testdb.SQLite, "east")
	hq, east := sites[0], sites[1]
	settings := strings.Replace(newerWith("east"), "to = ['east']", "to = ['east', 'hq']", 1)
	hq.Configure(settings)
	var bundles []string
	for id := range 2 {
		east.send(hq, put(id, "east", 0))
		hq.exec(put(id+10, "hq", 0))
		files := hq.export(exportOptions{Audit: true})
		east.take(files)
		for _, file := range files {
			if file.Receiver == "hq" {
				bundles = append(bundles, file.Path)
			} else {
				testkit.Equal(t, "the number of tables for east", len(file.Tables), 1)
			}
		}
	}
	east.exec(drop(0))
	hq.restoreInto(testdb.SQLite, settings, bundles[:3])
	_, err := hq.tryImport(importOptions{Restore: true}, bundles[3])
	testkit.Must(t, err)
	_, err = hq.tryImport(importOptions{Adopt: rules.Prune}, paths(east.export(exportOptions{Full: true}))...)
	testkit.Must(t, err)
	allHave(sites, "1|east", "10|hq", "11|hq")
}

// A row that the backup omits must not count as deleted after the restore.
func TestBackupOmitsTheOriginsOfFilteredRows(t *testing.T) {
	t.Parallel()
	sites := star(t, testdb.SQLite, "east")
	hq, east := sites[0], sites[1]
	east.send(hq, put(1, "east", 0), put(2, "east", 0))
	hq.Configure(newerWith("east") + backupFeed + "table.contact.route = 'name'\n")
	testsite.WantNote(t, hq.export(exportOptions{DryRun: true}, "hq")[0], report.OriginsSkipped, "contact")
	settings := newerWith("east") + backupFeed + "table.contact.where = 'id > 1'\n"
	hq.Configure(settings)
	hq.restoreInto(testdb.SQLite, settings, paths(hq.export(exportOptions{}, "hq")))
	hq.take(east.export(exportOptions{Full: true}))
	allHave(sites, "1|east", "2|east")
}

func TestRestoreKeepsTheSendersOfTables(t *testing.T) {
	t.Parallel()
	const settings = "[accept.east]\ntables = ['*']\nforward = false\n" + backupFeed + toVendor + "tables = ['*']"
	hq, east, _ := reporting(t, testdb.SQLite)
	vendor := hq.below(testdb.SQLite, "vendor", testsite.Accept)
	hq.Configure(settings)
	hq.exec(unitTable)
	east.send(hq, plainReport, "INSERT INTO report VALUES (17, 3)")
	// The second backup is that of a restored database.
	for _, target := range []*testdb.Engine{testdb.MariaDB, testdb.Postgres} {
		hq.restoreInto(target, settings, paths(hq.export(exportOptions{Full: true}, "hq")))
		hq.send(vendor)
		testkit.Equal(t, "the tables at vendor", strings.Join(vendor.db.Tables(), " "), "unit")
	}
	east.exec("INSERT INTO report VALUES (18, 4)")
	hq.take(east.export(exportOptions{Full: true}))
	hq.db.Want("report", "17|3", "18|4")
}

func TestRestoreKeepsOriginsAcrossRenames(t *testing.T) {
	testdb.EachAtOnce(t, func(t *testing.T, e *testdb.Engine) {
		sites := star(t, e, "east")
		hq, east := sites[0], sites[1]
		east.send(hq, put(1, "east", 0), put(2, "east", 0))
		var bundles []string
		exportBackup := func(settings string) {
			hq.Configure(settings)
			_, err := hq.Check(t.Context())
			testkit.Must(t, err)
			bundles = append(bundles, paths(hq.export(exportOptions{}, "hq"))...)
		}
		exportBackup(newerWith("east") + backupFeed)

		const renamedKey = "table.contact.column_was.code = 'id'\n"
		east.Configure(newerWith("hq") + renamedKey)
		east.send(hq, "ALTER TABLE contact RENAME COLUMN id TO code")
		exportBackup(newerWith("east") + backupFeed + renamedKey)

		rename := strings.NewReplacer("contact", "person").Replace
		const renamedTable = "table.person.was = 'contact'\n"
		east.Configure(rename(newerWith("hq")) + renamedTable)
		hq.Configure(rename(newerWith("east")))
		east.send(hq, "ALTER TABLE contact RENAME TO person")
		settings := rename(newerWith("east")) + backupFeed + renamedTable
		exportBackup(settings)

		hq.restoreInto(e, settings, bundles)
		east.exec("DELETE FROM person WHERE code = 1")
		_, err := hq.tryImport(importOptions{Adopt: rules.Prune}, paths(east.export(exportOptions{Full: true}))...)
		testkit.Must(t, err)
		hq.db.WantQuery("SELECT code FROM person", "2")
	})
}
