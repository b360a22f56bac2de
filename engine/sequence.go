package engine

import (
	"context"
	"fmt"
	"math/big"

	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

// SequenceStore is implemented by engines that can back up and restore sequences and counters.
type SequenceStore interface {
	// ReadSequences returns all sequences and counters, with those of the catalog's columns that they number.
	ReadSequences(ctx context.Context, catalog *schema.Catalog) ([]schema.SequenceState, error)
	// NeedsObject reports whether the engine keeps the sequence as an object, and not as its column's counter.
	NeedsObject(s *schema.SequenceState) bool
	// PlanSequence returns the statements that make the database match s, and whether they keep all of its behaviour.
	// Existing is nil, or the sequence or counter that stands for s now. The statements are safe to plan again.
	PlanSequence(s, existing *schema.SequenceState, catalog *schema.Catalog) (statements []string, isExact bool)
}

// rangeGap recognises a site's own range of numbers where no bound declares it. A sequence that starts at least
// this far from zero is not moved across this many unused numbers: what follows belongs to another site, whose
// next numbers it would then issue too.
const rangeGap = 1_000_000

// CountUsedSteps returns how many numbers a sequence must skip from Next on, to pass the values that a column holds.
// Whole steps keep sequences apart that interleave, and values out of the sequence's bounds do not count.
func CountUsedSteps(ctx context.Context, db Conn, t *schema.Table, c *schema.Column, s *schema.SequenceState) (*big.Int, error) {
	hasOwnRange := s.Start.CmpAbs(big.NewInt(rangeGap)) >= 0
	stepCount := new(big.Int)
	for {
		from, to := s.AddSteps(s.Next, stepCount), s.GetLimit()
		if nearby := s.AddSteps(from, big.NewInt(rangeGap)); hasOwnRange && s.IsAfter(to, nearby) {
			to = nearby
		}
		last, err := findLastValue(ctx, db, t, c, s, from, to)
		if err != nil || last == nil {
			return stepCount, err
		}
		stepCount.Sub(last, s.Next)
		stepCount.Quo(stepCount, s.Increment)
		stepCount.Add(stepCount, big.NewInt(1))
		if !hasOwnRange {
			return stepCount, nil
		}
	}
}

// findLastValue returns the column's last value from from to to, in the sequence's direction, or nil.
func findLastValue(
	ctx context.Context, db Conn, t *schema.Table, c *schema.Column, s *schema.SequenceState, from, to *big.Int,
) (last *big.Int, err error) {
	aggregate := "MAX"
	if s.Increment.Sign() < 0 {
		aggregate, from, to = "MIN", to, from
	}
	d := db.Dialect()
	name := d.Quote(c.Name)
	query := sqlgen.Query{Columns: []schema.Column{*c}, Exprs: []string{aggregate + "(" + name + ")"},
		From: d.Table(t.Name), Where: fmt.Sprintf("%s BETWEEN %s AND %s", name, from, to)}
	err = Rows(ctx, db, query, func(b *schema.Batch, row int) error {
		value := b.Columns[0].Value(row)
		if value.Mark == schema.Null {
			return nil
		}
		text := string(c.Type.Format(nil, value))
		number, isNumber := new(big.Rat).SetString(text)
		if !isNumber {
			return fmt.Errorf("%s.%s has a sequence, but its value %q is not a number", t.Name, c.Name, text)
		}
		last = new(big.Int).Quo(number.Num(), number.Denom())
		return nil
	})
	return last, err
}

// ParseSequence builds a sequence from a catalog's decimal text: start, increment, minimum, maximum, and
// the next number, which may be empty.
func ParseSequence(numbers ...string) (s schema.SequenceState, err error) {
	for i, number := range []**big.Int{&s.Start, &s.Increment, &s.Min, &s.Max, &s.Next} {
		var isNumber bool
		*number, isNumber = new(big.Int).SetString(numbers[i], 10)
		if !isNumber && (number != &s.Next || numbers[i] != "") {
			return s, fmt.Errorf("the catalog gives %q as a number of a sequence", numbers[i])
		}
	}
	return s, nil
}
