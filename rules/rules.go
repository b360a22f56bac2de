// Package rules holds the settings of synch.toml as plain structs.
package rules

import (
	"errors"
	"strconv"
	"strings"
	"time"
)

// Feed is a named export: which tables go to which peers.
type Feed struct {
	To     []string `toml:"to"`
	Tables []string `toml:"tables"`
	Skip   []string `toml:"skip"`
	// Sources names those whose tables go too.
	Sources  []string  `toml:"sources"`
	Schedule *Schedule `toml:"schedule"`
	// TablesFrom names a table in the database that lists further tables.
	TablesFrom string `toml:"tables_from"`
	// Deletes is false to leave departed rows at the receiver.
	Deletes *bool `toml:"deletes"`
	// RememberDeletes is how far back a catch-up bundle can reach.
	RememberDeletes *Duration            `toml:"remember_deletes"`
	Table           map[string]FeedTable `toml:"table"`
	// Views has names or patterns.
	Views   []string `toml:"views"`
	Scripts []Script `toml:"scripts"`
	// WithdrawnScripts lists, as NAME@VERSION, the versions that are no longer sent.
	WithdrawnScripts []string `toml:"withdrawn_scripts"`
}

// FeedTable holds a feed's settings for one table.
type FeedTable struct {
	Transform
	Timestamp string    `toml:"timestamp"`
	Overlap   *Duration `toml:"overlap"`
	Deletes   *bool     `toml:"deletes"`
	Where     string    `toml:"where"`
	Key       []string  `toml:"key"`
	Omit      []string  `toml:"omit"`
	// Route names the column whose value says which peers get a row. Shared sends the rows to all.
	Route  string `toml:"route"`
	Shared bool   `toml:"shared"`
	// Follow names a parent table, or the column that refers to it. A row goes where its parent goes.
	Follow string `toml:"follow"`
	// Referenced sends a peer just the rows that its other rows refer to.
	Referenced bool `toml:"referenced"`
	// Dangling lists columns whose foreign keys may refer to rows that the receiver does not get.
	Dangling []string `toml:"dangling"`
	// Was is the table's former name, and ColumnWas has those of columns by their present ones.
	Was       string            `toml:"was"`
	ColumnWas map[string]string `toml:"column_was"`
}

// SchemaMode says whether a sender may change the structure of the target.
type SchemaMode string

// The schema modes. Extend is the default.
const (
	Extend SchemaMode = "extend"
	Fixed  SchemaMode = "fixed"
)

// TriggerMode says whether the receiver's triggers fire in an import.
type TriggerMode string

// The trigger modes. FireTriggers is the default.
const (
	FireTriggers TriggerMode = "fire"
	SkipTriggers TriggerMode = "skip"
)

// Accept says what is taken from one peer.
type Accept struct {
	LocalSQL
	Tables  []string   `toml:"tables"`
	Schema  SchemaMode `toml:"schema"`
	Deletes *bool      `toml:"deletes"`
	// Scripts lets the sender's SQL text run here.
	Scripts bool `toml:"scripts"`
	// Forward says whether a feed's pattern selects the tables that the sender alone fills. If it is nil, the exporter infers that or refuses.
	Forward *bool `toml:"forward"`
	// IsBackup says that the sender is the site itself, whose bundles also have the origins of their tables.
	IsBackup bool `toml:"-"`
	// Triggers and SiteColumn are the defaults for the tables.
	Triggers   TriggerMode            `toml:"triggers"`
	SiteColumn string                 `toml:"site_column"`
	Table      map[string]AcceptTable `toml:"table"`
}

// SiteColumnOf returns the site column of one of the tables, or "".
func (a *Accept) SiteColumnOf(t AcceptTable) string {
	if t.SiteColumn != nil {
		return *t.SiteColumn
	}
	return a.SiteColumn
}

// Winner says whose version of a row counts when the sender and the receiver differ.
type Winner string

// The winners. Sender is the default.
const (
	Sender Winner = "sender"
	Newer  Winner = "newer"
)

// AcceptTable holds the settings for one incoming table.
type AcceptTable struct {
	Transform
	LocalSQL
	Into    string `toml:"into"`
	Deletes *bool  `toml:"deletes"`
	// SiteColumn confines the sender to the rows whose value in that column it owns.
	SiteColumn *string `toml:"site_column"`
	// Replace makes a whole table also remove the rows that the sender does not have.
	Replace    bool        `toml:"replace"`
	OnConflict Winner      `toml:"on_conflict"`
	Triggers   TriggerMode `toml:"triggers"`
	// Keep lists the columns that the receiver owns.
	Keep []string `toml:"keep"`
	Mending
}

// Enabled resolves a switch that is on by default: the first one that is set decides.
func Enabled(settings ...*bool) bool {
	for _, setting := range settings {
		if setting != nil {
			return *setting
		}
	}
	return true
}

// Duration is a length of time written as "90s", "1h30m" or "30d".
type Duration struct{ time.Duration }

// UnmarshalText reads a duration.
func (d *Duration) UnmarshalText(text []byte) (err error) {
	if number, ok := strings.CutSuffix(string(text), "d"); ok {
		var days uint64
		days, err = strconv.ParseUint(number, 10, 16)
		d.Duration = time.Duration(days) * 24 * time.Hour
	} else {
		d.Duration, err = time.ParseDuration(string(text))
	}
	if err != nil || d.Duration < 0 {
		return errors.New(`write a length of time with its unit, such as "10m", "1h" or "30d"`)
	}
	return nil
}
