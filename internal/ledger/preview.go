package ledger

import (
	"context"
	"slices"

	"github.com/synch4go/synch/bundle"
	"github.com/synch4go/synch/resolver"
)

// RecordInMemory makes the ledger answer as if a bundle that a dry run has planned were applied. It writes nothing.
// A nil memory leaves the stream's as it is.
func (l *Ledger) RecordInMemory(ctx context.Context, m *bundle.Manifest, memory resolver.Memory) error {
	l.dryRun, l.Position = true, m.Position()
	if memory != nil {
		l.previewedMemory = memory
	}
	for _, claim := range l.ended {
		table := claim.getTable()
		l.claims[table] = slices.DeleteFunc(l.claims[table], func(other Claim) bool { return other == claim })
	}
	for _, claim := range l.begun {
		l.claims[claim.getTable()] = append(l.claims[claim.getTable()], claim)
	}
	l.ended, l.begun = nil, nil
	return l.recordCreated(ctx, m)
}
