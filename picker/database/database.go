// Package database reads a table or a query of another database, in one snapshot.
package database

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/picker"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/resolver"
	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

// Opener returns the [picker.Open] of the databases that connect can reach.
func Opener(connect engine.Open) picker.Open {
	return func(ctx context.Context, request picker.Request) (picker.Reader, error) {
		r := &reader{Request: request}
		if (request.Source.FromTable == "") == (strings.TrimSpace(request.Source.Query) == "") {
			return nil, r.badSetting("from_table", "the source needs either that or a query")
		}
		var err error
		if r.db, err = connect(ctx, engine.Address{URL: request.Source.URL, Dir: request.Dir}); err != nil {
			return nil, r.explain(err)
		}
		opened, err := r.open(ctx)
		if err != nil {
			return nil, cmp.Or(r.explain(err), r.Close())
		}
		return opened, nil
	}
}

// counted is a reader that has counted all the rows in its snapshot. Only a load in batches has use for that.
type counted struct {
	*reader
	total int64
}

func (c counted) Count(context.Context) (int64, error) { return c.total, nil }

func (r *reader) open(ctx context.Context) (picker.Reader, error) {
	q, err := r.snapshot(ctx)
	if err != nil {
		return nil, err
	} else if !r.Resumable {
		r.start(ctx, q)
		return r, nil
	}
	total, err := engine.Number(ctx, r.db, sqlgen.Number("COUNT(*)", q.From, ""))
	if err == nil {
		q, err = r.inKeyOrder(ctx, q)
	}
	if err != nil {
		return nil, err
	}
	r.start(ctx, q)
	return counted{r, total}, nil
}

// snapshot begins the transaction, finds the columns, and returns the query for all the rows.
func (r *reader) snapshot(ctx context.Context) (q sqlgen.Query, err error) {
	// The line break ends any comment.
	d, setting, from := r.db.Dialect(), "query", "("+strings.TrimRight(r.Source.Query, "; \t\r\n")+"\n) synch_query"
	if name := r.Source.FromTable; name != "" {
		catalog, err := r.db.Catalog(ctx)
		if err != nil {
			return q, err
		}
		if r.table = resolver.TableNamed(catalog, name); r.table != nil {
			return sqlgen.Scan(d, r.table, r.table.Columns), r.db.Snapshot(ctx, []*schema.Table{r.table})
		}
		view := slices.IndexFunc(catalog.Taken, func(taken schema.Name) bool { return taken.String() == name })
		if view < 0 {
			return q, report.New(report.UnknownTable, "setting", r.Section+".from_table", "table", name, "nearest", resolver.NearestTable(catalog, name))
		}
		setting, from = "from_table", d.Table(catalog.Taken[view])
	}
	describer, ok := r.db.(engine.Describer)
	if !ok {
		return q, r.badSetting(setting, "of this kind of database only a table can be read, not a query or a view")
	}
	r.table = &schema.Table{Name: schema.Name{Table: cmp.Or(r.Source.FromTable, "the query")}}
	if err = r.db.Snapshot(ctx, nil); err == nil {
		r.table.Columns, err = describer.Describe(ctx, from)
	}
	for i, c := range r.table.Columns {
		if r.table.Position(c.Name) != i {
			return q, r.badSetting(setting, "it has two columns called "+c.Name+"; give one another name with AS")
		}
	}
	return sqlgen.Query{Columns: r.table.Columns, Exprs: sqlgen.Map(schema.Names(r.table.Columns), d.Quote), From: from}, err
}

func (r *reader) Layout() picker.Layout {
	fields := make([]schema.Column, len(r.table.Columns))
	for i, c := range r.table.Columns {
		// These kinds are known by nothing but what their engine calls them.
		if c.Type.Kind != schema.Other && c.Type.Kind != schema.Any {
			c.Type.Native = schema.Native{}
		}
		if c.Type.Kind != schema.Enum {
			c.Type.Labels = nil
		}
		fields[i] = schema.Column{Name: c.Name, Type: c.Type}
	}
	return picker.Layout{Fields: fields, Key: r.table.Key, Decoder: picker.Flat(fields), Unit: "row"}
}

func (r *reader) badSetting(setting, detail string) error {
	return report.New(report.BadSetting, "setting", r.Section+"."+setting, "detail", detail)
}

// explain says which database it was, since an engine's faults speak of the site's own.
func (r *reader) explain(err error) error {
	fault := report.FaultsOf(err)[0]
	switch {
	case errors.Is(err, context.Canceled):
		return err
	case fault.Code == report.BadURL:
		return r.badSetting("url", strings.TrimSuffix(fault.Error(), "."))
	case fault.Code == report.NoDatabaseFile:
		return report.New(report.SourceDatabase, "setting", r.Section, "local", "there is no file "+fault.Local)
	case fault.Local != "":
		return report.New(report.SourceDatabase, "setting", r.Section, "local", strings.TrimSuffix(fault.Local, "."))
	}
	return err
}
