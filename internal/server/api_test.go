package server

import (
	"archive/zip"
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/synch4go/synch/callback"
	"github.com/synch4go/synch/internal/state"
	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/internal/testsite"
	"github.com/synch4go/synch/report"
)

func TestExchangeThroughTheAPI(t *testing.T) {
	t.Parallel()
	source, target := testdb.SQLite.New(t), testdb.SQLite.New(t)
	source.Exec("CREATE TABLE item (id INTEGER PRIMARY KEY, noise BLOB)", "INSERT INTO item VALUES (1, randomblob(30000)), (2, NULL)")
	from, to := testsite.Pair(t, source.URL, target.URL)
	hq, east := serveSite(t, from, Options{}).program(operator), serveSite(t, to, Options{}).program(operator)
	wantMetrics := func(c *client, lines ...string) {
		t.Helper()
		got := strings.Split(strings.TrimSpace(c.get("/metrics").is(http.StatusOK).text), "\n")
		grammar := regexp.MustCompile(`^(# HELP \w+.*|# TYPE \w+ (counter|gauge)|synch_\w+(\{\w+="[^"]*"(,\w+="[^"]*")*\})? \d+)$`)
		if slices.ContainsFunc(got, func(line string) bool { return !grammar.MatchString(line) }) ||
			slices.ContainsFunc(lines, func(line string) bool { return !slices.Contains(got, line) }) {
			t.Errorf("want %q in well-formed metrics, got %q", lines, got)
		}
	}
	const lag = `synch_stream_lag_bundles{direction="out",feed="main",peer="east"} `

	export := hq.run(`{"command": "export", "volume_size": "10kB"}`)
	paths := export.Files[0].Paths
	wantMetrics(hq, lag+"1", `synch_runs_total{command="export"} 1`, `synch_rows_total{command="export"} 2`)
	if listed := decoded[struct{ Files []file }](hq.get(api + "/files")).Files; len(listed) != len(paths) || len(paths) < 4 {
		t.Errorf("%v are listed of %v", listed, paths)
	}
	whole := hq.get(api + "/runs/" + report.Number(export.ID) + "/files.zip").text
	if archive, err := zip.NewReader(strings.NewReader(whole), int64(len(whole))); err != nil || len(archive.File) != len(paths) {
		t.Errorf("the zip lacks files: %v", err)
	}
	first := api + "/files/" + filepath.Base(paths[0])
	if hq.send(http.MethodGet, first, "", "Range", "bytes=100-").is(http.StatusPartialContent).text != hq.get(first).text[100:] {
		t.Error("the range has other bytes")
	}

	hq.carry(paths, east, "monday")
	target.Unchanged(func() { east.run(`{"command": "import", "upload": "monday", "dry_run": true}`) })
	imported := east.run(`{"command": "import", "upload": "monday"}`)
	if !slices.Equal(source.Rows("item"), target.Rows("item")) || imported.User != "operator-program" {
		t.Errorf("the rows differ after %+v", imported)
	}
	wantMetrics(east, `synch_stream_bundle{direction="in",feed="main",peer="hq"} 1`)
	east.carry(imported.Files[0].ReceiptPaths, hq, "receipt")
	hq.run(`{"command": "import", "upload": "receipt"}`)
	wantMetrics(hq, lag+"0")

	hq.run(`{"command": "export"}`)
	page := func(query string) (commands []string, last string) {
		for _, run := range decoded[struct{ Runs []report.Run }](hq.get(api + "/runs?limit=2" + query)).Runs {
			commands, last = append(commands, run.Command), report.Number(run.ID)
		}
		return commands, last
	}
	newer, last := page("")
	if older, last := page("&before=" + last); !slices.Equal(slices.Concat(newer, older), []string{"export", "import", "export"}) || last != report.Number(export.ID) {
		t.Errorf("the pages are %v and %v", newer, older)
	}
	hq.get(api + "/runs/99").is(http.StatusNotFound)
	hq.get(api + "/jobs/99").is(http.StatusNotFound)
}

func TestLoadIsCancelledResumedAndRestarted(t *testing.T) {
	t.Parallel()
	db := testdb.SQLite.New(t)
	db.Exec("CREATE TABLE item (id INTEGER PRIMARY KEY)")
	s := testsite.New(t, "hq", db.URL)
	noError(t, os.WriteFile(filepath.Join(s.Dir, "items.csv"), []byte("id\n1\n2\n3\n4\n5\n"), 0o600))
	s.Configure("[sources.items]\nkind = 'file'\npath = 'items.csv'\ninto = 'item'")
	var hooks callback.Registry
	batches, stuck := 0, make(chan struct{})
	hooks.AfterImport.Register(func(ctx context.Context, _ *callback.Import, _ []report.Table) error {
		// The second batch of the first and of the second load lasts until it is cancelled.
		if batches++; batches == 2 || batches == 4 {
			stuck <- struct{}{}
			<-ctx.Done()
		}
		return ctx.Err()
	})
	s.Hook(&hooks)
	c := serveSite(t, s, Options{}).program(operator)
	const load = `{"command": "load", "source": "items", "batch": 2`
	cancel := func(job string) state.Job {
		c.post(job + "/cancel").is(http.StatusOK)
		return c.follow(job, state.Cancelled)
	}
	running, queued := c.start(load+"}"), c.start(load+"}")
	<-stuck
	if open := decoded[struct{ Jobs []state.Job }](c.get(api + "/jobs")).Jobs; len(open) != 2 || open[0].Status != state.Running || open[1].Status != state.Queued {
		t.Errorf("the open jobs are %+v", open)
	}
	if cancel(queued).Run != nil || !report.Is(cancel(running).Run.Err(), report.Cancelled) {
		t.Error("the queued job ran, or the running one ended otherwise")
	}
	db.Want("item", "1", "2")
	db.Exec("DELETE FROM item")
	running = c.start(load + "}")
	<-stuck
	cancel(running)
	db.Want("item", "3", "4")
	c.run(load + `, "restart": true}`)
	db.Want("item", "1", "2", "3", "4", "5")
	c.send(http.MethodPost, api+"/jobs", load+`, "bacth": 1}`).is(http.StatusBadRequest)
}

func TestOpenAPIHasTheRoutesAndTheFields(t *testing.T) {
	t.Parallel()
	var spec struct {
		Paths      map[string]map[string]struct{ Description string }
		Components struct {
			Schemas map[string]struct{ Properties map[string]any }
		}
	}
	noError(t, json.Unmarshal(openAPIText, &spec))
	described, routes := map[string]string{}, map[string]string{}
	for path, methods := range spec.Paths {
		for method, operation := range methods {
			described[strings.ToUpper(method)+" "+api+path] = regexp.MustCompile(`^Role: \w+`).FindString(operation.Description)
		}
	}
	for _, route := range new(server).table() {
		if strings.Contains(route.pattern, api) {
			routes[strings.ReplaceAll(route.pattern, "...", "")] = "Role: " + route.needs.String()
		}
	}
	if !maps.Equal(described, routes) {
		t.Errorf("it describes %v\nand the routes are %v", described, routes)
	}
	for name, value := range map[string]any{"JobRequest": state.Request{}, "Job": state.Job{}, "Run": report.Run{}, "File": report.File{}, "Table": report.Table{}, "StoredFile": file{}} {
		var fields []string
		for field := range reflect.TypeOf(value).Fields() {
			fields = append(fields, strings.Split(field.Tag.Get("json"), ",")[0])
		}
		if got := slices.Sorted(maps.Keys(spec.Components.Schemas[name].Properties)); !slices.Equal(got, slices.Sorted(slices.Values(fields))) {
			t.Errorf("%s has %v, want %v", name, got, fields)
		}
	}
}
