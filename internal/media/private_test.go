package media

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/synch4go/synch/internal/testkit"
)

func TestWritePrivateFile(t *testing.T) {
	directory := t.TempDir()
	path := filepath.Join(directory, "synch.toml")
	for _, expected := range []string{"first", "second"} {
		testkit.Must(t, WritePrivateFile(path, []byte(expected)))
		content, err := os.ReadFile(path)
		testkit.Must(t, err)
		testkit.Equal(t, "the content", string(content), expected)
	}
	entries, err := os.ReadDir(directory)
	testkit.Must(t, err)
	testkit.Equal(t, "the number of entries", len(entries), 1)
	if runtime.GOOS != "windows" {
		info, err := os.Stat(path)
		testkit.Must(t, err)
		testkit.Equal(t, "the mode", info.Mode().Perm(), 0o600)
	}
}
