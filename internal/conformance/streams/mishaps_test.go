package streams

import (
	"bytes"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/internal/testkit"
	"github.com/synch4go/synch/internal/testsite"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/site"
)

// troubles is what an application can do to a run on an engine.
type troubles struct {
	// lockTable keeps item even from readers, until unlock. Slow is a condition that takes a minute or more.
	lockTable, unlock, slow string
	// busy counts the statements that the server has been running for a while.
	busy string
}

var troublesOn = map[*testdb.Engine]troubles{
	testdb.Postgres: {"BEGIN; LOCK item", "ROLLBACK", "pg_sleep(60) IS NOT NULL",
		`SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'synch'
AND state = 'active' AND wait_event_type IN ('Lock', 'Timeout')`},
	testdb.MariaDB: {"LOCK TABLES item WRITE", "UNLOCK TABLES", "BENCHMARK(300000000, MD5('x')) = 0",
		`SELECT count(*) FROM information_schema.processlist WHERE db = DATABASE() AND user = db AND command <> 'Sleep' AND time_ms > 200
AND (info LIKE '%BENCHMARK%' OR state LIKE '%lock%' OR info REGEXP '(UPDATE|INSERT INTO) .?(item|gate)')`},
	testdb.SQLite: {"BEGIN EXCLUSIVE", "ROLLBACK", "(WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r) SELECT count(*) FROM r) > 0", ""},
}

var (
	allEngines = []*testdb.Engine{testdb.Postgres, testdb.MariaDB, testdb.SQLite}
	servers    = allEngines[:2]
	commands   = []string{"export", "import", "load"}
)

// errand is a command that is about to change v in every row of east's item, or to export that change.
type errand struct {
	*link
	troubles
	command string
	// at is where it runs.
	at       *node
	stick    string
	old, new []string
}

func newErrand(t *testing.T, e *testdb.Engine, command string, rows int) *errand {
	l := newLink(t, e, e)
	r := &errand{link: l, troubles: troublesOn[e], command: command, at: l.east, stick: t.TempDir()}
	l.send(insertItems(4, rows), "CREATE TABLE ahead (id integer PRIMARY KEY)")
	l.east.db.Exec("CREATE TABLE gate (id integer PRIMARY KEY, v integer)", "INSERT INTO gate VALUES (1, 0)")
	l.exec("UPDATE item SET v = id", "INSERT INTO ahead VALUES (1)")
	if command == "export" {
		r.at = l.hq
	}
	r.prepare()
	r.configure("", "")
	return r
}

// prepare makes the command's input of hq's rows.
func (r *errand) prepare() {
	r.old, r.new = r.east.items(), r.hq.items()
	switch r.command {
	case "import":
		r.hq.MustExport(site.ExportOptions{Out: r.stick})
	case "load":
		testkit.Must(r.t, os.WriteFile(filepath.Join(r.east.Dir, "items.csv"), []byte("id,v\n"+strings.ReplaceAll(strings.Join(r.new, "\n"), "|", ",")), 0o600))
	}
}

// configure adds settings for the site, and for the command's work on item.
func (r *errand) configure(top, item string) {
	r.at.Configure(top + "\n" + map[string]string{"export": testsite.Feed + forItem, "import": testsite.Accept + "[accept.hq.table.item]\n",
		"load": "[sources.items]\nkind = 'file'\npath = 'items.csv'\ninto = 'item'\nbatch = 100000\n"}[r.command] + item)
}

func (r *errand) args() []string {
	return map[string][]string{"export": {"export", "--out", r.stick}, "import": {"import", r.stick}, "load": {"load", "items"}}[r.command]
}

func (r *errand) run() (*report.Run, error) {
	switch ctx := r.t.Context(); r.command {
	case "export":
		return r.hq.Export(ctx, site.ExportOptions{Out: r.stick})
	case "import":
		return r.east.TryImport(r.stick)
	default:
		return r.east.Load(ctx, site.LoadOptions{Source: "items"})
	}
}

// stuck runs the command in the background, up to where it waits for the server.
func (r *errand) stuck() (wait func() (*report.Run, error)) {
	r.t.Helper()
	wait = sync.OnceValues(r.run)
	var ended atomic.Bool
	go func() { _, _ = wait(); ended.Store(true) }()
	testkit.Eventually(r.t, "the server is busy", 30*time.Second, func() bool { return ended.Load() || r.serverIsBusy() })
	if ended.Load() {
		_, err := wait()
		r.t.Fatalf("the run did not wait: %v", err)
	}
	return wait
}

// recovers checks that the target is wholly old or wholly new, and that the same command then succeeds and leaves nothing behind.
func (r *errand) recovers() {
	r.t.Helper()
	if got := r.east.items(); !slices.Equal(got, r.old) && !slices.Equal(got, r.new) {
		r.t.Fatalf("the target is neither old nor new: %.300s", fmt.Sprint(got))
	}
	_, err := r.run()
	testkit.Must(r.t, err)
	if r.command == "export" {
		r.east.MustImport(r.stick)
	}
	r.east.wantItems(r.new...)
	r.tidy()
}

func (r *errand) tidy() {
	r.t.Helper()
	for _, dir := range []string{r.stick, r.at.Dir} {
		testkit.Must(r.t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && (strings.HasSuffix(path, ".partial") || strings.HasPrefix(entry.Name(), "synch-")) {
				r.t.Errorf("%s was left behind", path)
			}
			return err
		}))
	}
}

// application runs statements on a connection of its own, and returns what runs more.
func (r *errand) application(statements ...string) (more func(...string)) {
	conn, err := r.at.db.SQL.Conn(r.t.Context())
	testkit.Must(r.t, err)
	r.t.Cleanup(func() { _ = conn.Raw(func(any) error { return driver.ErrBadConn }) }) // which hangs up
	more = func(statements ...string) {
		r.t.Helper()
		for _, statement := range statements {
			_, err := conn.ExecContext(r.t.Context(), statement)
			testkit.Must(r.t, err)
		}
	}
	more(statements...)
	return more
}

func (r *errand) serverIsBusy() bool {
	var n int
	testkit.Must(r.t, r.at.db.Admin.QueryRow(r.busy).Scan(&n))
	return n > 0
}

// eachErrand runs all its subtests at once, since they mostly wait. Unless it is a soak, each command has one of the engines.
func eachErrand(t *testing.T, engines []*testdb.Engine, commands []string, test func(t *testing.T, r *errand)) {
	var all sync.WaitGroup
	for i, e := range engines {
		for j, command := range commands {
			if testkit.Soak || i%len(commands) == j%len(engines) {
				all.Go(func() { t.Run(e.Name+"/"+command, func(t *testing.T) { test(t, newErrand(t, e, command, 50)) }) })
			}
		}
	}
	all.Wait()
}

func TestLockWaitIsBounded(t *testing.T) {
	t.Parallel()
	waits := func(t *testing.T, r *errand, lock []string, unlock string) {
		r.configure("lock_wait = '1s'", "")
		application, start := r.application(lock...), time.Now()
		_, err := r.run()
		if took := time.Since(start); took < time.Second || took > 20*time.Second {
			t.Errorf("it waited for %s", took)
		}
		if r.at.db.Engine == testdb.SQLite {
			testsite.WantFault(t, err, report.Failure, report.DatabaseLocked, "data.db")
		} else {
			testsite.WantFault(t, err, report.Failure, report.LockHeld, "a lock on item for")
		}
		application(unlock)
		r.east.wantItems(r.old...)
		r.recovers()
	}
	t.Run("table", func(t *testing.T) {
		eachErrand(t, allEngines, commands, func(t *testing.T, r *errand) { waits(t, r, []string{r.lockTable}, r.unlock) })
	})
	t.Run("row", func(t *testing.T) {
		eachErrand(t, allEngines, commands[1:], func(t *testing.T, r *errand) {
			waits(t, r, []string{"BEGIN", "UPDATE item SET v = -1 WHERE id = 7"}, "ROLLBACK")
		})
	})
	t.Run("reader", func(t *testing.T) {
		waits(t, newErrand(t, testdb.SQLite, "import", 50), []string{"BEGIN", "SELECT count(*) FROM item"}, "ROLLBACK")
	})
}

// interrupt presses Ctrl-C once the command is stuck.
func (r *errand) interrupt() {
	var output bytes.Buffer
	process, temporary := r.at.Command(r.args()...), r.t.TempDir()
	process.Stdout, process.Stderr, process.Env = &output, &output, append(process.Env, "TMPDIR="+temporary)
	lock := filepath.Join(r.at.Dir, "synch.lock")
	testkit.Must(r.t, os.RemoveAll(lock))
	testkit.Must(r.t, process.Start())
	if r.busy != "" {
		testkit.Eventually(r.t, "the server is busy", 30*time.Second, r.serverIsBusy)
	} else {
		testkit.Eventually(r.t, "the run begins", 30*time.Second, func() bool { _, err := os.Stat(lock); return err == nil })
		time.Sleep(400 * time.Millisecond)
	}
	start := time.Now()
	testkit.Must(r.t, process.Process.Signal(os.Interrupt))
	_ = process.Wait() // its exit code is checked below
	if took := time.Since(start); took > 5*time.Second {
		r.t.Errorf("it took %s to stop", took)
	}
	r.t.Logf("stopped in %s", time.Since(start))
	testkit.Says(r.t, output.String(), "The run was stopped.")
	testkit.Equal(r.t, "the exit code", process.ProcessState.ExitCode(), 1)
	testkit.Eventually(r.t, "the server stops", 5*time.Second, func() bool { return r.busy == "" || !r.serverIsBusy() })
	left, err := os.ReadDir(temporary)
	testkit.Must(r.t, err)
	testkit.Equal(r.t, "temporary files", len(left), 0)
	r.tidy()
}

func TestInterrupt(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows cannot send Ctrl-C to one process")
	}
	t.Parallel()
	t.Run("lock", func(t *testing.T) {
		eachErrand(t, allEngines, commands, func(_ *testing.T, r *errand) {
			application := r.application(r.lockTable)
			r.interrupt()
			application(r.unlock)
			r.east.wantItems(r.old...)
			r.recovers()
		})
	})
	t.Run("statement", func(t *testing.T) {
		eachErrand(t, allEngines, []string{"load", "export", "import"}, func(_ *testing.T, r *errand) {
			if r.command == "export" {
				r.configure("", `where = "`+r.slow+`"`)
			} else {
				r.configure("", `after_merge = "UPDATE gate SET v = 1 WHERE `+r.slow+`"`)
			}
			r.interrupt()
			r.east.wantItems(r.old...)
			r.configure("", "")
			r.recovers()
		})
	})
	t.Run("commit", func(t *testing.T) {
		r := newErrand(t, testdb.SQLite, "import", 50)
		application := r.application("BEGIN", "SELECT count(*) FROM item")
		r.interrupt()
		application("ROLLBACK")
		r.east.wantItems(r.old...)
		r.recovers()
	})
}

func TestDeadlockIsRetried(t *testing.T) {
	t.Parallel()
	eachErrand(t, servers, commands[1:], func(t *testing.T, r *errand) {
		r.configure("", "before_merge = 'UPDATE gate SET v = v + 1 WHERE id = 1'")
		// MariaDB undoes the transaction that has written less.
		application := r.application("BEGIN", "UPDATE item SET v = -1 WHERE id = 7", insertItems(1000, 3000))
		wait := r.stuck()
		application("UPDATE gate SET v = 100 WHERE id = 1", "ROLLBACK")
		run, err := wait()
		testkit.Must(t, err)
		testsite.WantNote(t, run.Files[0], report.Retried, "on item")
		testkit.Equal(t, "rows updated", run.Files[0].Tables[len(run.Files[0].Tables)-1].Updated, 50)
		r.east.wantItems(r.new...)
		r.east.db.Want("gate", "1|1")
	})
}

func TestRetriesEnd(t *testing.T) {
	t.Parallel()
	r := newErrand(t, testdb.Postgres, "import", 5)
	r.east.db.Exec(`CREATE FUNCTION clash() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE serialization_failure; END';
CREATE TRIGGER clash BEFORE UPDATE ON item EXECUTE FUNCTION clash()`)
	run, err := r.run()
	testsite.WantFault(t, err, report.Failure, report.Deadlock, "on item")
	testkit.Equal(t, "retries", len(run.Files[0].Notes), 3)
	r.east.db.Exec("DROP TRIGGER clash ON item")
	r.recovers()
}

func TestLostSnapshotRestartsTheExport(t *testing.T) {
	t.Parallel()
	r := newErrand(t, testdb.Postgres, "export", 5)
	// The first read fails as when the server has cleaned up its rows.
	r.exec(`CREATE FUNCTION lost() RETURNS bool LANGUAGE plpgsql AS
'BEGIN IF NOT EXISTS (SELECT FROM ahead WHERE id = 2) THEN PERFORM pg_advisory_xact_lock(1); RAISE snapshot_too_old; END IF; RETURN true; END'`)
	r.configure("", "where = 'lost()'")
	application := r.application("BEGIN", "SELECT pg_advisory_xact_lock(1)", "INSERT INTO ahead VALUES (2)")
	wait := r.stuck()
	application("COMMIT")
	run, err := wait()
	testkit.Must(t, err)
	testkit.Equal(t, "files", len(run.Files), 1)
	testsite.WantNote(t, run.Files[0], report.Restarted, "while item was read")
	r.recovers()
	r.same("ahead")
}

func TestTransfersStayBalanced(t *testing.T) {
	eachWay(t, func(t *testing.T, l *link, _ string) {
		const accounts = 40
		rounds := 3
		if testkit.Soak {
			rounds = 30
		}
		l.send(insertItems(4, accounts), "CREATE TABLE ahead (id integer PRIMARY KEY, v integer)", "INSERT INTO ahead VALUES (1, 0)")
		ctx, stop := context.WithCancel(t.Context())
		var bank errgroup.Group
		var made atomic.Int64
		defer func() { stop(); testkit.Must(t, bank.Wait()) }()
		bank.Go(func() (err error) {
			for ; err == nil && ctx.Err() == nil; time.Sleep(2 * time.Millisecond) {
				err = transfer(l.hq.db.SQL, 1+rand.N(accounts), 1+rand.N(accounts), 1+rand.N(100))
				made.Add(1)
			}
			return err
		})
		for round := range rounds {
			before := made.Load()
			testkit.Eventually(t, "a transfer", 30*time.Second, func() bool { return made.Load() > before+1 })
			// Each pause lets transfers commit between the reads of one export.
			pause := func(string, int64, int64) { time.Sleep(5 * time.Millisecond) }
			l.east.take(l.export(exportOptions{Full: round%3 == 2, Progress: pause}), report.Applied)
			testkit.Equal(t, "the total", l.east.db.Query("SELECT (SELECT sum(v) FROM item) + (SELECT sum(v) FROM ahead)")[0], "0")
		}
	})
}

// transfer moves money between two accounts, and a fee to another table.
func transfer(db *sql.DB, from, to, amount int) error {
	tx, err := db.Begin()
	if err != nil {
		return err
	}
	book := "UPDATE item SET v = v + %d, stamp = '" + time.Now().UTC().Format(time.DateTime) + "' WHERE id = %d"
	for _, statement := range []string{fmt.Sprintf(book, -amount-1, from), "UPDATE ahead SET v = v + 1", fmt.Sprintf(book, amount, to)} {
		if _, err := tx.Exec(statement); err != nil {
			return errors.Join(err, tx.Rollback())
		}
	}
	return tx.Commit()
}
