package resolver

import (
	"context"
	"slices"
	"strings"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/rules"
	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

// The columns of a settings table. Only the first has to be there.
var settingColumns = []string{"table_name", "feed_name", "enabled", "timestamp_column", "where_clause", "route_column", "key_columns", "omit_columns"}

// FromTable adds to a feed the tables that the settings table in its tables_from lists, with their settings.
func FromTable(ctx context.Context, db engine.Conn, catalog *schema.Catalog, name string, feed *rules.Feed) error {
	setting := "feeds." + name + ".tables_from"
	t := TableNamed(catalog, feed.TablesFrom)
	if t == nil {
		return report.New(report.UnknownTable, "setting", setting, "table", feed.TablesFrom, "nearest", NearestTable(catalog, feed.TablesFrom))
	}
	if _, fault := ColumnNamed(t, setting, settingColumns[0]); fault != nil {
		return fault
	}
	for _, c := range t.Columns {
		// A filter in a column that is passed over would send rows that were meant to stay.
		if !slices.Contains(settingColumns, strings.ToLower(c.Name)) && misspelt(c.Name, settingColumns) {
			return report.New(report.BadSetting, "setting", setting, "detail", "the column "+c.Name+" of "+feed.TablesFrom+" looks like a misspelling of "+Nearest(c.Name, settingColumns))
		}
	}
	var listed []string
	return engine.Rows(ctx, db, sqlgen.Scan(db.Dialect(), t, t.Columns), func(b *schema.Batch, row int) error {
		cells := map[string]string{}
		for i, c := range t.Columns {
			if v := b.Columns[i].Value(row); v.Mark != schema.Null {
				cells[strings.ToLower(c.Name)] = strings.TrimSpace(string(b.Columns[i].Type.Format(nil, v)))
			}
		}
		table, enabled := cells["table_name"], strings.ToLower(cells["enabled"])
		refuse := func(detail string) error {
			return report.New(report.BadSetting, "setting", setting, "detail", "the row for "+table+" in "+feed.TablesFrom+" "+detail)
		}
		switch {
		case cells["feed_name"] != "" && cells["feed_name"] != name, slices.Contains([]string{"0", "false", "n", "no"}, enabled):
			return nil
		case !slices.Contains([]string{"", "1", "true", "y", "yes"}, enabled):
			return refuse("has neither 1 nor 0 in enabled")
		case slices.Contains(listed, strings.ToLower(table)):
			return refuse("is there twice")
		}
		listed, feed.Tables = append(listed, strings.ToLower(table)), append(feed.Tables, table)
		if conflict := addSettings(feed, table, cells); conflict != "" {
			return refuse("sets " + conflict + ", which synch.toml also does")
		}
		return nil
	})
}

func addSettings(feed *rules.Feed, table string, cells map[string]string) (conflict string) {
	keys := sortedKeys(feed.Table)
	if place, _ := match(table, keys); place >= 0 {
		table = keys[place]
	}
	section, given := feed.Table[table], false
	list := func(text string) (names []string) {
		for name := range strings.SplitSeq(text, ",") {
			names = append(names, strings.TrimSpace(name))
		}
		return names
	}
	for column, text := range cells {
		taken := false
		switch {
		case text == "":
			continue
		case column == "timestamp_column":
			taken, section.Timestamp = section.Timestamp != "", text
		case column == "where_clause":
			taken, section.Where = section.Where != "", text
		case column == "route_column":
			taken, section.Route = section.Route != "", text
		case column == "key_columns":
			taken, section.Key = section.Key != nil, list(text)
		case column == "omit_columns":
			section.Omit = append(slices.Clip(section.Omit), list(text)...)
		default:
			continue
		}
		if given = true; taken {
			return column
		}
	}
	if given {
		feed.Table[table] = section
	}
	return ""
}
