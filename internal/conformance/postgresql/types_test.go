package postgresql

import (
	"testing"
	"time"

	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/internal/testkit"
	"github.com/synch4go/synch/internal/testsite"
	"github.com/synch4go/synch/report"
)

func TestMoneyIsDecimal(t *testing.T) {
	testdb.EachAtOnce(t, func(t *testing.T, e *testdb.Engine) {
		f := newFixture(t, testdb.Postgres.New(t), e.New(t))
		f.target.Exec("CREATE TABLE item (id int PRIMARY KEY, price decimal(12,2))")
		f.sendChanges("CREATE TABLE item (id int PRIMARY KEY, price money); INSERT INTO item VALUES (1, 1234.56)")
		f.target.Want("item", "1|1234.56")
		f.requireAudit(report.Matches)
	})
}

func TestMoneyKeepsItsDefaultAndRange(t *testing.T) {
	f := newPostgresFixture(t)
	f.sendChanges("CREATE TABLE item (id int PRIMARY KEY, price money DEFAULT '-1234.5')")
	f.target.WantQuery("INSERT INTO item VALUES (1) RETURNING price::numeric::text", "-1234.50")
	f.target.Exec("CREATE TABLE total (id int PRIMARY KEY, amount money)")
	path := f.exportChanges("CREATE TABLE total (id int PRIMARY KEY, amount numeric); INSERT INTO total VALUES (1, 92233720368547758.08)")
	f.requireImportRefused(path, "value.range", "total.amount", "id=1")
}

func TestSourceRefusesValueThatItsTextDoesNotDescribe(t *testing.T) {
	t.Parallel()
	// The type reads 64 bits, and prints only the lower 32.
	const createLossyType = `CREATE TYPE rounded;
CREATE FUNCTION rounded_in(cstring) RETURNS rounded LANGUAGE internal STRICT AS 'int8in';
CREATE FUNCTION rounded_out(rounded) RETURNS cstring LANGUAGE internal STRICT AS 'int4out';
CREATE TYPE rounded (INPUT = rounded_in, OUTPUT = rounded_out, LIKE = int8)`
	for _, c := range []struct {
		prepare, declared, exact, inexact string
		code                              report.Code
	}{
		{"SELECT lo_create(555)", "oid[]", "'{1,2}'", "'{1,555}'", report.EmbeddedLargeObject},
		{"SELECT lo_create(555); CREATE TYPE file AS (size int, body oid)", "file[]", "ARRAY[(555, 1)::file]", "ARRAY[(1, 555)::file]", report.EmbeddedLargeObject},
		{"", "regclass", "'pg_class'", "4000000000", report.DanglingObjectName},
		{"", "regtype[]", "'{text}'", "'{text,4000000000}'", report.DanglingObjectName},
		{createLossyType, "rounded", "'7'", "'4294967303'", report.LossyTextForm},
	} {
		t.Run(c.declared, func(t *testing.T) {
			f := newPostgresFixture(t)
			execAsAdmin(t, f.source, c.prepare)
			f.sendChanges("CREATE TABLE item (id int PRIMARY KEY, v "+c.declared+")", "INSERT INTO item VALUES (1, "+c.exact+"), (2, NULL)")
			f.target.Want("item", f.source.Rows("item")...)
			f.source.Exec("INSERT INTO item VALUES (3, " + c.inexact + ")")
			f.requireExportRefused(c.code, "item.v", "id=3")
			f.hq.Configure(buildFeed("item", "omit = ['v']"))
			f.sendChanges()
			f.requireEqualRows("SELECT id FROM item")
		})
	}
}

func TestObjectNameMustExistAtReceiver(t *testing.T) {
	f := newPostgresFixture(t)
	path := f.exportChanges("CREATE SEQUENCE counter; CREATE TABLE item (id int PRIMARY KEY, v regclass); INSERT INTO item VALUES (1, 'counter')")
	f.requireImportRefused(path, report.RowRejected, "item.v", "id=1", "counter")
	f.target.Exec("CREATE SEQUENCE counter")
	f.east.MustImport(path)
	f.target.Want("item", "1|counter")
}

func TestCastToTextIsNotUsed(t *testing.T) {
	f := newPostgresFixture(t)
	const createType = `CREATE TYPE pair AS (a int, b int); CREATE FUNCTION first(pair) RETURNS text LANGUAGE sql AS 'SELECT $1.a::text';
CREATE CAST (pair AS text) WITH FUNCTION first(pair)`
	f.target.Exec(createType)
	f.sendChanges(createType, "CREATE TABLE item (id int PRIMARY KEY, v pair); INSERT INTO item VALUES (1, (1, 2)), (2, '(,)'), (3, NULL)")
	f.sendChanges("UPDATE item SET v.b = 3 WHERE id = 1")
	f.requireEqualRows("SELECT id, concat(v) FROM item")
}

func TestCompositeAttributeMustNotRound(t *testing.T) {
	f := newPostgresFixture(t)
	f.target.Exec("CREATE TYPE price AS (amount numeric(9,2))")
	path := f.exportChanges(`CREATE TYPE price AS (amount numeric); CREATE TABLE item (id int PRIMARY KEY, v price);
INSERT INTO item SELECT id, ROW(CASE id WHEN 66000 THEN 1.005 ELSE 1.25 END)::price FROM generate_series(1, 66001) id`)
	f.requireImportRefused(path, report.RowRejected, "item.v", "id=66000", "would change the value")
}

func TestTextIntoArrayOrRangeMustLoseNothing(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ declared, exact, stored, inexact string }{
		{"float4[]", "{ 0.50 }", "{0.5}", "{0.123456789012}"},
		{"date[]", "{2024-1-2}", "{2024-01-02}", "{2024-01-02 18:00}"},
		{"tsrange", "(, 2024-01-02)", `(,"2024-01-02 00:00:00")`, "(,2024-01-02 00:00+08)"},
	} {
		t.Run(c.declared, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, testdb.SQLite.New(t), testdb.Postgres.New(t))
			f.target.Exec("CREATE TABLE item (id int PRIMARY KEY, v " + c.declared + ")")
			f.sendChanges("CREATE TABLE item (id INTEGER PRIMARY KEY, v TEXT); INSERT INTO item VALUES (1, '" + c.exact + "'), (2, NULL)")
			f.target.Want("item", testdb.Render(1, c.stored), "2|NULL")
			f.requireImportRefused(f.exportChanges("INSERT INTO item VALUES (3, '"+c.inexact+"')"), report.RowRejected, "item.v", "id=3")
		})
	}
}

func TestPostGISTypeModifierMustNotAssignSRID(t *testing.T) {
	f := newPostgresFixture(t)
	createExtension(t, f.source, "postgis")
	createExtension(t, f.target, "postgis")
	f.target.Exec("CREATE TABLE place (id int PRIMARY KEY, at geometry(Point,4326)); CREATE TABLE site (id int PRIMARY KEY, at geography)")
	file := f.sendChanges(`CREATE TABLE place (id int PRIMARY KEY, at geometry); CREATE TABLE site (LIKE place INCLUDING ALL);
CREATE TABLE road (id int PRIMARY KEY, line geometry(LineString,3857)); INSERT INTO place VALUES (1, 'SRID=4326;POINT(1 2)'), (2, NULL)`)
	testsite.WantNote(t, file, report.NotCarried, "road", "type modifier of line")

	path := f.exportChanges("INSERT INTO place VALUES (3, 'POINT(1 2)'); INSERT INTO site VALUES (4, 'POINT(1 2)')")
	f.requireImportRefused(path, report.RowRejected, "place.at", "id=3", "geometry(Point,4326)")
	f.target.Exec("ALTER TABLE place ALTER at TYPE geometry")
	f.requireImportRefused(path, report.RowRejected, "site.at", "id=4", "geography")
	f.target.Exec("ALTER TABLE site ALTER at TYPE geometry USING at::geometry")
	f.east.MustImport(path)
	f.requireEqualRows("SELECT id, ST_AsEWKT(at) FROM place UNION ALL SELECT id, ST_AsEWKT(at) FROM site")
}

func TestRepeatedMemberInLargeJSON(t *testing.T) {
	f := newPostgresFixture(t)
	f.target.Exec("CREATE TABLE item (id int PRIMARY KEY, v jsonb)")
	f.sendChanges(`CREATE TABLE item (id int PRIMARY KEY, v json);
INSERT INTO item VALUES (1, ('{"a": "' || repeat('x', 5000000) || '", "b": {"a": 2}}')::json)`)
	path := f.exportChanges(`INSERT INTO item VALUES (2, ('{"a": "' || repeat('x', 5000000) || '", "a": 2}')::json)`)
	f.requireImportRefused(path, "value.type", "item.v", "id=2")
}

func TestTimestampMissesNoChangeWithoutWrite(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ declared, prepare, value, change string }{
		{"mood", "CREATE TYPE mood AS ENUM ('sad')", "'sad'", "ALTER TYPE mood RENAME VALUE 'sad' TO 'blue'"},
		{"pair", "CREATE TYPE pair AS (a int, b int)", "(1, 2)", "ALTER TYPE pair DROP ATTRIBUTE a"},
		{"regclass", "CREATE SEQUENCE counter", "'counter'", "ALTER SEQUENCE counter RENAME TO serial"},
	} {
		t.Run(c.declared, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, testdb.Postgres.New(t), testdb.SQLite.New(t))
			f.hq.Configure(buildFeed("item", "timestamp = 'changed'"))
			f.source.Exec(c.prepare, "CREATE TABLE item (id int PRIMARY KEY, changed date, v "+c.declared+")",
				"INSERT INTO item VALUES (1, '2020-01-01', "+c.value+"), (2, '2021-01-01', NULL)")
			waitUntilRowsAreOld(t, f.source, "item")
			f.sendChanges()
			f.sendChanges(c.change)
			f.target.WantQuery("SELECT v FROM item", f.source.Query("SELECT v::text FROM item")...)
		})
	}
}

// waitUntilRowsAreOld waits for the other tests' transactions that began before the rows were written, and would have them read again.
func waitUntilRowsAreOld(t *testing.T, db *testdb.DB, table string) {
	t.Helper()
	testkit.Eventually(t, "older transactions end", 2*time.Minute, func() bool {
		return db.Query("SELECT count(*) FROM " + table + " WHERE age(xmin) <= age(pg_snapshot_xmin(pg_current_snapshot())::xid)")[0] == "0"
	})
}

func TestDatabaseDefaultsDisableNoCheck(t *testing.T) {
	f := newPostgresFixture(t)
	f.target.Exec("CREATE TABLE parent (id int PRIMARY KEY); CREATE TABLE item (id int PRIMARY KEY, parent int REFERENCES parent)")
	setDefaults(t, f.target, "default_transaction_read_only = on", "default_transaction_isolation = serializable", "session_replication_role = replica")
	path := f.exportChanges("CREATE TABLE item (id int PRIMARY KEY, parent int); INSERT INTO item VALUES (1, 9)")
	_, err := f.east.TryImport(path)
	testsite.WantFault(t, err, report.Failure, report.NoRight, "session_replication_role")

	role := f.target.Query("SELECT current_user::text")[0]
	execAsAdmin(t, f.target, "GRANT SET ON PARAMETER session_replication_role TO "+role)
	defer execAsAdmin(t, f.target, "REVOKE SET ON PARAMETER session_replication_role FROM "+role)
	f.requireImportRefused(path, report.NoParent, "item", "id=1")
	f.target.Exec("INSERT INTO parent VALUES (9)")
	f.east.MustImport(path)
	f.target.Want("item", "1|9")
}
