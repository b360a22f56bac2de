package file

import (
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/schema"
)

// sampleRows is how many rows that are not empty are searched for the header.
const sampleRows = 50

var (
	captionPattern = regexp.MustCompile(`^[\pL ]+(: |：)`)
	digitsPattern  = regexp.MustCompile(`\d+`)
)

// row is a line of a CSV file or a row of a sheet.
type row struct {
	number int64
	cells  []string
	// problem says why it is no record.
	problem error
}

func isFilled(cell string) bool { return strings.TrimSpace(cell) != "" }

func allBlank(cells []string) bool { return !slices.ContainsFunc(cells, isFilled) }

// nameIn drops the spaces around a header's name, and the BOM of a file that was joined to another.
func nameIn(cell string) string { return strings.TrimSpace(strings.TrimPrefix(cell, bom)) }

// isName ignores letter case, as the matching of fields to columns does.
func isName(cell, name string) bool { return strings.EqualFold(nameIn(cell), name) }

// sample returns the first rows that are not empty, and the error that ended it early, if any.
func sample(next func() (row, error)) (rows []row, err error) {
	for size := 0; len(rows) < sampleRows && size < 4<<20; {
		r, err := next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return rows, err
		}
		if r.problem != nil || !allBlank(r.cells) {
			r.cells = slices.Clone(r.cells)
			rows = append(rows, r)
			for _, cell := range r.cells {
				size += len(cell)
			}
		}
	}
	return rows, nil
}

// header is the row that names the fields.
type header struct {
	row
	// names ends with the last cell that has one, and wanted counts those that would fill a column.
	names  []string
	wanted int
	// below has the rest of the sample.
	below []row
	// recordAbove is the number of a row above the header that looks like a record, or zero.
	recordAbove int64
}

// findHeader takes the first of the rows with the most wanted names. Failing that, it takes rows of one cell for a title.
func findHeader(rows []row, wanted func(string) bool) header {
	if len(rows) == 0 {
		return header{}
	}
	best, most := 0, 0
	filled := make([]int, len(rows))
	for i, r := range rows {
		found := map[string]bool{}
		for _, cell := range r.cells {
			if name := nameIn(cell); name != "" {
				if filled[i]++; wanted != nil && wanted(name) {
					found[strings.ToLower(name)] = true
				}
			}
		}
		if len(found) > most {
			best, most = i, len(found)
		}
	}
	if at := slices.IndexFunc(filled, func(n int) bool { return n > 1 }); most == 0 && at > 0 && at+1 < len(rows) && len(rows[at+1].cells) > 1 {
		best = at
	}
	h := header{row: rows[best], wanted: most, below: rows[best+1:]}
	for i, cell := range h.cells {
		if name := nameIn(cell); name != "" {
			h.names = append(append(h.names, make([]string, i-len(h.names))...), name)
		}
	}
	h.recordAbove = h.findRecordAbove(rows[:best], wanted)
	return h
}

// findRecordAbove returns the number of a row that cannot be skipped as a title, or zero: it follows an earlier
// header, or it resembles the records. Joining or sorting files leaves such rows.
func (h *header) findRecordAbove(above []row, wanted func(string) bool) int64 {
	followsHeader := false
	for _, r := range above {
		filled := slices.DeleteFunc(slices.Clone(r.cells), func(cell string) bool { return !isFilled(cell) })
		isCaption := r.startsWithCaption() && !slices.ContainsFunc(h.below, row.startsWithCaption)
		resemblesRecords := !isCaption && len(filled) > len(h.names)/2 && (len(h.below) == 0 || slices.ContainsFunc(h.below, r.resembles))
		if followsHeader || resemblesRecords || slices.ContainsFunc(h.below, r.hasSameKeyFormat) {
			return r.number
		}
		followsHeader = wanted != nil && !slices.ContainsFunc(filled, func(cell string) bool { return !wanted(nameIn(cell)) }) && len(filled) > 1
	}
	return 0
}

// startsWithCaption reports whether the first cell is like "Year: 2027".
func (r row) startsWithCaption() bool {
	return len(r.cells) > 0 && captionPattern.MatchString(r.cells[0])
}

// hasSameKeyFormat reports whether the first cells have digits and differ only in those, as keys do.
func (r row) hasSameKeyFormat(other row) bool {
	if len(r.cells) < 2 || len(other.cells) == 0 || !digitsPattern.MatchString(r.cells[0]) {
		return false
	}
	return digitsPattern.ReplaceAllString(r.cells[0], "0") == digitsPattern.ReplaceAllString(other.cells[0], "0")
}

// resembles reports whether the rows have digits in the same columns, of those that both fill.
func (r row) resembles(other row) bool {
	hasDigit := func(cell string) bool { return strings.ContainsFunc(cell, unicode.IsDigit) }
	for i, cell := range r.cells[:min(len(r.cells), len(other.cells))] {
		if isFilled(cell) && isFilled(other.cells[i]) && hasDigit(cell) != hasDigit(other.cells[i]) {
			return false
		}
	}
	return true
}

// fields names a column that has no name by its letter, so that it is reported like any other that fills nothing.
func (h *header) fields(in *input) ([]schema.Column, error) {
	if h.problem != nil {
		return nil, in.malformed(h.problem, "line", report.Number(h.number))
	}
	if h.recordAbove > 0 {
		return nil, in.fault(report.RecordAboveHeader, "record", report.Number(h.recordAbove), "line", report.Number(h.number))
	}
	fields, first := make([]schema.Column, len(h.names)), map[string]int{}
	for i, name := range h.names {
		if name == "" {
			name = "column " + letter(i)
		}
		if earlier, repeated := first[name]; repeated && (in.Wanted == nil || in.Wanted(name)) {
			return nil, in.fault(report.HeaderRepeated, "field", name, "column", letter(earlier), "other", letter(i))
		}
		fields[i].Name, first[name] = name, i
	}
	return fields, nil
}

// nextBelow returns the next row that is meant as a record.
func (h *header) nextBelow(in *input, next func() (row, error)) (row, error) {
	for {
		r, err := next()
		switch {
		case err != nil:
			return r, err
		case h.passesOver(&r):
		case h.isReordered(&r):
			return r, in.fault(report.HeaderReordered, "line", report.Number(r.number))
		default:
			return r, nil
		}
	}
}

// isReordered reports whether a row has all the header's names. The rows after it would fill the wrong columns.
func (h *header) isReordered(r *row) bool {
	isMissing := func(name string) bool {
		return !slices.ContainsFunc(r.cells, func(cell string) bool { return isName(cell, name) })
	}
	return len(h.names) > 1 && !slices.ContainsFunc(h.names, isMissing)
}

// passesOver reports whether a row is a title, an empty row or the header, in its place or repeated.
func (h *header) passesOver(r *row) bool {
	if r.number <= h.number || r.problem != nil {
		return r.number <= h.number
	}
	// In a single column, the header cannot be told from a value.
	repeats := len(h.names) > 1 && len(r.cells) >= len(h.names) &&
		slices.EqualFunc(r.cells[:len(h.names)], h.names, isName)
	if repeats {
		return allBlank(r.cells[len(h.names):])
	}
	return allBlank(r.cells)
}

// letter names a column, from zero, as a spreadsheet does.
func letter(column int) string {
	if column < 26 {
		return string(rune('A' + column))
	}
	return letter(column/26-1) + letter(column%26)
}
