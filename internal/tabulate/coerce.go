package tabulate

import (
	"bytes"
	"encoding/hex"
	"regexp"
	"strconv"
	"time"

	"github.com/synch4go/synch/internal/shelf"
	"github.com/synch4go/synch/picker"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/schema"
)

// coercer reads the values of records as values of columns.
type coercer struct {
	picker.Decoder
	speller speller
	zone    *time.Location
	buffer  []byte
}

// append adds a value to a vector, or NULL if it returns a fault.
func (c *coercer) append(to *schema.Vector, v picker.Value, notNull bool) *report.Fault {
	t := &to.Type
	// An empty cell is the only way that a spreadsheet has to say NULL.
	if v.Kind == picker.Null || v.Kind == picker.Cell && len(v.Data) == 0 && (!notNull || t.Kind != schema.Text) {
		to.AppendWord(schema.Null, 0)
		return nil
	}
	if v.Kind == picker.Encoded {
		value := schema.Value{Mark: schema.EncodedText, Bytes: v.Data}
		// Only the column that it is written to decides between its bytes and its characters.
		if t.Kind == schema.Text || t.Kind == schema.Enum {
			to.Append(value)
			return nil
		}
		v = picker.Value{Kind: picker.Text, Data: value.Encoded().Text}
	}
	isInexact := v.Kind == picker.Inexact
	if isInexact {
		v.Kind = picker.Text
	}
	value, problem := c.coerce(t, v)
	// The mark lets the target column refuse a value that it would store as another.
	if isInexact && value.Mark == schema.Typed && (t.Kind == schema.JSON || t.IsText() && len(value.Bytes) == 0) {
		value.Mark = schema.OddText
	}
	if problem == "" && len(value.Bytes) > schema.InlineLimit {
		var err error
		if value, err = shelf.Spool(bytes.NewReader(value.Bytes), int64(len(value.Bytes)), t.Kind != schema.Binary && value.Mark != schema.OddBlob); err != nil {
			to.AppendWord(schema.Null, 0)
			return report.FaultsOf(err)[0]
		}
	}
	if problem == "" {
		to.Append(value)
		return nil
	}
	to.AppendWord(schema.Null, 0)
	shown := schema.Value{Mark: schema.OddText, Bytes: v.Data}
	if v.Kind == picker.Binary {
		shown.Mark = schema.OddBlob
	} else if v.Kind >= picker.Object {
		shown.Bytes, _ = c.JSON(v)
	}
	return report.New(problem, "value", t.Show(shown), "type", t.String())
}

const wrongType = report.Code(schema.WrongType)

func parse(t *schema.Type, text []byte) (schema.Value, report.Code) {
	value, misfit := t.Parse(text)
	return value, report.Code(misfit)
}

func (c *coercer) coerce(t *schema.Type, v picker.Value) (schema.Value, report.Code) {
	switch {
	case v.Kind == picker.Binary && t.Kind == schema.UUID && len(v.Data) == 16:
		return schema.BytesValue(v.Data), ""
	case v.Kind == picker.Binary && t.Kind == schema.Any:
		return schema.Value{Mark: schema.OddBlob, Bytes: v.Data}, ""
	case v.Kind == picker.Binary && t.Kind == schema.Binary:
		return parse(t, v.Data)
	case t.Kind == schema.JSON || v.Kind >= picker.Object && (t.IsText() || t.Kind == schema.Any):
		text, err := c.JSON(v)
		if err != nil {
			return schema.Value{}, wrongType
		} else if len(text) == 0 {
			return schema.Value{}, ""
		}
		return parse(t, text)
	case v.Kind >= picker.Binary:
		return schema.Value{}, wrongType
	case t.Kind == schema.Any && v.Kind == picker.Number:
		if n, err := strconv.ParseInt(string(v.Data), 10, 64); err == nil {
			return schema.Value{Mark: schema.OddInt, Word: n}, ""
		}
		// A fraction stays a number if a float gives back its very spelling.
		double := schema.Type{Kind: schema.Float, Bits: 64}
		if f, misfit := double.Parse(v.Data); misfit == schema.Fits && f.Mark == schema.Typed && bytes.ContainsAny(v.Data, ".e") &&
			bytes.Equal(double.Format(nil, f), bytes.TrimSuffix(v.Data, []byte(".0"))) {
			return schema.Value{Mark: schema.OddReal, Word: f.Word}, ""
		}
		return parse(t, v.Data)
	case v.Kind == picker.Cell && t.Kind != schema.Float && isShortened(v.Data):
		return schema.Value{}, report.DigitsLost
	case t.IsText() || t.Kind == schema.Any:
		return parse(t, v.Data)
	}
	text, typed := bytes.TrimSpace(v.Data), v.Kind == picker.Text || v.Kind == picker.Cell
	switch {
	case len(text) == 0:
		return schema.Value{}, ""
	case t.Kind == schema.Binary:
		digits, isHex := bytes.CutPrefix(text, []byte(`\x`))
		if content, err := hex.AppendDecode(nil, digits); isHex && err == nil {
			return parse(t, content)
		}
		return schema.Value{}, wrongType
	case t.Kind == schema.Bool || t.IsNumber() && (v.Kind == picker.Bool || typed && t.Kind == schema.Int && t.Bits <= 8 && text[0] > '9'):
		return parse(t, truthOf(text))
	case t.IsNumber() && typed:
		text, problem := c.speller.number(text)
		if problem != "" {
			return schema.Value{}, problem
		}
		return parse(t, text)
	case t.IsMoment():
		return c.moment(t, text)
	case t.Kind == schema.Time:
		if value, problem := parse(t, text); problem != wrongType {
			return value, problem
		}
		return parse(t, clockOf(narrow(text)))
	}
	return parse(t, text)
}

// shortened is how a spreadsheet saves a long number that it showed in a narrow column, or of which it kept only 15 digits.
var shortened = regexp.MustCompile(`^ *-?\d([.,]\d{1,5}E\+(1[1-9]|[2-9]\d)|([.,]\d+)?E\+(1[5-9]|[2-9]\d)) *$`)

func isShortened(cell []byte) bool { return bytes.IndexByte(cell, '+') > 0 && shortened.Match(cell) }

func truthOf(text []byte) []byte {
	switch string(bytes.ToLower(text)) {
	case "true", "t", "yes", "y", "是":
		return []byte("1")
	case "false", "f", "no", "n", "否":
		return []byte("0")
	}
	return text
}

func (c *coercer) moment(t *schema.Type, text []byte) (schema.Value, report.Code) {
	moment, zoned, misfit := schema.ParseMoment(text)
	if misfit == schema.WrongType && !bytes.HasSuffix(text, []byte("infinity")) {
		var problem report.Code
		if text, problem = c.speller.date(narrow(text)); problem != "" {
			return schema.Value{}, problem
		}
		moment, zoned, misfit = schema.ParseMoment(text)
	}
	switch {
	case misfit == schema.ZeroDate && !bytes.Contains(text[:len(time.DateOnly)], []byte("-00")):
		return schema.Value{}, wrongType
	case misfit != schema.Fits:
		return parse(t, text)
	case zoned == (t.Kind == schema.Instant):
	case c.zone == nil:
		return schema.Value{}, report.NoZone
	case zoned:
		_, offset := moment.In(c.zone).Zone()
		moment = moment.Add(time.Duration(offset) * time.Second)
	default:
		var exists bool
		if moment, exists = instantOf(moment.UTC(), c.zone); !exists {
			return schema.Value{}, report.NoSuchTime
		}
	}
	value, misfit := t.MomentValue(moment)
	return value, report.Code(misfit)
}

// instantOf finds when the clocks of a zone showed a time. They skip some times, and show others twice.
func instantOf(wall time.Time, zone *time.Location) (instant time.Time, once bool) {
	found := 0
	for _, days := range []int{-1, 1} {
		_, offset := wall.AddDate(0, 0, days).In(zone).Zone()
		candidate := wall.Add(-time.Duration(offset) * time.Second)
		if _, then := candidate.In(zone).Zone(); then == offset && (found == 0 || !candidate.Equal(instant)) {
			instant, found = candidate, found+1
		}
	}
	return instant, found == 1
}
