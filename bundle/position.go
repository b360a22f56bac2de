package bundle

import (
	"slices"
	"time"

	"github.com/synch4go/synch/report"
)

// Position is the last bundle of a stream that a receiver applied. It is zero before the first.
type Position struct {
	Epoch  int64  `json:"epoch"`
	Number int64  `json:"number"`
	ID     string `json:"id"`
}

// Position returns where the receiver stands once it has applied the bundle.
func (m *Manifest) Position() Position { return Position{m.Epoch, m.Number, m.ID} }

// idOf returns the id that the bundle's history has at a number from Base up to, but not including, Number.
func (m *Manifest) idOf(number int64) string {
	if number == m.Base {
		return m.Follows
	}
	return m.Covers[number-m.Base-1]
}

// Audits reports whether the file is an audit of exactly this position.
func (m *Manifest) Audits(at Position) bool {
	return m.Kind == Audit && at == Position{m.Epoch, m.Number, m.Follows}
}

// Restarts reports whether the bundle would end the receiver's epoch and begin another.
func (m *Manifest) Restarts(at Position) bool { return at.Number > 0 && m.Epoch > at.Epoch }

// AppliesAt returns nil if a data bundle that the receiver has neither applied
// nor covered applies at its position, and otherwise the fault that says why not.
func (m *Manifest) AppliesAt(at Position) *report.Fault {
	switch {
	case at.Number > 0 && m.Epoch < at.Epoch:
		began := func(epoch int64) string { return time.UnixMicro(epoch).UTC().Format(time.DateTime) }
		return m.Fault(report.RetiredEpoch, "old", began(m.Epoch), "new", began(at.Epoch))
	case at.Number == 0 || m.Epoch > at.Epoch:
		if m.Full {
			return nil
		}
		return m.Fault(report.Gap, "missing", report.Range(1, m.Base), "position", "0")
	case at.Number < m.Base:
		return m.Fault(report.Gap, "missing", report.Range(at.Number+1, m.Base), "position", report.Number(at.Number))
	case at.Number >= m.Number || m.idOf(at.Number) != at.ID:
		return m.Fault(report.Diverged, "position", report.Number(at.Number))
	}
	return nil
}

// CheckNewer refuses a bundle of a later epoch that was written before the receiver's last one, at appliedCreated.
// That happens when the sender is restored to before a resync. The sender's clock decides only
// if the bundle does not list the receiver's last one among those that it replaces.
func (m *Manifest) CheckNewer(at Position, appliedCreated time.Time) *report.Fault {
	if !m.Restarts(at) || slices.Contains(m.Replaces, at.ID) || !m.Created.Before(appliedCreated) {
		return nil
	}
	return m.Fault(report.StaleBundle, "old", m.Created.UTC().Format(time.DateTime), "new", appliedCreated.UTC().Format(time.DateTime))
}

// Fault returns a fault whose message can name the file's stream and number.
func (m *Manifest) Fault(code report.Code, pairs ...string) *report.Fault {
	return m.Stream.Fault(code, pairs...).With("number", report.Number(m.Number))
}

// Fault returns a fault whose message can name the stream.
func (s Stream) Fault(code report.Code, pairs ...string) *report.Fault {
	return report.New(code, "sender", s.Sender, "feed", s.Feed, "receiver", s.Receiver).With(pairs...)
}
