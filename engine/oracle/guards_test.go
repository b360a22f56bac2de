package oracle_test

import (
	"strings"
	"testing"

	"github.com/synch4go/synch/engine/oracle"
	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/internal/testkit"
	"github.com/synch4go/synch/internal/testsite"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/site"
)

const personTable = "CREATE TABLE \"PERSON\" (\"ID\" NUMBER(9),\n\"NAME\" VARCHAR2(6 BYTE),\n\"MEMO\" CLOB,\nPRIMARY KEY (\"ID\"))"

func TestServerRepertoireDecidesWhatIsImported(t *testing.T) {
	// Go's GBK table has U+4DAE, and lacks the private-use U+E863.
	source, fake, hq, east := intoFake(t, testdb.SQLite,
		"CREATE TABLE person (id integer PRIMARY KEY, name text); INSERT INTO person VALUES (7, '刘\u4DAE')")
	fake.Charset = "ZHS16GBK"
	fake.Exec(personTable)
	fault, _ := refused(t, hq, east, "value.charset")
	testkit.Says(t, fault.Error(), "person", "name", "7")
	want(t, fake, "person")

	source.Exec("UPDATE person SET name = '刘\uE863'")
	var full site.ExportOptions
	full.Full = true
	east.MustImport(hq.MustExport(full)...)
	testkit.Equal(t, "the stored name", fake.Rows("person")[0][1], any("刘\uE863"))
}

func TestTextWithoutARoundTripIsNotExported(t *testing.T) {
	fake, target := oracle.NewFake(t), testdb.SQLite.New(t)
	fake.Charset = "ZHS16GBK"
	fake.Exec(personTable, "INSERT INTO person VALUES (7, NULL, NULL)")
	hq, east := testsite.Pair(t, oracle.FakeURL, target.URL)
	// In the fake, a question mark stands for a code of two bytes.
	for _, assignment := range []string{"name = '刘\uFFFD'", "name = '刘?'", "memo = '\uFFFD" + strings.Repeat("刘", 2000) + "'"} {
		fake.Exec("UPDATE person SET name = NULL", "UPDATE person SET "+assignment)
		_, err := hq.Export(t.Context(), site.ExportOptions{})
		testsite.WantFault(t, err, report.Refused, report.UnmappedOracleText, "person", assignment[:4], "id=7")
	}
	fake.Exec("UPDATE person SET name = '刘a', memo = '刘'")
	fake.Log = nil
	testsite.Send(hq, east)
	target.Want("person", "7|刘a|刘")
	golden(t, fake, "charset")
}

func TestRedactedTableIsNotExported(t *testing.T) {
	fake := oracle.NewFake(t)
	fake.Exec(personTable)
	hq, _ := testsite.Pair(t, oracle.FakeURL, testdb.SQLite.New(t).URL)
	fake.RedactionPolicies = [][]any{{"APP", "PERSON", "MASK_NAMES"}}
	_, err := hq.Export(t.Context(), site.ExportOptions{})
	testsite.WantFault(t, err, report.New(report.RowSecurity).Class(), report.RowSecurity, "MASK_NAMES", "EXEMPT REDACTION POLICY")

	fake.RedactionPolicies, fake.Refuse = nil, failing("redaction_policies", 942)
	testkit.Equal(t, "the number of bundles without access to the view", len(hq.MustExport(site.ExportOptions{})), 1)
}

func TestSkippedTableKindsAreReported(t *testing.T) {
	fake := oracle.NewFake(t)
	fake.Exec(personTable)
	fake.UnsupportedTables = [][]any{{"APP", "IMPORTED", "EXTERNAL TABLE"}}
	hq, _ := testsite.Pair(t, oracle.FakeURL, testdb.SQLite.New(t).URL)
	run, err := hq.Export(t.Context(), site.ExportOptions{})
	testkit.Must(t, err)
	testsite.WantNote(t, run.Files[0], report.TableSkipped, "imported", "EXTERNAL TABLE")
}
