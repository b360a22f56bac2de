package merge

import (
	"slices"
	"strings"

	"github.com/synch4go/synch/resolver"
	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

// Step is one DDL statement, with what is needed to resume it after a crash. The ledger stores it as JSON.
type Step struct {
	SQL string `json:"sql"`
	// Effect tells whether the statement has run. It is nil for one that is safe to repeat.
	Effect *Effect `json:"effect,omitempty"`
	// Restores marks a step that restores a key which an earlier step dropped. It is retried until its Effect holds.
	Restores bool `json:"restores,omitempty"`
	// DropsIfEmpty marks the DROP of a table that an import created. If the table has rows, IfKept runs instead.
	DropsIfEmpty bool   `json:"drops_if_empty,omitempty"`
	IfKept       []Step `json:"if_kept,omitempty"`

	// undo is the step that reverts a CREATE TABLE.
	undo     *Step
	isRename bool
}

// ListSQL returns the statements of steps.
func ListSQL(steps []Step) []string { return sqlgen.Map(steps, func(s Step) string { return s.SQL }) }

// NewRepeatableSteps returns steps for statements that are safe to repeat.
func NewRepeatableSteps(statements ...string) (steps []Step) {
	for _, sql := range statements {
		steps = append(steps, Step{SQL: sql})
	}
	return steps
}

// Effect is a statement's postcondition: Table, or the one part of it that is set, exists or is Absent.
type Effect struct {
	Table  schema.Name `json:"table"`
	Absent bool        `json:"absent,omitempty"`

	// AnyObject says that Table names another kind of object, such as a sequence.
	AnyObject bool `json:"any_object,omitempty"`

	Column         string             `json:"column,omitempty"`
	NullableColumn string             `json:"nullable_column,omitempty"`
	Key            []string           `json:"key,omitempty"`
	Index          *schema.Index      `json:"index,omitempty"`
	ForeignKey     *schema.ForeignKey `json:"foreign_key,omitempty"`
}

// Holds reports whether the catalog shows the effect.
func (e *Effect) Holds(catalog *schema.Catalog) bool {
	if e.AnyObject {
		return slices.Contains(catalog.Taken, e.Table) != e.Absent
	}
	t := catalog.Find(e.Table)
	if t == nil {
		t = resolver.TableNamed(catalog, e.Table.String()) // the server may have changed the name's letter case
	}
	exists := t != nil && e.existsIn(t)
	return exists != e.Absent
}

func (e *Effect) existsIn(t *schema.Table) bool {
	switch {
	case e.Column != "":
		return t.Has(e.Column)
	case e.NullableColumn != "":
		return t.Has(e.NullableColumn) && !t.Columns[t.Position(e.NullableColumn)].NotNull
	case e.Key != nil:
		return slices.Equal(t.Key, e.Key)
	case e.Index != nil:
		return slices.ContainsFunc(t.Indexes, func(x schema.Index) bool {
			isNamed := x.Name == e.Index.Name || x.Constraint // the catalog may hide a constraint's name
			return isNamed && x.Unique == e.Index.Unique && slices.Equal(x.Columns, e.Index.Columns)
		})
	case e.ForeignKey != nil:
		return slices.ContainsFunc(t.ForeignKeys, func(fk schema.ForeignKey) bool {
			isNamed := e.ForeignKey.Name == "" || fk.Name == e.ForeignKey.Name
			return isNamed && slices.Equal(fk.Columns, e.ForeignKey.Columns) &&
				strings.EqualFold(fk.Parent.String(), e.ForeignKey.Parent.String())
		})
	}
	return true
}

func newIndexStep(d sqlgen.Dialect, t *schema.Table, index schema.Index) Step {
	return Step{SQL: sqlgen.AddIndex(d, t, index), Effect: &Effect{Table: t.Name, Index: &index}}
}

func newForeignKeyStep(d sqlgen.Dialect, child schema.Name, fk schema.ForeignKey) Step {
	return Step{SQL: sqlgen.AddForeignKey(d, child, fk), Effect: &Effect{Table: child, ForeignKey: &fk}}
}

func newRenameStep(d sqlgen.Dialect, r sqlgen.Rename) Step {
	effect := &Effect{Table: r.Table, Column: r.To}
	if r.Column == "" {
		effect = &Effect{Table: schema.Name{Schema: r.Table.Schema, Table: r.To}}
	}
	return Step{SQL: r.SQL(d), Effect: effect, isRename: true}
}

// selectSteps returns, for each of the statements, the candidate that has it, or else a step that is safe to repeat.
func selectSteps(statements []string, candidates []Step) []Step {
	steps := NewRepeatableSteps(statements...)
	for _, candidate := range candidates {
		index := slices.Index(statements, candidate.SQL)
		if index >= 0 {
			steps[index] = candidate
		}
	}
	return steps
}

// newAlterationSteps returns the steps for an alteration's statements. An engine makes a statement
// of each change, or one atomic statement of them all, which the effect of any one change then proves.
func newAlterationSteps(d sqlgen.Dialect, a *sqlgen.Alteration, statements []string) []Step {
	if d.Traits().TransactionalDDL || len(statements) == 0 {
		return NewRepeatableSteps(statements...)
	}
	var changes []Step
	add := func(change sqlgen.Alteration, effect Effect) {
		change.Table, effect.Table = a.Table, a.Table.Name
		changes = append(changes, Step{SQL: d.Alter(&change).Statements[0], Effect: &effect})
	}
	if a.AddKey != nil {
		add(sqlgen.Alteration{AddKey: a.AddKey}, Effect{Key: a.AddKey})
	}
	if a.DropKey {
		add(sqlgen.Alteration{DropKey: true}, Effect{Absent: true, Key: a.Table.Key})
	}
	if a.DropColumns != nil {
		add(sqlgen.Alteration{DropColumns: a.DropColumns}, Effect{Absent: true, Column: a.DropColumns[0]})
	}
	for _, index := range a.DropIndexes {
		add(sqlgen.Alteration{DropIndexes: []schema.Index{index}}, Effect{Absent: true, Index: &index})
	}
	for _, c := range a.Columns {
		if a.Was(&c).NotNull && !c.NotNull {
			add(sqlgen.Alteration{Columns: []schema.Column{c}}, Effect{NullableColumn: c.Name})
		}
	}
	steps := selectSteps(statements, changes)
	isCombined := len(changes) > 0 && !slices.ContainsFunc(steps, func(s Step) bool { return s.Effect != nil })
	if isCombined {
		steps[0].Effect = changes[0].Effect
	}
	return steps
}
