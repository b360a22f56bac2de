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

func TestAdoptPruneAppliesToFirstBundle(t *testing.T) {
	eachTarget(t, func(l *link) {
		l.target.Exec("CREATE TABLE item (id integer PRIMARY KEY); INSERT INTO item VALUES (1), (9)")
		l.take(pruning, l.export("CREATE TABLE item (id integer PRIMARY KEY); INSERT INTO item VALUES (1), (2)"))
		l.target.Want("item", "1", "2")
	})
}

// A dept refers to a composite key, and a person to a unique column that is not the key.
const ancestry = `CREATE TABLE region (land integer, id integer, PRIMARY KEY (land, id));
CREATE TABLE dept (id integer PRIMARY KEY, code integer UNIQUE, land integer, region integer,
  FOREIGN KEY (land, region) REFERENCES region (land, id));
CREATE TABLE grade (id integer PRIMARY KEY);
CREATE TABLE person (id integer PRIMARY KEY, dept integer REFERENCES dept (code), grade integer REFERENCES grade (id));
CREATE TABLE unrelated (id integer PRIMARY KEY); INSERT INTO unrelated VALUES (1);`

func TestReceiptRequestsDeletedParents(t *testing.T) {
	for _, rowCount := range []int{2, report.MaxFaults + 50} {
		t.Run(fmt.Sprint(rowCount), func(t *testing.T) {
			eachTarget(t, func(l *link) {
				series := fmt.Sprintf(" FROM generate_series(1, %d) n;", rowCount)
				l.send(ancestry, "INSERT INTO region SELECT 1, n"+series+"INSERT INTO dept SELECT n, -n, 1, n"+series+
					"INSERT INTO grade SELECT n"+series)
				l.target.Exec("DELETE FROM dept; DELETE FROM region; DELETE FROM grade; DELETE FROM unrelated")
				refusal := l.refuses(unasked, l.export("INSERT INTO person SELECT n, -n, n"+series), report.NoParent)
				l.notes(refusal, report.ParentsRequested, 3, "dept", "grade", "region")

				l.notes(l.hq.MustImport(refusal.Receipt)[0], report.WillSendWhole, 3, "dept", "grade", "region")
				l.send()
				for _, table := range []string{"region", "dept", "grade", "person"} {
					l.target.Want(table, l.source.Rows(table)...)
				}
				l.target.Want("unrelated")
			})
		})
	}
}

func TestReceiptOmitsReceiversOwnParents(t *testing.T) {
	l := newLink(t, testdb.SQLite, testdb.SQLite)
	l.target.Exec("CREATE TABLE own (id integer PRIMARY KEY); CREATE TABLE item (id integer PRIMARY KEY REFERENCES own)")
	path := l.export("CREATE TABLE item (id integer PRIMARY KEY); INSERT INTO item VALUES (1)")
	l.notes(l.refuses(unasked, path, report.NoParent), report.ParentsRequested, 0)
}

// runAudit imports an audit and returns its outcome, which the sender must read from the receipt too.
func (l *link) runAudit() report.Outcome {
	l.Helper()
	file, err := l.try(unasked, l.exportWith(site.ExportOptions{Audit: true}))
	testkit.Equal(l, "the audit fails", err != nil, file.Outcome == report.Differs)
	testkit.Equal(l, "the outcome in the receipt", l.hq.MustImport(file.Receipt)[0].Answer, file.Outcome)
	return file.Outcome
}

func TestAuditComparesColumnsThatBeforeMergeLeaves(t *testing.T) {
	for sql, expected := range map[string]report.Outcome{
		"INSERT INTO log SELECT amount FROM {staged}": report.Matches,
		"UPDATE {staged} SET name = UPPER(name)":      report.PartlyMatches,
	} {
		t.Run(strings.Fields(sql)[0], func(t *testing.T) {
			eachTarget(t, func(l *link) {
				l.target.Exec("CREATE TABLE log (amount integer)")
				l.east.Configure(testsite.Accept + "[accept.hq.table.item]\nbefore_merge = '" + sql + "'")
				l.hq.MustImport(l.send("CREATE TABLE item (id integer PRIMARY KEY, name varchar(9), amount integer)",
					"INSERT INTO item VALUES (1, 'a', 100)").Receipt)
				testkit.Equal(l, "the outcome for equal rows", l.runAudit(), expected)
				l.target.Exec("UPDATE item SET amount = 1")
				testkit.Equal(l, "the outcome for an altered amount", l.runAudit(), report.Differs)
			})
		})
	}
}
