package schema_test

import (
	"bytes"
	"errors"
	"testing"

	"pgregory.net/rapid"

	"github.com/synch4go/synch/internal/testrows"
	"github.com/synch4go/synch/schema"
)

func TestMain(m *testing.M) { testrows.Main(m) }

func TestCanonicalTextReadsBack(t *testing.T) {
	for _, kind := range testrows.Types {
		t.Run(kind.String(), rapid.MakeCheck(func(t *rapid.T) {
			value := testrows.Typed(t, kind)
			text := kind.Format(nil, value)
			if back, misfit := kind.Parse(text); misfit != schema.Fits || !testrows.Same(back, value) {
				t.Fatalf("%+v is written %q, and read as %+v %s", value, text, back, misfit)
			}
		}))
	}
}

func TestParse(t *testing.T) {
	var (
		money   = schema.Type{Kind: schema.Decimal, Precision: 5, Scale: 2}
		tiny    = schema.Type{Kind: schema.Int, Bits: 8}
		large   = schema.Type{Kind: schema.Int, Bits: 64, Unsigned: true}
		single  = schema.Type{Kind: schema.Float, Bits: 32}
		date    = schema.Type{Kind: schema.Date}
		wall    = schema.Type{Kind: schema.Timestamp}
		instant = schema.Type{Kind: schema.Instant, Scale: 9}
		short   = schema.Type{Kind: schema.Text, Length: 2}
	)
	for _, c := range []struct {
		kind       schema.Type
		text, want string
		misfit     schema.Misfit
	}{
		{money, "-1.5", "-1.50", schema.Fits},
		{money, "1.2500", "1.25", schema.Fits},
		{money, "1e2", "100.00", schema.Fits},
		{money, "NaN", "NaN", schema.Fits},
		{money, "-1.005", "-1.01", schema.WouldRound},
		{money, "0.0001", "0.00", schema.WouldRound},
		{money, "999.995", "", schema.OutOfRange},
		{money, "1,5", "", schema.WrongType},
		{money, "", "", schema.WrongType},
		{tiny, "-128", "-128", schema.Fits},
		{tiny, "128", "", schema.OutOfRange},
		{tiny, "1.5", "2", schema.WouldRound},
		{large, "18446744073709551615", "18446744073709551615", schema.Fits},
		{large, "18446744073709551616", "", schema.OutOfRange},
		{large, "-1", "", schema.OutOfRange},
		{single, "0.1", "0.1", schema.Fits},
		{single, "16777217", "16777216", schema.WouldRound},
		{single, "1e39", "", schema.OutOfRange},
		{date, "2024-02-29", "2024-02-29", schema.Fits},
		{date, "0000-00-00", "0000-00-00", schema.Fits},
		{date, "2024-02-29 08:00", "2024-02-29", schema.WouldRound},
		{date, "01/02/2024", "", schema.WrongType},
		{wall, "1969-12-31T23:59:59", "1969-12-31 23:59:59", schema.Fits},
		{wall, "2024-12-31 23:59:59.5", "2025-01-01 00:00:00", schema.WouldRound},
		{wall, "2024-01-01 00:00:00Z", "", schema.WrongType},
		{instant, "2024-01-01 00:00:00", "", schema.WrongType},
		{instant, "2024-01-01 00:00:00.123456789+08:00", "2023-12-31 16:00:00.123456789+00:00", schema.Fits},
		{short, "财政", "财政", schema.Fits},
		{short, "财政局", "", schema.TooLong},
		{short, "\xff", "", schema.BadEncoding},
		{schema.Type{Kind: schema.JSON}, "{", "", schema.WrongType},
		{schema.Type{Kind: schema.Enum, Labels: []string{"a"}}, "A", "", schema.NoLabel},
	} {
		value, misfit := c.kind.Parse([]byte(c.text))
		if got := string(c.kind.Format(nil, value)); misfit != c.misfit || c.want != "" && got != c.want {
			t.Errorf("%s %q: got %q %q, want %q %q", c.kind, c.text, got, misfit, c.want, c.misfit)
		}
	}
}

// If two keys had one encoding, a change to one would pass for the other's.
func TestKeysReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var columns []schema.Column
		for _, kind := range rapid.SliceOfN(rapid.SampledFrom(testrows.Types), 1, 4).Draw(t, "types") {
			columns = append(columns, schema.Column{Type: kind})
		}
		b, back, hasNull := schema.NewBatch(columns), schema.NewBatch(columns), false
		for i, c := range columns {
			b.Columns[i].Append(testrows.Any(t, c.Type))
			hasNull = hasNull || b.Columns[i].Marks[0] == schema.Null
		}
		if err := back.AppendKey(b.Encode(nil, schema.Sequence(len(columns)), 0)); (err != nil) != hasNull {
			t.Fatalf("NULL in the key: %v; error: %v", hasNull, err)
		}
		for i := 0; i < len(columns) && !hasNull; i++ {
			if got, want := back.Columns[i].Value(0), b.Columns[i].Value(0); !testrows.Same(got, want) {
				t.Fatalf("column %d: got %+v, want %+v", i, got, want)
			}
		}
	})
}

func TestNullAndEmptyEncodeApart(t *testing.T) {
	b := schema.NewBatch([]schema.Column{{Type: schema.Type{Kind: schema.Text}}})
	b.Columns[0].Append(schema.Value{})
	b.Columns[0].Append(schema.BytesValue(nil))
	if bytes.Equal(b.Encode(nil, []int{0}, 0), b.Encode(nil, []int{0}, 1)) {
		t.Fatal("a change from NULL to '' would go unseen")
	}
}

func TestAheadKeepsOrderAndEndsWithTheError(t *testing.T) {
	broken := errors.New("broken")
	stream := schema.Ahead(schema.Produce(func(emit func(*schema.Batch) error) error {
		for n := range int64(5) {
			b := schema.NewBatch([]schema.Column{{Type: schema.Int64}})
			b.Columns[0].AppendWord(schema.Typed, n)
			if err := emit(b); err != nil {
				return err
			}
		}
		return broken
	}))
	for _, err := range stream {
		if err != nil {
			t.Fatal(err)
		}
		break // which must stop the producer, and leave the stream to be read again
	}
	var next int64
	err := schema.Each(stream, func(b *schema.Batch) error {
		if b.Columns[0].Words[0] == next {
			next++
		}
		return nil
	})
	if next != 5 || !errors.Is(err, broken) {
		t.Fatalf("%d batches in order, then %v", next, err)
	}
}
