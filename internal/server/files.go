package server

import (
	"archive/zip"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/synch4go/synch/internal/backstage"
	"github.com/synch4go/synch/report"
)

type file struct {
	Name  string `json:"name"`
	Bytes int64  `json:"bytes"`
}

func (s *server) outbox() string { return filepath.Join(s.dir, backstage.OutboxDir) }

// getFiles lists the outbox by name, a thousand at a time.
func (s *server) getFiles(r *request) error {
	entries, err := os.ReadDir(s.outbox())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	files := []file{}
	for _, entry := range entries {
		if name := entry.Name(); name > r.FormValue("after") && !strings.HasPrefix(name, ".") && len(files) < 1000 {
			if info, err := entry.Info(); err == nil && info.Mode().IsRegular() {
				files = append(files, file{name, info.Size()})
			}
		}
	}
	return r.ok(map[string][]file{"files": files})
}

// open opens a file of the outbox, and nothing that a name or a link there leads out to.
func (s *server) open(name string) (*os.File, fs.FileInfo, error) {
	f, err := os.OpenInRoot(s.outbox(), name)
	if err != nil {
		return nil, nil, report.New(report.NotFound)
	}
	info, err := f.Stat()
	if err != nil || !info.Mode().IsRegular() || strings.HasPrefix(path.Base(name), ".") {
		return nil, nil, errors.Join(report.New(report.NotFound), f.Close())
	}
	return f, info, nil
}

func (s *server) getFile(r *request) error {
	f, info, err := s.open(r.PathValue("name"))
	if err != nil {
		return err
	}
	defer f.Close() //nolint:errcheck // it was only read
	r.attach(info.Name(), "application/octet-stream")
	http.ServeContent(r.w, r.Request, "", info.ModTime(), f)
	return nil
}

// downloads returns what a run wrote for one file, as far as it is still in the outbox.
func (s *server) downloads(f *report.File) (files []file) {
	written := f.ReceiptPaths
	if f.Outcome == report.Written {
		written = f.Paths
	}
	outbox, _ := filepath.Abs(s.outbox()) // without it, no path is within it
	for _, candidate := range written {
		name, err := filepath.Rel(outbox, candidate)
		if err != nil || !filepath.IsLocal(name) {
			continue
		}
		if info, err := os.Stat(candidate); err == nil {
			files = append(files, file{filepath.ToSlash(name), info.Size()})
		}
	}
	return files
}

// getRunFiles streams all that a run wrote as one zip.
func (s *server) getRunFiles(r *request) error {
	run, err := s.runOf(r)
	if err != nil {
		return err
	}
	r.attach(r.site.Config.Site+"."+run.Command+"."+report.Number(run.ID)+".zip", "application/zip")
	archive := zip.NewWriter(r.w)
	for i := range run.Files {
		for _, listed := range s.downloads(&run.Files[i]) {
			if s.addTo(archive, listed.Name) != nil {
				panic(http.ErrAbortHandler) // the browser must not take a part for the whole
			}
		}
	}
	_ = archive.Close() // there is nobody left to tell
	return nil
}

func (s *server) addTo(archive *zip.Writer, name string) error {
	f, info, err := s.open(name)
	if err != nil {
		return err
	}
	entry, err := archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Store, Modified: info.ModTime()})
	if err == nil {
		_, err = io.Copy(entry, f)
	}
	return errors.Join(err, f.Close())
}
