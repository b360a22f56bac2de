package oracle

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

var unicode = dialect{home: "app", charset: fullUTF8, nationalCharset: fullUTF16, maxName: 30}

func TestGuards(t *testing.T) {
	gbk, ascii := dialect{charset: "ZHS16GBK", repertoire: &repertoire{'汉': 2, '字': 2}}, dialect{charset: "US7ASCII"}
	for _, c := range []struct {
		column schema.Native
		text   string
		want   schema.Misfit
	}{
		{unicode.native("NUMBER", 4, 0), "9999", schema.Fits},
		{unicode.native("NUMBER", 4, 0), "-10000", schema.OutOfRange},
		{unicode.native("NUMBER"), strings.Repeat("9", 38), schema.Fits},
		{unicode.native("NUMBER"), "0." + strings.Repeat("3", 41), schema.WouldRound},
		{unicode.native("NUMBER"), "1" + strings.Repeat("0", 126), schema.OutOfRange},
		{unicode.native("NUMBER", 5, -2), "1200", schema.Fits},
		{unicode.native("NUMBER", 5, -2), "1250", schema.WouldRound},
		{unicode.native("FLOAT", 10), "1.2345", schema.WouldRound},
		{unicode.native("BINARY_DOUBLE"), "-0", schema.WouldRound},
		{unicode.native("DATE"), "1582-10-10 00:00:00", schema.OutOfRange},
		{unicode.native("DATE"), "9999-12-31 23:59:59", schema.Fits},
		{unicode.native("VARCHAR2", 4, inBytes), "", schema.EmptyText},
		{unicode.native("CLOB"), "", schema.Fits},
		{unicode.native("VARCHAR2", 4, inBytes), "汉字", schema.TooLong},
		{unicode.native("VARCHAR2", 2, inCharacters), "汉字", schema.Fits},
		{unicode.native("NVARCHAR2", 1), "😀", schema.TooLong},
		{gbk.native("VARCHAR2", 4, inBytes), "汉字", schema.Fits},
		{gbk.native("CLOB"), "😀", schema.NoCharacter},
		{ascii.native("VARCHAR2", 4, inBytes), "é", schema.NoCharacter},
	} {
		column := schema.Column{Type: logicalType(c.column)}
		value, got := column.Type.Parse([]byte(c.text))
		if got == schema.Fits {
			got = gbk.Admit(&schema.Type{Kind: schema.Text}, &column).Guard(value)
		}
		if got != c.want {
			t.Errorf("%.20q into %s in %q gives %q, want %q", c.text, spell(c.column), c.column.Charset, got, c.want)
		}
	}
}

func TestUpdateOfAKey(t *testing.T) {
	fake := NewFake(t)
	fake.Exec(`CREATE TABLE "ITEM" ("K" VARCHAR2(5 CHAR))`, `CREATE TABLE "NEW" ("K" VARCHAR2(5 CHAR))`,
		"INSERT INTO item VALUES ('a'), ('b')", "INSERT INTO new VALUES ('A')")
	fake.Exec(unicode.Update(sqlgen.Join{Target: "item", Source: "new", Key: []string{`"K"`}, On: `upper(t."K") = s."K"`}, []sqlgen.Assignment{{Column: `"K"`, Value: `s."K"`}}))
	if got := fmt.Sprint(fake.Rows("item")); got != "[[A] [b]]" {
		t.Errorf("the keys are %s", got)
	}
}

func TestURLs(t *testing.T) {
	for url, want := range map[string]string{
		"oracle://app:p%40ss@db/budget":                        "(DESCRIPTION=(CONNECT_TIMEOUT=15)(ADDRESS=(PROTOCOL=TCP)(HOST=db)(PORT=1521))(CONNECT_DATA=(SERVICE_NAME=budget)))",
		"oracle://app:p%40ss@[::1]:1600/b.x?connect_timeout=3": "(DESCRIPTION=(CONNECT_TIMEOUT=3)(ADDRESS=(PROTOCOL=TCP)(HOST=::1)(PORT=1600))(CONNECT_DATA=(SERVICE_NAME=b.x)))",
		"oracle://app:p%40ss@alias":                            "alias",
	} {
		if l, err := parseLogin(engine.Address{URL: url}); err != nil || l.target != want || l.password != "p@ss" {
			t.Errorf("%s gives %+v, %v", url, l, err)
		}
	}
}

func TestErrorsHoldNoPassword(t *testing.T) {
	dial = func(_ context.Context, l login) (session, error) {
		return nil, errors.New("no login as " + l.user + "/" + l.password)
	}
	defer func() { dial = dialDriver }()
	for url, code := range map[string]report.Code{
		"oracle://app:s3cret%zz@db/x": report.BadURL, "oracle://app:s3cret#1@db/x": report.BadURL, "oracle://app:1/s3cret@db/x": report.BadURL,
		"oracle://app/s3cret@db": report.BadURL, "oracle://app@db/x?password=s3cret": report.BadURL, "oracle://app:s3cret@db/x)(y": report.BadURL,
		"oracle://app:s3cret@db/x": report.NoConnection,
	} {
		if _, err := Open(t.Context(), engine.Address{URL: url}); err == nil || report.FaultsOf(err)[0].Code != code || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%s gives %v, want %s", url, err, code)
		}
	}
}

// This is the one test of the real driver. It gets as far as looking for the client library.
func TestMissingClient(t *testing.T) {
	_, err := Open(t.Context(), engine.Address{URL: "oracle://app:s3cret@127.0.0.1/x?lib_dir=.", Dir: t.TempDir()})
	if err == nil || report.FaultsOf(err)[0].Code != withoutClient || strings.Contains(err.Error(), "s3cret") {
		t.Errorf("got %v, want %s", err, withoutClient)
	}
}

func TestDDLIsKeptOutOfTheTransaction(t *testing.T) {
	NewFake(t)
	db, err := Open(t.Context(), engine.Address{URL: FakeURL})
	if err == nil {
		defer db.Close() //nolint:errcheck // the fake checks what is left
		err = db.Begin(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}
	for _, statement := range []string{"commit", "/* a hook's */ TRUNCATE TABLE item", "-- why\n create index x on item (id)"} {
		if _, err := db.Exec(t.Context(), statement); err == nil || report.FaultsOf(err)[0].Code != report.BadStatement {
			t.Errorf("%q gives %v", statement, err)
		}
	}
}
