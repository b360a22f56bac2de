package mysql

import (
	"context"
	"database/sql/driver"
	"strings"

	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

// Describe goes by the protocol, which tells neither lengths nor labels.
func (c *conn) Describe(ctx context.Context, from string) ([]schema.Column, error) {
	rows, err := c.session.QueryContext(ctx, "SELECT * FROM "+from+" LIMIT 0", nil)
	if err != nil {
		return nil, translate(err)
	}
	var columns []schema.Column
	for i, name := range rows.Columns() {
		declared, isUnsigned := strings.CutPrefix(strings.ToLower(rows.(driver.RowsColumnTypeDatabaseTypeName).ColumnTypeDatabaseTypeName(i)), "unsigned ")
		precision, scale, _ := rows.(driver.RowsColumnTypePrecisionScale).ColumnTypePrecisionScale(i)
		t := nativeTypes[declared]
		t.Native, t.Unsigned, t.Length, t.Padded = schema.Native{Engine: engineName, Name: declared}, t.Unsigned || isUnsigned, 0, false
		switch {
		case t.Kind == 0:
			t.Kind = schema.Text
		case declared == "enum" || declared == "set":
			t.Kind, t.Labels = schema.Text, []string{} // it has some, and sorts by their places
		case declared == "bit":
			t.Bits = 64
		case t.Kind == schema.Decimal && precision <= 65 && scale <= precision:
			t.Precision, t.Scale = int(precision), int(scale)
		case t.Kind == schema.Time || t.Kind == schema.Timestamp || t.Kind == schema.Instant:
			t.Scale = int(min(scale, 6))
		}
		columns = append(columns, schema.Column{Name: name, Type: t})
	}
	if err := rows.Close(); err != nil {
		return nil, translate(err)
	}
	return columns, c.describeCollations(ctx, from, columns)
}

// describeCollations fills in the collations of text columns, for which the protocol gives only the connection's.
func (c *conn) describeCollations(ctx context.Context, from string, columns []schema.Column) error {
	exprs := sqlgen.Map(columns, func(column schema.Column) string {
		if column.Type.Kind != schema.Text {
			return "NULL"
		}
		return "COLLATION(MAX(" + c.dialect.Quote(column.Name) + "))"
	})
	sql := "SELECT " + strings.Join(exprs, ", ") + " FROM (SELECT * FROM " + from + " LIMIT 0) synch_empty"
	return c.each(ctx, sql, func(row []string) {
		for i, collation := range row {
			if collation != "binary" {
				columns[i].Type.Native.Charset = collation
			}
		}
	})
}
