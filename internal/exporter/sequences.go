package exporter

import (
	"context"
	"maps"
	"slices"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/schema"
)

// feedSequences has the sequences that go into a feed's bundles, under the names that the bundles give their columns.
type feedSequences struct {
	// backup has the definitions and positions, for the site itself.
	backup []schema.SequenceState
	// shared says only which columns share a sequence. A peer that took over the range would issue this site's numbers.
	shared []schema.SequenceState
}

// reviewSequences reads the feed's sequences, and notes in its state whether any has changed or moved.
func (e *export) reviewSequences(ctx context.Context, tables []*table, catalog *schema.Catalog) error {
	bySource := map[schema.Name]*table{}
	for _, t := range tables {
		bySource[t.Source.Table.Name] = t
	}
	groups := catalog.GroupBySequence()
	for _, reference := range slices.Sorted(maps.Keys(groups)) {
		if columns := findSentColumns(bySource, groups[reference]); len(columns) > 1 {
			e.sequences.shared = append(e.sequences.shared, schema.NewCounter(columns...))
		}
	}
	store, isStore := e.DB.(engine.SequenceStore)
	if !isStore || !slices.ContainsFunc(e.Peers, func(p Peer) bool { return p.Served && p.Site == e.Site }) {
		return nil
	}
	all, err := store.ReadSequences(ctx, catalog)
	if err != nil {
		return err
	}
	var faults report.Faults
	for _, s := range all {
		// An application may draw from a sequence that is no column's default.
		isStandalone := s.Columns == nil && slices.ContainsFunc(tables, func(t *table) bool {
			return t.Source.Table.Name.Schema == s.Name.Schema
		})
		s.Columns = findSentColumns(bySource, s.Columns)
		switch {
		case s.Columns == nil && !isStandalone:
		case s.Next == nil && isStandalone:
			e.notes.Append(report.New(report.SequenceSkipped, "sequence", s.Reference))
		case s.Next == nil:
			faults.Add(report.New(report.SequenceUnreadable, "sequence", s.Reference))
		default:
			e.sequences.backup = append(e.sequences.backup, s)
		}
	}
	e.feed.Text.Sequences.Note(digestOfAny(e.sequences.backup), e.generation)
	return faults.Err()
}

func findSentColumns(bySource map[schema.Name]*table, columns []schema.ColumnName) (sent []schema.ColumnName) {
	for _, column := range columns {
		t := bySource[column.Table]
		if t != nil && t.sent.Has(t.pipeline.Name(column.Column)) {
			sent = append(sent, schema.ColumnName{Table: t.sent.Name, Column: t.pipeline.Name(column.Column)})
		}
	}
	return sent
}

// addSequences puts the sequences in the peer's bundle. A backup is due even if only a counter has moved.
func (r *recipient) addSequences() {
	r.data.manifest.Sequences = r.sequences.shared
	if r.peer.Site == r.Site {
		r.data.manifest.Sequences = r.sequences.backup
		r.due = r.due || r.feed.Text.Sequences.Since > r.since
	}
}
