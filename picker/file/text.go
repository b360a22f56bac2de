package file

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/synch4go/synch/picker"
	"github.com/synch4go/synch/report"
)

const (
	bufferSize = 256 << 10
	bom        = "\ufeff"
)

// text reads the file from its start, as UTF-8 that is known to be valid.
func (in *input) text() (io.Reader, error) {
	name := cmp.Or(in.Source.Encoding, "UTF-8")
	set, err := htmlindex.Get(name)
	if err != nil {
		return nil, in.fault(report.FileSetting, "setting", "encoding", "detail", name+" is not a known character set, as GBK, Big5 and windows-1252 are")
	}
	raw := bufio.NewReaderSize(in.content(), bufferSize)
	switch start, _ := raw.Peek(len(bom)); { // the next read meets the error again
	case string(start) == bom:
		name, set = "UTF-8", unicode.UTF8
	case bytes.HasPrefix(start, []byte("\xff\xfe")), bytes.HasPrefix(start, []byte("\xfe\xff")):
		name, set = "UTF-16", unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case bytes.HasPrefix(start, []byte("PK\x03")), bytes.HasPrefix(start, []byte(oldWorkbook[:3])):
		return nil, in.fault(report.FileMalformed, "detail", "it is a workbook or an archive, though its name ends in "+in.extension())
	}
	check, decoder := &textCheck{in: in, name: name}, transform.Transformer(transform.Nop)
	if check.decoded = set != unicode.UTF8; check.decoded {
		decoder = set.NewDecoder()
	}
	return transform.NewReader(transform.NewReader(raw, unicode.BOMOverride(decoder)), check), nil
}

// oldWorkbook starts an .xls file, and an .xlsx file that has a password.
const oldWorkbook = "\xd0\xcf\x11\xe0"

// textCheck passes on text, up to the first byte that is none.
type textCheck struct {
	transform.NopResetter
	in   *input
	name string
	// decoded says that U+FFFD stands for bytes that a decoder did not know.
	decoded        bool
	feeds, returns int
}

func (c *textCheck) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	if len(src) <= len(dst) && utf8.Valid(src) {
		read = copy(dst, src)
	} else {
		_, read, err = encoding.UTF8Validator.Transform(dst, src, atEOF)
	}
	// Zero bytes are what UTF-16 without a BOM looks like, and a file whose end was never written.
	var detail string
	if at := bytes.IndexByte(src[:read], 0); at >= 0 {
		read, err, detail = at, encoding.ErrInvalidUTF8, "a zero byte"
	}
	if c.decoded {
		if at := bytes.Index(src[:read], []byte("\ufffd")); at >= 0 {
			read, err, detail = at, encoding.ErrInvalidUTF8, ""
		}
	}
	c.feeds, c.returns = c.feeds+bytes.Count(src[:read], []byte("\n")), c.returns+bytes.Count(src[:read], []byte("\r"))
	if errors.Is(err, encoding.ErrInvalidUTF8) {
		err = c.in.fault(report.FileEncoding, "encoding", c.name, "detail", detail, "line", report.Number(max(c.feeds, c.returns)+1))
	}
	return read, read, err
}

// lines reads lines that end in LF, CRLF or CR.
type lines struct {
	in      *input
	scanner *bufio.Scanner
	// number and ending are those of the last line.
	number int64
	ending string
	// searched is how much of the next line is known to have no ending.
	searched int
}

func (in *input) lines() (*lines, error) {
	text, err := in.text()
	l := &lines{in: in, scanner: bufio.NewScanner(text)}
	l.scanner.Buffer(make([]byte, bufferSize), picker.MaxRecord+len("\r\n"))
	l.scanner.Split(l.split)
	return l, err
}

func (l *lines) split(data []byte, atEOF bool) (advance int, line []byte, err error) {
	end, marks := len(data), [2]byte{'\n', '\r'}
	if l.ending == "\r" { // the likelier mark goes first, and bounds the search for the other
		marks = [2]byte{'\r', '\n'}
	}
	for _, mark := range marks {
		if at := bytes.IndexByte(data[l.searched:end], mark); at >= 0 {
			end = l.searched + at
		}
	}
	switch rest := data[end:]; {
	case len(rest) > 0 && rest[0] == '\n':
		l.ending = "\n"
	case len(rest) > 1 && rest[1] == '\n':
		l.ending = "\r\n"
	case len(data) == 0 || len(rest) <= 1 && !atEOF:
		l.searched = end
		return 0, nil, nil
	default:
		l.ending = "\r"[:min(1, len(rest))]
	}
	l.searched = 0
	return end + len(l.ending), data[:end], nil
}

// next returns a line without its ending. It is good until the next call.
func (l *lines) next() ([]byte, error) {
	// After an error, the scanner still returns the start of the line that has it.
	switch more, err := l.scanner.Scan(), l.scanner.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return nil, l.in.malformed(errTooLarge, "line", report.Number(l.number+1))
	case err != nil:
		return nil, err
	case !more:
		return nil, io.EOF
	}
	l.number++
	return l.scanner.Bytes(), nil
}
