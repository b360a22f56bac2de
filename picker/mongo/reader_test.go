package mongo

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/internal/testkit"
	"github.com/synch4go/synch/picker"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/rules"
)

func request(address, collection, filter, from string) picker.Request {
	return picker.Request{Section: "sources.s", From: from, Source: &rules.Source{URL: address, MongoSource: rules.MongoSource{Collection: collection, Filter: filter}}}
}

func open(t *testing.T, address, filter, from string) *reader {
	t.Helper()
	r, err := Open(t.Context(), request(address, "c", filter, from))
	testkit.Must(t, err)
	t.Cleanup(func() { _ = r.Close() })
	return r.(*reader)
}

// drain returns each record with its number. It calls after for each.
func drain(t *testing.T, r *reader, after func()) (records []string, err error) {
	for {
		record, err := r.Next(t.Context())
		if err == io.EOF { //nolint:errorlint // a failure that wraps it is no end
			return records, nil
		} else if err != nil {
			return records, err
		}
		records = append(records, fmt.Sprint(record.Number, bson.Raw(record.Data)))
		after()
	}
}

func wantFault(t *testing.T, err error, code report.Code, words string) {
	t.Helper()
	if fault, ok := errors.AsType[*report.Fault](err); !ok || fault.Code != code || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want %s with %q", err, code, words)
	}
}

func numbered(n int) any { return bson.M{"_id": n} }

func TestResumeAfterEveryTypeOfID(t *testing.T) {
	t.Parallel()
	ids := []string{`{"$minKey":1}`, `null`, `{"$numberDouble":"NaN"}`, `-1.5`, `2`, `9007199254740992.0`, `9007199254740993`, `{"$numberDecimal":"1E+30"}`,
		`""`, `"$_id"`, `"10"`, `"9"`, `"a"`, `"B"`, `"c"`, `"é"`, `{}`, `{"k":"a"}`, `{"k":"B"}`, `{"k":[1,2]}`, binary("AP8=", "00"), binary("ABEiM0RVZneImaq7zN3u/w==", "04"),
		`{"$oid":"65a1b2c3d4e5f60718293a4b"}`, `false`, `true`, date("-1"), date("1"), `{"$timestamp":{"t":1,"i":2}}`, `{"$code":"f()"}`, `{"$maxKey":1}`}
	for name, options := range map[string]string{
		"plain":     ``,
		"collated":  `,"collation":{"locale":"en","strength":1,"numericOrdering":true}`,
		"clustered": `,"clusteredIndex":{"key":{"_id":1},"unique":true}`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			db := testdb.NewMongo(t)
			db.Run(`{"create":"c"` + options + `}`)
			db.Fill("c", len(ids), func(n int) any { return testdb.BSON(t, `{"_id":`+ids[n*7%len(ids)]+`}`) })
			r := open(t, db.URL, "", "")
			positions := []string{r.Position()}
			all, err := drain(t, r, func() { positions = append(positions, r.Position()) })
			if testkit.Must(t, err); len(all) != len(ids) {
				t.Fatalf("read %d of %d documents", len(all), len(ids))
			}
			for i, position := range positions {
				rest, err := drain(t, open(t, db.URL, "", position), func() {})
				if testkit.Must(t, err); !slices.Equal(rest, all[i:]) {
					t.Errorf("after %v came %v", all[max(i-1, 0)], rest)
				}
			}
		})
	}
}

func TestResumeSeeksInTheIndex(t *testing.T) {
	t.Parallel()
	for _, collation := range []string{"simple", "en"} {
		db := testdb.NewMongo(t)
		db.Run(`{"create":"c","collation":{"locale":"` + collation + `"}}`)
		db.Fill("c", 2000, func(n int) any { return bson.M{"_id": []any{n, fmt.Sprint(n)}[n%2], "n": n} })
		const filter = `{"n": {"$gt": 10}, "$expr": {"$lt": ["$n", 1991]}}`
		r := open(t, db.URL, filter, "")
		var positions []string
		_, err := drain(t, r, func() { positions = append(positions, r.Position()) })
		testkit.Must(t, err)
		if count, err := r.Count(t.Context()); count != 1980 || len(positions) != 1980 {
			t.Fatalf("read %d and counted %d (%v), want 1980", len(positions), count, err)
		}
		db.Run(`{"profile":2}`)
		rest, err := drain(t, open(t, db.URL, filter, positions[1929]), func() {})
		testkit.Must(t, err)
		var work struct{ KeysExamined, DocsExamined int }
		testkit.Must(t, db.Collection("system.profile").FindOne(t.Context(), bson.M{"command.find": "c"}).Decode(&work))
		if len(rest) != 50 || work.KeysExamined > 60 || work.DocsExamined > 60 {
			t.Errorf("with the collation %s, the last %d documents took %+v", collation, len(rest), work)
		}
	}
}

func TestLostCursor(t *testing.T) {
	t.Parallel()
	db := testdb.NewMongo(t)
	db.Fill("c", 500, numbered)
	want, err := drain(t, open(t, db.URL, "", ""), func() {})
	testkit.Must(t, err)
	r, cursors := open(t, db.URL, "", ""), map[int64]bool{}
	got, err := drain(t, r, func() {
		if id := r.cursor.ID(); id != 0 && !cursors[id] {
			cursors[id] = true
			db.Run(fmt.Sprintf(`{"killCursors":"c","cursors":[{"$numberLong":"%d"}]}`, id))
		}
	})
	if testkit.Must(t, err); !slices.Equal(got, want) || len(cursors) < 3 {
		t.Errorf("read %d documents with %d cursors", len(got), len(cursors))
	}

	during, before := open(t, db.URL, "", ""), open(t, db.URL, "", "")
	if _, err = drain(t, during, sync.OnceFunc(func() { testkit.Must(t, db.Collection("c").Drop(t.Context())) })); err == nil {
		t.Error("a collection that was dropped seemed to end")
	}
	_, err = before.Next(t.Context())
	wantFault(t, err, report.NoCollection, "no collection c")
}

// relay stands between a reader and the server. Cut drops its connections, and after stop it takes no more.
func relay(t *testing.T, server string) (address string, cut, stop func()) {
	parsed, err := url.Parse(server)
	testkit.Must(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testkit.Must(t, err)
	var connections sync.Map
	go func(host string) {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			if far, err := net.Dial("tcp", host); err == nil {
				connections.Store(near, nil)
				for _, ends := range [][2]net.Conn{{near, far}, {far, near}} {
					go func() { _, _ = io.Copy(ends[0], ends[1]); _ = ends[0].Close() }()
				}
			}
		}
	}(parsed.Host)
	cut = func() { connections.Range(func(c, _ any) bool { _ = c.(net.Conn).Close(); return true }) }
	stop = func() { _ = listener.Close(); cut() }
	t.Cleanup(stop)
	query := parsed.Query()
	query.Set("directConnection", "true")
	query.Set("serverSelectionTimeoutMS", "700")
	parsed.Host, parsed.RawQuery = listener.Addr().String(), query.Encode()
	return parsed.String(), cut, stop
}

func TestDroppedConnection(t *testing.T) {
	t.Parallel()
	db := testdb.NewMongo(t)
	db.Fill("c", 500, numbered)
	address, cut, stop := relay(t, db.URL)
	want, err := drain(t, open(t, address, "", ""), func() {})
	testkit.Must(t, err)
	r := open(t, address, "", "")
	got, err := drain(t, r, func() {
		if r.read%100 == 0 {
			cut()
		}
	})
	if testkit.Must(t, err); !slices.Equal(got, want) {
		t.Errorf("read %d documents of %d", len(got), len(want))
	}
	_, err = drain(t, open(t, address, "", ""), sync.OnceFunc(stop))
	wantFault(t, err, report.MongoUnreachable, "connection refused")
}

func TestFaults(t *testing.T) {
	t.Parallel()
	db := testdb.NewMongo(t)
	db.Put("orders", `{"_id":1}`)
	db.Run(`{"create":"v","viewOn":"orders","pipeline":[]}`)
	gone, _, stop := relay(t, db.URL)
	stop()
	with := func(credentials, address string) string {
		return strings.Replace(address, "://", "://"+credentials+"@", 1)
	}
	for _, c := range []struct {
		request picker.Request
		code    report.Code
		words   string
	}{
		{request(db.URL, "order", "", ""), report.NoCollection, "Did you mean orders?"},
		{request(strings.Replace(db.URL, "synch_test", "synch_none", 1), "orders", "", ""), report.NoCollection, "synch_none"},
		{request(db.URL, "", "", ""), report.BadSetting, "sources.s.collection"},
		{request(db.URL, "v", "", ""), report.BadSetting, "v is a view"},
		{request(db.URL, "orders", "{a: 1}", ""), report.BadSetting, "double quotes"},
		{request(db.URL, "orders", `{"a": 1}, {"b": 2}`, ""), report.BadSetting, "one JSON object"},
		{request(db.URL, "orders", `{"a": {"$oid": "x"}}`, ""), report.BadSetting, "not Extended JSON"},
		{request(db.URL, "orders", `{"a": {"$above": 1}}`, ""), report.MongoFailed, "$above"},
		{request(db.URL, "orders", "", "7 10"), report.SourceChanged, "--restart"},
		{request(strings.Replace(db.URL, db.Name(), "", 1), "orders", "", ""), report.BadSetting, "/DATABASE"},
		{request(with("clerk:hush", db.URL), "orders", "", ""), report.MongoDenied, "authSource"},
		{request(with("clerk:hush", gone), "orders", "", ""), report.MongoUnreachable, "connection refused"},
		{request(with("clerk:hush%hush", gone), "orders", "", ""), report.BadSetting, "percent-encoded"},
		{request(with("clerk:hush@hush/hush", gone), "orders", "", ""), report.BadSetting, "percent-encoded"},
		{request(with("clerk:hush/hush", gone), "orders", "", ""), report.BadSetting, "percent-encoded"},
	} {
		r, err := Open(t.Context(), c.request)
		if err == nil {
			_, err = r.Next(t.Context())
			testkit.Must(t, r.Close())
		}
		if wantFault(t, err, c.code, c.words); strings.Contains(fmt.Sprint(err), "hu") {
			t.Errorf("the password shows in: %v", err)
		}
	}
}
