package conformance

import (
	"strings"
	"testing"

	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/report"
)

const swapManagers = `INSERT INTO staff VALUES (9, 1); UPDATE store SET manager = 9 WHERE id = 1; UPDATE store SET manager = 1 WHERE id = 2;
UPDATE store SET manager = 2 WHERE id = 1; DELETE FROM staff WHERE id = 9`

// TestAsAdministrator repeats the hard merges, which all other tests make as the tables' owner.
func TestAsAdministrator(t *testing.T) {
	t.Parallel()
	for _, e := range []*testdb.Engine{testdb.Postgres, testdb.MariaDB} {
		t.Run(e.Name, func(t *testing.T) {
			source, target := e.New(t), e.New(t)
			source.URL, target.URL = source.AdminURL, target.AdminURL
			target.SQL = target.Admin // the owner cannot read an administrator's ledger
			scenario{both: shops + family + item, steps: []step{
				{source: families + "{store_and_manager}"},
				{source: swapManagers, counts: "store +0 ~2 -0"},
				{source: "{no_stores}; INSERT INTO item VALUES (1, 'a')", target: "{upper_on_insert}", counts: "item +1 ~0 -0, staff +0 ~0 -2, store +0 ~0 -2"},
				{source: "DELETE FROM parent WHERE id = 2", target: "INSERT INTO child VALUES (99, 2)", refused: refusal{report.HasChildren, "parent", "parent_id", "2"}},
			}}.play(join(t, source, target))
		})
	}
}

// TestACycleWithNoSafeOrder imports as a user who may write the rows, but not rebuild an index.
func TestACycleWithNoSafeOrder(t *testing.T) {
	t.Parallel()
	l := newLink(t, testdb.SQLite, testdb.Postgres)
	administer := func(sql string) {
		t.Helper()
		if _, err := l.target.Admin.Exec(spell(t, testdb.Postgres, sql)); err != nil {
			t.Fatal(err)
		}
	}
	administer(shops + "GRANT SELECT, INSERT, UPDATE, DELETE ON store, staff TO PUBLIC")
	l.atSource(shops + "{store_and_manager}")
	l.send()
	l.atSource(swapManagers)
	paths := l.export()
	if fault := l.refuses(refusal{code: report.CannotSwap, table: "store", column: "manager"}, paths); !strings.Contains(fault.Remedy(), "NULL") {
		t.Fatalf("the remedy is: %s", fault.Remedy())
	}
	administer("ALTER TABLE store ALTER manager DROP NOT NULL")
	l.east.MustImport(paths...)
	l.same("store", "staff")
}
