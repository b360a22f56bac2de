package file_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/internal/testkit"
	"github.com/synch4go/synch/internal/testsite"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/site"
)

func TestKeyRepeatedAcrossBatchesFailsTheLoad(t *testing.T) {
	t.Parallel()
	const section = "[sources.staff]\nkind = 'file'\npath = 'staff.csv'\ninto = 'staff'\n"
	db := testdb.SQLite.New(t)
	db.Exec("CREATE TABLE staff (id text PRIMARY KEY, name text)")
	s := testsite.New(t, "hq", db.URL)
	testkit.Must(t, os.WriteFile(filepath.Join(s.Dir, "staff.csv"), []byte("id,name\na,Ann\nb,Bo\na,Al\n"), 0o600))
	options := site.LoadOptions{Source: "staff"}
	s.Configure(section + "batch = 2")
	_, err := s.Load(t.Context(), options)
	testsite.WantFault(t, err, report.Refused, report.RepeatedAcrossBatches, "staff")

	s.Configure(section)
	options.DryRun = true
	_, err = s.Load(t.Context(), options)
	testsite.WantFault(t, err, report.Refused, report.RecordRepeated, "line 4")
}
