package sqlite

import (
	"strings"
	"testing"

	"github.com/ncruces/go-sqlite3"
)

// FuzzDefinition checks that a definition which SQLite has accepted is still accepted once it is taken apart and put together.
func FuzzDefinition(f *testing.F) {
	f.Add("a INT CONSTRAINT k PRIMARY KEY, -- c\n \"b,\" TEXT DEFAULT ')' REFERENCES u (x) NOT DEFERRABLE, UNIQUE (a, [b,])")
	f.Add("a DECIMAL(5, 2) NOT NULL UNIQUE, b AS (a + 1), FOREIGN KEY (a) REFERENCES u ON DELETE SET NULL")
	db, err := sqlite3.Open(":memory:")
	if err != nil {
		f.Fatal(err)
	}
	f.Cleanup(func() { _ = db.Close() })
	accepted := func(sql string) bool {
		statement, tail, err := db.Prepare(sql)
		return err == nil && statement.Close() == nil && tail == ""
	}
	f.Fuzz(func(t *testing.T, items string) {
		sql := "CREATE TABLE t (" + items + "\n)"
		if strings.ContainsAny(sql, "\x00;") || !accepted(sql) {
			return
		}
		d := parseDefinition(sql)
		if !accepted(d.String()) {
			t.Fatalf("%q becomes %q", sql, d)
		}
		d.setType("a", "INTEGER")
		for _, word := range []string{"unique", "foreign"} {
			d.dropConstraint(word, []string{"a"})
		}
		if !accepted(d.String()) {
			t.Errorf("%q is changed to %q", sql, d)
		}
	})
}
