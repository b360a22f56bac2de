package hostile

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"syscall"
	"testing"
	"time"

	"filippo.io/age"

	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/internal/testkit"
	"github.com/synch4go/synch/internal/testsite"
)

// withinMemory runs the program at a site, and fails if that passes the memory target.
func withinMemory(t *testing.T, program string, s *testsite.Site, args ...string) {
	t.Helper()
	// A child's peak starts at that of this process, which earlier tests have raised.
	const resetPeak = "5"
	debug.FreeOSMemory()
	testkit.Must(t, os.WriteFile("/proc/self/clear_refs", []byte(resetPeak), 0o200))
	c, began := exec.CommandContext(t.Context(), program, append([]string{"-C", s.Dir}, args...)...), time.Now()
	if output, err := c.CombinedOutput(); err != nil {
		t.Fatalf("synch %v: %v\n%s", args, err, output)
	}
	peak := c.ProcessState.SysUsage().(*syscall.Rusage).Maxrss << 10
	if t.Logf("%s took %.0f s and %d MB", args[0], time.Since(began).Seconds(), peak/1e6); peak > 256e6 {
		t.Error("that is more than 256 MB")
	}
}

func TestLargeBundles(t *testing.T) {
	if !testkit.Soak {
		t.Skip("it needs SYNCH_SOAK=1, and 25 GB of disk")
	}
	program := filepath.Join(t.TempDir(), "synch")
	if output, err := exec.CommandContext(t.Context(), "go", "build", "-o", program, "../../../cmd/synch").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	for name, c := range map[string]struct{ rows, size int }{"over 4 GiB": {520, 8 << 20}, "over 65535 LOBs": {66_000, 64 << 10}} {
		t.Run(name, func(t *testing.T) {
			source, target := testdb.SQLite.New(t), testdb.SQLite.New(t)
			source.Exec("CREATE TABLE scan (id INTEGER PRIMARY KEY, content BLOB)")
			source.Exec(fmt.Sprintf(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < %d)
				INSERT INTO scan SELECT i, randomblob(%d) FROM n`, c.rows, c.size))
			hq, east := testsite.Pair(t, source.URL, target.URL)
			out := t.TempDir()
			withinMemory(t, program, hq, "export", "--out", out)
			withinMemory(t, program, east, "import", out)
			if got, want := digest(target, c.rows), digest(source, c.rows); got != want {
				t.Errorf("the target has %s, want %s", got, want)
			}
			files, err := filepath.Glob(filepath.Join(out, "*.zip.age"))
			testkit.Must(t, err)
			plain, size := decrypt(t, files[0], east)
			if size <= 4<<30 {
				t.Errorf("the zip has only %d bytes", size)
			}
			if output, err := exec.CommandContext(t.Context(), "unzip", "-tq", plain).CombinedOutput(); err != nil {
				t.Errorf("unzip: %v\n%.2000s", err, output)
			}
		})
	}
}

func decrypt(t *testing.T, path string, s *testsite.Site) (plain string, size int64) {
	identities, err := age.ParseIdentities(bytes.NewReader(read(t, s.Dir, "keys/identity.txt")))
	testkit.Must(t, err)
	from, err := os.Open(path)
	testkit.Must(t, err)
	content, err := age.Decrypt(from, identities...)
	testkit.Must(t, err)
	to, err := os.Create(filepath.Join(t.TempDir(), "plain.zip"))
	testkit.Must(t, err)
	size, err = io.Copy(to, content)
	testkit.Must(t, errors.Join(err, to.Close(), from.Close()))
	return to.Name(), size
}

// digest reads one value at a time.
func digest(db *testdb.DB, rows int) string {
	hash := crc32.NewIEEE()
	for id := 1; id <= rows; id++ {
		for _, row := range db.Values("SELECT content FROM scan WHERE id = ?", id) {
			_, _ = hash.Write(row[0].([]byte))
		}
	}
	return fmt.Sprint(db.Query("SELECT COUNT(*) FROM scan"), hash.Sum32())
}
