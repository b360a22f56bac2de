package testserver

import (
	"database/sql"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/synch4go/synch/internal/testkit"
)

// FindProgram returns the real path of a program that scripts/with-servers installs.
// Its link may be in a directory that the server's user cannot read.
func FindProgram(t *testing.T, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil && os.Getenv("SYNCH_TEST_REQUIRE") != "1" {
		t.Skip(err)
	}
	testkit.Must(t, err)
	path, err = filepath.EvalSymlinks(path)
	testkit.Must(t, err)
	return path
}

// Daemon is a directory and a loopback port for a server that one test runs, as a user other than root.
type Daemon struct {
	Directory, Port string

	t          *testing.T
	attributes syscall.SysProcAttr
	server     *exec.Cmd
}

// NewDaemon returns a daemon whose server is ended by stopSignal, at the latest with the test.
func NewDaemon(t *testing.T, stopSignal syscall.Signal) *Daemon {
	t.Helper()
	directory, err := os.MkdirTemp("", "synch-server-") // the server's user must reach it
	testkit.Must(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testkit.Must(t, err)
	testkit.Must(t, listener.Close())
	d := &Daemon{Directory: directory, Port: strconv.Itoa(listener.Addr().(*net.TCPAddr).Port), t: t}
	d.attributes.Pdeathsig = stopSignal
	t.Cleanup(func() {
		d.StopServer()
		_ = os.RemoveAll(directory)
	})
	if os.Geteuid() == 0 {
		nobody, err := user.Lookup("nobody")
		testkit.Must(t, err)
		uid, _ := strconv.Atoi(nobody.Uid)
		gid, _ := strconv.Atoi(nobody.Gid)
		d.attributes.Credential = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
		testkit.Must(t, os.Chown(directory, uid, gid))
	}
	return d
}

// WriteFile writes a file in the daemon's directory.
func (d *Daemon) WriteFile(name, content string) {
	testkit.Must(d.t, os.WriteFile(filepath.Join(d.Directory, name), []byte(content), 0o644))
}

// NewCommand returns a command that runs in the daemon's directory, as its user.
func (d *Daemon) NewCommand(program string, args ...string) *exec.Cmd {
	command := exec.Command(program, args...)
	command.Dir, command.SysProcAttr = d.Directory, &d.attributes
	return command
}

// StartServer returns once the driver can connect to dataSource.
func (d *Daemon) StartServer(server *exec.Cmd, driver, dataSource string) {
	d.t.Helper()
	testkit.Must(d.t, server.Start())
	d.server = server
	db, err := sql.Open(driver, dataSource)
	testkit.Must(d.t, err)
	defer db.Close() //nolint:errcheck
	testkit.Eventually(d.t, "the server starts", time.Minute, func() bool { return db.Ping() == nil })
}

// StopServer ends the server, if it runs.
func (d *Daemon) StopServer() {
	if d.server != nil {
		_, _ = d.server.Process.Signal(d.attributes.Pdeathsig), d.server.Wait()
		d.server = nil
	}
}
