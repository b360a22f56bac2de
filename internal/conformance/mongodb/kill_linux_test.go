package mongodb

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"strconv"
	"testing"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/synch4go/synch/cmd"
	"github.com/synch4go/synch/internal/testkit"
	"github.com/synch4go/synch/internal/testsite"
	"github.com/synch4go/synch/report"
)

func TestMain(m *testing.M) { testsite.Main(m, cmd.Main) }

func order(n int) any {
	lines := bson.A{}
	for i := range n % 4 {
		lines = append(lines, bson.M{"sku": fmt.Sprint("sku-", i), "qty": n%1000 + i})
	}
	return bson.M{"_id": n, "customer": fmt.Sprint("customer ", n), "address": bson.M{"city": fmt.Sprint("city ", n%100)}, "lines": lines, "tags": bson.A{"a", "b"}[:n%3]}
}

// migration runs one load in processes of its own.
type migration struct {
	*shop
	peakKB int
}

// The resource usage of a child would count the memory of the test that started it.
var peakLine = regexp.MustCompile(`VmHWM:\s*(\d+)`)

func (m *migration) sales() (n int) {
	testkit.Must(m.t, m.db.SQL.QueryRow("SELECT COUNT(*) FROM sale").Scan(&n))
	return n
}

// run kills the load a while after it has logged a number of batches. It reports whether that cut it short.
func (m *migration) run(batches int, delay time.Duration) (killed bool) {
	c := m.Command("load", "s")
	pipe, err := c.StdoutPipe()
	testkit.Must(m.t, err)
	c.Stderr = c.Stdout
	testkit.Must(m.t, c.Start())
	var output []byte
	for buffer, armed := make([]byte, 4096), false; err == nil; {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", c.Process.Pid)) // it may have ended
		if match := peakLine.FindSubmatch(status); match != nil {
			peak, _ := strconv.Atoi(string(match[1]))
			m.peakKB = max(m.peakKB, peak)
		}
		if !armed && bytes.Count(output, []byte("batch ")) >= batches {
			armed = true
			time.AfterFunc(delay, func() { _ = c.Process.Kill() }) // it may have ended by itself
		}
		var n int
		n, err = pipe.Read(buffer)
		output = append(output, buffer[:n]...)
	}
	if err := c.Wait(); err != nil && c.ProcessState.Exited() {
		m.t.Fatalf("synch load: %v\n%s", err, output)
	}
	return !c.ProcessState.Exited()
}

func TestMigrationSurvivesKills(t *testing.T) {
	documents, batch, longest := 8000, 200, 40*time.Millisecond
	if testkit.Soak {
		documents, batch, longest = 1_000_000, 10_000, 600*time.Millisecond
	}
	eachShop(t, orderTables, fmt.Sprintln("batch =", batch)+orderSettings, func(t *testing.T, s *shop) {
		s.mongo.Fill("c", documents, order)
		seed, m, kills, began := rand.Uint64(), &migration{shop: s}, 0, time.Now()
		random := rand.New(rand.NewPCG(seed, 0))
		t.Log("seed", seed)
		// The last run is left to end, because one that is killed after its last commit leaves nothing to resume.
		for done := 0; done < documents-20*batch; done = m.sales() {
			if !m.run(random.IntN(4), time.Duration(random.Int64N(int64(longest)))) {
				t.Fatalf("a run that began at %d documents ended before it was killed", done)
			}
			kills++
		}
		m.run(documents, 0)
		t.Logf("%d documents took %.1f s with %d kills, and at most %d MB", documents, time.Since(began).Seconds(), kills, m.peakKB>>10)

		var lines, quantity, tags int
		for n := 1; n <= documents; n++ {
			lines, tags = lines+n%4, tags+n%3
			for i := range n % 4 {
				quantity += n%1000 + i
			}
		}
		wantQuery(t, s.db, "SELECT COUNT(*), MIN(id), MAX(id), COUNT(DISTINCT customer) FROM sale", fmt.Sprintf("%d|1|%[1]d|%[1]d", documents))
		wantQuery(t, s.db, "SELECT COUNT(*) FROM line JOIN sale ON id = sale_id WHERE city = address_city AND line_no <= id % 4 AND qty = id % 1000 + line_no - 1", strconv.Itoa(lines))
		wantQuery(t, s.db, fmt.Sprintf("SELECT COUNT(*) FROM line HAVING SUM(qty) = %d", quantity), strconv.Itoa(lines))
		wantQuery(t, s.db, "SELECT COUNT(*) FROM tag WHERE sale % 3 = 2 OR sale % 3 = 1 AND tag = 'a'", strconv.Itoa(tags))
		runs, err := s.History(t.Context(), report.Search{Limit: 1})
		testkit.Must(t, err)
		file := runs[0].Files[0]
		wantCounts(t, file, fmt.Sprintf("line +%d ~0 -0", lines), fmt.Sprintf("sale +%d ~0 -0", documents), fmt.Sprintf("tag +%d ~0 -0", tags))
		if file.Tally.Records != int64(documents) || file.Tally.Batches != int64(documents/batch) {
			t.Fatalf("the tally is %+v", file.Tally)
		}
	})
}
