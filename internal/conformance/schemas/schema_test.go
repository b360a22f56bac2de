package schemas

import (
	"fmt"
	"slices"
	"strings"

	"pgregory.net/rapid"

	"github.com/synch4go/synch/internal/testdb"
)

// column is a generated column. Its values are few, so that rows collide, swap and take over each other's.
type column struct {
	name, declaration string
	literals          []string
}

type foreignKey struct {
	columns, parentColumns []string
	parent                 *table
	onUpdate, onDelete     string
}

// table has a key, a unique column "code", an integer "amount" and a text "note".
type table struct {
	name        string
	columns     []column
	key         []string
	foreignKeys []foreignKey
}

// charset is a character set of MariaDB and MySQL, with text that it can hold.
type charset struct {
	name string
	// portable is text that every engine can hold. Unmapped is bytes that do not survive a round trip through Unicode.
	portable, unmapped string
}

var charsets = []charset{
	{"utf8mb4", "'𠮷'", "'䶮'"}, {"gbk", "'刘'", "x'FE9F'"}, {"latin1", "'é'", "x'81'"}, {"sjis", "'ソ'", "x'8740'"}, {"cp932", "'表'", "x'ED40'"},
}

func isMySQLFamily(e *testdb.Engine) bool { return e == testdb.MariaDB || e == testdb.MySQL }

// schemaGenerator draws tables, each of which refers only to itself and to earlier ones.
type schemaGenerator struct {
	t            *rapid.T
	source       *testdb.Engine
	isSameEngine bool
	tables       []*table
}

func (g *schemaGenerator) drawNote() column {
	note := column{"note", "VARCHAR(9)", []string{"NULL", "''", "'x'", "'刘'"}}
	if isMySQLFamily(g.source) {
		set := rapid.SampledFrom(charsets).Draw(g.t, "charset")
		note.literals[3] = set.portable
		if g.isSameEngine {
			note.literals = append(note.literals, set.unmapped)
		}
		note.declaration += " /*! CHARACTER SET " + set.name + " */"
	}
	return note
}

func (g *schemaGenerator) addTable() {
	integers, letters := []string{"1", "2", "3", "4"}, []string{"'a'", "'b'", "'c'", "'d'", "'e'"}
	tb := &table{name: fmt.Sprint("t", len(g.tables)), key: []string{"id"}}
	switch rapid.SampledFrom([]string{"surrogate", "natural", "composite"}).Draw(g.t, "key") {
	case "surrogate":
		tb.columns = []column{{"id", "INTEGER NOT NULL", integers}}
	case "natural":
		tb.columns = []column{{"id", "VARCHAR(9) NOT NULL", letters[:4]}}
	default:
		tb.columns = []column{{"id", "INTEGER NOT NULL", integers[:2]}, {"part", "VARCHAR(9) NOT NULL", letters[:2]}}
		tb.key = append(tb.key, "part")
	}
	tb.columns = append(tb.columns, column{"code", "VARCHAR(9) NOT NULL", letters}, column{"amount", "INTEGER", integers}, g.drawNote())
	for i := range rapid.IntRange(min(len(g.tables), 1), 2).Draw(g.t, "foreign keys") {
		g.addForeignKey(tb, fmt.Sprint("r", i))
	}
	g.tables = append(g.tables, tb)
}

func (g *schemaGenerator) addForeignKey(tb *table, prefix string) {
	fk := foreignKey{parent: rapid.SampledFrom(append(slices.Clone(g.tables), tb)).Draw(g.t, "parent"), parentColumns: []string{"code"}}
	if rapid.Bool().Draw(g.t, "refers to the key") {
		fk.parentColumns = slices.Clone(fk.parent.key)
	}
	isSelfReferenced := slices.ContainsFunc(tb.foreignKeys, func(other foreignKey) bool { return other.parent == tb })
	isIdentifying := fk.parent != tb && !isSelfReferenced && rapid.Bool().Draw(g.t, "is part of the key")
	actions := []string{"CASCADE", "CASCADE", "NO ACTION", "RESTRICT"}
	if !isIdentifying {
		actions = append(actions, "SET NULL")
	}
	fk.onUpdate, fk.onDelete = rapid.SampledFrom(actions).Draw(g.t, "on update"), rapid.SampledFrom(actions).Draw(g.t, "on delete")
	for i, name := range fk.parentColumns {
		c := fk.parent.findColumn(name)
		c.name, c.declaration = fmt.Sprint(prefix, "_", i), strings.TrimSuffix(c.declaration, " NOT NULL")
		if isIdentifying {
			c.declaration += " NOT NULL"
			tb.key = append(tb.key, c.name)
		}
		tb.columns, fk.columns = append(tb.columns, c), append(fk.columns, c.name)
	}
	tb.foreignKeys = append(tb.foreignKeys, fk)
}

func (tb *table) findColumn(name string) column {
	return tb.columns[slices.IndexFunc(tb.columns, func(c column) bool { return c.name == name })]
}

func joinNames(names []string) string { return strings.Join(names, ", ") }

func (tb *table) buildCreate() string {
	var lines []string
	for _, c := range tb.columns {
		lines = append(lines, c.name+" "+c.declaration)
	}
	lines = append(lines, "PRIMARY KEY ("+joinNames(tb.key)+")", "UNIQUE (code)")
	for _, fk := range tb.foreignKeys {
		lines = append(lines, fmt.Sprintf("FOREIGN KEY (%s) REFERENCES %s (%s) ON UPDATE %s ON DELETE %s",
			joinNames(fk.columns), fk.parent.name, joinNames(fk.parentColumns), fk.onUpdate, fk.onDelete))
	}
	return "CREATE TABLE " + tb.name + " (" + joinNames(lines) + ")"
}

// trigger is a row trigger of the receiver.
type trigger struct{ name, event, table, body string }

// drawTrigger returns a trigger that logs the codes that it sees, or that writes a table of the stream.
func drawTrigger(t *rapid.T, name string, tables []*table) trigger {
	tr := trigger{name: name, table: rapid.SampledFrom(tables).Draw(t, "trigger's table").name}
	tr.event = rapid.SampledFrom([]string{"INSERT", "UPDATE", "DELETE"}).Draw(t, "event")
	victims := []string{"journal", "tally"}
	for _, tb := range tables {
		// MariaDB forbids a trigger to write its own table, and a write to an earlier one could recurse.
		if tb.name > tr.table {
			victims = append(victims, tb.name)
		}
	}
	victim := rapid.SampledFrom(victims).Draw(t, "victim")
	logCodes := map[string]string{"INSERT": "(NEW.code)", "UPDATE": "(OLD.code), (NEW.code)", "DELETE": "(OLD.code)"}[tr.event]
	tr.body = rapid.SampledFrom([]string{
		"INSERT INTO own_log VALUES " + logCodes,
		"INSERT INTO own_log VALUES " + logCodes,
		"INSERT INTO journal SELECT COALESCE(MAX(id), 0) + 1, 7 FROM journal",
		"UPDATE " + victim + " SET amount = amount + 10",
		"DELETE FROM " + victim + " WHERE amount = 1",
	}).Draw(t, "body")
	return tr
}

func (tr trigger) buildCreate(e *testdb.Engine, testsFlag bool) string {
	return e.BuildTrigger(tr.name, "AFTER "+tr.event, tr.table, tr.body, testsFlag)
}

// keyTypeChange changes the type of a table's key from the first declaration to the second.
type keyTypeChange struct {
	from, to string
	literals []string
}

var keyTypeChanges = map[*testdb.Engine][]keyTypeChange{
	testdb.Postgres: {
		{"char(6)", "varchar(6)", []string{"'a'", "'bb'", "'c c'"}},
		{"varchar(6)", "char(6)", []string{"'a'", "'bb'", "'c c'"}},
		{"float8", "float4", []string{"0.1", "0.5", "2.7"}},
		{"integer", "bigint", []string{"1", "-2", "3"}},
		{"numeric(6,1)", "numeric(8,3)", []string{"0.1", "2", "-3.5"}},
	},
	testdb.MariaDB: mysqlKeyTypeChanges,
	testdb.MySQL:   mysqlKeyTypeChanges,
}

var mysqlKeyTypeChanges = []keyTypeChange{
	{"bigint", "bigint unsigned", []string{"1", "2", "9223372036854775807"}},
	{"double", "float", []string{"0.1", "0.5", "2.7"}},
	{"char(6)", "varchar(6)", []string{"'a'", "'bb'", "'c c'"}},
	{"int", "bigint", []string{"1", "-2", "3"}},
}

func (c keyTypeChange) buildAlter(e *testdb.Engine) string {
	if e == testdb.Postgres {
		return "ALTER TABLE retyped ALTER id TYPE " + c.to
	}
	return "ALTER TABLE retyped MODIFY id " + c.to + " NOT NULL"
}
