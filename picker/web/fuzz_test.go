package web

import (
	"net/http"
	"strings"
	"testing"
)

func FuzzPage(f *testing.F) {
	f.Add(`{"data":{"items":[1],"next":"a"}}`, `<a,b>; title="x;y"; rel="prev next"`)
	f.Fuzz(func(t *testing.T, body, link string) {
		if root, isJSON := parse([]byte(body)); isJSON {
			root.at("data.items")
		}
		if next := nextLink(http.Header{"Link": {link}}); next != "" && !strings.Contains(link, "<"+next+">") {
			t.Errorf("%q is no link of %q", next, link)
		}
	})
}
