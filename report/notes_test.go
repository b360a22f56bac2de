package report_test

import (
	"slices"
	"testing"

	"github.com/synch4go/synch/report"
)

func TestAddAcceptsListBeyondLimit(t *testing.T) {
	list := slices.Repeat(report.Faults{report.New(report.Failed)}, report.MaxFaults+1)
	list.Add(report.New(report.Cancelled))
	if len(list) != report.MaxFaults+1 {
		t.Fatalf("Add left %d faults, expected %d", len(list), report.MaxFaults+1)
	}
	if count := len(list.ForSender()); count != report.MaxFaults {
		t.Fatalf("ForSender returned %d faults, expected the %d that a receipt may hold", count, report.MaxFaults)
	}
}

func TestRowNotesAreTruncatedOnce(t *testing.T) {
	var notes report.Faults
	for ordinal := range int64(3 * report.MaxFaults) {
		notes.AppendRowNote(ordinal+1, report.New(report.RowExtra, "table", "item"))
	}
	if len(notes) != report.MaxFaults+1 || notes[report.MaxFaults].Message() != "item: Only the first 100 are listed." {
		t.Fatalf("got %d notes, the last of which is %q", len(notes), notes[len(notes)-1].Message())
	}
}
