package server

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/synch4go/synch/internal/backstage"
	"github.com/synch4go/synch/internal/jobs"
	"github.com/synch4go/synch/internal/state"
	"github.com/synch4go/synch/report"
)

//go:embed openapi.json
var openAPIText []byte

func openAPI(r *request) error { return r.ok(json.RawMessage(openAPIText)) }

func (s *server) health(r *request) error {
	if _, err := s.Store.Fired(r.Context()); err != nil || r.misconfigured != nil {
		r.reply(http.StatusServiceUnavailable, map[string]string{"status": "failing"})
		return nil //nolint:nilerr // nobody has signed in, so they are told no more
	}
	return r.ok(map[string]string{"status": "ok"})
}

func (s *server) getStatus(r *request) error {
	status, err := r.site.Status(r.Context())
	if err != nil {
		return err
	}
	return r.ok(status)
}

// submit is the one way by which a person or a program starts a job.
func (s *server) submit(r *request, job state.Request) (*state.Job, error) {
	if r.caller.Role < admin && (job.AllowScripts || job.AllowSchemaChange || job.TakeOver) {
		return nil, report.New(report.NotPermitted)
	}
	if err := cmp.Or(r.misconfigured, backstage.Of(r.site).Validate(job)); err != nil {
		return nil, err
	}
	if job.Upload != "" {
		if err := s.seal(job.Upload); err != nil {
			return nil, err
		}
	}
	return s.Submit(r.Context(), job, r.caller.Name, "")
}

func (s *server) postJob(r *request) error {
	var request state.Request
	decoder := json.NewDecoder(r.Body)
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&request); err != nil {
		return report.New(report.BadRequest, "local", err.Error())
	}
	if request.Approval != nil {
		return report.New(report.BadRequest, "local", "approval is read-only")
	}
	job, err := s.submit(r, request)
	if err != nil {
		return err
	}
	r.w.Header().Set("Location", api+"/jobs/"+report.Number(job.ID))
	r.reply(http.StatusAccepted, job)
	return nil
}

// found turns nothing into a fault.
func found[T any](thing *T, err error) (*T, error) {
	if err == nil && thing == nil {
		err = report.New(report.NotFound)
	}
	return thing, err
}

func (s *server) getJobs(r *request) error {
	open, err := s.Store.OpenJobs(r.Context())
	if err != nil {
		return err
	}
	return r.ok(map[string][]*state.Job{"jobs": append([]*state.Job{}, open...)})
}

// getJob, if asked to wait, answers when the job has ended or that many seconds have passed.
func (s *server) getJob(r *request) error {
	seconds, _ := strconv.ParseUint(r.FormValue("wait"), 10, 16) // with none, it does not wait
	until := time.Now().Add(time.Duration(min(seconds, 60)) * time.Second)
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, 100*time.Millisecond) {
		job, err := found(s.Store.Job(r.Context(), r.id()))
		if err != nil {
			return err
		} else if !job.Open() || time.Now().After(until) || !jobs.Pause(s.background, pause) {
			return r.ok(job)
		}
	}
}

func (s *server) cancelJob(r *request) error {
	job, err := found(s.Cancel(r.Context(), r.id()))
	if err != nil {
		return err
	}
	return r.ok(job)
}

// searchOf reads which runs are asked for.
func searchOf(r *request, limit int) report.Search {
	before, _ := strconv.ParseInt(r.FormValue("before"), 10, 64) // with none, it starts at the newest
	return report.Search{Words: fmt.Sprintf("%.200s", r.FormValue("q")), Failed: r.FormValue("failed") == "true", Before: before, Limit: limit}
}

func (s *server) getRuns(r *request) error {
	limit, _ := strconv.ParseUint(r.FormValue("limit"), 10, 16) // with none, the default holds
	runs, err := s.Store.History(r.Context(), searchOf(r, int(min(cmp.Or(limit, 50), 500))))
	if err != nil {
		return err
	}
	return r.ok(map[string][]*report.Run{"runs": append([]*report.Run{}, runs...)})
}

func (s *server) runOf(r *request) (*report.Run, error) {
	runs, err := s.Store.History(r.Context(), report.Search{Before: r.id() + 1, Limit: 1})
	return found(append(slices.DeleteFunc(runs, func(run *report.Run) bool { return run.ID != r.id() }), nil)[0], err)
}

func (s *server) getRun(r *request) error {
	run, err := s.runOf(r)
	if err != nil {
		return err
	}
	return r.ok(run)
}
