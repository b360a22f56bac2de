package tabulate

import (
	"slices"

	"github.com/synch4go/synch/internal/shelf"
	"github.com/synch4go/synch/picker"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/schema"
)

// The columns that follow a table's own, on its pile: the record's place in the reading, and where a person finds it.
const (
	ordinalColumn = iota
	pageColumn
	numberColumn
	trailing
)

func newHarvest(plan *Plan, dir string) (*Harvest, error) {
	waiting, err := shelf.New(dir)
	if err != nil {
		return nil, err
	}
	h := &Harvest{shelf: waiting, Tables: make([]Rows, len(plan.tables)), repeats: shelf.Repeats{Shelf: waiting}}
	for i := range h.Tables {
		h.Tables[i].pile.Shelf = waiting
	}
	return h, nil
}

func (h *Harvest) take(c *converted, reject func(Rejection) error) error {
	h.Records, h.Rejected = h.Records+int64(len(c.records)), h.Rejected+int64(len(c.rejections))
	for _, rejection := range c.rejections {
		if err := reject(rejection); err != nil {
			return err
		}
	}
	for i, record := range c.records {
		if record.Page > 0 && record.Number == 1 {
			h.pageStarts = append(h.pageStarts, c.first+int64(i))
		}
	}
	for i, batches := range c.batches {
		h.Tables[i].Adjusted += c.adjusted[i]
		for _, b := range batches {
			if err := h.Tables[i].pile.Add(b); err != nil {
				return err
			}
		}
	}
	return h.repeats.Add(c.keys)
}

// finish settles which records count, and which columns they fill.
func (h *Harvest) finish(plan *Plan, c *converted, reject func(Rejection) error) error {
	h.Position, h.Last = c.position, c.last
	if contradicted(habits(plan.assumed.Load()), habits(plan.shown.Load())) {
		return report.New(report.MixedSpelling)
	}
	dropped, clashes, err := h.findRepeats(plan.layout.Live)
	if err == nil && len(clashes) > 0 {
		err = h.rejectClashes(plan, clashes, reject)
	}
	if err != nil {
		return err
	}
	h.Rejected, h.Repeated = h.Rejected+int64(len(clashes)), dropped.Count()-int64(len(clashes))
	for i, t := range plan.tables {
		rows, filled := &h.Tables[i], t.filled()
		rows.Table = &schema.Table{Name: t.Definition.Name, Key: t.key}
		for _, at := range filled {
			rows.Table.Columns = append(rows.Table.Columns, t.fitted[at])
		}
		rows.Count, rows.Stream = rows.pile.Rows, schema.Produce(func(emit func(*schema.Batch) error) error {
			for b, err := range rows.pile.Stream() {
				if err != nil {
					return err
				}
				if ordinals := b.Columns[len(t.final)+ordinalColumn].Words; dropped.Count() > 0 {
					b.Keep(slices.DeleteFunc(schema.Sequence(b.Len()), func(row int) bool { return dropped.Has(ordinals[row]) }))
				}
				b.Choose(filled)
				if err := emit(b); err != nil {
					return err
				}
			}
			return nil
		})
	}
	h.Tables[0].Count -= dropped.Count()
	return nil
}

// rejectClashes finds the keys and the places of records that repeat a key with other values.
func (h *Harvest) rejectClashes(plan *Plan, clashes map[int64]int64, reject func(Rejection) error) error {
	t, earlier := plan.tables[0], map[int64]int64{}
	for _, first := range clashes {
		earlier[first] = 0
	}
	return schema.Each(h.Tables[0].pile.Stream(), func(b *schema.Batch) error {
		places := b.Columns[len(t.final):]
		for row, ordinal := range places[ordinalColumn].Words {
			record := picker.Record{Page: places[pageColumn].Words[row], Number: places[numberColumn].Words[row]}
			if _, wanted := earlier[ordinal]; wanted {
				earlier[ordinal] = record.Number
			}
			if first, clashed := clashes[ordinal]; clashed {
				fault := report.New(report.RecordRepeated, "table", t.Definition.Name.String(), "key", b.Describe(t.key, t.keyAt, row), "earlier", report.Number(earlier[first]))
				if err := reject(Rejection{Faults: report.Faults{plan.placed(fault, record)}}); err != nil {
					return err
				}
			}
		}
		return nil
	})
}
