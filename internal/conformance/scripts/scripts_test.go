package scripts

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/internal/testkit"
	"github.com/synch4go/synch/internal/testsite"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/site"
)

const allowing = testsite.Accept + "scripts = true\n"

// link is a sender and a receiver that allows its SQL. Both have the table item, and the receiver has a diary for scripts to write in.
type link struct {
	t              *testing.T
	source, target *testdb.DB
	hq, east       *testsite.Site
}

func newLink(t *testing.T, from, to *testdb.Engine) *link {
	t.Helper()
	l := &link{t: t, source: from.New(t), target: to.New(t)}
	l.source.Exec("CREATE TABLE item (id int PRIMARY KEY, name varchar(20))", "INSERT INTO item VALUES (1, 'a')")
	l.target.Exec("CREATE TABLE diary (line varchar(200))", "INSERT INTO diary VALUES ('')")
	l.hq, l.east = testsite.Pair(t, l.source.URL, l.target.URL)
	l.east.Configure(allowing)
	l.send()
	return l
}

func onEach(t *testing.T, test func(t *testing.T, l *link)) {
	testdb.EachAtOnce(t, func(t *testing.T, e *testdb.Engine) {
		test(t, newLink(t, e, e))
	})
}

func script(name string, when schema.When, sql string) string {
	return fmt.Sprintf("[[feeds.main.scripts]]\nname = %q\nwhen = %q\nsql = %q\n", name, when, sql)
}

func id(name, sql string) string { return schema.Versioned(name, schema.VersionOf(sql)) }

// writes is SQL that adds a word, and the number of items, to the diary.
func (l *link) writes(word string) string {
	if l.commitsDDL() {
		return "UPDATE diary SET line = CONCAT(line, '" + word + "', (SELECT count(*) FROM item), ' ')"
	}
	return "UPDATE diary SET line = line || '" + word + "' || (SELECT count(*) FROM item) || ' '"
}

func (l *link) commitsDDL() bool {
	return l.target.Engine == testdb.MariaDB || l.target.Engine == testdb.MySQL
}

func (l *link) wantDiary(want string) {
	l.t.Helper()
	if got := strings.TrimSpace(l.target.Values("SELECT line FROM diary")[0][0].(string)); got != want {
		l.t.Fatalf("the diary says %q, want %q", got, want)
	}
}

func (l *link) feed(sections ...string) { l.hq.Configure(testsite.Feed + strings.Join(sections, "")) }

func (l *link) send() report.File { l.t.Helper(); return testsite.Send(l.hq, l.east) }

func (l *link) export(change ...func(*site.ExportOptions)) []string {
	l.t.Helper()
	var options site.ExportOptions
	for _, f := range change {
		f(&options)
	}
	return l.hq.MustExport(options)
}

func full(o *site.ExportOptions) { o.Full = true }

func since(n int64) func(*site.ExportOptions) { return func(o *site.ExportOptions) { o.Since = &n } }

func (l *link) try(paths []string, change func(*site.ImportOptions)) (report.File, error) {
	options := site.ImportOptions{Paths: paths}
	change(&options)
	run, err := l.east.Import(l.t.Context(), options)
	return run.Files[0], err
}

func plainly(*site.ImportOptions)        {}
func dryRun(o *site.ImportOptions)       { o.DryRun = true }
func allowScripts(o *site.ImportOptions) { o.AllowScripts = true }

func (l *link) refused(paths []string, class report.Class, code report.Code) report.Fault {
	l.t.Helper()
	_, err := l.try(paths, plainly)
	return testsite.WantFault(l.t, err, class, code)
}

func TestScriptsRunInOrderOncePerVersion(t *testing.T) {
	onEach(t, func(t *testing.T, l *link) {
		first := script("z", schema.Before, l.writes("before"))
		l.feed(script("b", schema.After, l.writes("b")), first, script("a", schema.After, l.writes("a")))
		l.source.Exec("INSERT INTO item VALUES (2, 'b')")
		testsite.WantNote(t, l.send(), report.ScriptRan)
		l.wantDiary("before1 b2 a2")
		if paths := l.export(); paths != nil {
			t.Fatal("scripts that did not change made a bundle")
		}
		l.east.MustImport(l.export(full)...)
		l.wantDiary("before1 b2 a2")

		// Two sticks are lost, and the script ends as it began.
		for _, word := range []string{"x", "y"} {
			if l.feed(first, script("b", schema.After, l.writes(word))); len(l.export()) != 1 {
				t.Fatal("a changed script made no bundle")
			}
		}
		l.feed(first, script("b", schema.After, l.writes("b")))
		l.east.MustImport(l.export(since(3))...)
		l.wantDiary("before1 b2 a2 x2 y2 b2")

		// A new history repeats nothing.
		_, err := l.try(l.export(func(o *site.ExportOptions) { o.Resync = true }), func(o *site.ImportOptions) { o.Adopt = "keep" })
		testkit.Must(t, err)
		l.wantDiary("before1 b2 a2 x2 y2 b2")
	})
}

func TestScriptNeedsPermission(t *testing.T) {
	onEach(t, func(t *testing.T, l *link) {
		l.east.Configure(testsite.Accept)
		l.feed(script("s", schema.After, l.writes("s")))
		l.source.Exec("INSERT INTO item VALUES (2, 'b')")
		paths := l.export()
		l.target.Unchanged(func() { l.refused(paths, report.Untrusted, report.ScriptNotAllowed) })

		l.east.Configure(testsite.Accept + "site_column = 'name'")
		l.target.Unchanged(func() {
			_, err := l.try(paths, allowScripts)
			testsite.WantFault(t, err, report.Untrusted, report.ScriptConfined)
		})

		l.east.Configure(testsite.Accept)
		_, err := l.try(paths, allowScripts)
		testkit.Must(t, err)
		l.east.MustImport(l.export(full)...) // what has run needs no permission
		l.wantDiary("s2")
	})
}

func TestPlanFollowsTheScriptsBeforeIt(t *testing.T) {
	onEach(t, func(t *testing.T, l *link) {
		const rename = "ALTER TABLE item RENAME COLUMN name TO title"
		l.source.Exec(rename, "INSERT INTO item VALUES (2, 'b')")
		l.feed(script("rename", schema.Before, rename), script("index", schema.After, "CREATE INDEX by_title ON item (title);\n"+l.writes("s")))
		paths := l.export()
		l.target.Unchanged(func() {
			file, err := l.try(paths, dryRun)
			testkit.Must(t, err)
			if listed := strings.Join(file.SQL, "\n"); !strings.Contains(listed, rename) || !strings.Contains(listed, "by_title") {
				t.Errorf("the dry run lists only:\n%s", listed)
			}
		})
		l.east.MustImport(paths...)
		l.target.Want("item", "1|a", "2|b")
		l.wantDiary("s2")
	})
}

func TestFailedScriptIsResumed(t *testing.T) {
	for _, when := range []schema.When{schema.Before, schema.After} {
		t.Run(string(when), func(t *testing.T) {
			onEach(t, func(t *testing.T, l *link) {
				l.source.Exec("INSERT INTO item VALUES (2, 'b')")
				l.feed(script("one", when, l.writes("one")), script("two", when, l.writes("a")+
					"; CREATE TABLE made (id int); UPDATE item SET name = 'z' WHERE id = 2;"+l.writes("b")+"; INSERT INTO absent VALUES (1); CREATE TABLE last (id int)"))
				paths := l.export()
				fail := func() { l.refused(paths, report.Refused, report.ScriptFailed) }
				if l.commitsDDL() {
					fail()
				}
				l.target.Unchanged(fail)

				l.target.Exec("CREATE TABLE absent (id int)")
				if outcome := l.east.MustImport(paths...)[0].Outcome; outcome != report.Applied {
					t.Fatalf("the bundle was %s", outcome)
				}
				l.wantDiary(map[schema.When]string{schema.Before: "one1 a1 b1", schema.After: "one2 a2 b2"}[when])
				l.target.Want("item", "1|a", map[schema.When]string{schema.Before: "2|b", schema.After: "2|z"}[when])
				l.target.Want("last")
				l.source.Exec("INSERT INTO item VALUES (3, 'c')")
				l.send()
			})
		})
	}
}

func TestScriptWithoutDDLSharesTheFateOfTheRows(t *testing.T) {
	onEach(t, func(t *testing.T, l *link) {
		l.source.Exec("INSERT INTO item VALUES (2, 'b')")
		l.feed(script("one", schema.Before, l.writes("one")), script("two", schema.After, l.writes("two")+"; DELETE FROM absent"))
		paths := l.export()
		l.target.Unchanged(func() { l.refused(paths, report.Refused, report.ScriptFailed) })
	})
}

func TestWrongScriptIsSkippedOrWithdrawn(t *testing.T) {
	onEach(t, func(t *testing.T, l *link) {
		const wrong, alsoWrong = "DELETE FROM absent", "DELETE FROM diary; COMMIT"
		l.feed(script("s", schema.Before, wrong))
		_, err := l.try(l.export(), func(o *site.ImportOptions) { o.SkipScripts = []string{id("s", wrong)} })
		testkit.Must(t, err)

		l.feed(script("s", schema.Before, alsoWrong))
		if fault := l.refused(l.export(), report.Refused, report.ScriptFailed); !strings.Contains(fault.Error(), id("s", alsoWrong)) {
			t.Errorf("the message lacks the version: %s", fault.Error())
		}
		l.feed(fmt.Sprintf("withdrawn_scripts = [%q]\n", id("s", alsoWrong)), script("s", schema.Before, l.writes("right")))
		l.east.MustImport(l.export(full)...)
		l.wantDiary("right1")
	})
}

func TestVariants(t *testing.T) {
	onEach(t, func(t *testing.T, l *link) {
		own := "engine = '" + l.target.Engine.Name + "'\n"
		foreign := script("s", schema.After, "nonsense") + "engine = 'oracle'\n"
		l.feed(foreign)
		testsite.WantNote(t, l.send(), report.NoVariant)

		l.feed(foreign, script("s", schema.After, l.writes("general")))
		l.send()
		l.feed(foreign, script("s", schema.After, l.writes("general")), script("s", schema.After, l.writes("own")), own)
		l.send()
		l.feed(script("s", schema.After, l.writes("changed")), script("s", schema.After, l.writes("own")), own)
		l.send()
		l.wantDiary("general1 own1")
	})
}

func TestScriptFromAFile(t *testing.T) {
	t.Parallel()
	l := newLink(t, testdb.SQLite, testdb.SQLite)
	l.feed("[[feeds.main.scripts]]\nname = 's'\nwhen = 'after'\nfile = 's.sql'")
	_, err := l.hq.Export(t.Context(), site.ExportOptions{})
	testsite.WantFault(t, err, report.Usage, report.BadSetting)

	path := filepath.Join(l.hq.Dir, "s.sql")
	testkit.Must(t, os.WriteFile(path, []byte("-- 年终\n"+l.writes("s")+"\n"), 0o600))
	l.send()
	testkit.Must(t, os.WriteFile(path, []byte("\ufeff-- 年终\r\n"+l.writes("s")+"\r\n\r\n"), 0o600))
	if l.export() != nil {
		t.Error("saving the file in Notepad made a new version")
	}
	l.wantDiary("s1")
}

func TestScriptLeavesNoSettingsBehind(t *testing.T) {
	t.Parallel()
	for e, sql := range map[*testdb.Engine]string{
		testdb.Postgres: "SET search_path = ''; SET TimeZone = 'Asia/Shanghai'; SET client_encoding = 'LATIN1'",
		testdb.MariaDB:  "SET time_zone = '+08:00'; SET NAMES latin1; CREATE TABLE made (id int)",
	} {
		l := newLink(t, e, e)
		l.feed(script("s", schema.Before, sql))
		l.source.Exec("CREATE TABLE 账 (id int PRIMARY KEY, seen timestamp)", "INSERT INTO 账 VALUES (1, '2026-12-31 23:00:00')")
		l.send()
		l.target.Want("账", l.source.Rows("账")...)
	}
}

func TestScriptBesideANewEnumValueOnPostgres(t *testing.T) {
	t.Parallel()
	l := newLink(t, testdb.Postgres, testdb.Postgres)
	l.source.Exec("CREATE TYPE state AS ENUM ('open'); CREATE TABLE period (id int PRIMARY KEY, state state)")
	l.send()
	l.source.Exec("ALTER TYPE state ADD VALUE 'closed'", "INSERT INTO period VALUES (1, 'closed')")
	l.feed(script("s", schema.Before, l.writes("s")))
	l.send()
	l.target.Want("period", "1|closed")
	l.wantDiary("s1")
}

func TestRoutinesOnMariaDB(t *testing.T) {
	t.Parallel()
	l := newLink(t, testdb.MariaDB, testdb.MariaDB)
	l.feed(script("routines", schema.After, `CREATE PROCEDURE say(word text) BEGIN
  IF word <> '' THEN UPDATE diary SET line = CONCAT(line, CASE word WHEN 'a' THEN 'it\'s;' ELSE word END); END IF;
  CASE WHEN word = 'b' THEN BEGIN END; ELSE DO IF(1, 2, 3); END CASE;
END;
DELIMITER $$
CREATE PROCEDURE twice() BEGIN CALL say('a'); CALL say('b'); END$$
DELIMITER ;
# it's a comment;
SET @sql = 'CALL twice()'; PREPARE p FROM @sql;
CREATE INDEX x ON absent (id);
EXECUTE p`))
	paths := l.export()
	l.refused(paths, report.Refused, report.ScriptFailed)
	l.target.Exec("CREATE TABLE absent (id int)")
	l.east.MustImport(paths...)
	l.wantDiary("it's;b")
}
