// Package tabulate turns the records of a source into rows of tables: it matches
// fields to columns, converts values exactly or refuses them, and counts a repeated record once.
//
// Records are read in chunks, converted side by side, and kept on a shelf until all
// have been read, because only then is it known which columns the source fills.
package tabulate

import (
	"cmp"
	"context"
	"io"
	"iter"
	"runtime"

	"github.com/synch4go/synch/internal/panics"
	"github.com/synch4go/synch/internal/shelf"
	"github.com/synch4go/synch/picker"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/schema"
)

// A chunk is cut at either limit. Its rows are one batch of the first table.
const (
	chunkBytes   = 2 << 20
	chunkRecords = 1 << 14
)

// chunk is some records, and the place after them.
type chunk struct {
	// records have their Data in data.
	records []picker.Record
	data    []byte
	// first counts the records of this reading that came before.
	first int64
	// closes says that a harvest ends with it, and last that the source does.
	closes, last bool
	position     string
}

// Reading is one pass over a source.
type Reading struct {
	reader picker.Reader
	layout picker.Layout
	// batch, unless it is zero, is the number of records in a harvest.
	batch    int64
	read     int64
	progress func(read int64)
	// peeked has the chunks that a survey has read.
	peeked []func() (*chunk, error)
	ended  bool
}

// NewReading starts a pass that yields a harvest for each batch of records or, for zero, one of them all.
func NewReading(reader picker.Reader, batch int64, progress func(read int64)) *Reading {
	return &Reading{progress: progress, reader: reader, layout: reader.Layout(), batch: batch}
}

func (r *Reading) readChunk(ctx context.Context) (*chunk, error) {
	c := &chunk{first: r.read, data: make([]byte, 0, 64<<10)}
	for !c.closes && len(c.data) < chunkBytes && len(c.records) < chunkRecords {
		record, err := r.reader.Next(ctx)
		if err == io.EOF { //nolint:errorlint // a failure that wraps it is no end
			c.closes, c.last, r.ended = true, true, true
			break
		} else if err != nil {
			return nil, err
		}
		if len(c.records) == 100 { // enough to guess the chunk's size by
			c.data = append(make([]byte, 0, min(chunkBytes+len(c.data), len(c.data)*min(chunkRecords, int(cmp.Or(r.batch, chunkRecords)))/80)), c.data...)
		}
		c.data, c.records = append(c.data, record.Data...), append(c.records, record)
		r.read++
		c.closes = r.batch > 0 && r.read%r.batch == 0
	}
	if c.closes && r.batch > 0 {
		c.position = r.reader.Position()
	}
	c.point()
	r.progress(r.read)
	return c, ctx.Err()
}

// point makes the records, which have the right lengths, refer to the chunk's data.
func (c *chunk) point() {
	rest := c.data
	for i := range c.records {
		size := len(c.records[i].Data)
		c.records[i].Data, rest = rest[:size:size], rest[size:]
	}
}

func (r *Reading) chunks(ctx context.Context) iter.Seq2[*chunk, error] {
	return func(yield func(*chunk, error) bool) {
		for len(r.peeked) > 0 || !r.ended {
			next := func() (*chunk, error) { return r.readChunk(ctx) }
			if len(r.peeked) > 0 {
				next, r.peeked = r.peeked[0], r.peeked[1:]
			}
			if c, err := next(); !yield(c, err) || err != nil {
				return
			}
		}
	}
}

// Harvest is the rows of some records.
type Harvest struct {
	// Records counts them all: those that gave rows, those that were Repeated, and those that were Rejected.
	Records, Repeated, Rejected int64
	// Position is where to go on, and Last says that there is nothing more.
	Position string
	Last     bool
	// Tables has the rows of each table.
	Tables []Rows

	shelf   *shelf.Shelf
	repeats shelf.Repeats
	// pageStarts has the ordinal of the first record of each page that was read, in ascending order.
	pageStarts []int64
}

// Rows is one table's share of a harvest.
type Rows struct {
	// Table has the columns that the source fills, with the types that the rows have.
	Table *schema.Table
	// Stream can be read more than once, until the harvest is closed.
	Stream          schema.Stream
	Count, Adjusted int64

	pile shelf.Pile
}

// Close frees the rows.
func (h *Harvest) Close() { h.shelf.Close() }

// Rejection is a bad record.
type Rejection struct {
	Faults report.Faults
	// Record is its JSON or, if it has none, its text. It is empty for one that only repeats a key.
	Record []byte
}

// Harvests converts the rest of the records. It tells reject of each bad one, in their order, and
// ends if that fails. The next harvest is made ready while the caller works on one, and closes it.
func (r *Reading) Harvests(ctx context.Context, plan *Plan, dir string, reject func(Rejection) error) iter.Seq2[*Harvest, error] {
	return func(yield func(*Harvest, error) bool) {
		ctx, stop := context.WithCancel(ctx)
		converted := r.convertAll(ctx, plan)
		var h *Harvest
		recent := recentKeys{seen: map[[16]byte]bool{}}
		defer func() {
			stop()
			for result := range converted {
				(<-result).release()
			}
			if h != nil {
				h.Close()
			}
		}()
		for result := range converted {
			c := <-result
			err := c.err
			if h == nil && err == nil {
				h, err = newHarvest(plan, dir)
			}
			if err == nil && r.layout.Live && recent.circles(c.keys) {
				err = report.New(report.APIRepeats, "setting", plan.tables[0].Section, "what", "keys")
			}
			if err == nil {
				err = h.take(c, reject)
			}
			if c.release(); err == nil && c.closes {
				err = h.finish(plan, c, reject)
			}
			if err != nil {
				yield(nil, err)
				return
			}
			if c.closes {
				finished := h
				if h = nil; !yield(finished, nil) {
					return
				}
			}
		}
	}
}

// convertAll reads chunks and converts them side by side. The results come in the chunks' order.
func (r *Reading) convertAll(ctx context.Context, plan *Plan) <-chan chan *converted {
	queue := make(chan chan *converted, min(runtime.GOMAXPROCS(0)+1, 4))
	enqueue := func(convert func() *converted) {
		result := make(chan *converted, 1)
		queue <- result
		panics.Go(func() error {
			result <- convert()
			return nil
		}, func(err error) {
			if err != nil {
				result <- &converted{err: err, chunk: new(chunk)}
			}
		})
	}
	panics.Go(func() error {
		for c, err := range r.chunks(ctx) {
			if err != nil {
				return err
			}
			enqueue(func() *converted { return plan.convert(c) })
		}
		return nil
	}, func(err error) {
		if err != nil {
			enqueue(func() *converted { return &converted{err: err, chunk: new(chunk)} })
		}
		close(queue)
	})
	return queue
}
