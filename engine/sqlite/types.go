package sqlite

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

const engineName = "sqlite"

// Declared types whose names give a column the affinity that keeps its values
// as they are. NUMERIC would make a REAL of a long decimal, and REAL turns -0 into 0.
const (
	decimalAsText = "DECIMAL_TEXT"
	jsonAsText    = "JSON_TEXT"
	floatAsIs     = "DOUBLE_BLOB"
)

// realDigits is how many decimal digits a REAL always keeps.
const realDigits = 15

// affinity is what SQLite converts a column's values to, where it can.
type affinity uint8

const (
	noAffinity affinity = iota
	textAffinity
	numericAffinity // also INTEGER, which differs only in casts
	realAffinity
)

// affinityOf follows "Determination Of Column Affinity" in SQLite's manual.
func affinityOf(t *schema.Type) affinity {
	name := strings.ToUpper(t.Native.Name)
	has := func(parts ...string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(name, part) })
	}
	switch {
	case has("INT"):
		return numericAffinity
	case has("CHAR", "CLOB", "TEXT"):
		return textAffinity
	case name == "" || has("BLOB"):
		return noAffinity
	case has("REAL", "FLOA", "DOUB"): //nolint:misspell // these are SQLite's stems
		return realAffinity
	}
	return numericAffinity
}

var (
	withArgs   = regexp.MustCompile(`^(.*?)\s*\(\s*(\d{1,9})\s*(?:,\s*(\d{1,9})\s*)?\)$`)
	namedTypes = map[string]schema.Type{
		"BOOL": {Kind: schema.Bool}, "BOOLEAN": {Kind: schema.Bool}, "DATE": {Kind: schema.Date}, "TIME": {Kind: schema.Time, Scale: 6},
		"DATETIME": {Kind: schema.Timestamp, Scale: 6}, "TIMESTAMP": {Kind: schema.Timestamp, Scale: 6},
		"TIMESTAMPTZ": {Kind: schema.Instant, Scale: 6}, "TIMESTAMP WITH TIME ZONE": {Kind: schema.Instant, Scale: 6},
		"UUID": {Kind: schema.UUID}, "JSON": {Kind: schema.JSON}, jsonAsText: {Kind: schema.JSON}, floatAsIs: {Kind: schema.Float, Bits: 64},
		"NUMERIC": {Kind: schema.Decimal}, "DECIMAL": {Kind: schema.Decimal}, "NUMBER": {Kind: schema.Decimal}, decimalAsText: {Kind: schema.Decimal},
		"BINARY": {Kind: schema.Binary}, "VARBINARY": {Kind: schema.Binary},
	}
)

// logicalType leaves out lengths, which SQLite does not keep to.
func logicalType(declared string) schema.Type {
	native := schema.Native{Engine: engineName, Name: declared}
	if match := withArgs.FindStringSubmatch(declared); match != nil {
		native.Name = match[1]
		for _, arg := range match[2:] {
			if n, err := strconv.Atoi(arg); err == nil {
				native.Args = append(native.Args, n)
			}
		}
	}
	name := strings.ToUpper(native.Name)
	t, named := namedTypes[name]
	t.Native = native
	switch affinity := affinityOf(&t); {
	case t.Kind == schema.Decimal:
		if args := append(slices.Clone(native.Args), 0, 0); args[0] <= 1000 && args[1] <= args[0] {
			t.Precision, t.Scale = args[0], args[1]
		}
	case named:
	case strings.Contains(name, "INT"):
		t.Kind, t.Bits = schema.Int, 64
	case affinity == textAffinity:
		t.Kind = schema.Text
	case affinity == realAffinity:
		t.Kind, t.Bits = schema.Float, 64
	case strings.Contains(name, "BLOB"):
		t.Kind = schema.Binary
	default:
		t.Kind = schema.Any
	}
	return t
}

var plainWord = regexp.MustCompile(`^(?i:N?(VAR)?CHAR|(TINY|SMALL|MEDIUM|BIG)?INT(EGER)?|TEXT|[BC]LOB|REAL|FLOAT|DOUBLE)$`)

func (d dialect) ColumnType(table *schema.Table, c *schema.Column) string {
	t := &c.Type
	if t.Native.Engine == engineName {
		name, args := t.Native.Name, ""
		if len(t.Native.Args) > 0 {
			args = "(" + strings.Join(sqlgen.Map(t.Native.Args, strconv.Itoa), ",") + ")"
		}
		if fold(name+args) == "integer" && !c.Identity && slices.Equal(table.Key, []string{c.Name}) {
			return "INT" // INTEGER would make it the rowid, which takes nothing but integers
		}
		if _, named := namedTypes[strings.ToUpper(name)]; named || name+args == "" || plainWord.MatchString(name) {
			return name + args
		}
		return d.Quote(name + args) // SQLite takes the quotes off, and reads no SQL in it
	}
	switch t.Kind {
	case schema.Int:
		if t.Unsigned && t.Bits == 64 {
			return decimalAsText + "(20,0)"
		}
		return "INTEGER"
	case schema.Decimal:
		switch {
		case t.Precision == 0:
			return decimalAsText
		case t.Precision <= realDigits || t.Scale == 0 && t.InWord():
			return fmt.Sprintf("NUMERIC(%d,%d)", t.Precision, t.Scale)
		}
		return fmt.Sprintf("%s(%d,%d)", decimalAsText, t.Precision, t.Scale)
	default:
		return cmp.Or(declaredTypes[t.Kind], "TEXT")
	}
}

var declaredTypes = map[schema.Kind]string{
	schema.Bool: "BOOLEAN", schema.Float: floatAsIs, schema.Binary: "BLOB", schema.Date: "DATE", schema.Time: "TIME",
	schema.Timestamp: "DATETIME", schema.Instant: "TIMESTAMPTZ", schema.UUID: "UUID", schema.JSON: jsonAsText,
}

func (dialect) Requires(*schema.Table, *schema.Column, *schema.Catalog) []string { return nil }

// Admit converts nothing: a SQLite column holds any value that its affinity leaves alone.
func (d dialect) Admit(from *schema.Type, to *schema.Column) engine.Admission {
	admission, affinity := engine.Admission{As: *from}, affinityOf(&to.Type)
	var buffer []byte
	admission.Guard = func(v schema.Value) schema.Misfit {
		if v.Mark == schema.Large || v.Mark == schema.Typed && from.IsMoment() {
			return schema.Fits
		}
		stored, misfit := store(from, v, affinity, &buffer)
		if d.utf16 != nil && stored.Mark == schema.OddText && !survivesUTF16(stored.Bytes) {
			return schema.NoCharacter
		}
		return misfit
	}
	if d.utf16 != nil {
		admission.IdenticalGuard = admission.Guard
	}
	return admission
}
