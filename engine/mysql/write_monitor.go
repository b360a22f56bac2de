package mysql

import (
	"context"
	"errors"
	"slices"
	"strconv"

	"github.com/go-sql-driver/mysql"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/schema"
)

// writeMonitor counts the session's writing statements, which include those inside triggers. The server has no count by table.
type writeMonitor struct {
	conn            *conn
	hasNestedWrites bool
}

func (c *conn) MonitorWrites(context.Context, *schema.Catalog) (engine.WriteMonitor, error) {
	return &writeMonitor{conn: c}, nil
}

func (m *writeMonitor) countStatements(ctx context.Context) (int64, error) {
	return m.conn.sumStatus(ctx, `'Com_insert', 'Com_insert_select',
  'Com_replace', 'Com_replace_select', 'Com_update', 'Com_update_multi', 'Com_delete', 'Com_delete_multi'`)
}

// sumStatus adds the session's status counters that quotedNames lists.
func (c *conn) sumStatus(ctx context.Context, quotedNames string) (total int64, err error) {
	err = c.each(ctx, "SHOW SESSION STATUS WHERE Variable_name IN ("+quotedNames+")", func(row []string) {
		count, _ := strconv.ParseInt(row[1], 10, 64) // a counter is always an integer
		total += count
	})
	return total, err
}

func (m *writeMonitor) Write(ctx context.Context, writes []engine.TableWrite) (int64, error) {
	if m.hasNestedWrites {
		rowCount, err := m.conn.Exec(ctx, writes[0].SQL)
		return rowCount, translateTriggerError(err)
	}
	before, err := m.countStatements(ctx)
	if err != nil {
		return 0, err
	}
	rowCount, err := m.conn.Exec(ctx, writes[0].SQL)
	if err != nil {
		return 0, translateTriggerError(err)
	}
	after, err := m.countStatements(ctx)
	m.hasNestedWrites = after != before+1
	return rowCount, err
}

// translateTriggerError makes a fault of an error that a trigger's body causes. The general classes also have the server's own failures.
func translateTriggerError(err error) error {
	const tableInUse, unknownDefiner = 1442, 1449
	serverError, isAnswer := errors.AsType[*mysql.MySQLError](err)
	if !isAnswer {
		return err
	}
	isGeneral := slices.Contains([]string{"HY", "08", "70", "25", "40"}, string(serverError.SQLState[:2]))
	if isGeneral && serverError.Number != tableInUse && serverError.Number != unknownDefiner {
		return err
	}
	return report.New(report.BadStatement, "local", serverError.Message)
}

// ExpectCascade has nothing to record: a cascade runs no statement.
func (*writeMonitor) ExpectCascade(*schema.Table, int64) {}

func (m *writeMonitor) GetTriggerWrites(context.Context) (engine.TableSet, error) {
	return engine.TableSet{All: m.hasNestedWrites}, nil
}
