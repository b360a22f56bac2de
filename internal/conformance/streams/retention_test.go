package streams

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/synch4go/synch/internal/state"
	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/internal/testkit"
	"github.com/synch4go/synch/internal/testsite"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/site"
)

// age makes a file so many days old. It makes the file if there is none.
func age(t *testing.T, path string, days int) string {
	t.Helper()
	testkit.Must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	file, err := os.OpenFile(path, os.O_CREATE, 0o600)
	testkit.Must(t, err)
	testkit.Must(t, file.Close())
	testkit.Must(t, os.Chtimes(path, time.Time{}, time.Now().AddDate(0, 0, -days)))
	return path
}

func present(t *testing.T, want bool, paths ...string) {
	t.Helper()
	for _, path := range paths {
		_, err := os.Lstat(path)
		testkit.Equal(t, path+" is there", err == nil, want)
	}
}

func TestRetentionOfFiles(t *testing.T) {
	t.Parallel()
	l := newLink(t, testdb.SQLite, testdb.SQLite)
	var bundles, receipts []string
	for i, days := range []int{50, 10, 50} {
		l.exec(bump)
		bundles = append(bundles, age(t, l.hq.MustExport(site.ExportOptions{PerPeer: i == 0})[0], days))
		receipts = append(receipts, age(t, l.east.MustImport(bundles[i])[0].Receipt, 100-i))
	}
	inHQ := func(name string, days int) string { return age(t, filepath.Join(l.hq.Dir, name), days) }
	gone := []string{bundles[0], age(t, bundles[0]+".sha256", 50), age(t, bundles[0]+".002-of-003", 50),
		age(t, bundles[0]+".parity.001-of-002", 50), inHQ("rejects/items.20200101-120000.jsonl", 60)}
	kept := []string{bundles[1], inHQ("rejects/items.20200102-120000.jsonl", 59), inHQ("rejects/notes.jsonl", 99), inHQ("outbox/notes.txt", 99),
		age(t, bundles[0]+".bak", 99), inHQ("outbox/west.main.east.000001.zip.age", 99), inHQ("outbox/hq.main.hq.000001.zip.age", 99),
		inHQ("outbox/archive/hq.main.east.000001.zip.age", 99), inHQ("outbox/hq.main.east.000001.receipt.age", 99)}
	outside := age(t, filepath.Join(t.TempDir(), "hq.main.west.000001.zip.age"), 99)
	if link := filepath.Join(l.hq.Dir, "outbox", "hq.main.east.000001-2.zip.age"); os.Symlink(outside, link) == nil {
		testkit.Must(t, os.Symlink(filepath.Dir(outside), filepath.Join(l.hq.Dir, "outbox", "west")))
		kept = append(kept, link, outside)
	}

	l.hq.MustImport(receipts[1])
	present(t, true, gone...)
	l.hq.Configure(testsite.Feed + "[retention]\nbundles = '30d'\nreceipts = '30d'\nrejects = '30d'")
	l.hq.MustExport(site.ExportOptions{DryRun: true})
	present(t, true, gone...)
	l.quiet()
	present(t, false, gone...)
	present(t, true, append(kept, bundles[2])...)
	l.hq.Configure(testsite.Feed + "[retention]\nunconfirmed = '30d'")
	l.quiet()
	present(t, false, bundles[2])
	present(t, true, kept...)

	l.east.Configure(testsite.Accept + "[retention]\nreceipts = '30d'")
	l.east.MustImport(t.TempDir())
	present(t, false, receipts[:2]...)
	present(t, true, receipts[2])

	testkit.Must(t, os.WriteFile(filepath.Join(l.east.Dir, "synch.toml"), []byte("site = 'east'\ndatabase = 'sqlite:x'\n[retention]\nhistory = '0s'"), 0o600))
	_, err := site.Open(l.east.Dir, nil)
	testsite.WantFault(t, err, report.Usage, report.BadSetting, "retention.history")
}

func TestRetentionOfHistory(t *testing.T) {
	t.Parallel()
	l := newLink(t, testdb.SQLite, testdb.SQLite)
	store, err := state.Open(t.Context(), l.hq.stateDir())
	testkit.Must(t, err)
	defer store.Close() //nolint:errcheck
	for _, days := range []int{400, 10} {
		testkit.Must(t, store.Record(t.Context(), &report.Run{Command: "load", Started: time.Now().AddDate(0, 0, -days)}))
	}
	for _, setting := range []string{"", "history = '365d'"} {
		l.hq.Configure(testsite.Feed + "[retention]\n" + setting)
		l.change(bump)
		runs, err := store.History(t.Context(), report.Search{})
		testkit.Must(t, err)
		testkit.Equal(t, "runs", len(runs), 3)
		testkit.Equal(t, "the oldest is there", time.Since(runs[2].Started) > 365*24*time.Hour, setting == "")
	}
	totals, err := store.Totals(t.Context())
	testkit.Must(t, err)
	testkit.Equal(t, "the first day of the totals", totals[0].Day, time.Now().AddDate(0, 0, -400).Format(time.DateOnly))
}
