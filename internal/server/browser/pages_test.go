package browser

import (
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/synch4go/synch/bundle"
	"github.com/synch4go/synch/internal/backstage"
	"github.com/synch4go/synch/internal/state"
	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/internal/testkit"
	"github.com/synch4go/synch/internal/testsite"
	"github.com/synch4go/synch/report"
)

const peers, tables, runs = 300, 2000, 100_000

// largeSite has a year of bundles to each peer. Its latest 30 runs, and every thousandth, have a file for each peer; the very last has all tables.
func largeSite(b *testing.B) *testsite.Site {
	db := testdb.SQLite.New(b)
	ddl := []string{"BEGIN"}
	var all []report.Table
	for i := range tables {
		all = append(all, report.Table{Name: fmt.Sprintf("ledger_%04d", i), Rows: 100})
		ddl = append(ddl, "CREATE TABLE "+all[i].Name+" (id INTEGER PRIMARY KEY, region TEXT, amount NUMERIC, changed DATETIME)")
	}
	db.Exec(strings.Join(ddl, ";") + "; COMMIT")
	hq := testsite.New(b, "hq", db.URL)
	store, err := backstage.Of(hq).State(b.Context())
	testkit.Must(b, err)
	sent := make([]state.Sent, 365)
	for i := range sent {
		sent[i] = state.Sent{ID: fmt.Sprintf("%032d", i), Generation: int64(i), At: time.Now()}
	}
	var files []report.File
	var streams []*state.Stream
	testkit.Must(b, os.MkdirAll(filepath.Join(hq.Dir, "peers"), 0o755))
	for i := range peers {
		card := *hq.Card
		card.Site = fmt.Sprintf("county%03d", i)
		testkit.Must(b, os.WriteFile(filepath.Join(hq.Dir, "peers", card.Site+".card"), card.Text(), 0o644))
		streams = append(streams, &state.Stream{Stream: bundle.Stream{Sender: "hq", Feed: "budget", Receiver: card.Site}, Epoch: 1, Sent: sent})
		files = append(files, report.File{Outcome: report.Written, Kind: "bundle", Sender: "hq", Feed: "budget", Receiver: card.Site, Number: 365, Bytes: 1 << 20, Tables: all[:20]})
	}
	history := make([]*report.Run, runs)
	for i := range history {
		history[i] = &report.Run{Command: "export", User: "clerk", Started: time.Now().Add(time.Duration(i-runs) * 5 * time.Minute), Files: files[i%peers:][:1]}
		if i%1000 == 0 || i >= runs-30 {
			history[i].Files = files
		}
	}
	history[runs-1].Files = []report.File{files[0]}
	history[runs-1].Files[0].Tables = all
	testkit.Must(b, store.SaveStreams(b.Context(), streams...))
	testkit.Must(b, store.Record(b.Context(), history...))
	testkit.Must(b, store.Close())
	hq.Configure("[groups]\ncounties = ['county*']\n[feeds.budget]\nto = ['counties']\ntables = ['*']\n[accept.counties]\ntables = ['*']\nsite_column = 'region'")
	return hq
}

// BenchmarkPages gives the time of each page, which should be under 200 ms.
func BenchmarkPages(b *testing.B) {
	hq := serve(b, largeSite(b))
	jar, err := cookiejar.New(nil)
	testkit.Must(b, err)
	client := &http.Client{Jar: jar}
	read := func(response *http.Response, err error) {
		testkit.Must(b, err)
		body, err := io.ReadAll(response.Body)
		testkit.Must(b, err)
		if testkit.Must(b, response.Body.Close()); response.StatusCode != http.StatusOK || !strings.Contains(string(body), "/logout") {
			b.Fatalf("%s: %s", response.Status, body)
		}
	}
	link, code, _ := strings.Cut(hq.setupLink, "?code=")
	read(client.PostForm(link, url.Values{"code": {code}, "name": {"clerk"}, "password": {password}, "again": {password}})) //nolint:bodyclose // read does
	for _, page := range []string{"?", "?label=2027-03", "export", "import", "feeds", "feeds/budget", "feeds/budget?q=1999", "peers", "peers/site/county299",
		"history", "history?q=nothing", "history?q=county299", "history?failed=true", fmt.Sprint("history/", runs-1), fmt.Sprint("history/", runs)} {
		read(client.Get(hq.address + page)) //nolint:bodyclose // read does
		b.Run(page, func(b *testing.B) {
			for b.Loop() {
				read(client.Get(hq.address + page)) //nolint:bodyclose // read does
			}
		})
	}
}
