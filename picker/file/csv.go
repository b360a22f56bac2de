package file

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/synch4go/synch/picker"
	"github.com/synch4go/synch/report"
)

type csvFile struct {
	in     *input
	rows   *csvRows
	header header
	layout picker.Layout
	// widths has the numbers of cells that a row may have.
	widths []int
	record []byte
	// hasBareCell is asked only when a row has "".
	hasBareCell func() (bool, error)
}

func openCSV(in *input) (records, error) {
	separator, h, err := findSeparator(in)
	if err != nil {
		return nil, err
	}
	fields, err := h.fields(in)
	if err != nil {
		return nil, err
	}
	c := &csvFile{in: in, header: h, widths: []int{len(h.names), len(h.cells)},
		layout: picker.Layout{Fields: fields, Decoder: picker.Flat(fields), Unit: "line", Continental: separator == ';'}}
	// Some programs end each row with a separator. In only some rows, it is the sign of cells that have shifted.
	if len(h.below) > 1 && !slices.ContainsFunc(h.below, func(r row) bool { return len(r.cells) != len(h.names)+1 }) {
		c.widths = []int{len(h.names) + 1}
	}
	if c.rows, err = newCSVRows(in, separator); err != nil {
		return nil, err
	}
	c.rows.parser.TrimLeadingSpace, err = isSpaced(in, separator, &h)
	c.hasBareCell = sync.OnceValues(func() (bool, error) { return hasBareCell(in, separator, &h) })
	return c, err
}

// hasBareCell reports whether the header or a record has a cell without quotes. Then "" was written
// on purpose, as databases write empty text. A program that quotes every cell writes NULL in that way too.
func hasBareCell(in *input, separator byte, h *header) (bool, error) {
	rows, err := newCSVRows(in, separator)
	for err == nil {
		var r row
		if r, err = rows.next(); err != nil || r.problem != nil || r.number != h.number && h.passesOver(&r) {
			continue
		}
		if slices.Contains(rows.quoted(min(len(r.cells), len(h.names))), false) {
			return true, nil
		}
	}
	if errors.Is(err, io.EOF) {
		return false, nil
	}
	return false, err
}

// isSpaced reports whether the file's writer puts a space after each separator, so that it is no part of the value.
func isSpaced(in *input, separator byte, h *header) (bool, error) {
	lines, err := in.lines()
	if err != nil || separator == '\t' || len(h.names) < 2 {
		return false, err
	}
	least := len(h.names) - 1
	for _, r := range append([]row{h.row}, h.below...) {
		var line []byte
		for err == nil && lines.number < r.number {
			line, err = lines.next()
		}
		if err != nil || bytes.Count(line, []byte{separator, ' '}) < least {
			return false, err
		}
		least = 1 // a row may have empty cells, or go on in the next line
	}
	return true, nil
}

// findSeparator takes the one that the file names, or else the one that gives the best header.
func findSeparator(in *input) (separator byte, best header, err error) {
	candidates := ",;\t|"
	if in.extension() != ".csv" {
		candidates = "\t,;|"
	}
	start, err := newCSVRows(in, ',')
	if err != nil {
		return 0, best, err
	}
	if start.named != 0 {
		candidates = string(start.named)
	}
	var bestScore []int
	var bestErr error
	for _, candidate := range []byte(candidates) {
		rows, err := newCSVRows(in, candidate)
		if err != nil {
			return 0, best, err
		}
		first, err := sample(rows.next)
		if len(first) == 0 && err == nil {
			return 0, best, in.fault(report.FileEmpty)
		}
		h, fitting := findHeader(first, in.Wanted), 0
		for _, r := range h.below {
			if len(h.names) > 1 && len(r.cells) >= len(h.names) && r.problem == nil {
				fitting++
			}
		}
		if score := []int{h.wanted, fitting, len(h.names)}; slices.Compare(score, bestScore) > 0 {
			separator, best, bestScore, bestErr = candidate, h, score, err
		}
	}
	return separator, best, bestErr
}

func (c *csvFile) Layout() picker.Layout { return c.layout }

func (c *csvFile) next() (picker.Record, error) {
	r, err := c.header.nextBelow(c.in, c.rows.next)
	if err != nil {
		return picker.Record{}, err
	}
	width := len(c.header.names)
	if r.problem == nil && (!slices.Contains(c.widths, len(r.cells)) || !allBlank(r.cells[width:])) {
		r.problem = fmt.Errorf("the header in line %d names %d columns, and this line has %d", c.header.number, width, len(r.cells))
	}
	if r.problem != nil {
		return picker.Record{Data: c.rows.text(), Number: r.number, Err: r.problem}, nil //nolint:nilerr // the next record can be read
	}
	quoted, err := c.quotedOnPurpose(r.cells[:width])
	if err != nil {
		return picker.Record{}, err
	}
	c.record = c.record[:0]
	for i, cell := range r.cells[:width] {
		kind := picker.Cell
		if cell == "" && quoted != nil && quoted[i] {
			kind = picker.Text
		}
		// That is how a spreadsheet is kept from dropping the zeros of 00042.
		if n := len(cell); n >= 3 && cell[:2] == `="` && strings.IndexByte(cell[2:], '"') == n-3 {
			cell = cell[2 : n-1]
		}
		c.record = picker.AppendCell(c.record, kind, cell)
	}
	return picker.Record{Data: c.record, Number: r.number}, nil
}

// quotedOnPurpose says which cells of the last row are in quotes. It is nil if none of them can be empty text.
func (c *csvFile) quotedOnPurpose(cells []string) ([]bool, error) {
	if !slices.Contains(cells, "") || !bytes.Contains(c.rows.raw, []byte(`""`)) {
		return nil, nil
	}
	if bare, err := c.hasBareCell(); !bare {
		return nil, err
	}
	return c.rows.quoted(len(cells)), nil
}
