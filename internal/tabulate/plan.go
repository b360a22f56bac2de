package tabulate

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/internal/formula"
	"github.com/synch4go/synch/internal/transform"
	"github.com/synch4go/synch/picker"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/resolver"
	"github.com/synch4go/synch/rules"
	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

// Plan says how records become rows. Any number of goroutines may use it.
type Plan struct {
	layout picker.Layout
	// dialect is nil if the tables are not in a database.
	dialect engine.Dialect
	tables  []*tablePlan
	zone    *time.Location
	// given is what the settings say of the spelling, shown what values have shown, and assumed what others were read by.
	given          habits
	shown, assumed atomic.Uint32
}

type tablePlan struct {
	*Table
	from []string
	// in has the columns as the fields are read, and final as the rows come out. Those that only expressions read end in.
	in, final []schema.Column
	// fitted has the final columns with the types that the database takes.
	fitted   []schema.Column
	pipeline *transform.Pipeline
	key      []string
	keyAt    []int
	// parentAt has the places that take the key of the record's first row.
	parentAt []int
	outer    []outerField
	// defaults has what a column gets from a record without its field.
	defaults []schema.Value

	matcher
}

// outerField fills a column with the value at a path from the record's root, or else with the number of an element on the way to the row.
type outerField struct {
	at, step int
	path     []string
}

// NewPlan plans for tables that have been surveyed, and have their definitions. Filled has the columns that earlier readings filled.
func NewPlan(layout picker.Layout, tables []*Table, spelling rules.Spelling, dialect engine.Dialect, filled map[string][]string) (*Plan, error) {
	p := &Plan{layout: layout, dialect: dialect,
		given: map[string]habits{"dmy": dayFirst, "mdy": monthFirst}[spelling.DateOrder] | map[string]habits{".": point, ",": comma}[spelling.Decimal]}
	if spelling.TimeZone != "" {
		var err error
		if p.zone, err = time.LoadLocation(spelling.TimeZone); err != nil {
			return nil, report.New(report.BadSetting, "setting", tables[0].Section+".time_zone", "detail", `it must name a zone, such as "UTC" or "Asia/Shanghai"`)
		}
	}
	for _, table := range tables {
		if table.From != "" && layout.Fields != nil {
			return nil, report.New(report.BadSetting, "setting", table.Section+".from", "detail", "the records of this source have no parts")
		}
		b := &builder{tablePlan: &tablePlan{Table: table, from: split(table.From)}, plan: p}
		for _, step := range []func(){b.chooseColumns, b.compile, func() { b.prepareMatching(tables, filled[table.Name]) }, b.chooseKey} {
			if step(); len(b.faults) > 0 {
				return nil, b.faults
			}
		}
		p.tables = append(p.tables, b.tablePlan)
	}
	return p, nil
}

type builder struct {
	*tablePlan
	plan *Plan
	// read has the names that expressions read.
	read   []string
	faults report.Faults
}

func (b *builder) refuse(setting, detail string) {
	b.faults.Add(report.New(report.BadSetting, "setting", b.Section+"."+setting, "detail", detail))
}

// spell gives the names that a setting lists the table's own spelling.
func (b *builder) spell(t *schema.Table, setting string, names []string) (spelled []string) {
	for _, name := range names {
		if at, fault := resolver.ColumnNamed(t, b.Section+"."+setting, name); fault != nil {
			b.faults.Add(fault)
		} else {
			spelled = append(spelled, t.Columns[at].Name)
		}
	}
	return spelled
}

func hasKey[V any](settings map[string]V, name string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(settings)), func(key string) bool { return strings.EqualFold(key, name) })
}

func (b *builder) typeGiven(name string) (t schema.Type, given bool) {
	for key, spelling := range b.Types {
		if strings.EqualFold(key, name) {
			if t, given = schema.ParseType(spelling); !given {
				b.refuse("types."+key, "a type is one of "+schema.TypeNames)
			}
		}
	}
	return t, given
}

// chooseColumns takes the columns that the source may fill, each with the type that its field is read as.
func (b *builder) chooseColumns() {
	def, stamp := b.Definition, &b.Stamp
	for setting, list := range b.Lists() {
		*list = b.spell(def, setting, *list)
	}
	own := b.spell(def, "keep", b.Keep)
	for _, name := range []*string{&stamp.CreatedAt, &stamp.CreatedBy, &stamp.UpdatedAt, &stamp.UpdatedBy} {
		if *name != "" {
			*name = strings.Join(b.spell(def, "stamp", []string{*name}), "")
			own = append(own, *name)
		}
	}
	for _, c := range def.Columns {
		if c.Generated || slices.Contains(own, c.Name) {
			continue
		}
		t := c.Type
		if b.plan.dialect != nil { // in a feed, it is the source's word on a type that has no other name
			t.Native = schema.Native{}
		}
		switch {
		case hasKey(b.Map, c.Name) || hasKey(b.Mask, c.Name) || b.plan.dialect != nil && t.IsText() && t.Kind != schema.JSON:
			t = schema.Type{Kind: schema.Text}
		case !hasKey(b.Compute, c.Name) && !slices.Contains(b.Round, c.Name):
		case t.IsNumber():
			t = schema.Type{Kind: schema.Decimal}
		case t.Kind == schema.Date && slices.Contains(b.Round, c.Name):
			t = schema.Type{Kind: schema.Timestamp, Scale: 9}
		case t.Kind == schema.Time || t.Kind == schema.Timestamp || t.Kind == schema.Instant:
			t.Scale = 9
		}
		if given, ok := b.typeGiven(c.Name); ok {
			t = given
		}
		b.in = append(b.in, schema.Column{Name: c.Name, Type: t, NotNull: c.NotNull, Default: c.Default})
	}
}

// compile makes the row rules. A name in an expression that is no column is a field.
func (b *builder) compile() {
	shape := transform.Shape{Table: &schema.Table{Name: b.Definition.Name, Columns: b.in}}
	for _, source := range slices.Concat(b.Validate, slices.Collect(maps.Values(b.Compute))) {
		b.read = append(b.read, formula.Names(source)...)
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(b.read))) {
		if at, _ := resolver.ColumnNamed(shape.Table, "", name); at < 0 {
			t, _ := b.typeGiven(name)
			t.Kind = cmp.Or(t.Kind, schema.Text)
			shape.Hidden = append(shape.Hidden, schema.Column{Name: name, Type: t})
		}
	}
	// Here, types says how fields are read. It is left to type the columns that are added.
	r := b.Transform
	r.Types = maps.Clone(r.Types)
	maps.DeleteFunc(r.Types, func(name, _ string) bool { return !hasKey(r.Compute, name) && !hasKey(r.Constant, name) })
	b.spell(&schema.Table{Name: shape.Table.Name, Columns: slices.Concat(b.in, shape.Hidden)}, "types",
		slices.DeleteFunc(slices.Sorted(maps.Keys(b.Types)), func(name string) bool { return hasKey(r.Types, name) }))
	if b.plan.dialect != nil {
		b.spell(shape.Table, "compute", slices.Sorted(maps.Keys(r.Compute)))
		b.spell(shape.Table, "constant", slices.Sorted(maps.Keys(r.Constant)))
	}
	var err error
	b.pipeline, err = transform.NewPipeline(b.Section, r, shape)
	b.faults.Add(report.FaultsOf(err)...)
	if b.final = slices.Clone(b.pipeline.Table(shape.Table).Columns); b.pipeline != nil {
		b.in = b.pipeline.In
	}
	b.written = len(shape.Table.Columns)
	for _, c := range b.in {
		var value schema.Value
		if c.Default != nil && !c.Default.Now {
			value, _ = c.Type.Parse([]byte(c.Default.Value))
		}
		b.defaults = append(b.defaults, value)
	}
}

// link finds the columns that take the key of the record's first row.
func (b *builder) link(in *schema.Table) {
	main := b.plan.tables[0]
	for _, fk := range b.Definition.ForeignKeys {
		if b.Parent == nil && fk.Parent == main.Definition.Name && len(fk.Columns) == len(main.key) && schema.Subset(main.key, fk.ParentColumns) {
			b.Parent = sqlgen.Map(main.key, func(name string) string { return fk.Columns[slices.Index(fk.ParentColumns, name)] })
		}
	}
	if b.Parent = b.spell(in, "parent", b.Parent); len(b.Parent) != len(main.key) {
		b.refuse("parent", "it must name the columns that take the key of "+main.Name+", "+strings.Join(main.key, ", "))
	}
	b.parentAt = in.Positions(b.Parent)
}

// chooseKey takes the key that is set, or the first of the table's own that the source fills.
func (b *builder) chooseKey() {
	out := &schema.Table{Name: b.Definition.Name, Columns: b.final}
	var filled []string
	for _, at := range b.filled() {
		filled = append(filled, b.final[at].Name)
	}
	candidates := [][]string{b.Definition.Key}
	for _, index := range b.Definition.Indexes {
		if index.Unique {
			candidates = append(candidates, index.Columns)
		}
	}
	if b.Key != nil {
		candidates = [][]string{b.spell(out, "key", b.Key)}
	}
	at := slices.IndexFunc(candidates, func(key []string) bool { return len(key) > 0 && schema.Subset(key, filled) })
	// With no record at all, there is nothing to tell the fields by.
	if at < 0 && len(b.Found) == 0 && len(candidates[0]) > 0 && out.Has(candidates[0]...) {
		at = 0
	}
	if at < 0 {
		b.faults.Add(report.New(report.SourceKey, "table", b.Name, "setting", b.Section, "key", strings.Join(candidates[0], ", "), "fields", strings.Join(schema.Names(b.Found[:min(len(b.Found), 40)]), ", ")))
		return
	}
	b.key, b.keyAt = candidates[at], out.Positions(candidates[at])
	for _, at := range b.keyAt {
		b.fills[at].Store(true)
	}
	if fitter := b.plan.fitter(b.tablePlan); fitter != nil {
		b.fitted = fitter.Columns()
	} else {
		b.fitted = b.final
	}
}

// fitter fits rows to the table in the database, if there is one. A column that no field has filled so far may stay NULL.
func (p *Plan) fitter(t *tablePlan) *transform.Fitter {
	if p.dialect == nil {
		return nil
	}
	target := *t.Definition
	target.Columns = slices.Clone(target.Columns)
	for at, c := range t.final {
		if !t.fills[at].Load() {
			target.Columns[target.Position(c.Name)].NotNull = false
		}
	}
	return transform.NewFitter(p.dialect, transform.Layout{Incoming: t.final, From: schema.Sequence(len(t.final)), To: schema.Names(t.final), Target: &target, Key: t.key}, t.Mending)
}

// Notes tells of the fields that fill no column, and of those that were asked for and never came.
func (p *Plan) Notes() (notes report.Faults) {
	for _, t := range p.tables {
		notes.Append(t.notes()...)
	}
	return notes
}

// Zone returns the source's time zone, or nil.
func (p *Plan) Zone() *time.Location { return p.zone }

// Parent returns the columns of a further table that hold the key of the first.
func (p *Plan) Parent(table int) []string { return p.tables[table].Parent }

// placed says in a fault where its record is.
func (p *Plan) placed(fault *report.Fault, record picker.Record) *report.Fault {
	if record.Page > 0 {
		fault = fault.With("page", report.Number(record.Page))
	}
	return fault.With("at"+p.layout.Unit, report.Number(record.Number))
}
