package oracle_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/synch4go/synch/engine/oracle"
	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/internal/testsite"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/site"
)

const yearEnd = `[[feeds.main.scripts]]
name = "year-end"
when = "after"
sql = """
CREATE TABLE "MADE" ("ID" NUMBER(10));
INSERT INTO "MADE" VALUES (LENGTH('a;b')); -- it's; a comment
BEGIN
  DBMS_OUTPUT.PUT_LINE(q'[it's;
/
]');
END;
/
CREATE TABLE "LAST" ("ID" NUMBER(10))
"""`

func TestScriptIsResumedAtTheFailedStep(t *testing.T) {
	_, fake, hq, east := intoFake(t, testdb.SQLite, "CREATE TABLE item (id integer PRIMARY KEY); INSERT INTO item VALUES (1)")
	hq.Configure(testsite.Feed + yearEnd)
	east.Configure(testsite.Accept + "scripts = true")
	fake.Refuse = func(statement string) int {
		if strings.Contains(statement, `"LAST"`) {
			return 1031
		}
		return 0
	}
	_, bundles := refused(t, hq, east, report.ScriptFailed)
	if !slices.Contains(fake.Log, "BEGIN\n  DBMS_OUTPUT.PUT_LINE(q'[it's;\n/\n]');\nEND;") {
		t.Error("the block was not sent whole")
	}
	fake.Refuse, fake.Log = nil, nil
	east.MustImport(bundles...)
	if logged(fake, "MADE") >= 0 || logged(fake, `"ITEM"`) >= 0 {
		t.Error("the second try repeated a step")
	}
	want(t, fake, "MADE", "3")
	want(t, fake, "LAST")
	want(t, fake, "ITEM", "1")
}

func TestViewTravels(t *testing.T) {
	const table = `CREATE TABLE "ITEM" ("ID" NUMBER(10) NOT NULL,` + "\n" + `PRIMARY KEY ("ID"))`
	source := oracle.NewFake(t)
	source.Exec(table, `INSERT INTO "ITEM" VALUES (1)`, `CREATE OR REPLACE VIEW "NEXT" ("N") AS SELECT id + 1 FROM item`)
	hq, east := testsite.Pair(t, oracle.FakeURL, oracle.FakeURL)
	hq.Configure(testsite.Feed + "views = ['next']")
	east.Configure(testsite.Accept + "scripts = true")
	bundles := hq.MustExport(site.ExportOptions{})

	target := oracle.NewFake(t)
	east.MustImport(bundles...)
	want(t, target, `"NEXT"`, "2")
}
