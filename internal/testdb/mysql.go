package testdb

import (
	"crypto/rand"
	"database/sql"
	"net/url"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"
)

// MariaDB and MySQL make their databases on the servers whose administrators' URLs are in SYNCH_TEST_MARIADB
// and SYNCH_TEST_MYSQL. Each has a user of the same name, with all rights in it and none elsewhere.
//
// The test's own sessions are in UTC and read standard SQL: names in double quotes, || and no backslash escapes.
var (
	MariaDB = mysqlEngine("mariadb", "SYNCH_TEST_MARIADB")
	MySQL   = mysqlEngine("mysql", mysqlVariable)
)

const mysqlVariable = "SYNCH_TEST_MYSQL"

func mysqlEngine(name, variable string) *Engine {
	return &Engine{
		Name:   name,
		create: func(t testing.TB) *DB { t.Helper(); return createMySQL(t, variable) },
		mark:   `"`,
		tables: `SELECT IF(table_name REGEXP '(?-i)[^a-z0-9_]', CONCAT('"', REPLACE(table_name, '"', '""'), '"'), table_name)
FROM information_schema.tables WHERE table_schema = DATABASE() AND table_type <> 'VIEW'`,
		// No rollback undoes DDL here, so a first import that is refused leaves an empty ledger.
		structure: `SELECT CONCAT_WS(' ', table_name, column_name, column_type, collation_name, is_nullable, column_default, extra)
  FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name <> 'synch_ledger'
UNION ALL SELECT CONCAT_WS(' ', table_name, index_name, non_unique, seq_in_index, column_name)
  FROM information_schema.statistics WHERE table_schema = DATABASE() AND table_name <> 'synch_ledger'
UNION ALL SELECT CONCAT_WS(' ', table_name, column_name, referenced_table_name, referenced_column_name)
  FROM information_schema.key_column_usage WHERE table_schema = DATABASE() AND referenced_table_name IS NOT NULL`,
		value: mysqlValue,
		plain: func(value any, declared string) any {
			if text, ok := value.([]byte); ok && !mysqlBytes(declared) {
				return string(text)
			}
			return value
		},
	}
}

func mysqlBytes(declared string) bool {
	return strings.HasSuffix(declared, "BLOB") || strings.HasSuffix(declared, "BINARY") || declared == "GEOMETRY" || declared == "BIT"
}

func mysqlValue(column, declared string) string {
	switch declared {
	case "FLOAT": // as text it would have six digits
		return "CAST(" + column + " AS DOUBLE)"
	case "BIT":
		return "CAST(" + column + " AS UNSIGNED)"
	case "DATETIME", "TIMESTAMP", "TIME": // without the zeros that end a fraction, as on other engines
		return "REGEXP_REPLACE(CAST(" + column + ` AS CHAR), '\.0*$|(?<=\.\d|\.\d\d|\.\d\d\d|\.\d\d\d\d|\.\d\d\d\d\d)0+$', '')`
	}
	return column
}

func createMySQL(t testing.TB, variable string) *DB {
	t.Helper()
	address, err := url.Parse(serverURL(t, variable))
	if err != nil {
		t.Fatalf("%s is not a URL", variable)
	}
	connect := func() *sql.DB {
		config := mysql.NewConfig()
		config.User, config.Net, config.Addr, config.DBName = address.User.Username(), "tcp", address.Host, strings.TrimPrefix(address.Path, "/")
		config.Passwd, _ = address.User.Password()
		config.MultiStatements, config.Logger = true, &mysql.NopLogger{}
		config.Params = map[string]string{"time_zone": "'+00:00'", "lock_wait_timeout": "60",
			"sql_mode": "'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,ANSI_QUOTES,PIPES_AS_CONCAT,NO_BACKSLASH_ESCAPES'"}
		if err := config.Apply(mysql.TinyInt1IsBool(false)); err != nil {
			t.Fatal(err)
		}
		return open(t, "mysql", config.FormatDSN())
	}
	administrator := connect()
	exec := func(sql string) {
		if _, err := administrator.Exec(sql); err != nil {
			t.Fatal(err)
		}
	}
	name, password := "synchtest"+strings.ToLower(rand.Text()[:20]), rand.Text()
	exec("CREATE DATABASE " + name + " CHARACTER SET utf8mb4; CREATE USER " + name + " IDENTIFIED BY '" + password + "'; GRANT ALL ON " + name + ".* TO " + name)
	t.Cleanup(func() { exec("DROP USER " + name + "; DROP DATABASE " + name) })

	address.Path = "/" + name
	admin, adminURL := connect(), address.String()
	address.User = url.UserPassword(name, password)
	return &DB{URL: address.String(), AdminURL: adminURL, SQL: connect(), Admin: admin}
}
