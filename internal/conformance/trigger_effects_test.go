package conformance

import (
	"net/url"
	"testing"

	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/internal/testkit"
	"github.com/synch4go/synch/report"
)

func TestTriggerStoresNoTemporaryValueInOwnColumn(t *testing.T) {
	forEachReceiverKind(t, func(t *testing.T, l *link, kind receiverKind, restrict func()) {
		const header = "CREATE TRIGGER remember BEFORE UPDATE ON seat FOR EACH ROW "
		l.atBoth("CREATE TABLE seat (id INTEGER PRIMARY KEY, code VARCHAR(9) NOT NULL UNIQUE)")
		l.atTarget("ALTER TABLE seat ADD previous VARCHAR(9)")
		switch kind.engine {
		case testdb.Postgres:
			l.target.Exec("CREATE FUNCTION remember() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN NEW.previous = OLD.code; RETURN NEW; END$$",
				header+"EXECUTE FUNCTION remember()")
		case testdb.SQLite:
			l.target.Exec(kind.engine.BuildTrigger("remember", "AFTER UPDATE OF code", "seat", "UPDATE seat SET previous = OLD.code WHERE id = OLD.id", false))
		default:
			l.target.Exec(header + "SET NEW.previous = OLD.code")
		}
		restrict()
		l.atSource("INSERT INTO seat VALUES (1, 'a'), (2, 'b')")
		l.send()
		l.atSource("DELETE FROM seat; INSERT INTO seat VALUES (1, 'b'), (2, 'a')")
		if isApplied, paths := sendOrExpectRefusal(l, kind, report.TriggerSeesSwap, "remember"); !isApplied {
			applyTriggerRemedy(l, kind, paths, "remember", header+"IF @synch_import IS NULL THEN SET NEW.previous = OLD.code; END IF")
		}
		l.target.WantQuery("SELECT code FROM seat WHERE id = 1", "b")
		l.target.WantQuery("SELECT id FROM seat WHERE previous NOT IN ('a', 'b')")
	})
}

func TestTriggerLeavesNoOrphansInOwnTables(t *testing.T) {
	forEachReceiverKind(t, func(t *testing.T, l *link, kind receiverKind, restrict func()) {
		const deleteNote = "DELETE FROM note WHERE id = OLD.id"
		l.atBoth("CREATE TABLE node (id INTEGER PRIMARY KEY, parent INTEGER, FOREIGN KEY (parent) REFERENCES node (id))")
		l.atTarget(`CREATE TABLE note (id INTEGER PRIMARY KEY); INSERT INTO note VALUES (1), (2);
CREATE TABLE attachment (note INTEGER, FOREIGN KEY (note) REFERENCES note (id) ON DELETE CASCADE); INSERT INTO attachment VALUES (1), (2);` +
			kind.engine.BuildTrigger("clean_up", "AFTER DELETE", "node", deleteNote, false))
		restrict()
		l.atSource("INSERT INTO node VALUES (1, NULL), (2, 1)")
		l.send()
		l.atSource("DELETE FROM node WHERE id = 2")
		paths := l.export()
		if kind.engine != testdb.Postgres {
			l.refuses(refusal{code: report.TriggerLeftOrphans, table: "note"}, paths)
			l.target.Exec("DROP TRIGGER clean_up",
				kind.engine.BuildTrigger("clean_up", "AFTER DELETE", "node", "DELETE FROM attachment WHERE note = OLD.id; "+deleteNote, false))
		}
		l.east.MustImport(paths...)
		l.same("node")
		l.target.Want("attachment", "1")
	})
}

func TestTriggerToleratesExistingOrphans(t *testing.T) {
	t.Parallel()
	l := newLink(t, testdb.SQLite, testdb.SQLite)
	l.atBoth(ledgerTables)
	l.target.Exec(`PRAGMA foreign_keys = OFF; CREATE TABLE note (id INTEGER PRIMARY KEY, hits INTEGER); INSERT INTO note VALUES (1, 0);
CREATE TABLE attachment (note INTEGER REFERENCES note); INSERT INTO attachment VALUES (9);` +
		testdb.SQLite.BuildTrigger("count_up", "AFTER INSERT", "voucher", "UPDATE note SET hits = hits + 1", false))
	l.atSource("INSERT INTO voucher VALUES (1, 100)")
	l.send()
	l.target.WantQuery("SELECT hits FROM note", "1")
}

func TestTriggerDeferredOnPostgresFiresBeforeCheck(t *testing.T) {
	const clearAmount = `CREATE FUNCTION clear_amount() RETURNS trigger SECURITY DEFINER LANGUAGE plpgsql
AS $$BEGIN UPDATE public.voucher SET amount = 0 WHERE id = NEW.id; RETURN NULL; END$$;`
	for name, definition := range map[string]string{
		"deferred by another trigger": testdb.Postgres.BuildTrigger("defer_all", "AFTER INSERT", "voucher", "SET CONSTRAINTS ALL DEFERRED; INSERT INTO queue VALUES (NEW.id)", false) +
			"CREATE TABLE queue (id INTEGER); CREATE CONSTRAINT TRIGGER act AFTER INSERT ON queue DEFERRABLE FOR EACH ROW EXECUTE FUNCTION clear_amount();" +
			"GRANT ALL ON queue TO PUBLIC",
		"name of another constraint": "ALTER TABLE balance ADD CONSTRAINT act CHECK (total > 0);" +
			"CREATE CONSTRAINT TRIGGER act AFTER INSERT ON voucher INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION clear_amount()",
		"schema without USAGE": "CREATE SCHEMA hidden; CREATE TABLE hidden.queue (id INTEGER);" +
			"CREATE CONSTRAINT TRIGGER act AFTER INSERT ON hidden.queue INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION clear_amount();" +
			testdb.Postgres.BuildTrigger("enqueue", "AFTER INSERT", "voucher", "INSERT INTO hidden.queue VALUES (NEW.id)", false) +
			"ALTER FUNCTION enqueue SECURITY DEFINER",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := newLink(t, testdb.Postgres, testdb.Postgres)
			l.atBoth(ledgerTables)
			_, err := l.target.Admin.Exec(clearAmount + definition)
			testkit.Must(t, err)
			l.atSource("INSERT INTO voucher VALUES (1, 100)")
			l.send()
			l.same("voucher")
		})
	}
}

func TestTriggerAsPostgresRule(t *testing.T) {
	t.Parallel()
	l := newLink(t, testdb.Postgres, testdb.Postgres)
	l.atBoth(`CREATE TABLE dept (id INTEGER PRIMARY KEY, code TEXT UNIQUE);
CREATE TABLE member (id INTEGER PRIMARY KEY, code TEXT REFERENCES dept (code) ON UPDATE CASCADE)`)
	l.atTarget(logTable + `CREATE RULE log_insert AS ON INSERT TO dept DO ALSO INSERT INTO log VALUES (NEW.code);
CREATE RULE log_update AS ON UPDATE TO dept DO ALSO INSERT INTO log VALUES (NEW.code)`)
	l.atSource("INSERT INTO dept VALUES (1, 'A'); INSERT INTO member VALUES (1, 'A')")
	l.send()
	l.target.Want("log", "A")

	l.atSource("UPDATE dept SET code = 'B'")
	paths := l.export()
	l.refuses(refusal{code: report.RuleBlocksWrite}, paths)
	l.target.Exec("DROP RULE log_update ON dept", testdb.Postgres.BuildTrigger("log_update", "AFTER UPDATE", "dept", "INSERT INTO log VALUES (NEW.code)", false))
	l.east.MustImport(paths...)
	l.same("dept", "member")
	l.target.Want("log", "A", "B")
}

func TestTriggerTargetsOnMariaDB(t *testing.T) {
	getDatabaseName := func(t *testing.T, db *testdb.DB) string {
		t.Helper()
		address, err := url.Parse(db.URL)
		testkit.Must(t, err)
		return address.Path[1:]
	}
	for name, buildBody := range map[string]func(other string) string{
		"dollar sign":                func(string) string { return "UPDATE $total SET amount = 0" },
		"insert into other database": func(other string) string { return "INSERT INTO " + other + ".log VALUES ('x')" },
		"update in other database":   func(other string) string { return "UPDATE " + other + ".log SET line = 'y'" },
		"function of other database": func(other string) string { return "SET @unused = " + other + ".clear_total()" },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := newLink(t, testdb.MariaDB, testdb.MariaDB)
			l.atBoth("CREATE TABLE voucher (id INTEGER PRIMARY KEY); CREATE TABLE $total (id INTEGER PRIMARY KEY, amount INTEGER)")
			l.atSource("INSERT INTO $total VALUES (1, 5)")
			l.send()
			otherDB := testdb.MariaDB.New(t)
			other := getDatabaseName(t, otherDB)
			clearTotal := "UPDATE " + getDatabaseName(t, l.target) + ".`$total` SET amount = 0"
			_, err := otherDB.Admin.Exec(logTable + "INSERT INTO log VALUES ('x');" +
				testdb.MariaDB.BuildTrigger("on_insert", "AFTER INSERT", "log", clearTotal, false) +
				testdb.MariaDB.BuildTrigger("on_update", "AFTER UPDATE", "log", clearTotal, false) +
				"CREATE FUNCTION clear_total() RETURNS INTEGER BEGIN " + clearTotal + "; RETURN 1; END")
			testkit.Must(t, err)
			_, err = l.target.Admin.Exec(logTable + "CREATE FUNCTION clear_total() RETURNS INTEGER RETURN 1;" +
				testdb.MariaDB.BuildTrigger("post", "AFTER INSERT", "voucher", buildBody(other), false))
			testkit.Must(t, err)
			l.atSource("INSERT INTO voucher VALUES (1)")
			l.refuses(refusal{code: report.TriggerWroteStream, table: "$total"}, l.export())
		})
	}
}

func TestCascadeKeepsOwnModificationTime(t *testing.T) {
	t.Parallel()
	l := newLink(t, testdb.MariaDB, testdb.MariaDB)
	l.atBoth("CREATE TABLE dept (id INTEGER PRIMARY KEY, code VARCHAR(9) UNIQUE)")
	l.atSource("INSERT INTO dept VALUES (1, 'A')")
	l.send()
	l.atTarget(`CREATE TABLE own (code VARCHAR(9), modified DATETIME ON UPDATE CURRENT_TIMESTAMP, FOREIGN KEY (code) REFERENCES dept (code) ON UPDATE CASCADE);
INSERT INTO own VALUES ('A', '2020-01-01')`)
	l.atSource("UPDATE dept SET code = 'B'")
	l.send()
	l.target.WantQuery("SELECT code FROM own WHERE modified = '2020-01-01'", "B")
}

func TestTriggerFailureNamesTrigger(t *testing.T) {
	forEachReceiverKind(t, func(t *testing.T, l *link, kind receiverKind, restrict func()) {
		l.atBoth(ledgerTables)
		l.atTarget(logTable + "INSERT INTO log VALUES ('a'), ('b')")
		restrict()
		l.atSource("INSERT INTO voucher VALUES (1, 100)")
		paths := l.export()
		bodies := []string{"INSERT INTO missing VALUES (1)"}
		if kind.engine != testdb.SQLite {
			bodies = append(bodies, "INSERT INTO balance VALUES (1, (SELECT 1 FROM log))")
		}
		for _, body := range bodies {
			l.target.Exec(kind.engine.BuildTrigger("audit", "AFTER INSERT", "voucher", body, false))
			fault := l.refuses(refusal{code: report.TriggerFailed, table: "voucher"}, paths)
			if kind.name != "mariadb_without_trigger_privilege" {
				testkit.Says(t, fault.Error(), "audit")
			}
			if kind.engine == testdb.Postgres {
				l.target.Exec("DROP FUNCTION audit CASCADE")
			} else {
				l.target.Exec("DROP TRIGGER audit")
			}
		}
		l.east.MustImport(paths...)
		l.same("voucher")
	})
}
