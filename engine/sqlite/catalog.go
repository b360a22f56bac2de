package sqlite

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/ncruces/go-sqlite3"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/schema"
)

// userTables includes shadow tables, because SQLite recognises only those of the modules that it has.
const userTables = `(SELECT name, wr, strict FROM pragma_table_list
WHERE schema = 'main' AND type IN ('table', 'shadow') AND name NOT LIKE 'sqlite\_%' ESCAPE '\') t`

var (
	checkClause    = regexp.MustCompile(`(?i)\bCHECK\s*\(`)
	conflictClause = regexp.MustCompile(`(?i)\bON\s+CONFLICT\b`)
)

// catalogReader looks tables up by folded name, as SQLite does.
type catalogReader struct {
	*conn
	catalog schema.Catalog
	tables  map[string]*schema.Table
}

func (c *conn) Catalog(ctx context.Context) (*schema.Catalog, error) {
	r := &catalogReader{conn: c, tables: map[string]*schema.Table{}}
	for _, read := range []func(context.Context) error{r.readColumns, r.readObjects, r.readIndexes, r.readForeignKeys, r.readVirtualTables} {
		if err := read(ctx); err != nil {
			return nil, fmt.Errorf("reading the catalog: %w", err)
		}
	}
	slices.SortFunc(r.catalog.Tables, func(a, b *schema.Table) int { return strings.Compare(a.Name.Table, b.Name.Table) })
	return &r.catalog, nil
}

// fold lowers only the letters whose case SQLite ignores.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if r >= 'A' && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, name)
}

func (r *catalogReader) each(ctx context.Context, sql string, visit func(row *sqlite3.Stmt) error) error {
	return r.prepare(ctx, sql, func(row *sqlite3.Stmt) error {
		for row.Step() {
			if err := visit(row); err != nil {
				return err
			}
		}
		return row.Err()
	})
}

func rowID(t *schema.Table) string {
	for _, alias := range []string{"rowid", "_rowid_", "oid"} {
		if !slices.ContainsFunc(t.Columns, func(c schema.Column) bool { return fold(c.Name) == alias }) {
			return alias
		}
	}
	return ""
}

func (r *catalogReader) readColumns(ctx context.Context) error {
	return r.each(ctx, `SELECT t.name, t.wr, t.strict, c.name, c.type, c."notnull", c.dflt_value, c.pk, c.hidden
FROM `+userTables+`, pragma_table_xinfo(t.name, 'main') c`, func(row *sqlite3.Stmt) (err error) {
		name, declared := row.ColumnText(0), row.ColumnText(4)
		t := r.tables[fold(name)]
		if t == nil {
			t = &schema.Table{Name: schema.Name{Table: name}, LooseTypes: true}
			r.tables[fold(name)], r.catalog.Tables = t, append(r.catalog.Tables, t)
		}
		if row.ColumnBool(2) && fold(declared) == "any" {
			declared = "" // outside a STRICT table, ANY would convert text to numbers
		}
		c := schema.Column{Name: row.ColumnText(3), Type: logicalType(declared), NotNull: row.ColumnBool(5), Generated: row.ColumnInt(8) > 1}
		if _, c.Collation, _, _, _, err = r.db.TableColumnMetadata("main", name, c.Name); err != nil {
			return err
		}
		c.Folds = fold(c.Collation) != "binary" || affinityOf(&c.Type) == noAffinity || affinityOf(&c.Type) == realAffinity
		engine.SetDefault(t, &c, row.ColumnText(6))
		if c.Generated {
			t.NotCarried = append(t.NotCarried, "expression of "+c.Name)
		}
		if place := row.ColumnInt(7); place > 0 {
			t.Key = append(t.Key, make([]string, max(0, place-len(t.Key)))...)
			t.Key[place-1] = c.Name
		}
		if t.Columns = append(t.Columns, c); !row.ColumnBool(1) {
			t.RowID = rowID(t)
		}
		return nil
	})
}

func (r *catalogReader) readObjects(ctx context.Context) error {
	return r.each(ctx, `SELECT type, name, tbl_name, sql FROM main.sqlite_schema ORDER BY type <> 'table', rowid`, func(row *sqlite3.Stmt) error {
		r.catalog.Taken = append(r.catalog.Taken, schema.Name{Table: row.ColumnText(1)})
		t, kind := r.tables[fold(row.ColumnText(2))], row.ColumnText(0)
		if sql := row.ColumnText(3); t != nil && sql != "" {
			t.Definition = append(t.Definition, sql)
		}
		switch {
		case t == nil:
		case kind == "trigger":
			t.HasTriggers, t.NotCarried = true, append(t.NotCarried, "trigger "+row.ColumnText(1))
		case kind == "table":
			t.ResolvesConflicts = conflictClause.Match(row.ColumnRawText(3))
			if t.HasChecks = checkClause.Match(row.ColumnRawText(3)); t.HasChecks {
				t.NotCarried = append(t.NotCarried, "check constraints")
			}
			if len(t.Key) == 1 && t.RowID != "" {
				key := &t.Columns[t.Position(t.Key[0])]
				key.Identity = fold(key.Type.Native.Name) == "integer" && key.Type.Native.Args == nil
			}
		}
		return nil
	})
}

func (r *catalogReader) readIndexes(ctx context.Context) error {
	odd := map[string]bool{}
	err := r.each(ctx, `SELECT t.name, x.name, x."unique", x.partial, c.name, c."desc", c.coll, c.seqno
FROM `+userTables+`, pragma_index_list(t.name, 'main') x, pragma_index_xinfo(x.name, 'main') c WHERE x.origin <> 'pk' AND c."key"`,
		func(row *sqlite3.Stmt) error {
			t, column := r.tables[fold(row.ColumnText(0))], row.ColumnText(4)
			if row.ColumnInt(7) == 0 {
				t.Indexes = append(t.Indexes, schema.Index{Name: row.ColumnText(1), Unique: row.ColumnBool(2)})
			}
			index := &t.Indexes[len(t.Indexes)-1]
			index.Columns = append(index.Columns, column)
			if row.ColumnBool(5) {
				index.Descending = append(index.Descending, column)
			}
			if place := t.Position(column); row.ColumnBool(3) || place < 0 || fold(t.Columns[place].Collation) != fold(row.ColumnText(6)) {
				odd[index.Name] = true
			}
			return nil
		})
	for _, t := range r.catalog.Tables {
		t.DropIndexes(func(index schema.Index) bool { return odd[index.Name] })
		for i := range t.Indexes {
			if strings.HasPrefix(t.Indexes[i].Name, "sqlite_") {
				t.Indexes[i].Name = "" // the index of a UNIQUE constraint
			}
		}
	}
	return err
}

// spelled returns a column's name as its table spells it, or "".
func spelled(t *schema.Table, name string) string {
	for _, c := range t.Columns {
		if fold(c.Name) == fold(name) {
			return c.Name
		}
	}
	return ""
}

func (r *catalogReader) readForeignKeys(ctx context.Context) error {
	err := r.each(ctx, `SELECT t.name, k.seq, k."table", k."from", k."to", k.on_delete, k.on_update
FROM `+userTables+`, pragma_foreign_key_list(t.name, 'main') k`, func(row *sqlite3.Stmt) error {
		t, place, parent := r.tables[fold(row.ColumnText(0))], row.ColumnInt(1), r.tables[fold(row.ColumnText(2))]
		if parent == nil {
			return nil
		}
		if place == 0 {
			t.ForeignKeys = append(t.ForeignKeys, schema.ForeignKey{Parent: parent.Name,
				OnDelete: schema.ParseAction(row.ColumnText(5)), OnUpdate: schema.ParseAction(row.ColumnText(6))})
		}
		to := spelled(parent, row.ColumnText(4))
		if row.ColumnType(4) == sqlite3.NULL && place < len(parent.Key) {
			to = parent.Key[place]
		}
		fk := &t.ForeignKeys[len(t.ForeignKeys)-1]
		fk.Columns, fk.ParentColumns = append(fk.Columns, spelled(t, row.ColumnText(3))), append(fk.ParentColumns, to)
		return nil
	})
	// SQLite lets a foreign key name columns that do not exist.
	for _, t := range r.catalog.Tables {
		t.ForeignKeys = slices.DeleteFunc(t.ForeignKeys, func(fk schema.ForeignKey) bool { return slices.Contains(fk.ParentColumns, "") })
	}
	return err
}
