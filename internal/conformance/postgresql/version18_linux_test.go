package postgresql

import (
	"testing"

	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/internal/testsite"
)

func TestPostgres18(t *testing.T) {
	t.Parallel()
	server := startPostgres(t, "postgres-18")
	newServerFixture := func(t *testing.T) *fixture {
		return newFixture(t, testdb.NewPostgres(t, server), testdb.NewPostgres(t, server))
	}
	t.Run("rows follow the expression of a virtual column", func(t *testing.T) {
		f := newServerFixture(t)
		f.hq.Configure(buildFeed("item", "timestamp = 'changed'"))
		f.sendChanges(`CREATE TABLE item (id int PRIMARY KEY, changed date, total int GENERATED ALWAYS AS (id * 2) VIRTUAL);
INSERT INTO item VALUES (1, '2020-01-01'), (2, '2021-01-01')`)
		f.requireNoChanges()
		f.sendChanges("ALTER TABLE item ALTER total SET EXPRESSION AS (id * 3)")
		f.target.WantQuery("SELECT id, total FROM item", "1|3", "2|6")
	})
	t.Run("transaction_timeout ends no run", func(t *testing.T) {
		f := newServerFixture(t)
		f.source.Exec("CREATE TABLE item (id int PRIMARY KEY); INSERT INTO item VALUES (1)")
		f.hq.Configure(buildFeed("item", `where = "pg_sleep(0.6)::text = ''"`))
		f.east.Configure(testsite.Accept + "after_merge = 'SELECT pg_sleep(0.6)'")
		setDefaults(t, f.source, "transaction_timeout = '500ms'")
		setDefaults(t, f.target, "transaction_timeout = '500ms'")
		f.sendChanges()
		f.target.Want("item", "1")
	})
	t.Run("more large objects than the server has locks", func(t *testing.T) {
		f := newServerFixture(t)
		f.target.Exec("CREATE TABLE doc (id int PRIMARY KEY, body oid); GRANT SELECT ON doc TO PUBLIC")
		f.sendChanges("CREATE TABLE doc AS SELECT id, lo_from_bytea(0, int4send(id)) AS body FROM generate_series(1, 8000) id",
			"ALTER TABLE doc ADD PRIMARY KEY (id)")
		f.target.WantQuery("SELECT count(*) FROM pg_largeobject_metadata, aclexplode(lomacl) WHERE grantee = 0", "8000")
		f.sendChanges("UPDATE doc SET body = NULL WHERE id > 1")
		f.requireEqualRows(readDocuments)
		f.requireObjectCount(1)
	})
}
