package schema

import (
	"bytes"
	"encoding/json"
	"slices"
	"unicode/utf8"

	"github.com/google/uuid"
)

// Misfit is why a type or a column cannot hold a value exactly.
type Misfit string

// The misfits. Each is also the code of the fault that reports it.
const (
	Fits        Misfit = ""
	WrongType   Misfit = "value.type"
	OutOfRange  Misfit = "value.range"
	WouldRound  Misfit = "value.round"
	TooLong     Misfit = "value.length"
	WouldPad    Misfit = "value.padding"
	HasNUL      Misfit = "value.nul"
	BadEncoding Misfit = "value.encoding"
	NoCharacter Misfit = "value.charset"
	NoLabel     Misfit = "value.label"
	BlankLabel  Misfit = "value.blank-label"
	ZeroDate    Misfit = "value.zero-date"
	EmptyText   Misfit = "value.empty"
	IsNull      Misfit = "value.null"
)

// Parse reads text as a value of the type. Special values that some engine has
// (NaN, infinity, zero dates, nanoseconds) come back as [OddText]. With
// [WouldRound] the value is the rounded one. The value may share text's bytes.
func (t *Type) Parse(text []byte) (Value, Misfit) {
	switch t.Kind {
	case Bool:
		return parseBool(text)
	case Int:
		return t.parseInt(text)
	case Decimal:
		return t.parseDecimal(text)
	case Float:
		return t.parseFloat(text)
	case Date, Timestamp, Instant:
		return t.parseMoment(text)
	case Time:
		return t.parseTime(text)
	case UUID:
		id, err := uuid.ParseBytes(text)
		if err != nil {
			return Value{}, WrongType
		}
		return BytesValue(id[:]), Fits
	case Binary:
		return BytesValue(text), t.checkBinary(text)
	case Any:
		return Value{Mark: OddText, Bytes: text}, Fits
	default:
		return BytesValue(text), t.checkText(text)
	}
}

func parseBool(text []byte) (Value, Misfit) {
	switch string(text) {
	case "1", "t", "true", "TRUE", "True":
		return WordValue(1), Fits
	case "0", "f", "false", "FALSE", "False":
		return WordValue(0), Fits
	}
	return Value{}, WrongType
}

func (t *Type) checkBinary(b []byte) Misfit {
	switch {
	case t.Length > 0 && int64(len(b)) > t.Length:
		return TooLong
	case t.Padded && int64(len(b)) < t.Length:
		return WouldPad
	}
	return Fits
}

func (t *Type) checkText(text []byte) Misfit {
	switch {
	case !utf8.Valid(text):
		return BadEncoding
	case t.Length > 0 && int64(len(text)) > t.Length && int64(utf8.RuneCount(text)) > t.Length:
		return TooLong
	case t.Padded && bytes.HasSuffix(text, []byte(" ")):
		return WouldPad // the column cannot tell these spaces from its padding
	case t.Kind == JSON && !json.Valid(text):
		return WrongType
	case t.Kind == Enum && len(text) == 0 && !slices.Contains(t.Labels, ""):
		return BlankLabel
	case t.Kind == Enum && !slices.Contains(t.Labels, string(text)):
		return NoLabel
	}
	return Fits
}
