package file

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/synch4go/synch/picker"
)

// scanner streams a part of a workbook.
type scanner struct {
	part    io.Reader
	decoder *xml.Decoder
	depth   int
	// allowance is how much more may be read for the element that was last sought.
	allowance int
}

func (w *workbook) scan(name string) (*scanner, error) {
	part, err := w.part(name, math.MaxInt64)
	s := &scanner{part: part, allowance: picker.MaxRecord}
	s.decoder = xml.NewDecoder(s)
	return s, err
}

func (s *scanner) Read(p []byte) (int, error) {
	if s.allowance < 0 {
		return 0, errTooLarge
	}
	n, err := s.part.Read(p)
	s.allowance -= n
	return n, err
}

// token returns io.EOF only when every element has ended, and the part's checksum is right.
func (s *scanner) token() (xml.Token, error) {
	token, err := s.decoder.RawToken()
	switch token.(type) {
	case xml.StartElement:
		s.depth++
	case xml.EndElement:
		s.depth--
	}
	if errors.Is(err, io.EOF) && (s.depth != 0 || s.decoder.InputOffset() == 0) {
		err = errCutOff
	}
	return token, err
}

func (s *scanner) seek(name string) (xml.StartElement, error) {
	for {
		s.allowance = picker.MaxRecord
		token, err := s.token()
		if start, ok := token.(xml.StartElement); err != nil || ok && start.Name.Local == name {
			return start, err
		}
	}
}

// cellContent is what a cell or a shared string has in it.
type cellContent struct {
	text                 string
	hasValue, hasFormula bool
}

// content reads to the end of the element that has just started.
func (s *scanner) content() (c cellContent, err error) {
	var text strings.Builder
	inText, phonetic := false, false
	for depth := s.depth; s.depth >= depth && err == nil; {
		var token xml.Token
		switch token, err = s.token(); token := token.(type) {
		case xml.StartElement:
			name := token.Name.Local
			phonetic, c.hasFormula = phonetic || name == "rPh", c.hasFormula || name == "f"
			inText = !phonetic && (name == "v" || name == "t")
			c.hasValue = c.hasValue || inText
			if name == "is" { // some writers store an inline string in <v> as well
				text.Reset()
			}
		case xml.EndElement:
			inText, phonetic = false, phonetic && token.Name.Local != "rPh"
		case xml.CharData:
			if inText {
				text.Write(token)
			}
		}
	}
	c.text = text.String()
	return c, err
}

func attribute(of xml.StartElement, name string) string {
	for _, a := range of.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

// sheetRows reads the rows of a sheet.
type sheetRows struct {
	*scanner
	book *workbook
	row  row
	// kinds has those of the last row's cells, and size the length of their text.
	kinds []picker.Kind
	size  int
}

func (w *workbook) rows(of sheet) (*sheetRows, error) {
	s, err := w.scan(of.part)
	return &sheetRows{scanner: s, book: w}, err
}

// next returns a row, whose slice of cells is good until the next call.
func (s *sheetRows) next() (row, error) {
	start, err := s.seek("row")
	if err != nil {
		return row{}, err
	}
	last := s.row.number
	s.row, s.kinds, s.size = row{number: last + 1, cells: s.row.cells[:0]}, s.kinds[:0], 0
	if given := attribute(start, "r"); given != "" {
		if s.row.number, err = strconv.ParseInt(given, 10, 64); err != nil || s.row.number <= last {
			return row{}, errors.New("its rows are out of order")
		}
	}
	for depth := s.depth; s.depth >= depth && err == nil; {
		var token xml.Token
		token, err = s.token()
		if cell, ok := token.(xml.StartElement); ok && cell.Name.Local == "c" {
			err = s.readCell(cell)
		}
	}
	return s.row, err
}

func (s *sheetRows) readCell(start xml.StartElement) error {
	const maxColumns = 16384
	column := len(s.row.cells)
	if letters := strings.TrimRight(attribute(start, "r"), "0123456789"); letters != "" {
		column = -1
		for _, c := range letters {
			column = min((column+1)*26+int(c-'A'), maxColumns)
		}
	}
	if column < len(s.row.cells) || column >= maxColumns {
		return fmt.Errorf("the cells of row %d are out of order", s.row.number)
	}
	content, err := s.content()
	if err != nil {
		return err
	}
	cellType := attribute(start, "t")
	if cellType == "s" && content.text != "" {
		if content.text, err = s.book.shared.get(strings.TrimSpace(content.text)); err != nil {
			return err
		}
	}
	kind, text, problem := s.book.value(cellType, attribute(start, "s"), content)
	if problem != "" {
		s.row.problem = cmp.Or(s.row.problem, fmt.Errorf("cell %s%d %s", letter(column), s.row.number, problem))
	}
	if s.size += len(text); s.size > picker.MaxRecord {
		return errTooLarge
	}
	s.pad(column)
	s.row.cells, s.kinds = append(s.row.cells, text), append(s.kinds, kind)
	return nil
}

// pad adds the empty cells that a sheet leaves out.
func (s *sheetRows) pad(width int) {
	for len(s.row.cells) < width {
		s.row.cells, s.kinds = append(s.row.cells, ""), append(s.kinds, picker.Cell)
	}
}
