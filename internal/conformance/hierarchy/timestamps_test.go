package hierarchy

import (
	"fmt"
	"testing"

	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/internal/testsite"
	"github.com/synch4go/synch/report"
)

// newSQLitePair returns hq and east, whose contact.stamp has the declared type.
func newSQLitePair(t *testing.T, declaredType string) []*node {
	sites := star(t, testdb.SQLite, "east")
	for _, n := range sites {
		n.exec("DROP TABLE contact", "CREATE TABLE contact (id integer PRIMARY KEY, name text, stamp "+declaredType+")")
	}
	return sites
}

func buildUpsert(id int, name, stamp string) string {
	return fmt.Sprintf("REPLACE INTO contact VALUES (%d, '%s', %s)", id, name, stamp)
}

func TestLaterEditWinsInEveryTimestampRepresentation(t *testing.T) {
	t.Parallel()
	const julianEarlier, julianLater = "julianday('2020-06-01 12:00:00')", "julianday('2020-06-01 12:00:00.001')"
	for name, c := range map[string]struct{ declaredType, earlier, later string }{
		"Julian day":                 {"REAL", julianEarlier, julianLater},
		"Julian day in DATETIME":     {"DATETIME", "julianday('2020-06-01 11:00:00')", julianEarlier},
		"Julian day in NUMERIC":      {"NUMERIC", julianEarlier, julianLater},
		"Julian day and text":        {"", "'2020-06-01 11:59:59'", julianEarlier},
		"fractional seconds":         {"REAL", "1591012800.25", "1591012800.5"},
		"seconds as text":            {"TEXT", "1591012800", "1591012801"},
		"milliseconds and seconds":   {"INTEGER", "1591012800999", "1591012801"},
		"nanoseconds":                {"INTEGER", "1591012800000010000", "1591012800000020000"},
		"text with different offset": {"TEXT", "'2020-06-01T19:00:00+08:00'", "'2020-06-01T12:00:00Z'"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			sites := newSQLitePair(t, c.declaredType)
			hq, east := sites[0], sites[1]
			// East wins a tie, because its name sorts first.
			east.send(hq, buildUpsert(1, "east", c.earlier))
			hq.exec(buildUpsert(1, "hq", c.later), buildUpsert(2, "hq", c.later), buildUpsert(3, "hq", c.earlier))
			east.exec(buildUpsert(2, "east", c.earlier), buildUpsert(3, "east", c.later))
			allHave(sites, "1|hq", "2|hq", "3|east")
		})
	}
}

func TestOriginalJulianDayIsForwardedDespiteATrigger(t *testing.T) {
	t.Parallel()
	sites := star(t, testdb.SQLite, "east", "west")
	for _, n := range sites {
		n.exec("DROP TABLE contact", "CREATE TABLE contact (id integer PRIMARY KEY, name text, stamp REAL)")
	}
	hq, east, west := sites[0], sites[1], sites[2]
	hq.exec("CREATE TRIGGER restamp AFTER INSERT ON contact BEGIN UPDATE contact SET stamp = julianday('now') WHERE id = NEW.id; END")
	east.send(hq, buildUpsert(1, "east", "julianday('2020-06-01 12:34:56.789')"))
	hq.send(west)
	west.db.Want("contact", east.db.Rows("contact")...)
}

func TestUnorderedTimestampIsRefused(t *testing.T) {
	t.Parallel()
	sites := newSQLitePair(t, "TEXT")
	hq, east := sites[0], sites[1]
	hq.exec(buildUpsert(1, "hq", "'06/01/2020'"))
	hq.exportFails(report.Usage, report.UnorderedTimestamp, "contact.stamp", "id=1", "06/01/2020")
	east.exec(buildUpsert(1, "east", "'2020-05-01'"))
	files := east.export(exportOptions{})
	hq.refuses(files, report.Usage, report.UnorderedTimestamp, "id=1", "At hq")
	hq.exec("UPDATE contact SET stamp = '2020-06-01'")
	hq.take(files)
	allHave(sites, "1|hq")

	// A sender that accepts nothing does not know that its timestamps are compared.
	east.Configure("[feeds.main]\nto = ['hq']\ntables = ['contact']\ntable.contact.timestamp = 'stamp'")
	east.exec(buildUpsert(1, "east", "'yesterday'"))
	_, err := hq.tryImport(importOptions{}, paths(east.export(exportOptions{}))...)
	testsite.WantFault(t, err, report.Usage, report.UnorderedTimestamp, "yesterday", "At east", "--full")
	east.exec("UPDATE contact SET stamp = '2020-07-01'")
	hq.take(east.export(exportOptions{Full: true}))
	hq.db.WantQuery(contacts, "1|east")
}
