package testdb

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"database/sql"
	"encoding/base64"
	"fmt"
	"net/url"
	"strings"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib" // registers pgx

	"github.com/synch4go/synch/internal/testkit"
)

const ownSchemas = `n.nspname !~ '^pg_' AND n.nspname <> 'information_schema'`

// Postgres makes its databases on the server whose superuser's URL is in SYNCH_TEST_POSTGRES.
// Each has a role of the same name as its owner. Making and dropping a database takes longer
// than most tests, so they stay on the server, and are emptied for whoever borrows them next.
var Postgres = &Engine{
	Name:   "postgres",
	create: func(t testing.TB) *DB { return createPostgres(t, PostgresOptions{}) },
	mark:   `"`,
	tables: `SELECT c.oid::regclass::text FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE c.relkind IN ('r', 'p') AND ` + ownSchemas,
	structure: `SELECT concat_ws(' ', c.oid::regclass, a.attname, format_type(a.atttypid, a.atttypmod),
    CASE WHEN a.attnotnull THEN 'NOT NULL' END, 'DEFAULT ' || pg_get_expr(d.adbin, d.adrelid))
  FROM pg_attribute a JOIN pg_class c ON c.oid = a.attrelid JOIN pg_namespace n ON n.oid = c.relnamespace
    LEFT JOIN pg_attrdef d ON d.adrelid = a.attrelid AND d.adnum = a.attnum
  WHERE c.relkind IN ('r', 'p') AND a.attnum > 0 AND NOT a.attisdropped AND ` + ownSchemas + `
UNION ALL SELECT concat_ws(' ', k.conrelid::regclass, pg_get_constraintdef(k.oid))
  FROM pg_constraint k JOIN pg_namespace n ON n.oid = k.connamespace WHERE k.contype <> 'n' AND ` + ownSchemas + `
UNION ALL SELECT pg_get_indexdef(c.oid) FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
  WHERE c.relkind = 'i' AND c.oid NOT IN (SELECT indexrelid FROM pg_index WHERE indisprimary) AND ` + ownSchemas + `
UNION ALL SELECT concat_ws(' ', enumtypid::regtype, enumsortorder, enumlabel) FROM pg_enum
UNION ALL SELECT 'SCHEMA ' || n.nspname FROM pg_namespace n WHERE ` + ownSchemas,
	value: func(column, declared string) string {
		if declared == "BYTEA" {
			return column
		}
		return column + "::text"
	},
}

// PostgresOptions describes a database that differs from those of [Postgres].
type PostgresOptions struct {
	// ServerURL is a superuser's URL on a server that the test has started.
	ServerURL string
	// Encoding is a server encoding other than UTF8.
	Encoding string
}

// NewPostgres is [Engine.New] for [Postgres], with options.
func NewPostgres(t testing.TB, options PostgresOptions) *DB {
	t.Helper()
	db := createPostgres(t, options)
	db.Engine, db.t = Postgres, t
	return db
}

func createPostgres(t testing.TB, options PostgresOptions) *DB {
	t.Helper()
	server := options.ServerURL
	if server == "" {
		server = serverURL(t, "SYNCH_TEST_POSTGRES")
	}
	address, err := url.Parse(server)
	if err != nil {
		t.Fatal("SYNCH_TEST_POSTGRES is not a URL")
	}
	name, password := borrowDatabase(t, open(t, "pgx", server), options.Encoding)

	// The test's own sessions read alike, whatever settings it gives the database. They prepare no statements, which DDL would spoil.
	pinned := func(address url.URL) string {
		query := address.Query()
		for setting, value := range map[string]string{"timezone": "UTC", "datestyle": "ISO,YMD", "intervalstyle": "postgres",
			"extra_float_digits": "3", "client_encoding": "UTF8", "default_query_exec_mode": "describe_exec"} {
			query.Set(setting, value)
		}
		address.RawQuery = query.Encode()
		return address.String()
	}
	address.Path = "/" + name
	admin, adminURL := open(t, "pgx", pinned(*address)), address.String()
	if _, err := admin.Exec(emptyDatabase); err != nil {
		t.Fatal(err)
	}
	address.User = url.UserPassword(name, password)
	return &DB{URL: address.String(), AdminURL: adminURL, SQL: open(t, "pgx", pinned(*address)), Admin: admin}
}

const emptyDatabase = `DO $$DECLARE name text; BEGIN
  PERFORM pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid() AND backend_type = 'client backend';
  FOR name IN SELECT n.nspname FROM pg_namespace n WHERE ` + ownSchemas + ` LOOP
    EXECUTE format('DROP SCHEMA %I CASCADE', name);
  END LOOP;
  PERFORM lo_unlink(oid) FROM pg_largeobject_metadata;
  CREATE SCHEMA public AUTHORIZATION pg_database_owner;
  GRANT USAGE ON SCHEMA public TO PUBLIC;
END$$`

// borrowDatabase takes the first database that no test of any process has, until this test ends.
func borrowDatabase(t testing.TB, superuser *sql.DB, encoding string) (name, password string) {
	t.Helper()
	prefix, clauses := "synch_test_", "ENCODING 'UTF8'"
	if encoding != "" {
		prefix, clauses = prefix+strings.ToLower(encoding)+"_", "ENCODING '"+encoding+"' LOCALE 'C'"
	}
	// The lock lasts as long as the connection.
	superuser.SetMaxOpenConns(1)
	var exists bool
	testkit.Must(t, superuser.QueryRow(`SELECT name, EXISTS (SELECT FROM pg_database WHERE datname = name) FROM (SELECT $1::text || n AS name
  FROM generate_series(1, 1000) n WHERE pg_try_advisory_lock(hashtext('synch_test'), n) LIMIT 1) free`, prefix).Scan(&name, &exists))
	exec := func(sql string) { t.Helper(); _, err := superuser.Exec(fmt.Sprintf(sql, name)); testkit.Must(t, err) }
	if !exists {
		exec("DROP ROLE IF EXISTS %[1]s; CREATE ROLE %[1]s")
		exec("CREATE DATABASE %[1]s OWNER %[1]s TEMPLATE template0 " + clauses)
	}
	password = rand.Text()
	exec("ALTER ROLE %[1]s LOGIN CONNECTION LIMIT -1 PASSWORD '" + quickVerifier(password) + `'; ALTER ROLE %[1]s RESET ALL;
ALTER DATABASE %[1]s RESET ALL; ALTER DATABASE %[1]s ALLOW_CONNECTIONS true CONNECTION LIMIT -1; GRANT ALL ON DATABASE %[1]s TO %[1]s; GRANT CONNECT, TEMPORARY ON DATABASE %[1]s TO PUBLIC`)
	return name, password
}

// quickVerifier returns the password's SCRAM verifier (RFC 5802) for one iteration. The usual 4096 would slow every connection.
func quickVerifier(password string) string {
	sum := func(key []byte, text string) []byte {
		mac := hmac.New(sha256.New, key)
		mac.Write([]byte(text))
		return mac.Sum(nil)
	}
	const salt = "synch"
	salted, encode := sum([]byte(password), salt+"\x00\x00\x00\x01"), base64.StdEncoding.EncodeToString
	stored := sha256.Sum256(sum(salted, "Client Key"))
	return "SCRAM-SHA-256$1:" + encode([]byte(salt)) + "$" + encode(stored[:]) + ":" + encode(sum(salted, "Server Key"))
}
