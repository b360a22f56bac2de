package ledger

import (
	"context"
	"time"

	"github.com/synch4go/synch/bundle"
)

// GetCreated returns when the sender wrote the stream's last bundle. It is zero if the ledger has no record of that.
func (l *Ledger) GetCreated() time.Time {
	created, _ := time.Parse(time.RFC3339Nano, l.Marked(Created, positionRow)) // a missing mark gives the zero time
	return created
}

func (l *Ledger) recordCreated(ctx context.Context, m *bundle.Manifest) error {
	return l.Mark(ctx, m, Created, positionRow, m.Created.UTC().Format(time.RFC3339Nano))
}
