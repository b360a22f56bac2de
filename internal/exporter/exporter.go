// Package exporter writes the next bundle of a feed for each of its peers.
//
// It reads every table once from one snapshot and fingerprints the rows. Peers
// that need a whole table get it from that read. For the others, the fingerprints
// are compared with the stored ones, and just the changed rows are read again by key.
package exporter

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/synch4go/synch/bundle"
	"github.com/synch4go/synch/callback"
	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/internal/media"
	"github.com/synch4go/synch/internal/shelf"
	"github.com/synch4go/synch/internal/state"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/rules"
	"github.com/synch4go/synch/schema"
)

// Peer is one of a feed's receivers, with its codes filled in.
type Peer struct {
	*bundle.Card
	rules.Peer
	// Accept is nil if nothing is taken from it.
	Accept *rules.Accept
	// Served is false if this export leaves it out.
	Served bool
}

// streamUpTo is the number of peers whose files are written side by side. For more, the parts wait on a shelf.
const streamUpTo = 8

// Job is one feed's export. The caller keeps other runs away from the feed.
type Job struct {
	rules.ExportOptions
	Site  string
	Keys  *bundle.Keys
	Feed  string
	Rules *rules.Feed
	// Scripts has the texts of the rules' scripts.
	Scripts []schema.Script
	Peers   []Peer
	// Accepts has all accept sections of the site, by site or group. AcceptFrom returns the one for a sender, or nil.
	Accepts    map[string]*rules.Accept
	AcceptFrom func(sender string) (*rules.Accept, error)
	// Crew, if set, takes over the reading of large tables and the sealing of files.
	Crew    Crew
	Sources []Source
	// Scratch is the folder for rows that wait.
	Scratch string
	Hooks   *callback.Registry
	DB      engine.Conn
	State   *state.Store

	// singleRead is set for a retry, after a row has differed between two reads of its table.
	singleRead bool
}

type export struct {
	*Job
	feed       *state.Feed
	layout     media.Layout
	generation int64
	now        time.Time
	// lastRemoval is the latest generation in which a table that is still absent left the feed.
	lastRemoval int64
	// sourceChanged says that a row differed between two reads of its table.
	sourceChanged bool
	// mark is the engine's description of the snapshot, if it has a commit order.
	mark          string
	recipients    []*recipient
	served        map[string]*recipient
	shelf         *shelf.Shelf
	views         []schema.View
	partitionings map[schema.Name]schema.Partitioning
	sequences     feedSequences
	// work is the folder that the crew shares, if there is one.
	work    string
	queries []string
	notes   report.Faults
	public  *callback.Export
	sourced map[schema.Name]sourced
	// calling keeps callbacks from running at once.
	calling sync.Mutex
}

// Run exports the feed, and returns the result for each peer. After an error
// that is not one peer's, nothing is written and the state is as it was.
func Run(ctx context.Context, job *Job) (files []report.File, err error) {
	e := &export{Job: job, now: time.Now(), served: map[string]*recipient{}}
	if e.layout, err = media.ParseLayout(job.VolumeSize, job.Parity); err != nil {
		return nil, err
	}
	if e.feed, err = job.State.Feed(ctx, job.Feed); err != nil {
		return nil, err
	}
	e.generation = e.feed.Generation + 1
	defer func() { job.singleRead = job.singleRead || e.sourceChanged }()
	defer func() { err = errors.Join(err, job.State.Sweep(context.WithoutCancel(ctx), e.feed)) }()
	if !e.DryRun {
		if files, err = e.publish(ctx, true); err != nil {
			return files, err
		}
		if err := job.State.Clear(ctx, append(media.Drafts(e.Out, e.owner()), media.Named(e.Scratch, e.workPrefix(), "")...)); err != nil {
			return files, err
		}
	}
	if err := e.prepare(ctx); err != nil {
		return files, err
	}
	closeSources, err := e.readSources(ctx)
	defer closeSources()
	if err != nil {
		return files, err
	}
	tables, catalog, err := e.snapshot(ctx)
	if err != nil {
		return files, err
	}
	e.noteCaveats(tables, catalog)
	e.review(tables)
	if err := e.chooseWhole(ctx, tables); err != nil {
		return files, err
	}
	if err := e.reviewText(ctx, catalog); err != nil {
		return files, err
	}
	if err := e.reviewSequences(ctx, tables, catalog); err != nil {
		return files, err
	}
	if err := e.findInflows(ctx, tables, catalog); err != nil {
		return files, err
	}
	for _, peer := range e.Peers {
		if !peer.Served {
			continue
		}
		if r, fault := e.newRecipient(peer, tables); fault != nil {
			files = append(files, report.File{Outcome: report.Rejected, Sender: e.Site, Feed: e.Feed, Receiver: peer.Site, Faults: report.Faults{fault}})
		} else {
			e.recipients, e.served[peer.Site] = append(e.recipients, r), r
			defer r.discard()
		}
	}
	if len(e.recipients) == 0 {
		return files, nil
	}
	if err := e.addBackupClaims(ctx, tables, catalog); err != nil {
		return files, err
	}
	closeShelf, err := e.openShelf()
	if err != nil {
		return files, err
	}
	defer closeShelf()
	if err := e.read(ctx, tables); err != nil {
		return files, err
	}
	written, err := e.finish(ctx)
	return append(files, written...), err
}

// read gives the peers their rows of all tables, or finds all the faults that it can.
func (e *export) read(ctx context.Context, tables []*table) error {
	links := linksOf(tables)
	if err := e.findReferenced(ctx, links); err != nil {
		return err
	}
	var faults report.Faults
	for _, t := range tables {
		if err := t.export(ctx); report.ClassOf(err) == report.Refused {
			if faults.Add(report.FaultsOf(err)...); !t.readable {
				break
			}
		} else if err != nil {
			return err
		}
	}
	if len(faults) > 0 {
		return faults
	}
	e.listFeedTables(tables)
	return e.findStrays(ctx, links)
}

func (e *export) owner() string { return e.Site + "." + e.Feed }

// finish seals the bundles, commits the state, and only then lets the files be seen.
func (e *export) finish(ctx context.Context) (files []report.File, err error) {
	var outputs []*output
	for _, r := range e.recipients {
		outputs = append(outputs, r.conclude()...)
	}
	if err := e.sealAll(ctx, outputs); err != nil {
		return nil, err
	}
	for _, r := range e.recipients {
		files = append(files, r.results()...)
	}
	if err := e.checkApproval(files); err != nil {
		return nil, err
	}
	// What concerns the whole feed is said once.
	files[0].Notes = append(files[0].Notes, e.notes...)
	if err := e.Hooks.AfterExport.Each(e.Feed, func(hook callback.AfterExport) error { return hook(ctx, e.public, files) }); err != nil {
		return nil, err
	}
	if e.DryRun {
		files[0].SQL = e.queries
		return files, nil
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	// From here on, a draft may be part of the state, and must not be thrown away.
	for _, r := range e.recipients {
		r.data.committed = true
		e.feed.Streams[r.stream.Receiver] = r.stream
	}
	ctx = context.WithoutCancel(ctx)
	if err := e.State.Commit(ctx, e.feed); err != nil {
		return nil, err
	}
	if _, err := e.publish(ctx, false); err != nil {
		return nil, err
	}
	for _, r := range e.recipients {
		if r.audit != nil {
			if err := r.audit.moves.Publish(); err != nil {
				return files, err
			}
		}
	}
	return files, nil
}

// checkApproval refuses bundles that go beyond the preview that was confirmed.
func (e *export) checkApproval(files []report.File) error {
	var faults report.Faults
	for _, f := range files {
		if f.Kind == string(bundle.Data) {
			err := e.Approval.CheckCommit(&f, f.Tables, func(t report.Table) int64 { return t.Departed })
			faults.Add(report.FaultsOf(err)...)
		}
	}
	return faults.Err()
}

// publish names the bundles that are committed. After a run that was cut short, a
// bundle may be gone under both its names, and then the next one covers it.
func (e *export) publish(ctx context.Context, resuming bool) (files []report.File, err error) {
	var changed []*state.Stream
	for _, s := range e.feed.Streams {
		u := s.Unpublished
		if u == nil {
			continue
		}
		if err := u.Moves.Publish(); err != nil && !resuming {
			return nil, err
		} else if err != nil {
			s.CoverFrom(u.Base)
		} else {
			files = append(files, report.File{Path: u.Moves[0].Path, Paths: u.Moves.Paths(), Outcome: report.Written, Kind: string(bundle.Data), Bytes: u.Bytes,
				Sender: s.Sender, Feed: s.Feed, Receiver: s.Receiver, Base: u.Base, Number: s.Last()})
		}
		s.Unpublished, changed = nil, append(changed, s)
	}
	if len(changed) == 0 {
		return nil, nil
	}
	return files, e.State.SaveStreams(ctx, changed...)
}
