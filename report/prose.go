package report

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// isProse reports whether a blank holds Synch's own words. All others hold data, which is never translated.
func isProse(name string) bool { return name == "detail" || name == "what" }

// maxProse bounds the work on a text from another site's receipt.
const maxProse = 2000

// phrase recognises the texts that were composed as its template says.
type phrase struct {
	template string
	pattern  *regexp.Regexp
}

// phrases has those with the most fixed text first, so that the closest one wins.
var phrases = sync.OnceValue(func() (all []phrase) {
	for _, template := range slices.Concat(chinese().ids["details"], chinese().ids["system"]) {
		words := blank.Split(template, -1)
		pattern := regexp.QuoteMeta(words[0])
		for i, name := range blank.FindAllString(template, -1) {
			name = strings.Trim(name, "{}")
			value := `[^;]+?` // a semicolon starts the next phrase of a list
			if isProse(name) {
				value = `.+`
			}
			pattern += `(?P<` + name + `>` + value + `)` + regexp.QuoteMeta(words[i+1])
		}
		all = append(all, phrase{template, regexp.MustCompile(`^` + pattern + `$`)})
	}
	fixed := func(p phrase) int { return len(blank.ReplaceAllString(p.template, "")) }
	slices.SortFunc(all, func(a, b phrase) int { return cmp.Or(fixed(b)-fixed(a), cmp.Compare(a.template, b.template)) })
	return all
})

// Explain translates prose that was composed in English, such as a fault's detail. It works on the finished
// text, because that is what receipts and history keep. What fits no known phrase stays as it is.
func (l Language) Explain(prose string) string {
	if l == English || len(prose) > maxProse {
		return prose
	}
	for _, p := range phrases() {
		if values := p.pattern.FindStringSubmatch(prose); values != nil {
			var pairs []string
			for i, name := range p.pattern.SubexpNames()[1:] {
				pairs = append(pairs, name, values[i+1])
			}
			return l.Say(p.template, pairs...)
		}
	}
	if first, rest, isList := strings.Cut(prose, "; "); isList {
		if one, others := l.Explain(first), l.Explain(rest); one != first || others != rest {
			return one + "；" + others
		}
	}
	return prose
}
