package mysql

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/synch4go/synch/schema"
)

const (
	engineName = "mysql"
	// instantTag, as a DATETIME's comment, says that it is in UTC. TIMESTAMP reaches only from 1970 to 2038.
	instantTag = "synch:utc"
	unsigned   = " unsigned"
)

// nativeTypes has every type that a column is ever created with.
var nativeTypes = map[string]schema.Type{
	"tinyint": {Kind: schema.Int, Bits: 8}, "smallint": {Kind: schema.Int, Bits: 16}, "mediumint": {Kind: schema.Int, Bits: 24},
	"int": {Kind: schema.Int, Bits: 32}, "bigint": {Kind: schema.Int, Bits: 64}, "year": {Kind: schema.Int, Bits: 16}, "bit": {Kind: schema.Int, Unsigned: true},
	"decimal": {Kind: schema.Decimal}, "float": {Kind: schema.Float, Bits: 32}, "double": {Kind: schema.Float, Bits: 64},
	"char": {Kind: schema.Text, Padded: true}, "varchar": {Kind: schema.Text}, "set": {Kind: schema.Text}, "enum": {Kind: schema.Enum},
	"tinytext": {Kind: schema.Text}, "text": {Kind: schema.Text}, "mediumtext": {Kind: schema.Text}, "longtext": {Kind: schema.Text},
	"binary": {Kind: schema.Binary, Padded: true}, "varbinary": {Kind: schema.Binary},
	"tinyblob": {Kind: schema.Binary, Length: 1<<8 - 1}, "blob": {Kind: schema.Binary, Length: 1<<16 - 1},
	"mediumblob": {Kind: schema.Binary, Length: 1<<24 - 1}, "longblob": {Kind: schema.Binary},
	"date": {Kind: schema.Date}, "time": {Kind: schema.Time}, "datetime": {Kind: schema.Timestamp}, "timestamp": {Kind: schema.Instant},
	"json": {Kind: schema.JSON}, "uuid": {Kind: schema.UUID}, "inet4": {Kind: schema.Other, Length: 15}, "inet6": {Kind: schema.Other, Length: 45},
	"geometry": {Kind: schema.Binary}, "point": {Kind: schema.Binary}, "linestring": {Kind: schema.Binary}, "polygon": {Kind: schema.Binary},
	"multipoint": {Kind: schema.Binary}, "multilinestring": {Kind: schema.Binary}, "multipolygon": {Kind: schema.Binary},
	"geometrycollection": {Kind: schema.Binary}, "geomcollection": {Kind: schema.Binary}, "vector": {Kind: schema.Binary},
}

var (
	declaration = regexp.MustCompile(`(?s)^(\w+)(?:\((.*)\))?( unsigned)?`)
	label       = regexp.MustCompile(`(?s)'((?:[^']|'')*)'`)
	unescape    = strings.NewReplacer(`\\`, `\`, `\n`, "\n", `\r`, "\r", `\0`, "\x00", `\'`, `''`)
)

// logicalType reads a COLUMN_TYPE, such as "decimal(10,2) unsigned".
func logicalType(declared, collation, comment string) schema.Type {
	parts := declaration.FindStringSubmatch(declared)
	name := parts[1]
	t, known := nativeTypes[name]
	if !known {
		t.Kind = schema.Other
	}
	t.Native = schema.Native{Engine: engineName, Name: name + parts[3], Charset: collation}
	for _, quoted := range label.FindAllStringSubmatch(parts[2], -1) {
		t.Labels = append(t.Labels, strings.ReplaceAll(unescape.Replace(quoted[1]), "''", "'"))
	}
	var args [2]int
	if t.Labels == nil && parts[2] != "" {
		for i, arg := range strings.SplitN(parts[2], ",", 2) {
			args[i], _ = strconv.Atoi(arg)
			t.Native.Args = args[:i+1]
		}
	}
	switch {
	case name == "bit":
		t.Bits = args[0]
	case t.Kind == schema.Int:
		// A display width changes no value, but tinyint(1) is how applications know a boolean.
		if t.Unsigned = parts[3] != ""; !isTwoDigitYear(&t) && (name != "tinyint" || args[0] != 1) {
			t.Native.Args = nil
		}
	case t.Kind == schema.Decimal:
		t.Precision, t.Scale = args[0], args[1]
	case strings.HasSuffix(name, "char") || strings.HasSuffix(name, "binary"):
		t.Length = int64(args[0])
	case t.Kind == schema.Time || t.IsMoment():
		if t.Scale = args[0]; name == "datetime" && strings.HasPrefix(comment, instantTag) {
			t.Kind = schema.Instant
		}
	}
	return t
}

func isKnownType(t *schema.Type) bool {
	_, known := nativeTypes[strings.TrimSuffix(t.Native.Name, unsigned)]
	return known
}

// isTwoDigitYear reports whether t is MariaDB's year(2), which shows only two of the four digits that it stores.
func isTwoDigitYear(t *schema.Type) bool {
	return t.Native.Name == "year" && slices.Equal(t.Native.Args, []int{2})
}

// isExact reports whether a collation tells all distinct strings apart, also by trailing spaces.
func isExact(collation string) bool {
	return strings.HasSuffix(collation, "_nopad_bin") || strings.HasSuffix(collation, "_0900_bin")
}
