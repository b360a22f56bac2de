package postgres

import (
	"context"
	"fmt"
	"time"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

// joinTimeout limits the wait for an additional connection to a snapshot.
const joinTimeout = 2 * time.Second

func (c *conn) SnapshotName(ctx context.Context) (name string, err error) {
	err = c.pg.QueryRow(ctx, "SELECT pg_export_snapshot()").Scan(&name)
	return name, translate(err)
}

func (c *conn) Join(ctx context.Context, snapshot string, t *schema.Table) error {
	err := translate(c.beginTransaction(ctx, readMode))
	if err == nil {
		c.isSource = true
		// Waiting would be for ever behind DDL that is itself waiting for the first connection.
		_, err = c.Exec(ctx, "SET TRANSACTION SNAPSHOT "+sqlgen.Text(c.dialect, snapshot)+
			"; LOCK "+sqlgen.Own(c.dialect, t)+" IN ACCESS SHARE MODE NOWAIT")
	}
	if err != nil && ctx.Err() == nil {
		return report.New(report.SnapshotLost, "local", report.FaultsOf(err)[0].Local)
	}
	return err
}

func (c *conn) Share(ctx context.Context, t *schema.Table) (engine.Conn, error) {
	snapshot, err := c.SnapshotName(ctx)
	if err != nil {
		return nil, err
	}
	// A pooler with no free server connection would wait for the one that this export holds.
	joinContext, cancel := context.WithTimeout(ctx, joinTimeout)
	defer cancel()
	other, err := Open(joinContext, c.address)
	if err != nil {
		return nil, ctx.Err()
	}
	if other.(*conn).Join(joinContext, snapshot, t) != nil {
		_ = other.Close() // it has done nothing
		return nil, ctx.Err()
	}
	return other, nil
}

// Slices divides by page, which servers from version 14 on can read in ranges, if the table is a heap.
func (c *conn) Slices(ctx context.Context, t *schema.Table, n int) ([]string, error) {
	var pages int
	err := c.pg.QueryRow(ctx, `SELECT CASE WHEN current_setting('server_version_num')::int < 140000 THEN 0 ELSE
  greatest(pg_relation_size($1::text::regclass), (SELECT max(pg_relation_size(relid)) FROM pg_partition_tree($1::text::regclass)))
  / current_setting('block_size')::int END`, c.dialect.Table(t.Name)).Scan(&pages)
	if err != nil || pages < n || n == 1 || t.UnusualEngine != "" {
		return []string{""}, translate(err)
	}
	conditions := make([]string, n)
	for i := range conditions {
		if conditions[i] = fmt.Sprintf("ctid >= '(%d,0)'", pages*i/n); i < n-1 {
			conditions[i] += fmt.Sprintf(" AND ctid < '(%d,0)'", pages*(i+1)/n)
		}
	}
	return conditions, nil
}
