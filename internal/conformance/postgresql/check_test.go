package postgresql

import (
	"slices"
	"strings"
	"testing"

	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/internal/testkit"
	"github.com/synch4go/synch/internal/testsite"
	"github.com/synch4go/synch/site"
)

func TestCheckNamesAnInaccessibleSchema(t *testing.T) {
	t.Parallel()
	source, target := testdb.SQLite.New(t), testdb.Postgres.New(t)
	source.Exec("CREATE TABLE item (id integer PRIMARY KEY); INSERT INTO item VALUES (1)")
	_, err := target.Admin.Exec("CREATE SCHEMA audit; CREATE TABLE audit.entry (id serial PRIMARY KEY)")
	testkit.Must(t, err)
	hq, east := testsite.Pair(t, source.URL, target.URL)
	findings, err := east.Check(t.Context())
	testkit.Must(t, err)
	isNamed := slices.ContainsFunc(findings, func(f site.Finding) bool { return strings.HasSuffix(f.Detail, "schemas without access: audit") })
	testkit.Equal(t, "whether a finding names the schema", isNamed, true)
	testsite.Send(hq, east)
	target.Want("item", "1")

	east.Configure("[accept.hq]\ntables = ['*', 'audit.*']")
	_, err = east.Check(t.Context())
	testkit.Equal(t, "whether check fails for a schema that is named", err != nil, true)
}
