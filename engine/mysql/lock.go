package mysql

import (
	"context"

	"github.com/synch4go/synch/report"
)

// LockSchema takes a named lock, which the server releases only when the session's last statement has ended.
func (c *conn) LockSchema(ctx context.Context) error {
	const sql = "SELECT GET_LOCK(CONCAT('synch-ddl-', LEFT(SHA2(DATABASE(), 256), 40)), @@lock_wait_timeout)"
	acquired := false
	err := c.each(ctx, sql, func(row []string) { acquired = row[0] == "1" })
	switch {
	case report.Is(err, report.BadStatement):
		return nil // a Galera cluster has no named locks
	case err == nil && !acquired:
		return report.New(report.LockHeld, "local", "another session of Synch is changing the structure")
	}
	return err
}
