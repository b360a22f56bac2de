package cmd

import (
	"context"
	"math"
	"path/filepath"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/synch4go/synch/bundle"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/site"
)

func (a *app) initCommand() *cobra.Command {
	var name, database, from string
	c := &cobra.Command{
		Use:     "init --site NAME --db URL",
		Short:   "Make a site: its configuration, keys and card",
		Example: "  synch -C hq init --site hq --db postgres://synch@localhost/budget\n  synch -C east init --site east --db sqlite:east/budget.db",
		Args:    takes(0, 0),
		RunE: func(*cobra.Command, []string) error {
			var kit *site.Kit
			if from != "" {
				var err error
				if kit, err = site.ReadKit(from, name); err != nil {
					return err
				}
			}
			s, err := site.Init(a.dir, name, database, kit)
			if err != nil {
				return err
			}
			a.show(site.Trusted{Site: name, Fingerprint: s.Card.Fingerprint(), Card: s.CardPath()}, func() {
				a.out.line("Made the site %s. Its fingerprint is %s.", name, s.Card.Fingerprint())
				if kit == nil {
					a.out.line("Give %s to the other sites, trust their cards, and edit synch.toml. Back up the keys folder.", s.CardPath())
					return
				}
				a.out.line("Trusted %s. Confirm with them that their fingerprint is %s.", kit.Card.Site, kit.Card.Fingerprint())
				a.out.line("These settings are now in synch.toml:")
				a.out.quote(kit.Settings)
				a.out.line("Give %s to %s. Back up the keys folder.", s.CardPath(), kit.Card.Site)
			})
			return nil
		},
	}
	c.Flags().StringVar(&name, "site", "", "the site's `name`")
	c.Flags().StringVar(&database, "db", "", "the database's `URL`")
	c.Flags().StringVar(&from, "from", "", "take a superior's card and settings from its `kit`")
	cobra.CheckErr(c.MarkFlagDirname("from"))
	cobra.CheckErr(c.MarkFlagRequired("site"))
	cobra.CheckErr(c.MarkFlagRequired("db"))
	return c
}

func (a *app) trustCommand() *cobra.Command {
	var replace bool
	c := &cobra.Command{
		Use:               "trust CARD…",
		Short:             "Trust other sites' cards, from files or whole folders",
		Args:              takes(1, math.MaxInt),
		ValidArgsFunction: cobra.FixedCompletions([]string{"card"}, cobra.ShellCompDirectiveFilterFileExt),
		RunE: a.onSite(func(_ context.Context, s *site.Site, paths []string) error {
			cards, err := s.Trust(replace, paths...)
			if err != nil {
				return err
			}
			a.show(map[string][]site.Trusted{"trusted": cards}, func() {
				for _, card := range cards {
					switch {
					case card.Site == s.Card.Site:
						a.out.line("%s is this site's own card, so nothing changed. Its fingerprint is %s.", card.Card, card.Fingerprint)
					case card.Rotated:
						a.out.faults("", report.Faults{report.New(report.CardTaken, "peer", card.Site, "new", card.Fingerprint)})
					default:
						a.out.line("Trusted %s. Confirm with them that their fingerprint is %s.", card.Site, card.Fingerprint)
					}
				}
			})
			return nil
		}),
	}
	c.Flags().BoolVar(&replace, "replace", false, "accept other keys for a site that is already trusted")
	return c
}

func (a *app) kitCommand() *cobra.Command {
	var out string
	c := &cobra.Command{
		Use:   "kit SITE|GROUP",
		Short: "Write this site's card and proposed settings, for a new site to start from",
		Args:  takes(1, 1),
		RunE: a.onSite(func(_ context.Context, s *site.Site, args []string) error {
			dir, err := s.WriteKit(args[0], out)
			if err == nil {
				a.show(map[string]string{"kit": dir}, func() {
					a.out.line("Wrote the kit %s. Look over its proposed.toml, and hand the folder out.", nearby(dir))
					a.out.line("A new site runs: synch init --site NAME --db URL --from %s", filepath.Base(dir))
				})
			}
			return err
		}),
	}
	c.Flags().StringVar(&out, "out", "", "write the kit to this new `folder` (default: one in the site's outbox)")
	cobra.CheckErr(c.MarkFlagDirname("out"))
	return c
}

func (a *app) checkCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "check",
		Short: "Check the configuration, the connection, the rights and the tables",
		Args:  takes(0, 0),
		RunE: a.onSite(func(ctx context.Context, s *site.Site, _ []string) error {
			findings, err := s.Check(ctx)
			a.show(map[string][]site.Finding{"findings": findings}, func() {
				for _, finding := range findings {
					if finding.Faults == nil {
						a.out.line("ok      %s (%s)", a.out.language.Explain(finding.Subject), a.out.language.Explain(finding.Detail))
					} else {
						a.out.line("FAILED  %s", a.out.language.Explain(finding.Subject))
						a.errOut.faults("  ", finding.Faults)
					}
				}
			})
			a.shown = true
			return err
		}),
	}
}

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  takes(0, 0),
		Run: func(*cobra.Command, []string) {
			result := struct {
				Version string `json:"version"`
				Format  int    `json:"format"`
				Go      string `json:"go"`
			}{version(), bundle.Format, runtime.Version()}
			a.show(result, func() { a.out.line("synch %s, bundle format %d, %s", result.Version, result.Format, result.Go) })
		},
	}
}
