package cmd

import (
	"context"
	"strings"
	"testing"

	"github.com/synch4go/synch/callback"
	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/internal/testkit"
	"github.com/synch4go/synch/internal/testsite"
	"github.com/synch4go/synch/report"
)

func TestPanicExitsWithOne(t *testing.T) {
	db := testdb.SQLite.New(t)
	db.Exec("CREATE TABLE item (id INTEGER PRIMARY KEY)", "INSERT INTO item VALUES (1)")
	hq, _ := testsite.Pair(t, db.URL, testdb.SQLite.New(t).URL)
	var hooks callback.Registry
	hooks.ExportRows.Register(func(context.Context, *callback.Export, *callback.Rows) error { panic("broken callback") })
	runCommand := func(expectedCode int, args ...string) string {
		var output strings.Builder
		code := execute(t.Context(), &hooks, report.English, append([]string{"-C", hq.Dir}, args...), &output, &output)
		testkit.Equal(t, "exit code", code, expectedCode)
		return output.String()
	}
	testkit.Says(t, runCommand(1, "export"), "broken callback", "panic_test.go", "Report it")
	testkit.Says(t, runCommand(0, "history", "--json"), string(report.Panicked), `"stack"`)
	testkit.Says(t, runCommand(2, "export", "--since", "-1"), "0 or more")
	testkit.Says(t, runCommand(2, "import", hq.Dir, "--skip-script", "name"), "NAME@VERSION")
}
