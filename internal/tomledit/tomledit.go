// Package tomledit changes settings in a TOML file, and leaves the rest of it as it was written, comments included.
package tomledit

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/synch4go/synch/report"
)

// Path leads to a setting. After the name of an array of tables comes an [Index].
type Path []string

// Index is the part of a path that chooses from an array of tables, counting from zero.
func Index(i int) string { return "\x00" + strconv.Itoa(i) }

func (p Path) within(outer Path) bool {
	return len(p) >= len(outer) && slices.Equal(p[:len(outer)], outer)
}

// String spells the path as a key or a header does.
func (p Path) String() string {
	return toml.Key(slices.DeleteFunc(slices.Clone(p), func(part string) bool { return strings.HasPrefix(part, "\x00") })).String()
}

// statement is a header, a key with its value, or a line that has neither and no path.
type statement struct {
	text string
	// section is the path of its header, and path its own.
	section, path Path
	header        bool
}

// Document is a TOML file.
type Document struct {
	statements []statement
	newline    string
	err        error
}

// Parse cuts a file into statements. Each is the fewest lines that are TOML by themselves.
func Parse(text string) *Document {
	d := &Document{newline: "\n"}
	if strings.Contains(text, "\r\n") {
		d.newline = "\r\n"
	}
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += d.newline
	}
	var section Path
	elements, pending := map[string]int{}, ""
	for line := range strings.Lines(text) {
		if pending += line; pending != line && !strings.ContainsAny(line, "]}") && !strings.Contains(line, `"""`) && !strings.Contains(line, "'''") {
			continue
		}
		meta, err := toml.Decode(pending, new(map[string]any))
		if err != nil {
			continue
		}
		s, keys := statement{text: pending, header: strings.HasPrefix(strings.TrimSpace(pending), "[")}, meta.Keys()
		if s.header {
			if section = Path(keys[0]); strings.HasPrefix(strings.TrimSpace(pending), "[[") {
				section = append(slices.Clip(section), Index(elements[section.String()]))
				elements[section.String()]++
			}
			s.path = section
		} else if len(keys) > 0 {
			s.path = slices.Concat(section, Path(slices.MinFunc(keys, func(a, b toml.Key) int { return len(a) - len(b) })))
		}
		s.section, pending = section, ""
		d.statements = append(d.statements, s)
	}
	if pending != "" {
		_, d.err = toml.Decode(text, new(map[string]any))
	}
	return d
}

// Text returns the file, or the first change that could not be made.
func (d *Document) Text() (string, error) {
	var text strings.Builder
	for _, s := range d.statements {
		text.WriteString(s.text)
	}
	return text.String(), d.err
}

// textOrComment finds comments, and the strings in which a # starts none.
var textOrComment = regexp.MustCompile(`(?s)"""(?:[^\\]|\\.)*?"""|'''.*?'''|"(?:[^"\\\n]|\\.)*"|'[^'\n]*'|[ \t]*#[^\r\n]*`)

// comments returns those within a statement, each on a line of its own, and the one that ends it.
func (d *Document) comments(s statement) (within, trailing string) {
	text := strings.TrimRight(s.text, "\r\n")
	for _, at := range textOrComment.FindAllStringIndex(text, -1) {
		if found := text[at[0]:at[1]]; strings.HasPrefix(strings.TrimSpace(found), "#") && at[1] == len(text) {
			trailing = found
		} else if strings.HasPrefix(strings.TrimSpace(found), "#") {
			within += strings.TrimSpace(found) + d.newline
		}
	}
	return within, trailing
}

// Set gives a setting a value: a string, a bool, or a list of strings.
func Set[V string | bool | []string](d *Document, path Path, value V) { d.change(path, value) }

// Remove takes out a setting, or a section with all that is in it. Their comments stay.
func (d *Document) Remove(path Path) {
	if d.change(path, nil); d.err != nil {
		return
	}
	for i, s := range d.statements {
		if s.path.within(path) {
			d.replace(i, nil)
		}
	}
}

func (d *Document) replace(i int, value any) {
	s := &d.statements[i]
	within, trailing := d.comments(*s)
	switch indent := s.text[:len(s.text)-len(strings.TrimLeft(s.text, " \t"))]; {
	case value != nil:
		s.text = within + indent + s.path[len(s.section):].String() + " = " + d.spell(value) + trailing + d.newline
	case trailing != "":
		*s = statement{text: within + strings.TrimSpace(trailing) + d.newline, section: s.section}
	default:
		*s = statement{text: within, section: s.section}
	}
}

func (d *Document) change(path Path, value any) {
	parent, after, related := path[:len(path)-1], -1, len(d.statements)-1
	longest := 1
	for i, s := range d.statements {
		if s.path != nil && !s.header && path.within(s.path) {
			d.changeWithin(i, path, value)
			return
		}
		if s.path.within(parent) && parent.within(s.section) && (s.path != nil || len(parent) == 0) {
			after = i
		}
		for longest < len(parent) && s.path.within(parent[:longest+1]) {
			longest++
		}
		if s.path.within(parent[:min(longest, len(parent))]) {
			related = i
		}
	}
	if value == nil {
		return
	}
	added := []statement{{text: d.newline, path: path, section: parent}}
	if after >= 0 {
		added[0].section = d.statements[after].section
	} else {
		// A new section follows the whole of the one that is most like it.
		for after = related; after+1 < len(d.statements) && d.statements[after+1].path != nil && !d.statements[after+1].header; {
			after++
		}
		for i := after + 1; i < len(d.statements) && !d.statements[i].header; i++ {
			if d.statements[i].path != nil {
				after = i
			}
		}
		header := "[" + parent.String() + "]"
		if strings.HasPrefix(parent[len(parent)-1], "\x00") {
			header = "[" + header + "]"
		}
		added = append([]statement{{text: d.newline}, {text: header + d.newline, path: parent, section: parent, header: true}}, added...)
	}
	d.statements = slices.Insert(d.statements, after+1, added...)
	d.replace(after+len(added), value)
}

// changeWithin changes the statement at a place, whose value is the setting or an inline table that holds it.
func (d *Document) changeWithin(i int, path Path, value any) {
	s := d.statements[i]
	var root map[string]any
	_, _ = toml.Decode(s.text, &root) // it has been read before
	table, own := root, path[len(s.section):]
	for _, part := range own[:len(own)-1] {
		inner, isTable := table[part].(map[string]any)
		switch {
		case isTable:
		case table[part] != nil:
			d.err = report.New(report.EditByHand, "setting", s.path.String())
			return
		case value == nil:
			return
		default:
			inner = map[string]any{}
		}
		table[part], table = inner, inner
	}
	last := own[len(own)-1]
	if old := table[last]; old == nil && value == nil || old != nil && value != nil && d.spell(old) == d.spell(value) {
		return
	}
	if table[last] = value; value == nil {
		delete(table, last)
	}
	var whole any = root
	for _, part := range s.path[len(s.section):] {
		whole = whole.(map[string]any)[part]
	}
	d.replace(i, whole)
}

func (d *Document) spell(value any) string {
	var parts []string
	switch v := value.(type) {
	case string:
		if strings.Contains(v, "\n") && !strings.Contains(v+"x", "'''") && !strings.HasSuffix(v, "'") && report.Printable(strings.NewReplacer("\n", "", "\t", "").Replace(v)) == strings.NewReplacer("\n", "", "\t", "").Replace(v) {
			return "'''" + d.newline + strings.ReplaceAll(v, "\n", d.newline) + "'''"
		}
	case []string:
		for _, element := range v {
			parts = append(parts, d.spell(element))
		}
		return d.list(parts)
	case []any:
		for _, element := range v {
			parts = append(parts, d.spell(element))
		}
		return d.list(parts)
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			parts = append(parts, Path{key}.String()+" = "+d.spell(v[key]))
		}
		return "{ " + strings.Join(parts, ", ") + " }"
	}
	text, _ := toml.Marshal(map[string]any{"v": value}) // every single value can be written
	return strings.TrimSpace(strings.TrimPrefix(string(text), "v = "))
}

func (d *Document) list(elements []string) string {
	if line := strings.Join(elements, ", "); len(line) < 100 {
		return "[" + line + "]"
	}
	return fmt.Sprintf("[%[1]s  %[2]s,%[1]s]", d.newline, strings.Join(elements, ","+d.newline+"  "))
}

// Line is one of the lines that differ between two files: Sign is - or +. With a space, it is the header that they stand under.
type Line struct{ Sign, Text string }

// Difference returns the statements that only one of two files has. Others are left out, since they may hold secrets.
func Difference(before, after string) (lines []Line) {
	older, newer := Parse(before).statements, Parse(after).statements
	id := func(s statement) string { return fmt.Sprintf("%q%s", []string(s.path), s.text) }
	count := func(statements []statement) map[string]bool {
		has := map[string]bool{}
		for _, s := range statements {
			has[id(s)] = true
		}
		return has
	}
	inOlder, inNewer, shown := count(older), count(newer), ""
	show := func(sign string, s statement) {
		if section := s.section.String(); section != shown && !s.header && s.path != nil {
			lines = append(lines, Line{" ", "[" + section + "]"})
		}
		if s.path == nil {
			return
		}
		shown = s.section.String()
		for line := range strings.Lines(s.text) {
			lines = append(lines, Line{sign, strings.TrimRight(line, "\r\n")})
		}
	}
	for len(older)+len(newer) > 0 {
		switch {
		case len(older) > 0 && (older[0].path == nil || !inNewer[id(older[0])]):
			show("-", older[0])
			older = older[1:]
		case len(newer) > 0 && (newer[0].path == nil || !inOlder[id(newer[0])]):
			show("+", newer[0])
			newer = newer[1:]
		default:
			older, newer = older[min(1, len(older)):], newer[min(1, len(newer)):]
		}
	}
	return lines
}
