package exporter

import (
	"context"
	"slices"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

// demand is the codes whose rows refer to a row, directly or through other referenced rows.
type demand struct {
	// all says that a row which goes to everyone does.
	all   bool
	codes []string
	// parents are the referenced rows that this one refers to.
	parents []*demand
}

// demands has the rows of a referenced table that something refers to, by their encoded keys.
type demands map[string]*demand

func (all demands) at(key []byte) *demand {
	d := all[string(key)]
	if d == nil {
		d = new(demand)
		all[string(key)] = d
	}
	return d
}

// of returns the facts that say who wants a row.
func (all demands) of(key []byte) (r route) {
	switch d := all[string(key)]; {
	case d == nil || !d.all && d.codes == nil:
		return r.with(unwanted, nil)
	case !d.all:
		for _, code := range d.codes {
			r = r.with(wantedBy, []byte(code))
		}
	}
	return r
}

// spread adds a code, or for all everyone, to a row and to the rows that it leads to.
func (d *demand) spread(code string, all bool) {
	for pending := []*demand{d}; len(pending) > 0; {
		d, pending = pending[len(pending)-1], pending[:len(pending)-1]
		place, found := slices.BinarySearch(d.codes, code)
		switch {
		case d.all || found && !all:
			continue
		case all:
			d.all, d.codes = true, nil
		default:
			d.codes = slices.Insert(d.codes, place, code)
		}
		pending = append(pending, d.parents...)
	}
}

// link is a foreign key between two tables of the feed.
type link struct {
	schema.ForeignKey
	child, parent *table
}

func linksOf(tables []*table) (links []link) {
	byName := map[schema.Name]*table{}
	for _, t := range tables {
		byName[t.Source.Table.Name] = t
	}
	for _, t := range tables {
		for _, fk := range t.Table.ForeignKeys {
			if parent := byName[fk.Parent]; parent != nil && parent.picker == nil && t.picker == nil {
				links = append(links, link{fk, t, parent})
			}
		}
	}
	return links
}

// findReferenced works out who wants each row of the referenced tables. The database
// pairs the rows, since only it knows which values are equal.
func (e *export) findReferenced(ctx context.Context, links []link) error {
	// The links among referenced rows come first, so that a code spreads as soon as it is read.
	for _, among := range []bool{true, false} {
		for _, l := range links {
			if l.parent.Referenced && l.child.Referenced == among {
				if err := e.readLink(ctx, l); err != nil {
					return l.child.Explain(e.Feed, err)
				}
			}
		}
	}
	return nil
}

func (e *export) readLink(ctx context.Context, l link) error {
	child, parent := sqlgen.End{Selection: l.child.Source}, sqlgen.End{Selection: l.parent.Source, Read: l.parent.Table.Key}
	if l.child.Referenced {
		child.Read = l.child.Table.Key
	}
	q := sqlgen.Links(e.DB.Dialect(), child, parent, l.ForeignKey)
	childAt, parentAt := schema.Sequence(len(child.Read)), schema.Sequence(child.Width() + len(parent.Read))[child.Width():]
	var key, text []byte
	codes := map[string]string{} // one copy of each
	return engine.Rows(ctx, e.DB, q, func(b *schema.Batch, row int) error {
		key = b.Encode(key[:0], parentAt, row)
		wanted := l.parent.wanted.at(key)
		var isCode bool
		if l.child.Referenced {
			referrer := l.child.wanted.at(b.Encode(key[:0], childAt, row))
			referrer.parents = append(referrer.parents, wanted)
		} else if child.RouteColumn() == nil {
			wanted.spread("", true)
		} else if text, isCode = b.Columns[0].AppendCode(text[:0], row); isCode {
			if _, known := codes[string(text)]; !known {
				codes[string(text)] = string(text)
			}
			wanted.spread(codes[string(text)], false)
		}
		return nil
	})
}
