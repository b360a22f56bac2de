package testserver

import (
	"crypto/rand"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/synch4go/synch/internal/testdb"
)

// recipe says how to run a server in a directory, on a port.
type recipe struct {
	variable, url, driver, source string
	install, serve                string
	// crash ends the server with no shutdown.
	crash syscall.Signal
}

// Each MariaDB and MySQL has its own tmpdir, because at its start it deletes the temporary tables that it finds there.
var recipes = map[*testdb.Engine]recipe{
	testdb.Postgres: {"SYNCH_TEST_POSTGRES", "postgres://postgres:SECRET@127.0.0.1:PORT/postgres?sslmode=disable", "pgx", "postgres://postgres:SECRET@127.0.0.1:PORT/postgres",
		"initdb -D DIR/data -U postgres -E UTF8 --locale=C -A scram-sha-256 -N --pwfile=DIR/password",
		"postgres -D DIR/data -p PORT -c listen_addresses=127.0.0.1 -c unix_socket_directories= -c fsync=off", syscall.SIGQUIT},
	testdb.MariaDB: {"SYNCH_TEST_MARIADB", "mysql://admin:SECRET@127.0.0.1:PORT/mysql", "mysql", "admin:SECRET@tcp(127.0.0.1:PORT)/mysql",
		"mariadb-install-db --no-defaults --datadir=DIR/data --tmpdir=DIR --skip-test-db --innodb-log-file-size=8M",
		"mariadbd --no-defaults --datadir=DIR/data --tmpdir=DIR --bind-address=127.0.0.1 --port=PORT --socket=DIR/socket --skip-name-resolve --innodb-log-file-size=8M --init-file=DIR/init.sql", syscall.SIGKILL},
	// MariaDB also installs a mysqld, so scripts/with-servers links MySQL's as mysql-server.
	testdb.MySQL: {"SYNCH_TEST_MYSQL", "mysql://admin:SECRET@127.0.0.1:PORT/mysql", "mysql", "admin:SECRET@tcp(127.0.0.1:PORT)/mysql",
		"mysql-server --no-defaults --datadir=DIR/data --tmpdir=DIR --initialize-insecure --skip-log-bin --innodb-doublewrite=0",
		"mysql-server --no-defaults --datadir=DIR/data --tmpdir=DIR --bind-address=127.0.0.1 --port=PORT --socket=DIR/socket --mysqlx=0 " +
			"--skip-name-resolve --skip-log-bin --performance-schema=0 --innodb-flush-log-at-trx-commit=0 --init-file=DIR/init.sql", syscall.SIGKILL},
}

const createAdministrator = `CREATE USER IF NOT EXISTS admin@'127.0.0.1' IDENTIFIED BY 'SECRET';
GRANT ALL ON *.* TO admin@'127.0.0.1' WITH GRANT OPTION;
`

// Start gives the test's databases a server of their own, and returns a function that crashes it and starts it again.
func Start(t *testing.T, e *testdb.Engine) (restart func()) {
	recipe := recipes[e]
	d := NewDaemon(t, recipe.crash)
	fill := strings.NewReplacer("DIR", d.Directory, "PORT", d.Port, "SECRET", rand.Text()).Replace
	d.WriteFile("password", fill("SECRET"))
	d.WriteFile("init.sql", fill(createAdministrator))
	newCommand := func(line string) *exec.Cmd {
		words := strings.Fields(fill(line))
		return d.NewCommand(FindProgram(t, words[0]), words[1:]...)
	}
	if output, err := newCommand(recipe.install).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	restart = func() {
		d.StopServer()
		d.StartServer(newCommand(recipe.serve), recipe.driver, fill(recipe.source))
	}
	restart()
	t.Setenv(recipe.variable, fill(recipe.url))
	return restart
}
