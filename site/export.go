package site

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/synch4go/synch/bundle"
	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/internal/exporter"
	"github.com/synch4go/synch/internal/state"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/resolver"
	"github.com/synch4go/synch/rules"
)

// ExportOptions says what to export, and how.
type ExportOptions = rules.ExportOptions

func feedLock(name string) string { return "feed " + name }

// Export writes the next bundle of each feed for each of its peers. One feed's failure does not stop the others.
func (s *Site) Export(ctx context.Context, options ExportOptions) (*report.Run, error) {
	return s.run(ctx, "export", options.DryRun, func(ctx context.Context, run *report.Run, store *state.Store) error {
		jobs, err := s.exportJobs(options)
		for _, job := range jobs {
			var files []report.File
			var retries report.Faults
			err := s.holding(ctx, store, feedLock(job.Feed), func() (err error) {
				retries, err = engine.Retry(ctx, func() error {
					// A try that failed may still have published what an earlier run left.
					files = slices.DeleteFunc(files, func(f report.File) bool { return f.Outcome != report.Written })
					return s.withDatabase(ctx, engine.MustExist, func(db engine.Conn) error {
						job.DB, job.State, job.Scratch, job.Crew = db, store, store.Dir, s.exportCrew(store)
						more, err := exporter.Run(ctx, job)
						files = append(files, more...)
						return err
					})
				})
				return err
			})
			if err != nil {
				files = append(files, report.File{Outcome: report.Rejected, Sender: job.Site, Feed: job.Feed, Faults: faultsOf(ctx, err)})
			}
			if len(files) > 0 {
				files[len(files)-1].Notes.Append(retries...)
			}
			run.Files = append(run.Files, files...)
		}
		return err
	})
}

func (s *Site) exportJobs(options ExportOptions) (jobs []*exporter.Job, err error) {
	if err := validateExportOptions(options); err != nil {
		return nil, err
	}
	cards, err := s.peers()
	if err != nil {
		return nil, err
	}
	if options.Out, err = s.out(options.Out); err != nil {
		return nil, err
	}
	all := slices.Sorted(maps.Keys(s.Config.Feeds))
	for _, name := range options.Feeds {
		if !slices.Contains(all, name) {
			return nil, report.New(report.UnknownFeed, "feed", name, "nearest", resolver.Nearest(name, all))
		}
	}
	if err := cards.refuseRevoked(options.To); err != nil {
		return nil, err
	}
	var keys *bundle.Keys
	if !options.DryRun {
		if keys, err = s.keys(); err != nil {
			return nil, err
		}
	}
	var unserved error
	served, only := map[string]bool{}, s.Config.expand(options.To, cards)
	if len(only) == 0 && len(options.To) > 0 {
		return nil, report.New(report.NoFeeds, "peer", options.To[0])
	}
	for _, name := range all {
		if len(options.Feeds) > 0 && !slices.Contains(options.Feeds, name) {
			continue
		}
		job := &exporter.Job{ExportOptions: options, Site: s.Config.Site, Keys: keys, Feed: name, Rules: s.Config.Feeds[name],
			Accepts: s.Config.Accept, AcceptFrom: s.Config.AcceptFrom, Hooks: s.hooks}
		if job.Scripts, err = s.scriptsOf(name); err != nil {
			return nil, err
		}
		if job.Sources, err = s.sourcesOf(job.Rules); err != nil {
			return nil, err
		}
		if job.Peers, err = s.receivers(name, cards, only); err != nil {
			return nil, err
		}
		for _, peer := range job.Peers {
			served[peer.Site] = served[peer.Site] || peer.Served
		}
		if slices.ContainsFunc(job.Peers, func(peer exporter.Peer) bool { return peer.Served }) {
			jobs = append(jobs, job)
		}
		unserved = cmp.Or(unserved, cards.refuseRevoked(job.Rules.To))
	}
	if i := slices.IndexFunc(only, func(peer string) bool { return !served[peer] }); i >= 0 {
		return nil, report.New(report.NoFeeds, "peer", only[i])
	} else if len(jobs) == 0 {
		return nil, cmp.Or[error](unserved, report.New(report.NoFeeds))
	}
	return jobs, nil
}

// receivers returns a feed's peers. All are served, or those among only.
func (s *Site) receivers(feed string, cards peers, only []string) (to []exporter.Peer, err error) {
	for _, name := range s.Config.expand(s.Config.Feeds[feed].To, cards) {
		peer := exporter.Peer{Card: cards[name], Peer: s.Config.peer(name), Served: len(only) == 0 || slices.Contains(only, name)}
		if peer.Card == nil && peer.Served {
			return nil, report.New(report.UnknownPeer, "setting", "feeds."+feed+".to", "peer", name)
		} else if peer.Card == nil {
			peer.Card = &bundle.Card{Site: name}
		}
		if peer.Accept, err = s.Config.AcceptFrom(name); err != nil {
			return nil, err
		}
		to = append(to, peer)
	}
	return to, nil
}
