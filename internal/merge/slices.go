package merge

import (
	"slices"
	"strings"

	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

// filled adds the site column to the rows of a sender that has none.
func filled(rows schema.Stream, column schema.Column, code string) schema.Stream {
	return func(yield func(*schema.Batch, error) bool) {
		for b, err := range rows {
			if err == nil {
				var v schema.Vector
				v.Reset(column.Type)
				v.Data = []byte(code)
				v.Marks, v.Words = slices.Repeat([]schema.Mark{schema.Typed}, b.Len()), slices.Repeat([]int64{schema.Span(0, len(code))}, b.Len())
				b.Columns = append(b.Columns, v)
			}
			if !yield(b, err) {
				return
			}
		}
	}
}

// checkOwned lists the rows of a fitted batch that are not the sender's to write.
func (m *merger) checkOwned(t *table, b *schema.Batch) (faults report.Faults) {
	fitted := schema.Table{Columns: t.sql.Columns}
	codes := &b.Columns[fitted.Position(t.mapping.SiteColumn)]
	var code []byte
	for row := 0; row < b.Len() && !faults.Full(); row++ {
		var isCode bool
		if code, isCode = codes.AppendCode(code[:0], row); !isCode || !t.mapping.Owns.Covers(string(code)) {
			faults.Add(report.New(report.NotOwned, "table", t.name(), "key", b.Describe(t.sql.SentKey, fitted.Positions(t.sql.SentKey), row),
				"column", t.mapping.SiteColumn, "value", codes.Type.Show(codes.Value(row)), "sender", m.Sender))
		}
	}
	return faults
}

// checkUnsent looks at the target's columns that the sender does not fill.
func (m *merger) checkUnsent(t *table) {
	var defaulted []string
	for _, c := range t.sql.Target.Columns {
		switch {
		case slices.Contains(t.mapping.To, c.Name) || c.Generated || c.Identity:
		case slices.ContainsFunc(t.OnInsert, func(set sqlgen.Assignment) bool { return set.Column == m.dialect.Quote(c.Name) }):
		case c.NotNull && !c.HasDefault && t.public.Counts.Inserted > 0 && !t.sql.Target.HasTriggers:
			m.faults.Add(report.New(report.ColumnNotSent, "table", t.name(), "column", c.Name, "sender", m.Sender))
		case t.mapping.SiteColumn != "" && !slices.Contains(t.mapping.Rules.Keep, c.Name):
			defaulted = append(defaulted, c.Name)
		}
	}
	if defaulted != nil {
		m.Plan.Notes.Append(report.New(report.OlderColumns, "table", t.name(), "column", strings.Join(defaulted, ", "), "sender", m.Sender))
	}
}
