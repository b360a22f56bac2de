package report

// The codes of sequences and counters.
const (
	SequencePrivilege  Code = "sequence.privilege"
	SequenceCached     Code = "sequence.cached"
	SequenceUnreadable Code = "sequence.unreadable"
	SequenceSkipped    Code = "note.sequence-skipped"
	SequenceNotKept    Code = "note.sequence-not-kept"
)

var sequenceCatalogue = map[Code]entry{
	SequencePrivilege: {Failure, "The database user cannot move the sequence {sequence} past the numbers imported into {table}.{column}, so it would issue them again.",
		"Grant the user SELECT and UPDATE on that sequence (on MariaDB, SELECT and INSERT; on Oracle, SELECT), and run the same command again."},
	SequenceCached: {Failure, "Other sessions may have cached numbers of the sequence {sequence} that were imported into {table}.{column}, and only its owner can discard those caches.",
		"Import as its owner, or have the owner run: ALTER SEQUENCE {sequence} CACHE 1"},
	SequenceUnreadable: {Failure, "The database user cannot read the sequence {sequence}, so a restore would issue its numbers again.",
		"Grant the user SELECT on that sequence, and run the same command again."},
	SequenceSkipped: {0, "The backup lacks the sequence {sequence}, which no column uses and the database user cannot read.",
		"To back it up, grant the user SELECT on it."},
	SequenceNotKept: {0, "This database cannot reproduce the sequence {sequence}. Its columns get at most a counter of their own that counts up by one.",
		""},
}
