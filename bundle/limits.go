package bundle

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/synch4go/synch/internal/parquet"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/schema"
)

// The limits, which docs/format.md states. A [Writer] keeps to them as a [Reader] does.
const (
	maxManifest = 256 << 20
	maxAnswer   = 8 << 20
	maxEntries  = 1_000_000
	maxItems    = 1_000_000
	maxNesting  = 16
	maxTables   = 10_000
	maxColumns  = 4096
	maxName     = 1024
	maxID       = 64
	// Rows may unpack to freeUnpacked, and beyond that to maxRatio times what they take in the file.
	freeUnpacked = 16 << 30
	maxRatio     = 1000
	// maxNumber bounds epochs and bundle numbers, so that no sum of them overflows.
	maxNumber = 1 << 60
)

func beyond(code report.Code, limit int) *report.Fault {
	return report.New(code, "limit", report.Number(limit))
}

func partFault(t *schema.Table, err error) error {
	if errors.Is(err, parquet.ErrTooLarge) {
		return beyond(report.PartTooLarge, parquet.MaxBytes>>20).With("table", t.Name.String())
	}
	return err
}

// directoryGuard stops archive/zip, which keeps every record of a directory that nobody has vouched for yet.
type directoryGuard struct {
	io.ReaderAt
	size, records int
	lifted        bool
}

func (g *directoryGuard) ReadAt(p []byte, offset int64) (int, error) {
	const readTwice = 2000 // records, in the search for the directory's end
	n, err := g.ReaderAt.ReadAt(p, offset)
	if !g.lifted {
		g.size, g.records = g.size+n, g.records+bytes.Count(p[:n], []byte("PK\x01\x02"))
		if g.size > maxManifest || g.records > maxEntries+readTwice {
			return 0, beyond(report.TooManyEntries, maxEntries)
		}
	}
	return n, err
}

// measure checks a manifest's text before it is decoded, when two bytes of it can become hundreds.
func measure(manifest []byte) error {
	if len(manifest) > maxManifest {
		return beyond(report.ManifestTooLarge, maxManifest>>20)
	}
	d := jsontext.NewDecoder(bytes.NewBuffer(manifest), jsontext.AllowDuplicateNames(true))
	var field string
	var entries, tables, items, answer int64
	for {
		depth, start := d.StackDepth(), d.InputOffset()
		within, place := d.StackIndex(depth)
		token, err := d.ReadToken()
		if err != nil {
			return err
		}
		// The decoder ignores the case of a field's name.
		is := func(name string) bool { return strings.EqualFold(field, name) }
		switch {
		case depth == 1 && within == '{' && place%2 == 0:
			field = token.String()
		case within != '[' || token.Kind() == ']':
		case depth == 2 && is("entries"):
			entries++
		case depth == 2 && is("tables"):
			tables++
		default:
			items++
		}
		if is("answer") {
			answer += d.InputOffset() - start
		}
		switch {
		case depth > maxNesting:
			return beyond(report.NestedTooDeep, maxNesting)
		case entries > maxEntries:
			return beyond(report.TooManyEntries, maxEntries)
		case tables > maxTables:
			return beyond(report.TooManyTables, maxTables)
		case items > maxItems:
			return beyond(report.TooManyItems, maxItems)
		case answer > maxAnswer:
			return beyond(report.AnswerTooLarge, maxAnswer>>20)
		case d.StackDepth() == 0:
			return nil
		}
	}
}

// checkNumbers refuses the numbers, times and ids that a site could not keep or count on from.
func (m *Manifest) checkNumbers() error {
	var at Position
	if m.Answer != nil {
		at = m.Answer.Position
	}
	if min(at.Epoch, at.Number) < 0 || max(m.Epoch, m.Base, m.Number, at.Epoch, at.Number) > maxNumber {
		return errors.New("its numbers are out of range")
	}
	if _, err := m.Created.MarshalJSON(); err != nil {
		return errors.New("its time is out of range")
	}
	if slices.ContainsFunc(slices.Concat(m.Covers, m.Replaces, []string{m.Follows, at.ID}), func(id string) bool { return len(id) > maxID }) {
		return errors.New("its ids are malformed")
	}
	return nil
}

// checkSize keeps the work on one table small. It comes before any check that compares names with each other.
func (t *Table) checkSize() error {
	names := slices.Concat([]string{t.Name.Schema, t.Name.Table}, schema.Names(t.Columns), t.Was)
	widest := max(len(t.Columns), len(t.Key), len(t.Indexes), len(t.ForeignKeys), len(t.Unaudited), len(t.Was))
	for i := range t.Columns {
		names, widest = append(names, t.Columns[i].Was...), max(widest, len(t.Columns[i].Was))
	}
	for _, index := range t.Indexes {
		names, widest = append(names, index.Name), max(widest, len(index.Columns), len(index.Descending))
	}
	for _, fk := range t.ForeignKeys {
		names, widest = append(append(names, fk.Name, fk.Parent.Schema, fk.Parent.Table), fk.ParentColumns...), max(widest, len(fk.Columns))
	}
	if slices.ContainsFunc(names, func(name string) bool { return len(name) > maxName }) {
		return beyond(report.NameBeyondLimit, maxName).With("table", fmt.Sprintf("%.60s", t.Name))
	}
	if widest > maxColumns {
		return beyond(report.TableTooWide, maxColumns).With("table", t.Name.String())
	}
	return nil
}

// checkParts makes sure that no entry is read twice over, and that the rows unpack to no more than the limit.
func (m *Manifest) checkParts() error {
	unused := make(map[string]bool, len(m.Entries))
	var packed, unpacked float64 // no sum of them wraps round
	for _, entry := range m.Entries {
		if unused[entry.Name] || entry.Size < 0 || entry.Name == manifestEntry || entry.Name == signatureEntry {
			return fmt.Errorf("entry %.100q is repeated or impossible", entry.Name)
		}
		unused[entry.Name], packed = true, packed+float64(entry.Size)
	}
	for i := range m.Tables {
		t := &m.Tables[i]
		for _, part := range t.Parts {
			width := len(t.Columns)
			if part.Role != Rows {
				width = len(t.Key) + len(part.Role.numbers())
			}
			if part.Rows < 1 || part.Rows > schema.BatchRows || part.Rows*width > schema.BatchBytes || len(part.Exact) > width || part.Unpacked < 1 {
				return fmt.Errorf("part %.100q has an impossible size", part.Entry)
			}
			if !unused[part.Entry] {
				return fmt.Errorf("part %.100q is repeated or unlisted", part.Entry)
			}
			unused[part.Entry], unpacked = false, unpacked+float64(part.Unpacked)
		}
	}
	if unpacked > freeUnpacked+maxRatio*packed {
		return beyond(report.UnpacksTooLarge, freeUnpacked>>30).With("ratio", report.Number(maxRatio))
	}
	return nil
}

// checkBatch compares a decoded part with what the manifest says of it.
func (p *Part) checkBatch(t *Table, b *schema.Batch) error {
	if parquet.Unpacked(b) > p.Unpacked {
		return errors.New("it unpacks to more than the manifest says")
	}
	for i := 0; i < len(t.Key) && p.Role != Rows; i++ {
		if v := &b.Columns[i]; len(v.LOBs) > 0 || slices.Contains(v.Marks, schema.Null) {
			return errors.New("it has an impossible key")
		}
	}
	return nil
}
