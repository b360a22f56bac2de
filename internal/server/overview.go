package server

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/synch4go/synch/internal/state"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/site"
)

// standing is how a stream is doing. Those that need somebody come first.
type standing int

const (
	refused standing = iota
	behind
	unreported
	unexported
	// unanswered is for a peer that has never sent a receipt, as on a link that goes one way.
	unanswered
	current
)

func (s standing) String() string {
	return [...]string{"Refused", "Behind", "Not yet reported", "Not yet exported", "Sent, no receipt", "Up to date"}[s]
}

// Tone is its colour.
func (s standing) Tone() string { return [...]string{"bad", "warn", "warn", "idle", "idle", "good"}[s] }

type streamLine struct {
	Standing   standing
	Peer, Feed string
	// Sending is nil for a stream that comes in.
	Sending *site.Sending
	Number  int64
	At      time.Time
	Refusal *report.Refusal
}

type tally struct {
	Standing standing
	Count    int64
}

type overviewPage struct {
	Tallies []tally
	Streams leaf[streamLine]
	Label   string
	Roll    *site.Roll
	Charts  []chart
	Jobs    []*state.Job
	// The steps of setting up that are done.
	HasPeers, HasRules bool
}

func (s *server) overview(r *request) error {
	ctx := r.Context()
	page := overviewPage{Label: strings.TrimSpace(r.FormValue("label")), HasRules: len(r.site.Config.Feeds)+len(r.site.Config.Accept)+len(r.site.Config.Sources) > 0}
	status, statusErr := r.site.Status(ctx)
	totals, totalsErr := s.Store.Totals(ctx)
	roll, rollErr := r.site.Roll(ctx, page.Label)
	peers, peersErr := r.site.Peers()
	var err error
	if page.Jobs, err = s.Store.OpenJobs(ctx); cmp.Or(err, statusErr, totalsErr, rollErr, peersErr) != nil {
		return cmp.Or(err, statusErr, totalsErr, rollErr, peersErr)
	}
	lines := linesOf(status, roll)
	for of := refused; of <= current; of++ {
		page.Tallies = append(page.Tallies, tally{Standing: of})
	}
	for _, line := range lines {
		page.Tallies[line.Standing].Count++
	}
	if page.Label != "" {
		page.Roll = roll
	}
	page.Streams = leafOf(r, lines, 100, func(line streamLine) string {
		return line.Peer + " " + line.Feed + " " + r.language.Say(line.Standing.String())
	})
	page.HasPeers, page.Charts = len(peers) > 0, chartsOf(totals, time.Now())
	return s.show(r, http.StatusOK, "overview", page)
}

func linesOf(status *site.Status, roll *site.Roll) (lines []streamLine) {
	for i, out := range status.Sending {
		line := streamLine{current, out.Receiver, out.Feed, &status.Sending[i], out.Exported, out.ExportedAt, out.Refusal}
		switch {
		case out.Refusal != nil:
			line.Standing = refused
		case out.Exported == 0:
			line.Standing = unexported
		case out.HeardAt.IsZero():
			line.Standing = unanswered
		case out.Behind > 0:
			line.Standing = behind
		}
		lines = append(lines, line)
	}
	heard := map[string]bool{}
	for _, in := range status.Receiving {
		line := streamLine{current, in.Sender, in.Feed, nil, in.Position.Number, in.At, in.Refusal}
		if heard[in.Sender] = true; in.Refusal != nil {
			line.Standing = refused
		} else if roll.Label != "" && slices.Contains(roll.Missing, in.Sender) {
			line.Standing = unreported
		}
		lines = append(lines, line)
	}
	for _, peer := range roll.Missing {
		if !heard[peer] {
			lines = append(lines, streamLine{Standing: unreported, Peer: peer})
		}
	}
	slices.SortStableFunc(lines, func(a, b streamLine) int {
		return cmp.Or(cmp.Compare(a.Standing, b.Standing), cmp.Compare(a.Peer, b.Peer))
	})
	return lines
}
