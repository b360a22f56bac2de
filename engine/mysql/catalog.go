package mysql

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

// catalogReader reads the connection's database. It joins nothing, because MariaDB
// answers a join of two information_schema views by reading one of them for every row.
type catalogReader struct {
	*conn
	catalog      schema.Catalog
	tables       map[schema.Name]*schema.Table
	lossyColumns []lossyColumn
}

func (c *conn) Catalog(ctx context.Context) (*schema.Catalog, error) {
	r := &catalogReader{conn: c, tables: map[schema.Name]*schema.Table{}}
	for _, read := range []func(context.Context) error{r.readTables, r.readColumns, r.readLossyLabels, r.readCodeTables, r.readVisibility,
		r.readIndexes, r.readConstraints, r.readChecks, r.readLossyClauses, r.readForeignKeys, r.readTriggers} {
		if err := read(ctx); err != nil {
			return nil, fmt.Errorf("reading the catalog: %w", err)
		}
	}
	return &r.catalog, nil
}

// eachOfTable visits the rows whose first value names a table, and passes on the other values.
func (r *catalogReader) eachOfTable(ctx context.Context, sql string, visit func(t *schema.Table, row []string)) error {
	return r.each(ctx, sql, func(row []string) {
		if t := r.tables[schema.Name{Table: row[0]}]; t != nil {
			visit(t, row[1:])
		}
	})
}

func (r *catalogReader) add(t *schema.Table) {
	r.tables[t.Name], r.catalog.Tables = t, append(r.catalog.Tables, t)
}

func (r *catalogReader) readTables(ctx context.Context) error {
	return r.each(ctx, `SELECT table_name, table_type, engine, table_rows, table_comment FROM information_schema.tables
WHERE table_schema = DATABASE() ORDER BY table_name`, func(row []string) {
		kind, storageEngine := row[1], row[2]
		t := &schema.Table{Name: schema.Name{Table: row[0]}, Comment: row[4]}
		t.Estimate, _ = strconv.ParseInt(row[3], 10, 64)
		t.NoRollback = !slices.Contains([]string{"InnoDB", "ROCKSDB", "ndbcluster"}, storageEngine)
		if t.NoRollback && storageEngine != "MyISAM" && storageEngine != "Aria" {
			t.UnusualEngine = storageEngine
		}
		r.catalog.Taken = append(r.catalog.Taken, t.Name)
		switch {
		case kind == "VIEW" || kind == "TEMPORARY":
		case kind != "BASE TABLE" && kind != "SYSTEM VERSIONED":
			r.catalog.Unsupported = append(r.catalog.Unsupported, schema.UnsupportedTable{Name: t.Name, Kind: kind})
		case kind == "SYSTEM VERSIONED":
			t.HasHistory = true
			t.NotCarried = append(t.NotCarried, "system versioning")
			r.add(t)
		default:
			r.add(t)
		}
	})
}

// readCodeTables loads the tables that [dialect.Admit] needs for the columns.
func (r *catalogReader) readCodeTables(ctx context.Context) error {
	for _, t := range r.catalog.Tables {
		for i := range t.Columns {
			if _, err := r.loadCodeTable(ctx, &t.Columns[i].Type); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *catalogReader) readColumns(ctx context.Context) error {
	return r.eachOfTable(ctx, `SELECT table_name, column_name, column_type, collation_name, is_nullable, extra, column_comment, column_default, column_default IS NULL
FROM information_schema.columns WHERE table_schema = DATABASE() ORDER BY table_name, ordinal_position`, func(t *schema.Table, row []string) {
		extra := strings.ToLower(row[4])
		c := schema.Column{Name: row[0], Type: logicalType(row[1], row[2], row[5]), NotNull: row[3] == "NO",
			AutoUpdates: strings.Contains(extra, "on update"),
			Identity:    strings.Contains(extra, "auto_increment"),
			Generated:   strings.Contains(extra, "virtual generated") || strings.Contains(extra, "stored generated")}
		c.Unrecognised = !isKnownType(&c.Type)
		if strings.HasSuffix(row[1], " zerofill") {
			t.NotCarried = append(t.NotCarried, "ZEROFILL of "+c.Name)
		}
		c.Folds = c.Type.Kind == schema.Float || c.Type.Kind == schema.JSON || c.Type.Kind == schema.Text && !isExact(row[2])
		if c.Comment = row[5]; c.Type.Kind == schema.Instant {
			c.Comment = strings.TrimPrefix(strings.TrimPrefix(c.Comment, instantTag), " ")
		}
		c.Clauses = r.clauses(extra, row[6], row[7] == "0")
		if strings.Contains(c.Clauses, "?") {
			r.lossyColumns = append(r.lossyColumns, lossyColumn{table: t, index: len(t.Columns),
				clause: r.buildDefaultClause(extra, row[6]), isStoredDefault: r.isStoredDefault(&c.Type, extra, row[6])})
		}
		switch expr := row[6]; {
		case c.Generated:
			t.NotCarried = append(t.NotCarried, "expression of "+c.Name)
		case row[7] == "1":
		// The catalog shows a question mark for an emoji or an unmapped code.
		case c.Type.IsText() && strings.Contains(expr, "?"):
			c.HasDefault, t.NotCarried = true, append(t.NotCarried, "default of "+c.Name)
		// MariaDB shows a default as SQL. MySQL shows a literal's bare value.
		case r.dialect.maria:
			c.Sequence = parseSequenceDefault(&c, expr)
			engine.SetDefault(t, &c, unescape.Replace(expr))
		case strings.Contains(extra, "default_generated"):
			engine.SetDefault(t, &c, expr)
		default:
			engine.SetDefault(t, &c, sqlgen.QuoteWith("'", expr))
		}
		if c.AutoUpdates {
			t.NotCarried = append(t.NotCarried, "ON UPDATE of "+c.Name)
		}
		t.Columns = append(t.Columns, c)
	})
}

var attributes = regexp.MustCompile(`auto_increment|on update [\w()]+|invisible`)

// buildDefaultClause returns the DEFAULT clause for expr, a column's default as the catalog shows it.
func (r *catalogReader) buildDefaultClause(extra, expr string) string {
	switch {
	case r.dialect.maria || strings.HasPrefix(expr, "b'") || currentTime.MatchString("DEFAULT "+expr):
		return " DEFAULT " + expr
	case strings.Contains(extra, "default_generated"):
		return " DEFAULT (" + strings.NewReplacer(`\'`, `'`, `\\`, `\`).Replace(decodeExpression(expr)) + ")"
	}
	return " DEFAULT " + quoteText(expr)
}

// clauses spells a column's default and attributes from what the catalog shows of them.
func (r *catalogReader) clauses(extra, expr string, hasDefault bool) (sql string) {
	if hasDefault {
		sql = r.buildDefaultClause(extra, expr)
	}
	for _, attribute := range attributes.FindAllString(extra, -1) {
		sql += " " + attribute
	}
	return sql
}

// readChecks finds MariaDB's checks, which table_constraints hides from a user who has only SELECT,
// and adds those that are part of a column's definition to its clauses.
func (r *catalogReader) readChecks(ctx context.Context) error {
	if !r.dialect.maria {
		return nil
	}
	return r.eachOfTable(ctx, `SELECT table_name, constraint_name, check_clause, level FROM information_schema.check_constraints
WHERE constraint_schema = DATABASE()`, func(t *schema.Table, row []string) {
		markChecked(t)
		if place := t.Position(row[0]); place >= 0 && row[2] == "Column" {
			clause := " CHECK (" + row[1] + ")"
			t.Columns[place].Clauses += clause
			if strings.Contains(clause, "?") {
				r.lossyColumns = append(r.lossyColumns, lossyColumn{table: t, index: place, clause: clause})
			}
		}
	})
}

func markChecked(t *schema.Table) {
	if !t.HasChecks {
		t.HasChecks, t.NotCarried = true, append(t.NotCarried, "check constraints")
	}
}

func (r *catalogReader) readIndexes(ctx context.Context) error {
	odd := map[[2]string]bool{}
	err := r.eachOfTable(ctx, `SELECT table_name, index_name, seq_in_index, non_unique, column_name, collation, sub_part, index_type
FROM information_schema.statistics WHERE table_schema = DATABASE() ORDER BY table_name, index_name, seq_in_index`, func(t *schema.Table, row []string) {
		if row[0] == "PRIMARY" {
			if t.Has(row[3]) || t.HasHiddenColumns { // a versioned table's key ends in a hidden column
				t.Key = append(t.Key, row[3])
			}
			return
		}
		if row[1] == "1" {
			t.Indexes = append(t.Indexes, schema.Index{Name: row[0], Unique: row[2] == "0"})
		}
		index := &t.Indexes[len(t.Indexes)-1]
		if index.Columns = append(index.Columns, row[3]); row[4] == "D" {
			index.Descending = append(index.Descending, row[3])
		}
		if !t.Has(row[3]) || row[5] != "" && index.Unique || row[6] != "BTREE" && row[6] != "HASH" {
			odd[[2]string{t.Name.Table, index.Name}] = true
		}
	})
	for _, t := range r.catalog.Tables {
		if !t.Has(t.Key...) { // the visible part of the key is not unique
			t.Key = nil
		}
		t.DropIndexes(func(index schema.Index) bool { return odd[[2]string{t.Name.Table, index.Name}] })
	}
	return err
}

func (r *catalogReader) readConstraints(ctx context.Context) error {
	return r.eachOfTable(ctx, `SELECT table_name, constraint_name, constraint_type FROM information_schema.table_constraints
WHERE table_schema = DATABASE() AND constraint_type IN ('CHECK', 'FOREIGN KEY')`, func(t *schema.Table, row []string) {
		r.catalog.Taken = append(r.catalog.Taken, schema.Name{Table: row[0]})
		if row[1] == "CHECK" {
			markChecked(t)
		}
	})
}

// readForeignKeys also finds the children in other databases, which a cascade would reach.
func (r *catalogReader) readForeignKeys(ctx context.Context) error {
	actions := map[[2]string][]string{}
	err := r.each(ctx, `SELECT table_name, constraint_name, delete_rule, update_rule FROM information_schema.referential_constraints
WHERE constraint_schema = DATABASE()`, func(row []string) { actions[[2]string(row)] = row[2:] })
	if err != nil {
		return err
	}
	lacksActions := map[*schema.Table]bool{}
	err = r.each(ctx, `SELECT table_name, constraint_name, NULLIF(table_schema, DATABASE()), ordinal_position, column_name,
  NULLIF(referenced_table_schema, DATABASE()), referenced_table_name, referenced_column_name
FROM information_schema.key_column_usage WHERE referenced_table_name IS NOT NULL AND DATABASE() IN (table_schema, referenced_table_schema)
ORDER BY table_schema, table_name, constraint_name, ordinal_position`, func(row []string) {
		name := schema.Name{Schema: row[2], Table: row[0]}
		if r.tables[name] == nil {
			r.add(&schema.Table{Name: name})
		}
		t := r.tables[name]
		if row[3] == "1" {
			var rules [2]string
			if copy(rules[:], actions[[2]string(row)]) == 0 || name.Schema != "" {
				lacksActions[t] = true
			}
			t.ForeignKeys = append(t.ForeignKeys, schema.ForeignKey{Name: row[1], Parent: schema.Name{Schema: row[5], Table: row[6]},
				OnDelete: schema.ParseAction(rules[0]), OnUpdate: schema.ParseAction(rules[1])})
		}
		fk := &t.ForeignKeys[len(t.ForeignKeys)-1]
		fk.Columns, fk.ParentColumns = append(fk.Columns, row[4]), append(fk.ParentColumns, row[7])
	})
	if err != nil {
		return err
	}
	for t := range lacksActions {
		if err := r.readActions(ctx, t); err != nil {
			return err
		}
	}
	return nil
}

// readTriggers takes every table to have triggers if the user lacks the right to see them.
func (r *catalogReader) readTriggers(ctx context.Context) error {
	const mine = `privilege_type = 'TRIGGER' AND REPLACE(grantee, '''', '') = CURRENT_USER()`
	visible := false
	err := r.each(ctx, `SELECT 1 FROM information_schema.user_privileges WHERE `+mine+`
UNION SELECT 1 FROM information_schema.schema_privileges WHERE DATABASE() LIKE table_schema AND `+mine, func([]string) { visible = true })
	if err != nil {
		return err
	}
	for _, t := range r.catalog.Tables {
		t.HasTriggers = !visible
	}
	return r.eachOfTable(ctx, `SELECT event_object_table, trigger_name FROM information_schema.triggers WHERE event_object_schema = DATABASE()`,
		func(t *schema.Table, row []string) {
			t.HasTriggers, t.NotCarried = true, append(t.NotCarried, "trigger "+row[0])
		})
}
