package cmd

import (
	"fmt"
	"io"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/mattn/go-runewidth"

	"github.com/synch4go/synch/report"
)

// printer writes lines in which no name or value can act on the terminal.
type printer struct {
	io.Writer
	language report.Language
}

// say translates a format, apart from its indent, and fills it.
func (p printer) say(format string, args ...any) string {
	text := strings.TrimLeft(format, " ")
	return fmt.Sprintf(format[:len(format)-len(text)]+p.language.Say(text), args...)
}

func (p printer) line(format string, args ...any) {
	// A closed pipe must not change the exit code of work that is done.
	_, _ = fmt.Fprintln(p, report.Printable(p.say(format, args...)))
}

// json prints a document. The encoder leaves DEL, C1 controls and bidi marks in its strings as they are.
func (p printer) json(document string) {
	var safe strings.Builder
	for _, r := range document {
		if r != '\n' && report.ActsOnTerminal(r) {
			fmt.Fprintf(&safe, `\u%04x`, r)
		} else {
			safe.WriteRune(r)
		}
	}
	_, _ = io.WriteString(p, safe.String()) // as in line
}

// quote prints lines of SQL or settings, indented.
func (p printer) quote(text string) {
	for line := range strings.Lines(strings.TrimSpace(text)) {
		p.line("%s", strings.TrimRight("    "+strings.ReplaceAll(line, "\t", "    "), " \r\n"))
	}
}

// printNotes prints each remedy once, after the run of notes that share it.
func (p printer) printNotes(indent string, notes report.Faults) {
	for i, f := range notes {
		p.line("%s%s", indent, p.language.Message(f))
		if remedy := p.language.Remedy(f); remedy != "" && (i == len(notes)-1 || p.language.Remedy(notes[i+1]) != remedy) {
			p.line("%s  %s", indent, remedy)
		}
	}
}

// faults prints the faults of a refusal, and says so if the list has reached its limit.
func (p printer) faults(indent string, faults report.Faults) {
	p.printNotes(indent, faults)
	if faults.Full() {
		p.line("%sOnly the first %d are listed.", indent, report.MaxFaults)
	}
}

// table prints rows under a heading, unless there are none. A heading that starts with > aligns its column right.
func (p printer) table(indent string, rows [][]string) {
	if len(rows) < 2 {
		return
	}
	widths, right := make([]int, len(rows[0])), make([]bool, len(rows[0]))
	for i := range widths {
		rows[0][i], right[i] = strings.CutPrefix(rows[0][i], ">")
		rows[0][i] = p.say(rows[0][i])
		for _, row := range rows {
			row[i] = report.Printable(row[i])
			widths[i] = max(widths[i], runewidth.StringWidth(row[i]))
		}
	}
	for _, row := range rows {
		for i := range row {
			if right[i] {
				row[i] = runewidth.FillLeft(row[i], widths[i])
			} else {
				row[i] = runewidth.FillRight(row[i], widths[i])
			}
		}
		p.line("%s%s", indent, strings.TrimRight(strings.Join(row, "  "), " "))
	}
}

func count(n int64) string { return humanize.Comma(n) }
