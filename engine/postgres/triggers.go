package postgres

import (
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

const (
	// tableAndPartitions lists the oids of table $1 and of its partitions.
	tableAndPartitions = `(SELECT $1::text::regclass::oid UNION SELECT relid::oid FROM pg_partition_tree($1::text::regclass))`
	// enabledUserTrigger includes a partition's copy of its parent's trigger, which counts as internal before version 15.
	enabledUserTrigger = `(NOT tgisinternal OR tgconstraint = 0) AND tgenabled IN ('O', 'A')`
	enabledWriteRule   = `ev_type <> '1' AND ev_enabled IN ('O', 'A')`
)

// The bits of pg_trigger.tgtype.
const (
	rowTrigger = 1 << iota
	beforeTrigger
	insertTrigger
	deleteTrigger
	updateTrigger
)

// forEachRow scans each row of a query into the destinations, and calls visit.
func (c *conn) forEachRow(ctx context.Context, sql string, args, destinations []any, visit func()) error {
	return translate(c.runInTransaction(ctx, readMode, func() error {
		rows, _ := c.pg.Query(ctx, sql, args...) // ForEachRow returns the error
		_, err := pgx.ForEachRow(rows, destinations, func() error {
			visit()
			return nil
		})
		return err
	}))
}

// findRoot returns the name of the table whose partition this is, or else the name itself.
func (c *conn) findRoot(catalog *schema.Catalog, name schema.Name) schema.Name {
	if name.Schema == c.dialect.home {
		name.Schema = ""
	}
	if t := catalog.Find(name); t != nil && t.PartitionOf != nil {
		return *t.PartitionOf
	}
	return name
}

// ListTriggers knows no targets, because a function can build any statement. The write monitor finds them.
func (c *conn) ListTriggers(ctx context.Context, catalog *schema.Catalog) (map[schema.Name][]engine.Trigger, error) {
	triggers := map[schema.Name][]engine.Trigger{}
	var table schema.Name
	trigger := engine.Trigger{HasUnknownTargets: true}
	sql := fmt.Sprintf(`SELECT n.nspname, c.relname, g.name, g.on_update, g.on_delete, g.is_insert_rule
FROM (SELECT tgrelid, tgname, tgtype & %d <> 0, tgtype & %d <> 0, false FROM pg_trigger WHERE %s
  UNION ALL SELECT ev_class, rulename, ev_type = '2', ev_type = '4', ev_type = '3' FROM pg_rewrite WHERE %s)
  g (relation, name, on_update, on_delete, is_insert_rule)
  JOIN pg_class c ON c.oid = g.relation JOIN pg_namespace n ON n.oid = c.relnamespace ORDER BY g.name`,
		updateTrigger, deleteTrigger, enabledUserTrigger, enabledWriteRule)
	destinations := []any{&table.Schema, &table.Table, &trigger.Name, &trigger.OnUpdate, &trigger.OnDelete, &trigger.IsInsertRule}
	err := c.forEachRow(ctx, sql, nil, destinations, func() {
		if table.Schema == c.dialect.home {
			table.Schema = ""
		}
		triggers[table] = append(triggers[table], trigger)
		if root := c.findRoot(catalog, table); root != table {
			triggers[root] = append(triggers[root], trigger)
		}
	})
	return triggers, err
}

// GetTriggerPrivileges denies a guard to a table that a rule names: a rule's statements run outside any trigger.
func (c *conn) GetTriggerPrivileges(ctx context.Context, t *schema.Table) (engine.TriggerPrivileges, error) {
	var isOwner, isNamedByRule bool
	err := c.pg.QueryRow(ctx, `SELECT bool_and(pg_has_role(relowner, 'USAGE')),
  EXISTS (SELECT FROM pg_depend JOIN pg_rewrite r ON r.oid = objid WHERE classid = 'pg_rewrite'::regclass
    AND refclassid = 'pg_class'::regclass AND refobjid IN `+tableAndPartitions+` AND `+enabledWriteRule+`)
FROM pg_class WHERE oid IN `+tableAndPartitions, c.dialect.Table(t.Name)).Scan(&isOwner, &isNamedByRule)
	return engine.TriggerPrivileges{CanSuppress: isOwner, CanGuard: isOwner && !isNamedByRule}, translate(err)
}

// SuppressTriggers names each trigger, so that foreign keys stay enforced and a disabled trigger stays disabled.
func (c *conn) SuppressTriggers(ctx context.Context, t *schema.Table, scope engine.TriggerScope) ([]string, error) {
	events := 0
	if scope&engine.BeforeWriteTriggers != 0 {
		events |= insertTrigger | updateTrigger
	}
	if scope&engine.BeforeDeleteTriggers != 0 {
		events |= deleteTrigger
	}
	sql := fmt.Sprintf(`SELECT format('ALTER TABLE ONLY %%s', relation::regclass), kind || quote_ident(name), mode = 'A'
FROM (SELECT tgrelid, 'TRIGGER ', tgname, tgenabled FROM pg_trigger WHERE %[1]s AND (%[2]t OR tgtype & %[3]d = %[3]d AND tgtype & %[4]d <> 0)
  UNION ALL SELECT ev_class, 'RULE ', rulename, ev_enabled FROM pg_rewrite WHERE %[5]s AND %[2]t) g (relation, kind, name, mode)
WHERE relation IN `+tableAndPartitions,
		enabledUserTrigger, scope&engine.AllTriggers != 0, rowTrigger|beforeTrigger, events, enabledWriteRule)
	var alter, object string
	var firesAlways bool
	var disable, enable []string
	err := c.forEachRow(ctx, sql, []any{c.dialect.Table(t.Name)}, []any{&alter, &object, &firesAlways}, func() {
		disable = append(disable, alter+" DISABLE "+object)
		if firesAlways {
			object = "ALWAYS " + object
		}
		enable = append(enable, alter+" ENABLE "+object)
	})
	if err != nil || disable == nil {
		return nil, err
	}
	_, err = c.Exec(ctx, afterDeferred(strings.Join(disable, "; ")))
	return []string{afterDeferred(strings.Join(enable, "; "))}, err
}

func (c *conn) LockForWriting(ctx context.Context, t *schema.Table) error {
	return engine.ExecAll(ctx, c, "LOCK "+sqlgen.Own(c.dialect, t)+" IN SHARE ROW EXCLUSIVE MODE")
}

// FireDeferredTriggers includes those that are initially immediate, because another trigger may have deferred them.
// Only ALL reaches one in a schema that the user cannot name.
func (c *conn) FireDeferredTriggers(ctx context.Context) error {
	var names string
	err := c.pg.QueryRow(ctx, `SELECT coalesce(CASE WHEN bool_and(has_schema_privilege(connamespace, 'USAGE'))
  THEN string_agg(DISTINCT format('%s.%I', connamespace::regnamespace, conname), ', ') WHEN count(*) > 0 THEN 'ALL' END, '')
FROM pg_constraint WHERE contype = 't' AND condeferrable`).Scan(&names)
	if err != nil || names == "" {
		return translate(err)
	}
	return engine.ExecAll(ctx, c, "SET CONSTRAINTS "+names+" IMMEDIATE", deferAgain)
}
