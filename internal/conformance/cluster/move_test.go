//go:build unix

package cluster

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/synch4go/synch/internal/backstage"
	"github.com/synch4go/synch/internal/state"
	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/internal/testkit"
	"github.com/synch4go/synch/internal/testsite"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/site"
)

func TestMove(t *testing.T) {
	h, ctx := newHub(t, 2, 3000), t.Context()
	c, dir := h.counties[0], filepath.Join(h.Dir, "state")
	collect := func(label string) {
		c.MustExport(site.ExportOptions{Label: label})
		h.MustImport(filepath.Join(c.Dir, "outbox"))
	}
	// It leaves a repair for the next export.
	audit := func() {
		c.db.Exec("UPDATE payment SET amount = 0 WHERE id = 100")
		h.MustExport(site.ExportOptions{Audit: true})
		_, err := c.TryImport(filepath.Join(h.Dir, "outbox"))
		testkit.Equal(t, "the audit's exit code", report.ClassOf(err), report.Refused)
		audits, _ := filepath.Glob(filepath.Join(h.Dir, "outbox", "*.audit.*"))
		for _, path := range audits {
			testkit.Must(t, os.Remove(path))
		}
	}
	h.exits(0, "export")
	h.deliver(1)
	audit()
	collect("march")
	store, err := backstage.Of(h).State(ctx)
	testkit.Must(t, err)
	queued := &state.Job{Request: state.Request{Command: state.Export}, Status: state.Queued}
	testkit.Must(t, errors.Join(store.AddJob(ctx, queued, ""), store.Record(ctx, &report.Run{Command: "load", Started: time.Now().AddDate(-1, 0, 0)}), store.Close()))
	told := func() string {
		return h.exits(0, "status", "--json") + h.exits(0, "status", "--label", "march", "--json") + h.exits(0, "history", "--json") + h.exits(0, "history", "c0", "import", "--json")
	}
	before := told()

	failure := errors.New("cut short")
	testkit.Equal(t, "the first try", errors.Is(state.Move(ctx, dir, state.Cluster{URL: h.queue.URL, Schema: "synch_hq"}, func() error { return failure }), failure), true)
	testkit.Equal(t, "what the site tells after that", told(), before)
	h.join().exits(0, "cluster")
	testkit.Equal(t, "what the site tells in the cluster", told(), before)
	left, _ := filepath.Glob(filepath.Join(dir, "state.db*"))
	testkit.Equal(t, "what is left", strings.Join(left, " "), filepath.Join(dir, "state.db.before-cluster"))

	h.change()
	h.serve()
	first := h.succeeds(queued.ID).Run.Files[0]
	testkit.Equal(t, "the next bundle's number and rows", [2]int64{first.Number, first.Tables[0].Rows}, [2]int64{2, 3})
	h.deliver(2)
	audit()
	h.set("[retention]\nhistory = '30d'\nbundles = '30d'")
	collect("april")
	h.change()
	h.succeeds(h.submit(`{"command": "export"}`).ID)
	h.deliver(3)
	testkit.Equal(t, "april is reported", strings.Contains(h.exits(0, "status", "--label", "april", "--json"), `"sender"`), true)
	old, err := h.History(ctx, report.Search{Command: "load"})
	testkit.Must(t, err)
	testkit.Equal(t, "runs of a year ago", len(old), 0)
	for _, path := range []string{"/", "/export", "/import", "/jobs/1", "/history?q=c0", "/history.csv", "/history/1", "/feeds", "/feeds/main", "/peers", "/peers/site/c0",
		"/healthz", "/metrics", "/api/v1/status", "/api/v1/jobs", "/api/v1/runs?q=c0+100%25%00&failed=true&before=9&limit=2", "/api/v1/runs/1", "/api/v1/files"} {
		h.call("GET", path, "")
	}
}

func TestRefusals(t *testing.T) {
	h := newHub(t, 1, 10)
	h.refuses(report.Usage, report.NotInCluster, "worker")
	h.refuses(report.Usage, report.SameDatabase, "cluster", h.db.URL)
	alias := strings.Replace(h.db.URL, "@127.0.0.1", "@localhost", 1)
	h.refuses(report.Usage, report.SameDatabase, "cluster", alias)
	h.Configure(down + "[cluster]\ndatabase = '" + alias + "'")
	h.refuses(report.Usage, report.SameDatabase, "check")
	h.Configure(down)
	h.refuses(report.Failure, report.NoCluster, "cluster", strings.Replace(h.queue.URL, "@", "wrong@", 1))
	h.refuses(report.Usage, report.BadSetting, "cluster", h.queue.URL+"&connect_timeout=soon")
	h.set("")
	h.refuses(report.Usage, report.NotMoved, "export")
	h.Configure(down)
	h.exits(0, "export")
	h.set("")
	h.refuses(report.Usage, report.NotMoved, "export")
	h.exits(0, "cluster")
	h.exits(0, "check")
	h.queue.Exec("COMMENT ON TABLE synch_hq.feed IS '1000'")
	h.refuses(report.Failure, report.NewerState, "export")
	h.queue.Exec("COMMENT ON TABLE synch_hq.feed IS '1'")

	h.Configure(down)
	h.refuses(report.Usage, report.WasMoved, "export")
	empty := testdb.Postgres.New(t).URL
	h.refuses(report.Usage, report.ClusterEmpty, "cluster", empty)
	h.Configure(down + "[cluster]\ndatabase = '" + empty + "'")
	h.refuses(report.Usage, report.ClusterEmpty, "export")

	namesake := testsite.New(t, "hq", h.db.URL)
	testsite.WantFault(t, namesake.JoinCluster(t.Context(), h.queue.URL), report.Usage, report.ClusterInUse)
	_, err := namesake.Trust(false, h.counties[0].CardPath())
	testkit.Must(t, err)
	namesake.Configure(down)
	for range 3 {
		namesake.MustExport(site.ExportOptions{})
	}
	testsite.WantFault(t, namesake.JoinCluster(t.Context(), h.queue.URL), report.Usage, report.ClusterInUse)
}
