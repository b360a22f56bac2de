package postgres

import (
	"context"
	"slices"

	"github.com/synch4go/synch/schema"
)

func (c *conn) Views(ctx context.Context, wanted func(schema.Name) bool) (views []schema.View, err error) {
	r := &catalogReader{conn: c}
	var oid uint32
	var oids []uint32
	var name schema.Name
	// Reading a definition locks its tables, so only those that are wanted are read.
	err = r.each(ctx, `SELECT c.oid, n.nspname, c.relname FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE c.relkind = 'v' AND `+userSchemas+` AND c.oid NOT IN (SELECT objid FROM pg_depend WHERE classid = 'pg_class'::regclass AND deptype = 'e')
ORDER BY 2, 3`, func() {
		if name := r.name(name.Schema, name.Table); wanted(name) {
			views, oids = append(views, schema.View{Name: name}), append(oids, oid)
		}
	}, &oid, &name.Schema, &name.Table)
	for i := 0; i < len(views) && err == nil; i++ {
		err = c.queryRow(ctx, defineView, []any{oids[i]}, &views[i].SQL, &views[i].Attached)
	}
	return views, translate(err)
}

// The REVOKE takes back what default privileges give to a new view.
const defineView = `SELECT concat('CREATE OR REPLACE VIEW ', c.oid::regclass, ' WITH (' || array_to_string(c.reloptions, ', ') || ')', E' AS\n', rtrim(pg_get_viewdef(c.oid), ';')),
  ARRAY(SELECT DISTINCT format('REVOKE ALL ON %s FROM %s', c.oid::regclass, coalesce(nullif(a.grantee, 0)::regrole::text, 'PUBLIC'))
    FROM pg_default_acl d, aclexplode(d.defaclacl) a WHERE d.defaclobjtype = 'r' AND a.grantee <> c.relowner)
  || ARRAY(SELECT format('GRANT %s %s ON %s TO %s %s', a.privilege_type, l.columns, c.oid::regclass, coalesce(nullif(a.grantee, 0)::regrole::text, 'PUBLIC'),
      CASE WHEN a.is_grantable THEN 'WITH GRANT OPTION' END)
    FROM (SELECT c.relacl, '' UNION ALL SELECT attacl, format('(%I)', attname) FROM pg_attribute WHERE attrelid = c.oid) l (acl, columns), aclexplode(l.acl) a)
  || ARRAY(SELECT pg_get_triggerdef(oid) FROM pg_trigger WHERE tgrelid = c.oid)
FROM pg_class c WHERE c.oid = $1`

func (c *conn) Partitionings(ctx context.Context) (map[schema.Name]schema.Partitioning, error) {
	r, all := &catalogReader{conn: c}, map[schema.Name]schema.Partitioning{}
	var root, table, parent schema.Name
	var bound string
	err := r.each(ctx, `WITH RECURSIVE tree (root, oid, parent, level) AS (
  SELECT oid, oid, oid, 0 FROM pg_class WHERE relkind = 'p' AND NOT relispartition
  UNION ALL SELECT t.root, i.inhrelid, t.oid, t.level + 1 FROM tree t JOIN pg_inherits i ON i.inhparent = t.oid),
named AS (SELECT c.oid, n.nspname, c.relname, c.relkind, c.relpartbound FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace)
SELECT r.nspname, r.relname, c.nspname, c.relname, p.nspname, p.relname,
  concat_ws(' ', pg_get_expr(c.relpartbound, 0), CASE WHEN c.relkind = 'p' THEN 'PARTITION BY ' || pg_get_partkeydef(c.oid) END)
FROM tree t JOIN named r ON r.oid = t.root JOIN named c ON c.oid = t.oid JOIN named p ON p.oid = t.parent ORDER BY t.level, 3, 4`, func() {
		name := r.name(root.Schema, root.Table)
		p, partition := all[name], schema.Partition{Name: r.name(table.Schema, table.Table), Bound: bound}
		if parent != root {
			partition.Parent = r.name(parent.Schema, parent.Table)
		}
		if table == root {
			p.Clause = bound
		} else {
			p.Partitions = append(p.Partitions, partition)
		}
		all[name] = p
	}, &root.Schema, &root.Table, &table.Schema, &table.Table, &parent.Schema, &parent.Table, &bound)
	return all, translate(err)
}

// Repartition only adds partitions: a table's partition key cannot be set or changed.
func (c *conn) Repartition(table schema.Name, has, wanted schema.Partitioning) (statements []string, possible bool) {
	for _, p := range wanted.Partitions {
		if p.Parent == (schema.Name{}) {
			p.Parent = table
		}
		if !slices.ContainsFunc(has.Partitions, func(other schema.Partition) bool { return other.Name == p.Name }) {
			statements = append(statements, "CREATE TABLE "+c.dialect.Table(p.Name)+" PARTITION OF "+c.dialect.Table(p.Parent)+" "+p.Bound)
		}
	}
	return statements, has.Clause == wanted.Clause
}
