package merge

import (
	"cmp"
	"maps"

	"github.com/synch4go/synch/callback"
	"github.com/synch4go/synch/internal/transform"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/resolver"
	"github.com/synch4go/synch/rules"
	"github.com/synch4go/synch/schema"
)

// NameTargets returns the accept rules with the targets that a callback names.
func NameTargets(run *callback.Import, hooks *callback.Registry, in resolver.Incoming) *rules.Accept {
	if name := hooks.NameTarget.For(run.Feed, nil); name != nil {
		accept := *in.Accept
		accept.Table = map[string]rules.AcceptTable{}
		maps.Copy(accept.Table, in.Accept.Table)
		for _, t := range in.Sent {
			key := resolver.Section(in.Accept, t.Name)
			section := accept.Table[key]
			proposed := cmp.Or(section.Into, t.Name.String())
			if section.Into = name(run, t, proposed); section.Into != proposed {
				accept.Table[key] = section
			}
		}
		return &accept
	}
	return in.Accept
}

// Plan plans a merge, by a callback if there is one.
func Plan(run *callback.Import, hooks *callback.Registry, in resolver.Incoming, catalog *schema.Catalog) (*resolver.Plan, error) {
	return hooks.Plan.For(run.Feed, func(run *callback.Import, in resolver.Incoming, catalog *schema.Catalog) (*resolver.Plan, error) {
		return resolver.Import(in, catalog, run.DB.Dialect())
	})(run, in, catalog)
}

// Pipelines compiles a sender's row rules for its tables, and returns the tables as they come out. Stamps names each table's timestamp, if any.
func Pipelines(in resolver.Incoming, stamps []string) (pipelines []*transform.Pipeline, out []*schema.Table, err error) {
	var faults report.Faults
	byName := map[schema.Name]*transform.Pipeline{}
	for i, t := range in.Sent {
		key := resolver.Section(in.Accept, t.Name)
		p, err := transform.NewPipeline("accept."+in.Sender+".table."+key, in.Accept.Table[key].Transform, transform.Shape{Table: t, Timestamp: stamps[i]})
		faults.Add(report.FaultsOf(err)...)
		pipelines, byName[t.Name] = append(pipelines, p), p
	}
	if len(faults) > 0 {
		return nil, nil, faults
	}
	for i, t := range in.Sent {
		out = append(out, transform.Relink(pipelines[i].Table(t), func(parent schema.Name) *transform.Pipeline { return byName[parent] }))
	}
	return pipelines, out, nil
}
