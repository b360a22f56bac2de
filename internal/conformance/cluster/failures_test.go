//go:build unix

package cluster

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/synch4go/synch/callback"
	"github.com/synch4go/synch/internal/backstage"
	"github.com/synch4go/synch/internal/media"
	"github.com/synch4go/synch/internal/state"
	"github.com/synch4go/synch/internal/testkit"
	"github.com/synch4go/synch/internal/testsite"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/site"
)

// inRanges is enough rows for a table to be read in ranges.
const inRanges = 210_000

func TestKills(t *testing.T) {
	counties, rounds := 4, 1
	if testkit.Soak {
		counties, rounds = 300, 2
	}
	h := newHub(t, counties, inRanges).join()
	workers, kills, retried := h.workers(), 0, int64(0)
	// Ever longer pauses let a run end however slow the machine is.
	killUntil := func(ended func() bool) {
		for pause := 300 * time.Millisecond; !ended() && pause < time.Minute; pause += pause / 4 {
			time.Sleep(rand.N(pause))
			i := rand.N(len(workers))
			workers[i].kill()
			workers[i], kills = h.start("worker"), kills+1
		}
	}
	// The server is a worker too. It goes at once, so that the job's leader is among those that are killed.
	byServer := func(request string) {
		server := h.serve()
		id := h.submit(request).ID
		server.kill()
		killUntil(func() bool { return !h.job(id).Open() })
		// A job whose leader was killed too often is abandoned, and has to be started again.
		if report.Is(h.job(id).Run.Err(), report.ProcessDied) {
			server = h.serve()
			id = h.submit(request).ID
			h.succeeds(id)
			server.kill()
		}
		retried += h.succeeds(id).Attempt - 1
	}
	byCommand := func(args ...string) {
		eventually(t, args[0], func() bool {
			p := h.start(args...)
			killUntil(func() bool { return p.Process.Signal(syscall.Signal(0)) != nil })
			if code := p.wait(); code != int(report.Busy) {
				testkit.Equal(t, "the exit code of "+args[0], code, 0)
			}
			return p.wait() == 0
		})
	}
	start := time.Now()
	for round := 1; round <= rounds; round++ {
		upload := filepath.Join(h.Dir, backstage.UploadsDir, fmt.Sprint("round", round))
		for i, c := range h.counties {
			c.db.Exec(fmt.Sprintf("UPDATE report SET total = total + 1; INSERT INTO report VALUES (%d, %d)", round, i))
			c.MustExport(site.ExportOptions{Out: upload})
		}
		if h.change(); round%2 == 1 {
			byServer(`{"command": "export"}`)
			byServer(fmt.Sprintf(`{"command": "import", "upload": %q}`, filepath.Base(upload)))
		} else {
			byCommand("export")
			byCommand("import", upload)
		}
		h.deliver(round)
		testkit.Equal(t, "merges at hq", len(h.db.Query("SELECT n FROM merged")), round*counties)
		for _, c := range h.counties {
			same(t, c.db.Query("SELECT id, total FROM report ORDER BY id"), h.db.Query("SELECT id, total FROM report WHERE site = $1 ORDER BY id", c.Config.Site))
		}
	}
	t.Logf("%d sites in %v: %d kills, %d jobs begun again, %d tasks done by workers", counties, time.Since(start), kills, retried, strings.Count(h.logged(), "task done"))
}

// exportAfterSilence exports as soon as a frozen process has lost the feed.
func (h *hub) exportAfterSilence() {
	eventually(h.t, "the feed", func() bool {
		_, err := h.Export(h.t.Context(), site.ExportOptions{})
		if report.ClassOf(err) != report.Busy {
			testkit.Must(h.t, err)
		}
		return err == nil
	})
}

func TestFrozenLeader(t *testing.T) {
	h, rounds := newHub(t, 3, 20_000).join(), 2
	if testkit.Soak {
		rounds = 15
	}
	start := time.Now()
	h.exits(0, "export")
	length := time.Since(start)
	for round := range rounds {
		h.change()
		frozen := h.start("export")
		time.Sleep(rand.N(length * 2 / 3))
		frozen.signal(syscall.SIGSTOP)
		h.exportAfterSilence()
		frozen.signal(syscall.SIGCONT)
		if code := frozen.wait(); code != 0 && code != int(report.Busy) {
			t.Fatal("the frozen export ended with", frozen.ProcessState)
		}
		h.deliver(round + 2)
	}
}

func TestFrozenWorkers(t *testing.T) {
	h := newHub(t, 3, 100).join()
	h.db.Exec("INSERT INTO payment SELECT n, 'nobody', n FROM generate_series(101, " + fmt.Sprint(inRanges) + ") n; ANALYZE payment")
	workers, export := h.workers(), h.start("export")
	eventually(t, "a worker at a task", func() bool {
		holders := h.queue.Query("SELECT DISTINCT pid FROM pg_locks l JOIN pg_database d ON d.oid = l.database WHERE locktype = 'advisory' AND datname = current_database() AND EXISTS (SELECT FROM synch_hq.task)")
		return len(holders) > 1 || export.Process.Signal(syscall.Signal(0)) != nil
	})
	for _, w := range workers {
		w.signal(syscall.SIGSTOP)
	}
	testkit.Equal(t, "the export's exit code", export.wait(), 0)
	for _, w := range workers {
		w.signal(syscall.SIGCONT)
	}
	h.deliver(1)
	h.change()
	h.exits(0, "export")
	h.deliver(2)
}

const endLocks = "SELECT pg_terminate_backend(pid, 5000) FROM pg_locks l JOIN pg_database d ON d.oid = l.database WHERE locktype = 'advisory' AND datname = current_database()"

// A process may stall between any two steps, so each of those that write or remove has to notice for itself.
func TestLostLocks(t *testing.T) {
	h, ctx := newHub(t, 1, 10).join(), t.Context()
	stale, err := backstage.Of(h).State(ctx)
	testkit.Must(t, err)
	feed, err := stale.Feed(ctx, "main")
	testkit.Must(t, err)
	_, taken, err := stale.Lock(ctx, "feed main", false)
	testkit.Must(t, err)
	testkit.Equal(t, "the lock was free", taken, true)
	time.Sleep(silence * 3 / 2) // the pulse keeps it
	h.refuses(report.Busy, report.Locked, "export")

	h.queue.Exec(endLocks)
	successors := filepath.Join(stale.Dir, feed.FilePrefix()+"1")
	testkit.Must(t, os.WriteFile(successors, nil, 0o600))
	for _, err := range []error{stale.Commit(ctx, feed), stale.Sweep(ctx, feed), stale.Clear(ctx, []string{successors}), stale.FinishTask(ctx, 1, nil)} {
		testsite.WantFault(t, err, report.Busy, report.LocksLost)
	}
	testkit.Must(t, errors.Join(os.Remove(successors), stale.Close()))
	h.exits(0, "export")
	h.deliver(1)
}

func TestStalledImportSparesItsSuccessorsDraft(t *testing.T) {
	h := newHub(t, 1, 10).join()
	// With so slow a pulse, the import does not learn from that of its lost locks.
	h.Configure(fmt.Sprintf("%s[cluster]\ndatabase = '%s'\nsilence = '1h'", down, h.queue.URL))
	out := t.TempDir()
	draft, err := media.NewDraft(out, "hq.receipt.c0.up")
	testkit.Must(t, err)
	defer draft.Discard()
	var hooks callback.Registry
	hooks.AfterImport.Register(func(context.Context, *callback.Import, []report.Table) error {
		h.queue.Exec(endLocks)
		return nil
	})
	h.Hook(&hooks)
	options := site.ImportOptions{Paths: h.counties[0].MustExport(site.ExportOptions{}), Out: out}
	run, err := h.Import(t.Context(), options)
	testsite.WantFault(t, err, report.Busy, report.LocksLost)
	testkit.Equal(t, "the outcome", run.Files[0].Outcome, report.Applied)
	testkit.Equal(t, "the draft is there", media.Exists(draft.Path()), true)

	_, err = h.Import(t.Context(), options)
	testkit.Must(t, err)
	testkit.Equal(t, "the draft outlasts an import that has its locks", media.Exists(draft.Path()), false)
}

func TestLostSnapshot(t *testing.T) {
	h, offers := newHub(t, 1, 100).join(), 0
	h.db.Exec("INSERT INTO payment SELECT n, 'nobody', n FROM generate_series(101, " + fmt.Sprint(inRanges) + ") n; ANALYZE payment")
	backstage.Of(h).ShareBy(func(context.Context, backstage.Site, []int64) error {
		if offers++; offers == 1 {
			h.db.Exec("SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = current_database() AND state = 'idle in transaction'")
			h.change()
		}
		return nil
	})
	h.MustExport(site.ExportOptions{})
	testkit.Equal(t, "reads of the table", offers, 2)
	h.deliver(1)
}

func TestSchedulesAndLoads(t *testing.T) {
	const every = 3
	h := newHub(t, 1, 10).join()
	h.db.Exec("CREATE TABLE rate (id int PRIMARY KEY, rate int)")
	testkit.Must(t, os.WriteFile(filepath.Join(h.Dir, "rates.csv"), []byte("id,rate\n1,17\n"), 0o600))
	h.set(fmt.Sprintf("[sources.rates]\nkind = 'file'\npath = 'rates.csv'\ninto = 'rate'\nschedule = '@every %ds'", every))
	h.workers()
	var last int64
	for id := int64(1); id <= 2; id++ {
		eventually(t, "the schedule", func() bool { return h.job(id) != nil })
		job := h.succeeds(id)
		// A job is made a moment after its time has been read.
		if job.Attempt != 1 || job.Created.Unix()-last < every-1 {
			t.Fatalf("after one at %d, there is the job %+v", last, job)
		}
		last = job.Created.Unix()
	}
	h.db.Want("rate", h.db.Query("SELECT 1, 17")...)
}

func TestLongJob(t *testing.T) {
	if !testkit.Soak {
		t.Skip("it waits for more than River's time-outs; set SYNCH_SOAK=1")
	}
	h := newHub(t, 1, 1).join()
	h.set("table.payment.where = '(SELECT pg_sleep(70)) IS NOT NULL'")
	h.workers()
	h.serve()
	id := h.submit(`{"command": "export"}`).ID
	eventually(t, "the job's start", func() bool { return h.job(id).Status == state.Running })
	job := h.succeeds(id)
	testkit.Equal(t, "attempts", job.Attempt, 1)
	testkit.Equal(t, "it took over a minute", job.Run.Seconds > 60, true)
}
