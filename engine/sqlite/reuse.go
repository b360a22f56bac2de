package sqlite

import (
	"context"

	"github.com/ncruces/go-sqlite3"

	"github.com/synch4go/synch/engine"
)

func (c *conn) ResetTransaction(ctx context.Context) error {
	const listScratch = "SELECT type, name FROM temp.sqlite_schema WHERE type IN ('table', 'view', 'trigger') AND name NOT GLOB 'sqlite_*'"
	var drops []string
	err := c.prepare(ctx, listScratch, func(row *sqlite3.Stmt) error {
		for row.Step() {
			drops = append(drops, "DROP "+row.ColumnText(0)+" IF EXISTS temp."+dialect{}.Quote(row.ColumnText(1)))
		}
		return row.Err()
	})
	if err != nil {
		return err
	}
	return engine.ExecAll(ctx, c, drops...)
}
