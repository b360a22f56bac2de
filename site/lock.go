package site

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"

	"github.com/synch4go/synch/internal/panics"
	"github.com/synch4go/synch/internal/state"

	"github.com/gofrs/flock"

	"github.com/synch4go/synch/report"
)

// locks holds the site's file lock for as long as any run of this process needs it.
type locks struct {
	path string
	// clustered says that the cluster's database, and not the file, keeps the processes apart.
	clustered atomic.Bool

	mu    sync.Mutex
	file  *flock.Flock
	users int
	held  map[string]bool
}

// acquire locks the site against other processes and, unless what is empty, locks
// what against this process's other runs. It does not wait.
func (l *locks) acquire(what string) (release func(), err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.held[what] {
		return nil, report.New(report.Locked, "what", what)
	}
	if l.users == 0 {
		l.file, l.held = flock.New(l.path), map[string]bool{}
	}
	if l.users == 0 && !l.clustered.Load() {
		if err := take(l.file, "this site"); err != nil {
			return nil, err
		}
	}
	l.users++
	l.held[what] = what != ""
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.held, what)
		if l.users--; l.users == 0 {
			_ = l.file.Unlock() // at worst the lock lasts as long as the process
		}
	}, nil
}

// holding runs work while it has the lock on what.
func (l *locks) holding(what string, work func() error) error {
	release, err := l.acquire(what)
	if err != nil {
		return err
	}
	defer release()
	return panics.Catch(work)
}

func take(file *flock.Flock, what string) error {
	locked, err := file.TryLock()
	if err == nil && !locked {
		return report.New(report.Locked, "what", what)
	}
	return err
}

func (s inside) AsServer(work func() error) error {
	file := flock.New(s.path("serve.lock"))
	if err := take(file, "this site's server"); err != nil {
		return err
	}
	defer file.Unlock() //nolint:errcheck // at worst it lasts as long as the process
	return work()
}

// holding runs work while it has the lock on what, against this process's other runs and those of a cluster.
func (s *Site) holding(ctx context.Context, store *state.Store, what string, work func() error) error {
	return s.locks.holding(what, func() error {
		release, taken, err := store.Lock(ctx, what, false)
		if !taken {
			return cmp.Or[error](err, report.New(report.Locked, "what", what))
		}
		defer release()
		return work()
	})
}
