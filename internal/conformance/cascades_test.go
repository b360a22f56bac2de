package conformance

import (
	"fmt"
	"testing"

	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/internal/testkit"
	"github.com/synch4go/synch/internal/testsite"
	"github.com/synch4go/synch/report"
)

const (
	departments = "CREATE TABLE dept (id INTEGER PRIMARY KEY, code VARCHAR(9) NOT NULL UNIQUE);"
	accessTable = `CREATE TABLE access (code VARCHAR(9) NOT NULL, person VARCHAR(9) NOT NULL, PRIMARY KEY (code, person),
  FOREIGN KEY (code) REFERENCES dept (code) %[1]s);
CREATE TABLE badge (id INTEGER PRIMARY KEY, code VARCHAR(9), person VARCHAR(9), FOREIGN KEY (code, person) REFERENCES access (code, person) %[1]s);`
	staffTable = "CREATE TABLE staff (id INTEGER PRIMARY KEY, code VARCHAR(9), FOREIGN KEY (code) REFERENCES dept (code) %s);"
	cascading  = "ON UPDATE CASCADE ON DELETE CASCADE"
)

// setRows replaces the source's rows, so that no test depends on the source's own cascades.
func setRows(l *link, dept, access, badge string) {
	l.t.Helper()
	l.atSource("DELETE FROM badge; DELETE FROM access; DELETE FROM dept")
	for _, table := range [][2]string{{"dept", dept}, {"access", access}, {"badge", badge}} {
		if table[1] != "" {
			l.atSource("INSERT INTO " + table[0] + " VALUES " + table[1])
		}
	}
}

func TestReferencedValueChanges(t *testing.T) {
	for _, action := range []string{cascading, "", "ON UPDATE RESTRICT"} {
		t.Run(action, func(t *testing.T) {
			forEachReceiverKind(t, func(t *testing.T, l *link, kind receiverKind, restrict func()) {
				l.atBoth(departments + fmt.Sprintf(accessTable, action))
				restrict()
				states := [][3]string{
					{"(1, 'A'), (2, 'Z')", "('A', 'x'), ('A', 'y'), ('Z', 'x')", "(1, 'A', 'y'), (2, 'Z', 'x')"},
					{"(1, 'B'), (2, 'Z')", "('B', 'y'), ('Z', 'x')", "(1, 'B', 'y'), (2, 'Z', 'x')"}, // a withdrawn child, and a rename
					{"(1, 'C'), (2, 'Z')", "('C', 'y'), ('Z', 'x')", "(1, 'C', 'y'), (2, 'Z', 'x')"}, // only a rename
					{"(1, 'D'), (2, 'Z')", "('Z', 'x')", "(2, 'Z', 'x')"},
				}
				// Without ownership, PostgreSQL cannot pass a referenced value from one row to another.
				if kind.name != "postgres_grantee" {
					states = append(states,
						[3]string{"(1, 'Z'), (2, 'D')", "('D', 'x'), ('Z', 'w')", "(2, 'D', 'x')"},           // a swap
						[3]string{"(1, 'D'), (2, 'Z')", "('D', 'x'), ('Z', 'w')", "(2, 'D', 'x')"},           // the children keep their values
						[3]string{"(3, 'D'), (2, 'Z')", "('D', 'x'), ('Z', 'w')", "(2, 'D', 'x')"},           // a new row replaces the parent
						[3]string{"(3, 'E'), (4, 'D'), (2, 'Z')", "('E', 'x'), ('D', 'v')", "(2, 'E', 'x')"}, // a new row takes the old value
					)
				}
				for _, state := range states {
					setRows(l, state[0], state[1], state[2])
					l.send()
					l.same("dept", "access", "badge")
				}
			})
		})
	}
}

func TestSelfReferenceToUpdatedValue(t *testing.T) {
	playAll(t, []scenario{{name: "an insert and an update refer to each other",
		both: "CREATE TABLE node (id INTEGER PRIMARY KEY, code INTEGER UNIQUE, up INTEGER, FOREIGN KEY (up) REFERENCES node (code))",
		steps: []step{
			{source: "INSERT INTO node VALUES (1, 1, NULL)"},
			{source: "UPDATE node SET code = 5; INSERT INTO node VALUES (2, 2, 5); UPDATE node SET up = 2 WHERE id = 1"},
		}}})
}

func TestOwnChildFollowsItsParent(t *testing.T) {
	testdb.EachAtOnce(t, func(t *testing.T, e *testdb.Engine) {
		if e == testdb.Oracle {
			t.Skip("Oracle has no ON UPDATE CASCADE")
		}
		l := newLink(t, e, e)
		l.atBoth(departments)
		l.atSource("INSERT INTO dept VALUES (1, 'A'), (2, 'Z')")
		l.send()
		l.atTarget(fmt.Sprintf(staffTable, cascading) + "INSERT INTO staff VALUES (1, 'A'), (2, 'Z')")
		for _, step := range []struct {
			dept     string
			expected []string
		}{
			{"(1, 'B'), (2, 'Z')", []string{"1|B", "2|Z"}},
			{"(1, 'C'), (2, 'Z'), (3, 'B')", []string{"1|C", "2|Z"}},
			{"(1, 'Z'), (2, 'C')", []string{"1|Z", "2|C"}},
		} {
			l.atSource("DELETE FROM dept; INSERT INTO dept VALUES " + step.dept)
			l.send()
			l.same("dept")
			l.target.Want("staff", step.expected...)
		}
		l.atSource("DELETE FROM dept WHERE id = 1; INSERT INTO dept VALUES (9, 'Z')")
		l.refuses(refusal{report.HasChildren, "dept", "code", "1"}, l.export())
	})
}

func TestOwnChildWithoutCascadeRefuses(t *testing.T) {
	for _, action := range []string{"", "ON UPDATE SET NULL"} {
		t.Run(action, func(t *testing.T) {
			forEachReceiverKind(t, func(t *testing.T, l *link, _ receiverKind, restrict func()) {
				l.atBoth(departments)
				l.atSource("INSERT INTO dept VALUES (1, 'A')")
				l.send()
				l.atTarget(fmt.Sprintf(staffTable, action) + "INSERT INTO staff VALUES (1, 'A')")
				restrict()
				l.atSource("UPDATE dept SET code = 'B'")
				paths := l.export()
				l.refuses(refusal{report.ReferenceChanged, "dept", "code", "1"}, paths)
				l.atTarget("UPDATE staff SET code = NULL; UPDATE dept SET code = 'B'; UPDATE staff SET code = 'B'")
				l.east.MustImport(paths...)
				l.target.Want("staff", "1|B")
			})
		})
	}
}

func TestOwnRowInSentTableFollowsItsParent(t *testing.T) {
	testdb.EachAtOnce(t, func(t *testing.T, e *testdb.Engine) {
		if e == testdb.Oracle {
			t.Skip("Oracle has no ON UPDATE CASCADE")
		}
		l := newLink(t, e, e)
		l.atBoth(departments + fmt.Sprintf(staffTable, cascading))
		l.atSource("INSERT INTO dept VALUES (1, 'A'); INSERT INTO staff VALUES (1, 'A'), (2, 'A')")
		l.send()
		l.atTarget("INSERT INTO staff VALUES (99, 'A');" + logTable +
			e.BuildTrigger("audit", "AFTER UPDATE", "dept", "INSERT INTO log VALUES (NEW.code)", false))
		l.atSource("UPDATE dept SET code = 'B'; UPDATE staff SET code = 'B'")
		l.send()
		l.target.Want("staff", "1|B", "2|B", "99|B")

		// Rows 2 and 99 are both absent from this bundle, and only the first is to keep its value.
		l.atSource("UPDATE dept SET code = 'C'; INSERT INTO dept VALUES (2, 'B'); UPDATE staff SET code = 'C'; UPDATE staff SET code = 'B' WHERE id = 2")
		paths := l.export()
		l.refuses(refusal{report.ReferenceAmbiguous, "dept", "code", "1"}, paths)
		run, _ := l.east.TryImport(paths...)
		l.hq.MustImport(run.Files[0].Receipt)
		l.send()
		l.target.Want("staff", "1|C", "2|B", "99|C")
		l.target.Want("log", "B", "C")
	})
}

func TestOwnChildOfPartitionRefusesDelete(t *testing.T) {
	t.Parallel()
	l := newLink(t, testdb.Postgres, testdb.Postgres)
	l.atBoth(`CREATE TABLE sale (year INTEGER, id INTEGER, PRIMARY KEY (year, id)) PARTITION BY LIST (year);
CREATE TABLE sale_old PARTITION OF sale FOR VALUES IN (2020); CREATE TABLE sale_new PARTITION OF sale FOR VALUES IN (2021)`)
	l.atSource("INSERT INTO sale VALUES (2020, 1), (2021, 1), (2021, 2)")
	l.send()
	l.atTarget("ALTER TABLE sale_old ADD UNIQUE (id); CREATE TABLE note (sale INTEGER REFERENCES sale_old (id) ON DELETE CASCADE); INSERT INTO note VALUES (1)")
	l.atSource("DELETE FROM sale WHERE year = 2021 AND id = 1")
	l.send()
	l.atSource("DELETE FROM sale WHERE year = 2020")
	l.refuses(refusal{report.HasChildren, "sale", "sale", "2020"}, l.export())
	l.target.Want("note", "1")
}

func TestEveryRejectedRowIsListed(t *testing.T) {
	const tables = `CREATE TABLE parent (id INTEGER PRIMARY KEY, up INTEGER REFERENCES parent (id), n INTEGER %[1]s);
CREATE TABLE child (id INTEGER PRIMARY KEY, parent INTEGER REFERENCES parent (id), n INTEGER %[1]s);`
	testdb.EachAtOnce(t, func(t *testing.T, e *testdb.Engine) {
		l := newLink(t, testdb.SQLite, e)
		l.atSource(fmt.Sprintf(tables, "") + `INSERT INTO parent WITH RECURSIVE s (id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM s WHERE id < 1200)
SELECT id, nullif(id + 1, 1201), 0 FROM s; INSERT INTO child SELECT id, id, 0 FROM parent WHERE id < 150;
UPDATE parent SET n = -1 WHERE id IN (1, 2, 700, 1200); UPDATE child SET n = -1 WHERE id IN (2, 100)`)
		l.atTarget(fmt.Sprintf(tables, "CHECK (n >= 0)"))
		listRejected := func() (rows []string) {
			l.target.Unchanged(func() {
				_, err := l.east.TryImport(l.export()...)
				testsite.WantFault(t, err, report.Refused, report.RowRejected)
				for _, fault := range report.FaultsOf(err) {
					rows = append(rows, fmt.Sprint(fault.Code, " ", fault.Table, " ", fault.Key))
				}
			})
			return rows
		}
		var expected []string
		for _, row := range []string{"parent id=1", "parent id=2", "parent id=700", "parent id=1200", "child id=2", "child id=100"} {
			expected = append(expected, string(report.RowRejected)+" "+row)
		}
		wantLines(t, "the rejected rows", listRejected(), expected...)

		l.atSource("UPDATE child SET n = -1")
		l.hq.MustImport(l.east.Dir + "/outbox")
		testkit.Equal(t, "the number of faults", len(listRejected()), report.MaxFaults)
	})
}
