package exact

import (
	"testing"

	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/internal/testsite"
	"github.com/synch4go/synch/report"
)

// testNegativeZero sends a double between servers that declare it alike.
func testNegativeZero(t *testing.T) {
	p := newPair(t, testdb.MySQL, testdb.MariaDB)
	p.source.Exec("CREATE TABLE item (id int PRIMARY KEY, v double); INSERT INTO item VALUES (1, 0), (2, -0e0)")
	paths := p.requireRefusal("value.round", "item.v", "id=2")
	p.east.Configure(testsite.Accept + "[accept.hq.table.item]\nround = ['v']")
	p.east.MustImport(paths...)
	p.target.Want("item", "1|0", "2|0")
}

func testLargeJSON(t *testing.T) {
	for member, code := range map[string]report.Code{`"a": 2`: "value.type", `"b": 0.12345678901234567890123`: "value.round"} {
		p := newPair(t, testdb.Postgres, testdb.MySQL)
		p.target.Exec("CREATE TABLE item (id int PRIMARY KEY, v json)")
		p.source.Exec(`CREATE TABLE item (id int PRIMARY KEY, v json);
INSERT INTO item VALUES (1, ('{"a": "' || repeat('x', 5000000) || '", ` + member + `}')::json)`)
		p.requireRefusal(code, "item.v", "id=1")
	}
}
