package cmd_test

import (
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/synch4go/synch/cmd"
)

var (
	codeBlock    = regexp.MustCompile("(?s)```(\\w*)\n(.*?)\n```")
	settingsFile = regexp.MustCompile(`^# (\S+\.toml)\n`)
	serverURL    = regexp.MustCompile(`'postgres://\S+'`)
	// building finds the lines that made the program under test, and run these tests.
	building = regexp.MustCompile(`(?m)^(go install|make test)\b.*`)
)

// blocks returns the language and the text of each code block of a page that has one of the texts, or of all if there are none.
func blocks(ts *testscript.TestScript, page string, texts []string) (found [][]string) {
	content, err := os.ReadFile(filepath.Join("..", page))
	ts.Check(err)
	for _, match := range codeBlock.FindAllStringSubmatch(string(content), -1) {
		if len(texts) == 0 || slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(match[2], text) }) {
			found = append(found, match[1:])
		}
	}
	for _, text := range texts {
		if !slices.ContainsFunc(found, func(b []string) bool { return strings.Contains(b[1], text) }) {
			ts.Fatalf("%s has no code block with %q", page, text)
		}
	}
	return found
}

// block prints the first code block of a page that has the text.
func block(ts *testscript.TestScript, args []string) {
	printLines(ts, blocks(ts, args[0], args[1:])[0][1:])
}

// follow does what a page's code blocks say, in their order: all of them, or those with the texts that follow its name.
// It runs commands, with $SERVER for the reader's own server, and adds settings to the file that their first line names.
func follow(ts *testscript.TestScript, args []string) {
	var script string
	for _, b := range blocks(ts, args[0], args[1:]) {
		if language, text := b[0], b[1]; language == "sh" {
			script += building.ReplaceAllString(serverURL.ReplaceAllLiteralString(text, `"$SERVER"`), "") + "\n"
		} else if file := settingsFile.FindStringSubmatch(text); file != nil {
			script += "cat >> " + file[1] + " <<'END'\n" + text + "\nEND\n"
		}
	}
	ts.Check(ts.Exec("sh", "-exc", script))
}

// manual returns the text of every page, by its path from the project's root.
func manual(t *testing.T) map[string]string {
	t.Helper()
	top, _ := filepath.Glob("../*.md")
	docs, _ := filepath.Glob("../docs/*.md")
	pages := map[string]string{}
	for _, file := range append(top, docs...) {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		pages[filepath.ToSlash(file[len("../"):])] = string(text)
	}
	return pages
}

func commandTree() *cobra.Command {
	root := cmd.Commands()
	root.InitDefaultCompletionCmd()
	return root
}

var (
	// commandLine finds synch at the start of a line or of quoted code, or after sudo or $(.
	commandLine = regexp.MustCompile("(?m)(?:^|^\\$ |`|\\$\\(|sudo -u synch )synch ([^`#)\n]+)")
	longFlag    = regexp.MustCompile(`(?:^|[\s\[` + "`" + `])--([a-z][a-z-]*)`)
)

func flagsIn(text string) (names []string) {
	for _, match := range longFlag.FindAllStringSubmatch(text, -1) {
		names = append(names, match[1])
	}
	return names
}

func TestManualNamesRealCommandsAndFlags(t *testing.T) {
	root, lines := commandTree(), 0
	for page, text := range manual(t) {
		for _, line := range commandLine.FindAllStringSubmatch(text, -1) {
			lines++
			command, _, err := root.Find(strings.Fields(line[1]))
			if err != nil || command == root {
				t.Errorf("%s: synch %s: no such command", page, line[1])
				continue
			}
			for _, name := range flagsIn(line[1]) {
				if command.Flag(name) == nil {
					t.Errorf("%s: synch %s: no flag --%s", page, line[1], name)
				}
			}
		}
	}
	if lines < 50 {
		t.Errorf("found only %d commands", lines)
	}
}

// A command's flags stand in the first cell of its row, or of a row in the section of its name.
func TestCommandsPageHasEveryFlagAndNoOther(t *testing.T) {
	page := manual(t)["docs/commands.md"]
	var check func(parent *cobra.Command)
	check = func(parent *cobra.Command) {
		for _, command := range parent.Commands() {
			name := strings.TrimPrefix(command.CommandPath(), "synch ")
			rows := regexp.MustCompile("(?m)^\\| \\[?`"+name+"(`| [^a-z]).*? ?\\| ").FindAllString(page, -1)
			if len(rows) == 0 {
				t.Errorf("%s is not listed", name)
			}
			_, section, _ := strings.Cut(page, "\n## "+name+"\n")
			section, _, _ = strings.Cut(section, "\n## ")
			rows = append(rows, regexp.MustCompile(`(?m)^\| .*? \| `).FindAllString(section, -1)...)
			listed := slices.Compact(slices.Sorted(slices.Values(flagsIn(strings.Join(rows, " ")))))
			var flags []string
			command.LocalFlags().VisitAll(func(f *pflag.Flag) { flags = append(flags, f.Name) })
			if !slices.Equal(listed, flags) {
				t.Errorf("%s has the flags %v, but the page lists %v", name, flags, listed)
			}
			if name != "completion" { // whose commands are the shells
				check(command)
			}
		}
	}
	check(commandTree())
}

var (
	link        = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)`)
	notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)
)

func TestManualLinksResolve(t *testing.T) {
	pages := manual(t)
	for page, text := range pages {
		if strings.HasPrefix(page, "docs/") && !strings.Contains(pages["README.md"], "]("+page+")") {
			t.Errorf("the README does not list %s", page)
		}
		for _, match := range link.FindAllStringSubmatch(codeBlock.ReplaceAllString(text, ""), -1) {
			target, anchor := page, match[2]
			if match[1] != "" {
				target = path.Join(path.Dir(page), match[1])
			}
			isAnchor := func(h []string) bool {
				return strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-") == anchor
			}
			headings := heading.FindAllStringSubmatch(codeBlock.ReplaceAllString(pages[target], ""), -1)
			if _, err := os.Stat(filepath.Join("..", target)); err != nil || anchor != "" && !slices.ContainsFunc(headings, isAnchor) {
				t.Errorf("%s: %s leads nowhere", page, match[0])
			}
		}
	}
}
