package transfer

import (
	"bufio"
	"encoding/hex"
	"errors"
	"io"

	"github.com/synch4go/synch/internal/panics"
	"github.com/synch4go/synch/schema"
)

// loadBuffer is how much of a load is handed to the driver at a time.
const loadBuffer = 256 << 10

// Pipe runs write beside load, which reads what it writes. A failure of write
// is returned as it is, not as the driver's account of it.
func Pipe(write func(*bufio.Writer) error, load func(io.Reader) error) error {
	reader, writer := io.Pipe()
	written := make(chan error, 1)
	panics.Go(func() error {
		buffered := bufio.NewWriterSize(writer, loadBuffer)
		err := write(buffered)
		if err == nil {
			err = buffered.Flush()
		}
		return err
	}, func(err error) {
		writer.CloseWithError(err)
		written <- err
	})
	err := panics.Catch(func() error { return load(reader) })
	_ = reader.Close() // it never fails
	if failure := <-written; failure != nil && (err == nil || !errors.Is(failure, io.ErrClosedPipe)) {
		return failure
	}
	return err
}

// Delimited writes rows as bulk loaders read text: tabs between values, a line
// for each row, \N for NULL, and backslash escapes.
type Delimited struct {
	// Format appends the engine's text for a value that is not text or binary.
	Format func(dst []byte, t *schema.Type, v schema.Value) []byte
	// HexPrefix, if set, goes before binary values, which are then written in hexadecimal.
	HexPrefix string
}

// Write writes all the rows of a stream.
func (d Delimited) Write(w *bufio.Writer, rows schema.Stream) error {
	return schema.Each(rows, func(b *schema.Batch) error {
		for row := range b.Len() {
			line := w.AvailableBuffer()
			for i := range b.Columns {
				v := &b.Columns[i]
				switch value := v.Value(row); {
				case value.Mark == schema.Null:
					line = append(line, `\N`...)
				case value.Mark == schema.Large:
					if err := d.writeLOB(w, line, value.LOB); err != nil {
						return err
					}
					line = w.AvailableBuffer()
				case v.Type.Kind == schema.Binary && d.HexPrefix != "":
					line = hex.AppendEncode(append(line, d.HexPrefix...), value.Bytes)
				case v.Type.Kind == schema.Binary || v.Type.IsText():
					line = appendEscaped(line, value.Bytes)
				default:
					line = d.Format(line, &v.Type, value)
				}
				line = append(line, '\t')
			}
			line[len(line)-1] = '\n'
			if _, err := w.Write(line); err != nil {
				return err
			}
		}
		return nil
	})
}

func (d Delimited) writeLOB(w *bufio.Writer, before []byte, lob *schema.LOB) error {
	var encoder io.Writer = &escaper{to: w}
	if !lob.Text && d.HexPrefix != "" {
		before, encoder = append(before, d.HexPrefix...), hex.NewEncoder(w)
	}
	if _, err := w.Write(before); err != nil {
		return err
	}
	return lob.CopyTo(encoder)
}

var escapes = [256]byte{'\\': '\\', '\t': 't', '\n': 'n', '\r': 'r', 0: '0'}

func appendEscaped(dst, text []byte) []byte {
	start := 0
	for i, c := range text {
		if escape := escapes[c]; escape != 0 {
			dst, start = append(append(dst, text[start:i]...), '\\', escape), i+1
		}
	}
	return append(dst, text[start:]...)
}

type escaper struct {
	to      io.Writer
	escaped []byte
}

func (e *escaper) Write(p []byte) (int, error) {
	e.escaped = appendEscaped(e.escaped[:0], p)
	if _, err := e.to.Write(e.escaped); err != nil {
		return 0, err
	}
	return len(p), nil
}
