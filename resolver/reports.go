package resolver

import (
	"regexp"
	"slices"
	"strings"

	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/rules"
	"github.com/synch4go/synch/schema"
)

var wildcardOnly = regexp.MustCompile(`(^|\.)([*?]|\[[^\]]*\])+$`)

// IsWildcardOnly reports whether a table pattern has no literal character, apart from its schema.
func IsWildcardOnly(pattern string) bool { return wildcardOnly.MatchString(pattern) }

// FindPatternMatches returns the tables that only a pattern of the feed selects: they are not named in
// tables, and have no route or shared setting to say who gets their rows.
func FindPatternMatches(feed *rules.Feed, catalog *schema.Catalog) []*schema.Table {
	index, sections := indexTables(catalog.Tables, catalog.Schemas), Sections(feed, catalog)
	named := map[*schema.Table]bool{}
	for _, entry := range feed.Tables {
		t, _ := index.find(entry)
		named[t] = true
	}
	// Export reports the faults.
	return slices.DeleteFunc(choose("", feed, catalog, index, new(report.Faults)), func(t *schema.Table) bool {
		setting := feed.Table[sections[t.Name]]
		return named[t] || setting.Shared || setting.Route != ""
	})
}

// AcceptsReports reports whether the accept rules let a sender fill its own slice of an existing table.
func AcceptsReports(accept *rules.Accept, t *schema.Table) bool {
	inflow, _ := InflowOf(accept, t, false)
	if !slices.Contains(t.Key, inflow.SiteColumn) {
		return false
	}
	return isIntoTarget(accept, t.Name) || Accepts(accept, t.Name)
}

// AcceptsWholeByName reports whether the accept rules name an existing table as one that the sender alone fills.
func AcceptsWholeByName(accept *rules.Accept, t *schema.Table) bool {
	inflow, _ := InflowOf(accept, t, false)
	if inflow.Newer || inflow.SiteColumn != "" {
		return false
	}
	isListed := slices.ContainsFunc(accept.Tables, func(entry string) bool { return strings.EqualFold(entry, t.Name.String()) })
	return isIntoTarget(accept, t.Name) || isListed && accept.Table[sectionOf(accept, t.Name)].Into == ""
}

func isIntoTarget(accept *rules.Accept, name schema.Name) bool {
	for _, section := range accept.Table {
		if strings.EqualFold(section.Into, name.String()) {
			return true
		}
	}
	return false
}
