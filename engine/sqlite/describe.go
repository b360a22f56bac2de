package sqlite

import (
	"context"

	"github.com/ncruces/go-sqlite3"

	"github.com/synch4go/synch/schema"
)

// Describe gives an expression no type, as SQLite does.
func (c *conn) Describe(ctx context.Context, from string) (columns []schema.Column, err error) {
	err = c.prepare(ctx, "SELECT * FROM "+from, func(stmt *sqlite3.Stmt) error {
		for i := range stmt.ColumnCount() {
			columns = append(columns, schema.Column{Name: stmt.ColumnName(i), Type: logicalType(stmt.ColumnDeclType(i))})
		}
		return nil
	})
	return columns, err
}
