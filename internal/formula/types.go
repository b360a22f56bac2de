package formula

import (
	"slices"

	"github.com/expr-lang/expr/ast"

	"github.com/synch4go/synch/schema"
)

func typeOf(node ast.Node, columns map[string]schema.Type) schema.Type {
	decimal, text, truth := schema.Type{Kind: schema.Decimal}, schema.Type{Kind: schema.Text}, schema.Type{Kind: schema.Bool}
	if name, ok := variable(node); ok {
		switch t := columns[name]; {
		case t.IsNumber():
			return decimal
		case t.IsMoment() || t.Kind == schema.Bool || t.Kind == schema.Time:
			return schema.Type{Kind: t.Kind, Scale: t.Scale}
		}
	}
	switch n := node.(type) {
	case *ast.IntegerNode, *ast.FloatNode:
		return decimal
	case *ast.BoolNode:
		return truth
	case *ast.UnaryNode:
		return typeOf(n.Node, columns)
	case *ast.VariableDeclaratorNode:
		columns[n.Name] = typeOf(n.Value, columns)
		return typeOf(n.Expr, columns)
	case *ast.ConditionalNode:
		if _, isNil := n.Exp1.(*ast.NilNode); isNil {
			return typeOf(n.Exp2, columns)
		}
		return typeOf(n.Exp1, columns)
	case *ast.BinaryNode:
		if slices.Contains([]string{"+", "-", "??"}, n.Operator) {
			return typeOf(n.Left, columns)
		} else if slices.Contains([]string{"*", "/", "%", "**", "^"}, n.Operator) {
			return decimal
		}
		return truth
	case *ast.CallNode:
		if n.Callee.String() == "number" {
			return decimal
		}
	case *ast.BuiltinNode:
		switch n.Name {
		case "round", "floor", "ceil", "abs", "min", "max":
			if len(n.Arguments) > 0 {
				return typeOf(n.Arguments[0], columns)
			}
		case "len", "count":
			return schema.Int64
		case "all", "any", "none", "one", "hasPrefix", "hasSuffix":
			return truth
		}
	}
	return text
}
