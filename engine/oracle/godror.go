//go:build cgo

package oracle

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"reflect"
	"strings"
	"time"

	"github.com/godror/godror"
)

type driverSession struct {
	db   *sql.DB
	conn *sql.Conn
	tx   *sql.Tx
}

// dialDriver gives godror its parameters one by one: its own URL parser puts the password in its errors.
func dialDriver(ctx context.Context, l login) (session, error) {
	var p godror.ConnectionParams
	p.Username, p.Password, p.ConnectString = l.user, godror.NewPassword(l.password), l.target
	p.LibDir, p.ConfigDir, p.Timezone, p.StandaloneConnection = l.libDir, l.configDir, time.UTC, godror.Bool(true)
	db := sql.OpenDB(godror.NewConnector(p))
	conn, err := db.Conn(ctx)
	if err != nil {
		return nil, errors.Join(plain(err), db.Close())
	}
	return &driverSession{db: db, conn: conn}, nil
}

// plain drops the driver's wrapping, which lists connection parameters and bound values.
func plain(err error) error {
	if batch, ok := errors.AsType[*godror.BatchErrors](err); ok && len(batch.Errs) > 0 {
		first := batch.Errs[0]
		return &serverError{code: first.Code(), message: first.Message(), element: first.Offset() + 1}
	}
	if e, ok := godror.AsOraErr(err); ok {
		return &serverError{code: e.Code(), message: e.Message()}
	}
	if errors.Is(err, driver.ErrBadConn) || errors.Is(err, sql.ErrConnDone) {
		return driver.ErrBadConn
	}
	return err
}

// begin passes no options, so that godror runs no statement, and the engine's own SET TRANSACTION is the first.
func (s *driverSession) begin(ctx context.Context) (err error) {
	s.tx, err = s.conn.BeginTx(context.WithoutCancel(ctx), nil)
	return plain(err)
}

func (s *driverSession) end(commit bool) error {
	tx := s.tx
	if s.tx = nil; commit {
		return plain(tx.Commit())
	}
	return plain(tx.Rollback())
}

func (s *driverSession) run(ctx context.Context, statement string, args []any) (int64, error) {
	exec := s.conn.ExecContext
	if s.tx != nil {
		exec = s.tx.ExecContext
	}
	// A retry would repeat the part of an array that went in.
	result, err := exec(ctx, statement, append(args, godror.NoRetry())...)
	if err != nil {
		return 0, plain(err)
	}
	return result.RowsAffected()
}

func driverArray(array any) any {
	numbers, ok := array.([]number)
	if !ok {
		return array
	}
	converted := make([]godror.Number, len(numbers))
	for i, n := range numbers {
		converted[i] = godror.Number(n)
	}
	return converted
}

func (s *driverSession) exec(ctx context.Context, statement string, arrays ...any) (int64, error) {
	var args []any
	for _, array := range arrays {
		args = append(args, driverArray(array))
	}
	switch verb := verbOf(statement); {
	case verb == "INSERT" && len(arrays) > 0:
		args = append(args, godror.PartialBatch()) // only then does the driver say which element failed
	case verb == "CREATE":
		args = append(args, godror.WarningAsError()) // code that does not compile is only a warning
	}
	return s.run(ctx, statement, args)
}

func (s *driverSession) call(ctx context.Context, block string, arrays ...any) (out string, err error) {
	var args []any
	for _, array := range arrays {
		value := reflect.ValueOf(driverArray(array)).Index(0).Interface()
		if raw, ok := value.([]byte); ok && raw == nil {
			value = []byte{} // the driver takes nil for an array of no elements
		}
		args = append(args, value)
	}
	_, err = s.run(ctx, block, append(args, sql.Out{Dest: &out}))
	return strings.TrimSpace(out), err
}

func (s *driverSession) query(ctx context.Context, statement string, fetch int) (cursor, error) {
	query := s.conn.QueryContext
	if s.tx != nil {
		query = s.tx.QueryContext
	}
	rows, err := query(ctx, statement, godror.FetchArraySize(fetch), godror.PrefetchCount(fetch), godror.LobAsReader(), godror.NumberAsString()) //nolint:rowserrcheck // next does
	if err != nil {
		return nil, plain(err)
	}
	names, err := rows.Columns()
	if err != nil {
		return nil, errors.Join(plain(err), rows.Close())
	}
	c := &driverCursor{rows: rows, row: make([]any, len(names))}
	for i := range c.row {
		c.into = append(c.into, &c.row[i])
	}
	return c, nil
}

func (s *driverSession) close() error { return errors.Join(s.conn.Close(), s.db.Close()) }

type driverCursor struct {
	rows      *sql.Rows
	row, into []any
}

func (c *driverCursor) next() ([]any, error) {
	if !c.rows.Next() {
		return nil, plain(c.rows.Err())
	}
	err := c.rows.Scan(c.into...)
	for i, cell := range c.row {
		if lob, ok := cell.(*godror.Lob); ok {
			c.row[i] = driverLocator{lob}
		}
	}
	return c.row, plain(err)
}

func (c *driverCursor) close() error { return plain(c.rows.Close()) }

type driverLocator struct{ lob *godror.Lob }

func (l driverLocator) Read(p []byte) (int, error) {
	n, err := l.lob.Read(p)
	return n, plain(err)
}

func (l driverLocator) length() (int64, error) {
	n, err := l.lob.Size()
	if errors.Is(err, godror.ErrCLOB) { // it only says that n is not in bytes
		return n, nil
	}
	return n, plain(err)
}
