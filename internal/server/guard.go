package server

import (
	"crypto/subtle"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/synch4go/synch/report"
)

// answersTo keeps a web page from reaching the server under a name of that page's own.
func (s *server) answersTo(host string) bool {
	if s.certificate != nil {
		return s.certificate.Leaf.VerifyHostname(host) == nil
	}
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}

// statusRecorder remembers the status of a response for the log.
type statusRecorder struct {
	http.ResponseWriter
	status int
}

func (r *statusRecorder) WriteHeader(status int) {
	r.status = status
	r.ResponseWriter.WriteHeader(status)
}

func (r *statusRecorder) Unwrap() http.ResponseWriter { return r.ResponseWriter }

// guard holds what is the same for every route.
func (s *server) guard(next http.Handler) http.Handler {
	next = http.NewCrossOriginProtection().Handler(next)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; form-action 'self'; frame-ancestors 'none'; base-uri 'none'")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		if !s.answersTo((&url.URL{Host: r.Host}).Hostname()) {
			http.Error(w, "This server does not answer to that name.", http.StatusMisdirectedRequest)
			return
		}
		began, recorder := time.Now(), &statusRecorder{w, http.StatusOK}
		// The query stays out of the log, since the setup link's is a secret.
		if next.ServeHTTP(recorder, r); r.Method != http.MethodGet || recorder.status >= http.StatusBadRequest {
			s.Log.Info("request", "method", r.Method, "path", r.URL.Path, "status", recorder.status, "from", r.RemoteAddr, "seconds", time.Since(began).Seconds())
		}
	})
}

// admit finds out who is asking, and whether they may.
func (s *server) admit(r *request, needs role) error {
	if needs == anyone {
		return readForm(r)
	}
	all, err := s.accounts.read()
	if err != nil {
		return err
	}
	if token, given := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer "); given {
		if r.isAPI() {
			r.caller = all.withToken(token)
		}
	} else if r.session = s.sessions.of(r.Request); r.session != nil && all.Users[r.session.user].Hash == r.session.hash {
		r.caller = all.Users[r.session.user]
	}
	switch {
	case r.caller.Role == anyone:
		return report.New(report.NotSignedIn)
	case r.caller.Role < needs:
		return report.New(report.NotPermitted)
	case r.Method == http.MethodGet || r.Method == http.MethodHead || r.session == nil:
		return nil
	}
	proof := r.Header.Get("X-CSRF-Token")
	if !r.isAPI() {
		if err := readForm(r); err != nil {
			return err
		}
		proof = r.PostFormValue("csrf")
	}
	if subtle.ConstantTimeCompare([]byte(proof), []byte(r.session.csrf)) != 1 {
		return report.New(report.Forged)
	}
	return nil
}
