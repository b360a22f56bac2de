package structure_test

import (
	"strings"
	"testing"

	"github.com/synch4go/synch/internal/testsite"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/site"
)

const item = "CREATE TABLE item (id integer PRIMARY KEY, name varchar(5)); INSERT INTO item VALUES (1, 'a'), (2, 'b'), (3, 'c')"

func (l *link) declare(table, settings string) {
	l.Helper()
	l.hq.Configure(testsite.Feed + "[feeds.main.table." + table + "]\n" + settings)
}

func (l *link) hasTables(names string) {
	l.Helper()
	if got := strings.Join(l.target.Tables(), " "); got != names {
		l.Fatalf("the tables are %s, want %s", got, names)
	}
}

func TestRenames(t *testing.T) {
	eachPair(t, func(l *link) {
		l.send(item, "CREATE TABLE part (id integer PRIMARY KEY, item integer, FOREIGN KEY (item) REFERENCES item (id)); INSERT INTO part VALUES (1, 1)")
		l.target.Exec("ALTER TABLE item ADD own integer", "UPDATE item SET own = id")
		l.declare("goods", "was = 'item'")
		path := l.export("ALTER TABLE item RENAME TO goods", "DELETE FROM goods WHERE id = 3")
		l.previews(dry, path, "RENAME TO")
		if counts := l.take(unasked, path).Tables[0]; counts.Rows != 0 || counts.Deleted != 1 {
			l.Errorf("the counts are %+v, want just the delete", counts)
		}
		l.declare("goods", "was = 'item'\ncolumn_was = { number = 'id', title = 'name' }")
		l.send("ALTER TABLE goods RENAME COLUMN id TO number; ALTER TABLE goods RENAME COLUMN name TO title", "DELETE FROM goods WHERE number = 2")
		l.hasTables("goods part")
		l.hasColumns("goods", "number title own")
		l.target.Want("goods", "1|a|1")
		l.rejects("INSERT INTO part VALUES (2, 2)")
		l.target.WantQuery("SELECT name FROM synch_ledger WHERE kind = 'table'", "goods", "part")
		l.settled()
	})
}

func TestRenamesAcrossLostSticks(t *testing.T) {
	eachTarget(t, func(l *link) {
		l.send(item)
		l.target.Exec("ALTER TABLE item ADD own integer", "UPDATE item SET own = id")
		l.declare("goods", "was = 'item'\ncolumn_was = { title = 'name' }")
		l.export("ALTER TABLE item RENAME TO goods; ALTER TABLE goods RENAME name TO title; DELETE FROM goods WHERE id = 3")
		l.declare("wares", "was = 'goods'\ncolumn_was = { label = 'title' }")
		l.export("ALTER TABLE goods RENAME TO wares; ALTER TABLE wares RENAME title TO label; ALTER TABLE wares ALTER label TYPE varchar(9)")
		l.hq.Configure(testsite.Feed)
		l.take(unasked, l.exportWith(site.ExportOptions{Full: true}, "UPDATE wares SET label = 'very long' WHERE id = 2"))
		l.hasTables("wares")
		l.hasColumns("wares", "id label own")
		l.target.Want("wares", "1|a|1", "2|very long|2")
		l.settled()
	})
}

func TestFormerNamesAreUsedAgain(t *testing.T) {
	eachTarget(t, func(l *link) {
		l.send(item)
		l.target.Exec("INSERT INTO item VALUES (9, 'own')")
		l.declare("item_2025", "was = 'item'\ncolumn_was = { old_name = 'name' }")
		l.send("ALTER TABLE item RENAME TO item_2025; ALTER TABLE item_2025 RENAME name TO old_name; ALTER TABLE item_2025 ADD name integer",
			"CREATE TABLE item (id integer PRIMARY KEY); INSERT INTO item VALUES (7)")
		l.send("UPDATE item_2025 SET name = id; INSERT INTO item VALUES (8)")
		l.target.Want("item_2025", "1|a|1", "2|b|2", "3|c|3", "9|own|NULL")
		l.target.Want("item", "7", "8")
		l.target.WantQuery("SELECT name FROM synch_ledger WHERE kind = 'table'", "item", "item_2025")

		// A new receiver has nothing to rename, not even a table of its own.
		l.target = l.target.Engine.New(l)
		l.target.Exec("CREATE TABLE item (id integer PRIMARY KEY); INSERT INTO item VALUES (99)")
		l.east = testsite.New(l, "west", l.target.URL)
		testsite.Trust(l.hq, l.east)
		l.east.Configure(testsite.Accept)
		l.hq.Configure("[feeds.main]\nto = ['west']\ntables = ['*']\n[feeds.main.table.item_2025]\nwas = 'item'\ncolumn_was = { old_name = 'name' }")
		l.send()
		l.send("DELETE FROM item_2025 WHERE id = 3")
		l.target.Want("item_2025", "1|a|1", "2|b|2")
		l.target.Want("item", "7", "8", "99")
	})
}

func TestRenamesAreNeverGuessed(t *testing.T) {
	eachTarget(t, func(l *link) {
		l.send(item)
		l.send("ALTER TABLE item RENAME name TO title")
		l.hasColumns("item", "id name title")
		l.send("ALTER TABLE item RENAME TO goods")
		l.hasTables("goods item")
	})
}

func TestRenameIsSafeToRepeat(t *testing.T) {
	eachTarget(t, func(l *link) {
		l.target.Exec("CREATE TABLE item (id integer PRIMARY KEY CHECK (id < 9), name varchar(5))")
		l.send(item)
		l.declare("goods", "was = 'item'\ncolumn_was = { title = 'name' }")
		_, err := l.try(unasked, l.export("ALTER TABLE item RENAME TO goods; ALTER TABLE goods RENAME name TO title; INSERT INTO goods VALUES (9, 'z')"))
		testsite.WantFault(l, err, report.Refused, report.RowRejected)
		l.take(unasked, l.exportWith(site.ExportOptions{Since: new(int64(1))}, "ALTER TABLE goods ALTER title TYPE varchar(9); UPDATE goods SET id = 4, title = 'very long' WHERE id = 9"))
		l.target.Want("goods", "1|a", "2|b", "3|c", "4|very long")
		l.target.WantQuery("SELECT name FROM synch_ledger WHERE kind = 'table'", "goods")
	})
}

func TestRenamesAndTheReceiversRules(t *testing.T) {
	eachTarget(t, func(l *link) {
		l.east.Configure(testsite.Accept + "[accept.hq.table.item]\ninto = 'inbox'\nkeep = ['name']")
		l.send(item)
		l.target.Exec("UPDATE inbox SET name = 'own'")
		l.declare("goods", "was = 'item'\ncolumn_was = { title = 'name' }")
		path := l.export("ALTER TABLE item RENAME TO goods; ALTER TABLE goods RENAME name TO title; DELETE FROM goods WHERE id > 1")
		l.refuses(allowed, path, report.RenamedSetting)
		l.east.Configure(testsite.Accept + "[accept.hq.table.goods]\ninto = 'inbox'\nkeep = ['name']")
		l.take(unasked, path)
		l.hasTables("inbox")
		l.target.Want("inbox", "1|own|a")
	})
}

func TestRenameOntoTheReceiversTable(t *testing.T) {
	eachTarget(t, func(l *link) {
		l.send(item)
		l.target.Exec("CREATE TABLE goods (id integer PRIMARY KEY, name varchar(5))")
		l.declare("goods", "was = 'item'")
		l.refuses(allowed, l.export("ALTER TABLE item RENAME TO goods"), report.OnlyChanges)
		l.take(unasked, l.exportWith(site.ExportOptions{Full: true}))
		l.target.Want("goods", "1|a", "2|b", "3|c")
	})
}

func TestRenameWhereTheNewerWins(t *testing.T) {
	eachTarget(t, func(l *link) {
		l.declare("item", "timestamp = 'at'")
		l.east.Configure(testsite.Accept + "[accept.hq.table.item]\non_conflict = 'newer'")
		l.send("CREATE TABLE item (id integer PRIMARY KEY, at timestamp); INSERT INTO item VALUES (1, '2025-01-01')")
		l.declare("goods", "timestamp = 'at'\nwas = 'item'\ncolumn_was = { number = 'id' }")
		l.east.Configure(testsite.Accept + "[accept.hq.table.goods]\non_conflict = 'newer'")
		l.send("ALTER TABLE item RENAME TO goods; ALTER TABLE goods RENAME id TO number; ALTER TABLE goods ALTER number TYPE bigint",
			"INSERT INTO goods VALUES (5000000000, '2025-01-02')")
		tables := l.target.Tables()
		l.hasTables("goods " + tables[len(tables)-1])
		l.target.WantQuery("SELECT number, synch_site FROM "+tables[1], "1|hq", "5000000000|hq")
	})
}
