package exact

import (
	"crypto/rand"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/internal/testkit"
	"github.com/synch4go/synch/internal/testserver"
	"github.com/synch4go/synch/internal/testsite"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/site"
)

func TestMariaDB(t *testing.T) {
	testserver.Start(t, testdb.MariaDB)
	runServerTests(t, testdb.MariaDB)
	t.Run("Sequence", testSequence)
}

func TestMySQL(t *testing.T) {
	testserver.Start(t, testdb.MySQL)
	runServerTests(t, testdb.MySQL)
	t.Run("TypedJSON", testTypedJSON)
	t.Run("TypedJSONFromASource", testTypedJSONFromASource)
	t.Run("JSONNumberAudit", testJSONNumberAudit)
	t.Run("NegativeZero", testNegativeZero)
	t.Run("LargeJSON", testLargeJSON)
}

// runServerTests runs the tests for both servers in turn, because some change global settings.
func runServerTests(t *testing.T, e *testdb.Engine) {
	run := func(name string, test func(*testing.T, *testdb.Engine)) {
		t.Run(name, func(t *testing.T) { test(t, e) })
	}
	for _, localInfile := range []string{"OFF", "ON"} {
		executeAsAdministrator(t, e.New(t), "SET GLOBAL local_infile = "+localInfile)
		run("EveryType/local_infile_"+localInfile, testEveryType)
		run("RareCharacters/local_infile_"+localInfile, testRareCharacters)
	}
	run("EveryCode", testEveryCode)
	run("SilentReplacements", testSilentReplacements)
	run("RareCharactersElsewhere", testRareCharactersElsewhere)
	run("RareCharactersFromASource", testRareCharactersFromASource)
	run("RareCharactersInRules", testRareCharactersInRules)
	run("DuplicateCodes", testDuplicateCodes)
	run("EmojiDefault", testEmojiDefault)
	run("ModifyKeepsDefault", testModifyKeepsDefault)
	run("ModifyKeepsEmojiLabels", testModifyKeepsEmojiLabels)
	run("EmojiLabelsOfSender", testEmojiLabelsOfSender)
	run("BlankEnum", testBlankEnum)
	run("InvalidEnumWithEmptyLabel", testInvalidEnumWithEmptyLabel)
	run("StorageEngines", testStorageEngines)
	run("ExporterWithOnlySelect", testExporterWithOnlySelect)
	run("HiddenColumns", testHiddenColumns)
	run("HiddenChildren", testHiddenChildren)
	run("HiddenChildOfReusedUniqueValue", testHiddenChildOfReusedUniqueValue)
	run("ChildInOtherDatabase", testChildInOtherDatabase)
	run("SessionSettings", testSessionSettings)
}

func executeAsAdministrator(t *testing.T, db *testdb.DB, sql string) {
	t.Helper()
	_, err := db.Admin.Exec(sql)
	testkit.Must(t, err)
}

// typeCases has two values of each type. The tables have an AUTO_INCREMENT key, and a row with the key 0.
var typeCases = []struct {
	declared, first, second string
	only                    *testdb.Engine
}{
	{"bit(1)", "1", "0", nil},
	{"bit(64)", "18446744073709551615", "92", nil},
	{"set('b', '1', 'é') CHARSET latin1", "'é,b'", "''", nil},
	{"enum('2', '1', '王') CHARSET gbk", "'1'", "'王'", nil},
	{"year", "0", "2155", nil},
	{"year(2)", "1901", "2001", testdb.MariaDB},
	{"int(8) zerofill", "7", "4294967295", nil},
	{"bigint zerofill", "7", "18446744073709551615", nil},
	{"decimal(8,2) zerofill", "1.5", "0", nil},
	{"decimal(30,2) zerofill", "1.5", "0", nil},
	{"float(7,3)", "1234.567", "-0.001", nil},
	{"float(12,2) unsigned", "123456789.12", "0.1", nil},
	{"double(30,20)", "0.1", "1234567890.12345678901234567890", nil},
	{"float", "3.402823466e38", "1e-45", nil},
	{"char(4)", "' a '", "'\t'", nil},
	{"char(0)", "''", "NULL", nil},
	{"char(3) CHARSET sjis", "x'5C'", "x'815F'", nil},
	{"varchar(3) CHARSET gbk", "'乗 '", "x'FE9F'", nil},
	{"tinytext CHARSET utf16", "'😀 '", "''", nil},
	{"binary(3)", "x'20'", "x''", nil},
	{"varchar(500) COMPRESSED", "REPEAT('财', 500)", "''", testdb.MariaDB},
	{"blob COMPRESSED", "REPEAT(x'00ff', 500)", "x'00'", testdb.MariaDB},
	{"datetime(6)", "'0000-00-00'", "'9999-12-31 23:59:59.999999'", nil},
	{"timestamp(3) NULL", "'0000-00-00'", "'2038-01-19 03:14:07.999'", nil},
	{"time(6)", "'-838:59:59'", "'-00:00:00.000001'", nil},
	{"point", "ST_GeomFromText('POINT(1e-300 0.1)', 4326)", "POINT(-0e0, 1)", nil},
	{"geometrycollection", "ST_GeomFromText('GEOMETRYCOLLECTION(POINT(1 2), LINESTRING(0 0, 1 1))')", "ST_GeomFromText('GEOMETRYCOLLECTION EMPTY')", nil},
	{"multipolygon", "ST_GeomFromText('MULTIPOLYGON(((0 0, 1 0, 1 1, 0 0)))')", "NULL", nil},
	{"uuid", "'6ccd780c-baba-1026-9564-5b8c656024db'", "'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'", testdb.MariaDB},
	{"inet4", "'1.2.3.4'", "'0.0.0.0'", testdb.MariaDB},
	{"inet6", "'::ffff:10.0.0.1'", "'2001:db8::1234:5'", testdb.MariaDB},
	{"vector(2)", "STRING_TO_VECTOR('[0.1, -0.0]')", "STRING_TO_VECTOR('[3e38]')", testdb.MySQL},
	{"json", `'[0.30000000000000004, 1.0, 18446744073709551615, "1.50\"", "2020-01-01"]'`, "'null'", nil},
}

func testEveryType(t *testing.T, e *testdb.Engine) {
	p := newPair(t, e, e)
	var inserts, updates, queries []string
	for i, c := range typeCases {
		if c.only != nil && c.only != e {
			continue
		}
		table, bytes := fmt.Sprint("type_", i), "HEX(CAST(c AS BINARY))"
		switch {
		case strings.HasPrefix(c.declared, "year"):
			bytes = "YEAR(c)"
		case strings.HasPrefix(c.declared, "float"), strings.HasSuffix(c.declared, "zerofill"):
			bytes = "CONCAT(c + 0e0, ' ', c DIV 1e20, ' ', c % 1000 + 0e0)"
			if c.declared == "float" {
				bytes = "CAST(c AS DOUBLE)"
			}
		}
		inserts = append(inserts, fmt.Sprintf(`CREATE TABLE %[1]s (id int AUTO_INCREMENT PRIMARY KEY, c %[2]s);
INSERT INTO %[1]s VALUES (0, %[3]s), (1, %[4]s), (2, NULL)`, table, c.declared, c.first, c.second))
		updates = append(updates, fmt.Sprintf(`UPDATE %[1]s SET c = %[3]s WHERE id = 0; UPDATE %[1]s SET c = %[2]s WHERE id > 0`, table, c.first, c.second))
		queries = append(queries, "SELECT id, "+bytes+" FROM "+table)
	}
	for _, changes := range [][]string{inserts, updates} {
		p.sendChanges(changes...)
		for _, query := range queries {
			p.requireEqual(query)
		}
		p.requireAudit(report.Matches)
	}
}

func testEmojiDefault(t *testing.T, e *testdb.Engine) {
	p := newPair(t, e, e)
	file := p.sendChanges("CREATE TABLE menu (id int PRIMARY KEY, icon varchar(1) DEFAULT '😀')")
	testsite.WantNote(t, file, report.NotCarried, "menu", "default of icon")
	p.target.Exec("INSERT INTO menu (id) VALUES (1)")
	p.target.Want("menu", "1|NULL")
}

func testBlankEnum(t *testing.T, e *testdb.Engine) {
	for remedy, expected := range map[string]string{`empty_to_null = ["kind"]`: "1|NULL", `types.kind = "text"`: `1|""`} {
		p := newPair(t, e, e)
		p.source.Exec("CREATE TABLE ad (id int PRIMARY KEY, kind enum('a', 'b') NOT NULL); INSERT IGNORE INTO ad VALUES (1, 'unknown')")
		paths := p.requireRefusal("value.blank-label", "ad.kind", "id=1", remedy)
		p.east.Configure(testsite.Accept + "[accept.hq.table.ad]\n" + remedy)
		p.east.MustImport(paths...)
		p.target.Want("ad", expected)
	}
}

func testModifyKeepsDefault(t *testing.T, e *testdb.Engine) {
	p := newPair(t, e, e)
	p.target.Exec(`CREATE TABLE menu (id int PRIMARY KEY, a varchar(9) DEFAULT 'it''s 😀?', b varchar(9) NOT NULL DEFAULT '😀',
c varchar(9) CHARSET gbk DEFAULT x'FE9F', d text DEFAULT ('😀?'), e varchar(9) DEFAULT (CONCAT('😀', '?')) CHECK (e <> '🙁')) CHARSET utf8mb4`)
	const insert, query = "INSERT INTO menu (id) VALUES (1)", "SELECT HEX(a), HEX(b), HEX(c), HEX(d), HEX(e) FROM menu"
	p.target.Exec(insert)
	expected := p.target.Query(query)
	p.target.Exec("DELETE FROM menu")
	p.sendChanges(`CREATE TABLE menu (id int PRIMARY KEY, a varchar(9), b varchar(9) NOT NULL, c varchar(9) CHARSET gbk, d text, e varchar(9)) CHARSET utf8mb4`)
	p.sendChanges(`ALTER TABLE menu MODIFY a varchar(20), MODIFY b varchar(20) NOT NULL, MODIFY c varchar(20) CHARSET gbk,
MODIFY d mediumtext, MODIFY e varchar(20)`)
	p.requireEqual("SELECT column_name, column_type FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = 'menu'")
	p.target.Exec(insert)
	p.target.WantQuery(query, expected...)
	p.target.Exec("UPDATE menu SET e = '????'")
}

// requireLoadRefusal fails unless loading the source is refused with no change.
func (p *pair) requireLoadRefusal(source string, code report.Code, words ...string) {
	p.t.Helper()
	p.source.Unchanged(func() {
		_, err := p.hq.Load(p.t.Context(), site.LoadOptions{Source: source})
		testsite.WantFault(p.t, err, report.Refused, code, words...)
	})
}

func testInvalidEnumWithEmptyLabel(t *testing.T, e *testdb.Engine) {
	const create = "CREATE TABLE ad (id int PRIMARY KEY, kind enum('a', '') NOT NULL)"
	const query = "SELECT id, kind + 0 FROM ad"
	source := e.New(t)
	for _, existing := range []string{create, strings.Replace(create, "'a'", "'a', 'b'", 1)} {
		p := connectPair(t, source, e.New(t))
		p.source.Exec("DROP TABLE IF EXISTS ad", create, "INSERT INTO ad VALUES (1, ''), (2, '')")
		p.target.Exec(strings.Replace(existing, "'b', ''", "'', 'b'", 1))
		p.sendChanges()
		p.source.Exec("UPDATE IGNORE ad SET kind = 'unknown' WHERE id = 2")
		p.requireRefusal("value.blank-label", "ad.kind", "id=2")
		p.sendChanges("UPDATE ad SET kind = 'a' WHERE id = 2")
		p.requireEqual(query)
		p.requireAudit(report.Matches)
	}

	source.Exec("UPDATE IGNORE ad SET kind = 'unknown' WHERE id = 2")
	for _, selection := range []string{"from_table = 'ad'", "query = 'SELECT * FROM ad'"} {
		loaded := newPair(t, e, testdb.SQLite)
		loaded.source.Exec(create)
		loaded.hq.Configure("[sources.ads]\nkind = 'sql'\nurl = '" + source.URL + "'\ninto = 'ad'\n" + selection)
		loaded.requireLoadRefusal("ads", "value.blank-label", "kind")
	}

	asText := connectPair(t, source, e.New(t))
	paths := asText.requireRefusal("value.blank-label", "ad.kind", "id=2")
	asText.east.Configure(testsite.Accept + "table.ad.types.kind = 'text'")
	asText.east.MustImport(paths...)
	asText.requireEqual("SELECT * FROM ad")
}

func testTypedJSONFromASource(t *testing.T) {
	const create, query = "CREATE TABLE pay (id int PRIMARY KEY, doc json)", "SELECT id, CAST(doc AS char(99)) FROM pay"
	source := testdb.MySQL.New(t)
	source.Exec(create, `INSERT INTO pay VALUES (1, JSON_ARRAY(DATE '2020-01-01')), (2, '["2020-01-01"]')`)
	for _, selection := range []string{"from_table = 'pay'", "query = 'SELECT * FROM pay'\nkey = ['id']"} {
		section := "[sources.payments]\nkind = 'sql'\nurl = '" + source.URL + "'\ninto = 'pay'\n" + selection + "\n"
		for _, e := range []*testdb.Engine{testdb.MySQL, testdb.Postgres, testdb.SQLite} {
			loaded := newPair(t, e, testdb.SQLite)
			loaded.source.Exec(create)
			loaded.hq.Configure(section)
			if e == testdb.MySQL {
				loaded.requireLoadRefusal("payments", "value.round", "doc", "2020-01-01")
				loaded.hq.Configure(section + "round = ['doc']")
			}
			_, err := loaded.hq.Load(t.Context(), site.LoadOptions{Source: "payments"})
			testkit.Must(t, err)
			loaded.source.WantQuery(strings.Replace(query, "char(99)", map[bool]string{true: "char", false: "text"}[e == testdb.MySQL], 1), source.Query(query)...)
		}

		fed := newPair(t, testdb.SQLite, testdb.MySQL)
		fed.target.Exec(create)
		fed.hq.Configure(section + "[feeds.main]\nto = ['east']\nsources = ['payments']")
		paths := fed.requireRefusal("value.round", "pay.doc", "id=1")
		fed.east.Configure(testsite.Accept + "table.pay.round = ['doc']")
		fed.east.MustImport(paths...)
		fed.target.WantQuery(query, source.Query(query)...)
	}
}

func testJSONNumberAudit(t *testing.T) {
	p := newPair(t, testdb.Postgres, testdb.MySQL)
	p.target.Exec("CREATE TABLE pay (id int PRIMARY KEY, plain json, parsed json)")
	const document = `'{"a": [1.50, 1e2, 100.00, 1E+21, 0.000000010, 0.0], "b": "1.50"}'`
	p.sendChanges("CREATE TABLE pay (id int PRIMARY KEY, plain json, parsed jsonb); INSERT INTO pay VALUES (1, " + document + ", " + document + ")")
	p.requireAudit(report.Matches)
	p.target.Exec("UPDATE pay SET parsed = JSON_SET(parsed, '$.a[0]', 1.51e0)")
	p.requireAudit(report.Differs)
}

func testTypedJSON(t *testing.T) {
	p := newPair(t, testdb.MySQL, testdb.MySQL)
	p.source.Exec(`CREATE TABLE pay (id int PRIMARY KEY, doc json); INSERT INTO pay VALUES
(1, JSON_ARRAY(CAST('12345678901234567.89' AS DECIMAL(20,2)))), (2, JSON_ARRAY(1.50)), (3, JSON_ARRAY(DATE '2020-01-01')),
(4, JSON_ARRAY(TIME '01:02:03')), (5, JSON_ARRAY(x'00ff')), (6, '[1.5, "2020-01-01"]')`)
	paths := p.requireRefusal("value.round", "pay.doc", "id=1", "12345678901234567.89", `round = ["doc"]`)
	_, err := p.east.TryImport(paths...)
	testkit.Equal(t, "the number of refused rows", len(report.FaultsOf(err)), 5)
	p.east.Configure(testsite.Accept + "table.pay.round = ['doc']")
	testkit.Equal(t, "the number of adjusted values", p.east.MustImport(paths...)[0].Tables[0].Adjusted, 5)

	for _, e := range []*testdb.Engine{testdb.Postgres, testdb.SQLite} {
		other := connectPair(t, p.source, e.New(t))
		other.sendChanges()
		other.target.WantQuery("SELECT id, CAST(doc AS text) FROM pay", p.source.Rows("pay")...)
		other.requireAudit(report.Matches)
	}
}

func testStorageEngines(t *testing.T, e *testdb.Engine) {
	p := newPair(t, e, testdb.SQLite)
	p.source.Exec(`CREATE TABLE cache (id int PRIMARY KEY) ENGINE = MEMORY; INSERT INTO cache VALUES (1);
CREATE TABLE part_1 (id int PRIMARY KEY, n int) ENGINE = MyISAM; CREATE TABLE part_2 LIKE part_1; INSERT INTO part_1 VALUES (1, 1);
CREATE TABLE whole (id int PRIMARY KEY, n int) ENGINE = MERGE UNION = (part_1, part_2)`)
	file := p.exportWithNotes()
	testsite.WantNote(t, file, report.UnusualEngine, "cache", "MEMORY")
	testkit.Equal(t, "the number of notes", len(file.Notes), 2)

	p.source.Exec("INSERT INTO part_2 VALUES (1, 2)")
	_, err := p.hq.Export(t.Context(), site.ExportOptions{})
	testsite.WantFault(t, err, report.Refused, report.RepeatedKey, "whole", "id=1")
}

func testSequence(t *testing.T) {
	p := newPair(t, testdb.MariaDB, testdb.SQLite)
	p.source.Exec("CREATE TABLE item (id int PRIMARY KEY); CREATE SEQUENCE ticket")
	testsite.WantNote(t, p.exportWithNotes(), report.TableSkipped, "ticket", "SEQUENCE")
}

// restrictUser makes db.URL that of a new user with the grants. It returns a function that makes more grants.
func restrictUser(t *testing.T, db *testdb.DB, grants ...string) (grant func(privilege string)) {
	t.Helper()
	address, err := url.Parse(db.URL)
	testkit.Must(t, err)
	name, password := "user"+rand.Text()[:10], rand.Text()
	executeAsAdministrator(t, db, "CREATE USER "+name+" IDENTIFIED BY '"+password+"'")
	grant = func(privilege string) { executeAsAdministrator(t, db, "GRANT "+privilege+" TO "+name) }
	for _, privilege := range grants {
		grant(privilege)
	}
	address.User = url.UserPassword(name, password)
	db.URL = address.String()
	return grant
}

const createFamily = `CREATE TABLE parent (id int PRIMARY KEY, n int CHECK (n > 0));
CREATE TABLE child (id int PRIMARY KEY, "a) ON DELETE CASCADE" int, b int, c int,
  CONSTRAINT "it's ` + "`" + `a" FOREIGN KEY ("a) ON DELETE CASCADE") REFERENCES parent (id),
  CONSTRAINT b FOREIGN KEY (b) REFERENCES parent (id) ON DELETE CASCADE ON UPDATE SET NULL,
  CONSTRAINT c FOREIGN KEY (c) REFERENCES parent (id) ON UPDATE CASCADE)`

func testExporterWithOnlySelect(t *testing.T, e *testdb.Engine) {
	source := e.New(t)
	source.Exec(createFamily)
	restrictUser(t, source, "SELECT ON *")
	p := connectPair(t, source, e.New(t))
	file := p.sendChanges()
	p.requireEqual(`SELECT LEFT(constraint_name, 1), delete_rule, update_rule FROM information_schema.referential_constraints
WHERE constraint_schema = DATABASE()`)
	testsite.WantNote(t, file, report.NotCarried, "parent", "check constraints")
}

func testHiddenColumns(t *testing.T, e *testdb.Engine) {
	source := e.New(t)
	source.Exec("CREATE TABLE pay (id int, month int, amount int, PRIMARY KEY (id, month)); INSERT INTO pay VALUES (1, 1, 5), (1, 2, 6)")
	grant := restrictUser(t, source, "SELECT (id, amount) ON pay")
	p := connectPair(t, source, testdb.SQLite.New(t))
	_, err := p.hq.Export(t.Context(), site.ExportOptions{})
	testkit.Equal(t, "the fault", report.FaultsOf(err)[0].Code, report.NoKey)

	p.hq.Configure(testsite.Feed + "table.pay.key = ['id', 'amount']")
	testsite.WantNote(t, p.exportWithNotes(), report.ColumnsHidden, "pay", "id, amount")
	grant("SELECT ON pay")
	testkit.Equal(t, "the number of notes", len(p.exportWithNotes().Notes), 0)
}

func testHiddenChildren(t *testing.T, e *testdb.Engine) {
	target := e.New(t)
	target.Exec(createFamily)
	grant := restrictUser(t, target, "CREATE TEMPORARY TABLES ON *", "SELECT, INSERT, UPDATE, DELETE ON parent", "ALL ON synch_ledger")
	p := connectPair(t, testdb.SQLite.New(t), target)
	p.sendChanges("CREATE TABLE parent (id int PRIMARY KEY, n int); INSERT INTO parent VALUES (1, 1), (2, 2)")
	target.Exec("INSERT INTO child (id, b) VALUES (1, 1)")
	p.source.Exec("DELETE FROM parent WHERE id = 1")
	paths := p.requireRefusal(report.ChildrenHidden, "parent", "id=1", "GRANT SELECT")

	grant("SELECT ON *")
	_, err := p.east.TryImport(paths...)
	testsite.WantFault(t, err, report.Refused, report.HasChildren, "child")
	target.Exec("DELETE FROM child")
	p.east.MustImport(paths...)
	target.Want("parent", "2|2")
}

func testHiddenChildOfReusedUniqueValue(t *testing.T, e *testdb.Engine) {
	const createParent = "CREATE TABLE parent (id int PRIMARY KEY, code int UNIQUE);"
	target := e.New(t)
	target.Exec(createParent + "CREATE TABLE child (id int, FOREIGN KEY (id) REFERENCES parent (id) ON DELETE CASCADE)")
	restrictUser(t, target, "CREATE TEMPORARY TABLES ON *", "SELECT, INSERT, UPDATE, DELETE ON parent", "ALL ON synch_ledger")
	p := connectPair(t, testdb.SQLite.New(t), target)
	p.sendChanges(createParent + "INSERT INTO parent VALUES (1, 1), (2, 2)")
	target.Exec("INSERT INTO child VALUES (1)")
	p.source.Exec("UPDATE parent SET id = 3 WHERE id = 1")
	p.requireRefusal(report.ChildrenHidden, "parent", "id=1")
}

func testChildInOtherDatabase(t *testing.T, e *testdb.Engine) {
	const createParent = "CREATE TABLE `pa-rent` (id int PRIMARY KEY, code int UNIQUE, n int);"
	for _, hasProcess := range []bool{false, true} {
		target, other := e.New(t), e.New(t)
		target.Exec(createParent)
		child := other.Query("SELECT DATABASE()")[0] + ".child"
		executeAsAdministrator(t, target, "CREATE TABLE "+child+" (code int, FOREIGN KEY (code) REFERENCES "+
			target.Query("SELECT DATABASE()")[0]+".`pa-rent` (code) ON DELETE CASCADE ON UPDATE SET NULL)")
		grant := restrictUser(t, target, "ALL ON *")
		expectedWords := []string{"pa-rent", "id=1", "GRANT SELECT"}
		if hasProcess {
			grant("PROCESS ON *.*")
			expectedWords = append(expectedWords, child)
		}
		p := connectPair(t, testdb.SQLite.New(t), target)
		p.sendChanges(createParent + "INSERT INTO `pa-rent` VALUES (1, 1, 0), (2, 2, 0)")
		other.Exec("INSERT INTO child VALUES (1)")
		p.sendChanges("UPDATE `pa-rent` SET n = 1")
		p.source.Exec("UPDATE `pa-rent` SET code = 5 WHERE id = 1")
		paths := p.requireRefusal(report.ReferenceHidden, expectedWords...)
		other.Want("child", "1")
		executeAsAdministrator(t, target, "UPDATE `pa-rent` SET code = 5 WHERE id = 1")
		p.east.MustImport(paths...)

		other.Exec("UPDATE child SET code = 5")
		p.source.Exec("DELETE FROM `pa-rent` WHERE id = 1")
		paths = p.requireRefusal(report.ChildrenHidden, expectedWords...)
		grant("SELECT ON " + child)
		_, err := p.east.TryImport(paths...)
		testsite.WantFault(t, err, report.Refused, report.HasChildren, child)
		other.Want("child", "5")
		other.Exec("DELETE FROM child")
		p.east.MustImport(paths...)
		target.WantQuery("SELECT id FROM `pa-rent`", "2")
	}
}

func testSessionSettings(t *testing.T, e *testdb.Engine) {
	p := newPair(t, e, e)
	p.source.Exec(`CREATE TABLE item (id int PRIMARY KEY, body longtext, n int, at timestamp NOT NULL);
INSERT INTO item VALUES (1, NULL, 1, '2020-01-01'), (2, NULL, 1, '2020-01-01'); CREATE TABLE stamp (at timestamp PRIMARY KEY)`)
	p.target.Exec("CREATE TABLE item (id int PRIMARY KEY, body text CHARSET utf16, n int CHECK (n < 5), at timestamp NOT NULL)")
	// Each setting would make this filter false.
	p.hq.Configure(testsite.Feed + `table.item.where = """CONCAT(1 / 3) = '0.3333' AND MONTHNAME(at) = 'January' AND WEEK('2021-01-01') = 0
AND NOW() > '2021-01-01' AND (SELECT LENGTH(GROUP_CONCAT('abcdef'))) = 6"""`)
	settings := `SET max_error_count = 0, sql_notes = 0, lc_messages = 'de_DE', lc_time_names = 'de_DE', div_precision_increment = 0,
default_week_format = 2, group_concat_max_len = 4, completion_type = 'RELEASE', explicit_defaults_for_timestamp = 0, timestamp = 1,
autocommit = 0, sql_mode = 'ANSI,PAD_CHAR_TO_FULL_LENGTH', sql_select_limit = 1, sql_quote_show_create = 0`
	if e == testdb.MariaDB {
		settings += ", check_constraint_checks = 0, sql_mode = 'ORACLE,EMPTY_STRING_IS_NULL'"
	} else {
		executeAsAdministrator(t, p.source, "SET GLOBAL max_error_count = 0") // a session needs a privilege to change it
		settings = strings.Replace(settings, "max_error_count = 0,", "", 1)
	}
	// The test's own connections are already open.
	executeAsAdministrator(t, p.source, "SET GLOBAL init_connect = '"+strings.ReplaceAll(settings, "'", "''")+"; USE information_schema'")
	t.Cleanup(func() { executeAsAdministrator(t, p.source, "SET GLOBAL init_connect = ''") })

	p.sendChanges()
	p.requireEqual("SELECT * FROM item")
	p.requireEqual("SELECT column_default, extra FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = 'stamp'")
	p.source.Exec("UPDATE item SET body = REPEAT('a', 40000) WHERE id = 2") // only the server knows its size in UTF-16
	if e == testdb.MySQL {
		p.requireRefusal(report.RowRejected, "item", "max_error_count")
		executeAsAdministrator(t, p.source, "SET GLOBAL max_error_count = DEFAULT")
	}
	p.requireRefusal(report.RowRejected, "item.body", "id=2")
	p.source.Exec("UPDATE item SET body = NULL, n = 5 WHERE id = 2")
	p.requireRefusal(report.RowRejected, "item", "id=2")
}
