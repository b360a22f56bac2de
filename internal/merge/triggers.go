package merge

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/schema"
)

// protection is how a table of the stream is kept from the writes of triggers.
type protection uint8

const (
	unprotected protection = iota
	byGuard                // the engine skips them
	bySnapshot             // they are found by comparing with a copy, and then undone or refused
)

const (
	passSavepoint = "SAVEPOINT synch_pass"
	undoPass      = "ROLLBACK TO " + passSavepoint
)

// errEscalated ends a pass that has to be repeated with more protection.
var errEscalated = errors.New("the merge needs more protection from triggers")

// triggerPass writes tables while the receiver's triggers fire.
//
// Protection costs locks or a copy of a table, and most triggers need none: they set a timestamp or fill a log.
// So a pass protects only what triggers are known to write. If they write more, it is rolled back and repeated.
type triggerPass struct {
	*merger
	// merged has the tables to write, and written those whose triggers fire.
	merged  []*table
	written []schema.Name
	// stream has all the stream's tables, in the order of their names. It is empty in a load.
	stream []*table
	// reach has the tables that the triggers could write, and observed those that they were seen or predicted to.
	reach    engine.TableSet
	observed map[*table]bool

	protections map[*table]protection
	snapshots   []*snapshot
	// suppressed has the BEFORE triggers that skipped or redirected a write.
	suppressed map[*table]engine.TriggerScope
	// preserved has the tables whose BEFORE triggers changed a value that other triggers may have copied.
	preserved  map[*table]bool
	privileges map[*table]engine.TriggerPrivileges
	// orphanChecks has the foreign keys that triggers could break while the database does not enforce them.
	orphanChecks []*orphanCheck
}

func (m *merger) writeUnderTriggers(ctx context.Context, tables []*table, written []schema.Name) (err error) {
	m.triggers, err = m.DB.(engine.TriggerLister).ListTriggers(ctx, m.Plan.Catalog)
	if err != nil {
		return err
	}
	p := &triggerPass{merger: m, merged: tables, written: written, observed: map[*table]bool{}, protections: map[*table]protection{},
		suppressed: map[*table]engine.TriggerScope{}, preserved: map[*table]bool{}, privileges: map[*table]engine.TriggerPrivileges{}}
	p.reach = m.findTriggerReach(written, followEveryTrigger)
	if m.Stream != nil {
		p.stream = slices.SortedFunc(maps.Values(m.streamTables), func(a, b *table) int { return strings.Compare(a.name(), b.name()) })
	}
	p.planOrphanChecks()
	if _, err := p.protectTables(ctx, p.predictWrites()); err != nil {
		return err
	}
	for {
		isFinal, err := p.attemptPass(ctx)
		if isFinal {
			return err
		}
	}
}

// canRepeatPass is false if a second pass could repeat what triggers wrote to a table that cannot roll back.
func (p *triggerPass) canRepeatPass() bool {
	return !slices.ContainsFunc(p.Plan.Catalog.Tables, func(t *schema.Table) bool { return t.NoRollback })
}

// predictWrites returns the tables to protect from the first pass on.
func (p *triggerPass) predictWrites() engine.TableSet {
	_, isMonitored := p.DB.(engine.WriteMonitoring)
	if !isMonitored || !p.canRepeatPass() {
		return p.reach
	}
	predicted := p.findTriggerReach(p.written, func(trigger engine.Trigger) bool { return !trigger.TestsImportFlag })
	predicted.All = false
	return predicted
}

func (p *triggerPass) getPrivileges(ctx context.Context, t *table) (privileges engine.TriggerPrivileges, err error) {
	privileges, isCached := p.privileges[t]
	if !isCached {
		privileges, err = p.readPrivileges(ctx, t)
		p.privileges[t] = privileges
	}
	return privileges, err
}

// protectTables protects the stream's tables in a set, and reports whether any was unprotected.
func (p *triggerPass) protectTables(ctx context.Context, names engine.TableSet) (isNew bool, err error) {
	for _, t := range p.stream {
		if name := t.sql.Target.Name; !names.Contains(name) || !p.reach.Contains(name) || p.protections[t] != unprotected {
			continue
		}
		privileges, err := p.getPrivileges(ctx, t)
		if err != nil {
			return false, err
		}
		p.protections[t], p.observed[t], isNew = bySnapshot, true, true
		if privileges.CanGuard {
			p.protections[t] = byGuard
		}
	}
	return isNew, nil
}

// attemptPass runs one pass. Unless it is final, it has been rolled back, and the next has more protection.
func (p *triggerPass) attemptPass(ctx context.Context) (isFinal bool, err error) {
	if err := p.beginPass(ctx); err != nil {
		return true, err
	}
	marked := map[*table]*schema.Table{}
	for _, t := range p.merged {
		marked[t] = t.sql.Marked
	}
	failure := p.writeProtected(ctx)
	switch {
	case failure == nil:
		return true, p.releaseSavepoint(ctx, passSavepoint)
	case !errors.Is(failure, errEscalated) && report.ClassOf(failure) != report.Refused:
		return true, failure
	}
	if err := engine.ExecAll(ctx, p.DB, undoPass); err != nil && errors.Is(failure, errEscalated) {
		return true, err
	} else if err != nil {
		return true, failure // a trigger has ended the transaction
	}
	if !errors.Is(failure, errEscalated) {
		isNew, err := p.escalateAfterRefusal(ctx)
		if err != nil {
			return true, err
		} else if !isNew {
			return true, failure
		}
	}
	p.faults = nil
	for _, t := range p.merged {
		t.writeState, t.sql.Marked = writeState{}, marked[t]
	}
	return false, nil
}

func (p *triggerPass) beginPass(ctx context.Context) (err error) {
	for _, t := range p.stream {
		if p.protections[t] != bySnapshot || slices.ContainsFunc(p.snapshots, func(s *snapshot) bool { return s.original == t }) {
			continue
		}
		s, err := p.takeSnapshot(ctx, t)
		if err != nil {
			return inTable(t, err)
		}
		p.snapshots = append(p.snapshots, s)
	}
	if err := p.countInitialOrphans(ctx); err != nil {
		return err
	}
	if monitoring, isMonitored := p.DB.(engine.WriteMonitoring); isMonitored {
		p.monitor, err = monitoring.MonitorWrites(ctx, p.Plan.Catalog)
	}
	if err != nil {
		return err
	}
	return engine.ExecAll(ctx, p.DB, passSavepoint)
}

// escalateAfterRefusal reports whether another pass could succeed. A trigger's write may have been what the
// database rejected, so the tables are guarded. If they were, a trigger may have needed the row that it could not insert.
func (p *triggerPass) escalateAfterRefusal(ctx context.Context) (isNew bool, err error) {
	for _, t := range p.stream {
		if p.protections[t] != unprotected || !p.reach.Contains(t.sql.Target.Name) || !slices.Contains(p.merged, t) && !p.observed[t] {
			continue
		}
		privileges, err := p.getPrivileges(ctx, t)
		if err != nil {
			return false, err
		} else if privileges.CanGuard {
			p.protections[t], isNew = byGuard, true
		}
	}
	if isNew {
		return true, nil
	}
	for t := range p.observed {
		if p.protections[t] == byGuard {
			p.protections[t], isNew = bySnapshot, true
		}
	}
	return isNew, nil
}

// writeProtected writes the tables with the guards in force and the suppressed triggers off.
func (p *triggerPass) writeProtected(ctx context.Context) error {
	var restore []string
	for _, t := range p.merged {
		if scope := p.suppressed[t]; scope != 0 {
			statements, err := p.suppressTriggers(ctx, t, scope)
			if err != nil {
				return inTable(t, err)
			}
			restore = append(restore, statements...)
		}
		if p.preserved[t] {
			statements, err := p.preserveValues(ctx, t)
			if err != nil {
				return inTable(t, err)
			}
			restore = append(restore, statements...)
		}
	}
	removeGuards, err := p.guardTables(ctx)
	if err != nil {
		return err
	}
	failure := p.writeAndVerify(ctx)
	// After a failure the transaction may take no statement, and the rollback removes the guards anyway.
	if err := removeGuards(); failure != nil || err != nil {
		return cmp.Or(failure, err)
	}
	return engine.ExecAll(ctx, p.DB, restore...)
}

func (p *triggerPass) guardTables(ctx context.Context) (remove func() error, err error) {
	var guards []engine.GuardedTable
	for _, t := range p.stream {
		if p.protections[t] == byGuard {
			guards = append(guards, engine.GuardedTable{Table: t.sql.Target, Columns: schema.Names(t.sql.Columns),
				DeletedKeys: t.sql.Gone, Key: t.sql.Key, AllowsCascade: p.isCascadeTarget(t)})
		}
	}
	if guards == nil {
		return func() error { return nil }, nil
	}
	controller, err := p.getController()
	if err != nil {
		return nil, err
	}
	return controller.GuardTables(ctx, guards)
}

// isCascadeTarget reports whether the merge changes a value, or the letter case of a key, that the table refers to.
func (p *triggerPass) isCascadeTarget(t *table) bool {
	return slices.ContainsFunc(t.sql.Target.ForeignKeys, func(fk schema.ForeignKey) bool {
		parent := p.streamTables[fk.Parent]
		return parent != nil && (parent.reassignments != nil || len(parent.sql.FoldingKey()) > 0)
	})
}

func (p *triggerPass) writeAndVerify(ctx context.Context) error {
	for _, phase := range []func(context.Context) error{
		func(ctx context.Context) error { return p.writeTables(ctx, p.merged) },
		p.fireDeferredTriggers,
		p.checkTriggerWrites,
		func(ctx context.Context) error { return p.enforcePostcondition(ctx, p.merged, p) },
		p.checkTriggerWrites,
		p.enforceSnapshots,
		p.refuseNewOrphans,
	} {
		if err := phase(ctx); err != nil {
			return err
		}
	}
	for _, t := range p.merged {
		t.public.Counts.Adjusted += t.restampedRows
	}
	return p.restoreConstraints(ctx, p.merged)
}

func (p *triggerPass) fireDeferredTriggers(ctx context.Context) error {
	if deferred, defers := p.DB.(engine.DeferredTriggers); defers {
		return deferred.FireDeferredTriggers(ctx)
	}
	return nil
}

// getTriggerWrites returns the tables that triggers may have written in this pass.
func (p *triggerPass) getTriggerWrites(ctx context.Context) (engine.TableSet, error) {
	if p.monitor == nil {
		return p.reach, nil
	}
	return p.monitor.GetTriggerWrites(ctx)
}

// checkTriggerWrites escalates if triggers wrote an unprotected table, and refuses temporary values that one may have stored.
func (p *triggerPass) checkTriggerWrites(ctx context.Context) error {
	written, err := p.getTriggerWrites(ctx)
	if err != nil {
		return err
	}
	isNew, err := p.protectTables(ctx, written)
	if err != nil {
		return err
	} else if isNew {
		return errEscalated
	}
	for _, t := range p.merged {
		ownReach := func() engine.TableSet {
			return p.findTriggerReach([]schema.Name{t.sql.Target.Name}, followEveryTrigger)
		}
		hasChangedOwnColumns, err := p.hasChangedOwnColumns(ctx, t)
		if err != nil {
			return err
		}
		if hasChangedOwnColumns || t.parkedColumns != nil && !written.IsEmpty() && !ownReach().IsEmpty() {
			p.faults.Add(report.New(report.TriggerSeesSwap, "table", t.name(), "column", strings.Join(t.parkedColumns, ", "), "trigger", p.nameTriggers(t)))
		}
	}
	return p.faults.Err()
}

// checkRepairable returns nil if writing a table's rows once more is safe. A missing row may have been
// stored under another key or in another table, and to insert it again would leave that copy behind.
func (p *triggerPass) checkRepairable(ctx context.Context, t *table, found drift) error {
	privileges, err := p.getPrivileges(ctx, t)
	if err != nil {
		return err
	}
	scope := p.suppressed[t]
	if found.missing > 0 {
		scope |= engine.BeforeWriteTriggers
	}
	if found.undeleted > 0 {
		scope |= engine.BeforeDeleteTriggers
	}
	switch {
	case found.missing > 0 && t.sql.Target.HasHeirs:
	case privileges.CanSuppress && scope != p.suppressed[t]:
		p.suppressed[t] = scope
		return errEscalated
	case privileges.CanSuppress && found.different > 0:
		return p.escalateToPreserve(ctx, t)
	case found.missing == 0 || privileges.CanSuppress || p.protections[t] == bySnapshot || p.Stream == nil:
		return nil
	}
	return p.refuseDrift(ctx, []*table{t}, p)
}

// escalateToPreserve escalates if triggers wrote to any table. They may have copied a changed value, and would not see its repair.
func (p *triggerPass) escalateToPreserve(ctx context.Context, t *table) error {
	if _, preserves := p.DB.(engine.ValuePreserver); !preserves || p.preserved[t] || !t.sql.Target.HasTriggers || t.skipsTriggers {
		return nil
	}
	written, err := p.getTriggerWrites(ctx)
	if err != nil || written.IsEmpty() {
		return err
	}
	p.preserved[t] = true
	return errEscalated
}

func (p *triggerPass) preserveValues(ctx context.Context, t *table) (remove []string, err error) {
	// Creating a trigger locks the table.
	if _, err := p.getController(); err != nil {
		return nil, err
	}
	return p.DB.(engine.ValuePreserver).PreserveValues(ctx, t.sql.Target, schema.Names(t.sql.Columns))
}

// suppressIfPermitted disables a table's triggers where the engine can. The pass may be nil.
func (p *triggerPass) suppressIfPermitted(ctx context.Context, t *table) (restore []string, err error) {
	if p == nil || !t.sql.Target.HasTriggers || t.skipsTriggers {
		return nil, nil
	}
	privileges, err := p.getPrivileges(ctx, t)
	if err != nil || !privileges.CanSuppress {
		return nil, err
	}
	return p.suppressTriggers(ctx, t, engine.AllTriggers)
}
