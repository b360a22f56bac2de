package shelf

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/synch4go/synch/schema"
)

// Sighting is a hash, where it was seen, and a fingerprint of what came with it.
type Sighting struct {
	Hash  [16]byte
	Print uint64
	Place int64
}

const sightingSize = 16 + 8 + 8

// Repeats finds the sightings that have the same hash, a bucket of them at a time, so that memory does not grow with them.
type Repeats struct {
	Shelf   *Shelf
	buckets [256]struct {
		shelved []*schema.LOB
		held    []byte
	}
}

// Add keeps a copy of some sightings.
func (r *Repeats) Add(sightings []Sighting) error {
	for _, s := range sightings {
		bucket := &r.buckets[s.Hash[0]]
		bucket.held = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(append(bucket.held, s.Hash[:]...), s.Print), uint64(s.Place))
		if len(bucket.held) >= 32<<10 {
			lob, err := r.Shelf.Put(bucket.held)
			if err != nil {
				return err
			}
			bucket.shelved, bucket.held = append(bucket.shelved, lob), bucket.held[:0]
		}
	}
	return nil
}

// Each calls choose for each sighting whose hash was added before. It returns the one that later sightings are to meet.
func (r *Repeats) Each(choose func(earlier, this Sighting) Sighting) error {
	seen := map[[16]byte]Sighting{}
	var content bytes.Buffer
	for i := range r.buckets {
		content.Reset()
		for _, lob := range r.buckets[i].shelved {
			if err := lob.CopyTo(&content); err != nil {
				return err
			}
		}
		content.Write(r.buckets[i].held)
		clear(seen)
		for stored := range slices.Chunk(content.Bytes(), sightingSize) {
			this := Sighting{[16]byte(stored), binary.LittleEndian.Uint64(stored[16:]), int64(binary.LittleEndian.Uint64(stored[24:]))}
			if earlier, repeated := seen[this.Hash]; repeated {
				this = choose(earlier, this)
			}
			seen[this.Hash] = this
		}
	}
	return nil
}
