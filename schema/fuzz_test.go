package schema_test

import (
	"bytes"
	"testing"

	"github.com/synch4go/synch/internal/testrows"
	"github.com/synch4go/synch/schema"
)

func FuzzParse(f *testing.F) {
	for i := range testrows.Types {
		for _, text := range []string{"-12.50", "1e99999", "2024-02-29 23:59:59.5+08:00", "24:00:00"} {
			f.Add(uint8(i), text)
		}
	}
	f.Fuzz(func(t *testing.T, place uint8, text string) {
		kind := testrows.Types[int(place)%len(testrows.Types)]
		value, misfit := kind.Parse([]byte(text))
		if misfit != schema.Fits {
			return
		}
		canonical := kind.Format(nil, value)
		if len(canonical) > len(text)+7000 {
			t.Fatalf("%s: %q becomes %d bytes", kind, text, len(canonical))
		}
		if again, misfit := kind.Parse(canonical); misfit != schema.Fits || !bytes.Equal(kind.Format(nil, again), canonical) {
			t.Errorf("%s: %q gives %q, which does not read back: %s", kind, text, canonical, misfit)
		}
	})
}

func FuzzKey(f *testing.F) {
	f.Add([]byte("\x01\x07\x00\x00\x00\x00\x00\x00\x00\x01\x02ab"))
	columns := []schema.Column{{Type: schema.Int64}, {Type: schema.Type{Kind: schema.Text}}}
	f.Fuzz(func(t *testing.T, key []byte) {
		b := schema.NewSmallBatch(columns)
		if b.AppendKey(key) != nil || len(b.Columns[1].Marks) == 0 {
			return
		}
		encoded := b.Encode(nil, []int{0, 1}, 0)
		if err := b.AppendKey(encoded); err != nil || !bytes.Equal(b.Encode(nil, []int{0, 1}, 1), encoded) {
			t.Errorf("%q does not read back: %v", encoded, err)
		}
	})
}

func FuzzTypeName(f *testing.F) {
	f.Add("decimal(14, 2)")
	f.Fuzz(func(t *testing.T, name string) {
		if kind, ok := schema.ParseType(name); ok {
			if again, ok := schema.ParseType(kind.String()); !ok || again.String() != kind.String() {
				t.Errorf("%q gives %s, which does not read back", name, kind)
			}
		}
	})
}
