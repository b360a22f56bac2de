package cmd

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/synch4go/synch/bundle"
	"github.com/synch4go/synch/report"
)

// describe says what a file is, as "bundle 4 (covers 2–4) of budget, hq → east, 1.2 MB".
func describe(p printer, f *report.File) string {
	what := p.say("bundle %d", f.Number)
	switch kind := bundle.Kind(f.Kind); {
	case kind == "":
		return ""
	case f.Tally != nil:
		return describeTally(p, f.Tally)
	case kind == bundle.Audit:
		what = p.say("audit at %s", what)
	case bundle.Kind(f.AnswerTo) == bundle.Audit:
		what = p.say("receipt for the audit at %s", what)
	case kind == bundle.Receipt:
		what = p.say("receipt for %s", what)
	case f.Full:
		what = p.say("%s (full)", what)
	case f.Base+1 < f.Number:
		what = p.say("%s (covers %s)", what, report.Range(f.Base+1, f.Number))
	}
	what = p.say("%s of %s, %s → %s", what, f.Feed, f.Sender, f.Receiver)
	if len(f.Labels) > 0 {
		what += p.say(", for %s", strings.Join(f.Labels, p.say(" and ")))
	}
	if f.Bytes > 0 {
		what += p.say(", %s", humanize.Bytes(uint64(f.Bytes)))
	}
	if f.Answer != "" {
		what = p.say("%s: %s", what, p.language.Say(string(f.Answer)))
	}
	return what
}

func printRun(out, errOut printer, run *report.Run) {
	// A stick may hold any number of other files.
	foreign := 0
	for i := range run.Files {
		if f := &run.Files[i]; f.Outcome == report.PassedOver && !strings.HasSuffix(f.Path, ".age") && f.Kind == "" && f.Notes == nil {
			foreign++
		} else {
			printFile(out, errOut, f, run.Command == "export")
		}
	}
	if foreign > 0 {
		out.line("Other files passed over: %d", foreign)
	}
	printTotals(out, run.Files)
	if errOut.faults("", run.Faults); foreign == len(run.Files) && run.Faults == nil {
		out.line("Found no bundles and no receipts.")
	}
	if run.DryRun && run.Err() == nil {
		out.line("This was a dry run: nothing was written or changed.")
	}
}

// nearby shortens the path of a file that is under the current folder.
func nearby(path string) string {
	here, _ := os.Getwd() // without it no path is relative
	if inside, err := filepath.Rel(here, path); err == nil && filepath.IsAbs(path) && filepath.IsLocal(inside) {
		return inside
	}
	return path
}

func printFile(out, errOut printer, f *report.File, exported bool) {
	subject := f.Path
	if exported {
		subject = nearby(subject)
	}
	if f.Kind == report.Source {
		subject = cmp.Or(f.Feed, nearby(subject))
	} else if subject == "" {
		subject = strings.TrimSuffix(out.say("feed %s", f.Feed)+" → "+f.Receiver, " → ")
	}
	outcome := out.language.Say(string(f.Outcome))
	switch {
	case f.Outcome == report.NoChanges:
		outcome += out.say(", so no bundle was written")
	case f.Outcome == report.Rejected && f.Faults[0].Class() == report.Failure:
		outcome = out.say("failed")
	}
	if len(f.Faults) > 0 {
		errOut.line("%s: %s", subject, outcome)
	} else {
		out.line("%s: %s", subject, outcome)
		if what := describe(out, f); what != "" {
			out.line("  %s", what)
		}
	}
	// Every file has checksums, so they alone are not worth a line.
	if exported && len(f.Paths) > 2 {
		for _, path := range f.Paths[1:] {
			out.line("  with %s", nearby(path))
		}
	}
	for _, sql := range f.SQL {
		out.quote(sql + ";")
	}
	out.table("  ", countRows(out, f, exported))
	if f.Outcome == report.PassedOver && f.Kind == "" && f.Notes == nil {
		out.line("  This site's keys do not open it, and its name does not say that it is for this site.")
	}
	out.printNotes("  ", f.Notes)
	errOut.faults("  ", f.Faults)
	if f.Receipt != "" {
		out.line("  receipt for %s: %s", f.Sender, nearby(f.Receipt))
	}
}

type countColumn struct {
	heading string
	of      func(*report.Table) int64
}

var (
	rowsColumn    = countColumn{">rows", func(t *report.Table) int64 { return t.Rows }}
	carriedCounts = []countColumn{rowsColumn, {">deletes", func(t *report.Table) int64 { return t.Departed }}}
	mergedCounts  = []countColumn{
		{">inserted", func(t *report.Table) int64 { return t.Inserted }}, {">updated", func(t *report.Table) int64 { return t.Updated }},
		{">deleted", func(t *report.Table) int64 { return t.Deleted }}, {">unchanged", func(t *report.Table) int64 { return t.Unchanged }},
	}
	// rareCounts are shown only where a table has any.
	rareCounts = []countColumn{
		{">adjusted", func(t *report.Table) int64 { return t.Adjusted }}, {">conflicts", func(t *report.Table) int64 { return t.Conflicts }},
	}
	auditCounts = []countColumn{
		rowsColumn, {">missing", func(t *report.Table) int64 { return t.Missing }},
		{">different", func(t *report.Table) int64 { return t.Different }}, {">extra", func(t *report.Table) int64 { return t.Extra }},
	}
)

// formatCount shows a question mark for a count that only a comparison can give, if the rows were not compared.
func (c countColumn) formatCount(n int64, uncompared bool) string {
	if uncompared && !slices.ContainsFunc(carriedCounts, func(carried countColumn) bool { return carried.heading == c.heading }) {
		return "?"
	}
	return count(n)
}

func countRows(p printer, f *report.File, exported bool) [][]string {
	has := func(of func(report.Table) int64) bool {
		return slices.ContainsFunc(f.Tables, func(t report.Table) bool { return of(t) > 0 })
	}
	isPartial := slices.ContainsFunc(f.Tables, func(t report.Table) bool { return t.Uncompared })
	columns := mergedCounts
	switch {
	case bundle.Kind(f.Kind) == bundle.Audit && !exported || bundle.Kind(f.AnswerTo) == bundle.Audit:
		columns = auditCounts
	case exported:
		columns = carriedCounts
	case isPartial:
		columns = slices.Concat(carriedCounts, mergedCounts)
	}
	for _, column := range rareCounts {
		if has(func(t report.Table) int64 { return column.of(&t) }) {
			columns = append(slices.Clip(columns), column)
		}
	}
	rows, totals := [][]string{{"table"}}, make([]int64, len(columns))
	for _, column := range columns {
		rows[0] = append(rows[0], column.heading)
	}
	for _, t := range f.Tables {
		row := []string{t.Name}
		if t.Created {
			row[0] = p.say("%s (new)", t.Name)
		}
		for i, column := range columns {
			row, totals[i] = append(row, column.formatCount(column.of(&t), t.Uncompared)), totals[i]+column.of(&t)
		}
		rows = append(rows, row)
	}
	if len(f.Tables) > 1 {
		row := []string{p.say("total")}
		for i, column := range columns {
			row = append(row, column.formatCount(totals[i], isPartial))
		}
		rows = append(rows, row)
	}
	return rows
}

// printTotals keeps a refusal from being lost among more files than a screen shows.
func printTotals(out printer, files []report.File) {
	const many = 5
	var all, refused int
	for _, f := range files {
		if f.Outcome != report.PassedOver {
			all++
		}
		if f.Outcome == report.Rejected {
			refused++
		}
	}
	if all >= many {
		out.line("In all: %d, of which refused or failed: %d", all, refused)
	}
}
