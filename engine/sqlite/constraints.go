package sqlite

import (
	"context"
	"slices"
	"strings"

	"github.com/ncruces/go-sqlite3"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

// DropUniqueConstraint rebuilds the table without the constraint, and restoring rebuilds it again. No trigger fires for either.
func (c *conn) DropUniqueConstraint(ctx context.Context, t *schema.Table, columns []string) (restore []string, err error) {
	// The catalog's definitions do not show the indexes and triggers that this transaction has dropped or added.
	var definitions []string
	err = c.prepare(ctx, `SELECT sql, 0, type <> 'table', rowid FROM main.sqlite_schema WHERE sql IS NOT NULL AND `+isOfTable(t)+`
UNION ALL SELECT sql, 1, 1, rowid FROM temp.sqlite_schema WHERE type = 'trigger' AND `+isOfTable(t)+` ORDER BY 2, 3, 4`,
		func(row *sqlite3.Stmt) error {
			for row.Step() {
				sql := row.ColumnText(0)
				if row.ColumnBool(1) {
					sql = strings.Replace(sql, "CREATE", "CREATE TEMP", 1)
				}
				definitions = append(definitions, sql)
			}
			return row.Err()
		})
	if err != nil {
		return nil, err
	}
	original, relaxed := parseDefinition(definitions[0]), parseDefinition(definitions[0])
	relaxed.dropConstraint("unique", columns)
	if relaxed.String() == original.String() {
		return nil, nil
	}
	rebuild := func(body *definition) []string {
		return slices.Concat(dialect{}.rebuild(&sqlgen.Alteration{Table: t}, body), definitions[1:])
	}
	return rebuild(original), engine.ExecAll(ctx, c, rebuild(relaxed)...)
}
