// Package site is Synch's Go API. A [Site] is one installation, with a method for
// each command; the command line is a thin layer over it.
//
//	s, err := site.Open("hq", nil)
//	if err != nil { … }
//	run, err := s.Export(ctx, site.ExportOptions{})
//
// A method that runs a job returns its [report.Run] also when it fails. The error
// is then the run's first refusal, and [report.ClassOf] gives its exit code.
package site

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/synch4go/synch/bundle"
	"github.com/synch4go/synch/callback"
	"github.com/synch4go/synch/internal/backstage"
	"github.com/synch4go/synch/internal/keyring"
	"github.com/synch4go/synch/internal/panics"
	"github.com/synch4go/synch/internal/state"
	"github.com/synch4go/synch/report"
)

// The files and folders of a site that no other package needs.
const (
	peersDir   = "peers"
	stateDir   = "state"
	rejectsDir = "rejects"
	lockFile   = "synch.lock"
)

// Site is an open site. It is safe for concurrent use: runs exclude each other by
// feed or stream, and exclude other processes from the whole site.
type Site struct {
	Dir    string
	Config *Config
	// Card is the site's own, as it was when the site was opened.
	Card *bundle.Card
	// AskPassphrase, if set, is called when the keys have a passphrase that the environment does not give.
	AskPassphrase func() (string, error)

	*shared
	extra bundle.Recipients
	// offer is nil if this process does all of its runs.
	offer backstage.Offer
}

// shared is what a site has in common with its reloads.
type shared struct {
	hooks *callback.Registry
	locks locks
	ring  *keyring.Ring
	// turns has a place for each of the imports that may run at once.
	turns *semaphore.Weighted
	// trusting is held while a peer's card is compared and replaced.
	trusting sync.Mutex
	cards    keyring.CardCache
}

// Open reads a site's configuration and card. Keys that have a passphrase are unlocked when they are first needed. Hooks may be nil.
func Open(dir string, hooks *callback.Registry) (*Site, error) {
	if hooks == nil {
		hooks = new(callback.Registry)
	}
	if err := hooks.Validate(); err != nil {
		return nil, report.New(report.BadUsage, "detail", err.Error())
	}
	s := &Site{Dir: dir, shared: &shared{hooks: hooks, turns: semaphore.NewWeighted(importsAtOnce)}}
	s.locks.path, s.ring = s.path(lockFile), keyring.Of(dir)
	return s.Reload()
}

// Reload returns the site as its files are now, and leaves s as it is. The two share
// their locks and their unlocked keys, so runs on one exclude those on the other.
func (s *Site) Reload() (_ *Site, err error) {
	next := *s
	if next.Config, err = readConfig(s.path(backstage.ConfigFile)); err != nil {
		return nil, err
	}
	if next.extra, err = bundle.ParseRecipients(next.Config.ExtraRecipients); err != nil {
		return nil, err
	}
	if next.Card, err = s.ring.Card(next.Config.Site); err != nil {
		return nil, err
	}
	s.locks.clustered.Store(next.Config.Cluster != nil)
	return &next, nil
}

func (s *Site) path(name string) string { return filepath.Join(s.Dir, filepath.FromSlash(name)) }

// out returns the folder to write to, by a name that holds wherever a later run starts.
func (s *Site) out(chosen string) (string, error) {
	if info, err := os.Stat(chosen); err == nil && !info.IsDir() {
		return "", report.New(report.BadUsage, "detail", chosen+" is a file; --out takes a folder")
	}
	return filepath.Abs(cmp.Or(chosen, s.path(backstage.OutboxDir)))
}

func (s *Site) withState(ctx context.Context, use func(*state.Store) error) error {
	store, err := s.inside().State(ctx)
	if err != nil {
		return err
	}
	return errors.Join(panics.Catch(func() error { return use(store) }), store.Close())
}

// run does a job under the site's lock, and records it in the history.
func (s *Site) run(ctx context.Context, command string, dryRun bool, job func(context.Context, *report.Run, *state.Store) error) (*report.Run, error) {
	run := &report.Run{Command: command, User: os.Getenv("USER"), Started: time.Now(), DryRun: dryRun, Files: []report.File{}}
	if name, given := ctx.Value(userKey{}).(string); given {
		run.User = name
	} else if current, err := user.Current(); err == nil {
		run.User = current.Username
	}
	release, err := s.locks.acquire("")
	if err == nil {
		defer release()
		err = s.withState(ctx, func(store *state.Store) error {
			held, stop := store.WhileHeld(ctx)
			defer stop()
			err := panics.Catch(func() error { return job(held, run, store) })
			run.Faults, run.Seconds = faultsOf(held, err), time.Since(run.Started).Seconds()
			// A run that only met a lock is tried again, by a server every few seconds.
			tried := func(f report.File) bool { return report.ClassOf(f.Faults.Err()) != report.Busy }
			if dryRun || report.ClassOf(run.Err()) == report.Busy && !slices.ContainsFunc(run.Files, tried) {
				return nil
			}
			return s.conclude(context.WithoutCancel(ctx), store, run)
		})
	}
	run.Faults.Add(faultsOf(ctx, err)...)
	return run, run.Err()
}

func faultsOf(ctx context.Context, err error) report.Faults {
	if cause := context.Cause(ctx); err != nil && report.Is(cause, report.LocksLost) {
		err = cause
	} else if err != nil && cause != nil {
		err = report.New(report.Cancelled)
	}
	return report.FaultsOf(err)
}
