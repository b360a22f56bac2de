package cluster

import (
	"context"
	"errors"
	"log/slog"
	"runtime"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"

	"github.com/synch4go/synch/internal/backstage"
	"github.com/synch4go/synch/internal/jobs"
	"github.com/synch4go/synch/internal/panics"
	"github.com/synch4go/synch/internal/state"
	"github.com/synch4go/synch/report"
)

const (
	// jobsAtOnce is how many exports, imports and loads one process leads.
	jobsAtOnce = 2
	// lookEvery is how often some process looks whether a job that has not ended still has a process.
	lookEvery = 2 * time.Second
)

type worker struct {
	*jobs.Desk
	// life lasts as long as the jobs may run.
	life    context.Context
	slots   chan struct{}
	running panics.Group
}

// Work does the cluster's jobs, tasks and schedules until ctx ends. Meanwhile it calls beside, for which the desk dispatches to the cluster.
func Work(ctx context.Context, desk *jobs.Desk, beside func(context.Context) error) error {
	life, stop := jobs.WithGrace(ctx)
	defer stop()
	w := &worker{Desk: desk, life: life, slots: make(chan struct{}, jobsAtOnce)}
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(w.lookAtJob))
	river.AddWorker(workers, &taskWorker{Desk: desk})
	river.AddWorker(workers, river.WorkFunc(w.tick))
	jobQueue := queue(jobArgs{}.Kind())
	config := &river.Config{
		Workers: workers, Logger: slog.New(warnings{desk.Log.Handler()}),
		// A task keeps about two cores busy, with the database's share.
		Queues: map[string]river.QueueConfig{jobQueue: {MaxWorkers: 4}, queue(taskArgs{}.Kind()): {MaxWorkers: max(1, min(runtime.GOMAXPROCS(0)/2, 4))}},
		// These are for the looks, which take a moment. The jobs themselves have no time limit.
		JobTimeout: 15 * time.Second, RescueStuckJobsAfter: 15 * time.Second,
		FetchCooldown: 10 * time.Millisecond, CompletedJobRetentionPeriod: time.Hour,
		PeriodicJobs: []*river.PeriodicJob{river.NewPeriodicJob(river.PeriodicInterval(lookEvery), func() (river.JobArgs, *river.InsertOpts) {
			return tickArgs{}, &river.InsertOpts{Queue: jobQueue, MaxAttempts: 1}
		}, &river.PeriodicJobOpts{RunOnStart: true})},
	}
	s, _ := desk.Site() // it has just been opened
	return withClient(ctx, backstage.Of(s), config, func(client *river.Client[pgx.Tx]) error {
		desk.Dispatch = func(ctx context.Context, job *state.Job) error {
			_, err := client.Insert(ctx, jobArgs{job.ID}, &river.InsertOpts{Queue: jobQueue, UniqueOpts: river.UniqueOpts{ByArgs: true}})
			return err
		}
		if err := client.Start(life); err != nil {
			return err
		}
		desk.Log.Info("working for the cluster", "site", s.Config.Site)
		err := beside(ctx)
		if err != nil {
			stop()
		}
		_ = client.Stop(life) // when life ends, what is left is cut short and done elsewhere
		<-client.Stopped()
		return errors.Join(err, w.running.Wait())
	})
}

// warnings leaves out what River says of its daily round.
type warnings struct{ slog.Handler }

func (warnings) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelWarn }

// lookAtJob starts a job that has no process, and has River come back to it until it has ended. So
// a job may take any time, and one whose process died goes on in seconds, not when River would rescue it.
func (w *worker) lookAtJob(ctx context.Context, args *river.Job[jobArgs]) error {
	job, err := w.Store.Job(ctx, args.Args.ID)
	if err != nil || job == nil || !job.Open() {
		return err
	}
	select {
	case w.slots <- struct{}{}:
		w.running.Go(func() error {
			defer func() { <-w.slots }()
			err := w.holding(w.life, "job "+report.Number(job.ID), func(ctx context.Context, desk *jobs.Desk) error {
				_, err := desk.Execute(ctx, job.ID)
				return err
			})
			if err != nil {
				w.Log.Warn("a job is left to another try", "job", job.ID, "error", err)
			}
			return nil
		})
	default:
	}
	return river.JobSnooze(lookEvery)
}

// holding calls work, unless another process has the lock, with a desk that can write only for as long as this one has it.
func (w *worker) holding(ctx context.Context, what string, work func(context.Context, *jobs.Desk) error) error {
	s, _ := w.Site() // each job says what is wrong with the settings
	store, err := backstage.Of(s).State(ctx)
	if err != nil {
		return err
	}
	ctx, stop := store.WhileHeld(ctx)
	defer stop()
	_, taken, err := store.Lock(ctx, what, false)
	if taken {
		desk := jobs.NewDesk(s, store, w.Log)
		desk.Dispatch = w.Dispatch
		err = panics.Catch(func() error { return work(ctx, desk) })
	}
	return errors.Join(err, store.Close())
}

// tick fires the schedules, and dispatches again the jobs whose process died between saving and dispatching them.
func (w *worker) tick(ctx context.Context, _ *river.Job[tickArgs]) error {
	return w.holding(ctx, "schedules", func(ctx context.Context, desk *jobs.Desk) error {
		open, err := desk.Store.OpenJobs(ctx)
		for i := 0; i < len(open) && err == nil; i++ {
			err = desk.Dispatch(ctx, open[i])
		}
		return errors.Join(err, desk.Fire(ctx, time.Now()))
	})
}

type taskWorker struct {
	river.WorkerDefaults[taskArgs]
	*jobs.Desk
}

// Timeout is only for River's tidying up after a dead worker.
func (*taskWorker) Timeout(*river.Job[taskArgs]) time.Duration { return 24 * time.Hour }

func (w *taskWorker) Work(ctx context.Context, task *river.Job[taskArgs]) error {
	s, err := w.Site()
	if err != nil {
		return err
	}
	did, err := backstage.Of(s).Perform(ctx, task.Args.ID)
	if did && err == nil {
		w.Log.Info("task done", "task", task.Args.ID)
	}
	return err
}
