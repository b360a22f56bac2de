package jobs

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gofrs/flock"

	"github.com/synch4go/synch/callback"
	"github.com/synch4go/synch/internal/backstage"
	"github.com/synch4go/synch/internal/state"
	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/internal/testsite"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/site"
)

// office is a desk at east with a clock of its own, and hq to send to it.
type office struct {
	*Inbox
	t              *testing.T
	hq, east       *testsite.Site
	source, target *testdb.DB
	hooks          *callback.Registry
	now            time.Time
}

func newOffice(t *testing.T) *office {
	t.Parallel()
	o := &office{t: t, source: testdb.SQLite.New(t), target: testdb.SQLite.New(t), hooks: new(callback.Registry), now: time.Date(2030, 1, 1, 0, 30, 0, 0, time.UTC)}
	o.source.Exec("CREATE TABLE item (id INTEGER PRIMARY KEY, noise BLOB)")
	o.hq, o.east = testsite.Pair(t, o.source.URL, o.target.URL)
	o.east.Hook(o.hooks)
	o.restart()
	o.pass(0)
	return o
}

func (o *office) must(err error) {
	o.t.Helper()
	if err != nil {
		o.t.Fatal(err)
	}
}

func (o *office) restart() {
	store, err := backstage.Of(o.east).State(o.t.Context())
	o.must(err)
	o.t.Cleanup(func() { o.must(store.Close()) })
	o.Inbox = &Inbox{Desk: NewDesk(o.east.Site, store, slog.New(slog.DiscardHandler))}
	o.Local()
}

// pass lets time go by in some steps, in each of which the inbox is seen to and its job is run.
func (o *office) pass(length time.Duration) {
	o.t.Helper()
	const steps = 20
	for range steps {
		o.now = o.now.Add(length / steps)
		o.must(o.Look(o.t.Context(), o.now))
		o.next(o.t.Context(), false)
		o.must(o.Look(o.t.Context(), o.now))
	}
}

// export returns the files of a bundle with one more row.
func (o *office) export(options site.ExportOptions) (paths []string) {
	o.source.Exec("INSERT INTO item (noise) VALUES (randomblob(35000))")
	run, err := o.hq.Export(o.t.Context(), options)
	o.must(err)
	for _, f := range run.Files {
		paths = append(paths, f.Paths...)
	}
	return paths
}

func (o *office) dropPart(path string, percent int) {
	content, err := os.ReadFile(path)
	o.must(err)
	o.must(os.WriteFile(filepath.Join(o.east.Dir, backstage.InboxDir, filepath.Base(path)), content[:len(content)*percent/100], 0o600))
}

func (o *office) drop(paths ...string) {
	for _, path := range paths {
		o.dropPart(path, 100)
	}
}

func (o *office) files(dir string) (paths []string) {
	paths, err := filepath.Glob(filepath.Join(o.east.Dir, dir, "*.*"))
	o.must(err)
	return paths
}

func (o *office) runs() int {
	runs, err := o.Store.History(o.t.Context(), report.Search{})
	o.must(err)
	return len(runs)
}

type tally struct{ waiting, done, refused, runs int }

func (o *office) want(want tally) {
	o.t.Helper()
	if got := (tally{len(o.files(backstage.InboxDir)), len(o.files(backstage.DoneDir)), len(o.files(backstage.RefusedDir)), o.runs()}); got != want {
		o.t.Fatalf("got %+v, want %+v", got, want)
	}
}

func (o *office) wantAllRows() {
	o.t.Helper()
	if !slices.Equal(o.source.Rows("item"), o.target.Rows("item")) {
		o.t.Fatal("the sites have different rows")
	}
}

func TestSlowCopyIsImportedOnceWhole(t *testing.T) {
	o := newOffice(t)
	path := o.export(site.ExportOptions{})[0]
	for percent := range 20 {
		o.dropPart(path, percent)
		o.pass(time.Second)
	}
	o.want(tally{waiting: 1})
	for percent := 20; percent < 50; percent++ {
		o.dropPart(path, percent)
		o.pass(4 * time.Second)
	}
	o.want(tally{waiting: 1, runs: 1})
	o.drop(path)
	o.pass(time.Minute)
	o.want(tally{done: 1, runs: 2})
	o.wantAllRows()
}

func TestVolumesAndCompanionsComeInAnyOrder(t *testing.T) {
	o := newOffice(t)
	paths := o.export(site.ExportOptions{VolumeSize: "10kB"})
	for _, path := range slices.Backward(paths[2:]) {
		o.drop(path)
		o.pass(5 * time.Minute)
	}
	o.drop(paths[0])
	o.pass(time.Minute)
	o.want(tally{waiting: len(paths) - 1})
	o.pass(72 * time.Hour)
	o.want(tally{waiting: len(paths) - 1, runs: 1})
	// The others are old by now, but this one may still be on its way.
	o.dropPart(paths[1], 50)
	o.pass(time.Minute)
	o.want(tally{waiting: len(paths), runs: 2})
	o.drop(paths[1])
	o.pass(time.Minute)
	o.want(tally{done: len(paths), runs: 3})
	o.wantAllRows()

	o.drop(paths[len(paths)-1]) // checksums that come after their bundle has gone
	o.pass(48 * time.Hour)
	o.want(tally{done: len(paths) + 1, runs: 3})
}

func TestRecoveryDataStandsInForALostVolume(t *testing.T) {
	o := newOffice(t)
	paths := o.export(site.ExportOptions{VolumeSize: "10kB", Parity: "50%"})
	o.drop(paths[1:]...)
	o.pass(time.Hour)
	o.want(tally{done: len(paths) - 1, runs: 1})
	o.wantAllRows()
}

func TestGapWaitsForItsPredecessor(t *testing.T) {
	o := newOffice(t)
	first, second, third, fourth := o.export(site.ExportOptions{}), o.export(site.ExportOptions{}), o.export(site.ExportOptions{}), o.export(site.ExportOptions{Audit: true})
	o.drop(second...)
	o.pass(30 * 24 * time.Hour)
	o.want(tally{waiting: 2, runs: 1})
	o.drop(first...)
	o.pass(time.Minute)
	o.want(tally{done: 4, runs: 3})

	o.drop(fourth[2:]...) // the audit comes before its bundle
	o.pass(time.Hour)
	o.drop(fourth[:2]...)
	o.pass(time.Hour)
	o.want(tally{waiting: 4, done: 4, runs: 5})
	o.east.MustImport(third[0]) // by hand
	o.pass(time.Minute)
	o.want(tally{done: 8, runs: 7})
	o.wantAllRows()
}

func TestPassingFailureIsRetriedLessAndLessOften(t *testing.T) {
	o := newOffice(t)
	away := filepath.Join(t.TempDir(), "not mounted")
	o.must(os.WriteFile(away, nil, 0o600))
	o.east = testsite.New(t, "west", "sqlite:"+filepath.Join(away, "west.db"))
	testsite.Trust(o.hq, o.east)
	o.hq.Configure(strings.Replace(testsite.Feed, "east", "west", 1))
	o.east.Configure(testsite.Accept)
	o.restart()
	o.pass(0)
	o.drop(o.export(site.ExportOptions{})...)
	for range 5 {
		o.pass(20 * time.Second)
	}
	o.want(tally{waiting: 2, runs: 5}) // after 2 seconds, and 5, 10, 20 and 40 more
	o.must(errors.Join(os.Remove(away), os.Mkdir(away, 0o700)))
	o.pass(2 * time.Minute)
	o.want(tally{done: 2, runs: 6})
}

func TestRefusedFilesAreSetAsideWithTheReason(t *testing.T) {
	o := newOffice(t)
	o.east.Configure("[accept.hq]\ntables = ['other']")
	paths := o.export(site.ExportOptions{})
	o.drop(paths...)
	o.pass(time.Hour)
	o.want(tally{refused: 3, runs: 1})
	reason, err := os.ReadFile(filepath.Join(o.east.Dir, backstage.RefusedDir, filepath.Base(paths[0])+".reason.txt"))
	if o.must(err); !strings.Contains(string(reason), "item") || !strings.Contains(string(reason), "move it back") {
		t.Errorf("the reason is %s", reason)
	}
	o.dropPart(paths[0], 50)
	o.pass(9 * time.Minute)
	o.want(tally{waiting: 1, refused: 3, runs: 2})
	o.pass(time.Hour)
	o.want(tally{refused: 5, runs: 3})
}

func TestRetentionCoversImportedFiles(t *testing.T) {
	o := newOffice(t)
	o.east.Configure(testsite.Accept + "[retention]\ninbox = '7d'")
	age := func(dir string) {
		for _, path := range o.files(dir) {
			o.must(os.Chtimes(path, time.Time{}, time.Now().AddDate(0, 0, -8)))
		}
	}
	for range 2 {
		o.drop(o.export(site.ExportOptions{})...)
		age(backstage.InboxDir)
		o.pass(time.Minute)
	}
	o.want(tally{done: 4, runs: 2})
	age(backstage.DoneDir)
	o.drop(o.export(site.ExportOptions{})...)
	o.pass(time.Minute)
	o.want(tally{done: 2, runs: 3})
}

func TestSchedules(t *testing.T) {
	o := newOffice(t)
	o.target.Exec("CREATE TABLE item (id INTEGER PRIMARY KEY)")
	o.must(os.WriteFile(filepath.Join(o.east.Dir, "items.csv"), []byte("id\n1\n"), 0o600))
	o.east.Configure("[feeds.up]\nto = ['hq']\ntables = ['*']\nschedule = 'TZ=UTC 0 * * * *'\n" +
		"[sources.items]\nkind = 'file'\npath = 'items.csv'\ninto = 'item'\nschedule = 'TZ=UTC 0 2 * * *'")
	after := func(length time.Duration, want ...state.Command) {
		t.Helper()
		o.now = o.now.Add(length)
		o.must(o.Fire(t.Context(), o.now))
		open, err := o.Store.OpenJobs(t.Context())
		if o.must(err); !slices.EqualFunc(open, want, func(job *state.Job, c state.Command) bool { return job.Request.Command == c && job.User == "schedule" }) {
			t.Fatalf("at %v there are %d jobs, want %v", o.now, len(open), want)
		}
	}
	work := func() {
		o.next(t.Context(), true)
		o.next(t.Context(), false)
	}
	after(0)
	after(29 * time.Minute)
	after(time.Minute, state.Export)
	after(time.Hour, state.Export, state.Load) // the last export has not ended
	work()
	after(time.Minute)
	o.target.Want("item", "1")
	o.restart()
	after(72*time.Hour, state.Load, state.Export)
	work()
	after(time.Second)
	after(-24 * time.Hour) // the clock is set back
	after(time.Hour, state.Export)
	if len(o.files(backstage.OutboxDir)) != 2 || o.runs() != 4 {
		t.Errorf("%d runs wrote %v", o.runs(), o.files(backstage.OutboxDir))
	}
}

func TestJobWaitsForTheLockAndOutlastsAStop(t *testing.T) {
	o := newOffice(t)
	stopping, stop := context.WithCancel(t.Context())
	defer stop()
	o.hooks.AfterImport.Register(func(ctx context.Context, _ *callback.Import, _ []report.Table) error {
		stop()
		return ctx.Err()
	})
	lock := flock.New(filepath.Join(o.east.Dir, "synch.lock"))
	o.must(lock.Lock())
	o.drop(o.export(site.ExportOptions{})...)
	o.pass(time.Hour)
	o.want(tally{waiting: 2})
	o.must(lock.Unlock())
	if o.next(stopping, false) {
		t.Fatal("the stop ended the job")
	}
	o.restart()
	if !o.next(t.Context(), false) {
		t.Fatal("the job was lost")
	}
	o.wantAllRows()
	o.pass(time.Minute)
	o.want(tally{done: 2, runs: 3})
}
