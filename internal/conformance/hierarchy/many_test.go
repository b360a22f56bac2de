package hierarchy

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/internal/testkit"
	"github.com/synch4go/synch/internal/testsite"
	"github.com/synch4go/synch/report"
)

const (
	fromCounties = "[groups]\ncounties = ['c*']\n[accept.counties]\ntables = ['report']\nsite_column = 'site'\n"
	senders      = 6
)

// counties are many senders that fill one table.
type counties struct {
	hq    *node
	sites []*node
}

// withCounties runs a test on the engines that take several imports at once.
func withCounties(t *testing.T, test func(t *testing.T, c counties)) {
	t.Parallel()
	testdb.Each(t, func(t *testing.T, e *testdb.Engine) {
		if e == testdb.SQLite {
			t.Skip("it has one writer")
		}
		t.Parallel()
		c := counties{hq: newNode(t, e, "hq")}
		c.hq.Configure(fromCounties)
		for i := range senders {
			c.sites = append(c.sites, c.hq.below(testdb.SQLite, fmt.Sprint("c", i), reportFeed))
		}
		test(t, c)
	})
}

// round runs a script at every sender, and returns their bundles.
func (c counties) round(script string) (files []string) {
	for _, n := range c.sites {
		n.exec(script)
		files = append(files, paths(n.export(exportOptions{}))...)
	}
	return files
}

func (c counties) take(files []string) *report.Run {
	c.hq.t.Helper()
	run, err := c.hq.tryImport(importOptions{}, files...)
	testkit.Must(c.hq.t, err)
	return run
}

const firstReport = plainReport + "; INSERT INTO report VALUES (1, 0), (2, 0)"

func TestManySendersEachInOrder(t *testing.T) {
	withCounties(t, func(t *testing.T, c counties) {
		files := slices.Concat(c.round(firstReport), c.round("UPDATE report SET total = 1"), c.round("DELETE FROM report WHERE id = 2"))
		slices.Reverse(files)
		last := map[string]int64{}
		for _, file := range c.take(files).Files {
			testkit.Equal(t, "the outcome", file.Outcome, report.Applied)
			last[file.Sender]++
			testkit.Equal(t, "the next number of "+file.Sender, file.Number, last[file.Sender])
		}
		c.hq.db.WantQuery("SELECT id, total, count(*) FROM report GROUP BY id, total", fmt.Sprint("1|1|", senders))
	})
}

func TestOneRefusedSenderHoldsUpNoOther(t *testing.T) {
	withCounties(t, func(t *testing.T, c counties) {
		c.sites[0].exec(codedReport, "INSERT INTO report VALUES (1, 0, 'c1')")
		files := paths(c.sites[0].export(exportOptions{}))
		c.sites = c.sites[1:]
		run, err := c.hq.tryImport(importOptions{}, append(files, c.round(firstReport)...)...)
		testsite.WantFault(t, err, report.Untrusted, report.NotOwned)
		testkit.Equal(t, "files", len(run.Files), senders)
		for _, file := range run.Files {
			testkit.Equal(t, file.Sender+" is applied", file.Outcome == report.Applied, file.Sender != "c0")
		}
		c.hq.db.WantQuery("SELECT count(*), min(site) FROM report", fmt.Sprint(2*(senders-1), "|c1"))
	})
}

func TestOnlyOneOfOverlappingOwnersGetsIn(t *testing.T) {
	withCounties(t, func(t *testing.T, c counties) {
		c.hq.Configure(fromCounties + "[peers]\nc1.owns = ['x']\nc2.owns = ['x']\nc3.owns = ['x']")
		files := c.round(firstReport)
		c.take(files[:1])
		run, err := c.hq.tryImport(importOptions{}, files[1:]...)
		testsite.WantFault(t, err, report.Refused, report.TableOwned)
		testkit.Equal(t, "refused files", len(slices.DeleteFunc(run.Files, func(f report.File) bool { return f.Outcome != report.Rejected })), 2)
		c.hq.db.WantQuery("SELECT site FROM report WHERE id = 1", "c0", "c4", "c5", "x")
	})
}

func TestSequenceNeverMovesBack(t *testing.T) {
	withCounties(t, func(t *testing.T, c counties) {
		id := "integer AUTO_INCREMENT"
		if c.hq.db.Engine == testdb.Postgres {
			id = "serial"
		}
		c.hq.exec("CREATE TABLE report (id " + id + ", total integer, site varchar(10), PRIMARY KEY (id, site))")
		c.take(c.round(firstReport))
		for i, n := range c.sites {
			n.exec(fmt.Sprintf("INSERT INTO report VALUES (%d, 0)", 1000-100*i))
		}
		c.take(c.round("UPDATE report SET total = 1"))
		c.take(c.round("DELETE FROM report WHERE id > 1; INSERT INTO report VALUES (3, 0)"))
		c.hq.exec("INSERT INTO report (site) VALUES ('hq')")
		c.hq.db.WantQuery("SELECT site FROM report WHERE id > 1000", "hq")
	})
}

// The first sender waits for a row that is locked here, until all the others are in.
func TestSendersImportSideBySide(t *testing.T) {
	withCounties(t, func(t *testing.T, c counties) {
		c.take(c.round(firstReport))
		files := c.round("UPDATE report SET total = 1 WHERE id = 1")
		holder, err := c.hq.db.SQL.Begin()
		testkit.Must(t, err)
		_, err = holder.Exec("UPDATE report SET total = 7 WHERE site = 'c0' AND id = 1")
		testkit.Must(t, err)
		done := make(chan error, 1)
		go func() {
			_, err := c.hq.tryImport(importOptions{}, files...)
			done <- err
		}()
		updated := 0
		for deadline := time.Now().Add(20 * time.Second); updated < senders-1 && time.Now().Before(deadline) && err == nil; time.Sleep(20 * time.Millisecond) {
			err = c.hq.db.SQL.QueryRow("SELECT count(*) FROM report WHERE total = 1").Scan(&updated)
		}
		testkit.Must(t, errors.Join(err, holder.Rollback(), <-done))
		testkit.Equal(t, "senders that got in meanwhile", updated, senders-1)
		c.hq.db.WantQuery("SELECT count(*) FROM report WHERE total = 1", fmt.Sprint(senders))
	})
}

// It is not parallel, because it sets the number of cores for the whole process.
func TestRangesGiveEachRowOnce(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	const rows = 210_000
	hq := newNode(t, testdb.Postgres, "hq")
	hq.Configure("[feeds.all]\nto = ['east']\ntables = ['*']")
	east := hq.below(testdb.SQLite, "east", "[accept.hq]\ntables = ['*']")
	hq.exec("CREATE TABLE item (id integer PRIMARY KEY)", fmt.Sprintf("INSERT INTO item SELECT generate_series(1, %d)", rows), "ANALYZE item")
	files := hq.export(exportOptions{})
	carries(files, east, rows, 0)
	east.take(files)
	east.db.WantQuery("SELECT count(*), min(id), max(id) FROM item", fmt.Sprintf("%d|1|%[1]d", rows))
}
