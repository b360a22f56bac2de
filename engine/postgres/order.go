package postgres

import (
	"context"
	"fmt"

	"github.com/synch4go/synch/schema"
)

// Mark holds the snapshot's bounds, and a digest of what would change rows' values
// without a write: a restore or a failover, which both mean another server process
// and cover a new timeline or system identifier, an enum label renamed, and an extension updated.
func (c *conn) Mark(ctx context.Context) (mark string, err error) {
	err = c.pg.QueryRow(ctx, `SELECT concat_ws(' ', pg_snapshot_xmin(s), pg_snapshot_xmax(s), md5(concat(pg_postmaster_start_time(),
  (SELECT oid FROM pg_database WHERE datname = current_database()), (SELECT string_agg(oid || enumlabel, ',' ORDER BY oid) FROM pg_enum),
  (SELECT string_agg(oid || extversion, ',' ORDER BY oid) FROM pg_extension))))
FROM pg_current_snapshot() s`).Scan(&mark)
	return mark, err
}

type snapshotMark struct {
	xmin, xmax uint64
	world      string
}

func parseMark(mark string) (m snapshotMark, ok bool) {
	_, err := fmt.Sscan(mark, &m.xmin, &m.xmax, &m.world)
	return m, err == nil
}

// CommittedSince takes every row written by the oldest transaction that was then
// open, or a later one. The snapshot's list of open ones would miss subtransactions.
func (c *conn) CommittedSince(_ *schema.Table, earlier, current string) string {
	// Row versions hold 32 bits of the number, which age() compares within 2³¹.
	const reach = 1 << 30
	then, ok := parseMark(earlier)
	now, _ := parseMark(current)
	if !ok || then.world != now.world || now.xmax < then.xmax || now.xmax-then.xmin > reach {
		return ""
	}
	return fmt.Sprintf("age(xmin) <= (SELECT age('%d'::xid))", max(uint32(then.xmin), firstNormalXID))
}

const firstNormalXID = 3
