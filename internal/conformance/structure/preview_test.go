package structure_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/internal/testkit"
	"github.com/synch4go/synch/internal/testsite"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/site"
)

// describeRun imports files, and returns a line for each with its outcome, its first fault and its counts.
func (l *link) describeRun(options site.ImportOptions, paths ...string) string {
	l.Helper()
	options.Paths = paths
	run, _ := l.east.Import(l.Context(), options) // each file has its own faults
	testkit.Must(l, run.Faults.Err())
	var lines []string
	for _, file := range run.Files {
		line := fmt.Sprint(file.Number, " ", strings.Replace(string(file.Outcome), "planned", "applied", 1))
		if file.Faults != nil {
			line += " " + string(file.Faults[0].Code)
		}
		for _, t := range file.Tables {
			if t.Uncompared {
				line += fmt.Sprintf(", %s has %d and %d deletes", t.Name, t.Rows, t.Departed)
			} else {
				line += fmt.Sprintf(", %s +%d ~%d -%d", t.Name, t.Inserted, t.Updated, t.Deleted)
			}
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

func (l *link) describePreview(paths ...string) (description string) {
	l.Helper()
	l.target.Unchanged(func() { description = l.describeRun(dry, paths...) })
	return description
}

// requireExactPreview requires that a dry run changes nothing, and that it and the import give the expected lines.
func (l *link) requireExactPreview(paths []string, expected ...string) {
	l.Helper()
	testkit.Equal(l, "the dry run", l.describePreview(paths...), strings.Join(expected, "\n"))
	testkit.Equal(l, "the import", l.describeRun(unasked, paths...), strings.Join(expected, "\n"))
}

const numberedItems = "CREATE TABLE item (id integer PRIMARY KEY, n integer); INSERT INTO item VALUES (1, 0), (2, 0), (3, 0)"

func TestPreviewShowsEachBundlesChanges(t *testing.T) {
	eachTarget(t, func(l *link) {
		l.send(numberedItems)
		paths := []string{
			l.export("INSERT INTO item VALUES (4, 0), (5, 0); DELETE FROM item WHERE id = 1"),
			l.export("UPDATE item SET n = 1 WHERE id IN (2, 4); DELETE FROM item WHERE id = 5"),
		}
		paths = append(paths, l.exportWith(site.ExportOptions{Audit: true}), l.export("INSERT INTO item VALUES (5, 5)"))
		l.requireExactPreview(paths,
			"2 applied, item +2 ~0 -1", "3 applied, item +0 ~2 -1", "3 matches, item +0 ~0 -0", "4 applied, item +1 ~0 -0")
	})
}

func TestPreviewShowsLaterRefusal(t *testing.T) {
	eachTarget(t, func(l *link) {
		l.target.Exec("CREATE TABLE item (id integer PRIMARY KEY, n integer CHECK (n < 9))")
		l.send(numberedItems)
		// The fifth bundle covers the third, which is tried after it.
		l.requireExactPreview([]string{
			l.export("INSERT INTO item VALUES (4, 0)"),
			l.export("UPDATE item SET n = 1 WHERE id = 4"),
			l.export("UPDATE item SET n = 9 WHERE id = 4"),
			l.exportWith(site.ExportOptions{Since: new(int64(2))}, "DELETE FROM item WHERE id = 1"),
			l.export("DELETE FROM item WHERE id = 2"),
		}, "2 applied, item +1 ~0 -0", "5 refused "+string(report.RowRejected), "3 applied, item +0 ~1 -0",
			"4 refused "+string(report.RowRejected), "6 refused "+string(report.Gap))
	})
}

func TestPreviewFollowsStructureAcrossBundles(t *testing.T) {
	eachTarget(t, func(l *link) {
		l.send("CREATE TABLE other (id integer PRIMARY KEY)")
		paths := []string{l.export(numberedItems, "INSERT INTO other VALUES (1), (2)")}
		l.declare("goods", "was = 'item'")
		paths = append(paths, l.export("ALTER TABLE item RENAME TO goods; ALTER TABLE goods ALTER n TYPE bigint",
			"UPDATE goods SET n = 5000000000 WHERE id = 1; DELETE FROM goods WHERE id = 2; DELETE FROM other WHERE id = 1"))
		expected := "2 applied, item +3 ~0 -0, other +2 ~0 -0\n3 applied, goods +0 ~1 -1, other +0 ~0 -1"
		if l.target.Engine == testdb.Postgres || l.target.Engine == testdb.SQLite {
			l.requireExactPreview(paths, expected)
			return
		}
		testkit.Equal(l, "the dry run", l.describePreview(paths...), strings.Replace(expected, "+0 ~1 -1", "has 2 and 1 deletes", 1))
		testkit.Equal(l, "the import", l.describeRun(unasked, paths...), expected)
	})
}

func TestPreviewDoesNotRefuseChildOfUncomparedRow(t *testing.T) {
	l := newLink(t, testdb.Postgres, testdb.MariaDB)
	l.send(unitsAndPosts)
	paths := []string{
		l.export("ALTER TABLE unit ADD size integer; INSERT INTO unit VALUES (2, 'b', 1)"),
		l.export("INSERT INTO post VALUES (2, 2, 'n')"),
	}
	testkit.Equal(t, "the dry run", l.describePreview(paths...), "2 applied, unit has 2 and 0 deletes\n3 applied, post has 1 and 0 deletes")
}

func TestPreviewRunsDeferredChecks(t *testing.T) {
	l := newLink(t, testdb.Postgres, testdb.Postgres)
	l.send(numberedItems)
	// The trigger is content only if it runs after both of a bundle's statements.
	l.target.Exec(`CREATE FUNCTION check_sum() RETURNS trigger LANGUAGE plpgsql AS
$$ BEGIN IF (SELECT SUM(n) FROM item) <> 0 THEN RAISE check_violation; END IF; RETURN NULL; END $$;
CREATE CONSTRAINT TRIGGER balanced AFTER INSERT OR UPDATE ON item INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION check_sum()`)
	l.requireExactPreview([]string{
		l.export("UPDATE item SET n = 1 WHERE id = 1; INSERT INTO item VALUES (4, -1)"),
		l.export("UPDATE item SET n = 1 WHERE id = 2; INSERT INTO item VALUES (5, -1)"),
		l.export("INSERT INTO item VALUES (6, 1)"),
	}, "2 applied, item +1 ~1 -0", "3 applied, item +1 ~1 -0", "4 refused "+string(report.RowRejected))
}

func TestPreviewsOfTwoSendersShareNoLock(t *testing.T) {
	l := newLink(t, testdb.SQLite, testdb.SQLite)
	l.send(numberedItems)
	westSource := testdb.SQLite.New(t)
	west := testsite.New(t, "west", westSource.URL)
	testsite.Trust(west, l.east)
	west.Configure(testsite.Feed)
	l.east.Configure(testsite.Accept + "[accept.west]\ntables = ['*']")
	westSource.Exec("CREATE TABLE other (id integer PRIMARY KEY)")
	paths := append([]string{l.export("DELETE FROM item WHERE id = 1"), l.export("DELETE FROM item")}, west.MustExport(site.ExportOptions{})...)
	l.requireExactPreview(paths, "2 applied, item +0 ~0 -1", "3 applied, item +0 ~0 -2", "1 applied, other +0 ~0 -0")
}
