package file

import (
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"regexp"
	"strings"

	"github.com/synch4go/synch/picker"
	"github.com/synch4go/synch/report"
)

// csvRows gives encoding/csv one line at a time. So it knows the text of each row, and can
// undo what that package does to line breaks in cells, and let it try a row again.
type csvRows struct {
	lines  *lines
	parser *csv.Reader
	// named is the separator that a first line such as sep=; names.
	named byte
	// raw has the row's lines, each with LF in place of its ending, and fed is how much of it the parser has.
	raw     []byte
	endings []string
	fed     int
	quotes  []bool
}

// hiddenQuote stands for a quote that is part of a cell's text. No UTF-8 has this byte.
const hiddenQuote = "\xff"

var (
	separatorLine = regexp.MustCompile(`^"?(?i:sep)=([\t!#-/:-@^|~])"?[,;\t ]*\n$`)
	errQuote      = errors.New(`a cell starts with a quote (") and does not end with one, or has one inside that is not doubled`)
)

func newCSVRows(in *input, separator byte) (*csvRows, error) {
	lines, err := in.lines()
	if err != nil {
		return nil, err
	}
	c := &csvRows{lines: lines}
	c.parser = csv.NewReader(c)
	c.parser.Comma, c.parser.FieldsPerRecord, c.parser.ReuseRecord = rune(separator), -1, true
	if err := c.pull(); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if m := separatorLine.FindSubmatch(c.raw); m != nil {
		c.named, c.fed = m[1][0], len(c.raw)
	}
	return c, nil
}

func (c *csvRows) pull() error {
	line, err := c.lines.next()
	if err != nil {
		return err
	} else if len(c.raw)+len(line) > picker.MaxRecord {
		return errTooLarge
	}
	c.raw, c.endings = append(append(c.raw, line...), '\n'), append(c.endings, c.lines.ending)
	return nil
}

func (c *csvRows) Read(p []byte) (int, error) {
	if c.fed == len(c.raw) {
		if err := c.pull(); err != nil {
			return 0, err
		}
	}
	n := copy(p, c.raw[c.fed:])
	c.fed += n
	return n, nil
}

// next returns a row, whose slice of cells is good until the next call.
func (c *csvRows) next() (r row, err error) {
	for c.fed == len(c.raw) || len(c.raw) == len("\n") {
		c.raw, c.endings, c.fed = c.raw[:0], c.endings[:0], 0
		if err := c.pull(); err != nil {
			return r, err
		}
	}
	r.number = c.lines.number
	r.cells, err = c.parser.Read()
	tries := 0
	// LazyQuotes would also let a quote that is never closed take in the rest of the file.
	for ; err != nil && errors.Is(err, csv.ErrBareQuote) && tries*len(c.raw) < picker.MaxRecord; tries++ {
		failed, _ := errors.AsType[*csv.ParseError](err)
		c.mendQuote(bytes.LastIndexByte(c.raw[:len(c.raw)-1], '\n') + failed.Column)
		r.cells, err = c.parser.Read()
	}
	if err != nil {
		if _, isSyntax := errors.AsType[*csv.ParseError](err); isSyntax {
			err = errQuote
		}
		// Over several lines, it is not known where the next row starts.
		if !errors.Is(err, errQuote) || len(c.endings) > 1 || c.lines.ending == "" {
			return r, c.lines.in.malformed(err, "line", report.Number(r.number))
		}
		r.problem = err
	} else if tries > 0 || len(c.endings) > 1 {
		c.restore(r.cells)
	}
	return r, nil
}

// mendQuote prepares another try at a row that has a quote in a cell that does not start with one.
func (c *csvRows) mendQuote(at int) {
	separator := byte(c.parser.Comma)
	c.fed = 0
	if before := bytes.TrimRight(c.raw[:at], " "); len(before) == 0 || before[len(before)-1] == separator {
		c.raw = append(before, c.raw[at:]...)
		return
	}
	for ; c.raw[at] != separator && c.raw[at] != '\n'; at++ {
		if c.raw[at] == '"' {
			c.raw[at] = hiddenQuote[0]
		}
	}
}

// restore gives cells their own quotes and line breaks back.
func (c *csvRows) restore(cells []string) {
	endings := c.endings
	for i, cell := range cells {
		parts := strings.SplitAfter(strings.ReplaceAll(cell, hiddenQuote, `"`), "\n")
		for j, part := range parts[:len(parts)-1] {
			parts[j], endings = part[:len(part)-1]+endings[0], endings[1:]
		}
		cells[i] = strings.Join(parts, "")
	}
}

// quoted says which of the last row's first cells are in quotes. It is good until the next call.
func (c *csvRows) quoted(cells int) []bool {
	c.quotes = c.quotes[:0]
	rest := c.raw
	at, _ := c.parser.FieldPos(0)
	for i := range cells {
		line, column := c.parser.FieldPos(i)
		for ; at < line; at++ {
			_, rest, _ = bytes.Cut(rest, []byte("\n"))
		}
		c.quotes = append(c.quotes, column <= len(rest) && rest[column-1] == '"')
	}
	return c.quotes
}

// text returns that of the last row.
func (c *csvRows) text() []byte {
	return bytes.ReplaceAll(c.raw[:len(c.raw)-1], []byte(hiddenQuote), []byte(`"`))
}
