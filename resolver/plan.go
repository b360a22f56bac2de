package resolver

import (
	"slices"

	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/rules"
	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

// Plan says where the tables of a bundle go. A dry run and an import use the same one.
type Plan struct {
	// Tables has a mapping for each incoming table, in their order.
	Tables  []*Mapping
	Catalog *schema.Catalog
	Notes   report.Faults

	// The tables that exist are changed by Alterations and then Renames. Links then restores the foreign keys that were in the way.
	Alterations []*sqlgen.Alteration
	Renames     []sqlgen.Rename
	Links       []Link
	// Memory is what to remember once the plan is applied.
	Memory    Memory
	obstacles []obstacle
}

// Mapping says where one table's rows go.
type Mapping struct {
	Source, Target *schema.Table
	Rules          rules.AcceptTable
	Deletes        bool
	// Create says that Target does not exist yet, and Add lists the columns that it lacks.
	Create bool
	Add    []schema.Column
	// Unfilled says that an import created Target, and was killed before it had finished the table.
	Unfilled bool
	// Was is the name that Target had before the sender renamed it. Moved says that the rows so far went to another table.
	Was   schema.Name
	Moved bool
	// Indexes are new to a Target that exists. Referred, if it has a name, replaces a key that other tables refer to.
	Indexes  []schema.Index
	Referred schema.Index
	// Rekeyed says that Target's primary key becomes Key, which LateKey may put off.
	Rekeyed bool
	LateKey *LateKey
	// From has the places of the source's columns that are written, and To their names in the target.
	From []int
	To   []string
	// SentKey is the source's key, in the target's names. Key is that and the site column.
	SentKey, Key []string

	// SiteColumn, if set, confines the sender to the rows with a code among Owns.
	SiteColumn string
	Owns       rules.Codes
	// Fill, if set, is the value of the source's last column, which the sender does not have.
	Fill string

	// Origins is set where the newer version of a row wins. NewOrigins says that it does
	// not exist yet, and StaleOrigins that one of that name is left from a table that was dropped.
	Origins                  *schema.Table
	NewOrigins, StaleOrigins bool

	// previous is the sender's definition as it was last applied, under the new names, if Target follows its changes.
	previous *schema.Table
}

// TargetName returns the target's name for a source column, or "" if it is not written.
func (m *Mapping) TargetName(source string) string {
	if i := slices.Index(m.From, m.Source.Position(source)); i >= 0 {
		return m.To[i]
	}
	return ""
}

// Altered lists the source's columns whose values a rule keeps out of the target or may change.
func (m *Mapping) Altered() []string {
	var names []string
	ruled := slices.Concat(m.Rules.Round, m.Rules.ZeroDateToNull, m.Rules.StripNUL, m.Rules.EmptyToNull)
	for _, c := range m.Source.Columns {
		if name := m.TargetName(c.Name); !slices.Contains(m.Source.Key, c.Name) && (name == "" || slices.Contains(ruled, name)) {
			names = append(names, c.Name)
		}
	}
	return names
}

// Rebind takes the targets' columns from a catalog that was read after the plan's DDL ran.
func (p *Plan) Rebind(catalog *schema.Catalog) {
	index := indexTables(catalog.Tables, nil)
	for _, m := range p.Tables {
		actual, _ := index.find(m.Target.Name.String())
		if m.Create {
			// Its keys and indexes may come only after its rows.
			actual.Key, actual.Indexes, actual.ForeignKeys = m.Target.Key, m.Target.Indexes, m.Target.ForeignKeys
		}
		if m.Target = actual; m.Origins != nil {
			m.Origins, _ = index.find(m.Origins.Name.String())
		}
	}
	p.Catalog = catalog
}
