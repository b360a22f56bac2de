package oracle_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/engine/oracle"
	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/internal/testsite"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/rules"
	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/site"
	"github.com/synch4go/synch/sqlgen"
)

func TestStructureFollows(t *testing.T) {
	source, fake, hq, east := intoFake(t, testdb.Postgres, `CREATE TABLE unit (id integer PRIMARY KEY);
CREATE TABLE item (id smallint PRIMARY KEY, name varchar(3) NOT NULL, note varchar(5), price numeric(6,2), at timestamp(0),
  code integer UNIQUE, unit integer REFERENCES unit, needed integer NOT NULL);
COMMENT ON TABLE item IS 'it''s new'; INSERT INTO item (id, name, needed) VALUES (1, 'a', 1)`)
	testsite.Send(hq, east)

	hq.Configure(testsite.Feed + "[feeds.main.table.goods]\nwas = 'item'\ncolumn_was = { title = 'name' }")
	source.Exec(`ALTER TABLE item RENAME TO goods; ALTER TABLE goods RENAME name TO title;
ALTER TABLE goods ALTER id TYPE integer, ALTER title TYPE varchar(9), ALTER note TYPE text, ALTER price TYPE numeric(9,3), ALTER at TYPE timestamp(3), ADD extra integer;
COMMENT ON COLUMN goods.title IS 'a title'; CREATE INDEX goods_extra ON goods (extra); INSERT INTO goods (id, title, needed) VALUES (2000000000, 'very long', 2)`)
	testsite.Send(hq, east)
	want(t, fake, "goods", "1|a|NULL|NULL|NULL|NULL|NULL|1|NULL", "2000000000|very long|NULL|NULL|NULL|NULL|NULL|2|NULL")
	ddl := slices.DeleteFunc(fake.Log, func(sql string) bool {
		return !regexp.MustCompile(`^(ALTER TABLE|COMMENT|CREATE INDEX)`).MatchString(sql)
	})

	// The fake changes no constraints, so these are only planned.
	source.Exec(`ALTER TABLE goods DROP CONSTRAINT item_pkey, DROP CONSTRAINT item_code_key, DROP CONSTRAINT item_unit_fkey, DROP needed,
ALTER title DROP NOT NULL, ADD number serial PRIMARY KEY, ADD UNIQUE (extra, code)`)
	run, err := east.Import(t.Context(), site.ImportOptions{Paths: hq.MustExport(site.ExportOptions{}), Adopt: rules.Prune})
	testsite.WantFault(t, err, report.Refused, report.NeedsChange)
	fake.Log = slices.Concat(ddl, run.Files[0].SQL)
	golden(t, fake, "structure")
}

func TestHiddenSQLStaysQuoted(t *testing.T) {
	oracle.NewFake(t)
	db, err := oracle.Open(t.Context(), engine.Address{URL: oracle.FakeURL})
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close() //nolint:errcheck // the fake reports a session that stays open
	const text = `pwned' pwned" pwned\' q'[pwned`
	d, name := db.Dialect(), schema.Name{Schema: text, Table: text}
	table := &schema.Table{Name: name, Key: []string{text}, Comment: text, Indexes: []schema.Index{{Name: text, Columns: []string{text}, Unique: true}},
		ForeignKeys: []schema.ForeignKey{{Name: text, Columns: []string{text}, Parent: name, ParentColumns: []string{text}}}}
	for kind := schema.Bool; kind <= schema.Any; kind++ {
		for _, native := range []string{text, "VARCHAR2", "INTERVAL YEAR TO MONTH"} {
			table.Columns = []schema.Column{{Name: text, Comment: text, Default: &schema.Default{Value: text},
				Type: schema.Type{Kind: kind, Bits: 32, Labels: []string{text}, Native: schema.Native{Engine: "oracle", Name: native, Charset: text}}}}
			changed := table.Columns[0]
			changed.Type, changed.Comment = d.Stored(table, &changed), text+text
			creation, altering := sqlgen.Create(d, table), d.Alter(&sqlgen.Alteration{Table: table, Columns: []schema.Column{changed}, AddKey: table.Key, Comment: new(text)})
			sql := strings.Join(slices.Concat([]string{creation.Table, sqlgen.Rename{Table: name, Column: text, To: text}.SQL(d)}, creation.Merged, altering.Statements), "\n")
			if bare := regexp.MustCompile(`'[^']*'|"[^"]*"`).ReplaceAllString(sql, ""); strings.Contains(bare, "pwned") {
				t.Fatalf("text stands outside quotes in:\n%s", sql)
			}
		}
	}
}
