package mysql

import (
	"fmt"
	"strings"
	"testing"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/sqlgen"
)

// insertAll copies the table a into b as it is done where the server has LOAD DATA LOCAL switched off.
func insertAll(t *testing.T, db *testdb.DB) error {
	t.Helper()
	connect := func() *conn {
		c, err := Open(t.Context(), engine.Address{URL: db.URL})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = c.Close() })
		return c.(*conn)
	}
	reader, writer := connect(), connect()
	writer.loadsData = false
	catalog, err := reader.Catalog(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	a, b := catalog.Tables[0], catalog.Tables[1]
	return writer.Load(t.Context(), b, b.Columns, reader.Read(t.Context(), sqlgen.Query{From: "a"}.With(reader.dialect, "a", a.Columns)))
}

func TestInsertsKeepValuesAndStayWithinTheParameterLimit(t *testing.T) {
	db, wide := testdb.MariaDB.New(t), ""
	for i := range 100 {
		wide += fmt.Sprintf(", c%d int DEFAULT %[1]d", i)
	}
	db.Exec(`CREATE TABLE a (id int PRIMARY KEY, u bigint unsigned, f float, n decimal(38,10), d date, at datetime(6), span time, y year, bits bit(64),
  e enum('2', '1'), gbk varchar(9) CHARACTER SET gbk, body text, scan blob` + wide + `); CREATE TABLE b LIKE a;
INSERT INTO a (id, u, f, n, d, at, span, y, bits, e, gbk, body, scan) VALUES
  (-1, 18446744073709551615, 1.2345678, 9999999999999999999999999999.9999999999, '2020-00-15', '2024-03-10 02:30:00.000001', '-838:59:59', 0, 18446744073709551615, '1', '乗', '\N😀', x'00ff'),
  (0, 0, 0, 0, '0000-00-00', '0001-01-01', '00:00:00', 2155, 48, '2', '', '', x'');
INSERT INTO a (id) WITH RECURSIVE n (id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM n WHERE id < 900) SELECT id FROM n`)
	if err := insertAll(t, db); err != nil {
		t.Fatal(err)
	}
	db.Want("b", db.Rows("a")...)
}

func TestInsertsRefuseWhatTheServerOnlyNotes(t *testing.T) {
	db := testdb.MariaDB.New(t)
	db.Exec("CREATE TABLE a (n decimal(9,3)); CREATE TABLE b (n decimal(9,2)); INSERT INTO a VALUES (1), (1.005)")
	err := insertAll(t, db)
	if fault := engine.AsRejection(err); fault == nil || fault.Args["row"] != "2" || !strings.Contains(fault.Local, "truncated") {
		t.Fatalf("got %v, want the second row refused", err)
	}
}
