package exporter

import (
	"cmp"
	"context"
	"runtime"

	"github.com/synch4go/synch/internal/panics"
	"github.com/synch4go/synch/schema"
)

// maxInFlight bounds memory: each batch in flight holds some 20 MB with its encoded form.
const maxInFlight = 3

// inParallel reads a stream, works on several batches at once, and then finishes them
// one at a time in the stream's order. Work owns the batch. What it returns is called
// exactly once, and only has to free what it holds if the run has failed.
func inParallel(ctx context.Context, rows schema.Stream, work func(*schema.Batch) (finish func(failed bool) error)) error {
	var group panics.Group
	queue := make(chan chan func(bool) error, min(runtime.GOMAXPROCS(0), maxInFlight))
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	group.Go(func() (err error) {
		for result := range queue {
			// The queue is drained after a panic too, or the reader would block.
			failure := panics.Catch(func() error { return (<-result)(err != nil) })
			if err == nil && failure != nil {
				err = failure
				stop()
			}
		}
		return err
	})
	readErr := panics.Catch(func() error {
		for b, err := range rows {
			if err != nil {
				return err
			}
			result := make(chan func(bool) error, 1)
			queue <- result
			panics.Go(func() error {
				result <- work(b)
				return nil
			}, func(err error) {
				if err != nil {
					result <- func(bool) error { return err }
				}
			})
			if err := ctx.Err(); err != nil {
				return err
			}
		}
		return nil
	})
	close(queue)
	return cmp.Or(group.Wait(), readErr)
}
