package exporter

import (
	"errors"
	"slices"

	"github.com/synch4go/synch/bundle"
	"github.com/synch4go/synch/callback"
	"github.com/synch4go/synch/internal/transform"
	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

// reading is a query, and the places of the columns that it reads only to route its rows. Each is -1 if there is none.
type reading struct {
	sqlgen.Query
	keyAt                     []int
	codeAt, ownerAt, originAt int
	// printAt has the places of all the table's columns, where the newer version wins.
	printAt []int
}

// readingRows reads the whole rows that meet the conditions. Its places are those after [table.rework].
func (t *table) readingRows(conditions ...string) (*reading, error) {
	e, columns := t.run, t.columnsRead()
	r := t.reading(columns, len(t.sent.Columns)-len(columns), conditions...)
	before := slices.Clone(r.Exprs)
	err := e.Hooks.ExportSQL.Each(e.Feed, func(hook callback.ExportSQL) error { return hook(e.public, &t.Spec, &r.Query) })
	if len(r.Exprs) != len(before) || len(r.Columns) != len(before) {
		return nil, errors.New("a callback changed the number of columns in a query")
	} else if !slices.Equal(r.Exprs, before) {
		r.Table = nil
	}
	return r, err
}

// reading reads columns that include the key. Later on, the columns that follow them are moved by shift.
func (t *table) reading(columns []schema.Column, shift int, conditions ...string) *reading {
	d, source := t.run.DB.Dialect(), t.Source.Table
	read := schema.Table{Columns: slices.Clone(columns)}
	r := &reading{keyAt: read.Positions(t.Table.Key), codeAt: -1, ownerAt: -1, originAt: -1}
	for _, c := range source.Columns {
		// A rule or a callback may change the column itself, but not whose row it is.
		if c.Name == t.ownerColumn {
			r.ownerAt = len(read.Columns) + shift
		}
		if c.Name == t.ownerColumn || t.origins != nil && !read.Has(c.Name) {
			read.Columns = append(read.Columns, c)
		}
	}
	if r.Query = t.Source.Scan(d, read.Columns, conditions...); t.Source.RouteColumn() != nil {
		r.codeAt = len(read.Columns) + shift
	}
	if t.origins != nil {
		r.originAt, r.printAt = len(r.Columns), read.Positions(schema.Names(source.Columns))
		r.Query = sqlgen.Beside(d, r.Query, t.origins, schema.Names(schema.OriginColumns))
	}
	return r
}

// appendCode adds the fact of a row's code, which is in the column at a place, if any.
func appendCode(r route, b *schema.Batch, at, row int) route {
	if at < 0 {
		return r
	}
	code, isCode := b.Columns[at].AppendCode(make([]byte, 0, 64), row)
	if !isCode {
		return r.with(noCode, nil)
	}
	return r.with(hasCode, code)
}

// appendRoute appends the route of a row, whose encoded key is given.
func (t *table) appendRoute(r route, q *reading, b *schema.Batch, row int, key []byte) route {
	if r = appendCode(r, b, q.codeAt, row); t.Referenced {
		r = append(r, t.wanted.of(key)...)
	}
	if q.ownerAt >= 0 {
		if code, isCode := b.Columns[q.ownerAt].AppendCode(make([]byte, 0, 64), row); isCode {
			r = r.with(ownerCode, code)
		}
	}
	if q.originAt >= 0 {
		origin, current := b.OriginAt(q.originAt, row), byte(0)
		if origin.Site != "" && origin.Print == b.Print(q.printAt, row) {
			current = cameFrom
		}
		r = r.withOrigin(origin, current)
	}
	return r
}

// shares has the rows of one batch that each class gets.
type shares struct {
	classes []*class
	rows    map[*class]*[]int
}

func (s *shares) add(c *class, row int) {
	rows := s.rows[c]
	if rows == nil {
		if s.rows == nil {
			s.rows = map[*class]*[]int{}
		}
		rows = new([]int)
		s.rows[c], s.classes = rows, append(s.classes, c)
	}
	*rows = append(*rows, row)
}

// share queues each class's rows of a batch.
func (t *table) share(q *reading, b *schema.Batch, s *shares) error {
	first, rows := 0, 0
	for i, c := range s.classes {
		if q.originAt >= 0 {
			if err := t.shareSeen(&c.seen, b, q.keyAt, q.originAt, *s.rows[c]); err != nil {
				return err
			}
		}
		// A row may go to thousands of classes, so about a batch's worth is dealt at a time.
		if rows += len(*s.rows[c]); rows >= b.Len() || i == len(s.classes)-1 {
			if err := t.outbox.deal(b, s.classes[first:i+1], s.rows); err != nil {
				return err
			}
			first, rows = i+1, 0
		}
	}
	return t.outbox.settle(b)
}

func (t *table) auditListing(r *recipient) *bundle.Table {
	listing := &bundle.Table{Table: *t.sent, Whole: true, Timestamp: t.pipeline.Name(t.Timestamp)}
	for _, c := range t.sent.Columns {
		if slices.Contains(r.stream.Altered[t.name], c.Name) || t.isOriginsBackup && c.Name == schema.PrintColumn {
			listing.Unaudited = append(listing.Unaudited, c.Name)
		}
	}
	return listing
}

// fingerprints returns the keys of some rows, each with its row's fingerprint for a class's audit.
func (t *table) fingerprints(b *schema.Batch, rows []int, c *class) *schema.Batch {
	audited := t.auditListing(c.peers[0]).Audited()
	digester := transform.Digester{Sent: t.sent.Pick(audited), At: t.sent.Positions(audited)}
	prints := schema.NewSmallBatch(bundle.Fingerprints.Columns(t.sent))
	for _, row := range rows {
		prints.AppendRow(b, t.keyAt, row)
		prints.Columns[len(t.keyAt)].AppendWord(schema.Typed, digester.Digest(b, row))
	}
	return prints
}
