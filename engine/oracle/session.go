package oracle

import (
	"context"
	"fmt"
	"io"
	"strconv"
)

// session is all that the engine asks of a driver. Outside a transaction each
// statement commits by itself. The server's errors are [*serverError].
type session interface {
	begin(ctx context.Context) error
	// end commits or rolls back.
	end(commit bool) error
	// exec runs a statement once, or once for each element of its arrays. An array is a
	// []sql.NullInt64, []sql.NullFloat64, []number, []string or [][]byte; empty elements are NULL.
	exec(ctx context.Context, sql string, arrays ...any) (rows int64, err error)
	// call runs a block on arrays of one element, and returns the text that it puts in one more variable.
	call(ctx context.Context, block string, arrays ...any) (string, error)
	// query fetches so many rows in each round trip.
	query(ctx context.Context, sql string, fetch int) (cursor, error)
	close() error
}

// number is decimal text that is bound as a NUMBER, whatever the NLS settings.
type number string

// cursor is an open query.
type cursor interface {
	// next returns a row, or nil after the last. The row and its locators are good until the next
	// call. A cell is an int64, float32, float64, bool, string, []byte or [locator]; NULL is nil or "".
	next() ([]any, error)
	close() error
}

// locator reads a LOB. Text arrives as UTF-8.
type locator interface {
	io.Reader
	// length counts a BLOB's bytes, or a CLOB's UTF-16 code units.
	length() (int64, error)
}

// serverError is an ORA- error or, with no code, one of the client library's.
type serverError struct {
	code    int
	message string
	// element counts from one within the arrays, and is zero where it is not known.
	element int
}

func (e *serverError) Error() string {
	if e.code == 0 {
		return e.message
	}
	return fmt.Sprintf("ORA-%05d: %s", e.code, e.message)
}

// record is a row of one of the engine's own queries, as text. NULL is empty.
type record []string

func (r record) name(i int) string { return swapCase(r[i]) }

func (r record) number(i int) int {
	n, _ := strconv.Atoi(r[i])
	return n
}

func each(ctx context.Context, s session, sql string, visit func(record)) error {
	rows, err := s.query(ctx, sql, 256)
	if err != nil {
		return err
	}
	defer rows.close() //nolint:errcheck // next reports what matters
	for {
		row, err := rows.next()
		if row == nil || err != nil {
			return err
		}
		r := make(record, len(row))
		for i, cell := range row {
			if cell != nil {
				r[i] = fmt.Sprint(cell)
			}
		}
		visit(r)
	}
}
