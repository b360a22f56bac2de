package schemas

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/internal/testkit"
	"github.com/synch4go/synch/internal/testmodel"
	"github.com/synch4go/synch/internal/testsite"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/rules"
	"github.com/synch4go/synch/site"
)

// model is a sender and a receiver with generated tables. The source enforces its own constraints,
// so each of its states is consistent, and the receiver must come to equal it.
type model struct {
	t              testing.TB
	source, target *testdb.DB
	hq, east       *testsite.Site
	tables         []*table
	// fillerTables raise the number of tables past the limit of a list of faults.
	fillerTables []string
	// keyTypeChange is nil unless the table "retyped" exists and is yet to change.
	keyTypeChange *keyTypeChange
	triggers      []trigger
	// hasPlainTriggers says that the receiver has triggers which it can neither suppress nor tell to stand by.
	hasPlainTriggers bool
	// ownParent is the table whose codes the receiver's table "own_child" refers to, or nil.
	ownParent *table
}

const manyTables = 105

func newModel(t *rapid.T, outer *testing.T, from *testdb.Engine) *model {
	to := from
	// Without SYNCH_TEST_REQUIRE, another engine's server may be absent.
	if rapid.IntRange(0, 2).Draw(t, "crosses engines") == 2 && os.Getenv("SYNCH_TEST_REQUIRE") == "1" {
		engines := listEngines()
		to = engines[rapid.IntRange(0, len(engines)-1).Draw(t, "target")]
	}
	m := &model{t: testmodel.Trial{TB: outer, Rapid: t}}
	m.source, m.target = from.New(m.t), to.New(m.t)
	m.hq, m.east = testsite.Pair(m.t, m.source.URL, m.target.URL)
	generator := &schemaGenerator{t: t, source: from, isSameEngine: from == to}
	definitions := []string{"CREATE TABLE journal (id INTEGER PRIMARY KEY, amount INTEGER)", "CREATE TABLE tally (id INTEGER PRIMARY KEY, amount INTEGER)"}
	for i := range rapid.IntRange(2, 4).Draw(t, "tables") {
		generator.addTable()
		definitions = append(definitions, generator.tables[i].buildCreate())
	}
	m.tables = generator.tables
	t.Log(from.Name, " to ", to.Name, ":\n", strings.Join(definitions, ";\n"))
	m.source.Exec(append(definitions, "INSERT INTO tally VALUES (1, 1), (2, 2)")...)
	if rapid.Bool().Draw(t, "the receiver has the tables") {
		m.target.Exec(definitions...)
	}
	for i := range rapid.SampledFrom([]int{0, 0, 0, 0, 0, 0, 0, manyTables}).Draw(t, "filler tables") {
		m.fillerTables = append(m.fillerTables, fmt.Sprint("filler", i))
		m.source.Exec("CREATE TABLE " + m.fillerTables[i] + " (id INTEGER PRIMARY KEY, amount INTEGER CHECK (amount >= 0))")
	}
	if changes := keyTypeChanges[from]; from == to && changes != nil {
		m.keyTypeChange = new(rapid.SampledFrom(changes).Draw(t, "key type change"))
		m.source.Exec("CREATE TABLE retyped (id "+m.keyTypeChange.from+" PRIMARY KEY)",
			"INSERT INTO retyped VALUES ("+strings.Join(m.keyTypeChange.literals, "), (")+")")
	}
	for _, tb := range m.tables {
		for range 5 {
			m.insertRow(t, tb)
		}
	}
	m.exchange(t)
	m.addReceiverObjects(t)
	return m
}

// listEngines leaves out Oracle, which has no ON UPDATE.
func listEngines() []*testdb.Engine {
	return slices.DeleteFunc(slices.Clone(testdb.Engines), func(e *testdb.Engine) bool { return e == testdb.Oracle })
}

func (m *model) addReceiverObjects(t *rapid.T) {
	m.target.Exec("CREATE TABLE own_log (code VARCHAR(99))")
	for i := range rapid.IntRange(0, 3).Draw(t, "triggers") {
		m.triggers = append(m.triggers, drawTrigger(t, fmt.Sprint("trigger", i), m.tables))
		m.execAtTarget(t, m.triggers[i].buildCreate(m.target.Engine, false))
		m.hasPlainTriggers = isMySQLFamily(m.target.Engine)
	}
	// The first table's key has no foreign key in it, so it names a row for as long as the row exists.
	if rapid.Bool().Draw(t, "the receiver has its own child") {
		m.ownParent = m.tables[0]
		key := joinNames(m.ownParent.key)
		m.execAtTarget(t, "CREATE TABLE own_child AS SELECT "+key+", code FROM t0 WHERE 1 = 0")
		if m.target.Engine == testdb.SQLite {
			m.execAtTarget(t, "ALTER TABLE own_child DROP code; ALTER TABLE own_child ADD code TEXT REFERENCES t0 (code) ON UPDATE CASCADE ON DELETE CASCADE")
		} else {
			m.execAtTarget(t, "ALTER TABLE own_child ADD FOREIGN KEY (code) REFERENCES t0 (code) ON UPDATE CASCADE ON DELETE CASCADE")
		}
	}
}

func (m *model) execAtTarget(t *rapid.T, sql string) {
	t.Log("at the receiver: ", sql)
	m.target.Exec(sql)
}

// tryAtSource runs statements, of which the source may refuse any for its constraints.
func (m *model) tryAtSource(t *rapid.T, statements ...string) {
	for _, sql := range statements {
		if _, err := m.source.SQL.Exec(sql); err == nil {
			t.Log(sql)
		} else if strings.Contains(strings.ToLower(err.Error()), "syntax") {
			t.Fatalf("%s: %v", sql, err)
		}
	}
}

func drawLiteral(t *rapid.T, c column) string { return rapid.SampledFrom(c.literals).Draw(t, c.name) }

// drawReference returns literals for a foreign key's columns: those of a parent row, or else NULL.
func (m *model) drawReference(t *rapid.T, fk foreignKey) (literals []string) {
	parents := slices.Sorted(slices.Values(m.source.Query("SELECT " + joinNames(fk.parentColumns) + " FROM " + fk.parent.name)))
	index := rapid.IntRange(0, 5).Draw(t, "parent row")
	if len(parents) == 0 || index == 5 {
		return slices.Repeat([]string{"NULL"}, len(fk.columns))
	}
	for value := range strings.SplitSeq(parents[index%len(parents)], "|") {
		literals = append(literals, "'"+value+"'")
	}
	return literals
}

func (m *model) insertRow(t *rapid.T, tb *table) {
	var literals []string
	for _, c := range tb.columns {
		if !strings.HasPrefix(c.name, "r") {
			literals = append(literals, drawLiteral(t, c))
		}
	}
	for _, fk := range tb.foreignKeys {
		literals = append(literals, m.drawReference(t, fk)...)
	}
	m.tryAtSource(t, "INSERT INTO "+tb.name+" VALUES ("+joinNames(literals)+")")
}

func (m *model) changeRows(t *rapid.T) {
	tb := rapid.SampledFrom(m.tables).Draw(t, "table")
	code, otherCode := drawLiteral(t, tb.findColumn("code")), drawLiteral(t, tb.findColumn("code"))
	update := func(assignment, code string) string {
		return "UPDATE " + tb.name + " SET " + assignment + " WHERE code = " + code
	}
	switch kind := rapid.SampledFrom([]string{"insert", "insert", "delete", "id", "code", "code", "amount", "note", "swap", "move"}).Draw(t, "change"); kind {
	case "insert":
		m.insertRow(t, tb)
	case "delete":
		m.tryAtSource(t, "DELETE FROM "+tb.name+" WHERE code = "+code)
	case "swap":
		m.tryAtSource(t, update("code = 'f'", code), update("code = "+code, otherCode), update("code = "+otherCode, "'f'"))
	case "move":
		for _, fk := range tb.foreignKeys {
			assignments := m.drawReference(t, fk)
			for i, name := range fk.columns {
				assignments[i] = name + " = " + assignments[i]
			}
			m.tryAtSource(t, update(joinNames(assignments), code))
		}
	default:
		m.tryAtSource(t, update(kind+" = "+drawLiteral(t, tb.findColumn(kind)), code))
	}
}

// changeAndExchange is one round: a few changes at the sender, and an exchange.
func (m *model) changeAndExchange(t *rapid.T) {
	for range rapid.IntRange(4, 16).Draw(t, "changes") {
		m.changeRows(t)
	}
	if rapid.IntRange(0, 3).Draw(t, "changes other tables") == 0 {
		m.tryAtSource(t, "INSERT INTO journal SELECT COALESCE(MAX(id), 0) + 1, 1 FROM journal", "UPDATE tally SET amount = amount + 1 WHERE id = 2")
		for _, name := range m.fillerTables {
			m.source.Exec("INSERT INTO " + name + " SELECT COALESCE(MAX(id), 0) + 1, 1 FROM " + name)
		}
	}
	if change := m.keyTypeChange; change != nil && rapid.IntRange(0, 3).Draw(t, "changes the key's type") == 0 {
		m.tryAtSource(t, "DELETE FROM retyped WHERE id = "+rapid.SampledFrom(change.literals).Draw(t, "deleted key"), change.buildAlter(m.source.Engine))
		m.keyTypeChange = nil
	}
	if m.ownParent != nil {
		code := drawLiteral(t, m.ownParent.findColumn("code"))
		m.execAtTarget(t, "DELETE FROM own_child; INSERT INTO own_child SELECT "+joinNames(m.ownParent.key)+", code FROM t0 WHERE code <= "+code)
	}
	m.exchange(t)
}

// exchange exports and imports, and follows the remedy of each refusal that the receiver's own objects explain.
func (m *model) exchange(t *rapid.T) {
	var ownChildren []string
	if m.ownParent != nil {
		ownChildren = m.target.Query("SELECT " + joinNames(m.ownParent.key) + " FROM own_child")
	}
	options := site.ImportOptions{Paths: m.hq.MustExport(site.ExportOptions{Full: rapid.IntRange(0, 9).Draw(t, "full") == 9})}
	for options.Paths != nil {
		before := m.dumpReceiver()
		run, err := m.east.Import(m.t.Context(), options)
		if err == nil {
			break
		}
		t.Log("refused: ", err)
		if diff := testdb.Diff(before, m.dumpReceiver()); diff != "" {
			t.Fatalf("a refused import changed rows (-before +after):\n%s", diff)
		}
		switch fault := report.FaultsOf(err)[0]; {
		case fault.Code == report.NeedsAdopt && options.Adopt == "":
			options.Adopt = rules.Prune
		case fault.Code == report.NeedsChange && !options.AllowSchemaChange:
			options.AllowSchemaChange = true
		case fault.Code == report.HasChildren && fault.Args["child"] == "own_child" && ownChildren != nil:
			m.execAtTarget(t, "DELETE FROM own_child")
			ownChildren = nil
		case fault.Class() == report.Refused && m.hasPlainTriggers:
			m.makeTriggersTestFlag()
		default:
			t.Fatalf("the import of a consistent source failed: %v", run.Err())
		}
	}
	m.requireEqualTables()
	if m.ownParent != nil {
		key := joinNames(m.ownParent.key)
		m.target.WantQuery("SELECT "+key+" FROM own_child JOIN t0 USING ("+key+", code)", ownChildren...)
	}
}

func (m *model) makeTriggersTestFlag() {
	for _, tr := range m.triggers {
		m.target.Exec("DROP TRIGGER "+tr.name, tr.buildCreate(m.target.Engine, true))
	}
	m.hasPlainTriggers = false
}

func (m *model) dumpReceiver() (lines []string) {
	for _, name := range m.target.Tables() {
		if !slices.Contains(m.fillerTables, name) {
			lines = append(append(lines, name), m.target.Rows(name)...)
		}
	}
	return lines
}

func (m *model) requireEqualTables() {
	for _, name := range m.source.Tables() {
		if name != "retyped" || m.source.Engine != testdb.Postgres {
			m.target.Want(name, m.source.Rows(name)...)
			continue
		}
		// The receiver keeps a wider type, whose text differs for the same value.
		var keyType string
		row := m.source.SQL.QueryRow("SELECT format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid = 'retyped'::regclass AND attnum = 1")
		testkit.Must(m.t, row.Scan(&keyType))
		query := "SELECT id::" + keyType + "::text FROM retyped"
		m.target.WantQuery(query, m.source.Query(query)...)
	}
	if isMySQLFamily(m.source.Engine) && m.source.Engine == m.target.Engine {
		for _, tb := range m.tables {
			query := "SELECT code, HEX(note) FROM " + tb.name
			m.target.WantQuery(query, m.source.Query(query)...)
		}
	}
	if m.triggers != nil {
		m.target.WantQuery("SELECT code FROM own_log WHERE code IS NULL OR code NOT IN ('a', 'b', 'c', 'd', 'e', 'f')")
	}
}

// TestSchemaModel takes rapid's flags, such as -rapid.seed and -rapid.checks. By default it runs the same few cases.
func TestSchemaModel(t *testing.T) {
	testmodel.Cases(8, 100)
	for _, e := range listEngines() {
		t.Run(e.Name, func(outer *testing.T) {
			outer.Parallel()
			e.New(outer) // to skip here if there is no server
			rapid.Check(outer, func(t *rapid.T) {
				m := newModel(t, outer, e)
				for range 5 {
					m.changeAndExchange(t)
				}
			})
		})
	}
}
