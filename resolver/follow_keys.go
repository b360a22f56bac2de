package resolver

import (
	"cmp"
	"slices"
	"strings"

	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/schema"
)

// Link is a foreign key of a table.
type Link struct {
	Child schema.Name
	schema.ForeignKey
}

// LateKey is a new primary key with new columns, which a table can have only once its rows have their values.
type LateKey struct {
	// Dropped is the key that the table had. Former is that too, if the sender still has its columns, and finds the values.
	Dropped, Former, Added []string
	// Interim, if it has a name, is the index that serves until then.
	Interim schema.Index
	// LosesColumn says that a column of Dropped is dropped too, so that the table cannot have that key again.
	LosesColumn bool
}

// reference is one foreign key in the plan's catalog.
type reference struct {
	child *schema.Table
	place int
}

func (r reference) key() *schema.ForeignKey { return &r.child.ForeignKeys[r.place] }

// references returns the foreign keys that refer to a table, and that are to stay.
func (p *planner) references(parent schema.Name) (found []reference) {
	for _, t := range p.Catalog.Tables {
		for i, fk := range t.ForeignKeys {
			if r := (reference{t, i}); fk.Parent == parent && !p.unlinked[r] {
				found = append(found, r)
			}
		}
	}
	return found
}

func (p *planner) referencesTo(t *schema.Table, columns []string) []reference {
	return slices.DeleteFunc(p.references(t.Name), func(r reference) bool { return !sameSet(r.key().ParentColumns, columns) })
}

// unlink drops a foreign key.
func (p *planner) unlink(r reference) {
	a := p.alter(r.child)
	a.DropForeignKeys, p.unlinked[r] = append(a.DropForeignKeys, a.Table.ForeignKeys[r.place]), true
}

// suspend takes a foreign key away while what it rests on is changed.
func (p *planner) suspend(r reference) {
	if p.traits.AddsConstraints && !p.unlinked[r] {
		p.unlink(r)
		p.Links = append(p.Links, Link{r.child.Name, *r.key()})
	}
}

func refersBy(t *schema.Table, columns []string) int {
	return slices.IndexFunc(t.ForeignKeys, func(fk schema.ForeignKey) bool { return slices.Equal(fk.Columns, columns) })
}

func (f *follower) followForeignKeys() {
	for _, fk := range f.Source.ForeignKeys {
		if refersBy(f.old, fk.Columns) < 0 && refersBy(f.Target, f.here(fk.Columns...)) < 0 {
			f.leave(listed(fk.Columns) + " now refers to " + fk.Parent.String())
		}
	}
	for _, fk := range f.old.ForeignKeys {
		place := refersBy(f.Target, f.here(fk.Columns...))
		if refersBy(f.Source, fk.Columns) >= 0 || place < 0 {
			continue
		}
		if f.allowed(obstacle{detail: listed(fk.Columns) + " no longer refers to " + fk.Parent.String(), shows: []report.Code{report.NoParent}}) {
			f.unlink(reference{f.Target, place})
			continue
		}
		f.next.ForeignKeys = append(f.next.ForeignKeys, fk)
		// It also keeps the parent's rows from going.
		o := f.obstacles[len(f.obstacles)-1]
		o.table, o.shows, o.detail = f.Target.ForeignKeys[place].Parent.String(), []report.Code{report.HasChildren}, f.Source.Name.String()+" no longer refers to it"
		f.obstacles = append(f.obstacles, o)
	}
}

var clashes = []report.Code{report.NotUnique, report.ValueTaken, report.CannotSwap, report.RowRejected}

// followKey changes the primary key if it is the sender's former one, or if a run that failed has left none.
func (f *follower) followKey() {
	t, former := f.Target, f.here(f.old.Key...)
	if f.SiteColumn != "" {
		former = including(former, f.SiteColumn)
	}
	added := slices.DeleteFunc(slices.Clone(f.Key), func(name string) bool { return t.Has(name) })
	changed := !sameSet(f.old.Key, f.Source.Key) && !sameSet(t.Key, f.Key)
	if !changed || !sameSet(t.Key, former) && t.Key != nil {
		if len(added) > 0 {
			f.faults.Add(keyLacking(f.Mapping))
		} else if changed {
			f.leave("the key is now " + listed(f.Source.Key))
		}
		return
	}
	o := obstacle{detail: "the key is now " + listed(f.Source.Key)}
	// A run that failed may have added the columns, and no values.
	for _, name := range f.Source.Key {
		if place, _ := match(name, schema.Names(f.old.Columns)); place < 0 {
			added = including(added, f.TargetName(name))
		}
	}
	if len(added) == 0 {
		o.shows = clashes
	}
	if !f.allowed(o) {
		f.next.Key = f.old.Key
		return
	}
	f.dropKey()
	if f.Rekeyed = true; len(added) == 0 {
		f.alter(t).AddKey, t.Key = f.actualNames(t, f.Key...), f.Key
		return
	}
	f.LateKey = &LateKey{Dropped: former, Added: added}
	if schema.Subset(former, f.To) {
		f.LateKey.Former = former
	}
	if place := indexOn(t, schema.Index{Columns: f.Key}); place < 0 && !f.traits.TransactionalDDL {
		f.LateKey.Interim = f.named(t, schema.Index{Columns: f.Key})
	}
}

// dropKey leaves a unique index in the key's place if other tables refer to it.
func (f *follower) dropKey() {
	t := f.Target
	if t.Key == nil {
		return
	}
	if children := f.referencesTo(t, t.Key); len(children) > 0 {
		for _, r := range children {
			f.suspend(r)
		}
		if unique := (schema.Index{Columns: t.Key, Unique: true}); indexOn(t, unique) < 0 {
			f.Referred = f.named(t, unique)
			t.Indexes = append(t.Indexes, f.Referred)
		}
	}
	f.alter(t).DropKey, t.Key = true, nil
}

// keyLacking refuses a key whose columns the table lacks, and cannot be given.
func keyLacking(m *Mapping) *report.Fault {
	return report.New(report.KeyChanged, "table", m.Target.Name.String(), "key", strings.Join(m.Key, ", "), "target", cmp.Or(strings.Join(m.Target.Key, ", "), "none"))
}

// indexOn returns the place of an index that is like another, whatever its name, or -1.
func indexOn(t *schema.Table, like schema.Index) int {
	return slices.IndexFunc(t.Indexes, func(x schema.Index) bool {
		return x.Unique == like.Unique && (slices.Equal(x.Columns, like.Columns) || x.Unique && sameSet(x.Columns, like.Columns))
	})
}

// named gives a new index a name that is free.
func (p *planner) named(t *schema.Table, index schema.Index) schema.Index {
	stem := cmp.Or(index.Name, t.Name.Table+"_"+strings.Join(index.Columns, "_")+"_key")
	// Some databases keep the names of a table's indexes apart from all others.
	for _, x := range t.Indexes {
		p.names.claim(schema.Name{Schema: t.Name.Schema, Table: x.Name})
	}
	index.Name = p.names.free(t.Name.Schema, stem, "")
	return index
}

func (f *follower) followIndexes() {
	t := f.Target
	for _, x := range f.old.Indexes {
		columns := f.here(x.Columns...)
		switch place := indexOn(t, schema.Index{Columns: columns, Unique: x.Unique}); {
		case place < 0 || indexOn(f.Source, x) >= 0 || x.Unique && f.Source.IsUnique(x.Columns):
		case !x.Unique:
			f.leave("the index on " + listed(x.Columns) + " is gone")
		case len(f.referencesTo(t, columns)) == 0 && f.allowed(obstacle{detail: listed(x.Columns) + " is no longer unique", shows: clashes}):
			f.dropIndex(place)
		default:
			f.next.Indexes = append(f.next.Indexes, x)
		}
	}
	for _, x := range f.Source.Indexes {
		if indexOn(f.old, x) >= 0 {
			continue
		}
		x.Columns, x.Descending = f.here(x.Columns...), f.here(x.Descending...)
		planned := &schema.Table{Indexes: slices.Concat(t.Indexes, f.Indexes)}
		served := slices.Equal(t.Key, x.Columns) || indexOn(planned, x) >= 0 || !x.Unique && indexOn(planned, schema.Index{Columns: x.Columns, Unique: true}) >= 0
		if x.Columns != nil && !served && (!x.Unique || schema.Subset(x.Columns, f.To)) {
			f.Indexes = append(f.Indexes, f.named(t, x))
			f.followed(t.Name, "there is an index on "+listed(x.Columns))
		}
	}
}

// dropIndex leaves the index's place in the plan's catalog, with no columns.
func (f *follower) dropIndex(place int) {
	a := f.alter(f.Target)
	a.DropIndexes, f.Target.Indexes[place].Columns = append(a.DropIndexes, a.Table.Indexes[place]), []string{""}
}
