package media

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"hash"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/synch4go/synch/report"
)

// Packet is a file that is being written under hidden names: its volumes, then its recovery data and checksums.
type Packet struct {
	dir, owner string
	layout     Layout
	size       int64
	// drafts has the volumes first. digests has the SHA-256 of those that are finished.
	drafts  []*Draft
	digests [][]byte
	hash    hash.Hash
}

// NewPacket starts a file in dir. Owner is a name that [Drafts] finds its drafts by.
func NewPacket(dir, owner string, layout Layout) (*Packet, error) {
	layout.VolumeSize = cmp.Or(layout.VolumeSize, math.MaxInt64)
	p := &Packet{dir: dir, owner: owner, layout: layout, hash: sha256.New()}
	return p, p.addDraft()
}

func (p *Packet) addDraft() error {
	d, err := NewDraft(p.dir, p.owner)
	if err == nil {
		p.drafts = append(p.drafts, d)
	}
	return err
}

func (p *Packet) last() *Draft { return p.drafts[len(p.drafts)-1] }

// Size returns the number of bytes written.
func (p *Packet) Size() int64 { return p.size }

func (p *Packet) Write(data []byte) (int, error) {
	n, err := across(p.layout.VolumeSize, data, p.size, func(volume int64, data []byte, _ int64) (int, error) {
		if volume == maxVolumes {
			return 0, report.New(report.TooManyVolumes, "count", report.Number(maxVolumes))
		}
		if volume == int64(len(p.drafts)) {
			if err := errors.Join(p.endVolume(), p.addDraft()); err != nil {
				return 0, err
			}
		}
		p.hash.Write(data)
		return p.last().Write(data)
	})
	p.size += int64(n)
	return n, p.explain(err)
}

func (p *Packet) endVolume() error {
	p.digests = append(p.digests, p.hash.Sum(nil))
	p.hash.Reset()
	return p.last().close(0o644)
}

// explain recognises a file system's limit on files. Windows reports FAT's as a full disk, so the place tells.
func (p *Packet) explain(err error) error {
	const fatLimit = 4 << 30
	if errors.Is(err, syscall.EFBIG) || err != nil && (p.last().size+bufferSize)/(2*bufferSize) == fatLimit/(2*bufferSize) {
		return report.New(report.FileTooLarge, "path", p.dir)
	}
	return err
}

// FreePath is like the function of that name, and also keeps clear of volumes.
func (p *Packet) FreePath(path, extension string) string {
	return firstFree(path, extension, func(path string) bool {
		return Exists(path) || Exists(volumeName(path, 0, len(p.drafts))) ||
			slices.ContainsFunc(namesakes(path), func(name string) bool { return parseName(name).role == content })
	})
}

// namesakes returns the names of the files that an earlier packet left at a path.
func namesakes(path string) (names []string) {
	// A folder may hold thousands of files, so it is read only when there is a sign of one.
	if !Exists(path + sumsSuffix) {
		return nil
	}
	entries, _ := os.ReadDir(filepath.Dir(path)) // publishing there fails with the reason
	for _, entry := range entries {
		if parseName(entry.Name()).of == filepath.Base(path) {
			names = append(names, entry.Name())
		}
	}
	return names
}

// Finish adds the recovery data and the checksums, makes all durable, and returns what will publish it at a path.
func (p *Packet) Finish(ctx context.Context, path string) (moves Moves, err error) {
	defer func() { err = p.explain(err) }()
	if err := p.endVolume(); err != nil {
		return nil, err
	}
	name := func(path string, drafts []*Draft) {
		for i, d := range drafts {
			moves = append(moves, Move{d.Path(), volumeName(path, i, len(drafts))})
		}
	}
	if name(path, p.drafts); p.layout.Parity > 0 {
		if err := p.addParity(ctx); err != nil {
			return nil, err
		}
		name(path+paritySuffix, p.drafts[len(moves):])
	}
	if err := p.addDraft(); err != nil {
		return nil, err
	}
	for i, move := range moves {
		if _, err := p.last().Write([]byte(sumLine(p.digests[i], filepath.Base(move.Path)))); err != nil {
			return nil, err
		}
	}
	name(path+sumsSuffix, p.drafts[len(moves):])
	return moves, p.last().Finish(0o644)
}

// addParity reads the volumes back, because each block of recovery data draws on the whole length of the file.
func (p *Packet) addParity(ctx context.Context) error {
	var paths []string
	for _, d := range p.drafts {
		paths = append(paths, d.Path())
	}
	data := openSpan(paths)
	defer data.close()
	if data.err != nil {
		return data.err
	}
	g := newGrid(p.size, p.layout)
	count := ceil(g.paritySize(), g.Step)
	if count > maxVolumes {
		return report.New(report.TooManyVolumes, "count", report.Number(maxVolumes))
	}
	for range count {
		if err := p.addDraft(); err != nil {
			return err
		}
	}
	drafts := p.drafts[len(paths):]
	err := g.encode(ctx, data, func(data []byte, offset int64) error {
		_, err := across(g.Step, data, offset, func(volume int64, data []byte, offset int64) (int, error) {
			return drafts[volume].file.WriteAt(data, offset)
		})
		return err
	})
	for i := 0; i < len(drafts) && err == nil; i++ {
		err = drafts[i].close(0o644)
		digest := digestOf(ctx, drafts[i].Path())
		if p.digests = append(p.digests, digest); digest == nil {
			err = cmp.Or(err, ctx.Err(), errors.New("the recovery data cannot be read back from "+p.dir))
		}
	}
	return err
}

// Discard removes the drafts.
func (p *Packet) Discard() {
	for _, d := range p.drafts {
		d.Discard()
	}
}

// Move gives a finished draft its name.
type Move struct {
	Draft string `json:"draft"`
	Path  string `json:"path"`
}

// Moves publish one packet: its volumes in order, then its recovery data, then its checksums.
type Moves []Move

// Paths returns the names that the files get.
func (moves Moves) Paths() (paths []string) {
	for _, move := range moves {
		paths = append(paths, move.Path)
	}
	return paths
}

// Publish names the files, in place of any earlier packet of that name. The first volume comes
// last, so whoever sees it has them all. After a crash it can be run again, and
// it fails if a file is gone under both its names.
func (moves Moves) Publish() (err error) {
	dir := filepath.Dir(moves[0].Path)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	// They are listed first, since another process may finish this publish while this one is stalled.
	sums := moves[len(moves)-1]
	if older := namesakes(strings.TrimSuffix(sums.Path, sumsSuffix)); Exists(sums.Draft) {
		for _, name := range older {
			if name != filepath.Base(sums.Path) {
				err = errors.Join(err, os.Remove(filepath.Join(dir, name)))
			}
		}
	}
	for _, move := range slices.Backward(moves) {
		if failed := rename(move.Draft, move.Path); failed != nil && (Exists(move.Draft) || !Exists(move.Path)) {
			err = errors.Join(err, failed)
		}
	}
	return errors.Join(err, SyncDir(dir))
}
