package jobs

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/synch4go/synch/bundle"
	"github.com/synch4go/synch/internal/backstage"
	"github.com/synch4go/synch/internal/media"
	"github.com/synch4go/synch/internal/state"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/sqlgen"
)

const (
	// settle is how long files must stay the same to be tried, and stall how long ones that are cut short may go on being copied.
	settle = 2 * time.Second
	stall  = 10 * time.Minute
	// orphansWait is how long checksums and recovery data wait for their file, which may have come and gone.
	orphansWait = 24 * time.Hour
	// A try that settles nothing is repeated after a pause that doubles, from the first to the last.
	firstPause, lastPause = 5 * time.Second, 10 * time.Minute
)

// Inbox imports the files that turn up in the site's inbox. It keeps only in
// memory what it has tried, since a second try does no harm.
type Inbox struct {
	*Desk
	// arrivals has them by the name of the whole file.
	arrivals map[string]*arrival
	// job is the import under way, or zero. Tried has the arrival of each of its files.
	job   int64
	tried map[string]*arrival
}

// arrival is a file with its volumes and companions. When any of them changes, it is a new arrival.
type arrival struct {
	files  map[string]stamp
	steady time.Time
	// due is when to try it, or zero while a try would be of no use.
	due      time.Time
	pause    time.Duration
	orphaned bool
	// awaits is set while the stream lacks an earlier bundle, as it did at the time missed.
	awaits bundle.Stream
	missed time.Time
}

type stamp struct{ size, modified int64 }

func stampOf(path string) stamp {
	info, err := os.Stat(path)
	if err != nil {
		return stamp{size: -1}
	}
	return stamp{info.Size(), info.ModTime().UnixNano()}
}

// Look does whatever is due.
func (in *Inbox) Look(ctx context.Context, now time.Time) error {
	s, _ := in.Site() // the job says what is wrong with the settings
	if err := in.scan(filepath.Join(s.Dir, backstage.InboxDir), now); err != nil {
		return err
	}
	if in.job != 0 {
		job, err := in.Store.Job(ctx, in.job)
		if err != nil || job != nil && job.Open() {
			return err
		}
		in.job = 0
		return in.conclude(s.Dir, job, now)
	}
	err := in.wake(ctx, now)
	in.tried = map[string]*arrival{}
	for _, a := range in.arrivals {
		if a.due.IsZero() || a.due.After(now) {
			continue
		} else if a.orphaned {
			err = errors.Join(err, move(s.Dir, backstage.DoneDir, slices.Collect(maps.Keys(a.files)), nil))
			continue
		}
		for name := range a.files {
			in.tried[name] = a
		}
	}
	if len(in.tried) == 0 {
		return err
	}
	job, failure := in.Submit(ctx, state.Request{Command: state.Import, Inbox: slices.Sorted(maps.Keys(in.tried))}, "inbox", "inbox")
	if job != nil {
		in.job = job.ID
	}
	return errors.Join(err, failure)
}

// scan brings the arrivals up to date with the folder.
func (in *Inbox) scan(dir string, now time.Time) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	var paths []string
	for _, entry := range entries {
		if entry.Type().IsRegular() && !strings.HasPrefix(entry.Name(), ".") {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	present := map[string]*arrival{}
	for _, set := range media.Collect(paths) {
		a := present[set.Name]
		if a == nil {
			a = &arrival{files: map[string]stamp{}, steady: now, due: now.Add(stall)} // recovery data may then stand in for a volume
			present[set.Name] = a
		}
		for _, path := range set.Paths() {
			a.files[filepath.Base(path)] = stampOf(path)
		}
		if a.orphaned = set.Orphaned(); a.orphaned {
			a.due = now.Add(orphansWait)
		} else if set.Complete() {
			a.due = now.Add(settle)
		}
	}
	for name, a := range present {
		if known := in.arrivals[name]; known != nil && maps.Equal(known.files, a.files) {
			present[name] = known
		} else if known != nil {
			// A copy that keeps stalling is tried less and less often.
			a.pause, a.due = known.pause, a.due.Add(known.pause)
		}
	}
	in.arrivals = present
	return nil
}

// wake makes the files due whose stream has moved on, by whichever way its bundle came.
func (in *Inbox) wake(ctx context.Context, now time.Time) error {
	waiting := slices.DeleteFunc(slices.Collect(maps.Values(in.arrivals)), func(a *arrival) bool { return a.missed.IsZero() })
	if len(waiting) == 0 {
		return nil
	}
	streams, err := in.Store.Incoming(ctx)
	for _, a := range waiting {
		if slices.ContainsFunc(streams, func(s *bundle.Incoming) bool { return s.Stream == a.awaits && s.At.After(a.missed) }) {
			a.due, a.missed = now, time.Time{}
		}
	}
	return err
}

// conclude moves the files whose fate a job has settled, and says when to try the others.
func (in *Inbox) conclude(siteDir string, job *state.Job, now time.Time) (err error) {
	present := slices.Collect(maps.Values(in.arrivals))
	for _, a := range present {
		for name := range a.files {
			if in.tried[name] != nil {
				a.pause = min(max(2*a.pause, firstPause), lastPause)
				a.due = now.Add(a.pause)
				break
			}
		}
	}
	if job == nil || job.Run == nil {
		return nil
	}
	for _, f := range job.Run.Files {
		names, class := sqlgen.Map(f.Paths, filepath.Base), report.ClassOf(f.Faults.Err())
		switch a := in.tried[filepath.Base(f.Path)]; {
		case a == nil:
		case class == 0 && (f.Outcome != report.PassedOver || f.Kind != ""):
			// A companion that has come or grown since is left to be moved by itself.
			err = errors.Join(err, move(siteDir, backstage.DoneDir, slices.DeleteFunc(names, func(name string) bool {
				return a.files[name] != stampOf(filepath.Join(siteDir, backstage.InboxDir, name))
			}), nil))
		case !slices.Contains(present, a), class == report.Failure, class == report.Usage, class == report.Busy:
		case isEarly(f):
			a.due, a.missed, a.awaits = time.Time{}, job.Run.Started, bundle.Stream{Sender: f.Sender, Feed: f.Feed, Receiver: f.Receiver}
		case class != 0 && f.Faults[0].Code == report.MissingVolume:
			a.due = time.Time{}
		case class == report.Damaged && now.Sub(a.steady) < stall:
			a.due = a.steady.Add(stall)
		default:
			err = errors.Join(err, refuseInboxFiles(siteDir, names, slices.Concat(f.Faults, f.Notes)))
		}
	}
	return err
}

// isEarly reports whether a bundle or an audit was refused only because one before it has not come.
func isEarly(f report.File) bool {
	if len(f.Faults) == 0 {
		return false
	}
	position, _ := strconv.ParseInt(f.Faults[0].Args["position"], 10, 64) // with none, nothing has been applied
	return f.Faults[0].Code == report.Gap || f.Faults[0].Code == report.AuditPosition && position < f.Number
}

// refuseInboxFiles moves files to the directory of refused ones, with the reasons.
func refuseInboxFiles(siteDir string, names []string, reasons report.Faults) error {
	return move(siteDir, backstage.RefusedDir, names, append(slices.Clip(reasons), report.New(report.SetAside)))
}

// move takes files out of the inbox. The reasons, if there are any, go beside the first.
func move(siteDir, to string, names []string, reasons report.Faults) (err error) {
	for i, name := range names {
		path := media.FreePath(filepath.Join(siteDir, to), name, filepath.Ext(name))
		if i == 0 && reasons != nil {
			var text strings.Builder
			for _, language := range []report.Language{report.English, report.Chinese} {
				for _, fault := range reasons {
					fmt.Fprintln(&text, language.Message(fault), language.Remedy(fault))
				}
			}
			if err := media.WriteFile(path+".reason.txt", []byte(text.String()), 0o600); err != nil {
				return err
			}
		}
		if failure := media.Publish(filepath.Join(siteDir, backstage.InboxDir, name), path); !errors.Is(failure, os.ErrNotExist) {
			err = errors.Join(err, failure)
		}
		// A copy may keep an old time, and retention counts from the import.
		_ = os.Chtimes(path, time.Time{}, time.Now()) // only its owner may
	}
	return err
}
