package tabulate

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/synch4go/synch/internal/shelf"
	"github.com/synch4go/synch/internal/transform"
	"github.com/synch4go/synch/picker"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/schema"
)

// converted is the rows of a chunk's good records.
type converted struct {
	*chunk
	// batches has those of each table, with the trailing columns.
	batches  [][]*schema.Batch
	adjusted []int64
	// keys has the hashes of each record's key and data.
	keys       []shelf.Sighting
	rejections []Rejection
	err        error
}

func (c *converted) release() {
	for _, b := range slices.Concat(c.batches...) {
		b.Release()
	}
}

type converter struct {
	converted
	*Plan
	coercer
	// bad has the faults of each record that has any.
	bad map[int]report.Faults
}

// convert may run on many chunks at once.
func (p *Plan) convert(of *chunk) *converted {
	for {
		known := habits(p.shown.Load())
		c := &converter{converted: converted{chunk: of}, Plan: p, bad: map[int]report.Faults{},
			coercer: coercer{Decoder: p.layout.Decoder(), zone: p.zone, speller: speller{given: p.given, known: known, continental: p.layout.Continental}}}
		c.run()
		// Values further on may have shown how to read those before.
		if shown := habits(p.shown.Or(uint32(c.speller.shown))) | c.speller.shown; shown != known && c.speller.needed {
			c.release()
			continue
		}
		p.assumed.Or(uint32(c.speller.assumed))
		return &c.converted
	}
}

func (c *converter) run() {
	for _, t := range c.tables {
		batches := c.read(t)
		if c.batches = append(c.batches, batches); c.err == nil {
			c.err = t.failure()
		}
		c.adjusted = append(c.adjusted, c.finish(t, batches))
	}
	for _, b := range slices.Concat(c.batches...) {
		if ordinals := b.Columns[len(b.Columns)-trailing].Words; len(c.bad) > 0 {
			b.Keep(slices.DeleteFunc(schema.Sequence(b.Len()), func(row int) bool { return c.bad[int(ordinals[row]-c.first)] != nil }))
		}
	}
	for _, i := range slices.Sorted(maps.Keys(c.bad)) {
		text := c.records[i].Data
		if root, err := rootOf(c.Decoder, c.records[i]); err == nil {
			if json, err := c.JSON(root); err == nil {
				text = json
			}
		}
		c.rejections = append(c.rejections, Rejection{c.bad[i], text})
	}
	b, key := c.batches[0][0], []byte{}
	c.keys = make([]shelf.Sighting, b.Len())
	for row, ordinal := range b.Columns[len(b.Columns)-trailing].Words {
		key = b.Encode(key[:0], c.tables[0].keyAt, row)
		c.keys[row] = shelf.Sighting{Hash: xxh3.Hash128(key).Bytes(), Print: xxh3.Hash(c.records[ordinal-c.first].Data), Place: ordinal}
	}
}

func (c *converter) refuse(t *tablePlan, record int, fault *report.Fault) {
	// Its place says which record it is, and its key may be what is wrong with it.
	faults := c.bad[record]
	faults.Add(c.placed(fault.With("table", t.Name, "key", ""), c.records[record]))
	c.bad[record] = faults
}

// read takes a table's rows from the records. The first table gets one for each, even if it is bad.
func (c *converter) read(t *tablePlan) []*schema.Batch {
	columns := slices.Concat(t.in, slices.Repeat([]schema.Column{{Type: schema.Int64}}, trailing))
	b, isFirst := schema.NewBatch(columns), t == c.tables[0]
	batches, record, rows := []*schema.Batch{b}, 0, 0
	put := func(at int, v picker.Value) {
		vector := &b.Columns[at]
		if len(vector.Marks) > rows {
			c.refuse(t, record, report.New(report.BadRecord, "detail", "it has the field for "+t.in[at].Name+" twice"))
		} else if fault := c.append(vector, v, t.in[at].NotNull); fault != nil {
			c.refuse(t, record, fault.With("column", t.in[at].Name))
		}
	}
	w := walker{Decoder: c.Decoder, useOf: t.useOf, visit: func(f *field, v picker.Value) {
		for _, at := range f.columns {
			put(at, v)
		}
		if f.columns == nil && !f.noted {
			t.noteUnmatched(f.path)
			f.noted = true
		}
	}}
	endRow := func() {
		for at := range t.in {
			if len(b.Columns[at].Marks) == rows {
				b.Columns[at].Append(t.defaults[at])
			}
		}
		for i, word := range [trailing]int64{c.first + int64(record), c.records[record].Page, c.records[record].Number} {
			b.Columns[len(t.in)+i].AppendWord(schema.Typed, word)
		}
		if rows++; rows == schema.BatchRows {
			b, rows = schema.NewBatch(columns), 0
			batches = append(batches, b)
		}
	}
	var root picker.Value
	addRow := func(part picker.Value, places []int64) (err error) {
		defer endRow()
		for i, at := range t.parentAt {
			c.adopt(t, record, &b.Columns[at], &c.batches[0][0].Columns[c.tables[0].keyAt[i]])
		}
		for _, outer := range t.outer {
			var v picker.Value
			if outer.path == nil {
				v = picker.Value{Kind: picker.Number, Data: strconv.AppendInt(nil, places[outer.step], 10)}
			} else if v, err = lookUp(c.Decoder, root, outer.path); err != nil {
				return err
			}
			put(outer.at, v)
		}
		return w.walk(part)
	}
	places := make([]int64, 0, len(t.from))
	for record = range c.records {
		if !isFirst && c.bad[record] != nil {
			continue
		}
		var err error
		if root, err = rootOf(c.Decoder, c.records[record]); err == nil {
			err = parts(c.Decoder, root, t.from, places, addRow)
		} else if isFirst {
			endRow()
		}
		if err != nil {
			c.refuse(t, record, report.New(report.BadRecord, "detail", err.Error()))
		}
	}
	return batches
}

// adopt gives a further table's row a column of the key of its record's first row.
func (c *converter) adopt(t *tablePlan, record int, to, key *schema.Vector) {
	value, misfit := transform.Convert(&key.Type, &to.Type, key.Value(record), &c.buffer)
	if misfit != schema.Fits {
		value = schema.Value{}
		c.refuse(t, record, report.New(report.Code(misfit), "column", strings.Join(t.Parent, ", "), "value", key.Type.Show(key.Value(record)), "type", to.Type.String()))
	}
	to.Append(value)
}

// finish applies the row rules and fits the rows to the table. It returns the number of values that were mended.
func (c *converter) finish(t *tablePlan, batches []*schema.Batch) int64 {
	fitter := c.fitter(t)
	for _, b := range batches {
		trail := slices.Clone(b.Columns[len(t.in):])
		// What follows from an earlier fault is not worth saying.
		step := func(work func(transform.Reject)) {
			before := maps.Clone(c.bad)
			work(func(row int, fault *report.Fault) {
				if record := int(trail[ordinalColumn].Words[row] - c.first); before[record] == nil {
					c.refuse(t, record, fault)
				}
			})
		}
		if t.pipeline != nil {
			step(func(reject transform.Reject) { t.pipeline.Apply(b, reject) })
		}
		step(func(reject transform.Reject) {
			for _, at := range t.keyAt {
				for row, mark := range b.Columns[at].Marks {
					if mark == schema.Null || mark == schema.Large {
						reject(row, report.New(report.NullKey, "column", t.final[at].Name))
					}
				}
			}
		})
		if fitter != nil {
			step(func(reject transform.Reject) { fitter.FitEach(b, reject) })
			b.Columns = append(b.Columns, trail...)
		}
	}
	if fitter == nil {
		return 0
	}
	return fitter.Adjusted
}
