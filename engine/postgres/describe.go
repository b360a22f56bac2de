package postgres

import (
	"context"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/synch4go/synch/schema"
)

func (c *conn) Describe(ctx context.Context, from string) ([]schema.Column, error) {
	r := &catalogReader{conn: c}
	if err := r.readTypes(ctx); err != nil {
		return nil, translate(err)
	}
	var statement *pgconn.StatementDescription
	err := c.runInTransaction(ctx, readMode, func() (err error) {
		statement, err = c.pg.PgConn().Prepare(ctx, "", "SELECT * FROM "+from, nil)
		return err
	})
	if err != nil {
		return nil, translate(err)
	}
	columns := make([]schema.Column, len(statement.Fields))
	for i, field := range statement.Fields {
		columns[i].Name = field.Name
		r.setType(&columns[i], field.DataTypeOID, field.TypeModifier)
	}
	return columns, nil
}
