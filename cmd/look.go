package cmd

import (
	"context"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/synch4go/synch/bundle"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/site"
)

func (p printer) when(t time.Time) string {
	if t.IsZero() {
		return p.say("never")
	}
	return t.Local().Format("2006-01-02 15:04")
}

func (a *app) inspectCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "inspect FILE",
		Short: "Show who signed a file and what it holds",
		Args:  takes(1, 1),
		RunE: a.onSite(func(ctx context.Context, s *site.Site, args []string) error {
			inspection, err := s.Inspect(ctx, args[0])
			if err == nil {
				a.show(inspection, func() { printInspection(a.out, inspection) })
			}
			return err
		}),
	}
}

func printInspection(p printer, inspection *site.Inspection) {
	m := inspection.Manifest
	summary := m.Summary("")
	summary.Bytes = inspection.Bytes
	p.line("%s: %s", inspection.Path, describe(p, &summary))
	p.line("  signed by %s (%s), written %s, id %s", m.Signer(), inspection.Fingerprint, p.when(m.Created), m.ID)
	if m.Answer != nil {
		p.line("  %s is at bundle %d", m.Receiver, m.Answer.Position.Number)
		p.faults("  ", m.Answer.Faults)
		return
	}
	rows := [][]string{{"table", "key", ">columns", ">rows", ">deletes", "holds"}}
	for i, t := range m.Tables {
		holds := p.say("changed rows")
		if m.Kind == bundle.Audit {
			holds = p.say("fingerprints")
		} else if t.Whole {
			holds = p.say("all rows")
		}
		rows = append(rows, []string{t.Name.String(), strings.Join(t.Key, ", "), count(int64(len(t.Columns))),
			count(summary.Tables[i].Rows), count(summary.Tables[i].Departed), holds})
	}
	p.table("  ", rows)
	printText(p, m)
}

func (a *app) statusCommand() *cobra.Command {
	var label string
	c := &cobra.Command{
		Use:   "status",
		Short: "Show where each stream stands",
		Args:  takes(0, 0),
		RunE: a.onSite(func(ctx context.Context, s *site.Site, _ []string) error {
			if label != "" {
				roll, err := s.Roll(ctx, label)
				if err == nil {
					a.show(roll, func() { printRoll(a.out, roll) })
				}
				return err
			}
			status, err := s.Status(ctx)
			if err == nil {
				a.show(status, func() { printStatus(a.out, status) })
			}
			return err
		}),
	}
	c.Flags().StringVar(&label, "label", "", "list who has reported for this `period`, who was refused and who is missing")
	return c
}

func printRoll(p printer, roll *site.Roll) {
	p.line("%s: %d reported, %d refused, %d missing", roll.Label, len(roll.Reported), len(roll.Refused), len(roll.Missing))
	rows := [][]string{{"site", "state", "feed", ">bundle", "imported"}}
	for _, site := range roll.Missing {
		rows = append(rows, []string{site, p.say("missing"), "", "", ""})
	}
	for i, note := range slices.Concat(roll.Refused, roll.Reported) {
		outcome := p.say("reported")
		if i < len(roll.Refused) {
			outcome = p.say("refused")
		}
		rows = append(rows, []string{note.Sender, outcome, note.Feed, count(note.Number), p.when(note.At)})
	}
	p.table("", rows)
	for _, note := range roll.Refused {
		p.line("%s:", note.Sender)
		p.faults("  ", note.Faults[:1])
	}
}

func printStatus(p printer, status *site.Status) {
	refusal := func(stream bundle.Stream, r *report.Refusal) {
		if r != nil {
			p.line("%s → %s, feed %s: bundle %d was refused on %s.", stream.Sender, stream.Receiver, stream.Feed, r.Number, p.when(r.At))
			p.faults("  ", r.Faults[:min(3, len(r.Faults))])
		}
	}
	if len(status.Sending)+len(status.Receiving) == 0 {
		p.line("This site has no feeds, and has imported nothing.")
	}
	rows := [][]string{{"feed", "to", ">exported", ">confirmed", ">behind", "last export", "last receipt"}}
	for _, s := range status.Sending {
		rows = append(rows, []string{s.Feed, s.Receiver, count(s.Exported), count(s.Confirmed), count(s.Behind), p.when(s.ExportedAt), p.when(s.HeardAt)})
	}
	p.table("", rows)
	for _, s := range status.Sending {
		if refusal(s.Stream, s.Refusal); s.Next != nil {
			p.line("%s", strings.TrimSpace(p.language.Message(s.Next)+" "+p.language.Remedy(s.Next)))
		}
	}
	if len(status.Sending) > 0 && len(status.Receiving) > 0 {
		p.line("")
	}
	rows = [][]string{{"feed", "from", ">applied", "last import"}}
	for _, s := range status.Receiving {
		rows = append(rows, []string{s.Feed, s.Sender, count(s.Position.Number), p.when(s.At)})
	}
	p.table("", rows)
	for _, s := range status.Receiving {
		refusal(s.Stream, s.Refusal)
	}
}

func (a *app) historyCommand() *cobra.Command {
	var limit uint32
	c := &cobra.Command{
		Use:   "history [WORD…]",
		Short: "Show past exports, imports and loads, newest first; with words, those that have them all",
		Args:  takes(0, math.MaxInt),
		RunE: a.onSite(func(ctx context.Context, s *site.Site, words []string) error {
			runs, err := s.History(ctx, report.Search{Words: strings.Join(words, " "), Limit: int(limit)})
			if err != nil {
				return err
			}
			a.show(map[string][]*report.Run{"runs": runs}, func() {
				if len(runs) == 0 {
					a.out.line("Nothing has been exported or imported yet.")
				}
				for _, run := range runs {
					a.out.line("%s  %s by %s, %.1f s", a.out.when(run.Started), a.out.language.Say(run.Command), run.User, run.Seconds)
					printRun(a.out, a.out, run)
					a.out.line("")
				}
			})
			return nil
		}),
	}
	c.Flags().Uint32Var(&limit, "limit", 20, "show at most `N` runs; 0 shows all")
	return c
}
