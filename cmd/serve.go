package cmd

import (
	"context"
	"errors"
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/synch4go/synch/internal/backstage"
	"github.com/synch4go/synch/internal/cluster"
	"github.com/synch4go/synch/internal/jobs"
	"github.com/synch4go/synch/internal/server"
	"github.com/synch4go/synch/site"
)

// atDesk makes a command's function of one that runs jobs for as long as the process lasts.
func (a *app) atDesk(run func(ctx context.Context, desk *jobs.Desk) error) func(*cobra.Command, []string) error {
	return a.onSite(func(ctx context.Context, s *site.Site, _ []string) error {
		if err := s.Unlock(); err != nil {
			return err
		}
		store, err := backstage.Of(s).State(ctx)
		if err != nil {
			return err
		}
		return errors.Join(run(ctx, jobs.NewDesk(s, store, slog.New(slog.NewJSONHandler(a.errOut.Writer, nil)))), store.Close())
	})
}

func (a *app) serveCommand() *cobra.Command {
	var options server.Options
	c := &cobra.Command{
		Use:   "serve",
		Short: "Run the web console, the REST API, the schedules and the inbox",
		Args:  takes(0, 0),
		RunE: a.atDesk(func(ctx context.Context, desk *jobs.Desk) error {
			options.Ready = func(address, link string) {
				a.show(map[string]string{"address": address, "setup_link": link}, func() {
					if a.out.line("The console is at %s", address); link != "" {
						a.out.line("To make an administrator, open this link. It works once: %s", link)
					}
				})
			}
			serve := func(ctx context.Context) error { return server.Serve(ctx, desk, options) }
			if s, _ := desk.Site(); s.Config.Cluster != nil { // it has just been opened
				return cluster.Work(ctx, desk, serve)
			}
			return serve(ctx)
		}),
	}
	flags := c.Flags()
	flags.StringVar(&options.Listen, "listen", "127.0.0.1:8420", "the `address` to listen on; any but a loopback one needs TLS")
	flags.StringVar(&options.CertFile, "tls-cert", "", "the `file` with the server's certificate")
	flags.StringVar(&options.KeyFile, "tls-key", "", "the `file` with the certificate's private key")
	flags.BoolVar(&options.Setup, "setup", false, "print a link that makes an administrator, as at the first start")
	return c
}
