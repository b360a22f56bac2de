package streams

import (
	"fmt"
	"testing"

	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/internal/testkit"
	"github.com/synch4go/synch/internal/testsite"
	"github.com/synch4go/synch/report"
)

// audit exports an audit, with no bundle beside it.
func (l *link) audit() report.File {
	l.t.Helper()
	files, err := l.hq.tryExport(exportOptions{Audit: true}, "east")
	testkit.Must(l.t, err)
	testkit.Equal(l.t, "the bundle beside the audit", files[0].Outcome, report.NoChanges)
	return files[1]
}

func finds(t testing.TB, result report.File, missing, different, extra int64) {
	t.Helper()
	var got [3]int64
	for _, table := range result.Tables {
		got = [3]int64{got[0] + table.Missing, got[1] + table.Different, got[2] + table.Extra}
	}
	testkit.Equal(t, "missing, different and extra", got, [3]int64{missing, different, extra})
}

func TestAuditAndRepair(t *testing.T) {
	testdb.EachPair(t, func(t *testing.T, from, to *testdb.Engine) {
		l := newLink(t, from, to)
		l.hq.Configure(testsite.Feed + forItem + overlapping)
		l.send("CREATE TABLE mixed (code varchar(10), day date, amount decimal(12,2), ratio double precision, ok boolean, tag char(5), PRIMARY KEY (code, day))",
			"INSERT INTO mixed VALUES ('预算', '1988-07-01', 10.50, 0.1, true, 'ab'), ('', '2024-02-29', -3, 1e300, false, ''), ('n', '2000-01-01', NULL, NULL, NULL, NULL)",
			"INSERT INTO item VALUES (4, 0, '2020-06-09 00:00:00.25')")
		l.east.db.Unchanged(func() { finds(t, l.east.take(l.audit(), report.Matches), 0, 0, 0) })

		l.east.db.Exec("INSERT INTO item VALUES (77, 0, NULL)")
		testsite.WantNote(t, l.east.take(l.audit(), report.Matches), report.RowExtra, "77")

		l.east.db.Exec("DELETE FROM item WHERE id = 1", "UPDATE item SET v = NULL WHERE id = 2", "UPDATE mixed SET amount = 10.51 WHERE code = '预算'")
		result := l.east.refuses(l.audit(), report.Refused, report.RowMissing, "item")
		testkit.Equal(t, "outcome", result.Outcome, report.Differs)
		finds(t, result, 1, 2, 1)
		testsite.WantNote(t, l.hq.take(receipt(result), report.Noted), report.WillRepair, "2 rows of item")
		repair := l.change()
		covers(t, repair, 1, 2)
		carries(t, repair, 3, 0)
		l.east.take(repair, report.Applied)
		l.hq.take(receipt(result), report.AlreadyApplied)
		finds(t, l.east.take(l.audit(), report.Matches), 0, 0, 1)
		l.east.wantItems("1|0", "2|0", "3|0", "4|0", "77|0")
	})
}

func TestAuditRepairsADroppedTable(t *testing.T) {
	eachLink(t, func(t *testing.T, l *link) {
		l.send()
		l.east.db.Exec("DROP TABLE item")
		result := l.east.refuses(l.audit(), report.Refused, report.RowMissing)
		finds(t, result, 3, 0, 0)
		l.hq.take(receipt(result), report.Noted)
		l.send()
		l.same()
	})
}

func TestAuditLeavesOutAlteredColumns(t *testing.T) {
	eachLink(t, func(t *testing.T, l *link) {
		l.east.db.Exec("CREATE TABLE item (id integer PRIMARY KEY, v integer, stamp " + l.dialect().stamp + ")")
		l.east.Configure(testsite.Accept + "[accept.hq.table.item]\nkeep = ['v']")
		l.send()
		l.east.db.Exec("UPDATE item SET v = 42")
		result := l.east.take(l.audit(), report.PartlyMatches)
		testsite.WantNote(t, result, report.KeysAudited, ": v.")
		l.hq.take(receipt(result), report.Noted)
		testsite.WantNote(t, l.east.take(l.audit(), report.PartlyMatches), report.Unaudited, ": v.")
		l.east.db.Exec("UPDATE item SET stamp = NULL WHERE id = 2")
		finds(t, l.east.refuses(l.audit(), report.Refused, report.RowDiffers), 0, 1, 0)
	})
}

func TestAuditComparesOnlyAtItsPosition(t *testing.T) {
	eachLink(t, func(t *testing.T, l *link) {
		l.send()
		old := l.audit()
		l.exec(bump)
		files, err := l.hq.tryExport(exportOptions{Audit: true})
		testkit.Must(t, err)
		l.east.refuses(files[1], report.OutOfSequence, report.AuditPosition, "bundle 2", "at 1")
		results, err := l.east.tryImport(importOptions{}, files[1], files[0])
		testkit.Must(t, err)
		testkit.Equal(t, "outcomes", fmt.Sprint(results[0].Outcome, ", ", results[1].Outcome), "applied, matches")
		refusal := l.east.refuses(old, report.OutOfSequence, report.AuditPosition, "bundle 1", "at 2")
		l.hq.take(receipt(refusal), report.Noted)
		l.quiet()
		l.east.Configure("[accept.hq]\ntables = ['other']")
		l.east.refuses(files[1], report.Untrusted, report.TableNotAccepted)
	})
}

func TestAuditIsSmall(t *testing.T) {
	eachLink(t, func(t *testing.T, l *link) {
		const rows = 20_000
		l.change(insertItems(4, rows))
		if size := l.audit().Bytes; size > 12*rows {
			t.Fatalf("the audit of %d rows has %d bytes", rows, size)
		}
	})
}
