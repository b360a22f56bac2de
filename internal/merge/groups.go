package merge

import (
	"slices"

	"github.com/synch4go/synch/resolver"
	"github.com/synch4go/synch/schema"
)

// group is one table, or tables that no order of statements can write with their foreign keys enforced.
type group struct {
	tables []*table
	// isCyclic says that foreign keys within the group hold only once all its statements have run.
	isCyclic bool
	// writesAtOnce says that a referenced value changes, so the deletes cannot wait for the other groups' updates.
	writesAtOnce bool
}

func (g group) find(name schema.Name) *table {
	if i := slices.IndexFunc(g.tables, func(t *table) bool { return t.sql.Target.Name == name }); i >= 0 {
		return g.tables[i]
	}
	return nil
}

// lacksStatementOrder reports whether an insert may need an update's row and that update an insert's.
// In a table that refers only to its own key, inserting first is enough.
func (g group) lacksStatementOrder() bool {
	t := g.tables[0]
	return len(g.tables) > 1 || g.writesAtOnce || slices.ContainsFunc(t.sql.Target.ForeignKeys, func(fk schema.ForeignKey) bool {
		return fk.Parent == t.sql.Target.Name && !schema.Subset(fk.ParentColumns, t.sql.Key)
	})
}

// groupTables returns groups with parents before children. Tables with triggers come as early as
// their parents allow, because a trigger that fills another table would collide with rows that came before it.
func (m *merger) groupTables(tables []*table) []group {
	var first, last []*table
	for _, t := range tables {
		if t.sql.Target.HasTriggers {
			first = append(first, t)
		} else {
			last = append(last, t)
		}
	}
	tables = slices.Concat(first, last)
	var groups []group
	for _, indexes := range resolver.Order(m.buildDependencyGraph(tables)) {
		var g group
		for _, index := range indexes {
			g.tables = append(g.tables, tables[index])
			g.writesAtOnce = g.writesAtOnce || tables[index].reassignments != nil
		}
		isWithinGroup := func(fk schema.ForeignKey) bool { return g.find(fk.Parent) != nil }
		g.isCyclic = g.writesAtOnce || len(g.tables) > 1 || slices.ContainsFunc(g.tables[0].sql.Target.ForeignKeys, isWithinGroup)
		groups = append(groups, g)
	}
	return groups
}

// buildDependencyGraph returns a node for each table, with a foreign key to each table that cannot be written after it.
func (m *merger) buildDependencyGraph(tables []*table) []*schema.Table {
	graph := make([]*schema.Table, len(tables))
	nodes := make(map[*table]*schema.Table, len(tables))
	for i, t := range tables {
		graph[i] = &schema.Table{Name: t.sql.Target.Name, ForeignKeys: slices.Clone(t.sql.Target.ForeignKeys)}
		nodes[t] = graph[i]
	}
	addEdge := func(from, to *table) {
		if nodes[from] != nil && nodes[to] != nil {
			nodes[from].ForeignKeys = append(nodes[from].ForeignKeys, schema.ForeignKey{Parent: to.sql.Target.Name})
		}
	}
	// A parent whose referenced values change is written together with the children.
	for _, t := range tables {
		for _, r := range t.children {
			if r.Partition != nil || r.Child.PartitionOf != nil {
				addEdge(m.findChild(r), t)
			}
		}
		for _, r := range t.reassignments {
			addEdge(t, m.findChild(r.Reference))
		}
	}
	// Such a group also runs its deletes, so it needs the children of each table that has any, until it stops growing.
	isExpanded := map[*table]bool{}
	for isGrowing := slices.ContainsFunc(tables, hasReassignments); isGrowing; {
		isGrowing = false
		for _, indexes := range resolver.Order(graph) {
			if !slices.ContainsFunc(indexes, func(i int) bool { return hasReassignments(tables[i]) }) {
				continue
			}
			for _, i := range indexes {
				if t := tables[i]; t.public.Counts.Deleted > 0 && !isExpanded[t] {
					isExpanded[t], isGrowing = true, true
					for _, r := range t.children {
						addEdge(t, m.findChild(r))
					}
				}
			}
		}
	}
	return graph
}

func hasReassignments(t *table) bool { return t.reassignments != nil }
