package mongo

import (
	"context"
	"fmt"
	"io"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	driver "go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/synch4go/synch/picker"
	"github.com/synch4go/synch/report"
)

const (
	idField = "_id"
	// retries limits the new cursors in a row that bring no document. The pause before each is twice the last.
	retries    = 5
	firstPause = 100 * time.Millisecond
	// closeWait limits the farewell to a server that may be gone.
	closeWait = 2 * time.Second
)

type reader struct {
	section    string
	collection *driver.Collection
	filter     bson.D
	// cursor is nil before the first document, and after a failure.
	cursor *driver.Cursor
	// read counts the documents from the start of the collection, and last is the _id of the latest.
	read int64
	last bson.RawValue
	// deletesAbsent is the request's. reopened says that a new cursor continued after a lost one.
	deletesAbsent, reopened bool
}

func (r *reader) Layout() picker.Layout {
	return picker.Layout{Key: []string{idField}, Decoder: newDecoder, Unit: "record"}
}

func (r *reader) Next(ctx context.Context) (picker.Record, error) {
	for failures := 0; ; failures++ {
		more, err := r.advance(ctx)
		if more {
			return picker.Record{Data: r.cursor.Current, Number: r.read}, nil
		} else if err == nil {
			return picker.Record{}, io.EOF
		}
		if r.dropCursor(); failures == retries || !mayPass(err) {
			return picker.Record{}, r.explain(err)
		}
		select {
		case <-ctx.Done():
			return picker.Record{}, ctx.Err()
		case <-time.After(firstPause << failures):
		}
	}
}

func (r *reader) advance(ctx context.Context) (more bool, err error) {
	if r.cursor == nil {
		// The server may choose the filter's index, and then has to sort.
		order := options.Find().SetSort(bson.D{{Key: idField, Value: 1}}).SetAllowDiskUse(true)
		if r.deletesAbsent && len(r.filter) > 0 {
			// A scan of another index misses a document whose entry an update moves behind the scan.
			order.SetHint(bson.D{{Key: idField, Value: 1}})
		}
		r.reopened = r.read > 0
		if r.cursor, err = r.collection.Find(ctx, r.remaining(), order); err != nil {
			return false, err
		}
	}
	if !r.cursor.Next(ctx) {
		if err := r.cursor.Err(); err != nil {
			return false, err
		}
		// It may have been dropped between two cursors.
		if err := r.checkCollection(ctx); err != nil {
			return false, err
		}
		return false, r.checkCount(ctx)
	}
	id, err := r.cursor.Current.LookupErr(idField)
	if err != nil {
		return false, r.badSetting("collection", "it has a document with no _id")
	}
	r.read, r.last.Type, r.last.Value = r.read+1, id.Type, append(r.last.Value[:0], id.Value...)
	return true, nil
}

// checkCount detects a collection that was replaced between two cursors, whose earlier documents were never read.
func (r *reader) checkCount(ctx context.Context) error {
	if !r.deletesAbsent || !r.reopened {
		return nil
	}
	upToLast := bson.M{"$expr": bson.M{"$lte": bson.A{"$" + idField, bson.M{"$literal": r.last}}}}
	count, err := r.collection.CountDocuments(ctx, bson.M{"$and": bson.A{r.filter, upToLast}})
	if err != nil || count <= r.read {
		return err
	}
	return report.New(report.CollectionChanged, "setting", r.section,
		"expected", report.Number(count), "found", report.Number(r.read))
}

// remaining selects the documents after the last. A query's own $gt matches only values of the same type.
// That of an expression compares across types, as the sort does, under the same collation; from MongoDB 5.0 it seeks in the index.
func (r *reader) remaining() any {
	if r.read == 0 {
		return r.filter
	}
	after := bson.M{"$expr": bson.M{"$gt": bson.A{"$" + idField, bson.M{"$literal": r.last}}}}
	return bson.M{"$and": bson.A{r.filter, after}}
}

// Position has the _id as its bytes, which no spelling can alter.
func (r *reader) Position() string {
	if r.read == 0 {
		return ""
	}
	return fmt.Sprintf("%d %x", r.read, append([]byte{byte(r.last.Type)}, r.last.Value...))
}

func (r *reader) setPosition(position string) error {
	if position == "" {
		return nil
	}
	var id []byte
	_, err := fmt.Sscanf(position, "%d %x", &r.read, &id)
	if err == nil {
		r.last = bson.RawValue{Type: bson.Type(id[0]), Value: id[1:]}
		err = r.last.Validate()
	}
	if err != nil {
		return report.New(report.SourceChanged, "detail", "its checkpoint holds no _id")
	}
	return nil
}

// Count implements [picker.Counter].
func (r *reader) Count(ctx context.Context) (int64, error) {
	count, err := r.collection.CountDocuments(ctx, r.filter)
	return count, r.explain(err)
}

func (r *reader) dropCursor() {
	if r.cursor != nil {
		ctx, cancel := context.WithTimeout(context.Background(), closeWait)
		defer cancel()
		_ = r.cursor.Close(ctx) // the server ends idle cursors by itself
		r.cursor = nil
	}
}

func (r *reader) Close() error {
	r.dropCursor()
	ctx, cancel := context.WithTimeout(context.Background(), closeWait)
	defer cancel()
	return r.collection.Database().Client().Disconnect(ctx)
}
