package exporter

import (
	"cmp"
	"context"
	"time"

	"github.com/synch4go/synch/bundle"
	"github.com/synch4go/synch/callback"
	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/internal/fingerprint"
	"github.com/synch4go/synch/internal/shelf"
	"github.com/synch4go/synch/internal/state"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/resolver"
	"github.com/synch4go/synch/rules"
	"github.com/synch4go/synch/schema"
)

// A range has about rangeRows rows, unless a table would then have more than maxRanges.
const rangeRows, maxRanges = 250_000, 1024

// Range is the first read of some of a table's rows, with all that [scan] needs to know for it.
type Range struct {
	Feed, Dir           string
	Snapshot, Condition string
	Generation, Seed    int64

	Spec          resolver.Spec
	Sent          *schema.Table
	OwnerColumn   string
	StampAt       int
	TrustedBefore time.Time
	Classes       []rangeClass
}

type rangeClass struct {
	Codes         rules.Codes
	Own           own
	Served, Whole bool
}

// Scanned is what a range adds to its table's survey, and to the files of each class.
type Scanned struct {
	Survey     fingerprint.Ref
	Parts      [][]bundle.StoredPart
	Rows, Lost int64
	LostCode   string
	Latest     time.Time
	Faults     report.Faults
}

// inRanges reports whether the table's first read is worth handing out, and needs nothing that only this process has.
func (s *scan) inRanges() bool {
	_, shares := s.run.DB.(engine.Sharer)
	return s.run.work != "" && shares && !s.run.Audit && !s.hooked() && !s.Referenced && s.origins == nil && s.Source.Parent == nil &&
		s.stamps.filter == "" && s.pile == nil && max(s.state.Rows, s.Table.Estimate) >= shareFrom
}

func (s *scan) readRanges(ctx context.Context) error {
	e, rows := s.run, max(s.state.Rows, s.Table.Estimate)
	sharer := e.DB.(engine.Sharer)
	conditions, err := sharer.Slices(ctx, s.Table, int(min(rows/rangeRows+2, maxRanges)))
	if err != nil {
		return err
	}
	common := Range{Feed: e.Feed, Dir: e.work, Generation: e.generation, Seed: e.feed.Seed, Spec: s.Spec, Sent: s.sent,
		OwnerColumn: s.ownerColumn, StampAt: s.stamps.at, TrustedBefore: s.stamps.trustedBefore}
	if common.Snapshot, err = sharer.SnapshotName(ctx); err != nil {
		return err
	}
	for _, c := range s.audience.classes {
		common.Classes = append(common.Classes, rangeClass{c.codes, c.own, c.peers != nil, c.whole})
	}
	tasks, results, done := make([]Task, len(conditions)), make([]Scanned, len(conditions)), int64(0)
	for i, condition := range conditions {
		r := common
		r.Condition, tasks[i] = condition, Task{Folders: []string{e.work}, Range: &r}
	}
	err = e.Crew(ctx, tasks, func(i int, result *Result) {
		results[i], done = result.Scanned, done+result.Scanned.Rows
		e.Progress.Tell(s.name, done, max(rows, done))
	})
	for i := 0; i < len(results) && err == nil; i++ {
		err = s.takeRange(&results[i])
	}
	return err
}

func (s *scan) takeRange(r *Scanned) error {
	for i, parts := range r.Parts {
		for _, stored := range parts {
			part := reopened(stored)
			for _, to := range s.audience.classes[i].peers {
				if err := to.data.add(s.listing(to), bundle.Rows, stored.Part.Rows, part); err != nil {
					return err
				}
			}
		}
	}
	s.count(&surveyed{rows: r.Rows, latest: r.Latest, lost: r.Lost, lostCode: r.LostCode, faults: r.Faults})
	survey, err := fingerprint.Open(s.run.work, r.Survey)
	if err != nil {
		return err
	}
	defer survey.Close()
	return s.survey.Absorb(survey)
}

// do scans as the export itself would, for one stand-in peer of each class.
func (r *Range) do(ctx context.Context, db engine.Conn) (result Scanned, err error) {
	if err := db.(engine.Sharer).Join(ctx, r.Snapshot, r.Spec.Table); err != nil {
		return result, err
	}
	e := &export{Job: &Job{Feed: r.Feed, DB: db, Hooks: new(callback.Registry)}, generation: r.Generation, feed: &state.Feed{Seed: r.Seed}}
	if e.shelf, err = shelf.NewShared(r.Dir); err != nil {
		return result, err
	}
	defer e.shelf.Close()
	t := e.newTable(r.Spec)
	if err := t.equip(); err != nil {
		return result, err
	}
	t.sent, t.allAt, t.ownerColumn, t.state, t.outbox.table = r.Sent, schema.Sequence(len(r.Sent.Columns)), r.OwnerColumn, new(state.Table), t
	s := &scan{table: t, survey: fingerprint.New(r.Dir, "rows."), stamps: stamps{at: r.StampAt, trustedBefore: r.TrustedBefore}}
	defer s.survey.Close()
	outputs := make([]output, len(r.Classes))
	for i, given := range r.Classes {
		c := t.audience.add(&class{codes: given.Codes, own: given.Own, whole: given.Whole})
		if outputs[i].export = e; given.Served {
			c.serve(&recipient{export: e, full: true, data: &outputs[i]})
		}
		if c.whole {
			s.whole = append(s.whole, c)
		}
	}
	rows, err := t.readingRows(r.Condition)
	if err == nil {
		err = inParallel(ctx, db.Read(ctx, rows.Query), func(b *schema.Batch) func(bool) error { return s.readRows(ctx, rows, b) })
	}
	if err != nil {
		return result, err
	}
	if err := cmp.Or(t.outbox.flush(), e.shelf.Sync()); err != nil {
		return result, err
	}
	result = Scanned{Parts: make([][]bundle.StoredPart, len(outputs)), Rows: s.total.rows, Lost: s.total.lost, LostCode: s.total.lostCode, Latest: s.total.latest, Faults: t.faults}
	for i := range outputs {
		for _, p := range outputs[i].shelved {
			result.Parts[i] = append(result.Parts[i], p.part.Stored())
		}
	}
	result.Survey, err = s.survey.Store()
	return result, err
}
