package importer

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/synch4go/synch/bundle"
	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/internal/merge"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/resolver"
	"github.com/synch4go/synch/schema"
)

// planSequences chooses the sequences to set up, under this database's names, and prepares the new tables for them.
// A site's own backup restores its sequences. A peer's bundle only makes new tables share one, as they do at the peer.
func (r *run) planSequences() {
	store, isStore := r.DB.(engine.SequenceStore)
	if !isStore {
		return
	}
	isBackup := r.manifest.Sender == r.manifest.Receiver
	created := &schema.Catalog{}
	for _, mapping := range r.plan.Tables {
		if mapping.Create || mapping.Unfilled {
			created.Tables = append(created.Tables, mapping.Target)
		}
	}
	r.sequences = nil
	numbered := map[schema.ColumnName]bool{}
	for _, s := range r.manifest.Sequences {
		columns := slices.DeleteFunc(r.mapColumns(s.Columns), func(name schema.ColumnName) bool {
			isUsable := !numbered[name] && (isBackup || created.FindColumn(name) != nil)
			numbered[name] = true
			return !isUsable
		})
		switch {
		case isBackup && (len(columns) > 0 || len(s.Columns) == 0):
			s.Columns, s.Owned = columns, s.Owned && len(columns) == 1
			r.sequences = append(r.sequences, s)
		case len(columns) > 1:
			r.sequences = append(r.sequences, schema.NewCounter(columns...))
		}
	}
	for _, t := range created.Tables {
		for _, c := range t.Columns {
			if name := (schema.ColumnName{Table: t.Name, Column: c.Name}); isWideIdentity(&c) && !numbered[name] {
				r.sequences = append(r.sequences, schema.NewCounter(name))
			}
		}
	}
	for i := range r.sequences {
		prepareNewColumns(store, &r.sequences[i], created, r.DB.Dialect().Traits().MaxName)
	}
}

// isWideIdentity reports whether an identity column is of a type that most engines number only through a sequence object.
func isWideIdentity(c *schema.Column) bool { return c.Identity && c.Type.Unsigned && c.Type.Bits == 64 }

// mapColumns returns the names that the sender's numeric columns have here, without those that are not here.
func (r *run) mapColumns(columns []schema.ColumnName) (local []schema.ColumnName) {
	for _, name := range columns {
		// A table whose rows have not changed is not in the bundle.
		t := resolver.TableNamed(r.plan.Catalog, name.Table.String())
		index := slices.IndexFunc(r.manifest.Tables, func(sent bundle.Table) bool { return sent.Name == name.Table })
		if index >= 0 {
			mapping := r.plan.Tables[index]
			t, name.Column = mapping.Target, mapping.TargetName(r.pipelines[index].Name(name.Column))
		}
		if t != nil && t.Has(name.Column) && t.Columns[t.Position(name.Column)].Type.IsNumber() {
			local = append(local, schema.ColumnName{Table: t.Name, Column: name.Column})
		}
	}
	return local
}

// prepareNewColumns names a sequence that no counter can stand for, and declares how new tables number its columns.
func prepareNewColumns(store engine.SequenceStore, s *schema.SequenceState, created *schema.Catalog, maxName int) {
	for _, name := range s.Columns {
		column := created.FindColumn(name)
		if column == nil {
			continue
		}
		if s.Name == (schema.Name{}) && (len(s.Columns) > 1 || isWideIdentity(column)) {
			s.Name = addSuffix(schema.Name{Schema: name.Table.Schema, Table: name.Table.Table + "_" + name.Column}, "_seq", maxName)
			s.Owned = len(s.Columns) == 1
		}
		column.Identity = !store.NeedsObject(s)
		column.NeverReuses = column.Identity
	}
}

// addSuffix appends to a name, which it shortens to keep it within maxName bytes.
func addSuffix(name schema.Name, suffix string, maxName int) schema.Name {
	name.Table = strings.ToValidUTF8(name.Table[:min(len(name.Table), maxName-len(suffix))], "") + suffix
	return name
}

// setUpSequences creates, alters and moves the planned sequences, once their tables exist.
// That commits by itself on some engines and is never rolled back on others, so a dry run leaves it out.
func (r *run) setUpSequences(ctx context.Context) error {
	store, isStore := r.DB.(engine.SequenceStore)
	if !isStore || len(r.sequences) == 0 || r.DryRun {
		return nil
	}
	catalog := r.plan.Catalog
	existing, err := store.ReadSequences(ctx, catalog)
	if err != nil {
		return err
	}
	var statements []string
	var creations []merge.Step
	taken := slices.Clone(catalog.Taken)
	for _, planned := range r.sequences {
		parts := []schema.SequenceState{planned}
		if !store.NeedsObject(&planned) && len(planned.Columns) > 1 {
			parts = splitByColumn(planned)
		}
		isExact := len(parts) == 1
		for _, s := range parts {
			match := r.findExistingSequence(store, &s, existing, taken)
			for i := 1; match == nil && slices.Contains(taken, s.Name); i++ {
				s.Name = addSuffix(planned.Name, fmt.Sprint(i), r.DB.Dialect().Traits().MaxName)
			}
			taken = append(taken, s.Name)
			keepIssuedNumbers(&s, match)
			steps, isPartExact := store.PlanSequence(&s, match, catalog)
			isExact = isExact && isPartExact
			if match == nil && store.NeedsObject(&s) {
				creations = append(creations, newCreationSteps(s.Name, steps)...)
			} else {
				statements = append(statements, steps...)
			}
		}
		if !isExact {
			r.plan.Notes.Append(report.New(report.SequenceNotKept, "sequence", planned.String()))
		}
	}
	if err := r.runFurtherDDL(ctx, creations); err != nil {
		return err
	}
	if err := engine.ExecAll(ctx, r.DB, statements...); err != nil || len(statements)+len(creations) == 0 {
		return err
	}
	catalog, err = r.DB.Catalog(ctx)
	if err == nil {
		r.plan.Rebind(catalog)
	}
	return err
}

// newCreationSteps returns the steps for the statements of a new sequence, of which the first creates it.
func newCreationSteps(name schema.Name, statements []string) []merge.Step {
	steps := merge.NewRepeatableSteps(statements...)
	if len(steps) > 0 {
		steps[0].Effect = &merge.Effect{Table: name, AnyObject: true}
	}
	return steps
}

// splitByColumn gives each column a counter of its own, at the position of the sequence that they share.
func splitByColumn(s schema.SequenceState) (counters []schema.SequenceState) {
	for _, column := range s.Columns {
		counter := s
		counter.Name, counter.Columns = schema.Name{}, []schema.ColumnName{column}
		counters = append(counters, counter)
	}
	return counters
}

// findExistingSequence returns what stands for a sequence in the database, or nil.
// Only a backup is matched by name: a peer must not attach its tables to one of this site's sequences.
func (r *run) findExistingSequence(
	store engine.SequenceStore, s *schema.SequenceState, existing []schema.SequenceState, taken []schema.Name,
) *schema.SequenceState {
	index := -1
	if store.NeedsObject(s) && r.manifest.Sender == r.manifest.Receiver {
		index = slices.IndexFunc(existing, func(other schema.SequenceState) bool { return other.Name == s.Name })
	}
	// If its name belongs to another object, the sequence was created under a different one.
	if index < 0 && len(s.Columns) > 0 && (!store.NeedsObject(s) || slices.Contains(taken, s.Name)) {
		index = slices.IndexFunc(existing, func(other schema.SequenceState) bool {
			return slices.Contains(other.Columns, s.Columns[0]) && (!store.NeedsObject(s) || other.Name != schema.Name{})
		})
	}
	if index < 0 {
		return nil
	}
	return &existing[index]
}

// keepIssuedNumbers moves s to the position of the existing sequence, if that has issued numbers beyond s.Next.
func keepIssuedNumbers(s, existing *schema.SequenceState) {
	if existing == nil || existing.Next == nil || s.Cycle || existing.Increment.Sign() != s.Increment.Sign() {
		return
	}
	if existing.Next.Cmp(existing.Start) != 0 && s.IsAfter(existing.Next, s.Next) {
		s.Next = existing.Next
	}
}
