package state

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/synch4go/synch/bundle"
	"github.com/synch4go/synch/internal/media"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/rules"
)

// Stream is the sender's side of a stream.
type Stream struct {
	bundle.Stream
	// Epoch is zero before the first bundle. Sent has the epoch's bundles, from number 1.
	Epoch int64  `json:"epoch"`
	Sent  []Sent `json:"sent"`
	// Eras has the codes that the receiver has had in this epoch, oldest first.
	Eras []Era `json:"eras,omitempty"`
	// Withheld has, by table, a digest of the rule for the rows that are the receiver's own.
	Withheld map[string]string `json:"withheld,omitempty"`
	// Replaces lists the last bundles of earlier epochs, which may still be on their way.
	Replaces []string `json:"replaces,omitempty"`
	// Unpublished is set between the commit of a bundle and the moment that it gets its name.
	Unpublished *Unpublished `json:"unpublished,omitempty"`

	// Confirmed is the receiver's position in this epoch, by its latest receipt.
	Confirmed int64 `json:"confirmed"`
	// CatchUp, if set, is the position that the next bundle has to cover from.
	CatchUp *int64 `json:"catch_up,omitempty"`
	// Ahead is set when the receiver is at a bundle that this site does not know.
	Ahead   *bundle.Position `json:"ahead,omitempty"`
	Refusal *report.Refusal  `json:"refusal,omitempty"`
	// Altered names, by table, the columns that the receiver changes by rule.
	Altered map[string][]string `json:"altered,omitempty"`
	// WholeIn has, for each table that the receiver lost or has other rows of, the number of the bundle that brings it again.
	WholeIn map[string]int64 `json:"whole_in,omitempty"`
	// Repaired lists the latest receipts whose repairs were taken in.
	Repaired []string `json:"repaired,omitempty"`
	// Heard has the greatest time, epoch and number of the receipts so far.
	Heard Heard `json:"heard,omitzero"`
}

// Sent is one bundle of a stream.
type Sent struct {
	ID string `json:"id"`
	// Generation is the last of the feed at which a receiver with this bundle lacked nothing.
	Generation int64     `json:"generation"`
	At         time.Time `json:"at"`
	Label      string    `json:"label,omitempty"`
	// Written is the generation in which it was written, and Covered the number of earlier bundles that it covers.
	// Both are zero in a state that did not record them.
	Written int64 `json:"written,omitempty"`
	Covered int64 `json:"covered,omitempty"`
}

// Era is the bundles, from a number on, that were routed by one set of codes.
type Era struct {
	From  int64       `json:"from"`
	Codes rules.Codes `json:"codes"`
}

// Unpublished is a committed bundle that may still have its hidden names.
type Unpublished struct {
	Moves media.Moves `json:"moves"`
	Bytes int64       `json:"bytes"`
	Base  int64       `json:"base"`
}

// Heard tells a new receipt from one that is repeated or late.
type Heard struct {
	At     time.Time `json:"at"`
	Epoch  int64     `json:"epoch"`
	Number int64     `json:"number"`
}

// Clone returns a copy that can be changed by itself.
func (s *Stream) Clone() *Stream {
	c := *s
	c.Sent, c.Eras, c.WholeIn, c.Withheld = slices.Clone(s.Sent), slices.Clone(s.Eras), maps.Clone(s.WholeIn), maps.Clone(s.Withheld)
	return &c
}

// Last returns the number of the last bundle.
func (s *Stream) Last() int64 { return int64(len(s.Sent)) }

// GenerationAt returns the feed's generation that a receiver at this position has.
func (s *Stream) GenerationAt(number int64) int64 {
	if number == 0 {
		return 0
	}
	return s.Sent[number-1].Generation
}

// FirstWith returns the number of the first bundle that has what changed in a generation. It may be the next one.
func (s *Stream) FirstWith(generation int64) int64 {
	i, _ := slices.BinarySearchFunc(s.Sent, generation, func(sent Sent, generation int64) int { return cmp.Compare(sent.Generation, generation) })
	return int64(i) + 1
}

// CoverFrom makes the next bundle apply at this position too.
func (s *Stream) CoverFrom(position int64) {
	if position < s.Last() && (s.CatchUp == nil || position < *s.CatchUp) {
		s.CatchUp = &position
	}
}

// SendWhole makes the next bundle hold all rows of a table, as does any that covers it.
func (s *Stream) SendWhole(table string) {
	if s.WholeIn == nil {
		s.WholeIn = map[string]int64{}
	}
	s.WholeIn[table] = s.Last() + 1
}

// Recode routes the next bundles by these codes, and reports whether they are new.
func (s *Stream) Recode(codes rules.Codes) bool {
	codes = slices.Compact(slices.Sorted(slices.Values(codes)))
	if n := len(s.Eras); n > 0 && slices.Equal(s.Eras[n-1].Codes, codes) {
		return false
	}
	s.Eras = append(slices.DeleteFunc(s.Eras, func(era Era) bool { return era.From > s.Last() }), Era{s.Last() + 1, codes})
	return true
}

// maxReplaced limits the ids that a full bundle lists as replaced.
const maxReplaced = 1000

// addReplaced makes id the latest entry of Replaces.
func (s *Stream) addReplaced(id string) {
	ids := slices.DeleteFunc(slices.Clone(s.Replaces), func(other string) bool { return other == id })
	s.Replaces = slices.Concat(ids[max(0, len(ids)-maxReplaced):], []string{id})
}

// UpTo returns the ids of the latest bundles of earlier epochs, and of this one up to a number.
func (s *Stream) UpTo(number int64) []string {
	ids := slices.Clone(s.Replaces)
	for _, sent := range s.Sent[:number] {
		ids = append(ids, sent.ID)
	}
	return ids[max(0, len(ids)-maxReplaced):]
}

// Restart begins a new epoch, which is later than any that the receiver is known to have.
func (s *Stream) Restart(now time.Time) {
	epoch := max(now.UnixMicro(), s.Epoch+1)
	s.Replaces = s.UpTo(s.Last())
	if s.Ahead != nil {
		s.addReplaced(s.Ahead.ID)
		epoch = max(epoch, s.Ahead.Epoch+1)
	}
	*s = Stream{Stream: s.Stream, Epoch: epoch, Replaces: s.Replaces, Altered: s.Altered, Heard: s.Heard}
}

// Hear takes in a receipt, and reports whether it told anything new. The receiver's
// clock may have been put back, so a receipt for a later bundle is new whatever its time.
func (s *Stream) Hear(m *bundle.Manifest) bool {
	later := m.Epoch > s.Heard.Epoch || m.Epoch == s.Heard.Epoch && m.Number > s.Heard.Number
	newest := m.Created.After(s.Heard.At)
	if !later && !newest {
		return false
	}
	if later {
		s.Heard.Epoch, s.Heard.Number = m.Epoch, m.Number
	}
	// Only the newest receipt can say that the receiver went back, as it does when it is restored.
	if newest {
		s.Heard.At, s.Confirmed = m.Created, 0
	}
	if s.Altered == nil {
		s.Altered = map[string][]string{}
	}
	maps.Copy(s.Altered, m.Answer.Altered)

	switch at := m.Answer.Position; {
	case at.Epoch > s.Epoch, at.Epoch == s.Epoch && (at.Number < 1 || at.Number > s.Last() || s.Sent[at.Number-1].ID != at.ID):
		s.Ahead = &at
	case at.Epoch == s.Epoch:
		s.Confirmed = max(s.Confirmed, at.Number)
	case at.Number > 0:
		// Listing the receiver's bundle proves that the next full one is newer, whatever the clocks say.
		s.addReplaced(at.ID)
	}
	// What was refused or missing may have been applied after all.
	if s.Refusal != nil && s.Confirmed >= s.Refusal.Number {
		s.Refusal = nil
	}
	if s.CatchUp != nil && s.Confirmed > *s.CatchUp {
		if s.CatchUp = nil; s.Refusal != nil {
			s.CoverFrom(s.Confirmed)
		}
	}
	if m.Epoch != s.Epoch {
		return true
	}
	if m.Answer.Outcome == report.Rejected {
		s.Refusal = &report.Refusal{Number: m.Number, At: m.Created, Faults: m.Answer.Faults}
		s.CoverFrom(s.Confirmed)
	}
	for _, table := range m.Answer.Lacks {
		s.SendWhole(table)
	}
	return true
}

func saveStream(ctx context.Context, tx session, s *Stream) error {
	standing := &Standing{Stream: s.Stream, Last: s.Last(), Confirmed: s.Confirmed, HeardAt: s.Heard.At, CatchUp: s.CatchUp, Ahead: s.Ahead, Refusal: s.Refusal}
	if s.Last() > 0 {
		standing.LastAt = s.Sent[s.Last()-1].At
	}
	_, err := tx.ExecContext(ctx, "INSERT INTO outgoing VALUES (?1, ?2, ?3, ?4) ON CONFLICT (feed, peer) DO UPDATE SET standing = ?3, info = ?4", s.Feed, s.Receiver, document(standing), document(s))
	return err
}

// Standing is where a [Stream] stands. It is saved beside the stream, whose list of bundles is slow to read.
type Standing struct {
	bundle.Stream
	Last      int64            `json:"last"`
	LastAt    time.Time        `json:"last_at,omitzero"`
	Confirmed int64            `json:"confirmed"`
	HeardAt   time.Time        `json:"heard_at,omitzero"`
	CatchUp   *int64           `json:"catch_up,omitempty"`
	Ahead     *bundle.Position `json:"ahead,omitempty"`
	Refusal   *report.Refusal  `json:"refusal,omitempty"`
}

// Standings returns those of a feed's saved streams, by receiver.
func (s *Store) Standings(ctx context.Context, feed string) (map[string]*Standing, error) {
	all, err := documents[Standing](ctx, s, "SELECT standing FROM outgoing WHERE feed = ?", feed)
	byReceiver := map[string]*Standing{}
	for _, standing := range all {
		byReceiver[standing.Receiver] = standing
	}
	return byReceiver, err
}

// SaveStreams saves streams outside an export's commit.
func (s *Store) SaveStreams(ctx context.Context, streams ...*Stream) error {
	return s.transact(ctx, func(tx session) (err error) {
		for i := 0; i < len(streams) && err == nil; i++ {
			err = saveStream(ctx, tx, streams[i])
		}
		return err
	})
}

// Stream loads one stream that this site sends, which is empty before its first bundle.
func (s *Store) Stream(ctx context.Context, id bundle.Stream) (*Stream, error) {
	found, err := documents[Stream](ctx, s, "SELECT info FROM outgoing WHERE feed = ? AND peer = ?", id.Feed, id.Receiver)
	return append(found, &Stream{Stream: id})[0], err
}
