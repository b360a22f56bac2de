package resolver

import (
	"slices"

	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/rules"
	"github.com/synch4go/synch/schema"
)

// relate ties each table to the parent that it follows, and refuses a table that a feed which routes would send to everyone unasked.
func relate(feed string, settings map[schema.Name]rules.FeedTable, specs []Spec, index tableIndex, faults *report.Faults) {
	routes := false
	for _, setting := range settings {
		routes = routes || setting.Route != ""
	}
	byName := make(map[schema.Name]*Spec, len(specs))
	for i := range specs {
		byName[specs[i].Source.Table.Name] = &specs[i]
	}
	for i := range specs {
		spec := &specs[i]
		name := spec.Source.Table.Name
		switch setting := settings[name]; {
		case setting.Follow != "":
			if problem := spec.follow(setting.Follow, byName, index); problem != "" {
				faults.Add(report.New(report.BadSetting, "setting", "feeds."+feed+".table."+name.String()+".follow", "detail", problem))
			}
		case routes && setting.Route == "" && !setting.Shared && !setting.Referenced:
			faults.Add(report.New(report.NotRouted, "feed", feed, "table", name.String()))
		}
	}
}

// follow finds the foreign key that a name means: the one to that table, or the one on that column.
func (s *Spec) follow(name string, specs map[schema.Name]*Spec, index tableIndex) (problem string) {
	named, _ := index.find(name)
	keys := slices.DeleteFunc(slices.Clone(s.Source.Table.ForeignKeys), func(fk schema.ForeignKey) bool {
		place, _ := match(name, fk.Columns)
		return place < 0 && (named == nil || fk.Parent != named.Name)
	})
	if len(keys) == 0 {
		return "the table has no foreign key to " + name + ", and none on a column of that name"
	} else if len(keys) > 1 {
		return "several foreign keys fit " + name + "; name the column of one, such as " + keys[0].Columns[0]
	}
	parent := specs[keys[0].Parent]
	switch {
	case parent == nil:
		return keys[0].Parent.String() + " is not in the feed"
	case parent.Referenced:
		return keys[0].Parent.String() + " is itself only referenced; follow a table that is routed, filtered or shared"
	case !parent.Source.Table.IsUnique(keys[0].ParentColumns):
		return "the foreign key refers to columns that are not unique"
	}
	for above := parent.Source; above != nil; above = above.Parent {
		if above == s.Source {
			return "the tables follow each other in a circle"
		}
	}
	s.Source.Parent, s.Source.Link = parent.Source, keys[0]
	return ""
}
