package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/internal/testsite"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"custom": main}) }

func TestTheBinaryAppliesItsRules(t *testing.T) {
	source, target, folder := testdb.SQLite.New(t), testdb.SQLite.New(t), t.TempDir()
	source.Exec("CREATE TABLE memo (id int PRIMARY KEY, classified boolean); INSERT INTO memo VALUES (1, 0), (2, 1)")
	target.Exec("CREATE TABLE arrival (sender text, name text, changes int)")
	hq, east := testsite.Pair(t, source.URL, target.URL)
	hq.Configure(testsite.Feed + "[feeds.documents]\nto = ['east']")
	t.Setenv("DOCUMENTS", folder)
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	exchange := func() {
		t.Helper()
		for _, args := range [][]string{{"-C", hq.Dir, "export"}, {"-C", east.Dir, "import", filepath.Join(hq.Dir, "outbox")}} {
			if out, err := exec.CommandContext(t.Context(), "custom", args...).CombinedOutput(); err != nil {
				t.Fatalf("%v\n%s", err, out)
			}
		}
	}
	for _, name := range []string{"a", "b", "c"} {
		must(os.WriteFile(filepath.Join(folder, name), []byte(name), 0o600))
	}
	exchange()
	must(os.Rename(filepath.Join(folder, "a"), filepath.Join(folder, "b")))
	exchange()
	target.Want("document", "b|x'61'", "c|x'63'")
	target.Want("memo", "1|0")
	target.Want("arrival", "hq|document|3", "hq|memo|1", "hq|document|2")
}
