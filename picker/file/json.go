package file

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/synch4go/synch/picker"
	"github.com/synch4go/synch/picker/internal/envelope"
	"github.com/synch4go/synch/report"
)

// jsonLines leaves it to the decoder, which runs on all cores, to find the lines that are malformed.
type jsonLines struct {
	lines *lines
	begun bool
}

func openJSONLines(in *input) (records, error) {
	lines, err := in.lines()
	return &jsonLines{lines: lines}, err
}

func (*jsonLines) Layout() picker.Layout { return picker.Layout{Decoder: picker.NewJSON, Unit: "line"} }

func (j *jsonLines) next() (picker.Record, error) {
	for {
		line, err := j.lines.next()
		if errors.Is(err, io.EOF) && !j.begun {
			err = j.lines.in.fault(report.FileEmpty)
		}
		if err != nil {
			return picker.Record{}, err
		}
		if line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte(bom))); len(line) == 0 {
			continue
		}
		if !j.begun && line[0] == '[' {
			return picker.Record{}, j.lines.in.fault(report.FileMalformed, "detail", "it is one JSON list, so its name must end in .json")
		}
		j.begun = true
		if j.lines.ending == "" && errors.Is(jsontext.NewDecoder(bytes.NewBuffer(line)).SkipValue(), io.ErrUnexpectedEOF) {
			return picker.Record{}, j.lines.in.malformed(errCutOff, "line", report.Number(j.lines.number))
		}
		return picker.Record{Data: line, Number: j.lines.number}, nil
	}
}

var errCutOff = errors.New("it is cut off")

// jsonFile reads the elements of one list, or objects that follow one another.
type jsonFile struct {
	in      *input
	text    io.Reader
	decoder *jsontext.Decoder
	// path has the names of the objects' members that lead to the list.
	path          []string
	inList, ended bool
	count, read   int64
	// envelope has the members that surround the list.
	envelope envelope.Envelope
}

func openJSON(in *input) (_ records, err error) {
	j := &jsonFile{in: in}
	if j.text, err = in.text(); err != nil {
		return nil, err
	}
	// A record with a name twice is one bad record, which the decoder of records finds.
	j.decoder = jsontext.NewDecoder(j, jsontext.AllowDuplicateNames(true))
	if in.Source.Records != "" {
		j.path = strings.Split(in.Source.Records, ".")
	}
	if err := j.descend(); errors.Is(err, io.EOF) {
		return nil, in.fault(report.FileEmpty)
	} else if err != nil {
		return nil, j.explain(err)
	}
	return j, nil
}

func (*jsonFile) Layout() picker.Layout {
	return picker.Layout{Decoder: picker.NewJSON, Unit: "record"}
}

// Read feeds the decoder, which would otherwise hold a value of any size.
func (j *jsonFile) Read(p []byte) (int, error) {
	if j.read-j.decoder.InputOffset() > picker.MaxRecord {
		return 0, errTooLarge
	}
	n, err := j.text.Read(p)
	j.read += int64(n)
	return n, err
}

// descend reads up to the first record.
func (j *jsonFile) descend() error {
	misfit := func(detail string) error {
		return j.in.fault(report.FileSetting, "setting", "records", "detail", detail)
	}
	for depth, name := range j.path {
		if token, err := j.decoder.ReadToken(); err != nil {
			return err
		} else if token.Kind() != '{' {
			return misfit("there is no object that could have the field " + name)
		}
		if found, err := j.seek(depth); err != nil {
			return err
		} else if !found {
			return misfit("there is no field " + name)
		}
	}
	if j.path == nil && j.decoder.PeekKind() == '{' {
		return nil
	}
	token, err := j.decoder.ReadToken()
	if j.inList = token.Kind() == '['; err != nil || j.inList {
		return err
	} else if j.path != nil {
		return misfit(j.in.Source.Records + " is not a list")
	}
	return errors.New("it holds neither a list nor an object")
}

// seek reads up to the value of the member named by path[depth], or else past the object's end.
func (j *jsonFile) seek(depth int) (found bool, err error) {
	for err == nil {
		var token jsontext.Token
		if token, err = j.decoder.ReadToken(); err != nil || token.Kind() == '}' {
			break
		} else if token.String() == j.path[depth] {
			return true, nil
		}
		err = j.readEnvelopeMember(j.path[:depth], token.String())
	}
	return false, err
}

func (j *jsonFile) next() (picker.Record, error) {
	if j.ended {
		return picker.Record{}, io.EOF
	}
	if j.inList && j.decoder.PeekKind() == ']' {
		err := j.ascend()
		j.ended = err == nil
		return picker.Record{}, cmp.Or(j.explain(err), io.EOF)
	}
	value, err := j.decoder.ReadValue()
	if err == nil && !j.inList && j.count == 0 {
		value = value.Clone() // checkWrapper reads ahead
		err = j.checkWrapper(value)
	}
	if err != nil {
		return picker.Record{}, j.explain(err)
	}
	j.count++
	return picker.Record{Data: value, Number: j.count}, nil
}

// ascend reads what follows the list, which shows that the file is whole and has no second one.
func (j *jsonFile) ascend() error {
	if _, err := j.decoder.ReadToken(); err != nil {
		return err
	}
	for i := len(j.path) - 1; i >= 0; i-- {
		if again, err := j.seek(i); err != nil {
			return err
		} else if again {
			return fmt.Errorf("it has the field %s twice", j.path[i])
		}
	}
	if _, err := j.decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return cmp.Or(err, errors.New("more follows its end"))
	}
	return j.checkEnvelope()
}

func (j *jsonFile) explain(err error) error {
	switch syntax, isSyntax := errors.AsType[*jsontext.SyntacticError](err); {
	case err == nil, errors.Is(err, io.EOF):
		return err
	case errors.Is(err, io.ErrUnexpectedEOF):
		err = errCutOff
	case errors.Is(err, errTooLarge):
		err = errTooLarge
	case isSyntax:
		return j.in.malformed(syntax.Err, "line", j.lineAt(syntax.ByteOffset))
	}
	if j.count == 0 {
		return j.in.malformed(err)
	}
	return j.in.malformed(err, "record", report.Number(j.count))
}

// lineAt reads the text again to find the line of an offset. It is empty if that fails.
func (j *jsonFile) lineAt(offset int64) string {
	lines, err := j.in.lines()
	for err == nil {
		var line []byte
		line, err = lines.next()
		if offset -= int64(len(line) + len(lines.ending)); offset < 0 && err == nil {
			return report.Number(lines.number)
		}
	}
	return ""
}
