package streams

import (
	"fmt"
	"strings"
	"testing"

	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/internal/testkit"
	"github.com/synch4go/synch/internal/testsite"
	"github.com/synch4go/synch/report"
)

// keyTypeChange deletes the row with v = 1 from a table, and changes the type of its key.
type keyTypeChange struct {
	source            *testdb.Engine
	from, to          string
	deleted, retained string
	// restarts says that the receiver has to import with --adopt.
	restarts bool
}

func (c keyTypeChange) buildAlter() string {
	if c.source == testdb.Postgres {
		return "ALTER TABLE coded ALTER k TYPE " + c.to
	}
	return "ALTER TABLE coded MODIFY k " + c.to
}

func (c keyTypeChange) createLink(t *testing.T, target *testdb.Engine) *link {
	l := newLink(t, c.source, target)
	l.send("CREATE TABLE coded (k "+c.from+" PRIMARY KEY, v integer)", "INSERT INTO coded VALUES ("+c.deleted+", 1), ("+c.retained+", 2)")
	return l
}

var keyTypeChanges = []keyTypeChange{
	{source: testdb.Postgres, from: "char(6)", to: "varchar(6)", deleted: "'ab'", retained: "'cd'"},
	{source: testdb.Postgres, from: "char(6)", to: "char(8)", deleted: "'ab'", retained: "'cd'"},
	{source: testdb.Postgres, from: "varchar(6)", to: "char(6)", deleted: "'ab'", retained: "'cd'"},
	{source: testdb.Postgres, from: "varchar(6)", to: "varchar(2)", deleted: "'abcdef'", retained: "'cd'"},
	{source: testdb.Postgres, from: "float8", to: "float4", deleted: "0.1", retained: "0.2"},
	{source: testdb.Postgres, from: "bigint", to: "smallint", deleted: "5000000000", retained: "2"},
	{source: testdb.Postgres, from: "timestamp(6)", to: "timestamp(0)", deleted: "'2020-06-01 12:00:00.3'", retained: "'2020-06-01 13:00:00.7'", restarts: true},
	{source: testdb.Postgres, from: "inet", to: "text", deleted: "'192.0.2.1'", retained: "'192.0.2.2'", restarts: true},
	{source: testdb.MariaDB, from: "char(6)", to: "varchar(6)", deleted: "'ab'", retained: "'cd'"},
	{source: testdb.MariaDB, from: "double", to: "float", deleted: "0.1", retained: "0.2"},
	{source: testdb.MariaDB, from: "bigint", to: "bigint unsigned", deleted: "-5", retained: "2"},
	{source: testdb.MariaDB, from: "bigint unsigned", to: "bigint", deleted: "18446744073709551615", retained: "2"},
	{source: testdb.MariaDB, from: "binary(2)", to: "binary(4)", deleted: "'ab'", retained: "'cd'"},
}

func TestDeleteSurvivesAChangeOfKeyType(t *testing.T) {
	t.Parallel()
	for _, c := range keyTypeChanges {
		for _, target := range []*testdb.Engine{testdb.Postgres, testdb.MariaDB, testdb.SQLite} {
			if !testkit.Soak && target != c.source && target != testdb.SQLite {
				continue
			}
			t.Run(fmt.Sprint(c.source.Name, " ", c.from, " to ", c.to, " into ", target.Name), func(t *testing.T) {
				l := c.createLink(t, target)
				file := l.change("DELETE FROM coded WHERE v = 1", c.buildAlter())
				var options importOptions
				if c.restarts {
					testsite.WantNote(t, file, report.NewEpoch, "coded")
					options = importOptions{Adopt: prune.Adopt, AllowSchemaChange: true}
				}
				l.east.takeWith(options, file, report.Applied)
				l.east.db.WantQuery("SELECT v FROM coded", "2")
				l.send("UPDATE coded SET v = 3")
				l.east.db.WantQuery("SELECT v FROM coded", "3")
				l.send("DELETE FROM coded")
				l.east.db.Want("coded")
			})
		}
	}
}

func TestReceiverMakesTheSameChangeOfKeyType(t *testing.T) {
	t.Parallel()
	for _, c := range keyTypeChanges {
		if c.restarts {
			continue
		}
		t.Run(fmt.Sprint(c.source.Name, " ", c.from, " to ", c.to), func(t *testing.T) {
			l := c.createLink(t, c.source)
			l.change("DELETE FROM coded WHERE v = 1") // lost
			l.exec(c.buildAlter())
			// The change fails while the table has a key that the new type cannot hold.
			if _, err := l.east.db.SQL.Exec(c.buildAlter()); err != nil {
				l.east.db.Exec("DELETE FROM coded WHERE v = 1", c.buildAlter())
			}
			l.east.take(l.export(since(1)), report.Applied)
			l.same("coded")
		})
	}
}

func TestChangeOfKeyTypeIsNoMassDelete(t *testing.T) {
	t.Parallel()
	var rows []string
	for i := range 200 {
		rows = append(rows, fmt.Sprintf("('k%d', %[1]d)", i))
	}
	l := newLink(t, testdb.Postgres, testdb.SQLite)
	l.send("CREATE TABLE coded (k char(6) PRIMARY KEY, v integer)", "INSERT INTO coded VALUES "+strings.Join(rows, ", "))
	l.east.db.Exec("INSERT INTO coded VALUES ('own', -1)")
	l.send("DELETE FROM coded WHERE v = 1", "ALTER TABLE coded ALTER k TYPE varchar(6)")
	l.east.db.Want("coded", append(l.hq.db.Rows("coded"), "own|-1")...)
}
