package web_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/internal/testkit"
	"github.com/synch4go/synch/internal/testsite"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/site"
)

const (
	cursors       = "records = 'data'\npaging = { style = 'cursor', param = 'p', next = 'next' }\n"
	cursorsToStop = "records = 'data'\npaging = { style = 'cursor', param = 'p', next = 'next', stop_at_empty = true }\n"
	offsets       = "records = 'data'\npaging = { style = 'offset', param = 'p' }\n"
	noPaging      = "records = 'data'\n"
)

// servePages serves the students by page number, with more members in each response, and no records from lastPage on.
func servePages(members string, lastPage int) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		records := "[]"
		if page := number(r, "p"); page < lastPage {
			records = list(page * served)
		}
		say(w, `{%s, "data": %s}`, members, records)
	}
}

// serveWithGap serves emptyCount empty pages after the first, each with a new cursor.
func serveWithGap(emptyCount int) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		page := number(r, "p")
		from := max(0, page-emptyCount) * served
		switch {
		case page > 0 && page <= emptyCount:
			say(w, `{"data": [], "has_more": true, "next": %d}`, page+1)
		case from < students:
			say(w, `{"data": %s, "next": %d}`, list(from), page+1)
		default:
			say(w, `{"data": []}`)
		}
	}
}

func serveEndlessCursors(members string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		say(w, `{%s "data": %s, "next": %d}`, members, list(number(r, "p")*served), number(r, "p")+1)
	}
}

func serveCappedPages(w http.ResponseWriter, r *http.Request) {
	say(w, `{"data": %s}`, list(number(r, "p")*number(r, "n")))
}

func formatSizedPaging(size int) string {
	return fmt.Sprintf("records = 'data'\npaging = { style = 'page', param = 'p', first = 0, size_param = 'n', size = %d }\n", size)
}

func TestEmptyPagesDoNotEndTheRead(t *testing.T) {
	t.Parallel()
	for name, style := range map[string]style{
		"cursors":      {cursors, serveWithGap(25)},
		"page numbers": {pages, serveWithGap(25)},
		"page numbers beside links": {pages, func(w http.ResponseWriter, r *http.Request) {
			if page := number(r, "p"); page == 1 {
				say(w, `{"data": [], "next": "/?p=2"}`)
			} else {
				say(w, `{"data": %s}`, list(max(0, page-1)*served))
			}
		}},
		"until has_more is false": {cursors, serveEndlessCursors(`"has_more": false,`)},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, db := newSite(t, testdb.SQLite, serve(t, style.handler), "replace = true\n"+style.settings)
			mustLoad(t, s)
			db.Want("student", everyone()...)
		})
	}
}

func TestIncompleteReadIsRefusedInLoadsAndFeeds(t *testing.T) {
	t.Parallel()
	firstPage := `"data": ` + list(0)
	for name, test := range map[string]struct {
		style
		code report.Code
		// remedy has the settings that the message advises, with which all the records load.
		remedy string
	}{
		"empty page below total":  {style{pages, servePages(`"total": 20`, 3)}, report.APIBelowTotal, ""},
		"empty first page":        {style{pages, servePages(`"meta": {"totalCount": "20"}`, 0)}, report.APIBelowTotal, ""},
		"empty page below pages":  {style{pages, servePages(`"total_pages": 7`, 3)}, report.APIBelowTotal, ""},
		"configured total":        {style{pages + "total = 'zs'", servePages(`"zs": 20`, 3)}, report.APIBelowTotal, ""},
		"mistyped total":          {style{pages + "total = 'z'", servePages(`"zs": 20`, 7)}, report.APINoTotal, pages + "total = 'zs'"},
		"total of something else": {style{pages, servePages(`"total": 5000`, 7)}, report.APIBelowTotal, pages + "total = ''"},
		"total without paging":    {style{noPaging, servePages(`"total": 20`, 7)}, report.APIBelowTotal, pages},
		"total in a header": {style{noPaging, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Range", "0-2/20")
			byPage(w, r)
		}}, report.APIBelowTotal, pages},
		"total as an object": {style{noPaging, servePages(`"total": {"value": 20, "relation": "eq"}`, 7)}, report.APIBelowTotal, pages},
		"recordsTotal":       {style{noPaging, servePages(`"recordsTotal": 20`, 7)}, report.APIBelowTotal, pages},
		"pages":              {style{noPaging, servePages(`"pages": 7`, 7)}, report.APIBelowTotal, pages},
		"list of links":      {style{noPaging, body(`{"link": [{"relation": "next", "url": "/2"}], ` + firstPage + `}`)}, report.APIEndsEarly, ""},
		"next page in a header": {style{noPaging, func(w http.ResponseWriter, r *http.Request) {
			if next := number(r, "p") + 1; next*served < students {
				w.Header().Set("X-Next-Page", fmt.Sprint(next))
			}
			byPage(w, r)
		}}, report.APIEndsEarly, pages},
		"partial content": {style{noPaging, func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(http.StatusPartialContent)
			say(w, `{%s}`, firstPage)
		}}, report.APIEndsEarly, ""},
		"cursor pages overlap": {style{cursors, func(w http.ResponseWriter, r *http.Request) {
			page := number(r, "p")
			say(w, `{"total": %d, "data": %s, "next": %s}`, 2*served, list(page), []string{"1", "null"}[page])
		}}, report.APIBelowTotal, ""},
		"has_more without paging":   {style{noPaging, body(`{"count": 3, "hasMore": true, ` + firstPage + `}`)}, report.APIEndsEarly, ""},
		"cursor without paging":     {style{noPaging, serveWithGap(0)}, report.APIEndsEarly, cursors},
		"Link without paging":       {style{"", styles["Link header"].handler}, report.APIEndsEarly, styles["Link header"].settings},
		"has_more without a cursor": {style{cursors, body(`{"has_more": true, "next": null, ` + firstPage + `}`)}, report.APIEndsEarly, ""},
		"has_more at an offset":     {style{offsets, except(4, body(`{"last": false, "data": []}`))}, report.APIEndsEarly, ""},
		"next link at an offset":    {style{offsets, except(4, body(`{"next": "/?p=6", "data": []}`))}, report.APIEndsEarly, ""},
		"endless cursors":           {style{cursors, serveEndlessCursors("")}, report.APIEndlessEmptyPages, cursorsToStop},
		"cursor cycle": {style{cursors, func(w http.ResponseWriter, r *http.Request) {
			say(w, `{"data": [], "next": %d}`, number(r, "p")%2+1)
		}}, report.APIRepeats, ""},
		"error status":     {style{pages, except(3, body(`{"code": 500, "msg": "busy", "data": []}`))}, report.APIEmptyWithStatus, ""},
		"partial result":   {style{noPaging, body(`{"errors": [{"message": "shard down"}], ` + firstPage + `}`)}, report.APIError, ""},
		"records twice":    {style{noPaging, body(`{"data": [], ` + firstPage + `}`)}, report.APIRepeatedMember, ""},
		"capped page size": {style{formatSizedPaging(10), serveCappedPages}, report.APIPageSizeCapped, formatSizedPaging(served)},
		"result is not ready": {style{"", func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(http.StatusAccepted)
			say(w, "[]")
		}}, report.APIFailed, ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			address := serve(t, test.handler)
			class := report.New(test.code).Class()
			s, db := newSite(t, testdb.SQLite, address, "replace = true\n"+test.settings)
			db.Exec(fmt.Sprintf("INSERT INTO student VALUES (%d, 'on the last page')", bigID+students-1))
			db.Unchanged(func() {
				_, err := load(t, s)
				testsite.WantFault(t, err, class, test.code)
			})

			hq, _ := testsite.Pair(t, db.URL, testdb.SQLite.New(t).URL)
			hq.Configure("[feeds.roster]\nto = ['east']\nsources = ['students']\n" + section(address, "key = ['id']\n"+test.settings))
			_, err := hq.Export(t.Context(), site.ExportOptions{})
			testsite.WantFault(t, err, class, test.code)

			if test.remedy != "" {
				s.Configure(section(address, "replace = true\n"+test.remedy))
				mustLoad(t, s)
				db.Want("student", everyone()...)
			}
		})
	}
}

func TestPagingStyleNoneReadsOneResponse(t *testing.T) {
	t.Parallel()
	address := serve(t, servePages(`"total": 20, "has_more": true`, 7))
	s, db := newSite(t, testdb.SQLite, address, noPaging+"paging = { style = 'none' }")
	mustLoad(t, s)
	db.Want("student", everyone()[:served]...)
}

func formatRecords(indexes []int) string {
	var records []string
	for _, i := range indexes {
		records = append(records, fmt.Sprintf(`{"id": %d, "UserName": "%05d"}`, bigID+i, i))
	}
	return "[" + strings.Join(records, ",") + "]"
}

func TestRecordShiftedByAConcurrentDeleteIsKept(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct{ settings, next string }{
		"offsets": {offsets, "%d"},
		"cursors": {cursors, "%d"},
		"links":   {links, `"/?p=%d"`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var requestCount atomic.Int32
			address := serve(t, func(w http.ResponseWriter, r *http.Request) {
				from := number(r, "p")
				next := fmt.Sprintf(test.next, from+served)
				if requestCount.Add(1) > 2 { // the first student has been deleted
					from++
				}
				if from+served >= students {
					next = "null"
				}
				say(w, `{"data": %s, "next": %s}`, list(from), next)
			})
			s, db := newSite(t, testdb.SQLite, address, "replace = true\n"+test.settings)
			mustLoad(t, s)
			db.Want("student", everyone()...)
			mustLoad(t, s)
			db.Want("student", everyone()[1:]...)
		})
	}
}

func TestKeyRepeatedInOneResponseIsRefused(t *testing.T) {
	t.Parallel()
	s, db := newSite(t, testdb.SQLite, serve(t, body(`[{"id": 1, "UserName": "a"}, {"id": 1, "UserName": "b"}]`)), "")
	db.Unchanged(func() {
		_, err := load(t, s)
		testsite.WantFault(t, err, report.Refused, report.RecordRepeated)
	})
}

func TestLaterResponseReplacesARecord(t *testing.T) {
	t.Parallel()
	var passCount atomic.Int32
	s, db := newSite(t, testdb.SQLite, serve(t, func(w http.ResponseWriter, _ *http.Request) {
		say(w, `{"data": [{"id": 1, "UserName": "pass %d"}]}`, passCount.Add(1))
	}), "replace = true\n"+cursors)
	mustLoad(t, s)
	db.Want("student", "1|pass 3")
}

func TestUnstableOrderIsRefused(t *testing.T) {
	t.Parallel()
	var passCount atomic.Int32
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		page := number(r, "p")
		if page == 0 {
			passCount.Add(1)
		}
		indexes := [][]int{{0, 1}, {1, 1 + int(passCount.Load())}, nil}
		say(w, `{"data": %s}`, formatRecords(indexes[page]))
	})
	s, db := newSite(t, testdb.SQLite, address, "replace = true\n"+pages)
	db.Unchanged(func() {
		_, err := load(t, s)
		testsite.WantFault(t, err, report.Refused, report.APIUnstableOrder)
	})
}

func TestResumedReadIsCheckedAgainstTheTotal(t *testing.T) {
	t.Parallel()
	s, _ := newSite(t, testdb.SQLite, serve(t, servePages(`"total": 20`, 7)), pages)
	all, positions := readFrom(t, s, "")
	// The second position is in the form of checkpoints that have no record count.
	for _, position := range []string{positions[served], `{"page":2,"number":1}`} {
		rest, _ := readFrom(t, s, position)
		testkit.Equal(t, "the read ends with the last record", slices.Contains(rest, all[students-1]), true)
	}
}
