package tabulate

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/resolver"
	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

// matcher decides which field fills which column, as the fields turn up.
type matcher struct {
	// written counts the columns of in that are the table's.
	written int
	// paths has the path that the settings give each column of in, and open says which may take a field of their own name.
	paths []string
	open  []bool
	// taken has the paths that other tables read.
	taken []string
	// fills says, for each final column, that the source fills it.
	fills []atomic.Bool

	mu sync.Mutex
	// fields has the field that fills each column of in.
	fields    map[int]string
	unmatched []string
	err       error
}

func (b *builder) prepareMatching(all []*Table, filledBefore []string) {
	in := &schema.Table{Name: b.Definition.Name, Columns: b.in}
	b.paths, b.open, b.fills, b.fields = make([]string, len(b.in)), make([]bool, len(b.in)), make([]atomic.Bool, len(b.final)), map[int]string{}
	b.taken = b.elsewhere(all)
	if len(b.plan.tables) > 0 {
		b.link(in)
	}
	for _, other := range all {
		for _, path := range other.Fields {
			if fromRoot, ok := strings.CutPrefix(path, "$."); ok && b.From == "" {
				b.taken = append(b.taken, fromRoot)
			}
		}
	}
	for _, column := range slices.Sorted(maps.Keys(b.Fields)) {
		for _, name := range b.spell(in, "fields", []string{column}) {
			b.givePath(in.Position(name), "fields."+column, b.Fields[column])
		}
	}
	for at, c := range b.final {
		made := hasKey(b.Compute, c.Name) || hasKey(b.Constant, c.Name)
		b.fills[at].Store(made || b.plan.dialect == nil || slices.Contains(b.parentAt, at) || slices.Contains(filledBefore, c.Name) || at < b.written && isOuter(b.paths[at]))
	}
	for at, c := range b.in {
		isRead := slices.ContainsFunc(b.read, func(name string) bool { return strings.EqualFold(name, c.Name) })
		b.open[at] = b.paths[at] == "" && !slices.Contains(b.parentAt, at) && (isRead || !hasKey(b.Compute, c.Name) && !hasKey(b.Constant, c.Name))
	}
	for _, c := range b.Found {
		// The survey has opened every object, and one of them may fill a column whole.
		for end := range c.Name {
			if c.Name[end] == '.' && end > 0 && b.plan.layout.Fields == nil {
				b.useOf(c.Name[:end])
			}
		}
		if u := b.useOf(c.Name); u.columns == nil && b.plan.layout.Fields != nil {
			b.noteUnmatched(c.Name)
		}
	}
	if b.faults.Add(report.FaultsOf(b.err)...); b.plan.layout.Fields != nil {
		for _, name := range b.absent() {
			b.faults.Add(report.New(report.UnknownField, "setting", b.Section, "field", name, "nearest", resolver.Nearest(name, schema.Names(b.Found))))
		}
	}
}

func (b *builder) givePath(at int, setting, path string) {
	b.paths[at] = path
	if fromRoot, ok := strings.CutPrefix(path, "$."); ok {
		b.outer = append(b.outer, outerField{at: at, path: split(fromRoot)})
	} else if list, ok := strings.CutPrefix(path, "#"); ok {
		step := len(b.from) - 1
		if list != "" {
			step = slices.Index(b.from, list)
		}
		if b.outer = append(b.outer, outerField{at: at, step: step}); step < 0 {
			b.refuse(setting, "# numbers the elements of a list that from names")
		}
	}
}

func (t *tablePlan) hasField(path string) bool {
	return slices.ContainsFunc(t.Found, func(c schema.Column) bool { return c.Name == path })
}

// useOf matches a field: by the settings, else with the column of just that name, else with one of nearly that name.
func (t *tablePlan) useOf(path string) (u use) {
	name := path
	if path == itself {
		name = columnFor(path)
	}
	folded := fold(name)
	var exact, loose []int
	for at, c := range t.in {
		switch given := t.paths[at]; {
		case isOuter(given):
		case given == path, given != "" && fold(given) == folded && !t.hasField(given):
			u.columns = append(u.columns, at)
		case strings.HasPrefix(given, path+"."):
			u.opens, u.indexes = true, true
		case !t.open[at]:
		case c.Name == name:
			exact = append(exact, at)
		case fold(c.Name) == folded && !t.hasField(c.Name):
			loose = append(loose, at)
		case strings.HasPrefix(fold(c.Name), folded):
			u.opens = true
		}
	}
	u.opens = u.opens || !slices.Contains(t.taken, path) && slices.ContainsFunc(t.taken, func(other string) bool { return strings.HasPrefix(other, path+".") })
	if u.columns = append(u.columns, exact...); u.columns == nil {
		u.columns = loose
	} else {
		loose = nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(loose) > 1 {
		t.err = report.New(report.TwoColumns, "table", t.Name, "field", path, "column", t.in[loose[0]].Name, "other", t.in[loose[1]].Name, "setting", t.Section)
	}
	for _, at := range u.columns {
		if other, filled := t.fields[at]; filled && other != path && t.err == nil {
			t.err = report.New(report.TwoFields, "table", t.Name, "field", other, "other", path, "column", t.in[at].Name, "setting", t.Section)
		}
		if t.fields[at] = path; at < t.written {
			t.fills[at].Store(true)
		}
	}
	return u
}

func (t *tablePlan) failure() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.err
}

func (t *tablePlan) noteUnmatched(path string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.unmatched) < report.MaxFaults && !slices.Contains(t.unmatched, path) && !slices.Contains(t.taken, path) {
		t.unmatched = append(t.unmatched, path)
	}
}

// filled returns the places of the final columns that the source has filled so far.
func (t *tablePlan) filled() []int {
	return slices.DeleteFunc(schema.Sequence(len(t.final)), func(at int) bool { return !t.fills[at].Load() })
}

// absent returns the fields that the settings or the expressions ask for, and that have not come.
func (t *tablePlan) absent() (names []string) {
	for at, c := range t.in {
		if _, came := t.fields[at]; !came && !isOuter(t.paths[at]) && (t.paths[at] != "" || at >= t.written) {
			names = append(names, cmp.Or(t.paths[at], c.Name))
		}
	}
	return names
}

func (t *tablePlan) notes() (notes report.Faults) {
	t.mu.Lock()
	defer t.mu.Unlock()
	list := func(names []string) string {
		return strings.Join(sqlgen.Map(slices.Sorted(slices.Values(names)), strconv.Quote), ", ")
	}
	if t.unmatched != nil {
		notes.Append(report.New(report.FieldsUnmatched, "table", t.Name, "fields", list(t.unmatched)))
	}
	if absent := t.absent(); absent != nil && len(t.fields) > 0 {
		notes.Append(report.New(report.FieldsAbsent, "table", t.Name, "fields", list(absent)))
	}
	return notes
}
