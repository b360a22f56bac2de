package exact

import (
	"fmt"
	"testing"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/ext/fts5"
	"github.com/ncruces/go-sqlite3/ext/rtree"

	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/internal/testkit"
	"github.com/synch4go/synch/internal/testsite"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/site"
)

// queryWithModules runs a script and then a query for one value, as an application that has the modules does.
func queryWithModules(t *testing.T, db *testdb.DB, script, query string) string {
	t.Helper()
	conn, err := sqlite3.Open(db.URL[len("sqlite:"):])
	testkit.Must(t, err)
	defer conn.Close() //nolint:errcheck
	testkit.Must(t, fts5.Register(conn))
	testkit.Must(t, rtree.Register(conn))
	testkit.Must(t, conn.Exec(script))
	row, _, err := conn.Prepare(query)
	testkit.Must(t, err)
	defer row.Close() //nolint:errcheck
	row.Step()
	testkit.Must(t, row.Err())
	return row.ColumnText(0)
}

// declareVirtualTable adds the entry that CREATE VIRTUAL TABLE leaves in the schema, for a module that the driver lacks.
func declareVirtualTable(t *testing.T, db *testdb.DB, name, module string) {
	t.Helper()
	queryWithModules(t, db, fmt.Sprintf(`PRAGMA writable_schema = ON;
INSERT INTO sqlite_schema VALUES ('table', '%[1]s', '%[1]s', 0, 'CREATE VIRTUAL TABLE %[1]s USING %[2]s(body)')`, name, module), "SELECT 1")
}

func TestShadowTablesAreNotReplicated(t *testing.T) {
	t.Parallel()
	p := newPair(t, testdb.SQLite, testdb.SQLite)
	queryWithModules(t, p.source, `CREATE VIRTUAL TABLE note USING fts5(body); INSERT INTO note VALUES ('gamma');
CREATE TABLE note_tag (id integer PRIMARY KEY); CREATE VIRTUAL TABLE "a using b" USING "RTree"(id, x, y);
CREATE TABLE post_content (id integer PRIMARY KEY, body); CREATE VIRTUAL TABLE post USING fts5(body, content = post_content);
CREATE TABLE old_segments (id integer PRIMARY KEY); CREATE TABLE old_price (id integer PRIMARY KEY);
CREATE TABLE vector_chunks (id integer PRIMARY KEY)`, "SELECT 1")
	declareVirtualTable(t, p.source, "old", "fts4")
	declareVirtualTable(t, p.source, "vector", "vec0")
	queryWithModules(t, p.target, "CREATE VIRTUAL TABLE note USING fts5(body); INSERT INTO note VALUES ('alpha'), ('beta')", "SELECT 1")

	file := p.exportWithNotes()
	testkit.Says(t, file.Notes.Error(), "a using b_node", "USING rtree", "note_config, note_content, note_data", "old_segments", "USING vec0", "vector_chunks")
	var imported []string
	for _, table := range p.east.MustImport(file.Path)[0].Tables {
		imported = append(imported, table.Name)
	}
	testkit.Equal(t, "the imported tables", fmt.Sprint(imported), "[note_tag old_price post_content]")
	found := queryWithModules(t, p.target, "INSERT INTO note (note) VALUES ('integrity-check')", "SELECT body FROM note WHERE note MATCH 'beta'")
	testkit.Equal(t, "the search result", found, "beta")

	p.hq.Configure(testsite.Feed + "skip = ['note', 'a using b', 'post', 'old', 'vector']")
	testkit.Equal(t, "the number of notes", len(p.exportWithNotes().Notes), 0)
	for table, code := range map[string]report.Code{"note": report.TableUnsupported, "vector_chunks": report.ShadowTable} {
		p.hq.Configure("[feeds.main]\nto = ['east']\ntables = ['" + table + "']")
		_, err := p.hq.Export(t.Context(), site.ExportOptions{})
		testsite.WantFault(t, err, report.Refused, code, table)
	}
}

func TestPatternThatMatchesOnlyAVirtualTableNamesIt(t *testing.T) {
	t.Parallel()
	p := newPair(t, testdb.SQLite, testdb.SQLite)
	queryWithModules(t, p.source, "CREATE VIRTUAL TABLE note USING fts5(body)", "SELECT 1")
	_, err := p.hq.Export(t.Context(), site.ExportOptions{})
	testsite.WantFault(t, err, report.Usage, report.UnknownTable)
	testkit.Says(t, err.Error(), "note cannot be replicated", "fts5")
}

func TestShadowTablesAreNotWritten(t *testing.T) {
	t.Parallel()
	p := newPair(t, testdb.SQLite, testdb.SQLite)
	p.source.Exec("CREATE TABLE old_stat (id integer PRIMARY KEY); INSERT INTO old_stat VALUES (1)")
	p.target.Exec("CREATE TABLE old_stat (id integer PRIMARY KEY)")
	declareVirtualTable(t, p.target, "old", "fts4")
	paths := p.hq.MustExport(site.ExportOptions{})
	_, err := p.east.TryImport(paths...)
	testsite.WantFault(t, err, report.Refused, report.ShadowTable, "old_stat", "into")
	p.east.Configure(testsite.Accept + "table.old_stat.into = 'statistic'")
	p.east.MustImport(paths...)
	p.target.Want("statistic", "1")
	p.target.Want("old_stat")
}

const createPost = "CREATE TABLE post (id integer PRIMARY KEY, body text);"

func TestTriggersWriteToVirtualTables(t *testing.T) {
	t.Parallel()
	p := newPair(t, testdb.SQLite, testdb.SQLite)
	queryWithModules(t, p.target, createPost+`CREATE VIRTUAL TABLE finder USING fts5(body, content = post, content_rowid = id);
CREATE VIRTUAL TABLE box USING rtree(id, low, high);
CREATE TRIGGER post_new AFTER INSERT ON post BEGIN
  INSERT INTO finder (rowid, body) VALUES (new.id, new.body); INSERT INTO box VALUES (new.id, 1, 2);
END`, "SELECT 1")
	p.sendChanges(createPost, "INSERT INTO post VALUES (7, 'hello')")
	found := queryWithModules(t, p.target, "INSERT INTO finder (finder) VALUES ('integrity-check')",
		"SELECT box.id FROM finder JOIN box ON box.id = finder.rowid WHERE finder MATCH 'hello'")
	testkit.Equal(t, "the search result", found, "7")
}

func TestMissingExtensionIsRefused(t *testing.T) {
	t.Parallel()
	for missing, c := range map[string]struct{ create, drop string }{
		"fts4":       {"CREATE TRIGGER extra AFTER INSERT ON post BEGIN INSERT INTO old VALUES (new.body); END", "DROP TRIGGER extra"},
		"app_notify": {"CREATE TRIGGER extra AFTER INSERT ON post BEGIN SELECT app_notify(new.id); END", "DROP TRIGGER extra"},
		"pinyin": {`CREATE INDEX extra ON post (body COLLATE nocase); PRAGMA writable_schema = ON;
UPDATE sqlite_schema SET sql = replace(sql, 'nocase', 'pinyin') WHERE name = 'extra'`, "DROP INDEX extra"},
	} {
		p := newPair(t, testdb.SQLite, testdb.SQLite)
		p.source.Exec(createPost, "INSERT INTO post VALUES (1, 'hello')")
		queryWithModules(t, p.target, createPost+c.create, "SELECT 1")
		declareVirtualTable(t, p.target, "old", "fts4")
		paths := p.hq.MustExport(site.ExportOptions{})
		_, err := p.east.TryImport(paths...)
		testsite.WantFault(t, err, report.Refused, report.ExtensionMissing, missing, "Drop the trigger or index")
		p.target.Want("post")
		p.target.Exec(c.drop)
		p.east.MustImport(paths...)
		p.target.Want("post", "1|hello")
	}
}

func TestUTF16(t *testing.T) {
	t.Parallel()
	const createTag = "CREATE TABLE tag (k text PRIMARY KEY, body text, other);"
	for _, encoding := range []string{"UTF-16le", "UTF-16be"} {
		p := newPair(t, testdb.SQLite, testdb.SQLite)
		for _, db := range []*testdb.DB{p.source, p.target} {
			db.Exec("PRAGMA encoding = '" + encoding + "';" + createTag)
			db.WantQuery("PRAGMA encoding", encoding)
		}
		for _, change := range []string{
			`INSERT INTO tag VALUES ('a' || char(0) || '财', '😀', 1.0), (char(65279) || 'b', '', x'00ff'),
('large', replace(hex(zeroblob(1050000)), '0', '财'), randomblob(4200000))`,
			"UPDATE tag SET body = body || '!'",
		} {
			p.sendChanges(change)
			p.requireEqual("SELECT hex(CAST(k AS BLOB)), hex(CAST(body AS BLOB)), quote(other) FROM tag")
		}
		// D8D8 is an unpaired surrogate in both byte orders.
		for _, text := range []string{"x'D8D84E4E'", "x'FFFF'"} {
			p.source.Exec("DELETE FROM tag WHERE other = 2; INSERT INTO tag VALUES (CAST(" + text + " AS TEXT), '', 2)")
			p.requireRefusal("value.charset", "tag.k")
		}
		p.sendChanges("DELETE FROM tag WHERE other = 2; UPDATE tag SET other = 3")
		p.requireEqual("SELECT hex(CAST(k AS BLOB)), other FROM tag")
	}
}
