package conformance

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/internal/testkit"
	"github.com/synch4go/synch/internal/testsite"
	"github.com/synch4go/synch/report"
)

// valueCase is distinct values of one type, which must arrive exactly.
type valueCase struct {
	name, declared string
	literals       []string
	// as has, for other engines, how the values read there. Without an entry they read as at the source.
	as readings
	// only, if set, is the one engine that can hold them, and not is one that cannot.
	only, not *testdb.Engine
	// noKey says that they cannot all be keys of one table.
	noKey bool
	// prepare runs at the source first.
	prepare string
}

type readings map[*testdb.Engine][]string

func in(e *testdb.Engine, values string) readings { return readings{e: list(values)} }

func (r readings) and(e *testdb.Engine, values string) readings {
	r[e] = list(values)
	return r
}

func list(items string) []string { return strings.Split(items, "; ") }

var sharedValues = []valueCase{
	{name: "integers", declared: "BIGINT", literals: list("0; -1; 9007199254740993; 9223372036854775807; -9223372036854775808")},
	{name: "text that looks like nothing", declared: "{text}",
		literals: []string{"''", "' '", "'NULL'", `'\N'`, `'\.'`, "'\t'", "'\r'", "'\n'", "'\r\n'", `'\'`, `'\\'`, `''''`, `'"'`}},
	{name: "text that looks like numbers", declared: "{text}", literals: list("'00042'; '42'; '42.0'; '1e3'; ' 42'; '123456789012345678901'")},
	{name: "text that some collations fold", declared: "{text}", literals: list("'k'; 'K'; 'k '; 'é'; 'e'; 'e\u0301'")},
	{name: "unicode", declared: "{four_letters}", literals: list("'财政预算'; '😀'; '𠮷'; '\ufeff'; '\ufffd'")},
	{name: "bytes", declared: "{short_blob}", literals: list("{no_bytes}; {zero_byte}; {odd_bytes}")},
	{name: "dates", declared: "DATE", literals: list("'1988-07-01'; '0001-01-01'; '1582-10-10'; '1969-12-31'; '9999-12-31'")},
	{name: "wall clocks", declared: "{timestamp}", literals: list("'2024-03-10 02:30:00'; '1988-04-17 02:30:00'; '0001-01-01 00:00:00'; " +
		"'2024-01-01 00:00:00.000001'; '2024-01-01 00:00:00.000002'; '1969-12-31 23:59:59.999999'; '9999-12-31 23:59:59.999999'")},
	{name: "times", declared: "{time}", literals: list("'00:00:00'; '23:59:59.999999'; '24:00:00'")},
}

// TestValues sends each value into a new table, then through a merge, and as a key that is updated and deleted.
func TestValues(t *testing.T) {
	eachLink(t, func(t *testing.T, l *link) {
		cases := slices.DeleteFunc(slices.Concat(sharedValues, profiles[l.source.Engine].values), func(c valueCase) bool {
			return !is(l.target.Engine, c.only) || c.not == kin(l.target.Engine) || !canSpell(t, l.source.Engine, c.declared) ||
				lacking(c.name, l.source.Engine, l.target.Engine)
		})
		feed := testsite.Feed
		for _, c := range cases {
			cells, keyed := c.tables()
			l.atSource(c.prepare)
			l.atSource(fmt.Sprintf("CREATE TABLE %s (id INTEGER PRIMARY KEY, v %s)", cells, c.declared))
			if !c.noKey {
				l.atSource(fmt.Sprintf("CREATE TABLE %s (id INTEGER, v %s NOT NULL)", keyed, c.declared))
				feed += "[feeds.main.table." + keyed + "]\nkey = ['v']\n"
			}
		}
		l.hq.Configure(feed)
		for round := range 2 {
			converted := rows{}
			for _, c := range cases {
				c.fill(l, round, converted)
			}
			l.send()
			for _, table := range l.source.Tables() {
				if want := converted[table]; want != nil {
					l.target.Want(table, want...)
				} else {
					l.same(table)
				}
			}
		}
		l.settled()
	})
}

// tables names the table that has the values in a plain column, and the one that has them as keys.
func (c valueCase) tables() (cells, keyed string) {
	name := strings.ToLower(strings.NewReplacer(" ", "_", "'", "").Replace(c.name))
	return "cells_" + name, "keyed_" + name
}

// fill moves every value on by one row in each round, and after the first leaves out half
// of the keys. It adds the rows to converted if they read otherwise at the target.
func (c valueCase) fill(l *link, round int, converted rows) {
	literals, as := append(slices.Clone(c.literals), "NULL"), c.as[kin(l.target.Engine)]
	put := func(table string, has func(i int) bool) {
		sql := "DELETE FROM " + table
		for i, literal := range literals {
			if id := (i + round) % len(literals); has(i) {
				if sql += fmt.Sprintf("; INSERT INTO %s VALUES (%d, %s)", table, id, literal); as != nil {
					converted[table] = append(converted[table], fmt.Sprint(id, "|", append(slices.Clone(as), "NULL")[i]))
				}
			}
		}
		l.atSource(sql)
	}
	cells, keyed := c.tables()
	put(cells, func(int) bool { return true })
	if !c.noKey {
		put(keyed, func(i int) bool { return i < len(c.literals) && (round == 0 || i%2 == 0) })
	}
}

// misfit is a value that a column would change, and so must refuse.
type misfit struct {
	name string
	// from, if set, is the one engine that can hold it.
	from              *testdb.Engine
	declared, literal string
	// into is the target's type, or empty to let Synch create the table.
	into string
	code report.Code
	// rule, if set, is the setting that lets the value in, and becomes is how it then reads.
	rule, becomes string
}

func TestMisfits(t *testing.T) {
	t.Parallel()
	testdb.EachPair(t, func(t *testing.T, from, to *testdb.Engine) {
		for _, c := range profiles[to].misfits {
			if is(from, c.from) && canSpell(t, from, c.declared, c.literal) && canSpell(t, to, c.into) {
				t.Run(c.name, func(t *testing.T) {
					t.Parallel()
					c.run(newLink(t, from, to))
				})
			}
		}
	})
}

func (c misfit) run(l *link) {
	l.atSource(fmt.Sprintf("CREATE TABLE cell (id INTEGER PRIMARY KEY, v %s); INSERT INTO cell VALUES (1, NULL), (77, %s)", c.declared, c.literal))
	if c.into != "" {
		l.atTarget(fmt.Sprintf("CREATE TABLE cell (id INTEGER PRIMARY KEY, v %s)", c.into))
	}
	paths := l.export()
	fault := l.refuses(refusal{c.code, "cell", "v", "77"}, paths)
	if c.rule == "" {
		return
	}
	if !strings.Contains(fault.Remedy(), c.rule+` = ["v"]`) {
		l.t.Errorf("the remedy does not name the rule %s: %s", c.rule, fault.Remedy())
	}
	l.east.Configure(testsite.Accept + "[accept.hq.table.cell]\n" + c.rule + " = ['v']")
	if adjusted := l.east.MustImport(paths...)[0].Tables[0].Adjusted; adjusted != 1 {
		l.t.Errorf("%d values are counted as adjusted, want 1", adjusted)
	}
	l.target.Want("cell", "1|NULL", "77|"+c.becomes)
	l.settled()
}

// TestProcessTimeZone sends the values again, in processes whose zones skip some of the times among them.
func TestProcessTimeZone(t *testing.T) {
	t.Parallel()
	pairs := "^(postgres_to_postgres|mariadb_to_mariadb|sqlite_to_sqlite)$" // which have every reader and every writer
	if testkit.Soak {
		pairs = "."
	}
	for _, zone := range []string{"Asia/Shanghai", "America/New_York"} {
		again := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run=^TestValues$/"+pairs)
		again.Env = append(os.Environ(), "TZ="+zone)
		if out, err := again.CombinedOutput(); err != nil || !strings.Contains(string(out), "--- PASS: TestValues/sqlite_to_sqlite") {
			t.Errorf("in %s: %v\n%s", zone, err, out)
		}
	}
}

func TestLargeValues(t *testing.T) {
	t.Parallel()
	sizes := []int{0, 100 << 10, 2 << 20, 6 << 20}
	testdb.EachPair(t, func(t *testing.T, from, to *testdb.Engine) {
		t.Parallel()
		l := newLink(t, from, to)
		l.atSource("CREATE TABLE doc (id INTEGER PRIMARY KEY, body {long_text}, scan {blob}, extra {interval_or_text})")
		random := rand.NewChaCha8([32]byte{})
		put := func(id, size int) {
			// Characters of several sizes straddle every buffer's end, and some need escapes in a text form.
			const unit = "财a\\\t😀\n"
			scan := make([]byte, size)
			_, _ = random.Read(scan) // it never fails
			body := strings.Repeat(unit, size/len(unit)) + strings.Repeat(fmt.Sprint(id), size%len(unit))
			l.source.Exec(fmt.Sprint("DELETE FROM doc WHERE id = ", id))
			l.source.Values(fmt.Sprintf("INSERT INTO doc (id, body, scan) VALUES (%d, %s)", id, profiles[from].marks), body, scan)
		}
		for id, size := range sizes {
			put(id, size)
		}
		l.hq.Configure(testsite.Feed + "[feeds.main.table.doc]\nomit = ['extra']")
		check := func(counts string) {
			t.Helper()
			wantCounts(t, l.send(), counts)
			const query = "SELECT id, body, scan FROM doc"
			wantLines(t, counts, l.target.Query(query), l.source.Query(query)...)
		}
		check("doc +4 ~0 -0")

		for id := range sizes {
			put(id, sizes[(id+1)%len(sizes)])
		}
		put(4, 6<<20)
		check("doc +1 ~4 -0")

		// A column of a type that Synch does not know makes some engines load by another way.
		l.hq.Configure(testsite.Feed)
		l.atSource("DELETE FROM doc WHERE id < 3; UPDATE doc SET extra = '1 day'")
		check("doc +0 ~2 -3")

		for _, change := range []string{"body = NULL, scan = NULL", "body = '', scan = {no_bytes}"} {
			l.atSource("UPDATE doc SET " + change + " WHERE id = 4")
			check("doc +0 ~1 -0")
		}
		put(4, 6<<20)
		check("doc +0 ~1 -0")
		l.settled()
	})
}
