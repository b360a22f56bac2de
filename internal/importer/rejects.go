package importer

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/synch4go/synch/internal/media"
	"github.com/synch4go/synch/internal/tabulate"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/sqlgen"
)

// rejects sets bad records aside, in a file of JSON lines, for as long as the source's limit allows.
type rejects struct {
	*load
	count int64
	// noteCount counts the faults that a dry run has reported as notes.
	noteCount int64
	// faults has the first ones, for when the limit is passed.
	faults report.Faults
	file   *os.File
	buffer *bufio.Writer
}

func (r *rejects) tooMany() bool { return r.count > int64(r.Settings.MaxErrors) }

// err returns the faults if there are too many.
func (r *rejects) err() error {
	if !r.tooMany() || len(r.faults) == 0 {
		return nil
	} else if r.Settings.MaxErrors == 0 {
		return r.faults
	}
	return append(report.Faults{report.New(report.TooManyErrors, "limit", report.Number(int64(r.Settings.MaxErrors)))}, r.faults[:min(len(r.faults), report.MaxFaults-1)]...)
}

func (r *rejects) add(rejection tabulate.Rejection) error {
	r.count++
	if r.faults.Add(rejection.Faults...); r.tooMany() && r.faults.Full() {
		return r.err()
	} else if r.DryRun && !r.tooMany() {
		for _, fault := range rejection.Faults {
			r.noteCount++
			r.result.Notes.AppendRowNote(r.noteCount, fault)
		}
	}
	if r.DryRun || r.Settings.MaxErrors == 0 {
		return nil
	}
	if err := r.open(); err != nil {
		return err
	}
	line := struct {
		Reasons []string        `json:"reasons"`
		Record  json.RawMessage `json:"record,omitempty"`
		Text    string          `json:"text,omitempty"`
	}{Reasons: sqlgen.Map(rejection.Faults, (*report.Fault).Message), Record: rejection.Record}
	if !json.Valid(line.Record) {
		line.Record, line.Text = nil, string(rejection.Record)
	}
	encoder := json.NewEncoder(r.buffer)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(line)
}

// open goes on after the records of the batches that are committed.
func (r *rejects) open() (err error) {
	if r.file != nil {
		return nil
	}
	if err := media.MkdirPrivate(r.Rejects); err != nil {
		return err
	}
	name := cmp.Or(r.Name, "file") + time.Now().Format(".20060102-150405") + ".jsonl"
	if r.file, err = os.OpenFile(cmp.Or(r.progress.Rejects, media.FreePath(r.Rejects, name, ".jsonl")), os.O_CREATE|os.O_WRONLY, 0o600); err != nil {
		return err
	}
	r.buffer = bufio.NewWriter(r.file)
	_, err = r.file.Seek(r.progress.RejectBytes, io.SeekStart)
	return errors.Join(err, r.file.Truncate(r.progress.RejectBytes))
}

// save makes the file durable before the rows around its records are.
func (r *rejects) save() (path string, size int64, err error) {
	if r.file == nil {
		return r.progress.Rejects, r.progress.RejectBytes, nil
	}
	if err := errors.Join(r.buffer.Flush(), r.file.Sync(), media.SyncDir(r.Rejects)); err != nil {
		return "", 0, err
	}
	if size, err = r.file.Seek(0, io.SeekCurrent); err == nil {
		path, err = filepath.Abs(r.file.Name())
	}
	return path, size, err
}

// close leaves in the file only what belongs to committed rows.
func (r *rejects) close() {
	if r.file == nil {
		return
	}
	// If these fail, the next try cuts the file back.
	_, _ = r.file.Truncate(r.progress.RejectBytes), r.file.Close()
	if r.progress.RejectBytes == 0 {
		_ = os.Remove(r.file.Name())
	}
}
