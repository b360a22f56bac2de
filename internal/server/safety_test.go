package server

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/csv"
	"encoding/pem"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/synch4go/synch/internal/backstage"
	"github.com/synch4go/synch/internal/state"
	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/internal/testsite"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/site"
)

// roleFor says, apart from the table, whom a route is for.
func roleFor(method, path string) role {
	matches := func(pattern string) bool { return regexp.MustCompile(pattern).MatchString(path) }
	switch {
	case matches(`^/(healthz|login)`):
		return anyone
	case method == http.MethodGet && matches(`/sql$|/files[./]`):
		return operator
	case method == http.MethodGet, matches(`^/(logout|account/password)$`):
		return viewer
	case matches(`^/(export|import|load|jobs|api)`):
		return operator
	}
	return admin
}

func TestEachRoleGetsJustItsRoutes(t *testing.T) {
	t.Parallel()
	s := serveAlone(t, Options{})
	root, impostor := s.founder(), s.stranger()
	impostor.token = newToken()
	callers := map[*client]role{s.stranger(): anyone, impostor: anyone, root: admin, root.hire(operator): operator, root.hire(viewer): viewer,
		s.program(admin): admin, s.program(operator): operator, s.program(viewer): viewer}
	routes := slices.DeleteFunc(new(server).table(), func(r route) bool { return r.pattern == "POST /logout" })
	for _, route := range append(routes, route{pattern: "POST /logout"}) {
		method, path, found := strings.Cut(route.pattern, " ")
		if !found {
			method, path = http.MethodGet, "/nowhere"
		}
		path = regexp.MustCompile(`\{.*?\}`).ReplaceAllString(strings.TrimSuffix(path, "{$}"), "0")
		needs := roleFor(method, path)
		for c, has := range callers {
			if c.token != "" && !strings.HasPrefix(path, api) && path != "/metrics" {
				has = anyone
			}
			if needs == anyone && c != impostor || path == "/account/password" && has != anyone && has != viewer {
				continue // hashing is slow
			}
			a := c.submit(method, path)
			unknown := a.header.Get("WWW-Authenticate") != "" || a.header.Get("Location") == "/login" && (path != "/logout" || has == anyone)
			forbidden := a.status == http.StatusForbidden && strings.Contains(a.text, "Your role")
			if unknown != (has == anyone && needs != anyone) || forbidden != (has != anyone && has < needs) || a.status >= http.StatusInternalServerError {
				t.Errorf("%s as %q: %d %.200s", a.what, has, a.status, a.text)
			}
			if policy := a.header.Get("Content-Security-Policy"); !strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
				t.Errorf("%s has the policy %q", a.what, policy)
			}
		}
	}
	root.get(api + "/status").is(http.StatusUnauthorized) // having signed out
}

func TestAccessEndsAtOnceAndNoSecretIsKept(t *testing.T) {
	t.Parallel()
	s := serveAlone(t, Options{})
	s.stranger().get("/login/setup?code=guess").is(http.StatusForbidden)
	s.stranger().get("/login/setup?code=" + s.code()).is(http.StatusOK)
	root, program := s.founder(), s.program(viewer)
	for _, code := range []string{s.code(), ""} {
		s.stranger().get("/login/setup?code=" + code).is(http.StatusForbidden)
		s.stranger().post("/login/setup", "code", code, "name", "second", "password", goodPassword, "again", goodPassword).is(http.StatusForbidden)
	}
	root.post("/account/users", "name", "root", "remove", "").is(http.StatusBadRequest)

	clerk := root.hire(operator)
	root.post("/account/users", "name", "operator", "role", "viewer", "shown_role", "operator").is(http.StatusSeeOther)
	clerk.get(api + "/files/x").is(http.StatusForbidden)
	address, _ := url.Parse(s.address)
	elsewhere, cookies := s.stranger(), clerk.web.Jar.Cookies(address)
	elsewhere.web.Jar.SetCookies(address, cookies)
	ends := func(c *client, by func()) {
		t.Helper()
		c.get(api + "/status").is(http.StatusOK)
		by()
		c.get(api + "/status").is(http.StatusUnauthorized)
	}
	const changed = "another long password"
	ends(elsewhere, func() { clerk.post("/account/password", "old", goodPassword, "password", changed, "again", changed) })
	ends(clerk, func() { root.post("/account/users", "name", "operator", "remove", "") })
	ends(program, func() { s.program(viewer) })
	ends(s.program(viewer), func() { root.post("/account/tokens", "name", "viewer-program", "remove", "") })
	ends(s.program(viewer), func() { noError(t, RemoveToken(s.Dir, "viewer-program")) })

	s.stranger().post("/login", "name", goodPassword).is(http.StatusUnauthorized) // typed into the wrong field
	secrets := []string{goodPassword, changed, s.code(), s.program(admin).token, cookies[0].Value, root.csrf}
	noError(t, filepath.WalkDir(s.Dir, func(path string, _ fs.DirEntry, _ error) error {
		text, _ := os.ReadFile(path)
		if slices.ContainsFunc(secrets, func(secret string) bool { return strings.Contains(string(text), secret) }) {
			t.Errorf("%s has a secret", path)
		}
		return nil
	}))
	if logs, _ := os.ReadFile(s.logs); !strings.Contains(string(logs), `"msg":"signed in","user":"operator"`) {
		t.Errorf("the log is %s", logs)
	}
}

func TestLoginAttemptsAreLimited(t *testing.T) {
	t.Parallel()
	s := serveAlone(t, Options{})
	s.founder()
	for range 5 {
		s.stranger().post("/login", "name", "root", "password", "wrong").is(http.StatusUnauthorized)
	}
	s.stranger().post("/login", "name", "root", "password", goodPassword).is(http.StatusTooManyRequests)

	sessions, r := newSessions(), &request{Request: &http.Request{RemoteAddr: "127.0.0.1:1"}}
	for i := range 25 {
		if _, allowed := sessions.attempt(r, report.Number(i)); allowed != (i < 20) {
			t.Errorf("attempt %d from one address: allowed is %t", i+1, allowed)
		}
	}
}

func TestForgedRequestsAndNamesAreRefused(t *testing.T) {
	t.Parallel()
	s := serveAlone(t, Options{})
	root := s.founder()
	root.post("/logout", "csrf", "").is(http.StatusForbidden)
	upload := func(name string, headers ...string) answer {
		return root.send(http.MethodPut, api+"/uploads/"+name, "content", headers...)
	}
	upload("u/a", "X-CSRF-Token", "guess").is(http.StatusForbidden)
	upload("u/a", "Origin", "http://localhost:1").is(http.StatusForbidden)
	upload("u/a", "Sec-Fetch-Site", "cross-site").is(http.StatusForbidden)
	upload("u/a", "Host", "other.invalid").is(http.StatusMisdirectedRequest)
	upload("u/a", "Origin", s.address).is(http.StatusCreated)
	for _, name := range []string{"u/..%2F..%2Fsynch.toml", "%2E%2E/synch.toml", "u/%2E%2E", "u/..%5Cx", "u/.sealed", "u/a%00", "u/a%0Ab", "u/c:x", "a%2Fb/c"} {
		upload(name).is(http.StatusBadRequest)
	}
	outbox := filepath.Join(s.Dir, backstage.OutboxDir)
	noError(t, os.MkdirAll(outbox, 0o755))
	noError(t, os.Symlink("../keys/identity.txt", filepath.Join(outbox, "link")))
	for _, name := range []string{"..%2Fkeys%2Fidentity.txt", "%2E%2E/synch.toml", "link", url.PathEscape(filepath.Join(s.Dir, "synch.toml"))} {
		root.get(api + "/files/" + name).is(http.StatusNotFound)
	}
	// A job that succeeds removes its upload.
	s.Configure("[feeds.main]\nto = ['hq']\ntables = ['*']")
	for _, job := range []string{`"import", "upload": "../keys"`, `"export", "upload": "../keys"`, `"import", "upload": "u", "inbox": ["../hq.card"]`, `"erase"`} {
		root.send(http.MethodPost, api+"/jobs", `{"command": `+job+"}").is(http.StatusBadRequest)
	}
}

func TestOnlyLoopbackGoesWithoutTLS(t *testing.T) {
	t.Parallel()
	for _, address := range []string{":8420", "0.0.0.0:8420", "[::]:8420", "192.0.2.1:8420"} {
		_, err := new(server).secure(Options{Listen: address})
		testsite.WantFault(t, err, report.Usage, report.NeedsTLS)
	}
	lender := httptest.NewTLSServer(nil) // it has a certificate for 127.0.0.1
	lender.Close()
	options := Options{CertFile: filepath.Join(t.TempDir(), "cert.pem"), KeyFile: filepath.Join(t.TempDir(), "key.pem")}
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	noError(t, err)
	noError(t, os.WriteFile(options.KeyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))
	noError(t, os.WriteFile(options.CertFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}), 0o600))
	c, trusted := serveAlone(t, options).stranger(), x509.NewCertPool()
	trusted.AddCert(lender.Certificate())
	c.web.Transport = &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{RootCAs: trusted}}
	cookie := c.post("/login/setup", "code", c.code(), "name", "root", "password", goodPassword, "again", goodPassword).is(http.StatusSeeOther).header.Get("Set-Cookie")
	if !strings.HasPrefix(c.link, "https://") || !strings.Contains(cookie, "HttpOnly; Secure") {
		t.Errorf("%s set the cookie %s", c.link, cookie)
	}
	c.send(http.MethodGet, "/healthz", "", "Host", "other.invalid").is(http.StatusMisdirectedRequest)
}

func TestOperatorCannotLetScriptsRun(t *testing.T) {
	t.Parallel()
	source, target := testdb.SQLite.New(t), testdb.SQLite.New(t)
	source.Exec(`CREATE TABLE "=1+1" (id INTEGER PRIMARY KEY)`)
	hq, east := testsite.Pair(t, source.URL, target.URL)
	hq.Configure(testsite.Feed + "[[feeds.main.scripts]]\nname = 'mark'\nwhen = 'after'\nsql = 'CREATE TABLE marked (id INTEGER)'")
	content, err := os.ReadFile(hq.MustExport(site.ExportOptions{})[0])
	noError(t, err)
	root := serveSite(t, east, Options{}).founder()
	clerk := root.hire(operator)
	clerk.send(http.MethodPut, api+"/uploads/u/bundle", string(content)).is(http.StatusCreated)
	for _, consent := range []string{"allow_scripts", "allow_schema_change", "take_over"} {
		clerk.send(http.MethodPost, api+"/jobs", `{"command": "import", "upload": "u", "`+consent+`": true}`).is(http.StatusForbidden)
	}
	refused := clerk.follow(clerk.start(`{"command": "import", "upload": "u"}`), state.Failed)
	clerk.post("/jobs/"+report.Number(refused.ID)+"/again", "consent", "scripts").is(http.StatusForbidden)
	preview := root.follow(root.start(`{"command": "import", "upload": "u", "allow_scripts": true, "dry_run": true}`), state.Succeeded)
	again := "/jobs/" + report.Number(preview.ID) + "/again"
	clerk.post(again).is(http.StatusForbidden)
	// Nor can they change the files that the administrator has looked at.
	clerk.send(http.MethodPut, api+"/uploads/u/bundle", "other").is(http.StatusConflict)
	if slices.Contains(target.Tables(), "marked") {
		t.Fatal("the script has run")
	}
	root.follow(api+root.post(again).is(http.StatusSeeOther).header.Get("Location"), state.Succeeded)
	target.Want("marked")

	rows, err := csv.NewReader(strings.NewReader(clerk.get("/history.csv").is(http.StatusOK).text)).ReadAll()
	if noError(t, err); !slices.Contains(rows[1], "'=1+1") {
		t.Errorf("the table's name is not text in %q", rows[1])
	}
}
