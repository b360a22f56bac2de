package engine

import (
	"context"

	"github.com/synch4go/synch/schema"
)

// HiddenChildren describes the foreign keys to a table that the user's privileges may hide from the catalog.
type HiddenChildren struct {
	// Tables names the referring tables, where the server reveals them.
	Tables []string
	// AffectsDelete says that a delete could change or orphan their rows.
	AffectsDelete bool
	// ParentColumns lists the columns whose update could.
	ParentColumns []string
}

// HiddenChildFinder is implemented by engines whose catalog omits the foreign keys of tables that the user cannot read.
type HiddenChildFinder interface {
	// FindHiddenChildren returns one entry for each of the parents. It changes no row.
	FindHiddenChildren(ctx context.Context, catalog *schema.Catalog, parents []*schema.Table) ([]HiddenChildren, error)
}
