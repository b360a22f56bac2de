package site

import (
	"cmp"
	"context"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/synch4go/synch/bundle"
	"github.com/synch4go/synch/internal/media"
	"github.com/synch4go/synch/internal/panics"
	"github.com/synch4go/synch/report"
)

// importsAtOnce is how many small bundles are imported side by side. A larger one counts as one for each of its smallBundles.
var importsAtOnce = int64(min(2*runtime.GOMAXPROCS(0), 8))

const smallBundle = 4 << 20

// lane is one sender's streams, which are taken in turn, and what became of their files.
type lane struct {
	streams [][]*found
	files   []report.File
	err     error
}

// takeAll takes the receipts, and then the streams: those of different senders side by side.
func (in *intake) takeAll(ctx context.Context, groups [][]*found) (err error) {
	var lanes []*lane
	bySender := map[string]*lane{}
	for _, files := range groups {
		m := files[0].manifest
		if m.Kind == bundle.Receipt {
			in.takeReceipt(ctx, files[0])
			continue
		} else if bySender[m.Sender] == nil {
			bySender[m.Sender] = new(lane)
			lanes = append(lanes, bySender[m.Sender])
		}
		bySender[m.Sender].streams = append(bySender[m.Sender].streams, files)
	}
	if in.beside = in.beside || len(lanes) > 1; len(lanes) > 1 && in.crewed() && !in.DryRun {
		err = in.handOut(ctx, lanes)
	} else {
		err = in.takeLanes(ctx, lanes)
	}
	for _, l := range lanes {
		in.files, err = append(in.files, l.files...), cmp.Or(err, l.err)
	}
	return err
}

func (in *intake) takeLanes(ctx context.Context, lanes []*lane) error {
	var takers panics.Group
	takers.SetLimit(int(importsAtOnce))
	for _, l := range lanes {
		takers.Go(func() error {
			own := *in
			own.files = nil
			for i := 0; i < len(l.streams) && l.err == nil; i++ {
				m := l.streams[i][0].manifest
				l.err = in.holding(ctx, in.store, "the stream "+m.Sender+"/"+m.Feed, func() error { return own.takeStream(ctx, l.streams[i]) })
			}
			l.files = own.files
			return nil
		})
	}
	return takers.Wait() // only a panic: each lane has its own error
}

// inTurn calls apply when it may run: beside others if that is worth a try, and otherwise, or if it then says so, alone.
func (in *intake) inTurn(ctx context.Context, r *bundle.Reader, apply func(beside bool) error) error {
	var size int64
	for _, entry := range r.Manifest.Entries {
		size += entry.Size
	}
	// A program's callbacks never run at once.
	if in.beside && !in.hooks.InImport(r.Manifest.Feed) {
		if err := in.withTurn(ctx, true, min(1+size/smallBundle, importsAtOnce), apply); !report.Is(err, report.NotAlone) {
			return err
		}
	}
	return in.withTurn(ctx, false, importsAtOnce, apply)
}

// withTurn calls apply while it holds weight of the site's import slots, and the imports' lock: shared if beside is set.
func (in *intake) withTurn(ctx context.Context, beside bool, weight int64, apply func(beside bool) error) error {
	if err := in.turns.Acquire(ctx, weight); err != nil {
		return err
	}
	defer in.turns.Release(weight)
	for {
		release, taken, err := in.store.Lock(ctx, "imports", beside)
		if taken {
			defer release()
			return apply(beside)
		} else if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		time.Sleep(20 * time.Millisecond)
	}
}

// ownsAlone reports whether no other trusted site owns any of a site's codes.
func (in *intake) ownsAlone(site string) bool {
	owns := in.Config.peer(site).Owns
	for other := range in.cards {
		if other != site && owns.Overlaps(in.Config.peer(other).Owns) {
			return false
		}
	}
	return true
}

// handOut has the crew take the lanes, a few at a time.
func (in *intake) handOut(ctx context.Context, lanes []*lane) error {
	sign, err := media.NewDraft(in.Out, in.Config.Site+".import")
	if err != nil {
		return err
	}
	defer sign.Discard()
	shares := slices.Collect(slices.Chunk(lanes, min(len(lanes)/16+1, 16)))
	tasks, notes := make([]task, len(shares)), map[string]report.Faults{}
	for i, share := range shares {
		options := in.ImportOptions
		options.Paths = nil
		for _, l := range share {
			for _, f := range slices.Concat(l.streams...) {
				for j, path := range f.Paths() {
					if path, err = filepath.Abs(path); err != nil {
						return err
					} else if options.Paths = append(options.Paths, path); j == 0 {
						notes[path] = f.ofSigner
					}
				}
				f.Close()
			}
		}
		tasks[i] = task{Needs: append(slices.Clip(options.Paths), sign.Path()), Import: &options}
	}
	return in.share(ctx, in.store, tasks, func(i int, r *result) error {
		for j := range r.Files {
			r.Files[j].Notes = append(notes[r.Files[j].Path], r.Files[j].Notes...)
		}
		shares[i][0].files, shares[i][0].err = r.Files, r.Faults.Err()
		return nil
	})
}
