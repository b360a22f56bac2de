package site

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/synch4go/synch/internal/media"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/rules"
)

func TestNamesSuitEveryFileSystem(t *testing.T) {
	for name, refused := range map[string]bool{"con": true, "Aux": true, "NUL": true, "com1": true, "LPT²": true, "console": false, "com10": false, "aux-1": false} {
		if _, err := Init(t.TempDir(), name, "sqlite:data.db", nil); report.Is(err, report.BadName) != refused {
			t.Errorf("a site called %s: %v", name, err)
		}
	}
	for second, refused := range map[string]bool{"Budget": true, "prn": true, "budgets": false} {
		feed := &rules.Feed{To: []string{"east"}}
		config := Config{Site: "hq", Database: "sqlite:data.db", Feeds: map[string]*rules.Feed{"budget": feed, second: feed}}
		if err := config.validate().Err(); report.Is(err, report.BadSetting) != refused {
			t.Errorf("the feeds budget and %s: %v", second, err)
		}
	}
}

func TestGatherFromAWellTravelledStick(t *testing.T) {
	stick := t.TempDir()
	put := func(name string) error {
		path := filepath.Join(stick, name)
		return errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, nil, 0o644))
	}
	for _, name := range []string{"a.zip.age", "._a.zip.age", ".DS_Store", ".Trashes/b.zip.age", "$RECYCLE.BIN/c.zip.age", "System Volume Information/d"} {
		if err := put(name); err != nil {
			t.Fatal(err)
		}
	}
	want := []string{"a.zip.age"}
	expect := func(path string) {
		t.Helper()
		files, err := gather([]string{path})
		var got []string
		for _, f := range files {
			got = append(got, f.Name)
		}
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("%s has %q, %v; want %q", path, got, err, want)
		}
	}
	expect(stick)
	expect(filepath.Join(stick, "*.age"))
	// Not every system allows a link, or a name in GBK.
	if link := filepath.Join(t.TempDir(), "link"); os.Symlink(stick, link) == nil && media.Exists(link) {
		expect(link)
	}
	if err := put("\xd4\xa4\xcb\xe3/e.zip.age"); err == nil {
		want = append(want, "e.zip.age")
		expect(stick)
	}
}
