package streams

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/synch4go/synch/bundle"
	"github.com/synch4go/synch/internal/media"
	"github.com/synch4go/synch/internal/state"
	"github.com/synch4go/synch/internal/testkit"
	"github.com/synch4go/synch/internal/testsite"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/site"
)

// runs runs synch in a process of its own, and returns how long that took.
func (n *node) runs(args ...string) time.Duration {
	n.t.Helper()
	start := time.Now()
	if output, err := n.Command(args...).CombinedOutput(); err != nil {
		n.t.Fatalf("synch %v: %v\n%s", args, err, output)
	}
	return time.Since(start)
}

// kill starts synch and kills it after a while. It reports whether that cut the run short.
func (n *node) kill(after time.Duration, args ...string) bool {
	n.t.Helper()
	c := n.Command(args...)
	testkit.Must(n.t, c.Start())
	timer := time.AfterFunc(after, func() { _ = c.Process.Kill() }) // it may have ended by itself
	err := c.Wait()
	if timer.Stop() {
		testkit.Must(n.t, err)
	}
	return err != nil
}

func TestKill(t *testing.T) {
	eachLink(t, func(t *testing.T, l *link) {
		rounds, seed := 8, rand.Uint64()
		if testkit.Soak {
			rounds = 100
		}
		random, stick := rand.New(rand.NewPCG(seed, 0)), t.TempDir()
		export, imports := []string{"export", "--out", stick}, []string{"import", stick}
		l.exec(insertItems(4, 4000))
		exportTime, importTime := l.hq.runs(export...), l.east.runs(imports...)
		moment := func(of time.Duration) time.Duration { return time.Duration(random.Int64N(int64(of))) }
		killed := 0
		for round := range rounds {
			before := l.east.items()
			l.exec(fmt.Sprintf("UPDATE item SET v = v + 1 WHERE mod(id, 3) = %d", round%3), fmt.Sprintf("DELETE FROM item WHERE id = %d", round+1), insertItems(5000+round, 5000+round))
			if l.hq.kill(moment(exportTime), export...) {
				killed++
			}
			exportTime = max(l.hq.runs(export...), exportTime*9/10)
			if l.east.kill(moment(importTime), imports...) {
				killed++
			}
			if got := l.east.items(); !slices.Equal(got, before) && !slices.Equal(got, l.hq.items()) {
				t.Fatalf("with seed %d, a killed import left part of a bundle", seed)
			}
			importTime = max(l.east.runs(imports...), importTime*9/10)
			l.same()
			left, err := os.ReadDir(stick)
			testkit.Must(t, err)
			for _, file := range left {
				testkit.Equal(t, "the extension of "+file.Name(), filepath.Ext(strings.TrimSuffix(file.Name(), ".sha256")), ".age")
				testkit.Must(t, os.Remove(filepath.Join(stick, file.Name())))
			}
		}
		if t.Logf("seed %d: %d of %d runs were cut short", seed, killed, 2*rounds); killed == 0 {
			t.Fatal("no run was cut short")
		}
		l.hq.MustImport(filepath.Join(l.east.Dir, "outbox"))
		testkit.Equal(t, "bundles behind", l.hq.status().Sending[0].Behind, 0)
		files, err := filepath.Glob(filepath.Join(l.hq.stateDir(), "main.rows.*"))
		testkit.Must(t, err)
		testkit.Equal(t, "fingerprint files", len(files), 1)
	})
}

// unpublish puts the site back to the moment between the commit of a bundle and its naming.
func (n *node) unpublish(file report.File) (draft string) {
	draft = filepath.Join(filepath.Dir(file.Path), ".hq.main.1.partial")
	testkit.Must(n.t, os.Rename(file.Path, draft))
	store, err := state.Open(n.t.Context(), n.stateDir())
	testkit.Must(n.t, err)
	stream, err := store.Stream(n.t.Context(), bundle.Stream{Sender: file.Sender, Feed: file.Feed, Receiver: file.Receiver})
	testkit.Must(n.t, err)
	stream.Unpublished = &state.Unpublished{Moves: media.Moves{{Draft: draft, Path: file.Path}, {Draft: draft + ".gone", Path: file.Paths[1]}}, Base: file.Base}
	testkit.Must(n.t, store.SaveStreams(n.t.Context(), stream))
	testkit.Must(n.t, store.Close())
	return draft
}

func TestPublishCutShort(t *testing.T) {
	eachLink(t, func(t *testing.T, l *link) {
		l.send()
		for _, lose := range []bool{false, true} {
			file := l.change(bump)
			draft := l.hq.unpublish(file)
			if lose {
				testkit.Must(t, os.Remove(draft))
			}
			paths := l.hq.MustExport(site.ExportOptions{Out: filepath.Dir(file.Path)})
			testkit.Equal(t, "bundles", len(paths), 1)
			testkit.Equal(t, "the same bundle", paths[0] == file.Path, !lose)
			l.east.take(report.File{Path: paths[0]}, report.Applied)
			l.same()
			l.quiet()
		}
	})
}

// during returns a Progress that does work once, in the middle of a run, and a check that it did.
func during(t *testing.T, work func()) (progress report.Progress, check func()) {
	var once sync.Once
	return func(string, int64, int64) { once.Do(work) }, func() { once.Do(func() { t.Fatal("the run reported no progress") }) }
}

func TestLocks(t *testing.T) {
	eachLink(t, func(t *testing.T, l *link) {
		l.hq.Configure(testsite.Feed + "[feeds.second]\nto = ['east']\ntables = ['item']")
		export := func(feed string, options exportOptions) (*report.Run, error) {
			options.Feeds = []string{feed}
			return l.hq.Export(t.Context(), options)
		}
		var sameFeed, otherFeed, sameStream error
		process, status := l.hq.Command("export", "second"), l.hq.Command("status")
		progress, check := during(t, func() {
			_, sameFeed = export("main", exportOptions{})
			_, otherFeed = export("second", exportOptions{})
			_, _ = process.Run(), status.Run() // their exit codes are checked below
		})
		run, err := export("main", exportOptions{Progress: progress})
		testkit.Must(t, err)
		check()
		testsite.WantFault(t, sameFeed, report.Busy, report.Locked, "feed main")
		testkit.Must(t, otherFeed)
		testkit.Equal(t, "a second process's exit code", process.ProcessState.ExitCode(), 7)
		testkit.Equal(t, "the exit code of status", status.ProcessState.ExitCode(), 0)
		l.hq.runs("export")

		file := run.Files[0]
		process = l.east.Command("import", file.Path)
		progress, check = during(t, func() {
			_, sameStream = l.east.TryImport(file.Path)
			_ = process.Run() // its exit code is checked below
		})
		l.east.takeWith(importOptions{Progress: progress}, file, report.Applied)
		check()
		testsite.WantFault(t, sameStream, report.Busy, report.Locked, "hq/main")
		testkit.Equal(t, "a second process's exit code", process.ProcessState.ExitCode(), 7)
		l.same()
	})
}

func TestStatusAndHistory(t *testing.T) {
	eachLink(t, func(t *testing.T, l *link) {
		start := time.Now()
		stands := func(exported, confirmed, behind int64) site.Sending {
			t.Helper()
			s := l.hq.status().Sending[0]
			testkit.Equal(t, "exported, confirmed and behind", [3]int64{s.Exported, s.Confirmed, s.Behind}, [3]int64{exported, confirmed, behind})
			return s
		}
		stands(0, 0, 0)
		l.send()
		l.change(bump)
		gap := l.east.refuses(l.change("DELETE FROM item WHERE id = 2"), report.OutOfSequence, report.Gap)
		stands(3, 0, 3)
		l.hq.take(receipt(gap), report.Noted)
		s := stands(3, 1, 2)
		testkit.Equal(t, "refusal", fmt.Sprint(s.Refusal.Number, " ", s.Refusal.Faults[0].Code, " ", s.Next.Code), "3 stream.gap note.catch-up")
		testkit.Equal(t, "east's refusal", l.east.status().Receiving[0].Refusal.Number, 3)
		file := l.change()
		l.hq.take(receipt(l.east.take(file, report.Applied)), report.Noted)
		testkit.Equal(t, "refusal", stands(4, 4, 0).Refusal, nil)
		incoming := l.east.status().Receiving[0]
		testkit.Equal(t, "east's position", incoming.Position.Number, 4)
		testkit.Equal(t, "east's refusal", incoming.Refusal, nil)

		runs, err := l.east.History(t.Context(), report.Search{Limit: 2})
		testkit.Must(t, err)
		testkit.Equal(t, "runs", len(runs), 2)
		testsite.WantFault(t, runs[1].Err(), report.OutOfSequence, report.Gap, "Missing: 2")
		last := runs[0]
		if last.Command != "import" || last.User == "" || last.Started.Before(start) || last.Seconds <= 0 || last.Files[0].Path != file.Path {
			t.Fatalf("the last run is %+v", last)
		}
		counts := last.Files[0].Tables[0]
		testkit.Equal(t, "counts", fmt.Sprint(counts.Name, " ", counts.Updated, counts.Deleted), "item 1 1")
		runs, err = l.hq.History(t.Context(), report.Search{Limit: 100})
		testkit.Must(t, err)
		testkit.Equal(t, "runs at hq", len(runs), 6)
		carries(t, runs[1].Files[0], 1, 1)
	})
}
