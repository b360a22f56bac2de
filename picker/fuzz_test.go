package picker_test

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/synch4go/synch/picker"
)

func FuzzJSON(f *testing.F) {
	f.Add([]byte(`{"a":[1,"\u00e9",{"b":null}],"c":true}`))
	f.Fuzz(func(t *testing.T, record []byte) {
		d := picker.NewJSON()
		root := d.Root(record)
		if root.Kind != picker.Object && root.Kind != picker.List {
			return
		}
		if err := d.Members(root, func([]byte, picker.Value) {}); err == nil && !json.Valid(bytes.TrimSpace(record)) {
			t.Errorf("%q is taken for JSON", record)
		}
	})
}
