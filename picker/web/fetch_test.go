package web

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/synch4go/synch/rules"
)

func TestRetryAfterIsCapped(t *testing.T) {
	for _, after := range []string{"86400", "9223372037", "Fri, 31 Dec 2100 23:59:59 GMT"} {
		response := &http.Response{StatusCode: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {after}}}
		if wait := backoff(firstWait, longestWait, 0, response); wait != longestWait {
			t.Errorf("for %s it waits %s", after, wait)
		}
	}
}

func TestOrigins(t *testing.T) {
	a, err := newAPI("", &rules.Source{URL: "https://api.test/v1"})
	if err != nil {
		t.Fatal(err)
	}
	for address, want := range map[string]bool{"https://API.test:443/v2": true, "http://api.test/v1": false, "http://api.test:443/v1": false,
		"https://api.test:8443/v1": false, "https://www.api.test/v1": false, "https://api.test@other.test/": false} {
		if u, _ := url.Parse(address); a.isOwn(u) != want {
			t.Errorf("%s is its own: %t", address, !want)
		}
	}
}

func TestPositionsHoldNoSecret(t *testing.T) {
	var s secrets
	s.add("params", map[string]any{"key": "hush/hush", "unit": int64(20260101)})
	const link = "/a?$top=1&key=hush%2Fhush&unit=20260101&x=${y}"
	concealed := s.conceal(link)
	if back, whole := s.reveal(concealed); strings.Contains(concealed, "hush") || strings.Contains(concealed, "2026") || back != link || !whole {
		t.Errorf("it was kept as %s, and came back as %s", concealed, back)
	}
	if _, whole := new(secrets).reveal(concealed); whole {
		t.Error("a reference to a setting that is gone passed")
	}
}
