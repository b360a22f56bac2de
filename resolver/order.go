package resolver

import (
	"slices"

	"github.com/synch4go/synch/schema"
)

// Order returns the places of tables in groups, parents before children. The
// tables of one group refer to each other in a cycle. Otherwise the given order holds.
func Order(tables []*schema.Table) [][]int {
	places := make(map[schema.Name]int, len(tables))
	for i, t := range tables {
		places[t.Name] = i
	}
	// Tarjan's algorithm, which completes a group only after all that it refers to.
	var groups [][]int
	var stack []int
	const done = -1
	reached, count := make([]int, len(tables)), 0
	var visit func(i int) (lowest int)
	visit = func(i int) int {
		count++
		reached[i] = count
		lowest, bottom := count, len(stack)
		stack = append(stack, i)
		for _, fk := range tables[i].ForeignKeys {
			switch parent, listed := places[fk.Parent]; {
			case !listed || reached[parent] == done:
			case reached[parent] == 0:
				lowest = min(lowest, visit(parent))
			default:
				lowest = min(lowest, reached[parent])
			}
		}
		if lowest == reached[i] {
			group := slices.Sorted(slices.Values(stack[bottom:]))
			for _, member := range group {
				reached[member] = done
			}
			groups, stack = append(groups, group), stack[:bottom]
		}
		return lowest
	}
	for i := range tables {
		if reached[i] == 0 {
			visit(i)
		}
	}
	return groups
}
