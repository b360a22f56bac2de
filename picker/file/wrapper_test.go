package file_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/internal/testkit"
	"github.com/synch4go/synch/internal/testsite"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/site"
)

func TestJSONEnvelopeNeverDeletesRows(t *testing.T) {
	t.Parallel()
	const (
		both      = `[{"id": "a", "name": "Ann"}, {"id": "b", "name": "Bo"}]`
		first     = `[{"id": "a", "name": "Ann"}]`
		inData    = "records = 'data'"
		configure = "[sources.staff]\nkind = 'file'\npath = 'staff.json'\ninto = 'staff'\nkey = ['id']\n%s\n"
	)
	for name, test := range map[string]struct {
		content, settings string
		code              report.Code
		words             string
		// remedy has the settings with which both records load.
		remedy string
	}{
		"wrapper with columns": {`{"id": "r7", "name": "list", "data": ` + both + `}`, "", report.WhichList, "--records data", inData},
		"deep wrapper":         {`{"id": "r7", "a": {"b": {"c": ` + both + `}}}`, "", report.WhichList, "a.b.c", "records = 'a.b.c'"},
		"wrapper of nothing":   {`{"id": "r7", "data": []}`, "", report.WhichList, "--records data", ""},
		"error with an id":     {`{"id": "r7", "error": "denied"}`, "", report.FileIncomplete, "error", ""},
		"error beside a list":  {`{"data": [], "errors": [{"message": "denied"}]}`, inData, report.FileIncomplete, "errors", ""},
		"status beside a list": {`{"code": 500, "data": []}`, inData, report.FileIncomplete, "code", ""},
		"below the total":      {`{"meta": {"total": 2}, "data": ` + first + `}`, inData, report.FileIncomplete, "meta.total", ""},
		"list of links":        {`{"data": ` + first + `, "links": [{"rel": "next", "href": "/2"}]}`, inData, report.FileIncomplete, "links", ""},
		"total as an object":   {`{"total": {"value": 2}, "data": ` + first + `}`, inData, report.FileIncomplete, "total.value", ""},
		"has_more":             {`{"data": ` + first + `, "has_more": true}`, inData, report.FileIncomplete, "has_more", ""},
		"next link":            {`{"data": ` + first + `, "links": {"next": "/2"}}`, inData, report.FileIncomplete, "links.next", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			db := testdb.SQLite.New(t)
			db.Exec("CREATE TABLE staff (id text PRIMARY KEY, name text); INSERT INTO staff VALUES ('a', 'old'), ('b', 'old')")
			hq, _ := testsite.Pair(t, db.URL, testdb.SQLite.New(t).URL)
			testkit.Must(t, os.WriteFile(filepath.Join(hq.Dir, "staff.json"), []byte(test.content), 0o600))
			class := report.New(test.code).Class()

			hq.Configure("[feeds.roster]\nto = ['east']\nsources = ['staff']\n" + fmt.Sprintf(configure, test.settings))
			_, err := hq.Export(t.Context(), site.ExportOptions{})
			testsite.WantFault(t, err, class, test.code, test.words)

			hq.Configure(fmt.Sprintf(configure, "replace = true\n"+test.settings))
			db.Unchanged(func() {
				_, err := hq.Load(t.Context(), site.LoadOptions{Source: "staff"})
				testsite.WantFault(t, err, class, test.code, test.words)
			})

			if test.remedy != "" {
				hq.Configure(fmt.Sprintf(configure, "replace = true\n"+test.remedy))
				_, err := hq.Load(t.Context(), site.LoadOptions{Source: "staff"})
				testkit.Must(t, err)
				db.Want("staff", "a|Ann", "b|Bo")
			}
		})
	}
}

func TestLoneJSONWrapperWithoutAListDeletesNothing(t *testing.T) {
	t.Parallel()
	db := testdb.SQLite.New(t)
	db.Exec("CREATE TABLE staff (id text PRIMARY KEY, name text); INSERT INTO staff VALUES ('a', 'old'), ('b', 'old')")
	hq, _ := testsite.Pair(t, db.URL, testdb.SQLite.New(t).URL)
	hq.Configure("[sources.staff]\nkind = 'file'\npath = 'staff.json'\ninto = 'staff'\nreplace = true")
	for _, data := range []string{`null`, `{"id": "a", "name": "Ann"}`, `{"a": {"id": "a", "name": "Ann"}}`} {
		content := `{"id": "r7", "name": "list", "data": ` + data + `}`
		testkit.Must(t, os.WriteFile(filepath.Join(hq.Dir, "staff.json"), []byte(content), 0o600))
		db.Unchanged(func() {
			_, err := hq.Load(t.Context(), site.LoadOptions{Source: "staff"})
			testsite.WantFault(t, err, report.Usage, report.WhichList, "data")
		})
	}
}

func TestJSONRecordsThatResembleEnvelopes(t *testing.T) {
	const tree = `{"id":1,"children":[{"id":2}]}`
	check(t, "a.json", []example{
		{name: "ambiguous", content: tree, want: "source.which-list"},
		{name: "in a list", content: "[" + tree + "]", want: `1:id=1,children=[{"id":2}]`},
		{name: "as a line", file: "a.jsonl", content: tree, want: `1:id=1,children=[{"id":2}]`},
		{name: "list fills a column", content: `{"id":1,"note":[{"id":2}]}`, want: `1:id=1,note=[{"id":2}]`},
		{name: "one page without replace", records: "data", content: `{"total":9,"data":[{"id":1}]}`, want: "1:id=1"},
	})
}
