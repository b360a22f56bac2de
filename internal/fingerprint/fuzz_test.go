package fingerprint

import (
	"bytes"
	"errors"
	"testing"
)

// FuzzStoredSet checks that a damaged set is refused or gives only the entry that was stored.
func FuzzStoredSet(f *testing.F) {
	f.Add([]byte("key"), []byte("route"), int64(3), uint16(2), []byte{1})
	f.Fuzz(func(t *testing.T, key, route []byte, born int64, at uint16, damage []byte) {
		entry := Entry{Key: key[:min(len(key), 1000)], Route: route[:min(len(route), 1000)], Born: born, Changed: 5}
		var entries Entries
		entries.Add(&entry)
		set := New("", "")
		if err := set.Take(&entries); err != nil {
			t.Fatal(err)
		}
		ref, err := set.Store()
		if err != nil {
			t.Fatal(err)
		}
		copy(ref.Inline[int(at)%len(ref.Inline):], damage)
		if set, err = Open("", ref); err == nil {
			err = set.Each(func(e *Entry) {
				if !bytes.Equal(e.Append(nil), entry.Append(nil)) {
					t.Errorf("got %+v, want %+v", e, entry)
				}
			})
		}
		if err != nil && (len(damage) == 0 || !errors.Is(err, ErrDamaged)) {
			t.Error(err)
		}
	})
}
