// Package picker reads rows as batches, from the site's database or from elsewhere.
package picker

import (
	"context"

	"github.com/synch4go/synch/internal/shelf"
	"github.com/synch4go/synch/schema"
)

// Picker reads all the rows of one table, with these columns in this order.
// The stream ends with an error unless it was complete, because rows that it lacks count as deleted.
type Picker func(ctx context.Context, columns []schema.Column) schema.Stream

// Texts makes a picker of a function that calls add for each row, with each column's value
// in the text form of [schema.Type.Parse]. A column that a row leaves out is NULL.
func Texts(read func(ctx context.Context, add func(row map[string]string) error) error) Picker {
	return func(ctx context.Context, columns []schema.Column) schema.Stream {
		return schema.Produce(func(emit func(*schema.Batch) error) error {
			b := schema.NewBatch(columns)
			err := read(ctx, func(row map[string]string) (err error) {
				for i := range columns {
					var value schema.Value
					if text, given := row[columns[i].Name]; given {
						if value, err = shelf.ParseText(&columns[i].Type, columns[i].Name, []byte(text)); err != nil {
							return err
						}
					}
					b.Columns[i].Append(value)
				}
				if !b.Full() {
					return nil
				}
				full := b
				b = schema.NewBatch(columns)
				return emit(full)
			})
			if err != nil {
				b.Release()
				return err
			}
			return emit(b)
		})
	}
}
