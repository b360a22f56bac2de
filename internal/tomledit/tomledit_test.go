package tomledit

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/BurntSushi/toml"
)

const written = `# by hand
site = "hq" # ours
database = 'postgres://u:secret@db/x#y'

[feeds.budget]
  to = ["east"]   # only east
tables = [
  "a", # the first
  "b]",
]
table.c = { where = "x > 1", omit = ["y"] }

# payments
[feeds.budget.table."pay ment"]
where = """
[not.a.header] # nor a comment"""

[[feeds.budget.scripts]]
name = "one"

[[feeds.budget.scripts]]
name = "two" # keep

[accept.east]
tables = ["*"]`

func TestEditsTouchNothingElse(t *testing.T) {
	feed := func(parts ...string) Path { return append(Path{"feeds", "budget"}, parts...) }
	for name, c := range map[string]struct {
		edit     func(*Document)
		old, new string
	}{
		"nothing":    {func(d *Document) { Set(d, feed("tables"), []string{"a", "b]"}); d.Remove(feed("skip")) }, "", ""},
		"value":      {func(d *Document) { Set(d, feed("to"), []string{"west"}) }, `["east"]   #`, `["west"]   #`},
		"long list":  {func(d *Document) { Set(d, feed("tables"), []string{"a"}) }, "tables = [\n  \"a\", # the first\n  \"b]\",\n]", "# the first\ntables = [\"a\"]"},
		"new key":    {func(d *Document) { Set(d, feed("deletes"), false) }, "[\"y\"] }\n", "[\"y\"] }\ndeletes = false\n"},
		"inline":     {func(d *Document) { Set(d, feed("table", "c", "where"), `"n" = 'a'`) }, `{ where = "x > 1", omit = ["y"] }`, `{ omit = ["y"], where = "\"n\" = 'a'" }`},
		"removal":    {func(d *Document) { d.Remove(feed("table", "pay ment", "where")) }, "where = \"\"\"\n[not.a.header] # nor a comment\"\"\"\n", ""},
		"element":    {func(d *Document) { d.Remove(feed("scripts", Index(1))) }, "[[feeds.budget.scripts]]\nname = \"two\" # keep", "# keep"},
		"in element": {func(d *Document) { Set(d, feed("scripts", Index(0), "sql"), "A;\nB;") }, "\"one\"\n", "\"one\"\nsql = '''\nA;\nB;'''\n"},
		"append":     {func(d *Document) { Set(d, feed("scripts", Index(2), "name"), "3") }, "# keep\n", "# keep\n\n[[feeds.budget.scripts]]\nname = \"3\"\n"},
		"section":    {func(d *Document) { Set(d, feed("table", "表", "route"), "r") }, "comment\"\"\"\n", "comment\"\"\"\n\n[feeds.budget.table.\"表\"]\nroute = \"r\"\n"},
		"last":       {func(d *Document) { Set(d, Path{"peers", "east", "codes"}, []string{"1"}) }, "[\"*\"]\n", "[\"*\"]\n\n[peers.east]\ncodes = [\"1\"]\n"},
	} {
		for _, newline := range []string{"\n", "\r\n"} {
			d := Parse(strings.ReplaceAll(written, "\n", newline))
			c.edit(d)
			got, err := d.Text()
			if want := strings.ReplaceAll(strings.Replace(written+"\n", c.old, c.new, 1), "\n", newline); got != want || err != nil {
				t.Errorf("%s: got %v and\n%s", name, err, got)
			}
			if difference := fmt.Sprint(Difference(strings.ReplaceAll(written, "\n", newline), got)); strings.Contains(difference, "secret") || (difference == "[]") != (c.old == "") {
				t.Errorf("%s: the difference is %s", name, difference)
			}
		}
	}
}

func FuzzSet(f *testing.F) {
	f.Add(written, "pay ment", "a\n'''\"")
	f.Fuzz(func(t *testing.T, text, table, value string) {
		type config struct {
			Feeds map[string]struct {
				Table map[string]struct{ Where string }
			}
		}
		d := Parse(text)
		Set(d, Path{"feeds", "budget", "table", table, "where"}, value)
		edited, err := d.Text()
		var c config
		// An edit that does not read is refused by whoever saves it. One that reads must be right.
		if _, readErr := toml.Decode(edited, &c); err == nil && readErr == nil && utf8.ValidString(table+value) && !strings.HasPrefix(table, "\x00") &&
			strings.ReplaceAll(c.Feeds["budget"].Table[table].Where, "\r", "") != strings.ReplaceAll(value, "\r", "") {
			t.Errorf("got\n%s", edited)
		}
	})
}
