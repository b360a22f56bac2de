// Package backstage is what Synch's own server, jobs and cluster need of a site beyond its API.
package backstage

import (
	"context"

	"github.com/synch4go/synch/bundle"
	"github.com/synch4go/synch/internal/exporter"
	"github.com/synch4go/synch/internal/state"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/rules"
	"github.com/synch4go/synch/schema"
)

// The files and folders of a site that a server reads and fills.
const (
	ConfigFile = "synch.toml"
	OutboxDir  = "outbox"
	InboxDir   = "inbox"
	// DoneDir and RefusedDir are where the files of the inbox end.
	DoneDir    = InboxDir + "/done"
	RefusedDir = InboxDir + "/refused"
	UploadsDir = "uploads"
)

// Public stands for *site.Site, which this package cannot name, and for what embeds it.
type Public interface{ CardPath() string }

// Of returns the other side of a site. Package site sets it.
var Of func(Public) Site

// Site is the other side of a site.
type Site interface {
	// State opens what the site remembers between runs. The caller closes it.
	State(ctx context.Context) (*state.Store, error)
	// AsServer runs work as the site's one server. A second would take the first one's running jobs for those of a crash.
	AsServer(work func() error) error
	// Validate refuses a request that names what the site does not have.
	Validate(request state.Request) error
	// Do runs a request as the method for its command does. The history puts it down to the user.
	Do(ctx context.Context, request state.Request, user string, progress report.Progress) (*report.Run, error)

	// Cluster returns where the site's state is shared.
	Cluster() (state.Cluster, error)
	// ShareBy lets the runs of a site in a cluster hand out tasks, also after a reload.
	ShareBy(offer Offer)
	// Perform does a task that an [Offer] told of, unless it is done, or being done, or no longer wanted.
	Perform(ctx context.Context, task int64) (did bool, err error)

	// Catalog returns what the site's database holds.
	Catalog(ctx context.Context) (*schema.Catalog, error)
	// ReadFeed tries a feed's settings, and returns the SQL and the number of rows of the tables that shown, if set, chooses.
	ReadFeed(ctx context.Context, name string, shown func(table string) bool) ([]exporter.Read, error)
	// ListAcceptGroups returns the groups of a peer that have an accept section.
	ListAcceptGroups(peer string) []string
	// CheckCard returns the error that trusting a card without replace would give.
	CheckCard(card *bundle.Card) error
	// Propose tries an edit of synch.toml.
	Propose(edit func(text string) (string, error)) (*Proposal, error)
}

// Offer tells a cluster's workers of tasks.
type Offer func(ctx context.Context, s Site, tasks []int64) error

// Proposal is an edit of synch.toml that reads well, and is not saved yet.
type Proposal struct {
	Before, After string
	// Site and Feeds are as they would be.
	Site  Site
	Feeds map[string]*rules.Feed
	// Save writes synch.toml, unless somebody has changed that since.
	Save func() error
}
