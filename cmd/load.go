package cmd

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/rules"
	"github.com/synch4go/synch/site"
)

func (a *app) loadCommand() *cobra.Command {
	var options site.LoadOptions
	var given rules.Source
	c := &cobra.Command{
		Use:   "load SOURCE | load --into TABLE FILE",
		Short: "Merge a source of synch.toml, or a CSV, xlsx or JSON file, into this site's database",
		Args:  takes(1, 1),
		ValidArgsFunction: func(c *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
			if given.Into != "" {
				return nil, cobra.ShellCompDirectiveDefault
			}
			return a.complete(func(config *site.Config) []string { return slices.Collect(maps.Keys(config.Sources)) })(c, args, prefix)
		},
	}
	flags := c.Flags()
	// Each of these flags overrules the setting of its name.
	overrules := map[string]func(*rules.Source){}
	text := func(name string, of func(*rules.Source) *string, usage string) {
		flags.StringVar(of(&given), name, "", usage)
		overrules[name] = func(s *rules.Source) { *of(s) = *of(&given) }
	}
	text("into", func(s *rules.Source) *string { return &s.Into }, "load a file into this `table`")
	text("encoding", func(s *rules.Source) *string { return &s.Encoding }, "the file's character `set`, such as GBK, if it is not UTF-8")
	text("sheet", func(s *rules.Source) *string { return &s.Sheet }, "the `name` of the workbook's sheet")
	text("records", func(s *rules.Source) *string { return &s.Records }, "the `path` to the list of records in a JSON file")
	text("date-order", func(s *rules.Source) *string { return &s.DateOrder }, "how to read 03/04/2027: `dmy|mdy`")
	text("decimal", func(s *rules.Source) *string { return &s.Decimal }, "the `mark` before the decimals: . or ,")
	text("time-zone", func(s *rules.Source) *string { return &s.TimeZone }, "the `zone` of times that have none, such as Asia/Shanghai")
	flags.StringSliceVar(&given.Key, "key", nil, "the `columns` that tell rows apart, if not the table's own key")
	overrules["key"] = func(s *rules.Source) { s.Key = given.Key }
	flags.StringToStringVar(&given.Fields, "field", nil, "fill a column from a field of another name: `column=field`")
	overrules["field"] = func(s *rules.Source) { s.Fields = given.Fields }
	flags.StringSliceVar(&given.Round, "round", nil, "the `columns` whose values may be rounded to fit")
	overrules["round"] = func(s *rules.Source) { s.Round = given.Round }
	flags.BoolVar(&given.Replace, "replace", false, "also delete the rows that the source does not have")
	overrules["replace"] = func(s *rules.Source) { s.Replace = given.Replace }
	flags.Uint32Var(&given.MaxErrors, "max-errors", 0, "set up to `N` bad records aside, in the site's rejects folder")
	overrules["max-errors"] = func(s *rules.Source) { s.MaxErrors = given.MaxErrors }
	flags.Uint32Var(&given.Batch, "batch", 0, "commit every `N` records, and resume after a failure")
	overrules["batch"] = func(s *rules.Source) { s.Batch = given.Batch }
	flags.BoolVar(&options.Restart, "restart", false, "start a load in batches from the beginning")
	flags.BoolVar(&options.DryRun, "dry-run", false, "show what would change, and change nothing")
	flags.BoolVar(&options.AllowMassDelete, "allow-mass-delete", false, "allow replace to delete more than half of a table")
	c.RunE = a.onSite(func(ctx context.Context, s *site.Site, args []string) (err error) {
		if given.Into == "" {
			options.Source = args[0]
		} else if given.Path, err = filepath.Abs(args[0]); err != nil {
			return err
		}
		options.Adjust = func(source *rules.Source) {
			source.Path = cmp.Or(given.Path, source.Path)
			for name, overrule := range overrules {
				if flags.Changed(name) {
					overrule(source)
				}
			}
		}
		bars := newBars(a.errOut)
		log := a.errOut
		if options.Progress = bars.progress(); bars != nil {
			log = printer{bars.container, log.language}
		}
		options.Committed = func(b report.Batch) {
			log.line("batch %d: %s records in %.1f s, %s so far", b.Number, count(b.Records), b.Seconds, count(b.Total))
		}
		run, err := s.Load(ctx, options)
		bars.close()
		return a.showRun(run, err)
	})
	return c
}

func describeTally(p printer, t *report.Tally) string {
	text := p.say("records: %s", count(t.Records))
	if t.Batches > 0 {
		text += p.say(", batches: %s", count(t.Batches))
	}
	if t.Repeated > 0 {
		text += p.say(", repeated: %s", count(t.Repeated))
	}
	if t.Rejected > 0 {
		text += p.say(", set aside: %s", count(t.Rejected))
	}
	if t.Rejects != "" {
		text += p.say(" in %s", t.Rejects)
	}
	return text
}
