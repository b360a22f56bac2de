package structure_test

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/synch4go/synch/callback"
	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/internal/testkit"
	"github.com/synch4go/synch/internal/testsite"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/resolver"
	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/site"
)

// committingRequest matches the requests that make something durable. The server sees a
// connection that is cut at one of them just as it sees a client that is killed there.
var committingRequest = regexp.MustCompile(`(?s)^.{5}(ALTER |DROP |CREATE (TABLE|SEQUENCE|INDEX|UNIQUE|OR REPLACE)|COMMIT)`)

// cuttingProxy is a loopback proxy that cuts the connection at one committing request: before
// the server has it if cutIndex is even, and after the server has run it if cutIndex is odd.
type cuttingProxy struct {
	cutIndex     int64
	requestCount atomic.Int64
	// cutRequest is the request at which the connection was cut, if it was.
	cutRequest atomic.Pointer[string]
}

// start returns the URL at which the proxy serves a database until the test ends.
func (p *cuttingProxy) start(t *testing.T, databaseURL string) string {
	t.Helper()
	address, err := url.Parse(databaseURL)
	testkit.Must(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testkit.Must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	serverAddress := address.Host
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go p.relay(client, serverAddress)
		}
	}()
	address.Host = listener.Addr().String()
	return address.String()
}

func (p *cuttingProxy) relay(client net.Conn, serverAddress string) {
	defer client.Close() //nolint:errcheck
	server, err := net.Dial("tcp", serverAddress)
	if err != nil {
		return
	}
	defer server.Close() //nolint:errcheck
	var dropsResponse atomic.Bool
	go func() {
		defer client.Close() //nolint:errcheck
		response := make([]byte, 64<<10)
		for n, err := server.Read(response); err == nil && !dropsResponse.Load(); n, err = server.Read(response) {
			_, _ = client.Write(response[:n]) // the other loop notices a closed client
		}
	}()
	request := make([]byte, 64<<10)
	// The COMMIT of a step's record leaves the same states as the statements on either side of it.
	followsProgress := false
	for n, err := client.Read(request); err == nil; n, err = client.Read(request) {
		isCutPoint := committingRequest.Match(request[:n]) && (testkit.Soak || !followsProgress)
		followsProgress = bytes.Contains(request[:n], []byte("UPDATE `synch_ledger`"))
		if isCutPoint && p.requestCount.Add(1)-1 == p.cutIndex/2 {
			p.cutRequest.Store(new(string(request[5:n])))
			if p.cutIndex%2 == 0 {
				return
			}
			dropsResponse.Store(true)
		}
		_, _ = server.Write(request[:n]) // the other loop notices a closed server
	}
}

// crashCase has the sender's changes for three bundles. The import of the second is cut.
type crashCase struct {
	name                 string
	first, second, third string
	// receiverSQL runs at the receiver after the first bundle.
	receiverSQL string
	// secondSettings and thirdSettings are appended to the sender's feed.
	secondSettings, thirdSettings string
	options                       site.ImportOptions
	// secondIsRefused says that only the third bundle can be applied.
	secondIsRefused bool
}

const unitsAndPosts = `CREATE TABLE unit (id integer PRIMARY KEY, name varchar(3) NOT NULL);
CREATE TABLE post (id integer PRIMARY KEY, unit integer CONSTRAINT post_unit REFERENCES unit, note varchar(3));
INSERT INTO unit VALUES (1, 'a'); INSERT INTO post VALUES (1, 1, 'n');`

const ownChild = `CREATE TABLE own (id integer PRIMARY KEY, code varchar(5), CONSTRAINT own_item FOREIGN KEY (code) REFERENCES item (code) ON DELETE CASCADE);`

var mysqlCrashCases = []crashCase{{
	name:  "new tables",
	first: "CREATE TABLE unit (id integer PRIMARY KEY)",
	second: `CREATE TABLE hen (id integer PRIMARY KEY, egg integer, story text, n integer UNIQUE CHECK (n > 0)); CREATE INDEX ON hen (story);
CREATE TABLE egg (id integer PRIMARY KEY, hen integer REFERENCES hen, story text); CREATE INDEX ON egg (story);
ALTER TABLE hen ADD FOREIGN KEY (egg) REFERENCES egg; INSERT INTO hen VALUES (1, NULL, 's', 1)`,
	third: "ALTER TABLE hen ADD weight integer; CREATE INDEX ON hen (weight); ALTER TABLE hen ALTER n TYPE bigint",
}, {
	name:  "wider columns and renames",
	first: unitsAndPosts + "CREATE TABLE item (code varchar(5) PRIMARY KEY); INSERT INTO item VALUES ('a')",
	receiverSQL: strings.Replace(ownChild, "varchar(5)", "varchar(5) COLLATE {collation}", 1) +
		"CREATE INDEX own_note ON post (note)",
	second: `ALTER TABLE unit ALTER id TYPE bigint, ALTER name DROP NOT NULL; ALTER TABLE post ALTER unit TYPE bigint;
ALTER TABLE item ALTER code TYPE varchar(9); ALTER TABLE item RENAME TO goods;
ALTER TABLE post RENAME note TO remark; ALTER TABLE post ADD note varchar(2); CREATE UNIQUE INDEX ON post (note);
INSERT INTO unit VALUES (5000000000, NULL); INSERT INTO goods VALUES ('very long')`,
	secondSettings: "table.goods.was = 'item'\ntable.post.column_was = { remark = 'note' }",
	third:          "ALTER TABLE goods RENAME TO wares; ALTER TABLE post ALTER note TYPE varchar(9); UPDATE post SET note = 'very long'",
	thirdSettings:  "table.wares.was = 'goods'",
}, {
	name: "new key",
	first: `CREATE TABLE unit (id integer PRIMARY KEY); INSERT INTO unit VALUES (1);
CREATE TABLE item (code varchar(5) PRIMARY KEY, n integer UNIQUE, needed integer NOT NULL); INSERT INTO item VALUES ('a', 1, 1);
CREATE TABLE line (unit integer PRIMARY KEY REFERENCES unit); INSERT INTO line VALUES (1)`,
	receiverSQL: strings.Replace(ownChild, "varchar(5)", "varchar(5) COLLATE {collation}", 1),
	second: `ALTER TABLE item DROP CONSTRAINT item_pkey, DROP CONSTRAINT item_n_key, DROP needed, ADD id serial PRIMARY KEY;
ALTER TABLE line DROP CONSTRAINT line_pkey, ADD number serial, ADD PRIMARY KEY (number, unit)`,
	third:   "INSERT INTO item (code, n) VALUES ('b', 1)",
	options: rekeyed,
}, {
	name:  "shared sequence",
	first: "CREATE TABLE unit (id integer PRIMARY KEY)",
	second: `CREATE SEQUENCE number; CREATE TABLE debit (id bigint PRIMARY KEY DEFAULT nextval('number'));
CREATE TABLE credit (id bigint PRIMARY KEY DEFAULT nextval('number')); INSERT INTO debit DEFAULT VALUES`,
	third: "INSERT INTO credit DEFAULT VALUES",
}, {
	name:           "view",
	first:          "CREATE TABLE unit (id integer PRIMARY KEY)",
	second:         "CREATE VIEW units AS SELECT id FROM unit",
	secondSettings: "views = ['units']",
	third:          "CREATE OR REPLACE VIEW units AS SELECT id, 1 AS one FROM unit",
	thirdSettings:  "views = ['units']",
	options:        site.ImportOptions{AllowScripts: true},
}, {
	name:        "refusal",
	first:       unitsAndPosts,
	receiverSQL: "ALTER TABLE post ADD CHECK (id < 9)",
	second: `CREATE TABLE extra (id integer PRIMARY KEY, story text); CREATE INDEX ON extra (story);
CREATE TABLE more (id integer PRIMARY KEY REFERENCES extra); INSERT INTO post VALUES (9, 1, 'z')`,
	third:           "DELETE FROM post WHERE id = 9",
	secondIsRefused: true,
}}

func TestImportResumesAfterCrashInDDL(t *testing.T) {
	t.Parallel()
	for engine, collation := range map[*testdb.Engine]string{testdb.MariaDB: "utf8mb4_nopad_bin", testdb.MySQL: "utf8mb4_0900_bin"} {
		for _, c := range mysqlCrashCases {
			c.receiverSQL = strings.ReplaceAll(c.receiverSQL, "{collation}", collation)
			source := testdb.Postgres
			if c.options.AllowScripts {
				source = engine // SQL text goes only to the same engine
			}
			if slices.Contains(testdb.Engines, engine) {
				t.Run(engine.Name+"/"+c.name, func(t *testing.T) { c.testEveryCut(newLink(t, source, engine)) })
			}
		}
	}
	t.Run("postgres/enum labels", func(t *testing.T) {
		crashCase{
			first:  "CREATE TYPE mood AS ENUM ('b', 'e'); CREATE TABLE item (id integer PRIMARY KEY, mood mood)",
			second: "ALTER TYPE mood ADD VALUE 'c' BEFORE 'e'; ALTER TYPE mood ADD VALUE 'd' BEFORE 'e'; ALTER TYPE mood ADD VALUE 'f'",
			third:  "ALTER TYPE mood ADD VALUE 'cc' BEFORE 'd'; INSERT INTO item VALUES (1, 'c'), (2, 'f')",
		}.testEveryCut(newLink(t, testdb.Postgres, testdb.Postgres))
	})
}

// testEveryCut cuts the second import at each point in turn, on a database of its own. It then imports either that bundle
// again and the third, or the third alone, which covers it. A soak tries both at every point.
func (c crashCase) testEveryCut(l *link) {
	first := l.export(c.first)
	l.hq.Configure(testsite.Feed + c.secondSettings)
	second := l.export(c.second)
	l.hq.Configure(testsite.Feed + c.thirdSettings)
	thirdOptions := site.ExportOptions{Since: new(int64(1))}
	if c.options.Adopt != "" {
		thirdOptions = site.ExportOptions{Full: true}
	}
	third := l.exportWith(thirdOptions, c.third)

	// importAll returns the receiver after the second bundle, if that is repeated, and after the third.
	importAll := func(t *testing.T, proxy *cuttingProxy, repeats bool) (states []string) {
		t.Helper()
		receiver := &link{T: t, target: l.target.Engine.New(t), east: l.east}
		l.east.Config.Database = receiver.target.URL
		receiver.take(unasked, first)
		receiver.target.Exec(c.receiverSQL)
		if proxy != nil {
			l.east.Config.Database = proxy.start(t, receiver.target.URL)
			_, _ = receiver.try(c.options, second) // a cut after the commit of the rows is no failure
			l.east.Config.Database = receiver.target.URL
		}
		if repeats && !c.secondIsRefused {
			receiver.take(c.options, second)
			states = append(states, receiver.describeTarget()...)
		}
		receiver.take(c.options, third)
		return append(states, receiver.describeTarget()...)
	}
	expected := map[bool][]string{true: importAll(l.T, nil, true)}
	expected[false] = importAll(l.T, &cuttingProxy{cutIndex: -2}, false)
	for cutIndex, isCut := int64(0), true; isCut && !l.Failed(); cutIndex++ {
		for turn, repeats := range []bool{true, false} {
			if !testkit.Soak && int(cutIndex+cutIndex/2)%2 != turn {
				continue
			}
			l.Run(fmt.Sprintf("cut %d repeats %v", cutIndex, repeats), func(t *testing.T) {
				proxy := &cuttingProxy{cutIndex: cutIndex}
				diff := testdb.Diff(expected[repeats], importAll(t, proxy, repeats))
				isCut = proxy.cutRequest.Load() != nil
				if !isCut && cutIndex < 4 {
					t.Fatal("the proxy saw too few committing requests")
				} else if diff != "" {
					t.Fatalf("after a cut at %q (-expected +got):\n%s", *proxy.cutRequest.Load(), diff)
				}
			})
		}
	}
}

// describeTarget returns the receiver's definitions and rows, and the names in its ledger.
func (l *link) describeTarget() []string {
	l.Helper()
	lines := slices.Concat(l.target.Structure(), l.target.Query("SELECT kind, name FROM synch_ledger WHERE kind <> 'structure' ORDER BY 1, 2"))
	if l.target.Engine == testdb.Postgres {
		// The numbers by which labels sort depend on the order in which they were added.
		lines = slices.DeleteFunc(lines, func(line string) bool { return strings.HasPrefix(line, "mood ") })
		lines = append(lines, l.target.Query("SELECT enumlabel::text FROM pg_enum ORDER BY enumsortorder")...)
	} else {
		lines = append(lines, l.target.Query(`SELECT table_name, constraint_name, delete_rule
FROM information_schema.referential_constraints WHERE constraint_schema = DATABASE() ORDER BY 1, 2`)...)
	}
	// A column's default may name the database, which is another for each cut.
	database := l.target.URL[strings.LastIndex(l.target.URL, "/")+1:]
	for i := range lines {
		lines[i] = strings.ReplaceAll(lines[i], database, "")
	}
	for _, table := range l.target.Tables() {
		lines = append(lines, l.target.Rows(table)...)
	}
	return lines
}

func TestRefusalKeepsTableOfAnotherClient(t *testing.T) {
	l := newLink(t, testdb.Postgres, testdb.MariaDB)
	var hooks callback.Registry
	hooks.Plan.Register(func(run *callback.Import, in resolver.Incoming, catalog *schema.Catalog) (*resolver.Plan, error) {
		l.target.Exec("CREATE TABLE IF NOT EXISTS second (id integer PRIMARY KEY)")
		return resolver.Import(in, catalog, run.DB.Dialect())
	})
	l.east.Hook(&hooks)
	path := l.export("CREATE TABLE first (id integer PRIMARY KEY); CREATE TABLE second (id integer PRIMARY KEY); INSERT INTO second VALUES (1)")
	_, err := l.try(unasked, path)
	testsite.WantFault(t, err, report.New(report.BadStatement).Class(), report.BadStatement, "already exists")
	l.hasTables("second")
	l.take(unasked, path)
	l.target.Want("second", "1")
}

func TestRefusalKeepsRowsOfAnotherClient(t *testing.T) {
	l := newLink(t, testdb.Postgres, testdb.MariaDB)
	var hooks callback.Registry
	hooks.BeforeImport.Register(func(context.Context, *callback.Import, []*callback.Table) error {
		l.target.Exec("INSERT INTO item VALUES (7, 'own')")
		return report.New(report.RowRejected)
	})
	l.east.Hook(&hooks)
	_, err := l.try(unasked, l.export("CREATE TABLE item (id integer PRIMARY KEY, story text); CREATE INDEX item_story ON item (story)"))
	testsite.WantFault(t, err, report.Refused, report.RowRejected)
	l.target.Want("item", "7|own")
	testkit.Says(t, l.structure(), "item_story")
}

func TestForeignKeyIsRestoredOnceItCanBe(t *testing.T) {
	l := newLink(t, testdb.Postgres, testdb.MariaDB)
	l.send("CREATE TABLE item (code varchar(5) PRIMARY KEY)")
	l.target.Exec(strings.Replace(ownChild, "varchar(5)", "varchar(5) COLLATE utf8mb4_nopad_bin", 1))
	path := l.export("ALTER TABLE item ALTER code TYPE varchar(9)")
	// The cut follows the journal's COMMIT and the statement that drops the foreign key.
	l.east.Config.Database = (&cuttingProxy{cutIndex: 3}).start(t, l.target.URL)
	_, err := l.try(unasked, path)
	testsite.WantFault(t, err, report.Failure, report.ConnectionLost)
	l.east.Config.Database = l.target.URL
	l.target.Exec("INSERT INTO own VALUES (1, 'stray')")
	l.target.Unchanged(func() { l.notes(l.take(dry, path), report.DDLUnfinished, 1) })

	l.notes(l.take(unasked, path), report.KeyNotRestored, 1, "own_item")
	l.target.Exec("DELETE FROM own")
	l.notes(l.take(unasked, path), report.KeyNotRestored, 0)
	l.rejects("INSERT INTO own VALUES (1, 'stray')")
	l.target.WantQuery("SELECT name FROM synch_ledger WHERE kind = 'ddl'")
}
