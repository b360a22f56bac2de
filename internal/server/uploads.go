package server

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/synch4go/synch/bundle"
	"github.com/synch4go/synch/internal/backstage"
	"github.com/synch4go/synch/internal/media"
	"github.com/synch4go/synch/report"
)

// uploadsLast is how long files that were uploaded and never imported are kept.
const uploadsLast = 7 * 24 * time.Hour

// putUpload streams a file to the disk, where it has its name only when it is whole.
func (s *server) putUpload(r *request) error {
	upload, name := r.PathValue("upload"), r.PathValue("name")
	if !bundle.ValidName(upload) {
		return report.New(report.BadFileName, "value", upload)
	} else if !filepath.IsLocal(name) || len(name) > 240 || strings.ContainsAny(name, `/\:*?"<>|`) || report.Printable(name) != name || strings.HasPrefix(name, ".") {
		return report.New(report.BadFileName, "value", name)
	}
	dir := filepath.Join(s.dir, backstage.UploadsDir, upload)
	if err := checkUnsealed(dir); err != nil {
		return err
	}
	draft, err := media.NewDraft(dir, "upload")
	if err != nil {
		return err
	}
	defer draft.Discard()
	size, err := io.Copy(draft, r.Body)
	if err == nil {
		err = draft.Finish(0o600)
	}
	if err == nil {
		s.sealing.Lock()
		if err = checkUnsealed(dir); err == nil {
			err = media.Publish(draft.Path(), filepath.Join(dir, name))
		}
		s.sealing.Unlock()
	}
	if err == nil {
		r.reply(http.StatusCreated, file{name, size})
	}
	return err
}

const sealName = ".sealed"

// seal ends an upload when a job first names it, so that the files which somebody consents to are those that they were shown.
func (s *server) seal(upload string) error {
	s.sealing.Lock()
	defer s.sealing.Unlock()
	return media.WriteFile(filepath.Join(s.dir, backstage.UploadsDir, upload, sealName), nil, 0o600)
}

func checkUnsealed(dir string) error {
	if _, err := os.Stat(filepath.Join(dir, sealName)); err == nil {
		return report.New(report.UploadSealed)
	}
	return nil
}

func (s *server) sweepUploads(now time.Time) {
	dir := filepath.Join(s.dir, backstage.UploadsDir)
	entries, _ := os.ReadDir(dir) // they do no harm if they stay
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && now.Sub(info.ModTime()) > uploadsLast {
			_ = os.RemoveAll(filepath.Join(dir, entry.Name()))
		}
	}
}
