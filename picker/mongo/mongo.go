// Package mongo reads the documents of a MongoDB collection, in the order of their _id.
package mongo

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"net"
	"net/url"
	"slices"
	"strings"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	driver "go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/synch4go/synch/picker"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/resolver"
)

// serverWait is how long a server may take to turn up, unless the URL says otherwise.
const serverWait = 10 * time.Second

// Open is a [picker.Open].
func Open(ctx context.Context, request picker.Request) (picker.Reader, error) {
	r, source := &reader{section: request.Section, deletesAbsent: request.DeletesAbsent}, request.Source
	if source.Collection == "" {
		return nil, r.badSetting("collection", "it must name the collection to read")
	}
	if err := r.setFilter(source.Filter); err != nil {
		return nil, err
	}
	if err := r.setPosition(request.From); err != nil {
		return nil, err
	}
	database, err := r.connect(source.URL)
	if err != nil {
		return nil, err
	}
	r.collection = database.Collection(source.Collection)
	err = r.checkCollection(ctx)
	if err == nil && request.Resumable && request.From == "" && source.Key == nil {
		err = r.checkIDCollisions(ctx)
	}
	if err != nil {
		_ = r.Close() // the first fault says more
		return nil, r.explain(err)
	}
	return r, nil
}

func (r *reader) badSetting(key, detail string) error {
	return report.New(report.BadSetting, "setting", r.section+"."+key, "detail", detail)
}

func (r *reader) setFilter(text string) error {
	if r.filter = (bson.D{}); text == "" {
		return nil
	}
	// The driver would pass over whatever follows the first object.
	if !json.Valid([]byte(text)) || strings.TrimSpace(text)[0] != '{' {
		return r.badSetting("filter", `it must be one JSON object, with its names in double quotes, as in '{"year": {"$gte": 2020}}'`)
	}
	if err := bson.UnmarshalExtJSON([]byte(text), false, &r.filter); err != nil {
		return r.badSetting("filter", "it is not Extended JSON: "+err.Error())
	}
	return nil
}

// connect never repeats what the driver says of a URL, which may quote a part of the password.
func (r *reader) connect(address string) (*driver.Database, error) {
	malformed := r.badSetting("url", "it must be like mongodb://USER:PASSWORD@HOST:27017/DATABASE, with valid options, and with any of @ : / ? % in the password percent-encoded")
	_, rest, _ := strings.Cut(address, "://")
	_, path, _ := strings.Cut(rest, "/")
	path, _, _ = strings.Cut(path, "?")
	name, err := url.PathUnescape(path)
	// After a second @, the driver would take a part of the password for the host.
	if err != nil || name == "" || strings.Count(rest, "@") > 1 {
		return nil, malformed
	}
	client, err := driver.Connect(options.Client().SetAppName("synch").SetServerSelectionTimeout(serverWait).ApplyURI(address))
	if file, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, r.badSetting("url", file.Error())
	} else if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		return nil, report.New(report.MongoUnreachable, "setting", r.section, "detail", lookup.Err)
	} else if err != nil {
		return nil, malformed
	}
	return client.Database(name), nil
}

// checkCollection is needed because MongoDB reads a collection that it does not have as an empty one.
func (r *reader) checkCollection(ctx context.Context) error {
	database, name := r.collection.Database(), r.collection.Name()
	// With these options it takes no right but that to read the collection.
	found, err := database.ListCollectionSpecifications(ctx, bson.D{}, options.ListCollections().SetNameOnly(true).SetAuthorizedCollections(true))
	if err != nil {
		return err
	}
	var names []string
	for _, c := range found {
		names = append(names, c.Name)
	}
	if at := slices.Index(names, name); at < 0 {
		return report.New(report.NoCollection, "setting", r.section, "database", database.Name(), "collection", name, "nearest", resolver.Nearest(name, names))
	} else if kind := found[at].Type; kind != "collection" {
		return r.badSetting("collection", name+" is a "+kind+", whose _id need not tell its documents apart; name an ordinary collection")
	}
	return nil
}
