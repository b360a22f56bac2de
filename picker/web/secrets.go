package web

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// shortest is the length of the shortest secret. To hide every 0 and 1 would leave no message readable.
const shortest = 4

// secrets has all that a request is made of, the longest first, since any of it may be a token that the API echoes.
type secrets []secret

type secret struct {
	// reference stands for text in a position. It names the setting, so that a token may be renewed before a load resumes.
	reference, text string
}

func (s *secrets) add(name string, value any) {
	switch value := value.(type) {
	case map[string]any:
		for key, member := range value {
			s.add(name+"."+key, member)
		}
	case []any:
		for i, element := range value {
			s.add(fmt.Sprint(name, ".", i), element)
		}
	default:
		whole := fmt.Sprint(value)
		// As in "Bearer TOKEN" and "a=TOKEN; b=TOKEN".
		parts := strings.FieldsFunc(whole, func(r rune) bool { return strings.ContainsRune(` ;,="`, r) })
		for i, part := range append([]string{whole}, parts...) {
			for form, text := range []string{url.QueryEscape(part), url.PathEscape(part), part} {
				if len(part) >= shortest {
					*s = append(*s, secret{fmt.Sprintf("${%s#%d.%d}", name, i, form), text})
				}
			}
		}
		slices.SortFunc(*s, func(a, b secret) int { return cmp.Or(len(b.text)-len(a.text), cmp.Compare(a.reference, b.reference)) })
	}
}

func (s *secrets) addURL(u *url.URL) {
	for i, segment := range strings.Split(u.Path, "/") {
		s.add(fmt.Sprint("path.", i), segment)
	}
	for i, pair := range strings.Split(u.RawQuery, "&") {
		value := pair[strings.Index(pair, "=")+1:]
		if plain, err := url.QueryUnescape(value); err == nil {
			value = plain
		}
		s.add(fmt.Sprint("query.", i), value)
	}
}

func (s secrets) replacer(pair func(secret) (from, to string), last ...string) *strings.Replacer {
	var pairs []string
	for _, one := range s {
		from, to := pair(one)
		pairs = append(pairs, from, to)
	}
	return strings.NewReplacer(append(pairs, last...)...)
}

var longWord = regexp.MustCompile(`[\pL\d]{6,}`)

// scrub takes the secrets out of a message, also those of which it quotes a part.
func (s secrets) scrub(text string) string {
	text = s.replacer(func(one secret) (string, string) { return one.text, "…" }).Replace(text)
	return longWord.ReplaceAllStringFunc(text, func(word string) string {
		if slices.ContainsFunc(s, func(one secret) bool { return strings.Contains(one.text, word) }) {
			return "…"
		}
		return word
	})
}

// respell escapes the secrets in a query in the one way that conceal knows.
func (s secrets) respell(query string) string {
	pairs := strings.Split(query, "&")
	for i, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		if plain, err := url.QueryUnescape(value); err == nil && slices.ContainsFunc(s, func(one secret) bool { return one.text == plain }) {
			pairs[i] = name + "=" + url.QueryEscape(plain)
		}
	}
	return strings.Join(pairs, "&")
}

// conceal puts references in the place of the secrets.
func (s secrets) conceal(text string) string {
	return s.replacer(func(one secret) (string, string) { return one.text, one.reference }, "$", "$$").Replace(text)
}

// reveal undoes conceal. It reports whether all the references are still to something.
func (s secrets) reveal(text string) (revealed string, whole bool) {
	rest := s.replacer(func(one secret) (string, string) { return one.reference, "" }, "$$", "").Replace(text)
	return s.replacer(func(one secret) (string, string) { return one.reference, one.text }, "$$", "$").Replace(text), !strings.Contains(rest, "$")
}
