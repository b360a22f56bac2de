package oracle

import (
	"context"
	"fmt"
	"strings"

	"github.com/synch4go/synch/schema"
)

// Beside the system change number, a mark has what changes when old rows can have come
// back with their old numbers: another database, a recovery, or a container opened anew.
const askMark = `SELECT d.current_scn, d.dbid, d.resetlogs_change#, TO_CHAR(c.open_time, 'YYYYMMDDHH24MISS')
FROM v$database d, v$containers c WHERE c.con_id = SYS_CONTEXT('USERENV', 'CON_ID')`

// takeMark runs before the snapshot begins, so the snapshot sees all that was committed by
// the mark. Without the right to these views there is none, and tables are compared in full.
func (c *conn) takeMark(ctx context.Context) error {
	err := each(ctx, c.main, askMark, func(r record) { c.mark = r[0] + " " + strings.Join(r[1:], "/") })
	if code := codeOf(err); code == noSuchTable || code == lacksRight {
		return nil
	}
	return err
}

func (c *conn) Mark(context.Context) (string, error) { return c.mark, nil }

// CommittedSince takes too many rows, never too few: ORA_ROWSCN is at least that of the row's last commit.
func (c *conn) CommittedSince(t *schema.Table, earlier, current string) string {
	var then, now uint64
	var thenWorld, nowWorld string
	_, thenErr := fmt.Sscan(earlier, &then, &thenWorld)
	_, nowErr := fmt.Sscan(current, &now, &nowWorld)
	if thenErr != nil || nowErr != nil || thenWorld != nowWorld || now < then {
		return ""
	}
	// In a join, an unqualified pseudocolumn is ambiguous.
	return fmt.Sprintf("%[1]s.ORA_ROWSCN >= %[2]d OR %[1]s.ORA_ROWSCN IS NULL", c.dialect.Table(t.Name), then)
}
