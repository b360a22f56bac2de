package site

import (
	"context"
	"slices"
	"time"

	"github.com/synch4go/synch/bundle"
	"github.com/synch4go/synch/internal/state"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/rules"
)

// accepting returns the rules for a sender's bundles, or nil. A restore needs no section of its own.
func (in *intake) accepting(sender string) (*rules.Accept, error) {
	accept, err := in.Config.AcceptFrom(sender)
	if accept == nil && in.Restore && sender == in.Config.Site {
		accept = &rules.Accept{Tables: []string{"*", "*.*"}}
	}
	if accept != nil && sender == in.Config.Site {
		accept = new(*accept)
		accept.IsBackup = true
	}
	return accept, err
}

// passOver says why a file is not to be taken, if it is not. A backup that
// shares a stick with other files must not put the live tables back.
func (in *intake) passOver(m *bundle.Manifest) *report.Fault {
	if m.Addressee() != in.Config.Site {
		return report.New(report.NotForUs, "peer", m.Addressee())
	}
	if accept, err := in.accepting(m.Sender); m.Sender == m.Receiver && m.Kind != bundle.Receipt && accept == nil && err == nil {
		return report.New(report.OwnBackup)
	}
	return nil
}

// restored starts a backup feed afresh if the site's folder is older than the bundle, whose numbers it would use again.
func (in *intake) restored(ctx context.Context, m *bundle.Manifest) error {
	return in.changeStream(ctx, m.Stream, func(s *state.Stream) {
		if s.Last() == 0 || m.Epoch > s.Epoch || m.Epoch == s.Epoch && (m.Number > s.Last() || s.Sent[m.Number-1].ID != m.ID) {
			s.Ahead = new(m.Position())
			s.Restart(time.Now())
			s.Replaces = slices.Concat(s.Replaces, m.Replaces, m.Covers, []string{m.ID})
		}
	})
}
