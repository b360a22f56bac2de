package importer

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/synch4go/synch/callback"
	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/internal/ledger"
	"github.com/synch4go/synch/internal/tabulate"
	"github.com/synch4go/synch/picker"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/resolver"
	"github.com/synch4go/synch/rules"
	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

// LoadJob merges one source into the site's database.
type LoadJob struct {
	rules.LoadOptions
	Site, User string
	// Name is the source's. It is empty for a file that has no section, of which nothing is remembered.
	Name    string
	Request picker.Request
	Open    picker.Open
	// Settings is the source as synch.toml has it, without the values of variables.
	Settings *rules.Source
	// Scratch is the folder for what waits to be merged, and Rejects that for bad records.
	Scratch, Rejects string
	Hooks            *callback.Registry
	// Connect calls use with a new connection, and closes it.
	Connect func(ctx context.Context, use func(engine.Conn) error) error
}

type load struct {
	*LoadJob
	tables []*tabulate.Table
	plan   *tabulate.Plan
	reader picker.Reader
	// checkpoint is nil if there is no need to remember anything.
	checkpoint *ledger.Checkpoint
	progress   *ledger.Migration
	rejects    rejects
	began      time.Time
	result     report.File
}

// Load reads a source and merges it: in one transaction, or in one for each batch.
func Load(ctx context.Context, job *LoadJob) report.File {
	l := &load{LoadJob: job, tables: tabulate.Tables(job.Request.Section, job.Request.Source), began: time.Now(),
		result: report.File{Outcome: report.Rejected, Kind: report.Source, Feed: job.Name, Path: job.Request.Source.Path}}
	err := job.Connect(ctx, func(db engine.Conn) error { return l.run(ctx, db) })
	if err != nil && ctx.Err() != nil {
		err = report.New(report.Cancelled)
	}
	if l.result.Faults = report.FaultsOf(err); err != nil && l.result.Tally != nil && l.checkpoint != nil && l.checkpoint.Migration != nil {
		l.result.Notes.Append(report.New(report.WillResume, "count", report.Number(l.result.Tally.Records)))
	}
	return l.result
}

func (l *load) public(db engine.Conn) callback.Import {
	return callback.Import{Sender: l.Site, Feed: cmp.Or(l.Name, l.Settings.Into), Receiver: l.Site, DryRun: l.DryRun, DB: db}
}

func (l *load) run(ctx context.Context, db engine.Conn) (err error) {
	if err := l.prepare(ctx, db); err != nil {
		return err
	}
	request := l.Request
	request.Resumable, request.From, request.Wanted = l.Settings.Batch > 0, l.progress.Position, l.tables[0].Wanted
	request.DeletesAbsent, request.Scratch = l.Settings.Replace, l.Scratch
	if l.reader, err = l.Open(ctx, request); err != nil {
		return err
	}
	defer l.reader.Close()        //nolint:errcheck // it only read
	earlier := l.progress.Records // the reading runs ahead of the commits that add to it
	reading := tabulate.NewReading(l.reader, int64(l.Settings.Batch), func(read int64) { l.Progress.Tell(l.tables[0].Name, earlier+read, 0) })
	if err := reading.Survey(ctx, l.tables, nil); err != nil {
		return err
	}
	var filled map[string][]string
	if l.checkpoint != nil && l.reader.Layout().Fields == nil {
		filled = l.checkpoint.Filled
	} else if l.Settings.Batch == 0 {
		l.checkpoint = nil
	}
	if l.plan, err = tabulate.NewPlan(l.reader.Layout(), l.tables, l.Settings.Spelling, db.Dialect(), filled); err != nil {
		return err
	}
	defer func() { l.result.Notes.Append(l.plan.Notes()...) }()
	l.rejects = rejects{load: l}
	defer l.rejects.close()
	for h, err := range reading.Harvests(ctx, l.plan, l.Scratch, l.rejects.add) {
		if err != nil {
			return cmp.Or(l.rejects.err(), err)
		}
		err = l.take(ctx, h)
		if h.Close(); err != nil {
			return err
		}
	}
	if l.result.Outcome = report.Loaded; l.DryRun {
		l.result.Outcome = report.Planned
	} else if l.Settings.Batch > 0 {
		return l.checkCounts(ctx, db)
	}
	return nil
}

// prepare finds the tables, and where an earlier load stopped.
func (l *load) prepare(ctx context.Context, db engine.Conn) error {
	catalog, err := db.Catalog(ctx)
	if err != nil {
		return err
	}
	run := l.public(db)
	name := l.Hooks.NameTarget.For(run.Feed, func(_ *callback.Import, _ *schema.Table, proposed string) string { return proposed })
	for i, t := range l.tables {
		t.Name = name(&run, &schema.Table{Name: schema.Name{Table: t.Name}}, t.Name)
		if t.Definition = resolver.TableNamed(catalog, t.Name); t.Definition == nil {
			return report.New(report.NoTarget, "table", t.Name, "nearest", resolver.NearestTable(catalog, t.Name))
		} else if slices.ContainsFunc(l.tables[:i], func(earlier *tabulate.Table) bool { return earlier.Definition == t.Definition }) {
			return report.New(report.BadSetting, "setting", t.Section, "detail", "the source fills that table already")
		}
	}
	settings := *l.Settings
	settings.Batch, settings.MaxErrors, settings.Headers, settings.Timeout, settings.Schedule = 0, 0, nil, nil, nil
	text, _ := json.Marshal(settings) // what was read from TOML can be written
	l.progress = &ledger.Migration{Settings: fmt.Sprintf("%.8x", sha256.Sum256(text)), Tables: make([]report.Table, len(l.tables))}
	if l.Name != "" {
		if l.checkpoint, err = ledger.ReadCheckpoint(ctx, db, catalog, l.Name); err != nil {
			return err
		}
		switch earlier := l.checkpoint.Migration; {
		case earlier == nil || l.Restart || l.Settings.Batch == 0:
		case earlier.Settings != l.progress.Settings:
			return report.New(report.SourceChanged, "detail", "its settings are not those that it began with")
		default:
			l.progress = earlier
			l.result.Notes.Append(report.New(report.Resumed, "count", report.Number(earlier.Records)))
		}
	}
	for i := 0; i < len(l.tables) && err == nil && l.Settings.Batch > 0 && l.progress.Batches == 0; i++ {
		var held int64
		held, err = countRows(ctx, db, l.tables[i].Definition)
		l.progress.Held = append(l.progress.Held, held)
	}
	return err
}

func countRows(ctx context.Context, db engine.Conn, t *schema.Table) (int64, error) {
	rows, err := engine.Number(ctx, db, sqlgen.Number("COUNT(*)", sqlgen.Own(db.Dialect(), t), ""))
	return rows, report.InTable(err, t.Name.String())
}

// take commits one harvest with its checkpoint.
func (l *load) take(ctx context.Context, h *tabulate.Harvest) error {
	if err := l.rejects.err(); err != nil {
		return err
	}
	var next ledger.Migration
	retries, err := engine.Retry(ctx, func() error {
		notes, checkpoint := l.result.Notes, *cmp.Or(l.checkpoint, new(ledger.Checkpoint))
		err := l.Connect(ctx, func(db engine.Conn) (err error) {
			next, err = l.commit(ctx, db, h)
			return err
		})
		if err != nil && l.checkpoint != nil {
			*l.checkpoint = checkpoint
		}
		if err != nil {
			l.result.Notes = notes
		}
		return err
	})
	if l.result.Notes.Append(retries...); report.Is(err, report.CommitUnknown) {
		l.progress.RejectBytes = next.RejectBytes // the rows around these records may be in
	}
	if err != nil {
		return err
	}
	*l.progress, l.result.Tally, l.result.Tables = next, &next.Tally, next.Tables
	if l.Settings.Batch > 0 && h.Records > 0 && !l.DryRun {
		const kept = 1000 // in the history
		batch := report.Batch{Number: next.Batches, Records: h.Records, Total: next.Records, Rejected: h.Rejected, Seconds: time.Since(l.began).Seconds()}
		if l.result.Batches, l.began = append(l.result.Batches[max(0, len(l.result.Batches)+1-kept):], batch), time.Now(); l.Committed != nil {
			l.Committed(batch)
		}
	}
	return nil
}

// commit is one try at a harvest's transaction. It returns where the load stands if that is committed.
func (l *load) commit(ctx context.Context, db engine.Conn, h *tabulate.Harvest) (ledger.Migration, error) {
	next := *l.progress
	next.Position, next.Tables = h.Position, slices.Clone(next.Tables)
	next.Records, next.Repeated, next.Rejected = next.Records+h.Records, next.Repeated+h.Repeated, next.Rejected+h.Rejected
	if l.Settings.Batch > 0 && h.Records > 0 {
		next.Batches++
	}
	counts, err := l.merge(ctx, db, h)
	for i := range counts {
		next.Tables[i].Add(counts[i])
	}
	if err != nil || l.DryRun {
		return next, err
	}
	if err := l.Approval.CheckCommit(&l.result, next.Tables, countDeleted); err != nil {
		return next, err
	}
	if next.Rejects, next.RejectBytes, err = l.rejects.save(); err != nil {
		return next, err
	}
	if err := l.remember(ctx, db, h, &next); err != nil {
		return next, err
	}
	if err = db.Commit(ctx); err == nil {
		l.result.Notes.Append(runLate(ctx, db, listPostponed(db))...)
	}
	return next, err
}

func (l *load) remember(ctx context.Context, db engine.Conn, h *tabulate.Harvest, next *ledger.Migration) error {
	c := l.checkpoint
	if c == nil {
		return nil
	}
	if c.Migration, c.Filled = next, map[string][]string{}; h.Last {
		c.Migration = nil
	}
	for i, t := range l.tables {
		c.Filled[t.Name] = schema.Names(h.Tables[i].Table.Columns)
	}
	return c.Write(ctx, db)
}

// checkCounts ends a load in batches, which no one transaction or snapshot has held together.
func (l *load) checkCounts(ctx context.Context, db engine.Conn) error {
	var faults report.Faults
	differs := func(table string, expected, found int64) {
		if expected != found {
			faults.Add(report.New(report.CountsDiffer, "table", table, "expected", report.Number(expected), "found", report.Number(found)))
		}
	}
	if counter, ok := l.reader.(picker.Counter); ok {
		records, err := counter.Count(ctx)
		if err != nil {
			return err
		}
		differs(l.Name, l.progress.Records, records)
	}
	for i, t := range l.tables {
		rows, err := countRows(ctx, db, t.Definition)
		if err != nil {
			return err
		}
		// What triggers and the site's own SQL do to the numbers is not known.
		if counts := l.progress.Tables[i]; t.AfterMerge == "" && !t.Definition.HasTriggers {
			differs(t.Name, l.progress.Held[i]+counts.Inserted-counts.Deleted, rows)
			// Keys are compared within a batch. In a table that was empty, an update is a key from an earlier one.
			if i == 0 && l.progress.Held[i] == 0 && counts.Updated > 0 && !l.reader.Layout().Live {
				faults.Add(report.New(report.RepeatedAcrossBatches, "table", t.Name, "count", report.Number(counts.Updated)))
			}
		}
	}
	return faults.Err()
}
