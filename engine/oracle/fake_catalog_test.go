package oracle

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// fakeTable has a table's rows of the dictionary's views.
type fakeTable struct {
	name                           string
	temporary                      bool
	columns, constraints, comments [][]any
	// indexed lists the columns of each index, as SQL.
	indexed []string
}

var (
	createTable = regexp.MustCompile(`(?s)^CREATE (GLOBAL TEMPORARY )?TABLE (?:"APP"\.)?"([^"]+)" \(\s*(.*?)\s*\)(?: ON COMMIT DELETE ROWS)?$`)
	nextLine    = regexp.MustCompile(`,\n\s*`)
	columnLine  = regexp.MustCompile(`^"([^"]+)" (\w+)(?:\((\d+)(?:,(\d+)| ([BC])\w+)?\))?( WITH(?: LOCAL)? TIME ZONE)?(?: GENERATED (ALWAYS|BY DEFAULT) AS IDENTITY| DEFAULT (.*?))?( NOT NULL)?$`)
	keyLine     = regexp.MustCompile(`^(?:CONSTRAINT "[^"]+" )?(P|U)(?:RIMARY KEY|NIQUE) \((.*)\)$`)
	addKey      = regexp.MustCompile(`^ALTER TABLE "APP"\."([^"]+)" ADD (?:CONSTRAINT "[^"]+" )?FOREIGN KEY \((.*?)\) REFERENCES "APP"\."([^"]+)" \((.*?)\)(?: ON DELETE (CASCADE|SET NULL))?(?: DEFERRABLE(?: INITIALLY (DEFERRED))?)?$`)
	createIndex = regexp.MustCompile(`^CREATE INDEX "[^"]+" ON "APP"\."([^"]+)" \((.*)\)$`)
	createView  = regexp.MustCompile(`^CREATE OR REPLACE VIEW "([^"]+)" \("([^"]+)"\) AS (.*)$`)
	numbering   = regexp.MustCompile(`\.NEXTVAL|START WITH`)
	dropTable   = regexp.MustCompile(`^DROP TABLE "APP"\."([^"]+)"`)
)

func (f *Fake) table(name string) *fakeTable {
	if i := slices.IndexFunc(f.tables, func(t *fakeTable) bool { return t.name == name }); i >= 0 {
		return f.tables[i]
	}
	return nil
}

// apply runs a statement once. Foreign keys are listed, but not enforced.
func (f *Fake) apply(statement string, values []any) (int64, error) {
	if m := createTable.FindStringSubmatch(statement); m != nil {
		return 0, f.create(&fakeTable{name: m[2], temporary: m[1] != ""}, m[3])
	}
	if m := addKey.FindStringSubmatch(statement); m != nil {
		if !slices.Contains(f.table(m[3]).indexed, m[4]) {
			return 0, &serverError{code: 2270, message: "no matching unique or primary key"}
		}
		f.table(m[1]).constrain("R", m[2], m[3]+m[4], m[5], m[6])
		return 0, nil
	}
	if m := alterTable.FindStringSubmatch(statement); m != nil && !numbering.MatchString(statement) {
		return 0, f.alter(m)
	}
	if m := commentOn.FindStringSubmatch(statement); m != nil {
		t := f.table(m[1])
		t.comments = append(t.comments, []any{"APP", m[1], m[2], strings.ReplaceAll(m[3], "''", "'")})
		return 0, nil
	}
	if m := createIndex.FindStringSubmatch(statement); m != nil {
		return 0, f.table(m[1]).index(m[2])
	}
	if m := dropTable.FindStringSubmatch(statement); m != nil {
		f.tables = slices.DeleteFunc(f.tables, func(t *fakeTable) bool { return t.name == m[1] })
		return 0, f.store.db.Exec(`DROP TABLE IF EXISTS "` + m[1] + `"`)
	}
	if m := createView.FindStringSubmatch(statement); m != nil {
		f.views, f.viewColumns = append(f.views, []any{"APP", m[1], m[3]}), append(f.viewColumns, []any{"APP", m[1], m[2]})
		return 0, f.store.db.Exec(strings.Replace(statement, "OR REPLACE ", "", 1))
	}
	if statement == askTransaction || strings.HasPrefix(statement, "BEGIN\n") {
		return 0, nil
	}
	if verbOf(statement) == "SET" || strings.HasPrefix(statement, "ALTER SESSION") || numbering.MatchString(statement) {
		return 0, nil
	}
	return f.store.write(statement, values)
}

func (t *fakeTable) index(columns string) error {
	if slices.Contains(t.indexed, columns) {
		return &serverError{code: 1408, message: "such column list already indexed"}
	}
	t.indexed = append(t.indexed, columns)
	return nil
}

// constrain names a key for its table and columns.
func (t *fakeTable) constrain(kind, columns, parentKey, onDelete, deferred string) {
	name := t.name + columns
	if kind == "R" {
		name += parentKey
	}
	name, parentKey = strings.ReplaceAll(name, `"`, "_"), strings.ReplaceAll(parentKey, `"`, "_")
	for _, column := range quotedName.FindAllStringSubmatch(columns, -1) {
		t.constraints = append(t.constraints, []any{"APP", t.name, name, column[1], kind, "GENERATED NAME", "VALIDATED", "APP", parentKey, onDelete, deferred})
	}
}

func (f *Fake) create(t *fakeTable, body string) error {
	if f.table(t.name) != nil {
		return &serverError{code: nameInUse, message: "name is already used by an existing object"}
	}
	if t.temporary {
		body = strings.ReplaceAll(body, `, "`, ",\n\"")
	}
	lines := nextLine.Split(body, -1)
	for i, line := range lines {
		if m := keyLine.FindStringSubmatch(line); m != nil {
			if err := t.index(m[2]); err != nil {
				return err
			}
			t.constrain(m[1], m[2], "", "", "")
		} else if m := columnLine.FindStringSubmatch(line); m != nil {
			lines[i] = `"` + m[1] + `" ` + storedAs(m[2], m[3], m[4]) + m[9]
			t.columns = append(t.columns, t.column(m))
		} else {
			return fmt.Errorf("the fake cannot read %q", line)
		}
	}
	f.tables = append(f.tables, t)
	return f.store.db.Exec(`CREATE TABLE "` + t.name + `" (` + strings.Join(lines, ", ") + ")")
}

// column makes a row of all_tab_cols from a match of columnLine.
func (t *fakeTable) column(m []string) []any {
	name, size, scale, nullable, value := m[2], m[3], m[4], "Y", m[8]
	if name == "TIMESTAMP" {
		name, size, scale = name+"("+size+")"+m[6], "", size
	} else if name == "NUMBER" && size != "" {
		scale = cmp.Or(scale, "0")
	}
	if m[9] != "" {
		nullable = "N"
	}
	if m[7] != "" {
		value = `"APP"."ISEQ$$_1".nextval`
	}
	return []any{"APP", t.name, m[1], name, "", size, size, scale, size, m[5], nullable, "NO", m[7], "", value, "NO"}
}

func listFakeRepertoire() [][]any {
	rows := [][]any{{int('刘'), 2}, {0xE863, 2}}
	for code := 1; code < 128; code++ {
		rows = append(rows, []any{code, 1})
	}
	return rows
}

// dictionary answers the queries of Oracle's own views.
func (f *Fake) dictionary(query string) (rows [][]any, known bool) {
	if strings.HasSuffix(query, ".NEXTVAL FROM dual") {
		return [][]any{{f.NextValue}}, true
	}
	ofTables := func(of func(*fakeTable) [][]any) (rows [][]any) {
		for _, t := range f.tables {
			if !t.temporary {
				rows = append(rows, of(t)...)
			}
		}
		return rows
	}
	rows, known = map[string][][]any{
		describeServer:                   {{"APP", f.Charset, fullUTF16, "12.1.0.2.0"}},
		askMark:                          {{f.SCN, 7, 1, "20240101000000"}},
		listNames:                        ofTables(func(t *fakeTable) [][]any { return [][]any{{"APP", t.name}} }),
		listTables:                       ofTables(f.describeTable),
		listTriggers:                     f.triggers,
		fmt.Sprintf(listColumns, "NULL"): ofTables(func(t *fakeTable) [][]any { return t.columns }),
		listConstraints:                  ofTables(func(t *fakeTable) [][]any { return t.constraints }),
		listComments:                     ofTables(func(t *fakeTable) [][]any { return t.comments }),
		fmt.Sprintf(listRepertoire, "'ZHS16GBK'"): listFakeRepertoire(),
		listSequences:         {{"APP", "ISEQ$$_1", 1, 1, strings.Repeat("9", 28), f.NextValue, 20, "N"}},
		listIndexes:           nil,
		listViews:             f.views,
		listViewColumns:       f.viewColumns,
		redactedColumns:       f.RedactionPolicies,
		listUnsupportedTables: f.UnsupportedTables,
		hiddenRows:            nil,
		leftovers:             nil,
	}[query]
	return rows, known
}
