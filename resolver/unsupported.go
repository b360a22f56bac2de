package resolver

import (
	"slices"
	"strings"

	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/rules"
	"github.com/synch4go/synch/schema"
)

// refuseUnsupported returns the fault for a table called name that cannot be replicated, or nil if there is none.
func refuseUnsupported(catalog *schema.Catalog, name string) *report.Fault {
	for _, t := range catalog.Unsupported {
		switch {
		case !strings.EqualFold(t.Name.String(), name):
		case t.Owner != "":
			return report.New(report.ShadowTable, "table", t.Name.String(), "owner", t.Owner)
		default:
			return report.New(report.TableUnsupported, "table", t.Name.String(), "kind", t.Kind)
		}
	}
	return nil
}

// refuseUnsupportedMatches returns a fault for each table that a pattern matches and that cannot be replicated, but for shadow tables.
func refuseUnsupportedMatches(catalog *schema.Catalog, pattern, defaultSchema string) (faults report.Faults) {
	for _, t := range catalog.Unsupported {
		if t.Owner == "" && Matches(pattern, t.Name, defaultSchema) {
			faults.Add(refuseUnsupported(catalog, t.Name.String()))
		}
	}
	return faults
}

// ListExportNotes names what a feed's patterns match but it does not replicate, and what it replicates with a caveat.
func ListExportNotes(feed *rules.Feed, catalog *schema.Catalog, tables []*schema.Table) (notes report.Faults) {
	home := ""
	if len(catalog.Schemas) > 0 {
		home = catalog.Schemas[0]
	}
	listed, skipped := NewPatterns(feed.Tables, home), NewPatterns(feed.Skip, home)
	isSelected := func(name schema.Name) bool { return listed.Match(name) && !skipped.Match(name) }
	for _, t := range catalog.Unsupported {
		if t.Owner != "" || skipped.Match(t.Name) {
			continue
		}
		var shadows []string
		for _, other := range catalog.Unsupported {
			if other.Owner == t.Name.Table && isSelected(other.Name) {
				shadows = append(shadows, other.Name.String())
			}
		}
		if isSelected(t.Name) || shadows != nil {
			slices.Sort(shadows)
			notes.Append(report.New(report.TableSkipped, "table", t.Name.String(), "kind", t.Kind, "shadows", strings.Join(shadows, ", ")))
		}
	}
	notes.Append(listOmittedChildren(catalog, tables, skipped)...)
	for _, t := range tables {
		name := t.Name.String()
		if t.UnusualEngine != "" {
			notes.Append(report.New(report.UnusualEngine, "table", name, "engine", t.UnusualEngine))
		}
		if t.HasHiddenColumns {
			notes.Append(report.New(report.ColumnsHidden, "table", name, "column", strings.Join(schema.Names(t.Columns), ", ")))
		}
		for _, c := range t.Columns {
			if c.Unrecognised {
				notes.Append(report.New(report.TypeUnrecognised, "table", name, "column", c.Name, "type", c.Type.String()))
			}
		}
	}
	return notes
}
