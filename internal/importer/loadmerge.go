package importer

import (
	"cmp"
	"context"
	"reflect"
	"time"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/internal/merge"
	"github.com/synch4go/synch/internal/tabulate"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/resolver"
	"github.com/synch4go/synch/rules"
	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

// merge merges a harvest as an import merges a bundle, and leaves the transaction open.
func (l *load) merge(ctx context.Context, db engine.Conn, h *tabulate.Harvest) ([]report.Table, error) {
	job := &merge.Job{Import: l.public(db), Hooks: l.Hooks, Scratch: l.Scratch, AllowMassDelete: l.AllowMassDelete}
	if l.Settings.Batch == 0 {
		job.Progress = l.Progress
	}
	catalog, err := db.Catalog(ctx)
	if err != nil {
		return nil, err
	}
	in := resolver.Incoming{Sender: l.Site, Accept: &rules.Accept{Tables: []string{"*"}, Schema: rules.Fixed, Table: map[string]rules.AcceptTable{}},
		FilledByOthers: func(schema.Name) bool { return false }}
	for i, t := range l.tables {
		if now := catalog.Find(t.Definition.Name); now == nil || !reflect.DeepEqual(now.Columns, t.Definition.Columns) {
			return nil, report.New(report.TargetChanged, "table", t.Name)
		}
		input, err := l.input(db.Dialect(), h, i)
		if err != nil {
			return nil, err
		}
		in.Sent, job.Inputs = append(in.Sent, h.Tables[i].Table), append(job.Inputs, input)
		in.Accept.Table[t.Definition.Name.String()] = rules.AcceptTable{LocalSQL: t.LocalSQL}
	}
	if job.Plan, err = merge.Plan(&job.Import, l.Hooks, in, catalog); err != nil {
		return nil, err
	}
	if l.checkpoint != nil && !l.DryRun {
		err = l.checkpoint.Begin(ctx, db, catalog)
	} else {
		err = db.Begin(ctx)
	}
	if err != nil {
		return nil, err
	}
	counts, err := merge.Run(ctx, job)
	for i := range counts {
		counts[i].Adjusted += h.Tables[i].Adjusted
	}
	if err != nil || l.DryRun {
		return counts, err
	}
	return counts, merge.Advance(ctx, db, job.Plan, counts)
}

func (l *load) input(d engine.Dialect, h *tabulate.Harvest, i int) (input merge.Input, err error) {
	rows := &h.Tables[i]
	input = merge.Input{Rows: rows.Stream, RowCount: rows.Count, Fitted: true, Distinct: i == 0, Prune: l.Settings.Replace && h.Rejected == 0}
	if l.Settings.Replace && !input.Prune && i == 0 {
		l.result.Notes.Append(report.New(report.NotReplaced))
	}
	if main := h.Tables[0]; i > 0 && !input.Prune {
		input.Family = &merge.Family{Columns: l.plan.Parent(i), Parent: main.Table, Rows: main.Stream}
	}
	input.OnInsert, input.OnUpdate, err = l.stamps(d, l.tables[i])
	return input, err
}

// stamps returns what sets the columns that say who loaded a row, and when.
func (l *load) stamps(d engine.Dialect, t *tabulate.Table) (onInsert, onUpdate []sqlgen.Assignment, err error) {
	now := time.Now().In(cmp.Or(l.plan.Zone(), time.Local)).Truncate(time.Second)
	for i, name := range []string{t.Stamp.CreatedAt, t.Stamp.CreatedBy, t.Stamp.UpdatedAt, t.Stamp.UpdatedBy} {
		if name == "" {
			continue
		}
		c := t.Definition.Pick([]string{name})[0]
		text := map[schema.Kind]string{schema.Instant: now.Format(time.RFC3339), schema.Date: now.Format(time.DateOnly)}[c.Type.Kind]
		if text = cmp.Or(text, now.Format(time.DateTime)); i%2 == 1 {
			text = l.User
		}
		value, misfit := c.Type.Parse([]byte(text))
		if misfit != schema.Fits {
			return nil, nil, report.New(report.BadSetting, "setting", t.Section+".stamp", "detail", name+" is "+c.Type.String()+", which cannot hold "+text)
		}
		set := sqlgen.Assignment{Column: d.Quote(name), Value: d.Literal(&c.Type, value)}
		if onInsert = append(onInsert, set); i >= 2 {
			onUpdate = append(onUpdate, set)
		}
	}
	return onInsert, onUpdate, nil
}
