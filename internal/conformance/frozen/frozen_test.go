package frozen

import (
	"database/sql"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	_ "github.com/ncruces/go-sqlite3/driver"

	"github.com/synch4go/synch/bundle"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/site"
)

var freeze = flag.Bool("freeze", false, "write the fixtures of the present format, if it has none")

type folder struct {
	*testing.T
	dir string
}

func must[T any](f folder) func(T, error) T {
	return func(value T, err error) T {
		f.Helper()
		if err != nil {
			f.Fatal(err)
		}
		return value
	}
}

func (f folder) path(name string) string { return filepath.Join(f.dir, name) }

func (f folder) site(name string) *site.Site {
	return must[*site.Site](f)(site.Open(f.path(name), nil))
}

func (f folder) database(site string) *sql.DB {
	db := must[*sql.DB](f)(sql.Open("sqlite3", f.path(site+"/data.db")))
	f.Cleanup(func() { _ = db.Close() })
	return db
}

func (f folder) exec(site, script string) { must[sql.Result](f)(f.database(site).Exec(script)) }

// wantEqual compares the receiver's rows with the sender's, through SQLite itself.
func (f folder) wantEqual() {
	f.Helper()
	var dumps [2]string
	for i, site := range []string{"hq", "east"} {
		must[int](f)(0, f.database(site).QueryRow(`SELECT group_concat(concat_ws('|', id, quote(name), quote(amount), quote(paid), quote(rate), hex(scan)), char(10) ORDER BY id)
FROM payment WHERE unit = 'east'`).Scan(&dumps[i]))
	}
	if dumps[0] != dumps[1] {
		f.Fatalf("the rows differ:\n%.300s\n%.300s", dumps[0], dumps[1])
	}
}

func (f folder) export(out string, options site.ExportOptions) report.File {
	options.Out = f.path(out)
	return must[*report.Run](f)(f.site("hq").Export(f.Context(), options)).Files[0]
}

func (f folder) take(at, from, out string) (outcomes []report.Outcome) {
	options := site.ImportOptions{Paths: []string{f.path(from)}, Out: f.path(out)}
	for _, file := range must[*report.Run](f)(f.site(at).Import(f.Context(), options)).Files {
		outcomes = append(outcomes, file.Outcome)
	}
	return outcomes
}

// write leaves two sites that have exchanged two bundles and an audit, and the files, with the receipts not yet taken in.
func (f folder) write() {
	for name, settings := range map[string]string{
		"hq":   "[feeds.main]\nto = ['east']\ntables = ['*']\n[feeds.main.table.payment]\nroute = 'unit'\n[[feeds.main.scripts]]\nname = 'mark'\nwhen = 'after'\nsql = 'CREATE TABLE marked (n int)'\n",
		"east": "[accept.hq]\ntables = ['*']\nscripts = true\n",
	} {
		must[*site.Site](f)(site.Init(f.path(name), name, "sqlite:data.db", nil))
		must[int](f)(0, os.WriteFile(f.path(name+"/synch.toml"), fmt.Appendf(nil, "site = %q\ndatabase = 'sqlite:data.db'\n%s", name, settings), 0o600))
	}
	must[[]site.Trusted](f)(f.site("hq").Trust(false, f.path("east/east.card")))
	must[[]site.Trusted](f)(f.site("east").Trust(false, f.path("hq/hq.card")))
	f.exec("hq", `CREATE TABLE payment (id integer PRIMARY KEY, unit text, name varchar(20), amount decimal(12,2), paid datetime, rate real, scan blob);
WITH RECURSIVE n(i) AS (SELECT 10 UNION ALL SELECT i + 1 FROM n WHERE i < 1500) INSERT INTO payment (id, unit) SELECT i, iif(i % 50, 'west', 'east') FROM n;
INSERT INTO payment VALUES (1, 'east', '上海', 12.5, '2027-01-04 09:00:00', 0.1, zeroblob(66000)), (2, 'east', '', 'odd', 7, NULL, x''), (3, 'east', NULL, NULL, NULL, NULL, NULL)`)
	f.export("stick", site.ExportOptions{Label: "2027-01", Parity: "10%"})
	f.exec("hq", "DELETE FROM payment WHERE id = 3; UPDATE payment SET unit = 'east', name = 'moved' WHERE id = 11")
	f.export("stick", site.ExportOptions{Audit: true})
	f.take("east", "stick", "receipts")
}

// findLastFrozenFormat returns the latest format that must have fixtures. The present one gets them at its release.
func findLastFrozenFormat() int {
	_, err := os.Stat(filepath.Join("testdata", report.Number(bundle.Format)))
	if err != nil {
		return bundle.Format - 1
	}
	return bundle.Format
}

func TestEveryFormatStillOpens(t *testing.T) {
	latest := filepath.Join("testdata", report.Number(bundle.Format))
	if _, err := os.Stat(latest); err != nil && *freeze {
		folder{t, latest}.write()
	}
	for version := 1; version <= findLastFrozenFormat(); version++ {
		thaw := func() folder {
			f := folder{t, t.TempDir()}
			must[int](f)(0, os.CopyFS(f.dir, os.DirFS(filepath.Join("testdata", report.Number(version)))))
			return f
		}
		want := func(got []report.Outcome, outcomes ...report.Outcome) {
			t.Helper()
			if !slices.Equal(got, outcomes) {
				t.Fatalf("format %d: got %q, want %q", version, got, outcomes)
			}
		}
		// The bundles fill an empty database.
		f := thaw()
		must[int](f)(0, os.Remove(f.path("east/data.db")))
		want(f.take("east", "stick", "new"), report.Applied, report.Applied, report.Matches)
		f.wantEqual()
		f.exec("east", "DELETE FROM marked")

		// The ledger knows them, the receipts are taken in, and the state finds just what changes.
		f = thaw()
		if outcomes := f.take("east", "stick", "new"); slices.Contains(outcomes, report.Applied) {
			t.Fatalf("format %d: the ledger has forgotten its bundles", version)
		}
		want(f.take("hq", "receipts", "new"), report.Noted, report.Noted, report.Noted)
		f.exec("hq", "DELETE FROM payment WHERE id = 2; UPDATE payment SET rate = 2 WHERE id = 11")
		if file := f.export("next", site.ExportOptions{}); file.Number != 3 || file.Base != 2 || file.Tables[0].Rows != 1 || file.Tables[0].Departed != 1 {
			t.Fatalf("format %d: got %+v", version, file)
		}
		want(f.take("east", "next", "new"), report.Applied)
		f.wantEqual()
		if runs := must[[]*report.Run](f)(f.site("hq").History(t.Context(), report.Search{Words: "2027-01 payment export"})); len(runs) == 0 || runs[len(runs)-1].Files[0].Number != 1 {
			t.Fatalf("format %d: the history has lost its first run", version)
		}
	}
}
