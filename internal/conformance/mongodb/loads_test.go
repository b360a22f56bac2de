package mongodb

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/internal/testkit"
	"github.com/synch4go/synch/internal/testsite"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/site"
)

// shop is a site whose source s reads the collection c.
type shop struct {
	*testsite.Site
	t     *testing.T
	mongo *testdb.Mongo
	db    *testdb.DB
}

func section(mongo *testdb.Mongo) string {
	return fmt.Sprintf("[sources.s]\nkind = 'mongo'\nurl = '%s'\ncollection = 'c'\n", mongo.URL)
}

func eachShop(t *testing.T, tables, settings string, test func(t *testing.T, s *shop)) {
	testdb.EachAtOnce(t, func(t *testing.T, e *testdb.Engine) {
		s := &shop{t: t, mongo: testdb.NewMongo(t), db: e.New(t)}
		s.db.Exec(tables)
		s.Site = testsite.New(t, "hq", s.db.URL)
		s.Configure(section(s.mongo) + settings)
		test(t, s)
	})
}

func (s *shop) try() (*report.Run, error) {
	return s.Load(s.t.Context(), site.LoadOptions{Source: "s"})
}

func (s *shop) load() report.File {
	s.t.Helper()
	run, err := s.try()
	testkit.Must(s.t, err)
	return run.Files[0]
}

// wantCounts takes, for each table that changed, its name and the rows inserted, updated and deleted.
func wantCounts(t *testing.T, file report.File, want ...string) {
	t.Helper()
	var got []string
	for _, table := range file.Tables {
		if table.Inserted+table.Updated+table.Deleted > 0 {
			got = append(got, fmt.Sprintf("%s +%d ~%d -%d", table.Name, table.Inserted, table.Updated, table.Deleted))
		}
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Fatalf("the counts are %q, want %q", got, want)
	}
}

func wantQuery(t *testing.T, db *testdb.DB, query string, want ...string) {
	t.Helper()
	if got := db.Query(query); !slices.Equal(got, want) {
		t.Fatalf("%s\ngives %q, want %q", query, got, want)
	}
}

func fillWithLateFields(mongo *testdb.Mongo) {
	mongo.Fill("c", 20_000, func(n int) any { return bson.M{"_id": n} })
	mongo.Put("c", `{"_id":20001,"late":"kept","stray":1}`)
}

func TestLateField(t *testing.T) {
	eachShop(t, "CREATE TABLE item (id int PRIMARY KEY, late varchar(9))", "into = 'item'", func(t *testing.T, s *shop) {
		fillWithLateFields(s.mongo)
		file := s.load()
		wantCounts(t, file, "item +20001 ~0 -0")
		wantQuery(t, s.db, "SELECT id, late FROM item WHERE late IS NOT NULL", "20001|kept")
		if len(file.Notes) != 1 || file.Notes[0].Code != report.FieldsUnmatched || !strings.Contains(file.Notes[0].Error(), "stray") {
			t.Fatalf("the notes are %v", file.Notes)
		}
	})
}

func TestValues(t *testing.T) {
	const table = "CREATE TABLE item (id char(24) PRIMARY KEY, big bigint, code varchar(9), price decimal(12,2), wide varchar(40), ratio double precision, day date, token char(36), more text)"
	eachShop(t, table, "into = 'item'\ntime_zone = 'Asia/Shanghai'\nfilter = '{\"big\": {\"$gt\": 9007199254740992}}'", func(t *testing.T, s *shop) {
		const more = `{"n":[9223372036854775807,{"$numberDecimal":"0.10"}],"at":{"$date":"2024-02-29T01:02:03.004Z"}}`
		s.mongo.Put("c", `{"_id":1,"big":9007199254740992}`, `{"_id":{"$oid":"65a1b2c3d4e5f60718293a4b"},"big":9007199254740993,"code":"00042","price":{"$numberDecimal":"19.90"},
			"wide":{"$numberDecimal":"1234567890123456789012345678.901234"},"ratio":0.30000000000000004,"day":{"$date":"1959-12-31T16:00:00Z"},
			"token":{"$uuid":"00112233-4455-6677-8899-aabbccddeeff"},"more":`+more+`}`)
		wantCounts(t, s.load(), "item +1 ~0 -0")
		wantQuery(t, s.db, "SELECT id, big, code, wide, token, more FROM item WHERE price = 19.9 AND ratio = 0.30000000000000004e0 AND day = '1960-01-01'",
			testdb.Render("65a1b2c3d4e5f60718293a4b", 9007199254740993, "00042", "1234567890123456789012345678.901234", "00112233-4455-6677-8899-aabbccddeeff", more))
		wantCounts(t, s.load())
	})
}

func TestMixedIDsAcrossAResume(t *testing.T) {
	eachShop(t, "CREATE TABLE item (id varchar(40) PRIMARY KEY, n int)", "into = 'item'\nbatch = 1", func(t *testing.T, s *shop) {
		ids := []string{`1`, `2.5`, `"a"`, `{"k":1}`, `{"$oid":"65a1b2c3d4e5f60718293a4b"}`, `true`, `{"$date":"2024-02-29T00:00:00Z"}`}
		for _, id := range ids {
			s.mongo.Put("c", `{"_id":`+id+`,"n":"no number"}`)
		}
		// Each run gets one document further, to the next that is bad.
		var file report.File
		for i, id := range ids {
			s.mongo.Put("c", fmt.Sprintf(`{"_id":%s,"n":%d}`, id, i))
			var committed []int64
			run, err := s.Load(t.Context(), site.LoadOptions{Source: "s", Committed: func(b report.Batch) { committed = append(committed, b.Total) }})
			if file = run.Files[0]; i == len(ids)-1 {
				testkit.Must(t, err)
			} else if !strings.Contains(fmt.Sprint(err), fmt.Sprintf("ecord %d:", i+2)) {
				t.Fatalf("after the _id %s: %v", id, err)
			}
			if !slices.Equal(committed, []int64{int64(i + 1)}) {
				t.Fatalf("run %d committed the records %v", i+1, committed)
			}
		}
		wantCounts(t, file, "item +7 ~0 -0")
		s.db.Want("item", "1|0", "2.5|1", "a|2", testdb.Render(`{"k":1}`, 3), "65a1b2c3d4e5f60718293a4b|4", "true|5", "2024-02-29T00:00:00Z|6")
	})
}

const (
	orderTables = `CREATE TABLE sale (id bigint PRIMARY KEY, customer varchar(40), address_city varchar(40));
		CREATE TABLE line (sale_id bigint, line_no int, sku varchar(20), qty int, city varchar(40), PRIMARY KEY (sale_id, line_no), FOREIGN KEY (sale_id) REFERENCES sale (id));
		CREATE TABLE tag (sale bigint, tag varchar(20), PRIMARY KEY (sale, tag))`
	orderSettings = `into = 'sale'
		[sources.s.table.line]
		from = 'lines'
		fields = { line_no = '#', city = '$.address.city' }
		[sources.s.table.tag]
		from = 'tags'
		parent = ['sale']
		key = ['sale', 'tag']
		fields = { tag = '.' }
		`
)

func putOrders(mongo *testdb.Mongo) {
	mongo.Put("c", `{"_id":1,"customer":"a","address":{"city":"Xian"},"lines":[{"sku":"x","qty":1}],"tags":["new"]}`,
		`{"_id":2,"customer":"b","lines":[{"sku":"x","qty":2},{"sku":"y","qty":3}],"tags":["new","big"]}`,
		`{"_id":3,"customer":"c","lines":[{"sku":"z","qty":4}],"tags":["old"]}`)
}

// changeOrders makes the arrays of the first grow, of the second shrink, and of the third vanish.
func changeOrders(mongo *testdb.Mongo) {
	mongo.Put("c", `{"_id":1,"customer":"a","address":{"city":"Wuxi"},"lines":[{"sku":"x","qty":1},{"sku":"w"}],"tags":["new","gift"]}`,
		`{"_id":2,"customer":"b","lines":[{"sku":"y","qty":3}],"tags":["big"]}`,
		`{"_id":3,"customer":"c","tags":null}`)
}

func TestChildRowsFollow(t *testing.T) {
	for name, batch := range map[string]string{"whole": "", "batches": "batch = 2\n"} {
		t.Run(name, func(t *testing.T) {
			eachShop(t, orderTables, batch+orderSettings, func(t *testing.T, s *shop) {
				putOrders(s.mongo)
				wantCounts(t, s.load(), "line +4 ~0 -0", "sale +3 ~0 -0", "tag +4 ~0 -0")
				s.db.Want("line", "1|1|x|1|Xian", "2|1|x|2|NULL", "2|2|y|3|NULL", "3|1|z|4|NULL")
				wantCounts(t, s.load())

				changeOrders(s.mongo)
				wantCounts(t, s.load(), "line +1 ~2 -2", "sale +0 ~1 -0", "tag +1 ~0 -2")
				s.db.Want("sale", "1|a|Wuxi", "2|b|NULL", "3|c|NULL")
				s.db.Want("line", "1|1|x|1|Wuxi", "1|2|w|NULL|Wuxi", "2|1|y|3|NULL")
				s.db.Want("tag", "1|new", "1|gift", "2|big")

				// No document has an array now, and one that has gone keeps its rows.
				s.mongo.Run(`{"delete":"c","deletes":[{"q":{"_id":2},"limit":1}]}`)
				s.mongo.Put("c", `{"_id":1,"customer":"a","lines":[]}`)
				wantCounts(t, s.load(), "line +0 ~0 -2", "sale +0 ~1 -0", "tag +0 ~0 -2")
				s.db.Want("line", "2|1|y|3|NULL")
				s.db.Want("tag", "2|big")
			})
		})
	}
}

func TestReplace(t *testing.T) {
	eachShop(t, orderTables, "replace = true\n"+orderSettings, func(t *testing.T, s *shop) {
		putOrders(s.mongo)
		s.load()
		s.mongo.Run(`{"delete":"c","deletes":[{"q":{"_id":2},"limit":1}]}`)
		wantCounts(t, s.load(), "line +0 ~0 -2", "sale +0 ~0 -1", "tag +0 ~0 -2")
		s.db.Want("sale", "1|a|Xian", "3|c|NULL")
		s.db.Want("line", "1|1|x|1|Xian", "3|1|z|4|NULL")
		s.db.Want("tag", "1|new", "3|old")

		s.mongo.Run(`{"drop":"c"}`)
		s.db.Unchanged(func() {
			_, err := s.try()
			testsite.WantFault(t, err, report.Usage, report.NoCollection)
		})
	})
}

func TestFeed(t *testing.T) {
	testdb.EachAtOnce(t, func(t *testing.T, e *testdb.Engine) {
		mongo, db := testdb.NewMongo(t), e.New(t)
		hq, east := testsite.Pair(t, testdb.SQLite.New(t).URL, db.URL)
		hq.Configure("[feeds.main]\nto = ['east']\nsources = ['s']\n" + section(mongo) + orderSettings)
		putOrders(mongo)
		wantCounts(t, testsite.Send(hq, east), "line +4 ~0 -0", "sale +3 ~0 -0", "tag +4 ~0 -0")
		if paths := hq.MustExport(site.ExportOptions{}); len(paths) > 0 {
			t.Fatalf("with no change it wrote %v", paths)
		}

		changeOrders(mongo)
		file := testsite.Send(hq, east)
		wantCounts(t, file, "line +1 ~2 -2", "sale +0 ~1 -0", "tag +1 ~0 -2")
		if slices.ContainsFunc(file.Tables, func(table report.Table) bool { return table.Unchanged > 0 }) {
			t.Fatalf("rows that had not changed were sent: %+v", file.Tables)
		}
		wantQuery(t, db, "SELECT sale_id, line_no, sku, qty, city FROM line ORDER BY 1, 2", "1|1|x|1|Wuxi", "1|2|w|NULL|Wuxi", "2|1|y|3|NULL")

		mongo.Run(`{"delete":"c","deletes":[{"q":{"_id":2},"limit":1}]}`)
		wantCounts(t, testsite.Send(hq, east), "line +0 ~0 -1", "sale +0 ~0 -1", "tag +0 ~0 -1")
		wantQuery(t, db, "SELECT _id, customer, address_city FROM sale ORDER BY 1", "1|a|Wuxi", "3|c|NULL")
		db.Want("tag", "1|new", "1|gift")
	})
}

func TestLateFieldInAFeed(t *testing.T) {
	t.Parallel()
	mongo, db := testdb.NewMongo(t), testdb.SQLite.New(t)
	hq, east := testsite.Pair(t, testdb.SQLite.New(t).URL, db.URL)
	hq.Configure("[feeds.main]\nto = ['east']\nsources = ['s']\n" + section(mongo) + "into = 'item'")
	fillWithLateFields(mongo)
	wantCounts(t, testsite.Send(hq, east), "item +20001 ~0 -0")
	wantQuery(t, db, "SELECT _id, late, stray FROM item WHERE late IS NOT NULL", "20001|kept|1")
}
