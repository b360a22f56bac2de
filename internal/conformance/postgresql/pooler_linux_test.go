package postgresql

import (
	"database/sql"
	"strings"
	"testing"

	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/internal/testkit"
	"github.com/synch4go/synch/internal/testsite"
	"github.com/synch4go/synch/report"
)

const createItems = `CREATE TABLE item (id serial PRIMARY KEY, span interval, body oid);
INSERT INTO item (span, body) SELECT '-1 day 2 hours', lo_from_bytea(0, 'a') FROM generate_series(1, 10)`

// newPooledFixture also returns another client of each pooler.
func newPooledFixture(t *testing.T, settings string) (f *fixture, clients []*sql.DB) {
	t.Helper()
	t.Parallel()
	f = &fixture{T: t, source: testdb.Postgres.New(t), target: testdb.Postgres.New(t)}
	urls := []string{startPgBouncer(t, f.source, settings), startPgBouncer(t, f.target, settings)}
	f.hq, f.east = testsite.Pair(t, urls[0], urls[1])
	for _, address := range urls {
		client, err := sql.Open("pgx", address+"&default_query_exec_mode=exec&application_name=other")
		testkit.Must(t, err)
		t.Cleanup(func() { _ = client.Close() })
		clients = append(clients, client)
	}
	return f, clients
}

func TestRowSecurityHidesNoRowBehindPooler(t *testing.T) {
	// Each transaction finds a session that has none of the earlier ones' settings.
	f, _ := newPooledFixture(t, "server_reset_query = DISCARD ALL\nserver_reset_query_always = 1")
	f.sendChanges(createItems)
	f.source.Exec("ALTER TABLE item ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY; CREATE POLICY hide ON item USING (id > 2)")
	f.requireExportRefused(report.RowSecurity, "item")
	f.source.Exec("ALTER TABLE item NO FORCE ROW LEVEL SECURITY")
	f.requireNoChanges()
}

func TestPooledSessionIsNeitherTrustedNorChanged(t *testing.T) {
	f, clients := newPooledFixture(t, "")
	const readState = `SELECT concat_ws(' ', pg_backend_pid(), (SELECT string_agg(name || '=' || setting, ' ' ORDER BY name) FROM pg_settings WHERE name !~ '^plpgsql'),
  (SELECT count(*) FROM pg_prepared_statements), (SELECT count(*) FROM pg_class WHERE relnamespace = pg_my_temp_schema()),
  (SELECT count(*) FROM pg_locks WHERE pid = pg_backend_pid() AND locktype = 'advisory'))`
	requireSameState := func(work func()) {
		t.Helper()
		states := make([]string, len(clients))
		for i, client := range clients {
			testkit.Must(t, client.QueryRow(readState).Scan(&states[i]))
		}
		work()
		for i, client := range clients {
			var state string
			testkit.Must(t, client.QueryRow(readState).Scan(&state))
			testkit.Equal(t, "change of the server session", testdb.Diff(strings.Fields(states[i]), strings.Fields(state)), "")
		}
	}
	f.east.Configure(testsite.Accept + "after_merge = 'SET work_mem = 12345'")
	requireSameState(func() { f.sendChanges(createItems) })

	f.east.Configure(testsite.Accept)
	for _, client := range clients {
		_, err := client.Exec("SET search_path = information_schema; SET intervalstyle = iso_8601; SET default_transaction_read_only = on")
		testkit.Must(t, err)
	}
	requireSameState(func() {
		file := f.sendChanges("UPDATE item SET span = '1 mon' WHERE id = 1; DELETE FROM item WHERE id = 2")
		testkit.Equal(t, "rows in the bundle", file.Tables[0].Rows, 1)
	})
	f.requireEqualRows("SELECT id, span::text, lo_get(body) FROM item")
	f.requireAudit(report.Matches)
}
