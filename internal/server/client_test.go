package server

import (
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/synch4go/synch/internal/backstage"
	"github.com/synch4go/synch/internal/jobs"
	"github.com/synch4go/synch/internal/state"
	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/internal/testsite"
	"github.com/synch4go/synch/report"
)

const goodPassword = "correct horse battery"

// served is a site with a server on loopback.
type served struct {
	*testsite.Site
	t                   *testing.T
	address, link, logs string
}

func noError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func serveSite(t *testing.T, s *testsite.Site, options Options) *served {
	t.Helper()
	store, err := backstage.Of(s).State(t.Context())
	noError(t, err)
	logs, err := os.Create(filepath.Join(s.Dir, "serve.log"))
	noError(t, err)
	ready, ended := make(chan *served, 1), make(chan error, 1)
	options.Listen, options.Ready = "127.0.0.1:0", func(address, link string) {
		ready <- &served{s, t, strings.TrimSuffix(address, "/"), link, logs.Name()}
	}
	go func() {
		ended <- Serve(t.Context(), jobs.NewDesk(s.Site, store, slog.New(slog.NewJSONHandler(logs, nil))), options)
	}()
	select {
	case err := <-ended:
		t.Fatal(err)
		return nil
	case server := <-ready:
		t.Cleanup(func() {
			noError(t, <-ended)
			noError(t, store.Close())
			noError(t, logs.Close())
		})
		return server
	}
}

func serveAlone(t *testing.T, options Options) *served {
	t.Helper()
	return serveSite(t, testsite.New(t, "hq", testdb.SQLite.New(t).URL), options)
}

// client is a person's browser, or a program with a token.
type client struct {
	*served
	web         *http.Client
	token, csrf string
}

func (s *served) stranger() *client {
	jar, _ := cookiejar.New(nil)
	return &client{served: s, web: &http.Client{Jar: jar, Transport: &http.Transport{DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}}
}

func (s *served) program(r role) *client {
	c := s.stranger()
	var err error
	c.token, err = IssueToken(s.Dir, r.String()+"-program", r.String())
	noError(s.t, err)
	return c
}

func (s *served) code() string { return s.link[strings.Index(s.link, "=")+1:] }

// founder opens the one-time link.
func (s *served) founder() *client {
	c := s.stranger()
	c.post("/login/setup", "code", s.code(), "name", "root", "password", goodPassword, "again", goodPassword).is(http.StatusSeeOther)
	return c.learnCSRF()
}

// hire makes a user who is named after their role, and signs them in.
func (c *client) hire(r role) *client {
	c.post("/account/users", "name", r.String(), "role", r.String(), "password", goodPassword, "add", "").is(http.StatusSeeOther)
	user := c.stranger()
	user.post("/login", "name", r.String(), "password", goodPassword).is(http.StatusSeeOther)
	return user.learnCSRF()
}

func (c *client) learnCSRF() *client {
	c.csrf = regexp.MustCompile(`name="csrf" value="(\w+)"`).FindStringSubmatch(c.get("/account").is(http.StatusOK).text)[1]
	return c
}

type answer struct {
	t          *testing.T
	what, text string
	status     int
	header     http.Header
}

// send takes headers as pairs of name and value.
func (c *client) send(method, path, body string, headers ...string) answer {
	c.t.Helper()
	r, err := http.NewRequestWithContext(context.WithoutCancel(c.t.Context()), method, c.address+path, strings.NewReader(body))
	noError(c.t, err)
	if r.Header.Set("X-CSRF-Token", c.csrf); c.token != "" {
		r.Header.Set("Authorization", "Bearer "+c.token)
	}
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	r.Host = r.Header.Get("Host")
	response, err := c.web.Do(r)
	noError(c.t, err)
	text, err := io.ReadAll(response.Body)
	noError(c.t, err)
	noError(c.t, response.Body.Close())
	return answer{c.t, method + " " + path, string(text), response.StatusCode, response.Header}
}

func (c *client) get(path string) answer { return c.send(http.MethodGet, path, "") }

func (c *client) submit(method, path string, fields ...string) answer {
	form := url.Values{"csrf": {c.csrf}}
	for i := 0; i < len(fields); i += 2 {
		form.Set(fields[i], fields[i+1])
	}
	return c.send(method, path, form.Encode(), "Content-Type", "application/x-www-form-urlencoded")
}

func (c *client) post(path string, fields ...string) answer {
	return c.submit(http.MethodPost, path, fields...)
}

func (a answer) is(status int) answer {
	a.t.Helper()
	if a.status != status {
		a.t.Fatalf("%s: got %d, want %d: %.600s", a.what, a.status, status, a.text)
	}
	return a
}

func decoded[T any](a answer) (value T) {
	a.t.Helper()
	noError(a.t, json.Unmarshal([]byte(a.text), &value))
	return value
}

func (c *client) start(request string) string {
	c.t.Helper()
	return c.send(http.MethodPost, api+"/jobs", request).is(http.StatusAccepted).header.Get("Location")
}

func (c *client) follow(job string, want state.JobStatus) state.Job {
	c.t.Helper()
	a := c.get(job + "?wait=60").is(http.StatusOK)
	ended := decoded[state.Job](a)
	if ended.Status != want {
		c.t.Fatalf("want %s, got %s", want, a.text)
	}
	return ended
}

func (c *client) run(request string) *report.Run {
	c.t.Helper()
	return c.follow(c.start(request), state.Succeeded).Run
}

// carry downloads files, and uploads them at another site.
func (c *client) carry(paths []string, to *client, upload string) {
	c.t.Helper()
	for _, path := range paths {
		name := filepath.Base(path)
		to.send(http.MethodPut, api+"/uploads/"+upload+"/"+name, c.get(api+"/files/"+name).is(http.StatusOK).text).is(http.StatusCreated)
	}
}
