package oracle

import (
	"context"
	"database/sql/driver"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/report"
)

const (
	nameInUse         = 955
	noSuchTable       = 942
	lacksRight        = 1031
	alwaysNumbers     = 32795
	noParent          = 2291
	hasChild          = 2292
	redefined         = 1466
	sequenceExhausted = 8004
)

var (
	// Keys, NULLs, sizes, checks, conversions, triggers, and constraints that were deferred.
	rejections = []int{1, 1400, 1401, 1402, 1407, 1426, 1438, 1476, 1722, 2091, 2290, 4088, 6502, 12899, 14400, 14402, 30926}
	// The table was redefined or truncated, or the undo is gone.
	lostSnapshots = []int{1410, redefined, 1555, 8103, 8176, 22924}
	lockWaits     = []int{54, 2049, 4021, 30006}
	deadlocks     = []int{60, 4020, 8177}
	// The session was killed, the server is shutting down, or the line is dead.
	lostConnections = []int{28, 1089, 3113, 3114, 3135}
	// A call timed out or was cancelled, the network failed, or a failover lost the status of the transaction.
	unknownOutcomes = []int{1013, 3156, 12152, 12571, 25405, 25408}
	// No such user, a foreign key without a constraint to refer to, two identities, and what does not compile.
	badStatements = []int{1918, 2270, 30669, 3001, 6550}
	missingRights = []int{lacksRight, 1045, 1536, 1950, 41900}

	// columnNamed finds "OWNER"."TABLE"."COLUMN".
	columnNamed = regexp.MustCompile(`"[^"]+"\."([^"]+)"\."([^"]+)"`)
)

func codeOf(err error) int {
	if e, ok := errors.AsType[*serverError](err); ok {
		return e.code
	}
	return 0
}

func oneLine(err error) string { return strings.Join(strings.Fields(err.Error()), " ") }

// translate makes faults of the server's errors that an operator can act on. Row is as for [engine.Rejection].
func translate(ctx context.Context, err error, row int64) error {
	if err != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	switch code := codeOf(err); {
	case errors.Is(err, driver.ErrBadConn): // the driver keeps the cause to itself
		return report.New(report.ConnectionLost, "local", "the connection to the Oracle server was lost")
	case code == 0:
		return err
	case code == alwaysNumbers || code == alwaysNumbers+1:
		return report.New(report.AlwaysIdentity, "local", oneLine(err))
	// Parents and children have been checked by now, so the cause is most likely a cycle.
	case code == noParent || code == hasChild:
		advice := " (where tables refer to each other, make their foreign keys DEFERRABLE)"
		return engine.MarkForeignKeyViolation(engine.Rejection("", "", oneLine(err)+advice, row))
	// The ranges are those of impossible dates and of RAISE_APPLICATION_ERROR.
	case slices.Contains(rejections, code) || code >= 1830 && code <= 1878 || code >= 20000 && code <= 20999:
		var table, column string
		if names := columnNamed.FindStringSubmatch(err.Error()); names != nil {
			table, column = swapCase(names[1]), swapCase(names[2])
		}
		return engine.Rejection(table, column, oneLine(err), row)
	case slices.Contains(lostSnapshots, code):
		return report.New(report.SnapshotLost, "local", oneLine(err))
	case slices.Contains(lockWaits, code):
		return report.New(report.LockHeld, "local", oneLine(err))
	case slices.Contains(deadlocks, code):
		return report.New(report.Deadlock, "local", oneLine(err))
	case slices.Contains(lostConnections, code):
		return report.New(report.ConnectionLost, "local", oneLine(err))
	case slices.Contains(missingRights, code):
		return report.New(report.NoRight, "local", oneLine(err))
	case code >= 900 && code <= 999 || code >= 1700 && code <= 1799 || slices.Contains(badStatements, code):
		return report.New(report.BadStatement, "local", oneLine(err))
	}
	return err
}

// dialFault explains a failure to connect.
func dialFault(err error, l login) error {
	if _, isFault := errors.AsType[*report.Fault](err); isFault {
		return err
	}
	message := err.Error()
	if l.password != "" {
		message = strings.ReplaceAll(message, l.password, "***")
	}
	message = strings.Join(strings.Fields(message), " ")
	if strings.Contains(err.Error(), "DPI-1047") || strings.Contains(err.Error(), "DPI-1072") {
		return report.New(report.NoClient, "local", message)
	}
	return report.New(report.NoConnection, "local", message)
}
