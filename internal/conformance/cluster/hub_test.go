//go:build unix

package cluster

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/synch4go/synch/cmd"
	"github.com/synch4go/synch/internal/backstage"
	"github.com/synch4go/synch/internal/state"
	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/internal/testkit"
	"github.com/synch4go/synch/internal/testsite"
	"github.com/synch4go/synch/report"
)

const silence = 2 * time.Second

func TestMain(m *testing.M) { testsite.Main(m, cmd.Main) }

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	testkit.Eventually(t, what, 3*time.Minute, holds)
}

// hub is the site hq, with its counties and the database for its cluster.
type hub struct {
	*testsite.Site
	t          *testing.T
	db, queue  *testdb.DB
	counties   []county
	log        *os.File
	api, token string
}

type county struct {
	*testsite.Site
	db *testdb.DB
}

// Each merge leaves a row in the table merged.
const (
	down = `[groups]
counties = ['c*']
[accept.counties]
tables = ['report']
site_column = 'site'
after_merge = 'INSERT INTO merged VALUES (1)'
[feeds.main]
to = ['counties']
tables = ['payment']
table.payment.route = 'site'
table.payment.compute = { twice = 'amount * 2' }
table.payment.types = { twice = 'int64' }
`
	up = `[feeds.up]
to = ['hq']
tables = ['report']
[accept.hq]
tables = ['*']
after_merge = 'INSERT INTO merged VALUES (1)'
`
)

func newHub(t *testing.T, counties, payments int) *hub {
	t.Parallel()
	h := &hub{t: t, db: testdb.Postgres.New(t), queue: testdb.Postgres.New(t)}
	h.Site = testsite.New(t, "hq", h.db.URL)
	h.db.Exec(fmt.Sprintf(`CREATE TABLE merged (n int); CREATE TABLE payment (id int PRIMARY KEY, site text NOT NULL, amount int, scan bytea);
INSERT INTO payment SELECT n, 'c' || n %% %d, n, CASE WHEN n %% 99999 = 7 THEN convert_to(repeat(md5(n::text), 70000), 'UTF8') END FROM generate_series(1, %d) n;
ANALYZE payment`, counties, payments))
	if testkit.Soak {
		h.db.Exec("CREATE INDEX ON payment (site)")
	}
	for i := range counties {
		c := county{db: testdb.SQLite.New(t)}
		c.Site = testsite.New(t, fmt.Sprint("c", i), c.db.URL)
		c.db.Exec("CREATE TABLE merged (n int); CREATE TABLE report (id integer PRIMARY KEY, total integer); INSERT INTO report VALUES (0, 0)")
		testsite.Trust(h.Site, c.Site)
		c.Configure(up)
		h.counties = append(h.counties, c)
	}
	h.Configure(down)
	var err error
	h.log, err = os.OpenFile(filepath.Join(t.TempDir(), "log"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	testkit.Must(t, err)
	t.Cleanup(func() {
		if log := h.logged(); t.Failed() {
			t.Log(log[max(0, len(log)-3000):])
		}
		h.discreet(h.logged())
		testkit.Must(t, h.log.Close())
	})
	return h
}

// join moves the site to the cluster.
func (h *hub) join() *hub {
	h.exits(0, "cluster", h.queue.URL)
	h.set("")
	return h
}

// set gives a site in the cluster more settings, starting in those of its feed.
func (h *hub) set(more string) {
	h.Configure(fmt.Sprintf("%s%s\n[cluster]\ndatabase = '%s'\nsilence = '%s'", down, more, h.queue.URL, silence))
}

func (h *hub) logged() string {
	text, err := os.ReadFile(h.log.Name())
	testkit.Must(h.t, err)
	return string(text)
}

// discreet fails if a text has the cluster's password.
func (h *hub) discreet(text string) string {
	h.t.Helper()
	address, err := url.Parse(h.queue.URL)
	testkit.Must(h.t, err)
	if password, _ := address.User.Password(); strings.Contains(text, password) {
		h.t.Errorf("the cluster's password is in: %s", text)
	}
	return text
}

// exits runs a command, and returns what it printed.
func (h *hub) exits(code int, args ...string) string {
	h.t.Helper()
	c := h.Command(args...)
	output, _ := c.CombinedOutput()
	testkit.Equal(h.t, fmt.Sprintf("the exit code of %s, which said %s", args[0], output), c.ProcessState.ExitCode(), code)
	return h.discreet(string(output))
}

// refuses runs a command that must fail with a fault.
func (h *hub) refuses(class report.Class, code report.Code, args ...string) {
	h.t.Helper()
	h.exits(int(class), args...)
	if output := h.exits(int(class), append(args, "--json")...); !strings.Contains(output, string(code)) {
		h.t.Fatalf("%s is not in: %s", code, output)
	}
}

type process struct {
	*exec.Cmd
	ended chan struct{}
}

func (h *hub) start(args ...string) *process {
	p := &process{h.Command(args...), make(chan struct{})}
	p.Stdout, p.Stderr = h.log, h.log
	testkit.Must(h.t, p.Start())
	go func() {
		_ = p.Wait() // ProcessState says how it ended
		close(p.ended)
	}()
	h.t.Cleanup(p.kill)
	return p
}

func (p *process) signal(s syscall.Signal) { _ = p.Process.Signal(s) } // it may have ended

func (p *process) kill() {
	p.signal(syscall.SIGKILL)
	<-p.ended
}

func (p *process) wait() int {
	<-p.ended
	return p.ProcessState.ExitCode()
}

func (h *hub) workers() []*process {
	before := strings.Count(h.logged(), "working for the cluster")
	all := []*process{h.start("worker"), h.start("worker"), h.start("worker")}
	eventually(h.t, "the workers", func() bool { return strings.Count(h.logged(), "working for the cluster") == before+len(all) })
	return all
}

func (h *hub) serve() *process {
	h.token = strings.TrimSpace(h.exits(0, "token", "test", "--role", "admin"))
	from, server := len(h.logged()), h.start("serve", "--listen", "127.0.0.1:0")
	eventually(h.t, "the server", func() bool {
		h.api = regexp.MustCompile(`http://127.0.0.1:\d+`).FindString(h.logged()[from:])
		return h.api != ""
	})
	return server
}

func (h *hub) call(method, path, body string) []byte {
	h.t.Helper()
	request, err := http.NewRequestWithContext(h.t.Context(), method, h.api+path, strings.NewReader(body))
	testkit.Must(h.t, err)
	request.Header.Set("Authorization", "Bearer "+h.token)
	response, err := http.DefaultClient.Do(request)
	testkit.Must(h.t, err)
	answer, err := io.ReadAll(response.Body)
	testkit.Must(h.t, errors.Join(err, response.Body.Close()))
	if h.discreet(string(answer)); response.StatusCode >= 300 {
		h.t.Fatalf("%s %s: %s: %s", method, path, response.Status, answer)
	}
	return bytes.TrimSpace(answer)
}

func (h *hub) submit(request string) (job state.Job) {
	h.t.Helper()
	testkit.Must(h.t, json.Unmarshal(h.call("POST", "/api/v1/jobs", request), &job))
	return job
}

func (h *hub) job(id int64) *state.Job {
	store, err := backstage.Of(h).State(h.t.Context())
	testkit.Must(h.t, err)
	job, err := store.Job(h.t.Context(), id)
	testkit.Must(h.t, errors.Join(err, store.Close()))
	return job
}

func (h *hub) succeeds(id int64) (job *state.Job) {
	h.t.Helper()
	eventually(h.t, "a job", func() bool { job = h.job(id); return !job.Open() })
	if job.Status != state.Succeeded {
		h.t.Fatalf("job %d has %s: %v", id, job.Status, job.Run.Err())
	}
	return job
}

// deliver has each county take its bundles, of which there have been so many in all, and compares its rows with the hub's.
func (h *hub) deliver(bundles int) {
	h.t.Helper()
	for _, c := range h.counties {
		paths, err := filepath.Glob(filepath.Join(h.Dir, "outbox", "hq.main."+c.Config.Site+".*.zip.age"))
		testkit.Must(h.t, err)
		c.MustImport(paths...)
		testkit.Equal(h.t, "merges at "+c.Config.Site, len(c.db.Query("SELECT n FROM merged")), bundles)
		same(h.t, h.db.Query("SELECT id, amount, amount * 2, scan FROM payment WHERE site = $1 ORDER BY id", c.Config.Site),
			c.db.Query("SELECT id, amount, twice, scan FROM payment ORDER BY id"))
	}
}

func same(t testing.TB, want, got []string) {
	t.Helper()
	if !slices.Equal(want, got) {
		t.Fatalf("the rows differ (-want +got):\n%.1000s", testdb.Diff(want, got))
	}
}

// change gives every county something new.
func (h *hub) change() {
	h.db.Exec(fmt.Sprintf("UPDATE payment SET amount = amount + 1 WHERE id <= %d; DELETE FROM payment WHERE id = (SELECT max(id) FROM payment)", 2*len(h.counties)))
}
