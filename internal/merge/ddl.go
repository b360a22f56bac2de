package merge

import (
	"slices"

	"github.com/synch4go/synch/resolver"
	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

// DDL is a plan's changes to the structure, by when they run.
type DDL struct {
	// Early commits by itself, before the transaction. It is safe to repeat.
	Early []string
	// Before runs before any row is staged: in the transaction if the engine can undo DDL, else before it.
	Before []Step
	// Within is what [Run] executes by itself.
	Within []string
	// After runs after the commit.
	After []Step

	// required has the schemas and types that come first in Before.
	required []string
	// newTableIndexes is the part of After that does not depend on the rows.
	newTableIndexes []Step
	// formerKeys restores the primary keys whose successors have to wait for the rows.
	formerKeys []Step
}

// All returns the statements in the order in which they run.
func (ddl DDL) All() []string {
	return slices.Concat(ddl.Early, ListSQL(ddl.Before), ddl.Within, ListSQL(ddl.After))
}

// PlanCompletion returns the steps that follow Before if the rows never come: they leave every table with its keys and indexes.
func (ddl DDL) PlanCompletion() []Step { return slices.Concat(ddl.newTableIndexes, ddl.formerKeys) }

// PlanUndo returns the steps for a refusal after the first doneCount steps of Before, where a rollback does not undo DDL.
// They drop the tables that those steps created, and restore the keys that they dropped.
func (ddl DDL) PlanUndo(doneCount int) (steps []Step) {
	for _, step := range slices.Backward(ddl.Before[:doneCount]) {
		if step.undo != nil {
			steps = append(steps, *step.undo)
		}
	}
	pending := ddl.Before[doneCount:]
	links := slices.DeleteFunc(slices.Clone(pending), func(s Step) bool { return !s.Restores })
	if doneCount == 0 || len(links)+len(ddl.formerKeys) == 0 {
		return steps
	}
	// The keys are spelled with the new names.
	renames := slices.DeleteFunc(slices.Clone(pending), func(s Step) bool { return !s.isRename })
	return slices.Concat(steps, renames, ddl.formerKeys, links)
}

// smallTable is the number of rows up to which an index is filled faster row by row than by a statement of its own.
const smallTable = 20_000

// PlanDDL returns the DDL that a plan needs. Rows counts those that come for each of its tables.
func PlanDDL(d sqlgen.Dialect, plan *resolver.Plan, rows func(table int) int64) DDL {
	var ddl DDL
	var keys []Step
	ddl.planAlterations(d, plan)
	made := map[schema.Name]bool{}
	for place, mapping := range plan.Tables {
		t, columns := mapping.Target, mapping.Add
		if mapping.Create {
			made[t.Name] = true
			keys = append(keys, ddl.planCreation(d, t, sqlgen.Outset{Small: rows(place) <= smallTable, Made: made})...)
			columns = t.Columns
		} else {
			t = extended(mapping)
		}
		if mapping.StaleOrigins {
			ddl.Before = append(ddl.Before, newDropStep(d, mapping.Origins.Name))
		}
		if mapping.NewOrigins {
			creation := sqlgen.Create(d, mapping.Origins)
			ddl.Before = append(ddl.Before, Step{SQL: creation.Table, Effect: &Effect{Table: mapping.Origins.Name}})
			ddl.Before = append(ddl.Before, NewRepeatableSteps(creation.Loaded...)...)
		}
		for i := range columns {
			c := &columns[i]
			ddl.required = appendNew(ddl.required, d.Requires(t, c, plan.Catalog))
			if !mapping.Create {
				ddl.Before = append(ddl.Before, Step{SQL: sqlgen.AddColumn(d, t, c), Effect: &Effect{Table: t.Name, Column: c.Name}})
			}
		}
		ddl.Before = append(ddl.Before, NewRepeatableSteps(sqlgen.Comments(d, t, columns)...)...)
		ddl.planLate(d, t, mapping)
	}
	ddl.Before = append(NewRepeatableSteps(ddl.required...), ddl.Before...)
	ddl.Before = slices.DeleteFunc(ddl.Before, func(s Step) bool { return s.SQL == "" })
	if d.Traits().TransactionalDDL {
		ddl.Within = append(ddl.Within, ListSQL(keys)...)
	} else {
		ddl.Before = append(ddl.Before, keys...)
	}
	return ddl
}

// planCreation adds the DDL for a new table, and returns that for the foreign keys which have to wait for all tables.
func (ddl *DDL) planCreation(d sqlgen.Dialect, t *schema.Table, outset sqlgen.Outset) []Step {
	creation := outset.Create(d, t)
	var parts []Step
	for _, index := range t.Indexes {
		parts = append(parts, newIndexStep(d, t, index))
	}
	for _, fk := range t.ForeignKeys {
		parts = append(parts, newForeignKeyStep(d, t.Name, fk))
	}
	indexes := selectSteps(creation.Committed, parts)
	drop := newDropStep(d, t.Name)
	drop.DropsIfEmpty, drop.IfKept = true, indexes
	ddl.Before = append(ddl.Before, Step{SQL: creation.Table, Effect: &Effect{Table: t.Name}, undo: &drop})
	if t.Comment != "" {
		ddl.Before = append(ddl.Before, Step{SQL: d.Comment(t, nil)})
	}
	ddl.Within = append(ddl.Within, creation.Loaded...)
	ddl.After = append(ddl.After, indexes...)
	ddl.newTableIndexes = append(ddl.newTableIndexes, indexes...)
	return selectSteps(creation.Merged, parts)
}

func newDropStep(d sqlgen.Dialect, table schema.Name) Step {
	return Step{SQL: "DROP TABLE " + d.Table(table) + d.Traits().Dropping, Effect: &Effect{Table: table, Absent: true}}
}
