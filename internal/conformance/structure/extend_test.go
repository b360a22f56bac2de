package structure_test

import (
	"strings"
	"testing"

	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/internal/testkit"
	"github.com/synch4go/synch/internal/testsite"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/site"
)

func TestWiderTypesFollow(t *testing.T) {
	eachPair(t, func(l *link) {
		l.send("CREATE TABLE item (id integer PRIMARY KEY, name varchar(3) NOT NULL, n smallint, price decimal(6,2), at time(0), note varchar(5))",
			"CREATE INDEX item_note ON item (note)", "INSERT INTO item VALUES (1, 'a', 1, 1.25, NULL, 'x')")
		l.target.Exec("ALTER TABLE item ADD own varchar(5) DEFAULT 'mine'")
		l.redefine("id bigint PRIMARY KEY, name varchar(9), n integer, price decimal(9,3), at time(3), note text, extra integer", "item.*, 7 AS extra")
		l.export("CREATE INDEX item_n ON item (n)", "CREATE TABLE fresh (id integer PRIMARY KEY)") // lost
		path := l.exportWith(site.ExportOptions{Since: new(int64(1))},
			"INSERT INTO item VALUES (5000000000, 'abcdefghi', 70000, 123456.789, '10:00:00.125', 'rather long', 8), (2, NULL, 0, 0, NULL, NULL, NULL)")
		l.previews(dry, path, "item_n", "fresh", "extra")
		l.take(site.ImportOptions{}, path)
		l.target.WantQuery("SELECT id, name, n, note, own, extra FROM item", "1|a|1|x|mine|7", "2|NULL|0|NULL|mine|NULL", "5000000000|abcdefghi|70000|rather long|mine|8")
		l.target.WantQuery("SELECT id FROM item WHERE price = 123456.789 AND at > '10:00:00.12' OR price = 1.25", "1", "5000000000")
		testkit.Says(l, l.structure(), "item_n", "item_note", "fresh")
		l.settled()
	})
}

func TestReferredKeyGrows(t *testing.T) {
	eachTarget(t, func(l *link) {
		l.send(`CREATE TABLE unit (id serial PRIMARY KEY, code varchar(2) UNIQUE);
CREATE TABLE post (id integer PRIMARY KEY, unit integer NOT NULL REFERENCES unit ON DELETE CASCADE, code varchar(2) REFERENCES unit (code));
INSERT INTO unit VALUES (1, 'a'); INSERT INTO post VALUES (1, 1, 'a')`)
		l.send("ALTER TABLE unit ALTER id TYPE bigint, ALTER code TYPE varchar(90); ALTER TABLE post ALTER unit TYPE bigint",
			"INSERT INTO unit VALUES (5000000000, 'long'); INSERT INTO post VALUES (2, 5000000000, NULL)")
		l.target.Want("post", "1|1|a", "2|5000000000|NULL")
		l.send("COMMENT ON COLUMN unit.id IS 'tied'; ALTER TABLE post ALTER unit DROP NOT NULL; INSERT INTO post (id) VALUES (4)")
		l.rejects("INSERT INTO post VALUES (3, 3, NULL)")
		l.rejects("INSERT INTO post VALUES (3, NULL, 'z')")
		l.target.Exec("INSERT INTO unit (code) VALUES ('own')")
		l.target.WantQuery("SELECT id FROM unit WHERE code = 'own'", "5000000001")
	})
}

func TestNarrowerOnPurposeStays(t *testing.T) {
	eachTarget(t, func(l *link) {
		l.target.Exec("CREATE TABLE item (id integer PRIMARY KEY, price decimal(10,2), cost decimal(10,3), name varchar(5) NOT NULL)")
		l.send("CREATE TABLE item (id integer PRIMARY KEY, price decimal(10,3), cost decimal(10,3), name varchar(5))", "INSERT INTO item VALUES (1, 1, 1, 'a')")
		file := l.send("ALTER TABLE item ALTER price TYPE decimal(12,4), ALTER cost TYPE decimal(12,4)", "UPDATE item SET cost = 1.0005")
		l.notes(file, report.NotFollowed, 1, "price")
		l.notes(file, report.Followed, 1, "cost")
		l.target.WantQuery("SELECT id FROM item WHERE cost = 1.0005", "1")
		l.rejects("INSERT INTO item VALUES (2, 1, 1, NULL)")
		if l.target.Engine != testdb.SQLite { // which keeps to no scale
			l.refuses(allowed, l.export("UPDATE item SET price = 1.005"), "value.round")
		}
	})
}

func TestEnumValuesFollow(t *testing.T) {
	eachPair(t, func(l *link) {
		create, add := "CREATE TABLE item (id integer PRIMARY KEY, mood enum('sad', 'glad') NOT NULL DEFAULT 'glad')", "ALTER TABLE item MODIFY mood enum('sad', 'so''so', 'glad') NOT NULL DEFAULT 'glad'"
		switch l.source.Engine {
		case testdb.SQLite:
			l.Skip("SQLite has no enums")
		case testdb.Postgres:
			create, add = "CREATE TYPE mood AS ENUM ('sad', 'glad'); CREATE TABLE item (id integer PRIMARY KEY, mood mood NOT NULL DEFAULT 'glad')", "ALTER TYPE mood ADD VALUE 'so''so' BEFORE 'glad'"
		}
		l.send(create, "INSERT INTO item VALUES (1, 'glad'), (2, 'sad')")
		path := l.export(add, "INSERT INTO item VALUES (3, 'so''so')")
		if l.target.Engine != testdb.SQLite {
			l.previews(dry, path, "so''so")
		}
		l.take(site.ImportOptions{}, path)
		l.target.Exec("INSERT INTO item (id) VALUES (4)")
		l.target.Want("item", "1|glad", "2|sad", "3|so'so", "4|glad")
		if got := strings.Join(l.target.Query("SELECT id FROM item ORDER BY mood, id"), " "); l.target.Engine != testdb.SQLite && got != "2 3 1 4" {
			l.Errorf("the rows sort as %s", got)
		}
		l.settled()
	})
}

func TestCommentsFollow(t *testing.T) {
	eachPair(t, func(l *link) {
		comment := func(table, column string) string {
			if l.source.Engine == testdb.Postgres {
				return "COMMENT ON TABLE item IS '" + table + "'; COMMENT ON COLUMN item.n IS '" + column + "'"
			}
			return "ALTER TABLE item COMMENT '" + table + "', MODIFY n integer DEFAULT 4 COMMENT '" + column + "'"
		}
		query := `SELECT table_comment, column_comment FROM information_schema.tables JOIN information_schema.columns USING (table_schema, table_name)
WHERE table_schema = DATABASE() AND column_name = 'n'`
		switch {
		case l.source.Engine == testdb.SQLite:
			l.Skip("SQLite has no comments")
		case l.target.Engine == testdb.SQLite:
			query = ""
		case l.target.Engine == testdb.Postgres:
			query = "SELECT obj_description('item'::regclass), col_description('item'::regclass, 2)"
		}
		l.source.Exec("CREATE TABLE item (id integer PRIMARY KEY, n integer DEFAULT 4)", "INSERT INTO item VALUES (1, 1)")
		for i, texts := range [][2]string{{"物品", "it''s n"}, {"goods", "数量"}} {
			if file := l.send(comment(texts[0], texts[1])); i > 0 && file.Tables[0].Rows > 0 {
				l.Error("a comment had the rows sent again")
			}
			if query != "" {
				l.target.WantQuery(query, texts[0]+"|"+strings.ReplaceAll(texts[1], "''", "'"))
			}
		}
		l.target.Exec("INSERT INTO item (id) VALUES (2)")
		l.target.Want("item", "1|1", "2|4")
	})
}

func TestIndexesFollow(t *testing.T) {
	eachTarget(t, func(l *link) {
		l.send("CREATE TABLE item (id integer PRIMARY KEY, a integer, b integer, c text)", "INSERT INTO item VALUES (1, 1, 1, 'x'), (2, 1, 2, 'y')")
		l.target.Exec("INSERT INTO item VALUES (9, 9, 1, NULL)")
		l.send("UPDATE item SET a = id", "CREATE UNIQUE INDEX item_a ON item (a)", "CREATE INDEX item_c ON item (c, id DESC)")
		l.rejects("INSERT INTO item VALUES (3, 1, 3, NULL)")

		// The receiver's own rows rule this one out, and what it has dropped stays dropped.
		if _, err := l.target.SQL.Exec("DROP INDEX item_c"); err != nil {
			l.target.Exec("DROP INDEX item_c ON item")
		}
		file, err := l.try(site.ImportOptions{}, l.export("CREATE UNIQUE INDEX item_b ON item (b)", "UPDATE item SET c = 'z'"))
		if err != nil {
			l.Fatal(err)
		}
		l.notes(file, report.LateIndex, 1, "item_b")
		l.target.WantQuery("SELECT count(*) FROM item WHERE c = 'z'", "2")
		l.settled()
	})
}

func TestFixedStaysFixed(t *testing.T) {
	eachTarget(t, func(l *link) {
		l.send("CREATE TABLE item (id integer PRIMARY KEY, n decimal(4,1) NOT NULL, gone integer NOT NULL)", "INSERT INTO item VALUES (1, 1, 1)")
		l.east.Configure(testsite.Accept + "schema = 'fixed'")
		before := l.structure()
		l.take(allowed, l.export("ALTER TABLE item ALTER n TYPE decimal(9,2), ALTER n DROP NOT NULL, DROP gone; CREATE INDEX item_n ON item (n)"))
		if l.structure() != before {
			l.Fatalf("the structure became:\n%s", l.structure())
		}
		l.hq.Configure(testsite.Feed + "[feeds.main.table.goods]\nwas = 'item'")
		path := l.export("ALTER TABLE item RENAME TO goods", "INSERT INTO goods VALUES (2, 12345.25), (3, NULL)")
		l.refuses(allowed, path, report.SchemaFixed)

		// All that was held back follows once it may.
		l.east.Configure(testsite.Accept)
		l.take(allowed, path)
		l.target.WantQuery("SELECT id FROM goods WHERE n = 12345.25 OR n IS NULL", "2", "3")
		testkit.Says(l, l.structure(), "item_n")
	})
}

func TestSharedTableIsLeftAlone(t *testing.T) {
	eachTarget(t, func(l *link) {
		const table = "CREATE TABLE item (id integer PRIMARY KEY, n decimal(4,1) NOT NULL); INSERT INTO item VALUES (1, 1)"
		other := testdb.SQLite.New(l)
		other.Exec(table)
		west := testsite.New(l, "west", other.URL)
		testsite.Trust(west, l.east)
		west.Configure(testsite.Feed)
		l.east.Configure(testsite.Accept + "site_column = 'site'\n[accept.west]\ntables = ['*']\nsite_column = 'site'")
		l.send(table)
		testsite.Send(west, l.east)
		before := l.structure()
		l.take(allowed, l.export("ALTER TABLE item ALTER n TYPE decimal(9,2), ALTER n DROP NOT NULL; CREATE INDEX item_n ON item (n); COMMENT ON TABLE item IS 'mine'"))
		if l.structure() != before {
			l.Fatalf("the structure became:\n%s", l.structure())
		}
		l.hq.Configure(testsite.Feed + "[feeds.main.table.item]\ncolumn_was = { m = 'n' }")
		l.refuses(allowed, l.export("ALTER TABLE item RENAME n TO m"), report.TableShared)
		l.hq.Configure(testsite.Feed + "[feeds.main.table.goods]\nwas = 'item'")
		l.refuses(allowed, l.exportWith(site.ExportOptions{Full: true}, "ALTER TABLE item RENAME TO goods"), report.RenameShared)
	})
}

func TestViewHoldsATypeBack(t *testing.T) {
	l := newLink(t, testdb.Postgres, testdb.Postgres)
	l.send("CREATE TABLE item (id integer PRIMARY KEY, name varchar(2), code varchar(2))", "INSERT INTO item VALUES (1, 'a', 'a')")
	l.target.Exec("CREATE VIEW names AS SELECT name FROM item", `ALTER TABLE item ALTER code TYPE varchar(2) COLLATE "C"`)
	path := l.export("ALTER TABLE item ALTER name TYPE varchar(9), ALTER code TYPE varchar(9)", "UPDATE item SET name = 'long'")
	l.notes(l.refuses(allowed, path, "value.length"), report.NotFollowed, 1, "name", "view")
	l.target.Exec("DROP VIEW names")
	l.take(site.ImportOptions{}, path)
	l.target.WantQuery("SELECT name, pg_collation_for(code) FROM item", `long|"\"C\""`)
}

func TestModifyKeepsTheRestOfAColumn(t *testing.T) {
	l := newLink(t, testdb.Postgres, testdb.MariaDB)
	l.target.Exec(`CREATE TABLE item (id int AUTO_INCREMENT PRIMARY KEY, name varchar(4) COLLATE latin1_bin NOT NULL DEFAULT 'i''s' COMMENT 'own' CHECK (name <> 'bad'),
at timestamp NOT NULL DEFAULT CURRENT_TIMESTAMP ON UPDATE CURRENT_TIMESTAMP)`)
	l.send("CREATE TABLE item (id integer PRIMARY KEY, name varchar(4), at timestamptz(0))")
	l.send("ALTER TABLE item ALTER id TYPE bigint, ALTER name TYPE varchar(9), ALTER at TYPE timestamptz(3)")
	testkit.Says(l, l.target.Values("SHOW CREATE TABLE item")[0][1].(string), " bigint(20) NOT NULL AUTO_INCREMENT",
		"varchar(9) CHARACTER SET latin1 COLLATE latin1_bin NOT NULL DEFAULT 'i''s' COMMENT 'own' CHECK (", "<> 'bad')",
		"timestamp(3) NOT NULL DEFAULT current_timestamp(3) ON UPDATE current_timestamp(3)")
}

func TestRebuildKeepsAllElse(t *testing.T) {
	l := newLink(t, testdb.Postgres, testdb.SQLite)
	l.target.Exec(`CREATE TABLE "it em" ( -- the goods, (all) of them
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  [price] NUMERIC(10,2) CONSTRAINT priced NOT NULL ON CONFLICT FAIL CHECK (price IS NOT NULL OR id > 1) /* , */, -- it's net
  own TEXT NOT NULL DEFAULT 'a, NOT NULL' COLLATE NOCASE, twice AS (id * 2)
);
CREATE TABLE child (id INTEGER PRIMARY KEY, item REFERENCES "it em" ON DELETE CASCADE); CREATE TABLE log (id);
CREATE INDEX own_index ON "it em" (lower(own)) WHERE id > 0; CREATE VIEW cheap AS SELECT id FROM "it em" WHERE id < 3;
CREATE TRIGGER logged AFTER INSERT ON "it em" BEGIN INSERT INTO log VALUES (new.id); END;
INSERT INTO "it em" (id, price) VALUES (50, 0.00001), (60, 1); DELETE FROM "it em" WHERE id = 60`)
	l.send(`CREATE TABLE "it em" (id integer PRIMARY KEY, price decimal(10,2) NOT NULL); INSERT INTO "it em" VALUES (1, 1.5)`)
	l.target.Exec("INSERT INTO child VALUES (1, 1)", `UPDATE "it em" SET own = 'mine' WHERE id = 1`)
	file := l.send(`ALTER TABLE "it em" ALTER price TYPE decimal(30,2), ALTER price DROP NOT NULL`, `INSERT INTO "it em" VALUES (2, NULL), (3, 12345678901234567890.12)`)
	if file.Tables[0].Updated > 0 {
		l.Error("the rebuild left a value that the import had to mend")
	}
	l.target.Exec(`INSERT INTO "it em" (price) VALUES (NULL)`)
	l.target.WantQuery(`SELECT id, price, own, twice FROM "it em" WHERE id <> 50`, "1|1.50|mine|2", "2|NULL|a, NOT NULL|4", "3|12345678901234567890.12|a, NOT NULL|6", "61|NULL|a, NOT NULL|122")
	l.target.WantQuery(`SELECT id FROM "it em" WHERE price + 0 = 0.00001`, "50")
	l.target.Want("log", "50", "60", "1", "2", "3", "61")
	l.target.Want("cheap", "1", "2")
	l.target.Want("child", "1|1")
	testkit.Says(l, l.structure(), "own_index", "CHECK (price IS NOT NULL OR id > 1)", "COLLATE NOCASE", "it's net")
	l.target.Exec(`DELETE FROM "it em" WHERE id = 1`)
	l.target.Want("child")
	l.target.WantQuery("PRAGMA integrity_check", "ok")
	l.target.WantQuery("SELECT * FROM sqlite_sequence", "it em|61")
}

func TestFeedsOwnViewsAndScriptsHoldNothingBack(t *testing.T) {
	l := newLink(t, testdb.Postgres, testdb.Postgres)
	l.hq.Configure(testsite.Feed + "views = ['names']")
	l.east.Configure(testsite.Accept + "scripts = true")
	l.send("CREATE TYPE mood AS ENUM ('sad'); CREATE TABLE item (id integer PRIMARY KEY, name varchar(2), mood mood); CREATE VIEW names AS SELECT name FROM item")
	l.hq.Configure(testsite.Feed + "views = ['names']\n[[feeds.main.scripts]]\nname = 'first'\nwhen = 'before'\nsql = 'CREATE TABLE done (id integer)'")
	l.send("DROP VIEW names; ALTER TABLE item ALTER name TYPE varchar(9); CREATE VIEW names AS SELECT name FROM item; ALTER TYPE mood ADD VALUE 'glad'",
		"INSERT INTO item VALUES (1, 'long', 'glad')")
	l.target.Want("names", "long")
	l.target.Want("done")
}
