package server

import (
	"time"

	"github.com/synch4go/synch/internal/state"
)

const (
	chartDays = 30
	// A chart is drawn in a box of these units: two bars and a gap for each day.
	dayWidth, chartHeight = 10, 100
)

type chart struct {
	// Bytes says whether it shows those, or rows.
	Bytes       bool
	Bars        []bar
	Peak        int64
	First, Last string
}

type bar struct {
	Day          string
	Out          bool
	Value        int64
	X, Y, Height int64
}

func chartsOf(totals []state.Total, now time.Time) []chart {
	places := map[string]int64{}
	for day := range chartDays {
		places[now.AddDate(0, 0, day+1-chartDays).Format(time.DateOnly)] = int64(day)
	}
	charts := []chart{{}, {Bytes: true}}
	for i := range charts {
		c := &charts[i]
		c.First, c.Last = now.AddDate(0, 0, 1-chartDays).Format("01-02"), now.Format("01-02")
		for _, t := range totals {
			b := bar{Day: t.Day, Out: t.Command == string(state.Export), Value: map[bool]int64{false: t.Rows, true: t.Bytes}[c.Bytes]}
			day, shown := places[t.Day]
			if b.X = day*dayWidth + map[bool]int64{true: 1, false: 5}[b.Out]; !shown || b.Value == 0 {
				continue
			}
			// A day's imports and loads are one bar.
			if last := len(c.Bars) - 1; last >= 0 && c.Bars[last].X == b.X {
				b.Value, c.Bars = b.Value+c.Bars[last].Value, c.Bars[:last]
			}
			c.Bars, c.Peak = append(c.Bars, b), max(c.Peak, b.Value)
		}
		for at := range c.Bars {
			b := &c.Bars[at]
			b.Height = max(1, b.Value*chartHeight/c.Peak)
			b.Y = chartHeight - b.Height
		}
	}
	return charts
}
