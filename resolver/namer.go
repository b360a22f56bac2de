package resolver

import (
	"strconv"
	"strings"

	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

// namer hands out names that nothing in a database has, whatever the letter case.
type namer struct {
	taken   map[string]bool
	maxName int
}

func newNamer(catalog *schema.Catalog, maxName int) namer {
	n := namer{map[string]bool{}, maxName}
	for _, name := range catalog.Taken {
		n.claim(name)
	}
	return n
}

func (n namer) claim(name schema.Name) (wasFree bool) {
	folded := strings.ToLower(name.String())
	wasFree, n.taken[folded] = !n.taken[folded], true
	return wasFree
}

// free claims stem+suffix, cut and numbered as needed.
func (n namer) free(space, stem, suffix string) string {
	stem = strings.ReplaceAll(stem, "\x00", "")
	for number := 1; ; number++ {
		end := suffix
		if number > 1 {
			end += strconv.Itoa(number)
		}
		name := strings.ToValidUTF8(stem[:min(len(stem), n.maxName-len(end))], "") + end
		if n.claim(schema.Name{Schema: space, Table: name}) {
			return name
		}
	}
}

// ScratchNames returns a function that gives out names for scratch tables, none
// of which hides a table of any schema.
func ScratchNames(catalog *schema.Catalog, traits sqlgen.Traits) func(stem, suffix string) string {
	n := namer{map[string]bool{}, traits.MaxName}
	for _, name := range catalog.Taken {
		n.claim(schema.Name{Table: name.Table})
	}
	return func(stem, suffix string) string { return n.free("", stem, suffix) }
}
