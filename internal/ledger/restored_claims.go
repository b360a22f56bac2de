package ledger

import (
	"context"
	"slices"

	"github.com/synch4go/synch/bundle"
	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/resolver"
	"github.com/synch4go/synch/schema"
)

// restoredRow is the kind of the rows that say who filled a table before it was backed up. Each is named for
// table and sender, and has the kind of claim as its bundle id. Unlike a claim, it keeps no stream from the table.
const restoredRow = "restored"

// ReadClaimsWithRestored is [Claims], with those that were restored from a backup for the tables that no stream has claimed whole since.
func ReadClaimsWithRestored(ctx context.Context, db engine.Conn, catalog *schema.Catalog) (map[string][]Claim, error) {
	claims, err := Claims(ctx, db, catalog)
	if err != nil {
		return nil, err
	}
	l := open(db, catalog, bundle.Stream{})
	err = l.read(ctx, l.is("kind", restoredRow), func(claim Claim, position bundle.Position) {
		table := claim.getTable()
		if claim.kind = position.ID; claim.IsWhole() {
			claim.name = table
		}
		isReplaced := slices.ContainsFunc(claims[table], func(other Claim) bool { return other.IsWhole() || other.Sender == claim.Sender })
		if !isReplaced {
			claims[table] = append(claims[table], claim)
		}
	})
	return claims, err
}

// RecordRestoredClaims notes who filled the tables of the site's own backup. Memory has their names here.
func (l *Ledger) RecordRestoredClaims(ctx context.Context, m *bundle.Manifest, memory resolver.Memory) error {
	if m.Sender != m.Receiver || l.dryRun {
		return nil
	}
	var statements []string
	for _, claim := range m.Claims {
		applied := memory[claim.Table]
		if applied == nil {
			continue
		}
		position := bundle.Position{ID: wholeTable}
		if claim.IsSlice {
			position.ID = ownSlice
		}
		senderLedger := &Ledger{dialect: l.dialect, table: l.table, stream: bundle.Stream{Sender: claim.Sender, Feed: claim.Feed}}
		name := applied.Target.String() + "/" + claim.Sender
		statements = append(statements, l.buildDeleteSQL(l.row(restoredRow, name)), senderLedger.insert(restoredRow, name, position))
	}
	return engine.ExecAll(ctx, l.db, statements...)
}
