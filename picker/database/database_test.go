package database_test

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/internal/testkit"
	"github.com/synch4go/synch/internal/testsite"
	"github.com/synch4go/synch/picker"
	"github.com/synch4go/synch/picker/database"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/rules"
	"github.com/synch4go/synch/site"
)

func section(from *testdb.DB, settings string) string {
	return fmt.Sprintf("[sources.other]\nkind = 'sql'\ninto = 'item'\nurl = '%s'\n%s\n", from.URL, settings)
}

func load(t *testing.T, to, from *testdb.DB, settings string) error {
	s := testsite.New(t, "hq", to.URL)
	s.Configure(section(from, settings))
	_, err := s.Load(t.Context(), site.LoadOptions{Source: "other"})
	return err
}

func same(t *testing.T, want, got *testdb.DB) {
	t.Helper()
	if diff := testdb.Diff(want.ExactRows("item"), got.ExactRows("item")); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

// samples has, for each engine, a table and its rows.
var samples = map[*testdb.Engine][2]string{
	testdb.Postgres: {`CREATE TYPE mood AS ENUM ('up', 'down'); CREATE TABLE item (id bigint PRIMARY KEY, n numeric(38,10), free numeric, f float8, r real, b bool, s text, c char(4), bin bytea,
		d date, tm time, ts timestamp, tz timestamptz, u uuid, j json, jb jsonb, m mood, a int[], iv interval)`,
		`INSERT INTO item VALUES (900719925474099301, 1234567890123456789012345678.0123456789, 1.500, 0.1, 0.1, true, ' 00042 ', 'ab', '\x00ff', '0001-01-01', '23:59:59.999999', '2026-03-08 02:30:00.000001',
		'2026-01-01 00:00+08', 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', '{"a":  1.0}', '"text"', 'down', '{1,NULL}', '1 mon 2 days'),
		(2, 'NaN', '-Infinity', '-0', 'NaN', false, '', '', '', 'infinity', '24:00', '-infinity', '0044-03-15 12:00+00 BC', NULL, 'null', '[]', NULL, '{}', NULL);
		INSERT INTO item (id, s) VALUES (3, repeat('é', 2200000))`},
	testdb.MariaDB: {`CREATE TABLE item (id bigint unsigned PRIMARY KEY, n decimal(38,10), f double, r float, b tinyint(1), s text, bin blob, fixed binary(2), bits bit(9), y year,
		d date, tm time(6), ts datetime(6), tz timestamp(6) NULL, j json, m enum('up', 'down'), st set('a', 'b'))`,
		`INSERT INTO item VALUES (18446744073709551615, 1234567890123456789012345678.0123456789, 0.1, 0.1, 2, ' 00042 ', x'00ff', x'01', 257, 2026, '1000-01-01', '-838:59:59', '2026-03-08 02:30:00.000001',
		'2026-01-01 00:00:00', '{"a":  1.0}', 'down', 'a,b'), (2, -0.5, 1e300, NULL, 0, '', '', NULL, 0, NULL, NULL, NULL, NULL, NULL, 'null', NULL, '')`},
	testdb.SQLite: {`CREATE TABLE item (id INTEGER PRIMARY KEY, n NUMERIC(10,2), f REAL, b BOOLEAN, s TEXT, bin BLOB, d DATE, ts DATETIME, j JSON, loose)`,
		`INSERT INTO item VALUES (900719925474099301, 12.34, 0.1, 1, ' 00042 ', x'00ff', '0001-01-01', '2026-03-08 02:30:00.000001', '{"a":  1.0}', 7),
		(2, -5, 1e300, 0, '', x'', NULL, NULL, 'null', '007'), (3, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, x'01'), (4, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 1.5);
		INSERT INTO item (id, loose) VALUES (5, 2.0), (6, 1e300)`},
}

func TestValuesStayExact(t *testing.T) {
	t.Parallel()
	for e, sample := range samples {
		t.Run(e.Name, func(t *testing.T) {
			t.Parallel()
			from, to := e.New(t), e.New(t)
			from.Exec(sample[0], sample[1])
			to.Exec(sample[0])
			for _, settings := range []string{"from_table = 'item'", "query = 'SELECT * FROM item -- all'", "query = 'SELECT * FROM item;'\nkey = ['id']\nbatch = 1"} {
				to.Exec("DELETE FROM item")
				testkit.Must(t, load(t, to, from, settings))
				same(t, from, to)
			}
		})
	}
}

func TestAFeedCreatesALikeTable(t *testing.T) {
	t.Parallel()
	for e, sample := range samples {
		t.Run(e.Name, func(t *testing.T) {
			t.Parallel()
			from, own, to := e.New(t), testdb.SQLite.New(t), e.New(t)
			from.Exec(sample[0], sample[1])
			own.Exec("CREATE TABLE unit (id int PRIMARY KEY)")
			hq, east := testsite.Pair(t, own.URL, to.URL)
			hq.Configure(testsite.Feed + "sources = ['other']\n" + section(from, "from_table = 'item'"))
			testsite.Send(hq, east)
			same(t, from, to)
			if e == testdb.Postgres {
				to.Exec("SELECT a[1] + 1, iv + iv, n + 1, NOT b, tz AT TIME ZONE 'UTC' FROM item") // they are not text
			}
			from.Exec("DELETE FROM item WHERE id = 2")
			testsite.Send(hq, east)
			same(t, from, to)
		})
	}
}

func TestBetweenEngines(t *testing.T) {
	t.Parallel()
	testdb.EachPair(t, func(t *testing.T, source, target *testdb.Engine) {
		t.Parallel()
		from, to := source.New(t), target.New(t)
		from.Exec("CREATE TABLE sale (id int PRIMARY KEY, code varchar(9), n int)", "INSERT INTO sale VALUES (1, '007', 2), (2, '007', 3), (3, '表', NULL)",
			"CREATE VIEW totals AS SELECT code, SUM(n) AS total FROM sale GROUP BY code")
		to.Exec("CREATE TABLE item (code varchar(9) PRIMARY KEY, total int)", "INSERT INTO item VALUES ('gone', 1), ('007', 1)")
		testkit.Must(t, load(t, to, from, "from_table = 'totals'\nreplace = true"))
		to.Want("item", "007|5", "表|NULL")
	})
}

func open(t *testing.T, db *testdb.DB, source rules.Source, from string) picker.Reader {
	t.Helper()
	source.URL = db.URL
	reader, err := database.Opener(site.Connect)(t.Context(), picker.Request{Source: &source, Resumable: true, From: from})
	testkit.Must(t, err)
	t.Cleanup(func() { _ = reader.Close() })
	return reader
}

func drain(t *testing.T, reader picker.Reader) (records, positions []string) {
	t.Helper()
	for {
		record, err := reader.Next(t.Context())
		if errors.Is(err, io.EOF) {
			return records, positions
		}
		testkit.Must(t, err)
		records, positions = append(records, fmt.Sprintf("%d %q", record.Number, record.Data)), append(positions, reader.Position())
	}
}

func TestResumingAfterAnyRow(t *testing.T) {
	t.Parallel()
	for e, labels := range map[*testdb.Engine][2]string{testdb.Postgres: {"CREATE TYPE mood AS ENUM ('up', 'down')", "mood"}, testdb.MariaDB: {"", "enum('up', 'down')"}, testdb.SQLite: {"", "text"}} {
		t.Run(e.Name, func(t *testing.T) {
			t.Parallel()
			db := e.New(t)
			db.Exec(labels[0], "CREATE TABLE item (m "+labels[1]+", s varchar(9), d date, PRIMARY KEY (m, s, d))",
				`INSERT INTO item VALUES ('up', 'a', '2026-01-02'), ('down', 'B', '2026-01-01'), ('up', 'it''s', '2026-01-01'), ('up', 'a', '2026-01-01'), ('down', 'a', '2026-01-03'), ('down', '', '2026-01-01')`)
			for _, source := range []rules.Source{{SQLSource: rules.SQLSource{FromTable: "item"}},
				{SQLSource: rules.SQLSource{Query: "SELECT * FROM item"}, SourceTable: rules.SourceTable{Key: []string{"m", "name", "D"}, Fields: map[string]string{"name": "s"}}}} {
				all, positions := drain(t, open(t, db, source, ""))
				for i, position := range positions {
					reader := open(t, db, source, position)
					rest, _ := drain(t, reader)
					if count, err := reader.(picker.Counter).Count(t.Context()); !slices.Equal(rest, all[i+1:]) || count != 6 || len(all) != 6 || err != nil {
						t.Fatalf("after row %d of %d came %q, want %q; %v", i+1, count, rest, all[i+1:], err)
					}
				}
			}
		})
	}
}

func TestOneSnapshot(t *testing.T) {
	t.Parallel()
	testdb.Each(t, func(t *testing.T, e *testdb.Engine) {
		db := e.New(t)
		if e == testdb.SQLite {
			db.Exec("PRAGMA journal_mode = WAL")
		}
		db.Exec("CREATE TABLE item (id int PRIMARY KEY)", "INSERT INTO item VALUES (1), (2)")
		source := rules.Source{SQLSource: rules.SQLSource{FromTable: "item"}}
		reader, abandoned := open(t, db, source, ""), open(t, db, source, "")
		_, err := abandoned.Next(t.Context())
		testkit.Must(t, errors.Join(err, abandoned.Close()))
		db.Exec("DELETE FROM item")
		if records, _ := drain(t, reader); len(records) != 2 {
			t.Errorf("got %q", records)
		}
	})
}

func TestTheSitesOwnFile(t *testing.T) {
	t.Parallel()
	db := testdb.SQLite.New(t)
	db.Exec("CREATE TABLE item (id int PRIMARY KEY)", "CREATE TABLE old (id int)", "INSERT INTO old VALUES (1)")
	testkit.Must(t, load(t, db, db, "from_table = 'old'"))
	db.Want("item", "1")
}

func TestRefusals(t *testing.T) {
	t.Parallel()
	testdb.Each(t, func(t *testing.T, e *testdb.Engine) {
		from, to := e.New(t), testdb.SQLite.New(t)
		from.Exec("CREATE TABLE sale (id int, n int)", "INSERT INTO sale VALUES (1, NULL), (1, 2)")
		to.Exec("CREATE TABLE item (id int PRIMARY KEY, n int)", "INSERT INTO item VALUES (5, 5)")
		for settings, code := range map[string]report.Code{
			"":                     report.BadSetting,
			"from_table = 'sales'": report.UnknownTable,
			"query = 'SELECT nothing_ FROM sale'\nreplace = true": report.SourceDatabase,
			"query = 'DELETE FROM sale'":                          report.SourceDatabase,
			"query = 'SELECT * FROM sale'\nbatch = 1":             report.NoOrder,
			"from_table = 'sale'\nbatch = 1\nkey = ['id']":        report.NoOrder,
			"from_table = 'sale'\nbatch = 1\nkey = ['n']":         report.NoOrder,
			"from_table = 'sale'":                                 report.RecordRepeated,
		} {
			to.Unchanged(func() { testsite.WantFault(t, load(t, to, from, settings), report.New(code).Class(), code) })
		}
		from.Want("sale", "1|NULL", "1|2")
	})
}

func TestAFailedLoginShowsNoPassword(t *testing.T) {
	t.Parallel()
	from, to := testdb.MariaDB.New(t), testdb.SQLite.New(t)
	to.Exec("CREATE TABLE item (id int PRIMARY KEY)")
	err := load(t, to, &testdb.DB{URL: "mysql://nobody:hush" + from.URL[strings.LastIndex(from.URL, "@"):]}, "from_table = 'item'")
	if testsite.WantFault(t, err, report.Failure, report.SourceDatabase); strings.Contains(err.Error(), "hush") {
		t.Error(err)
	}
}
