package oracle_test

import (
	"testing"

	"github.com/synch4go/synch/engine/oracle"
	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/internal/testsite"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/site"
)

func TestATableAsASource(t *testing.T) {
	oracle.NewFake(t).Exec(`CREATE TABLE "ITEM" ("ID" NUMBER(9) NOT NULL,
  "NAME" VARCHAR2(9 CHAR),
  PRIMARY KEY ("ID"))`, `INSERT INTO item VALUES (1, '007'), (2, NULL)`)
	db := testdb.SQLite.New(t)
	db.Exec("CREATE TABLE item (id int PRIMARY KEY, name text)")
	s := testsite.New(t, "hq", db.URL)
	load := func(settings string) error {
		s.Configure("[sources.old]\nkind = 'sql'\ninto = 'item'\nurl = '" + oracle.FakeURL + "'\n" + settings)
		_, err := s.Load(t.Context(), site.LoadOptions{Source: "old"})
		return err
	}
	if err := load("from_table = 'item'\nbatch = 1"); err != nil {
		t.Fatal(err)
	}
	db.Want("item", "1|007", "2|NULL")
	testsite.WantFault(t, load("query = 'SELECT * FROM item'"), report.Usage, report.BadSetting)
}
