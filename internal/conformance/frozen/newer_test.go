package frozen

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/synch4go/synch/bundle"
	"github.com/synch4go/synch/internal/testforge"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/site"
)

func TestNewerFormatsAskForAnUpgrade(t *testing.T) {
	f := folder{t, t.TempDir()}
	must[int](f)(0, os.CopyFS(f.dir, os.DirFS(filepath.Join("testdata", report.Number(findLastFrozenFormat())))))
	read := func(name string) []byte { return must[[]byte](f)(os.ReadFile(f.path(name))) }
	refuses := func(at, path string, code report.Code) {
		t.Helper()
		_, err := f.site(at).Import(t.Context(), site.ImportOptions{Paths: []string{f.path(path)}})
		if !report.Is(err, code) || report.FaultsOf(err)[0].Remedy() != "Upgrade Synch." {
			t.Errorf("%s: got %v, want %s", path, err, code)
		}
	}

	for _, file := range []struct{ path, from, to string }{
		{"stick/hq.main.east.000002.zip.age", "hq", "east"}, {"receipts/hq.main.east.000002.receipt.age", "east", "hq"},
	} {
		forged := testforge.Open(t, read(file.path), read(file.from+"/keys/identity.txt"), read(file.from+"/keys/signing.key"))
		// Nothing else of a later manifest need make sense to this version.
		forged.Text = fmt.Appendf(nil, `{"tables": 7, "format": %d}`, bundle.Format+1)
		must[int](f)(0, os.WriteFile(f.path(filepath.Base(file.path)), forged.Seal(t, f.site(file.to).Card), 0o600))
		refuses(file.to, filepath.Base(file.path), report.NewerFormat)
	}

	f.exec("east", "INSERT INTO synch_ledger VALUES ('format', 'format', '', '', 0, 1000, '', '2030-01-01 00:00:00', NULL)")
	refuses("east", "stick", report.NewerLedger)

	state := must[*sql.DB](f)(sql.Open("sqlite3", f.path("hq/state/state.db")))
	must[sql.Result](f)(state.Exec("PRAGMA user_version = 1000"))
	must[int](f)(0, state.Close())
	refuses("hq", "receipts", report.NewerState)
}
