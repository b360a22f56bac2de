package jobs

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/synch4go/synch/callback"
	"github.com/synch4go/synch/internal/backstage"
	"github.com/synch4go/synch/internal/state"
	"github.com/synch4go/synch/internal/testkit"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/site"
)

func (o *office) getLastRun() *report.Run {
	runs, err := o.Store.History(o.t.Context(), report.Search{Limit: 1})
	o.must(err)
	return runs[0]
}

// simulateProcessDeaths leaves the oldest open job as it is after maxCrashes processes have died during it.
func (o *office) simulateProcessDeaths() {
	open, err := o.Store.OpenJobs(o.t.Context())
	o.must(err)
	_, err = o.Store.ChangeJob(o.t.Context(), open[0].ID, func(job *state.Job) {
		job.Status, job.Attempt, job.Crashes = state.Running, maxCrashes, maxCrashes-1
	})
	o.must(err)
	o.restart()
}

func (o *office) moveBackToInbox(name string) {
	o.must(os.Rename(filepath.Join(o.east.Dir, backstage.RefusedDir, name), filepath.Join(o.east.Dir, backstage.InboxDir, name)))
}

func TestInboxFileThatPanicsIsNotRetried(t *testing.T) {
	o := newOffice(t)
	broken := true
	o.hooks.ImportRows.Register(func(context.Context, *callback.Import, *callback.Rows) error {
		if broken {
			panic("broken callback")
		}
		return nil
	})
	path := o.export(site.ExportOptions{})[0]
	o.drop(path)
	o.pass(time.Hour)
	o.want(tally{refused: 2, runs: 1})
	testkit.Says(t, o.getLastRun().Err().Error(), "broken callback")
	broken = false
	o.moveBackToInbox(filepath.Base(path))
	o.pass(time.Minute)
	o.wantAllRows()
}

func TestInboxJobThatKillsItsProcessIsAbandoned(t *testing.T) {
	o := newOffice(t)
	path := o.export(site.ExportOptions{})[0]
	o.drop(path)
	o.must(o.Look(t.Context(), o.now))
	o.must(o.Look(t.Context(), o.now.Add(time.Minute)))
	o.simulateProcessDeaths()
	o.pass(time.Hour)
	o.want(tally{refused: 2, runs: 1})
	testkit.Says(t, o.getLastRun().Err().Error(), "ended 3 times")
	o.moveBackToInbox(filepath.Base(path))
	o.pass(time.Minute)
	o.wantAllRows()
}

func TestScheduleIsSuspendedAfterCrashes(t *testing.T) {
	o := newOffice(t)
	o.target.Exec("CREATE TABLE item (id INTEGER PRIMARY KEY)")
	o.east.Configure("[feeds.up]\nto = ['hq']\ntables = ['*']\nschedule = '@hourly'")
	broken, callCount := true, 0
	o.hooks.BeforeExport.Register(func(context.Context, *callback.Export) error {
		callCount++
		if broken {
			panic("broken callback")
		}
		return nil
	})
	fire := func() {
		o.now = o.now.Add(time.Hour)
		o.must(o.Fire(t.Context(), o.now))
	}
	countCalls := func(hours int) int {
		callCount = 0
		for range hours {
			fire()
			o.next(t.Context(), false)
		}
		return callCount
	}
	testkit.Equal(t, "runs that panic", countCalls(8), maxCrashes)
	testkit.Equal(t, "history entries", o.runs(), maxCrashes+1)
	testkit.Says(t, o.getLastRun().Err().Error(), "schedule of up is suspended")
	broken = false
	o.east.MustExport(site.ExportOptions{})
	testkit.Equal(t, "runs after a manual one", countCalls(2), 2)

	fire()
	o.simulateProcessDeaths()
	testkit.Equal(t, "runs after the process died", countCalls(3), 0)
	testkit.Says(t, o.getLastRun().Err().Error(), "schedule of up is suspended")
}
