package report

// The codes of notes on imports.
const (
	ListTruncated    Code = "note.truncated"
	ParentsRequested Code = "note.parents-requested"
	WillSendWhole    Code = "note.whole"
	DDLUnfinished    Code = "note.ddl-unfinished"
	DDLFailed        Code = "note.ddl-failed"
	KeyNotRestored   Code = "note.key-not-restored"
)

var importCatalogue = map[Code]entry{
	ListTruncated:    {0, "‹{table}: ›Only the first {count} are listed.", ""},
	ParentsRequested: {0, "The receipt asks {sender} to send all rows of {table} again.", "Give {sender} the receipt, and import the next bundle."},
	WillSendWhole:    {0, "The next export sends all rows of {table} again.", ""},
	DDLUnfinished:    {0, "A change of structure is unfinished.", "The next import of any bundle finishes it first."},
	DDLFailed:        {0, "A statement that finishes or undoes a change of structure failed: {local}", "Run that statement by hand."},
	KeyNotRestored: {0, "A key that was dropped for a change of structure could not be restored: {local}",
		"Remove the cause; every import tries again. To do without the key, delete the rows of kind ddl from synch_ledger."},
}
