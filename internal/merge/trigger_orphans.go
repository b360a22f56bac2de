package merge

import (
	"context"
	"slices"
	"strings"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/sqlgen"
)

// orphanCheck is a foreign key to one of the receiver's own tables, whose rows a trigger may change while foreign keys are off.
type orphanCheck struct {
	sqlgen.Reference
	// initialCount is the number of orphans before the merge. It is read only if needsInitialCount is set.
	initialCount      int64
	needsInitialCount bool
}

func (p *triggerPass) planOrphanChecks() {
	isCyclic := func(g group) bool { return g.isCyclic }
	if p.enforcesCycles() || p.traits.EnforcesKeys && !slices.ContainsFunc(p.groupTables(p.merged), isCyclic) {
		return
	}
	changed := engine.TableSet{All: p.reach.All}
	for name, triggers := range p.triggers {
		for _, trigger := range triggers {
			if trigger.ChangesExistingRows && (p.reach.Contains(name) || slices.Contains(p.written, name)) {
				for _, target := range trigger.Targets {
					changed.Add(target)
				}
			}
		}
	}
	for _, parent := range p.Plan.Catalog.Tables {
		if changed.Contains(parent.Name) && p.streamTables[parent.Name] == nil {
			for _, reference := range p.references[parent.Name] {
				p.orphanChecks = append(p.orphanChecks, &orphanCheck{Reference: reference, needsInitialCount: !p.canRepeatPass()})
			}
		}
	}
}

func (p *triggerPass) countOrphans(ctx context.Context, check *orphanCheck) (int64, error) {
	child := sqlgen.Merge{Dialect: p.dialect, Target: check.Child}
	return p.countRows(ctx, child.Orphans(check.Child, nil, check.ForeignKey))
}

func (p *triggerPass) countInitialOrphans(ctx context.Context) (err error) {
	for _, check := range p.orphanChecks {
		if check.needsInitialCount && err == nil {
			check.initialCount, err = p.countOrphans(ctx, check)
		}
	}
	return err
}

// refuseNewOrphans escalates when it first finds orphans, because they may have been there before the merge.
func (p *triggerPass) refuseNewOrphans(ctx context.Context) error {
	if p.orphanChecks == nil {
		return nil
	}
	written, err := p.getTriggerWrites(ctx)
	if err != nil {
		return err
	}
	var escalation error
	for _, check := range p.orphanChecks {
		if !written.Contains(check.Parent) {
			continue
		}
		orphanCount, err := p.countOrphans(ctx, check)
		switch {
		case err != nil:
			return err
		case orphanCount <= check.initialCount:
		case !check.needsInitialCount:
			check.needsInitialCount, escalation = true, errEscalated
		default:
			return report.New(report.TriggerLeftOrphans, "table", check.Parent.String(), "child", check.Child.Name.String(),
				"column", strings.Join(check.Columns, ", "), "trigger", p.nameTriggersOf(check.Parent))
		}
	}
	return escalation
}
