// Package sqlgen builds SQL from table definitions and a [Dialect]. It executes nothing.
//
// Names only ever appear quoted, and values only as literals that the dialect
// renders from typed data, so no text from a bundle is read as SQL.
package sqlgen

import (
	"fmt"
	"strings"
	"time"

	"github.com/synch4go/synch/schema"
)

// Dialect is how one engine spells SQL.
type Dialect interface {
	Traits() Traits
	Terms
	Joins
	Definitions
	Alterations
}

// Terms spells the parts of an expression.
type Terms interface {
	Quote(name string) string
	// Table names a table so that no temporary table can hide it.
	Table(name schema.Name) string
	// Literal renders a value that is neither NULL nor a LOB.
	Literal(t *schema.Type, v schema.Value) string
	// Differs is true when a and b are not the very same value. It is never NULL.
	Differs(c *schema.Column, a, b string) string
	// StampedSince is true for a stamp at or after the moment, and for one that cannot be read.
	StampedSince(c *schema.Column, expr string, moment time.Time) string
}

// Joins spells the statements that change the rows of a table, called t, which
// match those of a scratch table, called s.
type Joins interface {
	Update(j Join, set []Assignment) string
	Delete(j Join) string
}

// Join matches a table with a scratch table on Key.
type Join struct {
	Target, Source string
	// Key has the quoted key columns, and On compares them.
	Key []string
	On  string
	// Where, if set, is a further condition on s alone.
	Where string
	// ResolvesConflicts is the target's [schema.Table.ResolvesConflicts].
	ResolvesConflicts bool
}

// Assignment sets a quoted column to an expression.
type Assignment struct{ Column, Value string }

// Definitions spells the parts of DDL.
type Definitions interface {
	// ColumnType is the type to create a column with. It holds every value of the column's type.
	ColumnType(t *schema.Table, c *schema.Column) string
	// Default is the expression for a column's default, or empty if the column cannot have it.
	Default(c *schema.Column, v schema.Value) string
	// Requires returns the statements that make what a new column needs first, such as its schema and type.
	Requires(t *schema.Table, c *schema.Column, catalog *schema.Catalog) []string
}

// Traits says what an engine can do, and holds its one-word spellings.
type Traits struct {
	// MaxName is the longest name in bytes.
	MaxName int
	// FoldsNames says that names which differ only in letter case are the same, even when quoted.
	FoldsNames bool
	// MaxKeys is how many keys one query may list.
	MaxKeys int
	// IndexPrefix, if set, is how many characters of a long value a plain index can hold.
	IndexPrefix int
	// TransactionalDDL says that a rollback undoes DDL.
	TransactionalDDL bool
	// WritesAtOnce says that several transactions can write side by side, each with scratch tables of the same names.
	WritesAtOnce bool
	// AddsConstraints says that keys can be added to a table that exists.
	AddsConstraints bool
	// DeclaresIndexes says that CREATE TABLE can make indexes too.
	DeclaresIndexes bool
	// DefersKeys says that a foreign key can be declared DEFERRABLE.
	DefersKeys bool
	// EnforcesKeys is false where foreign keys are off, and left to Synch's own checks.
	EnforcesKeys bool
	// RefersAlike says that a foreign key's columns must have the very types of those that they refer to.
	RefersAlike bool
	// Keys and Checks, where set, suspend foreign keys and CHECK constraints.
	Keys, Checks Switch
	// Deferral, where set, puts off the checks of foreign keys that allow it. Those of new tables then do.
	Deferral Switch
	// ActsOnDeleteOnly says that a foreign key has no ON UPDATE, and no SET DEFAULT.
	ActsOnDeleteOnly bool
	// IndexesOnce says that one list of columns cannot have two indexes.
	IndexesOnce bool
	// RefersToConstraints says that a foreign key cannot refer to a mere unique index.
	RefersToConstraints bool
	// ReleasesSavepoints says that savepoints pile up unless they are released.
	ReleasesSavepoints bool
	// CombinesWrites says that WITH can join writes into one statement, whose keys are checked at its end.
	CombinesWrites bool
	// ListsValues says that composite keys are best listed as VALUES.
	ListsValues bool
	// Identity follows the type of a column that numbers itself.
	Identity string
	// KeyCounter, if set, returns what follows the columns in a new table's PRIMARY KEY, to give it a counter.
	KeyCounter func(t *schema.Table) string
	// Overriding follows an INSERT's columns, to let it write identity columns.
	Overriding string
	// RowNumber is what to insert in a scratch table's [Serial] column.
	RowNumber string
	// LockRows ends a query that locks what it reads.
	LockRows string
	// Limit ends a query that reads only its first %d rows.
	Limit string
	// Dropping ends a DROP TABLE, so that it drops a table which others refer to.
	Dropping string
}

// Prefix follows a column of this type in a plain index.
func (t Traits) Prefix(of *schema.Type) string {
	isString := of.IsText() && of.Labels == nil || of.Kind == schema.Binary || of.Kind == schema.Any
	if t.IndexPrefix == 0 || !isString || of.Length > 0 && of.Length <= int64(t.IndexPrefix) {
		return ""
	}
	return fmt.Sprintf("(%d)", t.IndexPrefix)
}

// First ends a query that reads only its first rows.
func (t Traits) First(rows int) string { return fmt.Sprintf(t.Limit, rows) }

// Switch has the statements that turn something off and on again within a transaction.
type Switch struct{ Off, On string }

// QuoteWith quotes text between two marks, doubling any inside it.
func QuoteWith(mark, text string) string {
	return mark + strings.ReplaceAll(text, mark, mark+mark) + mark
}

// Map returns f of each item.
func Map[T any](items []T, f func(T) string) []string {
	out := make([]string, len(items))
	for i, item := range items {
		out[i] = f(item)
	}
	return out
}

// List returns the quoted names, each after the prefix, with commas between.
func List(d Terms, prefix string, names []string) string {
	return strings.Join(Map(names, func(name string) string { return prefix + d.Quote(name) }), ", ")
}

// Set returns the assignments, each column after the prefix, with commas between.
func Set(prefix string, set []Assignment) string {
	return strings.Join(Map(set, func(a Assignment) string { return prefix + a.Column + " = " + a.Value }), ", ")
}

// And joins the conditions that are not empty, each in parentheses.
func And(conditions ...string) string {
	var parts []string
	for _, condition := range conditions {
		if strings.Contains(condition, "--") || strings.Contains(condition, "#") {
			condition += "\n" // a comment in a user's filter must not swallow the parenthesis
		}
		if strings.TrimSpace(condition) != "" {
			parts = append(parts, "("+condition+")")
		}
	}
	return strings.Join(parts, " AND ")
}

// Own names a table for its own rows, without those of tables that inherit from it.
func Own(d Terms, t *schema.Table) string {
	if t.HasHeirs {
		return "ONLY " + d.Table(t.Name)
	}
	return d.Table(t.Name)
}
