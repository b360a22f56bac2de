package merge

import (
	"slices"
	"strings"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/schema"
)

// listTriggeredTables returns the tables with enabled triggers that the merge writes.
func listTriggeredTables(tables []*table) (names []schema.Name) {
	for _, t := range tables {
		if t.sql.Target.HasTriggers && !t.skipsTriggers && (t.writes() || t.public.Counts.Deleted > 0) {
			names = append(names, t.sql.Target.Name)
		}
		for _, r := range t.reassignments {
			if r.followerCount > 0 && r.Child.HasTriggers {
				names = append(names, r.Child.Name)
			}
		}
	}
	return names
}

// exposesParkedValues reports whether a trigger would see the temporary value of a row, when that is updated or deleted.
func (m *merger) exposesParkedValues(t *table) bool {
	return !t.skipsTriggers && slices.ContainsFunc(m.triggers[t.sql.Target.Name], func(trigger engine.Trigger) bool {
		return trigger.OnUpdate || trigger.OnDelete && t.public.Counts.Deleted > 0
	})
}

func followEveryTrigger(engine.Trigger) bool { return true }

// findTriggerReach returns the tables that writes to some tables may change, through the triggers that follows accepts.
func (m *merger) findTriggerReach(written []schema.Name, follows func(engine.Trigger) bool) (reach engine.TableSet) {
	pending := slices.Clone(written)
	visit := func(name schema.Name) {
		if !reach.Names[name] {
			reach.Add(name)
			pending = append(pending, name)
		}
	}
	for len(pending) > 0 {
		name := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		for _, trigger := range m.triggers[name] {
			if follows(trigger) {
				reach.All = reach.All || trigger.HasUnknownTargets
				for _, target := range trigger.Targets {
					visit(target)
				}
			}
		}
		// The merge checks the children of its own deletes and updates, but not those of a trigger's.
		for _, r := range m.references[name] {
			if reach.Names[name] && m.traits.EnforcesKeys && (r.OnDelete != "" || r.OnUpdate != "") {
				visit(r.Child.Name)
			}
		}
	}
	return reach
}

func (p *triggerPass) nameTriggers(t *table) string { return p.nameTriggersOf(t.sql.Target.Name) }

// nameTriggersOf lists the triggers that may have changed a table: those known to write it, or else all that fired.
func (p *triggerPass) nameTriggersOf(name schema.Name) string {
	if p == nil {
		return ""
	}
	var certain, possible []string
	for _, written := range p.written {
		for _, trigger := range p.triggers[written] {
			targets := p.findTriggerReach(trigger.Targets, followEveryTrigger)
			switch {
			case trigger.Name == "":
			case slices.Contains(trigger.Targets, name) || targets.Names[name]:
				certain = append(certain, trigger.Name)
			case written == name || trigger.HasUnknownTargets || targets.All:
				possible = append(possible, trigger.Name)
			}
		}
	}
	if certain == nil {
		certain = possible
	}
	slices.Sort(certain)
	certain = slices.Compact(certain)
	const maxNames = 10
	return strings.Join(certain[:min(len(certain), maxNames)], ", ")
}
