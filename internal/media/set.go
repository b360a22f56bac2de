package media

import (
	"bytes"
	"cmp"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/synch4go/synch/report"
)

// Set is one copy of a file as it was found: in one piece or in volumes, with what accompanies it.
type Set struct {
	// Name is the whole file's, without a folder.
	Name string
	// volumes has an empty path for each that is missing. It is nil if only companions were found.
	volumes []string
	// companions lie with this copy, or with none.
	companions []string
	// family has every file of the name, also those of other copies.
	family []located
	patch  *patch
}

type located struct {
	member
	path string
}

// Collect sorts files into sets, and adds their kin from the folders that they are in. It reads only names.
func Collect(paths []string) (sets []*Set) {
	var names []string
	families, seen := map[string][]located{}, map[string]bool{}
	add := func(path string) {
		if m := parseName(filepath.Base(path)); !seen[path] {
			if families[m.of] == nil {
				names = append(names, m.of)
			}
			seen[path], families[m.of] = true, append(families[m.of], located{m, path})
		}
	}
	wanted := map[string]map[string]bool{}
	for _, path := range paths {
		add(filepath.Clean(path))
		dir := filepath.Dir(path)
		if wanted[dir] == nil {
			wanted[dir] = map[string]bool{}
		}
		wanted[dir][parseName(filepath.Base(path)).of] = true
	}
	for _, dir := range slices.Sorted(maps.Keys(wanted)) {
		entries, _ := os.ReadDir(dir) // a file may be readable where its folder is not
		for _, entry := range entries {
			if !entry.IsDir() && wanted[dir][parseName(entry.Name()).of] {
				add(filepath.Join(dir, entry.Name()))
			}
		}
	}
	for _, name := range names {
		sets = append(sets, setsOf(name, families[name])...)
	}
	return sets
}

func setsOf(name string, family []located) (sets []*Set) {
	copies := assemble(family, content)
	all := slices.Concat(copies...)
	if copies == nil {
		copies = [][]string{nil}
	}
	for _, volumes := range copies {
		s := &Set{Name: name, volumes: volumes, family: family}
		for _, f := range family {
			beside := func(path string) bool { return path != "" && filepath.Dir(path) == filepath.Dir(f.path) }
			if f.role != content && (slices.ContainsFunc(volumes, beside) || !slices.ContainsFunc(all, beside)) {
				s.companions = append(s.companions, f.path)
			}
		}
		sets = append(sets, s)
	}
	return sets
}

// assemble lines up volumes as copies of a file. A folder that has them all is one copy,
// and a further copy of only some volumes borrows the others.
func assemble(family []located, of role) (copies [][]string) {
	type place struct {
		dir   string
		count int
	}
	together := map[place]int{}
	family = slices.DeleteFunc(slices.Clone(family), func(f located) bool { return f.role != of })
	for _, f := range family {
		together[place{filepath.Dir(f.path), f.count}]++
	}
	lacking := func(f located) int { return f.count - together[place{filepath.Dir(f.path), f.count}] }
	slices.SortStableFunc(family, func(a, b located) int { return cmp.Compare(lacking(a), lacking(b)) })
	for _, f := range family {
		i := slices.IndexFunc(copies, func(c []string) bool { return len(c) == f.count && c[f.index] == "" })
		if i < 0 {
			i, copies = len(copies), append(copies, make([]string, f.count))
		}
		copies[i][f.index] = f.path
	}
	for _, volumes := range copies {
		first := copies[slices.IndexFunc(copies, func(c []string) bool { return len(c) == len(volumes) })]
		for i := range volumes {
			volumes[i] = cmp.Or(volumes[i], first[i])
		}
	}
	return copies
}

// Paths returns the files that make up this copy, in order, and then those that accompany it.
func (s *Set) Paths() []string {
	return slices.DeleteFunc(slices.Concat(s.volumes, s.companions), func(path string) bool { return path == "" })
}

// Path returns the first of [Set.Paths].
func (s *Set) Path() string { return cmp.Or(cmp.Or(s.volumes...), cmp.Or(s.companions...)) }

// Orphaned reports whether there are only checksums or recovery data, and no file.
func (s *Set) Orphaned() bool { return s.volumes == nil }

// Complete reports whether the file is there, or every volume of it.
func (s *Set) Complete() bool { return s.missing() == nil }

func (s *Set) missing() (faults report.Faults) {
	if s.Orphaned() {
		faults.Add(report.New(report.MissingFile, "name", s.Name))
	}
	for i, path := range s.volumes {
		if path == "" {
			faults.Add(s.volumeFault(report.MissingVolume, i).With("name", volumeName(s.Name, i, len(s.volumes))))
		}
	}
	return faults
}

func (s *Set) volumeFault(code report.Code, index int) *report.Fault {
	return report.New(code, "number", report.Number(index+1), "count", report.Number(len(s.volumes)))
}

// Read lets use read the whole file, with the repairs that [Set.Check] has made.
func (s *Set) Read(use func(file io.ReaderAt, size int64) error) error {
	file := openSpan(s.volumes)
	defer file.close()
	if s.patch != nil {
		file.step = s.patch.Step
		return use(patched{s.patch, file}, s.patch.Size)
	}
	if err := cmp.Or(s.missing().Err(), file.err); err != nil {
		return err
	}
	return use(file, file.size)
}

// Close drops the repairs.
func (s *Set) Close() { s.patch.close() }

// CopyOf reports whether a damaged file began as a copy of an intact one: they have the
// same checksums, or the same bytes somewhere, which two encrypted files never have by chance.
func (s *Set) CopyOf(intact *Set) (same bool) {
	file := openSpan(s.volumes)
	defer file.close()
	if s.Name == intact.Name {
		ours, theirs := s.listings(), intact.listings()
		if file.stored == 0 || len(ours) > 0 && len(theirs) > 0 && maps.Equal(ours[0], theirs[0]) {
			return true
		}
	}
	_ = intact.Read(func(other io.ReaderAt, size int64) error {
		const samples, alikeInAll = 16, 64
		a, b := make([]byte, 32), make([]byte, 32)
		for at := int64(alikeInAll); at < min(size, file.size) && !same; at += min(size, file.size)/samples + 1 {
			same = salvage(file, a, at, minBlock) == nil && salvage(other, b, at, minBlock) == nil && bytes.Equal(a, b)
		}
		return nil
	})
	return same
}
