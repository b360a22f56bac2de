package hierarchy

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/internal/testkit"
	"github.com/synch4go/synch/internal/testmodel"
	"github.com/synch4go/synch/internal/testsite"
	"github.com/synch4go/synch/report"
)

// territory is a setting of codes, and the districts that it stands for.
type territory struct {
	codes     string
	districts []string
}

var (
	districts   = []string{"'31'", "'3101'", "'3102'", "'51'", "'99'", "NULL"}
	territories = []territory{
		{"'31*'", districts[:3]}, {"'51'", districts[3:4]}, {"'3101', '51'", []string{"'3101'", "'51'"}},
		{"'31*', '!3101'", []string{"'31'", "'3102'"}}, {"'*', '!31*', '3102'", districts[2:5]},
	}
)

// holding is the rows of each table.
type holding map[string][]string

// province is a receiver, and what the model expects of it.
type province struct {
	*node
	territory
	bundles []report.File
	holds   holding
	// had has every key that the province was ever due, as table and id.
	had map[string]bool
}

type line struct{ invoice, product int }

// routing is a ministry, its provinces, and a courier who keeps every file and delivers any.
type routing struct {
	hq        *node
	provinces []*province
	stamped   string
	// absent says that the routed tables are out of the feed.
	absent bool
	// district is by invoice, and partOf by product. Zero stands for NULL.
	district map[int]string
	lines    map[int]line
	partOf   map[int]int
	due      map[string]holding
	receipts []string
}

func newRouting(t *rapid.T, hq *node) *routing {
	m := &routing{hq: hq, district: map[int]string{}, lines: map[int]line{}, partOf: map[int]int{}, due: map[string]holding{}}
	hq.exec(invoiceTables, unitTable, "INSERT INTO product (id) VALUES (1), (2), (3), (4)")
	m.stamped = rapid.SampledFrom([]string{"", "table.invoice.timestamp = 'stamp'\n"}).Draw(t, "timestamp")
	m.join(t)
	m.join(t)
	return m
}

func (m *routing) join(t *rapid.T) {
	if len(m.provinces) == 3 {
		t.Skip("there are enough provinces")
	}
	e := testdb.SQLite
	if m.provinces == nil {
		e = m.hq.db.Engine
	}
	p := &province{node: m.hq.below(e, fmt.Sprint("p", len(m.provinces)), testsite.Accept), had: map[string]bool{}}
	m.provinces = append(m.provinces, p)
	m.recode(t, p)
}

func (m *routing) pick(t *rapid.T) *province {
	return m.provinces[rapid.IntRange(0, len(m.provinces)-1).Draw(t, "province")]
}

func (m *routing) recode(t *rapid.T, p *province) {
	p.territory = rapid.SampledFrom(territories).Draw(t, "codes")
	m.configure()
}

func (m *routing) setAbsent(absent bool) {
	m.absent = absent
	m.configure()
}

func (m *routing) configure() {
	settings := invoiceFeed + m.stamped + "table.unit.shared = true\n"
	if m.absent {
		settings += "skip = ['invoice', 'line', 'product']\n"
	}
	settings += "[groups]\nprovinces = ['p?']\n[peers]\n"
	for _, p := range m.provinces {
		settings += fmt.Sprintf("%s.codes = [%s]\n", p.name, p.codes)
	}
	m.hq.Configure(settings)
}

func orNull(id int) string {
	if id == 0 {
		return "NULL"
	}
	return fmt.Sprint(id)
}

func (m *routing) write(t *rapid.T) {
	id := rapid.IntRange(1, 4).Draw(t, "id")
	_, known := m.district[id]
	switch kind := rapid.SampledFrom([]string{"line", "move", "line", "move", "note", "part", "delete", "delete line"}).Draw(t, "write"); {
	case kind == "part":
		m.partOf[id] = rapid.IntRange(0, 4).Draw(t, "part of")
		m.hq.exec(fmt.Sprintf("UPDATE product SET part_of = %s WHERE id = %d", orNull(m.partOf[id]), id))
	case kind == "delete line":
		delete(m.lines, id)
		m.hq.exec(fmt.Sprint("DELETE FROM line WHERE id = ", id))
	case !known:
		m.district[id] = rapid.SampledFrom(districts).Draw(t, "district")
		m.hq.exec(fmt.Sprintf("INSERT INTO invoice (id, code, stamp) VALUES (%d, %s, '2020-06-01 12:00:00')", id, m.district[id]))
	case kind == "move":
		m.district[id] = rapid.SampledFrom(districts).Draw(t, "district")
		m.hq.exec(fmt.Sprintf("UPDATE invoice SET code = %s WHERE id = %d", m.district[id], id))
	case kind == "note":
		m.hq.exec(fmt.Sprintf("UPDATE invoice SET note = 'n%d' WHERE id = %d", len(m.due), id))
	case kind == "line":
		number, l := rapid.IntRange(1, 4).Draw(t, "line"), line{id, rapid.IntRange(0, 4).Draw(t, "product")}
		m.lines[number] = l
		m.hq.exec(fmt.Sprintf("DELETE FROM line WHERE id = %d; INSERT INTO line (id, invoice_id, product_id) VALUES (%[1]d, %d, %s)", number, id, orNull(l.product)))
	default:
		delete(m.district, id)
		maps.DeleteFunc(m.lines, func(_ int, l line) bool { return l.invoice == id })
		m.hq.exec(fmt.Sprintf("DELETE FROM line WHERE invoice_id = %d; DELETE FROM invoice WHERE id = %[1]d", id))
	}
}

var modelColumns = map[string]string{"invoice": "id, code, note", "line": "id, invoice_id, product_id", "product": "id, part_of"}

// selected works out a province's rows from the model alone.
func (m *routing) selected(p *province) holding {
	ids := map[string][]string{}
	add := func(table string, id int) {
		ids[table], p.had[fmt.Sprint(table, " ", id)] = append(ids[table], fmt.Sprint(id)), true
	}
	for id, district := range m.district {
		if slices.Contains(p.districts, district) {
			add("invoice", id)
		}
	}
	for id, l := range m.lines {
		if slices.Contains(p.districts, m.district[l.invoice]) {
			add("line", id)
			for product := l.product; product != 0 && !slices.Contains(ids["product"], fmt.Sprint(product)); product = m.partOf[product] {
				add("product", product)
			}
		}
	}
	rows := holding{}
	for table, columns := range modelColumns {
		rows[table] = m.hq.db.Query(fmt.Sprintf("SELECT %s FROM %s WHERE id IN (%s)", columns, table, strings.Join(append(ids[table], "0"), ", ")))
	}
	return rows
}

// run exports, and checks that no file names a key which its province never had.
func (m *routing) run(options exportOptions, to ...string) []report.File {
	files := m.hq.export(options, to...)
	for _, file := range files {
		for _, p := range m.provinces {
			if file.Outcome != report.Written || file.Receiver != p.name {
				continue
			}
			p.bundles = append(p.bundles, file)
			if !m.absent {
				m.due[file.Path] = m.selected(p)
			}
			for _, row := range p.open(file.Path).rows {
				if key := row.table + " " + row.values[0]; !p.had[key] {
					m.hq.t.Fatalf("%s names %s, which %s never had", file.Path, key, p.name)
				}
			}
		}
	}
	return files
}

func (m *routing) export(t *rapid.T) {
	for range rapid.IntRange(1, 5).Draw(t, "writes") {
		m.write(t)
	}
	p := m.pick(t)
	switch rapid.SampledFrom([]string{"all", "all", "all", "one", "since", "full"}).Draw(t, "kind") {
	case "all":
		m.run(exportOptions{})
	case "one":
		m.run(exportOptions{}, p.name)
	case "since":
		m.run(exportOptions{Since: new(rapid.Int64Range(0, int64(len(p.bundles))).Draw(t, "since"))}, p.name)
	case "full":
		m.run(exportOptions{Full: true}, p.name)
	}
}

// deliver imports a stick. The province must then hold just what was due with the last bundle that it applied.
func (m *routing) deliver(p *province, stick ...string) (last report.File) {
	run, _ := p.tryImport(importOptions{}, stick...)
	testkit.Must(p.t, run.Faults.Err())
	for _, last = range run.Files {
		if len(last.Faults) > 0 && last.Faults[0].Code != report.Gap {
			p.t.Fatal(last.Faults)
		} else if last.Outcome == report.Applied && m.due[last.Path] != nil {
			p.holds = m.due[last.Path]
		}
		if last.Receipt != "" {
			m.receipts = append(m.receipts, last.Receipt)
		}
	}
	p.check(p.holds)
	return last
}

func (p *province) check(want holding) {
	for table, rows := range want {
		p.db.WantQuery("SELECT "+modelColumns[table]+" FROM "+table, rows...)
	}
}

// some draws a few files, mostly late ones, and perhaps one twice.
func some(t *rapid.T, files []string) (chosen []string) {
	if len(files) == 0 {
		t.Skip("there is nothing to carry")
	}
	for _, age := range rapid.SliceOfN(rapid.IntRange(1, len(files)), 1, 3).Draw(t, "ages") {
		chosen = append(chosen, files[len(files)-age])
	}
	return chosen
}

// converge brings a province up to date, by a receipt if a stick was lost.
func (m *routing) converge(p *province) {
	m.setAbsent(false)
	m.run(exportOptions{}, p.name)
	if result := m.deliver(p, p.bundles[len(p.bundles)-1].Path); result.Outcome == report.Rejected {
		m.hq.MustImport(result.Receipt)
		m.deliver(p, paths(m.run(exportOptions{}, p.name))...)
	}
	p.check(m.selected(p))
}

func TestRoutingModel(t *testing.T) {
	testmodel.Cases(3, 200)
	testdb.EachAtOnce(t, func(outer *testing.T, e *testdb.Engine) {
		e.New(outer) // to skip here if there is no server
		rapid.Check(outer, func(t *rapid.T) {
			m := newRouting(t, newNode(testmodel.Trial{TB: outer, Rapid: t}, e, "hq"))
			t.Repeat(map[string]func(*rapid.T){
				"export": m.export, "export again": m.export, "join": m.join,
				"recode":        func(t *rapid.T) { m.recode(t, m.pick(t)) },
				"toggle tables": func(*rapid.T) { m.setAbsent(!m.absent) },
				"converge":      func(t *rapid.T) { m.converge(m.pick(t)) },
				"carry bundles": func(t *rapid.T) {
					p := m.pick(t)
					m.deliver(p, some(t, paths(p.bundles))...)
				},
				"carry receipts": func(t *rapid.T) { m.hq.MustImport(some(t, m.receipts)...) },
			})
			for _, p := range m.provinces {
				m.converge(p)
			}
		})
	})
}
