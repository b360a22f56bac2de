package media

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/synch4go/synch/internal/testkit"
)

// Only Windows refuses to replace a file that is open.
func TestWriteFileOutlastsAReader(t *testing.T) {
	path := filepath.Join(t.TempDir(), "synch.toml")
	testkit.Must(t, WriteFile(path, []byte("old"), 0o600))
	reader, err := os.Open(path)
	testkit.Must(t, err)
	time.AfterFunc(100*time.Millisecond, func() { _ = reader.Close() })
	testkit.Must(t, WriteFile(path, []byte("new"), 0o600))
	if got := string(load(t, path)); got != "new" {
		t.Errorf("the file holds %q", got)
	}
}
