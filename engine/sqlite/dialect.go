package sqlite

import (
	"bytes"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

type dialect struct {
	// utf16 is nil for a database in UTF-8.
	utf16 byteOrder
}

func (dialect) Traits() sqlgen.Traits {
	return sqlgen.Traits{MaxName: 1024, FoldsNames: true, MaxKeys: 5000, TransactionalDDL: true, DefersKeys: true, ListsValues: true, ReleasesSavepoints: true,
		KeyCounter: formatKeyCounter,
		RowNumber:  "NULL", Limit: "LIMIT %d", Checks: sqlgen.Switch{Off: "PRAGMA ignore_check_constraints = ON", On: "PRAGMA ignore_check_constraints = OFF"}}
}

func (dialect) Quote(name string) string { return sqlgen.QuoteWith(`"`, name) }

// Table leaves the main schema unsaid, because indexes and foreign keys may not
// name it. Scratch tables never take a name that it has.
func (d dialect) Table(name schema.Name) string {
	if name.Schema == "" {
		return d.Quote(name.Table)
	}
	return d.Quote(name.Schema) + "." + d.Quote(name.Table)
}

func (d dialect) Literal(t *schema.Type, v schema.Value) string {
	affinity := affinityOf(t)
	if t.Native.Engine != engineName {
		declared := logicalType(dialect{}.ColumnType(nil, &schema.Column{Type: *t}))
		affinity = affinityOf(&declared)
	}
	stored, _ := store(t, v, affinity, new([]byte))
	switch stored.Mark {
	case schema.OddInt:
		return strconv.FormatInt(stored.Word, 10)
	case schema.OddReal:
		if math.IsInf(stored.Float(), 0) {
			return strconv.FormatFloat(math.Copysign(9, stored.Float()), 'f', 0, 64) + "e999"
		}
		return strconv.FormatFloat(stored.Float(), 'e', 17, 64)
	case schema.OddText:
		hasNUL := bytes.IndexByte(stored.Bytes, 0) >= 0
		if d.utf16 != nil && (hasNUL || !survivesUTF16(stored.Bytes)) {
			return fmt.Sprintf("(x'%x' || '')", encodeUTF16(stored.Bytes, d.utf16))
		}
		if hasNUL || !utf8.Valid(stored.Bytes) {
			return fmt.Sprintf("(x'%x' || '')", stored.Bytes)
		}
		return sqlgen.QuoteWith("'", string(stored.Bytes))
	case schema.OddBlob:
		return fmt.Sprintf("x'%x'", stored.Bytes)
	}
	return "NULL"
}

func (d dialect) Default(c *schema.Column, v schema.Value) string {
	switch {
	case v.Mark != schema.Null:
		return d.Literal(&c.Type, v)
	case c.Type.Kind == schema.Date:
		return "CURRENT_DATE"
	case c.Type.Kind == schema.Instant:
		return "(CURRENT_TIMESTAMP || '+00:00')"
	}
	return "CURRENT_TIMESTAMP"
}

func (dialect) Differs(c *schema.Column, a, b string) string {
	differs := a + " IS NOT " + b + " COLLATE BINARY"
	// Equality misses 0.0 against -0.0 and, where no affinity converts them, 1 against 1.0.
	signDiffers := fmt.Sprintf("%[1]s IS 0 AND atan2(%[1]s, -1) <> atan2(%[2]s, -1)", a, b)
	switch affinityOf(&c.Type) {
	case textAffinity:
		return differs
	case noAffinity:
		differs += fmt.Sprintf(" OR typeof(%s) <> typeof(%s)", a, b)
	}
	return "(" + differs + " OR " + signDiffers + ")"
}

// StampedSince compares moments rather than text, because one column may spell them in several ways.
func (dialect) StampedSince(_ *schema.Column, expr string, moment time.Time) string {
	return fmt.Sprintf("coalesce(unixepoch(%s, 'auto') >= unixepoch('%s'), 1)", expr, moment.Format(time.DateTime))
}

func (dialect) Update(j sqlgen.Join, set []sqlgen.Assignment) string {
	update := "UPDATE "
	if j.ResolvesConflicts {
		update = "UPDATE OR ABORT "
	}
	// The + keeps SQLite from scanning the target and looking each row up among the few changed ones.
	on := strings.Join(sqlgen.Map(j.Key, func(key string) string { return "t." + key + " = +s." + key }), " AND ")
	return update + j.Target + " AS t SET " + sqlgen.Set("", set) + " FROM " + j.Source + " s WHERE " + sqlgen.And(on, j.Where)
}

func (dialect) Delete(j sqlgen.Join) string {
	key := strings.Join(j.Key, ", ")
	return "DELETE FROM " + j.Target + " WHERE (" + key + ") IN (" + sqlgen.Query{Exprs: j.Key, From: j.Source + " s", Where: j.Where}.SQL() + ")"
}

// Spare goes by the column's type, which STRICT tables and CHECK constraints care about.
func (dialect) Spare(c *schema.Column, serial, base string) string {
	switch {
	case c.Type.IsNumber() && affinityOf(&c.Type) != textAffinity:
		return base + " + " + serial
	case c.Type.Kind == schema.Binary:
		return "randomblob(16)"
	}
	return "char(1) || " + serial
}
