package conformance

import (
	"strings"

	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/report"
)

func postgresTrigger(name, when, body string) string {
	return "CREATE FUNCTION " + name + "() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN " + body + "; END$$; " +
		"CREATE TRIGGER " + name + " " + when + " ON item FOR EACH ROW EXECUTE FUNCTION " + name + "()"
}

func postgresSettings(settings string) string {
	return "DO $$BEGIN EXECUTE 'ALTER DATABASE ' || current_database() || $q$ SET " +
		strings.ReplaceAll(settings, "; ", "$q$; EXECUTE 'ALTER DATABASE ' || current_database() || $q$ SET ") + "$q$; END$$;"
}

func inSQLite(values string) readings { return in(testdb.SQLite, values) }

var postgres = profile{
	bytes: `'\x%x'`, marks: "$1, $2", digits: 30,
	words: map[string]string{
		"text": "text", "long_text": "text", "blob": "bytea", "timestamp": "timestamp", "double": "float8", "decimal": "numeric",
		"time": "time", "four_letters": "varchar(4)", "short_blob": "bytea", "utc": "+00:00", "indexed_expressions": "",
		"instant": "timestamptz", "json": "json", "interval_or_text": "interval",
		"defaults": "DEFAULT VALUES", "now": "CURRENT_TIMESTAMP", "identity": "integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY", "count_item": "ANALYZE item",
		"no_bytes": "''", "zero_byte": `'\x00'`, "odd_bytes": `'\x5c4e000aff27'`, "text_with_nul": absent, "zero_dates": absent, "far_times": absent,
		"define_folding": "CREATE COLLATION folding (provider = icu, locale = 'und-u-ks-level1', deterministic = false)",
		"folding_text":   "text COLLATE folding",

		"to_staff_now": "", "to_staff_later": "ALTER TABLE store ADD FOREIGN KEY (manager) REFERENCES staff (id)",
		"store_and_manager": "WITH s AS (INSERT INTO store VALUES (1, 1), (2, 2)) INSERT INTO staff VALUES (1, 1), (2, 2)",
		"no_stores":         "TRUNCATE store, staff",

		"log_updates":       postgresTrigger("log_updates", "AFTER UPDATE", "INSERT INTO log VALUES (NEW.id); RETURN NULL"),
		"upper_on_insert":   postgresTrigger("upper_on_insert", "BEFORE INSERT", "NEW.name = upper(NEW.name); RETURN NEW"),
		"upper_on_update":   postgresTrigger("upper_on_update", "BEFORE UPDATE", "NEW.name = upper(NEW.name); RETURN NEW"),
		"restamp_on_update": postgresTrigger("restamp", "BEFORE UPDATE", "NEW.stamp = '2030-01-01'; RETURN NEW"),
		"ignore_deletes":    postgresTrigger("ignore_deletes", "BEFORE DELETE", "RETURN NULL"),
	},

	shape: map[string][]string{
		"SELECT conrelid::regclass::text, pg_get_constraintdef(oid) FROM pg_constraint WHERE contype IN ('p', 'f') AND conrelid IN ('doc'::regclass, 'line'::regclass)": {
			"doc|PRIMARY KEY (id)", "line|PRIMARY KEY (place, doc_id)", "line|FOREIGN KEY (doc_id) REFERENCES doc(id) ON DELETE CASCADE",
			"line|FOREIGN KEY (see) REFERENCES doc(code) ON UPDATE CASCADE ON DELETE SET NULL"},
		"SELECT indexdef FROM pg_indexes WHERE indexname = 'line_qty'": {"CREATE INDEX line_qty ON public.line USING btree (qty DESC, place)"},
	},

	values: []valueCase{
		{name: "38 digits", declared: "numeric(38,10)", literals: list("9999999999999999999999999999.9999999999; -0.0000000001; 0; 10000")},
		{name: "decimals that are no numbers", declared: "numeric(38,10)", literals: list("'NaN'; 1"), not: testdb.MariaDB},
		{name: "long decimals", declared: "numeric", literals: list("99999999999999999999999999999999999999; -1.005; 1e-27"),
			as: in(testdb.MariaDB, "99999999999999999999999999999999999999.000000000000000000000000000; -1.005000000000000000000000000; 0.000000000000000000000000001")},
		{name: "unconstrained decimals", declared: "numeric", literals: list("1.005; 1.10; 0.000; 18446744073709551615; 1e-130; -1e125; 'NaN'; 'Infinity'; '-Infinity'"), not: testdb.MariaDB},
		{name: "decimals that differ in scale", declared: "numeric", literals: list("1; 1.0; 1.00"), noKey: true, not: testdb.MariaDB},
		{name: "money amounts", declared: "numeric(10,2)", literals: list("0.10; -99999999.99; 3"), as: inSQLite("0.1; -9.999999999e+07; 3")},
		{name: "a money amount that is no number", declared: "numeric(10,2)", literals: list("'NaN'; 0.25"), not: testdb.MariaDB},
		{name: "18 digits", declared: "numeric(18,4)", literals: list("99999999999999.9999; -0.0001; 1")},
		{name: "the greatest unsigned integer", declared: "numeric(20,0)", literals: list("18446744073709551615; 18446744073709551614; 0")},
		{name: "doubles", declared: "float8", literals: list("0.1; 0.30000000000000004; 5e-324; 1.7976931348623157e308")},
		{name: "infinite doubles", declared: "float8", literals: list("'Infinity'; '-Infinity'"), as: inSQLite("+Inf; -Inf"), not: testdb.MariaDB},
		{name: "negative zero", declared: "float8", literals: list("0; '-0'"), noKey: true, not: testdb.MariaDB},
		{name: "floats", declared: "float4", literals: list("1.2345678; 0.5; 1e-45"), as: inSQLite("1.2345677614212036; 0.5; 1.401298464324817e-45").
			and(testdb.MariaDB, "1.2345677614212036; 0.5; 1.401298464324817e-45")},
		{name: "NaN", declared: "float4", literals: list("'NaN'; 1"), only: testdb.Postgres},
		{name: "booleans", declared: "boolean", literals: list("true; false"), as: inSQLite("1; 0").and(testdb.MariaDB, "1; 0")},
		{name: "padded text", declared: "char(3)", literals: list("'a'; 'abc'; ''"), as: inSQLite(`"a  "; abc; "   "`).and(testdb.MariaDB, `"a  "; abc; "   "`)},
		{name: "far dates", declared: "date", literals: list("'infinity'; '-infinity'; '0044-03-15 BC'; '0001-12-31 BC'; '4713-01-01 BC'; '5874897-12-31'"),
			as: inSQLite("infinity; -infinity; -0043-03-15; 0000-12-31; -4712-01-01; 5874897-12-31"), not: testdb.MariaDB},
		{name: "far wall clocks", declared: "timestamp", literals: list("'infinity'; '-infinity'; '0044-03-15 12:00:00.5 BC'; '294276-12-31 23:59:59.999999'"),
			as: inSQLite("infinity; -infinity; -0043-03-15 12:00:00.5; 294276-12-31 23:59:59.999999"), not: testdb.MariaDB},
		{name: "instants", declared: "timestamptz", literals: list("'2024-11-03 01:30:00-04'; '2024-11-03 01:30:00-05'; '1900-01-01 00:00:00.000001+08:05:43'"),
			as: inSQLite("2024-11-03 05:30:00+00:00; 2024-11-03 06:30:00+00:00; 1899-12-31 15:54:17.000001+00:00").
				and(testdb.MariaDB, "2024-11-03 05:30:00; 2024-11-03 06:30:00; 1899-12-31 15:54:17.000001")},
		{name: "infinite instants", declared: "timestamptz", literals: list("'infinity'; '-infinity'"), not: testdb.MariaDB},
		{name: "times with a zone", declared: "timetz", literals: list("'12:00:00+08'; '04:00:00+00'")},
		{name: "uuid", declared: "uuid", literals: list("'00000000-0000-0000-0000-000000000000'; 'A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11'")},
		{name: "json", declared: "json", literals: list(`'{"b": 1,  "a": 1.0, "a": 2}'; 'null'; '1.0'; '1'; '"\u0000"'`), noKey: true},
		{name: "jsonb", declared: "jsonb", literals: list(`'{"b": 1, "a": [1.10, "财"]}'; 'null'; '123456789012345678901234567890'`)},
		{name: "arrays", declared: "text[]", literals: list(`'{ }'; '{NULL}'; '{"NULL"}'; '{{"a,b","\\"},{"",财}}'; '[0:1]={a,b}'`)},
		{name: "arrays of decimals", declared: "numeric(5,2)[]", literals: list(`'{1.5,NaN}'; '{1.50}'`)},
		{name: "ranges", declared: "tstzrange", literals: list("'empty'; '[2024-01-01 00:00+08,)'; '(,infinity]'")},
		{name: "intervals", declared: "interval", literals: list("'1 day'; '24 hours'; '1 mon'; '30 days'; '-1 year 2 days -00:00:00.000001'"), noKey: true},
		{name: "intervals with fields", declared: "interval day to second(3)", literals: list("'1 day 00:00:00.123'; '-2 days'")},
		{name: "bits", declared: "bit varying(9)", literals: list("''; '0'; '00'; '101010101'")},
		{name: "fixed bits", declared: "bit(3)", literals: list("'001'; '100'")},
		{name: "geometry", declared: "polygon", literals: list("'((0.1,0),(1,1e-300),(2,0))'; '((0,0),(0,1))'"), noKey: true},
		{name: "addresses", declared: "inet", literals: list("'10.0.0.1'; '10.0.0.1/8'; '::1'")},
		{name: "money", declared: "money", literals: list("'-92233720368547758.08'; '0.01'"),
			as: inSQLite("-92233720368547758.08; 0.01").and(testdb.MariaDB, "-92233720368547758.08; 0.01")},
		{name: "xml", declared: "xml", literals: list("'<a b=\"1\">财</a>'; 'text'"), noKey: true},
		{name: "enums", prepare: "CREATE TYPE mood AS ENUM ('sad', 'it''s ok', '', '好')", declared: "mood", literals: list("'sad'; 'it''s ok'; ''; '好'")},
		{name: "arrays of enums", prepare: "CREATE TYPE state AS ENUM ('sad', 'ok')", declared: "state[]", literals: list("'{sad,ok}'; '{ok,NULL}'")},
		{name: "domains", prepare: "CREATE DOMAIN code AS varchar(3) CHECK (VALUE <> '')", declared: "code", literals: list("'a'; 'abc'")},
		{name: "a type that the receiver lacks", prepare: "CREATE TYPE spot AS (x float8, label text)", declared: "spot", literals: list(`'(0.1,"a b")'; '(,)'`)},
		{name: "an extension's type", prepare: "CREATE EXTENSION citext", declared: "citext", literals: list("'Abc'; 'd'")},
	},

	misfits: []misfit{
		{name: "the greatest unsigned integer", from: testdb.MariaDB, declared: "bigint unsigned", literal: "18446744073709551615", into: "bigint", code: "value.range"},
		{name: "seven in a flag", from: testdb.MariaDB, declared: "tinyint(1)", literal: "7", into: "boolean", code: "value.type"},
		{name: "a zero timestamp", from: testdb.MariaDB, declared: "timestamp NULL", literal: "'0000-00-00'", code: "value.zero-date", rule: "zero_date_to_null", becomes: "NULL"},
		{name: "a third decimal", declared: "NUMERIC(10,3)", literal: "1.005", into: "numeric(10,2)", code: "value.round", rule: "round", becomes: "1.01"},
		{name: "a third decimal of many", declared: "{decimal}", literal: "-1.005", into: "numeric(30,2)", code: "value.round", rule: "round", becomes: "-1.01"},
		{name: "too many digits", declared: "NUMERIC(10,2)", literal: "1000", into: "numeric(5,2)", code: "value.range"},
		{name: "a fraction into an integer", declared: "{double}", literal: "2.5", into: "integer", code: "value.round", rule: "round", becomes: "3"},
		{name: "a double into a float", declared: "{double}", literal: "0.1", into: "float4", code: "value.round", rule: "round", becomes: "0.1"},
		{name: "a long integer into a double", declared: "BIGINT", literal: "9007199254740993", into: "float8", code: "value.round", rule: "round", becomes: "9.007199254740992e+15"},
		{name: "a large integer", declared: "BIGINT", literal: "32768", into: "smallint", code: "value.range"},
		{name: "seven into a boolean", declared: "SMALLINT", literal: "7", into: "boolean", code: "value.type"},
		{name: "leading zeros", declared: "{text}", literal: "'00042'", into: "integer", code: "value.type"},
		{name: "long text", declared: "{text}", literal: "'财政预算'", into: "varchar(3)", code: "value.length"},
		{name: "long text that ends in spaces", declared: "{text}", literal: "'abc  '", into: "varchar(3)", code: "value.length"},
		{name: "a trailing space into padded text", declared: "{text}", literal: "'a '", into: "char(3)", code: "value.padding"},
		{name: "microseconds", declared: "{timestamp}", literal: "'2024-01-01 00:00:00.000001'", into: "timestamp(3)", code: "value.round", rule: "round", becomes: "2024-01-01 00:00:00"},
		{name: "a time of day into a date", declared: "{timestamp}", literal: "'2024-01-01 18:00:00'", into: "date", code: "value.round", rule: "round", becomes: "2024-01-01"},
		{name: "a wall clock into an instant", declared: "{timestamp}", literal: "'2024-03-10 02:30:00'", into: "timestamptz", code: "value.type"},
		{name: "an instant into a wall clock", declared: "{instant}", literal: "'2024-03-10 02:30:00{utc}'", into: "timestamp", code: "value.type"},
		{name: "text into JSON", declared: "{text}", literal: "'[1,'", into: "jsonb", code: "value.type"},
		{name: "a repeated member into jsonb", declared: "{json}", literal: `'{"a": 1, "a": 2}'`, into: "jsonb", code: "value.type"},
		{name: "text that is no interval", declared: "{text}", literal: "'soon'", into: "interval", code: report.RowRejected},
		{name: "a narrower array", from: testdb.Postgres, declared: "numeric[]", literal: "'{1.005}'", into: "numeric(10,2)[]", code: "value.type"},
		{name: "an array of doubles into floats", from: testdb.Postgres, declared: "float8[]", literal: "'{0.123456789012}'", into: "float4[]", code: "value.type"},
		{name: "infinity into a bounded decimal", from: testdb.Postgres, declared: "numeric", literal: "'Infinity'", into: "numeric(10,2)", code: "value.range"},
		{name: "NUL", declared: "{text}", literal: "{text_with_nul}", code: "value.nul", rule: "strip_nul", becomes: "ab"},
		{name: "nanoseconds", from: testdb.SQLite, declared: "DATETIME", literal: "'2024-01-01 00:00:00.123456789'", code: "value.round", rule: "round", becomes: "2024-01-01 00:00:00.123457"},
		{name: "a zero date", declared: "DATE", literal: "{zero_dates}'0000-00-00'", code: "value.zero-date", rule: "zero_date_to_null", becomes: "NULL"},
		{name: "a zero month", declared: "DATETIME", literal: "{zero_dates}'2020-00-15 00:00:00'", code: "value.zero-date", rule: "zero_date_to_null", becomes: "NULL"},
		{name: "a negative time", declared: "TIME", literal: "{far_times}'-838:59:59'", code: "value.range"},
		{name: "a number among dates", from: testdb.SQLite, declared: "DATETIME", literal: "1700000000", code: "value.type"},
		{name: "text among integers", from: testdb.SQLite, declared: "INTEGER", literal: "'n/a'", code: "value.type"},
		{name: "seven among booleans", from: testdb.SQLite, declared: "BOOLEAN", literal: "7", code: "value.type"},
		{name: "text that is not UTF-8", from: testdb.SQLite, declared: "TEXT", literal: "CAST(x'b2c6' AS TEXT)", code: "value.encoding"},
	},

	scenarios: []scenario{
		{name: "server settings change no value", from: testdb.Postgres, to: testdb.Postgres, steps: []step{
			{source: postgresSettings("timezone = 'Asia/Shanghai'; datestyle = 'SQL, DMY'; extra_float_digits = -3; intervalstyle = sql_standard; client_encoding = GBK") +
				`CREATE TABLE moment (d date PRIMARY KEY, wall timestamp, at timestamptz, span interval, ds date[], fs float8[], t text DEFAULT 'a\b');
INSERT INTO moment VALUES ('1988-07-01', '2024-03-10 02:30', '1988-07-01 00:00+09', '-1 day 2 hours', '{2024-01-02}', '{0.30000000000000004}', '😀')`,
				target: postgresSettings("timezone = 'America/New_York'; datestyle = 'German, MDY'; standard_conforming_strings = off; array_nulls = off")},
			{source: "UPDATE moment SET wall = '1988-04-17 02:30', ds = '{NULL,2024-02-01}'"},
		}},
		{name: "schemas and enums", from: testdb.Postgres, to: testdb.Postgres, steps: []step{
			{source: `CREATE SCHEMA "Sales"; CREATE SCHEMA kinds; CREATE TYPE kinds.mood AS ENUM ('sad', 'ok');
CREATE TABLE "Sales".item (id int PRIMARY KEY, m kinds.mood DEFAULT 'ok'); CREATE TABLE item (id int PRIMARY KEY REFERENCES "Sales".item, m kinds.mood);
INSERT INTO "Sales".item VALUES (1, 'sad'), (2, 'sad'); INSERT INTO item VALUES (1, 'ok')`,
				tables: "*.*"},
			{source: `UPDATE "Sales".item SET m = 'ok' WHERE id = 1`, then: `INSERT INTO "Sales".item (id) VALUES (3)`,
				want: rows{`"Sales".item`: {"1|ok", "2|sad", "3|ok"}, "item": {"1|ok"}}},
		}},
		{name: "schemas become prefixes", from: testdb.Postgres, to: testdb.SQLite, steps: []step{
			{source: "CREATE SCHEMA sales; CREATE TABLE sales.item (id int PRIMARY KEY); INSERT INTO sales.item VALUES (1); " + item + "INSERT INTO item VALUES (2, 'b')",
				tables: "*.*", want: rows{"sales_item": {"1"}, "item": {"2|b"}}},
		}},
		{name: "an unknown label", to: testdb.Postgres, steps: []step{
			{source: item + "INSERT INTO item VALUES (1, 'ok'), (2, 'glad')", target: "CREATE TYPE mood AS ENUM ('ok'); CREATE TABLE item (id int PRIMARY KEY, name mood)",
				refused: refusal{"value.label", "item", "name", "2"}},
		}},
		{name: "a domain's limits hold", to: testdb.Postgres, steps: []step{
			{source: "CREATE TABLE item (id INTEGER PRIMARY KEY, n NUMERIC(9,3)); INSERT INTO item VALUES (1, 1.005)",
				target: "CREATE DOMAIN price AS numeric(9,2) CHECK (VALUE < 1); CREATE TABLE item (id int PRIMARY KEY, n price)", refused: refusal{"value.round", "item", "n", "1"}},
			{again: true, accept: "[accept.hq.table.item]\nround = ['n']", refused: refusal{report.RowRejected, "item", "n", "1"}},
		}},
		{name: "partitions", from: testdb.Postgres, to: testdb.Postgres,
			both: `CREATE TABLE sale (id int, year int, n int, PRIMARY KEY (id, year)) PARTITION BY LIST (year);
CREATE TABLE sale_1 PARTITION OF sale FOR VALUES IN (1); CREATE TABLE sale_2 PARTITION OF sale FOR VALUES IN (2)`, steps: []step{
				{source: "INSERT INTO sale VALUES (1, 1, 1), (2, 2, 2)", counts: "sale +2 ~0 -0"},
				{source: "UPDATE sale SET year = 2, n = 3", counts: "sale +1 ~1 -1"},
			}},
		{name: "inheritance", from: testdb.Postgres, to: testdb.Postgres, both: item + "CREATE TABLE heir (PRIMARY KEY (id)) INHERITS (item)", steps: []step{
			{source: "INSERT INTO item VALUES (1, 'a'); INSERT INTO heir VALUES (1, 'b')", counts: "heir +1 ~0 -0, item +1 ~0 -0"},
			{source: "DELETE FROM ONLY item", counts: "item +0 ~0 -1"},
		}},
		{name: "row security at the source", from: testdb.Postgres, steps: []step{
			{source: item + "INSERT INTO item VALUES (1, 'a')"},
			{source: "ALTER TABLE item ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY", unexported: refusal{code: report.RowSecurity, table: "item"}},
		}},
		{name: "an identity beside the key", to: testdb.Postgres, steps: []step{
			{source: "CREATE TABLE item (id INTEGER PRIMARY KEY, n INTEGER); INSERT INTO item VALUES (1, 50)", target: "CREATE TABLE item (id int PRIMARY KEY, n int GENERATED ALWAYS AS IDENTITY)"},
			{source: "UPDATE item SET n = 51", refused: refusal{report.TriggerChanged, "item", "n", "1"}},
		}},
		{name: "a serial column advances", to: testdb.Postgres, steps: []step{
			{source: item + "INSERT INTO item VALUES (1, 'a')", target: "CREATE TABLE item (id serial PRIMARY KEY, name text)",
				then: "INSERT INTO item (name) VALUES ('own')", want: rows{"item": {"1|a", "2|own"}}},
		}},
		{name: "a swap where NULLs clash", to: testdb.Postgres, steps: []step{
			{source: item + "INSERT INTO item VALUES (1, 'a'), (2, NULL)", target: "CREATE TABLE item (id int PRIMARY KEY, name text UNIQUE NULLS NOT DISTINCT)"},
			{source: "DELETE FROM item; INSERT INTO item VALUES (1, NULL), (2, 'a')"},
		}},
		{name: "a deferred key with a rebuilt index", to: testdb.Postgres, steps: []step{
			{source: "CREATE TABLE node (id INTEGER PRIMARY KEY, up INTEGER, day DATE); INSERT INTO node VALUES (1, NULL, '2024-01-01'), (2, 1, '2024-01-02')",
				target: "CREATE TABLE node (id int PRIMARY KEY, up int REFERENCES node DEFERRABLE INITIALLY DEFERRED, day date NOT NULL UNIQUE)"},
			{source: "DELETE FROM node; INSERT INTO node VALUES (1, 2, '2024-01-02'), (2, NULL, '2024-01-01')"},
			{source: "UPDATE node SET up = 9 WHERE id = 2", refused: refusal{report.NoParent, "node", "up", "2"}},
		}},
		{name: "a name past the limit", from: testdb.SQLite, to: testdb.Postgres, steps: []step{
			{source: "CREATE TABLE item (id INTEGER PRIMARY KEY, " + strings.Repeat("名", 22) + " TEXT)", refused: refusal{code: report.NameTooLong, table: "item"}},
		}},
		{name: "names that differ only in case", from: testdb.Postgres, to: testdb.Postgres, steps: []step{
			{source: `CREATE TABLE item (id int PRIMARY KEY, n int, "N" int); CREATE TABLE "Item" (id int PRIMARY KEY); INSERT INTO item VALUES (1, 2, 3); INSERT INTO "Item" VALUES (4)`},
			{source: `UPDATE item SET "N" = 5; UPDATE "Item" SET id = 6`},
		}},
		{name: "tables that differ only in case", from: testdb.Postgres, to: testdb.SQLite, steps: []step{
			{source: `CREATE TABLE item (id int PRIMARY KEY); CREATE TABLE "Item" (id int PRIMARY KEY)`, refused: refusal{code: report.AmbiguousName}},
		}},
		{name: "columns that differ only in case", from: testdb.Postgres, to: testdb.SQLite, steps: []step{
			{source: `CREATE TABLE item (id int PRIMARY KEY, n int, "N" int)`, refused: refusal{code: report.AmbiguousName, table: "item", column: "N"}},
		}},
	},
}
