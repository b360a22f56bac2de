package ledger

import (
	"context"
	"slices"
	"strings"

	"github.com/synch4go/synch/bundle"
	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/resolver"
	"github.com/synch4go/synch/rules"
	"github.com/synch4go/synch/schema"
)

// The kinds of claim, which are also kinds of row. The first is named for the table, and the others for table and sender.
const (
	wholeTable = "table" // the stream alone fills it
	ownSlice   = "slice" // the stream fills the rows that its sender owns
	newerWins  = "newer" // the stream writes any row, if its version is newer
)

// Claim says that a stream fills a table.
type Claim struct {
	Sender, Feed string
	kind, name   string
}

// IsSlice reports whether the stream fills only the rows that its sender owns.
func (c Claim) IsSlice() bool { return c.kind == ownSlice }

// IsWhole reports whether the stream alone fills the table.
func (c Claim) IsWhole() bool { return c.kind == wholeTable }

func (c Claim) getTable() string {
	if c.kind == wholeTable {
		return c.name
	}
	return strings.TrimSuffix(c.name, "/"+c.Sender)
}

// Claims returns the claims on each table, by its name. It refuses a ledger of a newer format.
func Claims(ctx context.Context, db engine.Conn, catalog *schema.Catalog) (map[string][]Claim, error) {
	l, claims := open(db, catalog, bundle.Stream{}), map[string][]Claim{}
	where := l.is("kind", wholeTable) + " OR " + l.is("kind", ownSlice) + " OR " + l.is("kind", newerWins) + " OR " + l.is("kind", formatRow)
	written := int64(format)
	err := l.read(ctx, where, func(claim Claim, at bundle.Position) {
		if claim.kind == formatRow {
			written = max(written, at.Number)
			return
		}
		table := claim.getTable()
		claims[table] = append(claims[table], claim)
	})
	if written > format {
		return nil, report.New(report.NewerLedger, "format", report.Number(written))
	}
	return claims, err
}

func (l *Ledger) claimFor(m *resolver.Mapping) Claim {
	claim := Claim{l.stream.Sender, l.stream.Feed, wholeTable, m.Target.Name.String()}
	switch {
	case m.SiteColumn != "":
		claim.kind, claim.name = ownSlice, claim.name+"/"+claim.Sender
	case m.Origins != nil:
		claim.kind, claim.name = newerWins, claim.name+"/"+claim.Sender
	}
	return claim
}

// FilledByOthers reports whether another sender fills some of a table.
func (l *Ledger) FilledByOthers(table schema.Name) bool {
	for _, claim := range l.claims[table.String()] {
		if claim.Sender != l.stream.Sender && claim.kind != wholeTable {
			return true
		}
	}
	return false
}

// Claim refuses a plan that would write rows which another stream fills, unless it takes
// them over. [Ledger.Record] then writes the claims. Owns returns the codes that a peer owns.
func (l *Ledger) Claim(plan *resolver.Plan, owns func(peer string) rules.Codes, mayTakeOver func(table, owner string) bool) error {
	var faults report.Faults
	l.ended, l.begun = nil, nil
	overlaps := map[string]bool{l.stream.Sender: true}
	for _, mapping := range plan.Tables {
		table, ours, held := mapping.Target.Name.String(), l.claimFor(mapping), false
		for _, other := range l.claims[table] {
			if _, known := overlaps[other.Sender]; !known && other.kind == ownSlice {
				overlaps[other.Sender] = owns(other.Sender).Overlaps(owns(ours.Sender))
			}
			switch {
			case other == ours:
				held = true
			case other.kind == ours.kind && other.name != ours.name && (ours.kind == newerWins || !overlaps[other.Sender]):
			case mayTakeOver(table, other.Sender+"/"+other.Feed) || mapping.Create || other.Sender == ours.Sender && other.Feed == ours.Feed:
				l.ended = append(l.ended, other)
			default:
				faults.Add(report.New(report.TableOwned, "table", table, "local", other.Sender+"/"+other.Feed))
			}
		}
		faults.Add(l.leave(plan, mapping.Was, mayTakeOver)...)
		// The tables that a backup brings back are the site's own, or wait for their senders.
		if !held && l.stream.Sender != l.stream.Receiver {
			l.begun = append(l.begun, ours)
		}
	}
	return faults.Err()
}

// leave ends the claims under the name that a renamed table had, unless the stream now fills another of that name.
func (l *Ledger) leave(plan *resolver.Plan, was schema.Name, mayTakeOver func(table, owner string) bool) (faults report.Faults) {
	for _, claim := range l.claims[was.String()] {
		switch ours := claim.Sender == l.stream.Sender && claim.Feed == l.stream.Feed; {
		case !ours && !mayTakeOver(was.String(), claim.Sender+"/"+claim.Feed):
			faults.Add(report.New(report.TableOwned, "table", was.String(), "local", claim.Sender+"/"+claim.Feed))
		case !ours || !slices.ContainsFunc(plan.Tables, func(m *resolver.Mapping) bool { return m.Target.Name == was }):
			l.ended = append(l.ended, claim)
		}
	}
	return faults
}

// MayContend reports whether this import changes claims in a way that another, which is under way, may have counted on not happening.
func (l *Ledger) MayContend(ownsAlone func() bool) bool {
	contends := func(claim Claim) bool { return claim.kind != ownSlice }
	return len(l.ended) > 0 || slices.ContainsFunc(l.begun, contends) || len(l.begun) > 0 && !ownsAlone()
}
