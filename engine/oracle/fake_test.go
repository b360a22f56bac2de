package oracle

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// Fake stands in for a server, and is no evidence of what a real one does. It keeps rows in SQLite, and
// fails the test when the engine breaks one of the rules that Oracle's manuals or godror's source give.
type Fake struct {
	// Log has the statements, each after a comment that gives its session and binds.
	Log []string
	// Refuse, if set, returns the ORA code with which a statement fails, or zero.
	Refuse func(statement string) int
	// SCN is the system change number, and NextValue what every sequence gives next.
	SCN, NextValue int
	// Charset is the database's. One that is not Unicode has ASCII, 刘 and U+E863.
	Charset string
	// RedactionPolicies has the owner, the table and the name of each policy that applies to the user.
	RedactionPolicies [][]any
	// UnsupportedTables has the owner, the name and the kind of each table that is not an ordinary one.
	UnsupportedTables [][]any
	// LosesCommitResponse makes a commit succeed, and then fail as godror does on a lost connection.
	LosesCommitResponse bool

	t        *testing.T
	store    *store
	tables   []*fakeTable
	triggers [][]any
	sessions int
	// The rows of the dictionary's views about views, each of which has one column.
	views, viewColumns [][]any
}

// FakeURL is the URL of the one [Fake] that a test has.
const FakeURL = "oracle://app:s3cret@127.0.0.1/fake"

// NewFake returns an empty database of version 12.1, whose names have at most 30 bytes.
func NewFake(t *testing.T) *Fake {
	t.Helper()
	f := &Fake{t: t, store: newStore(t), SCN: 1000, NextValue: 1, Charset: fullUTF8}
	dial = func(context.Context, login) (session, error) {
		f.sessions++
		return &fakeSession{Fake: f, number: f.sessions}, nil
	}
	t.Cleanup(func() {
		if dial = dialDriver; f.sessions > 0 || slices.ContainsFunc(f.tables, func(t *fakeTable) bool { return t.temporary }) {
			t.Error("a session or a scratch table was left behind")
		}
	})
	return f
}

// Exec runs statements as the application would.
func (f *Fake) Exec(statements ...string) {
	f.t.Helper()
	for _, statement := range statements {
		if _, err := f.apply(statement, nil); err != nil {
			f.t.Fatalf("%s: %v", statement, err)
		}
	}
}

// Rows returns the values of a table's rows as they are stored, by its first column.
func (f *Fake) Rows(table string) [][]any {
	f.t.Helper()
	rows, _, err := f.store.run("SELECT * FROM "+table+" ORDER BY 1", nil)
	if err != nil {
		f.t.Fatal(err)
	}
	return rows
}

type fakeSession struct {
	*Fake
	number                  int
	inTransaction, readOnly bool
	// ran counts the statements of the transaction.
	ran    int
	pinned bool
}

func (s *fakeSession) require(holds bool, rule, statement string) {
	if !holds {
		s.t.Errorf("broken rule: %s\nin: %.300s", rule, statement)
	}
}

var (
	quotedText  = regexp.MustCompile(`'[^']*'`)
	quotedName  = regexp.MustCompile(`"([^"]*)"`)
	placeholder = regexp.MustCompile(`:\d+`)
	valueList   = regexp.MustCompile(` IN \(([^()]*)\)`)
)

// admit checks what holds for every statement, and logs it.
func (s *fakeSession) admit(statement string, arrays []any, variables int) error {
	verb, bare := verbOf(statement), quotedText.ReplaceAllString(statement, "''")
	writes := slices.Contains([]string{"INSERT", "UPDATE", "DELETE", "MERGE", "DECLARE", "BEGIN", "SAVEPOINT"}, verb)
	s.require(verb != "", "a statement is not empty", statement)
	s.require(s.pinned || strings.HasPrefix(statement, "ALTER SESSION"), "the settings come first", statement)
	s.require(!s.inTransaction || !slices.Contains([]string{"CREATE", "ALTER", "DROP", "TRUNCATE", "COMMIT"}, verb), "DDL would commit the transaction", statement)
	s.require(!writes || s.inTransaction && !s.readOnly, "rows are written in a transaction that may write", statement)
	s.require(strings.HasPrefix(statement, "SET TRANSACTION") == (s.inTransaction && s.ran == 0), "SET TRANSACTION opens each transaction", statement)
	s.require(!strings.HasSuffix(statement, ";") || strings.HasSuffix(statement, "END;"), "only a block ends with a semicolon", statement)
	for _, name := range quotedName.FindAllStringSubmatch(bare, -1) {
		s.require(len(name[1]) <= 30, "a name has at most 30 bytes", statement)
	}
	for _, list := range valueList.FindAllStringSubmatch(bare, -1) {
		s.require(strings.Count(list[1], ",") < 1000, "a list has at most 1000 values", statement)
	}
	marks := placeholder.FindAllString(bare, -1)
	s.require(len(marks) == variables, "each placeholder has a bind", statement)
	for i, mark := range marks {
		s.require(mark == fmt.Sprint(":", i+1), "binds go by their places, whatever their numbers", statement)
	}
	s.ran++
	s.pinned = s.pinned || statement == settings[len(settings)-1]
	s.readOnly = s.readOnly || statement == "SET TRANSACTION READ ONLY"
	s.log(statement, arrays)
	if s.Refuse != nil {
		if code := s.Refuse(statement); code != 0 {
			return &serverError{code: code, message: "refused by the test", element: min(len(arrays), 2)}
		}
	}
	return nil
}

func (s *fakeSession) log(statement string, arrays []any) {
	var notes string
	if s.number > 1 {
		notes = "-- in a second session\n"
	}
	if len(arrays) > 0 {
		notes += fmt.Sprintf("-- binds %d of:", reflect.ValueOf(arrays[0]).Len())
		for _, array := range arrays {
			notes += " " + strings.NewReplacer("sql.", "", "oracle.", "", "uint8", "byte").Replace(reflect.TypeOf(array).Elem().String())
		}
		notes += "\n"
	}
	s.Log = append(s.Log, notes+statement)
}

// element returns what the server receives for one element of an array.
func (s *fakeSession) element(statement string, array any, i int) any {
	textLimit, rawLimit := 4000, 2000
	if strings.HasSuffix(statement, "END;") {
		textLimit, rawLimit = 32767, 32767
	}
	switch v := reflect.ValueOf(array).Index(i).Interface().(type) {
	case sql.NullInt64:
		return orNull(v.Int64, v.Valid)
	case sql.NullFloat64:
		return orNull(v.Float64, v.Valid)
	case number:
		s.require(len(strings.Trim(strings.ReplaceAll(string(v), ".", ""), "-0")) <= 40, "a number has at most 40 digits", statement)
		return orNull(string(v), v != "")
	case string:
		s.require(len(v) <= textLimit, "bound text is short enough", statement)
		return orNull(v, v != "")
	case []byte:
		s.require(len(v) <= rawLimit, "bound bytes are few enough", statement)
		return orNull(v, len(v) > 0)
	}
	s.require(false, "godror binds the type rightly", statement)
	return nil
}

func orNull(value any, valid bool) any {
	if !valid {
		return nil
	}
	return value
}

func (s *fakeSession) each(statement string, arrays []any) (total int64, err error) {
	if len(arrays) == 0 {
		return s.apply(statement, nil)
	}
	length := reflect.ValueOf(arrays[0]).Len()
	for i := range length {
		var values []any
		for _, array := range arrays {
			s.require(reflect.ValueOf(array).Len() == length, "arrays are of one length", statement)
			values = append(values, s.element(statement, array, i))
		}
		rows, err := s.apply(statement, values)
		if err != nil {
			return 0, err
		}
		total += rows
	}
	return total, nil
}

func (s *fakeSession) exec(_ context.Context, statement string, arrays ...any) (int64, error) {
	if err := s.admit(statement, arrays, len(arrays)); err != nil {
		return 0, err
	}
	return s.each(statement, arrays)
}

func (s *fakeSession) call(_ context.Context, block string, arrays ...any) (string, error) {
	if err := s.admit(block, arrays, len(arrays)+1); err != nil {
		return "", err
	}
	_, err := s.each(block, arrays)
	return fmt.Sprint(s.store.db.LastInsertRowID()), err
}

func (s *fakeSession) query(_ context.Context, statement string, _ int) (cursor, error) {
	if err := s.admit(statement, nil, 0); err != nil {
		return nil, err
	}
	if rows, known := s.dictionary(statement); known {
		return &fakeCursor{rows: rows}, nil
	}
	// Undoing DDL checks, after the rollback, that a new table is still empty.
	isEmptinessCheck := strings.HasPrefix(statement, `SELECT 1 AS "$1" FROM`)
	s.require(s.inTransaction || isEmptinessCheck || strings.Contains(statement, "SYNCH_LEDGER"), "rows are read in a transaction", statement)
	return s.store.query(statement)
}

func (s *fakeSession) begin(context.Context) error {
	s.require(!s.inTransaction, "transactions do not nest", "")
	s.inTransaction, s.readOnly, s.ran = true, false, 0
	return s.store.db.Exec("BEGIN")
}

func (s *fakeSession) end(commit bool) error {
	statement := "ROLLBACK"
	if s.inTransaction = false; commit {
		statement = "COMMIT"
	}
	s.log(statement, nil)
	err := s.store.db.Exec(statement)
	if err == nil && commit && s.LosesCommitResponse {
		return driver.ErrBadConn
	}
	return err
}

func (s *fakeSession) close() error {
	s.require(!s.inTransaction, "a transaction is ended before its session", "")
	s.sessions--
	return nil
}
