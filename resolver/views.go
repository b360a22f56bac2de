package resolver

import (
	"slices"

	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/rules"
	"github.com/synch4go/synch/schema"
)

// ViewChoice picks a feed's views from those that it is asked about.
type ViewChoice struct {
	name, home string
	feed       *rules.Feed
	seen       []schema.Name
}

// ChooseViews starts a choice.
func ChooseViews(name string, feed *rules.Feed, catalog *schema.Catalog) *ViewChoice {
	return &ViewChoice{name: name, feed: feed, home: indexTables(nil, catalog.Schemas).home}
}

// Wants reports whether the feed carries a view.
func (c *ViewChoice) Wants(view schema.Name) bool {
	c.seen = append(c.seen, view)
	return matchesAny(c.feed.Views, view, c.home) && !matchesAny(c.feed.Skip, view, c.home)
}

// Err refuses the names and patterns that matched no view. A lone * asks for whatever there is.
func (c *ViewChoice) Err() error {
	var faults report.Faults
	var names []string
	for _, view := range c.seen {
		names = append(names, view.String())
	}
	for _, pattern := range c.feed.Views {
		if pattern != "*" && !slices.ContainsFunc(c.seen, func(view schema.Name) bool { return Matches(pattern, view, c.home) }) {
			faults.Add(report.New(report.UnknownView, "setting", "feeds."+c.name+".views", "table", pattern, "nearest", Nearest(pattern, names)))
		}
	}
	return faults.Err()
}
