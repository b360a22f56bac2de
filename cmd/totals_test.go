package cmd

import (
	"slices"
	"strings"
	"testing"

	"github.com/synch4go/synch/report"
)

func TestTotalsCloseALongRun(t *testing.T) {
	for applied, want := range map[int]string{3: "", 4: "In all: 5, of which refused or failed: 1\n"} {
		var out strings.Builder
		files := slices.Repeat([]report.File{{Outcome: report.Applied}}, applied)
		printTotals(printer{Writer: &out}, append(files, report.File{Outcome: report.Rejected}, report.File{Outcome: report.PassedOver}))
		if out.String() != want {
			t.Errorf("got %q, want %q", &out, want)
		}
	}
}
