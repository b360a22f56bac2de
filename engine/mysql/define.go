package mysql

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

// InnoDB's limits, in characters of four bytes and with room for the other columns.
const (
	keyChars = 750
	rowChars = 15_000
	// prefixChars is how much of a long value a plain index holds.
	prefixChars = 100
)

func (d dialect) exactCollation() string {
	if d.maria {
		return "utf8mb4_nopad_bin"
	}
	return "utf8mb4_0900_bin"
}

// nativeType spells a type that MariaDB or MySQL declared. It uses only names that it
// knows, so nothing from a bundle becomes SQL, and is empty if this server lacks the type.
func (d dialect) nativeType(t *schema.Type) string {
	name, isUnsigned := strings.CutSuffix(t.Native.Name, unsigned)
	if t.Native.Engine != engineName || !isKnownType(t) || !d.maria && (name == "uuid" || t.Kind == schema.Other) {
		return ""
	}
	args := sqlgen.Map(t.Native.Args, strconv.Itoa)
	if t.Labels != nil {
		args = sqlgen.Map(t.Labels, quoteText)
	}
	if len(args) > 0 && (d.maria || !isTwoDigitYear(t)) {
		name += "(" + strings.Join(args, ",") + ")"
	}
	switch {
	case isUnsigned:
		name += unsigned
	case d.collations[t.Native.Charset]:
		name += " COLLATE " + t.Native.Charset
	case t.Native.Charset != "":
		name += " COLLATE " + d.exactCollation()
	}
	return name
}

// declare chooses the type for a new column.
func (d dialect) declare(table *schema.Table, c *schema.Column) string {
	t := &c.Type
	name := d.nativeType(t)
	// A TEXT or a BLOB can be in a key only by its start, which does not travel.
	isLong := strings.HasSuffix(t.Native.Name, "text") || strings.HasSuffix(t.Native.Name, "blob")
	if name == "" || isLong && keyLength(table, c) > 0 {
		return d.foreignType(table, c)
	}
	return name
}

func (d dialect) ColumnType(table *schema.Table, c *schema.Column) string {
	t, name := &c.Type, d.declare(table, c)
	switch {
	case c.Identity && t.Kind == schema.Int && len(table.Key) > 0 && table.Key[0] == c.Name:
		name += " AUTO_INCREMENT"
	case t.Kind == schema.Instant && t.Native.Name == "timestamp" && t.Native.Engine == engineName && !c.NotNull:
		name += " NULL"
	}
	return name + columnComment(c, name)
}

func (d dialect) foreignType(table *schema.Table, c *schema.Column) string {
	t, collate := &c.Type, " COLLATE "+d.exactCollation()
	switch t.Kind {
	case schema.Bool:
		return "tinyint(1)"
	case schema.Int:
		return intType(t)
	case schema.Decimal:
		if t.Precision == 0 {
			return "decimal(65,27)" // all of a 38-digit integer, and the rest after the point
		} else if t.Precision <= 65 && t.Scale <= 30 {
			return fmt.Sprintf("decimal(%d,%d)", t.Precision, t.Scale)
		}
	case schema.Float:
		return map[int]string{32: "float", 64: "double"}[t.Bits]
	case schema.Date:
		return "date"
	case schema.Time:
		return fmt.Sprintf("time(%d)", min(t.Scale, 6))
	case schema.Timestamp, schema.Instant:
		return fmt.Sprintf("datetime(%d)", min(t.Scale, 6))
	case schema.UUID:
		return "char(36) COLLATE ascii_bin"
	case schema.Binary:
		if length := keyLength(table, c); length > 0 {
			return fmt.Sprintf("varbinary(%d)", length)
		}
		return "longblob"
	case schema.Enum:
		// The server would trim such a label, or show it as a question mark.
		unfit := func(label string) bool { return strings.HasSuffix(label, " ") || beyondBMP([]byte(label)) }
		if len(t.Labels) > 0 && !slices.ContainsFunc(t.Labels, unfit) {
			return "enum(" + strings.Join(sqlgen.Map(t.Labels, quoteText), ",") + ")" + collate
		}
	}
	length := keyLength(table, c)
	if length == 0 && totalLength(table.Columns) <= rowChars {
		length = t.Length
	}
	if length == 0 {
		return "longtext" + collate
	}
	return fmt.Sprintf("varchar(%d)", length) + collate
}

func intType(t *schema.Type) string {
	name := [...]string{"tinyint", "smallint", "mediumint", "int", "bigint"}[min((t.Bits-1)/8, 4)]
	if t.Unsigned {
		return name + unsigned
	}
	return name
}

func totalLength(columns []schema.Column) (total int64) {
	for _, c := range columns {
		if c.Type.IsText() {
			total += c.Type.Length
		}
	}
	return total
}

// keyLength returns the length that a column of strings can have if it is part of a key, and otherwise zero.
func keyLength(t *schema.Table, c *schema.Column) (length int64) {
	keys := [][]string{t.Key}
	for _, index := range t.Indexes {
		if index.Unique {
			keys = append(keys, index.Columns)
		}
	}
	for _, fk := range t.ForeignKeys {
		keys = append(keys, fk.Columns)
	}
	for _, key := range keys {
		if !slices.Contains(key, c.Name) {
			continue
		}
		// The columns that fit their equal share keep their lengths, and the others divide the rest.
		room, long := int64(keyChars), int64(0)
		for _, part := range t.Pick(key) {
			if size := part.Type.Length; size > 0 && size <= keyChars/int64(len(key)) {
				room -= size
			} else if !part.Type.InWord() {
				long++
			}
		}
		if share := room / max(long, 1); length == 0 || share < length {
			length = share
		}
	}
	if length > 0 && c.Type.Length > 0 && (c.Type.Length < length || c.Type.Length <= prefixChars) {
		return c.Type.Length
	}
	return length
}

func (dialect) Requires(*schema.Table, *schema.Column, *schema.Catalog) []string { return nil }

func (d dialect) Default(c *schema.Column, v schema.Value) string {
	t := &c.Type
	switch {
	case v.Mark == schema.Null && t.Kind == schema.Date:
		return "(CURRENT_DATE)"
	case v.Mark == schema.Null && t.Kind == schema.Instant && t.Native.Name != "timestamp":
		return fmt.Sprintf("(UTC_TIMESTAMP(%d))", min(t.Scale, 6))
	case v.Mark == schema.Null:
		return fmt.Sprintf("CURRENT_TIMESTAMP(%d)", min(t.Scale, 6))
	case t.Kind != schema.Any && d.Admit(t, c).Guard(v) != schema.Fits:
		return ""
	case !d.maria && (t.IsText() && t.Labels == nil || t.Kind == schema.Any) && bytes.ContainsAny(v.Bytes, `'\`):
		// MySQL would keep it with backslashes, and a session with NO_BACKSLASH_ESCAPES could not open the table.
		return fmt.Sprintf("(CONVERT(x'%x' USING utf8mb4))", v.Bytes)
	case t.IsText() && t.Labels == nil || t.Kind == schema.Any:
		return "(" + d.Literal(t, v) + ")" // MySQL takes a default for TEXT only as an expression
	}
	return d.Literal(t, v)
}
