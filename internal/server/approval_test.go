package server

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/synch4go/synch/internal/state"
	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/internal/testkit"
	"github.com/synch4go/synch/internal/testsite"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/site"
)

const createItem = "CREATE TABLE item (id INTEGER PRIMARY KEY)"

func insertItems(db *testdb.DB, first, last int) {
	var rows []string
	for id := first; id <= last; id++ {
		rows = append(rows, fmt.Sprintf("(%d)", id))
	}
	db.Exec("INSERT INTO item VALUES " + strings.Join(rows, ", "))
}

// jobResult is a job that was started in the console, and has ended.
type jobResult struct {
	state.Job
	client *client
	path   string
}

func (c *client) waitForJob(redirect answer) jobResult {
	c.t.Helper()
	path := redirect.is(http.StatusSeeOther).header.Get("Location")
	return jobResult{decoded[state.Job](c.get(api + path + "?wait=60")), c, path}
}

func (j jobResult) allow(consent string) jobResult {
	j.client.t.Helper()
	return j.client.waitForJob(j.client.openForm(j.path, `value="`+consent+`"`).submit("consent", consent))
}

func (j jobResult) confirm() jobResult {
	j.client.t.Helper()
	return j.client.waitForJob(j.client.openForm(j.path, `id="confirm"`).submit())
}

func (j jobResult) tryAgain() jobResult {
	j.client.t.Helper()
	return j.client.waitForJob(j.client.openForm(j.path, `id="again"`).submit())
}

func (j jobResult) requireSuccess() jobResult {
	j.client.t.Helper()
	noError(j.client.t, j.Run.Err())
	return j
}

func (j jobResult) requireFault(code report.Code, words ...string) jobResult {
	j.client.t.Helper()
	testsite.WantFault(j.client.t, j.Run.Err(), report.New(code).Class(), code, words...)
	return j
}

// previewImport uploads files and previews them.
func (c *client) previewImport(paths ...string) jobResult {
	const upload = "u"
	for _, path := range paths {
		content, err := os.ReadFile(path)
		noError(c.t, err)
		c.send(http.MethodPut, api+"/uploads/"+upload+"/"+filepath.Base(path), string(content)).is(http.StatusCreated)
	}
	return c.waitForJob(c.post("/import", "upload", upload, "preview", ""))
}

func TestExportDeletesNoMoreThanShown(t *testing.T) {
	t.Parallel()
	source, target := testdb.SQLite.New(t), testdb.SQLite.New(t)
	source.Exec(createItem)
	insertItems(source, 1, 400)
	hq, east := testsite.Pair(t, source.URL, target.URL)
	testsite.Send(hq, east)
	c := serveSite(t, hq, Options{}).founder()

	// A preview with no changes covers later inserts, but no deletes.
	preview := c.waitForJob(c.post("/export", "feed", "main", "preview", ""))
	source.Exec("DELETE FROM item WHERE id = 1")
	c.waitForJob(c.post(preview.path + "/again")).requireFault(report.MoreDeletes)

	source.Exec("DELETE FROM item WHERE id <= 250")
	preview = c.waitForJob(c.post("/export", "feed", "main")).requireFault(report.MassDelete).allow("mass-delete").requireSuccess()
	source.Exec("DELETE FROM item")
	refused := preview.confirm().requireFault(report.MoreDeletes, "400 rows of item", "showed 250")
	preview = refused.tryAgain().requireSuccess()
	testkit.Equal(t, "the retry is a preview", preview.Request.DryRun, true)
	insertItems(source, 1001, 1001)
	east.MustImport(preview.confirm().requireSuccess().Run.Files[0].Path)
	target.Want("item", "1001")

	source.Exec("DELETE FROM item")
	preview.confirm().requireFault(report.NotPreviewed)
}

func TestImportDeletesNoMoreThanShown(t *testing.T) {
	t.Parallel()
	testdb.Each(t, func(t *testing.T, e *testdb.Engine) {
		source, target := testdb.SQLite.New(t), e.New(t)
		source.Exec(createItem)
		insertItems(source, 1, 200)
		hq, east := testsite.Pair(t, source.URL, target.URL)
		testsite.Send(hq, east)
		source.Exec("DELETE FROM item WHERE id > 1")
		c := serveSite(t, east, Options{}).founder()
		refused := c.previewImport(hq.MustExport(site.ExportOptions{Resync: true, AllowMassDelete: true})...)
		preview := refused.allow("prune").requireFault(report.MassPrune).allow("mass-delete").requireSuccess()
		insertItems(target, 1001, 1050)
		target.Unchanged(func() { refused = preview.confirm().requireFault(report.MoreDeletes, "249 rows", "showed 199") })
		refused.allow("mass-delete").confirm().requireSuccess()
		target.Want("item", "1")
	})
}

func TestLoadDeletesNoMoreThanShown(t *testing.T) {
	t.Parallel()
	db := testdb.SQLite.New(t)
	db.Exec(createItem)
	insertItems(db, 1, 3)
	s := testsite.New(t, "hq", db.URL)
	s.Configure("[sources.items]\nkind = 'file'\npath = 'items.csv'\ninto = 'item'\nreplace = true")
	writeSource := func(text string) { noError(t, os.WriteFile(filepath.Join(s.Dir, "items.csv"), []byte(text), 0o600)) }
	writeSource("id\n1\n2\n")
	c := serveSite(t, s, Options{}).founder()
	preview := c.waitForJob(c.post("/load", "source", "items", "preview", "")).requireSuccess()
	writeSource("id\n1\n")
	refused := preview.confirm().requireFault(report.MoreDeletes)
	db.Want("item", "1", "2", "3")
	refused.tryAgain().confirm().requireSuccess()
	db.Want("item", "1")
}

func TestConsentHoldsOnlyForFilesThatAskedForIt(t *testing.T) {
	t.Parallel()
	source, otherSource, target := testdb.SQLite.New(t), testdb.SQLite.New(t), testdb.SQLite.New(t)
	source.Exec(createItem)
	otherSource.Exec("CREATE TABLE other (id INTEGER PRIMARY KEY)")
	hq, east := testsite.Pair(t, source.URL, target.URL)
	west := testsite.New(t, "west", otherSource.URL)
	testsite.Trust(west, east)
	const script = "[[feeds.main.scripts]]\nname = 's'\nwhen = 'after'\nsql = 'CREATE TABLE %s (id INTEGER)'"
	hq.Configure(testsite.Feed + fmt.Sprintf(script, "from_hq"))
	west.Configure(testsite.Feed + fmt.Sprintf(script, "from_west"))
	c := serveSite(t, east, Options{}).founder()
	paths := slices.Concat(hq.MustExport(site.ExportOptions{}), west.MustExport(site.ExportOptions{}))

	// West's bundle is refused for another reason, which has gone by the time of the confirmation.
	preview := c.previewImport(paths...).allow("scripts").requireFault(report.NoAcceptRules)
	c.openForm("/peers/site/west", peerForm).save("accept", "on")
	refused := preview.confirm().requireFault(report.ScriptNotAllowed, "west")
	testkit.Equal(t, "tables", formatList(target.Tables()), "from_hq, item")
	refused.allow("scripts").confirm().requireSuccess()
	target.Want("from_west")
}

func TestRefusedFileIsNotAppliedByConfirmation(t *testing.T) {
	t.Parallel()
	source, target := testdb.SQLite.New(t), testdb.SQLite.New(t)
	source.Exec(createItem, "INSERT INTO item VALUES (1)")
	hq, east := testsite.Pair(t, source.URL, target.URL)
	east.Configure("")
	c := serveSite(t, east, Options{}).founder()
	preview := c.previewImport(hq.MustExport(site.ExportOptions{})...).requireFault(report.NoAcceptRules)
	if preview.confirm().requireFault(report.NoAcceptRules).Run.Files[0].Receipt == "" {
		t.Error("the refusal has no receipt")
	}
	c.openForm("/peers/site/hq", peerForm).save("accept", "on")
	refused := preview.confirm().requireFault(report.NotPreviewed)
	testkit.Equal(t, "table count", len(target.Tables()), 0)
	refused.tryAgain().confirm().requireSuccess()
	target.Want("item", "1")
}

func TestTakeOverCoversOnlyTablesShown(t *testing.T) {
	t.Parallel()
	source, target := testdb.SQLite.New(t), testdb.SQLite.New(t)
	source.Exec(createItem, "CREATE TABLE other (id INTEGER PRIMARY KEY)")
	hq, east := testsite.Pair(t, source.URL, target.URL)
	const feed = "[feeds.%s]\nto = ['east']\ntables = ['%s']\n"
	hq.Configure(fmt.Sprintf(feed+feed+feed, "first", "item", "second", "other", "both", "*"))
	export := func(feed string) []string { return hq.MustExport(site.ExportOptions{Feeds: []string{feed}}) }
	east.MustImport(export("first")...)
	c := serveSite(t, east, Options{}).founder()
	preview := c.previewImport(export("both")...).requireFault(report.TableOwned, "item").allow("take-over").requireSuccess()
	east.MustImport(export("second")...)
	preview.confirm().requireFault(report.TableOwned, "other").allow("take-over").confirm().requireSuccess()
}

func TestSchemaChangeCoversOnlyStatementsShown(t *testing.T) {
	t.Parallel()
	testdb.Each(t, func(t *testing.T, e *testdb.Engine) {
		source, target := testdb.SQLite.New(t), e.New(t)
		source.Exec("CREATE TABLE item (id INTEGER PRIMARY KEY, a INTEGER NOT NULL, b INTEGER)", "INSERT INTO item VALUES (1, 1, 1)")
		hq, east := testsite.Pair(t, source.URL, target.URL)
		testsite.Send(hq, east)
		source.Exec("ALTER TABLE item DROP COLUMN a", "ALTER TABLE item ADD COLUMN c INTEGER", "INSERT INTO item VALUES (2, 2, 2)")
		target.Exec("ALTER TABLE item ADD COLUMN c BIGINT")
		c := serveSite(t, east, Options{}).founder()
		preview := c.previewImport(hq.MustExport(site.ExportOptions{})...).requireFault(report.NeedsChange).allow("schema").requireSuccess()
		target.Exec("ALTER TABLE item DROP COLUMN c")
		var refused jobResult
		target.Unchanged(func() { refused = preview.confirm().requireFault(report.NotPreviewed, "statement") })
		refused.tryAgain().confirm().requireSuccess()
		target.WantQuery("SELECT count(*) FROM item", "2")
	})
}
