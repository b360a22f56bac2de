package site

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"path"
	"path/filepath"
	"strings"
	"testing"
)

func TestTheAPINamesNoInternalType(t *testing.T) {
	files := 0
	wantCode(t, filepath.WalkDir("..", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && name != ".." && (entry.Name() == "internal" || entry.Name()[0] == '.') {
			return fs.SkipDir
		} else if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return err
		}
		file, internal := got(parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution)), map[string]bool{}
		for _, spec := range file.Imports {
			internal[path.Base(strings.Trim(spec.Path.Value, `"`))] = strings.Contains(spec.Path.Value, "/internal/")
		}
		files++
		ast.FileExports(file)
		ast.Inspect(file, func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.FuncDecl:
				node.Body = nil
				return node.Recv == nil || ast.IsExported(strings.TrimPrefix(types.ExprString(node.Recv.List[0].Type), "*"))
			case *ast.SelectorExpr:
				if internal[types.ExprString(node.X)] {
					t.Errorf("%s shows %s", name, types.ExprString(node))
				}
			}
			return true
		})
		return nil
	}), "")
	if files < 100 {
		t.Errorf("found only %d files", files)
	}
}
