package exporter

import (
	"context"
	"runtime"
	"sync"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/internal/panics"
	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

const (
	// shareFrom is the number of rows from which more connections pay for themselves.
	shareFrom = 200_000
	// maxReaders leaves the server to its applications.
	maxReaders = 4
)

// read is a query, and the work on each of its batches as [inParallel] describes it.
type read struct {
	query sqlgen.Query
	work  func(*schema.Batch) (finish func(failed bool) error)
}

// readAll runs the reads of one table. A large table is read in slices, by several
// connections that share the snapshot. Encodes says that the rows are also encoded, which takes a core for each.
func (t *table) readAll(ctx context.Context, reads []read, encodes bool) error {
	db, n := t.run.DB, min(runtime.GOMAXPROCS(0), maxReaders)
	if encodes {
		n = min(runtime.GOMAXPROCS(0)/2, maxReaders)
	}
	sharer, shares := db.(engine.Sharer)
	if t.hooked() || t.Source.Parent != nil || t.origins != nil || !shares || n <= 1 || max(t.state.Rows, t.Table.Estimate) < shareFrom {
		for _, r := range reads {
			if err := inParallel(ctx, db.Read(ctx, r.query), r.work); err != nil {
				return err
			}
		}
		return nil
	}
	conditions, err := sharer.Slices(ctx, t.Table, max(1, n/len(reads)))
	if err != nil {
		return err
	}
	pending := make(chan read, len(reads)*len(conditions))
	for _, r := range reads {
		for _, condition := range conditions {
			slice := r
			slice.query.Where = sqlgen.And(r.query.Where, condition)
			pending <- slice
		}
	}
	close(pending)
	readers := []engine.Reader{db}
	for range min(n, len(pending)) - 1 {
		other, err := sharer.Share(ctx, t.Table)
		if err != nil {
			return err
		} else if other != nil {
			defer other.Close() //nolint:errcheck // it only read
			readers = append(readers, other)
		}
	}
	return readSideBySide(ctx, readers, pending)
}

func readSideBySide(ctx context.Context, readers []engine.Reader, pending <-chan read) error {
	group, ctx := panics.WithContext(ctx)
	var finishing sync.Mutex
	for _, reader := range readers {
		group.Go(func() error {
			for r := range pending {
				for b, err := range reader.Read(ctx, r.query) {
					if err == nil {
						finish := r.work(b)
						finishing.Lock()
						err = panics.Catch(func() error { return finish(false) })
						finishing.Unlock()
					}
					if err != nil {
						return err
					}
				}
			}
			return nil
		})
	}
	return group.Wait()
}
