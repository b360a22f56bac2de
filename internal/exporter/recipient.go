package exporter

import (
	"path/filepath"
	"slices"

	"github.com/synch4go/synch/bundle"
	"github.com/synch4go/synch/internal/state"
	"github.com/synch4go/synch/report"
)

// recipient is one peer's share of an export.
type recipient struct {
	*export
	peer   Peer
	stream *state.Stream
	// The bundle covers what came after the number base, which is the generation since.
	base, since int64
	full        bool
	// due says that there is a bundle to write even if no row changed.
	due         bool
	data, audit *output
	notes       report.Faults
}

func (e *export) newRecipient(peer Peer, tables []*table) (*recipient, *report.Fault) {
	tables = slices.DeleteFunc(slices.Clone(tables), func(t *table) bool { return !t.isSentTo(peer.Site) })
	id := bundle.Stream{Sender: e.Site, Feed: e.Feed, Receiver: peer.Site}
	s := &state.Stream{Stream: id}
	if known := e.feed.Streams[peer.Site]; known != nil {
		s = known.Clone()
	}
	r := &recipient{export: e, peer: peer, stream: s, base: s.Last()}
	if s.CatchUp != nil {
		r.base = *s.CatchUp
	}
	switch {
	case e.Resync:
	case s.Ahead != nil:
		return nil, id.Fault(report.SenderBehind, "position", report.Number(s.Ahead.Number))
	case e.Since != nil && *e.Since > s.Last():
		return nil, id.Fault(report.SenderBehind, "position", report.Number(*e.Since), "last", report.Number(s.Last()))
	case e.Since != nil:
		r.base = min(r.base, *e.Since)
	}
	restart := e.Resync || s.Epoch == 0
	reach := int64(0) // the earliest generation from which every delete is known
	for _, t := range tables {
		history := s.GetTableHistory(t.state)
		horizon, rekeyed := history.ExtendHorizon(t.state.Horizon), history.ExtendHorizon(t.state.Rekeyed)
		reach = max(reach, horizon, rekeyed)
		switch at := s.GenerationAt(r.base); {
		case restart:
		case history.MissedRestart(r.base):
			restart, r.notes = true, append(r.notes, report.New(report.ResyncIncomplete, "table", t.name))
		case r.base == 0:
		case at < rekeyed:
			restart, r.notes = true, append(r.notes, report.New(report.NewEpoch, "table", t.name))
		case at < horizon:
			return nil, id.Fault(report.TooFarBack, "table", t.name, "position", report.Number(r.base))
		}
	}
	if restart {
		s.Restart(e.now)
		r.base = 0
	}
	// A full bundle applies to an empty receiver, and as far back as its deletes reach.
	if r.full = e.Full || r.base == 0; r.full {
		r.base = 0
		if len(s.Sent) > 0 && s.GenerationAt(1) < reach {
			r.base = min(s.FirstWith(reach), s.Last())
		}
		if r.base > 0 && s.GenerationAt(r.base) < reach {
			s.Restart(e.now)
			r.base = 0
		}
	}
	r.since, r.due = s.GenerationAt(r.base), r.full || r.base < s.Last() || e.Label != ""
	// Without a new bundle, the last one would count as having the final changes of a table that has left the feed.
	r.due = r.due || r.since < e.lastRemoval-1
	r.noteSettings(tables)
	r.data = r.newOutput(bundle.Data)
	r.addText()
	r.addSequences()
	if e.Audit {
		r.audit = r.newOutput(bundle.Audit)
	}
	return r, nil
}

// noteSettings has a table sent whole if the peer is now to get other rows of it.
func (r *recipient) noteSettings(tables []*table) {
	s, recoded := r.stream, r.stream.Recode(r.peer.Codes)
	for _, t := range tables {
		if recoded && t.routed() && s.Last() > 0 {
			s.SendWhole(t.name)
		}
		rule := ""
		if codes := t.owners[r.peer.Site].Codes; codes != nil {
			rule = digest(codes)
		}
		// A first rule only holds rows back.
		if before := s.Withheld[t.name]; before != rule && before != "" {
			s.SendWhole(t.name)
		}
		if delete(s.Withheld, t.name); rule != "" {
			if s.Withheld == nil {
				s.Withheld = map[string]string{}
			}
			s.Withheld[t.name] = rule
		}
	}
}

// folder is where the peer's files go.
func (r *recipient) folder() string {
	if r.PerPeer {
		return filepath.Join(r.Out, r.peer.Site)
	}
	return r.Out
}

// wantsWhole reports whether the peer needs every row of a table.
func (r *recipient) wantsWhole(t *table) bool {
	return r.full || r.since < t.state.Since || r.base < r.stream.WholeIn[t.name]
}

// conclude moves the peer's stream on in memory, and returns its files that are to be sealed.
func (r *recipient) conclude() (outputs []*output) {
	s, m := r.stream, r.data.manifest
	if !r.due && len(r.data.tables) == 0 {
		s.Sent[s.Last()-1].Generation = r.generation
		r.data.file = report.File{Outcome: report.NoChanges, Sender: s.Sender, Feed: s.Feed, Receiver: s.Receiver, Base: s.Last(), Number: s.Last()}
	} else {
		m.Base, m.Number, m.Full = r.base, s.Last()+1, r.full
		if m.Full {
			m.Replaces = s.UpTo(r.base)
		}
		if r.base > 0 {
			m.Follows = s.Sent[r.base-1].ID
		}
		s.Sent = append(s.Sent, state.Sent{ID: m.ID, Generation: r.generation, At: m.Created, Label: r.Label,
			Written: r.generation, Covered: s.Last() - r.base})
		s.CatchUp = nil
		for _, sent := range s.Sent[r.base:] {
			if sent.ID != m.ID {
				m.Covers = append(m.Covers, sent.ID)
			}
			if sent.Label != "" && !slices.Contains(m.Labels, sent.Label) {
				m.Labels = append(m.Labels, sent.Label)
			}
		}
		outputs = append(outputs, r.data)
	}
	if r.audit != nil {
		m = r.audit.manifest
		m.Base, m.Number, m.Follows = s.Last(), s.Last(), s.Sent[s.Last()-1].ID
		outputs = append(outputs, r.audit)
	}
	for _, o := range outputs {
		o.file = o.manifest.Summary(report.Planned)
		o.file.Path, o.file.Tables = filepath.Join(r.folder(), o.manifest.FileName()), o.tables
	}
	return outputs
}

// results returns what became of the peer's files, once they are sealed.
func (r *recipient) results() []report.File {
	if r.data.file.Outcome != report.NoChanges {
		r.data.file.Notes = r.notes
	}
	if r.data.moves != nil {
		r.stream.Unpublished = &state.Unpublished{Moves: r.data.moves, Bytes: r.data.file.Bytes, Base: r.base}
	}
	if r.audit == nil {
		return []report.File{r.data.file}
	}
	return []report.File{r.data.file, r.audit.file}
}

func (r *recipient) discard() {
	r.data.discard()
	if r.audit != nil {
		r.audit.discard()
	}
}
