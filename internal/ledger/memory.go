package ledger

import (
	"context"

	"github.com/synch4go/synch/bundle"
	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/resolver"
	"github.com/synch4go/synch/schema"
)

// memoryRow is the kind of the rows that hold a stream's memory, as a document.
const memoryRow = "structure"

// Memory reads what the stream has applied of its tables' structure.
func (l *Ledger) Memory(ctx context.Context) (memory resolver.Memory, err error) {
	if l.previewedMemory != nil {
		return l.previewedMemory, nil
	}
	l.memory, err = l.readDocument(ctx, memoryRow, &memory)
	return memory, err
}

// ReadSentColumns returns the names of the columns that a claim's stream last sent for its table, or nil.
func ReadSentColumns(ctx context.Context, db engine.Conn, catalog *schema.Catalog, claim Claim) ([]string, error) {
	memory, err := open(db, catalog, bundle.Stream{Sender: claim.Sender, Feed: claim.Feed}).Memory(ctx)
	for _, applied := range memory {
		if applied.Target.String() == claim.getTable() {
			return schema.Names(applied.Sent.Columns), err
		}
	}
	return nil, err
}

// Remember writes the stream's memory, if it has changed.
func (l *Ledger) Remember(ctx context.Context, memory resolver.Memory, at bundle.Position) error {
	encoded, err := encodeDocument(memory)
	if err != nil || string(encoded) == l.memory {
		return err
	}
	return engine.ExecAll(ctx, l.db, l.buildDocumentSQL(memoryRow, encoded, at)...)
}
