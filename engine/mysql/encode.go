package mysql

import (
	"bytes"
	"context"
	"errors"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/engine/internal/transfer"
	"github.com/synch4go/synch/schema"
)

var errNoCode = errors.New("the text has a character that the column's character set lacks")

// encodeRows returns rows with the text for each column of a legacy character set as bytes in that set.
func (c *conn) encodeRows(ctx context.Context, columns []schema.Column, rows schema.Stream) (schema.Stream, error) {
	tables := map[int]*codeTable{}
	for i := range columns {
		table, err := c.loadCodeTable(ctx, &columns[i].Type)
		if err != nil {
			return nil, err
		}
		if table != nil {
			tables[i] = table
		}
	}
	if len(tables) == 0 {
		return rows, nil
	}
	return schema.Produce(func(emit func(*schema.Batch) error) error {
		var rowsBefore int64
		for b, err := range rows {
			if err != nil {
				return err
			}
			for i, table := range tables {
				row, err := table.encodeVector(&b.Columns[i])
				if errors.Is(err, errNoCode) {
					err = engine.Rejection("", columns[i].Name, err.Error(), rowsBefore+int64(row)+1)
				}
				if err != nil {
					b.Release()
					return err
				}
			}
			rowsBefore += int64(b.Len())
			if err := emit(b); err != nil {
				return err
			}
		}
		return nil
	}), nil
}

// encodeVector replaces v with a binary vector. With an error it returns the index of the row that caused it.
func (t *codeTable) encodeVector(v *schema.Vector) (int, error) {
	var encoded schema.Vector
	encoded.Reset(schema.Type{Kind: schema.Binary})
	encoded.LOBs = v.LOBs // releasing the batch still has to discard them
	var buffer []byte
	for row, mark := range v.Marks {
		value := v.Value(row)
		switch mark {
		case schema.Null:
			encoded.Append(value)
			continue
		case schema.EncodedText:
			encoded.AppendBytes(schema.Typed, value.Encoded().Raw)
			continue
		case schema.Large:
			content, err := readLOB(value.LOB)
			if err != nil {
				return row, err
			}
			value.Bytes = content
		}
		var complete bool
		buffer, complete = t.appendCodes(buffer[:0], value.Bytes)
		if !complete {
			return row, errNoCode
		}
		if err := transfer.AppendBytes(&encoded, buffer, false); err != nil {
			return row, err
		}
	}
	*v = encoded
	return 0, nil
}

func readLOB(lob *schema.LOB) ([]byte, error) {
	content := bytes.NewBuffer(make([]byte, 0, lob.Size+bytes.MinRead))
	err := lob.CopyTo(content)
	return content.Bytes(), err
}
