package server

import (
	"context"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/synch4go/synch/callback"
	"github.com/synch4go/synch/internal/backstage"
	"github.com/synch4go/synch/internal/state"
	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/internal/testkit"
	"github.com/synch4go/synch/internal/testsite"
	"github.com/synch4go/synch/report"
)

func TestPanicFailsOnlyItsJob(t *testing.T) {
	t.Parallel()
	testdb.Each(t, func(t *testing.T, e *testdb.Engine) {
		source, target := e.New(t), e.New(t)
		source.Exec("CREATE TABLE item (id INTEGER PRIMARY KEY)", "INSERT INTO item VALUES (1), (2)")
		target.Exec("CREATE TABLE item (id INTEGER PRIMARY KEY)")
		from, to := testsite.Pair(t, source.URL, target.URL)
		var brokenHook atomic.Value
		enterHook := func(name string) error {
			if brokenHook.CompareAndSwap(name, "") {
				panic("broken " + name)
			}
			return nil
		}
		var hooks callback.Registry
		hooks.ExportRows.Register(func(context.Context, *callback.Export, *callback.Rows) error { return enterHook("ExportRows") })
		hooks.AfterExport.Register(func(context.Context, *callback.Export, []report.File) error { return enterHook("AfterExport") })
		hooks.ImportRows.Register(func(context.Context, *callback.Import, *callback.Rows) error { return enterHook("ImportRows") })
		hooks.AfterImport.Register(func(context.Context, *callback.Import, []report.Table) error { return enterHook("AfterImport") })
		from.Hook(&hooks)
		to.Hook(&hooks)
		hq, east := serveSite(t, from, Options{}).program(operator), serveSite(t, to, Options{}).program(operator)
		requirePanics := func(c *client, request string, hookNames ...string) {
			for _, name := range hookNames {
				brokenHook.Store(name)
				job := c.follow(c.start(request), state.Failed)
				testkit.Equal(t, "exit code", *job.ExitCode, 1)
				testkit.Says(t, c.get(api+"/runs/"+report.Number(job.Run.ID)).text, "broken "+name, string(report.Panicked))
				leftovers, _ := os.ReadDir(filepath.Join(c.Dir, backstage.OutboxDir)) // it may not exist
				testkit.Equal(t, "files in the outbox", len(leftovers), 0)
				target.Want("item")
			}
		}
		const export, importUpload = `{"command": "export"}`, `{"command": "import", "upload": "u"}`
		requirePanics(hq, export, "ExportRows", "AfterExport")
		hq.carry(hq.run(export).Files[0].Paths, east, "u")
		requirePanics(east, importUpload, "ImportRows", "AfterImport")
		east.run(importUpload)
		if !slices.Equal(source.Rows("item"), target.Rows("item")) {
			t.Error("the rows differ")
		}
	})
}

func TestInvalidOptionsAreRefusedBeforeQueueing(t *testing.T) {
	t.Parallel()
	s := testsite.New(t, "hq", testdb.SQLite.New(t).URL)
	s.Configure("[feeds.main]\nto = ['hq']\ntables = ['*']\n[sources.s]\nkind = 'file'\npath = 'a.csv'\ninto = 't'\nreplace = true")
	c := serveSite(t, s, Options{}).program(admin)
	c.send(http.MethodPut, api+"/uploads/u/file", "content").is(http.StatusCreated)
	for options, expected := range map[string]string{
		`"export", "since": -1`:                   "0 or more",
		`"export", "since": 1, "resync": true`:    "give one of them",
		`"export", "volume_size": "1"`:            string(report.BadVolumeSize),
		`"export", "parity": "0%"`:                string(report.BadParity),
		`"export", "label": " x"`:                 "printable",
		`"export", "feeds": ["other"]`:            string(report.UnknownFeed),
		`"export", "to": ["other"]`:               string(report.NoFeeds),
		`"export", "adopt": "keep"`:               "adopt is an option of import",
		`"export", "approval": {}`:                "read-only",
		`"import", "upload": "u", "adopt": "all"`: "keep or prune",
		`"import", "upload": "u", "since": 0`:     "since is an option of export",
		`"load"`:                                  string(report.UnknownSource),
		`"load", "source": "s", "batch": -1`:      "batch",
		`"load", "source": "s", "batch": 10`:      "cannot go with batch",
	} {
		testkit.Says(t, c.send(http.MethodPost, api+"/jobs", `{"command": `+options+"}").is(http.StatusBadRequest).text, expected)
	}
	c.get(api + "/jobs/1").is(http.StatusNotFound)
}
