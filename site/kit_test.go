package site_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/synch4go/synch/internal/testkit"
	"github.com/synch4go/synch/internal/testsite"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/site"
)

func TestKitProposesOnlyAllowlistedSettings(t *testing.T) {
	hq := testsite.New(t, "hq", "sqlite:unused.db")
	hq.Configure(testsite.Feed + "[accept.east]\ntables = ['*.*']")
	directory, err := hq.WriteKit("east", "")
	testkit.Must(t, err)
	_, err = site.ReadKit(directory, "east")
	testkit.Must(t, err)
	readKit := func(settings string) error {
		testkit.Must(t, os.WriteFile(filepath.Join(directory, "proposed.toml"), []byte(settings), 0o600))
		_, err := site.ReadKit(directory, "east")
		return err
	}
	const feed, accept = "[feeds.up]\nto = ['hq']\ntables = ['report_*']\n", "[accept.hq]\ntables = ['*']\n"
	for settings, expected := range map[string]string{
		"database = 'sqlite:other.db'":                           "database",
		"extra_recipients = []":                                  "extra_recipients",
		"[sources.s]\nkind = 'file'\npath = 'a.csv'\ninto = 't'": "sources",
		"[cluster]\ndatabase = '${SECRET}'":                      "cluster",
		"[retention]\nhistory = '1d'":                            "retention",
		"[groups]\nhq = ['*']":                                   "groups",
		"[peers.west]\nowns = ['*']":                             "peers.west",
		"[accept.west]\ntables = ['*']":                          "accept.west",
		accept + "scripts = true":                                "accept.hq.scripts",
		accept + "after_merge = 'SELECT 1'":                      "accept.hq.after_merge",
		accept + "table = { t = { before_merge = 'SELECT 1' } }": "accept.hq.table.t.before_merge",
		accept + "table.t.replace = true":                        "accept.hq.table.t.replace",
		feed + "tables_from = 'list'":                            "feeds.up.tables_from",
		feed + "schedule = '@hourly'":                            "feeds.up.schedule",
		feed + "table.t.where = 'id > 1'":                        "feeds.up.table.t.where",
		feed + "[[feeds.up.scripts]]\nfile = 'synch.toml'":       "feeds.up.scripts",
		"[feeds.up]\nto = ['hq', 'west']":                        `"west" in feeds.up.to`,
		"[feeds.up]\nto = ['hq']\ntables = ['*']":                `"*" in feeds.up.tables`,
		"[feeds.up]\nto = ['hq']\ntables = ['main.[a-z]*']":      "feeds.up.tables",
	} {
		testsite.WantFault(t, readKit(settings), report.Usage, report.KitSetting, expected)
	}
	testkit.Must(t, readKit(accept+"schema = 'fixed'\n"+feed+"table.t.omit = ['note']"))
}
