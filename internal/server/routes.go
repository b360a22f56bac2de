package server

import (
	"cmp"
	"errors"
	"io/fs"
	"net/http"
	"strings"
	"time"

	"github.com/synch4go/synch/report"
)

type route struct {
	pattern string
	needs   role
	handle  func(*request) error
}

const api = "/api/v1"

func (s *server) table() []route {
	return []route{
		{"GET /healthz", anyone, s.health},
		{"GET /login", anyone, s.showLogin},
		{"POST /login", anyone, s.login},
		{"GET /login/setup", anyone, s.showSetup},
		{"POST /login/setup", anyone, s.setup},
		{"GET /login/assets/{name}", anyone, asset},

		{"GET /{$}", viewer, s.overview},
		{"POST /logout", viewer, s.logout},
		{"GET /export", viewer, s.showExport},
		{"POST /export", operator, s.startExport},
		{"GET /import", viewer, s.showImport},
		{"POST /import", operator, s.startImport},
		{"POST /load", operator, s.startLoad},
		{"GET /jobs/{id}", viewer, s.showJob},
		{"POST /jobs/{id}/cancel", operator, s.stopJob},
		{"POST /jobs/{id}/again", operator, s.repeatJob},
		{"GET /history", viewer, s.showHistory},
		{"GET /history.csv", viewer, s.historyCSV},
		{"GET /history/{id}", viewer, s.showRun},
		{"GET /feeds", viewer, s.showFeeds},
		{"POST /feeds", admin, s.proposeFeed},
		{"GET /feeds/{feed}", viewer, s.showFeed},
		{"POST /feeds/{feed}/tables", admin, s.proposeTables},
		{"POST /feeds/{feed}/scripts", admin, s.proposeScript},
		{"GET /feeds/{feed}/sql", operator, s.showSQL},
		{"GET /peers", viewer, s.showPeers},
		{"GET /peers/card", viewer, s.ownCard},
		{"POST /peers/cards", admin, s.addCard},
		{"GET /peers/site/{peer}", viewer, s.showPeer},
		{"POST /peers/site/{peer}", admin, s.proposePeer},
		{"POST /settings", admin, s.saveProposal},
		{"GET /account", viewer, s.showAccounts},
		{"POST /account/password", viewer, s.changePassword},
		{"POST /account/{kind}", admin, s.changeAccount},

		{"GET /metrics", viewer, s.metrics},
		{"GET " + api + "/openapi.json", viewer, openAPI},
		{"GET " + api + "/status", viewer, s.getStatus},
		{"POST " + api + "/jobs", operator, s.postJob},
		{"GET " + api + "/jobs", viewer, s.getJobs},
		{"GET " + api + "/jobs/{id}", viewer, s.getJob},
		{"POST " + api + "/jobs/{id}/cancel", operator, s.cancelJob},
		{"GET " + api + "/runs", viewer, s.getRuns},
		{"GET " + api + "/runs/{id}", viewer, s.getRun},
		{"GET " + api + "/runs/{id}/files.zip", operator, s.getRunFiles},
		{"PUT " + api + "/uploads/{upload}/{name}", operator, s.putUpload},
		{"GET " + api + "/files", viewer, s.getFiles},
		{"GET " + api + "/files/{name...}", operator, s.getFile},

		{"/", viewer, func(*request) error { return report.New(report.NotFound) }},
	}
}

// maxForm limits the body of every request but an upload.
const maxForm = 4 << 20

func (s *server) routes() http.Handler {
	mux := http.NewServeMux()
	for _, route := range s.table() {
		mux.HandleFunc(route.pattern, func(w http.ResponseWriter, raw *http.Request) {
			r := &request{Request: raw, w: w, language: languageOf(w, raw)}
			if r.site, r.misconfigured = s.Site(); !strings.HasPrefix(route.pattern, http.MethodPut) {
				raw.Body = http.MaxBytesReader(w, raw.Body, maxForm)
			}
			// Only somebody who is known may take long over a request.
			connection := http.NewResponseController(w)
			_ = connection.SetReadDeadline(time.Now().Add(time.Minute)) // every connection has one
			err := s.admit(r, route.needs)
			if err == nil {
				_ = connection.SetReadDeadline(time.Time{})
				err = route.handle(r)
			}
			if err != nil {
				s.fail(r, err)
			}
		})
	}
	return mux
}

func statusOf(fault *report.Fault) int {
	byCode := map[report.Code]int{report.NotFound: http.StatusNotFound, report.NotSignedIn: http.StatusUnauthorized,
		report.WrongPassword: http.StatusUnauthorized, report.TooManyAttempts: http.StatusTooManyRequests}
	byClass := map[report.Class]int{report.Failure: http.StatusInternalServerError, report.Usage: http.StatusBadRequest,
		report.Untrusted: http.StatusForbidden, report.Busy: http.StatusConflict}
	return cmp.Or(byCode[fault.Code], byClass[fault.Class()], http.StatusUnprocessableEntity)
}

func (s *server) fail(r *request, err error) {
	if errors.Is(err, fs.ErrNotExist) {
		err = report.New(report.NotFound)
	}
	faults := report.FaultsOf(err)
	switch status := statusOf(faults[0]); {
	case r.isAPI():
		if status == http.StatusUnauthorized {
			r.w.Header().Set("WWW-Authenticate", "Bearer")
		}
		worded := make([]report.Worded, len(faults))
		for i, f := range faults {
			worded[i] = r.language.Word(f)
		}
		r.reply(status, map[string][]report.Worded{"faults": worded})
	case faults[0].Code == report.NotSignedIn:
		_ = r.redirect("/login")
	default:
		if err := s.show(r, status, "problem", faults); err != nil {
			http.Error(r.w, err.Error(), http.StatusInternalServerError)
		}
	}
}
