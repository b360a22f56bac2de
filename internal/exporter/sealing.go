package exporter

import (
	"cmp"
	"context"
	"os"
	"slices"

	"github.com/synch4go/synch/bundle"
	"github.com/synch4go/synch/internal/media"
	"github.com/synch4go/synch/internal/panics"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/rules"
	"github.com/synch4go/synch/sqlgen"
)

// sealAll turns the outputs into drafts: here, or by the crew if there are several.
func (e *export) sealAll(ctx context.Context, outputs []*output) error {
	if e.work != "" && len(outputs) > 1 {
		return e.handOut(ctx, outputs)
	}
	sealers, ctx := panics.WithContext(ctx)
	sealers.SetLimit(streamUpTo)
	for _, o := range outputs {
		sealers.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return o.seal(ctx)
		})
	}
	return sealers.Wait()
}

// Sealing is the writing of some files whose parts are on shared shelves.
type Sealing struct {
	Site, Feed, Out    string
	VolumeSize, Parity string
	Listings           []bundle.Table
	Files              []sealingFile
}

type sealingFile struct {
	Peer     *bundle.Card
	Manifest *bundle.Manifest
	Path     string
	// Listings has a place in those of the Sealing for each of Parts, which may be empty.
	Listings []int
	Parts    []bundle.StoredPart
}

// Sealed is a file's drafts, and the names that they are to get.
type Sealed struct {
	Drafts, Paths []string
	Bytes         int64
}

func (e *export) handOut(ctx context.Context, outputs []*output) error {
	if err := cmp.Or(e.shelf.Sync(), os.MkdirAll(e.Out, 0o755)); err != nil {
		return err
	}
	// Another machine may have a folder of its own under that name, such as that of a stick.
	sign, err := media.NewDraft(e.Out, e.owner())
	if err != nil {
		return err
	}
	defer sign.Discard()
	shares := slices.Collect(slices.Chunk(outputs, min(len(outputs)/16+1, 50)))
	tasks := make([]Task, len(shares))
	for i, share := range shares {
		tasks[i] = Task{Folders: []string{e.work, sign.Path()}, Sealing: e.sealingOf(share)}
	}
	return e.Crew(ctx, tasks, func(i int, result *Result) {
		for j, sealed := range result.Sealed {
			o := shares[i][j]
			for k, draft := range sealed.Drafts {
				o.moves = append(o.moves, media.Move{Draft: draft, Path: sealed.Paths[k]})
			}
			o.written(sealed.Bytes)
		}
	})
}

func (e *export) sealingOf(outputs []*output) *Sealing {
	s, places := &Sealing{Site: e.Site, Feed: e.Feed, Out: e.Out, VolumeSize: e.VolumeSize, Parity: e.Parity}, map[*bundle.Table]int{}
	for _, o := range outputs {
		file := sealingFile{Peer: o.peer, Manifest: o.manifest, Path: o.file.Path}
		for _, p := range o.shelved {
			if _, listed := places[p.listing]; !listed {
				places[p.listing], s.Listings = len(s.Listings), append(s.Listings, *p.listing)
			}
			var stored bundle.StoredPart
			if p.part != nil {
				stored = p.part.Stored()
			}
			file.Listings, file.Parts = append(file.Listings, places[p.listing]), append(file.Parts, stored)
		}
		s.Files = append(s.Files, file)
	}
	return s
}

func (s *Sealing) do(ctx context.Context, keys *bundle.Keys) (all []Sealed, err error) {
	e := &export{Job: &Job{ExportOptions: rules.ExportOptions{Out: s.Out}, Site: s.Site, Feed: s.Feed, Keys: keys}}
	if e.layout, err = media.ParseLayout(s.VolumeSize, s.Parity); err != nil {
		return nil, err
	}
	var outputs []*output
	for _, file := range s.Files {
		o := &output{export: e, peer: file.Peer, manifest: file.Manifest, file: report.File{Path: file.Path, Kind: string(file.Manifest.Kind)}}
		for i, stored := range file.Parts {
			p := piece{listing: &s.Listings[file.Listings[i]]}
			if stored.LOBs != nil {
				p.part = reopened(stored)
			}
			o.shelved = append(o.shelved, p)
		}
		outputs = append(outputs, o)
	}
	err = e.sealAll(ctx, outputs)
	for _, o := range outputs {
		if err != nil {
			o.discard()
		}
		all = append(all, Sealed{sqlgen.Map(o.moves, func(m media.Move) string { return m.Draft }), o.moves.Paths(), o.file.Bytes})
	}
	return all, err
}
