// Package testsite makes sites for tests, and drives them through the Go API.
//
//	hq, east := testsite.Pair(t, source.URL, target.URL)
//	hq.Configure(testsite.Feed + "[feeds.main.table.item]\nwhere = 'id > 1'")
//	counts := testsite.Send(hq, east).Tables
package testsite

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/synch4go/synch/callback"
	"github.com/synch4go/synch/internal/testkit"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/site"
)

// The sections that [Pair] gives its sites. More keys and sections can be appended to each.
const (
	Feed   = "[feeds.main]\nto = ['east']\ntables = ['*']\n"
	Accept = "[accept.hq]\ntables = ['*']\n"
)

// Site is a site in a temporary folder. Export and Import are those of [site.Site];
// the methods added here fail the test on any error.
type Site struct {
	*site.Site
	t     testing.TB
	hooks *callback.Registry
	// initial is synch.toml as init wrote it, up to its first section.
	initial []byte
}

// New makes a site with no peers.
func New(t testing.TB, name, databaseURL string) *Site {
	t.Helper()
	return FromKit(t, name, databaseURL, nil)
}

// FromKit makes a site that starts from a kit, if there is one.
func FromKit(t testing.TB, name, databaseURL string, kit *site.Kit) *Site {
	t.Helper()
	s := &Site{t: t}
	var err error
	s.Site, err = site.Init(filepath.Join(t.TempDir(), name), name, databaseURL, kit)
	testkit.Must(s.t, err)
	s.initial, err = os.ReadFile(s.configPath())
	testkit.Must(s.t, err)
	s.initial, _, _ = bytes.Cut(s.initial, []byte("\n["))
	return s
}

// Pair makes the sites hq and east, which trust each other. Hq has [Feed] and east has [Accept].
func Pair(t testing.TB, sourceURL, targetURL string) (hq, east *Site) {
	t.Helper()
	hq, east = New(t, "hq", sourceURL), New(t, "east", targetURL)
	Trust(hq, east)
	hq.Configure(Feed)
	east.Configure(Accept)
	return hq, east
}

// Trust makes each of the sites trust the others.
func Trust(sites ...*Site) {
	for _, s := range sites {
		s.t.Helper()
		for _, peer := range sites {
			if peer != s {
				_, err := s.Trust(false, peer.CardPath())
				testkit.Must(s.t, err)
			}
		}
	}
}

func (s *Site) configPath() string { return filepath.Join(s.Dir, "synch.toml") }

func (s *Site) reopen() {
	s.t.Helper()
	opened, err := site.Open(s.Dir, s.hooks)
	testkit.Must(s.t, err)
	s.Site = opened
}

// Configure replaces the sections of synch.toml.
func (s *Site) Configure(sections string) {
	s.t.Helper()
	testkit.Must(s.t, os.WriteFile(s.configPath(), []byte(string(s.initial)+"\n"+sections+"\n"), 0o600))
	s.reopen()
}

// Hook gives the site a program's callbacks.
func (s *Site) Hook(hooks *callback.Registry) {
	s.t.Helper()
	s.hooks = hooks
	s.reopen()
}

// MustExport exports, and returns the paths of the files written: none if nothing changed.
func (s *Site) MustExport(options site.ExportOptions) (paths []string) {
	s.t.Helper()
	run, err := s.Export(s.t.Context(), options)
	if err != nil {
		s.t.Fatalf("export at %s: %v", s.Config.Site, err)
	}
	for _, file := range run.Files {
		if file.Outcome == report.Written {
			paths = append(paths, file.Path)
		}
	}
	return paths
}

// TryImport imports files or folders with the default options.
func (s *Site) TryImport(paths ...string) (*report.Run, error) {
	return s.Import(s.t.Context(), site.ImportOptions{Paths: paths})
}

// MustImport imports files or folders, and returns each file's result.
func (s *Site) MustImport(paths ...string) []report.File {
	s.t.Helper()
	run, err := s.TryImport(paths...)
	if err != nil {
		s.t.Fatalf("import at %s: %v", s.Config.Site, err)
	}
	return run.Files
}

// Send exports one bundle and applies it.
func Send(from, to *Site) report.File {
	from.t.Helper()
	paths := from.MustExport(site.ExportOptions{To: []string{to.Config.Site}})
	if len(paths) != 1 {
		from.t.Fatalf("the export wrote %d bundles, want 1", len(paths))
	}
	result := to.MustImport(paths...)[0]
	if result.Outcome != report.Applied {
		from.t.Fatalf("the bundle was %s, want %s", result.Outcome, report.Applied)
	}
	return result
}

// WantFault fails the test unless err's first fault has the class and the code, and says the words. It returns that fault.
func WantFault(t testing.TB, err error, class report.Class, code report.Code, words ...string) report.Fault {
	t.Helper()
	if err == nil {
		t.Fatalf("there was no error, want %s", code)
	}
	fault := report.FaultsOf(err)[0]
	if fault.Class() != class || fault.Code != code {
		t.Fatalf("got %s with exit code %d, want %s with %d:\n%v", fault.Code, fault.Class(), code, class, err)
	}
	testkit.Says(t, fault.Error(), words...)
	return *fault
}

// WantNote fails the test unless a file has a note with the code, and the first such says the words.
func WantNote(t testing.TB, file report.File, code report.Code, words ...string) {
	t.Helper()
	i := slices.IndexFunc(file.Notes, func(f *report.Fault) bool { return f.Code == code })
	if i < 0 {
		t.Fatalf("there is no note %s among: %v", code, file.Notes)
	}
	testkit.Says(t, file.Notes[i].Error(), words...)
}
