package report

import (
	"errors"
	"runtime"
	"slices"
	"syscall"
)

// The codes of what goes wrong around a run, whatever its data.
const (
	Deadlock       Code = "database.deadlock"
	ConnectionLost Code = "database.connection-lost"
	CommitUnknown  Code = "database.commit-unknown"
	DatabaseLocked Code = "database.file-lock"
	DatabaseFull   Code = "database.full"
	DiskFull       Code = "disk.full"
	NotRemoved     Code = "retention.failed"

	// These are only ever notes.
	Retried   Code = "note.retried"
	Restarted Code = "note.restarted"
)

var mishapCatalogue = map[Code]entry{
	Deadlock:       {Failure, "The database undid the transaction each time, because it clashed with another program's‹ on {table}›‹: {local}›.", "Run the same command again at a quieter time."},
	ConnectionLost: {Failure, "The connection to the database was lost‹: {local}›.", "Check that the server is running, then run the same command again."},
	CommitUnknown: {Failure, "The connection to the database was lost during the commit‹ ({local})›, so either all of its changes are in or none is.",
		"Run the same command again: it applies nothing twice."},
	DatabaseLocked: {Failure, "Another program kept all tables in the database file‹ {local}› locked for too long.", "Run the same command again when it has finished, or raise lock_wait."},
	DatabaseFull:   {Failure, "The database has no room left‹: {local}›.", "Make room on its disk and for its temporary files, then run the same command again."},
	DiskFull:       {Failure, "A disk is full‹: {local}›.", "Make room on it, then run the same command again."},
	NotRemoved:     {Failure, "An old file could not be removed‹: {local}›.", "Remove it by hand. The rest of the run is not affected."},

	Retried:   {0, "The transaction clashed with another program's‹ on {table}›, and was begun again.", ""},
	Restarted: {0, "The database could not keep the tables still‹ while {table} was read›, so the export began again.", ""},
}

// Passing reports whether the cause lies in the moment, so that the same work may well succeed later.
func (f *Fault) Passing() bool {
	return slices.Contains([]Code{Locked, LockHeld, DatabaseLocked, Deadlock, SnapshotLost, ConnectionLost, CommitUnknown, DatabaseFull, DiskFull}, f.Code)
}

// Is reports whether the first fault in err has the code.
func Is(err error, code Code) bool { return err != nil && FaultsOf(err)[0].Code == code }

// InTable names the table in a fault about a lock, if the database has named none. It returns err.
func InTable(err error, table string) error {
	if f, ok := errors.AsType[*Fault](err); ok && f.Table == "" && (f.Code == LockHeld || f.Code == Deadlock || f.Code == SnapshotLost) {
		f.Table = table
	}
	return err
}

func isDiskFull(err error) bool {
	const windowsDiskFull, windowsHandleDiskFull = syscall.Errno(112), syscall.Errno(39)
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) ||
		runtime.GOOS == "windows" && (errors.Is(err, windowsDiskFull) || errors.Is(err, windowsHandleDiskFull))
}
