package postgresql

import (
	"crypto/rand"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/internal/testkit"
	"github.com/synch4go/synch/internal/testserver"
)

// startPostgres starts a server from the program of this name, with the LC_MONETARY of some UTF-8 locales.
func startPostgres(t *testing.T, program string, locales ...string) testdb.PostgresOptions {
	t.Helper()
	path, password := testserver.FindProgram(t, program), rand.Text()
	d := testserver.NewDaemon(t, syscall.SIGQUIT)
	d.WriteFile("password", password)
	output, err := d.NewCommand(filepath.Join(filepath.Dir(path), "initdb"),
		"-D", "data", "-U", "postgres", "-E", "UTF8", "--locale=C", "-A", "scram-sha-256", "-N", "--pwfile=password").CombinedOutput()
	if err != nil {
		t.Fatalf("initdb: %v: %s", err, output)
	}
	for _, locale := range locales {
		// The collation of a real locale takes long to compile.
		definition := "LC_COLLATE\ncopy \"C\"\nEND LC_COLLATE\n"
		for category := range strings.FieldsSeq("CTYPE MONETARY NUMERIC TIME MESSAGES PAPER NAME ADDRESS TELEPHONE MEASUREMENT IDENTIFICATION") {
			definition += fmt.Sprintf("LC_%[1]s\ncopy %[2]q\nEND LC_%[1]s\n", category, locale)
		}
		d.WriteFile("definition", definition)
		output, err := d.NewCommand(testserver.FindProgram(t, "localedef"), "-i", "./definition", "-f", "UTF-8", "./"+locale+".UTF-8").CombinedOutput()
		if err != nil {
			t.Fatalf("localedef: %v: %s", err, output)
		}
	}
	server := d.NewCommand(path, "-D", "data", "-p", d.Port,
		"-c", "listen_addresses=127.0.0.1", "-c", "unix_socket_directories=", "-c", "fsync=off", "-c", "max_connections=30")
	server.Env = append(os.Environ(), "LOCPATH="+d.Directory)
	serverURL := "postgres://postgres:" + password + "@127.0.0.1:" + d.Port + "/postgres?sslmode=disable"
	d.StartServer(server, "pgx", serverURL)
	return testdb.PostgresOptions{ServerURL: serverURL}
}

// startPgBouncer returns the URL of db behind a pooler in transaction mode, whose clients all share one server session.
func startPgBouncer(t *testing.T, db *testdb.DB, settings string) string {
	t.Helper()
	path := testserver.FindProgram(t, "pgbouncer")
	d := testserver.NewDaemon(t, syscall.SIGQUIT)
	address, err := url.Parse(db.URL)
	testkit.Must(t, err)
	password, _ := address.User.Password()
	d.WriteFile("users", fmt.Sprintf("%q %q\n", address.User.Username(), password))
	d.WriteFile("pgbouncer.ini", fmt.Sprintf(`[databases]
* = host=%s port=%s
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %s
unix_socket_dir =
auth_type = scram-sha-256
auth_file = users
pool_mode = transaction
default_pool_size = 1
%s
`, address.Hostname(), address.Port(), d.Port, settings))
	address.Host = "127.0.0.1:" + d.Port
	d.StartServer(d.NewCommand(path, "pgbouncer.ini"), "pgx", address.String())
	return address.String()
}
