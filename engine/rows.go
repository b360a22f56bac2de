package engine

import (
	"context"
	"errors"

	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

// Rows calls visit for each row of a query.
func Rows(ctx context.Context, r Reader, q sqlgen.Query, visit func(b *schema.Batch, row int) error) error {
	return schema.Each(r.Read(ctx, q), func(b *schema.Batch) error {
		for row := range b.Len() {
			if err := visit(b, row); err != nil {
				return err
			}
		}
		return nil
	})
}

// Number runs a query for one integer. NULL, or no row, gives zero.
func Number(ctx context.Context, r Reader, q sqlgen.Query) (n int64, err error) {
	err = Rows(ctx, r, q, func(b *schema.Batch, row int) error {
		n = b.Columns[0].Words[row]
		return nil
	})
	return n, err
}

// ExecAll runs, in turn, the statements that are not empty.
func ExecAll(ctx context.Context, w Writer, statements ...string) error {
	for _, sql := range statements {
		if sql == "" {
			continue
		}
		if _, err := w.Exec(ctx, sql); err != nil {
			return err
		}
	}
	return nil
}

// Rejection returns the fault for data that the database refused. Row counts from
// one within a load, and is zero where it is not known.
func Rejection(table, column, reason string, row int64) *report.Fault {
	fault := report.New(report.RowRejected, "table", table, "column", column, "local", reason)
	if row > 0 {
		return fault.With("row", report.Number(row))
	}
	return fault
}

// AsRejection returns the fault if err is one from [Rejection], and otherwise nil.
func AsRejection(err error) *report.Fault {
	if fault, ok := errors.AsType[*report.Fault](err); ok && fault.Code == report.RowRejected {
		return fault
	}
	return nil
}
