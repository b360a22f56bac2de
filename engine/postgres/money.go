package postgres

import (
	"bytes"
	"context"
	"regexp"
	"strconv"

	"github.com/cockroachdb/apd/v3"

	"github.com/synch4go/synch/schema"
)

// A money value is a 64-bit count of minor units, and lc_monetary says how many of its digits are decimals.
// It is transferred as the decimal that the database's lc_monetary makes of it.
const moneyDigits = 19

// moneyFormat is what the database's lc_monetary says about amounts.
type moneyFormat struct {
	scale        int
	decimalPoint string
}

// readMoneyFormat returns nil if the server cannot format money, as when the
// database's encoding lacks the currency symbol. Then only a money column fails.
func (c *conn) readMoneyFormat(ctx context.Context) *moneyFormat {
	var format moneyFormat
	err := c.queryRow(ctx, `SELECT scale(0::money::numeric), coalesce(substring(0::money::text FROM '0(\D)0'), '')`,
		nil, &format.scale, &format.decimalPoint)
	if err != nil {
		return nil
	}
	return &format
}

// isMoney reports whether t is money: a Decimal or, in a bundle of format 1, Other with the text of the C locale.
func (d dialect) isMoney(t *schema.Type) bool { return d.money != nil && isBuiltIn(t, "money") }

// appendAmount appends the decimal text of a count of minor units.
func appendAmount(dst []byte, units int64, scale int) []byte {
	return apd.New(units, -int32(scale)).Append(dst, 'f')
}

// parseMinorUnits reads an amount that has all its decimals, in any locale's format, and reports whether it is in range.
func parseMinorUnits(text []byte) (int64, bool) {
	var digits []byte
	if bytes.ContainsAny(text, "-(") {
		digits = append(digits, '-')
	}
	for _, character := range text {
		if character >= '0' && character <= '9' {
			digits = append(digits, character)
		}
	}
	units, err := strconv.ParseInt(string(digits), 10, 64)
	return units, err == nil
}

func guardMoney(v schema.Value) schema.Misfit {
	_, inRange := parseMinorUnits(v.Bytes)
	if v.Mark != schema.Typed || !inRange {
		return schema.OutOfRange
	}
	return schema.Fits
}

// formatLiteral returns SQL for an amount that means the same under every lc_monetary.
func (f *moneyFormat) formatLiteral(t *schema.Type, v schema.Value) string {
	amount := t.Format(nil, v)
	if t.Kind == schema.Other {
		units, _ := parseMinorUnits(amount)
		amount = appendAmount(nil, units, f.scale)
	}
	return quoted(&textType, schema.BytesValue(amount)) + "::numeric::money"
}

// appendInput appends the text that the server reads as an amount which has passed [guardMoney].
func (f *moneyFormat) appendInput(dst, amount []byte) []byte {
	units, _ := parseMinorUnits(amount)
	text := bytes.Replace(appendAmount(nil, units, f.scale), []byte("."), []byte(f.decimalPoint), 1)
	if units < 0 { // every locale reads parentheses, whatever its negative sign
		return append(append(append(dst, '('), text[1:]...), ')')
	}
	return append(dst, text...)
}

var moneyDefault = regexp.MustCompile(`^'[^']*'$`)

// normalizeDefault turns a default that is a money constant, which the catalog shows in the locale's format, into a number.
func (d dialect) normalizeDefault(t *schema.Type, expr string) string {
	if !d.isMoney(t) || !moneyDefault.MatchString(expr) {
		return expr
	}
	units, _ := parseMinorUnits([]byte(expr))
	return string(appendAmount(nil, units, t.Scale))
}
