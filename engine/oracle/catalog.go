package oracle

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/schema"
)

const userSchemas = ` IN (SELECT username FROM all_users WHERE oracle_maintained = 'N' OR username = SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA'))`

// Each query's rows begin with an owner and a table's name.
const (
	listNames = `SELECT owner, object_name FROM all_objects WHERE namespace IN (1, 4) AND subobject_name IS NULL AND owner` + userSchemas + `
UNION SELECT owner, constraint_name FROM all_constraints WHERE generated = 'USER NAME' AND owner` + userSchemas

	// A truncation or an exchange of partitions changes the time of the last DDL.
	listTables = `SELECT t.owner, t.table_name, t.num_rows, o.object_id || '/' || TO_CHAR(o.last_ddl_time, 'YYYYMMDDHH24MISS'),
  (SELECT COUNT(*) FROM all_triggers g WHERE g.table_owner = t.owner AND g.table_name = t.table_name AND g.status = 'ENABLED'),
  (SELECT COUNT(*) FROM all_constraints k WHERE k.owner = t.owner AND k.table_name = t.table_name AND k.constraint_type = 'C'
    AND k.status = 'ENABLED' AND NOT REGEXP_LIKE(k.search_condition_vc, '^"[^"]+" IS NOT NULL$'))
FROM all_tables t JOIN all_objects o ON o.owner = t.owner AND o.object_name = t.table_name AND o.object_type = 'TABLE'
WHERE t.temporary = 'N' AND t.nested = 'NO' AND t.secondary = 'N' AND t.dropped = 'NO' AND NVL(t.iot_type, 'IOT') = 'IOT'
  AND (t.owner, t.table_name) NOT IN (SELECT owner, container_name FROM all_mviews UNION ALL SELECT log_owner, log_table FROM all_mview_logs
    UNION ALL SELECT owner, table_name FROM all_external_tables) AND t.owner` + userSchemas + `
ORDER BY t.owner, t.table_name`

	listUnsupportedTables = `SELECT owner, container_name, 'MATERIALIZED VIEW' FROM all_mviews WHERE owner` + userSchemas + `
UNION ALL SELECT owner, table_name, 'EXTERNAL TABLE' FROM all_external_tables WHERE owner` + userSchemas + `
UNION ALL SELECT owner, table_name, 'OBJECT TABLE' FROM all_object_tables WHERE nested = 'NO' AND owner` + userSchemas + `
ORDER BY 1, 2`

	listColumns = `SELECT c.owner, c.table_name, c.column_name, c.data_type, c.data_type_owner, c.data_length, c.data_precision, c.data_scale,
  c.char_length, c.char_used, c.nullable, c.virtual_column, i.generation_type, %s, c.data_default, c.default_on_null
FROM all_tab_cols c LEFT JOIN all_tab_identity_cols i ON i.owner = c.owner AND i.table_name = c.table_name AND i.column_name = c.column_name
WHERE c.user_generated = 'YES' AND c.owner` + userSchemas + `
ORDER BY c.owner, c.table_name, c.column_id, c.internal_column_id`

	listComments = `SELECT owner, table_name, NULL, comments FROM all_tab_comments WHERE comments IS NOT NULL AND owner` + userSchemas + `
UNION ALL SELECT owner, table_name, column_name, comments FROM all_col_comments WHERE comments IS NOT NULL AND owner` + userSchemas + `
ORDER BY 1, 2`

	listConstraints = `SELECT k.owner, k.table_name, k.constraint_name, c.column_name, k.constraint_type, k.generated, k.validated,
  k.r_owner, k.r_constraint_name, k.delete_rule, k.deferred
FROM all_constraints k JOIN all_cons_columns c ON c.owner = k.owner AND c.constraint_name = k.constraint_name
WHERE k.constraint_type IN ('P', 'U', 'R') AND k.status = 'ENABLED' AND k.owner` + userSchemas + `
ORDER BY k.owner, k.table_name, k.constraint_name, c.position`

	listIndexes = `SELECT x.table_owner, x.table_name, x.index_name, c.column_name, x.uniqueness, x.index_type, c.descend, e.column_expression
FROM all_indexes x JOIN all_ind_columns c ON c.index_owner = x.owner AND c.index_name = x.index_name
  LEFT JOIN all_ind_expressions e ON e.index_owner = c.index_owner AND e.index_name = c.index_name AND e.column_position = c.column_position
WHERE x.table_owner` + userSchemas + `
  AND NOT EXISTS (SELECT 1 FROM all_constraints k WHERE k.owner = x.table_owner AND k.table_name = x.table_name AND k.index_name = x.index_name
    AND k.status = 'ENABLED' AND k.validated = 'VALIDATED')
ORDER BY x.table_owner, x.table_name, x.index_name, c.column_position`
)

type catalogReader struct {
	*conn
	catalog schema.Catalog
	tables  map[schema.Name]*schema.Table
}

func (c *conn) Catalog(ctx context.Context) (*schema.Catalog, error) {
	r := &catalogReader{conn: c, tables: map[schema.Name]*schema.Table{}}
	for _, read := range []func(context.Context) error{r.readNames, r.readTables, r.readUnsupportedTables, r.readColumns, r.readComments, r.readConstraints, r.readIndexes} {
		if err := read(ctx); err != nil {
			return nil, fmt.Errorf("reading the catalog: %w", translate(ctx, err, 0))
		}
	}
	return &r.catalog, nil
}

func (d dialect) tableName(r record) schema.Name {
	if r.name(0) == d.home {
		return schema.Name{Table: r.name(1)}
	}
	return schema.Name{Schema: r.name(0), Table: r.name(1)}
}

func (r *catalogReader) readNames(ctx context.Context) error {
	r.catalog.Schemas = []string{r.dialect.home}
	return each(ctx, r.main, listNames, func(row record) {
		if !slices.Contains(r.catalog.Schemas, row.name(0)) {
			r.catalog.Schemas = append(r.catalog.Schemas, row.name(0))
		}
		r.catalog.Taken = append(r.catalog.Taken, r.dialect.tableName(row))
	})
}

func (r *catalogReader) readTables(ctx context.Context) error {
	return each(ctx, r.main, listTables, func(row record) {
		t := &schema.Table{Name: r.dialect.tableName(row), Estimate: int64(row.number(2)), Storage: row[3], HasTriggers: row.number(4) > 0, HasChecks: row.number(5) > 0}
		if t.HasChecks {
			t.NotCarried = append(t.NotCarried, "check constraints")
		}
		if t.HasTriggers {
			t.NotCarried = append(t.NotCarried, "triggers")
		}
		r.tables[t.Name], r.catalog.Tables = t, append(r.catalog.Tables, t)
	})
}

func (r *catalogReader) readUnsupportedTables(ctx context.Context) error {
	return each(ctx, r.main, listUnsupportedTables, func(row record) {
		r.catalog.Unsupported = append(r.catalog.Unsupported, schema.UnsupportedTable{Name: r.dialect.tableName(row), Kind: row[2]})
	})
}

var (
	typeArguments = regexp.MustCompile(`\(\d+\)`)
	nextValue     = regexp.MustCompile(`^("[^"]+"\."[^"]+")\.(?i:"?nextval"?)\s*$`)
	plainColumn   = regexp.MustCompile(`^"([^"]+)"$`)
)

func (r *catalogReader) nativeType(row record) schema.Native {
	d, name, precision, scale := r.dialect, typeArguments.ReplaceAllString(row[3], ""), row.number(6), row.number(7)
	switch f := forms[name]; {
	case row[4] != "" && name != "XMLTYPE":
		return schema.Native{Engine: engineName, Schema: row[4], Name: name}
	case !strings.Contains(f.declared, "%s") || name == "NUMBER" && row[7] == "":
		return d.native(name)
	case name == "RAW":
		return d.native(name, row.number(5))
	case f.national:
		return d.native(name, row.number(8))
	case f.kind == schema.Text && row[9] == "C":
		return d.native(name, row.number(8), inCharacters)
	case f.kind == schema.Text:
		return d.native(name, row.number(8), inBytes)
	case strings.HasPrefix(name, "TIMESTAMP"):
		return d.native(name, scale)
	default:
		return d.native(name, []int{precision, scale}[:strings.Count(f.declared, "%s")]...)
	}
}

func (r *catalogReader) readColumns(ctx context.Context) error {
	collation := "NULL"
	if r.collates {
		collation = "c.collation"
	}
	return each(ctx, r.main, fmt.Sprintf(listColumns, collation), func(row record) {
		t := r.tables[r.dialect.tableName(row)]
		if t == nil {
			return
		}
		// The catalog calls an XMLTYPE virtual, because a hidden column stores it.
		c := schema.Column{Name: row.name(2), Type: logicalType(r.nativeType(row)), NotNull: row[10] == "N",
			Generated: row[11] == "YES" && row[3] != "XMLTYPE", Frozen: row[12] == "ALWAYS"}
		if row[13] != "" && row[13] != "USING_NLS_COMP" {
			c.Collation, c.Folds = row[13], row[13] != "BINARY"
		}
		switch next := nextValue.FindStringSubmatch(row[14]); {
		case c.Generated:
			t.NotCarried = append(t.NotCarried, "expression of "+c.Name)
		case next != nil && c.Type.IsNumber():
			c.Sequence, c.Identity, c.HasDefault = next[1], true, true
			c.Clauses = row[12]
			if row[12] == "BY DEFAULT" && row[15] == "YES" {
				c.Clauses += " ON NULL"
			}
		case strings.TrimSpace(row[14]) != "''":
			engine.SetDefault(t, &c, row[14])
		}
		t.Columns = append(t.Columns, c)
	})
}

func (r *catalogReader) readComments(ctx context.Context) error {
	return each(ctx, r.main, listComments, func(row record) {
		switch t := r.tables[r.dialect.tableName(row)]; {
		case t == nil:
		case row[2] == "":
			t.Comment = row[3]
		case t.Has(row.name(2)):
			t.Columns[t.Position(row.name(2))].Comment = row[3]
		}
	})
}

// eachList visits the rows of one constraint or index at a time. Its name is their third column.
func (r *catalogReader) eachList(ctx context.Context, sql string, visit func(t *schema.Table, rows []record)) error {
	var lists [][]record
	err := each(ctx, r.main, sql, func(row record) {
		if len(lists) == 0 || !slices.Equal(lists[len(lists)-1][0][:3], row[:3]) {
			lists = append(lists, nil)
		}
		lists[len(lists)-1] = append(lists[len(lists)-1], row)
	})
	for _, rows := range lists {
		if t := r.tables[r.dialect.tableName(rows[0])]; t != nil {
			visit(t, rows)
		}
	}
	return err
}

func (r *catalogReader) readConstraints(ctx context.Context) error {
	type constraintID struct{ owner, name string }
	type reference struct {
		child *schema.Table
		fk    schema.ForeignKey
		to    constraintID
	}
	var references []reference
	parents := map[constraintID]schema.ForeignKey{}
	err := r.eachList(ctx, listConstraints, func(t *schema.Table, rows []record) {
		first, name := rows[0], ""
		var columns []string
		for _, row := range rows {
			columns = append(columns, row.name(3))
		}
		if first[5] == "USER NAME" {
			name = first.name(2)
		}
		parents[constraintID{first[0], first[2]}] = schema.ForeignKey{Parent: t.Name, ParentColumns: columns}
		switch kind := first[4]; {
		case !t.Has(columns...): // attributes of an object
		case kind == "R":
			references = append(references, reference{t, schema.ForeignKey{Name: name, GivenName: first.name(2), Columns: columns, OnDelete: schema.ParseAction(first[9]),
				Deferred: first[10] == "DEFERRED"}, constraintID{first[7], first[8]}})
		case first[6] != "VALIDATED": // older rows may repeat
			t.OtherUnique = append(t.OtherUnique, first.name(2))
		case kind == "P":
			t.Key = columns
		default:
			t.Indexes = append(t.Indexes, schema.Index{Name: name, Columns: columns, Unique: true, Constraint: true, NullsClash: nullsClash(t, columns)})
		}
	})
	for _, ref := range references {
		if parent, visible := parents[ref.to]; visible {
			ref.fk.Parent, ref.fk.ParentColumns = parent.Parent, parent.ParentColumns
			ref.child.ForeignKeys = append(ref.child.ForeignKeys, ref.fk)
		}
	}
	return err
}

func (r *catalogReader) readIndexes(ctx context.Context) error {
	return r.eachList(ctx, listIndexes, func(t *schema.Table, rows []record) {
		index := schema.Index{Name: rows[0].name(2), Unique: rows[0][4] == "UNIQUE"}
		for _, row := range rows {
			name := row.name(3)
			// A descending column is listed as an expression.
			if column := plainColumn.FindStringSubmatch(row[7]); column != nil {
				name = swapCase(column[1])
			}
			if index.Columns = append(index.Columns, name); row[6] == "DESC" {
				index.Descending = append(index.Descending, name)
			}
		}
		index.NullsClash = nullsClash(t, index.Columns)
		t.Indexes = append(t.Indexes, index)
		t.DropIndexes(func(x schema.Index) bool {
			return x.Name == index.Name && (!t.Has(x.Columns...) || !strings.Contains(rows[0][5], "NORMAL"))
		})
	})
}

// nullsClash is true for an index that has every row. Oracle leaves out those that are NULL throughout, and compares all others.
func nullsClash(t *schema.Table, columns []string) bool {
	return len(columns) > 1 && t.Has(columns...) && slices.ContainsFunc(t.Pick(columns), func(c schema.Column) bool { return c.NotNull })
}
