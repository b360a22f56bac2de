package browser

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/internal/testkit"
	"github.com/synch4go/synch/internal/testsite"
	"github.com/synch4go/synch/report"
)

const (
	htmlTable = "<img src=x onerror=alert(1)>"
	htmlValue = "<script>alert(2)</script>"
	comment   = "# Written by hand: 请勿删除"
)

func TestTwoSitesFromFirstStartToReceipt(t *testing.T) {
	browser := chromium(t)
	for _, tag := range []string{"en", "zh"} {
		t.Run(tag, func(t *testing.T) {
			source, target := testdb.SQLite.New(t), testdb.SQLite.New(t)
			source.Exec(`CREATE TABLE payment (id INTEGER PRIMARY KEY, payee TEXT, changed DATETIME)`,
				`INSERT INTO payment (id, payee) VALUES (1, 'left out'), (2, '财政局'), (3, '`+htmlValue+`')`,
				`CREATE TABLE "`+htmlTable+`" (id INTEGER PRIMARY KEY)`, `INSERT INTO "`+htmlTable+`" VALUES (7)`, `CREATE TABLE draft (note TEXT)`)
			c := newClerk(browser, t, tag)
			hq, east := c.setUp("hq", source), c.setUp("east", target)
			hqCard, eastCard := c.takeCard(hq), c.takeCard(east)
			c.trust(east, hq, hqCard)
			c.click("[name=accept]")
			c.picture("peer")
			c.save("#review", "[accept.hq]")
			c.trust(hq, east, eastCard)
			c.makeFeed()
			bundle := c.export()

			c.upload(east, bundle)
			c.picture("import-refused")
			c.sees(".notice.bad", "welcome")
			if shown := c.text("main"); strings.Contains(shown, "--") {
				t.Errorf("the page names a flag:\n%s", shown)
			}
			c.press("[name=consent][value=scripts]")
			c.picture("import-preview")
			c.sees(".file", hq.Card.Fingerprint(), htmlTable, htmlValue, "CREATE TABLE")
			if tables := target.Tables(); len(tables) > 0 {
				t.Fatalf("the preview made %v", tables)
			}
			c.press("#confirm")
			c.picture("import-done")
			c.sees(".file .badge", string(report.Applied))
			for query, want := range map[string]string{"SELECT group_concat(id || payee) FROM payment": "2财政局,3" + htmlValue,
				`SELECT group_concat(id) FROM "` + htmlTable + `"`: "7", "SELECT word FROM greeting": htmlValue} {
				if got := target.Values(query); len(got) != 1 || got[0][0] != want {
					t.Errorf("%s gives %q, want %q", query, got, want)
				}
			}
			if tables := target.Tables(); len(tables) != 3 {
				t.Errorf("the target has the tables %q", tables)
			}
			receipt := c.download()

			c.open(hq.address)
			c.sees("tbody .badge", "Sent, no receipt")
			c.upload(hq, receipt)
			c.picture("receipt-preview")
			c.press("#confirm")
			c.picture("receipt-done")
			c.open(hq.address)
			c.picture("overview")
			c.sees("tbody .badge", "Up to date")
			for _, site := range []*console{hq, east} {
				if text, err := os.ReadFile(filepath.Join(site.Dir, "synch.toml")); err != nil || !strings.Contains(string(text), comment) {
					t.Errorf("synch.toml lost its comment (%v):\n%s", err, text)
				}
			}
			c.stumble(east, bundle)
		})
	}
}

// tour pictures the pages that need no step to reach.
func (c *clerk) tour(at *console, state string) {
	if os.Getenv("SYNCH_SCREENSHOTS") != "" {
		for _, page := range []string{"", "export", "import", "feeds", "peers", "history", "account"} {
			c.open(at.address + page)
			c.picture(state + "-" + page)
		}
	}
}

func (c *clerk) setUp(name string, db *testdb.DB) *console {
	site := testsite.New(c.t, name, db.URL)
	site.Configure(comment)
	at := serve(c.t, site)
	c.open(at.setupLink + "&lang=" + c.tag)
	c.picture("setup")
	c.fill("[name=name]", "clerk", "[name=password]", password, "[name=again]", password)
	c.press("main button")
	c.sees("main", "Set this site up")
	if chinese := strings.Contains(c.text("nav"), "导出"); chinese != (c.language == report.Chinese) {
		c.t.Errorf("the menu is in the other language: %s", c.text("nav"))
	}
	if name == "hq" {
		c.tour(at, "empty")
	}
	return at
}

func (c *clerk) takeCard(of *console) string {
	c.open(of.address + "peers")
	return c.download()
}

func (c *clerk) trust(at, peer *console, card string) {
	c.open(at.address + "peers")
	c.choose(card)
	c.press("#add")
	c.picture("card")
	c.sees(".fingerprint", peer.Card.Fingerprint())
	c.press("#trust")
}

// save reviews a change of synch.toml, and saves it.
func (c *clerk) save(button string, shown ...string) {
	c.t.Helper()
	c.press(button)
	c.sees("main", shown...)
	c.press("#save")
	c.sees(".notice.good", "Saved.")
}

func (c *clerk) makeFeed() {
	c.press("nav [href='/feeds']")
	c.fill("#new [name=name]", "budget")
	c.click("#new [value=east]")
	c.save("#new button", "[feeds.budget]")
	c.click("[name='send:payment']")
	c.click("[name^='send:'][name*='<img']")
	c.fill("[name='where:payment']", "no_such_column > 1")
	c.press("#tables .primary")
	c.picture("feed-refused")
	c.sees(".notice.bad", "no_such_column")
	c.press("[data-back]")
	c.fill("[name='where:payment']", "id > 1") // the ticks must have lasted
	c.press("#tables .primary")
	c.picture("feed-review")
	c.sees("tbody", htmlTable, "id > 1")
	c.press("#save")
	c.click("details:last-of-type summary")
	c.fill("details [name=name]", "welcome", "[name=sql]", "CREATE TABLE greeting (word TEXT);\nINSERT INTO greeting VALUES ('"+htmlValue+"');")
	c.picture("feed")
	c.save("details button", htmlValue)
}

func (c *clerk) export() string {
	c.press("nav [href='/export']")
	c.picture("export")
	c.press("#preview")
	c.picture("export-preview")
	c.sees(".file", htmlTable, "payment")
	c.press("#confirm")
	c.picture("export-done")
	return c.download()
}

func (c *clerk) upload(at *console, path string) {
	c.open(at.address + "import")
	c.turn(func() { c.choose(path) })
}

// stumble tries a file that was cut short, and a wrong password.
func (c *clerk) stumble(at *console, bundle string) {
	testkit.Must(c.t, os.Truncate(bundle, 900))
	c.upload(at, bundle)
	c.picture("import-damaged")
	c.sees(".file .badge", string(report.Rejected))
	c.tour(at, "full")
	c.open(at.address + "history/999")
	c.picture("problem")
	c.sees("main", "There is nothing at this address.")
	c.press("header button")
	c.fill("[name=name]", "clerk", "[name=password]", "a wrong one")
	c.press("main button")
	c.picture("login")
	c.sees("main", "The name or the password is wrong.")
}
