package oracle

import (
	"math"
	"time"

	"github.com/cockroachdb/apd/v3"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/schema"
)

func (d dialect) Admit(from *schema.Type, to *schema.Column) engine.Admission {
	t := to.Type
	// Intervals and row addresses round what they parse, and say nothing.
	if t.Kind == schema.Other && !from.Identical(&t) {
		return engine.Admission{As: t, Guard: func(schema.Value) schema.Misfit { return schema.WrongType }}
	}
	return engine.Admission{As: t, Guard: d.guard(&t, t.Native)}
}

// guard refuses the values of a type that a column declared so would not keep.
func (d dialect) guard(t *schema.Type, column schema.Native) func(schema.Value) schema.Misfit {
	text := d.newTextGuard(column)
	precision, scale, fixed := numberLimits(column)
	return func(v schema.Value) schema.Misfit {
		switch {
		case v.Mark == schema.Large && !forms[column.Name].lob:
			return schema.TooLong
		case v.Mark == schema.Large: // its text is checked as it streams in
		case t.Kind == schema.Int && fixed && precision <= schema.WordDigits:
			if limit := schema.Pow10[precision]; v.Word >= limit || v.Word <= -limit {
				return schema.OutOfRange
			}
		case t.Kind == schema.Decimal && (t.Precision == 0 || t.Precision > maxDigits || v.Mark != schema.Typed):
			return admitNumber(v.Bytes, column, precision, scale, fixed)
		case t.Kind == schema.Float && v.Word == math.MinInt64: // -0 is stored as 0
			return schema.WouldRound
		case t.IsMoment():
			return admitMoment(t, v)
		case t.InWord() || t.IsNumber():
		case len(v.Bytes) == 0 && !forms[column.Name].lob && !t.Padded:
			return schema.EmptyText
		case t.IsText():
			return text.admit(v.Bytes)
		}
		return schema.Fits
	}
}

// reduced reads a number, and returns the powers of ten of its first and last digits.
func reduced(text []byte) (n *apd.Decimal, first, last int, ok bool) {
	n, _, err := apd.NewFromString(string(text))
	if err != nil || n.Form != apd.Finite {
		return nil, 0, 0, false
	}
	n.Reduce(n)
	return n, int(n.Exponent) + int(n.NumDigits()) - 1, int(n.Exponent), true
}

// tooFine reports whether digits pass the twenty pairs that a NUMBER is made of.
func tooFine(first, last int) bool { return first>>1-last>>1 >= 20 }

func admitNumber(text []byte, column schema.Native, precision, scale int, fixed bool) schema.Misfit {
	switch n, first, last, ok := reduced(text); {
	case ok && n.IsZero():
	case !ok || first > 125 || first < -130 || fixed && first >= precision-scale:
		return schema.OutOfRange
	case tooFine(first, last), fixed && last < -scale,
		column.Name == "FLOAT" && first-last >= int(math.Ceil(float64(arg(column, 0))*math.Log10(2))):
		return schema.WouldRound
	}
	return schema.Fits
}

// numberText returns a decimal as the client library takes it. One that is too fine has been allowed by a rule.
func numberText(text []byte) number {
	if len(text) <= maxDigits {
		return number(text)
	}
	n, first, last, ok := reduced(text)
	if !ok {
		return number(text)
	}
	if tooFine(first, last) {
		_, _ = apd.BaseContext.WithPrecision(maxDigits).Round(n, n) // a finite number always rounds
	}
	return number(n.Text('f'))
}

// Oracle's calendar runs from 4712 BC to 9999, and lacks the days that the Gregorian reform left out.
var (
	firstMoment, pastMoments = time.Date(-4711, 1, 1, 0, 0, 0, 0, time.UTC), time.Date(10000, 1, 1, 0, 0, 0, 0, time.UTC)
	firstSkipped, reformed   = time.Date(1582, 10, 5, 0, 0, 0, 0, time.UTC), time.Date(1582, 10, 15, 0, 0, 0, 0, time.UTC)
)

func admitMoment(t *schema.Type, v schema.Value) schema.Misfit {
	moment, misfit := time.UnixMicro(v.Word), schema.Fits
	if v.Mark != schema.Typed {
		moment, _, misfit = schema.ParseMoment(v.Bytes)
	} else if t.Kind == schema.Date {
		moment = time.Unix(v.Word*86_400, 0)
	}
	switch {
	case misfit == schema.ZeroDate:
		return misfit
	case misfit != schema.Fits, moment.Before(firstMoment), !moment.Before(pastMoments), !moment.Before(firstSkipped) && moment.Before(reformed):
		return schema.OutOfRange
	}
	return schema.Fits
}
