package server

import (
	"bytes"
	"mime/multipart"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/internal/testkit"
	"github.com/synch4go/synch/internal/testsite"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/site"
)

// form has what a browser would send for a form of a page.
type form struct {
	url.Values
	client *client
	action string
}

func getAttribute(node *html.Node, name string) (value string, exists bool) {
	index := slices.IndexFunc(node.Attr, func(a html.Attribute) bool { return a.Key == name })
	if index < 0 {
		return "", false
	}
	return node.Attr[index].Val, true
}

func readFormValues(formNode *html.Node) url.Values {
	values := url.Values{}
	for node := range formNode.Descendants() {
		name, _ := getAttribute(node, "name")
		value, _ := getAttribute(node, "value")
		inputType, _ := getAttribute(node, "type")
		_, checked := getAttribute(node, "checked")
		_, selected := getAttribute(node, "selected")
		switch {
		case node.Type != html.ElementNode:
		case node.Data == "input" && (inputType != "checkbox" || checked):
			values.Add(name, value)
		case node.Data == "textarea" && node.FirstChild == nil:
			values.Set(name, "")
		case node.Data == "textarea":
			values.Set(name, strings.ReplaceAll(node.FirstChild.Data, "\n", "\r\n"))
		case node.Data == "option":
			name, _ = getAttribute(node.Parent, "name")
			if selected || !values.Has(name) {
				values.Set(name, value)
			}
		}
	}
	return values
}

// findForm returns the first form of a page whose markup contains marker.
func (c *client) findForm(page answer, marker string) form {
	c.t.Helper()
	root, err := html.Parse(strings.NewReader(page.is(http.StatusOK).text))
	noError(c.t, err)
	for node := range root.Descendants() {
		if node.Type != html.ElementNode || node.Data != "form" {
			continue
		}
		var markup strings.Builder
		noError(c.t, html.Render(&markup, node))
		if strings.Contains(markup.String(), marker) {
			action, exists := getAttribute(node, "action")
			if !exists {
				_, action, _ = strings.Cut(page.what, " ")
			}
			return form{readFormValues(node), c, action}
		}
	}
	c.t.Fatalf("%s has no form with %s: %s", page.what, marker, page.text)
	return form{}
}

func (c *client) openForm(path, marker string) form {
	c.t.Helper()
	return c.findForm(c.get(path), marker)
}

// submit sends the form, with edits as pairs of name and value.
func (f form) submit(edits ...string) answer {
	for pair := range slices.Chunk(edits, 2) {
		f.Set(pair[0], pair[1])
	}
	return f.client.send(http.MethodPost, f.action, f.Encode(), "Content-Type", "application/x-www-form-urlencoded")
}

// save submits the form, saves the proposal, and returns the settings that result.
func (f form) save(edits ...string) *site.Config {
	f.client.t.Helper()
	f.client.findForm(f.submit(edits...), `id="save"`).submit().is(http.StatusSeeOther)
	reloaded, err := f.client.Reload()
	noError(f.client.t, err)
	return reloaded.Config
}

func (f form) requireNoChange() {
	f.client.t.Helper()
	testkit.Says(f.client.t, f.submit().is(http.StatusOK).text, "Nothing would change.")
}

// serveWithPeer returns an administrator of hq, which has the tables a and b and trusts east.
func serveWithPeer(t *testing.T, settings string) (administrator *client, east *testsite.Site) {
	t.Parallel()
	db := testdb.SQLite.New(t)
	db.Exec("CREATE TABLE a (id INTEGER PRIMARY KEY)", "CREATE TABLE b (id INTEGER PRIMARY KEY)")
	hq, east := testsite.Pair(t, db.URL, testdb.SQLite.New(t).URL)
	hq.Configure(settings)
	return serveSite(t, hq, Options{}).founder(), east
}

func TestStaleFeedFormsAreConflicts(t *testing.T) {
	c, _ := serveWithPeer(t, "[feeds.main]\nto = ['east']\ntables = ['a']\nskip = []\n"+
		"[[feeds.main.scripts]]\nname = 's'\nwhen = 'after'\nsql = '''\nSELECT\n1\n'''")
	const page, tablesForm = "/feeds/main", `id="tables"`
	var staleForms []form
	for _, marker := range []string{tablesForm, `name="skip"`, `name="index"`} {
		staleForms = append(staleForms, c.openForm(page, marker))
		c.openForm(page, marker).requireNoChange()
	}
	c.openForm(page, tablesForm).save("where:a", "id > 1")
	for _, stale := range staleForms {
		stale.submit("send:b", "on").is(http.StatusConflict)
		stale.submit("remove", "").is(http.StatusConflict)
	}
	feed := c.openForm(page, tablesForm).save("send:b", "on").Feeds["main"]
	testkit.Equal(t, "tables", formatList(feed.Tables), "a, b")
	testkit.Equal(t, "filter", feed.Table["a"].Where, "id > 1")
}

func TestFeedFormKeepsRouteOfMissingColumn(t *testing.T) {
	c, _ := serveWithPeer(t, "[feeds.main]\nto = ['east']\ntables = ['a']\n[feeds.main.table.a]\nroute = 'region'\ntimestamp = 'changed'")
	c.openForm("/feeds/main", `id="tables"`).requireNoChange()
}

const peerPage, peerForm = "/peers/site/east", `name="owns"`

func TestPeerFormKeepsEmptyLists(t *testing.T) {
	c, _ := serveWithPeer(t, "[peers.east]\ncodes = []\nowns = []\n[accept.east]\ntables = []")
	stale := c.openForm(peerPage, peerForm)
	stale.requireNoChange()
	peer := c.openForm(peerPage, peerForm).save("codes", "31*").Peers["east"]
	if peer.Owns == nil || len(peer.Owns) > 0 || formatList(peer.Codes) != "31*" {
		t.Errorf("got %#v, expected codes 31* and an empty owns", peer)
	}
	stale.submit().is(http.StatusConflict)
	peer = c.openForm(peerPage, peerForm).save("codes", "[]", "owns", "").Peers["east"]
	if peer.Owns != nil || peer.Codes == nil || len(peer.Codes) > 0 {
		t.Errorf("got %#v, expected empty codes and no owns", peer)
	}
}

func TestGroupMemberKeepsRulesInForce(t *testing.T) {
	c, _ := serveWithPeer(t, `[groups]
provinces = ['east']
[accept.provinces]
tables = ['a']
site_column = 'region'
schema = 'fixed'
deletes = false
after_merge = 'SELECT 1'
[accept.provinces.table.a]
site_column = ''
keep = ['note']
constant = { day = 2027-01-08, n = 1 }
mask.phone = {}`)
	shown := c.openForm(peerPage, peerForm)
	if !shown.Has("accept") || shown.Has("extend") || shown.Has("deletes") || shown.Get("site_column") != "region" {
		t.Errorf("the form has %v, expected the group's rules", shown.Values)
	}
	shown.requireNoChange()
	config := shown.save("tables", "a, b")
	expected := *config.Accept["provinces"]
	testkit.Equal(t, "the group's tables", formatList(expected.Tables), "a")
	expected.Tables = []string{"a", "b"}
	if !reflect.DeepEqual(config.Accept["east"], &expected) {
		t.Errorf("got %+v, expected %+v", config.Accept["east"], expected)
	}
	unticked := c.openForm(peerPage, peerForm)
	unticked.Del("accept")
	accept, err := unticked.save().AcceptFrom("east")
	noError(t, err)
	testkit.Equal(t, "accepted tables", len(accept.Tables), 0)
}

func TestStaleAccountFormRestoresNothing(t *testing.T) {
	t.Parallel()
	root := serveAlone(t, Options{}).founder()
	root.post("/account/users", "name", "clerk", "role", "admin", "password", goodPassword, "add", "").is(http.StatusSeeOther)
	openClerkForm := func() form { return root.openForm("/account", `value="clerk"`) }
	getRole := func() role {
		all, err := accountsOf(root.Dir).read()
		noError(t, err)
		return all.Users["clerk"].Role
	}
	stale := openClerkForm()
	openClerkForm().submit("role", "viewer").is(http.StatusSeeOther)
	stale.submit("password", "another long password").is(http.StatusSeeOther)
	stale.submit("role", "operator").is(http.StatusConflict)
	testkit.Equal(t, "role", getRole(), viewer)
	openClerkForm().submit("remove", "").is(http.StatusSeeOther)
	stale.submit("role", "admin").is(http.StatusConflict)
	testkit.Equal(t, "role after removal", getRole(), anyone)
}

func (c *client) uploadCard(text []byte) answer {
	var body bytes.Buffer
	writer := multipart.NewWriter(&body)
	noError(c.t, writer.WriteField("csrf", c.csrf))
	part, err := writer.CreateFormFile("card", "east.card")
	noError(c.t, err)
	_, err = part.Write(text)
	noError(c.t, err)
	noError(c.t, writer.Close())
	return c.send(http.MethodPost, "/peers/cards", body.String(), "Content-Type", writer.FormDataContentType())
}

func TestStolenCardIsNotTrustedAgain(t *testing.T) {
	c, east := serveWithPeer(t, "")
	const trustButton = `id="trust"`
	requireTrusted := func(expected []byte) {
		t.Helper()
		actual, err := os.ReadFile(filepath.Join(c.Dir, "peers", "east.card"))
		noError(t, err)
		testkit.Equal(t, "trusted card", string(actual), string(expected))
	}
	stolen, unrelated := east.Card.Text(), testsite.New(t, "east", "sqlite:unused.db").Card.Text()
	staleForm, staleReplacement := c.findForm(c.uploadCard(stolen), trustButton), c.findForm(c.uploadCard(unrelated), trustButton)
	rotated, err := east.Rotate(true)
	noError(t, err)
	c.findForm(c.uploadCard(rotated.Text()), trustButton).submit().is(http.StatusSeeOther)

	testkit.Says(t, c.uploadCard(stolen).is(http.StatusForbidden).text, "has been replaced")
	staleForm.submit("replace", rotated.Fingerprint()).is(http.StatusForbidden)
	testkit.Says(t, staleReplacement.submit().is(http.StatusConflict).text, report.New(report.TrustChanged, "peer", "east").Message())
	requireTrusted(rotated.Text())
	c.findForm(c.uploadCard(unrelated), trustButton).submit().is(http.StatusSeeOther)
	requireTrusted(unrelated)
}
