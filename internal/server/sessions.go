package server

import (
	"crypto/rand"
	"maps"
	"net"
	"net/http"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/synch4go/synch/internal/backstage"
)

const sessionLasts = 12 * time.Hour

// session is a person who has signed in. It ends with the process, and when their password changes.
type session struct {
	user, hash, csrf string
	ends             time.Time

	mu sync.Mutex
	// proposal is the edit of the settings that was last shown, under the id proposalID.
	proposal   *backstage.Proposal
	proposalID string
}

type sessions struct {
	mu sync.Mutex
	// byHash has them by the hashes of their cookies.
	byHash map[string]*session
	// setup is the hash of the code in the one-time link.
	setup    string
	attempts map[string]*rate.Limiter
}

func newSessions() *sessions {
	return &sessions{byHash: map[string]*session{}, attempts: map[string]*rate.Limiter{}}
}

// cookieName has the port in it, because browsers share cookies among the ports of a host, where two sites may be served.
func cookieName(r *http.Request) string {
	_, port, _ := net.SplitHostPort(r.Host)
	return "synch_session_" + port
}

func (s *sessions) of(r *http.Request) *session {
	cookie, err := r.Cookie(cookieName(r))
	if err != nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if found := s.byHash[hashToken(cookie.Value)]; found != nil && time.Now().Before(found.ends) {
		return found
	}
	return nil
}

func (s *sessions) begin(r *request, user account) {
	token := newToken()
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.byHash, func(_ string, old *session) bool { return time.Now().After(old.ends) })
	s.byHash[hashToken(token)] = &session{user: user.Name, hash: user.Hash, csrf: rand.Text(), ends: time.Now().Add(sessionLasts)}
	http.SetCookie(r.w, &http.Cookie{Name: cookieName(r.Request), Value: token, Path: "/", HttpOnly: true, Secure: r.TLS != nil, SameSite: http.SameSiteLaxMode})
}

func (s *sessions) end(ended *session) {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.byHash, func(_ string, other *session) bool { return other == ended })
}

func (s *sessions) offerSetup() (code string) {
	code = rand.Text()
	s.setup = hashToken(code)
	return code
}

// opensSetup reports whether a code is that of the link. With use, it is then so no more.
func (s *sessions) opensSetup(code string, use bool) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	opens := hashToken(code) == s.setup
	if opens && use {
		s.setup = ""
	}
	return opens
}

// attempt counts a try of a password against the name and against the address, unless either has had too many.
// The function that it returns takes the try back, for one that was right.
func (s *sessions) attempt(r *request, name string) (forgive func(), allowed bool) {
	host, _, _ := net.SplitHostPort(r.RemoteAddr)
	now := time.Now()
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.attempts, func(_ string, l *rate.Limiter) bool { return l.TokensAt(now) >= float64(l.Burst()) })
	var taken []*rate.Reservation
	forgive = func() {
		for _, reservation := range taken {
			reservation.CancelAt(now)
		}
	}
	for key, burst := range map[string]int{"address " + host: 20, "name " + hashToken(name): 5} {
		if s.attempts[key] == nil {
			s.attempts[key] = rate.NewLimiter(rate.Every(5*time.Minute/time.Duration(burst)), burst)
		}
		if s.attempts[key].TokensAt(now) < 1 {
			forgive()
			return nil, false
		}
		taken = append(taken, s.attempts[key].ReserveN(now, 1))
	}
	return forgive, true
}
