package resolver

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/rules"
	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

// Spec says how a feed reads one table.
type Spec struct {
	// Table is the definition that travels: with the feed's key, and without omitted columns.
	Table *schema.Table
	// Source is the rows to read. Referenced narrows it to those that other rows of the feed refer to.
	Source     *sqlgen.Selection
	Referenced bool
	// Deletes is false to leave departed rows at the receivers.
	Deletes bool
	// KeyDeclared says that the database does not keep the key unique and filled.
	KeyDeclared bool
	Timestamp   string
	// Overlap, if set, is the operator's word that every change is stamped and commits within this time.
	Overlap   *time.Duration
	Transform rules.Transform
}

// NewSpec returns the spec for all rows and columns of a table.
func NewSpec(t *schema.Table) Spec {
	return Spec{Table: t, Source: &sqlgen.Selection{Table: t}, Deletes: true}
}

// Explain says which table a failed read was of, and puts a failure that the
// database finds in the query's text down to the filter, if there is one.
func (s *Spec) Explain(feed string, err error) error {
	table := s.Table.Name.String()
	fault, isFault := errors.AsType[*report.Fault](err)
	switch {
	case err == nil:
		return nil
	case !isFault:
		return fmt.Errorf("table %s: %w", table, err)
	case s.Source.Where != "" && (fault.Code == report.BadStatement || fault.Code == report.RowRejected):
		return report.New(report.BadSetting, "setting", "feeds."+feed+".table."+table+".where", "detail", strings.TrimSuffix(fault.Local, "."))
	}
	return fault.With("table", table)
}

// Export returns the tables of a feed, parents before children.
func Export(name string, feed *rules.Feed, catalog *schema.Catalog) ([]Spec, error) {
	var faults report.Faults
	index := indexTables(catalog.Tables, catalog.Schemas)
	chosen := choose(name, feed, catalog, index, &faults)
	settings := map[schema.Name]rules.FeedTable{}
	for _, key := range sortedKeys(feed.Table) {
		// A section that is passed over could be the one that hides a column or a row.
		if t, _ := index.find(key); t == nil {
			faults.Add(report.New(report.UnknownTable, "setting", "feeds."+name+".table", "table", key, "nearest", Nearest(key, tableNames(catalog.Tables))))
		} else if _, repeated := settings[t.Name]; repeated {
			faults.Add(report.New(report.BadSetting, "setting", "feeds."+name+".table."+key, "detail", "another section names the same table"))
		} else {
			settings[t.Name] = feed.Table[key]
		}
	}
	var specs []Spec
	for _, place := range slices.Concat(Order(chosen)...) {
		t := chosen[place]
		specs = append(specs, specOf(name, feed, t, settings[t.Name], &faults))
	}
	relate(name, settings, specs, index, &faults)
	return specs, faults.Err()
}

func choose(name string, feed *rules.Feed, catalog *schema.Catalog, index tableIndex, faults *report.Faults) []*schema.Table {
	home := index.home
	var chosen []*schema.Table
	listed, skipped := NewPatterns(feed.Tables, home), NewPatterns(feed.Skip, home)
	for _, t := range catalog.Tables {
		// A pattern finds a partitioned table's rows once, in the parent.
		byParent := t.PartitionOf != nil && listed.Match(*t.PartitionOf)
		if !t.Elsewhere && (t.Name.IsOwn() || byParent || !listed.Match(t.Name) || skipped.Match(t.Name)) {
			continue
		}
		if len(feed.Sources) > 0 && slices.ContainsFunc(chosen, func(other *schema.Table) bool { return other.Name == t.Name }) {
			faults.Add(report.New(report.BadSetting, "setting", "feeds."+name+".sources", "detail", "one of them fills "+t.Name.String()+", which is also a table of the feed; add that to skip"))
		}
		chosen = append(chosen, t)
	}
	for _, pattern := range feed.Tables {
		covers := func(t *schema.Table) bool { return !t.Elsewhere && !t.Name.IsOwn() && Matches(pattern, t.Name, home) }
		if fault := refuseUnsupported(catalog, pattern); fault != nil {
			faults.Add(fault)
		} else if named, _ := index.find(pattern); (named == nil || !covers(named)) && !slices.ContainsFunc(catalog.Tables, covers) {
			faults.Add(report.New(report.UnknownTable, "setting", "feeds."+name+".tables", "table", pattern, "nearest", NearestTable(catalog, pattern)))
			faults.Add(refuseUnsupportedMatches(catalog, pattern, home)...)
		}
	}
	if len(feed.Tables)+len(feed.Sources) == 0 {
		faults.Add(report.New(report.BadSetting, "setting", "feeds."+name+".tables", "detail", `it must list the tables, as in tables = ["*"]`))
	} else if len(chosen)+len(*faults)+len(feed.Sources) == 0 {
		faults.Add(report.New(report.BadSetting, "setting", "feeds."+name+".skip", "detail", "it leaves no table to export"))
	}
	return chosen
}

func specOf(name string, feed *rules.Feed, source *schema.Table, setting rules.FeedTable, faults *report.Faults) Spec {
	t, section := *source, "feeds."+name+".table."+source.Name.String()
	spec := Spec{Table: &t, Source: &sqlgen.Selection{Table: source, Where: setting.Where}, Referenced: setting.Referenced, Transform: setting.Transform,
		Deletes: rules.Enabled(setting.Deletes, feed.Deletes)}
	if setting.Route != "" {
		spec.Source.Route = strings.Join(columnsNamed(source, section+".route", []string{setting.Route}, faults), "")
	}
	if setting.Key != nil {
		t.Key = columnsNamed(source, section+".key", setting.Key, faults)
		spec.KeyDeclared = !source.IsUnique(t.Key)
	}
	spec.KeyDeclared = spec.KeyDeclared || source.UnusualEngine != ""
	if len(source.Key)+len(setting.Key) == 0 {
		faults.Add(report.New(report.NoKey, "feed", name, "table", t.Name.String()))
	}
	omitted := columnsNamed(source, section+".omit", setting.Omit, faults)
	if setting.Timestamp != "" {
		for _, stamp := range columnsNamed(source, section+".timestamp", []string{setting.Timestamp}, faults) {
			spec.Timestamp = stamp
			if kind := source.Columns[source.Position(stamp)].Type; !kind.IsMoment() && !source.LooseTypes {
				faults.Add(report.New(report.BadSetting, "setting", section+".timestamp", "detail", stamp+" is "+kind.String()+", not a date or a timestamp"))
			}
		}
	}
	if setting.Overlap != nil {
		spec.Overlap = &setting.Overlap.Duration
	}
	isOmitted := func(name string) bool { return slices.Contains(omitted, name) }
	if slices.ContainsFunc(t.Key, isOmitted) || isOmitted(spec.Timestamp) {
		faults.Add(report.New(report.BadSetting, "setting", section+".omit", "detail", "the key and the timestamp cannot be omitted"))
	}
	t.Columns = slices.DeleteFunc(slices.Clone(t.Columns), func(c schema.Column) bool { return isOmitted(c.Name) })
	t.RetypeKey(t.Key)
	declareRenames(&t, source, section, setting, faults)
	t.Indexes = slices.DeleteFunc(slices.Clone(t.Indexes), func(x schema.Index) bool { return !t.Has(x.Columns...) })
	dangling := columnsNamed(source, section+".dangling", setting.Dangling, faults)
	t.ForeignKeys = slices.DeleteFunc(slices.Clone(t.ForeignKeys), func(fk schema.ForeignKey) bool {
		return !t.Has(fk.Columns...) || slices.ContainsFunc(fk.Columns, func(name string) bool { return slices.Contains(dangling, name) })
	})
	return spec
}
