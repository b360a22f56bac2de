package streams

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/internal/testkit"
	"github.com/synch4go/synch/internal/testmodel"
	"github.com/synch4go/synch/report"
)

// moment is the source's selected rows at its nth export.
type moment struct {
	n    int
	rows []string
}

// peer is a receiver, and what the model expects of it.
type peer struct {
	*node
	bundles []report.File
	holds   moment
	restore func()
}

// model is a sender, two receivers, and a courier who keeps every file and delivers any.
type model struct {
	*link
	peers           []*peer
	settings, where string
	moments         map[string]moment
	receipts        []report.File
	clock           time.Time
	restoreSender   func()
}

func newModel(t *rapid.T, outer *testing.T, e *testdb.Engine) *model {
	other := testdb.Engines[(slices.Index(testdb.Engines, e)+1)%len(testdb.Engines)]
	if os.Getenv("SYNCH_TEST_REQUIRE") != "1" {
		other = e // the other engine's server may be absent
	}
	m := &model{link: newLink(testmodel.Trial{TB: outer, Rapid: t}, e, e), moments: map[string]moment{}, clock: time.Date(2020, 6, 2, 0, 0, 0, 0, time.UTC)}
	m.peers = []*peer{{node: m.east}, {node: m.addPeer(other, "west")}}
	m.settings = twoPeers + rapid.SampledFrom([]string{"", "", "remember_deletes = '0s'\n"}).Draw(t, "memory") +
		forItem + rapid.SampledFrom([]string{"", stamped, overlapping}).Draw(t, "way")
	m.filter(t)
	m.hq.status() // which makes the state that is backed up
	m.restoreSender = m.hq.backUpState()
	for _, p := range m.peers {
		p.backUp()
	}
	return m
}

func (p *peer) backUp() {
	restore, held := p.backUpDatabase(), p.holds
	p.restore = func() { restore(); p.holds = held }
}

func (m *model) pick(t *rapid.T) *peer { return m.peers[rapid.IntRange(0, 1).Draw(t, "peer")] }

func (m *model) filter(t *rapid.T) {
	m.where = rapid.SampledFrom([]string{"v >= 0", "v <> 1", "id > 4 OR v = 0"}).Draw(t, "where")
	m.hq.Configure(m.settings + "where = '" + m.where + "'")
}

func (m *model) selected() []string {
	return m.hq.db.Query("SELECT id, v FROM item WHERE " + m.where + " ORDER BY id")
}

func (m *model) put(id, v int) {
	m.clock = m.clock.Add(90 * time.Minute)
	m.exec(fmt.Sprint("DELETE FROM item WHERE id = ", id), fmt.Sprintf("INSERT INTO item VALUES (%d, %d, '%s')", id, v, m.clock.Format(time.DateTime)))
}

func (m *model) write(t *rapid.T) {
	for range rapid.IntRange(1, 3).Draw(t, "writes") {
		if id, v := rapid.IntRange(1, 6).Draw(t, "id"), rapid.IntRange(-2, 2).Draw(t, "v"); v < 0 {
			m.exec(fmt.Sprint("DELETE FROM item WHERE id = ", id))
		} else {
			m.put(id, v)
		}
	}
}

// inSequence fails on any fault but those that a courier or a restore can cause.
func (m *model) inSequence(files []report.File, err error) []report.File {
	for _, file := range files {
		if len(file.Faults) > 0 && file.Faults[0].Class() != report.OutOfSequence {
			m.t.Fatal(file.Faults)
		}
	}
	if len(files) == 0 {
		m.t.Fatal("no results: ", err)
	}
	return files
}

func (m *model) run(options exportOptions, to ...string) []report.File {
	files, now := m.inSequence(m.hq.tryExport(options, to...)), moment{len(m.moments) + 1, m.selected()}
	for _, file := range files {
		for _, p := range m.peers {
			if file.Outcome == report.Written && file.Receiver == p.Config.Site {
				p.bundles, m.moments[file.Path] = append(p.bundles, file), now
			}
		}
	}
	return files
}

func (m *model) export(t *rapid.T) {
	m.write(t)
	var options exportOptions
	switch rapid.SampledFrom([]string{"plain", "plain", "plain", "plain", "plain", "since", "since", "full", "resync"}).Draw(t, "kind") {
	case "since":
		options = since(rapid.Int64Range(0, 4).Draw(t, "since"))
	case "full":
		options.Full = true
	case "resync":
		options = resync
	}
	m.run(options, rapid.SampledFrom([][]string{nil, {"east"}, {"west"}}).Draw(t, "to")...)
}

// deliver imports a stick. The peer must then be at the last bundle that it says it applied.
func (m *model) deliver(p *peer, options importOptions, stick ...report.File) []report.File {
	results := m.inSequence(p.tryImport(options, stick...))
	for _, result := range results {
		if at := m.moments[result.Path]; result.Outcome == report.Applied && at.n < p.holds.n {
			m.t.Fatalf("%s was applied, but is older than what %s held", result.Path, p.Config.Site)
		} else if result.Outcome == report.Applied {
			p.holds = at
		} else if result.Outcome == report.AlreadyApplied && at.n > p.holds.n {
			m.t.Fatalf("%s is said to be applied, but is newer than what %s holds", result.Path, p.Config.Site)
		}
		if result.Receipt != "" {
			m.receipts = append(m.receipts, receipt(result))
		}
	}
	if p.holds.n > 0 {
		p.wantItems(p.holds.rows...)
	} else if slices.Contains(p.db.Tables(), "item") {
		m.t.Fatalf("%s has a table, but applied no bundle", p.Config.Site)
	}
	return results
}

// recent draws some of the files, mostly late ones.
func recent(t *rapid.T, files []report.File) (chosen []report.File) {
	if len(files) == 0 {
		t.Skip("there is nothing to carry")
	}
	for _, age := range rapid.SliceOfN(rapid.IntRange(1, len(files)), 1, 4).Draw(t, "ages") {
		chosen = append(chosen, files[len(files)-age])
	}
	return chosen
}

func (m *model) carryBundles(t *rapid.T) {
	p := m.pick(t)
	m.deliver(p, rapid.SampledFrom([]importOptions{prune, {}}).Draw(t, "options"), recent(t, p.bundles)...)
}

func (m *model) carryReceipts(t *rapid.T) {
	m.inSequence(m.hq.tryImport(importOptions{}, recent(t, m.receipts)...))
}

func (m *model) mishap(t *rapid.T) {
	switch rapid.SampledFrom([]string{"back up", "back up", "restore sender", "restore receiver", "lose state", "filter"}).Draw(t, "mishap") {
	case "back up":
		m.restoreSender = m.hq.backUpState()
		m.pick(t).backUp()
	case "restore sender":
		m.restoreSender()
	case "restore receiver":
		m.pick(t).restore()
	case "lose state":
		testkit.Must(m.t, os.RemoveAll(m.hq.stateDir()))
		m.hq.status()
	case "filter":
		m.filter(t)
	}
}

// converge does what each refusal says, until the peer has the source's rows.
func (m *model) converge(t *rapid.T, p *peer) {
	// A restore shows only once there is something to send.
	m.put(100+len(m.moments), 0)
	var options exportOptions
	for range 4 {
		result := m.run(options, p.Config.Site)[0]
		if result.Outcome == report.Written {
			file := result
			if result = m.deliver(p, importOptions{}, file)[0]; len(result.Faults) > 0 && result.Faults[0].Code == report.NeedsAdopt {
				result = m.deliver(p, prune, file)[0]
			}
		}
		if result.Outcome == report.Applied {
			p.wantItems(m.selected()...)
			return
		}
		if len(result.Faults) == 0 {
			t.Fatalf("%s is behind, but the outcome is: %s", p.Config.Site, result.Outcome)
		}
		switch fault := result.Faults[0]; {
		case fault.Code != report.Gap:
			testkit.Says(m.t, fault.Remedy(), "--resync")
			options = resync
		case rapid.Bool().Draw(t, "by receipt"):
			m.inSequence(m.hq.tryImport(importOptions{}, receipt(result)))
			options = exportOptions{}
		default:
			position, err := strconv.ParseInt(fault.Args["position"], 10, 64)
			testkit.Must(m.t, err)
			options = since(position)
		}
	}
	t.Fatalf("the remedies did not bring %s up to date", p.Config.Site)
}

// TestModel takes rapid's flags, such as -rapid.seed and -rapid.checks. By default it runs the same few cases.
func TestModel(t *testing.T) {
	testmodel.Cases(8, 200)
	testdb.Each(t, func(outer *testing.T, e *testdb.Engine) {
		e.New(outer) // to skip here if there is no server
		rapid.Check(outer, func(t *rapid.T) {
			m := newModel(t, outer, e)
			t.Repeat(map[string]func(*rapid.T){
				"export": m.export, "export again": m.export,
				"carry bundles": m.carryBundles, "carry more bundles": m.carryBundles, "carry receipts": m.carryReceipts,
				"mishap":   m.mishap,
				"converge": func(t *rapid.T) { m.converge(t, m.pick(t)) },
			})
			for _, p := range m.peers {
				m.converge(t, p)
			}
		})
	})
}
