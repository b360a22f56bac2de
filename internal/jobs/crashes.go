package jobs

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"time"

	"github.com/synch4go/synch/internal/state"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/sqlgen"
)

// maxCrashes is how often a process may die during one job, and how many runs in a row may panic on a schedule.
const maxCrashes = 3

// hasCrashed reports whether any part of a run panicked, or its process died.
func hasCrashed(run *report.Run) bool {
	return run.Faults.HasCrash() || slices.ContainsFunc(run.Files, func(f report.File) bool { return f.Faults.HasCrash() })
}

// newFailedRun returns the run of a request that is not started. The fault is attributed to its feeds or its source.
func newFailedRun(request state.Request, user string, fault *report.Fault) *report.Run {
	run := &report.Run{Command: string(request.Command), User: user, Started: time.Now(), DryRun: request.DryRun, Files: []report.File{}}
	for _, feed := range request.Feeds {
		run.Files = append(run.Files, report.File{Outcome: report.Rejected, Feed: feed, Faults: report.Faults{fault}})
	}
	if request.Source != "" {
		run.Files = append(run.Files, report.File{Outcome: report.Rejected, Kind: report.Source, Feed: request.Source, Faults: report.Faults{fault}})
	}
	if len(run.Files) == 0 {
		run.Faults.Add(fault)
	}
	return run
}

// abandonJob records the failure of a job during which maxCrashes processes have died.
func (d *Desk) abandonJob(ctx context.Context, job *state.Job) *report.Run {
	run := newFailedRun(job.Request, job.User, report.New(report.ProcessDied, "count", report.Number(job.Crashes)))
	run.Faults.Add(report.FaultsOf(d.Store.Record(ctx, run))...)
	return run
}

// quarantineInboxFiles moves the files that crashed a run out of the inbox: all of the job's,
// if the crash belongs to no one file. The [Inbox] cannot do so, since it forgets its job at a restart.
func (d *Desk) quarantineInboxFiles(job *state.Job, run *report.Run) (err error) {
	if len(job.Request.Inbox) == 0 {
		return nil
	}
	s, _ := d.Site() // its directory never changes
	if run.Faults.HasCrash() {
		return refuseInboxFiles(s.Dir, job.Request.Inbox, run.Faults)
	}
	for _, f := range run.Files {
		if f.Faults.HasCrash() {
			err = errors.Join(err, refuseInboxFiles(s.Dir, sqlgen.Map(f.Paths, filepath.Base), f.Faults))
		}
	}
	return err
}

// isSuspended reports whether the latest runs of a feed or a source crashed too often for its schedule to fire.
// A new suspension is recorded in the history, where it holds until a later run does not crash.
func (d *Desk) isSuspended(ctx context.Context, request state.Request, name string) (bool, error) {
	search := report.Search{Command: string(request.Command), Words: name, Limit: maxCrashes}
	for crashCount := 0; crashCount < maxCrashes; {
		runs, err := d.Store.History(ctx, search)
		if err != nil || len(runs) == 0 {
			return false, err
		}
		for _, run := range runs {
			search.Before = run.ID
			// A feed's own fault follows the files that it wrote.
			files := slices.DeleteFunc(run.Files, func(f report.File) bool { return f.Feed != name })
			if len(files) == 0 || crashCount >= maxCrashes {
				continue
			}
			switch faults := files[len(files)-1].Faults; {
			case report.Is(faults.Err(), report.ScheduleSuspended):
				return true, nil
			case report.Is(faults.Err(), report.ProcessDied):
				crashCount += maxCrashes
			case faults.HasCrash():
				crashCount++
			default:
				return false, nil
			}
		}
	}
	fault := report.New(report.ScheduleSuspended, "name", name, "count", report.Number(maxCrashes))
	return true, d.Store.Record(ctx, newFailedRun(request, scheduleUser, fault))
}
