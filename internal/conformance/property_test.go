package conformance

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/internal/testmodel"
)

func TestMain(m *testing.M) {
	testmodel.Cases(6, 200)
	m.Run()
}

// kind is a column type that every engine has, with a generator of its literals.
type kind struct {
	declared string
	literal  *rapid.Generator[string]
	// plain says that its values read alike on every engine.
	plain bool
}

// kinds returns those of the engine e, with the values that the other engine holds too.
func kinds(t testing.TB, e, other *testdb.Engine) []kind {
	quote := func(text string) string {
		return "'" + strings.ReplaceAll(strings.ReplaceAll(text, "\x00", ""), "'", "''") + "'"
	}
	moments := func(layout string) *rapid.Generator[string] {
		return rapid.Map(rapid.Int64Range(-62135596800e6, 253402300800e6-1), func(micros int64) string { return quote(time.UnixMicro(micros).UTC().Format(layout)) })
	}
	matching := rapid.StringMatching
	decimal := fmt.Sprintf(`-?[0-9]{1,%[1]d}(\.[0-9]{1,%[1]d})?`, profiles[e].digits)
	if e == testdb.Postgres && kin(other) == testdb.MariaDB { // where every value of a column has the same number of places
		decimal = `-?[0-9]{1,38}\.[0-9]{27}`
	}
	least := 0
	if e == testdb.Oracle || other == testdb.Oracle { // where an empty value is NULL
		least = 1
	}
	// MariaDB and Oracle refuse -0.0, which TestMisfits covers.
	keepsNegativeZero := other != testdb.MariaDB && other != testdb.Oracle
	doubles := rapid.Float64().Filter(func(f float64) bool { return keepsNegativeZero || f != 0 || !math.Signbit(f) })
	// A decimal has no negative zero, but SQLite would store that literal as the float -0.0.
	decimals := func(pattern string) *rapid.Generator[string] {
		return rapid.Map(matching(pattern), func(literal string) string {
			if strings.Trim(literal, "-0.") == "" {
				return strings.TrimPrefix(literal, "-")
			}
			return literal
		})
	}
	return []kind{
		{"BIGINT", rapid.Map(rapid.Int64(), func(n int64) string { return strconv.FormatInt(n, 10) }), true},
		{"SMALLINT", rapid.Map(rapid.IntRange(-3, 3), strconv.Itoa), true},
		{spell(t, e, "{text}"), rapid.Map(rapid.OneOf(rapid.StringN(least, 200, -1), matching(fmt.Sprintf(`[0-9.e \\N\t\n-]{%d,4}`, least))), quote), true},
		{spell(t, e, "{short_blob}"), rapid.Map(rapid.SliceOfN(rapid.Byte(), least, 200), func(b []byte) string { return fmt.Sprintf(profiles[e].bytes, b) }), true},
		{"DATE", moments(time.DateOnly), true},
		{spell(t, e, "{time}"), moments("15:04:05.999999"), true},
		{spell(t, e, "{timestamp}"), moments("2006-01-02 15:04:05.999999"), true},
		{spell(t, e, "{instant}"), moments(spell(t, e, "2006-01-02 15:04:05.999999{utc}")), false},
		{spell(t, e, "{double}"), rapid.Map(doubles, func(f float64) string { return strconv.FormatFloat(f, 'e', -1, 64) }), false},
		{"NUMERIC(12,3)", decimals(`-?[0-9]{1,9}\.[0-9]{1,3}`), false},
		{spell(t, e, "{decimal}"), decimals(decimal), false},
		{"BOOLEAN", rapid.SampledFrom([]string{"TRUE", "FALSE"}), false},
	}
}

// randomTable has a key of its first columns. Its last column is a unique number, which rows pass around.
type randomTable struct {
	name    string
	columns []string
	kinds   []kind
	keys    int
	// rows has each row's other literals by those of its key.
	rows map[string]string
}

func drawTable(t *rapid.T, e, other *testdb.Engine, all []kind, number int) *randomTable {
	name := rapid.StringMatching(`[a-cA-C 表"'.%-]{0,5}`)
	if e == testdb.Oracle || other == testdb.Oracle { // which has no " in names, and respells all but those of mixed case
		name = rapid.StringMatching(`aB[a-cA-C 表'.%-]{0,5}`)
	}
	table := &randomTable{name: e.Quote(fmt.Sprint("T", name.Draw(t, "table"), number)), keys: rapid.IntRange(1, 2).Draw(t, "keys"), rows: map[string]string{}}
	for i := range table.keys + rapid.IntRange(0, 8).Draw(t, "columns") {
		choice := all
		if i < table.keys { // distinct literals of these are distinct values
			choice = slices.DeleteFunc(slices.Clone(all), func(k kind) bool { return !k.plain })
		}
		table.columns = append(table.columns, e.Quote(fmt.Sprint("c", name.Draw(t, "column"), i)))
		table.kinds = append(table.kinds, choice[rapid.IntRange(0, len(choice)-1).Draw(t, "kind")])
	}
	return table
}

func (table *randomTable) create() string {
	var lines []string
	for i, column := range table.columns {
		lines = append(lines, column+" "+table.kinds[i].declared)
	}
	return fmt.Sprintf("CREATE TABLE %s (%s, place INTEGER NOT NULL UNIQUE, PRIMARY KEY (%s))", table.name, strings.Join(lines, ", "), strings.Join(table.columns[:table.keys], ", "))
}

// change deletes, updates and adds rows, and returns the statements for it.
func (table *randomTable) change(t *rapid.T) []string {
	others := func() (literals string) {
		for _, k := range table.kinds[table.keys:] {
			literals += rapid.OneOf(k.literal, k.literal, rapid.Just("NULL")).Draw(t, "value") + ", "
		}
		return literals
	}
	for _, key := range slices.Sorted(maps.Keys(table.rows)) {
		switch rapid.IntRange(0, 2).Draw(t, "fate") {
		case 1:
			table.rows[key] = others()
		case 2:
			delete(table.rows, key)
		}
	}
	for range rapid.IntRange(1, 20).Draw(t, "new rows") {
		key := ""
		for _, k := range table.kinds[:table.keys] {
			key += k.literal.Draw(t, "key") + ", "
		}
		table.rows[key] = others()
	}
	statements := []string{"DELETE FROM " + table.name}
	for place, key := range rapid.Permutation(slices.Sorted(maps.Keys(table.rows))).Draw(t, "order") {
		statements = append(statements, fmt.Sprintf("INSERT INTO %s VALUES (%s%s%d)", table.name, key, table.rows[key], place))
	}
	return statements
}

// plain reads the columns that need no conversion to be compared across engines.
func (table *randomTable) plain(db *testdb.DB) []string {
	exprs := []string{"place"}
	for i, column := range table.columns {
		if table.kinds[i].plain {
			exprs = append(exprs, column)
		}
	}
	return db.Rows("(SELECT " + strings.Join(exprs, ", ") + " FROM " + table.name + ") plain")
}

// TestRandomTablesGoThereAndBack sends tables into an empty database, and from there into their own definitions.
func TestRandomTablesGoThereAndBack(t *testing.T) {
	t.Parallel()
	testdb.EachPair(t, func(t *testing.T, from, to *testdb.Engine) {
		t.Parallel()
		from.New(t) // skips where a server is absent
		to.New(t)
		all := kinds(t, from, to)
		rapid.Check(t, func(r *rapid.T) {
			t := testmodel.Trial{TB: t, Rapid: r}
			there := newLink(t, from, to)
			back := join(t, there.target, from.New(t))
			round := &link{t: t, source: there.source, target: back.target}
			var tables []*randomTable
			for number := range rapid.IntRange(1, 4).Draw(r, "tables") {
				table := drawTable(r, from, to, all, number)
				tables = append(tables, table)
				round.source.Exec(table.create())
				round.target.Exec(table.create())
			}
			for range 3 {
				for _, table := range tables {
					there.source.Exec(strings.Join(table.change(r), ";\n"))
				}
				for _, l := range []*link{there, back} {
					if paths := l.export(); len(paths) > 0 {
						l.east.MustImport(paths...)
					}
				}
				for _, table := range tables {
					wantLines(t, "halfway, table "+table.name, table.plain(there.target), table.plain(there.source)...)
					round.same(table.name)
				}
			}
			there.settled()
		})
	})
}
