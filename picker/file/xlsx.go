package file

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/synch4go/synch/picker"
	"github.com/synch4go/synch/report"
)

type xlsxFile struct {
	in     *input
	rows   *sheetRows
	header header
	layout picker.Layout
	record []byte
}

func openXLSX(in *input) (records, error) {
	book := &workbook{shared: sharedStrings{directory: in.Scratch}}
	in.held = &book.shared
	if err := book.open(in.content()); err != nil {
		return nil, in.malformed(err)
	}
	chosen, h, err := chooseSheet(in, book)
	if err != nil {
		return nil, in.malformed(err)
	}
	if h.problem != nil {
		return nil, in.malformed(h.problem)
	}
	fields, err := h.fields(in)
	if err != nil {
		return nil, err
	}
	x := &xlsxFile{in: in, header: h, layout: picker.Layout{Fields: fields, Decoder: picker.Flat(fields), Unit: "row"}}
	x.rows, err = book.rows(chosen)
	return x, err
}

// chooseSheet takes the one that is named, or the only visible one that has rows, or the only one with a wanted name in its header.
func chooseSheet(in *input, book *workbook) (sheet, header, error) {
	type candidate struct {
		sheet
		header
	}
	var names []string
	var filled, fitting []candidate
	asked, exists := in.Source.Sheet, false
	for _, s := range book.sheets {
		names = append(names, strconv.Quote(s.Name))
		if asked == "" && s.State != "" && s.State != "visible" || asked != "" && !strings.EqualFold(strings.TrimSpace(s.Name), strings.TrimSpace(asked)) {
			continue
		}
		rows, err := book.rows(s)
		if err != nil {
			return s, header{}, err
		}
		first, err := sample(rows.next)
		if err != nil {
			return s, header{}, err
		}
		c := candidate{s, findHeader(first, in.Wanted)}
		if c.below, exists = nil, true; len(first) > 0 {
			filled = append(filled, c)
		}
		if c.wanted > 0 {
			fitting = append(fitting, c)
		}
	}
	switch {
	case len(filled) == 1:
		return filled[0].sheet, filled[0].header, nil
	case len(fitting) == 1:
		return fitting[0].sheet, fitting[0].header, nil
	case len(filled) == 0 && exists:
		return sheet{}, header{}, in.fault(report.FileEmpty, "sheet", asked)
	case len(names) == 0:
		return sheet{}, header{}, errors.New("it has no sheet")
	case exists:
		asked = ""
	}
	return sheet{}, header{}, in.fault(report.WhichSheet, "sheets", strings.Join(names, ", "), "sheet", asked)
}

func (x *xlsxFile) Layout() picker.Layout { return x.layout }

func (x *xlsxFile) next() (picker.Record, error) {
	r, err := x.header.nextBelow(x.in, x.rows.next)
	if errors.Is(err, io.EOF) {
		return picker.Record{}, err
	} else if err != nil {
		return picker.Record{}, x.in.malformed(err)
	}
	width := len(x.header.names)
	x.rows.pad(width)
	cells := x.rows.row.cells
	if at := slices.IndexFunc(cells[width:], isFilled); at >= 0 && r.problem == nil {
		r.problem = fmt.Errorf("cell %s%d has no name above it in row %d", letter(width+at), r.number, x.header.number)
	}
	if r.problem != nil {
		return picker.Record{Data: []byte(strings.Join(cells, "\t")), Number: r.number, Err: r.problem}, nil //nolint:nilerr // the next record can be read
	}
	x.record = x.record[:0]
	for i, cell := range cells[:width] {
		x.record = picker.AppendCell(x.record, x.rows.kinds[i], cell)
	}
	return picker.Record{Data: x.record, Number: r.number}, nil
}
