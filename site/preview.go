package site

import (
	"context"

	"github.com/synch4go/synch/bundle"
	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/internal/importer"
	"github.com/synch4go/synch/report"
)

// streamPreview is a dry run of several files of one stream, in one transaction that is rolled back.
type streamPreview struct {
	*intake
	// db is nil before the first file, and after one that has aborted the transaction.
	db    engine.Conn
	state *importer.Preview
	// planned has the bundles so far that would be applied.
	planned []*found
}

// previewStream holds the turn from the first file to the last, because the transaction keeps its locks between them.
func (in *intake) previewStream(ctx context.Context, files []*found) error {
	return in.withTurn(ctx, false, importsAtOnce, func(bool) error {
		p := &streamPreview{intake: in}
		defer p.close()
		return in.takeInOrder(ctx, files, p.previewFile)
	})
}

func (p *streamPreview) previewFile(ctx context.Context, f *found, r *bundle.Reader) (report.File, error) {
	result := r.Manifest.Summary(report.Rejected)
	retries, err := engine.Retry(ctx, func() (err error) {
		result.Faults = nil
		if err := p.open(ctx); err != nil {
			return err
		}
		result, err = p.runJob(ctx, r)
		return err
	})
	result.Notes.Append(retries...)
	if result.Outcome == report.Planned && r.Manifest.Kind == bundle.Data {
		p.planned = append(p.planned, f)
	}
	if result.Faults != nil && !report.Is(err, report.Cancelled) {
		err = nil // it is in the result
	}
	return result, err
}

// open connects, unless there is a connection, and repeats the bundles that an aborted transaction had.
func (p *streamPreview) open(ctx context.Context) (err error) {
	if p.db != nil {
		return nil
	}
	p.db, err = p.connect(ctx, engine.Pretend)
	if err != nil {
		return err
	}
	p.state = new(importer.Preview)
	for _, f := range p.planned {
		err := p.read(ctx, f, p.cards, func(r *bundle.Reader, _ int64) error {
			_, err := p.runJob(ctx, r)
			return err
		})
		if err != nil {
			p.close()
			return err
		}
	}
	return nil
}

func (p *streamPreview) runJob(ctx context.Context, r *bundle.Reader) (report.File, error) {
	accept, err := p.accepting(r.Manifest.Sender)
	if err != nil {
		return r.Manifest.Summary(report.Rejected), err
	}
	job := p.newImportJob(r, accept, p.db)
	job.Preview = p.state
	result := importer.Run(ctx, job)
	if p.state.Aborted {
		p.close()
	}
	return result.File, result.Faults.Err()
}

func (p *streamPreview) close() {
	if p.db != nil {
		_ = p.db.Close() // the server rolls back, whether or not the connection closes well
		p.db = nil
	}
}
