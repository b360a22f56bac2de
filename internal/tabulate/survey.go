package tabulate

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"slices"
	"strconv"
	"strings"

	"github.com/synch4go/synch/internal/shelf"
	"github.com/synch4go/synch/picker"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/schema"
)

// survey lists the fields of one table, each with a type that holds all its values.
type survey struct {
	walker walker
	found  []schema.Column
	places map[string]int
}

// Survey looks at the first records, or with a shelf at all of them, and notes in each table the fields that they have.
func (r *Reading) Survey(ctx context.Context, tables []*Table, shelf *shelf.Shelf) error {
	if r.layout.Fields != nil {
		tables[0].Found = slices.Clone(r.layout.Fields)
		return nil
	}
	decoder, surveys := r.layout.Decoder(), make([]survey, len(tables))
	for i, t := range tables {
		s, elsewhere := &surveys[i], t.elsewhere(tables)
		s.places, s.found = map[string]int{}, t.Found
		for at, c := range s.found {
			s.places[c.Name] = at
		}
		s.walker = walker{Decoder: decoder, visit: s.note, useOf: func(path string) use {
			column := strings.ReplaceAll(path, ".", "_")
			whole := t.Types[column] != "" || t.names(path) && !t.namesWithin(path)
			return use{opens: !whole && !slices.Contains(elsewhere, path), indexes: t.namesWithin(path)}
		}}
	}
	for more := true; more && !r.ended; more = shelf != nil {
		c, err := r.readChunk(ctx)
		if err != nil {
			return err
		}
		for _, record := range c.records {
			root, err := rootOf(decoder, record)
			for i := 0; i < len(surveys) && err == nil; i++ {
				// What is wrong with a record is said when it is converted.
				err = parts(decoder, root, split(tables[i].From), nil, func(part picker.Value, _ []int64) error { return surveys[i].walker.walk(part) })
			}
		}
		if err := r.keep(c, shelf); err != nil {
			return err
		}
	}
	for i, t := range tables {
		for at := range surveys[i].found {
			of := &surveys[i].found[at].Type
			of.Kind = cmp.Or(of.Kind, schema.Text)
		}
		if t.Found = surveys[i].found; len(t.Found) > maxFields && shelf != nil {
			return report.New(report.BadSetting, "setting", t.Section+".types", "detail", "the records have over "+strconv.Itoa(maxFields)+` fields; give the type "json" to the object whose names are data`)
		}
	}
	return nil
}

// keep saves a chunk to be read again: on the shelf, if there is one.
func (r *Reading) keep(c *chunk, shelf *shelf.Shelf) error {
	if shelf == nil {
		r.peeked = append(r.peeked, func() (*chunk, error) { return c, nil })
		return nil
	}
	var listed []byte
	errs := map[int]error{}
	for i, record := range c.records {
		if record.Err != nil {
			errs[i] = record.Err
		}
		listed = binary.AppendVarint(binary.AppendVarint(listed, record.Page), record.Number)
		listed = append(binary.AppendVarint(listed, int64(len(record.Data))), record.Data...)
	}
	lob, err := shelf.Put(listed)
	again := &chunk{first: c.first, closes: c.closes, last: c.last}
	r.peeked = append(r.peeked, func() (*chunk, error) {
		var content bytes.Buffer
		err := lob.CopyTo(&content)
		number := func() int64 {
			n, _ := binary.ReadVarint(&content) // they were written just above
			return n
		}
		c := *again
		for err == nil && content.Len() > 0 {
			c.records = append(c.records, picker.Record{Page: number(), Number: number(), Data: content.Next(int(number())), Err: errs[len(c.records)]})
		}
		return &c, err
	})
	return err
}

func (s *survey) note(f *field, v picker.Value) {
	at, known := s.places[f.path]
	if !known && len(s.places) > maxFields {
		return
	} else if !known {
		at, s.places[f.path] = len(s.places), len(s.places)
		s.found = append(s.found, schema.Column{Name: f.path})
	}
	held, t := &s.found[at].Type, typeOf(v)
	switch {
	case t.Kind == 0 || t.Kind == held.Kind:
	case held.Kind == 0:
		*held = t
	case held.IsNumber() && t.IsNumber():
		*held = schema.Type{Kind: schema.Decimal}
	case held.Kind == schema.JSON || t.Kind == schema.JSON:
		*held = schema.Type{Kind: schema.JSON}
	default:
		*held = schema.Type{Kind: schema.Text}
	}
}

func typeOf(v picker.Value) schema.Type {
	switch v.Kind {
	case picker.Null:
		return schema.Type{}
	case picker.Number:
		if _, err := strconv.ParseInt(string(v.Data), 10, 64); err == nil {
			return schema.Int64
		}
		return schema.Type{Kind: schema.Decimal}
	case picker.Bool:
		return schema.Type{Kind: schema.Bool}
	case picker.Instant:
		return schema.Type{Kind: schema.Instant, Scale: 6}
	case picker.Binary:
		return schema.Type{Kind: schema.Binary}
	case picker.Object, picker.List:
		return schema.Type{Kind: schema.JSON}
	}
	return schema.Type{Kind: schema.Text}
}
