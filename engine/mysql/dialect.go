package mysql

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

type dialect struct {
	maria bool
	// collations has the server's, which differ between the two vendors.
	collations map[string]bool
	// codeTables has a [*codeTable] for each collation of a legacy character set that the connection has met.
	codeTables *sync.Map
}

var double = schema.Type{Kind: schema.Float, Bits: 64}

func (d dialect) Traits() sqlgen.Traits {
	traits := sqlgen.Traits{
		MaxName: 64, FoldsNames: true, MaxKeys: 5000, IndexPrefix: prefixChars, AddsConstraints: true, EnforcesKeys: true, RefersAlike: true,
		WritesAtOnce: true, DeclaresIndexes: true,
		Keys:      sqlgen.Switch{Off: "SET foreign_key_checks = 0", On: "SET foreign_key_checks = 1"},
		RowNumber: "NULL", LockRows: "FOR UPDATE", Limit: "LIMIT %d",
	}
	if d.maria {
		traits.Checks = sqlgen.Switch{Off: "SET check_constraint_checks = 0", On: "SET check_constraint_checks = 1"}
	}
	return traits
}

func (dialect) Quote(name string) string { return sqlgen.QuoteWith("`", name) }

func (d dialect) Table(name schema.Name) string {
	if name.Schema == "" {
		return d.Quote(name.Table)
	}
	return d.Quote(name.Schema) + "." + d.Quote(name.Table)
}

// appendText appends the text that the server reads as the value.
func appendText(dst []byte, t *schema.Type, v schema.Value) []byte {
	switch {
	case v.Mark != schema.Typed:
	case t.Kind == schema.Bool:
		return strconv.AppendInt(dst, v.Word, 10)
	case t.Kind == schema.Float:
		// All the digits of a FLOAT, because the server reads a double and rounds that.
		return strconv.AppendFloat(dst, v.Float(), 'e', -1, 64)
	case t.Kind == schema.Instant:
		return bytes.TrimSuffix(t.Format(dst, v), []byte("+00:00"))
	}
	return t.Format(dst, v)
}

var escape = strings.NewReplacer(`\`, `\\`, "'", "''", "\x00", `\0`)

func quoteText(text string) string { return "'" + escape.Replace(text) + "'" }

func (dialect) Literal(t *schema.Type, v schema.Value) string {
	switch {
	case v.Mark == schema.EncodedText:
		encoded := v.Encoded()
		return fmt.Sprintf("_%s x'%x'", encoded.Charset, encoded.Raw)
	case t.Kind == schema.Binary:
		return fmt.Sprintf("x'%x'", v.Bytes)
	case v.Mark == schema.Typed && (t.IsNumber() || t.Kind == schema.Bool):
		return string(appendText(nil, t, v))
	}
	return quoteText(string(appendText(nil, t, v)))
}

func (dialect) Differs(c *schema.Column, a, b string) string {
	switch {
	case c.Type.Kind == schema.Float:
		return fmt.Sprintf("NOT (%[1]s <=> %[2]s AND (%[1]s <> 0 OR ATAN2(%[1]s, -1) <=> ATAN2(%[2]s, -1)) IS TRUE)", a, b)
	case c.Folds:
		return "NOT (CAST(" + a + " AS BINARY) <=> CAST(" + b + " AS BINARY))"
	}
	return "NOT (" + a + " <=> " + b + ")"
}

// StampedSince takes a zero date for no stamp.
func (dialect) StampedSince(_ *schema.Column, expr string, moment time.Time) string {
	return expr + " >= '" + moment.Format(time.DateTime) + "' OR " + expr + " < '0001-01-01'"
}

func (dialect) Update(j sqlgen.Join, set []sqlgen.Assignment) string {
	return "UPDATE " + j.Source + " s JOIN " + j.Target + " t ON " + sqlgen.And(j.On, j.Where) + " SET " + sqlgen.Set("t.", set)
}

func (dialect) Delete(j sqlgen.Join) string {
	return "DELETE t FROM " + j.Source + " s JOIN " + j.Target + " t ON " + sqlgen.And(j.On, j.Where)
}

func (dialect) Spare(c *schema.Column, serial, greatest string) string {
	switch t := c.Type; {
	case t.IsNumber():
		return greatest + " + " + serial
	case t.Kind == schema.Text && t.Labels == nil, t.Kind == schema.Binary:
		return "CONCAT('~', " + serial + ")"
	case t.Kind == schema.UUID:
		return "UUID()"
	case t.Native.Name == "timestamp":
		return "FROM_UNIXTIME(" + serial + ")"
	case t.IsMoment():
		return "DATE '1000-01-01' + INTERVAL " + serial + " DAY"
	}
	return ""
}
