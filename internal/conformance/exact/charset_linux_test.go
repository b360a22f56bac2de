package exact

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/internal/testkit"
	"github.com/synch4go/synch/internal/testsite"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/site"
)

const (
	createBytes = `CREATE TABLE byte (n int PRIMARY KEY);
INSERT INTO byte WITH RECURSIVE b (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM b WHERE n < 255) SELECT n FROM b`
	asUnicode = "CONVERT(c USING utf8mb4)"
	// isMapped is true if the server has a character for the code in c. EFBFBD is U+FFFD.
	isMapped = "(HEX(" + asUnicode + ") NOT IN ('3F', '3F3F', 'EFBFBD') OR HEX(c) = '3F')"
)

// listCodeQueries returns queries whose column raw includes every code of charset.
func listCodeQueries(charset string, maxLength int64) []string {
	const pairs = " AS raw FROM byte a, byte b WHERE "
	if strings.HasPrefix(charset, "utf") || charset == "ucs2" {
		// Two code points of each block of 256, with surrogates where the server takes them, and other planes.
		return []string{fmt.Sprintf("SELECT CAST(CONVERT(CHAR(a.n * 256 + b.n USING utf32) USING %s) AS BINARY)", charset) +
			pairs + "b.n IN (65, 255) UNION SELECT CAST(CONVERT('😀' USING " + charset + ") AS BINARY)"}
	}
	queries := []string{"SELECT CHAR(n) AS raw FROM byte"}
	if maxLength > 1 {
		queries = append(queries, "SELECT CHAR(a.n, b.n)"+pairs+"a.n > 128 AND b.n >= 64")
	}
	if maxLength == 3 {
		queries = append(queries, "SELECT CHAR(143, a.n, b.n)"+pairs+"a.n > 160 AND b.n > 160")
	}
	if maxLength == 4 { // the Basic Multilingual Plane, unassigned codes, and the first and last supplementary ones
		queries = append(queries, `SELECT CHAR(a.n, b.n, c.n, d.n) AS raw FROM byte a, byte b, byte c, byte d
WHERE a.n IN (129, 130, 131, 132, 144, 227) AND b.n BETWEEN 48 AND 57 AND c.n > 128 AND d.n BETWEEN 48 AND 57 AND (a.n < 144 OR c.n = 154)`)
	}
	return queries
}

// createCodeTables creates a table in_CHARSET with a row for each code of each of the server's character sets.
func createCodeTables(db *testdb.DB) (charsets []string) {
	db.Exec(createBytes)
	for _, row := range db.Values("SELECT character_set_name, maxlen + 0 FROM information_schema.character_sets WHERE character_set_name <> 'binary'") {
		charset := row[0].(string)
		charsets = append(charsets, charset)
		db.Exec(fmt.Sprintf("CREATE TABLE in_%s (id bigint PRIMARY KEY, c varchar(1) CHARSET %[1]s)", charset))
		var maxLength int64
		_, _ = fmt.Sscan(fmt.Sprint(row[1]), &maxLength)
		for _, query := range listCodeQueries(charset, maxLength) {
			db.Exec(fmt.Sprintf("INSERT IGNORE INTO in_%s SELECT CONV(HEX(raw), 16, 10), raw FROM (%s) codes", charset, query))
		}
		// The server has replaced or cut what is not a well-formed code.
		db.Exec("DELETE FROM in_" + charset + " WHERE NOT (c <> '' OR LENGTH(c) > 0) OR NOT CONV(HEX(c), 16, 10) <=> id")
	}
	db.Exec("DROP TABLE byte")
	return charsets
}

func testEveryCode(t *testing.T, e *testdb.Engine) {
	same := newPair(t, e, e)
	charsets := createCodeTables(same.source)
	same.source.WantQuery("SELECT COUNT(*) FROM in_gbk", "24068")
	same.sendChanges()
	for _, charset := range charsets {
		same.requireEqual("SELECT id, HEX(c) FROM in_" + charset)
	}
	same.requireAudit(report.Matches)

	// Another engine gets the server's character, and refuses a code that has none.
	legacy := slices.DeleteFunc(charsets, func(charset string) bool { return strings.HasPrefix(charset, "utf") || charset == "ucs2" })
	mapped, unmapped := connectPair(t, same.source, testdb.SQLite.New(t)), connectPair(t, same.source, testdb.SQLite.New(t))
	mappedFeed, unmappedFeed, unmappedCount := testsite.Feed, testsite.Feed+"skip = ['in_u[tc]*']\n", 0
	for _, charset := range legacy {
		mappedFeed += fmt.Sprintf("table.in_%s.where = %q\n", charset, isMapped)
		first := same.source.Query("SELECT id FROM in_" + charset + " WHERE HEX(" + asUnicode + ") = '3F' AND HEX(c) <> '3F' ORDER BY id DESC LIMIT 1")
		if charset == "gbk" || charset == "gb2312" {
			first = []string{"43681"} // AAA1, which is user-defined
		}
		unmappedCount += len(first)
		unmappedFeed += fmt.Sprintf("table.in_%s.where = 'id = %s'\n", charset, append(first, "-1")[0])
	}
	mapped.hq.Configure(mappedFeed)
	mapped.sendChanges()
	for _, charset := range legacy {
		expected := same.source.Query("SELECT id, HEX(" + asUnicode + ") FROM in_" + charset + " WHERE " + isMapped)
		mapped.target.WantQuery("SELECT id, hex(c) FROM in_"+charset, expected...)
	}
	mapped.requireAudit(report.Matches)

	unmapped.hq.Configure(unmappedFeed)
	_, err := unmapped.east.TryImport(unmapped.hq.MustExport(site.ExportOptions{})...)
	testsite.WantFault(t, err, report.Refused, "value.unmapped-code")
	testkit.Equal(t, "the number of refused rows", len(report.FaultsOf(err)), unmappedCount)
}

// testSilentReplacements sends the characters that the server would store as other ones with no warning.
func testSilentReplacements(t *testing.T, e *testdb.Engine) {
	p := newPair(t, e, e)
	p.source.Exec(createBytes, `CREATE TABLE unicode (id int PRIMARY KEY, c varchar(1) COLLATE utf8mb4_bin);
INSERT INTO unicode SELECT a.n * 256 + b.n, CHAR(a.n * 256 + b.n USING utf32) FROM byte a, byte b WHERE a.n NOT BETWEEN 216 AND 223`)
	var expectedCount int64
	for _, charset := range p.source.Query("SELECT character_set_name FROM information_schema.character_sets WHERE character_set_name NOT REGEXP '^(utf|ucs|binary)'") {
		p.target.Exec(fmt.Sprintf("CREATE TABLE in_%s (id int PRIMARY KEY, c varchar(1) CHARSET %[1]s)", charset))
		returned := "HEX(CONVERT(CONVERT(c USING " + charset + ") USING utf8mb4))"
		p.source.Exec("CREATE TABLE in_" + charset + " LIKE unicode")
		result, err := p.source.SQL.Exec("INSERT IGNORE INTO in_" + charset + " SELECT * FROM unicode WHERE " + returned + " NOT IN (HEX(c), '3F') LIMIT 3")
		testkit.Must(t, err)
		rowCount, _ := result.RowsAffected()
		expectedCount += rowCount
	}
	p.source.Exec("DROP TABLE byte, unicode; INSERT INTO in_gbk VALUES (-1, '䶮'); INSERT INTO in_big5 VALUES (-1, x'EFBFBD')")
	p.source.Exec("CREATE TABLE czech (id int PRIMARY KEY, c varchar(1)); INSERT INTO czech VALUES (1, 'č'), (2, x'C285')")
	p.target.Exec("CREATE TABLE czech (id int PRIMARY KEY, c varchar(1) COLLATE latin2_czech_cs)")
	_, err := p.east.TryImport(p.requireRefusal("value.charset")...)
	testkit.Equal(t, "the number of refused rows", int64(len(report.FaultsOf(err))), expectedCount+3)
	t.Logf("%d characters would have been replaced", expectedCount)
}

const (
	createPerson = "CREATE TABLE person (name varchar(9) COLLATE gbk_bin, n int, note longtext, PRIMARY KEY (name, n)) CHARSET gbk"
	selectPerson = "SELECT HEX(name), n, LENGTH(note), CRC32(note) FROM person"
	fillPerson   = "INSERT INTO person VALUES (x'CDF5FE9F', 1, x'FE9F3F'), (x'CDF5FE50', 1, NULL), ('王?', 1, '')"
)

func testRareCharacters(t *testing.T, e *testdb.Engine) {
	p := newPair(t, e, e)
	for _, change := range []string{
		createPerson + ";" + fillPerson,
		"UPDATE person SET note = x'FE503F' WHERE note = x'FE9F3F'",
		"UPDATE person SET note = CONCAT(REPEAT(_gbk x'CDF5', 1500000), _gbk x'FE9F') WHERE name = _gbk x'CDF5FE50'",
		"UPDATE person SET note = REPEAT('王', 2100000) WHERE name = _gbk x'CDF5FE50'",
		"DELETE FROM person WHERE name = _gbk x'CDF5FE50'; INSERT INTO person VALUES (x'AAA1', 2, x'AAA2')",
	} {
		p.sendChanges(change)
		p.requireEqual(selectPerson)
	}
	p.requireAudit(report.Matches)
	p.target.Exec("UPDATE person SET note = x'AAA3' WHERE n = 2")
	p.requireAudit(report.Differs)
}

func testRareCharactersElsewhere(t *testing.T, e *testdb.Engine) {
	p := newPair(t, e, testdb.Postgres)
	p.sendChanges(createPerson, fillPerson)
	p.target.Want("person", "王䶮|1|䶮?", "王⺁|1|NULL", `王?|1|""`)
	p.sendChanges("DELETE FROM person WHERE name = _gbk x'CDF5FE50'")
	p.target.Want("person", "王䶮|1|䶮?", `王?|1|""`)
	p.requireAudit(report.Matches)

	p.source.Exec("INSERT INTO person VALUES ('李', 2, x'AAA1')")
	p.requireRefusal("value.unmapped-code", "person.note", "name='李'", "gbk x'aaa1'")
	p.sendChanges("UPDATE person SET note = '明' WHERE n = 2")
	p.target.Want("person", "王䶮|1|䶮?", `王?|1|""`, "李|2|明")
}

// testDuplicateCodes uses 8790 and 81E0, which are both ≒ in cp932.
func testDuplicateCodes(t *testing.T, e *testdb.Engine) {
	const createSign = "CREATE TABLE sign (k varchar(2) PRIMARY KEY, c varchar(2)) COLLATE cp932_bin"
	const selectSign = "SELECT HEX(k), HEX(c) FROM sign"
	same := newPair(t, e, e)
	same.sendChanges(createSign, "INSERT INTO sign VALUES ('a', x'8790')")
	same.target.Exec("UPDATE sign SET c = x'81E0'")
	same.requireAudit(report.Differs)

	other := newPair(t, e, e)
	other.target.Exec(strings.Replace(createSign, "cp932", "utf8mb4", 1))
	other.sendChanges(createSign, "INSERT INTO sign VALUES (x'81E0', x'8790')")
	other.target.Want("sign", "≒|≒")
	other.requireAudit(report.Matches)
	other.source.Exec("INSERT INTO sign VALUES (x'8790', 'b')")
	paths := other.requireRefusal("value.ambiguous-code", "sign.k", "cp932 x'8790'")
	other.target.Exec("ALTER TABLE sign MODIFY k varchar(2) COLLATE cp932_bin")
	other.east.MustImport(paths...)
	other.requireEqual(strings.Replace(selectSign, ", HEX(c)", "", 1))
}

func testRareCharactersFromASource(t *testing.T, e *testdb.Engine) {
	source := e.New(t)
	source.Exec(createPerson, fillPerson)
	for _, selection := range []string{"from_table = 'person'", "query = 'SELECT * FROM person ORDER BY n'\nkey = ['name', 'n']"} {
		section := "[sources.people]\nkind = 'sql'\nurl = '" + source.URL + "'\ninto = 'person'\n" + selection + "\n"
		loaded := newPair(t, e, e)
		loaded.source.Exec(createPerson)
		loaded.hq.Configure(section + "batch = 1")
		_, err := loaded.hq.Load(t.Context(), site.LoadOptions{Source: "people"})
		testkit.Must(t, err)
		loaded.source.WantQuery(selectPerson, source.Query(selectPerson)...)

		fed := newPair(t, testdb.SQLite, e)
		fed.target.Exec(createPerson)
		fed.hq.Configure(section + "[feeds.main]\nto = ['east']\nsources = ['people']")
		fed.sendChanges()
		fed.target.WantQuery(selectPerson, source.Query(selectPerson)...)
	}
}

func testRareCharactersInRules(t *testing.T, e *testdb.Engine) {
	p := newPair(t, e, testdb.SQLite)
	p.hq.Configure(testsite.Feed + "[feeds.main.table.staff]\nmask.name = { first = 1 }\ncompute.title = 'upper(title)'")
	p.sendChanges(`CREATE TABLE staff (id int PRIMARY KEY, name varchar(9), title varchar(9)) CHARSET gbk;
INSERT INTO staff VALUES (1, x'FE9FAAA1', x'61FE9F')`)
	p.target.Want("staff", "1|䶮*|A䶮")
	for _, values := range []string{"name = x'AAA1CDF5'", "name = 'ab', title = x'AAA1'"} {
		p.source.Exec("UPDATE staff SET " + values)
		_, err := p.hq.Export(t.Context(), site.ExportOptions{})
		testsite.WantFault(t, err, report.Refused, report.RuleMisfit, "id=1")
	}
}
