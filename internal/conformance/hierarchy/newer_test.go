package hierarchy

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/internal/testkit"
	"github.com/synch4go/synch/internal/testmodel"
	"github.com/synch4go/synch/internal/testsite"
	"github.com/synch4go/synch/report"
)

const contacts = "SELECT id, name FROM contact"

// newerWith has contact go both ways with the peers. Keys of the feed can be appended.
func newerWith(peers ...string) (settings string) {
	for _, peer := range peers {
		settings += "[accept." + peer + "]\ntables = ['contact']\ntable.contact.on_conflict = 'newer'\n"
	}
	return settings + "[feeds.main]\nto = ['" + strings.Join(peers, "', '") + "']\ntables = ['contact']\ntable.contact.timestamp = 'stamp'\n"
}

// star returns hq and the sites around it, each with an empty table contact. The first of those has hq's engine.
func star(t testing.TB, e *testdb.Engine, peers ...string) []*node {
	sites := []*node{newNode(t, e, "hq")}
	sites[0].Configure(newerWith(peers...))
	for _, name := range peers {
		sites, e = append(sites, sites[0].below(e, name, newerWith("hq"))), testdb.SQLite
	}
	for _, n := range sites {
		n.exec("CREATE TABLE contact (id integer PRIMARY KEY, name varchar(40), stamp STAMP)")
	}
	return sites
}

// put writes a contact at a minute of the test's own clock.
func put(id int, name string, minute int) string {
	stamp := time.Date(2020, 6, 1, 0, minute, 0, 0, time.UTC).Format(time.DateTime)
	return fmt.Sprintf("DELETE FROM contact WHERE id = %d; INSERT INTO contact VALUES (%[1]d, '%s', '%s')", id, name, stamp)
}

func drop(id int) string { return fmt.Sprint("DELETE FROM contact WHERE id = ", id) }

// settle exchanges bundles between hq and the others until none has anything to send.
func settle(sites []*node) {
	for range 6 {
		quiet := true
		for _, n := range sites[1:] {
			up, down := n.send(sites[0]), sites[0].send(n)
			quiet = quiet && up.Outcome == report.NoChanges && down.Outcome == report.NoChanges
		}
		if quiet {
			return
		}
	}
	sites[0].t.Fatal("the sites keep sending")
}

func allHave(sites []*node, rows ...string) {
	sites[0].t.Helper()
	settle(sites)
	for _, n := range sites {
		n.db.WantQuery(contacts, rows...)
	}
}

func TestConflictsAreSettledAndListed(t *testing.T) {
	testdb.EachAtOnce(t, func(t *testing.T, e *testdb.Engine) {
		sites := star(t, e, "east")
		hq, east := sites[0], sites[1]
		for id := range 7 {
			hq.exec(put(id, "old", 0))
		}
		hq.send(east)
		hq.take(east.export(exportOptions{Full: true}))

		hq.exec(put(1, "hq", 2), put(2, "hq", 1), drop(3), put(4, "hq", 1), put(5, "hq", 1), drop(6))
		east.exec(put(0, "east", 1), put(1, "east", 1), put(2, "east", 2), put(3, "east", 1), drop(4), put(5, "east", 1))
		down, up := hq.export(exportOptions{}), east.export(exportOptions{})
		atEast, atHQ := east.take(down), hq.take(up)
		testsite.WantNote(t, atEast, report.ConflictTaken, "id=1")
		testsite.WantNote(t, atEast, report.DeleteLost, "id=3")
		testsite.WantNote(t, atEast, report.DeleteUndone, "id=4")
		testsite.WantNote(t, atHQ, report.ConflictKept, "id=1")
		testsite.WantNote(t, atHQ, report.DeleteUndone, "id=3")
		testsite.WantNote(t, atHQ, report.DeleteLost, "id=4")
		testkit.Equal(t, "the conflicts at each", [2]int64{atEast.Tables[0].Conflicts, atHQ.Tables[0].Conflicts}, [2]int64{5, 5})
		allHave(sites, "0|east", "1|hq", "2|east", "3|east", "4|hq", "5|east")
		testkit.Equal(t, "the audit", east.take(hq.export(exportOptions{Audit: true})).Outcome, report.Matches)
	})
}

func TestEditsInTurnAreNoConflictAndNoEcho(t *testing.T) {
	t.Parallel()
	sites := star(t, testdb.SQLite, "east")
	for minute := range 4 {
		from, to := sites[minute%2], sites[1-minute%2]
		testkit.Equal(t, "conflicts", from.send(to, put(1, fmt.Sprint(minute), minute)).Tables[0].Conflicts, 0)
		back := to.export(exportOptions{})
		carries(back, from, 0, 0)
		from.take(back)
	}
	allHave(sites, "1|3")
}

func TestTheOriginsStampCounts(t *testing.T) {
	t.Parallel()
	sites := star(t, testdb.Postgres, "east", "west")
	hq, east, west := sites[0], sites[1], sites[2]
	hq.exec(`CREATE FUNCTION restamp() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.stamp = now(); RETURN NEW; END';
CREATE TRIGGER restamp BEFORE INSERT OR UPDATE ON contact FOR EACH ROW EXECUTE FUNCTION restamp()`)
	east.send(hq, put(1, "east", 1), put(2, "east", 3))
	west.exec(put(1, "west", 2), put(2, "west", 2))
	hq.send(west)
	allHave(sites, "1|west", "2|east")
}

func TestDeleteReachesTheSiteThatMadeTheRow(t *testing.T) {
	t.Parallel()
	sites := star(t, testdb.SQLite, "east", "west")
	sites[1].exec(put(1, "east", 1))
	allHave(sites, "1|east")
	sites[2].exec(drop(1))
	allHave(sites)
}

func TestRowComesBackAndGoesAgain(t *testing.T) {
	t.Parallel()
	sites := star(t, testdb.SQLite, "east")
	hq, east := sites[0], sites[1]
	hq.send(east, put(1, "hq", 1))
	east.send(hq, put(1, "east", 2))
	hq.send(east, drop(1))
	back := east.export(exportOptions{})
	carries(back, hq, 0, 0)
	hq.take(back)
	east.send(hq, put(1, "again", 3))
	east.exec(drop(1))
	allHave(sites)
}

func TestVersionsThatCrossEndAsOne(t *testing.T) {
	testdb.EachAtOnce(t, func(t *testing.T, e *testdb.Engine) {
		sites := star(t, e, "east")
		hq, east := sites[0], sites[1]
		east.exec(put(1, "east", 1))
		late := east.export(exportOptions{})
		hq.send(east, put(1, "hq", 2))
		hq.exec(drop(1))
		hq.take(late)
		allHave(sites, "1|east")
	})
}

func TestCrossingVersionsConvergeWithoutDeletes(t *testing.T) {
	t.Parallel()
	sites := star(t, testdb.SQLite, "east")
	hq, east := sites[0], sites[1]
	hq.Configure(newerWith("east") + "deletes = false\n")
	east.Configure(newerWith("hq") + "deletes = false\n")
	east.exec(put(1, "old", 1))
	hq.exec(put(1, "new", 2))
	oldBundle, newBundle := east.export(exportOptions{}), hq.export(exportOptions{})
	hq.exec(drop(1))
	hq.take(oldBundle)
	east.take(newBundle)
	allHave(sites, "1|old")
}

// Each site ends up with the other's version, and only one that nobody has deleted may remain.
func TestDeletedVersionDoesNotReturnWhenVersionsCross(t *testing.T) {
	cases := []struct {
		name                 string
		isShared, deletesOld bool
		expected             []string
	}{
		{name: "new row", expected: []string{"1|old"}},
		{name: "shared row", isShared: true, expected: []string{"1|old"}},
		{name: "both deleted", deletesOld: true},
		{name: "both deleted in a shared row", isShared: true, deletesOld: true},
	}
	testdb.EachAtOnce(t, func(t *testing.T, e *testdb.Engine) {
		for _, c := range cases {
			for _, newIndex := range []int{0, 1} {
				t.Run(fmt.Sprint(c.name, newIndex), func(t *testing.T) {
					sites := star(t, e, "east")
					newSite, oldSite := sites[newIndex], sites[1-newIndex]
					if c.isShared {
						oldSite.send(newSite, put(1, "shared", 0))
					}
					oldSite.exec(put(1, "old", 1))
					newSite.exec(put(1, "new", 2))
					oldBundle, newBundle := oldSite.export(exportOptions{}), newSite.export(exportOptions{})
					newSite.exec(drop(1))
					if c.deletesOld {
						oldSite.exec(drop(1))
					}
					newSite.take(oldBundle)
					oldSite.take(newBundle)
					allHave(sites, c.expected...)
				})
			}
		}
	})
}

func TestEqualRowsThatCrossAreKept(t *testing.T) {
	t.Parallel()
	sites := star(t, testdb.SQLite, "east")
	hq, east := sites[0], sites[1]
	hq.exec(put(1, "equal", 1))
	east.exec(put(1, "equal", 1))
	down, up := hq.export(exportOptions{}), east.export(exportOptions{})
	east.take(down)
	hq.take(up)
	allHave(sites, "1|equal")
}

func TestNewerWithRoutes(t *testing.T) {
	t.Parallel()
	sites := star(t, testdb.SQLite, "east", "west")
	hq, east, west := sites[0], sites[1], sites[2]
	hq.Configure(newerWith("east", "west") + "table.contact.route = 'name'\n[peers]\neast.codes = ['east*']\nwest.codes = ['west*', 'east shared']")
	settle(sites)
	east.send(hq, put(1, "east", 1), put(2, "east", 1), put(3, "east shared", 1))
	hq.exec(put(1, "west", 2), drop(2))
	files := hq.export(exportOptions{})
	carries(files, west, 2, 0)
	east.take(files)
	west.take(files)
	west.exec(drop(3))
	settle(sites)
	east.db.WantQuery(contacts)
	west.db.WantQuery(contacts, "1|west")
	hq.db.WantQuery(contacts, "1|west")
}

func TestNewerNeedsAStamp(t *testing.T) {
	t.Parallel()
	sites := star(t, testdb.SQLite, "east")
	sites[1].Configure("[feeds.main]\nto = ['hq']\ntables = ['contact']")
	sites[0].refuses(sites[1].export(exportOptions{}), report.Usage, report.NeedsStamp, "contact")
}

// way is one direction between two sites, and the bundles that are on it.
type way struct {
	from, to *node
	sticks   []string
}

// TestNewerModel has two or three sites edit the same few rows while their bundles are late, lost or doubled.
// They must end with the same rows, and with each row's latest version unless that was deleted.
func TestNewerModel(t *testing.T) {
	testmodel.Cases(3, 200)
	testdb.EachAtOnce(t, func(outer *testing.T, e *testdb.Engine) {
		e.New(outer) // to skip here if there is no server
		rapid.Check(outer, func(t *rapid.T) {
			peers := rapid.SampledFrom([][]string{{"east", "west"}, {"east"}}).Draw(t, "peers")
			sites := star(testmodel.Trial{TB: outer, Rapid: t}, e, peers...)
			var ways []*way
			for _, n := range sites[1:] {
				ways = append(ways, &way{from: n, to: sites[0]}, &way{from: sites[0], to: n})
			}
			pick := func(t *rapid.T) *way {
				w := ways[rapid.IntRange(0, len(ways)-1).Draw(t, "way")]
				t.Logf("from %s to %s", w.from.name, w.to.name)
				return w
			}
			// With routes, a contact goes where the first letter of its name says.
			routed := rapid.Bool().Draw(t, "routed")
			if routed {
				sites[0].Configure(newerWith(peers...) + "table.contact.route = 'name'\n[peers]\neast.codes = ['e*', 'b*']\nwest.codes = ['w*', 'b*']")
			}
			// With wrong clocks there is no latest version, but the sites must still agree.
			skew := rapid.SampledFrom([]int{0, 0, 6}).Draw(t, "skew")
			clock, latest, deleted := 0, map[int]string{}, map[string]bool{}
			write := func(t *rapid.T) {
				n, id := pick(t).from, rapid.IntRange(1, 2).Draw(t, "id")
				if held := n.db.Query(fmt.Sprint(contacts, " WHERE id = ", id)); held != nil && rapid.Bool().Draw(t, "delete") {
					n.exec(drop(id))
					deleted[held[0]] = true
					return
				}
				clock++
				name := fmt.Sprint(rapid.SampledFrom([]string{"b", "e", "w"}).Draw(t, "for"), clock, n.name)
				n.exec(put(id, name, clock+rapid.IntRange(0, skew).Draw(t, "ahead")))
				latest[id] = fmt.Sprint(id, "|", name)
			}
			export := func(t *rapid.T) *way {
				w := pick(t)
				options := rapid.SampledFrom([]exportOptions{{}, {}, {}, {Full: true}}).Draw(t, "options")
				w.sticks = append(w.sticks, paths(w.from.export(options, w.to.name))...)
				return w
			}
			deliver := func(w *way, sticks []string) {
				if sticks == nil {
					return
				}
				if _, err := w.to.tryImport(importOptions{}, sticks...); err != nil && report.FaultsOf(err)[0].Code != report.Gap {
					t.Fatal(err)
				}
			}
			send := func(t *rapid.T) {
				w := export(t)
				deliver(w, w.sticks)
				w.sticks = nil
			}
			t.Repeat(map[string]func(*rapid.T){
				"write": write, "write again": write, "send": send, "send again": send,
				"export": func(t *rapid.T) { export(t) },
				"carry": func(t *rapid.T) {
					w := pick(t)
					deliver(w, some(t, w.sticks))
				},
			})
			for _, w := range ways {
				deliver(w, w.sticks)
			}
			settle(sites)
			rows := sites[0].db.Query(contacts)
			for _, n := range sites[1:] {
				n.db.WantQuery(contacts, slices.DeleteFunc(slices.Clone(rows), func(row string) bool {
					// A site keeps its own version, whatever the route.
					return routed && !strings.Contains(row, "|b") && !strings.Contains(row, "|"+n.name[:1]) && !strings.HasSuffix(row, n.name)
				})...)
			}
			for _, row := range latest {
				if kept := slices.Contains(rows, row); skew == 0 && !kept && !deleted[row] {
					t.Fatalf("the sites have %q, and lost the latest version %s", rows, row)
				} else if skew == 0 && kept && deleted[row] {
					t.Fatalf("%s was deleted, and is back", row)
				}
			}
		})
	})
}
