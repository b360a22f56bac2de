package formula

import (
	"errors"
	"strings"
	"testing"

	"github.com/synch4go/synch/schema"
)

func evaluate(t testing.TB, source, typeName string) (string, error) {
	t.Helper()
	table, texts := schema.Table{}, []string{}
	for _, column := range [][3]string{
		{"price", "decimal(10,2)", "0.10"}, {"count", "int64", "3"}, {"huge", "int64", "9223372036854775807"},
		{"long", "decimal(38,10)", "1234567890123456789012345678.0123456789"}, {"ratio", "float64", "0.1"},
		{"name", "text", "张三丰 Li"}, {"unit price", "int32", "7"}, {"born", "date", "1988-07-01"}, {"none", "text", ""}, {"paid", "bool", "true"},
	} {
		kind, _ := schema.ParseType(column[1])
		table.Columns, texts = append(table.Columns, schema.Column{Name: column[0], Type: kind}), append(texts, column[2])
	}
	b := schema.NewSmallBatch(table.Columns)
	for i, text := range texts {
		var value schema.Value
		if text != "" {
			value, _ = table.Columns[i].Type.Parse([]byte(text))
		}
		b.Columns[i].Append(value)
	}
	f, err := Compile(source, func(name string) (int, schema.Type, error) {
		if !table.Has(name) {
			return 0, schema.Type{}, errors.New("no column " + name)
		}
		return table.Position(name), table.Pick([]string{name})[0].Type, nil
	})
	if err != nil {
		return "", err
	}
	to := f.Type
	if typeName != "" {
		to, _ = schema.ParseType(typeName)
	}
	value, _, misfit, err := f.Evaluator().Value(b, 0, &to)
	if err == nil && misfit != schema.Fits {
		err = errors.New(string(misfit))
	}
	if err != nil {
		return "", err
	}
	return to.Show(value), nil
}

func TestValues(t *testing.T) {
	for source, want := range map[string]string{
		"price * count": "0.30", "0.1 + 0.2 == 0.3": "true", "price + 0.20 - 0.3": "0.00", "ratio * 3": "0.3",
		"huge + 1": "9223372036854775808", "huge * huge": "85070591730234615847396907784232501249", "-huge - 2": "-9223372036854775809",
		"long + 0.0000000001": "1234567890123456789012345678.0123456790", "0.12345678901234567890123 * 1": "0.12345678901234567890123",
		"7 / 2": "3.5", "100 / 10": "10", "7 % 4": "3", "2 ** 70": "1180591620717411303424", "round(1 / 3, 4)": "0.3333",
		"round(1.005, 2)": "1.01", "round(-2.5)": "-3", "round(-0.001, 2)": "0.00", "floor(-0.001)": "-1", "ceil(0.001, 1)": "0.1", "abs(-price)": "0.10",
		"min(count, price, 5)": "0.10", "max(count, price)": "3", `number("00042") + 1`: "43", `"n" + string(price)`: "'n0.10'",
		"name[:2]": "'张三'", "name[-2:]": "'Li'", "name[1:count]": "'三丰'", "len(name)": "6", "upper(name)": "'张三丰 LI'", `name matches "Li$"`: "true",
		`$env["unit price"] * 2`: "14", "let twice = count * 2; twice + 1": "7", `count in [1, 3.0]`: "true", "count not in 4..9": "true",
		`born >= "1988-07-01"`: "true", `born + duration("48h")`: "1988-07-03", "born.Year() == 1988 && born.Month() == 7": "true", "string(born)": "'1988-07-01'",
		`none + "x"`: "NULL", "upper(none)": "NULL", "none[1:]": "NULL", `none ?? "x"`: "'x'", "none == nil": "true", `none < "a"`: "false",
		"paid ? 1.5 : 0": "1.5", "!paid": "false", `all(split(name, " "), len(#) > 1)`: "true", `"é" + string(0.50)`: "'é0.50'",
	} {
		if got, err := evaluate(t, source, ""); got != want || err != nil {
			t.Errorf("%s = %s, %v; want %s", source, got, err, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range [][3]string{
		{"1 / 3", "", "value.round"}, {"1 / 3 * 3", "", "value.round"}, {"price / 8", "decimal(10,2)", "value.round"}, {"huge + 1", "int64", "value.range"},
		{"1 / 0", "", "division by zero"}, {"name == 7", "", "text cannot be compared with a number"}, {"name + 1", "", "+ does not take text and a number"},
		{"prise", "", "no column prise"}, {"price *", "", "unexpected token"}, {"now()", "", "now"}, {"float(price)", "", "float"}, {"sum([price])", "", "sum"},
		{"$env(1)", "", "not callable"}, {"[1]", "", "not one value"}, {"round()", "", "0 arguments"}, {"number(name)", "", "not a number"}, {"price[1:]", "", "cuts text"},
	} {
		if got, err := evaluate(t, c[0], c[1]); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s = %s, %v; want an error with %q", c[0], got, err, c[2])
		}
	}
}

func FuzzFormula(f *testing.F) {
	f.Add(`round(price * 1.17 / count, 2) > 0 ? name[:2] : string($env["unit price"])`)
	f.Fuzz(func(t *testing.T, source string) {
		first, firstErr := evaluate(t, source, "")
		if second, err := evaluate(t, source, ""); first != second || (err == nil) != (firstErr == nil) {
			t.Errorf("%s gave %s and then %s", source, first, second)
		}
	})
}
