package engine

import (
	"context"

	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/schema"
)

// ConstraintRebuilder is implemented by engines whose UNIQUE constraints have no index that [Rebuilder] could drop.
type ConstraintRebuilder interface {
	// DropUniqueConstraint drops the constraint on the columns within the transaction, and returns
	// the statements that restore it. They are nil if there is no such constraint.
	DropUniqueConstraint(ctx context.Context, t *schema.Table, columns []string) (restore []string, err error)
}

const constraintKind, foreignKeyKind = "constraint", "foreign key"

// MarkForeignKeyViolation records in a [Rejection] that a foreign key caused it, and returns the fault.
func MarkForeignKeyViolation(rejection *report.Fault) *report.Fault {
	return rejection.With(constraintKind, foreignKeyKind)
}

// IsForeignKeyViolation reports whether [MarkForeignKeyViolation] marked the fault.
func IsForeignKeyViolation(rejection *report.Fault) bool {
	return rejection.Args[constraintKind] == foreignKeyKind
}
