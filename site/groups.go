package site

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/rules"
)

// inGroup reports whether a group lists a site, by name or pattern. No pattern stands for this site itself.
func (c *Config) inGroup(group, site string) bool {
	return slices.ContainsFunc(c.Groups[group], func(member string) bool {
		matches, _ := path.Match(member, site)
		return member == site || matches && site != c.Site
	})
}

// names reports whether a list of sites and groups has a site.
func (c *Config) names(list []string, site string) bool {
	return slices.ContainsFunc(list, func(name string) bool { return name == site || c.inGroup(name, site) })
}

// expand returns the sites in a list of sites and groups, each once, but for revoked ones. A pattern finds those that are trusted.
func (c *Config) expand(list []string, cards peers) (sites []string) {
	seen := map[string]bool{}
	add := func(site string) {
		if !seen[site] && !cards.isRevoked(site) {
			seen[site], sites = true, append(sites, site)
		}
	}
	for _, name := range list {
		members, isGroup := c.Groups[name]
		if !isGroup {
			add(name)
			continue
		}
		for _, member := range members {
			if !strings.ContainsAny(member, "*?[") {
				add(member)
			}
		}
		for _, site := range slices.Sorted(maps.Keys(cards)) {
			if c.inGroup(name, site) {
				add(site)
			}
		}
	}
	return sites
}

// listAcceptGroups returns the groups of a site that have an accept section.
func (c *Config) listAcceptGroups(site string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(c.Groups)), func(group string) bool { return c.Accept[group] == nil || !c.inGroup(group, site) })
}

// AcceptFrom returns a site's own accept section, or else that of its group. It is nil if there is none.
func (c *Config) AcceptFrom(site string) (*rules.Accept, error) {
	if accept := c.Accept[site]; accept != nil {
		return accept, nil
	}
	groups := c.listAcceptGroups(site)
	switch len(groups) {
	case 0:
		return nil, nil
	case 1:
		return c.Accept[groups[0]], nil
	}
	return nil, report.New(report.BadSetting, "setting", "accept."+groups[1],
		"detail", site+" is also in the group "+groups[0]+"; take it out of one, or give it a section of its own")
}

// peer returns a site's codes, with the defaults filled in.
func (c *Config) peer(site string) rules.Peer {
	peer := c.Peers[site]
	if peer.Codes == nil {
		peer.Codes = rules.Codes{site}
	}
	if peer.Owns == nil {
		peer.Owns = peer.Codes
	}
	return peer
}

// feedsTo returns the feeds that go to another site.
func (c *Config) feedsTo(site string) map[string]*rules.Feed {
	feeds := maps.Clone(c.Feeds)
	maps.DeleteFunc(feeds, func(_ string, feed *rules.Feed) bool { return site == c.Site || !c.names(feed.To, site) })
	return feeds
}
