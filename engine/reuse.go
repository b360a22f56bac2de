package engine

import "context"

// TransactionReuser is implemented by engines that need a step between two merges in one transaction, as a dry run has.
type TransactionReuser interface {
	// ResetTransaction runs the checks that a commit would, and drops the scratch tables. The transaction stays open.
	ResetTransaction(ctx context.Context) error
}
