// Package oracle is the engine for Oracle Database 12.1.0.2 and later. It has not
// been run against a real server: see docs/oracle.md.
//
// Only the adapter to godror needs cgo. Names are shown as other engines spell
// them, so the table PAYMENT is payment everywhere outside this package.
package oracle

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/schema"
)

// settings pins whatever could change a value's text form or how values compare, hide a row, answer
// from a stale materialized view, or confirm a commit before it is durable.
// The language comes first, because it resets the others.
var settings = []string{
	"ALTER SESSION SET NLS_LANGUAGE = 'AMERICAN'",
	"ALTER SESSION SET NLS_TERRITORY = 'AMERICA'",
	"ALTER SESSION SET NLS_CALENDAR = 'GREGORIAN'",
	"ALTER SESSION SET NLS_NUMERIC_CHARACTERS = '.,'",
	"ALTER SESSION SET NLS_SORT = 'BINARY'",
	"ALTER SESSION SET NLS_COMP = 'BINARY'",
	"ALTER SESSION SET NLS_NCHAR_CONV_EXCP = 'TRUE'",
	"ALTER SESSION SET NLS_DATE_FORMAT = 'YYYY-MM-DD HH24:MI:SS'",
	"ALTER SESSION SET NLS_TIMESTAMP_FORMAT = 'YYYY-MM-DD HH24:MI:SS.FF'",
	"ALTER SESSION SET NLS_TIMESTAMP_TZ_FORMAT = 'YYYY-MM-DD HH24:MI:SS.FF TZH:TZM'",
	"ALTER SESSION SET ROW ARCHIVAL VISIBILITY = ALL",
	"ALTER SESSION SET QUERY_REWRITE_INTEGRITY = ENFORCED",
	"ALTER SESSION SET COMMIT_WAIT = FORCE_WAIT",
	"ALTER SESSION SET TIME_ZONE = '+00:00'",
}

func (l login) settings() []string {
	return append(slices.Clip(settings), fmt.Sprintf("ALTER SESSION SET DDL_LOCK_TIMEOUT = %d", l.lockSeconds))
}

// The longest name follows the COMPATIBLE setting rather than the version, and ORA_MAX_NAME_LEN_SUPPORTED knows it.
const (
	describeServer = `SELECT SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA'),
  (SELECT value FROM nls_database_parameters WHERE parameter = 'NLS_CHARACTERSET'),
  (SELECT value FROM nls_database_parameters WHERE parameter = 'NLS_NCHAR_CHARACTERSET'),
  (SELECT MAX(version) FROM product_component_version WHERE product LIKE 'Oracle%') FROM dual`
	askNameLimit = `BEGIN :1 := TO_CHAR(ORA_MAX_NAME_LEN_SUPPORTED); END;`
)

// dial is a variable so that tests can do without a server.
var dial = dialDriver

type conn struct {
	main    session
	login   login
	dialect dialect
	// collates says that columns have collations of their own, as they do from version 12.2.
	collates      bool
	inTransaction bool
	mark          string
	scratch       scratchTables
	// sequences is read at the first need. postponed has, by sequence, the statement that moves it after the commit.
	sequences []schema.SequenceState
	postponed map[string]string
}

// Open connects to an oracle:// URL.
func Open(ctx context.Context, address engine.Address) (engine.Conn, error) {
	l, err := parseLogin(address)
	if err != nil {
		return nil, err
	}
	l.lockSeconds = address.LockSeconds()
	c := &conn{login: l, postponed: map[string]string{}}
	if c.main, err = connect(ctx, l); err != nil {
		return nil, err
	}
	err = c.describe(ctx)
	if err == nil {
		err = c.loadRepertoire(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

func connect(ctx context.Context, l login) (session, error) {
	s, err := dial(ctx, l)
	if err != nil {
		return nil, dialFault(err, l)
	}
	for _, sql := range l.settings() {
		if _, err := s.exec(ctx, sql); err != nil {
			return nil, errors.Join(translate(ctx, err, 0), s.close())
		}
	}
	return s, nil
}

func (c *conn) describe(ctx context.Context) error {
	var major, minor int
	err := each(ctx, c.main, describeServer, func(r record) {
		c.dialect = dialect{home: r.name(0), charset: r[1], nationalCharset: r[2], maxName: 30, lockSeconds: c.login.lockSeconds}
		_, _ = fmt.Sscanf(r[3], "%d.%d", &major, &minor) // a version that cannot be read is refused
	})
	switch c.collates = major > 12 || major == 12 && minor >= 2; {
	case err != nil:
		return translate(ctx, err, 0)
	case major < 12:
		return report.New(report.NoConnection, "local", fmt.Sprintf("this is Oracle %d.%d, and Synch needs 12.1 or later", major, minor))
	case !c.collates:
		return nil
	}
	limit, err := c.main.call(ctx, askNameLimit)
	c.dialect.maxName = max(30, record{limit}.number(0))
	return translate(ctx, err, 0)
}

func (c *conn) Dialect() engine.Dialect { return c.dialect }

// Close ends the main session first: a temporary table cannot be dropped while a session uses it.
func (c *conn) Close() error {
	return errors.Join(c.rollback(), c.main.close(), c.dropScratch())
}

const hiddenRows = `SELECT object_owner, object_name, policy_name FROM all_policies WHERE enable = 'YES' AND sel = 'YES'
  AND NOT EXISTS (SELECT 1 FROM session_privs WHERE privilege = 'EXEMPT ACCESS POLICY')`

// redactedColumns needs a privilege that few users have. Without it, redaction cannot be detected.
const redactedColumns = `SELECT object_owner, object_name, policy_name FROM redaction_policies WHERE enable = 'YES'
  AND NOT EXISTS (SELECT 1 FROM session_privs WHERE privilege = 'EXEMPT REDACTION POLICY')`

// checkPolicies refuses tables whose rows a policy hides from the user, or whose values one replaces.
func (c *conn) checkPolicies(ctx context.Context, tables []*schema.Table) error {
	var faults report.Faults
	check := func(query, privilege string) error {
		return each(ctx, c.main, query, func(r record) {
			name := c.dialect.tableName(r)
			if slices.ContainsFunc(tables, func(t *schema.Table) bool { return t.Name == name }) {
				detail := fmt.Sprintf("%s has the policy %s, and the user lacks %s", name, r[2], privilege)
				faults.Add(report.New(report.RowSecurity, "local", detail))
			}
		})
	}
	if err := check(hiddenRows, "EXEMPT ACCESS POLICY"); err != nil {
		return err
	}
	err := check(redactedColumns, "EXEMPT REDACTION POLICY")
	if code := codeOf(err); err != nil && code != noSuchTable && code != lacksRight {
		return err
	}
	return faults.Err()
}

// Snapshot takes no locks. A table that is truncated or redefined meanwhile fails to read.
func (c *conn) Snapshot(ctx context.Context, tables []*schema.Table) error {
	err := c.checkPolicies(ctx, tables)
	if err == nil {
		err = c.takeMark(ctx)
	}
	if err != nil {
		return translate(ctx, err, 0)
	}
	for try := 1; ; try++ {
		if err := c.begin(ctx, "SET TRANSACTION READ ONLY"); err != nil {
			return err
		}
		if err := c.touch(ctx, tables); codeOf(err) != redefined || try == snapshotTries {
			return translate(ctx, err, 0)
		}
		if err := c.rollback(); err != nil {
			return err
		}
		time.Sleep(snapshotPause)
	}
}

// The server times a snapshot only to within seconds, and refuses it a table that was defined in those.
const (
	snapshotTries = 10
	snapshotPause = 700 * time.Millisecond
)

func (c *conn) touch(ctx context.Context, tables []*schema.Table) error {
	for _, t := range tables {
		if err := each(ctx, c.main, "SELECT 1 FROM "+c.dialect.Table(t.Name)+" FETCH FIRST 1 ROWS ONLY", func(record) {}); err != nil {
			return err
		}
	}
	return nil
}

// Begin names its isolation level, because an older snapshot could not read the scratch tables.
func (c *conn) Begin(ctx context.Context) error {
	return c.begin(ctx, "SET TRANSACTION ISOLATION LEVEL READ COMMITTED")
}

func (c *conn) begin(ctx context.Context, first string) error {
	if err := c.main.begin(ctx); err != nil {
		return translate(ctx, err, 0)
	}
	c.inTransaction = true
	return engine.ExecAll(ctx, c, first)
}

func (c *conn) Commit(ctx context.Context) error {
	if !c.inTransaction {
		return errors.New("there is no transaction to commit")
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	c.inTransaction = false
	err := c.main.end(true)
	// Only the server's own answer proves that there was no commit.
	if code := codeOf(err); err != nil && (code == 0 || slices.Contains(unknownOutcomes, code)) {
		return report.New(report.CommitUnknown, "local", oneLine(err))
	}
	return engine.AtCommit(translate(context.WithoutCancel(ctx), err, 0))
}

func (c *conn) rollback() error {
	if !c.inTransaction {
		return nil
	}
	c.inTransaction = false
	return c.main.end(false)
}

var (
	firstWord = regexp.MustCompile(`^(?:\s|--.*\n|/\*(?s:.*?)\*/)*(\w*)`)
	// committing lists the statements that would end a transaction.
	committing = strings.Fields("ALTER ANALYZE ASSOCIATE AUDIT COMMENT COMMIT CREATE DISASSOCIATE DROP FLASHBACK GRANT NOAUDIT PURGE RENAME REVOKE TRUNCATE")
)

func verbOf(sql string) string { return strings.ToUpper(firstWord.FindStringSubmatch(sql)[1]) }

func (c *conn) Exec(ctx context.Context, sql string) (int64, error) {
	switch verb := verbOf(sql); {
	case sql == "ROLLBACK":
		return 0, c.rollback()
	case c.inTransaction && slices.Contains(committing, verb):
		return 0, report.New(report.BadStatement, "local", verb+" would commit half of the import")
	}
	rows, err := c.main.exec(ctx, sql)
	return rows, translate(ctx, err, 0)
}
