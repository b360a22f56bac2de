package site

import (
	"context"
	"path/filepath"

	"github.com/synch4go/synch/bundle"
	"github.com/synch4go/synch/internal/backstage"
	"github.com/synch4go/synch/internal/media"
	"github.com/synch4go/synch/internal/state"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/rules"
)

// userKey holds the name that the history puts a run down to, in place of the process's user.
type userKey struct{}

func (s inside) Do(ctx context.Context, job state.Request, user string, progress report.Progress) (*report.Run, error) {
	ctx = context.WithValue(ctx, userKey{}, user)
	switch job.Command {
	case state.Export:
		return s.Export(ctx, buildExportOptions(job, progress))
	case state.Import:
		return s.Import(ctx, s.buildImportOptions(job, progress))
	}
	return s.Load(ctx, buildLoadOptions(job, progress))
}

func (s inside) Validate(job state.Request) error {
	if err := job.CheckFields(); err != nil {
		return err
	}
	switch job.Command {
	case state.Export:
		options := buildExportOptions(job, nil)
		options.DryRun = true // it then needs no keys
		_, err := s.exportJobs(options)
		return err
	case state.Import:
		if !bundle.ValidName(job.Upload) || !media.Exists(filepath.Join(s.path(backstage.UploadsDir), job.Upload)) || job.Inbox != nil {
			return report.New(report.NoUpload)
		}
		return validateImportOptions(s.buildImportOptions(job, nil))
	}
	// Without a source's name, the options would describe a file.
	if _, err := s.source(job.Source); err != nil {
		return err
	}
	_, _, err := s.resolveLoadOptions(buildLoadOptions(job, nil))
	return err
}

func buildExportOptions(job state.Request, progress report.Progress) ExportOptions {
	return ExportOptions{
		Feeds: job.Feeds, To: job.To, Label: job.Label, Full: job.Full, Since: job.Since, Resync: job.Resync,
		Audit: job.Audit, VolumeSize: job.VolumeSize, Parity: job.Parity,
		DryRun: job.DryRun, AllowMassDelete: job.AllowMassDelete, Approval: job.Approval, Progress: progress,
	}
}

func (s inside) buildImportOptions(job state.Request, progress report.Progress) ImportOptions {
	options := ImportOptions{
		Adopt: job.Adopt, TakeOver: job.TakeOver, AllowSchemaChange: job.AllowSchemaChange, AllowScripts: job.AllowScripts,
		DryRun: job.DryRun, AllowMassDelete: job.AllowMassDelete, Approval: job.Approval, Progress: progress,
	}
	if job.Upload != "" {
		options.Paths = []string{filepath.Join(s.path(backstage.UploadsDir), job.Upload)}
	}
	for _, name := range job.Inbox {
		path := filepath.Join(s.path(backstage.InboxDir), name)
		if media.Exists(path) {
			options.Paths = append(options.Paths, path)
		}
	}
	return options
}

func buildLoadOptions(job state.Request, progress report.Progress) LoadOptions {
	return LoadOptions{
		Source: job.Source, Restart: job.Restart,
		DryRun: job.DryRun, AllowMassDelete: job.AllowMassDelete, Approval: job.Approval, Progress: progress,
		Adjust: func(source *rules.Source) {
			if job.Batch != nil {
				source.Batch = *job.Batch
			}
		},
	}
}
