package structure_test

import (
	"testing"

	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/site"
)

var unasked site.ImportOptions

func TestDroppedColumns(t *testing.T) {
	eachPair(t, func(l *link) {
		l.send("CREATE TABLE item (id integer PRIMARY KEY, name varchar(9), spare integer, needed integer NOT NULL, UNIQUE (needed, name))", "INSERT INTO item VALUES (1, 'abc', 5, 6)")
		l.redefine("id integer PRIMARY KEY, name varchar(9), needed integer NOT NULL, UNIQUE (needed, name)", "id, name, needed")
		l.notes(l.take(allowed, l.export()), report.NotFollowed, 1, "spare")
		l.redefine("id integer PRIMARY KEY, name varchar(9)", "id, name")
		path := l.export("INSERT INTO item VALUES (2, 'abc')")
		l.shows(l.refuses(unasked, path, report.NeedsChange), "DROP COLUMN", "needed")
		l.previews(allowed, path, "DROP COLUMN")
		l.notes(l.take(allowed, path), report.NotFollowed, 0)
		l.target.Want("item", "1|abc|5", "2|abc|NULL")
		l.settled()
	})
}

func TestNarrowingIsOnlyNoted(t *testing.T) {
	eachTarget(t, func(l *link) {
		l.send("CREATE TABLE item (id integer PRIMARY KEY, name varchar(9), n decimal(9,2)); CREATE INDEX item_n ON item (n)", "INSERT INTO item VALUES (1, 'a', 1)")
		before := l.structure()
		file := l.take(allowed, l.export("ALTER TABLE item ALTER name TYPE varchar(2), ALTER n TYPE decimal(4,1), ALTER n SET NOT NULL; DROP INDEX item_n"))
		l.notes(file, report.NotFollowed, 4, "text(2)", "decimal(4,1)", "NOT NULL", "index")
		if l.structure() != before {
			l.Fatalf("the structure became:\n%s", l.structure())
		}
		l.notes(l.send("UPDATE item SET n = 2"), report.NotFollowed, 0)
	})
}

func TestDroppedConstraints(t *testing.T) {
	eachTarget(t, func(l *link) {
		l.target.Exec("CREATE TABLE unit (id integer PRIMARY KEY); CREATE TABLE item (id integer PRIMARY KEY, code integer UNIQUE, n integer, unit integer REFERENCES unit (id))",
			"CREATE UNIQUE INDEX item_n ON item (n)")
		l.send("CREATE TABLE unit (id integer PRIMARY KEY); CREATE TABLE item (id integer PRIMARY KEY, code integer UNIQUE, n integer UNIQUE, unit integer REFERENCES unit)",
			"INSERT INTO item VALUES (1, 1, 1, NULL)")
		l.notes(l.send("ALTER TABLE item DROP CONSTRAINT item_code_key, DROP CONSTRAINT item_n_key", "INSERT INTO item VALUES (2, 2, 2, NULL)"), report.NotFollowed, 2, "no longer unique")
		path := l.export("INSERT INTO item VALUES (3, 1, 1, NULL)")
		l.shows(l.refuses(unasked, path, report.NeedsChange), "DROP INDEX", "item_n")
		l.take(allowed, path)

		l.notes(l.send("ALTER TABLE item DROP CONSTRAINT item_unit_fkey"), report.NotFollowed, 1, "no longer refers")
		path = l.export("INSERT INTO item VALUES (4, 1, 1, 7)")
		l.shows(l.refuses(unasked, path, report.NeedsChange))
		l.take(allowed, path)
		l.target.Want("item", "1|1|1|NULL", "2|2|2|NULL", "3|1|1|NULL", "4|1|1|7")
		l.settled()
	})
}

func TestAnotherKindOfType(t *testing.T) {
	eachTarget(t, func(l *link) {
		l.send("CREATE TABLE item (id integer PRIMARY KEY, code integer)", "INSERT INTO item VALUES (1, 7)")
		l.notes(l.send("ALTER TABLE item ALTER code TYPE varchar(5)"), report.NotFollowed, 1, "text(5)")
		l.target.Exec("INSERT INTO item VALUES (9, 9)")
		path := l.export("INSERT INTO item VALUES (2, '007')")
		l.shows(l.refuses(unasked, path, report.NeedsChange), "code")
		l.take(allowed, path)
		l.target.Want("item", "1|7", "2|007", "9|9")
		l.settled()
	})
}

func TestKeyOfOtherColumns(t *testing.T) {
	eachPair(t, func(l *link) {
		l.send("CREATE TABLE item (id integer PRIMARY KEY, year integer NOT NULL)", "INSERT INTO item VALUES (1, 2025), (2, 2025)")
		l.target.Exec("ALTER TABLE item ADD own integer", "UPDATE item SET own = id")
		l.redefine("id integer, year integer, PRIMARY KEY (id, year)", "*")
		path := l.export("DELETE FROM item WHERE id = 2", "INSERT INTO item VALUES (1, 2026)")
		l.refuses(allowed, path, report.NeedsAdopt)
		l.shows(l.refuses(pruning, path, report.NeedsChange), "PRIMARY KEY")
		l.previews(rekeyed, path, "PRIMARY KEY")
		if !l.take(rekeyed, path).Full {
			l.Error("the bundle is not full")
		}
		l.target.Want("item", "1|2025|1", "1|2026|NULL")
		l.rejects("INSERT INTO item VALUES (1, 2026, 0)")
		l.send("DELETE FROM item WHERE year = 2026")
		l.target.Want("item", "1|2025|1")
		l.settled()
	})
}

func TestKeyOfANewColumn(t *testing.T) {
	eachTarget(t, func(l *link) {
		l.send("CREATE TABLE item (code varchar(5) PRIMARY KEY)", "INSERT INTO item VALUES ('a'), ('b'), ('c')")
		l.target.Exec("ALTER TABLE item ADD own varchar(5)", "UPDATE item SET own = code",
			"CREATE TABLE child AS SELECT code FROM item WHERE code <> 'c'")
		if l.target.Engine == testdb.SQLite {
			l.target.Exec("DROP TABLE child; CREATE TABLE child (code REFERENCES item (code) ON DELETE CASCADE); INSERT INTO child VALUES ('a'), ('b')")
		} else {
			l.target.Exec("ALTER TABLE child ADD FOREIGN KEY (code) REFERENCES item (code) ON DELETE CASCADE")
		}
		l.redefine("id integer PRIMARY KEY, code varchar(5) UNIQUE", "1000 - ascii(code) AS id, code")
		path := l.export("DELETE FROM item WHERE code <> 'a'", "INSERT INTO item VALUES (1, 'd')")
		l.shows(l.refuses(pruning, path, report.NeedsChange), "PRIMARY KEY")

		// A row that has to go has a child. Where DDL commits by itself, the next try goes on from there.
		if _, err := l.try(rekeyed, path); report.FaultsOf(err)[0].Code != report.KeyUnfilled {
			l.Fatal(err)
		}
		l.target.WantQuery("SELECT code FROM item", "a", "b", "c")
		l.rejects("INSERT INTO item (code) VALUES ('a')")
		l.target.Exec("DELETE FROM child WHERE code = 'b'")
		if counts := l.take(rekeyed, path).Tables[0]; counts.Deleted != 2 || counts.Inserted != 1 {
			l.Errorf("the counts are %+v", counts)
		}
		l.target.Want("item", "a|a|903", "d|NULL|1")
		l.target.Want("child", "a")
		l.rejects("INSERT INTO item VALUES ('e', NULL, 1)")
		l.rejects("INSERT INTO child VALUES ('z')")
		l.settled()
	})
}
