package database

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/resolver"
	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

// position has the key of the last row that was read.
type position struct {
	Rows int64 `json:"rows"`
	// Order names the key's columns and their types.
	Order string `json:"order"`
	Key   []cell `json:"key"`
}

// cell is a [schema.Value] that is no LOB.
type cell struct {
	Mark  schema.Mark `json:"mark"`
	Word  int64       `json:"word,omitempty"`
	Bytes []byte      `json:"bytes,omitempty"`
}

func (p *position) advance(b *schema.Batch, order []int, row int) {
	p.Rows++
	for i, at := range order {
		v := b.Columns[at].Value(row)
		p.Key[i] = cell{Mark: v.Mark, Word: v.Word, Bytes: append(p.Key[i].Bytes[:0], v.Bytes...)}
	}
}

func (r *reader) Position() string {
	text, _ := json.Marshal(r.at) // it has only numbers and bytes
	return string(text)
}

func (r *reader) noOrder(detail string) error {
	return report.New(report.NoOrder, "setting", r.Section, "detail", detail)
}

// keyColumns returns the table's own key, or else the columns that fill the source's.
func (r *reader) keyColumns() ([]string, error) {
	if len(r.table.Key) > 0 {
		return r.table.Key, nil
	} else if len(r.Source.Key) == 0 {
		return nil, r.noOrder("it has no key to go on from")
	}
	var key []string
	for _, column := range r.Source.Key {
		field := cmp.Or(r.Source.Fields[column], column)
		for from, to := range r.Source.Rename {
			if to == column {
				field = from
			}
		}
		at, fault := resolver.ColumnNamed(r.table, r.Section+".key", field)
		if fault != nil {
			return nil, fault
		}
		key = append(key, r.table.Columns[at].Name)
	}
	return key, nil
}

// inKeyOrder sorts a query, and leaves out the rows up to the position that it is to go on from.
func (r *reader) inKeyOrder(ctx context.Context, q sqlgen.Query) (sqlgen.Query, error) {
	key, err := r.keyColumns()
	if err != nil {
		return q, err
	}
	d, columns := r.db.Dialect(), r.table.Pick(key)
	exprs := sqlgen.Map(key, d.Quote)
	for i, c := range columns {
		if c.Type.Kind == schema.Float || c.Type.Kind == schema.JSON {
			return q, r.noOrder("the values of " + c.Name + " cannot be compared exactly")
		} else if c.Type.Labels != nil {
			// Labels sort by their places, but may compare as text.
			exprs[i], columns[i].Type = "CONCAT("+exprs[i]+", '')", schema.Type{Kind: schema.Text}
		}
	}
	if len(r.table.Key) == 0 || slices.ContainsFunc(columns, func(c schema.Column) bool { return !c.NotNull && !c.Identity }) {
		if err := r.checkUnique(ctx, q.From, key); err != nil {
			return q, err
		}
	}
	order := strings.Join(sqlgen.Map(columns, func(c schema.Column) string { return c.Name + " " + c.Type.String() }), ", ")
	r.order, r.at = r.table.Positions(key), position{Order: order, Key: make([]cell, len(key))}
	if r.From != "" && (json.Unmarshal([]byte(r.From), &r.at) != nil || r.at.Order != order || len(r.at.Key) != len(key)) {
		return q, report.New(report.SourceChanged, "detail", "its key is not the one that it began with")
	}
	// Not every engine compares rows, and each finds this form in an index.
	for i := len(key) - 1; i >= 0 && r.at.Rows > 0; i-- {
		last := r.at.Key[i]
		value := d.Literal(&columns[i].Type, schema.Value{Mark: last.Mark, Word: last.Word, Bytes: last.Bytes})
		if greater := exprs[i] + " > " + value; q.Where == "" {
			q.Where = greater
		} else {
			q.Where = exprs[i] + " >= " + value + " AND (" + greater + " OR " + q.Where + ")"
		}
	}
	q.Tail = "ORDER BY " + strings.Join(exprs, ", ")
	return q, nil
}

// checkUnique refuses a key by which a resumed read could pass over rows.
func (r *reader) checkUnique(ctx context.Context, from string, key []string) error {
	d := r.db.Dialect()
	isNull := strings.Join(sqlgen.Map(key, func(name string) string { return d.Quote(name) + " IS NULL" }), " OR ")
	groups := "(SELECT 1 AS one FROM " + from + " GROUP BY " + sqlgen.List(d, "", key) + " HAVING COUNT(*) > 1 OR " + isNull + ") synch_groups"
	bad, err := engine.Number(ctx, r.db, sqlgen.Number("COUNT(*)", groups, ""))
	if err == nil && bad > 0 {
		return r.noOrder("some rows have NULL or the same values in " + strings.Join(key, ", "))
	}
	return err
}
