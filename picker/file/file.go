// Package file reads the records of CSV, xlsx, JSON and JSON Lines files.
package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/synch4go/synch/picker"
	"github.com/synch4go/synch/report"
)

// records is a file in one of the formats.
type records interface {
	Layout() picker.Layout
	next() (picker.Record, error)
}

type format struct {
	open func(*input) (records, error)
	// settings names those that apply to it.
	settings string
}

var formats = map[string]format{
	".csv": {openCSV, "encoding"}, ".tsv": {openCSV, "encoding"}, ".txt": {openCSV, "encoding"},
	".xlsx":  {openXLSX, "sheet"},
	".json":  {openJSON, "encoding records"},
	".jsonl": {openJSONLines, "encoding"}, ".ndjson": {openJSONLines, "encoding"},
}

// input is an open file, and what is asked of it.
type input struct {
	picker.Request
	file   *os.File
	opened fs.FileInfo
	// held, if set, is closed with the file.
	held io.Closer
}

// content reads the file from its start.
func (in *input) content() *io.SectionReader {
	return io.NewSectionReader(in.file, 0, in.opened.Size())
}

func (in *input) extension() string { return strings.ToLower(filepath.Ext(in.Source.Path)) }

func (in *input) fault(code report.Code, pairs ...string) *report.Fault {
	return report.New(code, "path", filepath.Base(in.Source.Path)).With(pairs...)
}

// malformed explains an error of a parser, unless it is a fault already.
func (in *input) malformed(err error, pairs ...string) error {
	if fault, ok := errors.AsType[*report.Fault](err); ok {
		return fault
	} else if _, ok := errors.AsType[*fs.PathError](err); ok {
		return err
	}
	return in.fault(report.FileMalformed, "detail", err.Error()).With(pairs...)
}

var errTooLarge = fmt.Errorf("a record is larger than %d MB", picker.MaxRecord>>20)

type reader struct {
	records
	in *input
	// count is that of the records from the start, and print is the hash of the file's content.
	count int64
	print string
}

// Open is the [picker.Open] of files. It tells their formats by their extensions.
func Open(ctx context.Context, request picker.Request) (_ picker.Reader, err error) {
	in, source := &input{Request: request}, request.Source
	if source.Path == "" {
		return nil, report.New(report.BadSetting, "setting", request.Section+".path", "detail", "it must name the file")
	}
	format, known := formats[in.extension()]
	if !known {
		return nil, in.fault(report.FileFormat)
	}
	for _, given := range [][2]string{{"encoding", source.Encoding}, {"sheet", source.Sheet}, {"records", source.Records}} {
		if given[1] != "" && !strings.Contains(format.settings, given[0]) {
			return nil, in.fault(report.FileSetting, "setting", given[0], "detail", "it is not for "+in.extension()+" files")
		}
	}
	if err := in.open(); err != nil {
		return nil, report.New(report.FileUnopened, "path", source.Path, "detail", cmp.Or(errors.Unwrap(err), err).Error())
	}
	r := &reader{in: in}
	if err := r.start(ctx, format); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

func (in *input) open() (err error) {
	// To open a pipe would wait, and its start cannot be read twice.
	if info, err := os.Stat(in.Source.Path); err == nil && !info.Mode().IsRegular() {
		return errors.New("it is not a plain file")
	}
	if in.file, err = os.Open(in.Source.Path); err != nil {
		return err
	}
	if in.opened, err = in.file.Stat(); err != nil {
		return errors.Join(err, in.file.Close())
	}
	return nil
}

func (r *reader) start(ctx context.Context, format format) (err error) {
	var done int64
	if r.in.Resumable {
		hash := xxh3.New()
		if _, err := io.Copy(hash, r.in.content()); err != nil {
			return err
		}
		r.print = fmt.Sprintf("%x", hash.Sum128().Bytes())
		count, print, _ := strings.Cut(r.in.From, " ")
		if done, err = strconv.ParseInt(count, 10, 64); r.in.From != "" && (err != nil || print != r.print) {
			return report.New(report.SourceChanged, "detail", "the content of "+filepath.Base(r.in.Source.Path)+" is not the same")
		}
	}
	if r.in.opened.Size() == 0 {
		return r.in.fault(report.FileEmpty)
	}
	r.records, err = format.open(r.in)
	for err == nil && r.count < done {
		_, err = r.Next(ctx)
	}
	return err
}

func (r *reader) Next(ctx context.Context) (picker.Record, error) {
	if r.count%1024 == 0 && ctx.Err() != nil {
		return picker.Record{}, ctx.Err()
	}
	record, err := r.next()
	if err == nil {
		r.count++
	} else if now, statErr := r.in.file.Stat(); statErr != nil {
		err = statErr
	} else if now.Size() != r.in.opened.Size() || !now.ModTime().Equal(r.in.opened.ModTime()) {
		// A file that is still being copied ends early.
		err = r.in.fault(report.FileRewritten)
	}
	return record, err
}

func (r *reader) Position() string { return report.Number(r.count) + " " + r.print }

func (r *reader) Close() (err error) {
	if r.in.held != nil {
		err = r.in.held.Close()
	}
	return errors.Join(err, r.in.file.Close())
}
