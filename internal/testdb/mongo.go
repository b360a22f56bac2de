package testdb

import (
	"context"
	"crypto/rand"
	"net/url"
	"testing"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/synch4go/synch/internal/testkit"
)

// Mongo is one test's MongoDB database. The methods added here take Extended JSON, and fail the test on any error.
type Mongo struct {
	*mongo.Database
	// URL is what synch.toml names it by.
	URL string

	t testing.TB
}

// NewMongo returns an empty database. Without a server it skips or fails, as [Engine.New] does.
func NewMongo(t testing.TB) *Mongo {
	t.Helper()
	m, server := &Mongo{t: t}, serverURL(t, "SYNCH_TEST_MONGO")
	client, err := mongo.Connect(options.Client().ApplyURI(server))
	testkit.Must(m.t, err)
	address, err := url.Parse(server)
	testkit.Must(m.t, err)
	m.Database = client.Database("synch_test_" + rand.Text())
	address.Path = "/" + m.Name()
	m.URL = address.String()
	t.Cleanup(func() {
		testkit.Must(m.t, m.Drop(context.Background()))
		testkit.Must(m.t, client.Disconnect(context.Background()))
	})
	return m
}

// BSON returns the document that Extended JSON spells.
func BSON(t testing.TB, text string) (document bson.Raw) {
	t.Helper()
	if err := bson.UnmarshalExtJSON([]byte(text), false, &document); err != nil {
		t.Fatalf("%v\nin: %.500s", err, text)
	}
	return document
}

// Run runs a command.
func (m *Mongo) Run(command string) {
	m.t.Helper()
	testkit.Must(m.t, m.RunCommand(m.t.Context(), BSON(m.t, command)).Err())
}

// Put stores documents, in place of any with the same _id.
func (m *Mongo) Put(collection string, documents ...string) {
	m.t.Helper()
	for _, text := range documents {
		document := BSON(m.t, text)
		_, err := m.Collection(collection).ReplaceOne(m.t.Context(), bson.M{"_id": bson.M{"$eq": document.Lookup("_id")}}, document, options.Replace().SetUpsert(true))
		testkit.Must(m.t, err)
	}
}

// Fill inserts the documents numbered from one to count.
func (m *Mongo) Fill(collection string, count int, document func(n int) any) {
	m.t.Helper()
	var waiting []any
	for n := 1; n <= count; n++ {
		if waiting = append(waiting, document(n)); n == count || len(waiting) == 10_000 {
			_, err := m.Collection(collection).InsertMany(m.t.Context(), waiting)
			testkit.Must(m.t, err)
			waiting = waiting[:0]
		}
	}
}
