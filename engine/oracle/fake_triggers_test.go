package oracle

import "github.com/synch4go/synch/internal/testkit"

// AddInsertTrigger creates a row trigger whose body, in SQLite's SQL, writes the target table.
func (f *Fake) AddInsertTrigger(name, table, target, body string) {
	testkit.Must(f.t, f.store.db.Exec("CREATE TRIGGER "+name+" AFTER INSERT ON "+table+" BEGIN "+body+"; END"))
	for _, dependency := range []string{table, target} {
		f.triggers = append(f.triggers, []any{"APP", table, name, "INSERT", "AFTER EACH ROW", "APP", dependency, "TABLE", 0})
	}
}

func (f *Fake) describeTable(t *fakeTable) [][]any {
	triggerCount := 0
	for _, row := range f.triggers {
		if row[1] == t.name {
			triggerCount++
		}
	}
	return [][]any{{"APP", t.name, nil, "1/20240101000000", triggerCount, 0}}
}
