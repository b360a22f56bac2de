package bundle_test

import (
	"bytes"
	"crypto/ed25519"
	"fmt"
	"log"

	"github.com/synch4go/synch/bundle"
	"github.com/synch4go/synch/schema"
)

func Example() {
	must := func(err error) {
		if err != nil {
			log.Panic(err)
		}
	}
	identity, signing, err := bundle.GenerateKeys()
	must(err)
	keys, err := bundle.ParseKeys(identity, signing)
	must(err)
	card := keys.Card("hq")
	table := bundle.Table{Whole: true, Table: schema.Table{Name: schema.Name{Table: "item"}, Key: []string{"id"}, Columns: []schema.Column{{Name: "id", Type: schema.Int64}}}}
	rows := schema.NewBatch(table.Columns)
	rows.Columns[0].Append(schema.WordValue(17))

	var file bytes.Buffer
	manifest := bundle.NewManifest(bundle.Data, bundle.Stream{Sender: "hq", Feed: "backup", Receiver: "hq"}, 1)
	manifest.Number, manifest.Full = 1, true
	w, err := bundle.NewWriter(&file, manifest, keys, card)
	must(err)
	part, err := bundle.EncodePart(&table.Table, bundle.Rows, rows)
	must(err)
	must(w.Add(table, part))
	must(w.Seal())

	r, err := bundle.Open(bytes.NewReader(file.Bytes()), int64(file.Len()), keys, func(ed25519.PublicKey) []*bundle.Card { return []*bundle.Card{card} })
	must(err)
	for b, err := range r.Batches(&r.Manifest.Tables[0], bundle.Rows) {
		fmt.Println(r.Signer.Site, b.Describe(table.Key, []int{0}, 0), err)
	}
	// Output: hq id=17 <nil>
}
