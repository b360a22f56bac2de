package scripts

import (
	"strings"
	"testing"

	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/internal/testkit"
	"github.com/synch4go/synch/internal/testsite"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/site"
)

const allViews = "views = ['*']\n"

func TestViewsFollowTheSender(t *testing.T) {
	onEach(t, func(t *testing.T, l *link) {
		l.source.Exec("CREATE VIEW z_names AS SELECT id, name FROM item", "CREATE VIEW a_count AS SELECT count(*) AS n FROM z_names")
		l.feed(allViews)
		l.east.Configure(testsite.Accept)
		testsite.WantNote(t, l.send(), report.TextNotAllowed)

		l.east.Configure(allowing)
		l.source.Exec("INSERT INTO item VALUES (2, 'b')")
		paths := l.export()
		_, err := l.try(paths, dryRun)
		testkit.Must(t, err)
		if _, err := l.target.SQL.Exec("SELECT * FROM z_names"); err == nil {
			t.Fatal("the view was made without permission, or by a dry run")
		}
		l.east.MustImport(paths...)
		l.source.Exec("INSERT INTO item VALUES (3, 'not sent yet')")
		l.target.Want("a_count", "2")

		l.source.Exec("DROP VIEW a_count", "DROP VIEW z_names", "CREATE VIEW z_names AS SELECT name FROM item WHERE id < 3",
			"CREATE VIEW a_count AS SELECT count(*) AS n FROM z_names")
		l.send()
		l.target.Want("z_names", "a", "b")

		l.target.Exec("DROP VIEW a_count")
		l.east.MustImport(l.export(full)...)
		l.target.Want("a_count", "2")
		if l.export() != nil {
			t.Error("views that did not change made a bundle")
		}
	})
}

func TestReceiverKeepsItsOwnView(t *testing.T) {
	onEach(t, func(t *testing.T, l *link) {
		l.source.Exec("CREATE VIEW v AS SELECT id FROM item")
		l.target.Exec("CREATE VIEW v AS SELECT name FROM item")
		l.feed(allViews)
		testsite.WantNote(t, l.send(), report.OwnDefinition)
		l.target.Want("v", "a")
	})
}

func TestViewOfAMissingTableFailsTheImport(t *testing.T) {
	onEach(t, func(t *testing.T, l *link) {
		l.source.Exec("CREATE TABLE secret (id int PRIMARY KEY)", "CREATE VIEW v AS SELECT id FROM secret")
		l.feed("skip = ['secret']\n", allViews)
		paths := l.export()
		l.refused(paths, report.Refused, report.ScriptFailed)
		l.target.Exec("CREATE TABLE secret (id int PRIMARY KEY)")
		l.east.MustImport(paths...)
		l.target.Want("v")

		l.feed("views = ['w']\n")
		_, err := l.hq.Export(t.Context(), site.ExportOptions{})
		testsite.WantFault(t, err, report.Usage, report.UnknownView)
	})
}

func TestReplacedViewKeepsItsRightsOnPostgres(t *testing.T) {
	t.Parallel()
	l := newLink(t, testdb.Postgres, testdb.Postgres)
	l.source.Exec("CREATE SCHEMA reports; CREATE VIEW reports.v WITH (security_barrier) AS SELECT id, name FROM item")
	l.feed("views = ['reports.*']\n")
	l.send()
	l.target.Exec("GRANT SELECT, UPDATE (id, name) ON reports.v TO PUBLIC")
	l.source.Exec("DROP VIEW reports.v; CREATE VIEW reports.v WITH (security_barrier) AS SELECT name FROM item")
	testsite.WantNote(t, l.send(), report.NotReattached)
	l.target.Want("reports.v", "a")
	got := l.target.Query(`SELECT concat_ws(' ', has_table_privilege('public', oid, 'SELECT'), has_column_privilege('public', oid, 'name', 'UPDATE'),
  has_table_privilege('public', oid, 'DELETE'), reloptions) FROM pg_class WHERE oid = 'reports.v'::regclass`)
	if want := "t t f {security_barrier=true}"; got[0] != want {
		t.Errorf("got %s, want %s", got[0], want)
	}
}

func TestReplacedViewKeepsItsTriggersOnSQLite(t *testing.T) {
	t.Parallel()
	l := newLink(t, testdb.SQLite, testdb.SQLite)
	l.source.Exec("CREATE VIEW v AS SELECT name FROM item -- to the end of the line")
	l.feed(allViews)
	l.send()
	l.target.Exec("CREATE TRIGGER writes INSTEAD OF INSERT ON v BEGIN UPDATE diary SET line = new.name; END")
	l.source.Exec("DROP VIEW v; CREATE VIEW v AS SELECT id, name FROM item")
	l.send()
	l.target.Exec("INSERT INTO v (name) VALUES ('kept')")
	l.wantDiary("kept")
}

var partitioned = map[*testdb.Engine]struct{ create, add, list string }{
	testdb.Postgres: {`CREATE TABLE entry (year int, id int, PRIMARY KEY (year, id)) PARTITION BY RANGE (year);
CREATE TABLE y2026 PARTITION OF entry FOR VALUES FROM (2026) TO (2027) PARTITION BY HASH (id);
CREATE TABLE a2026 PARTITION OF y2026 FOR VALUES WITH (MODULUS 1, REMAINDER 0)`,
		"CREATE TABLE y2027 PARTITION OF entry FOR VALUES FROM (2027) TO (2028)",
		"SELECT relname::text FROM pg_class WHERE relispartition AND relname ~ '^y....$' ORDER BY 1"},
	testdb.MariaDB: {"CREATE TABLE entry (year int, id int, PRIMARY KEY (year, id)) PARTITION BY RANGE (year) (PARTITION y2026 VALUES LESS THAN (2027))",
		"ALTER TABLE entry ADD PARTITION (PARTITION y2027 VALUES LESS THAN (2028))",
		"SELECT partition_name FROM information_schema.partitions WHERE table_schema = DATABASE() AND partition_name IS NOT NULL ORDER BY 1"},
}

func (l *link) wantPartitions(want string) {
	l.t.Helper()
	if got := strings.Join(l.target.Query(partitioned[l.target.Engine].list), " "); got != want {
		l.t.Fatalf("%s has the partitions %q, want %q", l.target.Engine.Name, got, want)
	}
}

func TestPartitionsFollowTheSender(t *testing.T) {
	t.Parallel()
	for e, sql := range partitioned {
		l := newLink(t, e, e)
		l.source.Exec(sql.create, "INSERT INTO entry VALUES (2026, 1)")
		l.send()
		l.wantPartitions("y2026")
		l.source.Exec(sql.add)
		paths := l.export()
		_, err := l.try(paths, dryRun)
		testkit.Must(t, err)
		l.wantPartitions("y2026")
		l.east.MustImport(paths...)
		l.wantPartitions("y2026 y2027")
		l.source.Exec("INSERT INTO entry VALUES (2027, 2)", "UPDATE entry SET year = 2027")
		l.send()
		l.target.Want("entry", "2027|1", "2027|2")

		l.source.Exec("ALTER TABLE entry RENAME TO journal")
		l.feed("[feeds.main.table.journal]\nwas = 'entry'")
		if notes := l.send().Notes.Error(); strings.Contains(notes, "not carried") {
			t.Errorf("a rename was taken for another partitioning: %s", notes)
		}
		l.wantPartitions("y2026 y2027")
		l.target.Want("journal", "2027|1", "2027|2")
	}
}

func TestPartitionsNeedPermission(t *testing.T) {
	t.Parallel()
	for e, sql := range partitioned {
		l := newLink(t, e, e)
		l.east.Configure(testsite.Accept)
		l.source.Exec(sql.create, "INSERT INTO entry VALUES (2026, 1)")
		testsite.WantNote(t, l.send(), report.TextNotAllowed)
		l.wantPartitions("")

		l.east.Configure(allowing)
		file := l.east.MustImport(l.export(full)...)[0]
		if l.target.Want("entry", "2026|1"); l.commitsDDL() {
			l.wantPartitions("y2026")
		} else {
			testsite.WantNote(t, file, report.OwnDefinition)
		}
	}
}

func TestTextIsNotCarriedToAnotherEngine(t *testing.T) {
	t.Parallel()
	l := newLink(t, testdb.Postgres, testdb.MariaDB)
	l.source.Exec(partitioned[testdb.Postgres].create, "INSERT INTO entry VALUES (2026, 1)", "CREATE VIEW v AS SELECT 1")
	l.feed(allViews)
	notes := l.send().Notes.Error()
	if !strings.Contains(notes, "View v is not carried") || !strings.Contains(notes, "partitioning of entry is not carried") {
		t.Errorf("the notes are only:\n%s", notes)
	}
	l.target.Want("entry", "2026|1")
	l.wantPartitions("")
}
