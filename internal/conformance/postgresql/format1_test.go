package postgresql

import (
	"context"
	"testing"

	"github.com/synch4go/synch/callback"
	"github.com/synch4go/synch/resolver"
	"github.com/synch4go/synch/schema"
)

// resolveAsFormat1 gives money and oid columns the type that they had in format 1.
func resolveAsFormat1(_ context.Context, run *callback.Export, catalog *schema.Catalog) ([]resolver.Spec, error) {
	for _, t := range catalog.Tables {
		for i := range t.Columns {
			if c := &t.Columns[i]; c.Type.Native.Name == "money" || c.Type.Native.Name == "oid" {
				c.Type = schema.Type{Kind: schema.Other, Native: c.Type.Native}
			}
		}
	}
	return resolver.Export(run.Feed, run.Rules, catalog)
}

func TestMoneyAndOIDOfFormat1AreAppliedAndUpgraded(t *testing.T) {
	f := newPostgresFixture(t)
	var hooks callback.Registry
	hooks.Resolve.Register(resolveAsFormat1)
	f.hq.Hook(&hooks)
	f.sendChanges(`CREATE TABLE doc (id int PRIMARY KEY, price money, body oid);
INSERT INTO doc VALUES (1, '-1234.5', 4000000000), (2, '0.01', NULL)`)
	f.target.Want("doc", f.source.Rows("doc")...)

	f.hq.Hook(nil)
	f.sendChanges("SELECT lo_from_bytea(4000000000, 'contract')")
	f.requireEqualRows("SELECT id, price::text, lo_get(body) FROM doc")
}
