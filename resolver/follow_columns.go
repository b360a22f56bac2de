package resolver

import (
	"reflect"
	"slices"

	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/schema"
)

// columnRef is one column in the plan's catalog.
type columnRef struct {
	table *schema.Table
	name  string
}

func columnOf(t *schema.Table, name string) *schema.Column {
	if place, _ := match(name, schema.Names(t.Columns)); place >= 0 {
		return &t.Columns[place]
	}
	return nil
}

// followDrops looks at the columns that the sender no longer sends.
func (f *follower) followDrops() {
	t := f.Target
	for _, c := range f.old.Columns {
		own := columnOf(t, c.Name)
		if own == nil || columnOf(f.Source, c.Name) != nil {
			continue
		}
		detail := "column " + c.Name + " is gone"
		if !own.NotNull || own.HasDefault || own.Identity || own.Generated || slices.Contains(f.Rules.Keep, own.Name) {
			f.leave(detail)
		} else if f.allowed(obstacle{detail: detail + ", and needs a value here"}) {
			f.dropColumn(own.Name)
			continue
		}
		f.next.Columns = append(f.next.Columns, c)
	}
}

// dropColumn also drops the table's indexes and foreign keys that have the column.
func (f *follower) dropColumn(name string) {
	t, a := f.Target, f.alter(f.Target)
	a.DropColumns = append(a.DropColumns, f.actualNames(t, name)...)
	if f.LateKey != nil && slices.Contains(f.LateKey.Dropped, name) {
		f.LateKey.LosesColumn = true
	}
	for i := range a.Table.Indexes {
		if slices.Contains(t.Indexes[i].Columns, name) {
			f.dropIndex(i)
		}
	}
	for i, fk := range t.ForeignKeys {
		if r := (reference{t, i}); slices.Contains(fk.Columns, name) && !f.unlinked[r] {
			f.unlink(r)
		}
	}
}

// written visits the columns that the import writes: as the sender had them, as it has them, and as they are here.
func (f *follower) written(visit func(old, sent, own *schema.Column)) {
	for i, name := range f.To {
		sent, place := &f.Source.Columns[f.From[i]], f.Target.Position(name)
		if place < 0 {
			continue
		}
		own := &f.Target.Columns[place]
		if old := columnOf(f.old, sent.Name); old != nil {
			visit(old, sent, own)
		} else if f.known.Created {
			visit(new(*own), sent, own) // a run that failed may have added it
		}
	}
}

// stored returns the type that one of the sender's columns would be created with.
func (f *follower) stored(t *schema.Table, c schema.Column) *schema.Type {
	if f.lacksType(&c.Type) {
		c.Type = schema.Type{Kind: schema.Text}
	}
	return new(f.dialect.Stored(t, &c))
}

func (f *follower) ownType(c *schema.Column) *schema.Type {
	return new(f.dialect.Stored(&schema.Table{}, c))
}

// proposeTypes finds the types that the columns should have.
func (f *follower) proposeTypes() {
	f.written(func(old, sent, own *schema.Column) {
		if reflect.DeepEqual(old.Type, sent.Type) {
			return
		}
		detail := retyped(sent)
		before, after, has := f.stored(f.old, *old), f.stored(f.Source, *sent), f.ownType(own)
		if has.Labels != nil && after.Labels != nil && has.Kind == after.Kind {
			f.proposeLabels(old, sent, own)
			return
		}
		wide, isWider := has.Join(after)
		switch {
		case has.Holds(after):
			if !sent.Type.Holds(&old.Type) {
				f.leave(detail)
			}
		// The receiver has chosen a narrower type, or has one that takes any value.
		case !has.Holds(before), has.Kind == schema.Text && has.Length == 0 && has.Labels == nil && !has.Padded && after.Kind != schema.Binary:
			f.leave(detail)
		case isWider:
			wide = f.dialect.Widened(*has, f.dialect.Stored(f.Source, &schema.Column{Name: sent.Name, Type: wide}))
			if wide.Holds(has) && !has.Holds(&wide) {
				f.proposed[columnRef{f.Target, own.Name}] = wide
			} else {
				f.leave(detail)
			}
		case f.AllowChange:
			f.proposed[columnRef{f.Target, own.Name}] = *after
		default:
			f.allowed(obstacle{column: own.Name, detail: detail, shows: []report.Code{"value.", report.RowRejected}})
			columnOf(f.next, sent.Name).Type = old.Type
		}
	})
}

func retyped(sent *schema.Column) string {
	if sent.Type.Labels != nil {
		return "column " + sent.Name + " now allows " + listed(sent.Type.Labels)
	}
	return "column " + sent.Name + " is now " + sent.Type.String()
}

// proposeLabels adds the labels that are new at the sender, each before the one that follows it there.
func (f *follower) proposeLabels(old, sent, own *schema.Column) {
	wide := own.Type
	wide.Labels = slices.Clone(wide.Labels)
	at := len(wide.Labels)
	for _, label := range slices.Backward(sent.Type.Labels) {
		if place := slices.Index(wide.Labels, label); place >= 0 {
			at = place
		} else if !slices.Contains(old.Type.Labels, label) {
			wide.Labels = slices.Insert(wide.Labels, at, label)
		}
	}
	if len(wide.Labels) > len(own.Type.Labels) {
		f.proposed[columnRef{f.Target, own.Name}] = wide
	} else {
		f.leave(retyped(sent))
	}
}

// tied returns the foreign keys that join a column to others, directly or not, where their types must
// be alike. It fails if one of those columns is to have another type than this one. Lengths may differ.
func (p *planner) tied(start columnRef) (links []reference, ok bool) {
	want, columns := p.proposed[start], []columnRef{start}
	for i := 0; i < len(columns) && p.traits.RefersAlike; i++ {
		for _, child := range p.Catalog.Tables {
			for place, fk := range child.ForeignKeys {
				r := reference{child, place}
				for k := 0; k < len(fk.Columns) && !p.unlinked[r]; k++ {
					ends := []columnRef{{child, fk.Columns[k]}, {p.Catalog.Find(fk.Parent), fk.ParentColumns[k]}}
					if !slices.Contains(ends, columns[i]) || slices.Contains(links, r) {
						continue
					}
					if links = append(links, r); want.Length == 0 {
						columns = append(columns, ends...)
					}
				}
			}
		}
	}
	return links, !slices.ContainsFunc(columns[1:], func(c columnRef) bool { return !want.Identical(new(p.proposed[c])) })
}

// followColumns changes the types, the NOT NULLs and the comments.
func (f *follower) followColumns() {
	t := f.Target
	f.written(func(old, sent, own *schema.Column) {
		was := *own
		f.retype(old, sent, own)
		required, requires := old.NotNull || slices.Contains(f.old.Key, old.Name), sent.NotNull || slices.Contains(f.Source.Key, sent.Name)
		if required && !requires && own.NotNull && !own.Identity && !slices.Contains(t.Key, own.Name) {
			own.NotNull = false
			f.followed(t.Name, "column "+own.Name+" may be NULL")
		} else if requires && !required && !own.NotNull {
			f.leave("column " + own.Name + " is now NOT NULL")
		}
		if sent.Comment != old.Comment && (own.Comment == "" || own.Comment == old.Comment) {
			own.Comment = sent.Comment
		}
		if !reflect.DeepEqual(*own, was) {
			f.alterColumn(t, *own)
		}
	})
}

func (f *follower) retype(old, sent, own *schema.Column) {
	ref := columnRef{f.Target, own.Name}
	wide, isProposed := f.proposed[ref]
	if !isProposed {
		return
	}
	links, alike := f.tied(ref)
	// More labels for a type of its own do not change the column.
	if (own.Pinned || !schema.Subset(own.Views, f.SetAside)) && wide.Labels == nil || !alike {
		f.leave(retyped(sent) + ", but a view, a domain or a foreign key here needs its type")
		columnOf(f.next, sent.Name).Type = old.Type
		return
	}
	for _, r := range links {
		f.suspend(r)
	}
	own.Type = wide
	f.followed(f.Target.Name, retyped(sent))
	if origins, _ := f.index.find(f.Target.Name.Origins().String()); origins != nil && slices.Contains(origins.Key, own.Name) {
		c := *columnOf(origins, own.Name)
		c.Type = wide
		f.alterColumn(origins, c)
	}
}

func (p *planner) alterColumn(t *schema.Table, c schema.Column) {
	c.Name = p.actualNames(t, c.Name)[0]
	a := p.alter(t)
	a.Columns = append(a.Columns, c)
}
