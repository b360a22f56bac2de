package server

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/synch4go/synch/bundle"
	"github.com/synch4go/synch/internal/backstage"
	"github.com/synch4go/synch/internal/panics"
	"github.com/synch4go/synch/internal/tomledit"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/resolver"
	"github.com/synch4go/synch/rules"
	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/site"
	"github.com/synch4go/synch/sqlgen"
)

// catalogCache saves each page from reading thousands of tables' definitions.
type catalogCache struct {
	mu      sync.Mutex
	catalog *schema.Catalog
	read    time.Time
}

// tables returns the database's catalog. One that is some seconds old is read again for the next page, or with fresh for this one.
func (s *server) tables(ctx context.Context, fresh bool) (*schema.Catalog, error) {
	c := &s.catalog
	c.mu.Lock()
	catalog, stale := c.catalog, time.Since(c.read) > 10*time.Second
	if stale {
		c.read = time.Now()
	}
	c.mu.Unlock()
	if catalog != nil && !fresh {
		if stale {
			panics.Go(func() error {
				_, err := s.tables(s.background, true)
				return err
			}, nil) // the next page is told
		}
		return catalog, nil
	}
	site, _ := s.Site() // every page says what is wrong with the settings
	catalog, err := backstage.Of(site).Catalog(ctx)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.catalog = catalog
	return catalog, err
}

type feedsPage struct {
	Config *site.Config
	// Receivers are the groups and the peers.
	Receivers []string
}

func receivers(r *request) ([]string, error) {
	cards, err := r.site.Peers()
	return append(slices.Sorted(maps.Keys(r.site.Config.Groups)), sqlgen.Map(cards, func(c *bundle.Card) string { return c.Site })...), err
}

func (s *server) showFeeds(r *request) error {
	names, err := receivers(r)
	if err != nil {
		return err
	}
	return s.show(r, http.StatusOK, "feeds", feedsPage{r.site.Config, names})
}

// proposeFeed adds a feed, removes it, or changes what holds for all its tables.
func (s *server) proposeFeed(r *request) error {
	name := r.field("name")
	if !bundle.ValidName(name) || r.has("add") == (r.site.Config.Feeds[name] != nil) {
		return report.New(report.BadUserName, "value", name)
	}
	feed := cmp.Or(r.site.Config.Feeds[name], new(rules.Feed))
	if err := r.checkVersion(feed); err != nil && !r.has("add") {
		return err
	}
	e := edit{back: "/feeds/" + url.PathEscape(name), apply: func(d *tomledit.Document) {
		shown := map[string][]string{"to": feed.To, "tables": feed.Tables, "skip": feed.Skip}
		for _, key := range []string{"to", "tables", "skip"} {
			if r.isEdited(key, formatList(shown[key])) {
				put(d, r.list(key), "feeds", name, key)
			}
		}
		if r.isEdited("schedule", cmp.Or(feed.Schedule, new(rules.Schedule)).Text) {
			put(d, r.field("schedule"), "feeds", name, "schedule")
		}
	}}
	if r.has("remove") {
		e.back, e.apply = "/feeds", func(d *tomledit.Document) { d.Remove([]string{"feeds", name}) }
	} else if r.list("tables") != nil {
		e.feed = name
	}
	return s.propose(r, e)
}

type tableLine struct {
	*schema.Table
	Chosen bool
	// Section is the key of its section in the feed, or the one that it would have.
	Section string
	Rules   rules.FeedTable
	// Moments and Routes are the choices for timestamp and route.
	Moments, Routes []string
}

// includeCurrent adds a setting's current value to its choices. A form that could not show it would remove it.
func includeCurrent(choices []string, current string) []string {
	if current == "" || slices.ContainsFunc(choices, func(choice string) bool { return strings.EqualFold(choice, current) }) {
		return choices
	}
	return append(choices, current)
}

type feedPage struct {
	Name string
	Feed *rules.Feed
	// Scripts ends with an empty one, to fill in.
	Scripts    []rules.Script
	Tables     leaf[tableLine]
	Chosen     int64
	OnlyChosen bool
	Faults     report.Faults
	Here       string
}

func (s *server) linesOfFeed(r *request, fresh bool) (feed *rules.Feed, lines []tableLine, home string, err error) {
	if feed = r.site.Config.Feeds[r.PathValue("feed")]; feed == nil {
		return nil, nil, "", report.New(report.NotFound)
	}
	catalog, err := s.tables(r.Context(), fresh)
	if err != nil {
		return feed, nil, "", err
	}
	home = append(slices.Clip(catalog.Schemas), "")[0]
	sections, listed, skipped := resolver.Sections(feed, catalog), resolver.NewPatterns(feed.Tables, home), resolver.NewPatterns(feed.Skip, home)
	for _, t := range catalog.Tables {
		if !t.Name.IsOwn() && t.PartitionOf == nil {
			section := cmp.Or(sections[t.Name], t.Name.String())
			lines = append(lines, tableLine{Table: t, Chosen: listed.Match(t.Name) && !skipped.Match(t.Name), Section: section, Rules: feed.Table[section]})
		}
	}
	slices.SortFunc(lines, func(a, b tableLine) int { return cmp.Compare(a.Name.String(), b.Name.String()) })
	return feed, lines, home, nil
}

func (s *server) showFeed(r *request) error {
	feed, lines, _, err := s.linesOfFeed(r, r.URL.Query().Has("refresh"))
	if feed == nil {
		return err
	}
	page := feedPage{Name: r.PathValue("feed"), Feed: feed, Scripts: append(slices.Clip(feed.Scripts), rules.Script{}), Faults: report.FaultsOf(err), OnlyChosen: r.FormValue("chosen") != "", Here: r.URL.EscapedPath() + r.with("q", r.FormValue("q"))}
	chosen := slices.DeleteFunc(slices.Clone(lines), func(line tableLine) bool { return !line.Chosen })
	if page.Chosen = int64(len(chosen)); page.OnlyChosen {
		lines = chosen
	}
	page.Tables = leafOf(r, lines, 25, func(line tableLine) string { return line.Name.String() + " " + line.Comment })
	for i := range page.Tables.Items {
		line := &page.Tables.Items[i]
		for _, c := range line.Columns {
			if c.Type.IsMoment() {
				line.Moments = append(line.Moments, c.Name)
			}
		}
		line.Moments = includeCurrent(line.Moments, line.Rules.Timestamp)
		line.Routes = includeCurrent(schema.Names(line.Columns), line.Rules.Route)
	}
	return s.show(r, http.StatusOK, "feed", page)
}

// proposeTables takes the ticks and the settings of the tables that one page showed.
func (s *server) proposeTables(r *request) error {
	name := r.PathValue("feed")
	feed, lines, home, err := s.linesOfFeed(r, true)
	if err != nil {
		return err
	}
	if err := r.checkVersion(feed); err != nil {
		return err
	}
	lines = slices.DeleteFunc(lines, func(line tableLine) bool { return !r.has("where:" + line.Name.String()) })
	tables, skip := slices.Clone(feed.Tables), slices.Clone(feed.Skip)
	for _, line := range lines {
		table, ticked := line.Name.String(), r.has("send:"+line.Name.String())
		isIt := func(entry string) bool { return strings.EqualFold(entry, table) || entry == resolver.Literally(table) }
		switch {
		case ticked == line.Chosen:
		case ticked:
			skip = slices.DeleteFunc(skip, isIt)
			if at := slices.IndexFunc(skip, func(pattern string) bool { return resolver.Matches(pattern, line.Name, home) }); at >= 0 {
				return report.New(report.SkippedByName, "table", table, "value", skip[at])
			} else if !resolver.NewPatterns(tables, home).Match(line.Name) {
				tables = append(tables, resolver.Literally(table))
			}
		default:
			if tables = slices.DeleteFunc(tables, isIt); resolver.NewPatterns(tables, home).Match(line.Name) {
				skip = append(skip, resolver.Literally(table))
			}
		}
	}
	return s.propose(r, edit{back: r.field("back"), feed: name, shown: func(table string) bool { return r.has("send:" + table) }, apply: func(d *tomledit.Document) {
		if !slices.Equal(tables, feed.Tables) {
			put(d, tables, "feeds", name, "tables")
		}
		if !slices.Equal(skip, feed.Skip) {
			put(d, skip, "feeds", name, "skip")
		}
		for _, line := range lines {
			of := func(key string) string { return normalizeText(r.field(key + ":" + line.Name.String())) }
			route, shared := strings.TrimPrefix(of("route"), "column:"), of("route") == "shared"
			if shared {
				route = ""
			}
			for _, setting := range [][3]string{{"timestamp", of("timestamp"), line.Rules.Timestamp}, {"where", of("where"), normalizeText(line.Rules.Where)}, {"route", route, line.Rules.Route}} {
				if key, value, was := setting[0], setting[1], setting[2]; value != was && (key == "where" || !strings.EqualFold(value, was)) {
					put(d, value, "feeds", name, "table", line.Section, key)
				}
			}
			putFlag(d, shared, line.Rules.Shared, "feeds", name, "table", line.Section, "shared")
		}
	}})
}

func (s *server) proposeScript(r *request) error {
	name := r.PathValue("feed")
	feed := r.site.Config.Feeds[name]
	index, err := strconv.Atoi(r.field("index"))
	if feed == nil || err != nil || index < 0 || index > len(feed.Scripts) {
		return report.New(report.NotFound)
	}
	if err := r.checkVersion(feed); err != nil {
		return err
	}
	shown := append(slices.Clip(feed.Scripts), rules.Script{})[index]
	script := tomledit.Path{"feeds", name, "scripts", tomledit.Index(index)}
	return s.propose(r, edit{back: "/feeds/" + url.PathEscape(name), apply: func(d *tomledit.Document) {
		if r.has("remove") {
			d.Remove(script)
			return
		}
		for _, key := range []string{"name", "when", "engine"} {
			put(d, r.field(key), append(slices.Clip(script), key)...)
		}
		// A script's text is its version, so one that was only looked at must stay as it is.
		if r.has("sql") && r.isEdited("sql", shown.SQL) {
			put(d, normalizeText(r.field("sql")), append(slices.Clip(script), "sql")...)
		}
	}})
}

func (s *server) showSQL(r *request) error {
	name := r.PathValue("feed")
	if r.site.Config.Feeds[name] == nil {
		return report.New(report.NotFound)
	}
	reads, err := backstage.Of(r.site).ReadFeed(r.Context(), name, func(table string) bool { return table == r.FormValue("table") })
	return s.show(r, http.StatusOK, "proposal", proposalPage{Back: "/feeds/" + url.PathEscape(name), Reads: reads, Faults: report.FaultsOf(err), Looking: true})
}
