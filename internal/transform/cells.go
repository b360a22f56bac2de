package transform

import (
	"bytes"
	"maps"
	"slices"
	"unicode/utf8"

	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/rules"
	"github.com/synch4go/synch/schema"
)

// cell returns a column's value for a row, good until the next call, or why there is none.
type cell func(b *schema.Batch, row int) (schema.Value, *report.Fault)

var anyText = schema.Type{Kind: schema.Text}

func misfitting(shown string, to *schema.Type) *report.Fault {
	return report.New(report.RuleMisfit, "value", shown, "type", to.String())
}

// holding returns a column's own type if it holds all the literals, and otherwise the other one.
func holding(own, other schema.Type, literals ...rules.Literal) schema.Type {
	for _, literal := range literals {
		if _, misfit := own.Parse([]byte(literal.Text)); own.Kind == 0 || misfit != schema.Fits {
			return other
		}
	}
	return own
}

func (b *builder) parse(setting string, literal rules.Literal, to *schema.Type) schema.Value {
	value, misfit := to.Parse([]byte(literal.Text))
	if to.Kind != 0 && misfit != schema.Fits {
		b.refuse(setting, literal.Text+" is not a value of type "+to.String())
	}
	return value
}

func (b *builder) constant(setting string, at int, literal rules.Literal) {
	var value schema.Value
	spelled, _ := schema.ParseType(literal.Type)
	to := b.change(setting, at, holding(b.Out.Columns[at].Type, spelled, literal), func(*schema.Type) cell {
		return func(*schema.Batch, int) (schema.Value, *report.Fault) { return value, nil }
	})
	value = b.parse(setting, literal, to)
}

func (b *builder) compute(setting string, at int, source string) {
	f := b.compile(setting, source)
	if f == nil {
		return
	}
	proposed := b.Out.Columns[at].Type
	if proposed.Kind == 0 || proposed.Kind == schema.Any {
		proposed = f.Type
	}
	b.change(setting, at, proposed, func(to *schema.Type) cell {
		evaluator := f.Evaluator()
		return func(b *schema.Batch, row int) (schema.Value, *report.Fault) {
			for _, read := range f.Reads {
				if given := b.Columns[read].Value(row); hasUnmappedCode(given) {
					return given, misfitting(anyText.Show(given), to)
				}
			}
			value, text, misfit, err := evaluator.Value(b, row, to)
			if err != nil {
				return value, report.New(report.RuleFailed, "rule", source, "detail", err.Error())
			} else if misfit != schema.Fits {
				return value, misfitting(anyText.Show(schema.BytesValue(text)), to)
			}
			return value, nil
		}
	})
	b.Out.Columns[at].NotNull = false
}

// comesIn refuses an added column, which has no values to start from.
func (b *builder) comesIn(setting string, at int) bool {
	if at >= len(b.table.Columns) {
		b.refuse(setting, "it takes a column that comes in, not an added one")
	}
	return at < len(b.table.Columns)
}

// replace maps the listed values, and converts the others.
func (b *builder) replace(setting string, at int, pairs map[string]rules.Literal) {
	if !b.comesIn(setting, at) {
		return
	}
	from, values := b.table.Columns[at].Type, map[string]schema.Value{}
	to := b.change(setting, at, holding(from, anyText, slices.Collect(maps.Values(pairs))...), func(to *schema.Type) cell {
		var buffer []byte
		return func(b *schema.Batch, row int) (schema.Value, *report.Fault) {
			given := b.Columns[at].Value(row)
			if given.Mark == schema.Null {
				return given, nil
			}
			if buffer = spell(buffer[:0], &from, given); given.Mark != schema.Large {
				if value, listed := values[string(buffer)]; listed {
					return value, nil
				}
			}
			if to.Kind == schema.Any && given.Mark != schema.EncodedText || to.Kind == from.Kind && given.Mark != schema.Typed && given.Mark != schema.Large {
				return given, nil
			}
			value, misfit := Convert(&from, to, given, &buffer)
			if misfit != schema.Fits {
				return value, misfitting(from.Show(given), to)
			}
			return value, nil
		}
	})
	for _, spelling := range slices.Sorted(maps.Keys(pairs)) {
		// Through the column's type, 1.5 finds 1.50 and 1 finds true.
		given := b.parse(setting, rules.Literal{Text: spelling}, &from)
		if len(b.faults) == 0 {
			values[string(spell(nil, &from, given))] = b.parse(setting, pairs[spelling], to)
		}
	}
}

// spell gives equal values one spelling.
func spell(dst []byte, t *schema.Type, v schema.Value) []byte {
	switch dst = t.Format(dst, v); {
	case t.Padded && t.IsText():
		return bytes.TrimRight(dst, " ")
	case t.Kind == schema.Decimal:
		return trimFraction(dst)
	}
	return dst
}

// trimFraction drops the zeros that end a decimal's fraction.
func trimFraction(text []byte) []byte {
	if !bytes.Contains(text, []byte(".")) {
		return text
	}
	return bytes.TrimSuffix(bytes.TrimRight(text, "0"), []byte("."))
}

func (b *builder) mask(setting string, at int, mask rules.Mask) {
	if !b.comesIn(setting, at) {
		return
	}
	from, proposed := b.table.Columns[at].Type, anyText
	if from.Kind == schema.Text {
		proposed.Length = from.Length
	}
	if t, given := b.types[at]; given && t.Kind != schema.Text || from.Kind == schema.Binary {
		b.refuse(setting, "a mask turns text or numbers into text; omit leaves any column out")
	}
	b.change(setting, at, proposed, func(to *schema.Type) cell {
		var text, masked []byte
		return func(b *schema.Batch, row int) (schema.Value, *report.Fault) {
			given := b.Columns[at].Value(row)
			switch given.Mark {
			case schema.Null:
				return given, nil
			case schema.Large:
				return given, misfitting(from.Show(given), to)
			}
			if text = from.Format(text[:0], given); from.Padded {
				text = bytes.TrimRight(text, " ")
			}
			masked = hide(masked[:0], text, int(mask.First), int(mask.Last))
			value, misfit := to.Parse(masked)
			if misfit != schema.Fits {
				return value, misfitting(anyText.Show(value), to)
			}
			return value, nil
		}
	})
}

// hide shows nothing of a value that is so short that its ends would be all of it.
func hide(dst, text []byte, first, last int) []byte {
	length, place := utf8.RuneCount(text), 0
	for ; len(text) > 0; place++ {
		_, size := utf8.DecodeRune(text)
		character := text[:size] // invalid UTF-8 stays, so that it is refused and not replaced
		if length <= first+last || place >= first && place < length-last {
			character = []byte("*")
		}
		dst, text = append(dst, character...), text[size:]
	}
	return dst
}
