package postgres

import (
	"bufio"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/engine/internal/transfer"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

func (c *conn) Load(ctx context.Context, into *schema.Table, columns []schema.Column, rows schema.Stream) error {
	return translate(c.runInTransaction(ctx, c.writeMode, func() error {
		err := c.trackObjects(ctx, into)
		if err != nil {
			return err
		}
		checks, err := c.planTargetChecks(ctx, into, columns)
		if err != nil {
			return err
		}
		if checks == nil && !slices.ContainsFunc(columns, c.dialect.needsInputText) {
			return c.copyIn(ctx, into, columns, rows)
		}
		var loadedRows int64
		return schema.Each(rows, func(b *schema.Batch) error {
			err := c.loadBatch(ctx, into, columns, checks, b)
			if fault := engine.AsRejection(err); fault != nil && fault.Args["row"] != "" {
				row, _ := strconv.ParseInt(fault.Args["row"], 10, 64) // [engine.Rejection] wrote it
				return fault.With("row", report.Number(loadedRows+row))
			}
			loadedRows += int64(b.Len())
			return err
		})
	}))
}

// needsInputText reports whether a column's values are not what COPY takes.
func (d dialect) needsInputText(c schema.Column) bool {
	return holdsLargeObjects(c) || d.isMoney(&c.Type)
}

// loadBatch gives b a COPY of its own, so that other statements can run before and after that.
func (c *conn) loadBatch(ctx context.Context, into *schema.Table, columns []schema.Column, checks []targetCheck, b *schema.Batch) error {
	inputColumns := slices.Clone(columns)
	input := &schema.Batch{Columns: slices.Clone(b.Columns)}
	for i, column := range columns {
		if c.dialect.needsInputText(column) {
			text, err := c.formatInput(ctx, column, &b.Columns[i])
			if err != nil {
				return err
			}
			input.Columns[i] = text
		}
		inputColumns[i].Type = input.Columns[i].Type
	}
	borrowed := schema.NewBatch(inputColumns)
	borrowed.AppendRows(input, schema.Sequence(b.Len()))
	err := c.copyBatch(ctx, into, inputColumns, borrowed)
	for i := 0; i < len(checks) && err == nil; i++ {
		err = c.verifyColumn(ctx, checks[i], columns[checks[i].columnIndex], b)
	}
	return err
}

// formatInput returns the text of amounts of money, or the oids of new large objects.
func (c *conn) formatInput(ctx context.Context, column schema.Column, source *schema.Vector) (text schema.Vector, err error) {
	appendInput := func(dst []byte, row int) []byte { return c.dialect.money.appendInput(dst, source.Bytes(row)) }
	if holdsLargeObjects(column) {
		if source.Type.Kind == schema.Other {
			return *source, nil
		}
		ids, err := c.createObjects(ctx, column.Name, source)
		if err != nil {
			return text, err
		}
		appendInput = func(dst []byte, row int) []byte { return strconv.AppendInt(dst, ids[row], 10) }
	}
	text.Reset(schema.Type{Kind: schema.Other})
	var buffer []byte
	for row, mark := range source.Marks {
		if mark == schema.Null {
			text.AppendWord(schema.Null, 0)
			continue
		}
		buffer = appendInput(buffer[:0], row)
		text.AppendBytes(schema.Typed, buffer)
	}
	return text, nil
}

// copyBatch is copyIn for one batch, which it releases.
func (c *conn) copyBatch(ctx context.Context, into *schema.Table, columns []schema.Column, b *schema.Batch) error {
	return c.copyIn(ctx, into, columns, schema.Produce(func(emit func(*schema.Batch) error) error { return emit(b) }))
}

func (c *conn) copyIn(ctx context.Context, into *schema.Table, columns []schema.Column, rows schema.Stream) error {
	sql := "COPY " + c.dialect.Table(into.Name) + " (" + sqlgen.List(c.dialect, "", schema.Names(columns)) + ") FROM STDIN"
	write := func(w *bufio.Writer) error {
		return transfer.Delimited{Format: appendText, HexPrefix: `\\x`}.Write(w, rows)
	}
	// A type that Synch does not know travels as text, which only the text form of COPY takes.
	if !slices.ContainsFunc(columns, func(c schema.Column) bool { return c.Type.Kind == schema.Other }) {
		sql += " (FORMAT binary)"
		write = func(w *bufio.Writer) error { return writeBinary(w, codecsOf(columns), rows) }
	}
	return transfer.Pipe(write, func(r io.Reader) error {
		_, err := c.pg.PgConn().CopyFrom(ctx, r, sql)
		return translate(err)
	})
}

func writeBinary(w *bufio.Writer, codecs []codec, rows schema.Stream) error {
	if _, err := w.WriteString(copyHeader); err != nil {
		return err
	}
	var out []byte
	err := schema.Each(rows, func(b *schema.Batch) (err error) {
		for row := range b.Len() {
			out = binary.BigEndian.AppendUint16(out, uint16(len(codecs)))
			for i, codec := range codecs {
				switch v := &b.Columns[i]; v.Marks[row] {
				case schema.Typed:
					out = appendField(out, codec, v, row)
				case schema.Null:
					out = binary.BigEndian.AppendUint32(out, math.MaxUint32)
				default:
					if out, err = appendRare(w, out, codec, v.Value(row)); err != nil {
						return err
					}
				}
			}
			if len(out) >= w.Size() {
				if _, err := w.Write(out); err != nil {
					return err
				}
				out = out[:0]
			}
		}
		return nil
	})
	if err == nil {
		_, err = w.Write(append(out, 0xff, 0xff))
	}
	return err
}

func appendInt(dst []byte, size int, n int64) []byte {
	dst = binary.BigEndian.AppendUint32(dst, uint32(size))
	return binary.BigEndian.AppendUint64(dst, uint64(n)<<(64-8*size))[:len(dst)+size]
}

func appendLength(dst []byte, codec codec, size int64) []byte {
	if codec == asJSONB {
		return append(binary.BigEndian.AppendUint32(dst, uint32(size+1)), 1)
	}
	return binary.BigEndian.AppendUint32(dst, uint32(size))
}

func appendField(dst []byte, codec codec, v *schema.Vector, row int) []byte {
	word := v.Words[row]
	switch codec {
	case asInt:
		if v.Type.Kind == schema.Time {
			return appendInt(dst, 8, word)
		}
		return appendInt(dst, v.Type.Bits/8, word)
	case asBool:
		return appendInt(dst, 1, word)
	case asFloat:
		if v.Type.Bits == 32 {
			return appendInt(dst, 4, int64(math.Float32bits(float32(v.Value(row).Float()))))
		}
		return appendInt(dst, 8, word)
	case asDate:
		return appendInt(dst, 4, word-epochDays)
	case asMoment:
		return appendInt(dst, 8, word-epochMicros)
	case asNumeric:
		if v.Type.InWord() {
			return appendScaledField(dst, word, v.Type.Scale)
		}
		return appendDecimalField(dst, v.Bytes(row))
	}
	content := v.Bytes(row)
	return append(appendLength(dst, codec, int64(len(content))), content...)
}

// appendRare appends an odd value, or writes dst and streams a LOB after it.
func appendRare(w *bufio.Writer, dst []byte, codec codec, value schema.Value) ([]byte, error) {
	switch {
	case value.Mark == schema.Large && value.LOB.Size < 1<<30:
		if _, err := w.Write(appendLength(dst, codec, value.LOB.Size)); err != nil {
			return dst, err
		}
		return dst[:0], value.LOB.CopyTo(w)
	case value.Mark == schema.Large:
		return dst, engine.Rejection("", "", fmt.Sprintf("a value of %d bytes passes PostgreSQL's limit of 1 GiB", value.LOB.Size), 0)
	case value.Mark == schema.OddText && codec == asNumeric:
		return appendDecimalField(dst, value.Bytes), nil
	}
	micros, misfit := oddMoment(value.Bytes)
	switch {
	case misfit == schema.Fits && codec == asMoment:
		return appendInt(dst, 8, micros), nil
	case misfit == schema.Fits && codec == asDate && (micros == math.MaxInt64 || micros == math.MinInt64):
		return appendInt(dst, 4, micros>>32), nil
	}
	return dst, engine.Rejection("", "", "a value is not of its column's type", 0)
}
