package resolver

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/synch4go/synch/schema"
)

// Patterns is a list of names and patterns, made ready to match thousands of tables as [Matches] does.
type Patterns struct {
	home  string
	names map[string]bool
	globs []string
}

// NewPatterns takes a list from synch.toml, and the default schema.
func NewPatterns(list []string, home string) Patterns {
	p := Patterns{home: home, names: map[string]bool{}}
	for _, entry := range list {
		if isGlob(entry) {
			p.globs = append(p.globs, entry)
		} else {
			p.names[strings.ToLower(entry)] = true
		}
	}
	return p
}

func isGlob(entry string) bool { return strings.ContainsAny(entry, `*?[\`) }

// Match reports whether any entry covers a table.
func (p Patterns) Match(name schema.Name) bool {
	return name.Schema == "" && p.names[strings.ToLower(name.Table)] || p.names[strings.ToLower(cmp.Or(name.Schema, p.home)+"."+name.Table)] ||
		matchesAny(p.globs, name, p.home)
}

// Literally returns the pattern that matches just one name.
func Literally(name string) string {
	return strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`).Replace(name)
}

// Matches reports whether a name or pattern from synch.toml covers a table. Letter
// case does not count. Without a dot, it covers tables of the default schema, home.
func Matches(pattern string, name schema.Name, home string) bool {
	glob := func(pattern, name string) bool {
		pattern, name = strings.ToLower(pattern), strings.ToLower(name)
		// A slash in a name is nothing special here.
		ok, _ := path.Match(strings.ReplaceAll(pattern, "/", "\x00"), strings.ReplaceAll(name, "/", "\x00"))
		return ok || pattern == name
	}
	if name.Schema == "" && glob(pattern, name.Table) {
		return true
	}
	space, table, dotted := strings.Cut(pattern, ".")
	return dotted && glob(space, cmp.Or(name.Schema, home)) && glob(table, name.Table)
}

func matchesAny(patterns []string, name schema.Name, home string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return Matches(pattern, name, home) })
}
