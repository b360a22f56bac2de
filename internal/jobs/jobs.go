// Package jobs runs exports, imports and loads that were asked for by a person, a
// schedule or a file in the inbox. The site's state has each job, so a restart loses none.
package jobs

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/synch4go/synch/internal/backstage"
	"github.com/synch4go/synch/internal/keyring"
	"github.com/synch4go/synch/internal/panics"
	"github.com/synch4go/synch/internal/state"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/site"
)

// Desk takes jobs in, and runs those that it is given.
type Desk struct {
	Store *state.Store
	Log   *slog.Logger
	// Dispatch has a job that was just added run, here or elsewhere.
	Dispatch func(ctx context.Context, job *state.Job) error

	mu   sync.Mutex
	site *site.Site
	// changed is when its files had last been changed, as of read.
	changed, read time.Time
	failure       error
}

// NewDesk returns a desk with no way to dispatch yet.
func NewDesk(s *site.Site, store *state.Store, log *slog.Logger) *Desk {
	return &Desk{site: s, Store: store, Log: log}
}

// Site returns the site with its present settings. If those do not read, it also returns the last ones that did.
func (d *Desk) Site() (*site.Site, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	var changed time.Time
	for _, name := range []string{backstage.ConfigFile, keyring.Folder} {
		if info, err := os.Stat(filepath.Join(d.site.Dir, name)); err == nil && info.ModTime().After(changed) {
			changed = info.ModTime()
		}
	}
	// Some file systems keep times to two seconds.
	if !changed.Equal(d.changed) || d.read.Sub(changed) < 2*time.Second {
		var reloaded *site.Site
		d.changed, d.read = changed, time.Now()
		if reloaded, d.failure = d.site.Reload(); d.failure == nil {
			d.site = reloaded
		}
	}
	return d.site, d.failure
}

// Submit queues a job. With a topic, it returns nil if one with that topic is yet to end.
func (d *Desk) Submit(ctx context.Context, request state.Request, user, topic string) (*state.Job, error) {
	job := &state.Job{Request: request, User: user, Created: time.Now(), Status: state.Queued}
	if err := d.Store.AddJob(ctx, job, topic); err != nil || job.ID == 0 {
		return nil, err
	}
	return job, d.Dispatch(context.WithoutCancel(ctx), job)
}

// Cancel ends a job that waits, and asks one that runs to stop. It returns nil if there is none of that id.
func (d *Desk) Cancel(ctx context.Context, id int64) (*state.Job, error) {
	return d.Store.ChangeJob(ctx, id, func(job *state.Job) {
		if job.Status == state.Queued {
			job.Status = state.Cancelled
		}
		job.Cancelling = job.Open()
	})
}

// Execute runs a job, and reports whether it has ended. It has not if another run
// held its lock, or if ctx ended first; it is then queued again.
func (d *Desk) Execute(ctx context.Context, id int64) (ended bool, err error) {
	job, err := d.Store.ChangeJob(ctx, id, func(job *state.Job) {
		if job.Cancelling {
			job.Status, job.Cancelling = state.Cancelled, false
		} else if job.Open() {
			// An attempt that ends in an orderly way leaves another status.
			if job.Status == state.Running {
				job.Crashes++
			}
			job.Status, job.Attempt = state.Running, job.Attempt+1
		}
	})
	if err != nil || job == nil || !job.Open() {
		return err == nil, err
	}
	var run *report.Run
	if job.Crashes >= maxCrashes {
		run = d.abandonJob(ctx, job)
	} else {
		run = d.run(ctx, job)
	}
	class, crashed := report.ClassOf(run.Err()), hasCrashed(run)
	if crashed {
		d.Log.Error("job crashed", "job", id, "error", errors.Join(run.Err(), d.quarantineInboxFiles(job, run)))
	}
	job, err = d.Store.ChangeJob(context.WithoutCancel(ctx), id, func(latest *state.Job) {
		if latest.Attempt != job.Attempt {
			return
		}
		switch latest.Progress = (state.Progress{}); {
		case class == 0:
			latest.Status = state.Succeeded
		case latest.Cancelling:
			latest.Status = state.Cancelled
		case !crashed && (ctx.Err() != nil || class == report.Busy):
			latest.Status = state.Queued
			return
		default:
			latest.Status = state.Failed
		}
		latest.Run, latest.ExitCode, latest.Cancelling = run, new(int(class)), false
	})
	if err != nil || job == nil {
		return err == nil, err
	}
	// The files go only now, since a crash before this runs the job again.
	if request := job.Request; job.Status == state.Succeeded && request.Command == state.Import && request.Upload != "" && !request.DryRun {
		s, _ := d.Site()                                                             // its folder never changes
		_ = os.RemoveAll(filepath.Join(s.Dir, backstage.UploadsDir, request.Upload)) // what is left is swept later
	}
	if !job.Open() {
		rows, bytes := run.Moved()
		d.Log.Info("job ended", "job", id, "command", job.Request.Command, "user", job.User, "status", job.Status, "exit_code", int(class), "rows", rows, "bytes", bytes, "seconds", run.Seconds)
	}
	return !job.Open(), nil
}

// run shows a job's progress in the state, and learns there whether it is still wanted.
func (d *Desk) run(ctx context.Context, job *state.Job) (run *report.Run) {
	s, err := d.Site()
	if err != nil {
		return &report.Run{Command: string(job.Request.Command), Started: time.Now(), Faults: report.FaultsOf(err)}
	}
	var progress atomic.Pointer[state.Progress]
	progress.Store(new(state.Progress))
	var watcher panics.Group
	defer func() { run.Faults.Add(report.FaultsOf(watcher.Wait())...) }()
	running, stop := context.WithCancel(ctx)
	defer stop()
	watcher.Go(func() error {
		for Pause(running, 500*time.Millisecond) {
			latest, err := d.Store.ChangeJob(ctx, job.ID, func(latest *state.Job) {
				if latest.Attempt == job.Attempt {
					latest.Progress = *progress.Load()
				}
			})
			if err == nil && (latest == nil || latest.Cancelling || latest.Attempt != job.Attempt) {
				stop()
			}
		}
		return nil
	})
	err = panics.Catch(func() error {
		run, _ = backstage.Of(s).Do(running, job.Request, job.User, func(task string, done, total int64) { // the run has the error
			progress.Store(&state.Progress{Task: task, Done: done, Total: total})
		})
		return nil
	})
	if err != nil {
		return newFailedRun(job.Request, job.User, report.FaultsOf(err)[0])
	}
	return run
}

// Pause waits, and reports whether ctx has lasted.
func Pause(ctx context.Context, length time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(length):
		return true
	}
}
