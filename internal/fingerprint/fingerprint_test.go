package fingerprint

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/synch4go/synch/internal/testkit"
)

// history takes a table through its generations, each of which is one second long.
type history struct {
	t    *testing.T
	dir  string
	diff Diff
	ref  Ref
}

func newHistory(t *testing.T) *history {
	return &history{t: t, dir: t.TempDir(), diff: Diff{Tombstones: true}}
}

// step compares a survey with the stored set, and returns the changes as "key@generation", with - for a delete and ! for a repeated key.
func (h *history) step(entries ...Entry) (changes string, outcome Outcome) {
	h.t.Helper()
	survey, next := New(h.dir, "survey"), New(h.dir, "rows")
	defer survey.Close()
	defer next.Close()
	var batch Entries
	for some := range slices.Chunk(entries, 1000) {
		for i := range some {
			batch.Add(&some[i])
		}
		testkit.Must(h.t, survey.Take(&batch))
	}
	old, err := Open(h.dir, h.ref)
	testkit.Must(h.t, err)
	defer old.Close()
	var found []string
	h.diff.Generation++
	h.diff.Now = time.Unix(h.diff.Generation, 0)
	h.diff.Changed = func(present *Entry, gone []Entry) error {
		if present != nil {
			gone = append(slices.Clone(gone), *present)
		}
		for _, e := range gone {
			found = append(found, fmt.Sprintf("%s%s@%d", map[State]string{Gone: "-"}[e.State], e.Key, e.Changed))
		}
		return nil
	}
	h.diff.Repeated = func(key []byte) error {
		found = append(found, "!"+string(key))
		return nil
	}
	outcome, err = h.diff.Run(old, survey, next)
	testkit.Must(h.t, err)
	h.ref, err = next.Store()
	testkit.Must(h.t, err)
	h.diff.Since = h.diff.Generation
	slices.Sort(found)
	return strings.Join(found, " "), outcome
}

func (h *history) want(changes string, outcome Outcome, entries ...Entry) {
	h.t.Helper()
	if gotChanges, got := h.step(entries...); gotChanges != changes || got != outcome {
		h.t.Fatalf("got %q, %+v; want %q, %+v", gotChanges, got, changes, outcome)
	}
}

func read(key string, fingerprint uint64) Entry { return Entry{Key: []byte(key), Print: fingerprint} }

func as(state State, e Entry) Entry {
	e.State = state
	return e
}

func TestChanges(t *testing.T) {
	h := newHistory(t)
	h.want("a@1 b@1 c@1", Outcome{Rows: 3, Differs: true}, read("a", 1), read("b", 1), read("c", 1))
	h.want("", Outcome{Rows: 3}, read("c", 1), read("b", 1), read("a", 1))
	h.want("-b@3 a@3 d@3", Outcome{Rows: 3, Differs: true}, read("a", 2), read("c", 1), read("d", 1))
	h.diff.Since = 1
	h.want("-b@3 a@3 d@3", Outcome{Rows: 3}, read("a", 2), read("c", 1), read("d", 1))
	h.diff.Since = 1
	h.want("!c a@3 b@5 d@3", Outcome{Rows: 4, Differs: true}, read("a", 2), read("b", 1), read("c", 1), read("c", 1), read("d", 1))
}

func TestPartialSurvey(t *testing.T) {
	h := newHistory(t)
	listed := func(key string) Entry { return as(Listed, read(key, 0)) }
	h.step(read("a", 1), read("b", 1), read("c", 1))
	h.want("-c@2 b@2 d@2", Outcome{Rows: 3, Differs: true},
		listed("a"), listed("b"), as(Touched, read("b", 0)), as(Touched, read("c", 0)), listed("d"))
	// Row d was never read, so it is sent again, but not blamed on its stamp.
	h.want("a@3 d@3", Outcome{Rows: 3, Unstamped: 1, Differs: true}, as(Stale, read("a", 2)), as(Stale, read("b", 1)), as(Stale, read("d", 1)))
}

func TestTombstones(t *testing.T) {
	h := newHistory(t)
	h.step(read("a", 1), read("b", 1))
	h.want("-a@2", Outcome{Rows: 1, Differs: true}, read("b", 1))
	h.diff.Expired, h.diff.Since = time.Unix(1, 0), 1
	h.want("-a@2", Outcome{Rows: 1}, read("b", 1))
	h.diff.Expired, h.diff.Since = time.Unix(2, 0), 1
	h.want("-a@2", Outcome{Rows: 1, Horizon: 2, Differs: true}, read("b", 1))
	h.diff.Tombstones, h.diff.Since = false, 1
	h.want("", Outcome{Differs: true})
}

func many(count int) []Entry {
	entries := make([]Entry, count)
	for i := range entries {
		entries[i] = read(fmt.Sprintf("%0100d", i), 1)
	}
	return entries
}

func TestSetThatSpills(t *testing.T) {
	h, entries := newHistory(t), many(2*spillAt/100)
	h.diff.Since = 1
	h.want("", Outcome{Rows: int64(len(entries)), Differs: true}, entries...)
	last := &entries[len(entries)-1]
	last.Print = 2
	h.want(fmt.Sprintf("-%s@2 %s@2", entries[0].Key, last.Key), Outcome{Rows: int64(len(entries) - 1), Differs: true}, entries[1:]...)
	if left, _ := filepath.Glob(filepath.Join(h.dir, "survey*")); len(left) > 0 {
		t.Fatalf("a set that was not stored left %v", left)
	}
}

func TestDamage(t *testing.T) {
	damaged := func(dir string, ref Ref) bool {
		set, err := Open(dir, ref)
		if err == nil {
			defer set.Close()
			err = set.Each(func(*Entry) {})
		}
		return errors.Is(err, ErrDamaged)
	}
	h := newHistory(t)
	h.step(many(3)...)
	for i := range h.ref.Inline {
		changed := slices.Clone(h.ref.Inline)
		changed[i] ^= 0x10
		if !damaged(h.dir, Ref{Inline: changed}) || i > 0 && !damaged(h.dir, Ref{Inline: h.ref.Inline[:i]}) {
			t.Fatalf("damage at byte %d went unnoticed", i)
		}
	}
	h.step(many(1000)...)
	if h.ref.File == "" || damaged(h.dir, h.ref) {
		t.Fatalf("the set is not whole in a file: %q", h.ref.File)
	}
	for _, size := range []int64{5000, 0} {
		testkit.Must(t, os.Truncate(filepath.Join(h.dir, h.ref.File), size))
		if !damaged(h.dir, h.ref) {
			t.Fatalf("a file cut to %d bytes went unnoticed", size)
		}
	}
	if !damaged(h.dir, Ref{File: "absent"}) {
		t.Fatal("a missing file went unnoticed")
	}
}
