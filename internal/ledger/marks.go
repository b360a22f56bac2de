package ledger

import (
	"context"
	"slices"
	"strings"

	"github.com/synch4go/synch/bundle"
	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/sqlgen"
)

// Mark is a kind of row in which a stream notes one value about a name. The value stands in the place of a bundle's id.
type Mark string

// The marks.
const (
	Ran         Mark = "script"     // a version of a script ran, with this bundle
	Skipped     Mark = "skipped"    // a version of a script or view was passed over, with this bundle
	Steps       Mark = "steps"      // so many statements of a version of a script are committed
	View        Mark = "view"       // the view is the stream's, in this version
	Partitioned Mark = "partitions" // the table's partitions are the stream's, in this version
	Merged      Mark = "merged"     // the rows of this bundle are committed, and what comes after them is not done
	Created     Mark = "created"    // the stream's last bundle was written at this time, by the sender's clock
	Unadopted   Mark = "unadopted"  // the stream restarted with this bundle, and the table has not come whole since
)

var allMarks = []Mark{Created, Ran, Skipped, Steps, View, Partitioned, Merged, Unadopted}

type marked struct {
	Mark
	name string
}

func (l *Ledger) readMarks(ctx context.Context) error {
	l.marks = map[marked]string{}
	kinds := sqlgen.Map(allMarks, func(mark Mark) string { return sqlgen.Text(l.dialect, string(mark)) })
	where := sqlgen.And(l.dialect.Quote("kind")+" IN ("+strings.Join(kinds, ", ")+")", l.is("sender", l.stream.Sender), l.is("feed", l.stream.Feed))
	return l.read(ctx, where, func(row Claim, at bundle.Position) {
		l.marks[marked{Mark(row.kind), strings.TrimPrefix(row.name, l.name()+"/")}] = at.ID
	})
}

// Marked returns the value of a mark, or "".
func (l *Ledger) Marked(mark Mark, name string) string { return l.marks[marked{mark, name}] }

// HasAny reports whether a name has any of the marks.
func (l *Ledger) HasAny(name string, marks ...Mark) bool {
	return slices.ContainsFunc(marks, func(mark Mark) bool { return l.Marked(mark, name) != "" })
}

// Mark sets a mark in the open transaction. The empty value removes it. A dry run only remembers it.
func (l *Ledger) Mark(ctx context.Context, m *bundle.Manifest, mark Mark, name, value string) (err error) {
	before, row := l.Marked(mark, name), l.name()+"/"+name
	if l.marks[marked{mark, name}] = value; before == value || l.dryRun {
		return nil
	}
	if before != "" {
		_, err = l.remove(ctx, l.row(string(mark), row))
	}
	if err != nil || value == "" {
		return err
	}
	return engine.ExecAll(ctx, l.db, l.buildMarkSQL(m, mark, name, value))
}

func (l *Ledger) buildMarkSQL(m *bundle.Manifest, mark Mark, name, value string) string {
	return l.insert(string(mark), l.name()+"/"+name, bundle.Position{Epoch: m.Epoch, Number: m.Number, ID: value})
}

// ListClaimedTables returns the names of the tables that the stream has filled.
func (l *Ledger) ListClaimedTables() (tables []string) {
	for table, claims := range l.claims {
		if slices.ContainsFunc(claims, func(c Claim) bool { return c.Sender == l.stream.Sender && c.Feed == l.stream.Feed }) {
			tables = append(tables, table)
		}
	}
	slices.Sort(tables)
	return tables
}
