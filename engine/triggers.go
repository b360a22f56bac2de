package engine

import (
	"context"

	"github.com/synch4go/synch/schema"
)

// Trigger describes an enabled trigger, or a rule that acts like one.
type Trigger struct {
	// Name is empty if the user lacks the privilege to see the table's triggers.
	Name               string
	OnUpdate, OnDelete bool
	// Targets lists the tables and views that the trigger may write. HasUnknownTargets says that it may write any.
	Targets           []schema.Name
	HasUnknownTargets bool
	// ChangesExistingRows says that the trigger may update, replace or delete rows of its Targets.
	ChangesExistingRows bool
	// IsInsertRule marks a rule that finds its rows by running the insert's query again, after the insert.
	IsInsertRule bool
	// TestsImportFlag says that the body reads the variable that [ImportFlagger] sets.
	TestsImportFlag bool
}

// TriggerLister reads trigger definitions.
type TriggerLister interface {
	// ListTriggers returns the triggers by the table or view whose writes fire them.
	ListTriggers(ctx context.Context, catalog *schema.Catalog) (map[schema.Name][]Trigger, error)
}

// TriggerScope is a bit set that selects some of a table's triggers.
type TriggerScope uint8

// The scopes.
const (
	BeforeWriteTriggers  TriggerScope = 1 << iota // row triggers that run before an insert or an update
	BeforeDeleteTriggers                          // row triggers that run before a delete
	AllTriggers
)

// TriggerPrivileges says which methods of [TriggerController] work on a table.
type TriggerPrivileges struct{ CanSuppress, CanGuard bool }

// GuardedTable is a table that only the connection's own statements may change.
type GuardedTable struct {
	Table *schema.Table
	// Columns are those that a trigger's UPDATE cannot change. It still sets the others.
	Columns []string
	// DeletedKeys, if set, is a scratch table with the keys of the rows that the connection deletes.
	DeletedKeys *schema.Table
	Key         []string
	// AllowsCascade lets a foreign key's ON UPDATE CASCADE change the table.
	AllowsCascade bool
}

// TriggerController is implemented by engines that can disable triggers within a transaction.
// Other sessions never see the change, and a rollback undoes it.
type TriggerController interface {
	GetTriggerPrivileges(ctx context.Context, t *schema.Table) (TriggerPrivileges, error)
	// SuppressTriggers disables a table's triggers, and returns the statements that enable them again.
	SuppressTriggers(ctx context.Context, t *schema.Table, scope TriggerScope) (restore []string, err error)
	// GuardTables makes the writes of triggers to the tables have no effect. Call remove even before a rollback.
	GuardTables(ctx context.Context, tables []GuardedTable) (remove func() error, err error)
	// LockForWriting blocks other sessions' writes to a table until the transaction ends. It needs CanSuppress.
	LockForWriting(ctx context.Context, t *schema.Table) error
}

// ValuePreserver is implemented by engines whose BEFORE triggers can change a row, and that can revert that before the row is stored.
type ValuePreserver interface {
	// PreserveValues makes the connection's own inserts and updates store their values of the columns,
	// so that AFTER triggers see those. It needs CanSuppress, and returns the statements that end it.
	PreserveValues(ctx context.Context, t *schema.Table, columns []string) (remove []string, err error)
}

// ConflictClauseWriter is implemented by engines in which a write to a table that has
// [schema.Table.ResolvesConflicts] would override the conflict clauses of its triggers.
type ConflictClauseWriter interface {
	// WriteWithConflictClauses overrides only the clauses of the table.
	WriteWithConflictClauses(ctx context.Context, write TableWrite) (rowCount int64, err error)
}

// DeferredTriggers is implemented by engines whose triggers can wait for the commit.
type DeferredTriggers interface {
	// FireDeferredTriggers runs the pending ones now. Keys that are initially deferred are deferred afterwards.
	FireDeferredTriggers(ctx context.Context) error
}

// ImportFlagger is implemented by engines that cannot disable triggers, but have session variables for them to test.
type ImportFlagger interface {
	SetImportFlag(ctx context.Context, isImporting bool) error
}

// TableWrite is an INSERT, UPDATE or DELETE of one table.
type TableWrite struct {
	Table *schema.Table
	SQL   string
}

// WriteMonitor separates the writes of triggers from the connection's own, at a cost that no table's size affects.
type WriteMonitor interface {
	// Write executes the writes as one statement, and returns the number of rows that they wrote.
	// There are several only where the engine has [sqlgen.Traits.CombinesWrites].
	Write(ctx context.Context, writes []TableWrite) (rowCount int64, err error)
	// ExpectCascade declares rows that a foreign key's action writes.
	ExpectCascade(t *schema.Table, rowCount int64)
	// GetTriggerWrites reports what triggers have written since the monitor began. It may report too much, never too little.
	GetTriggerWrites(ctx context.Context) (TableSet, error)
}

// WriteMonitoring is implemented by engines that count the writes of a session.
type WriteMonitoring interface {
	MonitorWrites(ctx context.Context, catalog *schema.Catalog) (WriteMonitor, error)
}

// TableSet is a set of tables, or all tables. The zero value is empty.
type TableSet struct {
	All   bool
	Names map[schema.Name]bool
}

// Add inserts a table.
func (s *TableSet) Add(name schema.Name) {
	if s.Names == nil {
		s.Names = map[schema.Name]bool{}
	}
	s.Names[name] = true
}

// Contains reports whether the set has a table.
func (s TableSet) Contains(name schema.Name) bool { return s.All || s.Names[name] }

// IsEmpty reports whether the set has no table.
func (s TableSet) IsEmpty() bool { return !s.All && len(s.Names) == 0 }
