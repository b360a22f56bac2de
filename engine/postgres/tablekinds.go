package postgres

import (
	"cmp"
	"context"

	"github.com/synch4go/synch/schema"
)

// readUnsupported lists the relations that hold rows, but that something else fills.
func (r *catalogReader) readUnsupported(ctx context.Context) error {
	var t schema.UnsupportedTable
	return r.each(ctx, `SELECT n.nspname, c.relname,
  CASE c.relkind WHEN 'f' THEN 'FOREIGN TABLE' WHEN 'm' THEN 'MATERIALIZED VIEW' ELSE 'TABLE OF EXTENSION ' || e.extname END
FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
  LEFT JOIN pg_depend d ON d.classid = 'pg_class'::regclass AND d.objid = c.oid AND d.deptype = 'e'
  LEFT JOIN pg_extension e ON e.oid = d.refobjid
WHERE (c.relkind IN ('f', 'm') OR c.relkind IN ('r', 'p') AND e.oid IS NOT NULL) AND NOT c.relispartition AND `+userSchemas+`
ORDER BY 1, 2`, func() {
		r.catalog.Unsupported = append(r.catalog.Unsupported, schema.UnsupportedTable{Name: r.name(t.Name.Schema, t.Name.Table), Kind: t.Kind})
	}, &t.Name.Schema, &t.Name.Table, &t.Kind)
}

// readUnusualStorage marks each table that is not a logged heap, or that has a partition which is not.
func (r *catalogReader) readUnusualStorage(ctx context.Context) error {
	var table uint32
	var storage, unlogged string
	var isHeap bool
	return r.each(ctx, `SELECT t.oid, CASE WHEN c.relkind = 'f' THEN 'FOREIGN TABLE' WHEN m.amname <> 'heap' THEN m.amname::text ELSE 'UNLOGGED' END,
  coalesce(m.amname = 'heap', false), CASE WHEN c.relpersistence = 'u' THEN c.oid::regclass::text ELSE '' END
FROM pg_class c LEFT JOIN pg_am m ON m.oid = c.relam,
  LATERAL (SELECT c.oid UNION SELECT relid::oid FROM pg_partition_ancestors(c.oid)) t (oid)
WHERE c.relkind = 'f' OR c.relkind = 'r' AND (c.relpersistence = 'u' OR m.amname <> 'heap') ORDER BY c.oid`, func() {
		t := r.tables[table]
		if t == nil {
			return
		}
		t.UnusualEngine = storage
		t.Unlogged = cmp.Or(t.Unlogged, unlogged)
		// Only a heap's xmin says when a row was written.
		for i := 0; !isHeap && i < len(t.Columns); i++ {
			t.Columns[i].Volatile = true
		}
	}, &table, &storage, &isHeap, &unlogged)
}

// readInheritance leaves out partitions, whose rows are read through their root.
func (r *catalogReader) readInheritance(ctx context.Context) error {
	var childID, parentID uint32
	return r.each(ctx, "SELECT inhrelid, inhparent FROM pg_inherits ORDER BY inhrelid, inhseqno", func() {
		child, parent := r.tables[childID], r.tables[parentID]
		if child != nil && parent != nil && child.PartitionOf == nil {
			child.InheritsFrom = append(child.InheritsFrom, parent.Name)
			child.NotCarried = append(child.NotCarried, "INHERITS ("+parent.Name.String()+")")
		}
	}, &childID, &parentID)
}
