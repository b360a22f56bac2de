package resolver

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/rules"
	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

// Incoming is what a sender sends, and the rules for that sender.
type Incoming struct {
	Sender string
	Sent   []*schema.Table
	Accept *rules.Accept
	Owns   rules.Codes
	// Returning has the feeds that go to the sender.
	Returning map[string]*rules.Feed
	// FilledByOthers reports whether other senders also fill a table here.
	FilledByOthers func(schema.Name) bool
	// Known is what the stream has applied so far. AllowChange takes away each obstacle that [Plan.Blocked] would report.
	Known       Memory
	AllowChange bool
	// SetAside names the views that are dropped while the structure changes.
	SetAside []string
}

type planner struct {
	Plan
	Incoming
	traits sqlgen.Traits
	index  tableIndex
	names  namer
	faults report.Faults

	dialect sqlgen.Dialect
	// The plan's catalog shows the tables as they will be. Actual has each as it is, with its parts in the same places.
	actual map[*schema.Table]*schema.Table
	// Renamed has, by the sender's names, those that its renamed tables had here, and elsewhere the tables that now go to another.
	renamed   map[schema.Name]schema.Name
	elsewhere map[schema.Name]bool
	unlinked  map[reference]bool
	proposed  map[columnRef]schema.Type
}

func newPlanner(in Incoming, catalog *schema.Catalog, d sqlgen.Dialect) *planner {
	p := &planner{Plan: Plan{Catalog: catalog.Clone(), Memory: in.Known.clone()}, Incoming: in, dialect: d, traits: d.Traits(),
		actual: map[*schema.Table]*schema.Table{}, renamed: map[schema.Name]schema.Name{}, elsewhere: map[schema.Name]bool{},
		unlinked: map[reference]bool{}, proposed: map[columnRef]schema.Type{}}
	for i, t := range p.Catalog.Tables {
		p.actual[t] = catalog.Tables[i]
	}
	p.look()
	return p
}

// look takes in the names that the plan's catalog has.
func (p *planner) look() {
	p.index, p.names = indexTables(p.Catalog.Tables, p.Catalog.Schemas), newNamer(p.Catalog, p.traits.MaxName)
}

// Import plans the import of a sender's tables into a database.
func Import(in Incoming, catalog *schema.Catalog, d sqlgen.Dialect) (*Plan, error) {
	sender, tables := in.Sender, in.Sent
	if err := Allowed(sender, in.Accept, tables); err != nil {
		return nil, err
	}
	p := newPlanner(in, catalog, d)
	p.renameTables()
	p.checkSections(tables)
	targets := map[schema.Name]bool{}
	for _, source := range tables {
		m := p.place(source, tables)
		_, isOrigins := source.Name.ParseOriginsBackupName()
		if targets[m.Target.Name] || m.Target.Name.IsOwn() && !isOrigins {
			p.faults.Add(report.New(report.AmbiguousName, "table", source.Name.String(), "sender", sender))
		}
		targets[m.Target.Name] = true
		p.Tables = append(p.Tables, m)
	}
	if len(p.faults) == 0 {
		p.follow()
	}
	for _, m := range p.Tables {
		if len(p.faults) > 0 {
			break
		}
		if m.Create {
			p.carryConstraints(m)
		}
		switch {
		case m.SiteColumn != "":
			p.checkSlices(m)
		case m.Rules.OnConflict == rules.Newer:
			p.planOrigins(m)
		default:
			p.checkReturn(m)
		}
	}
	return &p.Plan, p.faults.Err()
}

// checkSections refuses a section that looks like a misspelling, because passing
// it over would drop its protection. Any other may be for a table of another bundle.
func (p *planner) checkSections(tables []*schema.Table) {
	var unruled []string
	unused := maps.Clone(p.Accept.Table)
	for _, t := range tables {
		if key := sectionOf(p.Accept, t.Name); key == "" {
			unruled = append(unruled, t.Name.String())
		} else {
			delete(unused, key)
		}
	}
	for _, key := range sortedKeys(unused) {
		existing, _ := p.index.find(key)
		renamed, _ := p.index.find(unused[key].Into)
		if existing == nil && renamed == nil && misspelt(key, unruled) {
			p.faults.Add(report.New(report.UnknownTable, "setting", "accept."+p.Sender+".table", "table", key, "nearest", Nearest(key, unruled)))
		}
	}
}

func (p *planner) section(source *schema.Table) string {
	return "accept." + p.Sender + ".table." + source.Name.String()
}

func (p *planner) rulesFor(name schema.Name) rules.AcceptTable {
	return p.Accept.Table[sectionOf(p.Accept, name)]
}

// targetName returns the name that an incoming table has, or would have, here.
func (p *planner) targetName(name schema.Name) schema.Name {
	if table, isOrigins := name.ParseOriginsBackupName(); isOrigins {
		return p.targetName(table).Origins()
	}
	into := p.rulesFor(name).Into
	hasSchemas := len(p.Catalog.Schemas) > 0
	if space, table, dotted := strings.Cut(into, "."); dotted && hasSchemas {
		name = schema.Name{Schema: space, Table: table}
	} else if into != "" {
		name = schema.Name{Table: into}
	}
	switch {
	case name.Schema != "" && !hasSchemas:
		return schema.Name{Table: name.Schema + "_" + name.Table}
	case name.Schema == p.index.home:
		return schema.Name{Table: name.Table}
	}
	return name
}

func (p *planner) place(source *schema.Table, all []*schema.Table) *Mapping {
	m := &Mapping{Source: source, Rules: p.rulesFor(source.Name), Was: p.renamed[source.Name], Moved: p.elsewhere[source.Name]}
	m.Deletes = rules.Enabled(m.Rules.Deletes, p.Accept.Deletes)
	m.Rules.Triggers = cmp.Or(m.Rules.Triggers, p.Accept.Triggers)
	name := p.targetName(source.Name)
	existing, ambiguous := p.index.find(name.String())
	// The sender's own Item must not land in the item that it also sends.
	if existing != nil && existing.Name != name && slices.ContainsFunc(all, func(t *schema.Table) bool { return t.Name == existing.Name }) {
		existing = nil
	}
	if m.Target, m.Create = existing, existing == nil; m.Create {
		m.Target = &schema.Table{Name: name, Comment: source.Comment}
	}
	unsupported := refuseUnsupported(p.Catalog, name.String())
	switch {
	case m.Create && unsupported != nil:
		p.faults.Add(unsupported)
	case ambiguous || m.Create && !p.claim(name):
		p.faults.Add(report.New(report.AmbiguousName, "table", source.Name.String(), "sender", p.Sender))
	case m.Create && p.Accept.Schema == rules.Fixed:
		p.faults.Add(report.New(report.SchemaFixed, "table", name.String(), "sender", p.Sender))
	case m.Create && !p.fits(name.Table):
		p.faults.Add(report.New(report.NameTooLong, "table", name.String(), "limit", report.Number(p.traits.MaxName), "sender", p.Sender))
	case m.Target.NoRollback:
		p.faults.Add(report.New(report.NoRollback, "table", name.String()))
	case m.Target.Unlogged != "":
		p.faults.Add(report.New(report.TableUnlogged, "table", name.String(), "relation", m.Target.Unlogged))
	default:
		if known := p.knownOf(m); known != nil {
			m.Unfilled, known.Unfilled = known.Unfilled, false
			p.renameColumns(m, known)
		}
		p.mapColumns(m)
	}
	return m
}

// claim takes a new table's name, if the database can tell it from the names that it has.
func (p *planner) claim(name schema.Name) bool {
	return p.names.claim(name) || !p.traits.FoldsNames && !slices.Contains(p.Catalog.Taken, name)
}

func (p *planner) fits(name string) bool {
	return len(name) <= p.traits.MaxName && !strings.Contains(name, "\x00")
}
