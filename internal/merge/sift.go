package merge

import (
	"context"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/synch4go/synch/internal/panics"
	"github.com/synch4go/synch/internal/shelf"
	"github.com/synch4go/synch/internal/transform"
	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

// siftFrom is the number of rows from which sifting pays for its temporary file.
const siftFrom = 10_000

// maySift reports whether about as many rows come as the target has, so that most may
// be there already, and whether nothing but the comparison would look at those if they were staged.
func (m *merger) maySift(t *table, fitter *transform.Fitter) bool {
	held := t.sql.Target.Estimate
	return t.RowCount >= siftFrom && held >= t.RowCount/2 && held <= t.RowCount*2 && fitter.ReadsBack() &&
		!t.direct && !m.shown(t) && !m.Hooks.ImportRows.Registered(m.Feed) && !m.triggered() &&
		!m.looksUpStaged(t) && !t.keysMayCollide() && t.mapping.Origins == nil && t.mapping.LateKey == nil
}

// sift takes out of a table's input the rows that the target has already, value for value.
// A server reads a row several times as fast as it stages and joins one.
func (m *merger) sift(ctx context.Context, t *table, fitted schema.Stream) error {
	file, err := shelf.New(m.Scratch)
	if err != nil {
		return err
	}
	defer file.Close()
	s := sieve{repeats: shelf.Repeats{Shelf: file}, seed: rand.Uint64()}
	// A failure of the one must not cut the other short: that would drop the connection, or hide further faults.
	var group panics.Group
	group.Go(func() error { return s.add(fitted, true) })
	group.Go(func() error { return s.add(m.DB.Read(ctx, sqlgen.Scan(m.dialect, t.sql.Target, t.sql.Columns)), false) })
	if err := group.Wait(); err != nil {
		return err
	}
	var same schema.RowSet
	err = s.repeats.Each(func(earlier, this shelf.Sighting) shelf.Sighting {
		if place := max(earlier.Place, this.Place); min(earlier.Place, this.Place) == inTarget && place != inTarget && !same.Has(place) {
			same.Add(place)
		}
		return earlier
	})
	t.Rows, t.RowCount, t.sifted = without(t.Rows, &same), t.RowCount-same.Count(), same.Count()
	return err
}

// inTarget stands for the place of a row that is not an incoming one.
const inTarget = -1

// sieve collects the hashes of whole rows.
type sieve struct {
	seed    uint64
	adding  sync.Mutex
	repeats shelf.Repeats
}

func (s *sieve) add(rows schema.Stream, incoming bool) error {
	var sightings []shelf.Sighting
	var encoded []byte
	var place int64
	return schema.Each(rows, func(b *schema.Batch) error {
		all := schema.Sequence(len(b.Columns))
		sightings = sightings[:0]
		for row := range b.Len() {
			encoded = b.Encode(encoded[:0], all, row)
			sighting := shelf.Sighting{Hash: xxh3.Hash128Seed(encoded, s.seed).Bytes(), Place: inTarget}
			if incoming {
				sighting.Place, place = place, place+1
			}
			sightings = append(sightings, sighting)
		}
		s.adding.Lock()
		defer s.adding.Unlock()
		return s.repeats.Add(sightings)
	})
}

// without leaves out the rows at some places of a stream.
func without(rows schema.Stream, places *schema.RowSet) schema.Stream {
	return func(yield func(*schema.Batch, error) bool) {
		var first int64
		for b, err := range rows {
			if err == nil {
				count := b.Len()
				b.Keep(slices.DeleteFunc(schema.Sequence(count), func(row int) bool { return places.Has(first + int64(row)) }))
				first += int64(count)
			}
			if !yield(b, err) {
				return
			}
		}
	}
}
