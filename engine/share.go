package engine

import (
	"context"

	"github.com/synch4go/synch/schema"
)

// Sharer is implemented by engines whose snapshot several connections can read at once.
type Sharer interface {
	// Share opens another connection that sees a table as this one does. It is nil if
	// the server has none to spare, and the caller then makes do with fewer.
	Share(ctx context.Context, t *schema.Table) (Conn, error)
	// SnapshotName returns the name by which a new connection, of any process, can Join the snapshot while it lasts.
	SnapshotName(ctx context.Context) (string, error)
	// Join makes a new connection see a table as in a snapshot, or fails with report.SnapshotLost.
	Join(ctx context.Context, snapshot string, t *schema.Table) error
	// Slices returns at most n conditions that divide a table's rows among them,
	// each of which is about as much cheaper to read than the whole.
	Slices(ctx context.Context, t *schema.Table, n int) ([]string, error)
}
