// Package formula evaluates the expressions of synch.toml on rows.
//
// The language is expr-lang's. Its own numbers are float64 and its strings are
// bytes, so every operator that touches either is replaced with an exact one.
package formula

import (
	"errors"
	"slices"
	"strings"

	"github.com/cockroachdb/apd/v3"
	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/types"
	"github.com/expr-lang/expr/vm"

	"github.com/synch4go/synch/schema"
)

// Formula is a compiled expression. Any number of goroutines may use it.
type Formula struct {
	// Reads has the places of the columns that it reads.
	Reads []int
	// Type is the type that its spelling suggests for the result.
	Type schema.Type

	names   []string
	divides bool
	program *vm.Program
}

// Find returns the place and the type of the column that a name means.
type Find func(name string) (place int, t schema.Type, err error)

// Compile reads an expression.
func Compile(source string, find Find) (*Formula, error) {
	options := []expr.Option{expr.Optimize(false), expr.DisableAllBuiltins()} // the optimizer folds in floats
	for _, name := range slices.Concat(textBuiltins, listBuiltins) {
		options = append(options, expr.EnableBuiltin(name))
	}
	for name, function := range functions {
		options = append(options, expr.Function(name, function))
	}
	tree, err := parser.Parse(source)
	if err != nil {
		return nil, plain(err)
	}
	f, env := new(Formula), types.Map{}
	columns := map[string]schema.Type{}
	for _, name := range variables(tree.Node) {
		place, t, err := find(name)
		if err != nil {
			return nil, err
		}
		f.Reads, f.names, env[name], columns[name] = append(f.Reads, place), append(f.names, name), types.Any, t
	}
	p := &patcher{source: []rune(source)}
	if f.program, err = expr.Compile(source, append(options, expr.Env(env), expr.Patch(p))...); err != nil {
		return nil, plain(err)
	}
	f.Type, f.divides = typeOf(tree.Node, columns), p.divides
	return f, nil
}

// plain leaves out the lines in which the library draws the place of an error.
func plain(err error) error {
	if located, ok := errors.AsType[*file.Error](err); ok {
		return errors.New(strings.ReplaceAll(located.Message, "formula.number", "number"))
	}
	return err
}

type visitor func(*ast.Node)

func (v visitor) Visit(node *ast.Node) { v(node) }

// variable returns the name that a node looks up: a plain one, or any in $env["…"].
func variable(node ast.Node) (name string, ok bool) {
	if member, isMember := node.(*ast.MemberNode); isMember && member.Node.String() == "$env" {
		if property, isText := member.Property.(*ast.StringNode); isText {
			return property.Value, true
		}
	} else if identifier, isName := node.(*ast.IdentifierNode); isName {
		return identifier.Value, identifier.Value != "$env"
	}
	return "", false
}

// Names returns the names that an expression reads, if it is well formed.
func Names(source string) []string {
	tree, err := parser.Parse(source)
	if err != nil {
		return nil
	}
	return variables(tree.Node)
}

func variables(root ast.Node) (names []string) {
	var declared []string
	ast.Walk(&root, visitor(func(node *ast.Node) {
		switch n := (*node).(type) {
		case *ast.VariableDeclaratorNode:
			declared = append(declared, n.Name)
		case *ast.CallNode:
			if callee, isName := n.Callee.(*ast.IdentifierNode); isName && callee.Value != "$env" {
				at := slices.Index(names, callee.Value)
				names = slices.Delete(names, at, at+1)
			}
		default:
			if name, ok := variable(n); ok {
				names = append(names, name)
			}
		}
	}))
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return slices.Contains(declared, name) })
}

// patcher replaces operators with the functions of the same names.
type patcher struct {
	source  []rune
	divides bool
}

func (p *patcher) Visit(node *ast.Node) {
	call := func(name string, arguments ...ast.Node) {
		ast.Patch(node, &ast.CallNode{Callee: &ast.IdentifierNode{Value: name}, Arguments: arguments})
	}
	orNil := func(n ast.Node) ast.Node {
		if n == nil {
			return &ast.NilNode{}
		}
		return n
	}
	switch n := (*node).(type) {
	case *ast.FloatNode:
		spelling := string(p.source[n.Location().From:n.Location().To])
		d, _, _ := apd.NewFromString(strings.ReplaceAll(spelling, "_", "")) // it is a float already
		ast.Patch(node, &ast.ConstantNode{Value: number{d}})
	case *ast.UnaryNode:
		if n.Operator == "-" || n.Operator == "+" {
			call(n.Operator, &ast.IntegerNode{}, n.Node)
		}
	case *ast.BinaryNode:
		if p.divides = p.divides || slices.Contains([]string{"/", "**", "^"}, n.Operator); functions[n.Operator] != nil {
			call(n.Operator, n.Left, n.Right)
		}
	case *ast.SliceNode:
		call("[:]", n.Node, orNil(n.From), orNil(n.To))
	case *ast.BuiltinNode:
		// As in SQL, a function of NULL is NULL.
		if slices.Contains(textBuiltins, n.Name) && len(n.Arguments) > 0 {
			ast.Patch(node, &ast.ConditionalNode{Cond: &ast.BinaryNode{Operator: "==", Left: n.Arguments[0], Right: &ast.NilNode{}}, Exp1: &ast.NilNode{}, Exp2: n})
		}
	}
}
