package streams

import (
	"os"
	"testing"

	"github.com/synch4go/synch/internal/testkit"
	"github.com/synch4go/synch/internal/testsite"
	"github.com/synch4go/synch/report"
)

func TestResyncFromBeforeARestoreIsRefused(t *testing.T) {
	eachLink(t, func(t *testing.T, l *link) {
		l.send()
		restore := l.hq.backUpState()
		stale := l.export(resync)
		restore()
		l.send(bump, insertItems(4, 4))
		refusal := l.east.refuses(stale, report.OutOfSequence, report.StaleBundle, "Discard it")
		l.east.db.Unchanged(func() {
			_, err := l.east.tryImport(prune, stale)
			testsite.WantFault(t, err, report.OutOfSequence, report.StaleBundle)
		})
		l.hq.take(receipt(refusal), report.Noted)
		l.send(bump)
		l.same()
		l.startsAfresh()
	})
}

func TestResyncAfterTheSenderClockWasAhead(t *testing.T) {
	eachLink(t, func(t *testing.T, l *link) {
		simulateFutureClock := func() {
			l.east.db.Exec("UPDATE synch_ledger SET bundle_id = '2999-01-01T00:00:00Z' WHERE kind = 'created'")
		}
		l.send()
		// A sender that knows the applied bundle needs no clock.
		simulateFutureClock()
		l.startsAfresh()

		simulateFutureClock()
		testkit.Must(t, os.RemoveAll(l.hq.stateDir()))
		refusal := l.east.refuses(l.change("DELETE FROM item WHERE id = 2"), report.OutOfSequence, report.StaleBundle, "receipt", "--resync")
		l.hq.take(receipt(refusal), report.Noted)
		l.startsAfresh()
	})
}
