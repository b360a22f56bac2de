package mysql

import (
	"context"
	"errors"

	"github.com/go-sql-driver/mysql"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/report"
)

// FreezeClock relies on MariaDB storing no history row whose start and end are equal.
func (c *conn) FreezeClock(ctx context.Context) (isPermitted bool, err error) {
	const forbiddenByOption = 1290 // secure_timestamp
	_, err = c.Exec(ctx, "SET timestamp = @@timestamp")
	serverError, isAnswer := errors.AsType[*mysql.MySQLError](err)
	if report.Is(err, report.NoRight) || isAnswer && serverError.Number == forbiddenByOption {
		return false, nil
	}
	return err == nil, err
}

func (c *conn) ResumeClock(ctx context.Context) error {
	return engine.ExecAll(ctx, c, "SET timestamp = DEFAULT")
}
