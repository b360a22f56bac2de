package site

import (
	"context"
	"crypto/sha256"
	"fmt"
	"regexp"
	"time"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/internal/state"
	"github.com/synch4go/synch/internal/tomledit"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/rules"
)

// Cluster is the section of synch.toml that lets several machines work for one site.
type Cluster struct {
	Database string `toml:"database"`
	// Silence is how long a process may say nothing before it is taken for dead.
	Silence *rules.Duration `toml:"silence"`
}

var plainName = regexp.MustCompile(`^[a-z0-9_]{1,30}$`)

func (s inside) Cluster() (cluster state.Cluster, err error) {
	settings, name := s.Config.Cluster, s.Config.Site
	if settings == nil {
		return cluster, report.New(report.NotInCluster)
	}
	if !plainName.MatchString(name) { // River takes no other
		name = fmt.Sprintf("%.8x", sha256.Sum256([]byte(name)))
	}
	if cluster = (state.Cluster{Schema: "synch_" + name, Silence: 30 * time.Second}); settings.Silence != nil {
		cluster.Silence = max(settings.Silence.Duration, time.Second)
	}
	cluster.URL, err = expandURL("cluster.database", settings.Database)
	return cluster, err
}

// checkApart refuses a cluster whose database is the site's own. What keeps it from either is for others to report.
func (s *Site) checkApart(ctx context.Context, cluster state.Cluster) error {
	identify := func(db engine.Conn) (identity string) {
		if server, can := db.(engine.Identifier); can {
			identity, _ = server.Identity(ctx)
		}
		return identity
	}
	var own, other string
	_ = s.withDatabase(ctx, engine.Pretend, func(db engine.Conn) error { own = identify(db); return nil })
	if own == "" {
		return nil
	}
	if db, err := Connect(ctx, engine.Address{URL: cluster.URL, Missing: engine.Pretend}); err == nil {
		other = identify(db)
		_ = db.Close() // it only read
	}
	if own == other {
		return report.New(report.SameDatabase)
	}
	return nil
}

func (s inside) State(ctx context.Context) (*state.Store, error) {
	if s.Config.Cluster == nil {
		return state.Open(ctx, s.path(stateDir))
	}
	cluster, err := s.Cluster()
	if err != nil {
		return nil, err
	}
	return state.OpenShared(ctx, s.path(stateDir), cluster)
}

// JoinCluster moves the site's state to a PostgreSQL database, and names that in synch.toml. Without a URL, it is named there already.
func (s *Site) JoinCluster(ctx context.Context, url string) error {
	if old := s.Config.Cluster; old != nil && url != "" && url != old.Database {
		return report.New(report.BadSetting, "setting", "cluster.database", "detail", "it names another database already")
	}
	proposal, err := s.inside().Propose(func(text string) (string, error) {
		document := tomledit.Parse(text)
		if url != "" {
			tomledit.Set(document, []string{"cluster", "database"}, url)
		}
		return document.Text()
	})
	if err != nil {
		return err
	}
	cluster, err := proposal.Site.Cluster()
	if err == nil {
		err = s.checkApart(ctx, cluster)
	}
	if err != nil {
		return err
	}
	return s.inside().AsServer(func() error {
		return s.locks.holding("this site's state", func() error { return state.Move(ctx, s.path(stateDir), cluster, proposal.Save) })
	})
}
