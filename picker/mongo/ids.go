package mongo

import (
	"context"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/synch4go/synch/report"
)

// checkIDCollisions refuses a collection in which two ids have the same text, as 1 and "1" do. They are one key
// in a table, and a load in batches would overwrite one document with the other, because it compares keys within a batch.
func (r *reader) checkIDCollisions(ctx context.Context) error {
	isString := bson.M{idField: bson.M{"$type": "string"}}
	isOther := bson.M{idField: bson.M{"$type": bson.A{"number", "objectId", "bool"}}}
	for _, condition := range []bson.M{isString, isOther} {
		count, err := r.collection.CountDocuments(ctx, condition, options.Count().SetLimit(1))
		if err != nil || count == 0 {
			return err
		}
	}
	text := bson.M{"$convert": bson.M{"input": "$" + idField, "to": "string", "onError": "$" + idField}}
	cursor, err := r.collection.Aggregate(ctx, bson.A{
		bson.M{"$match": r.filter},
		bson.M{"$group": bson.M{idField: text, "count": bson.M{"$sum": 1}}},
		bson.M{"$match": bson.M{"count": bson.M{"$gt": 1}}},
		bson.M{"$limit": 1},
	}, options.Aggregate().SetAllowDiskUse(true))
	if err != nil {
		return err
	}
	var collisions []bson.Raw
	if err := cursor.All(ctx, &collisions); err != nil || len(collisions) == 0 {
		return err
	}
	return report.New(report.IDCollision, "setting", r.section, "key", collisions[0].Lookup(idField).String())
}
