package server

import (
	"cmp"
	"fmt"
	"time"

	"github.com/VictoriaMetrics/metrics"
)

// metrics reads all from the site's state, so that runs from the command line count too.
func (s *server) metrics(r *request) error {
	totals, totalsErr := s.Store.Totals(r.Context())
	open, openErr := s.Store.OpenJobs(r.Context())
	status, err := r.site.Status(r.Context())
	if err = cmp.Or(err, totalsErr, openErr); err != nil {
		return err
	}
	set := metrics.NewSet()
	metrics.ExposeMetadata(true)
	for _, t := range totals {
		for name, n := range map[string]int64{"runs": t.Runs, "failed_runs": t.Failed, "rows": t.Rows, "bytes": t.Bytes} {
			set.GetOrCreateCounter(fmt.Sprintf("synch_%s_total{command=%q}", name, t.Command)).AddInt64(n)
		}
	}
	set.GetOrCreateGauge("synch_open_jobs", nil).Set(float64(len(open)))
	// The names of sites and feeds have nothing that needs escaping.
	stream := func(direction, feed, peer string, number int64, at time.Time, refused bool, more map[string]int64) {
		more["bundle"], more["refused"] = number, map[bool]int64{true: 1}[refused]
		if !at.IsZero() {
			more["age_seconds"] = int64(time.Since(at).Seconds())
		}
		for name, n := range more {
			set.GetOrCreateGauge(fmt.Sprintf(`synch_stream_%s{direction="%s",feed="%s",peer="%s"}`, name, direction, feed, peer), nil).Set(float64(n))
		}
	}
	for _, out := range status.Sending {
		stream("out", out.Feed, out.Receiver, out.Exported, out.ExportedAt, out.Refusal != nil, map[string]int64{"lag_bundles": out.Behind})
	}
	for _, in := range status.Receiving {
		stream("in", in.Feed, in.Sender, in.Position.Number, in.At, in.Refusal != nil, map[string]int64{})
	}
	r.w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	set.WritePrometheus(r.w)
	return nil
}
