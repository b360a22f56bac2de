package merge

import (
	"context"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/internal/transform"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/schema"
)

// The staged columns of an audit, beside the key.
const (
	printColumn = "synch$print"
	placeColumn = "synch$place"
)

// Auditor compares tables with the sender's fingerprints. It stages them, so that
// the database matches the keys, and writes to no target.
type Auditor struct{ merger *merger }

// NewAuditor returns an Auditor for a job whose inputs' Rows are keys, each with its fingerprint.
func NewAuditor(job *Job) *Auditor { return &Auditor{newMerger(job)} }

// Extra is the rows that the sender does not have: their number, and the first keys.
type Extra struct {
	Count int64
	Keys  []string
}

// Compare calls found with the place in the input of each row that is missing, or
// differs in the source's audited columns. With no such columns it compares only keys.
func (a *Auditor) Compare(ctx context.Context, table int, audited []string, found func(place int64, missing bool)) (extra Extra, err error) {
	m, t := a.merger, a.merger.tables[table]
	// The audit has no more than the sender's key, which is enough among the sender's own rows.
	if t.sql.Key = t.sql.SentKey; t.mapping.Create {
		for place := range t.RowCount {
			found(place, true)
		}
		return extra, nil
	}
	if err := a.stage(ctx, t, found); err != nil {
		return extra, err
	}
	numbers := t.sql.Staged.Pick([]string{printColumn, placeColumn})
	q := t.sql.Differing(nil).With(m.dialect, "s", numbers).With(m.dialect, "t", t.sql.KeyColumns()[:1])
	q.Where = ""
	digester, lacksColumn := transform.Digester{Sent: t.mapping.Source.Pick(audited)}, false
	for _, name := range audited {
		if name = t.mapping.TargetName(name); t.sql.Target.Has(name) {
			digester.At, q = append(digester.At, len(q.Columns)), q.With(m.dialect, "t", t.sql.Target.Pick([]string{name}))
		} else {
			lacksColumn = true
		}
	}
	err = engine.Rows(ctx, m.DB, q, func(b *schema.Batch, row int) error {
		missing := b.Columns[2].Marks[row] == schema.Null
		if missing || lacksColumn || len(audited) > 0 && !digester.Matches(b, row, b.Columns[0].Words[row]) {
			found(b.Columns[1].Words[row], missing)
		}
		return nil
	})
	if err != nil {
		return extra, err
	}
	err = engine.Rows(ctx, m.DB, t.sql.Unsent(), func(b *schema.Batch, row int) error {
		if extra.Count++; extra.Count <= report.MaxFaults {
			extra.Keys = append(extra.Keys, describe(b, row, 0, t.sql.Key))
		}
		return nil
	})
	return extra, err
}

func (a *Auditor) stage(ctx context.Context, t *table, found func(place int64, missing bool)) (err error) {
	m := a.merger
	if t.sql.Staged, err = m.scratch(ctx, t, "_S", t.sql.KeyColumns(), printColumn, placeColumn); err != nil {
		return err
	}
	numbered := func(yield func(*schema.Batch, error) bool) {
		var place int64
		for b, err := range m.counted(t) {
			if err == nil {
				var places schema.Vector
				for places.Reset(schema.Int64); len(places.Marks) < b.Len(); place++ {
					places.AppendWord(schema.Typed, place)
				}
				b.Columns = append(b.Columns, places)
			}
			if !yield(b, err) {
				return
			}
		}
	}
	keys := m.keyFitter(t, printColumn, placeColumn).FitKeys(numbered, func(b *schema.Batch, row int) {
		found(b.Columns[len(b.Columns)-1].Words[row], true)
	})
	if err := m.DB.Load(ctx, t.sql.Staged, t.sql.Staged.Columns, keys); err != nil {
		return err
	}
	return m.analyze(ctx, t.sql.Staged, t.sql.Key)
}
