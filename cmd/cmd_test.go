package cmd_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/synch4go/synch/cmd"
	"github.com/synch4go/synch/internal/testdb"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"synch": func() { os.Exit(cmd.Main(nil)) }})
}

// TestStories runs testdata/*.txtar. Beside testscript's own commands, a story has synch and those below.
// A DB is the path of a SQLite file, or the URL that the database command gave.
func TestStories(t *testing.T) { tell(t, "testdata", "") }

// TestStoriesOnEachEngine runs testdata/engines/*.txtar with each engine's name in $ENGINE.
func TestStoriesOnEachEngine(t *testing.T) {
	t.Parallel()
	testdb.Each(t, func(t *testing.T, e *testdb.Engine) { tell(t, "testdata/engines", e.Name) })
}

func tell(t *testing.T, dir, engine string) {
	t.Helper()
	testscript.Run(t, testscript.Params{
		Dir: dir, RequireUniqueNames: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("ENGINE", engine)
			env.Setenv("LANG", "C") // or Windows would choose the language
			env.Values[storyKey{}] = &story{env.T().(testing.TB), map[string]*testdb.DB{}}
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits":    command("CODE PROGRAM ARGUMENT…", exits),
			"database": command("VARIABLE ENGINE", database),
			"sql":      command("DB STATEMENT", runSQL),
			"dump":     command("DB", dump),
			"pair":     command("DB DB", pair),
			"append":   command("FILE FROM", appendFile),
			"block":    command("PAGE TEXT", block),
			"follow":   command("PAGE…", follow),
			"json":     command("PATH VALUE", wantJSON),
			"flip":     command("FILE OFFSET", flip),
			"cut":      command("FILE BYTES", cut),
			"reseal":   command("FILE IDENTITY OLD NEW", reseal),
			"lock":     command("FILE", lock),
		},
	})
}

type storyKey struct{}

type story struct {
	t         testing.TB
	databases map[string]*testdb.DB
}

func command(usage string, run func(*testscript.TestScript, []string)) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		named := len(strings.Fields(usage))
		if negated || len(args) < named || len(args) > named && !strings.HasSuffix(usage, "…") {
			ts.Fatalf("this command takes %s, and no !", usage)
		}
		run(ts, args)
	}
}

func number(ts *testscript.TestScript, text string) int {
	n, err := strconv.Atoi(text)
	ts.Check(err)
	return n
}

func printLines(ts *testscript.TestScript, lines []string) {
	out := ts.Stdout() // which also clears the last command's output
	for _, line := range lines {
		_, err := fmt.Fprintln(out, line)
		ts.Check(err)
	}
}

// exits runs a program that must end with just this code.
func exits(ts *testscript.TestScript, args []string) {
	code, err := 0, ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code, err = exit.ExitCode(), nil
	}
	if ts.Check(err); code != number(ts, args[0]) {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// database makes an empty database, and puts its URL in a variable. With no server, it skips the story.
func database(ts *testscript.TestScript, args []string) {
	engine := map[string]*testdb.Engine{"postgres": testdb.Postgres, "mariadb": testdb.MariaDB, "mysql": testdb.MySQL, "sqlite": testdb.SQLite}[args[1]]
	if engine == nil {
		ts.Fatalf("there is no engine %s", args[1])
	}
	s := ts.Value(storyKey{}).(*story)
	db := engine.New(s.t)
	s.databases[db.URL] = db
	ts.Setenv(args[0], db.URL)
}

func open(ts *testscript.TestScript, name string) *testdb.DB {
	s := ts.Value(storyKey{}).(*story)
	if db := s.databases[name]; db != nil {
		return db
	}
	ts.Check(os.MkdirAll(filepath.Dir(ts.MkAbs(name)), 0o755))
	return testdb.SQLiteFile(s.t, ts.MkAbs(name))
}

// runSQL prints the rows of a SELECT, or runs other statements: those given, or those in a .sql file.
func runSQL(ts *testscript.TestScript, args []string) {
	switch db, sql := open(ts, args[0]), args[1]; {
	case strings.HasPrefix(sql, "SELECT"):
		printLines(ts, db.Query(sql))
	case strings.HasSuffix(sql, ".sql"):
		db.Exec(ts.ReadFile(sql))
	default:
		db.Exec(sql)
	}
}

// dump prints every definition and row, the ledger's too.
func dump(ts *testscript.TestScript, args []string) { printLines(ts, open(ts, args[0]).Dump()) }

// pair makes the sites hq and east on two databases. Each synch.toml ends in the section by which hq's feed budget sends everything to east.
func pair(ts *testscript.TestScript, args []string) {
	for i, name := range []string{"hq", "east"} {
		ts.Check(ts.Exec("synch", "-C", name, "init", "--site", name, "--db", open(ts, args[i]).URL))
	}
	ts.Check(ts.Exec("synch", "-C", "hq", "trust", "east/east.card"))
	ts.Check(ts.Exec("synch", "-C", "east", "trust", "hq/hq.card"))
	write(ts, "hq/synch.toml", ts.ReadFile("hq/synch.toml")+"[feeds.budget]\nto = ['east']\ntables = ['*']\n")
	write(ts, "east/synch.toml", ts.ReadFile("east/synch.toml")+"[accept.hq]\ntables = ['*']\n")
}

func write(ts *testscript.TestScript, file, content string) {
	ts.Check(os.WriteFile(ts.MkAbs(file), []byte(content), 0o600))
}

// appendFile adds one file, or stdout, to the end of another.
func appendFile(ts *testscript.TestScript, args []string) {
	write(ts, args[0], ts.ReadFile(args[0])+ts.ReadFile(args[1]))
}

// wantJSON checks that stdout is one JSON document, with a value at a path such as files.0.outcome.
func wantJSON(ts *testscript.TestScript, args []string) {
	var value any
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &value))
	for step := range strings.SplitSeq(args[0], ".") {
		object, _ := value.(map[string]any)
		if list, ok := value.([]any); ok && number(ts, step) < len(list) {
			value = list[number(ts, step)]
		} else {
			value = object[step]
		}
	}
	if got := fmt.Sprint(value); got != args[1] {
		ts.Fatalf("%s is %s, want %s", args[0], got, args[1])
	}
}
