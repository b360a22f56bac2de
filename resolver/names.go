// Package resolver turns rules and a catalog into plans, as plain data: which
// tables a feed reads, and where the tables of a bundle go.
package resolver

import (
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/schema"
)

// Nearest returns the candidate that a mistyped name most likely means, or "".
func Nearest(name string, candidates []string) string {
	best, least := "", len(name)/2+2
	for _, candidate := range candidates {
		if distance := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(candidate)); distance < least {
			best, least = candidate, distance
		}
	}
	return best
}

// match finds a name among others: the one spelled just so, or else the only one
// that differs from it in letter case. It returns -1 for none and for several.
func match(name string, names []string) (place int, ambiguous bool) {
	if place = slices.Index(names, name); place >= 0 {
		return place, false
	}
	for i, other := range names {
		if strings.EqualFold(other, name) {
			if place >= 0 {
				return -1, true
			}
			place = i
		}
	}
	return place, false
}

// tableIndex finds tables as match finds names, without a search.
type tableIndex struct {
	home     string
	byFolded map[string][]*schema.Table
}

func indexTables(tables []*schema.Table, schemas []string) tableIndex {
	index := tableIndex{byFolded: map[string][]*schema.Table{}}
	if len(schemas) > 0 {
		index.home = schemas[0]
	}
	for _, t := range tables {
		folded := strings.ToLower(t.Name.String())
		index.byFolded[folded] = append(index.byFolded[folded], t)
	}
	return index
}

func (x tableIndex) find(name string) (t *schema.Table, ambiguous bool) {
	if x.home != "" {
		name = strings.TrimPrefix(name, x.home+".")
	}
	candidates := x.byFolded[strings.ToLower(name)]
	place, ambiguous := match(name, tableNames(candidates))
	if place < 0 {
		return nil, ambiguous
	}
	return candidates[place], false
}

func tableNames(tables []*schema.Table) []string {
	names := make([]string, len(tables))
	for i, t := range tables {
		names[i] = t.Name.String()
	}
	return names
}

// columnsNamed returns the table's own spelling of the columns that a setting lists.
func columnsNamed(t *schema.Table, setting string, names []string, faults *report.Faults) []string {
	all := schema.Names(t.Columns)
	var spelled []string
	for _, name := range names {
		if place, _ := match(name, all); place >= 0 {
			spelled = append(spelled, all[place])
		} else {
			faults.Add(report.New(report.UnknownColumn, "setting", setting, "table", t.Name.String(), "column", name, "nearest", Nearest(name, all)))
		}
	}
	return spelled
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

// misspelt reports whether a name is within a slip or two of one of the others.
func misspelt(name string, others []string) bool {
	nearest := Nearest(name, others)
	return nearest != "" && levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(nearest)) <= 2
}
