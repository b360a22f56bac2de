package resolver

import (
	"cmp"
	"slices"
	"strings"

	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/rules"
	"github.com/synch4go/synch/schema"
)

// Allowed returns a fault for each table that the accept rules do not let the sender send.
func Allowed(sender string, accept *rules.Accept, tables []*schema.Table) error {
	if accept == nil {
		return report.New(report.NoAcceptRules, "sender", sender)
	}
	var faults report.Faults
	for _, t := range tables {
		if !Accepts(accept, t.Name) {
			faults.Add(report.New(report.TableNotAccepted, "sender", sender, "table", t.Name.String()))
		}
	}
	return faults.Err()
}

// Accepts reports whether the rules let a sender send a table. They take * for all that the sender sends, whichever schema it keeps a table in.
func Accepts(accept *rules.Accept, name schema.Name) bool {
	if table, isOrigins := name.ParseOriginsBackupName(); isOrigins && accept.IsBackup {
		name = table
	}
	return !name.IsOwn() && (slices.Contains(accept.Tables, "*") || matchesAny(accept.Tables, name, usualSchema))
}

// usualSchema may stand, in accept rules, before the name of a table of the sender's default schema.
const usualSchema = "public"

// sectionOf returns the key of an incoming table's section, or "" if it has none.
func sectionOf(accept *rules.Accept, name schema.Name) string {
	keys := sortedKeys(accept.Table)
	for _, spelling := range []string{name.String(), usualSchema + "." + name.String()} {
		if place, _ := match(spelling, keys); place >= 0 {
			return keys[place]
		}
	}
	return ""
}

// Section returns the key of an incoming table's section in the accept rules, or the one that it would have.
func Section(accept *rules.Accept, name schema.Name) string {
	return cmp.Or(sectionOf(accept, name), name.String())
}

// Inflow is how a table that a feed sends to a peer also takes rows from that peer.
type Inflow struct {
	// SiteColumn, if set, says which rows are the peer's. With Newer, any row can have come from it.
	SiteColumn string
	Newer      bool
}

// InflowOf returns the accept rules under which a peer writes a table here. Filled says
// that it has done so; before that, only a section that names the table shows that it will.
func InflowOf(accept *rules.Accept, t *schema.Table, filled bool) (inflow Inflow, flows bool) {
	if accept == nil {
		return inflow, false
	}
	var section rules.AcceptTable
	for key, candidate := range accept.Table {
		if candidate.Into != "" {
			key = candidate.Into
		}
		if strings.EqualFold(key, t.Name.String()) || strings.EqualFold(key, usualSchema+"."+t.Name.String()) {
			section = candidate
		}
	}
	inflow.Newer = section.OnConflict == rules.Newer
	if place, _ := match(accept.SiteColumnOf(section), schema.Names(t.Columns)); place >= 0 {
		inflow.SiteColumn = t.Columns[place].Name
	}
	return inflow, filled || inflow.Newer || section.SiteColumn != nil && inflow.SiteColumn != ""
}
