package exporter

import (
	"fmt"
	"slices"

	"github.com/synch4go/synch/bundle"
	"github.com/synch4go/synch/rules"
)

// class is the peers that get the very same rows of a table, which are then encoded once for them all.
type class struct {
	peers []*recipient
	codes rules.Codes
	own   own
	whole bool
	since int64

	rows, prints, seen queue
}

// audience finds the classes that a route reaches, without asking each of thousands.
type audience struct {
	classes []*class
	// byCode has the classes with an entry for a code or, followed by *, for a prefix.
	byCode map[string][]*class
}

// classify sorts the feed's peers. Those that are not served now have a class without peers, since their rows are routed all the same.
func (t *table) classify() {
	known := map[string]*class{}
	for _, peer := range t.run.Peers {
		if !t.isSentTo(peer.Site) {
			continue
		}
		c, r := &class{own: t.owners[peer.Site]}, t.run.served[peer.Site]
		var unaudited []string
		if t.routed() {
			c.codes = peer.Codes
		}
		if r != nil {
			c.whole, c.since = r.wantsWhole(t), r.since
			if r.audit != nil {
				unaudited = r.stream.Altered[t.name]
			}
		}
		if c.whole {
			c.since = 0
		}
		key := fmt.Sprintf("%q %q %q %v %d", c.codes, c.own, unaudited, c.whole, c.since)
		if known[key] == nil {
			known[key] = t.audience.add(c)
		}
		if r != nil {
			known[key].serve(r)
		}
	}
}

func (a *audience) add(c *class) *class {
	c.rows.role, c.prints.role, c.seen.role = bundle.Rows, bundle.Fingerprints, bundle.Seen
	if a.classes = append(a.classes, c); a.byCode == nil {
		a.byCode = map[string][]*class{}
	}
	for _, entry := range c.codes {
		a.byCode[entry] = append(a.byCode[entry], c)
	}
	return c
}

func (c *class) serve(r *recipient) {
	c.peers = append(c.peers, r)
	c.rows.to, c.prints.to, c.seen.to = c.peers, c.peers, c.peers
}

// selected returns the classes whose codes select a route.
func (a *audience) selected(r route) []*class {
	code, routed := r.fact(hasCode)
	if !routed {
		return slices.DeleteFunc(slices.Clone(a.classes), func(c *class) bool { return !r.selects(c.codes) })
	}
	candidates := slices.Clone(a.byCode[code])
	for end := range len(code) + 1 {
		candidates = append(candidates, a.byCode[code[:end]+"*"]...)
	}
	var found []*class
	for _, c := range candidates {
		if r.selects(c.codes) && !slices.Contains(found, c) {
			found = append(found, c)
		}
	}
	return found
}

// reach is where a route leads.
type reach struct {
	// classes are those that are served now and get the row.
	classes []*class
	// lost says that no peer of the feed has the row's code.
	lost bool
}

// reaches remembers where routes lead. Each goroutine has its own.
type reaches struct {
	audience *audience
	known    map[string]*reach
}

func (a *audience) reaches() reaches { return reaches{a, map[string]*reach{}} }

func (m reaches) of(r route) *reach {
	const most = 1 << 16 // rows may all have codes of their own
	if found := m.known[string(r)]; found != nil {
		return found
	} else if len(m.known) == most {
		clear(m.known)
	}
	found := &reach{classes: slices.DeleteFunc(m.audience.selected(r), func(c *class) bool { return c.peers == nil || c.own.includes(r) })}
	if code, routed := r.fact(hasCode); routed {
		found.lost = len(found.classes) == 0 && len(m.audience.selected(route{}.with(hasCode, []byte(code)))) == 0
	} else {
		_, found.lost = r.fact(noCode)
	}
	m.known[string(r)] = found
	return found
}
