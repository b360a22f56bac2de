package server

import (
	"encoding/csv"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/synch4go/synch/internal/state"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/site"
	"github.com/synch4go/synch/sqlgen"
)

// runLine is a run in a list.
type runLine struct {
	*state.Summary
	// About names its feeds and peers.
	About string
}

func (s *server) linesFor(r *request, runs []*state.Summary) (lines []runLine) {
	for _, run := range runs {
		names := slices.DeleteFunc(run.Names, func(name string) bool { return name == r.site.Config.Site })
		if len(names) > 4 {
			names = append(names[:4], "…")
		}
		lines = append(lines, runLine{run, strings.Join(names, ", ")})
	}
	return lines
}

type historyPage struct {
	Runs          []runLine
	Query         string
	Failed        bool
	Newest, Older string
}

func (s *server) showHistory(r *request) error {
	const size = 25
	search := searchOf(r, size+1)
	runs, err := s.Store.Summaries(r.Context(), search)
	if err != nil {
		return err
	}
	page := historyPage{Runs: s.linesFor(r, runs[:min(size, len(runs))]), Query: search.Words, Failed: search.Failed}
	if len(runs) > size {
		page.Older = r.with("before", report.Number(runs[size-1].ID))
	}
	if search.Before > 0 {
		page.Newest = r.with("before", "")
	}
	return s.show(r, http.StatusOK, "history", page)
}

// asText keeps a spreadsheet from taking a cell for a formula.
func asText(cell string) string {
	if cell = report.Printable(cell); strings.ContainsAny(strings.TrimSpace(cell + ".")[:1], "=+-@") {
		return "'" + cell
	}
	return cell
}

func (s *server) historyCSV(r *request) error {
	r.attach(r.site.Config.Site+".history.csv", "text/csv; charset=utf-8")
	_, _ = io.WriteString(r.w, "\ufeff") // without it, Excel does not read UTF-8
	out := csv.NewWriter(r.w)
	write := func(cells ...string) { _ = out.Write(sqlgen.Map(cells, asText)) } // the flush finds a failure
	write("run", "started", "user", "command", "feed", "sender", "receiver", "bundle", "outcome", "table", "rows", "inserted", "updated", "deleted", "unchanged", "fault")
	for search := searchOf(r, 200); ; {
		runs, err := s.Store.History(r.Context(), search)
		if out.Flush(); err != nil || out.Error() != nil {
			panic(http.ErrAbortHandler) // the browser must not take a part for the whole
		} else if len(runs) == 0 {
			return nil
		}
		for _, run := range runs {
			files := run.Files
			if search.Before = run.ID; len(files) == 0 || run.Faults != nil {
				files = append(files, report.File{Faults: run.Faults})
			}
			for _, f := range files {
				fault := ""
				if len(f.Faults) > 0 {
					fault = r.language.Message(f.Faults[0])
				}
				for _, t := range append(f.Tables, report.Table{})[:max(1, len(f.Tables))] {
					write(slices.Concat([]string{report.Number(run.ID), run.Started.Local().Format(time.DateTime), run.User, run.Command, f.Feed, f.Sender, f.Receiver,
						report.Number(f.Number), string(f.Outcome), t.Name}, sqlgen.Map([]int64{t.Rows, t.Inserted, t.Updated, t.Deleted, t.Unchanged}, report.Number), []string{fault})...)
				}
			}
		}
	}
}

// runView is a run in full.
type runView struct {
	*report.Run
	Files leaf[fileView]
	// Zip says that there is more than one file and its checksum to download.
	Zip bool
}

type fileView struct {
	report.File
	// Sent says that it shows what a file carries, and not what became of that.
	Sent      bool
	Downloads []file
	// Inspection is set for a preview of an import.
	Inspection *site.Inspection
	// Tables are the first ones, and MoreTables counts the others.
	Tables     []report.Table
	MoreTables int64
}

func (s *server) view(r *request, run *report.Run) *runView {
	var files []fileView
	for _, f := range run.Files {
		if run.DryRun && f.Outcome == report.Noted {
			f.Outcome = report.Planned // a receipt in a preview must not look as if it were in
		}
		files = append(files, fileView{File: f, Sent: run.Command == string(state.Export)})
	}
	// What needs somebody comes first.
	slices.SortStableFunc(files, func(a, b fileView) int { return min(1, len(b.Faults)) - min(1, len(a.Faults)) })
	v := &runView{Run: run, Files: leafOf(r, files, 20, func(f fileView) string { return f.Path + " " + f.Sender + " " + f.Receiver })}
	downloads := 0
	for i := range v.Files.Items {
		f := &v.Files.Items[i]
		f.Tables = f.File.Tables[:min(len(f.File.Tables), 2000/len(v.Files.Items))]
		if f.MoreTables = int64(len(f.File.Tables) - len(f.Tables)); r.caller.Role >= operator {
			f.Downloads = s.downloads(&f.File)
		}
		if downloads += len(f.Downloads); run.DryRun && run.Command == string(state.Import) {
			f.Inspection, _ = r.site.Inspect(r.Context(), f.Path) // the preview has said what is wrong with it
		}
	}
	v.Zip = downloads > 2 && run.ID != 0
	return v
}

func (s *server) showRun(r *request) error {
	run, err := s.runOf(r)
	if err != nil {
		return err
	}
	return s.show(r, http.StatusOK, "job", jobPage{Run: s.view(r, run)})
}
