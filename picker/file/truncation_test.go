package file_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/internal/testsite"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/site"
)

func TestMassDeleteGuardCoversTruncatedFiles(t *testing.T) {
	t.Parallel()
	for name, format := range map[string]struct{ header, record string }{
		"item.csv":   {"id,name\n", "%d,a\n"},
		"item.jsonl": {"", `{"id": %d, "name": "a"}` + "\n"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			path := filepath.Join(t.TempDir(), name)
			writeRecords := func(recordCount int) {
				content := []byte(format.header)
				for id := range recordCount {
					content = fmt.Appendf(content, format.record, id)
				}
				if err := os.WriteFile(path, content, 0o600); err != nil {
					t.Fatal(err)
				}
			}
			db := testdb.SQLite.New(t)
			db.Exec("CREATE TABLE item (id int PRIMARY KEY, name text)")
			hq, _ := testsite.Pair(t, db.URL, testdb.SQLite.New(t).URL)
			source := fmt.Sprintf("kind = 'file'\npath = '%s'\ninto = 'item'\nkey = ['id']\n", path)
			hq.Configure("[feeds.items]\nto = ['east']\nsources = ['sent']\n[sources.sent]\n" + source + "[sources.loaded]\nreplace = true\n" + source)
			writeRecords(100)
			hq.MustExport(site.ExportOptions{})
			if _, err := hq.Load(t.Context(), site.LoadOptions{Source: "loaded"}); err != nil {
				t.Fatal(err)
			}

			writeRecords(49)
			_, err := hq.Export(t.Context(), site.ExportOptions{})
			testsite.WantFault(t, err, report.Refused, report.MassDelete, "51 of the 100")
			db.Unchanged(func() {
				_, err := hq.Load(t.Context(), site.LoadOptions{Source: "loaded"})
				testsite.WantFault(t, err, report.Refused, report.MassPrune, "--allow-mass-delete")
			})
		})
	}
}
