package sqlite

import (
	"regexp"
	"slices"
	"strings"
)

// tokenPattern matches one token, with the space and the comments before it.
var tokenPattern = regexp.MustCompile(`(?s)((?:\s|--[^\n]*|/\*.*?(?:\*/|$))*)('(?:[^']|'')*'|"(?:[^"]|"")*"|` + "`(?:[^`]|``)*`" + `|\[[^\]]*\]|[\w$\x{80}-\x{10ffff}]+|.|$)`)

// token is a word, a quoted text or a sign. One in parentheses has all that is between them.
type token struct{ space, text string }

func (t token) is(words ...string) bool { return slices.Contains(words, fold(t.text)) }

func (t token) names(name string) bool { return fold(t.unquote()) == fold(name) }

func (t token) unquote() string {
	text := t.text
	if last := len(text) - 1; last > 0 && strings.ContainsAny(text[:1], "'\"`[") {
		text = strings.ReplaceAll(text[1:last], text[last:]+text[last:], text[last:])
	}
	return text
}

func tokenize(sql string) (tokens []token) {
	depth := 0
	for _, match := range tokenPattern.FindAllStringSubmatch(sql, -1) {
		if depth == 0 {
			tokens = append(tokens, token{match[1], match[2]})
		} else {
			tokens[len(tokens)-1].text += match[0]
		}
		depth += map[string]int{"(": 1, ")": -1}[match[2]]
	}
	return tokens
}

// list returns what stands between the commas of a token in parentheses.
func (t token) list() [][]token {
	items := [][]token{nil}
	for _, inner := range tokenize(t.text[1 : len(t.text)-1]) {
		last := len(items) - 1
		if inner.text != "," {
			items[last] = append(items[last], inner)
		} else {
			items = append(items[:last], append(items[last], token{space: inner.space}), nil)
		}
	}
	return items
}

func spell(tokens []token) string {
	var sql strings.Builder
	for _, t := range tokens {
		sql.WriteString(t.space + t.text)
	}
	return sql.String()
}

func opens(t token) bool { return strings.HasPrefix(t.text, "(") }

func createsIndex(sql, name string) bool {
	tokens := tokenize(sql)
	on := slices.IndexFunc(tokens, func(t token) bool { return t.is("on") })
	return tokens[1].is("index", "unique") && tokens[on-1].names(name)
}

// definition is a CREATE TABLE that SQLite has accepted. Its items are the columns and the table's constraints.
type definition struct {
	head, tail string
	items      [][]token
}

func parseDefinition(sql string) *definition {
	tokens := tokenize(sql)
	body := slices.IndexFunc(tokens, opens)
	return &definition{head: spell(tokens[:body]) + tokens[body].space, tail: spell(tokens[body+1:]), items: tokens[body].list()}
}

func (d *definition) String() string {
	var items []string
	for _, item := range d.items {
		if slices.ContainsFunc(item, func(t token) bool { return t.text != "" }) {
			items = append(items, spell(item))
		}
	}
	return d.head + "(" + strings.Join(items, ",") + ")" + d.tail
}

func (d *definition) add(constraint string) { d.items = append(d.items, []token{{" ", constraint}}) }

func (d *definition) has(word string) bool {
	return slices.ContainsFunc(tokenPattern.FindAllStringSubmatch(d.String(), -1), func(match []string) bool { return fold(match[2]) == word })
}

func isColumn(item []token) bool {
	return len(item) > 0 && !item[0].is("constraint", "primary", "unique", "check", "foreign")
}

// nextConstraint returns the place, from a start on, at which an item's next constraint begins, or its end.
func nextConstraint(item []token, start int) int {
	for i := start; i < len(item); i++ {
		switch t := item[i]; {
		case t.is("null", "default") && item[i-1].is("set", "not", "default"), t.is("not") && item[i+1].is("deferrable"), t.is("references") && !isColumn(item):
		case t.is("", "constraint", "primary", "not", "null", "unique", "check", "default", "collate", "references", "generated", "as", "foreign"):
			return i
		}
	}
	return len(item)
}

func (d *definition) setType(column, declared string) {
	for i, item := range d.items {
		if isColumn(item) && item[0].names(column) {
			d.items[i] = slices.Replace(item, 1, nextConstraint(item, 1), token{" ", declared})
		}
	}
}

// dropConstraint takes away the constraints on just these columns that begin with a word, wherever they are declared.
func (d *definition) dropConstraint(word string, columns []string) {
	for i, item := range d.items {
		column, first := isColumn(item), word
		if column && word == "foreign" {
			first = "references"
		}
		for at := 0; at < len(item); at++ {
			end := nextConstraint(item, at+1)
			switch {
			case !item[at].is(first):
				continue
			case column && (len(columns) > 1 || !item[0].names(columns[0]) || item[min(at+1, len(item)-1)].is("deferrable")):
				continue
			case !column && !slices.EqualFunc(item[at+slices.IndexFunc(item[at:], opens)].list(), columns, func(part []token, name string) bool { return part[0].names(name) }):
				continue
			}
			if at >= 2 && item[at-2].is("constraint") {
				at -= 2
			}
			// The space stays, because a comment in it may end with its line.
			item = slices.Replace(item, at, end, token{space: strings.TrimRight(item[at].space, " ")})
		}
		d.items[i] = item
	}
}
