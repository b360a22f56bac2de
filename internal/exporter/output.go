package exporter

import (
	"context"
	"os"

	"github.com/synch4go/synch/bundle"
	"github.com/synch4go/synch/internal/media"
	"github.com/synch4go/synch/report"
)

// output is one file in the making. It touches the disk only when its first part
// comes or, if the parts are on a shelf, when it is sealed. In a dry run it only counts.
type output struct {
	*export
	peer     *bundle.Card
	manifest *bundle.Manifest
	tables   []report.Table
	// shelved has what is yet to be written.
	shelved []piece
	// file is the result, from when the manifest is complete.
	file report.File

	draft     *media.Packet
	writer    *bundle.Writer
	moves     media.Moves
	committed bool
}

// piece lists a table and, unless that is nil, adds a part of it.
type piece struct {
	listing *bundle.Table
	part    *bundle.EncodedPart
}

func (r *recipient) newOutput(kind bundle.Kind) *output {
	return &output{export: r.export, peer: r.peer.Card, manifest: bundle.NewManifest(kind, r.stream.Stream, r.stream.Epoch)}
}

func (o *output) open() (err error) {
	if o.draft != nil || o.DryRun {
		return nil
	}
	if o.draft, err = media.NewPacket(o.Out, o.owner(), o.layout); err == nil {
		o.writer, err = bundle.NewWriter(o.draft, o.manifest, o.Keys, o.peer)
	}
	return err
}

// add lists a table and, unless it is nil, writes a part of it. Tables come one after the other.
func (o *output) add(t *bundle.Table, role bundle.Role, rows int, part *bundle.EncodedPart) error {
	if name := t.Name.String(); len(o.tables) == 0 || o.tables[len(o.tables)-1].Name != name {
		o.tables = append(o.tables, report.Table{Name: name})
	}
	if counts := &o.tables[len(o.tables)-1]; role == bundle.Departed {
		counts.Departed += int64(rows)
	} else if role != bundle.Seen {
		counts.Rows += int64(rows)
	}
	if o.shelf == nil {
		return o.write(piece{t, part})
	}
	o.shelved = append(o.shelved, piece{t, part})
	return nil
}

func (o *output) write(p piece) error {
	if err := o.open(); err != nil || o.DryRun {
		return err
	}
	if p.part == nil {
		o.writer.Declare(*p.listing)
		return nil
	}
	return o.writer.Add(*p.listing, p.part)
}

func (o *output) seal(ctx context.Context) (err error) {
	if err := o.open(); err != nil || o.DryRun {
		return err
	}
	for _, p := range o.shelved {
		if err := o.write(p); err != nil {
			return err
		}
	}
	if err := o.writer.Seal(); err != nil {
		return err
	}
	path := o.file.Path
	if o.file.Kind == string(bundle.Data) {
		// A bundle of an earlier history may have this name, and may not have been carried yet.
		path = o.draft.FreePath(path, ".zip.age")
	}
	if o.moves, err = o.draft.Finish(ctx, path); err == nil {
		o.written(o.draft.Size())
	}
	return err
}

// written notes that the file's drafts are complete.
func (o *output) written(size int64) {
	o.file.Outcome, o.file.Bytes, o.file.Path, o.file.Paths = report.Written, size, o.moves[0].Path, o.moves.Paths()
	// Thousands of sealed files must not each keep their buffers and lists.
	o.draft, o.writer, o.shelved, o.manifest = nil, nil, nil, nil
}

func (o *output) discard() {
	if o.draft != nil {
		o.draft.Discard()
	}
	for i := 0; i < len(o.moves) && !o.committed; i++ {
		_ = os.Remove(o.moves[i].Draft) // the next export sweeps what is left
	}
}
