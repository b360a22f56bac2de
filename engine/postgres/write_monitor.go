package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

// tableActivity is the server's count of the rows that this session wrote, and a sum that TRUNCATE changes.
type tableActivity struct{ rowCount, fileNodes int64 }

// writeMonitor compares the server's statistics of the transaction with the row counts of the connection's own statements.
type writeMonitor struct {
	conn    *conn
	catalog *schema.Catalog
	// expected has each table's activity if no trigger has written it. A partition counts under its root.
	expected map[schema.Name]tableActivity
}

func (c *conn) MonitorWrites(ctx context.Context, catalog *schema.Catalog) (engine.WriteMonitor, error) {
	m := &writeMonitor{conn: c, catalog: catalog}
	var err error
	m.expected, err = m.readActivity(ctx)
	return m, err
}

// readActivity returns an empty map if track_counts is off.
func (m *writeMonitor) readActivity(ctx context.Context) (map[schema.Name]tableActivity, error) {
	activity := map[schema.Name]tableActivity{}
	var name schema.Name
	var row tableActivity
	err := m.conn.forEachRow(ctx, `SELECT n.nspname, c.relname, c.relfilenode::int8, pg_stat_get_xact_tuples_inserted(c.oid)
  + pg_stat_get_xact_tuples_updated(c.oid) + pg_stat_get_xact_tuples_deleted(c.oid)
FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE c.relkind = 'r' AND current_setting('track_counts')::bool AND `+userSchemas,
		nil, []any{&name.Schema, &name.Table, &row.fileNodes, &row.rowCount}, func() {
			root := m.conn.findRoot(m.catalog, name)
			activity[root] = tableActivity{activity[root].rowCount + row.rowCount, activity[root].fileNodes + row.fileNodes}
		})
	return activity, err
}

func (m *writeMonitor) ExpectCascade(t *schema.Table, rowCount int64) {
	root := m.conn.findRoot(m.catalog, t.Name)
	activity := m.expected[root]
	activity.rowCount += rowCount
	m.expected[root] = activity
}

func (m *writeMonitor) Write(ctx context.Context, writes []engine.TableWrite) (total int64, err error) {
	rowCounts := make([]int64, len(writes))
	if len(writes) == 1 {
		rowCounts[0], err = m.conn.Exec(ctx, writes[0].SQL)
	} else {
		err = translateCombinedWriteError(m.conn.pg.QueryRow(ctx, buildCountingWrite(writes)).Scan(&rowCounts), writes)
	}
	if err != nil {
		return 0, translateTriggerError(err)
	}
	for i, rowCount := range rowCounts {
		m.ExpectCascade(writes[i].Table, rowCount)
		total += rowCount
	}
	return total, nil
}

// translateTriggerError makes a fault of an error inside a function, which may have any SQLSTATE, unless the server itself has failed.
func translateTriggerError(err error) error {
	serverError, isAnswer := errors.AsType[*pgconn.PgError](err)
	if !isAnswer || serverError.Where == "" || slices.Contains([]string{"08", "53", "57", "58", "XX"}, serverError.Code[:2]) {
		return err
	}
	return report.New(report.BadStatement, "local", serverError.Message)
}

// translateCombinedWriteError explains that the server supports no rule on a statement inside WITH.
func translateCombinedWriteError(err error, writes []engine.TableWrite) error {
	const featureNotSupported = "0A000"
	serverError, isAnswer := errors.AsType[*pgconn.PgError](err)
	if !isAnswer || serverError.Code != featureNotSupported || serverError.Routine != "RewriteQuery" {
		return translate(err)
	}
	names := sqlgen.Map(writes, func(write engine.TableWrite) string { return write.Table.Name.String() })
	slices.Sort(names)
	return report.New(report.RuleBlocksWrite, "tables", strings.Join(slices.Compact(names), ", "))
}

// buildCountingWrite joins writes into one statement that returns the array of their row counts.
func buildCountingWrite(writes []engine.TableWrite) string {
	steps, counts := make([]string, len(writes)), make([]string, len(writes))
	for i, write := range writes {
		steps[i] = fmt.Sprintf("w%d AS (%s RETURNING 1)", i, write.SQL)
		counts[i] = fmt.Sprintf("(SELECT count(*) FROM w%d)", i)
	}
	return "WITH " + strings.Join(steps, ", ") + " SELECT ARRAY[" + strings.Join(counts, ", ") + "]"
}

func (m *writeMonitor) GetTriggerWrites(ctx context.Context) (engine.TableSet, error) {
	actual, err := m.readActivity(ctx)
	written := engine.TableSet{All: len(actual) == 0}
	for name, activity := range actual {
		if activity != m.expected[name] {
			written.Add(name)
		}
	}
	for _, t := range m.catalog.Tables {
		if t.PartitionOf != nil && written.Contains(*t.PartitionOf) {
			written.Add(t.Name)
		}
	}
	return written, err
}
