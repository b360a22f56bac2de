package rules

import (
	"maps"
	"slices"
)

// Clone returns a deep copy, whose Table is never nil.
func (f *Feed) Clone() *Feed {
	c := *f
	c.To, c.Tables, c.Skip = slices.Clone(f.To), slices.Clone(f.Tables), slices.Clone(f.Skip)
	c.Sources, c.Views = slices.Clone(f.Sources), slices.Clone(f.Views)
	c.Scripts, c.WithdrawnScripts = slices.Clone(f.Scripts), slices.Clone(f.WithdrawnScripts)
	c.Schedule, c.Deletes, c.RememberDeletes = clonePointer(f.Schedule), clonePointer(f.Deletes), clonePointer(f.RememberDeletes)
	c.Table = make(map[string]FeedTable, len(f.Table))
	for name, t := range f.Table {
		t.Transform, t.ColumnWas = t.clone(), maps.Clone(t.ColumnWas)
		t.Overlap, t.Deletes = clonePointer(t.Overlap), clonePointer(t.Deletes)
		t.Key, t.Omit, t.Dangling = slices.Clone(t.Key), slices.Clone(t.Omit), slices.Clone(t.Dangling)
		c.Table[name] = t
	}
	return &c
}

func (t *Transform) clone() Transform {
	c := *t
	c.Validate, c.Constant, c.Compute = slices.Clone(t.Validate), maps.Clone(t.Constant), maps.Clone(t.Compute)
	c.Map, c.Mask, c.Types, c.Rename = maps.Clone(t.Map), maps.Clone(t.Mask), maps.Clone(t.Types), maps.Clone(t.Rename)
	for column, values := range t.Map {
		c.Map[column] = maps.Clone(values)
	}
	return c
}

func clonePointer[T any](p *T) *T {
	if p == nil {
		return nil
	}
	return new(*p)
}
