package exporter

import (
	"context"
	"os"

	"github.com/synch4go/synch/bundle"
	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/internal/shelf"
)

// Task is a piece of an export that another process can do, if it sees the folders. One of its pointers is set.
type Task struct {
	Folders []string
	Range   *Range
	Sealing *Sealing
}

// Result is what came of a task.
type Result struct {
	Scanned Scanned
	Sealed  []Sealed
}

// Crew has tasks done, and tells done of each result as it comes. It does each at least once.
type Crew func(ctx context.Context, tasks []Task, done func(task int, result *Result)) error

// Do does a task. Connect calls use with a new connection to the site's database.
func (t *Task) Do(ctx context.Context, keys *bundle.Keys, connect func(use func(engine.Conn) error) error) (result Result, err error) {
	if t.Sealing != nil {
		result.Sealed, err = t.Sealing.do(ctx, keys)
		return result, err
	}
	err = connect(func(db engine.Conn) (err error) {
		result.Scanned, err = t.Range.do(ctx, db)
		return err
	})
	return result, err
}

func (e *export) workPrefix() string { return e.Feed + ".work." }

// openShelf starts the shelf on which parts wait, if they have to.
func (e *export) openShelf() (closeShelf func(), err error) {
	switch {
	case e.DryRun || e.Crew == nil && len(e.recipients) <= streamUpTo:
		return func() {}, nil
	case e.Crew == nil:
		e.shelf, err = shelf.New(e.Scratch)
		return func() { e.shelf.Close() }, err
	}
	if e.work, err = os.MkdirTemp(e.Scratch, e.workPrefix()); err == nil {
		e.shelf, err = shelf.NewShared(e.work)
	}
	return func() {
		e.shelf.Close()
		_ = os.RemoveAll(e.work)
	}, err
}

// reopened returns a part that another process has shelved.
func reopened(stored bundle.StoredPart) *bundle.EncodedPart {
	for _, lob := range stored.LOBs {
		shelf.Reopen(lob)
	}
	return stored.Encoded()
}
