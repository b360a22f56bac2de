package browser

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/internal/testkit"
)

func TestFailedUploadIsNotPartOfTheNext(t *testing.T) {
	c := newClerk(chromium(t), t, "en")
	hq := c.setUp("hq", testdb.SQLite.New(t))
	directory := t.TempDir()
	createFile := func(name string) string {
		path := filepath.Join(directory, name)
		testkit.Must(t, os.WriteFile(path, []byte("content"), 0o600))
		return path
	}
	c.open(hq.address + "import")
	// The server refuses a name with a bidirectional mark.
	c.do(chromedp.SetUploadFiles(chromedp.CSS("[type=file]"), []string{createFile("earlier.age"), createFile("in\u202evalid.age")}))
	c.await("the failure", func() bool { return strings.Contains(c.text("main"), "None of these files is used") })
	c.turn(func() { c.choose(createFile("later.age")) })
	shown := c.text("main")
	if strings.Contains(shown, "earlier.age") || !strings.Contains(shown, "later.age") {
		t.Errorf("expected only later.age in:\n%s", shown)
	}
}
