package exporter

import (
	"context"
	"math"
	"slices"

	"github.com/synch4go/synch/bundle"
	"github.com/synch4go/synch/internal/fingerprint"
	"github.com/synch4go/synch/internal/state"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/rules"
	"github.com/synch4go/synch/schema"
)

// peerChanges is what goes to one peer alone: its deletes have its own bundle numbers.
type peerChanges struct {
	*recipient
	own            own
	history        state.TableHistory
	departed, seen queue
	// lost counts the deletes that are new since the peer's last bundle, and moved the rows that changed their route and stayed.
	lost, moved int64
}

// addPeer returns the generation after which changes concern a peer.
func (c *changes) addPeer(r *recipient) (since int64) {
	s, to := r.stream, []*recipient{r}
	p := &peerChanges{recipient: r, own: c.owners[r.peer.Site], history: s.GetTableHistory(c.state),
		departed: queue{role: bundle.Departed, to: to}, seen: queue{role: bundle.Seen, to: to}}
	switch c.peers[r], c.all = p, append(c.all, p); {
	case len(s.Eras) > 1 && s.Eras[len(s.Eras)-1].From > r.base && r.wantsWhole(c.table), p.history.IsOmittedSince(r.base):
		c.recoded = append(c.recoded, p)
		return 0
	case c.origins != nil && r.wantsWhole(c.table):
		return 0
	case c.origins != nil:
		return r.since
	case s.Last() == 0:
		return math.MaxInt64
	}
	// A peer that gets the whole table wants only deletes, and none are from before its first bundle.
	return max(r.since, s.GenerationAt(1))
}

// lastWith returns the number of the peer's last bundle with a row on one route, which it left in a generation.
func (p *peerChanges) lastWith(e *fingerprint.Entry, left int64) int64 {
	if p.own.includes(e.Route) {
		return 0
	}
	return p.history.LastWith(e.Born, left, func(codes rules.Codes) bool { return route(e.Route).selects(codes) })
}

// getLastIncluded returns the number of the peer's last bundle that was written while the table was in the feed.
func (p *peerChanges) getLastIncluded() int64 { return p.history.FindLastIncluded(p.stream.Last()) }

// concerned returns the peers that may have had a row and be due its delete.
func (c *changes) concerned(present *fingerprint.Entry, gone []fingerprint.Entry) []*peerChanges {
	if len(gone) > 0 && !c.routed() {
		return c.all // the table may have been routed when they got the row
	}
	peers := slices.Clone(c.recoded)
	for i := range gone {
		for _, class := range c.reaches.of(gone[i].Route).classes {
			for _, r := range class.peers {
				if p := c.peers[r]; i+len(c.recoded) == 0 || !slices.Contains(peers, p) {
					peers = append(peers, p)
				}
			}
		}
	}
	if present == nil {
		return peers
	}
	sites := route(present.Route).writers()
	// See [changes.concede].
	if site, _ := route(present.Route).fact(cameFrom); c.run.served[site] != nil && c.run.served[site].wantsWhole(c.table) {
		sites = append(sites, site)
	}
	for _, site := range sites {
		if p := c.peers[c.run.served[site]]; p != nil && !slices.Contains(peers, p) {
			peers = append(peers, p)
		}
	}
	return peers
}

// carrier returns the number of the first bundle that deletes a row at the peer, or zero if none does.
// To a peer that was never sent the row, the key may be that of a row of its own.
func (p *peerChanges) carrier(present *fingerprint.Entry, gone []fingerprint.Entry) int64 {
	var now route
	if present != nil {
		now = present.Route
	}
	var last int64
	for i := range gone {
		// A peer's own delete does not go back to it, but that of a row which was put back since does.
		if site, _ := now.fact(deletedBy); site != p.peer.Site || now.hasEqualFact(gone[i].Route, revision) {
			last = max(last, p.lastWith(&gone[i], gone[i].Changed))
		}
	}
	if present != nil {
		if p.own.includes(now) || now.selects(p.peer.Codes) {
			if last == p.getLastIncluded() && present.Born > p.stream.GenerationAt(last) {
				p.moved++
			}
			return 0
		}
		if last = max(last, p.lastWith(present, math.MaxInt64)); slices.Contains(now.writers(), p.peer.Site) {
			return max(last+1, p.stream.FirstWith(present.Born))
		}
	}
	if last == 0 {
		return 0
	}
	return last + 1
}

// depart sends the deletes for one key.
func (c *changes) depart(ctx context.Context, present *fingerprint.Entry, gone []fingerprint.Entry) error {
	if c.origins == nil && (!c.Deletes || len(gone)+len(c.recoded) == 0) {
		return nil
	}
	entry := present
	if entry == nil {
		entry = &gone[0]
	}
	var to []*peerChanges
	for _, p := range c.concerned(present, gone) {
		carrier := p.history.FindCarrier(p.carrier(present, gone))
		if !c.Deletes || carrier <= p.base {
			if err := c.concede(p, present, gone); err != nil {
				return err
			}
			continue
		}
		to = append(to, p)
		if carrier > p.stream.Last() && (present != nil || !slices.ContainsFunc(gone, isFormerKey)) {
			p.lost++
		}
		if err := c.emitDelete(p, entry.Key, carrier); err != nil {
			return err
		}
	}
	if c.origins == nil || to == nil {
		return nil
	}
	c.deletedAt[string(entry.Key)] = to
	if err := c.deleted.AppendKey(entry.Key); err != nil || !c.enough(c.deleted) {
		return err
	}
	return c.flushDeleted(ctx)
}

func (c *changes) emitDelete(p *peerChanges, key []byte, bundleNumber int64) error {
	return c.outbox.fill(&p.departed, 1, func(b *schema.Batch) error {
		b.Columns[len(c.keyAt)].AppendWord(schema.Typed, bundleNumber)
		return b.AppendKey(key)
	})
}

func (c *changes) flushDeleted(ctx context.Context) error {
	if c.deleted.Len() == 0 {
		return nil
	}
	defer clear(c.deletedAt)
	keys := c.deleted
	c.deleted = schema.NewSmallBatch(c.Table.Pick(c.Table.Key))
	return c.shareSeenDeparted(ctx, keys, c.deletedAt)
}

// guard refuses to delete most of what a peer holds.
func (c *changes) guard(next *fingerprint.Set) error {
	kept := map[*recipient]int64{}
	for r, p := range c.peers {
		if !c.run.AllowMassDelete && report.IsMassDelete(p.lost, max(p.lost, 100)) {
			kept[r] = p.moved
		}
	}
	if len(kept) == 0 {
		return nil
	}
	err := next.Each(func(e *fingerprint.Entry) {
		if e.State != fingerprint.Present {
			return
		}
		count := func(r *recipient, had func(*peerChanges) bool) {
			if _, suspect := kept[r]; suspect && had(c.peers[r]) {
				kept[r]++
			}
		}
		if site, theirs := route(e.Route).fact(cameFrom); theirs {
			count(c.run.served[site], func(*peerChanges) bool { return true })
		}
		for _, class := range c.reaches.of(e.Route).classes {
			for _, r := range class.peers {
				count(r, func(p *peerChanges) bool { return p.lastWith(e, math.MaxInt64) == p.getLastIncluded() })
			}
		}
	})
	for _, r := range c.listRecipients() {
		lost := c.peers[r].lost
		if stay, suspect := kept[r]; suspect && report.IsMassDelete(lost, lost+stay) {
			c.faults.Add(r.stream.Fault(report.MassDelete, "table", c.name, "gone", report.Number(lost), "held", report.Number(lost+stay)))
		}
	}
	return err
}
