package exporter

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/synch4go/synch/bundle"
	"github.com/synch4go/synch/internal/fingerprint"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

var entryBuffers = sync.Pool{New: func() any { return new(fingerprint.Entries) }}

// scan is the first read of a table.
type scan struct {
	*table
	survey *fingerprint.Set
	// whole has the classes that get every row from this read.
	whole  []*class
	stamps stamps
	// piled counts the bytes on the pile.
	piled int64
	// total adds up the batches so far.
	total surveyed
	// reaches keeps what one batch has learnt of the routes for the next.
	reaches sync.Pool
}

func (t *table) scan(ctx context.Context, survey *fingerprint.Set, stamps stamps) error {
	e, s := t.run, &scan{table: t, survey: survey, stamps: stamps}
	s.whole = slices.DeleteFunc(slices.Clone(t.audience.classes), func(c *class) bool { return !c.whole })
	if err := t.declare(); err != nil {
		return err
	}
	rows, err := t.readingRows(s.stamps.filter)
	if err != nil {
		return err
	}
	t.piledReading = rows
	reads := []read{{rows.Query, func(b *schema.Batch) func(bool) error { return s.readRows(ctx, rows, b) }}}
	if s.stamps.filter != "" {
		keys := t.reading(t.Table.Pick(t.Table.Key), 0)
		reads = append(reads, read{keys.Query, func(b *schema.Batch) func(bool) error { return s.readKeys(keys, b) }})
	}
	switch {
	case t.picker != nil:
		err = inParallel(ctx, t.picker(ctx, rows.Columns), reads[0].work)
	case s.inRanges():
		err = s.readRanges(ctx)
	default:
		e.queries = append(e.queries, sqlgen.Map(reads, func(r read) string { return r.query.SQL() })...)
		err = t.readAll(ctx, reads, t.needsAll())
	}
	if err != nil {
		return err
	}
	e.Progress.Tell(t.name, s.total.rows, s.total.rows)
	t.state.Rows = s.total.rows
	t.noteStamps(s.stamps, s.total.latest)
	if s.total.lost > 0 {
		e.notes = append(e.notes, report.New(report.Unrouted, "table", t.name, "count", report.Number(s.total.lost), "value", s.total.lostCode))
	}
	if t.origins != nil {
		if err := t.surveyDeleted(ctx, survey); err != nil {
			return err
		}
	}
	return t.outbox.flush()
}

// declare lists the table in the files that have it even if it is empty.
func (t *table) declare() (err error) {
	for _, r := range t.listRecipients() {
		if (r.wantsWhole(t) || r.since < max(t.state.Partitions.Since, t.state.Redefined)) && err == nil {
			err = r.data.add(t.listing(r), bundle.Rows, 0, nil)
		}
		if r.audit != nil && err == nil {
			err = r.audit.add(t.auditListing(r), bundle.Fingerprints, 0, nil)
		}
	}
	return err
}

// surveyed is what batches add to the survey.
type surveyed struct {
	entries *fingerprint.Entries
	rows    int64
	// latest is the newest stamp.
	latest time.Time
	// lost counts the rows that go to no peer, and lostCode is the code of one.
	lost     int64
	lostCode string
	faults   report.Faults
}

func (s *scan) count(batch *surveyed) {
	s.faults.Add(batch.faults...)
	s.total.lost, s.total.lostCode = s.total.lost+batch.lost, cmp.Or(s.total.lostCode, batch.lostCode)
	if s.total.rows += batch.rows; batch.latest.After(s.total.latest) {
		s.total.latest = batch.latest
	}
}

func (s *scan) take(batch *surveyed) error {
	s.count(batch)
	if total := max(s.state.Rows, s.Table.Estimate); s.total.rows < total || total == 0 {
		s.run.Progress.Tell(s.name, s.total.rows, total)
	}
	defer entryBuffers.Put(batch.entries)
	return s.survey.Take(batch.entries)
}

// list enters a batch's rows in the survey, once visit has completed each entry.
// It refuses the keys that cannot identify a row.
func (s *scan) list(q *reading, b *schema.Batch, visit func(batch *surveyed, entry *fingerprint.Entry, row int, to []*class)) *surveyed {
	batch := &surveyed{entries: entryBuffers.Get().(*fingerprint.Entries), rows: int64(b.Len())}
	for i, at := range q.keyAt {
		for row, mark := range b.Columns[at].Marks {
			if (mark == schema.Null || mark == schema.Large) && !batch.faults.Full() {
				batch.faults.Add(report.New(report.NullKey, "table", s.name, "column", s.Table.Key[i], "key", b.Describe(s.Table.Key, q.keyAt, row)))
			}
		}
	}
	entry := fingerprint.Entry{Born: s.run.generation, Changed: s.run.generation}
	reaches, known := s.reaches.Get().(*reaches)
	if !known {
		reaches = new(s.audience.reaches())
	}
	defer s.reaches.Put(reaches)
	reach, alike := reaches.of(nil), s.alike()
	for row := range b.Len() {
		if entry.Key = b.Encode(entry.Key[:0], q.keyAt, row); !alike {
			entry.Route = s.appendRoute(entry.Route[:0], q, b, row, entry.Key)
			reach = reaches.of(entry.Route)
		}
		if reach.lost {
			if batch.lost++; batch.lostCode == "" {
				batch.lostCode = b.Columns[q.codeAt].Type.Show(b.Columns[q.codeAt].Value(row))
			}
		}
		visit(batch, &entry, row, reach.classes)
		batch.entries.Add(&entry)
	}
	return batch
}

func (s *scan) readKeys(q *reading, b *schema.Batch) func(bool) error {
	defer b.Release()
	batch := s.list(q, b, func(_ *surveyed, entry *fingerprint.Entry, _ int, _ []*class) { entry.State = fingerprint.Listed })
	return func(failed bool) error {
		if failed {
			return nil
		}
		return s.take(batch)
	}
}

// keepRows adds to the pile. Each list of lacking rows costs a pass over it, so it stays small if there is another way to them.
func (s *scan) keepRows(b *schema.Batch) error {
	const small = 64 << 20
	s.run.calling.Lock()
	defer s.run.calling.Unlock()
	if s.piled += b.Size(); s.piled > small && !s.isReadOnce() {
		return nil
	}
	return s.pile.Add(b)
}

// hashRow returns the fingerprint of an encoded row, which is never zero.
func (t *table) hashRow(encoded []byte) uint64 {
	return max(xxh3.HashSeed(encoded, uint64(t.run.feed.Seed)), 1)
}

func (s *scan) readRows(ctx context.Context, q *reading, b *schema.Batch) func(bool) error {
	faults, err := s.rework(ctx, b)
	if err == nil && s.pile != nil {
		err = s.keepRows(b)
	}
	if err != nil {
		b.Release()
		return func(bool) error { return err }
	}
	var encoded []byte
	var sent, audited shares
	// One class that gets every row takes the batch as it is.
	asIs := s.alike() && len(s.whole) == 1
	batch := s.list(q, b, func(batch *surveyed, entry *fingerprint.Entry, row int, to []*class) {
		encoded = b.Encode(encoded[:0], s.allAt, row)
		entry.State, entry.Print = fingerprint.Present, s.hashRow(encoded)
		if s.stamps.at >= 0 {
			stamp, known := b.Columns[s.stamps.at].Stamp(row)
			if known && stamp.Before(s.stamps.trustedBefore) {
				entry.State = fingerprint.Stale
			}
			if known && stamp.After(batch.latest) {
				batch.latest = stamp
			}
		}
		for _, c := range to {
			if c.whole && !asIs {
				sent.add(c, row)
			}
			if s.run.Audit {
				audited.add(c, row)
			}
		}
	})
	if batch.faults.Add(faults...); s.stamps.filter != "" {
		batch.rows, batch.lost = 0, 0 // they are counted among the keys
	}
	if s.isNewerWins() {
		batch.faults.Add(s.checkTimestamps(b)...)
	}
	if q.originAt >= 0 {
		s.restoreStamps(q, b)
	}
	prints := make([]*schema.Batch, len(audited.classes))
	for i, c := range audited.classes {
		prints[i] = s.fingerprints(b, *audited.rows[c], c)
	}
	deliver, release := func() error { return s.share(q, b, &sent) }, b.Release
	if asIs {
		p := s.pack(bundle.Rows, b, s.whole[0].peers)
		deliver, release = p.deliver, p.release
	}
	return func(failed bool) error {
		defer release()
		if failed {
			return nil
		}
		for i, c := range audited.classes {
			if err := s.outbox.copyRows(&c.prints, prints[i], schema.Sequence(prints[i].Len())); err != nil {
				return err
			}
		}
		return cmp.Or(s.take(batch), deliver())
	}
}
