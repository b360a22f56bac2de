package tabulate

import (
	"cmp"
	"errors"
	"strconv"
	"strings"

	"github.com/synch4go/synch/picker"
)

// maxFields limits the fields that are remembered, since a record may use its data as names.
const maxFields = 10_000

// field is a path within a row's part of a record, and what becomes of its values. Each goroutine has its own tree of them.
type field struct {
	name, path string
	use
	// noted says that it has been reported as filling no column.
	noted   bool
	members map[string]*field
	// usual has the members in the order in which they last came, which saves looking them up.
	usual []*field
}

// use says what becomes of a field's values.
type use struct {
	// columns take them. For opens, the members of an object are fields too, and for indexes the elements of a list.
	columns        []int
	opens, indexes bool
}

// walker visits the fields of records.
type walker struct {
	picker.Decoder
	useOf  func(path string) use
	visit  func(f *field, v picker.Value)
	root   field
	fields int
	err    error
}

// itself is the path of a list's element that is not an object.
const itself = "."

func (w *walker) member(f *field, place int, name []byte) *field {
	if place < len(f.usual) && f.usual[place].name == string(name) {
		return f.usual[place]
	}
	m := f.members[string(name)]
	if m == nil {
		m = &field{name: string(name), path: string(name)}
		if f != &w.root {
			m.path = f.path + "." + m.name
		}
		if m.use = w.useOf(m.path); w.fields == maxFields {
			return m
		} else if f.members == nil {
			f.members = map[string]*field{}
		}
		f.members[m.name], w.fields = m, w.fields+1
	}
	if place < len(f.usual) {
		f.usual[place] = m
	} else if place == len(f.usual) {
		f.usual = append(f.usual, m)
	}
	return m
}

// walk visits the fields of what gives one row.
func (w *walker) walk(v picker.Value) error {
	if w.err = nil; v.Kind == picker.Object {
		w.open(&w.root, v)
	} else {
		w.visit(w.member(&w.root, 0, []byte(itself)), v)
	}
	return w.err
}

func (w *walker) open(f *field, v picker.Value) {
	place := 0
	err := w.Members(v, func(name []byte, member picker.Value) {
		if v.Kind == picker.List {
			name = strconv.AppendInt(nil, int64(place), 10)
		}
		m := w.member(f, place, name)
		opened := member.Kind == picker.Object && m.opens || member.Kind == picker.List && m.indexes
		if place++; opened {
			w.open(m, member)
		}
		if m.columns != nil || !opened && (member.Kind != picker.Null || !m.opens && !m.indexes) {
			w.visit(m, member)
		}
	})
	w.err = cmp.Or(w.err, err)
}

// lookUp returns the value at a path, or NULL.
func lookUp(d picker.Decoder, v picker.Value, path []string) (found picker.Value, err error) {
	if len(path) == 0 {
		return v, nil
	} else if v.Kind != picker.Object {
		return found, nil
	}
	err = d.Members(v, func(name []byte, member picker.Value) {
		if string(name) == path[0] {
			found = member
		}
	})
	if err != nil {
		return found, err
	}
	return lookUp(d, found, path[1:])
}

// parts visits what gives rows at the end of a path, through any lists on the way.
// Places has, for each step of the path, the number of the list's element, from one.
func parts(d picker.Decoder, v picker.Value, path []string, places []int64, visit func(part picker.Value, places []int64) error) error {
	if len(path) == 0 {
		return visit(v, places)
	}
	next, err := lookUp(d, v, path[:1])
	if err != nil || next.Kind == picker.Null {
		return err
	} else if next.Kind != picker.List {
		return parts(d, next, path[1:], append(places, 1), visit)
	}
	var place int64
	malformed := d.Members(next, func(_ []byte, element picker.Value) {
		if place++; err == nil {
			err = parts(d, element, path[1:], append(places, place), visit)
		}
	})
	return cmp.Or(err, malformed)
}

// rootOf starts on a record.
func rootOf(d picker.Decoder, record picker.Record) (picker.Value, error) {
	if record.Err != nil {
		return picker.Value{}, record.Err
	}
	root := d.Root(record.Data)
	if root.Kind != picker.Object {
		return root, errors.New("it is a single value or a list, not a record with named fields")
	}
	return root, nil
}

func split(path string) []string {
	if path == "" {
		return nil
	}
	return strings.Split(path, ".")
}
