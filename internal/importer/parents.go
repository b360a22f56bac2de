package importer

import (
	"maps"
	"slices"

	"github.com/synch4go/synch/bundle"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/schema"
)

// requestParents makes the receipt ask for the tables in which a refused bundle found no parent row, and for
// their ancestors, whose rows may have been deleted with them. It names only tables that this stream has sent.
func (r *run) requestParents(faults report.Faults) {
	r.requestAmbiguousChildren(faults)
	missing := r.findAncestors(r.findMissingParents(faults))
	for _, name := range slices.Sorted(maps.Keys(r.plan.Memory)) {
		isWhole := func(t bundle.Table) bool { return t.Whole && t.Name.String() == name }
		if missing[r.plan.Memory[name].Target.String()] && !slices.ContainsFunc(r.manifest.Tables, isWhole) {
			r.lacks = append(r.lacks, name)
			r.note(r.manifest.Fault(report.ParentsRequested, "table", name))
		}
	}
}

// findMissingParents returns the local names of the tables that lack a parent row. A list of faults
// that is full may have omitted some, so then it returns the parents of every table that has rows in the bundle.
func (r *run) findMissingParents(faults report.Faults) (parents []string) {
	for _, fault := range faults {
		if fault.Code == report.NoParent {
			parents = append(parents, fault.Args["parent"])
		}
	}
	if len(parents) == 0 || !faults.Full() {
		return parents
	}
	for i, mapping := range r.plan.Tables {
		if r.manifest.Tables[i].Count(bundle.Rows) > 0 {
			parents = append(parents, listParents(mapping.Target)...)
		}
	}
	return parents
}

// findAncestors returns the named tables and all that they refer to, directly or not.
func (r *run) findAncestors(names []string) map[string]bool {
	tables := map[string]*schema.Table{}
	for _, t := range r.plan.Catalog.Tables {
		tables[t.Name.String()] = t
	}
	ancestors := map[string]bool{}
	for i := 0; i < len(names); i++ {
		t := tables[names[i]]
		if t != nil && !ancestors[names[i]] {
			ancestors[names[i]] = true
			names = append(names, listParents(t)...)
		}
	}
	return ancestors
}

func listParents(t *schema.Table) (names []string) {
	for _, fk := range t.ForeignKeys {
		names = append(names, fk.Parent.String())
	}
	return names
}
