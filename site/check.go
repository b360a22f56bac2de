package site

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/internal/exporter"
	"github.com/synch4go/synch/internal/importer"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/resolver"
)

// Finding is the result of one check.
type Finding struct {
	Subject string        `json:"subject"`
	Detail  string        `json:"detail,omitempty"`
	Faults  report.Faults `json:"faults,omitempty"`
}

// Check tries what exports and imports will need, and changes nothing. The error is the first fault found.
func (s *Site) Check(ctx context.Context) (findings []Finding, err error) {
	check := func(subject string, try func() (detail string, err error)) bool {
		detail, failure := try()
		findings, err = append(findings, Finding{subject, detail, report.FaultsOf(failure)}), cmp.Or(err, failure)
		return failure == nil
	}
	var cards peers
	missing := engine.Pretend
	if len(s.Config.Feeds) > 0 {
		missing = engine.MustExist
	}
	ready := check("configuration", func() (_ string, err error) {
		cards, err = s.peers()
		return fmt.Sprintf("site %s, trusted peers: %d", s.Config.Site, max(0, len(cards)-1)), err
	}) && check("database", func() (detail string, err error) {
		err = s.withDatabase(ctx, missing, func(db engine.Conn) error {
			catalog, err := db.Catalog(ctx)
			if err == nil {
				detail = fmt.Sprintf("tables: %d", len(catalog.Tables))
			}
			return err
		})
		if err != nil || s.Config.Cluster == nil {
			return detail, err
		}
		cluster, err := s.inside().Cluster()
		if err != nil {
			return detail, err
		}
		return detail, s.checkApart(ctx, cluster)
	})
	if !ready {
		return findings, err
	}
	for _, name := range slices.Sorted(maps.Keys(s.Config.Feeds)) {
		check("feed "+name, func() (string, error) { return s.checkFeed(ctx, name) })
	}
	for _, name := range slices.Sorted(maps.Keys(s.Config.Accept)) {
		check("accept "+name, func() (string, error) { return s.checkAccept(ctx, name, cards) })
	}
	for _, name := range slices.Sorted(maps.Keys(s.Config.Sources)) {
		check("source "+name, func() (string, error) { return s.checkSource(ctx, name) })
	}
	if len(s.Config.Peers)+len(s.Config.Groups) > 0 {
		check("peers", func() (string, error) { return s.checkPeers(cards) })
	}
	check("keys and state", s.checkPrivate)
	return findings, err
}

func (s *Site) checkAccept(ctx context.Context, name string, cards peers) (detail string, err error) {
	accept := s.Config.Accept[name]
	if cards[name] == nil && s.Config.Groups[name] == nil {
		return "", report.New(report.UnknownPeer, "setting", "accept", "peer", name)
	}
	detail = strings.Join(accept.Tables, ", ")
	err = s.withDatabase(ctx, engine.Pretend, func(db engine.Conn) error {
		catalog, err := db.Catalog(ctx)
		if err != nil {
			return err
		}
		absent, err := resolver.CheckAccept(name, accept, catalog)
		if err != nil {
			return err
		} else if len(absent) > 0 {
			detail += "; not here yet: " + strings.Join(absent, ", ")
		}
		if schemas := importer.ListInaccessibleSchemas(catalog, accept); len(schemas) > 0 {
			detail += "; schemas without access: " + strings.Join(schemas, ", ")
		}
		return importer.CheckRights(ctx, db, catalog, accept)
	})
	return detail, err
}

// checkPeers finds codes for a site that is not known, which a slip in its name would leave unused.
func (s *Site) checkPeers(cards peers) (detail string, err error) {
	var faults report.Faults
	for _, name := range slices.Sorted(maps.Keys(s.Config.Peers)) {
		if cards[name] == nil {
			faults.Add(report.New(report.UnknownPeer, "setting", "peers", "peer", name))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(cards)) {
		_, err := s.Config.AcceptFrom(name)
		faults.Add(report.FaultsOf(err)...)
	}
	return fmt.Sprintf("groups: %d, sites with codes: %d", len(s.Config.Groups), len(s.Config.Peers)), faults.Err()
}

func (s *Site) checkFeed(ctx context.Context, name string) (detail string, err error) {
	tables := 0
	_, err = s.inside().ReadFeed(ctx, name, func(string) bool { tables++; return false })
	if err == nil {
		detail = fmt.Sprintf("tables: %d, to %s", tables, strings.Join(s.Config.Feeds[name].To, ", "))
	}
	return detail, err
}

func (s inside) ReadFeed(ctx context.Context, name string, shown func(table string) bool) (reads []exporter.Read, err error) {
	cards, err := s.peers()
	if err != nil {
		return nil, err
	}
	job := &exporter.Job{Site: s.Config.Site, Feed: name, Rules: s.Config.Feeds[name],
		Accepts: s.Config.Accept, AcceptFrom: s.Config.AcceptFrom, Hooks: s.hooks}
	_, scriptsErr := s.scriptsOf(name)
	var peersErr error
	job.Peers, peersErr = s.receivers(name, cards, nil)
	if job.Sources, err = s.sourcesOf(job.Rules); cmp.Or(scriptsErr, peersErr, err) != nil {
		return nil, cmp.Or(scriptsErr, peersErr, err)
	}
	err = s.withDatabase(ctx, engine.MustExist, func(db engine.Conn) (err error) {
		job.DB = db
		reads, err = exporter.Check(ctx, job, shown)
		return err
	})
	return reads, err
}
