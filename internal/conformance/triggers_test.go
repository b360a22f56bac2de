package conformance

import (
	"crypto/rand"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/internal/testkit"
	"github.com/synch4go/synch/internal/testsite"
	"github.com/synch4go/synch/report"
)

// receiverKind is an engine, with or without the privileges to suppress its triggers.
type receiverKind struct {
	name        string
	engine      *testdb.Engine
	canSuppress bool
}

// forEachReceiverKind links two databases of each kind. Restrict, called once the receiver's tables exist, takes its privileges away.
func forEachReceiverKind(t *testing.T, test func(t *testing.T, l *link, kind receiverKind, restrict func())) {
	t.Parallel()
	kinds := []receiverKind{{"postgres_owner", testdb.Postgres, true}, {"postgres_grantee", testdb.Postgres, false},
		{"sqlite", testdb.SQLite, true}, {"mariadb", testdb.MariaDB, false}, {"mariadb_without_trigger_privilege", testdb.MariaDB, false}}
	if slices.Contains(testdb.Engines, testdb.MySQL) {
		kinds = append(kinds, receiverKind{"mysql", testdb.MySQL, false})
	}
	for _, kind := range kinds {
		t.Run(kind.name, func(t *testing.T) {
			t.Parallel()
			source, target := kind.engine.New(t), kind.engine.New(t)
			if kind.name == "mariadb_without_trigger_privilege" {
				target.URL = createMariaDBUser(t, target, "SELECT, INSERT, UPDATE, DELETE, CREATE, CREATE TEMPORARY TABLES")
			}
			l := join(t, source, target)
			test(t, l, kind, func() {
				if kind.name == "postgres_grantee" {
					setTableOwner(l, "current_user")
				}
			})
		})
	}
}

// createMariaDBUser returns the URL of a new user who has just these privileges on the database.
func createMariaDBUser(t *testing.T, db *testdb.DB, privileges string) string {
	t.Helper()
	address, err := url.Parse(db.URL)
	testkit.Must(t, err)
	name, password := address.User.Username()+"_r", rand.Text()
	_, err = db.Admin.Exec(fmt.Sprintf("CREATE USER %s IDENTIFIED BY '%s'; GRANT %s ON %s.* TO %[1]s", name, password, privileges, address.Path[1:]))
	testkit.Must(t, err)
	t.Cleanup(func() { _, _ = db.Admin.Exec("DROP USER " + name) })
	address.User = url.UserPassword(name, password)
	return address.String()
}

// setTableOwner gives the receiver's tables to a role, named by an SQL expression. The importing role keeps all privileges on their rows.
func setTableOwner(l *link, role string) {
	l.t.Helper()
	_, err := l.target.Admin.Exec(`DO $$DECLARE name text; BEGIN FOR name IN SELECT oid::regclass FROM pg_class
  WHERE relkind IN ('r', 'p') AND relnamespace = 'public'::regnamespace LOOP
  EXECUTE format('ALTER TABLE %s OWNER TO %I', name, ` + role + `); END LOOP;
  EXECUTE format('GRANT ALL ON ALL TABLES IN SCHEMA public TO %1$I; GRANT ALL ON ALL SEQUENCES IN SCHEMA public TO %1$I', current_database());
END$$`)
	testkit.Must(l.t, err)
}

const (
	ledgerTables = `CREATE TABLE voucher (id INTEGER PRIMARY KEY, amount INTEGER);
CREATE TABLE posting (id {identity}, voucher INTEGER, amount INTEGER);
CREATE TABLE balance (id INTEGER PRIMARY KEY, total INTEGER);`
	postVoucher = "INSERT INTO posting (voucher, amount) VALUES (NEW.id, NEW.amount)"
	logTable    = "CREATE TABLE log (line VARCHAR(99));"
)

// sendOrExpectRefusal applies the next bundle where triggers can be suppressed, and elsewhere expects a refusal that names the trigger.
func sendOrExpectRefusal(l *link, kind receiverKind, code report.Code, trigger string) (isApplied bool, paths []string) {
	l.t.Helper()
	paths = l.export()
	if kind.canSuppress {
		l.east.MustImport(paths...)
		return true, paths
	}
	fault := l.refuses(refusal{code: code}, paths)
	if kind.name != "mariadb_without_trigger_privilege" {
		testkit.Says(l.t, fault.Error(), trigger)
	}
	return false, paths
}

// applyTriggerRemedy does what a refusal advises: it imports as the owner, or has the trigger test the flag.
func applyTriggerRemedy(l *link, kind receiverKind, paths []string, trigger, flaggedDefinition string) {
	l.t.Helper()
	if kind.engine == testdb.Postgres {
		setTableOwner(l, "current_database()")
	} else {
		l.target.Exec("DROP TRIGGER "+trigger, flaggedDefinition)
	}
	l.east.MustImport(paths...)
}

func TestTriggerDoesNotAddRowsToStream(t *testing.T) {
	forEachReceiverKind(t, func(t *testing.T, l *link, kind receiverKind, restrict func()) {
		e := kind.engine
		l.atBoth(ledgerTables + e.BuildTrigger("post", "AFTER INSERT", "voucher", postVoucher, false))
		l.atTarget(logTable + e.BuildTrigger("audit", "AFTER INSERT", "voucher", "INSERT INTO log VALUES (NEW.id)", false))
		restrict()
		// The gap makes the sites' generated keys differ, also in a repeated pass.
		l.atSource("INSERT INTO posting (voucher, amount) VALUES (-1, 0), (-1, 0), (-1, 0), (0, 0); DELETE FROM posting WHERE voucher < 0")
		l.atSource("INSERT INTO voucher VALUES (1, 100)")
		if isApplied, paths := sendOrExpectRefusal(l, kind, report.TriggerWroteStream, "post"); !isApplied {
			applyTriggerRemedy(l, kind, paths, "post", e.BuildTrigger("post", "AFTER INSERT", "voucher", postVoucher, true))
		}
		l.same("voucher", "posting")
		l.target.Want("log", "1")
		// The application's own rows still get their postings.
		l.atTarget("INSERT INTO voucher VALUES (9, 7)")
		l.target.WantQuery("SELECT amount FROM posting WHERE voucher = 9", "7")
	})
}

func TestTriggerDoesNotChangeTableAbsentFromBundle(t *testing.T) {
	for _, body := range []string{"UPDATE balance SET total = total + NEW.amount", "DELETE FROM balance WHERE id = 2"} {
		t.Run(strings.Fields(body)[0], func(t *testing.T) {
			forEachReceiverKind(t, func(t *testing.T, l *link, kind receiverKind, restrict func()) {
				l.atBoth(ledgerTables)
				l.atSource("INSERT INTO balance VALUES (1, 5), (2, 6)")
				l.send()
				l.atTarget(kind.engine.BuildTrigger("post", "AFTER INSERT", "voucher", body, false))
				restrict()
				l.atSource("INSERT INTO voucher VALUES (1, 100)")
				if isApplied, paths := sendOrExpectRefusal(l, kind, report.TriggerWroteStream, "post"); !isApplied {
					applyTriggerRemedy(l, kind, paths, "post", kind.engine.BuildTrigger("post", "AFTER INSERT", "voucher", body, true))
				}
				l.same("voucher", "balance")
			})
		})
	}
}

func TestTriggerKeepsEffectsOutsideStream(t *testing.T) {
	forEachReceiverKind(t, func(t *testing.T, l *link, kind receiverKind, restrict func()) {
		l.atBoth(ledgerTables)
		l.atSource("INSERT INTO balance VALUES (1, 5)")
		l.send()
		l.atTarget("ALTER TABLE balance ADD seen INTEGER DEFAULT 0")
		l.atTarget(kind.engine.BuildTrigger("post", "AFTER INSERT", "voucher", postVoucher+"; UPDATE balance SET seen = seen + 1", false))
		restrict()
		// A table that has left the feed, and a column that the sender lacks, are the receiver's own.
		l.hq.Configure(testsite.Feed + "skip = ['posting']")
		l.atSource("INSERT INTO voucher VALUES (1, 100), (2, 200)")
		l.send()
		l.target.Want("balance", "1|5|2")
		l.target.WantQuery("SELECT voucher, amount FROM posting", "1|100", "2|200")
	})
}

func TestTriggerThatRepeatsSendersWorkApplies(t *testing.T) {
	forEachReceiverKind(t, func(t *testing.T, l *link, kind receiverKind, restrict func()) {
		l.atBoth(ledgerTables + kind.engine.BuildTrigger("post", "AFTER INSERT", "voucher",
			"UPDATE balance SET total = total + NEW.amount WHERE id = 1", false))
		restrict()
		l.atSource("INSERT INTO balance VALUES (1, 0), (2, 0)")
		l.send()
		l.atSource("INSERT INTO voucher VALUES (1, 100), (2, 20)")
		l.send()
		l.target.Want("balance", "1|120", "2|0")
	})
}

func TestSkipTriggers(t *testing.T) {
	for name, setting := range map[string]string{"peer": "triggers = 'skip'", "table": "[accept.hq.table.voucher]\ntriggers = 'skip'"} {
		t.Run(name, func(t *testing.T) {
			forEachReceiverKind(t, func(t *testing.T, l *link, kind receiverKind, restrict func()) {
				l.atBoth(ledgerTables)
				l.atTarget(logTable + kind.engine.BuildTrigger("audit", "AFTER INSERT", "voucher", "INSERT INTO log VALUES (NEW.id)", true) +
					kind.engine.BuildTrigger("audit_balance", "AFTER INSERT", "balance", "INSERT INTO log VALUES ('balance')", true))
				restrict()
				l.east.Configure(testsite.Accept + setting)
				l.atSource("INSERT INTO voucher VALUES (1, 100); INSERT INTO balance VALUES (1, 1)")
				paths := l.export()
				if kind.name == "postgres_grantee" {
					l.refuses(refusal{code: report.CannotSkipTriggers}, paths)
					applyTriggerRemedy(l, kind, paths, "", "")
				} else {
					l.east.MustImport(paths...)
				}
				l.same("voucher", "balance")
				l.atTarget("INSERT INTO voucher VALUES (2, 1)")
				if name == "table" && kin(kind.engine) != testdb.MariaDB {
					l.target.Want("log", "2", "balance")
				} else {
					l.target.Want("log", "2")
				}
			})
		})
	}
}

func TestTriggerSeesNoTemporaryValue(t *testing.T) {
	const logChange = "INSERT INTO log VALUES (OLD.code); INSERT INTO log VALUES (NEW.code)"
	forEachReceiverKind(t, func(t *testing.T, l *link, kind receiverKind, restrict func()) {
		l.atBoth("CREATE TABLE seat (id INTEGER PRIMARY KEY, code VARCHAR(9) NOT NULL UNIQUE)")
		l.atTarget(logTable + kind.engine.BuildTrigger("audit", "AFTER UPDATE", "seat", logChange, false))
		restrict()
		l.atSource("INSERT INTO seat VALUES (1, 'a'), (2, 'b'), (3, 'c')")
		l.send()
		// A chain needs only the right order.
		l.atSource("DELETE FROM seat; INSERT INTO seat VALUES (4, 'a'), (1, 'b'), (2, 'c'), (3, 'd')")
		wantCounts(t, l.send(), "seat +1 ~3 -0")
		l.target.Want("log", "a", "b", "b", "c", "c", "d")

		l.atTarget("DELETE FROM log")
		structure := l.target.Structure()
		l.atSource("DELETE FROM seat WHERE id < 3; INSERT INTO seat VALUES (1, 'c'), (2, 'b')")
		if isApplied, paths := sendOrExpectRefusal(l, kind, report.TriggerSeesSwap, "audit"); !isApplied {
			applyTriggerRemedy(l, kind, paths, "audit", kind.engine.BuildTrigger("audit", "AFTER UPDATE", "seat", logChange, true))
		}
		l.same("seat")
		if kin(kind.engine) == testdb.MariaDB {
			l.target.Want("log")
		} else {
			l.target.Want("log", "b", "b", "c", "c")
			wantLines(t, "the structure", l.target.Structure(), structure...)
		}
	})
}

func TestRowsOfPreventedInsertAreUndone(t *testing.T) {
	for _, e := range []*testdb.Engine{testdb.Postgres, testdb.SQLite} {
		t.Run(e.Name, func(t *testing.T) {
			t.Parallel()
			l := newLink(t, e, e)
			l.atBoth(ledgerTables)
			l.atSource("INSERT INTO balance VALUES (1, 5), (2, 6)")
			l.send()
			// The log cannot do without the posting, so to skip that insert is not enough.
			l.atTarget("CREATE TABLE log (amount INTEGER NOT NULL);" + e.BuildTrigger("post", "AFTER INSERT", "voucher", postVoucher+
				"; INSERT INTO log VALUES ((SELECT amount FROM posting WHERE voucher = NEW.id))"+
				"; UPDATE balance SET total = 0 WHERE id = 1; DELETE FROM balance WHERE id = 2", false))
			l.atSource("INSERT INTO voucher VALUES (1, 100)")
			l.send()
			l.same("voucher", "posting", "balance")
			l.target.Want("log", "100")
		})
	}
}

func TestPostgresTriggerKinds(t *testing.T) {
	const function = "CREATE FUNCTION act() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN %s; END$$; CREATE %s EXECUTE FUNCTION act()"
	trigger := func(definition, body string) string { return fmt.Sprintf(function, body, definition) }
	const afterInsert = "TRIGGER act AFTER INSERT ON voucher FOR EACH ROW"
	cases := map[string]string{
		"deferred": trigger("CONSTRAINT TRIGGER act AFTER INSERT ON voucher INITIALLY DEFERRED FOR EACH ROW",
			"UPDATE voucher SET amount = 0 WHERE id = NEW.id; RETURN NULL"),
		"new key":       trigger("TRIGGER act BEFORE INSERT ON voucher FOR EACH ROW", "NEW.id = NEW.id + 1000; RETURN NEW"),
		"soft delete":   trigger("TRIGGER act BEFORE DELETE ON voucher FOR EACH ROW", "UPDATE voucher SET amount = 0 WHERE id = OLD.id; RETURN NULL"),
		"statement":     trigger("TRIGGER act AFTER INSERT ON voucher FOR EACH STATEMENT", "UPDATE balance SET total = 0; RETURN NULL"),
		"dynamic SQL":   trigger(afterInsert, "EXECUTE 'DELETE FROM bal' || 'ance'; RETURN NULL"),
		"truncate":      trigger(afterInsert, "TRUNCATE balance; RETURN NULL"),
		"tests FOUND":   trigger(afterInsert, "UPDATE balance SET total = 0 WHERE id = 1; IF NOT FOUND THEN RAISE 'no balance'; END IF; RETURN NULL"),
		"breaks CHECK":  "ALTER TABLE balance ADD CHECK (total >= 0);" + trigger(afterInsert, "UPDATE balance SET total = total - 999; RETURN NULL"),
		"rule":          "CREATE RULE act AS ON INSERT TO voucher DO ALSO UPDATE balance SET total = 0",
		"own parent":    "CREATE TABLE own (id INTEGER PRIMARY KEY); INSERT INTO own VALUES (1), (2); ALTER TABLE balance ADD FOREIGN KEY (id) REFERENCES own ON DELETE CASCADE;" + trigger(afterInsert, "DELETE FROM own WHERE id = 2; INSERT INTO own VALUES (2); RETURN NULL"),
		"always, named": trigger(`TRIGGER "更新" BEFORE UPDATE ON balance FOR EACH ROW`, "NEW.total = -1; RETURN NEW") + `; ALTER TABLE balance ENABLE ALWAYS TRIGGER "更新";` + testdb.Postgres.BuildTrigger("post", "AFTER INSERT", "voucher", "UPDATE balance SET total = 0", false),
	}
	const listTriggers = "SELECT tgname::text, tgenabled::text FROM pg_trigger WHERE NOT tgisinternal"
	for name, definition := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := newLink(t, testdb.Postgres, testdb.Postgres)
			l.atBoth(ledgerTables)
			l.atSource("INSERT INTO balance VALUES (1, 5), (2, 6); INSERT INTO voucher VALUES (7, 7)")
			l.send()
			l.target.Exec(definition)
			triggers := l.target.Query(listTriggers)
			l.atSource("INSERT INTO voucher VALUES (1, 100); DELETE FROM voucher WHERE id = 7; UPDATE balance SET total = 4 WHERE id = 1")
			l.send()
			l.same("voucher", "balance")
			l.target.WantQuery(listTriggers, triggers...)
		})
	}
}

func TestPostgresTriggerOnPartitionInCycle(t *testing.T) {
	t.Parallel()
	l := newLink(t, testdb.Postgres, testdb.Postgres)
	l.atBoth(`CREATE TABLE a (id INTEGER PRIMARY KEY, b INTEGER, n INTEGER) PARTITION BY RANGE (id);
CREATE TABLE a1 PARTITION OF a FOR VALUES FROM (0) TO (10); CREATE TABLE a2 PARTITION OF a DEFAULT;
CREATE TABLE b (id INTEGER PRIMARY KEY, a INTEGER REFERENCES a); ALTER TABLE a ADD FOREIGN KEY (b) REFERENCES b`)
	l.atSource("INSERT INTO a VALUES (20, NULL, 0)")
	l.send()
	l.target.Exec(testdb.Postgres.BuildTrigger("count_up", "AFTER INSERT", "a1", "UPDATE a2 SET n = n + 1", false))
	l.atSource("INSERT INTO b VALUES (1, NULL); INSERT INTO a VALUES (1, 1, 0); UPDATE b SET a = 1")
	l.send()
	l.same("a", "b")
}

func TestMariaDBTriggerWritesThroughRoutine(t *testing.T) {
	for name, call := range map[string]string{"procedure": "CALL clear_totals()", "function": "SET @unused = clear_totals()", "view": "UPDATE totals SET total = 0"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := newLink(t, testdb.MariaDB, testdb.MariaDB)
			l.atBoth(ledgerTables)
			l.atSource("INSERT INTO balance VALUES (1, 5)")
			l.send()
			l.target.Exec("CREATE VIEW totals AS SELECT * FROM balance", "CREATE PROCEDURE clear_totals() UPDATE `balance` SET total = 0",
				"CREATE FUNCTION clear_totals() RETURNS INTEGER BEGIN CALL clear_totals(); RETURN 1; END",
				testdb.MariaDB.BuildTrigger("post", "AFTER INSERT", "voucher", call, false))
			l.atSource("INSERT INTO voucher VALUES (1, 100)")
			l.refuses(refusal{code: report.TriggerWroteStream, table: "balance"}, l.export())
		})
	}
}
