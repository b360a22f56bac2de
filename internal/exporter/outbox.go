package exporter

import (
	"runtime"
	"slices"

	"github.com/synch4go/synch/bundle"
	"github.com/synch4go/synch/internal/panics"
	"github.com/synch4go/synch/schema"
)

// maxQueued limits the bytes of rows that wait, in all queues together, to fill a part.
const maxQueued = 32 << 20

// queue gathers rows of one role for some peers.
type queue struct {
	role  bundle.Role
	to    []*recipient
	batch *schema.Batch
}

// outbox turns the few rows that each read has for a peer into parts of a useful size.
type outbox struct {
	table   *table
	waiting []*queue
	size    int64
	// last has what each queue held at the last flush, as a guess at what it will hold at the next.
	last map[*queue]schema.Extent
}

// fill lets add append to a queue's batch. What it appends must stay good until the next [outbox.settle].
func (o *outbox) fill(q *queue, rows int, add func(*schema.Batch) error) error {
	if q.batch != nil && !q.batch.Holds(rows) {
		if err := o.flush(); err != nil {
			return err
		}
	}
	o.open(q)
	before := q.batch.Size()
	err := add(q.batch)
	if o.size += q.batch.Size() - before; err == nil && (o.size >= maxQueued || q.batch.Full()) {
		return o.flush()
	}
	return err
}

func (o *outbox) open(q *queue) {
	if q.batch == nil {
		q.batch, o.waiting = schema.NewSmallBatch(q.role.Columns(o.table.sent)), append(o.waiting, q)
		q.batch.Reserve(o.last[q])
	}
}

// deal queues some classes' rows of a batch. It goes column by column, since a column stays in the processor's cache and a batch does not.
func (o *outbox) deal(b *schema.Batch, classes []*class, rows map[*class]*[]int) error {
	if slices.ContainsFunc(classes, func(c *class) bool { return c.rows.batch != nil && !c.rows.batch.Holds(len(*rows[c])) }) {
		if err := o.flush(); err != nil {
			return err
		}
	}
	for _, c := range classes {
		o.open(&c.rows)
		o.size -= c.rows.batch.Size()
	}
	column := func(of *schema.Batch, i int) *schema.Batch { return &schema.Batch{Columns: of.Columns[i : i+1]} }
	for i := range classes[0].rows.batch.Columns {
		for _, c := range classes {
			column(c.rows.batch, i).AppendRows(column(b, i), *rows[c])
		}
	}
	full := false
	for _, c := range classes {
		o.size, full = o.size+c.rows.batch.Size(), full || c.rows.batch.Full()
	}
	if full || o.size >= maxQueued {
		return o.flush()
	}
	return nil
}

// copyRows queues rows of a batch.
func (o *outbox) copyRows(q *queue, b *schema.Batch, rows []int) error {
	return o.fill(q, len(rows), func(to *schema.Batch) error {
		to.AppendRows(b, rows)
		return nil
	})
}

// settle is called before a batch that rows were copied from is released, because they only borrow its LOBs.
func (o *outbox) settle(b *schema.Batch) error {
	if b.HasLOBs() {
		return o.flush()
	}
	return nil
}

// flush encodes all queues side by side, and delivers them in order.
func (o *outbox) flush() error {
	parcels := make([]*parcel, len(o.waiting))
	o.last = make(map[*queue]schema.Extent, len(o.waiting))
	var encoders panics.Group
	encoders.SetLimit(runtime.GOMAXPROCS(0))
	for i, q := range o.waiting {
		b := q.batch
		q.batch, o.last[q] = nil, b.Extent()
		encoders.Go(func() error {
			parcels[i] = o.table.pack(q.role, b, q.to)
			return nil
		})
	}
	err := encoders.Wait()
	for _, p := range parcels {
		if err == nil {
			err = p.deliver()
		}
		if p != nil { // nil if its encoder panicked
			p.release()
		}
	}
	o.waiting, o.size = nil, 0
	return err
}
