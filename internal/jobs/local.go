package jobs

import (
	"context"
	"time"

	"github.com/synch4go/synch/internal/panics"
	"github.com/synch4go/synch/internal/state"
)

// grace is how long a stop waits for a job, before it leaves that for the next start.
const grace = 10 * time.Second

// WithGrace returns a context for jobs, which ends a while after ctx does.
func WithGrace(ctx context.Context) (context.Context, context.CancelFunc) {
	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	context.AfterFunc(ctx, func() { time.AfterFunc(grace, stop) })
	return running, stop
}

// Local makes the desk run its jobs in this process, and returns the function that does so until ctx ends.
// Loads, which may take hours, have a lane of their own. In each lane the jobs run one at a time.
func (d *Desk) Local() (work func(ctx context.Context)) {
	lanes := map[bool]chan struct{}{false: make(chan struct{}, 1), true: make(chan struct{}, 1)}
	d.Dispatch = func(_ context.Context, job *state.Job) error {
		select {
		case lanes[job.Request.Command == state.Load] <- struct{}{}:
		default:
		}
		return nil
	}
	return func(ctx context.Context) {
		running, stop := WithGrace(ctx)
		defer stop()
		var workers panics.Group
		for loads, wake := range lanes {
			workers.Go(func() error {
				for ctx.Err() == nil {
					if !d.next(running, loads) {
						select {
						case <-ctx.Done():
						case <-wake:
						case <-time.After(2 * time.Second):
						}
					}
				}
				return nil
			})
		}
		_ = workers.Wait() // next logs every failure
	}
}

// next runs a lane's oldest job, and reports whether one has ended.
func (d *Desk) next(ctx context.Context, loads bool) (ended bool) {
	err := panics.Catch(func() error {
		open, err := d.Store.OpenJobs(ctx)
		for _, job := range open {
			if (job.Request.Command == state.Load) == loads {
				ended, err = d.Execute(ctx, job.ID)
				break
			}
		}
		return err
	})
	if err != nil {
		d.Log.Error("the jobs cannot be read or saved", "error", err)
	}
	return ended
}
