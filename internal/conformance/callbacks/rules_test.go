package callbacks

import (
	"slices"
	"strings"
	"testing"

	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/internal/testsite"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/site"
)

type link struct {
	*testing.T
	source, target *testdb.DB
	hq, east       *testsite.Site
}

// each runs a test on a pair of sites for each engine, after the script has run at the source.
func each(t *testing.T, script string, test func(l *link)) {
	testdb.EachAtOnce(t, func(t *testing.T, e *testdb.Engine) {
		l := &link{T: t, source: e.New(t), target: e.New(t)}
		l.source.Exec(script)
		l.hq, l.east = testsite.Pair(t, l.source.URL, l.target.URL)
		test(l)
	})
}

func (l *link) send() report.File {
	l.Helper()
	return testsite.Send(l.hq, l.east)
}

func (l *link) export() error {
	_, err := l.hq.Export(l.Context(), site.ExportOptions{})
	return err
}

// refused exports, and returns the error of an import that must change nothing.
func (l *link) refused() (err error) {
	l.Helper()
	paths := l.hq.MustExport(site.ExportOptions{Full: true})
	l.target.Unchanged(func() { _, err = l.east.TryImport(paths...) })
	return err
}

func (l *link) audit(expected report.Outcome) {
	l.Helper()
	files := l.east.MustImport(l.hq.MustExport(site.ExportOptions{Audit: true})...)
	if last := files[len(files)-1]; last.Outcome != expected {
		l.Fatalf("the audit's outcome is %s", last.Outcome)
	}
}

const people = `CREATE TABLE person (id int PRIMARY KEY, card varchar(18) UNIQUE, state varchar(1), cents int, secret varchar(9));
CREATE TABLE visit (id int PRIMARY KEY, person_id int, FOREIGN KEY (person_id) REFERENCES person (id));
INSERT INTO person VALUES (1, '110101199001011234', 'A', 1005, 'x'), (2, '110101199002021234', 'Z', NULL, 'y'), (3, '张三', NULL, 7, NULL);
INSERT INTO visit VALUES (1, 1)`

const rowRules = `rename = { id = "no", state = "status" }
constant = { origin = "hq", edition = 2027 }
map.state = { A = "active", B = "barred" }
mask.card = { first = 3, last = 4 }
compute = { yuan = "string(round(cents * 1.1 / 100, 2))", initial = "upper(secret)" }
validate = ["cents == nil || cents >= 0"]
`

func TestRowRulesGiveTheSameRowsOnExportAndOnImport(t *testing.T) {
	t.Parallel()
	for name, configure := range map[string]func(l *link){
		"export": func(l *link) {
			l.hq.Configure(testsite.Feed + "[feeds.main.table.person]\nomit = ['secret']\n" + rowRules)
		},
		"import": func(l *link) {
			l.east.Configure(testsite.Accept + "[accept.hq.table.person]\n" + rowRules)
		},
	} {
		t.Run(name, func(t *testing.T) {
			each(t, people, func(l *link) {
				configure(l)
				want := func(rows ...string) {
					l.Helper()
					if got := l.target.Query("SELECT no, card, status, origin, edition, yuan, initial FROM person ORDER BY no"); !slices.Equal(got, rows) {
						l.Fatalf("got %q", got)
					}
				}
				l.send()
				want("1|110***********1234|active|hq|2027|11.06|X", "2|110***********1234|Z|hq|2027|NULL|Y", "3|**|NULL|hq|2027|0.08|NULL")
				if sent := slices.Contains(l.target.Columns("person"), "secret"); sent != (name == "import") {
					l.Fatal("omit does not decide whether a column that an expression reads is sent")
				}
				if structure := strings.Join(l.target.Structure(), "\n"); l.target.Engine == testdb.SQLite && !strings.Contains(structure, `\"person\" (\"no\")`) {
					l.Fatalf("the foreign key did not follow the rename:\n%s", structure)
				}
				l.source.Exec("UPDATE person SET state = 'B', cents = 0 WHERE id = 1; DELETE FROM person WHERE id = 2")
				if counts := l.send().Tables[0]; counts.Rows != 1 || counts.Updated != 1 || counts.Deleted != 1 {
					l.Fatalf("got %+v", counts)
				}
				want("1|110***********1234|barred|hq|2027|0.00|X", "3|**|NULL|hq|2027|0.08|NULL")
				l.audit(map[string]report.Outcome{"export": report.Matches, "import": report.PartlyMatches}[name])

				l.source.Exec("UPDATE person SET cents = -1")
				var err error
				if name == "export" {
					err = l.export()
				} else {
					err = l.refused()
				}
				if fault := testsite.WantFault(l, err, report.Refused, report.RuleBroken); fault.Value != "cents=-1" || len(report.FaultsOf(err)) != 2 {
					l.Fatalf("got %v", err)
				}
			})
		})
	}
}

func TestChangedRulesResendUnstampedRowsAndHiddenChangesSendNothing(t *testing.T) {
	each(t, "CREATE TABLE item (id int PRIMARY KEY, code varchar(9), changed date); INSERT INTO item VALUES (1, 'abcd', '2020-01-01'), (2, 'wxyz', '2024-01-01')", func(l *link) {
		const section = testsite.Feed + "[feeds.main.table.item]\ntimestamp = 'changed'\noverlap = '1h'\n"
		l.hq.Configure(section + "mask.code = { first = 2 }")
		l.send()
		l.source.Exec("UPDATE item SET code = 'wxYZ' WHERE id = 2")
		if paths := l.hq.MustExport(site.ExportOptions{}); paths != nil {
			l.Fatal("a change that the mask hides was sent")
		}
		l.hq.Configure(section + "mask.code = { first = 1 }")
		l.send()
		if got := l.target.Query("SELECT code FROM item ORDER BY id"); !slices.Equal(got, []string{"a***", "w***"}) {
			l.Fatalf("got %q", got)
		}
	})
}

func TestAMaskedRouteStillRoutes(t *testing.T) {
	each(t, "CREATE TABLE item (id int PRIMARY KEY, place varchar(9)); INSERT INTO item VALUES (1, 'east'), (2, 'west')", func(l *link) {
		l.hq.Configure(testsite.Feed + "[feeds.main.table.item]\nroute = 'place'\nmask.place = {}\nconstant.n = 5")
		l.send()
		l.source.Exec("UPDATE item SET place = CASE id WHEN 1 THEN 'west' ELSE 'east' END")
		l.send()
		l.target.Want("item", "2|****|5")
	})
}

func TestBadRulesAreNamed(t *testing.T) {
	t.Parallel()
	source := testdb.SQLite.New(t)
	source.Exec(people)
	hq, _ := testsite.Pair(t, source.URL, testdb.SQLite.New(t).URL)
	for setting, want := range map[string]string{
		"mask.cart = {}": "Did you mean card?", "mask.id = {}": "the values of the key", "compute.x = 'sents + 1'": "Did you mean cents?",
		"compute.x = 'cents +'": "compute.x in synch.toml: unexpected token", "types.cents = 'money'": "a type is one of", "rename.card = 'state'": "two called state",
		"mask.card = {}\nconstant.card = 'x'": "only one of", "map.cents = { one = 1 }": "one is not a value of type", "types.x = 'int32'\nconstant.x = 'a'": "a is not a value of type int32",
		"compute.cents = 'cents / 2'": "gives '502.5', which int64 does not hold", "validate = ['card == 7']": "text cannot be compared with a number", "validate = ['cents']": "neither true nor false",
	} {
		hq.Configure(testsite.Feed + "[feeds.main.table.person]\n" + setting)
		if _, err := hq.Export(t.Context(), site.ExportOptions{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", setting, err, want)
		}
	}
}

func TestLocalSQLRunsInTheTransaction(t *testing.T) {
	each(t, "CREATE TABLE item (id int PRIMARY KEY, name varchar(9)); INSERT INTO item VALUES (1, 'a'), (2, 'b'), (3, 'c')", func(l *link) {
		l.target.Exec("CREATE TABLE journal (what varchar(9), n int)")
		const local = testsite.Accept + `after_merge = "INSERT INTO journal SELECT 'after', COUNT(*) FROM item"
before_merge = "INSERT INTO journal SELECT 'before', COUNT(*) FROM item"
[accept.hq.table.item]
before_merge = "DELETE FROM {staged} WHERE id = 2; UPDATE {staged} SET name = UPPER(name)"
`
		l.east.Configure(local)
		if counts := l.send().Tables[0]; counts.Inserted != 2 || counts.Unchanged != 0 {
			l.Fatalf("got %+v", counts)
		}
		l.target.Want("item", "1|A", "3|C")
		l.target.Want("journal", "before|0", "after|2")
		l.source.Exec("DELETE FROM item WHERE id = 3")
		l.send()
		l.target.Want("item", "1|A")

		l.source.Exec("UPDATE item SET name = 'z'")
		for _, sql := range []string{"UPDATE {target} SET missing = 1", "COMMIT"} {
			l.east.Configure(local + "after_merge = '" + sql + "'")
			testsite.WantFault(l, l.refused(), report.Refused, report.LocalSQLFailed)
		}
	})
}

func TestTablesFromASettingsTable(t *testing.T) {
	each(t, people+`; CREATE TABLE plan (table_name varchar(40), feed_name varchar(40), enabled int, where_clause varchar(99), omit_columns varchar(99), remark varchar(9));
INSERT INTO plan VALUES ('person', NULL, 1, 'id < 3', 'card, secret', 'x'), ('visit', 'main', 0, NULL, NULL, NULL), ('nothing', 'other', 1, NULL, NULL, NULL)`, func(l *link) {
		l.hq.Configure("[feeds.main]\nto = ['east']\ntables_from = 'plan'")
		l.send()
		if tables := l.target.Tables(); len(tables) != 1 {
			l.Fatalf("got %q", tables)
		}
		l.target.Want("person", "1|A|1005", "2|Z|NULL")
		l.source.Exec("UPDATE plan SET enabled = 1")
		l.send()
		l.target.Want("visit", "1|1")
		l.source.Exec("ALTER TABLE plan RENAME COLUMN where_clause TO were_clause")
		testsite.WantFault(l, l.export(), report.Usage, report.BadSetting)
	})
}
