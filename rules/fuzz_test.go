package rules_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/synch4go/synch/rules"
)

func FuzzCodes(f *testing.F) {
	f.Add("31*,!3101,310102", "3101")
	f.Fuzz(func(t *testing.T, list, code string) {
		codes := rules.Codes(strings.Split(list, ","))
		if !codes.Valid() {
			return
		}
		// SQL is made from the patterns, and must decide as Covers does.
		patterns := codes.Patterns()
		first := slices.IndexFunc(patterns, func(p rules.Pattern) bool { return p.Text == code || p.Prefix && strings.HasPrefix(code, p.Text) })
		if want := first >= 0 && !patterns[first].Excludes; codes.Covers(code) != want {
			t.Errorf("%q covers %q: want %t", codes, code, want)
		}
	})
}

func FuzzDuration(f *testing.F) {
	f.Add("1h30m")
	f.Add("65535d")
	f.Fuzz(func(t *testing.T, text string) {
		var d, again rules.Duration
		if d.UnmarshalText([]byte(text)) == nil && (again.UnmarshalText([]byte(d.String())) != nil || again != d) {
			t.Errorf("%q gives %v, which does not read back", text, d)
		}
	})
}
