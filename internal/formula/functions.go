package formula

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/expr-lang/expr/vm/runtime"

	"github.com/synch4go/synch/schema"
)

// The library's functions that are exact, and give the same result each time.
var (
	textBuiltins = []string{"len", "trim", "trimPrefix", "trimSuffix", "upper", "lower", "split", "replace", "repeat", "hasPrefix", "hasSuffix", "date", "duration"}
	listBuiltins = []string{"all", "any", "none", "one", "filter", "map", "count", "join", "first", "last"}
)

// quotientDigits is how far a division goes. A result that uses most of them did not come out even.
const quotientDigits = 200

var (
	exact     = &apd.BaseContext
	quotients = apd.BaseContext.WithPrecision(quotientDigits)
)

type function = func(arguments ...any) (any, error)

var functions = map[string]function{
	"+": strict(2, 2, add), "-": strict(2, 2, subtract), "*": strict(2, 2, multiply), "/": strict(2, 2, reduced("/", quotients.Quo)),
	"%": strict(2, 2, arithmetic("%", quotients.Rem)), "**": strict(2, 2, reduced("**", quotients.Pow)), "^": strict(2, 2, reduced("^", quotients.Pow)),
	"==": func(a ...any) (any, error) { return equal(a[0], a[1]) },
	"!=": func(a ...any) (any, error) { same, err := equal(a[0], a[1]); return !same, err },
	"<":  ordered(-1), "<=": ordered(-1, 0), ">": ordered(1), ">=": ordered(0, 1),
	"in": among, "[:]": cut,
	"round": strict(1, 2, rounded(apd.RoundHalfUp)), "floor": strict(1, 2, rounded(apd.RoundFloor)), "ceil": strict(1, 2, rounded(apd.RoundCeiling)),
	"abs": strict(1, 1, absolute), "min": strict(2, math.MaxInt, extreme(-1)), "max": strict(2, math.MaxInt, extreme(1)),
	"number": strict(1, 1, toNumber), "string": strict(1, 1, toText),
}

// strict checks the number of arguments, and makes a function NULL when one of them is.
func strict(fewest, most int, f function) function {
	return func(a ...any) (any, error) {
		if len(a) < fewest || len(a) > most {
			return nil, fmt.Errorf("a function is given %d arguments, which it does not take", len(a))
		}
		if slices.ContainsFunc(a, func(value any) bool { return value == nil }) {
			return nil, nil
		}
		return f(a...)
	}
}

func arithmetic(name string, apply func(result, x, y *apd.Decimal) (apd.Condition, error)) function {
	return func(a ...any) (any, error) {
		x, xIsNumber := decimalOf(a[0])
		y, yIsNumber := decimalOf(a[1])
		if !xIsNumber || !yIsNumber {
			return nil, fmt.Errorf("%s does not take %s and %s; number() and string() convert", name, kindOf(a[0]), kindOf(a[1]))
		}
		result := new(apd.Decimal)
		_, err := apply(result, x, y)
		return number{result}, err
	}
}

func reduced(name string, apply func(result, x, y *apd.Decimal) (apd.Condition, error)) function {
	return arithmetic(name, func(result, x, y *apd.Decimal) (apd.Condition, error) {
		condition, err := apply(result, x, y)
		result.Reduce(result)
		return condition, err
	})
}

// smallInts returns two ints whose sum and product cannot overflow.
func smallInts(a []any) (x, y int, ok bool) {
	x, xIsInt := a[0].(int)
	y, yIsInt := a[1].(int)
	return x, y, xIsInt && yIsInt && x == int(int32(x)) && y == int(int32(y))
}

var addNumbers, subtractNumbers, multiplyNumbers = arithmetic("+", exact.Add), arithmetic("-", exact.Sub), arithmetic("*", exact.Mul)

func add(a ...any) (any, error) {
	if x, y, ok := smallInts(a); ok {
		return x + y, nil
	}
	if kinds := kindOf(a[0]) + "+" + kindOf(a[1]); kinds == "text+text" || strings.HasSuffix(kinds, "time") && !strings.HasPrefix(kinds, "a number") {
		return runtime.Add(a[0], a[1]), nil
	}
	return addNumbers(a...)
}

func subtract(a ...any) (any, error) {
	if x, y, ok := smallInts(a); ok {
		return x - y, nil
	}
	switch a[0].(type) {
	case time.Time, time.Duration:
		return runtime.Subtract(a[0], a[1]), nil
	}
	return subtractNumbers(a...)
}

func multiply(a ...any) (any, error) {
	if x, y, ok := smallInts(a); ok {
		return x * y, nil
	}
	return multiplyNumbers(a...)
}

// compare refuses values of two kinds, where "false" would hide a slip such as code == 7 on a text column.
func compare(a, b any) (int, error) {
	switch x := a.(type) {
	case int:
		if y, ok := b.(int); ok {
			return cmp.Compare(x, y), nil
		}
	case string:
		if y, ok := b.(string); ok {
			return cmp.Compare(x, y), nil
		} else if _, ok := b.(time.Time); ok {
			order, err := compare(b, a)
			return -order, err
		}
	case bool:
		if y, ok := b.(bool); ok {
			return cmp.Compare(fmt.Sprint(x), fmt.Sprint(y)), nil
		}
	case time.Duration:
		if y, ok := b.(time.Duration); ok {
			return cmp.Compare(x, y), nil
		}
	case time.Time:
		if text, ok := b.(string); ok {
			if y, _, misfit := schema.ParseMoment([]byte(text)); misfit == schema.Fits {
				return x.Compare(y), nil
			}
		} else if y, ok := b.(time.Time); ok {
			return x.Compare(y), nil
		}
	}
	x, xIsNumber := decimalOf(a)
	y, yIsNumber := decimalOf(b)
	if !xIsNumber || !yIsNumber || x.Form == apd.NaN || y.Form == apd.NaN {
		return 0, fmt.Errorf("%s cannot be compared with %s; number(), string() and date() convert", kindOf(a), kindOf(b))
	}
	return x.Cmp(y), nil
}

func equal(a, b any) (bool, error) {
	if a == nil || b == nil {
		return a == nil && b == nil, nil
	}
	order, err := compare(a, b)
	return order == 0, err
}

func ordered(orders ...int) function {
	return func(a ...any) (any, error) {
		if a[0] == nil || a[1] == nil {
			return false, nil
		}
		order, err := compare(a[0], a[1])
		return slices.Contains(orders, order), err
	}
}

func among(a ...any) (any, error) {
	list := reflect.ValueOf(a[1])
	if list.Kind() != reflect.Slice {
		return nil, fmt.Errorf("in takes a list, not %s", kindOf(a[1]))
	}
	for i := range list.Len() {
		if same, err := equal(a[0], list.Index(i).Interface()); same || err != nil {
			return same, err
		}
	}
	return false, nil
}

// cut counts text in characters.
func cut(a ...any) (any, error) {
	bounds := []any{0, math.MaxInt32}
	for i, bound := range a[1:] {
		if d, isNumber := decimalOf(bound); isNumber {
			n, err := d.Int64()
			if bounds[i] = n; err != nil {
				return nil, err
			}
		} else if bound != nil {
			return nil, fmt.Errorf("a place in text is a number, not %s", kindOf(bound))
		}
	}
	switch whole := a[0].(type) {
	case nil:
		return nil, nil
	case string:
		return string(runtime.Slice([]rune(whole), bounds[0], bounds[1]).([]rune)), nil
	}
	if kind := kindOf(a[0]); kind != "a list" {
		return nil, fmt.Errorf("[:] cuts text, not %s; string() converts", kind)
	}
	return runtime.Slice(a[0], bounds[0], bounds[1]), nil
}

func rounded(mode apd.Rounder) function {
	context := *quotients
	context.Rounding = mode
	quantize := arithmetic("rounding", func(result, x, places *apd.Decimal) (apd.Condition, error) {
		n, err := places.Int64()
		if err != nil || max(n, -n) > quotientDigits/4 {
			return 0, errors.New("the number of places to round to is not a small whole number")
		}
		// Quantize takes a number far below the last place for zero, whatever the mode.
		if half := apd.New(1, int32(-n-1)); !x.IsZero() && new(apd.Decimal).Abs(x).Cmp(half) < 0 {
			half.Negative, x = x.Negative, half
		}
		condition, err := context.Quantize(result, x, int32(-n))
		result.Negative = result.Negative && !result.IsZero()
		return condition, err
	})
	return func(a ...any) (any, error) { return quantize(append(slices.Clip(a), 0)...) }
}

func absolute(a ...any) (any, error) {
	if order, err := compare(a[0], 0); order >= 0 || err != nil {
		return a[0], err
	}
	return subtract(0, a[0])
}

func extreme(wanted int) function {
	return func(a ...any) (any, error) {
		best := a[0]
		for _, value := range a[1:] {
			if order, err := compare(value, best); err != nil {
				return nil, err
			} else if order == wanted {
				best = value
			}
		}
		return best, nil
	}
}

func toNumber(a ...any) (any, error) {
	text, err := appendText(nil, a[0], &schema.Int64)
	if err != nil {
		return nil, err
	}
	d, _, err := apd.NewFromString(strings.TrimSpace(string(text)))
	if err != nil || d.Form != apd.Finite {
		return nil, errors.New("number() was given something that is not a number")
	}
	return number{d}, nil
}

func toText(a ...any) (any, error) {
	text, err := appendText(nil, a[0], &schema.Type{Kind: schema.Text})
	return string(text), err
}
