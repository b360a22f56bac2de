package exporter

import (
	"bytes"
	"slices"

	"github.com/synch4go/synch/internal/fingerprint"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/schema"
)

// isVolatile reports whether two reads of the table can differ despite the snapshot:
// it has no transactions, or a filter may depend on the time or on such a table.
func (t *table) isVolatile() bool {
	return t.Table.NoRollback || t.Source.Where != "" || t.Source.Parent != nil
}

// isReadOnce reports whether the changed rows must all come from the scan, through the pile.
func (t *table) isReadOnce() bool { return t.picker != nil || t.run.singleRead && t.isVolatile() }

// requestSingleRead ends the run as after a lost snapshot. The retry reads each volatile table only once,
// so that the rows which it sends are those whose fingerprints it stores.
func (t *table) requestSingleRead() error {
	t.run.sourceChanged = true
	return report.New(report.SnapshotLost, "table", t.name)
}

// scannedRow is a row's fingerprint, which is zero if only its key was read, and its route.
type scannedRow struct {
	fingerprint uint64
	route       route
}

func (l *lacks) addExpected(e *fingerprint.Entry) {
	const overhead = 64
	l.expected[string(e.Key)] = scannedRow{e.Print, slices.Clone(e.Route)}
	l.size += len(e.Key) + len(e.Route) + overhead
}

// matchesScan reports whether the rows that were read again by key are as the scan saw them.
func (c *changes) matchesScan(q *reading, b *schema.Batch) bool {
	if len(c.lacks.expected) == 0 {
		return true
	}
	var key, encoded []byte
	for row := range b.Len() {
		key, encoded = b.Encode(key[:0], c.keyAt, row), b.Encode(encoded[:0], c.allAt, row)
		expected, found := c.lacks.expected[string(key)]
		if !found {
			continue
		}
		if expected.fingerprint != 0 && expected.fingerprint != c.hashRow(encoded) ||
			!bytes.Equal(expected.route, c.appendRoute(nil, q, b, row, key)) {
			return false
		}
	}
	return true
}
