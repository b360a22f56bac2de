package bundle_test

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/synch4go/synch/bundle"
	"github.com/synch4go/synch/internal/testforge"
	"github.com/synch4go/synch/internal/testkit"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/schema"
)

func TestWriterAndReaderRefuseAlike(t *testing.T) {
	t.Parallel()
	hq, east := newParty(t, "hq"), newParty(t, "east")
	file := seal(t, hq, east, nil)
	for name, c := range map[string]struct {
		edit func(*bundle.Manifest)
		want report.Code
	}{
		"tables":      {func(m *bundle.Manifest) { m.Tables = make([]bundle.Table, 10_001) }, report.TooManyTables},
		"columns":     {func(m *bundle.Manifest) { m.Tables[0].Columns = slices.Repeat(table.Columns[:1], 4097) }, report.TableTooWide},
		"items":       {func(m *bundle.Manifest) { m.Replaces = make([]string, 1_000_001) }, report.TooManyItems},
		"a name":      {func(m *bundle.Manifest) { m.Tables[0].Columns[1].Name = strings.Repeat("n", 1025) }, report.NameBeyondLimit},
		"a bomb":      {func(m *bundle.Manifest) { m.Tables[0].Parts[0].Unpacked = 1 << 40 }, report.UnpacksTooLarge},
		"an answer":   {func(m *bundle.Manifest) { m.Answer = &bundle.Answer{Lacks: []string{strings.Repeat("t", 8<<20)}} }, report.AnswerTooLarge},
		"an epoch":    {func(m *bundle.Manifest) { m.Epoch = math.MaxInt64 }, report.DamagedFile},
		"a number":    {func(m *bundle.Manifest) { m.Base, m.Number = math.MaxInt64-1, math.MaxInt64 }, report.DamagedFile},
		"an id":       {func(m *bundle.Manifest) { m.Follows = strings.Repeat("i", 65) }, report.DamagedFile},
		"one part":    {func(m *bundle.Manifest) { m.Tables[0].Parts = slices.Repeat(m.Tables[0].Parts, 2) }, report.DamagedFile},
		"entry twice": {func(m *bundle.Manifest) { m.Entries = slices.Repeat(m.Entries, 2) }, report.DamagedFile},
	} {
		forged := testforge.Open(t, file, hq.identity, hq.signing)
		c.edit(forged.Manifest)
		if _, err := read(forged.Seal(t, east.card), east, hq.card); codeOf(err) != c.want {
			t.Errorf("%s: read: %v", name, err)
		}
		w, err := bundle.NewWriter(io.Discard, forged.Manifest, hq.keys, east.card)
		testkit.Must(t, err)
		if err := w.Seal(); err == nil || c.want != report.DamagedFile && codeOf(err) != c.want {
			t.Errorf("%s: write: %v", name, err)
		}
	}
}

const directoryRecord = "PK\x01\x02"

func TestForgeriesAreRefused(t *testing.T) {
	t.Parallel()
	hq, east := newParty(t, "hq"), newParty(t, "east")
	file := seal(t, hq, east, nil)
	for name, c := range map[string]struct {
		edit func(*testforge.File)
		want report.Code
	}{
		"nesting": {func(f *testforge.File) { f.Text = []byte(`{"x":` + strings.Repeat("[", 5000)) }, report.NestedTooDeep},
		"entries": {func(f *testforge.File) { f.Text = []byte(`{"ENTRIES":[` + strings.Repeat("0,", 1_000_001)) }, report.TooManyEntries},
		"a time that cannot be written again": {func(f *testforge.File) {
			text, _ := json.Marshal(f.Manifest)
			f.Text = slices.Concat(text[:len(text)-1], []byte(`,"created":"2020-01-01T00:00:00+24:00"}`))
		}, report.DamagedFile},
		"an understated size": {func(f *testforge.File) { f.Manifest.Tables[0].Parts[0].Unpacked-- }, report.DamagedFile},
		"overlapping entries": {func(f *testforge.File) {
			f.Manifest.Entries[0].Size = 4 << 20
			f.Zip = func(archive []byte) []byte {
				const sizeField, nameField = 20, 46
				record := bytes.LastIndex(archive, []byte(f.Manifest.Entries[0].Name+directoryRecord[:2])) - nameField
				binary.LittleEndian.PutUint32(archive[record+sizeField:], 4<<20)
				return archive
			}
		}, report.DamagedFile},
		"a directory without end": {func(f *testforge.File) {
			f.Zip = func([]byte) []byte {
				// Each record has a thousand more signatures as its name, which spares the test a million real ones.
				record := append([]byte(directoryRecord), make([]byte, 42)...)
				binary.LittleEndian.PutUint16(record[28:], 4000)
				records := bytes.Repeat(append(record, strings.Repeat(directoryRecord, 1000)...), 1100)
				end := append([]byte("PK\x05\x06"), make([]byte, 18)...)
				binary.LittleEndian.PutUint32(end[12:], uint32(len(records)))
				return append(records, end...)
			}
		}, report.TooManyEntries},
	} {
		forged := testforge.Open(t, file, hq.identity, hq.signing)
		c.edit(forged)
		if _, err := read(forged.Seal(t, east.card), east, hq.card); codeOf(err) != c.want || strings.Contains(name, "overlap") != strings.Contains(err.Error(), "overlap") {
			t.Errorf("%s: %v", name, err)
		}
	}
	header := "age-encryption.org/v1\n" + strings.Repeat("-> other\n\n", 1025) + "--- " + strings.Repeat("A", 43) + "\n"
	if _, err := read([]byte(header+strings.Repeat("x", 100)), east, hq.card); codeOf(err) != report.DamagedFile {
		t.Errorf("too many recipients: %v", err)
	}
}

func TestARowThatNoReaderTakesIsNotWritten(t *testing.T) {
	wide := schema.Table{Name: table.Name}
	for i := range 17 {
		wide.Columns = append(wide.Columns, schema.Column{Name: fmt.Sprint("c", i), Type: schema.Type{Kind: schema.Binary}})
	}
	b := schema.NewSmallBatch(wide.Columns)
	for i := range b.Columns {
		b.Columns[i].Append(schema.Value{Mark: schema.Large, LOB: &schema.LOB{Size: schema.InlineLimit}})
	}
	if _, err := bundle.EncodePart(&wide, bundle.Rows, b); codeOf(err) != report.PartTooLarge {
		t.Errorf("got %v", err)
	}
}

func FuzzManifest(f *testing.F) {
	hq, east := newParty(f, "hq"), newParty(f, "east")
	m := bundle.NewManifest(bundle.Data, stream, 1)
	m.Base, m.Number, m.Covers, m.Tables = 1, 3, []string{"two"}, []bundle.Table{{Table: table}}
	var file bytes.Buffer
	w, err := bundle.NewWriter(&file, m, hq.keys, east.card)
	testkit.Must(f, err)
	testkit.Must(f, w.Seal())
	forged := testforge.Open(f, file.Bytes(), hq.identity, hq.signing)
	f.Add(forged.Entries["SynchInfo.json"])
	f.Add([]byte(`{"kind":"receipt","id":"a","sender":"east","feed":"f","receiver":"hq","epoch":1,"number":1,"answer":{"faults":[{"code":"x"}]}}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		forged.Text = text
		file := forged.Seal(t, east.card)
		r, err := open(file, east, hq.card)
		if err != nil {
			if report.ClassOf(err) == report.Failure {
				t.Fatal(err)
			}
			return
		}
		m := r.Manifest
		if m.Summary(""); strings.ContainsAny(m.FileName(), `/\:`) {
			t.Errorf("the file is named %q", m.FileName())
		}
		if m.Kind == bundle.Data {
			_ = m.AppliesAt(bundle.Position{Epoch: m.Epoch, Number: m.Number - 1})
		}
		_, err = json.Marshal(m)
		testkit.Must(t, err)
	})
}

func FuzzCard(f *testing.F) {
	f.Add(newParty(f, "hq").card.Text())
	f.Fuzz(func(t *testing.T, text []byte) {
		if card, err := bundle.ParseCard(text); err == nil {
			if again, err := bundle.ParseCard(card.Text()); err != nil || again.Fingerprint() != card.Fingerprint() {
				t.Errorf("the card does not read back: %v", err)
			}
		}
	})
}
