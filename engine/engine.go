// Package engine holds the contracts that each database vendor's package
// fulfils, and the few pieces that those packages share.
//
// Callers never ask which engine they have. They ask its [sqlgen.Traits], or
// whether it implements one of the optional interfaces.
package engine

import (
	"cmp"
	"context"
	"time"

	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

// Address says which database to open.
type Address struct {
	URL string
	// Dir is what a relative path in the URL starts from.
	Dir string
	// Missing says what to do when the database is a file that does not exist.
	Missing Missing
	// LockWait is how long a statement waits for a lock that an application holds. Zero means a minute.
	LockWait time.Duration
}

// LockSeconds returns the wait for a lock, rounded up to the whole seconds that every engine can count.
func (a Address) LockSeconds() int {
	return int((cmp.Or(a.LockWait, time.Minute) + time.Second - 1) / time.Second)
}

// Missing is a way to deal with a database file that does not exist.
type Missing uint8

// The ways.
const (
	MustExist Missing = iota
	Create
	Pretend // open an empty database and leave no file
)

// Open connects to a database. Its errors never hold a password.
type Open func(ctx context.Context, address Address) (Conn, error)

// Conn is one connection, good for one transaction and used by one goroutine at a time.
type Conn interface {
	Reader
	Writer
	Scripter
	Viewer
	Dialect() Dialect
	// Close rolls back what was not committed, and drops the scratch tables.
	Close() error
}

// Reader reads structure and rows.
type Reader interface {
	Catalog(ctx context.Context) (*schema.Catalog, error)
	// Snapshot begins a read-only transaction in which the tables hold still.
	Snapshot(ctx context.Context, tables []*schema.Table) error
	// Read runs a query. The connection is busy until the stream has ended.
	Read(ctx context.Context, q sqlgen.Query) schema.Stream
}

// Writer changes rows. Where the database refuses data, the error is a
// [report.Fault] with the code report.RowRejected.
type Writer interface {
	Begin(ctx context.Context) error
	// Commit waits for the outcome even if ctx ends. If the connection is lost, the fault is report.CommitUnknown.
	Commit(ctx context.Context) error
	// Exec runs one statement and returns the number of rows that it wrote.
	Exec(ctx context.Context, sql string) (int64, error)
	// Load inserts rows by the fastest exact way. The batches have the types that [Dialect.Admit] asked for.
	Load(ctx context.Context, into *schema.Table, columns []schema.Column, rows schema.Stream) error
	// Scratch makes a table that only this connection sees, without ending its transaction.
	Scratch(ctx context.Context, spec Scratch) (*schema.Table, error)
}

// Scratch describes a scratch table.
type Scratch struct {
	Name string
	// Columns are some of Like's. They keep their types and collations, and lose their constraints.
	Like    *schema.Table
	Columns []schema.Column
	// Numbers names further integer columns. [sqlgen.Serial] among them numbers the rows.
	Numbers []string
	// Lookup, if set, names the columns by which other tables' rows are looked up in this one.
	Lookup []string
}

// Table returns the scratch table's definition, in the given schema.
func (s Scratch) Table(in string) *schema.Table {
	t := &schema.Table{Name: schema.Name{Schema: in, Table: s.Name}, Columns: append([]schema.Column(nil), s.Columns...)}
	for _, name := range s.Numbers {
		t.Columns = append(t.Columns, schema.Column{Name: name, Type: schema.Int64})
	}
	return t
}

// Dialect is an engine's SQL, and what its columns can hold.
type Dialect interface {
	sqlgen.Dialect
	// Admit says how values of one type enter a column of another.
	Admit(from *schema.Type, to *schema.Column) Admission
	// Spare returns an expression for a value of the column that no row is likely to
	// have, different for each serial number. The numbers that follow base are not in use.
	// It is empty if the type has none.
	Spare(c *schema.Column, serial, base string) string
}

// Admission says how values enter a column.
type Admission struct {
	// As is the type to convert them to.
	As schema.Type
	// Guard refuses the converted values, never NULL, that the column would not keep exactly.
	Guard func(schema.Value) schema.Misfit
	// IdenticalGuard replaces Guard where both types are identical. It is set if a column of the type can hold
	// values that cannot be written back.
	IdenticalGuard func(schema.Value) schema.Misfit
	// Charset, if set, is the character set whose [schema.EncodedText] values the column stores byte for byte.
	Charset string
}

// CommitOrder is implemented by engines that can tell which rows were written after a snapshot.
type CommitOrder interface {
	// Mark describes the current snapshot.
	Mark(ctx context.Context) (string, error)
	// CommittedSince returns a condition that is true for at least the rows of t that the
	// earlier snapshot did not see. It is empty if the marks cannot be compared.
	CommittedSince(t *schema.Table, earlier, current string) string
}

// Sequences is implemented by engines whose identity columns do not follow inserted values by themselves.
type Sequences interface {
	// Advance moves the column's numbering past its greatest value, and never back.
	Advance(ctx context.Context, t *schema.Table, c *schema.Column) error
}

// Postponer is implemented by engines that cannot do all of [Sequences.Advance] within a transaction.
type Postponer interface {
	// Postponed returns the statements to run after the commit, each of them once.
	Postponed() []string
}

// Rebuilder is implemented by engines that can take a unique index away within a transaction.
type Rebuilder interface {
	// DropIndex drops an index and returns the statements that restore it, to be run once all
	// tables are written. They are empty if the index is one that cannot be dropped.
	DropIndex(ctx context.Context, t *schema.Table, index string) (restore string, err error)
}

// Planner is implemented by engines that plan joins badly on a table that they have not sampled.
type Planner interface {
	Analyze(ctx context.Context, t *schema.Table, columns []string) error
}

// Describer is implemented by engines that can tell what a query gives without running it.
type Describer interface {
	// Describe returns the columns of an item of FROM, with the types that [Reader.Read] needs.
	Describe(ctx context.Context, from string) ([]schema.Column, error)
}

// Identifier is implemented by engines that can tell whether two connections are to one database, by whatever names they reached it.
type Identifier interface {
	// Identity is the same on both, for as long as the server runs.
	Identity(ctx context.Context) (string, error)
}
