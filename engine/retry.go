package engine

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/synch4go/synch/report"
)

// pauses has the least wait before each further try.
var pauses = []time.Duration{100 * time.Millisecond, 400 * time.Millisecond, 1600 * time.Millisecond}

// Retry calls transaction, which makes its own connection, again after a deadlock, a
// serialization failure or a lost snapshot. It returns a note for each time that it did.
func Retry(ctx context.Context, transaction func() error) (notes report.Faults, err error) {
	for try := 0; ; try++ {
		if err = transaction(); err == nil || try == len(pauses) {
			return notes, err
		}
		cause := report.FaultsOf(err)[0]
		note, again := map[report.Code]report.Code{report.Deadlock: report.Retried, report.SnapshotLost: report.Restarted}[cause.Code]
		if !again {
			return notes, err
		}
		// By chance two runs that clashed come back at different times.
		select {
		case <-time.After(pauses[try] + rand.N(pauses[try]/2)):
			notes.Append(report.New(note, "table", cause.Table))
		case <-ctx.Done():
			return notes, report.New(report.Cancelled)
		}
	}
}

// AtCommit explains the error of a commit: without an answer, nobody knows whether it happened.
func AtCommit(err error) error {
	if report.Is(err, report.ConnectionLost) {
		return report.New(report.CommitUnknown, "local", report.FaultsOf(err)[0].Local)
	}
	return err
}

// InStatement adds to a fault about a lock how the statement that waited begins. It returns err.
func InStatement(err error, sql string) error {
	if report.Is(err, report.LockHeld) {
		return report.FaultsOf(err)[0].With("statement", Opening(sql))
	}
	return err
}
