package cmd

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/synch4go/synch/internal/cluster"
	"github.com/synch4go/synch/internal/jobs"
	"github.com/synch4go/synch/site"
)

func (a *app) clusterCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "cluster [URL]",
		Short: "Move the site's state to a PostgreSQL database, so that several machines can work for it",
		Args:  takes(0, 1),
		RunE: a.onSite(func(ctx context.Context, s *site.Site, args []string) error {
			err := s.JoinCluster(ctx, append(args, "")[0])
			if err == nil {
				a.show(map[string]bool{"cluster": true}, func() {
					a.out.line("The site is in the cluster. On each machine that has its folder, run: synch worker")
				})
			}
			return err
		}),
	}
}

func (a *app) workerCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "worker",
		Short: "Do the exports, imports, loads and schedules of the site's cluster",
		Args:  takes(0, 0),
		RunE: a.atDesk(func(ctx context.Context, desk *jobs.Desk) error {
			return cluster.Work(ctx, desk, func(ctx context.Context) error {
				<-ctx.Done()
				return nil
			})
		}),
	}
}
