package scripts

import (
	"testing"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/engine/mysql"
	"github.com/synch4go/synch/engine/postgres"
	"github.com/synch4go/synch/engine/sqlite"
	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/internal/testkit"
	"github.com/synch4go/synch/internal/testsite"
	"github.com/synch4go/synch/report"
)

// within calls work in a transaction, which is rolled back unless work commits it.
func within(t *testing.T, db *testdb.DB, work func(engine.Conn)) {
	t.Helper()
	open := map[string]engine.Open{"postgres": postgres.Open, "mariadb": mysql.Open, "mysql": mysql.Open, "sqlite": sqlite.Open}[db.Engine.Name]
	conn, err := open(t.Context(), engine.Address{URL: db.URL})
	testkit.Must(t, err)
	defer func() { testkit.Must(t, conn.Close()) }()
	testkit.Must(t, conn.Begin(t.Context()))
	work(conn)
}

func TestRunScriptStaysInTheTransaction(t *testing.T) {
	t.Parallel()
	testdb.Each(t, func(t *testing.T, e *testdb.Engine) {
		db := e.New(t)
		db.Exec("CREATE TABLE item (id int PRIMARY KEY, name text)")
		const script = "-- it's; a comment\nINSERT INTO item VALUES (1, 'a;''b'); /* COMMIT; */\nSELECT * FROM item;\nINSERT INTO item VALUES (2, '$$');\n-- the end"
		db.Unchanged(func() {
			within(t, db, func(conn engine.Conn) { testkit.Must(t, engine.RunScript(t.Context(), conn, script)) })
			for _, ending := range []string{"COMMIT", "commit; BEGIN", "ROLLBACK"} {
				within(t, db, func(conn engine.Conn) {
					testsite.WantFault(t, engine.RunScript(t.Context(), conn, script+"\n"+ending), report.Refused, report.EndsTransaction)
				})
			}
		})
		within(t, db, func(conn engine.Conn) {
			testkit.Must(t, engine.RunScript(t.Context(), conn, script))
			testkit.Must(t, conn.Commit(t.Context()))
		})
		db.Want("item", "1|a;'b", "2|$$")
	})
}

func TestRunScriptNoticesCommitsOnMariaDB(t *testing.T) {
	t.Parallel()
	db := testdb.MariaDB.New(t)
	db.Exec("CREATE PROCEDURE quiet() SELECT 1", "CREATE PROCEDURE committing() COMMIT")
	within(t, db, func(conn engine.Conn) {
		testkit.Must(t, engine.RunScript(t.Context(), conn, "CALL quiet(); CREATE TEMPORARY TABLE work (id int)"))
		for _, script := range []string{"CREATE TABLE item (id int)", "/*!50001 DROP TABLE work */", "CALL committing()"} {
			testsite.WantFault(t, engine.RunScript(t.Context(), conn, script), report.Refused, report.EndsTransaction)
		}
	})
	if tables := db.Tables(); len(tables) > 0 {
		t.Errorf("the DDL ran and made %v", tables)
	}
}
