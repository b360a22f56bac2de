package oracle_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/internal/testkit"
	"github.com/synch4go/synch/site"
)

var tableDDL = regexp.MustCompile(`^(CREATE|ALTER) TABLE `)

// importWithCut imports a bundle on a connection that is lost at the DDL statement with cutIndex/2: before it has
// run if cutIndex is even, and otherwise after. It then imports the bundle again, and returns the DDL that ran.
func importWithCut(t *testing.T, cutIndex int) (executed []string) {
	t.Helper()
	_, fake, hq, east := intoFake(t, testdb.SQLite, `CREATE TABLE hen (id int PRIMARY KEY, egg int REFERENCES egg);
CREATE TABLE egg (id int PRIMARY KEY); INSERT INTO egg VALUES (1)`)
	isLost, mayCut := false, true
	fake.Refuse = func(statement string) int {
		isDDL := tableDDL.MatchString(statement)
		isCutPoint := mayCut && isDDL && len(executed) == cutIndex/2
		isLost = isLost || isCutPoint && cutIndex%2 == 0
		if isLost && !strings.HasSuffix(statement, " PURGE") { // the fake fails a test that leaves a scratch table
			return 3113
		}
		if isDDL {
			executed = append(executed, statement)
		}
		isLost = isLost || isCutPoint
		return 0
	}
	bundles := hq.MustExport(site.ExportOptions{})
	_, _ = east.TryImport(bundles...) // a cut after the commit of the rows is no failure
	isLost, mayCut = false, false
	east.MustImport(bundles...)
	want(t, fake, "egg", "1")
	return slices.Sorted(slices.Values(executed))
}

func TestEachDDLStatementRunsOnceDespiteCrash(t *testing.T) {
	var expected []string
	t.Run("undisturbed", func(t *testing.T) { expected = importWithCut(t, -2) })
	testkit.Says(t, strings.Join(expected, "\n"), "FOREIGN KEY")
	for cutIndex := range 2 * len(expected) {
		t.Run(fmt.Sprint(cutIndex), func(t *testing.T) {
			if diff := testdb.Diff(expected, importWithCut(t, cutIndex)); diff != "" {
				t.Fatalf("the DDL differs (-expected +got):\n%s", diff)
			}
		})
	}
}

func TestIdentityIsMovedAfterCrash(t *testing.T) {
	const move = "START WITH 5000001"
	_, fake, hq, east := intoFake(t, testdb.Postgres, "CREATE TABLE item (id bigserial PRIMARY KEY); INSERT INTO item VALUES (5000000)")
	isLost := false
	fake.Refuse = func(statement string) int {
		isLost = isLost || strings.Contains(statement, move)
		if isLost && !strings.HasSuffix(statement, " PURGE") {
			return 3113
		}
		return 0
	}
	bundles := hq.MustExport(site.ExportOptions{})
	east.MustImport(bundles...)
	fake.Refuse, fake.Log = nil, nil
	east.MustImport(bundles...)
	testkit.Says(t, strings.Join(fake.Log, "\n"), move)
}
