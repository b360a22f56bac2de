package state

import (
	"context"
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/synch4go/synch/internal/media"
	"github.com/synch4go/synch/report"
)

// movedFile marks a folder whose catalogue has gone to a cluster.
const movedFile = "in-cluster"

// moved reports whether a move to a cluster has been finished.
func moved(dir string) bool {
	_, marked := os.Stat(filepath.Join(dir, movedFile))
	_, local := os.Stat(filepath.Join(dir, catalogueFile))
	return marked == nil && local != nil
}

var tableName = regexp.MustCompile(`CREATE TABLE IF NOT EXISTS (\w+) \((id )?`)

// Move copies the catalogue in dir to a cluster, calls commit, and sets the old one aside. It can be run again after any failure.
func Move(ctx context.Context, dir string, cluster Cluster, commit func() error) (err error) {
	to, err := connect(ctx, dir, cluster)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, to.Close()) }()
	if moved(dir) {
		return commit()
	}
	if err := to.copyFrom(ctx, dir); err != nil {
		return err
	}
	if err := commit(); err != nil {
		return err
	}
	if err := media.WriteFile(filepath.Join(dir, movedFile), nil, 0o600); err != nil {
		return err
	}
	old := filepath.Join(dir, catalogueFile)
	_ = os.Remove(old + "-journal") // it is empty, if it is there
	return errors.Join(os.Rename(old, old+".before-cluster"), media.SyncDir(dir))
}

func (s *Store) copyFrom(ctx context.Context, dir string) (err error) {
	from, err := openLocal(ctx, dir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, from.Close()) }()
	var ours, theirs int64
	const progress = "SELECT (SELECT COALESCE(SUM(generation), 0) FROM feed) + (SELECT COALESCE(MAX(id), 0) FROM run)"
	if err := errors.Join(from.db.QueryRowContext(ctx, progress).Scan(&ours), s.db.QueryRowContext(ctx, progress).Scan(&theirs)); err != nil {
		return err
	} else if theirs > ours {
		return report.New(report.ClusterInUse)
	}
	// Seeds are random, so a feed with another seed is another site's.
	err = s.each(ctx, func(row *sql.Rows) error {
		var seed int64
		err := row.Scan(&seed)
		if err == nil {
			err = from.db.QueryRowContext(ctx, "SELECT seed FROM feed WHERE seed = ?", seed).Scan(&seed)
		}
		return err
	}, "SELECT seed FROM feed")
	if errors.Is(err, sql.ErrNoRows) {
		return report.New(report.ClusterInUse)
	} else if err != nil {
		return err
	}
	return s.transact(ctx, func(tx session) error {
		for _, table := range tableName.FindAllStringSubmatch(tables, -1) {
			name, numbered := table[1], table[2] != ""
			_, err := tx.ExecContext(ctx, "DELETE FROM "+name)
			if err == nil {
				err = from.each(ctx, func(row *sql.Rows) error { return copyRow(ctx, row, tx, name) }, "SELECT * FROM "+name)
			}
			if err == nil && numbered {
				_, err = tx.ExecContext(ctx, "SELECT setval(pg_get_serial_sequence('"+name+"', 'id'), MAX(id)) FROM "+name)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func copyRow(ctx context.Context, row *sql.Rows, to session, table string) error {
	columns, err := row.Columns()
	if err != nil {
		return err
	}
	values, into := make([]any, len(columns)), make([]any, len(columns))
	for i := range values {
		into[i] = &values[i]
	}
	if err = row.Scan(into...); err == nil {
		_, err = to.ExecContext(ctx, "INSERT INTO "+table+" VALUES (?"+strings.Repeat(", ?", len(values)-1)+")", values...)
	}
	return err
}
