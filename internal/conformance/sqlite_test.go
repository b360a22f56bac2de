package conformance

import (
	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/report"
)

func inPostgres(values string) readings { return in(testdb.Postgres, values) }

func onServers(values string) readings { return inPostgres(values).and(testdb.MariaDB, values) }

const sqliteUpper = " ON item BEGIN UPDATE item SET name = upper(name) WHERE id = NEW.id; END"

var sqlite = profile{
	bytes: "x'%x'", marks: "?, ?", digits: 7,
	words: map[string]string{
		"text": "TEXT", "long_text": "TEXT", "blob": "BLOB", "timestamp": "DATETIME", "double": "REAL", "decimal": "NUMERIC",
		"time": "TIME", "four_letters": "VARCHAR(4)", "short_blob": "BLOB", "utc": "+00:00", "indexed_expressions": "", "zero_dates": "", "far_times": "",
		"instant": "TIMESTAMPTZ", "json": "JSON", "interval_or_text": "TEXT",
		"defaults": "DEFAULT VALUES", "now": "CURRENT_TIMESTAMP", "identity": "INTEGER PRIMARY KEY AUTOINCREMENT", "count_item": "ANALYZE item",
		"no_bytes": "x''", "zero_byte": "x'00'", "odd_bytes": "x'5c4e000aff27'", "text_with_nul": "'a' || char(0) || 'b'",
		"define_folding": "", "folding_text": "TEXT COLLATE NOCASE",

		"to_staff_now": "REFERENCES staff (id)", "to_staff_later": "",
		"store_and_manager": "BEGIN; PRAGMA defer_foreign_keys = ON; INSERT INTO store VALUES (1, 1), (2, 2); INSERT INTO staff VALUES (1, 1), (2, 2); COMMIT",
		"no_stores":         "BEGIN; PRAGMA defer_foreign_keys = ON; DELETE FROM store; DELETE FROM staff; COMMIT",

		"log_updates":       "CREATE TRIGGER log_updates AFTER UPDATE ON item BEGIN INSERT INTO log VALUES (NEW.id); END",
		"upper_on_insert":   "CREATE TRIGGER upper_on_insert AFTER INSERT" + sqliteUpper,
		"upper_on_update":   "CREATE TRIGGER upper_on_update AFTER UPDATE" + sqliteUpper,
		"restamp_on_update": "CREATE TRIGGER restamp AFTER UPDATE ON item BEGIN UPDATE item SET stamp = '2030-01-01 00:00:00' WHERE id = NEW.id; END",
		"ignore_deletes":    "CREATE TRIGGER ignore_deletes BEFORE DELETE ON item BEGIN SELECT RAISE(IGNORE); END",
	},

	shape: map[string][]string{
		"SELECT name, pk FROM pragma_table_info('line') WHERE pk":                                 {"place|1", "doc_id|2"},
		`SELECT "from", "table", "to", on_update, on_delete FROM pragma_foreign_key_list('line')`: {"doc_id|doc|id|NO ACTION|CASCADE", "see|doc|code|CASCADE|SET NULL"},
		`SELECT seqno, name, "desc" FROM pragma_index_xinfo('line_qty') WHERE "key"`:              {"0|qty|1", "1|place|0"},
	},

	values: []valueCase{
		{name: "doubles", declared: "REAL", literals: list("0.1; 0.30000000000000004; 5e-324; 1.7976931348623157e308; 3.0")},
		{name: "infinite doubles", declared: "REAL", literals: list("9e999; -9e999"), as: inPostgres("Infinity; -Infinity"), not: testdb.MariaDB},
		{name: "negative zero", declared: "DOUBLE_BLOB", literals: list("0.0; -0.0"), noKey: true, not: testdb.MariaDB},
		{name: "negative zero in REAL", declared: "REAL", literals: list("0.0; -0.0"), noKey: true, not: testdb.MariaDB},
		{name: "negative zero in NUMERIC", declared: "NUMERIC(10,2)", literals: list("0; -0.0"), noKey: true, only: testdb.SQLite},
		{name: "negative zero in INTEGER", declared: "INTEGER", literals: list("0; -0.0"), noKey: true, only: testdb.SQLite},
		{name: "money amounts", declared: "NUMERIC(10,2)", literals: list("0.1; 0.99; -99999999.99; 3"), as: onServers("0.10; 0.99; -99999999.99; 3.00")},
		{name: "unconstrained decimals", declared: "NUMERIC", literals: list("1.005; 9223372036854775807; 0.30000000000000004"),
			as: in(testdb.MariaDB, "1.005000000000000000000000000; 9223372036854775807.000000000000000000000000000; 0.300000000000000040000000000")},
		{name: "booleans", declared: "BOOLEAN", literals: list("1; 0"), as: inPostgres("true; false")},
		{name: "instants", declared: "TIMESTAMPTZ", literals: list("'2024-11-03 01:30:00-04:00'; '2024-11-03T06:30:00Z'"), as: inPostgres("2024-11-03 05:30:00+00; 2024-11-03 06:30:00+00").
			and(testdb.MariaDB, "2024-11-03 05:30:00; 2024-11-03 06:30:00")},
		{name: "other spellings of wall clocks", declared: "DATETIME", literals: list("'2024-03-10T02:30'; '2024-01-01'; '2024-01-01 00:00:01.500'"),
			as: onServers("2024-03-10 02:30:00; 2024-01-01 00:00:00; 2024-01-01 00:00:01.5")},
		{name: "text past its declared length", declared: "VARCHAR(2)", literals: list("'abcdef'; 'a'")},
		{name: "mixed types among dates", declared: "DATETIME", only: testdb.SQLite,
			literals: list("'2024-01-01 00:00:00'; '2024-01-01T00:00:00Z'; 1700000000; 2460310.5; x'00'; ''; '2024-01-01 00:00:00.123456789'")},
		{name: "zero dates", declared: "DATE", literals: list("'0000-00-00'; '2020-00-15'; '0001-01-01'; '0000-00-00 00:00:00'; '2023-02-30'"), only: testdb.SQLite},
		{name: "zero dates and months", declared: "DATE", literals: list("'0000-00-00'; '2020-00-15'; '0001-01-01'"), not: testdb.Postgres},
		{name: "negative times", declared: "TIME", literals: list("'-838:59:59'; '838:59:59'"), not: testdb.Postgres},
		{name: "far times", declared: "TIME", literals: list("'-838:59:59'; '838:59:59'; '1:02'; '-00:00:00'"), only: testdb.SQLite},
		{name: "no declared type", declared: "", literals: list("1; 1.0; '1'; x'31'; 0.0; -0.0; ''; x''"), only: testdb.SQLite, noKey: true},
		{name: "mixed keys", declared: "", literals: list("1; 1.5; '1'; x'31'; ''; x''"), only: testdb.SQLite},
		{name: "mixed types among numbers", declared: "NUMERIC(10,2)", literals: list("1.005; 'n/a'; 1e300; 9223372036854775807; 'NaN'; x'01'"), only: testdb.SQLite},
		{name: "mixed types among booleans", declared: "BOOLEAN", literals: list("7; 'true'; 1; 0.5"), only: testdb.SQLite},
		{name: "mixed types among bytes", declared: "BLOB", literals: list("x'61'; 'a'; 1; 1.5"), only: testdb.SQLite},
		{name: "broken text", declared: "TEXT", literals: list("{text_with_nul}; 'a'; CAST(x'b2c6' AS TEXT); x'61'"), only: testdb.SQLite},
		{name: "other spellings of uuids", declared: "UUID", only: testdb.SQLite,
			literals: list("'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'; 'A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11'; x'a0eebc999c0b4ef8bb6d6bb9bd380a11'")},
		{name: "a type that nobody knows", declared: "STRING OF BEADS(3)", literals: list("'a'; 12"), as: onServers("a; 12")},
	},

	misfits: []misfit{
		{name: "NaN", from: testdb.Postgres, declared: "float8", literal: "'NaN'", code: "value.range"},
		{name: "the greatest unsigned integer", from: testdb.Postgres, declared: "numeric(20,0)", literal: "18446744073709551615", into: "INTEGER", code: "value.round"},
		{name: "an unsigned integer", from: testdb.MariaDB, declared: "bigint unsigned", literal: "18446744073709551615", into: "INTEGER", code: "value.round"},
		{name: "38 digits", from: testdb.Postgres, declared: "numeric(38,30)", literal: "1.000000000000000000000000000001", into: "NUMERIC", code: "value.round", rule: "round", becomes: "1"},
		{name: "a long integer into a double", declared: "BIGINT", literal: "9007199254740993", into: "REAL", code: "value.round", rule: "round", becomes: "9.007199254740992e+15"},
		{name: "leading zeros", declared: "{text}", literal: "'00042'", into: "INTEGER", code: "value.type"},
	},

	scenarios: []scenario{
		{name: "a table that replaces on conflict", to: testdb.SQLite, steps: []step{
			{source: item + "INSERT INTO item VALUES (1, 'a')", refused: refusal{report.ValueTaken, "item", "name", "1"},
				target: "CREATE TABLE item (id INTEGER PRIMARY KEY, name TEXT UNIQUE ON CONFLICT REPLACE); INSERT INTO item VALUES (9, 'a')"},
		}},
		{name: "strict tables without rowids", from: testdb.SQLite, to: testdb.SQLite,
			both: "CREATE TABLE item (id TEXT PRIMARY KEY, v ANY, n INT NOT NULL UNIQUE) STRICT, WITHOUT ROWID", steps: []step{
				{source: "INSERT INTO item VALUES ('a', '007', 1), ('b', 1.0, 2), ('c', zeroblob(5000000), 3)"},
				{source: "DELETE FROM item WHERE id < 'c'; INSERT INTO item VALUES ('a', 7, 2), ('b', 1, 1)", counts: "item +0 ~2 -0"},
			}},
		{name: "a strict table refuses another type", to: testdb.SQLite, steps: []step{
			{source: item + "INSERT INTO item VALUES (1, NULL), (2, 'b')", target: "CREATE TABLE item (id INTEGER PRIMARY KEY, name INTEGER) STRICT",
				refused: refusal{code: report.RowRejected, table: "item", key: "2"}},
		}},
		{name: "mixed types in a key that is no rowid", from: testdb.SQLite, to: testdb.SQLite, steps: []step{
			{source: "CREATE TABLE item (id INTEGER PRIMARY KEY, n) WITHOUT ROWID; INSERT INTO item VALUES (1, 1), ('a', 2), (1.5, 3)"},
		}},
		{name: "NULL in a primary key", from: testdb.SQLite, steps: []step{
			{source: "CREATE TABLE item (id TEXT PRIMARY KEY); INSERT INTO item VALUES (NULL)", unexported: refusal{code: report.NullKey, table: "item", column: "id"}},
		}},
		{name: "keys that collide by a trailing space", to: testdb.SQLite, steps: []step{
			{source: "CREATE TABLE tag (k {text} PRIMARY KEY); INSERT INTO tag VALUES ('k'), ('k ')", target: "CREATE TABLE tag (k TEXT COLLATE RTRIM PRIMARY KEY)",
				refused: refusal{report.KeysCollide, "tag", "k", "'k '"}},
		}},
		{name: "keys that become one", from: testdb.SQLite, to: testdb.Postgres, steps: []step{
			{source: "CREATE TABLE tag (k DATETIME PRIMARY KEY); INSERT INTO tag VALUES ('2024-01-01'), ('2024-01-01 00:00:00')",
				refused: refusal{report.KeysCollide, "tag", "k", "2024-01-01"}},
		}},
		{name: "a child refers to its parent in another case", from: testdb.SQLite, to: testdb.SQLite, steps: []step{
			{source: `CREATE TABLE tag (k TEXT COLLATE NOCASE PRIMARY KEY); CREATE TABLE use (id INTEGER PRIMARY KEY, k TEXT REFERENCES tag);
INSERT INTO tag VALUES ('k'); INSERT INTO use VALUES (1, 'K')`,
				target: "CREATE TABLE tag (k TEXT COLLATE NOCASE PRIMARY KEY); CREATE TABLE use (id INTEGER PRIMARY KEY, k TEXT REFERENCES tag)"},
		}},
		{name: "a trigger rolls back", to: testdb.SQLite, both: item, steps: []step{
			{source: "INSERT INTO item VALUES (1, 'a'), (2, 'b')", refused: refusal{code: report.RowRejected, table: "item"},
				target: "CREATE TRIGGER no BEFORE INSERT ON item WHEN NEW.id = 2 BEGIN SELECT RAISE(ROLLBACK, 'no'); END"},
		}},
	},
}
