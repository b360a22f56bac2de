package postgresql

import (
	"testing"

	"github.com/synch4go/synch/internal/testkit"
	"github.com/synch4go/synch/internal/testsite"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/site"
)

// exportNotes returns the text of an export's notes.
func (f *fixture) exportNotes() string {
	f.Helper()
	run, err := f.hq.Export(f.Context(), site.ExportOptions{DryRun: true})
	testkit.Must(f, err)
	if len(run.Files[0].Notes) == 0 {
		return ""
	}
	return run.Files[0].Notes.Error()
}

func TestRelationThatIsNoOrdinaryTableIsNamed(t *testing.T) {
	f := newPostgresFixture(t)
	f.source.Exec(`CREATE TABLE item (id int PRIMARY KEY); CREATE MATERIALIZED VIEW total AS SELECT count(*) FROM item;
CREATE EXTENSION citext; CREATE TABLE words (id int PRIMARY KEY)`)
	execAsAdmin(t, f.source, "ALTER EXTENSION citext ADD TABLE words", "CREATE EXTENSION file_fdw; CREATE SERVER files FOREIGN DATA WRAPPER file_fdw",
		"CREATE FOREIGN TABLE remote (id int) SERVER files OPTIONS (filename '/dev/null')")
	testkit.Says(t, f.exportNotes(), "total is not replicated", "MATERIALIZED VIEW", "remote is not replicated", "FOREIGN TABLE",
		"words is not replicated", "EXTENSION citext")

	f.hq.Configure("[feeds.main]\nto = ['east']\ntables = ['item', 'total']")
	f.requireExportRefused(report.TableUnsupported, "total", "MATERIALIZED VIEW")
	f.hq.Configure(testsite.Feed + "skip = ['total', 'remote', 'words']")
	testkit.Equal(t, "notes", f.exportNotes(), "")

	f.target.Exec("CREATE MATERIALIZED VIEW item AS SELECT 1 AS id")
	f.requireImportRefused(f.exportChanges(), report.TableUnsupported, "item", "MATERIALIZED VIEW")
}

func TestUnusualStorageIsNamed(t *testing.T) {
	f := newPostgresFixture(t)
	execAsAdmin(t, f.source, "CREATE EXTENSION citext", "CREATE ACCESS METHOD columnar TYPE TABLE HANDLER heap_tableam_handler",
		"ALTER EXTENSION citext ADD ACCESS METHOD columnar") // so that it is dropped with the schema
	f.source.Exec(`CREATE TABLE log (id int PRIMARY KEY) PARTITION BY LIST (id); CREATE UNLOGGED TABLE log_all PARTITION OF log DEFAULT;
CREATE TABLE fact (id int PRIMARY KEY) USING columnar; INSERT INTO log VALUES (1); INSERT INTO fact VALUES (2)`)
	testkit.Says(t, f.exportNotes(), "log has the storage engine UNLOGGED", "fact has the storage engine columnar")
	f.sendChanges()
	f.target.WantQuery("TABLE log UNION ALL TABLE fact", "1", "2")

	f.source.Exec("ALTER TABLE log_all SET LOGGED; ALTER TABLE fact SET ACCESS METHOD heap")
	testkit.Equal(t, "notes", f.exportNotes(), "")
}

func TestInheritedRowsAreNotOmittedSilently(t *testing.T) {
	f := newPostgresFixture(t)
	f.source.Exec("CREATE TABLE item (id int PRIMARY KEY); CREATE TABLE book (PRIMARY KEY (id)) INHERITS (item); INSERT INTO book VALUES (1)")
	f.hq.Configure("[feeds.main]\nto = ['east']\ntables = ['item']")
	testkit.Says(t, f.exportNotes(), "book inherits from item")

	f.hq.Configure(testsite.Feed)
	testkit.Equal(t, "notes", f.exportNotes(), "")
	testsite.WantNote(t, f.sendChanges(), report.NotCarried, "book", "INHERITS (item)")
	f.target.Want("book", "1")
}
