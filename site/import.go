package site

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/synch4go/synch/bundle"
	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/internal/importer"
	"github.com/synch4go/synch/internal/ledger"
	"github.com/synch4go/synch/internal/panics"
	"github.com/synch4go/synch/internal/state"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/rules"
)

// ImportOptions says what to import, and how.
type ImportOptions = rules.ImportOptions

// intake is one run of Import.
type intake struct {
	*Site
	ImportOptions
	// beside says that other senders' bundles are being imported too.
	beside bool
	signer *bundle.Keys
	cards  peers
	store  *state.Store
	files  []report.File
}

// Import takes in the bundles, audits and receipts at the paths: each stream in its order, and different senders' side by side.
func (s *Site) Import(ctx context.Context, options ImportOptions) (*report.Run, error) {
	return s.run(ctx, "import", options.DryRun, func(ctx context.Context, run *report.Run, store *state.Store) error {
		files, err := s.takeIn(ctx, store, options, false)
		run.Files = append(run.Files, files...)
		return err
	})
}

func (s *Site) takeIn(ctx context.Context, store *state.Store, options ImportOptions, beside bool) (_ []report.File, err error) {
	in := &intake{Site: s, ImportOptions: options, beside: beside, store: store}
	if err := validateImportOptions(options); err != nil {
		return nil, err
	}
	if in.Out, err = s.out(in.Out); err != nil {
		return nil, err
	}
	if in.signer, err = s.keys(); err != nil {
		return nil, err
	}
	if in.cards, err = s.peers(); err != nil {
		return nil, err
	}
	files, err := gather(options.Paths)
	if err != nil {
		return nil, err
	}
	for _, f := range files {
		defer f.Close()
	}
	err = in.takeAll(ctx, in.sort(in.admit(ctx, files)))
	return in.files, err
}

// sort returns the files that are for this site, oldest first: each receipt by
// itself, and the others by stream. It reports on the rest.
func (in *intake) sort(files []*found) (groups [][]*found) {
	files = slices.DeleteFunc(files, func(f *found) bool {
		why := in.passOver(f.manifest)
		if why != nil {
			in.files = append(in.files, f.describe(report.File{Outcome: report.PassedOver, Notes: report.Faults{why}}))
		}
		return why != nil
	})
	slices.SortStableFunc(files, func(a, b *found) int { return a.manifest.Created.Compare(b.manifest.Created) })
	places := map[bundle.Stream]int{}
	for _, f := range files {
		if place, known := places[f.manifest.Stream]; known && f.manifest.Kind != bundle.Receipt {
			groups[place] = append(groups[place], f)
			continue
		}
		if f.manifest.Kind != bundle.Receipt {
			places[f.manifest.Stream] = len(groups)
		}
		groups = append(groups, []*found{f})
	}
	return groups
}

// take reads a file again, and lists the result that use gives for it.
func (in *intake) take(ctx context.Context, f *found, use func(*bundle.Reader) (report.File, error)) {
	result := f.manifest.Summary(report.Rejected)
	f.passable = false
	err := in.read(ctx, f, in.cards, func(r *bundle.Reader, size int64) (err error) {
		if r.Manifest.ID != f.manifest.ID || r.Manifest.Stream != f.manifest.Stream || r.Manifest.Kind != f.manifest.Kind {
			return errors.New("the file was replaced while it was being read")
		}
		err = panics.Catch(func() (err error) {
			result, err = use(r)
			return err
		})
		if result.Bytes = size; err == nil && result.Outcome == report.Rejected {
			return result.Faults.Err()
		}
		return err
	})
	if err != nil {
		result.Outcome, result.Faults = report.Rejected, faultsOf(ctx, err)
	}
	if result.Outcome == report.Rejected {
		result.Tables = nil
	}
	in.files = append(in.files, f.describe(result))
}

func (in *intake) takeReceipt(ctx context.Context, f *found) {
	in.take(ctx, f, func(r *bundle.Reader) (result report.File, err error) {
		err = in.holding(ctx, in.store, feedLock(r.Manifest.Feed), func() (err error) {
			result, err = importer.TakeReceipt(ctx, r, in.store, in.DryRun)
			return err
		})
		return result, err
	})
}

// next returns the place of the file to take at a position: an audit of that position,
// else the bundle that applies and reaches furthest, else the earliest, to say why it does not.
func next(files []*found, at bundle.Position) (place int, applies bool) {
	if i := slices.IndexFunc(files, func(f *found) bool { return f.manifest.Audits(at) }); i >= 0 {
		return i, true
	}
	for i, f := range slices.Backward(files) {
		if f.manifest.Kind == bundle.Data && f.manifest.AppliesAt(at) == nil {
			return i, true
		}
	}
	return 0, false
}

func (in *intake) takeStream(ctx context.Context, files []*found) error {
	if in.DryRun && len(files) > 1 {
		return in.previewStream(ctx, files)
	}
	return in.takeInOrder(ctx, files, func(ctx context.Context, _ *found, r *bundle.Reader) (report.File, error) {
		return in.apply(ctx, r)
	})
}

// takeInOrder calls apply for each of a stream's files, in the order that its position calls for.
func (in *intake) takeInOrder(
	ctx context.Context, files []*found, apply func(context.Context, *found, *bundle.Reader) (report.File, error),
) error {
	slices.SortStableFunc(files, func(a, b *found) int {
		return cmp.Or(cmp.Compare(a.manifest.Epoch, b.manifest.Epoch), cmp.Compare(a.manifest.Number, b.manifest.Number))
	})
	var at bundle.Position
	if len(files) > 1 || files[0].manifest.Kind == bundle.Audit {
		err := in.withDatabase(ctx, engine.Pretend, func(db engine.Conn) (err error) {
			at, err = ledger.Position(ctx, db, files[0].manifest.Stream)
			return err
		})
		if err != nil {
			return err
		}
	}
	// planned is set once a dry run has gone past the position that the database has.
	planned := false
	for len(files) > 0 && ctx.Err() == nil {
		place, applies := next(files, at)
		f := files[place]
		m, outdated := f.manifest, f.manifest.Epoch < at.Epoch || f.manifest.Epoch == at.Epoch && f.manifest.Number < at.Number
		files = slices.Delete(files, place, place+1)
		in.take(ctx, f, func(r *bundle.Reader) (report.File, error) {
			if m.Kind == bundle.Audit && outdated && !f.outright || planned && !applies && (outdated || m.Position() == at) {
				result := m.Summary(report.PassedOver)
				result.Tables = nil
				return result, nil
			}
			result, err := apply(ctx, f, r)
			if m.Kind == bundle.Data && (result.Outcome == report.Planned || result.Outcome == report.Applied) {
				at, planned = m.Position(), in.DryRun
			}
			return result, err
		})
	}
	return ctx.Err()
}

func (in *intake) newImportJob(r *bundle.Reader, accept *rules.Accept, db engine.Conn) *importer.Job {
	sender := r.Manifest.Sender
	return &importer.Job{
		ImportOptions: in.ImportOptions, File: r, Keys: in.signer, Accept: accept, Hooks: in.hooks, State: in.store, DB: db,
		Owns:      func(peer string) rules.Codes { return in.Config.peer(peer).Owns },
		Returning: in.Config.feedsTo(sender),
		OwnsAlone: func() bool { return in.ownsAlone(sender) },
	}
}

func (in *intake) apply(ctx context.Context, r *bundle.Reader) (report.File, error) {
	m, missing := r.Manifest, engine.Create
	if in.DryRun || m.Kind == bundle.Audit {
		missing = engine.Pretend
	}
	result := importer.Result{File: m.Summary(report.Rejected)}
	accept, err := in.accepting(m.Sender)
	if err != nil {
		return result.File, err
	}
	retries, err := engine.Retry(ctx, func() error {
		return in.inTurn(ctx, r, func(beside bool) error {
			result.Faults = nil
			return in.withDatabase(ctx, missing, func(db engine.Conn) error {
				job := in.newImportJob(r, accept, db)
				job.Beside = beside
				result = importer.Run(ctx, job)
				return result.Faults.Err()
			})
		})
	})
	if result.Notes.Append(retries...); result.Faults != nil && !report.Is(err, report.Cancelled) {
		err = nil // it is in the result
	}
	if err != nil || in.DryRun || m.Kind == bundle.Audit {
		return result.File, err
	}
	err = in.store.NoteIncoming(context.WithoutCancel(ctx), m.Stream, func(note *bundle.Incoming) {
		if report.ClassOf(result.Faults.Err()) != report.Failure {
			note.Position = result.Position
		}
		switch result.Outcome {
		case report.Applied:
			note.At, note.Refusal = time.Now(), nil
		case report.AlreadyApplied:
			// A commit that got no answer has happened after all.
			if note.Refusal != nil && note.Refusal.Number == m.Number && report.Is(note.Refusal.Faults.Err(), report.CommitUnknown) {
				note.At, note.Refusal = note.Refusal.At, nil
			}
		case report.Rejected:
			note.Refusal = &report.Refusal{Number: m.Number, At: time.Now(), Faults: result.Faults}
		}
	})
	if err == nil && m.Sender == m.Receiver && result.Outcome == report.Applied {
		err = in.restored(context.WithoutCancel(ctx), m)
	}
	for i := 0; i < len(m.Labels) && err == nil; i++ {
		err = in.store.NoteLabel(context.WithoutCancel(ctx), m.Labels[i], &bundle.Labelled{Stream: m.Stream, Number: m.Number, At: time.Now(), Faults: result.Faults})
	}
	if err != nil {
		result.Faults.Append(report.FaultsOf(err)...)
	}
	return result.File, nil
}
