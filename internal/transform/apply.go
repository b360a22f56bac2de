package transform

import (
	"slices"

	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/schema"
)

// Reject is told of a row that a rule refuses, which may happen more than once for a row.
type Reject func(row int, fault *report.Fault)

// Apply turns a batch that starts with the columns In into one that starts with those of
// Out. Further columns stay after them. Rejected rows stay too, with NULL where a rule failed.
func (p *Pipeline) Apply(b *schema.Batch, reject Reject) {
	keyAt := p.table.Positions(p.table.Key)
	refuse := func(row int, fault *report.Fault) {
		reject(row, fault.With("table", p.table.Name.String(), "key", b.Describe(p.table.Key, keyAt, row)))
	}
	for _, c := range p.checks {
		evaluator := c.Evaluator()
		for row := range b.Len() {
			if holds, err := evaluator.Holds(b, row); err != nil {
				refuse(row, report.New(report.RuleFailed, "rule", c.source, "detail", err.Error()))
			} else if !holds {
				refuse(row, report.New(report.RuleBroken, "rule", c.source, "value", b.Describe(schema.Names(pick(p.In, c.Reads)), c.Reads, row)))
			}
		}
	}
	columns := make([]schema.Vector, len(p.Out.Columns), len(p.Out.Columns)+len(b.Columns)-len(p.In))
	copy(columns, b.Columns[:len(p.table.Columns)])
	for _, c := range p.changes {
		out, cell := schema.Vector{Marks: make([]schema.Mark, 0, b.Len()), Words: make([]int64, 0, b.Len())}, c.start()
		out.Reset(p.Out.Columns[c.at].Type)
		for row := range b.Len() {
			value, fault := cell(b, row)
			if fault != nil {
				value = schema.Value{}
				refuse(row, fault.With("setting", c.setting))
			}
			out.Append(value)
		}
		// The batch discards the LOBs that its vectors list, so these take over the old ones.
		out.LOBs = append(out.LOBs, slices.DeleteFunc(slices.Clone(columns[c.at].LOBs), func(lob *schema.LOB) bool { return slices.Contains(out.LOBs, lob) })...)
		columns[c.at] = out
	}
	for _, hidden := range b.Columns[len(p.table.Columns):len(p.In)] {
		columns[0].LOBs = append(columns[0].LOBs, hidden.LOBs...)
	}
	b.Columns = append(columns, b.Columns[len(p.In):]...)
}

// Stream applies the pipeline, which may be nil. Once a row has been refused it
// yields no more, but reads on to find the other faults, and ends with them all.
func (p *Pipeline) Stream(rows schema.Stream) schema.Stream {
	if p == nil {
		return rows
	}
	return func(yield func(*schema.Batch, error) bool) {
		var faults report.Faults
		untilRefused(rows, &faults, func(b *schema.Batch) { p.Apply(b, func(_ int, fault *report.Fault) { faults.Add(fault) }) })(yield)
	}
}

// untilRefused yields batches that have been worked on, for as long as that adds no fault.
func untilRefused(rows schema.Stream, faults *report.Faults, work func(*schema.Batch)) schema.Stream {
	return schema.Produce(func(emit func(*schema.Batch) error) error {
		for b, err := range rows {
			if err != nil {
				return err
			}
			if work(b); len(*faults) == 0 {
				if err := emit(b); err != nil {
					return err
				}
			} else if b.Release(); faults.Full() {
				break
			}
		}
		return faults.Err()
	})
}
