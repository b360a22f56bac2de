package exporter

import (
	"github.com/synch4go/synch/bundle"
	"github.com/synch4go/synch/schema"
)

// parcel is a batch that is encoded once for any number of peers.
type parcel struct {
	table *table
	role  bundle.Role
	rows  int
	to    []*recipient
	part  *bundle.EncodedPart
	err   error
}

// pack takes over a batch. It may run on many at once.
func (t *table) pack(role bundle.Role, b *schema.Batch, to []*recipient) *parcel {
	p := &parcel{table: t, role: role, rows: b.Len(), to: to}
	if len(to) == 0 || p.rows == 0 || t.run.DryRun {
		b.Release()
	} else {
		p.part, p.err = bundle.EncodePart(t.sent, role, b)
	}
	return p
}

func (p *parcel) deliver() error {
	part, shelf := p.part, p.table.run.shelf
	if part != nil && shelf != nil {
		part, p.err = part.Shelve(shelf.Keep)
	}
	for i := 0; i < len(p.to) && p.rows > 0 && p.err == nil; i++ {
		if r := p.to[i]; p.role == bundle.Fingerprints {
			p.err = r.audit.add(p.table.auditListing(r), p.role, p.rows, part)
		} else {
			p.err = r.data.add(p.table.listing(r), p.role, p.rows, part)
		}
	}
	return p.err
}

func (p *parcel) release() {
	if p.part != nil {
		p.part.Release()
	}
}
