package state

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/synch4go/synch/internal/panics"
	"github.com/synch4go/synch/report"
)

// Lock takes a lock against the other processes of a cluster, if it is free. It lasts until
// it is released, or this process dies or falls silent. Outside a cluster it is always free.
func (s *Store) Lock(ctx context.Context, what string, shared bool) (release func(), taken bool, err error) {
	if s.link == nil {
		return func() {}, true, nil
	}
	s.link.pulse.Do(func() { err = s.startPulse(ctx) })
	mode := map[bool]string{true: "_shared"}[shared] + "(hashtextextended(?, 0))"
	if what = s.link.Schema + " " + what; err == nil {
		err = s.db.QueryRowContext(ctx, "SELECT pg_try_advisory_lock"+mode, what).Scan(&taken)
	}
	return func() { _, _ = s.db.ExecContext(ctx, "SELECT pg_advisory_unlock"+mode, what) }, taken, s.explain(err) // with the connection, it goes anyway
}

func (s *Store) startPulse(ctx context.Context) error {
	if _, err := s.db.ExecContext(ctx, fmt.Sprintf("SET idle_session_timeout = %d", s.link.Silence.Milliseconds())); err != nil {
		return err
	}
	s.link.holding.Store(true)
	panics.Go(func() error {
		for {
			select {
			case <-s.link.closed:
				return nil
			case <-time.After(s.link.Silence / 6):
			}
			if err := s.pool.PingContext(context.WithoutCancel(ctx)); err != nil {
				return err
			}
		}
	}, func(error) { close(s.link.lost) })
	return nil
}

// Clear removes what earlier runs left, unless the store's locks are lost: the paths might then be those of a run that has taken over.
func (s *Store) Clear(ctx context.Context, paths []string) error {
	if _, err := s.db.ExecContext(ctx, "SELECT 1"); err != nil {
		return s.explain(err)
	}
	for _, path := range paths {
		_ = os.RemoveAll(path) // it does no harm if it stays
	}
	return nil
}

// WhileHeld returns a context that also ends when the store's locks are found to be lost.
func (s *Store) WhileHeld(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	if s.link != nil {
		panics.Go(func() error {
			select {
			case <-s.link.lost:
				return report.New(report.LocksLost)
			case <-ctx.Done():
				return nil
			}
		}, cancel)
	}
	return ctx, func() { cancel(nil) }
}
