package exporter

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/synch4go/synch/internal/fingerprint"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/schema"
)

// rememberDeletes is how long tombstones are kept unless the feed says otherwise.
const rememberDeletes = 180 * 24 * time.Hour

// changes gives each peer the rows and deletes of one table that it lacks.
type changes struct {
	*table
	peers map[*recipient]*peerChanges
	// all has the peers in order, and recoded those that may have any row under other codes, or have missed any delete.
	all, recoded []*peerChanges
	reaches      reaches
	lacks        lacks
	// deleted has keys whose origins are yet to be read, and deletedAt the peers that they go to.
	deleted   *schema.Batch
	deletedAt map[string][]*peerChanges
}

func (t *table) sendChanges(ctx context.Context, survey *fingerprint.Set) error {
	e := t.run
	old, err := t.stored()
	if err != nil {
		return err
	}
	defer old.Close()
	if t.keyConverter != nil {
		converted := t.newSet()
		defer converted.Close()
		if err := t.keyConverter.convertSet(old, converted); err != nil {
			return err
		}
		old = converted
	}
	if err := t.addRepairs(ctx, survey); err != nil {
		return err
	}
	key := t.Table.Pick(t.Table.Key)
	c := &changes{table: t, peers: map[*recipient]*peerChanges{}, reaches: t.audience.reaches(),
		lacks: newLacks(key), deleted: schema.NewSmallBatch(key), deletedAt: map[string][]*peerChanges{}}
	remember := rememberDeletes
	if e.Rules.RememberDeletes != nil {
		remember = e.Rules.RememberDeletes.Duration
	}
	// With origins, [changes.concede] needs the tombstones even if no deletes are sent.
	diff := fingerprint.Diff{Generation: e.generation, Now: e.now, Tombstones: t.Deletes || t.origins != nil, Expired: e.now.Add(-remember),
		Since: math.MaxInt64, Repeated: c.repeated,
		Changed: func(present *fingerprint.Entry, gone []fingerprint.Entry) error { return c.changed(ctx, present, gone) }}
	for _, r := range t.listRecipients() {
		diff.Since = min(diff.Since, c.addPeer(r))
	}
	next := t.newSet()
	defer next.Close()
	outcome, err := diff.Run(old, survey, next)
	if err == nil {
		err = c.flush(ctx, next)
	}
	if err != nil {
		return err
	}
	if outcome.Unstamped > 0 {
		e.notes = append(e.notes, report.New(report.StampsMissed, "table", t.name, "count", report.Number(outcome.Unstamped)))
	}
	t.state.Horizon = max(t.state.Horizon, outcome.Horizon)
	if !outcome.Differs && t.keyConverter == nil {
		return nil
	}
	return t.keep(next)
}

func (t *table) addRepairs(ctx context.Context, survey *fingerprint.Set) error {
	var entries fingerprint.Entries
	count := 0
	err := t.run.State.Repairs(ctx, t.run.Feed, t.repairsName, func(key []byte) error {
		entries.Add(&fingerprint.Entry{State: fingerprint.Touched, Key: key})
		if count++; count%schema.BatchRows == 0 {
			return survey.Take(&entries)
		}
		return nil
	})
	if err != nil || count == 0 {
		return err
	}
	return survey.Take(&entries)
}

func (c *changes) repeated(key []byte) error {
	b := schema.NewBatch(c.Table.Pick(c.Table.Key))
	defer b.Release()
	if err := b.AppendKey(key); err != nil {
		return err
	}
	c.faults.Add(report.New(report.RepeatedKey, "table", c.name, "key", b.Describe(c.Table.Key, schema.Sequence(len(c.keyAt)), 0)))
	return nil
}

func (c *changes) changed(ctx context.Context, present *fingerprint.Entry, gone []fingerprint.Entry) error {
	if len(c.faults) > 0 {
		return nil
	}
	if err := c.depart(ctx, present, gone); err != nil || present == nil {
		return err
	}
	lacking := c.reaches.of(present.Route).classes
	if has := func(to *class) bool { return to.whole || present.Changed <= to.since }; slices.ContainsFunc(lacking, has) {
		c.lacks.size += 8 * len(lacking)
		lacking = slices.DeleteFunc(slices.Clone(lacking), has)
	}
	if len(lacking) == 0 {
		return nil
	}
	if c.Table.NoRollback && !c.isReadOnce() {
		c.lacks.addExpected(present)
	}
	if err := c.lacks.add(present.Key, lacking); err != nil || c.lacks.size < maxLacks {
		return err
	}
	return c.fetch(ctx)
}

func (c *changes) flush(ctx context.Context, next *fingerprint.Set) error {
	if len(c.faults) > 0 {
		return c.faults
	}
	if err := c.fetch(ctx); err != nil {
		return err
	}
	if err := c.flushDeleted(ctx); err != nil {
		return err
	}
	if err := c.outbox.flush(); err != nil {
		return err
	}
	return cmp.Or(c.guard(next), c.faults.Err())
}
