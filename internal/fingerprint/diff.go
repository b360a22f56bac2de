package fingerprint

import (
	"bytes"
	"cmp"
	"math/bits"
	"runtime"
	"slices"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/synch4go/synch/internal/panics"
)

// Diff compares a survey of a table with what was stored about it.
type Diff struct {
	Generation int64
	Now        time.Time
	// Tombstones is false to forget departed rows without a trace.
	Tombstones bool
	// Expired is the time up to which tombstones are dropped.
	Expired time.Time
	// Since is the generation after which a change is of interest.
	Since int64
	// Changed is called once for each key that changed or left a route after Since, with its
	// current entry or nil, and those tombstones. They are good only during the call.
	Changed func(present *Entry, gone []Entry) error
	// Repeated is called for a key that the survey has twice.
	Repeated func(key []byte) error
}

// Outcome sums up a comparison.
type Outcome struct {
	Rows int64
	// Unstamped counts the changed rows that the survey had as Stale.
	Unstamped int64
	// Horizon is the last generation from which a tombstone expired, or zero.
	Horizon int64
	// Differs is false if the new set equals the old one.
	Differs bool
}

// Run writes the table's new entries to next.
func (d *Diff) Run(old, survey, next *Set) (Outcome, error) {
	var total Outcome
	// Small sets are not worth the goroutines.
	workers := make([]join, 1)
	if old.file != nil || survey.file != nil {
		workers = make([]join, 2*min(runtime.GOMAXPROCS(0), 4))
	}
	for first := 0; first < buckets; first += len(workers) {
		round := workers[:min(len(workers), buckets-first)]
		var others panics.Group
		for i := 1; i < len(round); i++ {
			others.Go(func() error { return round[i].run(d, old, survey, first+i) })
		}
		firstErr := panics.Catch(func() error { return round[0].run(d, old, survey, first) })
		if err := cmp.Or(firstErr, others.Wait()); err != nil {
			return total, err
		}
		for i := range round {
			if err := round[i].report(d, &total); err != nil {
				return total, err
			}
			if err := next.put(first+i, round[i].out); err != nil {
				return total, err
			}
		}
	}
	return total, nil
}

// row is one key of the survey.
type row struct {
	Entry
	listed, read, touched, known, moved bool
}

// join is the comparison of one bucket.
type join struct {
	Outcome
	before, seen, out []byte
	rows              []row
	slots             []int32 // open addressing: a place in rows plus one
	// next is where the row after the last one found is.
	next             int32
	tombstones, gone []Entry
	changes          []*Entry
	repeated         [][]byte
}

func (j *join) slot(key []byte) *int32 {
	for i := xxh3.Hash(key); ; i++ {
		slot := &j.slots[i&uint64(len(j.slots)-1)]
		if *slot == 0 || bytes.Equal(j.rows[*slot-1].Key, key) {
			return slot
		}
	}
}

// find returns the key's row, if the table has it now.
func (j *join) find(key []byte) *row {
	// Rows mostly come in the order in which they were stored, which saves a lookup that would miss the cache.
	slot := j.next + 1
	if int(j.next) >= len(j.rows) || !bytes.Equal(j.rows[j.next].Key, key) {
		slot = *j.slot(key)
	}
	if slot == 0 {
		return nil
	}
	if j.next = slot; !j.rows[slot-1].listed && !j.rows[slot-1].read {
		return nil
	}
	return &j.rows[slot-1]
}

func (j *join) index(generation int64) {
	const shortestEntry = 15
	size := 1 << bits.Len(uint(len(j.seen)/shortestEntry+1))
	j.slots = slices.Grow(j.slots[:0], size)[:size]
	clear(j.slots)
	var e Entry
	for rest := j.seen; len(rest) > 0; {
		rest = e.read(rest)
		slot := j.slot(e.Key)
		if *slot == 0 {
			j.rows = append(j.rows, row{Entry: Entry{Key: e.Key, Born: generation, Changed: generation}})
			*slot = int32(len(j.rows))
		}
		r, twice := &j.rows[*slot-1], false
		switch e.State {
		case Touched:
			r.touched = true
		case Listed:
			twice, r.listed, r.Route = r.listed, true, e.Route
		default:
			twice, r.read, r.State, r.Print, r.Route = r.read, true, e.State, e.Print, e.Route
		}
		if twice {
			j.repeated = append(j.repeated, e.Key)
		}
	}
}

func (j *join) run(d *Diff, old, survey *Set, bucket int) (err error) {
	j.Outcome, j.out, j.rows, j.tombstones, j.gone, j.changes, j.repeated = Outcome{}, j.out[:0], j.rows[:0], j.tombstones[:0], j.gone[:0], j.changes[:0], nil
	if j.before, err = old.bucket(j.before, bucket); err != nil {
		return err
	}
	if j.seen, err = survey.bucket(j.seen, bucket); err != nil {
		return err
	}
	j.index(d.Generation)
	var was Entry
	for rest := j.before; len(rest) > 0; {
		if rest = was.read(rest); was.State == Gone {
			j.tombstones = append(j.tombstones, was)
		} else {
			j.follow(d, &was)
		}
	}
	for i := range j.tombstones {
		j.bury(d, &j.tombstones[i])
	}
	for i := range j.rows {
		r := &j.rows[i]
		if !r.listed && !r.read {
			continue
		}
		if r.State == Stale && r.Changed == d.Generation && !r.known {
			j.Unstamped++
		}
		r.State, j.Rows, j.Differs = Present, j.Rows+1, j.Differs || r.Changed == d.Generation
		if j.out = r.Append(j.out); r.Changed > d.Since && !r.moved {
			j.changes = append(j.changes, &r.Entry)
		}
	}
	return nil
}

// follow carries a stored row over to the survey's, or makes a tombstone of it.
func (j *join) follow(d *Diff, was *Entry) {
	r := j.find(was.Key)
	if r != nil && !r.read {
		r.Print = was.Print
	}
	if r != nil && bytes.Equal(r.Route, was.Route) {
		// An unknown fingerprint may hide a change, but is no proof of a missing stamp.
		r.Born, r.known = was.Born, was.Print == 0 || r.Print == was.Print
		if r.Print == was.Print && !r.touched {
			r.Changed = was.Changed
		}
		return
	}
	if j.Differs = true; d.Tombstones {
		j.tombstones = append(j.tombstones, Entry{State: Gone, Key: was.Key, Route: was.Route, Print: uint64(d.Now.Unix()), Born: was.Born, Changed: d.Generation})
	}
}

// bury keeps a tombstone, unless its row is back for everyone or it has expired.
func (j *join) bury(d *Diff, t *Entry) {
	r := j.find(t.Key)
	// A routed row keeps its gaps: a peer that had the code only during one must not learn the key.
	if r != nil && len(r.Route)+len(t.Route) == 0 {
		r.Born = t.Born // a peer that missed the delete has had it since then
		return
	}
	if t.Changed > d.Since {
		if j.gone = append(j.gone, *t); r != nil {
			r.moved = true
		}
	}
	if int64(t.Print) <= d.Expired.Unix() && t.Changed < d.Generation {
		j.Horizon, j.Differs = max(j.Horizon, t.Changed), true
	} else {
		j.out = t.Append(j.out)
	}
}

func (j *join) report(d *Diff, total *Outcome) error {
	*total = Outcome{total.Rows + j.Rows, total.Unstamped + j.Unstamped, max(total.Horizon, j.Horizon), total.Differs || j.Differs}
	for _, key := range j.repeated {
		if err := d.Repeated(key); err != nil {
			return err
		}
	}
	for _, present := range j.changes {
		if err := d.Changed(present, nil); err != nil {
			return err
		}
	}
	slices.SortFunc(j.gone, func(a, b Entry) int { return bytes.Compare(a.Key, b.Key) })
	var n int
	for rest := j.gone; len(rest) > 0; rest = rest[n:] {
		for n = 1; n < len(rest) && bytes.Equal(rest[n].Key, rest[0].Key); n++ {
		}
		var present *Entry
		if r := j.find(rest[0].Key); r != nil {
			present = &r.Entry
		}
		if err := d.Changed(present, rest[:n]); err != nil {
			return err
		}
	}
	return nil
}
