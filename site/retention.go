package site

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"reflect"
	"regexp"
	"strconv"
	"time"

	"github.com/synch4go/synch/bundle"
	"github.com/synch4go/synch/internal/backstage"
	"github.com/synch4go/synch/internal/state"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/rules"
)

// Retention says how long the site keeps what it has written. What is not set is kept for ever.
type Retention struct {
	// Bundles is for those that a receipt has confirmed, and Unconfirmed for the others.
	Bundles     *rules.Duration `toml:"bundles"`
	Unconfirmed *rules.Duration `toml:"unconfirmed"`
	Receipts    *rules.Duration `toml:"receipts"`
	Rejects     *rules.Duration `toml:"rejects"`
	Inbox       *rules.Duration `toml:"inbox"`
	History     *rules.Duration `toml:"history"`
}

const day = 24 * time.Hour

func (v *validator) retention(r Retention) {
	for field, value := range reflect.ValueOf(r).Fields() {
		keep := value.Interface().(*rules.Duration)
		v.check(keep == nil || keep.Duration >= day, "retention."+field.Tag.Get("toml"), `it must be at least "1d"; leave it out to keep them for ever`)
	}
}

// conclude records a run and applies the retention. Files go first, since the record may need their room.
func (s *Site) conclude(ctx context.Context, store *state.Store, run *report.Run) error {
	if err := s.removeOld(ctx, store); err != nil {
		run.Faults.Add(report.New(report.NotRemoved, "local", err.Error()))
	}
	err := store.Record(ctx, run)
	if keep := s.Config.Retention.History; keep != nil && err == nil {
		err = store.Forget(ctx, run.Started.Add(-keep.Duration))
	}
	return err
}

var (
	// outboxName finds the sender, feed, receiver, number and kind of a file, or of its volumes, parity and checksums.
	outboxName = regexp.MustCompile(`^([^.]+)\.([^.]+)\.([^.]+)\.(\d{6,})(?:-\d+)?((?:\.audit)?\.(zip|receipt))\.age(?:\.parity)?(?:\.\d{3,}-of-\d{3,})?(\.sha256)?$`)
	rejectName = regexp.MustCompile(`^([^.]+)\.\d{8}-\d{6}(?:-\d+)?\.jsonl$`)
)

// dated is a file that Synch wrote. Of a series, the newest stays.
type dated struct {
	path, series string
	at           time.Time
	keep         *rules.Duration
}

// removeOld works through an [os.Root], so that no link leads it out of the site's folder.
func (s *Site) removeOld(ctx context.Context, store *state.Store) error {
	if r := s.Config.Retention; r == (Retention{History: r.History}) {
		return nil
	}
	root, err := os.OpenRoot(s.Dir)
	if err != nil {
		return err
	}
	defer root.Close() //nolint:errcheck // it is only a folder
	var files []dated
	newest := map[string]time.Time{}
	for name, info := range plainFiles(root, 1, backstage.OutboxDir, rejectsDir, backstage.DoneDir) {
		file := dated{path: name, at: info.ModTime()}
		if file.keep, file.series, err = s.keeping(ctx, store, name); err != nil {
			return err
		}
		if files = append(files, file); file.at.After(newest[file.series]) {
			newest[file.series] = file.at
		}
	}
	for _, file := range files {
		if file.keep != nil && time.Since(file.at) > file.keep.Duration && (file.series == "" || file.at.Before(newest[file.series])) {
			if failure := root.Remove(file.path); err == nil && !errors.Is(failure, fs.ErrNotExist) {
				err = failure
			}
		}
	}
	return err
}

// plainFiles lists the files in folders, and so many levels below them. It follows no link.
func plainFiles(root *os.Root, depth int, dirs ...string) map[string]fs.FileInfo {
	files := map[string]fs.FileInfo{}
	for _, dir := range dirs {
		if info, err := root.Lstat(dir); err != nil || !info.IsDir() {
			continue
		}
		entries, _ := fs.ReadDir(root.FS(), dir) // what cannot be listed stays
		for _, entry := range entries {
			name := path.Join(dir, entry.Name())
			if info, err := entry.Info(); err == nil && info.Mode().IsRegular() {
				files[name] = info
			} else if depth > 0 {
				maps.Copy(files, plainFiles(root, depth-1, name))
			}
		}
	}
	return files
}

// keeping returns how long a file is kept: nil for ever, as are all that this site did not write there.
func (s *Site) keeping(ctx context.Context, store *state.Store, file string) (keep *rules.Duration, series string, err error) {
	r, dir, own := s.Config.Retention, path.Dir(file), s.Config.Site
	if dir == backstage.DoneDir {
		return r.Inbox, "", nil
	}
	if name := rejectName.FindStringSubmatch(path.Base(file)); name != nil && dir == rejectsDir {
		return r.Rejects, name[1], nil // a load in batches may yet go on with the newest
	}
	name := outboxName.FindStringSubmatch(path.Base(file))
	if name == nil {
		return nil, "", nil
	}
	id := bundle.Stream{Sender: name[1], Feed: name[2], Receiver: name[3]}
	switch {
	case name[6] == "receipt" && id.Receiver == own && dir == backstage.OutboxDir:
		return r.Receipts, path.Join(id.Sender, id.Feed, name[5], name[7]), nil // its checksums are a little newer than it
	// What a site sends to itself is its backup.
	case name[6] == "receipt" || id.Sender != own || id.Receiver == own || dir != backstage.OutboxDir && dir != path.Join(backstage.OutboxDir, id.Receiver):
		return nil, "", nil
	}
	stream, err := store.Stream(ctx, id)
	number, _ := strconv.ParseInt(name[4], 10, 64) // one that is too large counts as the largest
	if err == nil && number <= stream.Confirmed {
		return r.Bundles, "", nil
	}
	return r.Unconfirmed, "", err
}
