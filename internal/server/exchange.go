package server

import (
	"net/http"
	"slices"
	"strconv"

	"github.com/synch4go/synch/internal/state"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/rules"
	"github.com/synch4go/synch/site"
)

type exchangePage struct {
	Config *site.Config
	Recent []runLine
}

func (s *server) showExport(r *request) error { return s.showExchange(r, state.Export) }

func (s *server) showImport(r *request) error { return s.showExchange(r, state.Import) }

func (s *server) showExchange(r *request, command state.Command) error {
	runs, err := s.Store.Summaries(r.Context(), report.Search{Command: string(command), Limit: 8})
	if err != nil {
		return err
	}
	return s.show(r, http.StatusOK, string(command), exchangePage{r.site.Config, s.linesFor(r, runs)})
}

func (s *server) start(r *request, request state.Request) error {
	request.DryRun = request.DryRun || r.has("preview")
	job, err := s.submit(r, request)
	if err != nil {
		return err
	}
	return r.redirect("/jobs/" + report.Number(job.ID))
}

func (s *server) startExport(r *request) error {
	if r.list("feed") == nil {
		return report.New(report.NoneTicked)
	}
	request := state.Request{Command: state.Export, Feeds: r.list("feed"), To: r.list("to"), Label: r.field("label"),
		Full: r.has("full"), Audit: r.has("audit"), Resync: r.has("resync"), VolumeSize: r.field("volume_size"), Parity: r.field("parity")}
	if r.field("since") != "" {
		since, err := strconv.ParseInt(r.field("since"), 10, 64)
		if err != nil {
			return report.New(report.BadRequest, "local", err.Error())
		}
		request.Since = &since
	}
	return s.start(r, request)
}

func (s *server) startImport(r *request) error {
	return s.start(r, state.Request{Command: state.Import, Upload: r.field("upload")})
}

func (s *server) startLoad(r *request) error {
	return s.start(r, state.Request{Command: state.Load, Source: r.field("source"), Restart: r.has("restart")})
}

// repeatJob runs a job's request again: for real after a preview, or with the consent that it lacked.
func (s *server) repeatJob(r *request) error {
	job, err := found(s.Store.Job(r.Context(), r.id()))
	if err != nil {
		return err
	}
	request := job.Request
	switch index := slices.IndexFunc(consents, func(c consent) bool { return c.Name == r.field("consent") }); {
	case index >= 0:
		request = giveConsent(job, consents[index])
	case request.DryRun && !r.has("preview"):
		request = confirmPreview(job)
	case isOutdated(job):
		request.DryRun, request.Approval.Confirmed = true, false
	}
	return s.start(r, request)
}

func (s *server) stopJob(r *request) error {
	if _, err := found(s.Cancel(r.Context(), r.id())); err != nil {
		return err
	}
	return r.redirect("/jobs/" + report.Number(r.id()))
}

// consent is a person's word that a refusal asks for.
type consent struct {
	Name, Label string
	// flag is how the refusal's remedy names it.
	flag  string
	needs role
	give  func(*state.Request)
	// grant, if set, records the consent for a file whose fault asked for it.
	grant func(*rules.FileApproval, *report.File, *report.Fault)
}

var consents = []consent{
	{"mass-delete", "Allow deleting that many rows", "--allow-mass-delete", operator,
		func(j *state.Request) { j.AllowMassDelete = true }, grantDeletes},
	{"keep", "Keep the rows that the sender no longer has", "--adopt keep", operator,
		func(j *state.Request) { j.Adopt = rules.Keep }, grantAdopt(rules.Keep)},
	{"prune", "Delete the rows that the sender no longer has", "--adopt prune", operator,
		func(j *state.Request) { j.Adopt = rules.Prune }, grantAdopt(rules.Prune)},
	{"restart", "Start from the beginning", "--restart", operator,
		func(j *state.Request) { j.Restart = true }, nil},
	{"schema", "Allow this change of structure", "--allow-schema-change", admin,
		func(j *state.Request) { j.AllowSchemaChange = true }, grantSchemaChange},
	{"scripts", "Allow these scripts to run", "--allow-scripts", admin,
		func(j *state.Request) { j.AllowScripts = true }, grantScripts},
	{"take-over", "Let this feed take the table over", "--take-over", admin,
		func(j *state.Request) { j.TakeOver = true }, grantTakeOver},
}

type jobPage struct {
	Job *state.Job
	Run *runView
	// Consents are those that could get past the refusal, and NeedsAdmin says that one is not the caller's to give.
	Consents   []consent
	NeedsAdmin bool
	// CanRun says that the preview found something to do.
	CanRun bool
}

func (s *server) showJob(r *request) error {
	job, err := found(s.Store.Job(r.Context(), r.id()))
	if err != nil {
		return err
	}
	page := jobPage{Job: job}
	if job.Run != nil {
		page.Run = s.view(r, job.Run)
		var faults report.Faults
		for _, f := range job.Run.Files {
			faults = append(faults, f.Faults...)
			// Even a refusal has a receipt to write, and a bundle that is in has one to write again.
			page.CanRun = page.CanRun || job.Request.DryRun && f.Outcome != report.NoChanges && f.Outcome != report.PassedOver &&
				(f.Outcome != report.Rejected || job.Request.Command == state.Import && report.ClassOf(f.Faults) >= report.Untrusted && f.Sender != "")
		}
		for _, c := range consents {
			if slices.ContainsFunc(faults, c.isRequestedBy) && job.Request.Inbox == nil {
				if page.NeedsAdmin = page.NeedsAdmin || r.caller.Role < c.needs; r.caller.Role >= c.needs {
					page.Consents = append(page.Consents, c)
				}
			}
		}
	}
	return s.show(r, http.StatusOK, "job", page)
}
