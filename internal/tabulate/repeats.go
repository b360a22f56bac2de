package tabulate

import (
	"slices"

	"github.com/synch4go/synch/internal/shelf"
	"github.com/synch4go/synch/schema"
)

// findRepeats returns the records that do not count. Unless a later page wins, those that differ from the first with their key clash with it.
func (h *Harvest) findRepeats(laterWins bool) (dropped schema.RowSet, clashes map[int64]int64, err error) {
	clashes = map[int64]int64{}
	err = h.repeats.Each(func(earlier, this shelf.Sighting) shelf.Sighting {
		if laterWins && h.findPageIndex(earlier.Place) != h.findPageIndex(this.Place) {
			dropped.Add(earlier.Place)
			return this
		}
		if dropped.Add(this.Place); this.Print != earlier.Print {
			clashes[this.Place] = earlier.Place
		}
		return earlier
	})
	return dropped, clashes, err
}

// findPageIndex returns a number that is equal for the records of one response. Between those, the source cannot have changed.
func (h *Harvest) findPageIndex(ordinal int64) int {
	index, _ := slices.BinarySearch(h.pageStarts, ordinal+1)
	return index
}

// recentKeys finds a source that would never end, because it gives the same records over and over.
type recentKeys struct {
	seen map[[16]byte]bool
	// repeated counts the records since the last new key.
	repeated int
}

func (r *recentKeys) circles(keys []shelf.Sighting) bool {
	const remembered, patience = 100_000, 2000
	for _, key := range keys {
		if r.repeated++; !r.seen[key.Hash] {
			if r.repeated = 0; len(r.seen) == remembered {
				clear(r.seen)
			}
			r.seen[key.Hash] = true
		}
	}
	return r.repeated > max(patience, 3*len(r.seen))
}
