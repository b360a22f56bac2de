package conformance

import (
	"testing"

	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/internal/testkit"
	"github.com/synch4go/synch/internal/testsite"
	"github.com/synch4go/synch/report"
)

func TestHistoryHasNoTemporaryValues(t *testing.T) {
	t.Parallel()
	l := newLink(t, testdb.SQLite, testdb.MariaDB)
	l.atBoth("CREATE TABLE seat (id INTEGER PRIMARY KEY, code VARCHAR(9) NOT NULL UNIQUE, label VARCHAR(9) NOT NULL UNIQUE)")
	l.atTarget("ALTER TABLE seat ADD SYSTEM VERSIONING")
	l.atSource("INSERT INTO seat VALUES (1, 'a', 'x'), (2, 'b', 'y')")
	l.send()
	l.atSource("DELETE FROM seat; INSERT INTO seat VALUES (1, 'b', 'y'), (2, 'a', 'x')")
	l.send()
	l.target.WantQuery("SELECT id, code, label FROM seat FOR SYSTEM_TIME ALL ORDER BY id, row_start", "1|a|x", "1|b|y", "2|b|y", "2|a|x")
}

func TestAfterTriggerSeesSenderValues(t *testing.T) {
	t.Parallel()
	for name, partitions := range map[string]string{"plain": "", "partitioned": "PARTITION BY LIST (id); CREATE TABLE item_all PARTITION OF item DEFAULT"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := newLink(t, testdb.Postgres, testdb.Postgres)
			l.atSource("CREATE TABLE item (id int PRIMARY KEY, name text, price numeric, tags int[])")
			l.atTarget("CREATE TABLE item (id int PRIMARY KEY, name text, price numeric, tags int[], is_seen bool) " + partitions)
			l.target.Exec(logTable, `CREATE FUNCTION normalize_item() RETURNS trigger LANGUAGE plpgsql AS
$$BEGIN NEW.name = upper(NEW.name); NEW.price = coalesce(round(NEW.price), 0); NEW.tags = NULL; NEW.is_seen = true; RETURN NEW; END$$;
CREATE TRIGGER normalize_item BEFORE INSERT OR UPDATE ON item FOR EACH ROW EXECUTE FUNCTION normalize_item()`,
				testdb.Postgres.BuildTrigger("audit", "AFTER INSERT OR UPDATE", "item", "INSERT INTO log VALUES (concat(NEW.name, NEW.price, NEW.tags))", false))
			l.atSource("INSERT INTO item VALUES (1, 'a', 1.50, ARRAY[1, 2])")
			l.send()
			l.atSource("UPDATE item SET name = 'b', price = NULL")
			l.send()
			l.target.WantQuery("SELECT line FROM log ORDER BY 1", "a1.50{1,2}", "b{1,2}")
			l.target.WantQuery("SELECT name FROM item WHERE is_seen", "b")
			l.target.WantQuery("SELECT tgname FROM pg_trigger WHERE tgname LIKE '%synch%'")
		})
	}
}

func TestUnloggedTargetIsRefused(t *testing.T) {
	t.Parallel()
	l := newLink(t, testdb.SQLite, testdb.Postgres)
	l.atSource("CREATE TABLE item (id INTEGER PRIMARY KEY); CREATE TABLE event (id INTEGER PRIMARY KEY); INSERT INTO item VALUES (1)")
	l.atTarget(`CREATE UNLOGGED TABLE item (id bigint PRIMARY KEY);
CREATE TABLE event (id bigint PRIMARY KEY) PARTITION BY LIST (id); CREATE UNLOGGED TABLE event_all PARTITION OF event DEFAULT`)
	paths := l.export()
	for _, names := range [][2]string{{"event", "event_all"}, {"item", "item"}} {
		remedy := "ALTER TABLE " + names[1] + " SET LOGGED"
		fault := l.refuses(refusal{code: report.TableUnlogged, table: names[0]}, paths)
		testkit.Says(t, fault.Error(), names[1])
		l.atTarget(remedy)
	}
	l.east.MustImport(paths...)
	l.target.Want("item", "1")
}

func TestTriggerKeepsItsConflictClause(t *testing.T) {
	t.Parallel()
	l := newLink(t, testdb.SQLite, testdb.SQLite)
	l.atSource("CREATE TABLE item (id INTEGER PRIMARY KEY, name TEXT)")
	const replaceLatest = "INSERT OR REPLACE INTO latest VALUES (1, NEW.name)"
	l.atTarget(`CREATE TABLE item (id INTEGER PRIMARY KEY, name TEXT, shelf INTEGER DEFAULT 0, UNIQUE (name, shelf) ON CONFLICT REPLACE);
INSERT INTO item VALUES (9, 'own', 0); CREATE TABLE latest (id INTEGER PRIMARY KEY, name TEXT); INSERT INTO latest VALUES (1, '');` +
		testdb.SQLite.BuildTrigger("on_insert", "AFTER INSERT", "item", replaceLatest, false) +
		testdb.SQLite.BuildTrigger("on_update", "AFTER UPDATE", "item", replaceLatest, false))
	l.atSource("INSERT INTO item VALUES (1, 'a')")
	l.send()
	l.atSource("UPDATE item SET name = 'b'")
	l.send()
	l.target.Want("latest", "1|b")
	// The table's own clause would delete the receiver's row.
	l.atSource("UPDATE item SET name = 'own'")
	l.refuses(refusal{code: report.RowRejected, table: "item"}, l.export())
}

func TestRoutingTriggerRefusalHasRemedy(t *testing.T) {
	t.Parallel()
	l := newLink(t, testdb.Postgres, testdb.Postgres)
	l.atBoth("CREATE TABLE item (id int PRIMARY KEY)")
	l.atTarget("CREATE TABLE item_low () INHERITS (item);" +
		testdb.Postgres.BuildTrigger("route", "BEFORE INSERT", "item", "INSERT INTO item_low VALUES (NEW.*)", false))
	l.atSource("INSERT INTO item VALUES (1)")
	paths := l.export()
	fault := l.refuses(refusal{code: report.TriggerRoutesRow, table: "item", key: "id=1"}, paths)
	testkit.Says(t, fault.Error(), "route")
	l.east.Configure(testsite.Accept + "table.item.triggers = 'skip'")
	l.east.MustImport(paths...)
	l.target.WantQuery("SELECT tableoid::regclass::text, id FROM item", "item|1")
}
