package web_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/internal/testsite"
	"github.com/synch4go/synch/report"
)

// serveFirstPage serves one page of records with the members, and leaves the other pages to laterPages.
func serveFirstPage(members string, laterPages http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if number(r, "p") > 0 {
			laterPages(w, r)
			return
		}
		say(w, `{%s, "data": %s}`, members, list(0))
	}
}

func addNextLink(handler http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if number(r, "p") == 0 {
			w.Header().Set("Link", "</?p=1>; rel=next")
		}
		handler(w, r)
	}
}

func TestMissingAnnouncedPageIsRefused(t *testing.T) {
	t.Parallel()
	noContent, emptyList := status(http.StatusNoContent), body(`{"data": []}`)
	const (
		headerLinks = "records = 'data'\npaging = { style = 'link' }\n"
		ok          = "ok = { field = 'code', equals = 0 }"
	)
	for name, test := range map[string]style{
		"204 after has_more":            {pages, serveFirstPage(`"has_more": true`, noContent)},
		"204 after last is false":       {offsets, serveFirstPage(`"last": false`, noContent)},
		"204 after a cursor":            {cursors, serveFirstPage(`"next": 1`, noContent)},
		"204 after a link":              {links, serveFirstPage(`"next": "/?p=1"`, noContent)},
		"204 after a Link header":       {headerLinks, addNextLink(serveFirstPage(`"code": 0`, noContent))},
		"204 after an unused link":      {pages, serveFirstPage(`"next": "/?p=1"`, noContent)},
		"204 after an unused header":    {pages, addNextLink(serveFirstPage(`"code": 0`, noContent))},
		"204 after the count of a page": {cursors, serveFirstPage(`"count": 3, "next": 1`, noContent)},
		"empty list after has_more":     {pages, serveFirstPage(`"has_more": true`, emptyList)},
		"no list after has_more":        {cursors + ok, serveFirstPage(`"code": 0, "has_more": true, "next": 1`, body(`{"code": 0}`))},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			address := serve(t, test.handler)
			s, db := newSite(t, testdb.SQLite, address, "replace = true\n"+test.settings)
			db.Exec("INSERT INTO student VALUES (1, 'on the second page')")
			db.Unchanged(func() {
				_, err := load(t, s)
				testsite.WantFault(t, err, report.Refused, report.APIMissingPage, "page 2", "stop_at_empty")
			})
			s.Configure(section(address, "replace = true\n"+strings.Replace(test.settings, " }", ", stop_at_empty = true }", 1)))
			mustLoad(t, s)
			db.Want("student", everyone()[:served]...)
		})
	}
}

func TestConfirmedEndIsAccepted(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]style{
		"by a flag":          {pages, serveFirstPage(`"has_more": true`, body(`{"has_more": false, "data": []}`))},
		"by the total":       {cursors, serveFirstPage(`"total": 3, "next": 1`, status(http.StatusNoContent))},
		"by the same offset": {offsets, serveFirstPage(`"next_offset": 3`, body(`{"next_offset": 3, "data": []}`))},
		"beforehand":         {cursors, serveFirstPage(`"has_more": false, "next": 1`, status(http.StatusNoContent))},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, db := newSite(t, testdb.SQLite, serve(t, test.handler), "replace = true\n"+test.settings)
			mustLoad(t, s)
			db.Want("student", everyone()[:served]...)
		})
	}
}

func TestTruncatedResponseIsRefused(t *testing.T) {
	t.Parallel()
	// The content is valid JSON, so only the framing shows that the response is incomplete.
	content := `{"data": ` + list(0) + "}\n"
	var compressed bytes.Buffer
	writer := gzip.NewWriter(&compressed)
	_, _ = writer.Write([]byte(content))
	_ = writer.Flush()
	for name, response := range map[string]string{
		"body below Content-Length": fmt.Sprintf("Content-Length: %d\r\n\r\n%s", len(content)+1, content),
		"no last chunk":             fmt.Sprintf("Transfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n", len(content), content),
		"invalid chunk size":        fmt.Sprintf("Transfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\nz\r\n", len(content), content),
		"gzip with no trailer":      fmt.Sprintf("Content-Encoding: gzip\r\nContent-Length: %d\r\n\r\n%s", compressed.Len(), &compressed),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var requestCount atomic.Int32
			address := serve(t, func(w http.ResponseWriter, r *http.Request) {
				if requestCount.Add(1) > 1 {
					status(http.StatusServiceUnavailable)(w, r) // ends the retries without their delays
					return
				}
				connection, _, _ := http.NewResponseController(w).Hijack()
				_, _ = fmt.Fprint(connection, "HTTP/1.1 200 OK\r\n", response)
				_ = connection.Close()
			})
			s, db := newSite(t, testdb.SQLite, address, "replace = true\n"+noPaging)
			db.Exec("INSERT INTO student VALUES (1, 'after the cut')")
			db.Unchanged(func() {
				_, err := load(t, s)
				testsite.WantFault(t, err, report.Failure, report.APIFailed)
			})
		})
	}
}
