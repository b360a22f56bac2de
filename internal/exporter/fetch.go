package exporter

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

// maxLacks limits the bytes that [lacks] holds.
const maxLacks = 32 << 20

// lacks has the keys of the rows to read again, and the classes that lack each.
type lacks struct {
	keys    *schema.Batch
	classes map[string][]*class
	// expected has the rows as the scan saw them, for a table that the snapshot does not cover.
	expected map[string]scannedRow
	size     int
}

func newLacks(key []schema.Column) lacks {
	return lacks{keys: schema.NewSmallBatch(key), classes: map[string][]*class{}, expected: map[string]scannedRow{}}
}

func (l *lacks) add(key []byte, classes []*class) error {
	const overhead = 64
	l.classes[string(key)], l.size = classes, l.size+2*len(key)+overhead
	return l.keys.AppendKey(key)
}

// enough reports whether a list of keys is as long as the servers let one statement be.
func (c *changes) enough(keys *schema.Batch) bool {
	return keys.Len() >= c.run.DB.Dialect().Traits().MaxKeys || keys.Size() >= 1<<20
}

// fetch gives the peers the rows that they lack: from the pile, and those that are not there from the database.
func (c *changes) fetch(ctx context.Context) (err error) {
	if c.pile != nil && len(c.lacks.classes) > 0 {
		err = schema.Each(c.pile.Stream(), func(b *schema.Batch) error { return c.supply(c.piledReading, b) })
	}
	if err == nil && !c.isReadOnce() && len(c.lacks.classes) > 0 {
		err = c.fetchByKey(ctx)
	}
	missing := len(c.lacks.classes)
	if err == nil && missing > 0 && c.isVolatile() {
		return c.requestSingleRead()
	} else if err == nil && missing > 0 {
		return fmt.Errorf("%d changed rows of %s were not found again by their keys", missing, c.name)
	}
	c.lacks = newLacks(c.Table.Pick(c.Table.Key))
	return err
}

// fetchByKey goes in the order of the keys, so that the source and then the receivers visit each page of an index only once.
func (c *changes) fetchByKey(ctx context.Context) error {
	all, keyAt := c.lacks.keys, schema.Sequence(len(c.keyAt))
	var key []byte
	order := slices.DeleteFunc(all.Order(), func(row int) bool {
		key = all.Encode(key[:0], keyAt, row)
		return c.lacks.classes[string(key)] == nil
	})
	for len(order) > 0 {
		keys := schema.NewSmallBatch(c.Table.Pick(c.Table.Key))
		for ; len(order) > 0 && !c.enough(keys); order = order[1:] {
			keys.AppendRow(all, keyAt, order[0])
		}
		q, err := c.readingRows(sqlgen.KeyIn(c.run.DB.Dialect(), c.Table.Key, keys))
		if err != nil {
			return err
		}
		err = schema.Each(c.run.DB.Read(ctx, q.Query), func(b *schema.Batch) error {
			if faults, err := c.rework(ctx, b); err != nil || faults != nil {
				return cmp.Or(err, faults.Err())
			}
			if !c.matchesScan(q, b) {
				return c.requestSingleRead()
			}
			return c.supply(q, b)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// supply gives each row of a batch to the peers that lack it, if any do.
func (c *changes) supply(q *reading, b *schema.Batch) error {
	var due shares
	var key []byte
	for row := range b.Len() {
		key = b.Encode(key[:0], c.keyAt, row)
		for _, to := range c.lacks.classes[string(key)] {
			due.add(to, row)
		}
		delete(c.lacks.classes, string(key))
	}
	if q.originAt >= 0 {
		c.restoreStamps(q, b)
	}
	return c.share(q, b, &due)
}
