package media

import (
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/synch4go/synch/report"
)

// Finding is what a check without keys found.
type Finding struct {
	// Mended says that the set was damaged, and now reads as it was written.
	Mended bool
	// Unchecked says that there is nothing to check it against.
	Unchecked bool
	Notes     report.Faults
	// Faults names the damage that stays.
	Faults report.Faults
}

func (s *Set) listings() (all []sums) {
	for _, path := range s.companions {
		if strings.HasSuffix(path, sumsSuffix) {
			if listed := readSums(path); len(listed) > 0 {
				all = append(all, listed)
			}
		}
	}
	return all
}

// checker is one check of a set.
type checker struct {
	*Set
	Finding
	digest func(path string) []byte
	listed sums
}

func (c *checker) matches(listed sums, path string) bool {
	return listed[filepath.Base(path)] != "" && listed.match(filepath.Base(path), c.digest(path))
}

// Check compares the files with their checksums. It makes up for damage with
// other copies of a volume, or with the recovery data, and never writes to the medium.
func (s *Set) Check(ctx context.Context) (Finding, error) {
	digests := map[string][]byte{}
	c := &checker{Set: s, digest: func(path string) []byte {
		if _, known := digests[path]; !known {
			digests[path] = digestOf(ctx, path)
		}
		return digests[path]
	}}
	if c.Faults = s.missing(); s.Orphaned() {
		return c.Finding, nil
	}
	c.chooseListing()
	allMatch := c.compareVolumes()
	if !allMatch {
		if err := c.repair(ctx); err != nil {
			return Finding{}, err
		}
	}
	if c.Faults == nil {
		c.compareParity()
	} else {
		c.Mended, c.Unchecked = false, false
	}
	return c.Finding, ctx.Err()
}

// chooseListing takes the checksums that most volumes agree with, because a stale volume may bring its own.
func (c *checker) chooseListing() {
	best := -1
	for _, listed := range c.listings() {
		agreeing := len(slices.DeleteFunc(slices.Clone(c.volumes), func(path string) bool { return !c.matches(listed, path) }))
		if agreeing > best {
			best, c.listed = agreeing, listed
		}
	}
}

// compareVolumes reports whether every volume is there and has its checksum, if need be in another copy.
func (c *checker) compareVolumes() bool {
	missing := len(c.Faults)
	for i, path := range c.volumes {
		name := filepath.Base(path)
		if path == "" || c.matches(c.listed, path) {
			continue
		}
		spare := slices.IndexFunc(c.family, func(f located) bool {
			return f.count > 1 && filepath.Base(f.path) == name && c.matches(c.listed, f.path)
		})
		switch {
		case c.listed[name] == "":
			c.Unchecked = true
		case spare >= 0:
			c.volumes[i], c.companions, c.Mended = c.family[spare].path, append(c.companions, path), true
			c.Notes.Append(report.New(report.DamagedCopy, "path", path, "other", c.volumes[i]))
		case len(c.volumes) == 1:
			c.Faults.Add(report.New(report.WrongChecksum))
		default:
			c.Faults.Add(c.volumeFault(report.WrongVolume, i).With("path", path))
		}
	}
	if missing > 0 && len(c.Faults) == missing && !c.Faults.Full() && !c.Unchecked {
		c.Notes.Append(report.New(report.OthersIntact))
	}
	return c.Faults == nil && !c.Unchecked
}

// repair tries each copy of the recovery data.
func (c *checker) repair(ctx context.Context) error {
	copies := assemble(c.family, recovery)
	for _, volumes := range copies {
		file, parity := openSpan(c.volumes), openSpan(volumes)
		p, err := repair(ctx, file, parity)
		file.close()
		if parity.close(); errors.Is(err, errBeyondRepair) {
			continue
		} else if err != nil {
			return err
		}
		c.Notes = slices.DeleteFunc(c.Notes, func(note *report.Fault) bool { return note.Code == report.OthersIntact })
		if wrong := min(p.blocks*p.Block, p.Size) + max(0, file.stored-p.Size); wrong > 0 {
			c.patch.close()
			c.patch, c.Mended = p, true
			c.Notes.Append(report.New(report.WasRepaired, "size", humanize.Bytes(uint64(wrong))))
		} else {
			c.Notes.Append(report.New(report.DamagedCompanion, "name", c.Name+sumsSuffix))
		}
		c.Faults, c.Unchecked = nil, false
		return nil
	}
	// While a volume is missing, fetching it is the only advice.
	if copies != nil && c.missing() == nil {
		c.Faults.Add(report.New(report.BeyondRepair))
	}
	return nil
}

func (c *checker) compareParity() {
	for _, name := range slices.Sorted(maps.Keys(c.listed)) {
		intact := func(path string) bool { return filepath.Base(path) == name && c.matches(c.listed, path) }
		if parseName(name).role == recovery && !slices.ContainsFunc(c.companions, intact) {
			c.Notes.Append(report.New(report.DamagedCompanion, "name", name))
		}
	}
}
