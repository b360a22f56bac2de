package conformance

import (
	"fmt"
	"strings"
	"testing"

	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/report"
)

const (
	item   = "CREATE TABLE item (id INTEGER PRIMARY KEY, name {text});"
	family = `CREATE TABLE parent (id INTEGER PRIMARY KEY, code VARCHAR(9) NOT NULL UNIQUE);
CREATE TABLE child (id INTEGER PRIMARY KEY, parent_id INTEGER NOT NULL REFERENCES parent (id) ON DELETE CASCADE);`
	families = "INSERT INTO parent VALUES (1, 'a'), (2, 'b'), (3, 'c'); INSERT INTO child VALUES (10, 1), (20, 2), (30, 3);"
	tree     = "CREATE TABLE node (id INTEGER PRIMARY KEY, up INTEGER REFERENCES node (id) ON DELETE CASCADE, code INTEGER UNIQUE);"
	// shops refer to their managers, who refer to their shops.
	shops = `CREATE TABLE store (id INTEGER PRIMARY KEY, manager INTEGER NOT NULL UNIQUE {to_staff_now});
CREATE TABLE staff (id INTEGER PRIMARY KEY, store INTEGER NOT NULL REFERENCES store (id)); {to_staff_later};`
)

// swap has two rows exchange the unique values a and b by way of spare, while both have children.
func swap(name, column, a, b, spare string) scenario {
	return scenario{name: "swap of " + name,
		both: "CREATE TABLE parent (id INTEGER PRIMARY KEY, code " + column + `);
CREATE TABLE child (id INTEGER PRIMARY KEY, parent_id INTEGER REFERENCES parent (id) ON DELETE CASCADE)`,
		steps: []step{
			{source: fmt.Sprintf("INSERT INTO parent VALUES (1, %s), (2, %s); INSERT INTO child VALUES (10, 1), (20, 2)", a, b)},
			{source: fmt.Sprintf("UPDATE parent SET code = %s WHERE id = 1; UPDATE parent SET code = %s WHERE id = 2; UPDATE parent SET code = %s WHERE id = 1", spare, a, b),
				counts: "parent +0 ~2 -0"},
			{source: fmt.Sprintf("UPDATE parent SET code = %s WHERE id = 1", spare), target: fmt.Sprintf("INSERT INTO parent VALUES (9, %s)", spare),
				refused: refusal{report.ValueTaken, "parent", "code", "1"}},
		}}
}

func TestUniqueValues(t *testing.T) {
	playAll(t, []scenario{
		swap("nullable text", "{text} UNIQUE", "'a'", "'b'", "'c'"),
		swap("text", "VARCHAR(9) NOT NULL UNIQUE", "'a'", "'b'", "'c'"),
		swap("one letter", "VARCHAR(1) NOT NULL UNIQUE", "'a'", "'b'", "'c'").except(testdb.MariaDB),
		swap("numbers", "INTEGER NOT NULL UNIQUE", "1", "2", "3"),
		swap("the greatest numbers", "BIGINT NOT NULL UNIQUE", "9223372036854775807", "9223372036854775806", "3"),
		swap("checked numbers", "INTEGER NOT NULL UNIQUE CHECK (code BETWEEN 1 AND 3)", "3", "2", "1").except(testdb.MySQL),
		swap("numbers checked for NULL", "INTEGER UNIQUE CHECK (code IS NOT NULL)", "3", "2", "1").except(testdb.MySQL),
		swap("dates", "DATE NOT NULL UNIQUE", "'2024-01-01'", "'2024-01-02'", "'2024-01-03'"),
		{name: "a deleted row's value goes to a new row", both: family, steps: []step{
			{source: families},
			{source: "DELETE FROM parent WHERE id = 1; INSERT INTO parent VALUES (4, 'a'); INSERT INTO child VALUES (40, 4)", counts: "child +1 ~0 -1, parent +1 ~0 -1"},
			{source: "INSERT INTO parent VALUES (5, 'x'); UPDATE child SET parent_id = 5 WHERE id = 20; DELETE FROM parent WHERE id = 2; UPDATE parent SET code = 'b' WHERE id = 5",
				counts: "child +0 ~1 -0, parent +1 ~0 -1"},
		}},
		{name: "values shift along", both: "CREATE TABLE line (id INTEGER PRIMARY KEY, doc INTEGER NOT NULL, place INTEGER NOT NULL, UNIQUE (doc, place))", steps: []step{
			{source: "INSERT INTO line VALUES (1, 1, 1), (2, 1, 2), (3, 1, 3)"},
			{source: "DELETE FROM line; INSERT INTO line VALUES (4, 1, 1), (1, 1, 2), (2, 1, 3), (3, 1, 4)", counts: "line +1 ~3 -0"},
		}},
		{name: "a new row takes the value of a changed one in a tree", both: tree, steps: []step{
			{source: "INSERT INTO node VALUES (1, NULL, 1)"},
			{source: "UPDATE node SET code = 2; INSERT INTO node VALUES (2, NULL, 1); UPDATE node SET up = 2 WHERE id = 1"},
		}},
		{name: "a swap under an index on an expression", both: item + "{indexed_expressions} CREATE UNIQUE INDEX item_name ON item ((lower(name)))", steps: []step{
			{source: "INSERT INTO item VALUES (1, 'a'), (2, 'b'), (3, 'c')"},
			{source: "DELETE FROM item WHERE id = 3; INSERT INTO item VALUES (4, 'C')"},
			{source: "DELETE FROM item WHERE id < 3; INSERT INTO item VALUES (1, 'B'), (2, 'A')", counts: "item +0 ~2 -0"},
			{source: "INSERT INTO item VALUES (5, 'z')", target: "INSERT INTO item VALUES (9, 'Z')", refused: refusal{code: report.RowRejected, table: "item"}},
		}},
		{name: "two rows with one value", steps: []step{
			{source: item + "INSERT INTO item VALUES (1, 'a'), (2, 'a')", target: "CREATE TABLE item (id INTEGER PRIMARY KEY, name {text} UNIQUE)",
				refused: refusal{report.NotUnique, "item", "name", "2"}},
		}},
	})
}

func TestForeignKeys(t *testing.T) {
	const moveFamilies = `INSERT INTO parent VALUES (4, 'd'); INSERT INTO child VALUES (40, 4), (41, 4);
UPDATE child SET parent_id = 4 WHERE id = 20; DELETE FROM parent WHERE id IN (1, 2)`
	const coded = `CREATE TABLE parent (id INTEGER PRIMARY KEY, code VARCHAR(9) NOT NULL UNIQUE);
CREATE TABLE child (id INTEGER PRIMARY KEY, code VARCHAR(9) REFERENCES parent (code) ON UPDATE CASCADE)`
	const openShops = "{store_and_manager}"
	playAll(t, []scenario{
		{name: "an updated parent keeps its children", both: family, steps: []step{
			{source: families},
			{source: "UPDATE parent SET code = 'z' WHERE id = 1", target: "INSERT INTO child VALUES (99, 1)", counts: "parent +0 ~1 -0",
				want: rows{"parent": {"1|z", "2|b", "3|c"}, "child": {"10|1", "20|2", "30|3", "99|1"}}},
		}},
		{name: "a parent leaves the filter while its children stay", both: family, steps: []step{
			{source: families, feed: "[feeds.main.table.parent]\nwhere = \"code <> 'draft'\"\n[feeds.main.table.child]\ndangling = ['parent_id']"},
			{source: "UPDATE parent SET code = 'draft' WHERE id = 2", refused: refusal{report.HasChildren, "parent", "parent_id", "2"}},
		}},
		{name: "a deleted parent has children of the receiver", both: family, steps: []step{
			{source: families},
			{source: "DELETE FROM parent WHERE id = 2", target: "INSERT INTO child VALUES (99, 2)", refused: refusal{report.HasChildren, "parent", "parent_id", "2"}},
			{again: true, target: "DELETE FROM child WHERE id = 99", counts: "child +0 ~0 -1, parent +0 ~0 -1"},
		}},
		{name: "a delete would clear a column of the receiver's table", both: item, steps: []step{
			{source: "INSERT INTO item VALUES (1, 'a'), (2, 'b')"},
			{source: "DELETE FROM item WHERE id = 2", refused: refusal{report.HasChildren, "item", "item_id", "2"},
				target: "CREATE TABLE note (id INTEGER PRIMARY KEY, item_id INTEGER REFERENCES item (id) ON DELETE SET NULL); INSERT INTO note VALUES (1, 2)"},
		}},
		{name: "families come, go and move", both: family, steps: []step{
			{source: families},
			{source: moveFamilies, counts: "child +2 ~1 -1, parent +1 ~0 -2"},
		}},
		{name: "families come, go and move in created tables", steps: []step{
			{source: family + families},
			{source: moveFamilies, counts: "child +2 ~1 -1, parent +1 ~0 -2"},
		}},
		{name: "an orphan", both: family, steps: []step{
			{source: families, feed: "[feeds.main.table.parent]\nwhere = 'id < 3'\ndeletes = false", refused: refusal{report.NoParent, "child", "parent_id", "30"}},
		}},
		{name: "an orphan in a created table", steps: []step{
			{source: family + families, feed: "[feeds.main.table.parent]\nwhere = 'id < 3'\ndeletes = false", refused: refusal{report.NoParent, "child", "parent_id", "30"}},
		}},
		{name: "a created parent of an existing child", steps: []step{
			{source: family + families, target: "CREATE TABLE child (id INTEGER PRIMARY KEY, parent_id INTEGER)"},
		}},
		{name: "a created child of an existing parent", steps: []step{
			{source: family + families, target: "CREATE TABLE parent (id INTEGER PRIMARY KEY, code {text})"},
		}},
		{name: "self-references", both: tree, steps: []step{
			{source: "INSERT INTO node VALUES (3, NULL, 3), (2, 3, 2), (1, 2, 1), (4, 4, 4)"},
			{source: "INSERT INTO node VALUES (6, NULL, 6), (5, 6, 5); UPDATE node SET up = 5 WHERE id IN (1, 6); DELETE FROM node WHERE id IN (3, 4)", counts: "node +2 ~1 -3"},
			{source: "DELETE FROM node WHERE id = 1", target: "INSERT INTO node VALUES (9, 1, 9)", refused: refusal{report.HasChildren, "node", "up", "1"}},
		}},
		{name: "an orphan in a tree", both: tree, steps: []step{
			{source: "INSERT INTO node VALUES (1, NULL, 1), (2, 1, 2), (3, 2, 3)", feed: "[feeds.main.table.node]\nwhere = 'id > 1'\ndeletes = false",
				refused: refusal{report.NoParent, "node", "up", "2"}},
		}},
		{name: "a cycle", both: shops, steps: []step{
			{source: openShops},
			{source: "INSERT INTO staff VALUES (3, 1); UPDATE store SET manager = 3 WHERE id = 1; DELETE FROM staff WHERE id = 1", counts: "staff +1 ~0 -1, store +0 ~1 -0"},
			{source: "INSERT INTO staff VALUES (4, 1); UPDATE store SET manager = 4 WHERE id = 1; UPDATE store SET manager = 3 WHERE id = 2; UPDATE store SET manager = 2 WHERE id = 1",
				counts: "staff +1 ~0 -0, store +0 ~2 -0"},
			{source: "{no_stores}", counts: "staff +0 ~0 -3, store +0 ~0 -2"},
		}},
		{name: "a cycle passes a unique value from a deleted row to a new one", both: shops, steps: []step{
			{source: openShops},
			{source: "INSERT INTO staff VALUES (9, 1); UPDATE store SET manager = 9 WHERE id = 2; INSERT INTO store VALUES (3, 2); " +
				"UPDATE staff SET store = 3 WHERE id = 2; DELETE FROM store WHERE id = 2; DELETE FROM staff WHERE id = 9", counts: "staff +0 ~1 -0, store +1 ~0 -1"},
		}},
		{name: "a cycle in created tables", steps: []step{{source: shops + openShops}, {source: "{no_stores}"}}},
		{name: "an orphan in a cycle", both: shops, steps: []step{
			{source: openShops, feed: "[feeds.main.table.staff]\nwhere = 'id = 1'\ndeletes = false", refused: refusal{report.NoParent, "store", "manager", "2"}},
		}},
		{name: "parents swap the codes that their children refer to", both: coded, steps: []step{
			{source: "INSERT INTO parent VALUES (1, 'a'), (2, 'b'); INSERT INTO child VALUES (10, 'a'), (20, 'b')"},
			{source: "UPDATE parent SET code = 'x' WHERE id = 1; UPDATE parent SET code = 'a' WHERE id = 2; UPDATE parent SET code = 'b' WHERE id = 1",
				counts: "child +0 ~2 -0, parent +0 ~2 -0"},
		}},
		{name: "children follow a changed code", both: coded, steps: []step{
			{source: "INSERT INTO parent VALUES (1, 'a'), (2, 'b'); INSERT INTO child VALUES (10, 'a'), (20, 'b')"},
			{source: "UPDATE parent SET code = 'z' WHERE id = 1"},
			// The child keeps its code, which passes to another parent.
			{source: "UPDATE parent SET code = 'y' WHERE id = 2; INSERT INTO parent VALUES (3, 'b'); UPDATE child SET code = 'b' WHERE id = 20"},
			{source: "INSERT INTO child VALUES (30, 'y')", feed: "[feeds.main.table.parent]\nwhere = 'id <> 2'\n[feeds.main.table.child]\ndangling = ['code']",
				accept: "schema = 'fixed'", refused: refusal{report.HasChildren, "parent", "code", "2"}},
			// The foreign key no longer travels, so a receiver that follows the sender is offered to drop it.
			{again: true, accept: "schema = 'extend'", refused: refusal{code: report.NeedsChange, table: "parent"}},
		}},
	})
}

func TestKeys(t *testing.T) {
	const tags, folding = "CREATE TABLE tag (k {text} PRIMARY KEY, n INTEGER);", "{define_folding}; CREATE TABLE tag (k {folding_text} PRIMARY KEY, n INTEGER);"
	const loose, declared = "CREATE TABLE loose (k INTEGER, v {text});", "[feeds.main.table.loose]\nkey = ['k']"
	playAll(t, []scenario{
		{name: "created tables keep keys that some collations fold", steps: []step{
			{source: tags + "INSERT INTO tag VALUES ('k', 1), ('K', 2), ('k ', 3)"},
			{source: "INSERT INTO tag VALUES ('é', 4), ('e', 5); DELETE FROM tag WHERE n = 2", counts: "tag +2 ~0 -1"},
		}},
		{name: "keys collide within a bundle", steps: []step{
			{source: tags + "INSERT INTO tag VALUES ('k', 1), ('K', 2)", target: folding, refused: refusal{report.KeysCollide, "tag", "k", "'K'"}},
		}},
		{name: "keys collide across bundles", steps: []step{
			{source: tags + "INSERT INTO tag VALUES ('k', 1)", target: folding},
			{source: "INSERT INTO tag VALUES ('K', 2)", refused: refusal{code: report.KeyCollides, table: "tag", key: "'K'"}},
		}},
		{name: "a key changes only in case", both: folding, steps: []step{
			{source: "INSERT INTO tag VALUES ('k', 1), ('other', 2)"},
			{source: "UPDATE tag SET k = 'K' WHERE n = 1", counts: "tag +0 ~1 -0",
				target: "CREATE TABLE own (k {folding_text} REFERENCES tag (k) ON DELETE CASCADE); INSERT INTO own VALUES ('k')",
				want:   rows{"tag": {"K|1", "other|2"}, "own": {"k"}}},
		}},
		{name: "a value changes only in case or in a trailing space", both: "{define_folding}; CREATE TABLE item (id INTEGER PRIMARY KEY, name {folding_text})", steps: []step{
			{source: "INSERT INTO item VALUES (1, 'a'), (2, 'b'), (3, 'c')"},
			{source: "UPDATE item SET name = 'A' WHERE id = 1; UPDATE item SET name = 'b ' WHERE id = 2", counts: "item +0 ~2 -0"},
		}},
		{name: "NULL in a declared key", steps: []step{
			{source: loose + "INSERT INTO loose VALUES (1, 'a'), (NULL, 'b')", feed: declared, unexported: refusal{code: report.NullKey, table: "loose", column: "k"}},
		}},
		{name: "a duplicate in a declared key", steps: []step{
			{source: loose + "INSERT INTO loose VALUES (7, 'a')", feed: declared},
			{source: "INSERT INTO loose VALUES (7, 'b')", unexported: refusal{code: report.RepeatedKey, table: "loose", key: "7"}},
		}},
		{name: "a duplicate at the receiver", both: loose, steps: []step{
			{source: "INSERT INTO loose VALUES (7, 'a')", target: "INSERT INTO loose VALUES (7, 'b'), (7, 'c')", feed: declared,
				refused: refusal{code: report.TargetKeyRepeated, table: "loose"}},
		}},
		{name: "no key", steps: []step{
			{source: loose + item + "INSERT INTO loose VALUES (1, 'a'); INSERT INTO item VALUES (1, 'a')", unexported: refusal{code: report.NoKey, table: "loose"}},
			{feed: "skip = ['lo*']", counts: "item +1 ~0 -0", want: rows{"item": {"1|a"}}},
			{feed: declared, counts: "loose +1 ~0 -0"},
			{source: "UPDATE loose SET v = 'b'", counts: "loose +0 ~1 -0"},
		}},
		{name: "a key that the receiver keeps", both: item, steps: []step{
			{source: "INSERT INTO item VALUES (1, 'a')", accept: "[accept.hq.table.item]\nkeep = ['id']", refused: refusal{code: report.KeyNotWritable, table: "item"}},
		}},
		{name: "key columns only", steps: []step{
			{source: "CREATE TABLE pair (a INTEGER, b {text}, PRIMARY KEY (b, a)); INSERT INTO pair VALUES (1, 'x'), (2, 'x'), (1, 'y')"},
			{source: "UPDATE pair SET a = 3 WHERE a = 2", counts: "pair +1 ~0 -1"},
		}},
		{name: "a key of another type", steps: []step{
			{source: "CREATE TABLE tag (k INTEGER PRIMARY KEY, n INTEGER); INSERT INTO tag VALUES (1, 1), (2, 2), (3, 3)", target: tags, want: rows{"tag": {"1|1", "2|2", "3|3"}}},
			{source: "DELETE FROM tag WHERE k = 1; UPDATE tag SET n = 9 WHERE k = 2", counts: "tag +0 ~1 -1", want: rows{"tag": {"2|9", "3|3"}}},
		}},
	})
}

func TestColumnsThatTheDatabaseFills(t *testing.T) {
	const counter = "CREATE TABLE item (id {identity}, name {text});"
	const stamped = "CREATE TABLE item (id INTEGER PRIMARY KEY, name {text}, stamp {timestamp});"
	playAll(t, []scenario{
		{name: "NULL into a column with a default", both: "CREATE TABLE item (id INTEGER PRIMARY KEY, name VARCHAR(9) DEFAULT 'unnamed')", steps: []step{
			{source: "INSERT INTO item VALUES (1, NULL), (2, 'b')"},
			{source: "UPDATE item SET name = NULL"},
		}},
		{name: "generated columns", both: "CREATE TABLE line (id INTEGER PRIMARY KEY, n INTEGER, twice INTEGER GENERATED ALWAYS AS (n * 2) STORED)", steps: []step{
			{source: "INSERT INTO line (id, n) VALUES (1, 1), (2, 2)"},
			{source: "UPDATE line SET n = 5 WHERE id = 1", want: rows{"line": {"1|5|10", "2|2|4"}}},
		}},
		{name: "generated columns in a created table", steps: []step{
			{source: "CREATE TABLE line (id INTEGER PRIMARY KEY, n INTEGER, twice INTEGER GENERATED ALWAYS AS (n * 2) STORED); INSERT INTO line (id, n) VALUES (1, 1)"},
			{source: "UPDATE line SET n = 5", want: rows{"line": {"1|5|10"}}},
		}},
		{name: "identities keep their values and advance", steps: []step{
			{source: item + "INSERT INTO item VALUES (0, 'zero'), (7, 'seven')", target: counter,
				then: "INSERT INTO item (name) VALUES ('own')", want: rows{"item": {"0|zero", "7|seven", "8|own"}}},
			{source: "UPDATE item SET name = 'nil' WHERE id = 0", target: "DELETE FROM item WHERE id = 8",
				then: "INSERT INTO item (name) VALUES ('own')", want: rows{"item": {"0|nil", "7|seven", "9|own"}}},
		}},
		{name: "created identities advance", steps: []step{
			{source: counter + "INSERT INTO item (name) VALUES ('a'), ('b')", then: "INSERT INTO item (name) VALUES ('own')", want: rows{"item": {"1|a", "2|b", "3|own"}}},
		}},
		{name: "triggers fire only for changed rows", both: item, steps: []step{
			{source: "INSERT INTO item VALUES (1, 'a'), (2, 'b')", target: "INSERT INTO item VALUES (1, 'a'), (2, 'old'); CREATE TABLE log (id INTEGER); {log_updates}",
				want: rows{"item": {"1|a", "2|b"}, "log": {"2"}}},
		}},
		{name: "a value that an insert trigger changes is put back", both: item, steps: []step{
			{source: "INSERT INTO item VALUES (1, 'a')", target: "{upper_on_insert}"},
		}},
		{name: "a trigger that insists on its value is suppressed", notTo: testdb.MariaDB, both: item, steps: []step{
			{source: "INSERT INTO item VALUES (1, 'A'), (2, 'b')", target: "{upper_on_insert}; {upper_on_update}"},
			{source: "UPDATE item SET name = 'c'"},
		}},
		{name: "a trigger insists on its value", to: testdb.MariaDB, both: item, steps: []step{
			{source: "INSERT INTO item VALUES (1, 'A'), (2, 'b')", target: "{upper_on_insert}; {upper_on_update}", refused: refusal{report.TriggerChanged, "item", "name", "2"}},
			{again: true, accept: "[accept.hq.table.item]\nkeep = ['name']", want: rows{"item": {"1|NULL", "2|NULL"}}},
		}},
		{name: "a trigger cannot undo a delete", both: item, steps: []step{
			{source: "INSERT INTO item VALUES (1, 'a'), (2, 'b')", target: "{ignore_deletes}"},
			{source: "DELETE FROM item WHERE id = 2"},
		}},
		{name: "a trigger cannot restamp", notTo: testdb.MariaDB, both: stamped, steps: []step{
			{source: "INSERT INTO item VALUES (1, 'a', '2024-01-01 00:00:00')", target: "{restamp_on_update}", feed: "[feeds.main.table.item]\ntimestamp = 'stamp'"},
			{source: "UPDATE item SET name = 'b', stamp = '2024-01-02 00:00:00'", want: rows{"item": {"1|b|2024-01-02 00:00:00"}}},
		}},
		{name: "a trigger restamps", to: testdb.MariaDB, both: stamped, steps: []step{
			{source: "INSERT INTO item VALUES (1, 'a', '2024-01-01 00:00:00')", target: "{restamp_on_update}", feed: "[feeds.main.table.item]\ntimestamp = 'stamp'"},
			{source: "UPDATE item SET name = 'b', stamp = '2024-01-02 00:00:00'", refused: refusal{report.TriggerChanged, "item", "stamp", "1"}},
			{again: true, accept: "[accept.hq.table.item]\nkeep = ['stamp']", want: rows{"item": {"1|b|2030-01-01 00:00:00"}}},
		}},
	})
}

// wide has more values than one statement can have parameters.
func wide(columns int, to *testdb.Engine) scenario {
	var declared, values []string // half are NULL, to fit every engine's row
	for i := range columns {
		declared, values = append(declared, fmt.Sprintf("c%d SMALLINT", i)), append(values, []string{"id", "NULL"}[i%2])
	}
	return scenario{name: fmt.Sprint(columns, " columns"), to: to, steps: []step{
		{source: "CREATE TABLE wide (id INTEGER PRIMARY KEY, " + strings.Join(declared, ", ") + `);
INSERT INTO wide WITH RECURSIVE n (id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM n WHERE id < 75) SELECT id, ` + strings.Join(values, ", ") + " FROM n"},
		{source: fmt.Sprintf("UPDATE wide SET c%d = 0", columns-1), counts: "wide +0 ~75 -0"},
	}}
}

func TestNames(t *testing.T) {
	long := strings.Repeat("n", 62)
	const odd = `"Order ""Lines"" 明细"`
	playAll(t, []scenario{
		{name: "a real table has the staging table's name", both: "CREATE TABLE payment (id INTEGER PRIMARY KEY, n INTEGER)", steps: []step{
			{source: "INSERT INTO payment VALUES (1, 1), (2, 2)", target: `CREATE TABLE "payment_S" (own INTEGER); INSERT INTO "payment_S" VALUES (7); CREATE VIEW payment_c AS SELECT 8 AS own`,
				want: rows{"payment": {"1|1", "2|2"}, `"payment_S"`: {"7"}, "payment_c": {"8"}}},
		}},
		{name: "a sent table has the staging table's name", steps: []step{
			{source: `CREATE TABLE "payment_S" (id INTEGER PRIMARY KEY); INSERT INTO "payment_S" VALUES (7); CREATE TABLE payment (id INTEGER PRIMARY KEY); INSERT INTO payment VALUES (1)`,
				target: "CREATE TABLE payment (id INTEGER PRIMARY KEY)"},
			{source: `UPDATE "payment_S" SET id = 8; UPDATE payment SET id = 2`},
		}},
		{name: "names at the length limit", steps: []step{
			{source: fmt.Sprintf(`CREATE TABLE %[1]s1 (%[1]s1 INTEGER PRIMARY KEY, %[1]s2 INTEGER UNIQUE); CREATE TABLE %[1]s2 (id INTEGER PRIMARY KEY, %[1]s2 INTEGER UNIQUE);
INSERT INTO %[1]s1 VALUES (1, 1); INSERT INTO %[1]s2 VALUES (2, 2)`, long)},
			{source: fmt.Sprintf("UPDATE %[1]s1 SET %[1]s1 = 3; UPDATE %[1]s2 SET id = 4", long)},
		}},
		{name: "reserved words, spaces, quotes, Chinese and mixed case", steps: []step{
			{source: "CREATE TABLE " + odd + ` ("select" INTEGER PRIMARY KEY, "it's" {text} UNIQUE, "金额" INTEGER, "a.b" INTEGER, "MixedCase" INTEGER, "50% -- ?$1\" INTEGER);
CREATE TABLE "a.b/c" (t INTEGER PRIMARY KEY, s INTEGER REFERENCES ` + odd + ` ("select"), rowid INTEGER);
INSERT INTO ` + odd + ` VALUES (1, 'a', 1, 1, 1, 1), (2, 'b', 2, 2, 2, 2); INSERT INTO "a.b/c" VALUES (1, 1, 1)`},
			{source: "DELETE FROM " + odd + ` WHERE "select" = 2; UPDATE ` + odd + ` SET "it's" = 'b', "金额" = 5; UPDATE "a.b/c" SET rowid = 2`},
		}},
		{name: "names match across letter case", steps: []step{
			{source: `CREATE TABLE "InvoiceLine" ("LineId" INTEGER PRIMARY KEY, "Qty" INTEGER); INSERT INTO "InvoiceLine" VALUES (1, 2)`,
				target: "CREATE TABLE invoiceline (qty INTEGER, lineid INTEGER PRIMARY KEY)", want: rows{"invoiceline": {"2|1"}}},
		}},
		{name: "names match those in capitals", steps: []step{
			{source: "CREATE TABLE invoiceline (id INTEGER PRIMARY KEY, qty INTEGER); INSERT INTO invoiceline VALUES (1, 2)",
				target: `CREATE TABLE "INVOICELINE" ("QTY" INTEGER, "ID" INTEGER PRIMARY KEY)`, want: rows{`"INVOICELINE"`: {"2|1"}}},
		}},
		// MySQL has no table whose row could pass 8126 bytes, as 1000 of SQLite's integers would.
		wide(1000, nil).except(testdb.MySQL), wide(900, testdb.MySQL), wide(900, testdb.Oracle),
	})
}

func TestRules(t *testing.T) {
	const people = "CREATE TABLE person (id INTEGER PRIMARY KEY, name {text}, note {text}); INSERT INTO person VALUES (1, 'a', 'x'), (2, 'b', 'y'), (3, 'c', 'z');"
	playAll(t, []scenario{
		{name: "where", steps: []step{
			{source: people, feed: "[feeds.main.table.person]\nwhere = \"name = 'a' OR name = 'b' -- not c\"", want: rows{"person": {"1|a|x", "2|b|y"}}},
			{source: "UPDATE person SET name = 'c' WHERE id = 1; UPDATE person SET name = 'a' WHERE id = 3", want: rows{"person": {"2|b|y", "3|a|z"}}},
		}},
		{name: "omit", steps: []step{
			{source: people + "CREATE INDEX person_note ON person (note)", feed: "[feeds.main.table.person]\nomit = ['note']", want: rows{"person": {"1|a", "2|b", "3|c"}}},
		}},
		{name: "skip", steps: []step{
			{source: people + item + "INSERT INTO item VALUES (1, 'a')", target: item, feed: "skip = ['it*']", counts: "person +3 ~0 -0", want: rows{"item": {}}},
		}},
		{name: "keep", steps: []step{
			{source: people, target: "CREATE TABLE person (id INTEGER PRIMARY KEY, name {text}, note VARCHAR(9) DEFAULT 'new'); INSERT INTO person VALUES (1, 'old', 'own')",
				accept: "[accept.hq.table.person]\nkeep = ['note']", want: rows{"person": {"1|a|own", "2|b|new", "3|c|new"}}},
		}},
		{name: "into", steps: []step{
			{source: family + families, target: "CREATE TABLE parent (own INTEGER); INSERT INTO parent VALUES (7)", accept: "[accept.hq.table.parent]\ninto = 'parent_in'",
				want: rows{"parent": {"7"}, "parent_in": {"1|a", "2|b", "3|c"}, "child": {"10|1", "20|2", "30|3"}}},
			{source: "DELETE FROM parent WHERE id > 1", want: rows{"parent": {"7"}, "parent_in": {"1|a"}, "child": {"10|1"}}},
		}},
		{name: "empty_to_null", steps: []step{
			{source: "CREATE TABLE item (id INTEGER PRIMARY KEY, name {text} NOT NULL); INSERT INTO item VALUES (1, ''), (2, ' ')",
				accept: "[accept.hq.table.item]\nempty_to_null = ['name']", want: rows{"item": {"1|NULL", `2|" "`}}},
		}},
		{name: "deletes off", steps: []step{
			{source: people, accept: "deletes = false"},
			{source: "UPDATE person SET id = 4 WHERE id = 3", want: rows{"person": {"1|a|x", "2|b|y", "3|c|z", "4|c|z"}}},
		}},
		{name: "the receiver's own rows and columns stay", steps: []step{
			{source: item + "INSERT INTO item VALUES (1, 'a'), (2, 'b')", want: rows{"item": {"own|1|a", "new|2|b", "own|9|z"}},
				target: "CREATE TABLE item (seen VARCHAR(9) DEFAULT 'new' NOT NULL, id INTEGER PRIMARY KEY, name {text}); INSERT INTO item VALUES ('own', 1, 'old'), ('own', 9, 'z')"},
		}},
		{name: "a column is added", steps: []step{
			{source: item + "INSERT INTO item VALUES (1, 'a')"},
			{source: "ALTER TABLE item ADD n INTEGER DEFAULT 4 NOT NULL; INSERT INTO item VALUES (2, 'b', 5)"},
		}},
		{name: "an empty table is created", steps: []step{{source: item, want: rows{"item": {}}}, {source: "INSERT INTO item VALUES (1, 'a')"}}},
	})
}

func TestABadLastRowChangesNothing(t *testing.T) {
	const source = family + families + `CREATE TABLE zebra (id INTEGER PRIMARY KEY, child_id INTEGER REFERENCES child (id), n INTEGER);
INSERT INTO zebra WITH RECURSIVE s (id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM s WHERE id < 100)
SELECT a.id * 100 - 100 + b.id, 10, NULLIF(a.id * 100 - 100 + b.id, 9000) FROM s a, s b WHERE a.id <= 90`
	const target = "CREATE TABLE parent (id INTEGER PRIMARY KEY, code {text}); INSERT INTO parent VALUES (1, 'old'); CREATE TABLE zebra (id INTEGER PRIMARY KEY, child_id INTEGER, n INTEGER "
	playAll(t, []scenario{
		{name: "NOT NULL", steps: []step{{source: source, target: target + "NOT NULL)", refused: refusal{"value.null", "zebra", "n", "9000"}}}},
		{name: "CHECK", steps: []step{{source: source, target: target + "CHECK (n IS NOT NULL))", refused: refusal{code: report.RowRejected, table: "zebra", key: "9000"}}}},
	})
}
