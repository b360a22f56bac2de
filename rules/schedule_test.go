package rules_test

import (
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/synch4go/synch/rules"
)

func TestScheduleAcrossClockChanges(t *testing.T) {
	const spring, autumn = "2027-03-28T00:10:00+01:00", "2027-10-31T01:10:00+02:00"
	for _, c := range []struct{ zone, schedule, start, expected string }{
		{"Europe/Berlin", "30 2 * * *", spring, "28 03:00+02, 29 02:30+02"},
		{"Europe/Berlin", "30 2 * * *", autumn, "31 02:30+02, 01 02:30+01"},
		{"Europe/Berlin", "30 2 * * *", "2027-10-31T02:10:00+01:00", "01 02:30+01"},
		{"Europe/Berlin", "0,30 2,3 * * *", spring, "28 03:00+02, 28 03:30+02, 29 02:00+02"},
		{"Europe/Berlin", "30 3 * * 0", autumn, "31 03:30+01, 07 03:30+01"},
		{"Europe/Berlin", "@hourly", spring, "28 01:00+01, 28 03:00+02, 28 04:00+02"},
		{"Europe/Berlin", "@hourly", autumn, "31 02:00+02, 31 02:00+01, 31 03:00+01"},
		{"Europe/Berlin", "* * * * *", "2027-10-31T02:58:00+02:00", "31 02:59+02, 31 02:00+01, 31 02:01+01"},
		{"Europe/Berlin", "@every 1h", autumn, "31 02:10+02, 31 02:10+01"},
		{"America/New_York", "30 1 * * *", "2027-11-07T00:00:00-04:00", "07 01:30-04, 08 01:30-05"},
		{"America/New_York", "30 2 * * *", "2027-03-14T00:00:00-05:00", "14 03:00-04, 15 02:30-04"},
		{"America/Sao_Paulo", "@daily", "2018-11-03T12:00:00-03:00", "04 01:00-02, 05 00:00-02"},
	} {
		location, err := time.LoadLocation(c.zone)
		if err != nil {
			t.Fatal(err)
		}
		start, err := time.Parse(time.RFC3339, c.start)
		if err != nil {
			t.Fatal(err)
		}
		// The zone is the schedule's own, or else the machine's.
		for text, next := range map[string]time.Time{"TZ=" + c.zone + " " + c.schedule: start.UTC(), c.schedule: start.In(location)} {
			var schedule rules.Schedule
			if err := schedule.UnmarshalText([]byte(text)); err != nil {
				t.Fatal(err)
			}
			for expected := range strings.SplitSeq(c.expected, ", ") {
				next = schedule.Next(next)
				actual := next.In(location).Format("02 15:04-07")
				if actual != expected {
					t.Errorf("%q from %s: got %s, expected %s", text, c.start, actual, expected)
				}
			}
		}
	}
}
