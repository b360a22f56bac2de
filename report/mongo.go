package report

// The codes of MongoDB as a source.
const (
	MongoUnreachable Code = "mongo.connection"
	MongoDenied      Code = "mongo.right"
	NoCollection     Code = "mongo.no-collection"
	MongoFailed      Code = "mongo.read"
)

var mongoCatalogue = map[Code]entry{
	MongoUnreachable: {Failure, "Cannot reach the MongoDB of [{setting}]: {detail}.", "Check that the server is running, and the url in synch.toml."},
	MongoDenied:      {Failure, "The MongoDB of [{setting}] does not let this user read: {detail}.", "Check the user and the password in the url, and that the user may find in the collection. A user of another database needs authSource, as in ?authSource=admin."},
	NoCollection:     {Usage, "The MongoDB database {database} has no collection {collection} that this user can see.", "‹Did you mean {nearest}? ›Check collection under [{setting}], and the database's name in its url."},
	MongoFailed:      {Failure, "The MongoDB of [{setting}] failed to read {collection}: {detail}.", "If that is about the filter, correct it. Otherwise run the same command again."},
}
