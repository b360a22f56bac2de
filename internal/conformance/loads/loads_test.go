package loads

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/synch4go/synch/callback"
	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/internal/testsite"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/site"
)

type loader struct {
	*testing.T
	db   *testdb.DB
	site *testsite.Site
	// settings follow the source's kind, path and table.
	settings string
	options  site.LoadOptions
}

func newLoader(t *testing.T, e *testdb.Engine, script string) *loader {
	l := &loader{T: t, db: e.New(t)}
	l.db.Exec(script)
	l.site = testsite.New(t, "hq", l.db.URL)
	return l
}

func each(t *testing.T, script string, test func(l *loader)) {
	testdb.EachAtOnce(t, func(t *testing.T, e *testdb.Engine) {
		test(newLoader(t, e, script))
	})
}

// put makes the lines the source's file: JSON lines if they look so, and otherwise CSV.
func (l *loader) put(lines ...string) {
	l.Helper()
	name := "in.csv"
	if strings.HasPrefix(lines[0], "{") {
		name = "in.jsonl"
	}
	if err := os.WriteFile(filepath.Join(l.site.Dir, name), []byte(strings.Join(lines, "\n")+"\n"), 0o600); err != nil {
		l.Fatal(err)
	}
	l.site.Configure("[sources.in]\nkind = 'file'\npath = '" + name + "'\ninto = 'item'\n" + l.settings)
}

func (l *loader) try(lines ...string) (report.File, error) {
	l.Helper()
	l.put(lines...)
	l.options.Source = "in"
	run, err := l.site.Load(l.Context(), l.options)
	if len(run.Files) == 0 {
		return report.File{}, err
	}
	return run.Files[0], err
}

func (l *loader) load(lines ...string) report.File {
	l.Helper()
	file, err := l.try(lines...)
	if err != nil {
		l.Fatal(err)
	}
	return file
}

// refuse wants a load to fail with a message that has the words, and to change no row.
func (l *loader) refuse(code report.Code, words string, lines ...string) {
	l.Helper()
	before := l.db.Rows("item")
	_, err := l.try(lines...)
	if err == nil || report.FaultsOf(err)[0].Code != code || !strings.Contains(err.Error(), words) {
		l.Fatalf("%q: got %v\nwant %s with %q", lines[len(lines)-1], err, code, words)
	}
	l.db.Want("item", before...)
}

func (l *loader) wantCounts(file report.File, want ...string) {
	l.Helper()
	var got []string
	for _, t := range file.Tables {
		got = append(got, fmt.Sprintf("+%d ~%d -%d =%d", t.Inserted, t.Updated, t.Deleted, t.Unchanged))
	}
	if !slices.Equal(got, want) {
		l.Fatalf("got %q, want %q", got, want)
	}
}

func (l *loader) wantNote(file report.File, words string) {
	l.Helper()
	if !strings.Contains(file.Notes.Error(), words) {
		l.Fatalf("the notes lack %q: %v", words, file.Notes)
	}
}

const item = "CREATE TABLE item (id bigint PRIMARY KEY, user_name varchar(20), amount numeric(22,2), address_city varchar(9), own int DEFAULT 7)"

func TestFieldsFillColumnsAndOnlyDifferingRowsAreWritten(t *testing.T) {
	each(t, item, func(l *loader) {
		first := `{"ID": 123456789012345678, "UserName": "00042", "amount": 0.07, "address": {"city": "上海", "zip": 1}, "extra": []}`
		file := l.load(first, `{"ID": 2, "UserName": 123456789012345678, "amount": "1,234.51"}`, first)
		l.wantCounts(file, "+2 ~0 -0 =0")
		if l.wantNote(file, `"address.zip", "extra"`); file.Tally.Records != 3 || file.Tally.Repeated != 1 {
			l.Fatalf("got %+v", file.Tally)
		}
		l.db.Want("item", "123456789012345678|00042|0.07|上海|7", "2|123456789012345678|1234.51|NULL|7")
		l.db.Exec("UPDATE item SET own = 8")
		l.wantCounts(l.load(first, `{"ID": 2, "UserName": "a\tb"}`, `{"ID": 3}`), "+1 ~1 -0 =1")
		// No record has the fields any more, but the source has filled their columns before.
		l.wantCounts(l.load(`{"ID": 123456789012345678}`), "+0 ~1 -0 =0")
		l.db.Want("item", "123456789012345678|NULL|NULL|NULL|8", testdb.Render(2, "a\tb", nil, nil, 8), "3|NULL|NULL|NULL|7")
	})
}

func TestEmptyTextInCSV(t *testing.T) {
	each(t, "CREATE TABLE item (id int PRIMARY KEY, name varchar(9), n int)", func(l *loader) {
		if l.db.Engine == testdb.Oracle {
			l.Skip("Oracle has no empty text")
		}
		want := func(rows ...string) {
			l.Helper()
			if got := l.db.Query("SELECT id, name, n FROM item ORDER BY id"); !slices.Equal(got, rows) {
				l.Fatalf("got %q, want %q", got, rows)
			}
		}
		lines := []string{"id,name,n", `1,"",""`, "2,,"}
		l.load(lines...)
		want(`1|""|NULL`, "2|NULL|NULL")
		l.load(`"id","name"`, `"1",""`)
		want("1|NULL|NULL", "2|NULL|NULL")
		l.settings = "empty_to_null = ['name']"
		l.load(lines...)
		want("1|NULL|NULL", "2|NULL|NULL")
	})
}

func TestBadRecordsFailTheLoadWithTheirPlaces(t *testing.T) {
	each(t, item+"; INSERT INTO item (id) VALUES (1)", func(l *loader) {
		l.refuse("value.round", "line 3: item.amount: '1.005' would be rounded", "id,amount", "2,1", "3,1.005")
		l.refuse("value.type", "line 2: item.own", "id, OWN", "2,x")
		l.refuse(report.NullKey, "line 2", "id,amount", ",1")
		l.refuse(report.BadRecord, "line 2", `{"id": 2}`, `{"id": 3,}`)
		l.refuse(report.BadRecord, "twice", `{"id": 2, "id": 3}`)
		l.refuse(report.RecordRepeated, "line 4: item, row id=2: number 2 has", "id,amount", "2,1", "3,1", "02,5")
		l.refuse(report.TwoFields, "UserName and username", `{"id": 2, "UserName": "a"}`, `{"id": 3, "username": "a"}`)
		l.refuse(report.SourceKey, "nothing fills id among its fields, number, amount", "number,amount", "2,1")
		l.settings = "fields.id = 'numbr'"
		l.refuse(report.UnknownField, "Did you mean number?", "number,amount", "2,1")
		l.settings = "validate = ['amount >= 0']"
		l.refuse(report.RuleBroken, "line 2", "id,amount", "2,-1")
		l.db.Exec("ALTER TABLE item ADD username int")
		l.refuse(report.TwoColumns, "user_name and username", "id,User Name", "2,1")
	})
}

func TestRejectsAndReplace(t *testing.T) {
	each(t, item+"; INSERT INTO item (id) VALUES (1), (2)", func(l *loader) {
		l.settings = "max_errors = 2\nreplace = true"
		l.refuse(report.TooManyErrors, "line 4", "id,amount", "1,x", "2,y", "3,z")
		file := l.load("id,amount", "1,x", "3,3", "3,4")
		l.wantCounts(file, "+1 ~0 -0 =0")
		l.wantNote(file, "No rows were deleted")
		rejects, _ := os.ReadFile(file.Tally.Rejects)
		folder, _ := os.ReadDir(filepath.Dir(file.Tally.Rejects))
		if lines := strings.Split(string(rejects), "\n"); len(lines) != 3 || len(folder) != 1 || !strings.Contains(lines[0], `line 2: item.amount`) || !strings.Contains(lines[0], `"record":{"id":"1","amount":"x"}`) {
			l.Fatalf("got %v with\n%s", folder, rejects)
		}
		lines := []string{"id"}
		for id := range 200 {
			lines = append(lines, fmt.Sprint(id+3))
		}
		l.wantCounts(l.load(lines...), "+199 ~0 -2 =1")
		l.refuse(report.MassPrune, "199 of the 200", "id", "3")
		l.options = site.LoadOptions{AllowMassDelete: true, DryRun: true}
		l.db.Unchanged(func() { l.wantCounts(l.load("id", "3"), "+0 ~0 -199 =1") })
	})
}

func TestRulesStampsAndANaturalKey(t *testing.T) {
	each(t, "CREATE TABLE item (code varchar(9) NOT NULL UNIQUE, sex int, cents int, made date NOT NULL, editor varchar(99) NOT NULL, edited date)", func(l *loader) {
		l.settings = `map.sex = { male = 1, female = 2 }
compute.cents = "round(yuan * 100)"
types.yuan = "decimal"
stamp = { created_at = "made", updated_at = "edited", updated_by = "editor" }`
		l.load("Code,Sex,yuan", "a,male,1.005", "b,female,")
		l.db.Exec("UPDATE item SET made = '2000-01-01', edited = NULL, editor = ''")
		l.wantCounts(l.load("Code,Sex,yuan", "a,male,1.005", "b,2,3"), "+0 ~1 -0 =1")
		got := l.db.Query("SELECT code, sex, cents, CASE WHEN edited > made AND editor <> '' THEN 1 ELSE 0 END FROM item WHERE made < '2001-01-01' ORDER BY code")
		if !slices.Equal(got, []string{"a|1|101|0", "b|2|300|1"}) {
			l.Fatalf("got %q", got)
		}
	})
}

const (
	family = `CREATE TABLE item (id int PRIMARY KEY, name varchar(9));
CREATE TABLE line (item_id int, n int, sku varchar(9), owner varchar(9), PRIMARY KEY (item_id, n), FOREIGN KEY (item_id) REFERENCES item (id));
CREATE TABLE tax (item_id int, line_n int, code varchar(9), PRIMARY KEY (item_id, line_n, code))`
	children = `[sources.in.table.line]
from = "lines"
fields = { n = "#", owner = "$.name" }
[sources.in.table.tax]
from = "lines.taxes"
parent = ["item_id"]
fields = { line_n = "#lines", code = "." }
`
)

func TestChildRowsFollowTheirRecord(t *testing.T) {
	each(t, family, func(l *loader) {
		l.settings = "max_errors = 1\n" + children
		file := l.load(`{"lines": [{"sku": "a", "taxes": ["x", "y"]}, {"sku": "b", "taxes": ["x"]}], "id": 1, "name": "one"}`,
			`{"id": 2, "lines": [{"sku": "c"}]}`, `{"id": 3, "lines": [{"sku": "d"}, {"taxes": [null]}]}`, `{"id": 4, "lines": {"sku": "e"}}`)
		if l.wantCounts(file, "+3 ~0 -0 =0", "+4 ~0 -0 =0", "+3 ~0 -0 =0"); file.Notes != nil {
			l.Fatal(file.Notes)
		}
		l.wantCounts(l.load(`{"id": 1, "name": "one", "lines": [{"sku": "b", "taxes": ["y"]}]}`, `{"id": 2}`), "+0 ~0 -0 =2", "+0 ~1 -2 =0", "+0 ~0 -2 =1")
		l.db.Want("line", "1|1|b|one", "4|1|e|NULL")
		l.db.Want("tax", "1|1|y")
	})
}

func TestBatchesResume(t *testing.T) {
	each(t, family, func(l *loader) {
		var lines []string
		for id := range 10 {
			lines = append(lines, fmt.Sprintf(`{"id": %d, "lines": [{"sku": "a", "taxes": ["x"]}]}`, id))
		}
		lines[1], lines[7] = `{"id": "bad"}`, `{"id": "worse"}`
		commits, hooks := 0, new(callback.Registry)
		hooks.AfterImport.Register(func(context.Context, *callback.Import, []report.Table) error {
			if commits++; commits == 3 || commits == 4 {
				return errors.New("the power failed")
			}
			return nil
		})
		l.site.Hook(hooks)
		l.settings = "batch = 3\nmax_errors = 2\n" + children
		file, err := l.try(lines...)
		if l.wantNote(file, "The first 6 records are in"); err == nil {
			l.Fatal("the failure was lost")
		}
		l.refuse(report.Failed, "power", lines...)
		l.refuse(report.SourceChanged, "--restart", lines[1:]...)
		l.settings = "key = ['id']\n" + l.settings
		l.refuse(report.SourceChanged, "its settings", lines...)
		l.settings = "batch = 4\nmax_errors = 2\n" + children
		var logged []int64
		l.options.Committed = func(b report.Batch) { logged = append(logged, b.Number, b.Total) }
		file = l.load(lines...)
		l.wantCounts(file, "+8 ~0 -0 =0", "+8 ~0 -0 =0", "+8 ~0 -0 =0")
		if rejects, _ := os.ReadFile(file.Tally.Rejects); strings.Count(string(rejects), "\n") != 2 || !slices.Equal(logged, []int64{3, 10}) {
			l.Fatalf("logged %v, and set aside:\n%s", logged, rejects)
		}
		l.wantCounts(l.load(lines...), "+0 ~0 -0 =8", "+0 ~0 -0 =8", "+0 ~0 -0 =8")
		l.options.Committed = func(report.Batch) { l.db.Exec("DELETE FROM tax WHERE item_id = 0") }
		_, err = l.try(lines...)
		testsite.WantFault(l, err, report.Refused, report.CountsDiffer)
	})
}

func TestAFeedSendsASource(t *testing.T) {
	each(t, "", func(l *loader) {
		target := l.db.Engine.New(l)
		east := testsite.New(l, "east", target.URL)
		testsite.Trust(l.site, east)
		east.Configure(testsite.Accept)
		l.settings = "key = ['id']\n[sources.in.table.line]\nfrom = 'lines'\nfields.n = '#'\n[feeds.main]\nto = ['east']\nsources = ['in']"
		l.put(`{"id": 1, "note": "a", "at": {"x": 7}, "lines": [{"sku": "a"}, {"sku": "b"}]}`, `{"id": 2}`, `{"id": 3}`)
		testsite.Send(l.site, east)
		target.Want("item", "1|a|7", "2|NULL|NULL", "3|NULL|NULL")
		l.put(`{"lines": [{"sku": "a"}], "at": {"x": 7}, "id": 1}`, `{"id": 3}`)
		l.wantCounts(testsite.Send(l.site, east), "+0 ~1 -1 =0", "+0 ~0 -1 =0")
		target.Want("item", "1|NULL|7", "3|NULL|NULL")
		target.Want("line", "1|1|a")
		l.put(`{"id": 1}`, `{"id": null}`)
		_, err := l.site.Export(l.Context(), site.ExportOptions{})
		testsite.WantFault(l, err, report.Refused, report.NullKey)
	})
}

func TestSpellings(t *testing.T) {
	t.Parallel()
	l := newLoader(t, testdb.Postgres, "CREATE TABLE item (id int PRIMARY KEY, n numeric, d date, w timestamp, z timestamptz, b boolean, t time, j jsonb, x bytea)")
	// Each case is a column, settings, the cells, and the values or the fault.
	for _, c := range [][4]string{
		{"n", "", "1,234.50| 1e3 |-7|1,234|1 234.5", "1234.50|1000|-7|1234|1234.5"},
		{"n", "", "1.234|1.234,50|0,125|1,234|1 000", "1234|1234.50|0.125|1.234|1000"},
		{"n", "", "1.234|2", "1.234|2"}, {"n", "", "1,234", "value.ambiguous-number"}, {"n", "decimal = ','", "1,234", "1.234"},
		{"n", "", "1,234|1.5|2,5", "value.ambiguous-number"}, {"n", "decimal = '.'", "2,5", "value.type"}, {"n", "", "1,23,4", "value.type"},
		{"n", "", "1.23457E+17", "value.digits-lost"}, {"n", "", "5%", "value.type"}, {"n", "", "-", "value.type"}, {"n", "", ",", "value.type"},
		{"n", "", "１２３４．５６|−7.5|－８|１，２３４．５", "1234.56|-7.5|-8|1234.5"}, {"n", "", "１，２３４", "value.ambiguous-number"}, {"n", "", "(1)", "value.type"}, {"n", "", "①", "value.type"},
		{"w", "", "２０２７年１月４日　９：０５", "2027-01-04 09:05:00"}, {"t", "", "9：05", "09:05:00"},
		{"d", "", "2027/1/4|20270104|2027年1月4日|4 Jan 2027|January 4, 2027|04-JAN-2027|4.1.2027|2027-01-04 00:00:00", strings.Repeat("|2027-01-04", 8)[1:]},
		{"d", "", "03/04/2027|25/04/2027", "2027-04-03|2027-04-25"}, {"d", "", "3/4/2027|4/25/2027", "2027-03-04|2027-04-25"},
		{"d", "", "3/4/2027", "value.ambiguous-date"}, {"d", "date_order = 'mdy'", "3/4/2027", "2027-03-04"}, {"d", "date_order = 'mdy'", "25/4/2027", "value.type"},
		{"d", "", "3/4/27", "value.short-year"}, {"d", "", "2027-02-30", "value.type"}, {"d", "", "2027-01-04 10:00", "value.round"}, {"d", "", "45000", "value.type"},
		{"d", "zero_date_to_null = ['d']", "0000-00-00", "NULL"}, {"d", "round = ['d']", "2027-01-04 10:00", "2027-01-04"},
		{"w", "", "2027/1/4 9:05|1/25/2027 12:05:07 AM", "2027-01-04 09:05:00|2027-01-25 00:05:07"},
		{"w", "", "2027-01-04T01:00:00Z", "value.no-zone"}, {"w", "time_zone = 'Asia/Shanghai'", "2027-01-04T01:00:00Z", "2027-01-04 09:00:00"},
		{"z", "", "2027-01-04 09:00", "value.no-zone"}, {"z", "time_zone = 'America/New_York'", "2027-07-04 09:00|2027-01-04 09:00+08:00", "2027-07-04 13:00:00|2027-01-04 01:00:00"},
		{"z", "time_zone = 'America/New_York'", "2024-03-10 02:30", "value.no-such-time"}, {"z", "time_zone = 'America/New_York'", "2024-11-03 01:30", "value.no-such-time"},
		{"b", "", "Yes|否|TRUE|0| ", "true|false|true|false|NULL"}, {"b", "", "2", "value.type"}, {"t", "", "9:05 pm|07:00:01", "21:05:00|07:00:01"},
		{"j", "", "[1.50]|", "[1.50]|NULL"}, {"j", "", "[", "value.type"}, {"x", "", `\x00ff`, `\x00ff`}, {"x", "", "AP8=", "value.type"},
	} {
		lines := []string{"id," + c[0]}
		for i, cell := range strings.Split(c[2], "|") {
			lines = append(lines, fmt.Sprintf(`%d,"%s"`, i, cell))
		}
		l.db.Exec("DELETE FROM item")
		l.settings = c[1]
		_, err := l.try(lines...)
		var got []string
		for _, row := range l.db.Values("SELECT COALESCE(" + strings.Replace(c[0], "z", "(z AT TIME ZONE 'UTC')", 1) + "::text, 'NULL') FROM item ORDER BY id") {
			got = append(got, fmt.Sprint(row[0]))
		}
		if err != nil {
			got = append(got, string(report.FaultsOf(err)[0].Code))
		}
		if strings.Join(got, "|") != c[3] {
			t.Errorf("%q with %q: got %q, %v; want %s", c[2], c[1], got, err, c[3])
		}
	}
	lines := []string{"id,d", "0,25/4/2027", "1,3/4/2027"}
	for id := range 200_000 {
		lines = append(lines, fmt.Sprint(id+2, ","))
	}
	l.settings = ""
	l.refuse(report.MixedSpelling, "two ways", append(lines, "-1,4/25/2027")...)
}
