package state

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/ncruces/go-sqlite3"

	"github.com/synch4go/synch/internal/media"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/schema"
)

// Feed is the state of one feed. Its generation rises by one with each export.
type Feed struct {
	Name       string
	Generation int64
	// Seed keeps anyone who writes rows from choosing two with one fingerprint.
	Seed    int64
	Tables  map[string]*Table
	Streams map[string]*Stream
	Text    Text

	// renamed lists the names that tables were saved under, and no longer have.
	renamed []string
}

// Table is what a feed remembers of one table.
type Table struct {
	// Shape and KeyShape change when the table's definition, or its key's, does.
	Shape    string `json:"shape"`
	KeyShape string `json:"key_shape"`
	// A peer that is at a generation before Since needs the whole table, one before
	// Horizon has missed forgotten deletes, and one before Rekeyed has rows under other keys.
	Since   int64 `json:"since"`
	Horizon int64 `json:"horizon,omitempty"`
	Rekeyed int64 `json:"rekeyed,omitempty"`
	// Definition changes with anything that travels of the table's structure. A peer before Redefined lacks that.
	Definition string `json:"definition"`
	Redefined  int64  `json:"redefined"`
	// Was and ColumnWas have the former names of the table and of its columns, the latest first.
	Was       []string            `json:"was,omitempty"`
	ColumnWas map[string][]string `json:"column_was,omitempty"`
	// Key names the key's columns, and KeyTypes has the types that the stored keys are encoded in.
	Key      []string      `json:"key"`
	KeyTypes []schema.Type `json:"key_types,omitempty"`
	// Fields has those that a source has had, if the rows come from one.
	Fields []schema.Column `json:"fields,omitempty"`
	// Dormant says that the table has been taken out of the feed.
	Dormant    bool      `json:"dormant,omitempty"`
	Absences   []Absence `json:"absences,omitempty"`
	Rows       int64     `json:"rows"`
	Stamps     Stamps    `json:"stamps,omitzero"`
	Partitions Watched   `json:"partitions,omitzero"`

	// File names the fingerprints' file; those of a small table are Inline.
	File   string `json:"-"`
	Inline []byte `json:"-"`

	saved string
}

// Stamps is what lets the next export read only the rows that may have changed.
type Stamps struct {
	Column    string    `json:"column"`
	Watermark time.Time `json:"watermark"`
	// Mark and Storage are the engine's, for the snapshot and the table.
	Mark    string `json:"mark,omitempty"`
	Storage string `json:"storage,omitempty"`
	// Compared is when all rows were last read.
	Compared time.Time `json:"compared"`
}

func (t *Table) content() string { return document(t) + t.File + string(t.Inline) }

// Feed loads a feed's state, which is empty before its first export.
func (s *Store) Feed(ctx context.Context, name string) (*Feed, error) {
	f := &Feed{Name: name, Seed: rand.Int64(), Tables: map[string]*Table{}, Streams: map[string]*Stream{}}
	err := s.db.QueryRowContext(ctx, "SELECT generation, seed, text FROM feed WHERE name = ?", name).Scan(&f.Generation, &f.Seed, sqlite3.JSON(&f.Text))
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return nil, s.explain(err)
	}
	streams, err := documents[Stream](ctx, s, "SELECT info FROM outgoing WHERE feed = ?", name)
	if err != nil {
		return nil, err
	}
	for _, stream := range streams {
		f.Streams[stream.Receiver] = stream
	}
	return f, s.each(ctx, func(row *sql.Rows) error {
		var table string
		var info []byte
		t := new(Table)
		if err := row.Scan(&table, &info, &t.File, &t.Inline); err != nil {
			return err
		}
		err := json.Unmarshal(info, t)
		f.Tables[table], t.saved = t, t.content()
		return err
	}, "SELECT name, info, file, inline FROM feed_table WHERE feed = ?", name)
}

// Rename moves all that the feed and its streams remember of a table to its new name.
func (f *Feed) Rename(from, to string) {
	f.Tables[from].saved, f.renamed = "", append(f.renamed, from)
	move(f.Tables, from, to)
	for _, s := range f.Streams {
		move(s.WholeIn, from, to)
		move(s.Withheld, from, to)
		move(s.Altered, from, to)
	}
}

func move[V any](m map[string]V, from, to string) {
	if value, ok := m[from]; ok {
		m[to] = value
		delete(m, from)
	}
}

// FilePrefix starts the names of the feed's fingerprint files.
func (f *Feed) FilePrefix() string { return f.Name + ".rows." }

// Commit saves the feed as its next generation, unless another run has done so since it was loaded.
func (s *Store) Commit(ctx context.Context, f *Feed) error {
	if err := media.SyncDir(s.Dir); err != nil {
		return err
	}
	return s.transact(ctx, func(tx session) error {
		result, err := tx.ExecContext(ctx, `INSERT INTO feed VALUES (?1, ?2, ?3, ?4)
ON CONFLICT (name) DO UPDATE SET generation = ?2, text = ?4 WHERE feed.generation + 1 = ?2`, f.Name, f.Generation+1, f.Seed, document(&f.Text))
		if err != nil {
			return err
		}
		if swapped, _ := result.RowsAffected(); swapped == 0 {
			return report.New(report.Locked, "what", "feed "+f.Name)
		}
		for _, name := range f.renamed {
			if _, err := tx.ExecContext(ctx, "DELETE FROM feed_table WHERE feed = ? AND name = ?", f.Name, name); err != nil {
				return err
			}
		}
		for name, t := range f.Tables {
			if t.content() == t.saved {
				continue
			}
			if _, err := tx.ExecContext(ctx, "INSERT INTO feed_table VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT (feed, name) DO UPDATE SET info = ?3, file = ?4, inline = ?5", f.Name, name, document(t), t.File, t.Inline); err != nil {
				return err
			}
		}
		if _, err := tx.ExecContext(ctx, "DELETE FROM repair WHERE feed = ?", f.Name); err != nil {
			return err
		}
		for _, stream := range f.Streams {
			if err := saveStream(ctx, tx, stream); err != nil {
				return err
			}
		}
		return nil
	})
}

// Sweep removes the feed's fingerprint files that the catalogue does not name.
func (s *Store) Sweep(ctx context.Context, f *Feed) error {
	// The folder is read first: a process that stalls in between, and loses its locks, must not see its successor's files.
	entries, err := os.ReadDir(s.Dir)
	if err != nil {
		return err
	}
	named := map[string]bool{}
	err = s.each(ctx, func(row *sql.Rows) error {
		var file string
		err := row.Scan(&file)
		named[file] = true
		return err
	}, "SELECT file FROM feed_table WHERE feed = ?", f.Name)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), f.FilePrefix()) && !named[entry.Name()] {
			err = errors.Join(err, os.Remove(filepath.Join(s.Dir, entry.Name())))
		}
	}
	return err
}

// AddRepairs asks the feed's next export to send rows again. Their keys are the first columns of the batches.
func (s *Store) AddRepairs(ctx context.Context, feed, table string, keyColumns int, keys schema.Stream) error {
	return s.transact(ctx, func(tx session) error {
		insert, err := tx.PrepareContext(ctx, "INSERT INTO repair VALUES (?, ?, ?) ON CONFLICT DO NOTHING")
		if err != nil {
			return err
		}
		columns := schema.Sequence(keyColumns)
		return errors.Join(schema.Each(keys, func(b *schema.Batch) (err error) {
			for row := 0; row < b.Len() && err == nil; row++ {
				_, err = insert.ExecContext(ctx, feed, table, b.Encode(nil, columns, row))
			}
			return err
		}), insert.Close())
	})
}

// Repairs visits the encoded keys that AddRepairs was given for a table since the last commit.
func (s *Store) Repairs(ctx context.Context, feed, table string, visit func(key []byte) error) error {
	return s.each(ctx, func(row *sql.Rows) error {
		var key []byte
		if err := row.Scan(&key); err != nil {
			return err
		}
		return visit(key)
	}, "SELECT key FROM repair WHERE feed = ? AND name = ?", feed, table)
}
