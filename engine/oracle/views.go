package oracle

import (
	"context"
	"strings"

	"github.com/synch4go/synch/schema"
)

const (
	listViewColumns = `SELECT c.owner, c.table_name, c.column_name FROM all_tab_columns c JOIN all_views v ON v.owner = c.owner AND v.view_name = c.table_name
WHERE c.owner` + userSchemas + ` ORDER BY c.owner, c.table_name, c.column_id`
	listViews = `SELECT owner, view_name, text FROM all_views WHERE owner` + userSchemas + ` ORDER BY owner, view_name`
)

// Views names a view of the default schema without it, since that is another at the receiver.
func (c *conn) Views(ctx context.Context, wanted func(schema.Name) bool) (views []schema.View, err error) {
	d, columns := c.dialect, map[schema.Name][]string{}
	err = each(ctx, c.main, listViewColumns, func(r record) {
		columns[d.tableName(r)] = append(columns[d.tableName(r)], d.Quote(r.name(2)))
	})
	if err == nil {
		err = each(ctx, c.main, listViews, func(r record) {
			name := d.tableName(r)
			quoted := d.Table(name)
			if name.Schema == "" {
				quoted = d.Quote(name.Table)
			}
			if wanted(name) {
				views = append(views, schema.View{Name: name, SQL: "CREATE OR REPLACE VIEW " + quoted + " (" + strings.Join(columns[name], ", ") + ") AS " + r[2]})
			}
		})
	}
	return views, translate(ctx, err, 0)
}
