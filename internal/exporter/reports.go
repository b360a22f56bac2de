package exporter

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/synch4go/synch/bundle"
	"github.com/synch4go/synch/internal/ledger"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/resolver"
	"github.com/synch4go/synch/rules"
	"github.com/synch4go/synch/schema"
)

// tableSenders lists the other sites that fill each table, under the name of its partition root.
type tableSenders struct {
	// reporters has the sites and groups whose rows a pattern does not select.
	reporters map[schema.Name][]string
	// undecided has the sites that are accepted by a wildcard with no forward setting: superiors and subordinates alike.
	undecided map[schema.Name][]string
	claims    map[string][]ledger.Claim
}

// skipReports adds to the run's skip list the tables that only a pattern selects, and that would
// give a peer the rows that another site reports. It refuses a feed that cannot do without them,
// and one for which it cannot determine whether a table holds reports.
func (e *export) skipReports(ctx context.Context, catalog *schema.Catalog) error {
	matches := resolver.FindPatternMatches(e.Rules, catalog)
	if len(matches) == 0 || !slices.ContainsFunc(e.Peers, func(p Peer) bool { return p.Site != e.Site }) {
		return nil
	}
	senders, err := e.findTableSenders(ctx, catalog)
	if err != nil {
		return err
	}
	narrowed := e.Rules.Clone()
	var refusals report.Faults
	var selected []*schema.Table
	for _, t := range matches {
		peer := e.findThirdParty(senders.reporters[getPartitionRoot(catalog, t)]...)
		if peer == "" {
			selected = append(selected, t)
			continue
		}
		name := t.Name.String()
		narrowed.Skip = append(narrowed.Skip, resolver.Literally(name))
		refusals.Add(report.New(report.SpreadsReports, "feed", e.Feed, "table", name, "peer", peer))
		e.notes = append(e.notes, report.New(report.ReportsSkipped, "feed", e.Feed, "table", name))
	}
	if len(refusals) > 0 {
		// What a site sends to itself is a backup, and has to be whole.
		if slices.ContainsFunc(e.Peers, func(p Peer) bool { return p.Site == e.Site }) {
			return refusals
		}
		_, errBefore := resolver.Export(e.Feed, e.Rules, e.withSources(catalog))
		_, errAfter := resolver.Export(e.Feed, narrowed, e.withSources(catalog))
		if errBefore == nil && errAfter != nil {
			return refusals
		}
		e.Rules.Skip = narrowed.Skip
	}
	if err := e.checkForwarding(catalog, selected, senders); err != nil {
		return err
	}
	return e.checkRenamedReports(ctx, catalog, selected, senders.claims)
}

// findThirdParty returns a peer of the feed that would get the rows of another site among senders, or "".
func (e *export) findThirdParty(senders ...string) string {
	for _, peer := range e.Peers {
		if peer.Site != e.Site && slices.ContainsFunc(senders, func(sender string) bool { return sender != peer.Site }) {
			return peer.Site
		}
	}
	return ""
}

// findTableSenders reads the accept rules as well as the ledger, which lacks the senders that have sent nothing yet.
func (e *export) findTableSenders(ctx context.Context, catalog *schema.Catalog) (*tableSenders, error) {
	claims, err := ledger.ReadClaimsWithRestored(ctx, e.DB, catalog)
	if err != nil {
		return nil, err
	}
	senders := &tableSenders{reporters: map[schema.Name][]string{}, undecided: map[schema.Name][]string{}, claims: claims}
	sections := resolver.Sections(e.Rules, catalog)
	for _, t := range catalog.Tables {
		root := getPartitionRoot(catalog, t)
		// A site that forwards its superior's tables says so with these settings.
		setting := e.Rules.Table[sections[root]]
		isForwarded := setting.Follow != "" || setting.Referenced
		for _, claim := range claims[t.Name.String()] {
			role, err := e.classifyClaim(claim)
			switch {
			case err != nil:
				return nil, err
			case isForwarded && claim.IsWhole():
			case role == reportedRows:
				senders.reporters[root] = append(senders.reporters[root], claim.Sender)
			case role == undecidedRows:
				senders.undecided[root] = append(senders.undecided[root], claim.Sender)
			}
		}
		for sender, accept := range e.Accepts {
			isSlice := accept.Confined() && resolver.AcceptsReports(accept, t)
			isWhole := !isForwarded && (accept.Forward == nil || !*accept.Forward) && resolver.AcceptsWholeByName(accept, t)
			if sender != e.Site && (isSlice || isWhole) {
				senders.reporters[root] = append(senders.reporters[root], sender)
			}
		}
	}
	return senders, nil
}

// rowRole says how a pattern treats the rows that a sender has written.
type rowRole int

const (
	forwardedRows rowRole = iota
	reportedRows
	undecidedRows
)

func (e *export) classifyClaim(claim ledger.Claim) (rowRole, error) {
	if claim.IsSlice() {
		return reportedRows, nil
	}
	if !claim.IsWhole() || claim.Sender == e.Site {
		return forwardedRows, nil
	}
	accept, err := e.AcceptFrom(claim.Sender)
	switch {
	case accept == nil:
		return reportedRows, err
	case isForwardUndecided(accept):
		return undecidedRows, nil
	case accept.Forward != nil && *accept.Forward:
		return forwardedRows, nil
	}
	return reportedRows, nil
}

func isForwardUndecided(accept *rules.Accept) bool {
	return accept.Forward == nil && slices.ContainsFunc(accept.Tables, resolver.IsWildcardOnly)
}

// checkForwarding refuses the selected tables of a sender with no forward setting, unless the feed is a relay for that sender.
func (e *export) checkForwarding(catalog *schema.Catalog, selected []*schema.Table, senders *tableSenders) error {
	var faults report.Faults
	checked := map[string]bool{}
	for _, t := range selected {
		for _, sender := range senders.undecided[getPartitionRoot(catalog, t)] {
			peer := e.findThirdParty(sender)
			if peer != "" && !checked[sender] && !e.isRelayFor(sender, catalog, senders.claims) {
				faults.Add(report.New(report.AmbiguousForward, "feed", e.Feed, "table", t.Name.String(), "sender", sender, "peer", peer))
			}
			checked[sender] = true
		}
	}
	return faults.Err()
}

// isRelayFor reports whether the feed can have no purpose but to forward the tables of sender:
// it has no other table, and no other sender can add one that a pattern would select.
func (e *export) isRelayFor(sender string, catalog *schema.Catalog, claims map[string][]ledger.Claim) bool {
	for name, accept := range e.Accepts {
		isForwardable := isForwardUndecided(accept) && accept.SiteColumn == "" || accept.Forward != nil && *accept.Forward
		if name != sender && name != e.Site && isForwardable {
			return false
		}
	}
	specs, _ := resolver.Export(e.Feed, e.Rules, e.withSources(catalog)) // resolve reports the faults
	return !slices.ContainsFunc(specs, func(spec resolver.Spec) bool {
		tableClaims := claims[getPartitionRoot(catalog, spec.Source.Table).String()]
		return !slices.ContainsFunc(tableClaims, func(claim ledger.Claim) bool { return claim.Sender == sender })
	})
}

// checkRenamedReports refuses a selected table that no sender fills, and that has the columns of a report table which no longer exists.
func (e *export) checkRenamedReports(ctx context.Context, catalog *schema.Catalog, selected []*schema.Table, claims map[string][]ledger.Claim) error {
	missing := maps.Clone(claims)
	for _, t := range catalog.Tables {
		delete(missing, t.Name.String())
	}
	var faults report.Faults
	for _, name := range slices.Sorted(maps.Keys(missing)) {
		for _, claim := range missing[name] {
			role, err := e.classifyClaim(claim)
			if err != nil {
				return err
			}
			peer := e.findThirdParty(claim.Sender)
			if role == forwardedRows || peer == "" {
				continue
			}
			columns, err := ledger.ReadSentColumns(ctx, e.DB, catalog, claim)
			if err != nil {
				return err
			}
			selected = slices.DeleteFunc(selected, func(t *schema.Table) bool {
				isRenamed := claims[t.Name.String()] == nil && len(columns) > 0 && hasColumns(t, columns)
				if isRenamed {
					faults.Add(report.New(report.RenamedReports, "feed", e.Feed, "table", t.Name.String(), "old", name, "peer", peer))
				}
				return isRenamed
			})
		}
	}
	return faults.Err()
}

// hasColumns ignores letter case, as an import does.
func hasColumns(t *schema.Table, names []string) bool {
	return !slices.ContainsFunc(names, func(name string) bool {
		return !slices.ContainsFunc(t.Columns, func(c schema.Column) bool { return strings.EqualFold(c.Name, name) })
	})
}

// addBackupClaims tells a backup who fills its tables, so that a pattern does not select reports after a restore.
func (e *export) addBackupClaims(ctx context.Context, tables []*table, catalog *schema.Catalog) error {
	backup := e.served[e.Site]
	if backup == nil {
		return nil
	}
	claims, err := ledger.ReadClaimsWithRestored(ctx, e.DB, catalog)
	manifest := backup.data.manifest
	for _, t := range tables {
		for _, claim := range claims[t.Source.Table.Name.String()] {
			if claim.IsWhole() || claim.IsSlice() {
				manifest.Claims = append(manifest.Claims, bundle.Claim{Table: t.name, Sender: claim.Sender, Feed: claim.Feed, IsSlice: claim.IsSlice()})
			}
		}
	}
	return err
}

// getPartitionRoot names the top of the partition tree that a table is in, which is the table itself if there is none.
func getPartitionRoot(catalog *schema.Catalog, t *schema.Table) schema.Name {
	name := t.Name
	for t != nil && t.PartitionOf != nil {
		name = *t.PartitionOf
		t = catalog.Find(name)
	}
	return name
}
