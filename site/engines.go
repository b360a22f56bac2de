package site

import (
	"context"
	"errors"
	"path/filepath"
	"strings"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/engine/mysql"
	"github.com/synch4go/synch/engine/oracle"
	"github.com/synch4go/synch/engine/postgres"
	"github.com/synch4go/synch/engine/sqlite"
	"github.com/synch4go/synch/internal/media"
	"github.com/synch4go/synch/internal/panics"
	"github.com/synch4go/synch/picker"
	"github.com/synch4go/synch/picker/database"
	"github.com/synch4go/synch/picker/file"
	"github.com/synch4go/synch/picker/mongo"
	"github.com/synch4go/synch/picker/web"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/rules"
)

// engines is the one place that knows the engines by name.
var engines = map[string]engine.Open{
	"postgres": postgres.Open, "postgresql": postgres.Open,
	"sqlite": sqlite.Open,
	"mysql":  mysql.Open, "mariadb": mysql.Open,
	"oracle": oracle.Open,
}

// pickers is the one place that knows the kinds of source.
var pickers = map[rules.SourceKind]picker.Open{
	rules.HTTP:  web.Open,
	rules.SQL:   database.Opener(Connect),
	rules.File:  file.Open,
	rules.Mongo: mongo.Open,
}

// Connect opens a database by its URL.
func Connect(ctx context.Context, address engine.Address) (engine.Conn, error) {
	scheme, _, _ := strings.Cut(address.URL, ":")
	open := engines[scheme]
	if open == nil {
		return nil, report.New(report.BadURL)
	}
	return open(ctx, address)
}

func (s *Site) connect(ctx context.Context, missing engine.Missing) (engine.Conn, error) {
	url, err := expandURL("database", s.Config.Database)
	if err != nil {
		return nil, err
	}
	address := engine.Address{URL: url, Dir: s.Dir, Missing: missing}
	if wait := s.Config.LockWait; wait != nil {
		address.LockWait = wait.Duration
	}
	return Connect(ctx, address)
}

func (s *Site) withDatabase(ctx context.Context, missing engine.Missing, use func(engine.Conn) error) error {
	db, err := s.connect(ctx, missing)
	if err != nil {
		return err
	}
	// What was committed stays committed, whether or not the connection closes well.
	defer db.Close() //nolint:errcheck
	return panics.Catch(func() error { return use(db) })
}

// anchor turns a URL from the command line into one for the synch.toml in dir. A
// file's path starts at the current folder there, and at the site's folder here.
func anchor(url, dir string) (string, error) {
	scheme, rest, _ := strings.Cut(url, ":")
	if (engines[scheme] == nil || strings.Trim(rest, "/") == "") && !strings.HasPrefix(url, "${") {
		return "", report.New(report.BadURL)
	}
	path, isFile := sqlite.Path(url)
	if !isFile || filepath.IsAbs(path) || variable.MatchString(path) || !media.Exists(path) && media.Exists(filepath.Join(dir, path)) {
		return url, nil
	}
	path, pathErr := filepath.Abs(path)
	dir, dirErr := filepath.Abs(dir)
	if inside, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(inside) {
		path = filepath.ToSlash(inside)
	}
	return scheme + ":" + path, errors.Join(pathErr, dirErr)
}

// scriptEngines lists what a script's engine can be.
var scriptEngines = []string{"postgres", "mysql", "mariadb", "sqlite", "oracle"}
