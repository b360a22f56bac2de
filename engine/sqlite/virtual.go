package sqlite

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/ext/fts5"
	"github.com/ncruces/go-sqlite3/ext/rtree"

	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

// registerModules adds those of SQLite's own modules that the driver has, so that triggers can write to their tables.
func (c *conn) registerModules(ctx context.Context) error {
	// Registering reads the schema, so it can wait for a lock.
	defer c.db.SetInterrupt(c.db.SetInterrupt(ctx))
	err := fts5.Register(c.db)
	if err == nil {
		err = rtree.Register(c.db)
	}
	return c.translate(ctx, err, 0)
}

var (
	fts3Suffixes  = []string{"content", "segments", "segdir", "docsize", "stat"}
	rtreeSuffixes = []string{"node", "parent", "rowid"}
	// shadowSuffixes has, for each of SQLite's own modules, what follows NAME_ in the names of its shadow tables.
	shadowSuffixes = map[string][]string{
		"fts3": fts3Suffixes, "fts4": fts3Suffixes, "fts5": {"config", "content", "data", "docsize", "idx"},
		"rtree": rtreeSuffixes, "rtree_i32": rtreeSuffixes, "geopoly": rtreeSuffixes,
		"fts4aux": {}, "fts3tokenize": {}, "fts5vocab": {}, "dbstat": {}, "csv": {}, "zipfile": {},
	}
	contentOption = regexp.MustCompile(`(?i)[(,]\s*content\s*=`)
)

type virtualTable struct {
	name, module string
	// externalContent says that the application keeps the indexed text, in a table that may be called NAME_content.
	externalContent bool
}

// parseVirtualTable reads a definition from sqlite_schema, which starts with CREATE VIRTUAL TABLE name USING module.
func parseVirtualTable(name, definition string) virtualTable {
	tokens := tokenize(definition)
	using := slices.IndexFunc(tokens, func(t token) bool { return t.is("using") })
	module := tokens[min(using+1, len(tokens)-1)].text
	return virtualTable{name, fold(strings.Trim(module, "'\"`[]")), contentOption.MatchString(definition)}
}

// owns reports whether table is a shadow table of v. An unknown module may own any table whose name starts with NAME_.
func (v virtualTable) owns(table string) bool {
	suffix, hasPrefix := strings.CutPrefix(fold(table), fold(v.name)+"_")
	suffixes, known := shadowSuffixes[v.module]
	if !hasPrefix || !known {
		return hasPrefix
	}
	return slices.Contains(suffixes, suffix) && (suffix != "content" || !v.externalContent)
}

// readVirtualTables lists the virtual tables as unsupported, and moves their shadow tables there too.
func (r *catalogReader) readVirtualTables(ctx context.Context) error {
	const sql = `SELECT name, sql FROM main.sqlite_schema WHERE type = 'table' AND sql LIKE 'CREATE VIRTUAL %' ORDER BY name`
	return r.each(ctx, sql, func(row *sqlite3.Stmt) error {
		virtual := parseVirtualTable(row.ColumnText(0), row.ColumnText(1))
		r.catalog.Unsupported = append(r.catalog.Unsupported,
			schema.UnsupportedTable{Name: schema.Name{Table: virtual.name}, Kind: "VIRTUAL TABLE USING " + virtual.module})
		r.catalog.Tables = slices.DeleteFunc(r.catalog.Tables, func(t *schema.Table) bool {
			isShadow := virtual.owns(t.Name.Table)
			if isShadow {
				r.catalog.Unsupported = append(r.catalog.Unsupported, schema.UnsupportedTable{Name: t.Name, Owner: virtual.name})
			}
			return isShadow
		})
		return nil
	})
}

var missingExtension = regexp.MustCompile(`(?:no such (?:module|tokenizer|collation sequence|function)|unknown function): ([^\s(]+)`)

// explainStatementError returns the fault for a statement that failed with message. If that is for lack of something
// which the database's own definitions use, the fault names those.
func (c *conn) explainStatementError(message string) *report.Fault {
	fault := report.New(report.BadStatement, "local", message)
	match := missingExtension.FindStringSubmatch(message)
	if match == nil {
		return fault
	}
	row, _, err := c.db.Prepare("SELECT group_concat(name, ', ') FROM main.sqlite_schema WHERE instr(lower(sql), lower(" +
		sqlgen.Text(c.dialect, match[1]) + "))")
	if err != nil {
		return fault
	}
	defer row.Close() //nolint:errcheck // it repeats the step's error
	if !row.Step() || row.ColumnType(0) == sqlite3.NULL {
		return fault
	}
	return report.New(report.ExtensionMissing, "local", message+" ("+row.ColumnText(0)+")")
}
