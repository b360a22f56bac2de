package mysql

import (
	"context"
	"strings"

	"github.com/synch4go/synch/engine"
)

// ResetTransaction names TEMPORARY, without which a DROP would commit.
func (c *conn) ResetTransaction(ctx context.Context) error {
	if len(c.scratchTables) == 0 {
		return nil
	}
	sql := "DROP TEMPORARY TABLE IF EXISTS " + strings.Join(c.scratchTables, ", ")
	c.scratchTables = nil
	return engine.ExecAll(ctx, c, sql)
}
