package mysql

import (
	"bytes"
	"encoding/json"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/schema"
)

// The days that a DATE or DATETIME can have: the years 0 to 9999.
const firstDay, lastDay = -719_528, 2_932_896

var textBytes = map[string]int{"tinytext": 1<<8 - 1, "text": 1<<16 - 1, "mediumtext": 1<<24 - 1}

// Admit guards against what the server would change without a word, and against
// the usual refusals, to list them all. The load's warnings catch whatever is left.
func (d dialect) Admit(_ *schema.Type, to *schema.Column) engine.Admission {
	t := to.Type
	guard := func(schema.Value) schema.Misfit { return schema.Fits }
	switch name := t.Native.Name; {
	case t.IsMoment():
		guard = func(v schema.Value) schema.Misfit { return admitMoment(&t, v) }
	case t.Kind == schema.Time:
		guard = inRange(func(v schema.Value) bool { return max(v.Word, -v.Word) <= (838*3600+59*60+59)*schema.Second })
	case name == "year":
		guard = inRange(func(v schema.Value) bool { return v.Word == 0 || v.Word >= 1901 && v.Word <= 2155 })
	case t.Kind == schema.Decimal:
		signed := !strings.HasSuffix(name, unsigned)
		guard = inRange(func(v schema.Value) bool {
			return v.Mark == schema.Typed && (signed || t.InWord() && v.Word >= 0 || !t.InWord() && !bytes.HasPrefix(v.Bytes, []byte("-")))
		})
	case t.Kind == schema.Float:
		guard = func(v schema.Value) schema.Misfit { return d.admitFloat(&t, v.Float()) }
	case name == "set":
		guard = func(v schema.Value) schema.Misfit { return admitSet(t.Labels, string(v.Bytes)) }
	case name == "json":
		guard = admitJSON
	case t.Kind == schema.Text:
		guard = d.newTextGuard(&t)
	}
	return engine.Admission{As: t, Guard: guard, IdenticalGuard: d.newIdenticalGuard(&t), Charset: legacyCharset(&t)}
}

// newTextGuard refuses characters that the column's character set lacks, and more bytes than a TEXT holds.
func (d dialect) newTextGuard(t *schema.Type) func(schema.Value) schema.Misfit {
	charset, limit := t.Native.CharsetName(), textBytes[t.Native.Name]
	table := d.findCodeTable(t)
	onlyBMP := charset == "utf8mb3" || charset == "utf8" || charset == "ucs2"
	knowsSize := table != nil || strings.HasPrefix(charset, "utf8")
	var buffer []byte
	return func(v schema.Value) schema.Misfit {
		stored, complete := v.Bytes, !onlyBMP || !beyondBMP(v.Bytes)
		if table != nil {
			buffer, complete = table.appendCodes(buffer[:0], v.Bytes)
			stored = buffer
		}
		switch {
		case !complete:
			return schema.NoCharacter
		case knowsSize && limit > 0 && len(stored) > limit:
			return schema.TooLong
		}
		return schema.Fits
	}
}

// newIdenticalGuard refuses the values that a column of type t can hold, but that no statement can write back.
func (d dialect) newIdenticalGuard(t *schema.Type) func(schema.Value) schema.Misfit {
	switch {
	case t.Kind == schema.Float && d.maria: // MySQL declares the type alike
		return func(v schema.Value) schema.Misfit {
			if v.Float() == 0 && math.Signbit(v.Float()) {
				return schema.WouldRound
			}
			return schema.Fits
		}
	case t.Kind == schema.Enum:
		hasEmptyLabel := slices.Contains(t.Labels, "")
		return func(v schema.Value) schema.Misfit {
			if len(v.Bytes) == 0 && (!hasEmptyLabel || v.Mark == schema.OddText) { // see [lossProbe]
				return schema.BlankLabel
			}
			return schema.Fits
		}
	case t.Native.Name == "json":
		return func(v schema.Value) schema.Misfit {
			if v.Mark == schema.OddText { // see [lossProbe]
				return schema.WouldRound
			}
			return schema.Fits
		}
	}
	return nil
}

func inRange(holds func(schema.Value) bool) func(schema.Value) schema.Misfit {
	return func(v schema.Value) schema.Misfit {
		if holds(v) {
			return schema.Fits
		}
		return schema.OutOfRange
	}
}

func beyondBMP(text []byte) bool {
	return slices.ContainsFunc(text, func(c byte) bool { return c >= 0xf0 })
}

func admitMoment(t *schema.Type, v schema.Value) schema.Misfit {
	isTimestamp := t.Native.Engine == engineName && t.Native.Name == "timestamp"
	if v.Mark == schema.OddText {
		date, clock, _ := bytes.Cut(v.Bytes, []byte(" "))
		_, fraction, _ := bytes.Cut(clock, []byte("."))
		switch _, zoned, misfit := schema.ParseMoment(v.Bytes); {
		case misfit != schema.ZeroDate:
			return schema.OutOfRange
		case zoned || len(date) != len("0000-00-00") || len(fraction) > t.Scale || t.Kind == schema.Date && clock != nil,
			isTimestamp && string(v.Bytes) != "0000-00-00":
			return schema.ZeroDate
		}
		return schema.Fits
	}
	least, greatest := int64(firstDay), int64(lastDay)
	if isTimestamp {
		least, greatest = schema.Second, (math.MaxInt32+1)*schema.Second-1
	} else if t.Kind != schema.Date {
		least, greatest = least*schema.Day, (greatest+1)*schema.Day-1
	}
	if v.Word < least || v.Word > greatest {
		return schema.OutOfRange
	}
	return schema.Fits
}

func (d dialect) admitFloat(t *schema.Type, f float64) schema.Misfit {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return schema.OutOfRange
	}
	if d.maria && f == 0 && math.Signbit(f) { // it would be stored as 0
		return schema.WouldRound
	}
	// DOUBLE(10,2) rounds what it is given.
	if t.Native.Engine == engineName && len(t.Native.Args) == 2 {
		if rounded, _ := strconv.ParseFloat(strconv.FormatFloat(f, 'f', t.Native.Args[1], t.Bits), t.Bits); rounded != f {
			return schema.WouldRound
		}
	}
	return schema.Fits
}

// admitSet takes members only in the order of their declaration, in which the server would put them.
func admitSet(labels []string, value string) schema.Misfit {
	for member := range strings.SplitSeq(value, ",") {
		place := slices.Index(labels, member)
		if place < 0 && value != "" {
			return schema.NoLabel
		}
		labels = labels[place+1:]
	}
	return schema.Fits
}

// admitJSON refuses what MySQL's binary JSON would lose: repeated members, and digits that a double lacks.
func admitJSON(v schema.Value) schema.Misfit {
	switch {
	case engine.HasRepeatedMember(v):
		return schema.WrongType
	case engine.SearchContent(v, hasInexactNumber):
		return schema.WouldRound
	}
	return schema.Fits
}

func hasInexactNumber(text io.Reader) bool {
	decoder := json.NewDecoder(text)
	decoder.UseNumber()
	for token, err := decoder.Token(); err == nil; token, err = decoder.Token() {
		if number, ok := token.(json.Number); ok {
			_, notInteger := number.Int64()
			if _, misfit := double.Parse([]byte(number)); notInteger != nil && misfit != schema.Fits {
				return true
			}
		}
	}
	return false
}
