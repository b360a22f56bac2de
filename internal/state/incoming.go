package state

import (
	"context"

	"github.com/synch4go/synch/bundle"
)

// NoteIncoming changes the note of a stream that this site receives.
func (s *Store) NoteIncoming(ctx context.Context, id bundle.Stream, change func(*bundle.Incoming)) error {
	found, err := documents[bundle.Incoming](ctx, s, "SELECT info FROM incoming WHERE peer = ? AND feed = ?", id.Sender, id.Feed)
	if err != nil {
		return err
	}
	incoming := append(found, &bundle.Incoming{Stream: id})[0]
	change(incoming)
	_, err = s.db.ExecContext(ctx, "INSERT INTO incoming VALUES (?1, ?2, ?3) ON CONFLICT (peer, feed) DO UPDATE SET info = ?3", id.Sender, id.Feed, document(incoming))
	return s.explain(err)
}

// Incoming lists the streams that this site receives.
func (s *Store) Incoming(ctx context.Context) ([]*bundle.Incoming, error) {
	return documents[bundle.Incoming](ctx, s, "SELECT info FROM incoming ORDER BY peer, feed")
}

// NoteLabel records a labelled bundle, unless a later one of the stream with that label has been applied.
func (s *Store) NoteLabel(ctx context.Context, label string, note *bundle.Labelled) error {
	applied := note.Number
	if len(note.Faults) > 0 {
		applied = 0
	}
	_, err := s.db.ExecContext(ctx, `INSERT INTO label VALUES (?1, ?2, ?3, ?4, ?5)
ON CONFLICT (label, peer, feed) DO UPDATE SET applied = ?4, info = ?5 WHERE label.applied < ?6`, label, note.Sender, note.Feed, applied, document(note), note.Number)
	return s.explain(err)
}

// Labelled lists the streams that have sent a bundle with a label.
func (s *Store) Labelled(ctx context.Context, label string) ([]*bundle.Labelled, error) {
	return documents[bundle.Labelled](ctx, s, "SELECT info FROM label WHERE label = ? ORDER BY peer, feed", label)
}
