package cmd

import (
	"fmt"
	"testing"

	"github.com/synch4go/synch/internal/testkit"
	"github.com/synch4go/synch/report"
)

func TestUncomparedCountsAreNotShownAsZero(t *testing.T) {
	file := &report.File{Outcome: report.Planned, Tables: []report.Table{
		{Name: "a", Rows: 50, Departed: 100, Uncompared: true},
		{Name: "b", Rows: 2, Inserted: 2},
	}}
	rows := countRows(printer{language: report.English}, file, false)
	testkit.Equal(t, "the rows", fmt.Sprint(rows[1:]), "[[a 50 100 ? ? ? ?] [b 2 0 2 0 0 0] [total 52 100 ? ? ? ?]]")
}
