package streams

import (
	"database/sql"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/synch4go/synch/internal/testkit"
	"github.com/synch4go/synch/internal/testserver"
	"github.com/synch4go/synch/internal/testsite"
	"github.com/synch4go/synch/report"
)

func TestServerRestartInMidMerge(t *testing.T) {
	engines, merges := servers, commands[1:]
	if !testkit.Soak {
		engines, merges = engines[:1], merges[:1]
	}
	for _, e := range engines {
		t.Run(e.Name, func(t *testing.T) {
			restart := testserver.Start(t, e)
			for _, command := range merges {
				r := newErrand(t, e, command, 500)
				// The rows are written by the time that the run waits at the gate.
				r.configure("", "after_merge = 'UPDATE gate SET v = 1'")
				r.application("BEGIN", "UPDATE gate SET v = 2")
				wait := r.stuck()
				restart()
				for _, pool := range []*sql.DB{r.east.db.SQL, r.east.db.Admin, r.hq.db.SQL} {
					pool.SetMaxIdleConns(0) // those that it has are dead
				}
				_, err := wait()
				testsite.WantFault(t, err, report.Failure, report.ConnectionLost)
				r.east.wantItems(r.old...)
				r.recovers()
			}
		})
	}
}

// smallDisk moves a folder to a disk of its own, and returns what leaves just so many bytes free on it. That is nil without the right to mount.
func smallDisk(t *testing.T, dir string) (leave func(room int64)) {
	const size = 4 << 20
	testkit.Must(t, os.MkdirAll(dir, 0o700))
	content := t.TempDir()
	testkit.Must(t, os.CopyFS(content, os.DirFS(dir)))
	if syscall.Mount("synch-test", dir, "tmpfs", 0, fmt.Sprint("mode=700,size=", size)) != nil {
		return nil
	}
	t.Cleanup(func() { testkit.Must(t, syscall.Unmount(dir, syscall.MNT_DETACH)) })
	testkit.Must(t, os.CopyFS(dir, os.DirFS(content)))
	return func(room int64) {
		ballast := filepath.Join(dir, ".ballast")
		testkit.Must(t, os.RemoveAll(ballast))
		var disk syscall.Statfs_t
		testkit.Must(t, syscall.Statfs(dir, &disk))
		testkit.Must(t, os.WriteFile(ballast, make([]byte, max(0, int64(disk.Bavail*uint64(disk.Bsize))-room)), 0o600))
	}
}

// The disk has more room each time, so that the run gets further, until it is enough.
func TestFullDisk(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name, command string
		dir           func(*errand) string
	}{
		{"output", "export", func(r *errand) string { return r.stick }},
		{"sender's state", "export", func(r *errand) string { return r.hq.stateDir() }},
		{"receiver's state", "import", func(r *errand) string { return r.east.stateDir() }},
		{"receipt", "import", func(r *errand) string { return filepath.Join(r.east.Dir, "outbox") }},
		{"state of a load", "load", func(r *errand) string { return r.east.stateDir() }},
	} {
		t.Run(c.name, func(t *testing.T) {
			engines := allEngines
			if !testkit.Soak {
				engines = engines[2:]
			}
			for _, e := range engines {
				r := newErrand(t, e, c.command, 2000)
				leave, failures := smallDisk(t, c.dir(r)), 0
				for room := int64(0); r.runsOutOfRoom(leave, room); room = room*3/2 + 4096 {
					r.recovers()
					if failures++; !testkit.Soak {
						break
					}
					r.again()
				}
				if t.Logf("%s: the disk was full %d times", e.Name, failures); failures == 0 {
					t.Fatal("the disk was never full")
				}
			}
		})
	}
}

// runsOutOfRoom runs the command with little room. Without a small disk, it limits the size of each file.
func (r *errand) runsOutOfRoom(leave func(int64), room int64) bool {
	process := r.at.Command(r.args()...)
	if leave == nil {
		process.Path, process.Args = "/bin/sh", append([]string{"sh", "-c", fmt.Sprintf(`ulimit -f %d; exec "$@"`, room/512), "sh"}, process.Args...)
		output, err := process.CombinedOutput()
		if err != nil {
			testkit.Equal(r.t, "the exit code after "+string(output), process.ProcessState.ExitCode(), 1)
		}
		return err != nil
	}
	leave(room)
	defer leave(math.MaxInt32)
	output, err := process.CombinedOutput()
	// An import that only lacks its receipt has succeeded.
	if err == nil {
		return strings.Contains(string(output), "No receipt could be written")
	}
	testkit.Says(r.t, string(output), "A disk is full")
	testkit.Equal(r.t, "the exit code", process.ProcessState.ExitCode(), 1)
	return true
}
