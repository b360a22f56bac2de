package bundle_test

import (
	"bytes"
	"crypto/ed25519"
	"slices"
	"strings"
	"testing"

	"github.com/synch4go/synch/bundle"
	"github.com/synch4go/synch/internal/testforge"
	"github.com/synch4go/synch/internal/testkit"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/schema"
)

type party struct {
	identity, signing []byte
	keys              *bundle.Keys
	card              *bundle.Card
}

func newParty(t testing.TB, name string) party {
	identity, signing, err := bundle.GenerateKeys()
	testkit.Must(t, err)
	keys, err := bundle.ParseKeys(identity, signing)
	testkit.Must(t, err)
	return party{identity, signing, keys, keys.Card(name)}
}

var (
	stream = bundle.Stream{Sender: "hq", Feed: "budget", Receiver: "east"}
	table  = schema.Table{Name: schema.Name{Table: "../付款"}, Key: []string{"id"}, Columns: []schema.Column{
		{Name: "id", Type: schema.Int64},
		{Name: "amount", Type: schema.Type{Kind: schema.Decimal, Precision: 14, Scale: 2}},
		{Name: "booked", Type: schema.Type{Kind: schema.Date}},
		{Name: "paid", Type: schema.Type{Kind: schema.Instant, Scale: 6}},
		{Name: "memo", Type: schema.Type{Kind: schema.Text}},
		{Name: "scan", Type: schema.Type{Kind: schema.Binary}},
	}}
	// The scans stay in the part, get an entry of their own, and are too large for a batch.
	rows = [][]string{
		{"1", "-12.50", "1970-01-03", "1970-01-01 00:00:01.5+00:00", "办公用品", "\x00\xff"},
		{"2", "NaN", "0000-00-00", "NULL", "", strings.Repeat("m", 100_000)},
		{"3", "NULL", "NULL", "infinity", "NULL", strings.Repeat("L", schema.InlineLimit+1)},
	}
)

// seal writes the rows as a first bundle, whose manifest edit may change before it is signed.
func seal(t testing.TB, from, to party, edit func(*bundle.Manifest)) []byte {
	b := schema.NewBatch(table.Columns)
	for _, row := range rows {
		for i, text := range row {
			var value schema.Value
			if text != "NULL" {
				value, _ = table.Columns[i].Type.Parse([]byte(text))
			}
			b.Columns[i].Append(value)
		}
	}
	part, err := bundle.EncodePart(&table, bundle.Rows, b)
	testkit.Must(t, err)
	defer part.Release()
	m := bundle.NewManifest(bundle.Data, stream, 1)
	m.Number, m.Full = 1, true
	var file bytes.Buffer
	w, err := bundle.NewWriter(&file, m, from.keys, to.card)
	testkit.Must(t, err)
	testkit.Must(t, w.Add(bundle.Table{Table: table}, part))
	if testkit.Must(t, w.Seal()); edit == nil {
		return file.Bytes()
	}
	forged := testforge.Open(t, file.Bytes(), from.identity, from.signing)
	edit(forged.Manifest)
	return forged.Seal(t, to.card)
}

func open(file []byte, by party, trusted ...*bundle.Card) (*bundle.Reader, error) {
	return bundle.Open(bytes.NewReader(file), int64(len(file)), by.keys, func(key ed25519.PublicKey) []*bundle.Card {
		return slices.DeleteFunc(slices.Clone(trusted), func(card *bundle.Card) bool { return !card.SigningKey.Equal(key) })
	})
}

// read returns a bundle's rows as text.
func read(file []byte, by party, trusted ...*bundle.Card) (got [][]string, err error) {
	r, err := open(file, by, trusted...)
	if err != nil {
		return nil, err
	}
	err = schema.Each(r.Batches(&r.Manifest.Tables[0], bundle.Rows), func(b *schema.Batch) error {
		for row := range b.Len() {
			var cells []string
			for _, v := range b.Columns {
				var text bytes.Buffer
				switch value := v.Value(row); value.Mark {
				case schema.Null:
					text.WriteString("NULL")
				case schema.Large:
					if err := value.LOB.CopyTo(&text); err != nil {
						return err
					}
				default:
					text.Write(v.Type.Format(nil, value))
				}
				cells = append(cells, text.String())
			}
			got = append(got, cells)
		}
		return nil
	})
	return got, err
}

func codeOf(err error) report.Code {
	if err == nil {
		return ""
	}
	return report.FaultsOf(err)[0].Code
}

func TestOnlyTheTwoSitesReadIt(t *testing.T) {
	hq, east, west := newParty(t, "hq"), newParty(t, "east"), newParty(t, "west")
	file := seal(t, hq, east, nil)
	for _, by := range []party{hq, east} {
		if got, err := read(file, by, hq.card); err != nil || !slices.EqualFunc(got, rows, slices.Equal) {
			t.Errorf("%s read %.40q, %v", by.card.Site, got, err)
		}
	}
	if _, err := read(file, west, hq.card); codeOf(err) != report.WrongKey {
		t.Errorf("another site: %v", err)
	}
	if _, err := read(file, east, west.card); codeOf(err) != report.UnknownSigner {
		t.Errorf("an untrusted signer: %v", err)
	}
	if _, err := read(seal(t, west, east, nil), east, hq.card, west.card); codeOf(err) != report.Impersonation {
		t.Errorf("a trusted site under another's name: %v", err)
	}
}

func TestDamageAnywhereIsFound(t *testing.T) {
	hq, east := newParty(t, "hq"), newParty(t, "east")
	file := seal(t, hq, east, nil)
	for step := 1; step < len(file); step = step*2 + 1 {
		for _, place := range []int{step - 1, len(file) - step} {
			file[place] ^= 1
			_, flipped := read(file, east, hq.card)
			file[place] ^= 1
			if _, cut := read(file[:place], east, hq.card); report.ClassOf(flipped) != report.Damaged || report.ClassOf(cut) != report.Damaged {
				t.Errorf("at %d of %d, flipped: %v; cut: %v", place, len(file), flipped, cut)
			}
		}
	}
}

func TestASignedManifestIsStillChecked(t *testing.T) {
	hq, east := newParty(t, "hq"), newParty(t, "east")
	for name, edit := range map[string]func(*bundle.Manifest){
		"a path as a feed":      func(m *bundle.Manifest) { m.Feed = "../x" },
		"an unknown kind":       func(m *bundle.Manifest) { m.Kind = "other" },
		"too few covered ids":   func(m *bundle.Manifest) { m.Number = 3 },
		"a repeated table":      func(m *bundle.Manifest) { m.Tables = append(m.Tables, m.Tables[0]) },
		"a key of no column":    func(m *bundle.Manifest) { m.Tables[0].Key = []string{"absent"} },
		"too few rows":          func(m *bundle.Manifest) { m.Tables[0].Parts[0].Rows-- },
		"too many rows":         func(m *bundle.Manifest) { m.Tables[0].Parts[0].Rows = 1 << 30 },
		"an unlisted entry":     func(m *bundle.Manifest) { m.Entries = m.Entries[:2] },
		"a wrong size":          func(m *bundle.Manifest) { m.Entries[0].Size++ },
		"a part's hash":         func(m *bundle.Manifest) { m.Entries[0].SHA256 = m.Entries[1].SHA256 },
		"a small LOB's hash":    func(m *bundle.Manifest) { m.Entries[1].SHA256 = m.Entries[0].SHA256 },
		"a streamed LOB's hash": func(m *bundle.Manifest) { m.Entries[2].SHA256 = m.Entries[0].SHA256 },
	} {
		if _, err := read(seal(t, hq, east, edit), east, hq.card); codeOf(err) != report.DamagedFile {
			t.Errorf("%s: %v", name, err)
		}
	}
	if _, err := read(seal(t, hq, east, func(m *bundle.Manifest) { m.Format++ }), east, hq.card); codeOf(err) != report.NewerFormat {
		t.Errorf("a newer format: %v", err)
	}
}

func TestAppliesAt(t *testing.T) {
	catchUp := &bundle.Manifest{Stream: stream, Epoch: 5, Base: 2, Number: 4, Follows: "two", Covers: []string{"three"}}
	for at, want := range map[bundle.Position]report.Code{
		{}:                                 report.Gap,
		{Epoch: 5, Number: 1, ID: "one"}:   report.Gap,
		{Epoch: 5, Number: 2, ID: "two"}:   "",
		{Epoch: 5, Number: 3, ID: "three"}: "",
		{Epoch: 5, Number: 3, ID: "other"}: report.Diverged,
		{Epoch: 5, Number: 4, ID: "other"}: report.Diverged,
		{Epoch: 4, Number: 2, ID: "two"}:   report.Gap,
		{Epoch: 6, Number: 2, ID: "two"}:   report.RetiredEpoch,
	} {
		if fault := catchUp.AppliesAt(at); fault == nil && want != "" || fault != nil && fault.Code != want {
			t.Errorf("at %+v: got %v, want %q", at, fault, want)
		}
	}
}

func TestCards(t *testing.T) {
	hq := newParty(t, "市财政局")
	text := string(hq.card.Text())
	if card, err := bundle.ParseCard([]byte(text)); err != nil || card.Fingerprint() != hq.card.Fingerprint() {
		t.Errorf("got %v, %v", card, err)
	}
	if hq.keys.Card("other").Fingerprint() == hq.card.Fingerprint() {
		t.Error("the fingerprint does not cover the name")
	}
	for _, bad := range []string{"", text[:len(text)/2], string(hq.identity), strings.Replace(text, "市", "../", 1), strings.Replace(text, "age1pq1", "age1pq1q", 1)} {
		if _, err := bundle.ParseCard([]byte(bad)); err == nil || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%.30q: %v", bad, err)
		}
	}
}
