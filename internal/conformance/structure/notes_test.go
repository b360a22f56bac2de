package structure_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/internal/testkit"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/site"
)

func TestImportReportsEveryNote(t *testing.T) {
	const tableCount = report.MaxFaults + 1
	l := newLink(t, testdb.SQLite, testdb.SQLite)
	var script strings.Builder
	for i := range tableCount {
		fmt.Fprintf(&script, "CREATE TABLE t%03d (id int PRIMARY KEY, n int CHECK (n > 0));", i)
	}
	path := l.export(script.String(), "INSERT INTO t100 VALUES (1, 1)")
	l.notes(l.take(dry, path), report.NotCarried, tableCount, "t000", "t100")

	file := l.take(site.ImportOptions{}, path)
	l.notes(file, report.NotCarried, tableCount, "t000", "t100")
	l.target.Want("t100", "1|1")
	history, err := l.east.History(t.Context(), report.Search{Command: "import"})
	testkit.Must(t, err)
	l.notes(history[0].Files[0], report.NotCarried, tableCount)
	testkit.Equal(t, "answer in the receipt", l.hq.MustImport(file.Receipt)[0].Answer, report.Applied)
}
