package site

import (
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/BurntSushi/toml"

	"github.com/synch4go/synch/bundle"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/rules"
)

// validator gathers what is wrong with settings, as far as it shows without the database.
type validator struct{ faults report.Faults }

const nameRule = "a name has up to 40 letters (24 in Chinese), digits, - and _ (but is not CON, AUX or another device of Windows)"

func (v *validator) check(ok bool, setting, detail string) {
	if !ok {
		v.faults.Add(report.New(report.BadSetting, "setting", setting, "detail", detail))
	}
}

func (v *validator) patterns(setting string, list []string) {
	for _, pattern := range list {
		_, err := path.Match(pattern, "")
		v.check(err == nil, setting, pattern+" is not a valid pattern")
	}
}

// inOrder visits the sections of a map in the order of their names.
func inOrder[V any](prefix string, sections map[string]V, visit func(section, name string, value V)) {
	for _, name := range slices.Sorted(maps.Keys(sections)) {
		visit(prefix+"."+name, name, sections[name])
	}
}

func (c *Config) validate() report.Faults {
	var v validator
	v.check(bundle.ValidName(c.Site), "site", "it must name this site; "+nameRule)
	v.check(c.Database != "", "database", "it must hold the database's URL")
	v.check(c.LockWait == nil || c.LockWait.Duration >= time.Second && c.LockWait.Duration <= day, "lock_wait", `it must be from "1s" to "1d"`)
	v.retention(c.Retention)
	inOrder("groups", c.Groups, func(section, name string, members []string) {
		v.check(bundle.ValidName(name) && name != c.Site, section, nameRule+", and is not that of a site")
		v.check(!slices.ContainsFunc(members, func(member string) bool { return c.Groups[member] != nil }), section, "a group lists sites, not other groups")
		v.patterns(section, members)
	})
	inOrder("peers", c.Peers, func(section, name string, peer rules.Peer) {
		const codeRule = `write codes as "310000", "31*" for all that start so, or "!3101*" to take some out`
		v.check(c.Groups[name] == nil, section, "codes belong to one site, not to a group")
		v.check(peer.Codes.Valid(), section+".codes", codeRule)
		v.check(peer.Owns.Valid(), section+".owns", codeRule)
	})
	inOrder("feeds", c.Feeds, v.feed)
	folded := map[string]string{}
	inOrder("feeds", c.Feeds, func(section, name string, _ *rules.Feed) {
		twin := folded[strings.ToLower(name)]
		v.check(twin == "", section, "it differs from "+twin+" only in case, so their files would have the same names on a stick; rename one")
		folded[strings.ToLower(name)] = name
	})
	inOrder("accept", c.Accept, v.accept)
	inOrder("sources", c.Sources, v.source)
	return v.faults
}

// blankFilters finds the settings that choose rows and are there but empty. Taken as absent, they would send every row.
func (c *Config) blankFilters(meta toml.MetaData) report.Faults {
	var v validator
	inOrder("feeds", c.Feeds, func(section, feed string, f *rules.Feed) {
		inOrder(section+".table", f.Table, func(section, table string, t rules.FeedTable) {
			inOrder(section, map[string]string{"where": t.Where, "route": t.Route, "follow": t.Follow}, func(setting, key, value string) {
				v.check(strings.TrimSpace(value) != "" || !meta.IsDefined("feeds", feed, "table", table, key), setting,
					"it is empty; fill it in, or remove it if it should hold no rows back")
			})
		})
	})
	return v.faults
}

func (v *validator) feed(section, name string, feed *rules.Feed) {
	v.check(bundle.ValidName(name), section, nameRule)
	v.check(len(feed.To) > 0, section+".to", `it must list the receiving sites, as in to = ["east"]`)
	v.patterns(section+".tables", feed.Tables)
	v.patterns(section+".skip", feed.Skip)
	v.scripts(section, feed)
	inOrder(section+".table", feed.Table, func(section, _ string, t rules.FeedTable) {
		v.check(t.Overlap == nil || t.Timestamp != "", section+".overlap", "it needs timestamp")
		v.check(t.Key == nil || len(t.Key) > 0, section+".key", "it must list columns")
		v.check(!t.Shared || t.Route == "" && t.Follow == "" && !t.Referenced, section+".shared", "a shared table has no route, follow or referenced")
	})
}

func (v *validator) accept(section, _ string, accept *rules.Accept) {
	v.check(accept.Tables != nil, section+".tables", `it must list the tables, as in tables = ["*"]`)
	v.check(slices.Contains([]rules.SchemaMode{"", rules.Extend, rules.Fixed}, accept.Schema), section+".schema", `it must be "extend" or "fixed"`)
	v.patterns(section+".tables", accept.Tables)
	checkTriggerMode := func(section string, mode rules.TriggerMode) {
		v.check(slices.Contains([]rules.TriggerMode{"", rules.FireTriggers, rules.SkipTriggers}, mode), section+".triggers", `it must be "fire" or "skip"`)
	}
	checkTriggerMode(section, accept.Triggers)
	inOrder(section+".table", accept.Table, func(section, _ string, t rules.AcceptTable) {
		checkTriggerMode(section, t.Triggers)
		v.check(slices.Contains([]rules.Winner{"", rules.Sender, rules.Newer}, t.OnConflict), section+".on_conflict", `it must be "sender" or "newer"`)
		v.check(t.OnConflict != rules.Newer || accept.SiteColumnOf(t) == "", section+".on_conflict",
			`with a site column each row has one owner, and so no conflicts; set site_column = "" for this table`)
		v.check(t.OnConflict != rules.Newer || t.IsZero(), section+".on_conflict", "where the newer version wins, both sites must hold the same rows, so no rule can change them")
		v.check(t.OnConflict != rules.Newer || !t.Replace, section+".replace", "where the newer version wins, it would delete the rows that this site added")
		v.check(!t.Replace || rules.Enabled(t.Deletes, accept.Deletes), section+".replace", "it deletes rows, which deletes = false forbids")
	})
}

func (v *validator) source(section, name string, source *rules.Source) {
	v.check(bundle.ValidName(name), section, nameRule)
	v.check(pickers[source.Kind] != nil, section+".kind", `it must be "http", "mongo", "file" or "sql"`)
	v.check(source.Into != "", section+".into", "it must name the table that takes the records")
	v.check((source.URL == "") == (source.Kind == rules.File), section+".url", "a file has a path, and every other source a url")
	for kind, settings := range map[rules.SourceKind]any{rules.HTTP: source.HTTPSource, rules.Mongo: source.MongoSource, rules.File: source.FileSource, rules.SQL: source.SQLSource} {
		for field, value := range reflect.ValueOf(settings).Fields() {
			v.check(kind == source.Kind || value.IsZero(), section+"."+field.Tag.Get("toml"), "it is for a source of the kind "+string(kind))
		}
	}
	v.check(slices.Contains([]string{"", "dmy", "mdy"}, source.DateOrder), section+".date_order", `it must be "dmy" or "mdy"`)
	v.check(slices.Contains([]string{"", ".", ","}, source.Decimal), section+".decimal", `it must be "." or ","`)
	v.check(!source.Replace || source.Batch == 0, section+".replace", "it deletes only in the one transaction of a complete read, so it cannot go with batch")
}
