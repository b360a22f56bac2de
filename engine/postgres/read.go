package postgres

import (
	"context"
	"encoding/binary"
	"math"
	"slices"
	"time"

	"github.com/synch4go/synch/engine/internal/transfer"
	"github.com/synch4go/synch/internal/shelf"
	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

const (
	copyHeader = "PGCOPY\n\xff\r\n\x00" + "\x00\x00\x00\x00" + "\x00\x00\x00\x00"
	// The server counts from 2000-01-01.
	epochDays   = 10_957
	epochMicros = epochDays * schema.Day
)

// codec is a column's binary form.
type codec uint8

const (
	asBytes codec = iota
	asJSONB
	asInt
	asBool
	asFloat
	asDate
	asMoment
	asNumeric
	asMoney
)

func codecsOf(columns []schema.Column) []codec {
	byKind := map[schema.Kind]codec{schema.Int: asInt, schema.Time: asInt, schema.Bool: asBool, schema.Float: asFloat,
		schema.Date: asDate, schema.Timestamp: asMoment, schema.Instant: asMoment, schema.Decimal: asNumeric}
	codecs := make([]codec, len(columns))
	for i, c := range columns {
		if codecs[i] = byKind[c.Type.Kind]; c.Type.Kind == schema.JSON && c.Type.Native.Name == "jsonb" {
			codecs[i] = asJSONB
		}
		if c.Type.Kind == schema.Decimal && isBuiltIn(&c.Type, "money") {
			codecs[i] = asMoney
		}
	}
	return codecs
}

func (c *conn) Read(ctx context.Context, q sqlgen.Query) schema.Stream {
	return schema.Produce(func(emit func(*schema.Batch) error) error {
		emitValidated := func(b *schema.Batch) error {
			for i := range b.Columns {
				b.Columns[i].ValidUTF8 = true // the server checks what it sends
			}
			return emit(b)
		}
		return translate(c.runInTransaction(ctx, readMode, func() error {
			if !slices.ContainsFunc(q.Columns, holdsLargeObjects) {
				return c.copyOut(ctx, q, emitValidated)
			}
			objects := objectResolver{conn: c, columns: q.Columns, emit: emitValidated}
			return objects.finish(ctx, c.copyOut(ctx, q, func(b *schema.Batch) error { return objects.addBatch(ctx, b) }))
		}))
	})
}

// copyOut emits the rows of q. At a source it refuses the values that could not be written back.
func (c *conn) copyOut(ctx context.Context, q sqlgen.Query, emit func(*schema.Batch) error) (err error) {
	columns, exprs := q.Columns, slices.Clone(q.Exprs)
	for i, column := range columns {
		if column.Type.Kind == schema.Other {
			exprs[i] = buildText(&column.Type, exprs[i])
		} else if holdsLargeObjects(column) {
			exprs[i] = buildObjectPrefix(exprs[i])
		}
	}
	var check string
	if c.isSource {
		check, err = c.buildSourceCheck(ctx, q)
	}
	if err != nil {
		return err
	}
	if check != "" {
		columns, exprs = append(slices.Clip(columns), schema.Column{Type: schema.Int64}), append(exprs, check)
	}
	emitChecked := func(b *schema.Batch) error {
		if check == "" {
			return emit(b)
		}
		faults := c.dialect.takeCheckResults(q, b)
		if faults == nil {
			return emit(b)
		}
		b.Release()
		return faults
	}
	r := rowReader{wire: &c.wire, codecs: codecsOf(columns), skip: len(copyHeader)}
	err = c.wire.query(ctx, c.pg.PgConn(), "COPY ("+q.Selecting(exprs)+") TO STDOUT (FORMAT binary)", func() error {
		return transfer.Fill(columns, emitChecked, r.next)
	})
	return c.explainUntranslatable(ctx, q, err)
}

type rowReader struct {
	*wire
	codecs []codec
	// skip is the size of the header, until it has come with the first message.
	skip   int
	digits []byte
}

// next relies on the protocol's promise of one message for each row.
func (r *rowReader) next(b *schema.Batch) (size int, more bool, err error) {
	if size, more, err = r.nextData(); !more {
		return 0, false, err
	}
	head, err := r.take(r.skip + 2)
	if err != nil {
		return 0, false, err
	}
	const trailer = 0xffff
	if binary.BigEndian.Uint16(head[r.skip:]) == trailer {
		return r.next(b)
	}
	r.skip = 0
	for i, codec := range r.codecs {
		if len(r.unread) < 4 {
			if err := r.fill(4); err != nil {
				return 0, false, err
			}
		}
		v, n := &b.Columns[i], int(int32(binary.BigEndian.Uint32(r.unread)))
		r.unread = r.unread[4:]
		if n < 0 {
			v.AppendWord(schema.Null, 0)
			continue
		}
		if codec == asJSONB {
			if _, err := r.take(1); err != nil { // the format's version
				return 0, false, err
			}
			n--
		}
		if n > schema.InlineLimit {
			value, err := shelf.Spool(r.wire, int64(n), v.Type.IsText())
			if err != nil {
				return 0, false, err
			}
			v.Append(value)
			continue
		}
		if len(r.unread) < n {
			if err := r.fill(n); err != nil {
				return 0, false, err
			}
		}
		field := r.unread[:n]
		r.unread = r.unread[n:]
		switch codec {
		case asBytes, asJSONB:
			v.AppendBytes(schema.Typed, field)
		case asInt, asBool:
			v.AppendWord(schema.Typed, readInt(field))
		case asFloat:
			v.AppendWord(schema.Typed, readFloat(field))
		case asDate:
			appendDate(v, readInt(field))
		case asMoment:
			appendMoment(v, readInt(field))
		case asNumeric:
			r.digits = appendNumeric(v, field, r.digits)
		case asMoney:
			r.digits = appendAmount(r.digits[:0], readInt(field), v.Type.Scale)
			v.AppendBytes(schema.Typed, r.digits)
		}
	}
	return size, true, nil
}

func readInt(field []byte) int64 {
	switch len(field) {
	case 8:
		return int64(binary.BigEndian.Uint64(field))
	case 4:
		return int64(int32(binary.BigEndian.Uint32(field)))
	case 2:
		return int64(int16(binary.BigEndian.Uint16(field)))
	}
	return int64(field[0])
}

func readFloat(field []byte) int64 {
	if len(field) == 4 {
		return schema.FloatWord(float64(math.Float32frombits(binary.BigEndian.Uint32(field))))
	}
	return int64(binary.BigEndian.Uint64(field))
}

func appendDate(v *schema.Vector, days int64) {
	switch days {
	case math.MaxInt32:
		v.AppendBytes(schema.OddText, []byte("infinity"))
	case math.MinInt32:
		v.AppendBytes(schema.OddText, []byte("-infinity"))
	default:
		v.AppendWord(schema.Typed, days+epochDays)
	}
}

func appendMoment(v *schema.Vector, micros int64) {
	switch {
	case micros == math.MaxInt64:
		v.AppendBytes(schema.OddText, []byte("infinity"))
	case micros == math.MinInt64:
		v.AppendBytes(schema.OddText, []byte("-infinity"))
	case micros > math.MaxInt64-epochMicros-schema.Second:
		value, _ := v.Type.MomentValue(time.Unix(micros/schema.Second+epochMicros/schema.Second, micros%schema.Second*1000))
		v.Append(value)
	default:
		v.AppendWord(schema.Typed, micros+epochMicros)
	}
}

// oddMoment returns the server's microseconds for a moment that a word cannot hold.
func oddMoment(text []byte) (int64, schema.Misfit) {
	switch string(text) {
	case "infinity":
		return math.MaxInt64, schema.Fits
	case "-infinity":
		return math.MinInt64, schema.Fits
	}
	moment, _, misfit := schema.ParseMoment(text)
	if days := moment.Unix() / 86_400; misfit == schema.Fits && (days < firstDay || days > lastMomentDay) {
		misfit = schema.OutOfRange
	}
	return (moment.Unix()-epochMicros/schema.Second)*schema.Second + int64(moment.Nanosecond()/1000), misfit
}
