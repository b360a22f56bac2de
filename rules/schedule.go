package rules

import (
	"errors"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
)

// Schedule is the times at which a server runs a feed or a source, in cron's notation and the machine's time zone.
type Schedule struct {
	Text          string
	cron.Schedule `json:"-"`
}

// UnmarshalText reads a schedule.
func (s *Schedule) UnmarshalText(text []byte) (err error) {
	s.Text = string(text)
	// The parser panics at a zone that nothing follows.
	if strings.Contains(s.Text, "TZ=") && !strings.Contains(s.Text, " ") {
		s.Text += " "
	}
	if s.Schedule, err = cron.ParseStandard(s.Text); err != nil || s.Next(time.Now()).IsZero() {
		return errors.New(`write minute, hour, day, month and weekday, as in "30 2 * * 1-5", or "@hourly", or "@every 10m"`)
	}
	return nil
}

// Next returns the first time of the schedule after t. One that runs in every hour follows elapsed time. Any other
// follows the wall clock: a time that occurs twice runs the first time, and a skipped one runs when the clock jumps.
func (s Schedule) Next(t time.Time) time.Time {
	const allHours = 1<<24 - 1
	spec, isSpec := s.Schedule.(*cron.SpecSchedule)
	if !isSpec || spec.Hour&allHours == allHours {
		return s.Schedule.Next(t)
	}
	location := spec.Location
	if location == time.Local {
		location = t.Location() // as the library does
	}
	// Wall-clock times are represented in UTC, which has no transitions.
	wallSpec := *spec
	wallSpec.Location = time.UTC
	wallTime := t.UTC().Add(getOffset(t, location))
	for {
		wallTime = wallSpec.Next(wallTime)
		if wallTime.IsZero() {
			return wallTime
		}
		next := findFirstInstant(wallTime, location)
		if next.After(t) {
			return next.In(t.Location())
		}
	}
}

func getOffset(t time.Time, location *time.Location) time.Duration {
	_, seconds := t.In(location).Zone()
	return time.Duration(seconds) * time.Second
}

// findFirstInstant returns the first instant at which the clocks of location show wallTime or later.
func findFirstInstant(wallTime time.Time, location *time.Location) time.Time {
	const margin = 24 * time.Hour // more than any offset
	for _, offset := range []time.Duration{getOffset(wallTime.Add(-margin), location), getOffset(wallTime.Add(margin), location)} {
		instant := wallTime.Add(-offset)
		if getOffset(instant, location) == offset {
			return instant
		}
	}
	_, transition := wallTime.Add(-margin).In(location).ZoneBounds()
	return transition
}
