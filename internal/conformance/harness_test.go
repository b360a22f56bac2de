package conformance

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/internal/testkit"
	"github.com/synch4go/synch/internal/testsite"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/site"
)

// profile is all that the suite knows of one engine.
type profile struct {
	// words spells each {word} of the shared SQL, or gives it as absent.
	words map[string]string
	// bytes is the format of a literal for a byte slice, and marks is a query's first two parameters.
	bytes, marks string
	// digits is how many a {decimal} keeps exactly, on each side of its point.
	digits int
	// values are sent from this engine to every engine.
	values []valueCase
	// misfits are sent from every engine to this one.
	misfits []misfit
	// scenarios run where their from and to allow.
	scenarios []scenario
	// lacks names the values and scenarios that do not apply with this engine at either end.
	lacks []string
	// shape has queries that describe the tables of TestCreatedTables, and their answers.
	shape map[string][]string
}

var profiles = map[*testdb.Engine]*profile{
	testdb.Postgres: &postgres, testdb.SQLite: &sqlite, testdb.MariaDB: &mariadb, testdb.MySQL: mysql(), testdb.Oracle: &oracle,
}

func lacking(name string, from, to *testdb.Engine) bool {
	return slices.Contains(profiles[from].lacks, name) || slices.Contains(profiles[to].lacks, name)
}

// kin returns the engine that cases name for e. Those for MariaDB are for MySQL too.
func kin(e *testdb.Engine) *testdb.Engine {
	if e == testdb.MySQL {
		return testdb.MariaDB
	}
	return e
}

// is reports whether e is the engine that a case names, if it names any.
func is(e, named *testdb.Engine) bool { return named == nil || named == e || named == kin(e) }

// absent spells a word for something that an engine lacks. A case that needs it does not apply there.
const absent = "(absent)"

var word = regexp.MustCompile(`\{[a-z_]+\}`)

func spell(t testing.TB, e *testdb.Engine, sql string) string {
	t.Helper()
	return word.ReplaceAllStringFunc(sql, func(w string) string {
		spelling, known := profiles[e].words[strings.Trim(w, "{}")]
		if !known {
			t.Fatalf("%s has no spelling for %s", e.Name, w)
		}
		return spelling
	})
}

func canSpell(t testing.TB, e *testdb.Engine, sql ...string) bool {
	t.Helper()
	return !strings.Contains(spell(t, e, strings.Join(sql, "\n")), absent)
}

// link is a sender and a receiver with their databases.
type link struct {
	t              testing.TB
	source, target *testdb.DB
	hq, east       *testsite.Site
}

func newLink(t testing.TB, from, to *testdb.Engine) *link {
	t.Helper()
	return join(t, from.New(t), to.New(t))
}

func join(t testing.TB, source, target *testdb.DB) *link {
	t.Helper()
	l := &link{t: t, source: source, target: target}
	l.hq, l.east = testsite.Pair(t, source.URL, target.URL)
	return l
}

func (l *link) atSource(sql string) { l.t.Helper(); l.source.Exec(spell(l.t, l.source.Engine, sql)) }
func (l *link) atTarget(sql string) { l.t.Helper(); l.target.Exec(spell(l.t, l.target.Engine, sql)) }
func (l *link) atBoth(sql string)   { l.t.Helper(); l.atSource(sql); l.atTarget(sql) }

func (l *link) send() report.File { l.t.Helper(); return testsite.Send(l.hq, l.east) }

func (l *link) export() []string { l.t.Helper(); return l.hq.MustExport(site.ExportOptions{}) }

// same fails unless the tables read alike at both ends; within one engine, down to each value's type.
func (l *link) same(tables ...string) {
	l.t.Helper()
	rows := (*testdb.DB).Rows
	if l.source.Engine == l.target.Engine {
		rows = (*testdb.DB).ExactRows
	}
	for _, table := range tables {
		if diff := testdb.Diff(rows(l.source, table), rows(l.target, table)); diff != "" {
			l.t.Fatalf("table %s (-source +target):\n%s", table, diff)
		}
	}
}

// settled fails unless there is nothing more to export, and all rows sent again change nothing.
func (l *link) settled() {
	l.t.Helper()
	if paths := l.export(); len(paths) > 0 {
		l.t.Fatalf("an export with no changes wrote %v", paths)
	}
	var full site.ExportOptions
	full.Full = true
	for _, table := range l.east.MustImport(l.hq.MustExport(full)...)[0].Tables {
		if table.Unchanged != table.Rows || table.Inserted+table.Updated+table.Deleted > 0 {
			l.t.Fatalf("the same rows again changed something: %+v", table)
		}
	}
}

// refusal is a fault that is expected. Its empty fields are not checked, and key need only be part of the fault's.
type refusal struct {
	code               report.Code
	table, column, key string
}

func (want refusal) check(t testing.TB, err error) report.Fault {
	t.Helper()
	got := testsite.WantFault(t, err, report.Refused, want.code)
	if want.table != "" && got.Table != want.table || want.column != "" && got.Column != want.column || !strings.Contains(got.Key, want.key) {
		t.Fatalf("the refusal names table %q, column %q and key %q, want %+v:\n%v", got.Table, got.Column, got.Key, want, err)
	}
	return got
}

// refuses fails unless the bundles are refused so, with the target left as it was.
func (l *link) refuses(want refusal, paths []string) (fault report.Fault) {
	l.t.Helper()
	l.target.Unchanged(func() {
		l.t.Helper()
		_, err := l.east.TryImport(paths...)
		fault = want.check(l.t, err)
	})
	return fault
}

// counted renders what an import did to the tables that it changed, as in "item +1 ~2 -3".
func counted(file report.File) string {
	var parts []string
	for _, t := range file.Tables {
		if t.Inserted+t.Updated+t.Deleted > 0 {
			parts = append(parts, fmt.Sprintf("%s +%d ~%d -%d", t.Name, t.Inserted, t.Updated, t.Deleted))
		}
	}
	slices.Sort(parts)
	return strings.Join(parts, ", ")
}

func wantCounts(t testing.TB, file report.File, want string) {
	t.Helper()
	if got := counted(file); got != want {
		t.Fatalf("the import counts %q, want %q", got, want)
	}
}

func wantLines(t testing.TB, what string, got []string, want ...string) {
	t.Helper()
	if diff := testdb.Diff(want, got); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

// scenario is a story of changes, each followed by an export and an import.
type scenario struct {
	name string
	// from and to, if set, are the only engines that it applies to.
	from, to *testdb.Engine
	// notTo, if set, is a target that must refuse it, as its own scenarios show.
	notTo *testdb.Engine
	// both runs at both ends first.
	both  string
	steps []step
}

type step struct {
	source, target string
	// feed and accept, if set, are appended to the sites' plain sections from now on.
	feed, accept string
	// tables, if set, is the feed's pattern in place of *.
	tables string
	// again imports the bundle of the step before, and exports nothing.
	again bool

	// unexported and refused are the faults of the export and of the import.
	unexported, refused refusal
	counts              string
	// then runs at the target after the import.
	then string
	// want has the target's rows by table. Without it, each of the source's tables must be the same at the target.
	want rows
}

type rows map[string][]string

func (s scenario) except(to *testdb.Engine) scenario {
	s.notTo = to
	return s
}

func (s scenario) applies(t *testing.T, from, to *testdb.Engine) bool {
	return !lacking(s.name, from, to) && is(from, s.from) && is(to, s.to) && (s.notTo == nil || !is(to, s.notTo)) && !slices.ContainsFunc(s.steps, func(step step) bool {
		return !canSpell(t, from, s.both, step.source) || !canSpell(t, to, s.both, step.target, step.then)
	})
}

func (s scenario) play(l *link) {
	l.atBoth(s.both)
	var paths []string
	for i, step := range s.steps {
		l.t.Logf("step %d", i+1)
		l.atSource(step.source)
		l.atTarget(step.target)
		if step.feed+step.tables != "" {
			l.hq.Configure(strings.Replace(testsite.Feed, "*", cmp.Or(step.tables, "*"), 1) + step.feed)
		}
		if step.accept != "" {
			l.east.Configure(testsite.Accept + step.accept)
		}
		if step.unexported.code != "" {
			_, err := l.hq.Export(l.t.Context(), site.ExportOptions{})
			step.unexported.check(l.t, err)
			continue
		}
		if !step.again {
			if paths = l.export(); len(paths) != 1 {
				l.t.Fatalf("the export wrote %d bundles, want 1", len(paths))
			}
		}
		if step.refused.code != "" {
			l.refuses(step.refused, paths)
			continue
		}
		if result := l.east.MustImport(paths...)[0]; step.counts != "" {
			wantCounts(l.t, result, step.counts)
		}
		l.atTarget(step.then)
		for table, rows := range step.want {
			l.target.Want(table, rows...)
		}
		if step.want == nil {
			l.same(l.source.Tables()...)
		}
	}
}

// sources returns the engines that send the story to a target: in a soak, all that can. Else they take
// turns, one at a time where the target has the tables already, so that the source matters little, and otherwise two.
func (s scenario) sources(t *testing.T, to *testdb.Engine, turn int) []*testdb.Engine {
	able := slices.DeleteFunc(slices.Clone(testdb.Engines), func(from *testdb.Engine) bool { return !s.applies(t, from, to) })
	if testkit.Soak || len(able) < 2 {
		return able
	}
	turn += slices.Index(testdb.Engines, to)
	chosen := []*testdb.Engine{able[turn%len(able)]}
	if s.both == "" && s.steps[0].target == "" {
		chosen = append(chosen, able[(turn+1)%len(able)])
	}
	return chosen
}

func playAll(t *testing.T, scenarios []scenario) {
	t.Parallel()
	testdb.EachPair(t, func(t *testing.T, from, to *testdb.Engine) {
		t.Parallel()
		for turn, s := range scenarios {
			if slices.Contains(s.sources(t, to, turn), from) {
				t.Run(s.name, func(t *testing.T) {
					t.Parallel()
					s.play(newLink(t, from, to))
				})
			}
		}
	})
}

func TestEngineScenarios(t *testing.T) {
	var all []scenario
	for _, e := range testdb.Engines {
		if e == kin(e) {
			all = append(all, profiles[e].scenarios...)
		}
	}
	playAll(t, all)
}
