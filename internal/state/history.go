package state

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/synch4go/synch/report"
)

// Total adds up the runs of one command on one day.
type Total struct {
	// Day is in the site's local time, as 2027-03-31.
	Day     string `json:"day"`
	Command string `json:"command"`
	Runs    int64  `json:"runs"`
	Failed  int64  `json:"failed"`
	Rows    int64  `json:"rows"`
	Bytes   int64  `json:"bytes"`
}

// words returns what a search finds a run by: its command, user, day, peers, feeds, labels, tables, outcomes and faults.
func words(run *report.Run) string {
	var all strings.Builder
	seen := map[string]bool{}
	add := func(words ...string) {
		for _, word := range words {
			if !seen[word] {
				seen[word] = true
				all.WriteString(strings.ToLower(report.Printable(word)) + " ")
			}
		}
	}
	add(run.Command, run.User, run.Started.Local().Format(time.DateOnly))
	for _, f := range run.Files {
		add(append([]string{string(f.Outcome), f.Sender, f.Feed, f.Receiver}, f.Labels...)...)
		for _, t := range f.Tables {
			add(t.Name)
		}
	}
	for _, fault := range report.FaultsOf(run.Err()) {
		add(string(fault.Code), fault.Table)
	}
	return all.String()
}

// Summary is a run as a list shows it. It is saved beside the run, which may have thousands of tables.
type Summary struct {
	ID      int64     `json:"id"`
	Command string    `json:"command"`
	User    string    `json:"user"`
	Started time.Time `json:"started"`
	// Names has the first few of its feeds and sites.
	Names []string      `json:"names"`
	Rows  int64         `json:"rows"`
	Bytes int64         `json:"bytes"`
	Fault *report.Fault `json:"fault,omitempty"`
}

func summarize(run *report.Run) *Summary {
	const mostNames = 6
	summary := &Summary{ID: run.ID, Command: run.Command, User: run.User, Started: run.Started, Fault: append(report.FaultsOf(run.Err()), nil)[0]}
	summary.Rows, summary.Bytes = run.Moved()
	for _, f := range run.Files {
		for _, name := range []string{f.Feed, f.Sender, f.Receiver} {
			if name != "" && len(summary.Names) < mostNames && !slices.Contains(summary.Names, name) {
				summary.Names = append(summary.Names, name)
			}
		}
	}
	return summary
}

// Record adds runs to the history, and gives them their ids.
func (s *Store) Record(ctx context.Context, runs ...*report.Run) error {
	return s.transact(ctx, func(tx session) (err error) {
		for i := 0; i < len(runs) && err == nil; i++ {
			err = record(ctx, tx, runs[i])
		}
		return err
	})
}

func record(ctx context.Context, tx session, run *report.Run) error {
	failed := min(report.ClassOf(run.Err()), 1)
	err := tx.QueryRowContext(ctx, "INSERT INTO run (started, failed, words) VALUES (?1, ?2, ?3) RETURNING id", run.Started.Unix(), int(failed), words(run)).Scan(&run.ID)
	if err == nil {
		_, err = tx.ExecContext(ctx, "INSERT INTO run_info VALUES (?1, ?2, ?3)", run.ID, document(summarize(run)), document(run))
	}
	if rows, bytes := run.Moved(); err == nil {
		_, err = tx.ExecContext(ctx, `INSERT INTO total VALUES (?1, ?2, 1, ?3, ?4, ?5) ON CONFLICT (day, command)
DO UPDATE SET runs = total.runs + 1, failed = total.failed + ?3, rows = total.rows + ?4, bytes = total.bytes + ?5`,
			run.Started.Local().Format(time.DateOnly), run.Command, int(failed), rows, bytes)
	}
	return err
}

// History returns runs, newest first.
func (s *Store) History(ctx context.Context, search report.Search) ([]*report.Run, error) {
	return searchRuns[report.Run](ctx, s, "info", search)
}

// Summaries returns the same runs as [Store.History], in short.
func (s *Store) Summaries(ctx context.Context, search report.Search) ([]*Summary, error) {
	return searchRuns[Summary](ctx, s, "summary", search)
}

func searchRuns[T any](ctx context.Context, s *Store, column string, search report.Search) ([]*T, error) {
	where, args := "id < ?1", []any{cmp.Or(search.Before, math.MaxInt64), cmp.Or(search.Limit, math.MaxInt32)}
	if search.Failed {
		where += " AND failed = 1"
	}
	if search.Command != "" {
		where, args = where+" AND words LIKE ?3", append(args, search.Command+" %")
	}
	for word := range strings.FieldsSeq(strings.ToLower(search.Words)) {
		args = append(args, "%"+strings.NewReplacer("!", "!!", "%", "!%", "_", "!_").Replace(report.Printable(word))+"%")
		where += fmt.Sprintf(" AND words LIKE ?%d ESCAPE '!'", len(args))
	}
	return documents[T](ctx, s, "SELECT "+column+" FROM run_info WHERE id IN (SELECT id FROM run WHERE "+where+" ORDER BY id DESC LIMIT ?2) ORDER BY id DESC", args...)
}

// Totals returns those of all days, oldest first. They outlast the runs.
func (s *Store) Totals(ctx context.Context) (totals []Total, err error) {
	err = s.each(ctx, func(row *sql.Rows) error {
		var t Total
		err := row.Scan(&t.Day, &t.Command, &t.Runs, &t.Failed, &t.Rows, &t.Bytes)
		totals = append(totals, t)
		return err
	}, "SELECT day, command, runs, failed, rows, bytes FROM total ORDER BY day, command")
	return totals, err
}

// Forget removes from the history the runs that started before a time. The totals stay.
func (s *Store) Forget(ctx context.Context, before time.Time) error {
	return s.transact(ctx, func(tx session) error {
		_, err := tx.ExecContext(ctx, "DELETE FROM run_info WHERE id IN (SELECT id FROM run WHERE started < ?1)", before.Unix())
		if err == nil {
			_, err = tx.ExecContext(ctx, "DELETE FROM run WHERE started < ?1", before.Unix())
		}
		return err
	})
}
