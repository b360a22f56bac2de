//go:build linux

package cmd_test

import (
	"crypto/rand"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/synch4go/synch/internal/state"
	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/internal/testkit"
	"github.com/synch4go/synch/internal/testsite"
	"github.com/synch4go/synch/report"
)

// service is synch serve in a process of its own.
type service struct {
	t          *testing.T
	dir, token string
	process    *exec.Cmd
	Address    string
}

func newService(t *testing.T, dir string) *service {
	s := &service{t: t, dir: dir}
	token, err := exec.CommandContext(t.Context(), "synch", "-C", dir, "token", "robot", "--role", "operator").Output()
	s.must(err)
	s.token = strings.TrimSpace(string(token))
	s.start()
	t.Cleanup(func() { _ = s.process.Wait() }) // the end of the test has killed it
	return s
}

func (s *service) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *service) start() {
	s.process = exec.CommandContext(s.t.Context(), "synch", "-C", s.dir, "serve", "--json", "--listen", "127.0.0.1:0")
	out, err := s.process.StdoutPipe()
	s.must(err)
	s.must(s.process.Start())
	s.must(json.NewDecoder(out).Decode(s))
}

func (s *service) call(method, path string, body io.Reader) (job state.Job) {
	s.t.Helper()
	request, err := http.NewRequestWithContext(s.t.Context(), method, s.Address+"api/v1/"+path, body)
	s.must(err)
	request.Header.Set("Authorization", "Bearer "+s.token)
	response, err := http.DefaultClient.Do(request)
	s.must(err)
	s.must(json.NewDecoder(response.Body).Decode(&job))
	if s.must(response.Body.Close()); response.StatusCode >= http.StatusMultipleChoices {
		s.t.Fatalf("%s %s: %s", method, path, response.Status)
	}
	return job
}

func TestServerLosesNoJob(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		db := testdb.SQLite.New(t)
		db.Exec("CREATE TABLE item (id INTEGER PRIMARY KEY)")
		hq := testsite.New(t, "hq", db.URL)
		// The source answers only when the signal has been sent.
		asked, signalled := make(chan struct{}, 9), make(chan struct{})
		source := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			asked <- struct{}{}
			<-signalled
			w.Header().Set("Content-Type", "application/json")
			_, _ = io.WriteString(w, `[{"id": 1}]`)
		}))
		t.Cleanup(source.Close)
		hq.Configure("[sources.items]\nkind = 'http'\ninto = 'item'\nurl = '" + source.URL + "'")
		s := newService(t, hq.Dir)
		var ids []string
		for range 2 {
			ids = append(ids, report.Number(s.call(http.MethodPost, "jobs", strings.NewReader(`{"command": "load", "source": "items"}`)).ID))
		}
		<-asked
		s.must(s.process.Process.Signal(signal))
		time.Sleep(100 * time.Millisecond)
		close(signalled)
		if err := s.process.Wait(); (err == nil) != (signal == syscall.SIGTERM) {
			t.Errorf("after %v it ended with %v", signal, err)
		}
		s.start()
		for i, id := range ids {
			job := s.call(http.MethodGet, "jobs/"+id+"?wait=60", nil)
			if begunAgain := job.Attempt > 1; job.Status != state.Succeeded || begunAgain != (i == 0 && signal == syscall.SIGKILL) {
				t.Errorf("after %v: %+v", signal, job)
			}
		}
		db.Want("item", "1")
	}
}

func TestLargeUploadTakesLittleMemory(t *testing.T) {
	if !testkit.Soak {
		t.Skip("it writes 2 GB")
	}
	const size = 2 << 30
	s := newService(t, testsite.New(t, "hq", testdb.SQLite.New(t).URL).Dir)
	s.call(http.MethodPut, "uploads/large/file", io.LimitReader(rand.Reader, size))
	info, err := os.Stat(filepath.Join(s.dir, "uploads", "large", "file"))
	s.must(err)
	status, err := os.ReadFile("/proc/" + strconv.Itoa(s.process.Process.Pid) + "/status")
	s.must(err)
	peak, err := strconv.Atoi(string(regexp.MustCompile(`VmHWM:\s*(\d+) kB`).FindSubmatch(status)[1]))
	s.must(err)
	if t.Logf("%d bytes were stored, with a peak of %d MB", info.Size(), peak>>10); info.Size() != size || peak > 256<<10 {
		t.Fail()
	}
}
