package site

import (
	"maps"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/resolver"
	"github.com/synch4go/synch/rules"
)

// In kitAllowlist, anyName matches every key, and superiorName the site whose card is in the kit.
const (
	anyName      = "NAME"
	superiorName = "SUPERIOR"
)

// kitAllowlist has the settings that a kit may propose. They say which tables are exchanged with its
// superior. None holds SQL, a path, a URL or a variable, starts a run, or concerns a third site.
var kitAllowlist = []string{
	"accept.SUPERIOR.tables", "accept.SUPERIOR.schema", "accept.SUPERIOR.deletes", "accept.SUPERIOR.site_column",
	"accept.SUPERIOR.table.NAME.on_conflict", "accept.SUPERIOR.table.NAME.site_column",
	"accept.SUPERIOR.table.NAME.deletes", "accept.SUPERIOR.table.NAME.keep",
	"peers.SUPERIOR.codes", "peers.SUPERIOR.owns",
	"feeds.NAME.to", "feeds.NAME.tables", "feeds.NAME.skip", "feeds.NAME.deletes",
	"feeds.NAME.table.NAME.timestamp", "feeds.NAME.table.NAME.key", "feeds.NAME.table.NAME.omit",
}

// isAllowedInKit reports whether key is a setting of kitAllowlist, or a section that leads to one.
func isAllowedInKit(key toml.Key, superior string) bool {
	return slices.ContainsFunc(kitAllowlist, func(entry string) bool {
		parts := strings.Split(entry, ".")
		return len(key) <= len(parts) && slices.EqualFunc(parts[:len(key)], key, func(part, name string) bool {
			if part == superiorName {
				return name == superior
			}
			return part == anyName || part == name
		})
	})
}

// findForbiddenKeys returns the outermost keys under parent that a kit may not propose.
func findForbiddenKeys(parent toml.Key, section map[string]any, superior string) (forbidden []string) {
	for _, name := range slices.Sorted(maps.Keys(section)) {
		key := append(slices.Clip(parent), name)
		subsection, _ := section[name].(map[string]any) // nil for a value
		if isAllowedInKit(key, superior) {
			forbidden = append(forbidden, findForbiddenKeys(key, subsection, superior)...)
		} else {
			forbidden = append(forbidden, key.String())
		}
	}
	return forbidden
}

// checkKitSettings refuses what a kit may not propose. Config is the parsed text, and path is only for messages.
func checkKitSettings(path, text string, config *Config, superior string) error {
	var root map[string]any
	if _, err := toml.Decode(text, &root); err != nil {
		return err
	}
	var faults report.Faults
	for _, setting := range findForbiddenKeys(nil, root, superior) {
		faults.Add(report.New(report.KitSetting, "path", path, "setting", setting))
	}
	inOrder("feeds", config.Feeds, func(section, _ string, feed *rules.Feed) {
		refuseValue := func(key, value string) {
			faults.Add(report.New(report.KitSetting, "path", path, "setting", section+"."+key, "value", value))
		}
		for _, receiver := range feed.To {
			if receiver != superior {
				refuseValue("to", receiver)
			}
		}
		for _, pattern := range feed.Tables {
			if resolver.IsWildcardOnly(pattern) {
				refuseValue("tables", pattern)
			}
		}
	})
	return faults.Err()
}
