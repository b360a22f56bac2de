package web_test

import (
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/internal/testsite"
	"github.com/synch4go/synch/picker"
	"github.com/synch4go/synch/picker/web"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/site"
)

const (
	students = 20
	// served is the most that the API gives at a time, whatever is asked.
	served = 3
	bigID  = 900719925474099300
	table  = "CREATE TABLE student (id bigint PRIMARY KEY, user_name varchar(20))"
	pages  = "records = 'data'\npaging = { style = 'page', param = 'p', first = 0 }\n"
	links  = "records = 'data'\npaging = { style = 'link', next = 'next' }\n"
)

func list(from int) string {
	var records []string
	for i := from; i < min(from+served, students); i++ {
		records = append(records, fmt.Sprintf(`{"id": %d, "UserName": "%05d"}`, bigID+i, i))
	}
	return "[" + strings.Join(records, ",") + "]"
}

func everyone() (rows []string) {
	for i := range students {
		rows = append(rows, fmt.Sprintf("%d|%05d", bigID+i, i))
	}
	return rows
}

func number(r *http.Request, name string) int {
	n, _ := strconv.Atoi(r.FormValue(name))
	return n
}

func say(w http.ResponseWriter, format string, args ...any) { _, _ = fmt.Fprintf(w, format, args...) }

func byPage(w http.ResponseWriter, r *http.Request) {
	say(w, `{"code": 0, "total": 4, "data": %s}`, list(number(r, "p")*served))
}

// except is byPage, but for one page.
func except(page int, instead http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if number(r, "p") == page-1 {
			instead(w, r)
		} else {
			byPage(w, r)
		}
	}
}

func body(text string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { say(w, "%s", text) }
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewUnstartedServer(handler)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.Start()
	t.Cleanup(server.Close)
	return server.URL
}

func section(address, settings string) string {
	return fmt.Sprintf("[sources.students]\nkind = 'http'\ninto = 'student'\nurl = '%s'\n%s\n", address, settings)
}

func newSite(t *testing.T, e *testdb.Engine, address, settings string) (*testsite.Site, *testdb.DB) {
	db := e.New(t)
	db.Exec(table)
	s := testsite.New(t, "hq", db.URL)
	s.Configure(section(address, settings))
	return s, db
}

func load(t *testing.T, s *testsite.Site) (*report.Run, error) {
	options := site.LoadOptions{Source: "students"}
	options.AllowMassDelete = true
	return s.Load(t.Context(), options)
}

func mustLoad(t *testing.T, s *testsite.Site) report.File {
	t.Helper()
	run, err := load(t, s)
	if err != nil {
		t.Fatal(err)
	}
	return run.Files[0]
}

func TestPOSTWithACappedPage(t *testing.T) {
	t.Parallel()
	testdb.Each(t, func(t *testing.T, e *testdb.Engine) {
		address := serve(t, func(w http.ResponseWriter, r *http.Request) {
			var asked struct{ PageIndex, PageSize int }
			if json.NewDecoder(r.Body).Decode(&asked) != nil || asked.PageSize != 100 || r.Method != http.MethodPost || r.Header.Get("Content-Type") != "application/json" {
				say(w, `{"errcode": 1}`)
				return
			}
			say(w, `{"errcode": 0, "total": 4, "data": %s}`, list(asked.PageIndex*served))
		})
		s, db := newSite(t, e, address+"/student", `method = "POST"
records = "data"
ok = { field = "errcode", equals = 0 }
paging = { style = "page", param = "pageIndex", first = 0, size_param = "pageSize", size = 100 }`)
		mustLoad(t, s)
		db.Want("student", everyone()...)
		if counts := mustLoad(t, s).Tables[0]; counts.Unchanged != students {
			t.Errorf("the second load gave %+v", counts)
		}
	})
}

type style struct {
	settings string
	handler  http.HandlerFunc
}

var styles = map[string]style{
	"page": {pages, byPage},
	"page from one, which page 0 repeats": {"paging = { style = 'page', param = 'p' }", func(w http.ResponseWriter, r *http.Request) {
		say(w, "\ufeff%s", list(max(0, number(r, "p")-1)*served))
	}},
	"offset": {"records = 'result.rows'\npaging = { style = 'offset', param = 'skip', size_param = 'top', size = 10 }", func(w http.ResponseWriter, r *http.Request) {
		say(w, `{"result": {"rows": %s}}`, list(number(r, "skip")))
	}},
	"a long number as the cursor": {"records = 'data'\npaging = { style = 'cursor', param = 'after', next = 'meta.next' }", func(w http.ResponseWriter, r *http.Request) {
		from := max(0, number(r, "after")-bigID)
		say(w, `{"data": %s, "meta": {"next": %d}}`, list(from), bigID+min(students, from+served))
	}},
	"a cursor in a nested body": {"method = 'post'\nrecords = 'data'\nparams = { page = { unit = 900719925474099301 } }\npaging = { style = 'cursor', param = 'page.after', next = 'next' }",
		func(w http.ResponseWriter, r *http.Request) {
			var asked struct{ Page struct{ Unit, After int } }
			if json.NewDecoder(r.Body).Decode(&asked) == nil && asked.Page.Unit == bigID+1 {
				from := max(0, asked.Page.After-bigID)
				say(w, `{"data": %s, "next": %d}`, list(from), bigID+min(students, from+served))
			}
		}},
	"a cursor that leads past an empty page": {"records = 'data'\npaging = { style = 'cursor', param = 'c', next = 'next' }", func(w http.ResponseWriter, r *http.Request) {
		switch from, _ := strconv.Atoi(strings.TrimPrefix(r.FormValue("c"), "$+/=")); {
		case from == served:
			say(w, `{"data": [], "next": "$+/=-1"}`)
		case from+served >= students:
			say(w, `{"data": %s}`, list(from))
		default:
			from = max(from, -from*served)
			say(w, `{"data": %s, "next": "$+\/=%d"}`, list(from), from+served)
		}
	}},
	"a link with a dot in its name": {"records = 'value'\npaging = { style = 'link', next = '@odata.nextLink' }", func(w http.ResponseWriter, r *http.Request) {
		from := number(r, "skip")
		say(w, `{"value": %s, "@odata.nextLink": "http://%s/?skip=%d"}`, list(from), r.Host, min(students, from+served))
	}},
	"Link header": {"paging = { style = 'link' }", func(w http.ResponseWriter, r *http.Request) {
		from := number(r, "skip")
		if w.Header().Add("Link", `</?skip=18>; title="a, b; rel=next"; rel=last`); from+served < students {
			w.Header().Add("Link", fmt.Sprintf(`</>; rel="first", <?f=a,b&skip=%d>; rel="next"`, from+served))
		}
		say(w, "%s", list(from))
	}},
	"a null list after ok": {pages + "ok = { field = 'code', equals = 0 }", except(8, body(`{"code": "0", "data": null}`))},
	"no content":           {pages, except(8, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) })},
	"a page twice": {pages, func(w http.ResponseWriter, r *http.Request) {
		say(w, `{"data": %s}`, list(max(0, number(r, "p")-1)*served))
	}},
	"redirects": {pages, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/moved" {
			byPage(w, r)
		} else {
			http.Redirect(w, r, "/moved?"+r.URL.RawQuery, http.StatusFound)
		}
	}},
}

func TestEachStyleReadsAllAndResumesAnywhere(t *testing.T) {
	t.Parallel()
	for name, style := range styles {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, db := newSite(t, testdb.SQLite, serve(t, style.handler), style.settings)
			mustLoad(t, s)
			db.Want("student", everyone()...)
			all, positions := readFrom(t, s, "")
			for i, position := range positions {
				if rest, _ := readFrom(t, s, position); !slices.Equal(rest, all[i+1:]) {
					t.Fatalf("from %s came %q, want %q", position, rest, all[i+1:])
				}
			}
		})
	}
}

func readFrom(t *testing.T, s *testsite.Site, from string) (records, positions []string) {
	t.Helper()
	reader, err := web.Open(t.Context(), picker.Request{Source: s.Config.Sources["students"], Resumable: true, From: from})
	for err == nil {
		var record picker.Record
		if record, err = reader.Next(t.Context()); err == nil {
			records, positions = append(records, string(record.Data)), append(positions, reader.Position())
		}
	}
	if !errors.Is(err, io.EOF) || reader.Close() != nil {
		t.Fatal(err)
	}
	return records, positions
}

func TestAPageThatChangedIsReadWholeOnResuming(t *testing.T) {
	t.Parallel()
	var gone atomic.Int32
	s, _ := newSite(t, testdb.SQLite, serve(t, func(w http.ResponseWriter, _ *http.Request) { say(w, "%s", list(int(gone.Load()))) }), "")
	_, positions := readFrom(t, s, "")
	gone.Store(1)
	if rest, _ := readFrom(t, s, positions[0]); len(rest) != served {
		t.Errorf("got %q", rest)
	}
}

func status(code int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "0")
		w.WriteHeader(code)
	}
}

func TestAPartialReadChangesNothing(t *testing.T) {
	t.Parallel()
	const ok = "ok = { field = 'code', equals = 0 }"
	for name, c := range map[string]struct {
		style
		class report.Class
		code  report.Code
		says  string
	}{
		"a page for ever": {style{pages, func(w http.ResponseWriter, _ *http.Request) {
			say(w, `{"at": %d, "data": %s}`, time.Now().UnixNano(), list(0))
		}}, report.Refused, report.APIRepeats, "same page"},
		"a cursor for ever":     {style{"records = 'data'\npaging = { style = 'cursor', param = 'c', next = 'c' }", body(`{"c": "x", "data": ` + list(0) + `}`)}, report.Refused, report.APIRepeats, "same cursor"},
		"a link for ever":       {style{links, body(`{"next": "/", "data": ` + list(0) + `}`)}, report.Refused, report.APIRepeats, "same link"},
		"a redirect for ever":   {style{pages, http.RedirectHandler("/", http.StatusFound).ServeHTTP}, report.Refused, report.APIRepeats, "same redirect"},
		"a POST made a GET":     {style{"method = 'POST'", http.RedirectHandler("/x", http.StatusFound).ServeHTTP}, report.Failure, report.APIFailed, "drops its parameters"},
		"not ok":                {style{pages + ok, except(7, body(`{"code": 40001, "errmsg": "too busy", "data": []}`))}, report.Refused, report.APIError, `code is 40001, not 0; it says "too busy"`},
		"ok is missing":         {style{pages + ok, except(7, body(`{"data": []}`))}, report.Refused, report.APIError, "page 7"},
		"an error and no ok":    {style{pages, except(7, body(`{"success": false, "data": []}`))}, report.Refused, report.APIError, "success is false"},
		"no records":            {style{pages, except(7, body(`{"message": "try later"}`))}, report.Refused, report.APINoRecords, "try later"},
		"null and no ok":        {style{pages, except(7, body(`{"data": null}`))}, report.Refused, report.APINoRecords, "set ok"},
		"records is mistyped":   {style{"records = 'date'\n" + ok, byPage}, report.Refused, report.APINoRecords, `such as "data"`},
		"next is mistyped":      {style{links, body(`{"links": {"nextPage": "/2"}, "data": ` + list(0) + `}`)}, report.Refused, report.APIUnreadPages, "links.nextPage"},
		"first is left out":     {style{"records = 'data'\npaging = { style = 'page', param = 'p' }", byPage}, report.Refused, report.APIUnreadPages, "set first"},
		"paging is left out":    {style{"", styles["Link header"].handler}, report.Refused, report.APIEndsEarly, "Link header"},
		"HTML":                  {style{pages, except(7, body("<html>Log in</html>"))}, report.Refused, report.APINotJSON, "HTML"},
		"cut off":               {style{pages, except(7, body(`{"data": [{"id": 1}`))}, report.Refused, report.APINotJSON, "cut off"},
		"no body":               {style{pages, except(7, body(""))}, report.Refused, report.APINotJSON, "empty"},
		"text for a record":     {style{pages, except(7, body(`{"data": ["{\"id\": 1}", null]}`))}, report.Refused, report.BadRecord, "page 7, record 2"},
		"down on page 7":        {style{pages, except(7, status(http.StatusServiceUnavailable))}, report.Failure, report.APIFailed, "page 7, the API of [sources.students] failed 5 times: status 503"},
		"not found":             {style{pages, except(7, status(http.StatusNotFound))}, report.Failure, report.APIFailed, "failed: status 404"},
		"the token has run out": {style{pages, except(7, status(http.StatusUnauthorized))}, report.Failure, report.APIDenied, "401"},
		"huge once unpacked": {style{pages, except(7, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Encoding", "gzip")
			packed, _ := gzip.NewWriterLevel(w, gzip.BestSpeed)
			for range picker.MaxRecord>>20 + 1 {
				_, _ = packed.Write(make([]byte, 1<<20))
			}
			_ = packed.Close()
		})}, report.Refused, report.APITooLarge, "64 MiB"},
		"a fraction":    {style{"params = { rate = 0.1 }", byPage}, report.Usage, report.BadSetting, "params.rate"},
		"another style": {style{"paging = { style = 'pages', param = 'p' }", byPage}, report.Usage, report.BadSetting, "paging.style"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, db := newSite(t, testdb.SQLite, serve(t, c.handler), "replace = true\n"+c.settings)
			db.Exec(fmt.Sprintf("INSERT INTO student VALUES (%d, 'on the last page')", bigID+students-1))
			db.Unchanged(func() {
				_, err := load(t, s)
				if testsite.WantFault(t, err, c.class, c.code); !strings.Contains(err.Error(), c.says) {
					t.Errorf("%v\ndoes not say %s", err, c.says)
				}
			})
		})
	}
}

func TestPassingFailuresAreRetried(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		failure http.HandlerFunc
		wait    time.Duration
	}{
		"status 500": {status(http.StatusInternalServerError), 500 * time.Millisecond},
		"Retry-After": {func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "1")
			w.WriteHeader(http.StatusTooManyRequests)
		}, time.Second},
		"the body breaks off": {func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", "1000")
			say(w, `{"data": []}`)
		}, 500 * time.Millisecond},
		"the body stalls": {func(w http.ResponseWriter, r *http.Request) {
			say(w, `{"data": [`)
			w.(http.Flusher).Flush()
			<-r.Context().Done()
		}, time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var failed atomic.Pointer[time.Time]
			s, db := newSite(t, testdb.SQLite, serve(t, except(7, func(w http.ResponseWriter, r *http.Request) {
				if failed.CompareAndSwap(nil, new(time.Now())) {
					c.failure(w, r)
				} else if byPage(w, r); time.Since(*failed.Load()) < c.wait {
					t.Errorf("it was asked again within %s", c.wait)
				}
			})), pages+"timeout = '1s'\nreplace = true")
			db.Exec("INSERT INTO student VALUES (1, 'has left')")
			mustLoad(t, s)
			db.Want("student", everyone()...)
		})
	}
}

func TestNothingGoesToAnotherOrigin(t *testing.T) {
	t.Parallel()
	other := serve(t, func(_ http.ResponseWriter, r *http.Request) { t.Errorf("the other server got %v", r.Header) })
	for _, elsewhere := range []func(own string) string{
		func(string) string { return other },
		func(own string) string { return "http://" + strings.Replace(own, "127.0.0.1", "localhost", 1) },
		func(own string) string { return "https://" + own },
	} {
		for _, handler := range []http.HandlerFunc{
			func(w http.ResponseWriter, r *http.Request) {
				http.Redirect(w, r, elsewhere(r.Host), http.StatusTemporaryRedirect)
			},
			func(w http.ResponseWriter, r *http.Request) {
				say(w, `{"data": %s, "next": "%s"}`, list(0), elsewhere(r.Host))
			},
		} {
			s, _ := newSite(t, testdb.SQLite, serve(t, handler), links+"headers = { X-Key = 'hush' }")
			_, err := load(t, s)
			testsite.WantFault(t, err, report.Refused, report.APIElsewhere)
		}
	}
}

func TestSecretsAreNotKeptAndMayBeRenewed(t *testing.T) {
	var token atomic.Value
	renew := func(to string) {
		token.Store(to)
		t.Setenv("API_TOKEN", to)
	}
	renew("hushA/first+1")
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		current, from := token.Load().(string), number(r, "skip")
		if _, password, _ := r.BasicAuth(); password != "hushB" || r.URL.Path != "/hushC" || r.FormValue("key") != current || r.Header.Get("X-Key") != "Token "+current {
			say(w, `{"error": "denied"}`)
		} else if from == 4*served && strings.Contains(current, "first") {
			say(w, `{"error": %q}`, fmt.Sprint(r.URL, " ", r.Header["X-Key"], r.Header["Authorization"], password, " ", current))
		} else {
			say(w, `{"data": %s, "next": "/hushC?q=hushD&key=%s&skip=%d"}`, list(from), strings.ReplaceAll(url.QueryEscape(current), "%2F", "/"), min(students, from+served))
		}
	})
	s, db := newSite(t, testdb.SQLite, strings.Replace(address, "//", "//clerk:hushB@", 1)+"/hushC?q=hushD",
		links+"batch = 5\nheaders = { X-Key = 'Token ${API_TOKEN}' }\nparams = { key = ['${API_TOKEN}'] }")
	_, err := load(t, s)
	testsite.WantFault(t, err, report.Refused, report.APIError)
	kept := err.Error() + strings.Join(db.Dump(), "\n")
	err = filepath.WalkDir(s.Dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && entry.Name() != "synch.toml" {
			var content []byte
			content, err = os.ReadFile(path)
			kept += string(content)
		}
		return err
	})
	if at := strings.Index(kept, "hush"); err != nil || at >= 0 {
		t.Fatalf("%v: %.300s", err, kept[max(0, at-100):])
	}
	db.Want("student", everyone()[:10]...)
	renew("hushA/second+2")
	if tally := mustLoad(t, s).Tally; tally.Records != students || tally.Repeated != 0 {
		t.Errorf("the resumed load counted %+v", tally)
	}
	db.Want("student", everyone()...)
}

func TestAFeedSendsAnAPI(t *testing.T) {
	t.Parallel()
	var broken atomic.Bool
	address := serve(t, except(7, func(w http.ResponseWriter, r *http.Request) {
		if broken.Load() {
			say(w, "{}")
		} else {
			byPage(w, r)
		}
	}))
	target := testdb.Postgres.New(t)
	own := testdb.SQLite.New(t)
	own.Exec("CREATE TABLE unit (id int PRIMARY KEY)")
	hq, east := testsite.Pair(t, own.URL, target.URL)
	hq.Configure(testsite.Feed + "sources = ['students']\n" + section(address, pages+"key = ['id']"))
	testsite.Send(hq, east)
	target.Want("student", everyone()...)
	if paths := hq.MustExport(site.ExportOptions{}); len(paths) > 0 {
		t.Errorf("with no change, it wrote %v", paths)
	}
	broken.Store(true)
	_, err := hq.Export(t.Context(), site.ExportOptions{})
	testsite.WantFault(t, err, report.Refused, report.APINoRecords)
}

func TestAStuckPageWhoseRecordsDifferIsRefused(t *testing.T) {
	t.Parallel()
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		records := strings.Repeat(fmt.Sprintf(`,{"id": 1, "name": "read %d"}`, number(r, "page")), 1000)
		say(w, "[%s]", records[1:])
	})
	s, db := newSite(t, testdb.SQLite, address, `paging = { style = "page", param = "page", first = 1 }`)
	db.Unchanged(func() {
		_, err := load(t, s)
		testsite.WantFault(t, err, report.Refused, report.APIRepeats)
	})
}
