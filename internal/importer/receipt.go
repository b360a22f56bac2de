package importer

import (
	"context"
	"maps"
	"path/filepath"
	"slices"

	"github.com/synch4go/synch/bundle"
	"github.com/synch4go/synch/internal/media"
	"github.com/synch4go/synch/internal/state"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/schema"
)

// altered lists the sender's columns that need not be equal here.
func (r *run) altered(i int) (names []string) {
	mapping, t, pipeline := r.plan.Tables[i], &r.manifest.Tables[i], r.pipelines[i]
	byRule := mapping.Altered()
	// There is no telling which columns a program changes.
	hasRowCallback := r.Hooks.ImportRows.Registered(r.manifest.Feed)
	for _, c := range t.Columns {
		edited := hasRowCallback || mayWriteStaged(mapping.Rules.BeforeMerge, pipeline.Name(c.Name))
		if slices.Contains(byRule, pipeline.Name(c.Name)) || pipeline.Changes(c.Name) ||
			c.Name == t.Timestamp && mapping.Origins != nil && mapping.Target.HasTriggers || edited && !slices.Contains(t.Key, c.Name) {
			names = append(names, c.Name)
		}
	}
	return names
}

func (r *run) writeReceipt(ctx context.Context) error {
	answered := r.manifest
	m := bundle.NewManifest(bundle.Receipt, answered.Stream, answered.Epoch)
	m.Base, m.Number = answered.Base, answered.Number
	m.Answer = &bundle.Answer{To: answered.Kind, Outcome: r.result.Outcome, Position: r.result.Position, Faults: r.result.Faults.ForSender(), Lacks: r.lacks}
	if r.result.Outcome != report.Rejected && r.plan != nil {
		m.Answer.Counts, m.Answer.Altered = r.result.Tables, map[string][]string{}
		for i, mapping := range r.plan.Tables {
			m.Answer.Altered[mapping.Source.Name.String()] = r.altered(i)
		}
	}
	owner := m.Receiver + ".receipt." + m.Sender + "." + m.Feed
	_ = r.State.Clear(ctx, media.Drafts(r.Out, owner)) // if the locks are lost they stay, for they may be a successor's
	draft, err := media.NewPacket(r.Out, owner, media.Layout{})
	if err != nil {
		return err
	}
	defer draft.Discard()
	w, err := bundle.NewWriter(draft, m, r.Keys, r.File.Signer)
	if err != nil {
		return err
	}
	for i, rows := range r.repairs {
		if err := r.addRepairs(w, &answered.Tables[i], rows); err != nil {
			return err
		}
	}
	if err := w.Seal(); err != nil {
		return err
	}
	moves, err := draft.Finish(ctx, filepath.Join(r.Out, m.FileName()))
	if err != nil {
		return err
	}
	if err := moves.Publish(); err != nil {
		return err
	}
	r.result.Receipt, r.result.ReceiptPaths = moves[0].Path, moves.Paths()
	return nil
}

// addRepairs copies rows of the audit into the receipt, so that it names only keys that the sender sent.
func (r *run) addRepairs(w *bundle.Writer, t *bundle.Table, rows schema.RowSet) error {
	if rows.Count() == 0 {
		return nil
	}
	listing := bundle.Table{Table: schema.Table{Name: t.Name, Key: t.Key, Columns: t.Pick(t.Key)}}
	for b, err := range among(&rows, r.File.Batches(t, bundle.Fingerprints)) {
		if err != nil {
			return err
		}
		part, err := bundle.EncodePart(&listing.Table, bundle.Repairs, b)
		if err != nil {
			return err
		}
		err = w.Add(listing, part)
		if part.Release(); err != nil {
			return err
		}
	}
	return nil
}

// maxRepairs is how many bytes of keys one receipt may add to the state. Beyond that, tables are sent whole.
const maxRepairs = 16 << 20

// keepKnown drops what a receipt says of tables that the feed has never had, which would pile up in the state.
func keepKnown(m *bundle.Manifest, feed *state.Feed) {
	unknown := func(table string) bool { return feed.Tables[table] == nil }
	maps.DeleteFunc(m.Answer.Altered, func(table string, _ []string) bool { return unknown(table) })
	m.Answer.Lacks = slices.DeleteFunc(m.Answer.Lacks, unknown)
	m.Tables = slices.DeleteFunc(m.Tables, func(t bundle.Table) bool { return unknown(t.Name.String()) })
}

// TakeReceipt tells the sender's state what a receipt says. The caller keeps exports away from the feed.
func TakeReceipt(ctx context.Context, receipt *bundle.Reader, store *state.Store, dryRun bool) (report.File, error) {
	m := receipt.Manifest
	file := m.Summary(report.AlreadyApplied)
	file.Tables = nil
	s, err := store.Stream(ctx, m.Stream)
	if err != nil {
		return file, err
	}
	feed, err := store.Feed(ctx, m.Feed)
	if err != nil {
		return file, err
	}
	keepKnown(m, feed)
	if s.Hear(m) {
		file.Outcome, file.Tables, file.Notes = report.Noted, m.Answer.Counts, slices.Clone(m.Answer.Faults)
		if m.Answer.Faults.Full() {
			file.Notes.Append(report.NewTruncationNote(""))
		}
		for _, table := range m.Answer.Lacks {
			if m.Epoch == s.Epoch {
				file.Notes.Append(report.New(report.WillSendWhole, "table", table))
			}
		}
		if s.CatchUp != nil && s.Ahead == nil {
			file.Notes = append(file.Notes, m.Fault(report.WillCatchUp, "position", report.Number(*s.CatchUp)))
		}
	}
	// Repairs do not depend on the order of receipts, but a repeated receipt must not ask for them again.
	if len(m.Tables) > 0 && !slices.Contains(s.Repaired, m.ID) {
		const remembered = 100
		file.Outcome, s.Repaired = report.Noted, append(s.Repaired[max(0, len(s.Repaired)-remembered):], m.ID)
		room := int64(maxRepairs)
		for i := range m.Tables {
			t := &m.Tables[i]
			file.Notes = append(file.Notes, report.New(report.WillRepair, "table", t.Name.String(), "count", report.Number(t.Count(bundle.Repairs))))
			if room -= t.Unpacked(); room < 0 {
				s.SendWhole(t.Name.String())
			}
			if dryRun || room < 0 {
				continue
			}
			if err := store.AddRepairs(ctx, m.Feed, t.Name.String(), len(t.Key), receipt.Batches(t, bundle.Repairs)); err != nil {
				return file, err
			}
		}
	}
	if !dryRun && file.Outcome == report.Noted {
		if err := store.SaveStreams(ctx, s); err != nil {
			return file, err
		}
	}
	if s.Ahead != nil {
		return file, m.Fault(report.SenderBehind, "position", report.Number(s.Ahead.Number))
	}
	return file, nil
}
