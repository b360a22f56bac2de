package site

import (
	"bytes"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/synch4go/synch/bundle"
	"github.com/synch4go/synch/internal/media"
	"github.com/synch4go/synch/report"
)

// found is a file that was named outright, or met in a folder.
type found struct {
	*media.Set
	outright bool
	// passable says that it is not worth mending if its name is for another site.
	passable bool
	// finding is set once it has been compared with its checksums.
	finding  *media.Finding
	manifest *bundle.Manifest
	// ofSigner has the notes on its signer's keys.
	ofSigner report.Faults
}

func unreadable(path string, err error) error {
	return report.New(report.BadUsage, "detail", "Cannot read "+path+": "+media.Reason(err))
}

// expandPatterns does for paths such as E:\*.age what the shells of Windows leave to the program.
func expandPatterns(paths []string) (expanded []string) {
	for _, path := range paths {
		matches, _ := filepath.Glob(path)
		// A shell would not match the ._ file that macOS puts beside each one on a stick.
		matches = slices.DeleteFunc(matches, func(match string) bool { return strings.HasPrefix(filepath.Base(match), "._") })
		if !media.Exists(path) && len(matches) > 0 {
			expanded = append(expanded, matches...)
		} else {
			expanded = append(expanded, path)
		}
	}
	return expanded
}

// gather lists the files at the paths, each once, with their volumes and companions.
func gather(paths []string) (files []*found, err error) {
	var all []string
	named := map[string]bool{}
	for _, root := range expandPatterns(paths) {
		info, err := os.Stat(root)
		if err != nil {
			return nil, unreadable(root, err)
		}
		if !info.IsDir() {
			all, named[filepath.Clean(root)] = append(all, root), true
			continue
		}
		const separator = string(filepath.Separator)
		top := strings.TrimSuffix(filepath.Clean(root), separator) + separator // so that a link to a folder is followed
		err = filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
			name := filepath.Base(path)
			// Sticks come with the bins and indexes of every system that they have been in.
			hidden := path != top && (strings.ContainsAny(name[:1], ".$") || name == "System Volume Information" || name == "lost+found")
			switch {
			case hidden && entry.IsDir():
				return fs.SkipDir
			case !hidden && err == nil && !entry.IsDir():
				all = append(all, path)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	for _, set := range media.Collect(all) {
		files = append(files, &found{Set: set, outright: slices.ContainsFunc(set.Paths(), func(path string) bool { return named[path] })})
	}
	return files, nil
}

// open checks a file's signature and lets use read it.
func (s *Site) open(f *found, cards peers, use func(*bundle.Reader, int64) error) error {
	return f.Read(func(file io.ReaderAt, size int64) error {
		start := make([]byte, len(bundle.AgeHeader))
		if _, _ = file.ReadAt(start, 0); !bytes.Equal(start, []byte(bundle.AgeHeader)) {
			return report.New(report.NotABundle)
		}
		keys, err := s.keys()
		if err != nil {
			return err
		}
		reader, err := bundle.Open(file, size, keys, s.vouching(cards))
		if err == nil {
			err = s.checkSigner(reader, cards)
		}
		if err != nil {
			return err
		}
		return use(reader, size)
	})
}

var usualName = regexp.MustCompile(`^([^.]+)\.[^.]+\.([^.]+)\.\d+.*\.(zip|receipt)\.age$`)

// addresseeByName returns the site that a file's name says it is for, if it does.
func addresseeByName(file string) string {
	switch name := usualName.FindStringSubmatch(file); {
	case name == nil:
		return ""
	case name[3] == "receipt":
		return name[1]
	default:
		return name[2]
	}
}

// judge returns the result for a file that could not be opened. One in a folder is
// passed over if nothing but its presence there suggests that it is for this site.
func (s *Site) judge(f *found, err error) report.File {
	result := report.File{Outcome: report.Rejected, Faults: report.FaultsOf(err)}
	code := result.Faults[0].Code
	forUs := code != report.WrongKey && code != report.NotABundle
	if addressee := addresseeByName(f.Name); addressee != "" {
		forUs = strings.EqualFold(addressee, s.Config.Site) || forUs && result.Faults[0].Class() == report.Untrusted
	}
	if !f.outright && !forUs {
		result.Outcome, result.Faults = report.PassedOver, nil
	}
	return result
}
