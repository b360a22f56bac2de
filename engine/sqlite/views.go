package sqlite

import (
	"context"

	"github.com/ncruces/go-sqlite3"

	"github.com/synch4go/synch/schema"
)

// Views ends each definition with a query, because SQLite would create a view of tables that it lacks.
func (c *conn) Views(ctx context.Context, wanted func(schema.Name) bool) (views []schema.View, err error) {
	err = c.prepare(ctx, `SELECT name, sql, (SELECT json_group_array(sql) FROM main.sqlite_schema WHERE type = 'trigger' AND tbl_name = v.name COLLATE NOCASE)
FROM main.sqlite_schema v WHERE type = 'view' ORDER BY name`, func(row *sqlite3.Stmt) error {
		for row.Step() {
			if name := (schema.Name{Table: row.ColumnText(0)}); wanted(name) {
				quoted := dialect{}.Table(name)
				views = append(views, schema.View{Name: name,
					SQL: "DROP VIEW IF EXISTS " + quoted + ";\n" + row.ColumnText(1) + "\n;\nSELECT * FROM " + quoted + " LIMIT 0"})
				if err := row.ColumnJSON(2, &views[len(views)-1].Attached); err != nil {
					return err
				}
			}
		}
		return row.Err()
	})
	return views, err
}
