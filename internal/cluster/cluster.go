// Package cluster lets processes on several machines share a site's work. It is the only user of River.
//
// River says which process is to look at a job or a task. Whether that one may run it is up to a
// lock in the same database, which is held by the connection that also saves the result.
package cluster

import (
	"context"
	"crypto/sha256"
	"fmt"
	"log/slog"
	"runtime/debug"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"

	"github.com/synch4go/synch/internal/backstage"
	"github.com/synch4go/synch/report"
)

// jobArgs names a job in the site's state, and taskArgs a piece of a run.
type (
	jobArgs  struct{ ID int64 }
	taskArgs struct{ ID int64 }
	tickArgs struct{}
)

func (jobArgs) Kind() string  { return "job" }
func (taskArgs) Kind() string { return "task" }
func (tickArgs) Kind() string { return "schedules" }

// queue keeps a program's work from another program, which would lack its callbacks, or read its tasks otherwise.
func queue(kind string) string {
	program := ""
	if info, ok := debug.ReadBuildInfo(); ok {
		if program = info.Path; kind == (taskArgs{}).Kind() {
			program += info.Main.Version
		}
	}
	return fmt.Sprintf("%s_%.6x", kind, sha256.Sum256([]byte(program)))
}

// withClient calls use with a River client on the site's schema, which it prepares if need be.
func withClient(ctx context.Context, s backstage.Site, config *river.Config, use func(*river.Client[pgx.Tx]) error) error {
	cluster, err := s.Cluster()
	if err != nil {
		return err
	}
	settings, err := pgxpool.ParseConfig(cluster.URL)
	if err != nil {
		return report.New(report.NoCluster) // the error quotes the URL
	}
	cluster.Configure(settings.ConnConfig)
	pool, err := pgxpool.NewWithConfig(ctx, settings)
	if err != nil {
		return report.New(report.NoCluster)
	}
	defer pool.Close()
	driver := riverpgxv5.New(pool)
	migrator, err := rivermigrate.New(driver, &rivermigrate.Config{Schema: cluster.Schema, Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	// Every run comes by here, so the lock is taken only when there is something to do.
	known, err := migrator.ExistingVersions(ctx)
	if err == nil && len(known) < len(migrator.AllVersions()) {
		err = pgx.BeginFunc(ctx, pool, func(tx pgx.Tx) error {
			_, err := tx.Exec(ctx, "SELECT set_config('idle_in_transaction_session_timeout', '1min', true), pg_advisory_xact_lock(hashtext($1))", cluster.Schema)
			if err == nil {
				_, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
			}
			return err
		})
	}
	if err != nil {
		return report.New(report.NoCluster, "local", err.Error())
	}
	config.Schema = cluster.Schema
	client, err := river.NewClient(driver, config)
	if err != nil {
		return err
	}
	return use(client)
}

// Offer is a [backstage.Offer].
func Offer(ctx context.Context, s backstage.Site, tasks []int64) error {
	return withClient(ctx, s, &river.Config{Logger: slog.New(slog.DiscardHandler)}, func(client *river.Client[pgx.Tx]) error {
		var all []river.InsertManyParams
		for _, id := range tasks {
			// If a worker dies at it, the run that wants it does it.
			all = append(all, river.InsertManyParams{Args: taskArgs{id}, InsertOpts: &river.InsertOpts{Queue: queue(taskArgs{}.Kind()), MaxAttempts: 1}})
		}
		_, err := client.InsertMany(ctx, all)
		return err
	})
}
