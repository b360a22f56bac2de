package report

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// eachNode visits the product's code under a folder.
func eachNode(t *testing.T, root string, visit func(ast.Node)) {
	t.Helper()
	err := filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go") {
			for node := range ast.Preorder(must(parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution))) {
				visit(node)
			}
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

// literal returns a string as its id has it, without an indent or a heading's mark.
func literal(node ast.Node) string {
	if text, ok := node.(*ast.BasicLit); ok && text.Kind == token.STRING {
		return strings.TrimLeft(must(strconv.Unquote(text.Value)), " >")
	}
	return ""
}

func catalogueTexts() []string {
	texts := []string{place, copyAgainInConsole}
	for code, e := range catalogue {
		texts = append(texts, e.message, e.remedy, consoleRemedies[code])
	}
	return texts
}

func consoleTexts() (texts []string) {
	for _, path := range must(filepath.Glob("../internal/server/templates/*")) {
		for _, call := range regexp.MustCompile(`[{( ]t ("(?:[^"\\]|\\.)*")`).FindAllSubmatch(must(os.ReadFile(path)), -1) {
			texts = append(texts, must(strconv.Unquote(string(call[1]))))
		}
	}
	return texts
}

// commandTexts returns the lines, headings and help of the command line.
func commandTexts(t *testing.T) (texts []string) {
	t.Helper()
	eachNode(t, "../cmd", func(node ast.Node) {
		switch node := node.(type) {
		case *ast.CallExpr:
			if method, ok := node.Fun.(*ast.SelectorExpr); ok && (method.Sel.Name == "line" || method.Sel.Name == "say") {
				texts = append(texts, literal(node.Args[0]))
			} else if ok && strings.Contains(method.Sel.Name, "Var") {
				texts = append(texts, literal(node.Args[len(node.Args)-1]))
			}
		case *ast.KeyValueExpr:
			if key, ok := node.Key.(*ast.Ident); ok && (key.Name == "Short" || key.Name == "Long") {
				texts = append(texts, literal(node.Value))
			}
		case *ast.CompositeLit:
			if slices.ContainsFunc(node.Elts, func(e ast.Expr) bool { text, ok := e.(*ast.BasicLit); return ok && strings.HasPrefix(text.Value, `">`) }) {
				for _, heading := range node.Elts {
					texts = append(texts, literal(heading))
				}
			}
		}
	})
	words := regexp.MustCompile(`[a-zA-Z]{2}`)
	return slices.DeleteFunc(texts, func(text string) bool { return !words.MatchString(text) || strings.HasPrefix(text, "$ ") })
}

func TestEveryTextIsTranslated(t *testing.T) {
	t.Parallel()
	texts := slices.Concat(catalogueTexts(), consoleTexts(), commandTexts(t))
	// The values of these types are shown as words.
	for _, folder := range []string{".", "../rules", "../internal/state"} {
		eachNode(t, folder, func(node ast.Node) {
			if spec, ok := node.(*ast.ValueSpec); ok && len(spec.Values) == 1 {
				if name, ok := spec.Type.(*ast.Ident); ok && slices.Contains([]string{"Outcome", "Command", "JobStatus"}, name.Name) {
					texts = append(texts, literal(spec.Values[0]))
				}
			}
		})
	}
	slices.Sort(texts)
	for _, text := range slices.Compact(texts) {
		if text != "" && Chinese.translate(text) == text {
			t.Errorf("report/translations lacks %q", text)
		}
	}
}

var verb = regexp.MustCompile(`%(?:\[\d\])?((?:\.\d)?[sdfqv])`)

func TestTranslationsKeepTheirBlanksAndFlags(t *testing.T) {
	t.Parallel()
	if len(chinese().ids) != len(must(translations.ReadDir("translations"))) {
		t.Fatal("a file of translations cannot be read")
	}
	kept := regexp.MustCompile(`\{[a-z]+\}|--[a-z-]+`)
	marks := func(text string) []string {
		all := slices.Compact(slices.Sorted(slices.Values(kept.FindAllString(text, -1))))
		for _, found := range verb.FindAllStringSubmatch(text, -1) {
			all = append(all, found[1])
		}
		return slices.Sorted(slices.Values(append(all, strings.Repeat("‹", strings.Count(text, "‹")), strings.Repeat("›", strings.Count(text, "›")))))
	}
	seen := map[string]bool{}
	for _, ids := range chinese().ids {
		for _, id := range ids {
			if got := Chinese.translate(id); !slices.Equal(marks(got), marks(id)) {
				t.Errorf("%q has %q, but its translation has %q", id, marks(id), marks(got))
			}
			if seen[id] {
				t.Errorf("%q is in two files", id)
			}
			seen[id] = true
		}
	}
}

func TestNoTranslationIsUnused(t *testing.T) {
	t.Parallel()
	used := slices.Concat(catalogueTexts(), consoleTexts())
	eachNode(t, "..", func(node ast.Node) {
		if text := literal(node); text != "" {
			used = append(used, text)
		}
	})
	code := strings.Join(used, "\n")
	for topic, ids := range chinese().ids {
		for _, id := range ids {
			found := topic == "system" || slices.Contains(used, id)
			if topic == "details" { // the code composes these from pieces
				found = !slices.ContainsFunc(blank.Split(id, -1), func(piece string) bool { return !strings.Contains(code, strings.TrimSpace(piece)) })
			}
			if !found {
				t.Errorf("%s has %q, which nothing says", topic, id)
			}
		}
	}
}

func TestProseIsTranslatedAndDataIsNot(t *testing.T) {
	t.Parallel()
	for want, fault := range map[string]*Fault{
		"另一项操作正在使用传输任务 page。":                  New(Locked, "what", "feed page"),
		"无法读取 empty：文件或文件夹不存在。":                New(BadUsage, "detail", "Cannot read empty: no such file or directory"),
		"创建表 keys 时未包含：列 a 已删除；CHECK (b > 0)。": New(NotCarried, "table", "keys", "detail", "column a is gone; CHECK (b > 0)"),
		"文件已损坏或不完整：unheard; of {path}。":        New(DamagedFile, "detail", "unheard; of {path}"),
		"磁盘已满：permission denied。":              New(DiskFull, "local", "permission denied"),
	} {
		if got := Chinese.Message(fault); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
