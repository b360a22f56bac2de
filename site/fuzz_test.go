package site

import (
	"testing"

	"github.com/synch4go/synch/report"
)

func FuzzConfig(f *testing.F) {
	const start = "site = 'hq'\ndatabase = 'sqlite:a.db'\n"
	f.Add(start + "[groups]\nall = ['e*']\n[peers.east]\ncodes = ['31*']\n[feeds.main]\nto = ['all']\ntables = ['*']\n[feeds.main.table.item]\nwhere = 'id > 1'\n")
	f.Add(start + "[accept.east]\ntables = ['*']\n[accept.east.table.item]\nround = ['a']\n[sources.a]\npath = 'a.csv'\ninto = 'item'\n")
	f.Fuzz(func(t *testing.T, text string) {
		config, err := parseConfig("synch.toml", text)
		if err == nil {
			err = config.validate().Err()
		}
		if err != nil && report.ClassOf(err) != report.Usage {
			t.Error(err)
		}
	})
}
