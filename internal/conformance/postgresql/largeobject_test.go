package postgresql

import (
	"crypto/md5"
	"fmt"
	"strconv"
	"testing"

	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/internal/testkit"
	"github.com/synch4go/synch/internal/testsite"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/site"
)

const (
	createDocuments = `CREATE TABLE doc (id int PRIMARY KEY, changed date DEFAULT '2020-01-01', body oid);
INSERT INTO doc (id, body) VALUES (1, lo_from_bytea(0, 'contract')), (2, lo_from_bytea(0, '')), (3, NULL)`
	// The sizes are on and around the limits of a prefix, a chunk and an inline value.
	insertLongDocuments = `INSERT INTO doc (id, body) SELECT size, lo_from_bytea(0, convert_to(left(repeat(md5(size::text) || '.', 160000), size), 'UTF8'))
FROM unnest('{262143, 262144, 1048576, 1310720, 4194304, 5000000}'::int[]) size`
	readDocuments = "SELECT id, md5(lo_get(body)) FROM doc"
)

func (f *fixture) requireObjectCount(expected int) {
	f.Helper()
	f.target.WantQuery("SELECT count(*) FROM pg_largeobject_metadata", strconv.Itoa(expected))
}

func TestLargeObjectContentIsReplicated(t *testing.T) {
	f := newPostgresFixture(t)
	f.hq.Configure(buildFeed("doc", "timestamp = 'changed'"))
	f.sendChanges(createDocuments, insertLongDocuments, "INSERT INTO doc VALUES (4, '2021-01-01', NULL)")
	f.requireEqualRows(readDocuments)
	f.requireNoChanges()

	file := f.sendChanges("SELECT lo_put(body, 0, 'C') FROM doc WHERE id = 1", "SELECT lo_put(body, 4999999, '!') FROM doc WHERE id = 5000000",
		"SELECT lo_put(body, 1048576, '!') FROM doc WHERE id = 1048576", "DELETE FROM doc WHERE id = 262144")
	testkit.Equal(t, "updated rows", file.Tables[0].Updated, 3)
	f.requireEqualRows(readDocuments)
	f.requireObjectCount(7)

	references := f.target.Query("SELECT body::int8 FROM doc")
	file = f.east.MustImport(f.hq.MustExport(site.ExportOptions{Full: true})...)[0]
	testkit.Equal(t, "unchanged rows", file.Tables[0].Unchanged, 9)
	f.target.WantQuery("SELECT body::int8 FROM doc", references...)
	f.requireObjectCount(7)

	f.requireAudit(report.Matches)
	f.target.Exec("SELECT lo_put(body, 4000000, '?') FROM doc WHERE id = 5000000")
	f.requireAudit(report.Differs)
}

func TestLargeObjectIsBinaryOnEveryEngine(t *testing.T) {
	testdb.EachAtOnce(t, func(t *testing.T, e *testdb.Engine) {
		f := newFixture(t, testdb.Postgres.New(t), e.New(t))
		if e == testdb.Postgres {
			f.target.Exec("CREATE TABLE doc (id int PRIMARY KEY, changed date, body bytea)")
		}
		f.sendChanges(createDocuments, "INSERT INTO doc (id, body) VALUES (4, lo_from_bytea(0, repeat('x', 5000000)::bytea))")
		var digests []string
		for _, row := range f.target.Values("SELECT id, body FROM doc WHERE body IS NOT NULL") {
			digests = append(digests, fmt.Sprintf("%v|%x", row[0], md5.Sum(fmt.Appendf(nil, "%s", row[1]))))
		}
		f.source.WantQuery(readDocuments+" WHERE body IS NOT NULL", digests...)
		f.requireAudit(report.Matches)
	})
}

func TestBinaryBecomesLargeObjectUnderManagingTrigger(t *testing.T) {
	t.Parallel()
	f := newFixture(t, testdb.SQLite.New(t), testdb.Postgres.New(t))
	f.target.Exec(`CREATE EXTENSION lo; CREATE TABLE doc (id int PRIMARY KEY, body lo);
CREATE TRIGGER manage BEFORE UPDATE OR DELETE ON doc FOR EACH ROW EXECUTE FUNCTION lo_manage(body)`)
	f.sendChanges("CREATE TABLE doc (id INTEGER PRIMARY KEY, body BLOB); INSERT INTO doc VALUES (1, x'61'), (2, x'62')")
	f.sendChanges("UPDATE doc SET body = x'63' WHERE id = 1; DELETE FROM doc WHERE id = 2")
	f.target.WantQuery("SELECT id, encode(lo_get(body), 'hex') FROM doc", "1|63")
	f.requireObjectCount(1)
}

func TestRefusalAndDryRunLeaveNoLargeObject(t *testing.T) {
	f := newPostgresFixture(t)
	f.target.Exec("CREATE TABLE doc (id int PRIMARY KEY CHECK (id < 9), changed date, body oid)")
	path := f.exportChanges(createDocuments)
	_, err := f.east.Import(t.Context(), site.ImportOptions{Paths: []string{path}, DryRun: true})
	testkit.Must(t, err)
	f.requireObjectCount(0)
	f.east.MustImport(path)
	f.requireImportRefused(f.exportChanges("UPDATE doc SET id = 9 WHERE id = 1"), report.RowRejected, "id=9")
	f.requireObjectCount(2)
}

func TestImportUnlinksOnlyItsOwnUnreferencedObjects(t *testing.T) {
	f := newPostgresFixture(t)
	f.target.Exec(`CREATE TABLE doc (id int PRIMARY KEY, changed date, body oid); CREATE TABLE history (body oid);
INSERT INTO doc VALUES (1, NULL, lo_from_bytea(777, 'own'))`)
	f.sendChanges(createDocuments)
	f.target.Exec("INSERT INTO history SELECT body FROM doc WHERE id = 1")
	f.sendChanges("DELETE FROM doc WHERE id = 1")
	f.target.WantQuery("SELECT encode(lo_get(777), 'escape'), encode(lo_get(body), 'escape') FROM history", "own|contract")

	f.target.Exec("DELETE FROM history")
	f.sendChanges("DELETE FROM doc WHERE id = 2")
	f.target.WantQuery("SELECT oid::int8 FROM pg_largeobject_metadata", "777")
}

func TestObjectStaysWhileAnUnreadableColumnMayReferToIt(t *testing.T) {
	f := newPostgresFixture(t)
	f.sendChanges(createDocuments)
	execAsAdmin(t, f.target, "CREATE TABLE history AS SELECT body FROM doc WHERE id = 1")
	f.sendChanges("DELETE FROM doc WHERE id < 3")
	f.requireObjectCount(2)

	execAsAdmin(t, f.target, "GRANT SELECT ON history TO PUBLIC")
	f.sendChanges("DELETE FROM doc")
	f.target.WantQuery("SELECT encode(lo_get(body), 'escape') FROM history", "contract")
	f.requireObjectCount(1)
}

func TestReadersOfTableCanReadItsLargeObjects(t *testing.T) {
	f := newPostgresFixture(t)
	reader := f.source.Query("SELECT current_user::text")[0]
	f.target.Exec("CREATE TABLE doc (id int PRIMARY KEY, changed date, body oid); GRANT SELECT ON doc TO " + reader)
	f.sendChanges(createDocuments)
	execAsAdmin(t, f.target, "SET LOCAL ROLE "+reader+"; SELECT lo_get(body) FROM doc")
	_, err := f.target.Admin.Exec("SET LOCAL ROLE " + reader + "; SELECT lo_put(body, 0, 'x') FROM doc")
	testkit.Says(t, fmt.Sprint(err), "permission denied for large object")
}

func TestOIDThatIsNoLargeObject(t *testing.T) {
	f := newPostgresFixture(t)
	f.sendChanges(createDocuments, "INSERT INTO doc (id, body) VALUES (4, 0), (5, 25)")
	f.target.WantQuery("SELECT body::int8 FROM doc WHERE id > 3", "0", "25")
	f.requireAudit(report.Matches)

	f.sendChanges("DELETE FROM doc WHERE id < 3")
	path := f.exportChanges("UPDATE doc SET body = 4000000000 WHERE id = 5")
	f.requireImportRefused(path, report.NoLargeObject, "doc.body", "id=5", "4000000000")
	f.east.Configure(testsite.Accept + "[accept.hq.table.doc]\ntypes.body = 'int64'")
	f.east.MustImport(path)
	f.requireEqualRows("SELECT id, body::int8 FROM doc")
}

func TestNumberMustNotReferToReceiversObject(t *testing.T) {
	f := newPostgresFixture(t)
	f.target.Exec("CREATE TABLE doc (id int PRIMARY KEY, body oid); SELECT lo_create(777)")
	path := f.exportChanges("CREATE TABLE doc (id int PRIMARY KEY, body bigint); INSERT INTO doc VALUES (1, 5), (2, 777)")
	f.requireImportRefused(path, report.RowRejected, "doc.body", "id=2", "would refer to a large object")
	f.target.Exec("ALTER TABLE doc ALTER body TYPE bigint")
	f.east.MustImport(path)
	f.target.Want("doc", "1|5", "2|777")
}

func TestOIDInKeyIsNumber(t *testing.T) {
	f := newPostgresFixture(t)
	f.hq.Configure(buildFeed("declared", "key = ['id']"))
	f.target.Exec("CREATE TABLE declared (id oid, n int)")
	f.sendChanges(`CREATE TABLE parent (id oid PRIMARY KEY); CREATE TABLE child (id int PRIMARY KEY, parent oid REFERENCES parent);
CREATE TABLE declared (id oid, n int); INSERT INTO parent VALUES (4000000000);
INSERT INTO child VALUES (1, 4000000000); INSERT INTO declared VALUES (4000000001, 1), (4000000002, 1)`)
	f.sendChanges("INSERT INTO child VALUES (2, 4000000000); DELETE FROM declared WHERE id = 4000000002; UPDATE declared SET n = 2")
	for _, table := range []string{"parent", "child", "declared"} {
		f.target.Want(table, f.source.Rows(table)...)
	}
	f.source.Exec("INSERT INTO parent VALUES (lo_from_bytea(555, 'a'))")
	f.requireExportRefused(report.EmbeddedLargeObject, "parent.id", "555")
}
