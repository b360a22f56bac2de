package site

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/synch4go/synch/bundle"
	"github.com/synch4go/synch/internal/backstage"
	"github.com/synch4go/synch/internal/keyring"
	"github.com/synch4go/synch/internal/media"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/resolver"
	"github.com/synch4go/synch/rules"
)

// proposalFile holds a kit's settings, in which siteBlank stands for the new site's name.
const (
	proposalFile = "proposed.toml"
	siteBlank    = "{site}"
)

// Kit is what a superior hands to a new site: its card, and settings to start from.
type Kit struct {
	Card     *bundle.Card
	Settings string
}

// WriteKit writes a kit for a site or a group into a new folder, by default in the outbox, and returns the folder.
func (s *Site) WriteKit(name, dir string) (string, error) {
	_, isGroup := s.Config.Groups[name]
	accept, err := s.Config.AcceptFrom(name)
	if err != nil {
		return "", err
	}
	feeds := s.Config.feedsTo(name)
	if len(feeds) == 0 && accept == nil {
		return "", report.New(report.BadUsage, "detail", "No feed goes to "+name+" and nothing is accepted from it; name a site or a group that synch.toml has")
	}
	own := rules.Codes{siteBlank}
	if !isGroup {
		own = s.Config.peer(name).Owns
	}
	if dir == "" {
		dir = media.FreePath(s.path(backstage.OutboxDir), s.Config.Site+"."+name+".kit", ".kit")
	} else if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		return "", report.New(report.BadUsage, "detail", dir+" is not empty; name a new folder for the kit")
	}
	if err := media.WriteFile(filepath.Join(dir, proposalFile), []byte(s.propose(feeds, accept, own)), 0o644); err != nil {
		return "", err
	}
	return dir, media.WriteFile(filepath.Join(dir, s.Config.Site+".card"), s.Card.Text(), 0o644)
}

func tomlValue[T string | []string](value T) string {
	text, _ := toml.Marshal(map[string]T{"v": value}) // strings always marshal
	return strings.TrimSpace(strings.TrimPrefix(string(text), "v = "))
}

// propose mirrors what this site sends and takes, for a subordinate that owns the given codes.
func (s *Site) propose(feeds map[string]*rules.Feed, accept *rules.Accept, own rules.Codes) string {
	var text strings.Builder
	section := func(parts ...string) { fmt.Fprintf(&text, "\n[%s]\n", toml.Key(parts)) }
	set := func(key, value string) { fmt.Fprintf(&text, "%s = %s\n", key, value) }
	superior := s.Config.Site
	fmt.Fprintf(&text, "# Proposed by %s.\n", superior)

	var sent []string
	for _, name := range slices.Sorted(maps.Keys(feeds)) {
		sent = append(sent, feeds[name].Tables...)
	}
	if sent = slices.Compact(slices.Sorted(slices.Values(sent))); sent != nil {
		section("accept", superior)
		set("tables", tomlValue(sent))
	}
	if accept == nil {
		return text.String()
	}
	stamps, sliced, reported := map[string]string{}, false, slices.Clone(accept.Tables)
	for _, table := range slices.Sorted(maps.Keys(accept.Table)) {
		rule := accept.Table[table]
		for _, feed := range feeds {
			// A table that is named on both ways gets the same rule on both.
			setting, named := feed.Table[table]
			if _, done := stamps[table]; done || rule.Into != "" || !named && !slices.Contains(feed.Tables, table) {
				continue
			}
			section("accept", superior, "table", table)
			if stamps[table] = ""; rule.OnConflict == rules.Newer {
				stamps[table] = setting.Timestamp
				set("on_conflict", tomlValue(string(rules.Newer)))
			} else if column := accept.SiteColumnOf(rule); column != "" {
				// A pattern alone would not pass on what the site's own subordinates report.
				if sliced = true; !slices.Contains(reported, table) {
					reported = append(reported, table)
				}
				set("site_column", tomlValue(column))
			}
		}
	}
	if sliced {
		others := []string{"*"}
		for _, entry := range own {
			if code, excluded := strings.CutPrefix(entry, "!"); excluded {
				others = append(others, code)
			} else {
				others = append(others, "!"+code)
			}
		}
		section("peers", superior)
		set("owns", tomlValue(others))
	}
	if slices.ContainsFunc(accept.Tables, resolver.IsWildcardOnly) {
		// Nobody should send a whole database without having said so.
		fmt.Fprintf(&text, "\n# To report, list the tables:\n# [feeds.report]\n# to = %s\n# tables = []\n", tomlValue([]string{superior}))
		return text.String()
	}
	section("feeds", "report")
	set("to", tomlValue([]string{superior}))
	set("tables", tomlValue(reported))
	for _, table := range slices.Sorted(maps.Keys(stamps)) {
		if stamps[table] != "" {
			section("feeds", "report", "table", table)
			set("timestamp", tomlValue(stamps[table]))
		}
	}
	return text.String()
}

// ReadKit reads the kit in a folder, for a new site of this name.
func ReadKit(dir, site string) (*Kit, error) {
	cards, err := filesIn(dir, ".card")
	if err != nil {
		return nil, unreadable(dir, err)
	}
	proposal := filepath.Join(dir, proposalFile)
	settings, err := media.ReadText(proposal)
	if err != nil || len(cards) != 1 {
		return nil, report.New(report.BadUsage, "detail", dir+" is not a kit, which has one card and "+proposalFile+"; ask for the folder that synch kit wrote")
	}
	kit := &Kit{Settings: strings.ReplaceAll(string(settings), siteBlank, site)}
	if kit.Card, err = keyring.ReadCard(cards[0]); err != nil {
		return nil, err
	}
	config, err := parseConfig(proposal, kit.Settings)
	switch {
	case err != nil:
		return nil, err
	case strings.EqualFold(kit.Card.Site, site):
		return nil, report.New(report.BadUsage, "detail", "The kit is from a site that is also called "+site+"; choose another name")
	}
	if err := checkKitSettings(proposal, kit.Settings, config, kit.Card.Site); err != nil {
		return nil, err
	}
	config.Site, config.Database = site, "given later"
	return kit, config.validate().Err()
}
