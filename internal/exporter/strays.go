package exporter

import (
	"context"
	"slices"
	"strings"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

// mayStray reports whether a child can go to a peer that its parent does not go to.
func (l link) mayStray() bool {
	child, parent := l.child.Source, l.parent.Source
	follows := child.Parent == parent && child.Route == "" && slices.Equal(child.Link.Columns, l.Columns)
	// Where departed rows are kept, the peer may well have a parent that is no longer selected.
	return !follows && l.parent.Deletes && (parent.Where != "" || parent.Route != "" || parent.Parent != nil)
}

// findStrays refuses the rows that a peer could not take, because it does not get the rows that they refer to.
func (e *export) findStrays(ctx context.Context, links []link) error {
	var faults report.Faults
	for _, l := range links {
		if l.mayStray() && !faults.Full() {
			if err := e.checkLink(ctx, l, &faults); err != nil {
				return l.child.Explain(e.Feed, err)
			}
		}
	}
	return faults.Err()
}

func (e *export) checkLink(ctx context.Context, l link, faults *report.Faults) error {
	child := sqlgen.End{Selection: l.child.Source, Read: l.child.Table.Key}
	parent := sqlgen.End{Selection: l.parent.Source, Read: l.ParentColumns[:1]}
	keyAt, codeAt, parentAt, parentCodeAt := schema.Sequence(len(child.Read)), -1, child.Width(), -1
	if child.RouteColumn() != nil {
		codeAt = len(keyAt)
	}
	if parent.RouteColumn() != nil {
		parentCodeAt = parentAt + 1
	}
	lacking := map[string]string{}
	var routes route
	return engine.Rows(ctx, e.DB, sqlgen.Strays(e.DB.Dialect(), child, parent, l.ForeignKey), func(b *schema.Batch, row int) error {
		if routes = appendCode(routes[:0], b, codeAt, row); l.child.Referenced {
			routes = append(routes, l.child.wanted.of(b.Encode(nil, keyAt, row))...)
		}
		// The mark keeps apart pairs of routes that join to the same bytes.
		split := len(routes)
		if routes = appendCode(append(routes, 0), b, parentCodeAt, row); b.Columns[parentAt].Marks[row] == schema.Null {
			routes = routes.with(unwanted, nil)
		}
		peer, known := lacking[string(routes)]
		if !known {
			if peer = e.peerLacking(routes[:split], routes[split+1:]); len(lacking) < 1<<16 {
				lacking[string(routes)] = peer
			}
		}
		if peer != "" && !faults.Full() {
			faults.Add(report.New(report.ParentNotSent, "table", l.child.name, "key", b.Describe(child.Read, keyAt, row),
				"peer", peer, "parent", l.parent.name, "column", strings.Join(l.Columns, ", ")))
		}
		return nil
	})
}

// peerLacking names a peer that gets the child and not the parent, if there is one.
func (e *export) peerLacking(child, parent route) string {
	for _, r := range e.recipients {
		if child.selects(r.peer.Codes) && !parent.selects(r.peer.Codes) {
			return r.peer.Site
		}
	}
	return ""
}
