package server

import (
	"crypto/rand"
	"net/http"
	"net/url"
	"path"

	"github.com/synch4go/synch/internal/backstage"
	"github.com/synch4go/synch/internal/exporter"
	"github.com/synch4go/synch/internal/tomledit"
	"github.com/synch4go/synch/report"
)

type proposalPage struct {
	ID, Back string
	Lines    []tomledit.Line
	// Reads has how the feed's changed tables would be read, and Faults why the feed would not work.
	Reads  []exporter.Read
	Faults report.Faults
	// Looking says that there is no change, only the reads.
	Looking bool
}

// edit is a change of synch.toml that a form asks for.
type edit struct {
	apply func(*tomledit.Document)
	// back is the page to return to.
	back string
	// feed, if set, is tried against the database, and those of its tables that shown chooses are counted.
	feed  string
	shown func(table string) bool
}

// propose shows an edit, which a second request saves.
func (s *server) propose(r *request, e edit) error {
	if r.misconfigured != nil {
		return r.misconfigured
	}
	proposal, err := backstage.Of(r.site).Propose(func(text string) (string, error) {
		document := tomledit.Parse(text)
		e.apply(document)
		return document.Text()
	})
	if err != nil {
		return err
	}
	page := proposalPage{Back: e.back, Lines: tomledit.Difference(proposal.Before, proposal.After)}
	if proposal.Feeds[e.feed] != nil {
		page.Reads, err = proposal.Site.ReadFeed(r.Context(), e.feed, e.shown)
		page.Faults = report.FaultsOf(err)
	}
	if page.Faults == nil && page.Lines != nil {
		page.ID = rand.Text()
		r.session.mu.Lock()
		r.session.proposal, r.session.proposalID = proposal, page.ID
		r.session.mu.Unlock()
	}
	return s.show(r, http.StatusOK, "proposal", page)
}

func (s *server) saveProposal(r *request) error {
	r.session.mu.Lock()
	defer r.session.mu.Unlock()
	if r.session.proposal == nil || r.field("id") != r.session.proposalID {
		return report.New(report.EditedMeanwhile)
	}
	if err := r.session.proposal.Save(); err != nil {
		return err
	}
	r.session.proposal = nil
	s.Log.Info("settings saved", "user", r.caller.Name)
	back, err := url.Parse(r.field("back"))
	if err != nil {
		return r.redirect("/")
	}
	query := back.Query()
	query.Set("saved", "")
	return r.redirect((&url.URL{Path: path.Join("/", back.Path), RawQuery: query.Encode()}).String())
}

// put sets a setting or, for an empty value, takes it out.
func put[V string | []string](d *tomledit.Document, value V, path ...string) {
	if len(value) == 0 {
		d.Remove(path)
	} else {
		tomledit.Set(d, path, value)
	}
}

// putFlag sets a setting that is off by default.
func putFlag(d *tomledit.Document, on, wasOn bool, path ...string) {
	if on {
		tomledit.Set(d, path, true)
	} else if wasOn {
		d.Remove(path)
	}
}
