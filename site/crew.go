package site

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/gob"
	"slices"
	"time"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/internal/exporter"
	"github.com/synch4go/synch/internal/media"
	"github.com/synch4go/synch/internal/state"
	"github.com/synch4go/synch/report"
)

// task is a piece of a run that any process of the cluster can do, if it sees the paths that it needs.
type task struct {
	Needs  []string
	Export *exporter.Task
	Import *ImportOptions
}

type result struct {
	Export exporter.Result
	Files  []report.File
	Faults report.Faults
}

// encode keeps the fields that JSON leaves out, because they never travel between sites.
func encode[T task | result](value *T) ([]byte, error) {
	var content bytes.Buffer
	err := gob.NewEncoder(&content).Encode(value)
	return content.Bytes(), err
}

func decode[T task | result](content []byte) (*T, error) {
	value := new(T)
	return value, gob.NewDecoder(bytes.NewReader(content)).Decode(value)
}

func (s *Site) crewed() bool { return s.Config.Cluster != nil && s.offer != nil }

func (s *Site) exportCrew(store *state.Store) exporter.Crew {
	if !s.crewed() {
		return nil
	}
	return func(ctx context.Context, pieces []exporter.Task, done func(int, *exporter.Result)) error {
		tasks := make([]task, len(pieces))
		for i := range pieces {
			tasks[i] = task{Needs: pieces[i].Folders, Export: &pieces[i]}
		}
		return s.share(ctx, store, tasks, func(i int, r *result) error {
			if r.Faults == nil {
				done(i, &r.Export)
			}
			return r.Faults.Err()
		})
	}
}

// share offers tasks to the workers, and does itself those that nobody is at. So it needs no worker, and outlasts any.
func (s *Site) share(ctx context.Context, store *state.Store, tasks []task, done func(int, *result) error) (err error) {
	owner, requests := "tasks "+rand.Text(), make([][]byte, len(tasks))
	for i := 0; i < len(tasks) && err == nil; i++ {
		requests[i], err = encode(&tasks[i])
	}
	if err = cmp.Or(err, store.DropTasks(ctx)); err != nil {
		return err
	}
	return s.holding(ctx, store, owner, func() error {
		ids, err := store.AddTasks(ctx, owner, requests)
		if err == nil {
			err = s.offer(ctx, s.inside(), ids)
		}
		for pending := slices.Clone(ids); len(pending) > 0 && err == nil; {
			var did bool
			// The workers start from the other end.
			for i := len(pending) - 1; i >= 0 && !did && err == nil; i-- {
				did, err = s.perform(ctx, store, pending[i], owner)
			}
			if !did {
				time.Sleep(20 * time.Millisecond)
			}
			results, failure := store.TakeResults(ctx, owner)
			err = cmp.Or(err, failure, ctx.Err())
			for id, content := range results {
				r, failure := decode[result](content)
				if err = cmp.Or(err, failure); err == nil {
					err = done(slices.Index(ids, id), r)
				}
			}
			pending = slices.DeleteFunc(pending, func(id int64) bool { return results[id] != nil })
		}
		return err
	})
}

func (s inside) Perform(ctx context.Context, id int64) (did bool, err error) {
	err = s.withState(ctx, func(store *state.Store) (err error) {
		ctx, stop := store.WhileHeld(ctx)
		defer stop()
		did, err = s.perform(ctx, store, id, "")
		return err
	})
	return did, err
}

// perform holds the task's lock on the connection by which it saves the result. Own is the owner that is this very run, if any.
func (s *Site) perform(ctx context.Context, store *state.Store, id int64, own string) (did bool, err error) {
	release, taken, err := store.Lock(ctx, "task "+report.Number(id), false)
	if !taken {
		return false, err
	}
	defer release()
	owner, request, err := store.Task(ctx, id)
	if request == nil {
		return false, err
	}
	if owner != own {
		if release, abandoned, err := store.Lock(ctx, owner, true); err != nil || abandoned {
			release()
			return false, err
		}
	}
	t, err := decode[task](request)
	if err != nil || owner != own && slices.ContainsFunc(t.Needs, func(path string) bool { return !media.Exists(path) }) {
		return false, err
	}
	var r result
	if t.Import != nil {
		alone := *s
		alone.offer = nil
		r.Files, err = alone.takeIn(ctx, store, *t.Import, true)
	} else if keys, failure := s.keys(); failure != nil {
		err = failure
	} else {
		r.Export, err = t.Export.Do(ctx, keys, func(use func(engine.Conn) error) error { return s.withDatabase(ctx, engine.MustExist, use) })
	}
	// What only this machine suffers from need not fail the run, which will do the task itself.
	if r.Faults = report.FaultsOf(err); ctx.Err() != nil || owner != own && t.Export != nil && report.ClassOf(err) == report.Failure {
		return false, cmp.Or(ctx.Err(), err)
	}
	content, err := encode(&r)
	if err != nil {
		return false, err
	}
	return true, store.FinishTask(ctx, id, content)
}
