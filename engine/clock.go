package engine

import "context"

// ClockFreezer is implemented by engines whose tables can have [schema.Table.HasHistory].
type ClockFreezer interface {
	// FreezeClock gives the session's statements one time until ResumeClock, so that a history omits the row versions between them.
	FreezeClock(ctx context.Context) (isPermitted bool, err error)
	ResumeClock(ctx context.Context) error
}
