package exporter

import (
	"context"
	"slices"
	"strings"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/internal/fingerprint"
	"github.com/synch4go/synch/internal/ledger"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/resolver"
	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

// findInflows works out, for the tables that peers also write, which rows are theirs.
func (e *export) findInflows(ctx context.Context, tables []*table, catalog *schema.Catalog) error {
	if !slices.ContainsFunc(e.Peers, func(p Peer) bool { return p.Accept != nil }) {
		return nil
	}
	claims, err := ledger.Claims(ctx, e.DB, catalog)
	if err != nil {
		return err
	}
	var faults report.Faults
	for _, t := range tables {
		t.owners = map[string]own{}
		filled := map[string]bool{}
		for _, claim := range claims[t.Source.Table.Name.String()] {
			filled[claim.Sender] = true
		}
		for _, peer := range e.Peers {
			// What a site sends to itself is a backup, and has to be whole.
			if inflow, flows := resolver.InflowOf(peer.Accept, t.Source.Table, filled[peer.Site]); flows && peer.Site != e.Site {
				faults.Add(t.noteInflow(peer, inflow, catalog)...)
			}
		}
	}
	return faults.Err()
}

func (t *table) noteInflow(peer Peer, inflow resolver.Inflow, catalog *schema.Catalog) report.Faults {
	var rule own
	switch {
	case inflow.SiteColumn == "" && !inflow.Newer:
		return report.Faults{report.New(report.BothWays, "table", t.name, "peer", peer.Site, "feed", t.run.Feed)}
	case inflow.Newer && t.Timestamp == "":
		return report.Faults{report.New(report.NeedsStamp, "table", t.name, "sender", t.run.Site, "feed", t.run.Feed)}
	case inflow.Newer && (t.pipeline != nil || t.picker != nil):
		return report.Faults{report.New(report.BadSetting, "setting", t.section(), "detail", "where the newer version wins, both sites must hold the same rows, so no rule can change them")}
	case inflow.SiteColumn != "" && t.ownerColumn != "" && t.ownerColumn != inflow.SiteColumn:
		return report.Faults{report.New(report.BadSetting, "setting", "accept."+peer.Site+".table."+t.name+".site_column", "detail", "another peer has "+t.ownerColumn+" for this table")}
	case inflow.SiteColumn != "":
		t.ownerColumn, rule.Codes = inflow.SiteColumn, peer.Owns
	}
	if inflow.Newer {
		rule.Site, t.origins = peer.Site, catalog.Find(t.Source.Table.Name.Origins())
	}
	if t.origins != nil && (!schema.Subset(t.origins.Key, t.Table.Key) || !schema.Subset(t.Table.Key, t.origins.Key)) {
		return report.Faults{report.New(report.BadSetting, "setting", "feeds."+t.run.Feed+".table."+t.name+".key",
			"detail", "it must be the key that the rows are received by: "+strings.Join(t.origins.Key, ", "))}
	}
	t.owners[peer.Site] = rule
	return nil
}

// isNewerWins reports whether the table also comes from a peer of the feed, under on_conflict = "newer".
func (t *table) isNewerWins() bool {
	return slices.ContainsFunc(t.run.Peers, func(p Peer) bool { return t.owners[p.Site].Site != "" })
}

// checkTimestamps refuses the rows whose timestamps a peer could not compare with its own.
func (t *table) checkTimestamps(b *schema.Batch) (faults report.Faults) {
	stamps := &b.Columns[t.Table.Position(t.Timestamp)]
	for row := 0; row < b.Len() && !faults.Full(); row++ {
		if !stamps.IsOrderedTimestamp(row) {
			faults.Add(report.New(report.UnorderedTimestamp, "table", t.name, "column", t.Timestamp, "site", t.run.Site,
				"key", b.Describe(t.Table.Key, t.keyAt, row), "value", stamps.Type.Show(stamps.Value(row))))
		}
	}
	return faults
}

// restoreStamps gives the rows that a trigger restamped on import the stamps of their origins.
func (t *table) restoreStamps(q *reading, b *schema.Batch) {
	stamps := &b.Columns[t.Table.Position(t.Timestamp)]
	for row := range b.Len() {
		if stamp := stamps.Micros(row); b.OriginAt(q.originAt, row).Effective(stamp) != stamp {
			stamps.SetMicros(row, b.OriginAt(q.originAt, row).Stamp)
		}
	}
}

// shareSeen tells the peers which version of each row was last received here, so that they can tell an edit of theirs from a conflict.
func (t *table) shareSeen(q *queue, b *schema.Batch, keyAt []int, originAt int, rows []int) error {
	return t.outbox.fill(q, len(rows), func(seen *schema.Batch) error {
		for _, row := range rows {
			appendSeen(seen, b, keyAt, row, b.OriginAt(originAt, row))
		}
		return nil
	})
}

// concede tells a peer that its version of a row, or its delete, has replaced one that it was sent.
// The two may have crossed on the way, so that each site now has the other's, and neither would send again.
func (c *changes) concede(p *peerChanges, present *fingerprint.Entry, gone []fingerprint.Entry) error {
	if present == nil || p.own.Site == "" {
		return nil
	}
	deleter, _ := route(present.Route).fact(deletedBy)
	isPeerVersion := p.own.includes(present.Route)
	sent, bundleNumber := p.findLastSent(gone)
	isReplaced := (isPeerVersion || deleter == p.own.Site) && bundleNumber > p.base
	// A whole table lists the peer's own versions, so that --adopt prune does not take their absence for a delete.
	isWithheld := isPeerVersion && p.wantsWhole(c.table)
	if !isReplaced && !isWithheld {
		return nil
	}
	stamp := int64(schema.NoStamp)
	// If an import has inserted the row since, the sent version was deleted, and the peer must not send it back.
	if c.Deletes && isReplaced && !route(present.Route).hasEqualFact(sent, inserted) {
		stamp = schema.RetractedStamp
		if err := c.emitDelete(p, present.Key, bundleNumber); err != nil {
			return err
		}
	}
	return c.outbox.fill(&p.seen, 1, func(seen *schema.Batch) error {
		seen.Columns[len(c.keyAt)].AppendWord(schema.Typed, stamp)
		seen.Columns[len(c.keyAt)+1].AppendWord(schema.Typed, schema.SiteMark(p.own.Site))
		return seen.AppendKey(present.Key)
	})
}

// findLastSent returns the route of the last tombstone whose row the peer was sent,
// and the number of the first bundle without that row. The number is zero if the peer was sent none.
func (p *peerChanges) findLastSent(tombstones []fingerprint.Entry) (sent route, bundleNumber int64) {
	var last int64
	for i := range tombstones {
		if number := p.lastWith(&tombstones[i], tombstones[i].Changed); number > last {
			sent, last = tombstones[i].Route, number
		}
	}
	if last == 0 {
		return nil, 0
	}
	return sent, p.history.FindCarrier(last + 1)
}

func appendSeen(seen, b *schema.Batch, keyAt []int, row int, origin schema.Origin) {
	if origin.Stamp != schema.NoStamp {
		seen.AppendRow(b, keyAt, row)
		seen.Columns[len(keyAt)].AppendWord(schema.Typed, origin.Stamp)
		seen.Columns[len(keyAt)+1].AppendWord(schema.Typed, schema.SiteMark(origin.Site))
	}
}

func (t *table) readOrigins(condition string) sqlgen.Query {
	return sqlgen.Scan(t.run.DB.Dialect(), t.origins, slices.Concat(t.Table.Pick(t.Table.Key), t.origins.Pick(schema.Names(schema.OriginColumns))), condition)
}

// surveyDeleted adds the rows that were received and have gone since. No export may ever have seen them.
func (t *table) surveyDeleted(ctx context.Context, survey *fingerprint.Set) error {
	keyAt := schema.Sequence(len(t.keyAt))
	q := t.readOrigins(sqlgen.Lacks(t.run.DB.Dialect(), t.Source.Table, t.origins))
	return schema.Each(t.run.DB.Read(ctx, q), func(b *schema.Batch) error {
		var entries fingerprint.Entries
		for row := range b.Len() {
			origin, current := b.OriginAt(len(keyAt), row), byte(0)
			if origin.Print == 0 {
				current = deletedBy
			}
			entries.Add(&fingerprint.Entry{Key: b.Encode(nil, keyAt, row), Route: route{}.with(unwanted, nil).withOrigin(origin, current), Print: 1})
		}
		return survey.Take(&entries)
	})
}

// shareSeenDeparted is [table.shareSeen] for deletes, each of which goes to its own peers.
// If the row is still here and only leaves the peer, its delete overrules every older version.
func (t *table) shareSeenDeparted(ctx context.Context, keys *schema.Batch, to map[string][]*peerChanges) error {
	d, keyAt, origins := t.run.DB.Dialect(), schema.Sequence(len(t.keyAt)), map[string]schema.Origin{}
	listed := sqlgen.KeyIn(d, t.Table.Key, keys)
	originOf := func(b *schema.Batch, row int) (key string, origin schema.Origin) {
		key = string(b.Encode(nil, keyAt, row))
		if origin, known := origins[key]; known {
			return key, origin
		}
		return key, schema.NoOrigin
	}
	err := engine.Rows(ctx, t.run.DB, t.readOrigins(listed), func(b *schema.Batch, row int) error {
		origins[string(b.Encode(nil, keyAt, row))] = b.OriginAt(len(keyAt), row)
		return nil
	})
	if err != nil {
		return err
	}
	stamped := slices.Concat(t.Table.Pick(t.Table.Key), t.Table.Pick([]string{t.Timestamp}))
	err = engine.Rows(ctx, t.run.DB, sqlgen.Scan(d, t.Source.Table, stamped, listed), func(b *schema.Batch, row int) error {
		key, origin := originOf(b, row)
		origin.Stamp = max(origin.Stamp, origin.Effective(b.Columns[len(keyAt)].Micros(row)))
		origins[key] = origin
		return nil
	})
	for row := 0; row < keys.Len() && err == nil; row++ {
		key, origin := originOf(keys, row)
		for i := 0; i < len(to[key]) && err == nil; i++ {
			err = t.outbox.fill(&to[key][i].seen, 1, func(seen *schema.Batch) error {
				appendSeen(seen, keys, keyAt, row, origin)
				return nil
			})
		}
	}
	return err
}
