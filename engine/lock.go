package engine

import "context"

// SchemaLocker is implemented by engines whose DDL commits by itself, and can go on after its client has died.
type SchemaLocker interface {
	// LockSchema waits until no other connection holds the database's lock for DDL, and holds it until this one closes.
	LockSchema(ctx context.Context) error
}
