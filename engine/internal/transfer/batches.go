// Package transfer has what the engines share to move rows in bulk.
package transfer

import (
	"bytes"

	"github.com/synch4go/synch/internal/shelf"
	"github.com/synch4go/synch/schema"
)

// Fill emits batches of the rows that next appends, one per call, until it reports
// that there are no more. Size is the number of bytes that the row added.
func Fill(columns []schema.Column, emit func(*schema.Batch) error, next func(*schema.Batch) (size int, more bool, err error)) error {
	const sample = 32 // a 32nd of a batch shows what room it will take
	b, rows, size, reserved := schema.NewBatch(columns), 0, 0, false
	for {
		n, more, err := next(b)
		if err != nil {
			b.Release()
			return err
		}
		if !more {
			return emit(b)
		}
		rows, size = rows+1, size+n+9*len(columns)
		switch {
		case rows == schema.BatchRows || size >= schema.BatchBytes:
			if err := emit(b); err != nil {
				return err
			}
			b, rows, size, reserved = schema.NewBatch(columns), 0, 0, false
		// Growing by steps would copy the batch several times over.
		case !reserved && (rows >= schema.BatchRows/sample || size >= schema.BatchBytes/sample):
			b.Reserve(b.Extent().Times(min(schema.BatchRows/rows, schema.BatchBytes/size+1)))
			reserved = true
		}
	}
}

// AppendBytes adds text or a blob that is already in memory to a vector, as a LOB if it is large.
func AppendBytes(v *schema.Vector, content []byte, text bool) error {
	if len(content) <= schema.InlineLimit {
		v.AppendBytes(v.Type.MarkOfBytes(text), content)
		return nil
	}
	value, err := shelf.Spool(bytes.NewReader(content), int64(len(content)), text)
	v.Append(value)
	return err
}
