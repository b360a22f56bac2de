package importer

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/internal/ledger"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

// script is one version of a script that has yet to run here.
type script struct{ id, sql string }

// text is what an import has yet to do with a bundle's SQL text.
type text struct {
	before, after []script
	// skipped names the versions that the operator passes over.
	skipped []string
	views   []schema.View
	// attached has what went with the views that were dropped for now.
	attached   []string
	partitions []partitions
}

// allowsText reports whether the sender's SQL may run. SQL can reach any row, so a flag that is typed
// for a stick full of bundles does not free a sender that the rules confine to its own.
func (r *run) allowsText() bool { return r.Accept.Scripts || r.AllowScripts && !r.Accept.Confined() }

// notCarried returns the note on why a view or partitions cannot be made here, or nil if they can.
func (r *run) notCarried(what string) *report.Fault {
	switch {
	case !slices.Contains(r.DB.Engines(), r.manifest.Engine):
		return report.New(report.OtherEngine, "what", what, "engine", r.manifest.Engine)
	case !r.allowsText():
		return r.manifest.Fault(report.TextNotAllowed, "what", what)
	}
	return nil
}

func (r *run) note(note *report.Fault) { r.result.Notes.Append(note) }

// list shows SQL text in the result of a dry run.
func (r *run) list(what, sql string) {
	if r.DryRun {
		r.result.SQL = append(r.result.SQL, "-- "+what+"\n"+strings.TrimRight(sql, "; \n"))
	}
}

// passesOver reports whether the operator skips this version, or once did.
func (r *run) passesOver(id string) bool {
	if slices.Contains(r.SkipScripts, id) && !r.ledger.HasAny(id, ledger.Skipped) {
		r.text.skipped = append(r.text.skipped, id)
		r.note(report.New(report.ScriptSkipped, "script", id))
		return true
	}
	return r.ledger.HasAny(id, ledger.Skipped)
}

// chooseText finds the scripts and views that are for this database, and refuses scripts that may not run.
func (r *run) chooseText(ctx context.Context) error {
	m, seen := r.manifest, map[string]bool{}
	var due []string
	for _, s := range m.Scripts {
		v := s.For(r.DB.Engines())
		if v == nil {
			engines := sqlgen.Map(s.Variants, func(v schema.Variant) string { return v.Engine })
			r.note(m.Fault(report.NoVariant, "script", s.Name, "engine", strings.Join(engines, ", "), "own", r.DB.Engines()[0]))
			continue
		}
		id := schema.Versioned(s.Name, v.Version)
		if v.SQL == "" || seen[id] || r.ledger.HasAny(id, ledger.Ran) {
			continue
		}
		if seen[id] = true; r.passesOver(id) {
			continue
		}
		if due = append(due, id); s.When == schema.Before {
			r.text.before = append(r.text.before, script{id, v.SQL})
		} else {
			r.text.after = append(r.text.after, script{id, v.SQL})
		}
	}
	switch ids := strings.Join(due, ", "); {
	case len(due) == 0 || r.allowsText():
		return r.chooseViews(ctx)
	case r.Accept.Confined():
		return m.Fault(report.ScriptConfined, "script", ids)
	default:
		return m.Fault(report.ScriptNotAllowed, "script", ids)
	}
}

// commitsAlone reports whether any of the scripts cannot be part of the import's transaction.
func (r *run) commitsAlone(scripts []script) bool {
	return slices.ContainsFunc(scripts, func(s script) bool {
		return r.ledger.HasAny(s.id, ledger.Steps) ||
			slices.ContainsFunc(r.DB.Split(s.sql), func(s engine.Statement) bool { return s.Effect >= engine.MayCommit })
	})
}

// beforePlan runs the scripts that come first, if they can change the structure, and returns the catalog that they leave.
// That is nil after a dry run that could not try them.
func (r *run) beforePlan(ctx context.Context, catalog *schema.Catalog) (_ *schema.Catalog, err error) {
	for _, s := range r.text.before {
		r.list("script "+s.id, s.sql)
	}
	switch {
	case len(r.text.before) == 0:
		return catalog, nil
	case r.DB.Dialect().Traits().TransactionalDDL:
		err = r.begin(ctx)
	case r.DryRun:
		return nil, nil
	case !r.commitsAlone(r.text.before):
		return catalog, nil
	default:
		err = r.File.Verify()
	}
	if err == nil {
		err = r.runScripts(ctx, &r.text.before)
	}
	if err != nil {
		return nil, err
	}
	return r.DB.Catalog(ctx)
}

// listAfter shows what follows the rows.
func (r *run) listAfter() {
	for _, view := range r.text.views {
		if !r.hasVersion(view) {
			r.list("view "+viewID(view), view.SQL)
		}
	}
	for _, s := range r.text.after {
		r.list("script "+s.id, s.sql)
	}
}

// runScripts runs scripts and takes them off their list: in the transaction if it is open, and otherwise in steps.
func (r *run) runScripts(ctx context.Context, scripts *[]script) error {
	for _, s := range *scripts {
		var err error
		if !r.inTransaction {
			err = r.runSteps(ctx, s)
		} else if err = engine.RunScript(ctx, r.DB, s.sql); err == nil {
			err = r.ledger.Mark(ctx, r.manifest, ledger.Ran, s.id, r.manifest.ID)
		}
		if err != nil {
			return r.textFailed(s.id, err)
		}
		if !r.DryRun && !r.inTransaction {
			r.note(report.New(report.ScriptRan, "script", s.id))
		} else if !r.DryRun {
			r.ranWithin = append(r.ranWithin, report.New(report.ScriptRan, "script", s.id))
		}
	}
	*scripts = nil
	return nil
}

// runSteps commits a script piece by piece, and starts after the pieces that an earlier try committed.
// A piece is one statement that may commit by itself, or all those up to the next such one.
func (r *run) runSteps(ctx context.Context, s script) error {
	statements := r.DB.Split(s.sql)
	if i := slices.IndexFunc(statements, func(s engine.Statement) bool { return s.Effect == engine.Controls }); i >= 0 {
		return engine.EndsTransaction(statements[i].SQL)
	}
	done, _ := strconv.Atoi(r.ledger.Marked(ledger.Steps, s.id))
	done = min(done, len(statements))
	return engine.KeepingSettings(ctx, r.DB, func() error {
		for _, earlier := range statements[:done] {
			if earlier.Effect == engine.SetsSession {
				_ = engine.ExecAll(ctx, r.DB, earlier.SQL) // it may name what a later step took away
			}
		}
		for !r.ledger.HasAny(s.id, ledger.Ran) {
			taken, err := r.runStep(ctx, statements[done:])
			if err != nil {
				return err
			}
			// What has been done must be recorded, even if the run is being stopped.
			recording, mark, value := context.WithoutCancel(ctx), ledger.Steps, ""
			if done += taken; done < len(statements) {
				value = strconv.Itoa(done)
			} else if err = r.ledger.Mark(recording, r.manifest, mark, s.id, ""); err == nil {
				mark, value = ledger.Ran, r.manifest.ID
			}
			if err == nil {
				err = r.ledger.Mark(recording, r.manifest, mark, s.id, value)
			}
			if err == nil {
				err = r.commit(ctx)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// runStep runs the first piece of the statements, and leaves a transaction open for its record.
func (r *run) runStep(ctx context.Context, statements []engine.Statement) (taken int, err error) {
	taken = slices.IndexFunc(statements, func(s engine.Statement) bool { return s.Effect >= engine.MayCommit })
	if taken < 0 {
		taken = len(statements)
	}
	// The lock comes first also for DDL, to be sure of a ledger that can be written.
	err = r.begin(ctx)
	isDDL := taken == 0 && len(statements) > 0 && statements[0].Effect == engine.Commits
	if err == nil && isDDL {
		err = r.commit(ctx)
	}
	if err != nil {
		return 0, err
	}
	for _, s := range statements[:min(max(taken, 1), len(statements))] {
		if _, err := r.DB.Exec(ctx, s.SQL); err != nil {
			return 0, &failedAt{err, s.SQL}
		}
	}
	return max(taken, 1), r.begin(context.WithoutCancel(ctx))
}

// failedAt is the failure of one statement.
type failedAt struct {
	error
	sql string
}

func (f *failedAt) Unwrap() error { return f.error }

// textFailed puts an error down to a version of a script or a view, unless it is one that passes by itself.
func (r *run) textFailed(id string, err error) error {
	cause := report.FaultsOf(err)[0]
	if cause.Passing() {
		return err
	}
	// The database's words may show this site's data, so they stay out of the receipt.
	words := cause.Local
	if cause.Code == report.EndsTransaction || words == "" {
		words = cause.Error()
	}
	fault := r.manifest.Fault(report.ScriptFailed, "script", id, "local", strings.TrimSuffix(words, "."))
	if at, ok := errors.AsType[*failedAt](err); ok {
		fault = fault.With("statement", engine.Opening(at.sql))
	}
	return fault.With("steps", r.ledger.Marked(ledger.Steps, id))
}
