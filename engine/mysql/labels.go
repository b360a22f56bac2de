package mysql

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/go-sql-driver/mysql"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/schema"
)

// readLossyLabels corrects the labels of enums and sets, in which the catalog and SHOW CREATE TABLE have a question mark for an emoji.
func (r *catalogReader) readLossyLabels(ctx context.Context) error {
	for _, t := range r.catalog.Tables {
		for i := range t.Columns {
			if err := r.correctLabels(ctx, t, &t.Columns[i]); err != nil && !isDenied(err) {
				return err
			}
		}
	}
	return nil
}

// isDenied reports whether err is due to a missing privilege or a read-only transaction. Neither applies to an import.
func isDenied(err error) bool {
	const readOnlyTransaction = 1792
	serverError, isAnswer := errors.AsType[*mysql.MySQLError](err)
	return report.Is(err, report.NoRight) || isAnswer && serverError.Number == readOnlyTransaction
}

func (r *catalogReader) correctLabels(ctx context.Context, t *schema.Table, c *schema.Column) error {
	for i, shown := range c.Type.Labels {
		if !strings.Contains(shown, "?") {
			continue
		}
		number := uint64(i) + 1
		if c.Type.Kind != schema.Enum {
			number = 1 << i
		}
		label, err := r.readLabel(ctx, t, c, number)
		if err != nil {
			return err
		}
		if utf8.ValidString(label) {
			c.Type.Labels[i] = label
		}
	}
	return nil
}

// readLabel stores a label's number in a variable or a temporary table of the column's type, and returns its text.
func (r *catalogReader) readLabel(ctx context.Context, t *schema.Table, c *schema.Column, number uint64) (label string, err error) {
	table, column := r.dialect.Table(t.Name), r.dialect.Quote(c.Name)
	scanLabel := func(row []string) { label = row[0] }
	if r.dialect.maria {
		sql := fmt.Sprintf("BEGIN NOT ATOMIC DECLARE v TYPE OF %s.%s DEFAULT %d; SELECT v; END", table, column, number)
		err = r.each(ctx, sql, scanLabel)
		return label, err
	}
	const scratch = "`synch$label`"
	if _, err := r.Exec(ctx, "CREATE TEMPORARY TABLE "+scratch+" SELECT "+column+" FROM "+table+" LIMIT 0"); err != nil {
		return "", err
	}
	if _, err = r.Exec(ctx, fmt.Sprintf("INSERT INTO %s VALUES (%d)", scratch, number)); err == nil {
		err = r.each(ctx, "SELECT * FROM "+scratch, scanLabel)
	}
	return label, errors.Join(err, engine.ExecAll(ctx, r, "DROP TEMPORARY TABLE "+scratch))
}
