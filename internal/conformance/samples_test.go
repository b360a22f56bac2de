package conformance

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/synch4go/synch/internal/testdb"
)

// samples is a folder with the published scripts of some well-known databases.
var samples = os.Getenv("SYNCH_TEST_SAMPLES")

var sampleCases = []struct {
	name, script string
	from         *testdb.Engine
	to           []*testdb.Engine
	rows         int
	// change alters the source, and counts is what that does to the target.
	change, counts string
}{
	{"chinook", "chinook/Chinook_PostgreSql.sql", testdb.Postgres, testdb.Engines, 15607,
		"UPDATE track SET unit_price = 1.49 WHERE track_id <= 100; INSERT INTO genre VALUES (26, '京剧'); DELETE FROM invoice_line WHERE invoice_id = 1",
		"genre +1 ~0 -0, invoice_line +0 ~0 -2, track +0 ~100 -0"},
	{"chinook", "chinook/Chinook_Sqlite.sql", testdb.SQLite, testdb.Engines, 15607,
		"UPDATE Track SET UnitPrice = 1.49 WHERE TrackId <= 100; INSERT INTO Genre VALUES (26, '京剧'); DELETE FROM InvoiceLine WHERE InvoiceId = 1",
		"Genre +1 ~0 -0, InvoiceLine +0 ~0 -2, Track +0 ~100 -0"},
	{"chinook", "chinook/Chinook_MySql.sql", testdb.MariaDB, []*testdb.Engine{testdb.MariaDB, testdb.Postgres, testdb.SQLite}, 15607,
		"UPDATE Track SET UnitPrice = 1.49 WHERE TrackId <= 100; INSERT INTO Genre VALUES (26, '京剧'); DELETE FROM InvoiceLine WHERE InvoiceId = 1",
		"Genre +1 ~0 -0, InvoiceLine +0 ~0 -2, Track +0 ~100 -0"},
	{"northwind", "northwind/northwind.sql", testdb.Postgres, []*testdb.Engine{testdb.Postgres}, 3362,
		`UPDATE products SET unit_price = unit_price + 0.1; UPDATE categories SET picture = '\x00ff' WHERE category_id = 1`,
		"categories +0 ~1 -0, products +0 ~77 -0"},
}

// connects matches what a script does before it has connected to its own database.
var connects = regexp.MustCompile(`(?s)^.*\n(\\c \w+|USE \S+);`)

// clientOnly matches the commands that only the client knows.
var clientOnly = regexp.MustCompile(`(?m)^DELIMITER .*$`)

func readSample(t *testing.T, name string) string {
	t.Helper()
	if samples == "" {
		t.Skip("SYNCH_TEST_SAMPLES is not set")
	}
	script, err := os.ReadFile(filepath.Join(samples, name))
	if err != nil {
		t.Fatal(err)
	}
	return connects.ReplaceAllString(strings.TrimPrefix(string(script), "\ufeff"), "")
}

// loadSakila makes the tables and their triggers, and adds the rows if it is told to.
func loadSakila(t *testing.T, withRows bool) *testdb.DB {
	t.Helper()
	tables, _, _ := strings.Cut(readSample(t, "sakila/sakila-mv-schema.sql"), "CREATE VIEW")
	data := readSample(t, "sakila/sakila-mv-data.sql")
	if !withRows {
		data = strings.Join(regexp.MustCompile(`CREATE TRIGGER [^;]*;`).FindAllString(data, -1), "")
	}
	data, _, _ = strings.Cut(data, "SET SQL_MODE=@OLD")
	db := testdb.MariaDB.New(t)
	db.Exec(strings.ReplaceAll("SET @mode = @@sql_mode, sql_mode = 'TRADITIONAL', foreign_key_checks = 0;"+clientOnly.ReplaceAllString(tables, ""), ";;", ";") +
		data + "\nSET sql_mode = @mode, foreign_key_checks = 1, autocommit = 1")
	return db
}

func TestSakila(t *testing.T) {
	t.Parallel()
	source := loadSakila(t, true)
	wantLines(t, "payments", source.Query("SELECT count(*) > 16000 FROM payment"), "1")

	last := source
	for _, e := range []*testdb.Engine{testdb.Postgres, testdb.SQLite, testdb.MariaDB} {
		l := join(t, last, e.New(t))
		l.send()
		last = l.target
	}
	wantLines(t, "tables", last.Tables(), source.Tables()...)
	(&link{t: t, source: source, target: last}).same(source.Tables()...)

	l := join(t, source, loadSakila(t, false))
	l.send()
	l.same(source.Tables()...)
	source.Exec(`INSERT INTO film (title, language_id, special_features) VALUES ('NEW', 1, 'Trailers'); UPDATE film SET title = 'RENAMED' WHERE film_id = 1;
INSERT INTO rental (inventory_id, customer_id, staff_id) VALUES (1, 1, 1); DELETE FROM payment WHERE payment_id <= 3;
DELETE FROM film_actor WHERE film_id = 14; DELETE FROM film_category WHERE film_id = 14; DELETE FROM film WHERE film_id = 14`)
	wantCounts(t, l.send(), "film +1 ~1 -1, film_actor +0 ~0 -4, film_category +0 ~0 -1, film_text +1 ~1 -1, payment +0 ~0 -3, rental +1 ~0 -0")
	l.same(source.Tables()...)
}

func TestSamples(t *testing.T) {
	t.Parallel()
	for _, c := range sampleCases {
		for _, to := range c.to {
			t.Run(c.name+"/"+c.from.Name+"_to_"+to.Name, func(t *testing.T) {
				t.Parallel()
				script := readSample(t, c.script)
				l := newLink(t, c.from, to)
				l.source.Exec(script)
				l.send()
				wantLines(t, "tables", l.target.Tables(), l.source.Tables()...)
				l.same(l.source.Tables()...)
				total := 0
				for _, table := range l.target.Tables() {
					total += len(l.target.Rows(table))
				}
				if total != c.rows {
					t.Errorf("the target has %d rows, want %d", total, c.rows)
				}
				l.source.Exec(c.change)
				wantCounts(t, l.send(), c.counts)
				l.same(l.source.Tables()...)
			})
		}
	}
}
