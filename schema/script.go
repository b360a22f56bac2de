package schema

import (
	"crypto/sha256"
	"fmt"
	"slices"
)

// When is the moment of an import at which a script runs.
type When string

// The moments.
const (
	Before When = "before" // before the plan is made
	After  When = "after"  // after the rows are merged
)

// Script is a named piece of SQL text, as it stood at one export.
type Script struct {
	Name     string    `json:"name"`
	When     When      `json:"when"`
	Variants []Variant `json:"variants"`
}

// Variant is a script's text for one engine or, if it names none, for all the others.
type Variant struct {
	Engine  string `json:"engine,omitempty"`
	Version string `json:"version"`
	SQL     string `json:"sql"`
}

// For returns the variant for the first of the engines that has one, or else the general one, or else nil.
func (s *Script) For(engines []string) *Variant {
	for _, engine := range slices.Concat(engines, []string{""}) {
		if i := slices.IndexFunc(s.Variants, func(v Variant) bool { return v.Engine == engine }); i >= 0 {
			return &s.Variants[i]
		}
	}
	return nil
}

// VersionOf returns the version that SQL text has by its content.
func VersionOf(sql string) string { return fmt.Sprintf("%.6x", sha256.Sum256([]byte(sql))) }

// Versioned is how people name one version of a script or a view.
func Versioned(name, version string) string { return name + "@" + version }

// View is a view's definition in the SQL of its engine.
type View struct {
	Name Name `json:"name"`
	// SQL creates the view, or replaces it.
	SQL string `json:"sql"`
	// Attached restores the local rights and triggers that go when the view is dropped.
	Attached []string `json:"-"`
}

// Partitioning is how a table is partitioned, in the SQL of its engine.
type Partitioning struct {
	// Clause ends the table's CREATE TABLE.
	Clause string `json:"clause"`
	// Partitions has those that are tables of their own, parents first.
	Partitions []Partition `json:"partitions,omitempty"`
}

// Partition is a table that holds some of another's rows.
type Partition struct {
	Name Name `json:"name"`
	// Parent is set if it is itself a partition.
	Parent Name `json:"parent,omitzero"`
	// Bound says which rows it holds, and how it is partitioned in turn.
	Bound string `json:"bound"`
}
