package mongo

import (
	"sync"
	"testing"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/internal/testkit"
	"github.com/synch4go/synch/report"
)

func TestCollectionReplacedBetweenCursorsIsRefused(t *testing.T) {
	t.Parallel()
	db := testdb.NewMongo(t)
	db.Fill("c", 10, func(n int) any { return numbered(100 + n) })
	r := open(t, db.URL, "", "")
	r.deletesAbsent = true
	_, err := drain(t, r, sync.OnceFunc(func() {
		r.dropCursor()
		testkit.Must(t, db.Collection("c").Drop(t.Context()))
		db.Fill("c", 10, numbered)
	}))
	wantFault(t, err, report.CollectionChanged, "10 documents")

	r = open(t, db.URL, `{"_id": {"$ne": -1}}`, "")
	r.deletesAbsent = true
	records, err := drain(t, r, r.dropCursor)
	testkit.Must(t, err)
	testkit.Equal(t, "the record count of the next read", len(records), 10)
}

func TestCollidingIDsAreRefusedBeforeTheFirstBatch(t *testing.T) {
	t.Parallel()
	db := testdb.NewMongo(t)
	ids := []any{1, 2, "1", "x"}
	db.Fill("c", len(ids), func(n int) any { return bson.M{"_id": ids[n%len(ids)]} })
	batched := request(db.URL, "c", "", "")
	batched.Resumable = true
	_, err := Open(t.Context(), batched)
	wantFault(t, err, report.IDCollision, `"1"`)

	batched.Source.Filter = `{"_id": {"$ne": "1"}}`
	r, err := Open(t.Context(), batched)
	testkit.Must(t, err)
	testkit.Must(t, r.Close())
}
