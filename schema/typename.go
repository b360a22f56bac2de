package schema

import (
	"regexp"
	"strconv"
	"strings"
)

var (
	typeName   = regexp.MustCompile(`^([a-z]+\d*)(?:\((\d{1,9})(?:,(\d{1,4}))?\))?$`)
	namedTypes = map[string]Type{
		"bool": {Kind: Bool}, "int": Int64, "int16": {Kind: Int, Bits: 16}, "int32": {Kind: Int, Bits: 32}, "int64": Int64,
		"decimal": {Kind: Decimal}, "float32": {Kind: Float, Bits: 32}, "float64": {Kind: Float, Bits: 64},
		"text": {Kind: Text}, "binary": {Kind: Binary}, "uuid": {Kind: UUID}, "json": {Kind: JSON}, "date": {Kind: Date},
		"time": {Kind: Time, Scale: 6}, "timestamp": {Kind: Timestamp, Scale: 6}, "instant": {Kind: Instant, Scale: 6},
	}
)

// TypeNames lists, for people, what [ParseType] reads.
const TypeNames = "bool, int16, int32, int64, decimal, decimal(14,2), float64, text, text(40), binary, date, time, timestamp, instant, uuid or json"

// ParseType reads a type's name, as [Type.String] writes it.
func ParseType(name string) (t Type, ok bool) {
	parts := typeName.FindStringSubmatch(strings.ToLower(strings.ReplaceAll(name, " ", "")))
	if parts == nil {
		return t, false
	}
	if t, ok = namedTypes[parts[1]]; !ok || parts[2] == "" {
		return t, ok
	}
	size, _ := strconv.Atoi(parts[2]) // the pattern has checked both
	scale, _ := strconv.Atoi(parts[3])
	switch {
	case t.Kind == Decimal:
		t.Precision, t.Scale = size, scale
	case parts[3] != "":
		return t, false
	case t.Kind == Text || t.Kind == Binary:
		t.Length = int64(size)
	case t.Scale > 0:
		t.Scale = size
	default:
		return t, false
	}
	return t, t.Validate() == nil
}
