package importer

import (
	"slices"

	"github.com/synch4go/synch/internal/merge"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/resolver"
	"github.com/synch4go/synch/rules"
)

// mayBegin refuses, with [report.NotAlone], to run beside other imports what could meet them before it has a plan.
func (r *run) mayBegin() error {
	m := r.manifest
	if r.Beside && (!r.DB.Dialect().Traits().WritesAtOnce || !r.ledger.Exists() || len(m.Scripts)+len(m.Views) > 0 ||
		r.Accept.LocalSQL != rules.LocalSQL{}) {
		return report.New(report.NotAlone)
	}
	return nil
}

// mayWrite does so for a plan that would touch more than the rows which the stream has to itself.
func (r *run) mayWrite(ddl merge.DDL) error {
	touchesMore := func(m *resolver.Mapping) bool { return m.Origins != nil || m.Rules.LocalSQL != rules.LocalSQL{} }
	if r.Beside && (r.defines(ddl) || len(ddl.All()) > 0 || slices.ContainsFunc(r.plan.Tables, touchesMore) || r.ledger.MayContend(r.OwnsAlone)) {
		return report.New(report.NotAlone)
	}
	return nil
}

// mayRefuse keeps a bundle from being refused for the rows of another that is not in yet.
func (r *run) mayRefuse(err error) error {
	if r.Beside && (report.Is(err, report.NoParent) || report.Is(err, report.HasChildren) || report.Is(err, report.Deadlock)) {
		return report.New(report.NotAlone)
	}
	return err
}
