package jobs

import (
	"context"
	"time"

	"github.com/synch4go/synch/internal/state"
	"github.com/synch4go/synch/rules"
)

// scheduleUser is the user of scheduled runs in the history.
const scheduleUser = "schedule"

// Fire queues the feeds and the sources whose time has come. Times that passed while
// nothing ran count as one, and one that comes while its last job is yet to end is passed over.
func (d *Desk) Fire(ctx context.Context, now time.Time) error {
	s, _ := d.Site() // each job says what is wrong with the settings
	fired, err := d.Store.Fired(ctx)
	fire := func(name string, schedule *rules.Schedule, request state.Request) {
		if schedule == nil || err != nil {
			return
		}
		topic := string(request.Command) + " " + name
		last, known := fired[topic]
		if known && !last.After(now) && schedule.Next(last).After(now) {
			return
		}
		if known && !last.After(now) {
			err = d.submitScheduled(ctx, request, name, topic)
			if err != nil {
				return
			}
		}
		err = d.Store.NoteFired(ctx, topic, now)
	}
	for name, source := range s.Config.Sources {
		fire(name, source.Schedule, state.Request{Command: state.Load, Source: name})
	}
	for name, feed := range s.Config.Feeds {
		fire(name, feed.Schedule, state.Request{Command: state.Export, Feeds: []string{name}})
	}
	return err
}

// submitScheduled queues the run of the feed or the source called name, unless its schedule is suspended.
func (d *Desk) submitScheduled(ctx context.Context, request state.Request, name, topic string) error {
	suspended, err := d.isSuspended(ctx, request, name)
	if suspended {
		d.Log.Error("a scheduled run is skipped, because the last ones crashed", "schedule", topic)
	}
	if suspended || err != nil {
		return err
	}
	job, err := d.Submit(ctx, request, scheduleUser, topic)
	if job == nil && err == nil {
		d.Log.Warn("a scheduled run is passed over, because the last has not ended", "schedule", topic)
	}
	return err
}
