package exporter

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/synch4go/synch/bundle"
	"github.com/synch4go/synch/internal/fingerprint"
	"github.com/synch4go/synch/internal/shelf"
	"github.com/synch4go/synch/internal/state"
	"github.com/synch4go/synch/internal/transform"
	"github.com/synch4go/synch/picker"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/resolver"
	"github.com/synch4go/synch/schema"
)

// table is one table's share of an export.
type table struct {
	run *export
	resolver.Spec
	// sent is the table as it comes out of the pipeline, which may be nil. Its columns start with those of Table.
	sent     *schema.Table
	pipeline *transform.Pipeline
	// picker, if set, reads the rows in place of SQL. They cannot be read again by key, so they wait on the pile.
	// So do the first of those that a timestamp has chosen, since nearly all of them will be wanted.
	picker picker.Picker
	pile   *shelf.Pile
	// piledReading is the query that the batches on the pile came from.
	piledReading *reading

	name  string
	state *state.Table
	// repairsName is the name that the table had when receipts last asked for its rows.
	repairsName string
	// fresh says that nothing is stored about the rows.
	fresh bool
	// keyConverter is set if the stored keys have to be rewritten for the key's new types.
	keyConverter *keyConverter
	keyAt, allAt []int
	// readable is false if a refusal came from the database, whose snapshot is then lost.
	readable bool
	faults   report.Faults

	// wanted is set for a referenced table.
	wanted demands
	// owners has the rule for each peer that also writes the table. It may
	// go by the value in ownerColumn, and by the table of origins if there is one.
	owners      map[string]own
	ownerColumn string
	origins     *schema.Table
	// isOriginsBackup says that the rows are the origins of another table, which only the site itself gets.
	isOriginsBackup bool
	// skipsOriginsBackup says that the table has origins which its backup cannot have.
	skipsOriginsBackup bool

	audience audience
	outbox   outbox
	// listings has the table as it appears in a manifest, with only the changes and whole.
	listings [2]bundle.Table
}

func (e *export) newTable(spec resolver.Spec) *table {
	return &table{run: e, Spec: spec, name: spec.Table.Name.String(), wanted: demands{}, keyAt: spec.Table.Positions(spec.Table.Key)}
}

// routed reports whether the peers' codes say who gets a row.
func (t *table) routed() bool { return t.Referenced || t.Source.RouteColumn() != nil }

// alike reports whether all rows have the empty route.
func (t *table) alike() bool { return !t.routed() && t.ownerColumn == "" && t.origins == nil }

func digest[T any](value T) string {
	text, _ := json.Marshal(value) // definitions always marshal
	return fmt.Sprintf("%.12x", sha256.Sum256(text))
}

// keyShape changes when old keys can no longer be read as keys of the table.
func keyShape(t *schema.Table) string {
	var parts []string
	for _, c := range t.Pick(t.Key) {
		form := c.Type.Kind.String()
		if c.Type.IsText() {
			form = "text"
		} else if c.Type.Kind == schema.Decimal {
			form = fmt.Sprint(form, c.Type.InWord(), c.Type.Scale)
		}
		parts = append(parts, form)
	}
	return digest(parts)
}

// review notes, in the feed's state, the tables that came, went or changed their shape.
func (e *export) review(tables []*table) {
	listed, renamed := map[string]bool{}, e.renameTables(tables)
	for _, t := range tables {
		t.state, t.repairsName = e.feed.Tables[t.name], cmp.Or(renamed[t.name], t.name)
		t.recallNames()
		// Under other rules, rows that nobody stamped have other values.
		shape, key := rowShape(t.sent)+digest(t.Transform), keyShape(t.sent)
		switch {
		case t.state == nil:
			t.state, t.fresh = &state.Table{}, true
		case t.state.KeyShape != key || !t.keepsKey():
			t.state, t.fresh = &state.Table{Rekeyed: e.generation}, true
		case e.Resync && !t.intact():
			t.state, t.fresh = &state.Table{Horizon: e.generation}, true
		case !t.planKeyConversion(shape):
			t.state, t.fresh = &state.Table{Rekeyed: e.generation}, true
		}
		if t.state.Dormant || t.state.Shape != shape {
			t.state.Since = e.generation
		}
		t.state.Shape, t.state.KeyShape, t.state.KeyTypes = shape, key, getKeyTypes(t.sent)
		t.noteDefinition()
		t.state.Fields = e.sourced[t.Source.Table.Name].found
		e.feed.Tables[t.name], listed[t.name] = t.state, true
	}
	for name, t := range e.feed.Tables {
		// Its state stays, so that its deletes are found if it comes back.
		t.SetDormant(!listed[name], e.generation)
		e.lastRemoval = max(e.lastRemoval, t.GetAbsentSince())
	}
}

func (t *table) stored() (*fingerprint.Set, error) {
	return fingerprint.Open(t.run.State.Dir, fingerprint.Ref{File: t.state.File, Inline: t.state.Inline})
}

func (t *table) intact() bool {
	set, err := t.stored()
	if err == nil {
		defer set.Close()
		err = set.Each(func(*fingerprint.Entry) {})
	}
	return !errors.Is(err, fingerprint.ErrDamaged)
}

func (t *table) newSet() *fingerprint.Set {
	return fingerprint.New(t.run.State.Dir, t.run.feed.FilePrefix())
}

// listing is how the table appears in a peer's manifest.
func (t *table) listing(r *recipient) *bundle.Table {
	if r.wantsWhole(t) {
		return &t.listings[1]
	}
	return &t.listings[0]
}

// needsAll reports whether the first read has to give every row, to a peer or to an audit.
func (t *table) needsAll() bool {
	return t.run.Audit || slices.ContainsFunc(t.audience.classes, func(c *class) bool { return c.whole })
}

func (t *table) export(ctx context.Context) error {
	for i := range t.listings {
		t.listings[i] = bundle.Table{Table: *t.sent, Whole: i == 1, KeepsDeparted: !t.Deletes, Timestamp: t.pipeline.Name(t.Timestamp)}
	}
	t.listPartitioning()
	t.classify()
	t.outbox.table = t
	defer func() { t.audience = audience{} }()
	stamps := t.planStamps(t.needsAll() || t.isReadOnce())
	// Without a snapshot, a row that the filter chose may not be the one whose key is listed afterwards.
	if stamps.filter != "" && !t.Table.NoRollback || t.isReadOnce() && slices.ContainsFunc(t.audience.classes, func(c *class) bool { return c.peers != nil && !c.whole }) {
		waiting, err := shelf.New(t.run.Scratch)
		if err != nil {
			return err
		}
		defer waiting.Close()
		t.pile = &shelf.Pile{Shelf: waiting}
	}
	survey := t.newSet()
	defer survey.Close()
	if err := t.scan(ctx, survey, stamps); err != nil {
		return t.Explain(t.run.Feed, err)
	}
	if t.readable = true; len(t.faults) > 0 {
		return t.faults
	}
	// With nothing to compare and no key to doubt, the survey is already the new state.
	if t.fresh && !t.KeyDeclared && t.origins == nil {
		return t.keep(survey)
	}
	err := t.sendChanges(ctx, survey)
	if errors.Is(err, fingerprint.ErrDamaged) {
		return report.New(report.StateDamaged, "table", t.name, "feed", t.run.Feed)
	}
	return report.InTable(err, t.name)
}

func (t *table) keep(set *fingerprint.Set) error {
	if t.run.DryRun {
		return nil
	}
	ref, err := set.Store()
	t.state.File, t.state.Inline = ref.File, ref.Inline
	return err
}
