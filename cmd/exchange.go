package cmd

import (
	"context"
	"maps"
	"math"
	"slices"

	"github.com/spf13/cobra"

	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/site"
)

// showRun prints a run, whose error is in it.
func (a *app) showRun(run *report.Run, err error) error {
	if a.shown = true; a.json {
		a.printJSON(run)
		a.errOut.faults("", report.FaultsOf(err))
	} else {
		printRun(a.out, a.errOut, run)
	}
	return err
}

// complete offers the names that the site's configuration has.
func (a *app) complete(names func(*site.Config) []string) cobra.CompletionFunc {
	return func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
		s, err := site.Open(a.dir, a.hooks)
		if err != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return slices.Compact(slices.Sorted(slices.Values(names(s.Config)))), cobra.ShellCompDirectiveNoFileComp
	}
}

func (a *app) exportCommand() *cobra.Command {
	var options site.ExportOptions
	var since int64
	c := &cobra.Command{
		Use:               "export [FEED…]",
		Short:             "Write what has changed into a bundle for each peer",
		ValidArgsFunction: a.complete(func(config *site.Config) []string { return slices.Collect(maps.Keys(config.Feeds)) }),
	}
	c.RunE = a.onSite(func(ctx context.Context, s *site.Site, feeds []string) error {
		if c.Flags().Changed("since") {
			options.Since = &since
		}
		// The question must come before the bars.
		if !options.DryRun {
			if err := s.Unlock(); err != nil {
				return err
			}
		}
		bars := newBars(a.errOut)
		options.Feeds, options.Progress = feeds, bars.progress()
		run, err := s.Export(ctx, options)
		bars.close()
		return a.showRun(run, err)
	})
	flags := c.Flags()
	flags.StringSliceVar(&options.To, "to", nil, "export only to this `site` or group")
	flags.BoolVar(&options.PerPeer, "per-peer", false, "put each peer's files in a folder of its own")
	flags.StringVar(&options.Label, "label", "", "mark the bundles with a reporting `period`, and write them even if nothing changed")
	flags.StringVar(&options.Out, "out", "", "write the bundles to this `folder` (default: the site's outbox)")
	flags.StringVar(&options.VolumeSize, "volume-size", "", "split the bundles into volumes of this `size`, such as 700MB or 4GB")
	flags.StringVar(&options.Parity, "parity", "", "add this `percentage` of recovery data, such as 10%, to repair damage with")
	flags.BoolVar(&options.Full, "full", false, "send every row, not only the changed ones")
	flags.Int64Var(&since, "since", 0, "cover everything after bundle `N`, for a receiver that is there")
	flags.BoolVar(&options.Resync, "resync", false, "start afresh with a full bundle, when history is lost")
	flags.BoolVar(&options.Audit, "audit", false, "also write fingerprints for the receiver to compare its rows with")
	flags.BoolVar(&options.DryRun, "dry-run", false, "show the SQL and the counts, and write nothing")
	flags.BoolVar(&options.AllowMassDelete, "allow-mass-delete", false, "allow deleting more than half of what a peer holds of a table")
	cobra.CheckErr(c.MarkFlagDirname("out"))
	cobra.CheckErr(c.RegisterFlagCompletionFunc("to", a.complete(func(config *site.Config) (peers []string) {
		for _, feed := range config.Feeds {
			peers = append(peers, feed.To...)
		}
		return peers
	})))
	return c
}

func (a *app) importCommand() *cobra.Command {
	var options site.ImportOptions
	c := &cobra.Command{
		Use:   "import PATH…",
		Short: "Take in bundles and receipts, from files or whole folders",
		Args:  takes(1, math.MaxInt),
		RunE: a.onSite(func(ctx context.Context, s *site.Site, paths []string) error {
			if err := s.Unlock(); err != nil {
				return err
			}
			bars := newBars(a.errOut)
			options.Paths, options.Progress = paths, bars.progress()
			run, err := s.Import(ctx, options)
			bars.close()
			return a.showRun(run, err)
		}),
	}
	flags := c.Flags()
	flags.StringVar(&options.Out, "out", "", "write the receipts to this `folder` (default: the site's outbox)")
	flags.BoolVar(&options.DryRun, "dry-run", false, "show what would change, and change nothing")
	flags.StringVar((*string)(&options.Adopt), "adopt", "", "when a sender starts afresh, `keep|prune` the rows that it no longer has")
	flags.BoolVar(&options.AllowScripts, "allow-scripts", false, "let the SQL in these bundles run: scripts, views and partitions")
	flags.StringArrayVar(&options.SkipScripts, "skip-script", nil, "pass over a script or view for good, given as `NAME@VERSION`")
	flags.BoolVar(&options.AllowSchemaChange, "allow-schema-change", false, "drop columns and change keys and types as the sender did, where they can stop its rows")
	flags.BoolVar(&options.Restore, "restore", false, "take in this site's own backup, which is otherwise passed over")
	flags.BoolVar(&options.TakeOver, "take-over", false, "let these bundles fill tables that another feed has filled")
	flags.BoolVar(&options.AllowMassDelete, "allow-mass-delete", false, "allow replace or --adopt prune to delete more than half of a table")
	cobra.CheckErr(c.MarkFlagDirname("out"))
	cobra.CheckErr(c.RegisterFlagCompletionFunc("adopt", cobra.FixedCompletions([]string{"keep", "prune"}, cobra.ShellCompDirectiveNoFileComp)))
	return c
}

func (a *app) verifyCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "verify PATH…",
		Short: "Check that files are whole and, at a site, signed by one that it trusts",
		Args:  takes(1, math.MaxInt),
		RunE: func(c *cobra.Command, paths []string) error {
			s, err := a.open(c.Context())
			// A mistyped -C must not pass for a courier, whose check is weaker.
			if report.Is(err, report.NoSite) && !c.Flags().Changed("directory") {
				return a.showRun(site.VerifyChecksums(c.Context(), paths...))
			} else if err != nil {
				return err
			}
			return a.showRun(s.Verify(c.Context(), paths...))
		},
	}
}
