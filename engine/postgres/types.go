package postgres

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

const (
	engineName      = "postgres"
	builtIn         = "pg_catalog"
	temporarySchema = "pg_temp"
	maxName         = 63
	maxVarchar      = 10 << 20
)

var textType = schema.Type{Kind: schema.Text}

var plainTypes = map[string]schema.Type{
	"bool": {Kind: schema.Bool}, "int2": {Kind: schema.Int, Bits: 16}, "int4": {Kind: schema.Int, Bits: 32}, "int8": {Kind: schema.Int, Bits: 64},
	"float4": {Kind: schema.Float, Bits: 32}, "float8": {Kind: schema.Float, Bits: 64}, "numeric": {Kind: schema.Decimal},
	"text": {Kind: schema.Text}, "varchar": {Kind: schema.Text}, "bpchar": {Kind: schema.Text}, "bytea": {Kind: schema.Binary},
	"date": {Kind: schema.Date}, "time": {Kind: schema.Time, Scale: 6},
	"timestamp": {Kind: schema.Timestamp, Scale: 6}, "timestamptz": {Kind: schema.Instant, Scale: 6},
	"uuid": {Kind: schema.UUID}, "json": {Kind: schema.JSON}, "jsonb": {Kind: schema.JSON},
}

// setType looks through domains and arrays to the type beneath.
func (r *catalogReader) setType(c *schema.Column, id uint32, modifier int32) {
	t, array := r.types[id], false
	for t.base != 0 || t.element != 0 {
		if modifier < 0 {
			modifier = t.modifier
		}
		c.NotNull = c.NotNull || t.notNull && !array
		array, c.Pinned = array || t.base == 0, c.Pinned || t.base != 0
		t = r.types[cmp.Or(t.base, t.element)]
	}
	native := schema.Native{Engine: engineName, Schema: t.name.Schema, Name: t.name.Table, Array: array}
	if native.Schema == builtIn {
		native.Args = typeArgs(native.Name, int(modifier))
	}
	c.Type = logicalType(native, t.enum)
	c.Type.Native, c.Type.Labels = native, t.labels
	switch {
	case r.dialect.isMoney(&c.Type):
		c.Type = schema.Type{Kind: schema.Decimal, Precision: moneyDigits, Scale: r.dialect.money.scale, Native: native}
	case isBuiltIn(&c.Type, "oid"):
		c.Type.Kind, c.KeyType, c.Volatile = schema.Binary, &oidKeyType, true
	default:
		c.Volatile = r.types.hasVolatileText(id)
	}
	c.Folds = c.Folds || folds(&c.Type)
}

// isBuiltIn reports whether t is the type of this name in pg_catalog, and no array.
func isBuiltIn(t *schema.Type, name string) bool {
	return t.Native.Engine == engineName && t.Native.Schema == builtIn && t.Native.Name == name && !t.Native.Array
}

// buildText returns SQL for the text of a value.
func buildText(t *schema.Type, expr string) string {
	if t.Kind == schema.Other && t.Native.Schema != builtIn {
		return buildOutputText(expr)
	}
	return expr + "::text"
}

// buildOutputText calls the type's output function, because a user-defined cast to text may leave something out.
func buildOutputText(expr string) string {
	return fmt.Sprintf("(CASE WHEN num_nulls(%[1]s) = 0 THEN concat(%[1]s) END)", expr)
}

func typeArgs(name string, modifier int) []int {
	const header = 4
	switch {
	case modifier < 0:
		return nil
	case name == "numeric":
		return []int{(modifier - header) >> 16, ((modifier-header)&0x7ff ^ 1024) - 1024}
	case name == "varchar" || name == "bpchar":
		return []int{modifier - header}
	case name == "interval" && modifier&0xffff == 0xffff:
		return []int{modifier >> 16}
	case name == "interval":
		return []int{modifier >> 16, modifier & 0xffff}
	}
	return []int{modifier}
}

func logicalType(native schema.Native, enum bool) schema.Type {
	t, plain := plainTypes[native.Name]
	switch args := native.Args; {
	case enum && !native.Array:
		return schema.Type{Kind: schema.Enum}
	case !plain || native.Array || native.Schema != builtIn:
		return schema.Type{Kind: schema.Other}
	case args == nil:
	case t.Kind == schema.Decimal && (args[1] < 0 || args[1] > args[0]):
		return schema.Type{Kind: schema.Other}
	case t.Kind == schema.Decimal:
		t.Precision, t.Scale = args[0], args[1]
	case t.Kind == schema.Text:
		t.Length, t.Padded = int64(args[0]), native.Name == "bpchar"
	default:
		t.Scale = args[0]
	}
	return t
}

// folds reports whether = is missing, or takes distinct values for equal, as -0 and 0, or 1.0 and 1.00.
func folds(t *schema.Type) bool {
	return t.Kind == schema.Float || t.Kind == schema.JSON || t.Kind == schema.Other ||
		t.Kind == schema.Decimal && t.Precision == 0 || t.Native.Name == "bpchar" && !t.Padded
}

// nativeName spells a type that PostgreSQL declared. Quoted, a name can only be a type's.
func (d dialect) nativeName(n schema.Native, withArgs bool) string {
	name := d.Quote(n.Name)
	if n.Schema != builtIn {
		name = d.Table(schema.Name{Schema: n.Schema, Table: n.Name})
	}
	if withArgs && len(n.Args) > 0 {
		name += "(" + strings.Join(sqlgen.Map(n.Args, strconv.Itoa), ",") + ")"
	}
	if n.Array {
		name += "[]"
	}
	return name
}

// enumName names the enum type for a column, if it can have one.
func enumName(t *schema.Table, c *schema.Column) (name schema.Name, ok bool) {
	if native := c.Type.Native; native.Engine == engineName {
		return schema.Name{Schema: native.Schema, Table: native.Name}, c.Type.Labels != nil
	}
	name = schema.Name{Schema: t.Name.Schema, Table: t.Name.Table + "_" + c.Name}
	tooLong := func(label string) bool { return len(label) > maxName }
	return name, c.Type.Kind == schema.Enum && !tooLong(name.Table) && !slices.ContainsFunc(c.Type.Labels, tooLong)
}

func (d dialect) ColumnType(table *schema.Table, c *schema.Column) string {
	t := &c.Type
	if t.Native.Engine == engineName {
		return d.nativeName(t.Native, true)
	}
	if name, ok := enumName(table, c); ok {
		return d.Table(name)
	}
	switch t.Kind {
	case schema.Bool:
		return "boolean"
	case schema.Int:
		return intType(t)
	case schema.Decimal:
		if t.Precision == 0 {
			return "numeric"
		}
		return fmt.Sprintf("numeric(%d,%d)", t.Precision, t.Scale)
	case schema.Float:
		return fmt.Sprintf("float%d", t.Bits/8)
	case schema.Binary:
		return "bytea"
	case schema.Time, schema.Timestamp:
		return fmt.Sprintf("%s(%d)", t.Kind, min(t.Scale, 6))
	case schema.Instant:
		return fmt.Sprintf("timestamptz(%d)", min(t.Scale, 6))
	case schema.Date, schema.UUID, schema.JSON:
		return t.Kind.String()
	}
	if t.Length > 0 && t.Length <= maxVarchar {
		return fmt.Sprintf("varchar(%d)", t.Length)
	}
	return "text"
}

func intType(t *schema.Type) string {
	switch _, greatest := t.IntRange(); {
	case greatest < 1<<15:
		return "smallint"
	case greatest < 1<<31:
		return "integer"
	case greatest < 1<<63:
		return "bigint"
	}
	return "numeric(20,0)"
}

func (d dialect) Requires(t *schema.Table, c *schema.Column, catalog *schema.Catalog) (statements []string) {
	spaces := []string{t.Name.Schema}
	name, isEnum := enumName(t, c)
	if isEnum {
		spaces = append(spaces, name.Schema)
	}
	for _, space := range spaces {
		if space != "" && !slices.Contains(catalog.Schemas, space) {
			statements = append(statements, "CREATE SCHEMA "+d.Quote(space))
		}
	}
	if isEnum && !slices.Contains(catalog.Taken, name) {
		labels := sqlgen.Map(c.Type.Labels, func(label string) string { return sqlgen.Text(d, label) })
		statements = append(statements, "CREATE TYPE "+d.Table(name)+" AS ENUM ("+strings.Join(labels, ", ")+")")
	}
	return statements
}

// The days that dates and timestamps can have: from 4714-11-24 BC, up to the year 5874897 or 294276.
const (
	firstDay      = -2_440_588
	lastDate      = 2_145_042_905
	lastMomentDay = 106_762_939
)

// narrowing lists the types that, in arrays and ranges, drop digits, times of day or zones of other types' text.
var narrowing = []string{"float4", "float8", "date", "time", "timetz", "timestamp", "timestamptz", "daterange", "tsrange", "tstzrange"}

func (d dialect) Admit(from *schema.Type, to *schema.Column) engine.Admission {
	t := to.Type
	switch {
	case isLargeObject(&t):
		return admitLargeObject(from, &t)
	case d.isMoney(&t) && d.isMoney(from) && from.Kind == schema.Other:
		return engine.Admission{As: *from, Guard: guardMoney}
	case d.isMoney(&t):
		return engine.Admission{As: t, Guard: guardMoney}
	}
	// These round or cut what they parse, and say nothing.
	lossy := t.Kind == schema.Other && (len(t.Native.Args) > 0 && !strings.HasSuffix(t.Native.Name, "bit") ||
		slices.Contains([]string{"money", "name", "char"}, t.Native.Name) ||
		from.Kind == schema.Other && from.Native.Name != t.Native.Name && slices.Contains(narrowing, t.Native.Name)) && !from.Identical(&t)
	mergesMembers := t.Kind == schema.JSON && t.Native.Name == "jsonb"
	admission := engine.Admission{As: t}
	if needsTargetCheck(&t) {
		// The batches tell [conn.verifyColumn] which type's text they hold.
		admission.As.Native = schema.Native{Name: t.Native.Name}
		if from.Kind == schema.Other && from.Native.Engine == engineName {
			admission.As.Native = from.Native
		}
	}
	if t.IsText() && d.encoding == "EUC_JP" {
		admission.IdenticalGuard = d.guardEncoding
	}
	admission.Guard = func(v schema.Value) schema.Misfit {
		switch {
		case lossy, mergesMembers && engine.HasRepeatedMember(v):
			return schema.WrongType
		case v.Mark == schema.OddText:
			return admitOdd(&t, v.Bytes)
		case t.IsText() && bytes.IndexByte(v.Bytes, 0) >= 0:
			return schema.HasNUL
		case t.Kind == schema.Time && (v.Word < 0 || v.Word > schema.Day),
			t.Kind == schema.Date && (v.Word < firstDay || v.Word > lastDate),
			(t.Kind == schema.Timestamp || t.Kind == schema.Instant) && v.Word < firstDay*schema.Day:
			return schema.OutOfRange
		case t.IsText():
			return d.guardEncoding(v)
		}
		return schema.Fits
	}
	return admission
}

func admitOdd(t *schema.Type, text []byte) schema.Misfit {
	if t.Kind == schema.Decimal {
		if _, special := numericSigns[string(text)]; special && (t.Precision == 0 || string(text) == "NaN") {
			return schema.Fits
		}
		return schema.OutOfRange
	}
	_, misfit := oddMoment(text)
	return misfit
}
