package oracle

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/ncruces/go-sqlite3"
)

// store runs Oracle's statements on rows in SQLite.
type store struct{ db *sqlite3.Conn }

func storedAs(name, precision, scale string) string {
	switch digits, _ := strconv.Atoi(precision); {
	case name == "NUMBER" && digits > 0 && digits <= 19 && (scale == "" || scale == "0"):
		return "INTEGER"
	case strings.HasPrefix(name, "BINARY_"):
		return "REAL"
	case strings.HasSuffix(name, "LOB"):
		return name
	}
	return "TEXT"
}

var (
	wholeSeconds = regexp.MustCompile(`^-?\d{4}-\d\d-\d\d \d\d:\d\d:\d\d$`)
	fractional   = regexp.MustCompile(`^-?\d{4}-\d\d-\d\d \d\d:\d\d:\d\d\.\d{1,9}$`)
)

func moment(format *regexp.Regexp) sqlite3.ScalarFunction {
	return func(ctx sqlite3.Context, arg ...sqlite3.Value) {
		if text := arg[0].Text(); format.MatchString(text) {
			whole, fraction, _ := strings.Cut(text, ".")
			ctx.ResultText(whole + "." + (fraction + "000000000")[:9])
		} else if text != "" {
			ctx.ResultError(fmt.Errorf("%q does not match the format", text))
		}
	}
}

func same(ctx sqlite3.Context, arg ...sqlite3.Value) { ctx.ResultValue(arg[0]) }

var functions = map[string]sqlite3.ScalarFunction{
	"TO_DATE": moment(wholeSeconds), "TO_TIMESTAMP": moment(fractional),
	"FROM_TZ": same, "SYS_EXTRACT_UTC": same, "CHARTOROWID": same,
	"TO_CHAR": func(ctx sqlite3.Context, arg ...sqlite3.Value) {
		text := arg[0].Text()
		if !strings.Contains(arg[1].Text(), ".FF") {
			text, _, _ = strings.Cut(text, ".")
		}
		if text != "" && text[0] != '-' {
			text = " " + text
		}
		ctx.ResultText(text)
	},
	"LENGTHB": func(ctx sqlite3.Context, arg ...sqlite3.Value) {
		if text := arg[0].Text(); text != "" {
			doubleByteCount := strings.Count(text, "?") + (len(text)-utf8.RuneCountInString(text))/2
			ctx.ResultInt(utf8.RuneCountInString(text) + doubleByteCount)
		}
	},
	"HEXTORAW": func(ctx sqlite3.Context, arg ...sqlite3.Value) {
		raw, _ := hex.DecodeString(arg[0].Text())
		ctx.ResultBlob(raw)
	},
	"DECODE": func(ctx sqlite3.Context, arg ...sqlite3.Value) {
		ctx.ResultBool(arg[0].Type() != arg[1].Type() || arg[0].Text() != arg[1].Text())
	},
	"DBMS_LOB_COMPARE": func(ctx sqlite3.Context, arg ...sqlite3.Value) {
		if arg[0].Type() != sqlite3.NULL && arg[1].Type() != sqlite3.NULL {
			ctx.ResultInt(strings.Compare(arg[0].Text(), arg[1].Text()))
		}
	},
	"DBMS_LOB_SUBSTR": func(ctx sqlite3.Context, arg ...sqlite3.Value) {
		if arg[0].Text() != "" {
			ctx.ResultValue(arg[0])
		}
	},
}

func newStore(t *testing.T) *store {
	t.Helper()
	db, err := sqlite3.Open(":memory:")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	for name, function := range functions {
		if err := db.CreateFunction(name, -1, 0, function); err != nil {
			t.Fatal(err)
		}
	}
	return &store{db}
}

var (
	// Every row passes for older than any mark.
	spellings = strings.NewReplacer(`"APP"."PAYMENT".ORA_ROWSCN`, "0", `"APP".`, "", "DBMS_LOB.GETLENGTH", "length", "DBMS_LOB.", "DBMS_LOB_", "NVL(", "ifnull(", "CHR(", "char(",
		"ROWNUM", "row_number() OVER ()", "FETCH FIRST", "LIMIT", " ROWS ONLY", "", " FOR UPDATE WAIT 60", "",
		"EMPTY_CLOB()", "''", "EMPTY_BLOB()", "x''")
	numbered    = regexp.MustCompile(`([( ]):(\d+)`)
	merge       = regexp.MustCompile(`^MERGE INTO (\S+) t USING (.*) s ON \((.*)\) WHEN MATCHED THEN UPDATE SET (.*)$`)
	assigned    = regexp.MustCompile(`t\.("[^"]+") = `)
	insertBlock = regexp.MustCompile(`^(?:DECLARE (.*))?BEGIN (INSERT .*) RETURNING ROWID INTO :\d+; END;$`)
	variable    = regexp.MustCompile(`(\S+) \S+ := (:\d+);`)
	appendBlock = regexp.MustCompile(`SELECT (\S+) INTO synch\$lob FROM (\S+) WHERE (.*) FOR UPDATE; DBMS_LOB.APPEND\(synch\$lob, TO_(N?CLOB|BLOB)`)
)

func (s *store) write(statement string, values []any) (int64, error) {
	if m := merge.FindStringSubmatch(statement); m != nil {
		for _, column := range assigned.FindAllStringSubmatch(m[4], -1) {
			if strings.Contains(m[3], "t."+column[1]) {
				return 0, &serverError{code: 38104, message: "columns referenced in the ON clause cannot be updated"}
			}
		}
		statement = "UPDATE " + m[1] + " AS t SET " + assigned.ReplaceAllString(m[4], "$1 = ") + " FROM " + m[2] + " s WHERE " + m[3]
	} else if m := insertBlock.FindStringSubmatch(statement); m != nil {
		statement = m[2]
		for _, v := range variable.FindAllStringSubmatch(m[1], -1) {
			statement = strings.Replace(statement, v[1], v[2], 1)
		}
	} else if m := appendBlock.FindStringSubmatch(statement); m != nil {
		as := "BLOB"
		if piece, _ := values[0].([]byte); m[4] != as {
			if as = "TEXT"; !utf8.Valid(piece) {
				return 0, errors.New("a piece of text was cut inside a character")
			}
		}
		statement = fmt.Sprintf("UPDATE %s SET %s = CAST(%[2]s || :1 AS %s) WHERE %s", m[2], m[1], as, m[3])
	}
	_, _, err := s.run(statement, values)
	if errors.Is(err, sqlite3.CONSTRAINT) {
		err = &serverError{code: 1, message: "constraint violated"}
	}
	return s.db.Changes(), err
}

// run also says which columns are LOBs.
func (s *store) run(statement string, values []any) (rows [][]any, lobs []bool, err error) {
	stmt, _, err := s.db.Prepare(numbered.ReplaceAllString(spellings.Replace(statement), "$1?$2"))
	if err != nil {
		return nil, nil, fmt.Errorf("%w in: %s", err, statement)
	}
	defer stmt.Close() //nolint:errcheck // Err reports it
	for i, value := range values {
		switch v := value.(type) {
		case int64:
			err = stmt.BindInt64(i+1, v)
		case float64:
			err = stmt.BindFloat(i+1, v)
		case string:
			err = stmt.BindText(i+1, v)
		case []byte:
			err = stmt.BindBlob(i+1, v)
		}
	}
	for i := range stmt.ColumnCount() {
		lobs = append(lobs, strings.HasSuffix(stmt.ColumnDeclType(i), "LOB"))
	}
	for err == nil && stmt.Step() {
		row := make([]any, len(lobs))
		rows, err = append(rows, row), stmt.Columns(row...)
	}
	return rows, lobs, errors.Join(err, stmt.Err())
}

func (s *store) query(statement string) (cursor, error) {
	rows, lobs, err := s.run(statement, nil)
	return &fakeCursor{rows: rows, lobs: lobs}, err
}

type fakeCursor struct {
	rows     [][]any
	lobs     []bool
	locators []*fakeLocator
}

func (c *fakeCursor) next() (row []any, err error) {
	for _, l := range c.locators {
		l.stale = true
	}
	if len(c.rows) == 0 {
		return nil, nil
	}
	row, c.rows, c.locators = c.rows[0], c.rows[1:], nil
	for i, isLOB := range c.lobs {
		if isLOB && row[i] != nil {
			_, isText := row[i].(string)
			l := &fakeLocator{rest: fmt.Appendf(nil, "%s", row[i]), text: isText}
			row[i], c.locators = l, append(c.locators, l)
		}
	}
	return row, nil
}

func (c *fakeCursor) close() error { return nil }

// fakeLocator reads as godror does: a quarter as many characters as there is room for, less any U+FFFD at their end.
type fakeLocator struct {
	rest        []byte
	text, stale bool
}

var errStale = errors.New("a LOB was read after its row")

func (l *fakeLocator) length() (int64, error) {
	if l.stale {
		return 0, errStale
	}
	if l.text {
		return int64(utf16Len(l.rest)), nil
	}
	return int64(len(l.rest)), nil
}

func (l *fakeLocator) Read(p []byte) (int, error) {
	if l.stale {
		return 0, errStale
	}
	piece := l.rest
	if l.text {
		runes := bytes.Runes(piece)
		piece = []byte(strings.TrimRight(string(runes[:min(len(runes), len(p)/4)]), string(utf8.RuneError)))
	}
	n := copy(p, piece)
	if l.rest = l.rest[n:]; n == 0 {
		return 0, io.EOF
	}
	return n, nil
}
