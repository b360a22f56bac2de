package site

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/synch4go/synch/bundle"
	"github.com/synch4go/synch/internal/state"
	"github.com/synch4go/synch/report"
)

// Status is where a site's streams stand.
type Status struct {
	Sending   []Sending          `json:"sending"`
	Receiving []*bundle.Incoming `json:"receiving"`
}

// Sending is a stream that the site sends.
type Sending struct {
	bundle.Stream
	Exported   int64     `json:"exported"`
	ExportedAt time.Time `json:"exported_at,omitzero"`
	// Confirmed is the receiver's position by its latest receipt, which is from HeardAt.
	Confirmed int64           `json:"confirmed"`
	HeardAt   time.Time       `json:"heard_at,omitzero"`
	Behind    int64           `json:"behind"`
	Refusal   *report.Refusal `json:"refusal,omitempty"`
	// Next says what the next export will do, or what must be done first, if that is not the usual.
	Next *report.Fault `json:"next,omitempty"`
}

// Status reports on the streams. It needs neither the database nor the lock.
func (s *Site) Status(ctx context.Context) (*Status, error) {
	status := &Status{Sending: []Sending{}, Receiving: []*bundle.Incoming{}}
	cards, err := s.peers()
	if err != nil {
		return nil, err
	}
	return status, s.withState(ctx, func(store *state.Store) error {
		for _, feed := range slices.Sorted(maps.Keys(s.Config.Feeds)) {
			saved, err := store.Standings(ctx, feed)
			if err != nil {
				return err
			}
			for _, peer := range s.Config.expand(s.Config.Feeds[feed].To, cards) {
				unsent := &state.Standing{Stream: bundle.Stream{Sender: s.Config.Site, Feed: feed, Receiver: peer}}
				status.Sending = append(status.Sending, sending(cmp.Or(saved[peer], unsent)))
			}
		}
		incoming, err := store.Incoming(ctx)
		status.Receiving = append(status.Receiving, incoming...)
		return err
	})
}

func sending(s *state.Standing) Sending {
	line := Sending{Stream: s.Stream, Exported: s.Last, ExportedAt: s.LastAt, Confirmed: s.Confirmed, HeardAt: s.HeardAt, Behind: s.Last - s.Confirmed, Refusal: s.Refusal}
	if s.Ahead != nil {
		line.Next = s.Fault(report.SenderBehind, "position", report.Number(s.Ahead.Number))
	} else if s.CatchUp != nil {
		line.Next = s.Fault(report.WillCatchUp, "position", report.Number(*s.CatchUp))
	}
	return line
}

// Roll says who has reported for a period.
type Roll struct {
	Label    string             `json:"label"`
	Reported []*bundle.Labelled `json:"reported"`
	Refused  []*bundle.Labelled `json:"refused"`
	// Missing lists the sites that something is accepted from, and that no bundle with the label has come from.
	Missing []string `json:"missing"`
}

// Roll lists the senders by what became of their bundles with a label.
func (s *Site) Roll(ctx context.Context, label string) (*Roll, error) {
	cards, err := s.peers()
	if err != nil {
		return nil, err
	}
	roll := &Roll{Label: label, Reported: []*bundle.Labelled{}, Refused: []*bundle.Labelled{}, Missing: []string{}}
	return roll, s.withState(ctx, func(store *state.Store) error {
		notes, err := store.Labelled(ctx, label)
		heard := map[string]bool{s.Config.Site: true}
		for _, note := range notes {
			if heard[note.Sender] = true; len(note.Faults) == 0 {
				roll.Reported = append(roll.Reported, note)
			} else {
				roll.Refused = append(roll.Refused, note)
			}
		}
		for _, site := range s.Config.expand(slices.Sorted(maps.Keys(s.Config.Accept)), cards) {
			if !heard[site] {
				roll.Missing = append(roll.Missing, site)
			}
		}
		return err
	})
}

// History returns exports, imports and loads, newest first.
func (s *Site) History(ctx context.Context, search report.Search) (runs []*report.Run, err error) {
	err = s.withState(ctx, func(store *state.Store) error {
		runs, err = store.History(ctx, search)
		return err
	})
	return append([]*report.Run{}, runs...), err
}
