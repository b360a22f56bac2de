package parquet_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"math/big"
	"slices"
	"strings"
	"testing"

	stock "github.com/parquet-go/parquet-go"
	"pgregory.net/rapid"

	"github.com/synch4go/synch/internal/parquet"
	"github.com/synch4go/synch/internal/testrows"
	"github.com/synch4go/synch/schema"
)

func TestMain(m *testing.M) { testrows.Main(m) }

// part is a drawn batch and its file.
type part struct {
	columns []schema.Column
	batch   *schema.Batch
	file    []byte
	exact   []int
}

// draw repeats a few values over enough rows to cross the encodings' block sizes and to call for a dictionary.
func draw(t *rapid.T) (p part) {
	for i, kind := range rapid.SliceOfN(rapid.SampledFrom(testrows.Types), 1, 3).Draw(t, "types") {
		p.columns = append(p.columns, schema.Column{Name: fmt.Sprint("列", 9-i), Type: kind})
	}
	p.batch = schema.NewBatch(p.columns)
	rows := rapid.SampledFrom([]int{1, 2, 7, 8, 9, 33, 128, 129, 130, 513, 1500}).Draw(t, "rows")
	for i, c := range p.columns {
		values := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) schema.Value { return testrows.Any(t, c.Type) }), 1, 20).Draw(t, "values")
		run, numbered := rapid.IntRange(1, 20).Draw(t, "run"), c.Type.Kind == schema.Text && rapid.Bool().Draw(t, "numbered")
		for row := range rows {
			v := values[row/run%len(values)]
			if numbered && v.Mark == schema.Typed {
				v.Bytes = fmt.Append(slices.Clip(v.Bytes), row)
			}
			p.batch.Columns[i].Append(v)
		}
	}
	var err error
	if p.file, p.exact, err = parquet.Encode(nil, schema.Names(p.columns), p.batch); err != nil {
		t.Fatal(err)
	}
	return p
}

func noLOBs([32]byte, bool) (schema.Value, error) { return schema.Value{}, errors.New("no such LOB") }

func TestRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := draw(t)
		back := schema.NewBatch(p.columns)
		defer back.Release()
		if err := parquet.Decode(back, p.file, p.batch.Len(), p.exact, noLOBs); err != nil {
			t.Fatal(err)
		}
		if got, want := parquet.Unpacked(back), parquet.Unpacked(p.batch); got != want {
			t.Fatalf("it unpacks to %d bytes, want %d", got, want)
		}
		for i := range p.columns {
			for row := range p.batch.Len() {
				if got, want := back.Columns[i].Value(row), p.batch.Columns[i].Value(row); !testrows.Same(got, want) {
					t.Fatalf("column %d, row %d: got %+v, want %+v", i, row, got, want)
				}
			}
		}
	})
}

// A damaged file is refused, or at least gives a batch whose every value can be read.
func TestDamageDoesNotPanic(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := draw(t)
		p.file[rapid.IntRange(0, len(p.file)-1).Draw(t, "place")] ^= rapid.ByteMin(1).Draw(t, "bits")
		back := schema.NewBatch(p.columns)
		defer back.Release()
		if parquet.Decode(back, p.file, p.batch.Len(), p.exact, noLOBs) == nil {
			for row := range p.batch.Len() {
				back.Describe(schema.Names(p.columns), schema.Sequence(len(p.columns)), row)
			}
		}
	})
}

// The pages and the footer are our own work, so the library's file reader must agree with them.
func TestAnotherReaderAgrees(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := draw(t)
		file, err := stock.OpenFile(bytes.NewReader(p.file), int64(len(p.file)))
		if err != nil {
			t.Fatal(err)
		}
		rows := file.RowGroups()[0].Rows()
		defer rows.Close() //nolint:errcheck // it reads memory
		row := make([]stock.Row, 1)
		for place := range p.batch.Len() {
			if n, err := rows.ReadRows(row); n != 1 || err != nil && !errors.Is(err, io.EOF) {
				t.Fatalf("row %d: %v", place, err)
			}
			for i, c := range p.columns {
				leaf, _ := file.Schema().Lookup(c.Name)
				got, want := row[0][leaf.ColumnIndex], p.batch.Columns[i].Value(place)
				exact, hasExact := file.Schema().Lookup(c.Name + "#exact")
				var agrees bool
				if hasExact && !row[0][exact.ColumnIndex].IsNull() {
					tag := map[schema.Mark]string{schema.Typed: "v:", schema.OddInt: "i:", schema.OddReal: "r:", schema.OddText: "t:", schema.OddBlob: "b:"}[want.Mark]
					agrees = got.IsNull() && bytes.Equal(row[0][exact.ColumnIndex].ByteArray(), c.Type.Format([]byte(tag), want))
				} else {
					agrees = isValue(got, c.Type, want)
				}
				if !agrees {
					t.Fatalf("%s, row %d: got %v, want %+v", c.Type, place, row[0], want)
				}
			}
		}
	})
}

func isValue(got stock.Value, kind schema.Type, want schema.Value) bool {
	if got.IsNull() || want.Mark != schema.Typed {
		return got.IsNull() && want.Mark == schema.Null
	}
	switch got.Kind() {
	case stock.Boolean:
		return got.Boolean() == (want.Word == 1)
	case stock.Int32:
		return int64(got.Int32()) == want.Word
	case stock.Int64:
		return got.Int64() == want.Word
	case stock.Float:
		return float64(got.Float()) == want.Float()
	case stock.Double:
		return math.Float64bits(got.Double()) == uint64(want.Word)
	}
	if got.Kind() == stock.FixedLenByteArray && kind.Kind == schema.Decimal {
		digits, _ := new(big.Int).SetString(strings.Replace(string(want.Bytes), ".", "", 1), 10)
		return bytes.Equal(got.ByteArray(), digits.Mod(digits, new(big.Int).Lsh(big.NewInt(1), 128)).FillBytes(make([]byte, 16)))
	}
	return bytes.Equal(got.ByteArray(), want.Bytes)
}
