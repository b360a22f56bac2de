package postgres

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/schema"
)

const userSchemas = `n.nspname !~ '^pg_' AND n.nspname <> 'information_schema'`

// catalogReader reads the whole catalog in a few queries. None of them takes a
// lock on a table, so an application's DDL on other tables cannot hold it up.
type catalogReader struct {
	*conn
	catalog schema.Catalog
	tables  map[uint32]*schema.Table
	columns map[columnID]string
}

type columnID struct {
	table  uint32
	number int16
}

func (c *conn) Catalog(ctx context.Context) (*schema.Catalog, error) {
	r := &catalogReader{conn: c, tables: map[uint32]*schema.Table{}, columns: map[columnID]string{}}
	err := c.runInTransaction(ctx, readMode, func() error {
		for _, read := range []func(context.Context) error{r.readNames, r.readTypes, r.readTables, r.readColumns,
			r.readIndexes, r.readForeignKeys, r.readUnsupported, r.readUnusualStorage, r.readInheritance} {
			if err := read(ctx); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("reading the catalog: %w", c.blameExclusive(ctx, translate(err)))
	}
	r.retypeKeys()
	return &r.catalog, nil
}

// retypeKeys gives the columns of primary and foreign keys their [schema.Column.KeyType].
func (r *catalogReader) retypeKeys() {
	byName := map[schema.Name]*schema.Table{}
	for _, t := range r.catalog.Tables {
		byName[t.Name] = t
	}
	for _, t := range r.catalog.Tables {
		t.RetypeKey(t.Key)
		for _, fk := range t.ForeignKeys {
			t.RetypeKey(fk.Columns)
			byName[fk.Parent].RetypeKey(fk.ParentColumns)
		}
	}
}

func (r *catalogReader) each(ctx context.Context, sql string, visit func(), into ...any) error {
	return r.forEachRow(ctx, sql, nil, into, visit)
}

func (r *catalogReader) name(space, name string) schema.Name {
	if space == r.dialect.home {
		space = ""
	}
	return schema.Name{Schema: space, Table: name}
}

func (r *catalogReader) readNames(ctx context.Context) error {
	var space string
	var names []string
	r.catalog.Schemas = []string{r.dialect.home}
	return r.each(ctx, `SELECT n.nspname, ARRAY(SELECT relname FROM pg_class WHERE relnamespace = n.oid
  UNION ALL SELECT typname FROM pg_type WHERE typnamespace = n.oid AND typtype IN ('e', 'd', 'r'))::text[]
FROM pg_namespace n WHERE `+userSchemas, func() {
		r.catalog.Schemas = append(r.catalog.Schemas, space)
		for _, name := range names {
			r.catalog.Taken = append(r.catalog.Taken, r.name(space, name))
		}
	}, &space, &names)
}

func (r *catalogReader) readTables(ctx context.Context) error {
	var oid, root uint32
	var t schema.Table
	roots := map[*schema.Table]uint32{}
	err := r.each(ctx, `SELECT c.oid, n.nspname, c.relname, c.relkind = 'r' AND c.relhassubclass, c.relchecks > 0,
  c.relhasrules OR c.oid IN (SELECT tgrelid FROM pg_trigger WHERE NOT tgisinternal),
  CASE WHEN c.relispartition THEN pg_partition_root(c.oid)::oid ELSE 0 END, greatest(c.reltuples, 0)::int8,
  concat(c.oid, '/', c.relfilenode, (SELECT '/' || md5(string_agg(adbin::text, '' ORDER BY adnum))
    FROM pg_attrdef JOIN pg_attribute ON attrelid = adrelid AND attnum = adnum WHERE adrelid = c.oid AND attgenerated = 'v')),
  coalesce((SELECT description FROM pg_description WHERE objoid = c.oid AND classoid = 'pg_class'::regclass AND objsubid = 0), ''),
  NOT has_schema_privilege(n.oid, 'USAGE')
FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE c.relkind IN ('r', 'p') AND `+userSchemas+`
  AND c.oid NOT IN (SELECT objid FROM pg_depend WHERE classid = 'pg_class'::regclass AND deptype = 'e')
ORDER BY n.nspname, c.relname`, func() {
		table := t
		table.Name = r.name(t.Name.Schema, t.Name.Table)
		if t.HasChecks {
			table.NotCarried = append(table.NotCarried, "check constraints")
		}
		if t.HasTriggers {
			table.NotCarried = append(table.NotCarried, "triggers")
		}
		r.tables[oid], roots[&table] = &table, root
		r.catalog.Tables = append(r.catalog.Tables, &table)
	}, &oid, &t.Name.Schema, &t.Name.Table, &t.HasHeirs, &t.HasChecks, &t.HasTriggers, &root, &t.Estimate, &t.Storage, &t.Comment, &t.IsSchemaInaccessible)
	for _, partition := range r.catalog.Tables {
		if parent := r.tables[roots[partition]]; parent != nil {
			partition.PartitionOf = &parent.Name
			parent.Storage += " " + partition.Storage
			parent.HasTriggers = parent.HasTriggers || partition.HasTriggers
		}
	}
	return err
}

var (
	nextValue    = regexp.MustCompile(`^nextval\('(.*)'::regclass\)$`)
	trailingCast = regexp.MustCompile(`::[\w ."]+(\([\d,]+\))?(\[\])?$`)
)

func (r *catalogReader) readColumns(ctx context.Context) error {
	var id columnID
	var c schema.Column
	var typeID uint32
	var modifier int32
	var expr string
	return r.each(ctx, `SELECT a.attrelid, a.attnum, a.attname, a.atttypid, a.atttypmod, a.attnotnull, a.attgenerated <> '', a.attidentity = 'a',
  NOT coalesce(l.collisdeterministic, true),
  coalesce(CASE WHEN a.attgenerated = '' THEN pg_get_expr(d.adbin, 0) END, ''),
  coalesce(CASE WHEN a.attidentity <> '' THEN (SELECT objid::regclass::text FROM pg_depend WHERE refclassid = 'pg_class'::regclass
    AND classid = refclassid AND refobjid = a.attrelid AND refobjsubid = a.attnum AND deptype = 'i') END, ''),
  coalesce(s.description, ''), CASE WHEN l.collname <> 'default' THEN a.attcollation::regcollation::text ELSE '' END,
  a.attinhcount > 0 OR (a.attrelid, a.attnum) IN (SELECT refobjid, refobjsubid FROM pg_depend WHERE refclassid = 'pg_class'::regclass AND refobjsubid > 0
    AND deptype = 'n' AND classid NOT IN ('pg_constraint'::regclass, 'pg_rewrite'::regclass) UNION ALL SELECT partrelid, unnest(partattrs::int2[]) FROM pg_partitioned_table), u.views
FROM pg_attribute a JOIN pg_class c ON c.oid = a.attrelid AND c.relkind IN ('r', 'p') AND c.oid >= 16384
  LEFT JOIN pg_attrdef d ON d.adrelid = a.attrelid AND d.adnum = a.attnum LEFT JOIN pg_collation l ON l.oid = a.attcollation
  LEFT JOIN pg_description s ON s.objoid = a.attrelid AND s.classoid = 'pg_class'::regclass AND s.objsubid = a.attnum
  LEFT JOIN (SELECT refobjid, refobjsubid, array_agg(concat_ws('.', nullif(n.nspname, current_schema()), v.relname)) AS views
    FROM pg_depend JOIN pg_rewrite w ON w.oid = objid JOIN pg_class v ON v.oid = w.ev_class JOIN pg_namespace n ON n.oid = v.relnamespace
    WHERE classid = 'pg_rewrite'::regclass AND refclassid = 'pg_class'::regclass GROUP BY 1, 2) u ON u.refobjid = a.attrelid AND u.refobjsubid = a.attnum
WHERE a.attnum > 0 AND NOT a.attisdropped ORDER BY a.attrelid, a.attnum`, func() {
		t, column := r.tables[id.table], c
		if t == nil {
			return
		}
		r.setType(&column, typeID, modifier)
		if next := nextValue.FindStringSubmatch(expr); next != nil && column.Type.IsNumber() {
			column.Sequence = strings.ReplaceAll(next[1], "''", "'")
		} else if expr != "" {
			engine.SetDefault(t, &column, r.dialect.normalizeDefault(&column.Type, trailingCast.ReplaceAllString(expr, "")))
		}
		if modifier >= 0 && column.Type.Native.Schema != builtIn {
			t.NotCarried = append(t.NotCarried, "type modifier of "+column.Name)
		}
		if column.Sequence != "" {
			column.Identity, column.HasDefault = true, true
		}
		if column.Generated {
			t.NotCarried = append(t.NotCarried, "expression of "+column.Name)
		}
		t.Columns = append(t.Columns, column)
		t.Storage += fmt.Sprint(",", id.number) + r.types.describeLayout(typeID)
		r.columns[id] = column.Name
	}, &id.table, &id.number, &c.Name, &typeID, &modifier, &c.NotNull, &c.Generated, &c.Frozen, &c.Folds, &expr, &c.Sequence, &c.Comment, &c.Collation, &c.Pinned, &c.Views)
}

func (r *catalogReader) columnNames(table uint32, numbers []int16) []string {
	names := make([]string, len(numbers))
	for i, number := range numbers {
		names[i] = r.columns[columnID{table, number}]
	}
	return names
}

func (r *catalogReader) readIndexes(ctx context.Context) error {
	var table uint32
	var x schema.Index
	var primary, plain bool
	var numbers, options []int16
	// to_jsonb reads a column that servers before version 15 lack.
	return r.each(ctx, `SELECT x.indrelid, c.relname, x.indisprimary, x.indisunique,
  x.indpred IS NULL AND x.indexprs IS NULL AND NOT x.indisexclusion AND m.amname = 'btree',
  (x.indkey::int2[])[0:x.indnkeyatts - 1], x.indoption::int2[],
  x.indisunique AND NOT x.indisprimary AND coalesce((to_jsonb(x) ->> 'indnullsnotdistinct')::bool, false),
  x.indexrelid IN (SELECT conindid FROM pg_constraint WHERE contype = 'u')
FROM pg_index x JOIN pg_class c ON c.oid = x.indexrelid JOIN pg_am m ON m.oid = c.relam
WHERE x.indisvalid AND x.indrelid >= 16384 AND c.relnamespace <> 'pg_toast'::regnamespace ORDER BY c.relname`, func() {
		t, index := r.tables[table], x
		index.Columns = r.columnNames(table, numbers)
		switch {
		case t == nil:
		case primary:
			t.Key, t.KeyName = index.Columns, index.Name
		case !plain || slices.Contains(index.Columns, ""):
			t.NotCarried = append(t.NotCarried, "index "+index.Name)
			if index.Unique {
				t.OtherUnique = append(t.OtherUnique, index.Name)
			}
		default:
			for i, name := range index.Columns {
				if options[i]&1 != 0 {
					index.Descending = append(index.Descending, name)
				}
			}
			t.Indexes = append(t.Indexes, index)
		}
	}, &table, &x.Name, &primary, &x.Unique, &plain, &numbers, &options, &x.NullsClash, &x.Constraint)
}

func (r *catalogReader) readForeignKeys(ctx context.Context) error {
	actions := map[string]schema.Action{"c": schema.Cascade, "n": schema.SetNull, "d": schema.SetDefault}
	var table, parent uint32
	var name, onDelete, onUpdate string
	var columns, parentColumns []int16
	var deferred bool
	return r.each(ctx, `SELECT conrelid, confrelid, conname, conkey, confkey, confdeltype::text, confupdtype::text, condeferred
FROM pg_constraint WHERE contype = 'f' AND conparentid = 0 ORDER BY conname`, func() {
		if t, p := r.tables[table], r.tables[parent]; t != nil && p != nil {
			t.ForeignKeys = append(t.ForeignKeys, schema.ForeignKey{Name: name, Columns: r.columnNames(table, columns), Parent: p.Name,
				ParentColumns: r.columnNames(parent, parentColumns), OnDelete: actions[onDelete], OnUpdate: actions[onUpdate], Deferred: deferred})
		}
	}, &table, &parent, &name, &columns, &parentColumns, &onDelete, &onUpdate, &deferred)
}
