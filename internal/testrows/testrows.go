// Package testrows draws types and values for property tests.
package testrows

import (
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/synch4go/synch/internal/testmodel"
	"github.com/synch4go/synch/schema"
)

// Main runs a package's tests with a fixed seed, or under SYNCH_SOAK=1 with many new cases. rapid's flags override both.
func Main(m *testing.M) {
	testmodel.Cases(500, 20_000)
	m.Run()
}

// Types has a type for each way in which values are held or encoded.
var Types = []schema.Type{
	{Kind: schema.Bool}, schema.Int64, {Kind: schema.Int, Bits: 64, Unsigned: true},
	{Kind: schema.Decimal, Precision: 18, Scale: 18}, {Kind: schema.Decimal, Precision: 14, Scale: 2}, {Kind: schema.Decimal, Precision: 19},
	{Kind: schema.Decimal, Precision: 38, Scale: 10}, {Kind: schema.Decimal, Precision: 65, Scale: 30},
	{Kind: schema.Float, Bits: 32}, {Kind: schema.Float, Bits: 64}, {Kind: schema.Text}, {Kind: schema.Binary},
	{Kind: schema.Date}, {Kind: schema.Time, Scale: 6}, {Kind: schema.Timestamp, Scale: 6}, {Kind: schema.Instant, Scale: 6}, {Kind: schema.UUID},
}

// Typed draws a value of one of [Types], from its whole range.
func Typed(t *rapid.T, kind schema.Type) schema.Value {
	within := func(limit int64) schema.Value {
		return schema.WordValue(rapid.Int64Range(-limit, limit).Draw(t, "word"))
	}
	switch kind.Kind {
	case schema.Bool:
		return schema.WordValue(rapid.Int64Range(0, 1).Draw(t, "bool"))
	case schema.Int:
		return schema.WordValue(rapid.Int64().Draw(t, "int"))
	case schema.Decimal:
		if kind.InWord() {
			return within(schema.Pow10[kind.Precision] - 1)
		}
		return schema.BytesValue([]byte(wideDecimal(t, kind)))
	case schema.Float:
		if kind.Bits == 32 {
			return schema.WordValue(schema.FloatWord(float64(rapid.Float32().Draw(t, "float"))))
		}
		special := rapid.SampledFrom([]float64{math.NaN(), math.Inf(1), math.Inf(-1), math.Copysign(0, -1)})
		return schema.WordValue(schema.FloatWord(rapid.OneOf(rapid.Float64(), special).Draw(t, "double")))
	case schema.Date:
		return within(math.MaxInt32)
	case schema.Time:
		return within(35 * schema.Day)
	case schema.Timestamp, schema.Instant:
		return within(math.MaxInt64 - schema.Day)
	case schema.UUID:
		return schema.BytesValue(rapid.SliceOfN(rapid.Byte(), 16, 16).Draw(t, "uuid"))
	case schema.Text:
		return schema.BytesValue([]byte(rapid.String().Draw(t, "text")))
	}
	return schema.BytesValue(rapid.SliceOf(rapid.Byte()).Draw(t, "bytes"))
}

func wideDecimal(t *rapid.T, kind schema.Type) string {
	digits := rapid.StringOfN(rapid.RuneFrom([]rune("0912345678")), kind.Precision, kind.Precision, -1).Draw(t, "digits")
	point := kind.Precision - kind.Scale
	text := strings.TrimLeft(digits[rapid.IntRange(0, point-1).Draw(t, "zeros"):point-1], "0") + digits[point-1:point]
	if kind.Scale > 0 {
		text += "." + digits[point:]
	}
	if strings.Trim(text, "0.") != "" && rapid.Bool().Draw(t, "negative") {
		return "-" + text
	}
	return text
}

// Any draws a typed value, an odd one or NULL.
func Any(t *rapid.T, kind schema.Type) schema.Value {
	switch mark := rapid.SampledFrom([]schema.Mark{schema.Typed, schema.Typed, schema.Typed, schema.Null,
		schema.OddInt, schema.OddReal, schema.OddText, schema.OddBlob}).Draw(t, "mark"); mark {
	case schema.Null:
		return schema.Value{}
	case schema.OddInt:
		return schema.Value{Mark: mark, Word: Typed(t, schema.Int64).Word}
	case schema.OddReal:
		return schema.Value{Mark: mark, Word: Typed(t, schema.Type{Kind: schema.Float, Bits: 64}).Word}
	case schema.OddText, schema.OddBlob:
		return schema.Value{Mark: mark, Bytes: rapid.SliceOf(rapid.Byte()).Draw(t, "odd")}
	}
	return Typed(t, kind)
}

// Same reports whether two values that are no LOBs are the same, bit for bit.
func Same(a, b schema.Value) bool {
	return a.Mark == b.Mark && a.Word == b.Word && string(a.Bytes) == string(b.Bytes)
}
