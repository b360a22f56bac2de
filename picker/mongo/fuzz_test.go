package mongo

import (
	"testing"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/synch4go/synch/picker"
)

func FuzzBSON(f *testing.F) {
	seed, err := bson.Marshal(bson.M{"a": bson.A{1, 1.5, "x", nil, true, bson.NewDecimal128(1, 2), bson.DateTime(1), bson.Binary{Subtype: 4, Data: make([]byte, 16)}}})
	if err != nil {
		f.Fatal(err)
	}
	f.Add(seed)
	f.Fuzz(func(t *testing.T, document []byte) {
		d := newDecoder()
		var walk func(name []byte, v picker.Value)
		walk = func(_ []byte, v picker.Value) {
			if v.Kind == picker.Object || v.Kind == picker.List {
				_ = d.Members(v, walk) // a refusal is right for most
			} else if v.Kind == picker.Number && len(v.Data) == 0 {
				t.Error("a number has no digits")
			}
		}
		walk(nil, d.Root(document))
	})
}
