package transform

import (
	"maps"
	"slices"

	"github.com/synch4go/synch/internal/formula"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/resolver"
	"github.com/synch4go/synch/rules"
	"github.com/synch4go/synch/schema"
)

// Pipeline applies the row rules of one table. Any number of goroutines may use it.
type Pipeline struct {
	// In has the table's columns, and then the hidden ones that expressions read.
	In []schema.Column
	// Out is the table as it comes out: its columns in their places, and then the added ones.
	Out *schema.Table

	table   *schema.Table
	checks  []check
	changes []change
}

type check struct {
	source string
	*formula.Formula
}

// change fills the column at a place in Out.
type change struct {
	at      int
	setting string
	// start returns the function that gives each row's value, for one batch.
	start func() cell
}

// Shape is a table whose rows a pipeline takes.
type Shape struct {
	Table *schema.Table
	// Hidden has columns that expressions may read, and that do not come out.
	Hidden []schema.Column
	// Timestamp names the column, besides the key, whose values must stay as they are.
	Timestamp string
}

type builder struct {
	*Pipeline
	Shape
	rules.Transform
	section string
	types   map[int]schema.Type
	faults  report.Faults
}

// NewPipeline compiles rules, which stand in a section of synch.toml. It returns nil for none.
func NewPipeline(section string, r rules.Transform, shape Shape) (*Pipeline, error) {
	if r.IsZero() {
		return nil, nil
	}
	out := *shape.Table
	out.Columns = slices.Clone(out.Columns)
	b := &builder{Pipeline: &Pipeline{In: slices.Clone(out.Columns), Out: &out, table: shape.Table},
		Shape: shape, Transform: r, section: section, types: map[int]schema.Type{}}
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(r.Constant)), slices.Sorted(maps.Keys(r.Compute))) {
		if at, _ := resolver.ColumnNamed(b.Out, "", name); at < 0 {
			b.Out.Columns = append(b.Out.Columns, schema.Column{Name: name})
		}
	}
	each(b, "types", r.Types, func(setting string, at int, name string) {
		t, known := schema.ParseType(name)
		if b.types[at] = t; !known {
			b.refuse(setting, "a type is one of "+schema.TypeNames)
		}
	})
	for _, source := range r.Validate {
		if f := b.compile(section+".validate", source); f != nil {
			b.checks = append(b.checks, check{source, f})
		}
	}
	each(b, "constant", r.Constant, b.constant)
	each(b, "compute", r.Compute, b.compute)
	each(b, "map", r.Map, b.replace)
	each(b, "mask", r.Mask, b.mask)
	each(b, "types", r.Types, func(setting string, at int, _ string) {
		if !b.changed(at) && at < len(b.table.Columns) {
			b.replace(setting, at, nil)
		}
	})
	b.loosen()
	b.rename()
	return b.Pipeline, b.faults.Err()
}

// each visits the entries of a setting, each with the place of its column.
func each[V any](b *builder, setting string, entries map[string]V, visit func(setting string, at int, value V)) {
	setting = b.section + "." + setting
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		if at, fault := resolver.ColumnNamed(b.Out, setting, name); fault != nil {
			b.faults.Add(fault)
		} else {
			visit(setting+"."+name, at, entries[name])
		}
	}
}

func (b *builder) refuse(setting, detail string) {
	b.faults.Add(report.New(report.BadSetting, "setting", setting, "detail", detail))
}

func (b *builder) compile(setting, source string) *formula.Formula {
	f, err := formula.Compile(source, func(name string) (int, schema.Type, error) {
		all := &schema.Table{Name: b.table.Name, Columns: slices.Concat(b.table.Columns, b.Hidden)}
		at, fault := resolver.ColumnNamed(all, setting, name)
		if fault != nil {
			return 0, schema.Type{}, fault
		}
		c := all.Columns[at]
		if at = slices.Index(schema.Names(b.In), c.Name); at < 0 {
			at, b.In = len(b.In), append(b.In, c)
		}
		return at, c.Type, nil
	})
	if report.ClassOf(err) == report.Usage {
		b.faults.Add(report.FaultsOf(err)...)
	} else if err != nil {
		b.refuse(setting, err.Error())
	}
	return f
}

func (p *Pipeline) changed(at int) bool {
	return slices.ContainsFunc(p.changes, func(c change) bool { return c.at == at })
}

// change gives a column its type and its values. Only types can overrule the proposed type.
func (b *builder) change(setting string, at int, proposed schema.Type, start func(to *schema.Type) cell) *schema.Type {
	c := &b.Out.Columns[at]
	if b.changed(at) {
		b.refuse(setting, "a column has only one of constant, compute, map and mask")
	} else if slices.Contains(b.table.Key, c.Name) || c.Name == b.Timestamp {
		b.refuse(setting, "the values of the key and the timestamp must stay as they are; they can only be renamed")
	}
	to, given := b.types[at]
	if !given {
		to = proposed
	}
	// With its native name, the receiver would take it for a type that needs no check.
	if to.Native = (schema.Native{}); to.Kind == schema.Other {
		to = schema.Type{Kind: schema.Text}
	}
	*c = schema.Column{Name: c.Name, Type: to, NotNull: c.NotNull, Comment: c.Comment, Was: c.Was}
	b.changes = append(b.changes, change{at, setting, func() cell { return start(&to) }})
	return &to
}

// loosen takes away the constraints that changed values need no longer meet.
func (b *builder) loosen() {
	touches := func(columns []string) bool { return slices.ContainsFunc(b.Out.Positions(columns), b.changed) }
	b.Out.ForeignKeys = slices.DeleteFunc(slices.Clone(b.Out.ForeignKeys), func(fk schema.ForeignKey) bool { return touches(fk.Columns) })
	b.Out.Indexes = slices.Clone(b.Out.Indexes)
	for i, index := range b.Out.Indexes {
		b.Out.Indexes[i].Unique = index.Unique && !touches(index.Columns)
	}
}

func (b *builder) rename() {
	columns := slices.Clone(b.Out.Columns)
	each(b, "rename", b.Rename, func(_ string, at int, name string) { columns[at].Name = name })
	before := *b.Out
	renamed := func(names []string) []string { return schema.Names(pick(columns, before.Positions(names))) }
	b.Out.Columns, b.Out.Key = columns, renamed(before.Key)
	for i, c := range columns {
		if c.Name == "" || b.Out.Position(c.Name) != i {
			b.refuse(b.section+".rename", "it leaves a column without a name, or two called "+c.Name)
		}
	}
	for i, index := range b.Out.Indexes {
		b.Out.Indexes[i].Columns, b.Out.Indexes[i].Descending = renamed(index.Columns), renamed(index.Descending)
	}
	for i, fk := range b.Out.ForeignKeys {
		b.Out.ForeignKeys[i].Columns = renamed(fk.Columns)
	}
}

func pick(columns []schema.Column, places []int) (picked []schema.Column) {
	for _, at := range places {
		picked = append(picked, columns[at])
	}
	return picked
}

// Table returns t as it comes out of its pipeline, which may be nil.
func (p *Pipeline) Table(t *schema.Table) *schema.Table {
	if p == nil {
		return t
	}
	return p.Out
}

// Name returns the name under which a column comes out. The pipeline may be nil.
func (p *Pipeline) Name(column string) string {
	if p == nil || !p.table.Has(column) {
		return column
	}
	return p.Out.Columns[p.table.Position(column)].Name
}

// Changes reports whether a column that comes in comes out with other values. The pipeline may be nil.
func (p *Pipeline) Changes(column string) bool {
	return p != nil && p.changed(p.table.Position(column))
}

// Relink makes the foreign keys of tables follow the renames in their parents' pipelines, and drops those to changed columns.
func Relink(t *schema.Table, pipelineOf func(parent schema.Name) *Pipeline) *schema.Table {
	relinked := *t
	relinked.ForeignKeys = nil
	for _, fk := range t.ForeignKeys {
		parent := pipelineOf(fk.Parent)
		if slices.ContainsFunc(fk.ParentColumns, parent.Changes) {
			continue
		}
		fk.ParentColumns = slices.Clone(fk.ParentColumns)
		for i, name := range fk.ParentColumns {
			fk.ParentColumns[i] = parent.Name(name)
		}
		relinked.ForeignKeys = append(relinked.ForeignKeys, fk)
	}
	return &relinked
}
