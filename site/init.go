package site

import (
	"github.com/synch4go/synch/bundle"
	"github.com/synch4go/synch/internal/backstage"
	"github.com/synch4go/synch/internal/keyring"
	"github.com/synch4go/synch/internal/media"
	"github.com/synch4go/synch/report"
)

const examples = `
# To send tables to a site whose card you trust:
#
# [feeds.budget]
# to = ["east"]
# tables = ["*"]
# skip = ["tmp_*"]
#
# [feeds.budget.table.payment]
# where = "status <> 'draft'"
# omit = ["internal_note"]

# To take tables from a site whose card you trust:
#
# [accept.hq]
# tables = ["*"]
`

// Init makes a site in dir, with new keys unless it finds some there. A relative
// file path in the database's URL starts at the current folder. The kit may be nil.
func Init(dir, name, database string, kit *Kit) (*Site, error) {
	if !bundle.ValidName(name) {
		return nil, report.New(report.BadName, "value", name)
	}
	s := &Site{Dir: dir}
	if media.Exists(s.path(backstage.ConfigFile)) {
		return nil, report.New(report.SiteExists, "path", dir)
	}
	database, err := anchor(database, dir)
	if err != nil {
		return nil, err
	}
	if err := keyring.Create(dir); err != nil {
		return nil, err
	}
	config := "site = " + tomlValue(name) + "\ndatabase = " + tomlValue(database) + "\n"
	settings := examples
	if kit != nil {
		if settings, err = "\n"+kit.Settings, s.keep(kit.Card); err != nil {
			return nil, err
		}
	}
	// It is private because the URL may hold a password.
	if err := media.WritePrivateFile(s.path(backstage.ConfigFile), []byte(config+settings)); err != nil {
		return nil, err
	}
	if s, err = Open(dir, nil); err != nil {
		return nil, err
	}
	return s, media.WriteFile(s.CardPath(), s.Card.Text(), 0o644)
}

// CardPath returns the file with the site's own card.
func (s *Site) CardPath() string { return s.path(s.Config.Site + ".card") }
