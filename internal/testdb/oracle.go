package testdb

import (
	"crypto/rand"
	"database/sql"
	"io"
	"net/url"
	"regexp"
	"strings"
	"testing"
)

const oracleVariable = "SYNCH_TEST_ORACLE"

// Oracle makes a user for each database, on the server whose administrator's URL is in SYNCH_TEST_ORACLE.
// That must be version 23 or later, which has lists of rows and booleans. This file has never met a server.
var Oracle = &Engine{
	Name:   "oracle",
	create: createOracle,
	mark:   `"`,
	tables: `SELECT CASE WHEN REGEXP_LIKE(table_name, '^[A-Z0-9_]+$', 'c') THEN LOWER(table_name) ELSE '"' || table_name || '"' END
FROM user_tables WHERE temporary = 'N' AND dropped = 'NO'`,
	structure: `SELECT table_name || ' ' || column_name || ' ' || data_type || ' ' || data_length || ' ' || data_precision || ' ' || data_scale || ' ' || nullable
  FROM user_tab_columns WHERE table_name NOT LIKE 'BIN$%'
UNION ALL SELECT table_name || ' ' || index_name || ' ' || column_name FROM user_ind_columns WHERE table_name NOT LIKE 'BIN$%'
UNION ALL SELECT table_name || ' ' || constraint_name || ' ' || constraint_type FROM user_constraints WHERE table_name NOT LIKE 'BIN$%'`,
	value:   oracleValue,
	plain:   oraclePlain,
	adapt:   oracleStatements,
	options: oracleOptions,
}

// oracleValue reads moments as other engines show them: a DATE at midnight as a date, and a fraction without its last zeros.
func oracleValue(column, declared string) string {
	switch declared {
	case "DATE":
		return "REPLACE(TO_CHAR(" + column + ", 'YYYY-MM-DD HH24:MI:SS'), ' 00:00:00')"
	case "TIMESTAMP":
		return "RTRIM(RTRIM(TO_CHAR(" + column + ", 'YYYY-MM-DD HH24:MI:SS.FF9'), '0'), '.')"
	}
	return column
}

func oraclePlain(value any, declared string) any {
	lob, isLOB := value.(io.Reader)
	if value == "" { // as the driver gives NULL text
		return nil
	} else if !isLOB {
		return value
	}
	content, err := io.ReadAll(lob)
	if err != nil {
		return err // which no expected value equals
	} else if declared == "BLOB" {
		return content
	}
	return string(content)
}

var (
	// oracleToken finds what a script is cut or changed at. A block stands between $$ marks.
	oracleToken = regexp.MustCompile(`(?s)'[^']*'|"[^"]*"|\$\$.*?\$\$|;|TIME ZONE|\w+`)
	// oracleWords respells the standard words that Oracle lacks, and the types that it makes far wider.
	oracleWords = map[string]string{"SMALLINT": "NUMBER(5)", "INTEGER": "NUMBER(10)", "BIGINT": "NUMBER(19)", "TIME": "VARCHAR2(17)",
		"STORED": "VIRTUAL", "RECURSIVE": ""}
)

// oracleStatements cuts a script into statements, because Oracle takes one at a time.
func oracleStatements(script string) (statements []string) {
	const cut = "\x00"
	script = oracleToken.ReplaceAllStringFunc(script, func(token string) string {
		if spelling, known := oracleWords[strings.ToUpper(token)]; known {
			return spelling
		} else if token == ";" {
			return cut
		} else if strings.HasPrefix(token, "$$") {
			return strings.Trim(token, "$")
		}
		return token
	})
	for statement := range strings.SplitSeq(script, cut) {
		if statement = strings.TrimSpace(statement); statement != "" {
			statements = append(statements, statement)
		}
	}
	return statements
}

func createOracle(t testing.TB) *DB {
	t.Helper()
	address, err := url.Parse(serverURL(t, oracleVariable))
	if err != nil {
		t.Fatalf("%s is not a URL", oracleVariable)
	}
	connect := func(settings string) *sql.DB {
		source := *address
		source.RawQuery = url.Values{"timezone": {"UTC"}, "onInit": {"ALTER SESSION SET TIME_ZONE = '+00:00' NLS_DATE_FORMAT = 'YYYY-MM-DD' " +
			"NLS_TIMESTAMP_FORMAT = 'YYYY-MM-DD HH24:MI:SS.FF' NLS_TIMESTAMP_TZ_FORMAT = 'YYYY-MM-DD HH24:MI:SS.FFTZH:TZM'" + settings}}.Encode()
		return open(t, "godror", source.String())
	}
	administrator := connect("")
	exec := func(sql string) {
		if _, err := administrator.Exec(sql); err != nil {
			t.Fatal(err)
		}
	}
	name, password := "SYNCHTEST"+rand.Text()[:20], "p"+rand.Text()
	exec("CREATE USER " + name + " IDENTIFIED BY " + password)
	t.Cleanup(func() { exec("DROP USER " + name + " CASCADE") })
	exec("GRANT CREATE SESSION, CREATE TABLE, CREATE VIEW, CREATE SEQUENCE, CREATE TRIGGER, UNLIMITED TABLESPACE, SELECT_CATALOG_ROLE TO " + name)

	admin := connect(" CURRENT_SCHEMA = " + name)
	address.User = url.UserPassword(name, password)
	return &DB{URL: address.String(), SQL: connect(""), Admin: admin}
}
