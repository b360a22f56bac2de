package server

import (
	"net/http"
	"regexp"
	"testing"

	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/internal/testkit"
	"github.com/synch4go/synch/internal/testsite"
	"github.com/synch4go/synch/site"
)

func TestPreviewPageShowsDeletesOfLaterBundles(t *testing.T) {
	t.Parallel()
	testdb.Each(t, func(t *testing.T, e *testdb.Engine) {
		source, target := testdb.SQLite.New(t), e.New(t)
		source.Exec(createItem)
		hq, east := testsite.Pair(t, source.URL, target.URL)
		testsite.Send(hq, east)
		insertItems(source, 1, 90)
		paths := hq.MustExport(site.ExportOptions{})
		for _, change := range []string{"DELETE FROM item WHERE id > 53", "ALTER TABLE item ADD n INTEGER; DELETE FROM item WHERE id > 2"} {
			source.Exec(change)
			paths = append(paths, hq.MustExport(site.ExportOptions{})...)
		}
		c := serveSite(t, east, Options{}).founder()
		preview := c.previewImport(paths...).requireSuccess()
		page := c.get(preview.path).is(http.StatusOK).text
		testkit.Says(t, page, `data-label="Deleted">37<`)
		if !regexp.MustCompile(`data-label="Deleted">51<|Not compared. Rows: 2, deletes: 51`).MatchString(page) {
			t.Fatalf("the page does not show the 51 deletes of the last bundle:\n%s", page)
		}
		preview.confirm().requireSuccess()
		target.Want("item", "1|NULL", "2|NULL")
	})
}
