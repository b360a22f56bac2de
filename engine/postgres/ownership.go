package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

// The table [schema.LargeObjects] lists the large objects that imports have created, and no other is ever unlinked.
// A transaction marks those that its tables no longer refer to as released. They are unlinked after the commit and
// in batches, because each unlink holds a lock and the server has only a few thousand.

// objectBatchSize is how many large objects one transaction locks.
const objectBatchSize = 500

// objectTracker is what the open transaction has done with large objects.
type objectTracker struct {
	// columns has the large-object columns of the tables that the transaction may write.
	columns []objectColumn
	// created has the new objects, and referenced the earlier imports' objects that columns referred to before any write.
	created, referenced []int64
}

type objectColumn struct {
	table schema.Name
	name  string
}

func (c *conn) getRegistryName() string { return c.dialect.Table(schema.LargeObjects) }

func (c *conn) hasRegistry(ctx context.Context) (exists bool, err error) {
	err = c.queryRow(ctx, "SELECT to_regclass($1::text) IS NOT NULL", []any{c.getRegistryName()}, &exists)
	return exists, err
}

// buildRefersTo is true if a row has the value of expr in the column.
func (c *conn) buildRefersTo(column objectColumn, expr string) string {
	return fmt.Sprintf("EXISTS (SELECT FROM %s t WHERE t.%s = %s::oid)", c.dialect.Table(column.table), c.dialect.Quote(column.name), expr)
}

// trackObjects must be called before the rows of t are written.
func (c *conn) trackObjects(ctx context.Context, t *schema.Table) error {
	for _, candidate := range t.Columns {
		column := objectColumn{t.Name, candidate.Name}
		if !holdsLargeObjects(candidate) || t.Name.Schema == temporarySchema || slices.Contains(c.objects.columns, column) {
			continue
		}
		c.objects.columns = append(c.objects.columns, column)
		exists, err := c.hasRegistry(ctx)
		var ids []int64
		if exists {
			err = c.queryRow(ctx, "SELECT ARRAY(SELECT id FROM "+c.getRegistryName()+" r WHERE "+c.buildRefersTo(column, "r.id")+")", nil, &ids)
		}
		if err != nil {
			return err
		}
		c.objects.referenced = append(c.objects.referenced, ids...)
	}
	return nil
}

// findUnreferenced returns the ids that none of the columns holds.
func (c *conn) findUnreferenced(ctx context.Context, ids []int64, columns []objectColumn) ([]int64, error) {
	for i := 0; i < len(columns) && len(ids) > 0; i++ {
		sql := "SELECT ARRAY(SELECT r.id FROM unnest($1::int8[]) r (id) WHERE NOT " + c.buildRefersTo(columns[i], "r.id") + ")"
		err := c.queryRow(ctx, sql, []any{ids}, &ids)
		if err != nil {
			return nil, err
		}
	}
	return ids, nil
}

// registerObjects runs before the commit, and records the objects that the transaction has created and released.
func (c *conn) registerObjects(ctx context.Context) error {
	ids := slices.Concat(c.objects.created, c.objects.referenced)
	if len(ids) == 0 {
		return nil
	}
	err := c.createRegistry(ctx)
	if err != nil {
		return err
	}
	released, err := c.findUnreferenced(ctx, ids, c.objects.columns)
	if err != nil {
		return err
	}
	_, err = c.pg.Exec(ctx, "INSERT INTO "+c.getRegistryName()+` (id, released)
SELECT id, bool_or(released) FROM (SELECT unnest($1::int8[]), false UNION ALL SELECT unnest($2::int8[]), true) o (id, released)
GROUP BY id ON CONFLICT (id) DO UPDATE SET released = excluded.released, granted = false`, c.objects.created, released)
	if err != nil {
		return translate(err)
	}
	if c.serverVersion() >= 18 { // where GRANT also locks each object
		return c.grantObjects(ctx, objectBatchSize)
	}
	return c.grantObjects(ctx, 0)
}

// createRegistry stores the ids as bigint, which vacuumlo does not take for references.
func (c *conn) createRegistry(ctx context.Context) error {
	exists, err := c.hasRegistry(ctx)
	if err != nil || exists {
		return err
	}
	// The lock keeps two imports from creating it at once. 2613 is the oid of pg_largeobject.
	_, err = c.Exec(ctx, "SELECT pg_advisory_xact_lock(2613, 0); CREATE TABLE IF NOT EXISTS "+c.getRegistryName()+
		" (id bigint PRIMARY KEY, released boolean NOT NULL, granted boolean NOT NULL DEFAULT false)")
	return err
}

// grantObjects gives each role the SELECT and UPDATE privileges on imported objects that it has on their column.
// It grants them on at most limit objects of each column, or for zero on all.
func (c *conn) grantObjects(ctx context.Context, limit int) error {
	for _, column := range c.objects.columns {
		grants, err := c.readGrants(ctx, column)
		var ids []int64
		if len(grants) > 0 {
			err = c.queryRow(ctx, "SELECT ARRAY(SELECT id FROM "+c.getRegistryName()+" r WHERE NOT granted AND "+c.buildRefersTo(column, "r.id")+
				" AND "+buildObjectExists("r.id::oid")+" LIMIT nullif($1::int8, 0))", []any{limit}, &ids)
		}
		if err != nil {
			return err
		}
		for batch := range slices.Chunk(ids, objectBatchSize) {
			list := strings.Join(sqlgen.Map(batch, func(id int64) string { return strconv.FormatInt(id, 10) }), ", ")
			sql := "UPDATE " + c.getRegistryName() + " SET granted = true WHERE id IN (" + list + ")"
			for privilege, roles := range grants {
				sql += "; GRANT " + privilege + " ON LARGE OBJECT " + list + " TO " + roles
			}
			_, err = c.Exec(ctx, sql)
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// readGrants returns, by privilege, the list of the other roles that have it on a column.
// Under row-level security only the table's owner counts, because no policy covers a large object.
func (c *conn) readGrants(ctx context.Context, column objectColumn) (grants map[string]string, err error) {
	err = c.queryRow(ctx, `SELECT json_object_agg(privilege_type, roles) FROM (
  SELECT p.privilege_type, string_agg(DISTINCT coalesce(nullif(p.grantee, 0)::regrole::text, 'PUBLIC'), ', ') AS roles
  FROM pg_class c JOIN pg_attribute a ON a.attrelid = c.oid AND a.attname = $2::text,
    aclexplode(coalesce(c.relacl, acldefault('r', c.relowner)) || a.attacl) p
  WHERE c.oid = $1::text::regclass AND p.privilege_type IN ('SELECT', 'UPDATE') AND (NOT c.relrowsecurity OR p.grantee = c.relowner)
    AND p.grantee <> (SELECT oid FROM pg_roles WHERE rolname = current_user) GROUP BY 1) g`,
		[]any{c.dialect.Table(column.table), column.name}, &grants)
	return grants, err
}

// finishObjects runs after the commit. Whatever it leaves undone stays in the registry for the next import.
func (c *conn) finishObjects(ctx context.Context) error {
	if c.objects.columns == nil {
		return nil
	}
	exists, err := c.hasRegistry(ctx)
	if err != nil || !exists {
		return err
	}
	return errors.Join(c.grantObjects(ctx, 0), c.unlinkReleased(ctx))
}

// unlinkReleased skips an object that another table refers to, such as a history of the receiver's own. It stays released.
// So do all objects while a column that may refer to them is unreadable.
func (c *conn) unlinkReleased(ctx context.Context) error {
	var ids []int64
	err := c.queryRow(ctx, "SELECT ARRAY(SELECT id FROM "+c.getRegistryName()+" WHERE released)", nil, &ids)
	if err != nil || len(ids) == 0 {
		return err
	}
	columns, areAllReadable, err := c.listObjectColumns(ctx)
	if err != nil || !areAllReadable {
		return err
	}
	ids, err = c.findUnreferenced(ctx, ids, columns)
	if err != nil {
		return err
	}
	for batch := range slices.Chunk(ids, objectBatchSize) {
		err = c.runInTransaction(ctx, c.writeMode, func() error {
			_, err := c.pg.Exec(ctx, "WITH r AS (DELETE FROM "+c.getRegistryName()+` WHERE id = ANY ($1::int8[]) AND released RETURNING id)
SELECT lo_unlink(m.oid) FROM r JOIN pg_largeobject_metadata m ON m.oid = r.id::oid AND pg_has_role(m.lomowner, 'USAGE')`, batch)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// listObjectColumns returns every column of type oid, or of a domain over it. A partition is read through its root.
func (c *conn) listObjectColumns(ctx context.Context) (columns []objectColumn, areAllReadable bool, err error) {
	var column objectColumn
	var isReadable bool
	areAllReadable = true
	addColumn := func() {
		columns = append(columns, column)
		areAllReadable = areAllReadable && isReadable
	}
	r := &catalogReader{conn: c}
	err = r.each(ctx, `WITH RECURSIVE reference (type) AS (
  SELECT 'oid'::regtype::oid UNION SELECT t.oid FROM pg_type t JOIN reference ON t.typbasetype = type)
SELECT n.nspname, c.relname, a.attname,
  has_schema_privilege(n.oid, 'USAGE') AND has_column_privilege(c.oid, a.attnum, 'SELECT') AND NOT row_security_active(c.oid)
FROM pg_attribute a JOIN pg_class c ON c.oid = a.attrelid JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE a.atttypid IN (SELECT type FROM reference) AND a.attnum > 0 AND c.relkind IN ('r', 'p', 'm') AND c.relispopulated
  AND NOT c.relispartition AND `+userSchemas, addColumn, &column.table.Schema, &column.table.Table, &column.name, &isReadable)
	return columns, areAllReadable, err
}
