package conformance

import (
	"maps"
	"strings"

	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/report"
)

func mysqlTrigger(name, when, body string) string {
	return "CREATE TRIGGER " + name + " " + when + " ON item FOR EACH ROW " + body
}

func unchecked(sql string) string {
	return "SET foreign_key_checks = 0; " + sql + "; SET foreign_key_checks = 1"
}

// mysql is MariaDB's profile, but for a few words.
func mysql() *profile {
	p := mariadb
	p.words = maps.Clone(p.words)
	maps.Copy(p.words, map[string]string{
		"text": "varchar(255) COLLATE utf8mb4_0900_bin", "four_letters": "varchar(4) COLLATE utf8mb4_0900_bin",
		"only_mariadb": absent, "only_mysql": "", "json": absent,
	})
	return &p
}

var mariadb = profile{
	bytes: "x'%x'", marks: "?, ?", digits: 27,
	words: map[string]string{
		"text": "varchar(255) COLLATE utf8mb4_nopad_bin", "four_letters": "varchar(4) COLLATE utf8mb4_nopad_bin", "long_text": "longtext",
		"blob": "longblob", "short_blob": "varbinary(255)", "time": "time(6)", "timestamp": "datetime(6)", "double": "double", "decimal": "decimal(65,27)",
		"instant": "datetime(6) COMMENT 'synch:utc'", "utc": "", "json": "json", "interval_or_text": "text",
		"identity": "integer AUTO_INCREMENT PRIMARY KEY", "defaults": "() VALUES ()", "now": "CURRENT_TIMESTAMP(6)", "count_item": "ANALYZE TABLE item",
		"no_bytes": "x''", "zero_byte": "x'00'", "odd_bytes": "x'5c4e000aff27'", "text_with_nul": "x'610062'", "zero_dates": "", "far_times": "",
		"define_folding": "DO 0", "folding_text": "varchar(255) COLLATE utf8mb4_general_ci", "indexed_expressions": absent,
		"only_mariadb": "", "only_mysql": absent,

		"to_staff_now": "", "to_staff_later": "ALTER TABLE store ADD FOREIGN KEY (manager) REFERENCES staff (id)",
		"store_and_manager": unchecked("INSERT INTO store VALUES (1, 1), (2, 2); INSERT INTO staff VALUES (1, 1), (2, 2)"),
		"no_stores":         unchecked("DELETE FROM store; DELETE FROM staff"),

		"log_updates":       mysqlTrigger("log_updates", "AFTER UPDATE", "INSERT INTO log VALUES (NEW.id)"),
		"upper_on_insert":   mysqlTrigger("upper_on_insert", "BEFORE INSERT", "SET NEW.name = upper(NEW.name)"),
		"upper_on_update":   mysqlTrigger("upper_on_update", "BEFORE UPDATE", "SET NEW.name = upper(NEW.name)"),
		"restamp_on_update": mysqlTrigger("restamp", "BEFORE UPDATE", "SET NEW.stamp = '2030-01-01'"),
		"ignore_deletes":    absent,
	},

	shape: map[string][]string{
		"SELECT index_name, seq_in_index, column_name, collation FROM information_schema.statistics WHERE table_schema = DATABASE() AND table_name = 'line' AND index_name IN ('PRIMARY', 'line_qty')": {
			"PRIMARY|1|place|A", "PRIMARY|2|doc_id|A", "line_qty|1|qty|D", "line_qty|2|place|A"},
		"SELECT referenced_table_name, update_rule = 'CASCADE', delete_rule FROM information_schema.referential_constraints WHERE constraint_schema = DATABASE()": {
			"doc|0|CASCADE", "doc|1|SET NULL"},
	},

	values: []valueCase{
		{name: "38 digits", declared: "decimal(38,10)", literals: list("9999999999999999999999999999.9999999999; -0.0000000001; 0; 10000")},
		{name: "65 digits", declared: "decimal(65,30)", literals: list("-99999999999999999999999999999999999.999999999999999999999999999999; 1.005")},
		{name: "money amounts", declared: "decimal(10,2)", literals: list("0.10; -99999999.99; 3"), as: inSQLite("0.1; -9.999999999e+07; 3")},
		{name: "the greatest unsigned integer", declared: "bigint unsigned", literals: list("18446744073709551615; 18446744073709551614; 9223372036854775808; 0")},
		{name: "unsigned integers", declared: "int unsigned", literals: list("4294967295; 0")},
		{name: "medium integers", declared: "mediumint", literals: list("-8388608; 8388607")},
		{name: "seven in a flag", declared: "tinyint(1)", literals: list("7; 1; 0; -128")},
		{name: "doubles", declared: "double", literals: list("0.1; 0.30000000000000004; 5e-324; 1.7976931348623157e308")},
		{name: "floats", declared: "float", literals: list("1.2345678; 0.5; 1e-45; 16777216"), as: inPostgres("1.2345678; 0.5; 1e-45; 1.6777216e+07")},
		{name: "doubles with a scale", declared: "double(10,2)", literals: list("0.1; -1.25")},
		{name: "bits", declared: "bit(9)", literals: list("0; 1; 48; 511")},
		{name: "64 bits", declared: "bit(64)", literals: list("18446744073709551615; 0; 92")},
		{name: "years", declared: "year", literals: list("0; 1901; 2000; 2155")},
		{name: "zero dates", declared: "date", literals: list("'0000-00-00'; '2020-00-15'; '2020-01-00'; '0001-01-01'; '0000-01-01'"), not: testdb.Postgres},
		{name: "zero wall clocks", declared: "datetime(6)", literals: list("'2020-00-15 01:02:03.5'; '2020-00-15 01:02:10'; '0001-01-01'"), not: testdb.Postgres},
		{name: "a zero wall clock", declared: "datetime", literals: list("'0000-00-00'; '0001-01-01'"), as: inSQLite("0000-00-00; 0001-01-01 00:00:00"), not: testdb.Postgres},
		{name: "a zero instant", declared: "timestamp NULL", literals: list("'0000-00-00'; '2001-01-01'"), noKey: true, only: testdb.MariaDB},
		{name: "negative times", declared: "time(6)", literals: list("'-838:59:59'; '838:59:59'; '-00:00:00.000001'; '100:00:00.5'"), not: testdb.Postgres},
		{name: "instants", declared: "timestamp(6)", literals: list("'1970-01-01 00:00:01'; '2024-11-03 05:30:00'; '2024-11-03 06:30:00'; '2038-01-19 03:14:07.999999'"),
			as: inPostgres("1970-01-01 00:00:01+00; 2024-11-03 05:30:00+00; 2024-11-03 06:30:00+00; 2038-01-19 03:14:07.999999+00").
				and(testdb.SQLite, "1970-01-01 00:00:01+00:00; 2024-11-03 05:30:00+00:00; 2024-11-03 06:30:00+00:00; 2038-01-19 03:14:07.999999+00:00")},
		{name: "padded text", declared: "char(3)", literals: list("'a'; 'abc'; ''")},
		{name: "padded bytes", declared: "binary(2)", literals: list("x'0000'; x'61'; x'6120'")},
		{name: "text with NUL", declared: "{text}", literals: list("{text_with_nul}; 'a'; x'00'"), not: testdb.Postgres},
		{name: "latin1", declared: "varchar(9) COLLATE latin1_bin", literals: list("'é'; '€ÿ'; 'Ã©'")},
		{name: "GBK", declared: "varchar(9) COLLATE gbk_bin", literals: list(`'财政'; '乗'; '乗\'`)}, // the second byte of 乗 is a backslash
		{name: "UTF16", declared: "varchar(9) COLLATE utf16_bin", literals: list("'财'; '😀'; 'a'")},
		{name: "text that folds", declared: "text", literals: list("'k'; 'K'; 'k '; 'é'; 'e'"), noKey: true},
		{name: "enums", declared: `enum('2', '1', 'it''s', '', 'a\b', 'a,b', '好')`, literals: list(`'1'; '2'; 'it''s'; ''; 'a\b'; 'a,b'; '好'`)},
		{name: "sets", declared: "set('b', 'a', '1')", literals: list("''; 'a,b'; '1'; 'a'")},
		{name: "json", declared: "json", literals: list(`'{"b": 1,  "a": [1.5, "财"]}'; 'null'; '1.0'; '1'; '"1"'`), noKey: true},
		{name: "geometry", declared: "geometry", literals: list("ST_GeomFromText('POINT(0.1 1e-300)'); ST_GeomFromText('LINESTRING(0 0, 1 1)', 3857)"), noKey: true},
		{name: "uuid", declared: "{only_mariadb}uuid", literals: list("'00000000-0000-0000-0000-000000000000'; 'A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11'")},
		{name: "addresses", declared: "{only_mariadb}inet6", literals: list("'::1'; '::ffff:10.0.0.1'; '2001:db8::1234:5'")},
	},

	misfits: []misfit{
		{name: "a third decimal", declared: "NUMERIC(10,3)", literal: "1.005", into: "decimal(10,2)", code: "value.round", rule: "round", becomes: "1.01"},
		{name: "too many digits", declared: "NUMERIC(10,2)", literal: "1000", into: "decimal(5,2)", code: "value.range"},
		{name: "a negative decimal", declared: "NUMERIC(10,2)", literal: "-1", into: "decimal(5,2) unsigned", code: "value.range"},
		{name: "a negative integer", declared: "BIGINT", literal: "-1", into: "bigint unsigned", code: "value.range"},
		{name: "a fraction into an integer", declared: "{double}", literal: "2.5", into: "integer", code: "value.round", rule: "round", becomes: "3"},
		{name: "a double into a float", declared: "{double}", literal: "0.1", into: "float", code: "value.round", rule: "round", becomes: "0.10000000149011612"},
		{name: "a double with a scale", declared: "{double}", literal: "0.126", into: "double(10,2)", code: "value.round", rule: "round", becomes: "0.13"},
		{name: "a short year", declared: "SMALLINT", literal: "24", into: "year", code: "value.range"},
		{name: "leading zeros", declared: "{text}", literal: "'00042'", into: "integer", code: "value.type"},
		{name: "long text", declared: "{text}", literal: "'财政预算'", into: "varchar(3)", code: "value.length"},
		{name: "long text that ends in spaces", declared: "{text}", literal: "'abc  '", into: "varchar(3)", code: "value.length"},
		{name: "a trailing space into padded text", declared: "{text}", literal: "'a '", into: "char(3)", code: "value.padding"},
		{name: "few bytes into padded ones", declared: "{blob}", literal: "{zero_byte}", into: "binary(3)", code: "value.padding"},
		{name: "an emoji into utf8mb3", declared: "{text}", literal: "'a😀'", into: "varchar(9) CHARACTER SET utf8mb3", code: "value.charset"},
		{name: "an emoji into GBK", declared: "{text}", literal: "'a😀'", into: "varchar(9) CHARACTER SET gbk", code: "value.charset"},
		{name: "Chinese into latin1", declared: "{text}", literal: "'财'", into: "text CHARACTER SET latin1", code: "value.charset"},
		{name: "a label in another case", declared: "{text}", literal: "'OK'", into: "enum('ok')", code: "value.label"},
		{name: "members in another order", declared: "{text}", literal: "'b,a'", into: "set('a', 'b')", code: "value.label"},
		{name: "a repeated member into JSON", declared: "{text}", literal: `'{"a": 1, "a": 2}'`, into: "{only_mysql}json", code: "value.type"},
		{name: "a long number into JSON", declared: "{text}", literal: "'[1.000000000000000000001]'", into: "{only_mysql}json", code: "value.round"},
		{name: "microseconds", declared: "{timestamp}", literal: "'2024-01-01 00:00:00.6'", into: "datetime", code: "value.round", rule: "round", becomes: "2024-01-01 00:00:01"},
		{name: "a wall clock into an instant", declared: "{timestamp}", literal: "'2024-03-10 02:30:00'", into: "timestamp NULL", code: "value.type"},
		{name: "an instant after 2038", declared: "{instant}", literal: "'2040-01-01 00:00:00{utc}'", into: "timestamp NULL", code: "value.range"},
		{name: "NaN", from: testdb.Postgres, declared: "float8", literal: "'NaN'", code: "value.range"},
		{name: "NaN among decimals", from: testdb.Postgres, declared: "numeric(10,2)", literal: "'NaN'", code: "value.range"},
		{name: "infinity", from: testdb.SQLite, declared: "REAL", literal: "9e999", code: "value.range"},
		{name: "negative zero", from: testdb.Postgres, declared: "float8", literal: "'-0'", into: "{only_mariadb}double", code: "value.round", rule: "round", becomes: "0"},
		{name: "negative zero as it is", from: testdb.SQLite, declared: "DOUBLE_BLOB", literal: "-0.0", into: "{only_mariadb}double", code: "value.round", rule: "round", becomes: "0"},
		{name: "a tiny decimal", from: testdb.Postgres, declared: "numeric", literal: "1e-130", code: "value.round", rule: "round", becomes: "0.000000000000000000000000000"},
		{name: "an infinite date", from: testdb.Postgres, declared: "date", literal: "'infinity'", code: "value.range"},
		{name: "a date BC", from: testdb.Postgres, declared: "date", literal: "'0044-03-15 BC'", code: "value.range"},
		{name: "nanoseconds", from: testdb.SQLite, declared: "DATETIME", literal: "'2024-01-01 00:00:00.123456789'", code: "value.round", rule: "round", becomes: "2024-01-01 00:00:00.123457"},
		{name: "text among integers", from: testdb.SQLite, declared: "INTEGER", literal: "'n/a'", code: "value.type"},
		{name: "text that is not UTF-8", from: testdb.SQLite, declared: "TEXT", literal: "CAST(x'b2c6' AS TEXT)", code: "value.encoding"},
	},

	scenarios: []scenario{
		{name: "a table that cannot roll back", to: testdb.MariaDB, steps: []step{
			{source: item + "INSERT INTO item VALUES (1, 'a')", target: "CREATE TABLE item (id int PRIMARY KEY, name text) ENGINE = MyISAM",
				refused: refusal{code: report.NoRollback, table: "item"}},
		}},
		{name: "a source that cannot roll back", from: testdb.MariaDB, steps: []step{
			{source: "CREATE TABLE item (id int PRIMARY KEY, name text) ENGINE = MyISAM; INSERT INTO item VALUES (1, 'a')"},
			{source: "UPDATE item SET name = 'b'"},
		}},
		{name: "ON UPDATE stamps keep the values of the source", to: testdb.MariaDB, steps: []step{
			{source: "CREATE TABLE item (id INTEGER PRIMARY KEY, n INTEGER, stamp {timestamp}); INSERT INTO item VALUES (1, 1, '2001-01-01 00:00:00'), (2, 2, NULL), (3, 3, '2003-01-01 00:00:00')",
				target: "CREATE TABLE item (id int PRIMARY KEY, n int NOT NULL UNIQUE, stamp datetime DEFAULT CURRENT_TIMESTAMP ON UPDATE CURRENT_TIMESTAMP)"},
			{source: "UPDATE item SET n = n + 10"},
			{source: "UPDATE item SET n = 25 - n WHERE id > 1", counts: "item +0 ~2 -0"},
		}},
		{name: "keys that collide by a trailing space", to: testdb.MariaDB, steps: []step{
			{source: "CREATE TABLE tag (k {text} PRIMARY KEY); INSERT INTO tag VALUES ('k'), ('k ')", target: "CREATE TABLE tag (k {folding_text} PRIMARY KEY)",
				refused: refusal{report.KeysCollide, "tag", "k", "'k '"}},
		}},
		{name: "a key changes only in a trailing space", to: testdb.MariaDB, steps: []step{
			{source: "CREATE TABLE tag (k {text} PRIMARY KEY); INSERT INTO tag VALUES ('k'), ('e')", target: "CREATE TABLE tag (k {folding_text} PRIMARY KEY)"},
			{source: "UPDATE tag SET k = 'k ' WHERE k = 'k'", counts: "tag +0 ~1 -0"},
			{source: "INSERT INTO tag VALUES ('é')", refused: refusal{code: report.KeyCollides, table: "tag", key: "'é'"}},
		}},
		{name: "keys too long for an index", from: testdb.Postgres, to: testdb.MariaDB, steps: []step{
			{source: "CREATE TABLE tag (k text PRIMARY KEY); INSERT INTO tag VALUES (repeat('😀', 750))"},
			{source: "INSERT INTO tag VALUES (repeat('😀', 751))", refused: refusal{code: "value.length", table: "tag", column: "k"}},
		}},
		{name: "a key on the start of a text", from: testdb.MariaDB, steps: []step{
			{source: "CREATE TABLE tag (k text, n int, PRIMARY KEY (k(9))); INSERT INTO tag VALUES ('a long text', 1), ('b', 2)"},
			{source: "UPDATE tag SET k = 'a long tale' WHERE n = 1", counts: "tag +1 ~0 -1"},
		}},
		{name: "a reference between text columns of different lengths", to: testdb.MariaDB, steps: []step{
			{source: `CREATE TABLE tag (k {text} PRIMARY KEY); CREATE TABLE link (k {text} REFERENCES tag (k), other {text}, PRIMARY KEY (k, other));
INSERT INTO tag VALUES ('a'); INSERT INTO link VALUES ('a', 'b')`},
		}},
		{name: "a reference between integers of different sizes", from: testdb.Postgres, to: testdb.MariaDB, steps: []step{
			{source: "CREATE TABLE parent (id bigint PRIMARY KEY); CREATE TABLE child (id int PRIMARY KEY, up smallint REFERENCES parent); INSERT INTO parent VALUES (1); INSERT INTO child VALUES (1, 1)"},
		}},
		{name: "many short texts in a row", from: testdb.Postgres, to: testdb.MariaDB, steps: []step{
			{source: `DO $$BEGIN EXECUTE (SELECT 'CREATE TABLE form (id int PRIMARY KEY, ' || string_agg(format('c%s varchar(50) DEFAULT ''x''', n), ', ') || ')' FROM generate_series(1, 120) n); END$$;
INSERT INTO form (id) VALUES (1)`},
			{source: "UPDATE form SET c120 = 'y'"},
		}},
		{name: "a child refers to its parent in another case", from: testdb.MariaDB, to: testdb.MariaDB, steps: []step{
			{source: `CREATE TABLE tag (k {folding_text} PRIMARY KEY); CREATE TABLE link (id int PRIMARY KEY, k {folding_text}, FOREIGN KEY (k) REFERENCES tag (k));
INSERT INTO tag VALUES ('k'); INSERT INTO link VALUES (1, 'K')`},
		}},
		{name: "a swap with no spare value", to: testdb.MariaDB, both: "CREATE TABLE item (id INTEGER PRIMARY KEY, code VARCHAR(1) NOT NULL UNIQUE)", steps: []step{
			{source: "INSERT INTO item VALUES (1, 'a'), (2, 'b')"},
			{source: "DELETE FROM item; INSERT INTO item VALUES (1, 'b'), (2, 'a')", refused: refusal{code: report.CannotSwap, table: "item", column: "code"}},
		}},
		{name: "a swap under a CHECK that cannot be suspended", to: testdb.MySQL, both: "CREATE TABLE item (id INTEGER PRIMARY KEY, code INTEGER NOT NULL UNIQUE CHECK (code < 3))", steps: []step{
			{source: "INSERT INTO item VALUES (1, 1), (2, 2)"},
			{source: "DELETE FROM item; INSERT INTO item VALUES (1, 2), (2, 1)", refused: refusal{code: report.CannotSwap, table: "item", column: "code"}},
		}},
		{name: "negative zero is kept", from: testdb.Postgres, to: testdb.MySQL, steps: []step{
			{source: "CREATE TABLE item (id int PRIMARY KEY, n float8); INSERT INTO item VALUES (1, '-0'), (2, 0)"},
			{source: "UPDATE item SET n = -n", counts: "item +0 ~2 -0"},
		}},
		{name: "a trigger signals", to: testdb.MariaDB, both: item, steps: []step{
			{source: "INSERT INTO item VALUES (1, 'a'), (2, 'b')", refused: refusal{code: report.RowRejected, table: "item", key: "2"},
				target: mysqlTrigger("no_two", "BEFORE INSERT", "IF NEW.id = 2 THEN SIGNAL SQLSTATE '45000'; END IF")},
		}},
		{name: "a name past the limit", from: testdb.SQLite, to: testdb.MariaDB, steps: []step{
			{source: "CREATE TABLE item (id INTEGER PRIMARY KEY, " + strings.Repeat("n", 65) + " TEXT)", refused: refusal{code: report.NameTooLong, table: "item"}},
		}},
	},
}
