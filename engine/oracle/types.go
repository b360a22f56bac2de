package oracle

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/schema"
)

const (
	engineName = "oracle"
	maxDigits  = 38
	// The most bytes in a VARCHAR2 and a RAW, unless the server has extended strings.
	maxText = 4000
	maxRaw  = 2000
	// maxIndexed is what the text of an index entry may take, of the 6398 bytes that 8 KiB blocks allow.
	maxIndexed = 6000
	// The second argument of a character type says what the first one counts.
	inBytes, inCharacters = 0, 1
)

// form is how one of Oracle's types is declared, read and written.
type form struct {
	kind schema.Kind
	// declared has a %s for each argument. A type without it is read, but never created or written.
	declared string
	// read and write, if set, are the formats of the expressions that convert to and from text.
	read, write   string
	lob, national bool
}

const (
	toSeconds     = "'SYYYY-MM-DD HH24:MI:SS'"
	toNanos       = "'SYYYY-MM-DD HH24:MI:SS.FF9'"
	readInstant   = "TO_CHAR(SYS_EXTRACT_UTC(%s), " + toNanos + ")"
	writeInstant  = "FROM_TZ(TO_TIMESTAMP(%s, " + toNanos + "), '+00:00')"
	withZone      = "TIMESTAMP WITH TIME ZONE"
	withLocalZone = "TIMESTAMP WITH LOCAL TIME ZONE"
)

// forms goes by the catalog's names, without their arguments. Moments cross as text,
// because the driver's own conversions lose zones and know nothing of Oracle's calendar.
var forms = map[string]form{
	"NUMBER":        {kind: schema.Decimal, declared: "NUMBER(%s,%s)"},
	"FLOAT":         {kind: schema.Decimal, declared: "FLOAT(%s)"},
	"BINARY_FLOAT":  {kind: schema.Float, declared: "BINARY_FLOAT"},
	"BINARY_DOUBLE": {kind: schema.Float, declared: "BINARY_DOUBLE"},
	"BOOLEAN":       {kind: schema.Bool, declared: "BOOLEAN"},
	"VARCHAR2":      {kind: schema.Text, declared: "VARCHAR2(%s %s)"},
	"CHAR":          {kind: schema.Text, declared: "CHAR(%s %s)"},
	"NVARCHAR2":     {kind: schema.Text, declared: "NVARCHAR2(%s)", national: true},
	"NCHAR":         {kind: schema.Text, declared: "NCHAR(%s)", national: true},
	"CLOB":          {kind: schema.Text, declared: "CLOB", lob: true},
	"NCLOB":         {kind: schema.Text, declared: "NCLOB", lob: true, national: true},
	"RAW":           {kind: schema.Binary, declared: "RAW(%s)"},
	"BLOB":          {kind: schema.Binary, declared: "BLOB", lob: true},
	"DATE":          {kind: schema.Timestamp, declared: "DATE", read: "TO_CHAR(%s, " + toSeconds + ")", write: "TO_DATE(%s, " + toSeconds + ")"},
	"TIMESTAMP":     {kind: schema.Timestamp, declared: "TIMESTAMP(%s)", read: "TO_CHAR(%s, " + toNanos + ")", write: "TO_TIMESTAMP(%s, " + toNanos + ")"},
	withZone:        {kind: schema.Instant, declared: "TIMESTAMP(%s) WITH TIME ZONE", read: readInstant, write: writeInstant},
	withLocalZone:   {kind: schema.Instant, declared: "TIMESTAMP(%s) WITH LOCAL TIME ZONE", read: readInstant, write: writeInstant},

	"INTERVAL YEAR TO MONTH": {kind: schema.Other, declared: "INTERVAL YEAR(%s) TO MONTH", read: "TO_CHAR(%s)", write: "TO_YMINTERVAL(%s)"},
	"INTERVAL DAY TO SECOND": {kind: schema.Other, declared: "INTERVAL DAY(%s) TO SECOND(%s)", read: "TO_CHAR(%s)", write: "TO_DSINTERVAL(%s)"},
	"ROWID":                  {kind: schema.Other, declared: "ROWID"},
	"UROWID":                 {kind: schema.Other, declared: "UROWID"},

	"LONG":     {kind: schema.Text},
	"LONG RAW": {kind: schema.Binary},
	"XMLTYPE":  {kind: schema.Text, read: "XMLSERIALIZE(CONTENT %s AS CLOB)"},
	"JSON":     {kind: schema.JSON, read: "JSON_SERIALIZE(%s RETURNING CLOB)"},
}

// formOf returns the zero form for a type that cannot be read. A type from elsewhere has that of its kind.
func formOf(t *schema.Type) form {
	switch {
	case t.Native.Engine == engineName && t.Native.Schema == "" && (!t.IsMoment() || forms[t.Native.Name].kind == t.Kind):
		return forms[t.Native.Name]
	case t.Native.Engine == engineName && !t.IsMoment():
		return form{}
	case t.Kind == schema.Date:
		return forms["DATE"]
	case t.Kind == schema.Timestamp:
		return forms["TIMESTAMP"]
	case t.Kind == schema.Instant:
		return forms[withZone]
	}
	return form{kind: t.Kind}
}

func unsupported(t *schema.Table, c *schema.Column, setting string) *report.Fault {
	fault := report.New(report.UnknownType, "column", c.Name, "type", c.Type.Native.Name, "setting", setting)
	if t != nil {
		fault.Table = t.Name.String()
	}
	return fault
}

func checkWritable(t *schema.Table, columns []schema.Column) error {
	var faults report.Faults
	for i := range columns {
		if c := &columns[i]; c.Type.Native.Engine == engineName && formOf(&c.Type).declared == "" {
			faults.Add(unsupported(t, c, "keep"))
		}
	}
	return faults.Err()
}

func arg(n schema.Native, i int) int {
	if i < len(n.Args) {
		return n.Args[i]
	}
	return 0
}

// numberLimits returns the precision and scale of a NUMBER that declares them.
func numberLimits(n schema.Native) (precision, scale int, fixed bool) {
	return cmp.Or(arg(n, 0), maxDigits), arg(n, 1), n.Name == "NUMBER" && len(n.Args) > 0
}

func logicalType(n schema.Native) schema.Type {
	t := schema.Type{Native: n}
	switch t.Kind = cmp.Or(formOf(&t).kind, schema.Other); t.Kind {
	case schema.Decimal:
		switch precision, scale, fixed := numberLimits(n); {
		case !fixed || scale < 0 || scale > precision:
		case scale > 0 || precision > schema.WordDigits:
			t.Precision, t.Scale = precision, scale
		case precision <= 4:
			t.Kind, t.Bits = schema.Int, 16
		case precision <= 9:
			t.Kind, t.Bits = schema.Int, 32
		default:
			t.Kind, t.Bits = schema.Int, 64
		}
	case schema.Float:
		if t.Bits = 64; n.Name == "BINARY_FLOAT" {
			t.Bits = 32
		}
	case schema.Text, schema.Binary:
		t.Length, t.Padded = int64(arg(n, 0)), n.Name == "CHAR" || n.Name == "NCHAR"
	case schema.Timestamp, schema.Instant:
		t.Scale = arg(n, 0)
	}
	return t
}

func (d dialect) native(name string, args ...int) schema.Native {
	n := schema.Native{Engine: engineName, Name: name, Args: args}
	if f := forms[name]; f.national {
		n.Charset = d.nationalCharset
	} else if f.kind == schema.Text {
		n.Charset = d.charset
	}
	return n
}

// spell takes its words from forms, and only numbers from the type.
func spell(n schema.Native) string {
	declared := forms[n.Name].declared
	args := make([]any, strings.Count(declared, "%s"))
	for i := range args {
		args[i] = strconv.Itoa(arg(n, i))
	}
	switch {
	case n.Name == "NUMBER" && len(n.Args) == 0:
		return "NUMBER"
	case n.Name == "NUMBER" && n.Args[0] == 0:
		args[0] = "*"
	case n.Name == "VARCHAR2" || n.Name == "CHAR":
		if args[1] = "BYTE"; arg(n, 1) == inCharacters {
			args[1] = "CHAR"
		}
	}
	return fmt.Sprintf(declared, args...)
}

func (d dialect) ColumnType(t *schema.Table, c *schema.Column) string {
	// The shared DDL numbers only integers, and Oracle's own identities are mostly plain NUMBERs.
	if c.Identity && c.Type.Kind == schema.Decimal && c.Type.Scale == 0 && c.Default == nil {
		return spell(d.declare(t, c)) + " " + identity
	}
	return spell(d.declare(t, c))
}

// declare chooses the type for a new column.
func (d dialect) declare(table *schema.Table, c *schema.Column) schema.Native {
	t := &c.Type
	if n := t.Native; n.Engine == engineName && formOf(t).declared != "" {
		// A length in another character set's bytes would not hold the same text.
		if same := d.native(n.Name, n.Args...); same.Charset == n.Charset || formOf(t).national {
			return same
		}
	}
	room := indexRoom(table, c.Name)
	switch t.Kind {
	case schema.Bool:
		return d.native("NUMBER", 1, 0)
	case schema.Int:
		_, greatest := t.IntRange()
		return d.native("NUMBER", len(strconv.FormatUint(greatest, 10)), 0)
	case schema.Decimal:
		if t.Precision == 0 || t.Precision > maxDigits {
			return d.native("NUMBER")
		}
		return d.native("NUMBER", t.Precision, t.Scale)
	case schema.Float:
		if t.Bits == 32 {
			return d.native("BINARY_FLOAT")
		}
		return d.native("BINARY_DOUBLE")
	case schema.Date:
		return d.native("DATE")
	case schema.Timestamp:
		return d.native("TIMESTAMP", t.Scale)
	case schema.Instant:
		if room > 0 { // a key cannot have a zone of its own
			return d.native(withLocalZone, t.Scale)
		}
		return d.native(withZone, t.Scale)
	case schema.Time:
		return d.native("VARCHAR2", len("-838:59:59.000000"), inBytes)
	case schema.UUID:
		return d.native("RAW", 16)
	case schema.Binary:
		if limit := min(cmp.Or(room, maxRaw), maxRaw); t.Length > 0 && t.Length <= int64(limit) {
			return d.native("RAW", int(t.Length))
		} else if room > 0 {
			return d.native("RAW", limit)
		}
		return d.native("BLOB")
	}
	length := t.Length
	for _, label := range t.Labels {
		length = max(length, int64(len(label)))
	}
	switch {
	case length > 0 && length <= int64(cmp.Or(room, maxText)/4) && t.Kind != schema.Other:
		return d.native("VARCHAR2", int(length), inCharacters)
	case room > 0:
		return d.native("VARCHAR2", room, inBytes)
	}
	return d.native("CLOB")
}

// indexRoom returns the bytes that a column can have in the keys and indexes that it is part of,
// or zero if there are none. Such a column cannot be a LOB.
func indexRoom(t *schema.Table, column string) (room int) {
	lists := [][]string{t.Key}
	for _, index := range t.Indexes {
		lists = append(lists, index.Columns)
	}
	for _, fk := range t.ForeignKeys {
		lists = append(lists, fk.Columns)
	}
	for _, names := range lists {
		if slices.Contains(names, column) {
			wide := slices.DeleteFunc(t.Pick(names), func(c schema.Column) bool { return c.Type.InWord() || c.Type.IsNumber() })
			room = min(cmp.Or(room, maxText), maxIndexed/max(1, len(wide)))
		}
	}
	return room
}
