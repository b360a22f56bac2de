package rules

import (
	"slices"
	"strings"
)

// Peer says which rows concern one peer.
type Peer struct {
	// Codes selects the rows that it receives of a routed table. The default is its name.
	Codes Codes `toml:"codes"`
	// Owns selects the rows that it may write here. The default is Codes.
	Owns Codes `toml:"owns"`
}

// Codes is a set of site codes. "31*" stands for all that start with 31, and a
// leading "!" takes codes out. The most exact entry that fits a code decides.
type Codes []string

// Pattern is one entry of [Codes].
type Pattern struct {
	Text             string
	Prefix, Excludes bool
}

func parsePattern(entry string) (p Pattern) {
	entry, p.Excludes = strings.CutPrefix(entry, "!")
	p.Text, p.Prefix = strings.CutSuffix(entry, "*")
	return p
}

// rank is higher for a pattern that overrules another.
func (p Pattern) rank() int {
	rank := 4 * len(p.Text)
	if !p.Prefix {
		rank += 2
	}
	if p.Excludes {
		rank++
	}
	return rank
}

// Patterns returns the entries in an order in which the first that fits decides.
func (c Codes) Patterns() []Pattern {
	patterns := make([]Pattern, len(c))
	for i, entry := range c {
		patterns[i] = parsePattern(entry)
	}
	slices.SortStableFunc(patterns, func(a, b Pattern) int { return b.rank() - a.rank() })
	return patterns
}

// Valid reports whether every entry is a code or a prefix.
func (c Codes) Valid() bool {
	return !slices.ContainsFunc(c.Patterns(), func(p Pattern) bool {
		return strings.Contains(p.Text, "*") || p.Text == "" && !p.Prefix || p.Text != strings.TrimSpace(p.Text)
	})
}

// Covers reports whether a code is in the set.
func (c Codes) Covers(code string) (covered bool) {
	best := -1
	for _, entry := range c {
		if p := parsePattern(entry); p.rank() > best && (p.Text == code || p.Prefix && strings.HasPrefix(code, p.Text)) {
			best, covered = p.rank(), !p.Excludes
		}
	}
	return covered
}

// Overlaps reports whether a code is in both sets. Letter case does not count, as in some databases it does not.
func (c Codes) Overlaps(other Codes) bool {
	fold := func(codes Codes) (folded Codes) {
		for _, entry := range codes {
			folded = append(folded, strings.ToLower(entry))
		}
		return folded
	}
	c, other = fold(c), fold(other)
	return slices.ContainsFunc(slices.Concat(c, other).Patterns(), func(p Pattern) bool {
		if p.Prefix {
			p.Text += "*" // a code that no longer entry fits
		}
		return c.Covers(p.Text) && other.Covers(p.Text)
	})
}

// Own returns the code that stands for the set's site itself: the first entry, if that is one whole code.
func (c Codes) Own() (code string, ok bool) {
	if len(c) == 0 {
		return "", false
	}
	p := parsePattern(c[0])
	return p.Text, !p.Prefix && !p.Excludes
}
