package report

// The codes of table selection, stream history and timestamp order.
const (
	StaleBundle        Code = "stream.stale"
	UnorderedTimestamp Code = "config.unordered-timestamp"
	SettingsFromPeer   Code = "config.settings-from-peer"
	AmbiguousForward   Code = "config.ambiguous-forward"
	RenamedReports     Code = "config.renamed-reports"

	// These are only ever notes.
	ReportsSkipped   Code = "note.reports-skipped"
	ResyncIncomplete Code = "note.resync-incomplete"
	OriginsSkipped   Code = "note.origins-skipped"
	PruneSkipped     Code = "note.prune-skipped"
	PruneKeptRows    Code = "note.prune-kept-rows"
)

var exportCatalogue = map[Code]entry{
	StaleBundle: {OutOfSequence,
		"Bundle {number} of {sender}'s feed {feed} was written {old} UTC, " +
			"before the one that {receiver} has applied ({new} UTC), so it would bring back older rows.",
		"Discard it if it is old. If it is new, the sender's clock was wrong: give {sender} the receipt, " +
			"and then have it run: synch export {feed} --to {receiver} --resync"},
	UnorderedTimestamp: {Usage,
		cell + "{value}{local} at {site} is not a timestamp, so the newer version of the row cannot be determined.",
		"At {site}, store ISO 8601 text, a Julian day or a Unix time there, or set timestamp to another column. " +
			"‹Then have {sender} run: synch export {feed} --to {receiver} --full›"},
	SettingsFromPeer: {Usage,
		"Feed {feed} takes its tables from {table}, which {sender} fills, so that site could choose what leaves this one and run SQL here.",
		"Set tables_from to a table that no sender fills, or trust {sender} with the whole database by scripts = true under [accept.{sender}]."},
	AmbiguousForward: {Usage,
		"A pattern of feed {feed} matches {table}, which {sender} fills, and no setting says whether {peer} may receive that site's rows.",
		"In the accept section for {sender}, set forward = true to pass its tables on, as for a superior, or forward = false to leave them out."},
	RenamedReports: {Usage,
		"Feed {feed} would send {peer} the table {table}, which has the columns of {old}. That table collected other sites' reports and no longer exists, so it may have been renamed.",
		"Add {table} to skip under [feeds.{feed}]. If every peer may see its rows, name it in tables."},

	ReportsSkipped: {0,
		"{table} is not sent: it collects the reports of other sites, and a pattern does not select such a table.",
		"If every peer may see those rows, name it in tables under [feeds.{feed}]. Otherwise add it to skip."},
	OriginsSkipped: {0,
		"The backup lacks the origins of the rows of {table}, because feed {feed} routes, transforms or rekeys that table.",
		"To restore a table where the newer version wins, back it up with a feed that has no such setting for it."},
	PruneSkipped: {0,
		"--adopt prune deleted no rows of {table}: deletes is off for it, or the newer version wins there and the bundle is of format 1.",
		"To list the rows that {sender} does not have, import an audit from: synch export {feed} --to {receiver} --audit"},
	PruneKeptRows: {0,
		"--adopt prune kept {count} rows of {table} that {sender} did not send, because they were written or restored here, or came from another site‹: {local}›.",
		"The newer version wins in that table, so the next export may send them to {sender}. Delete here any that should not exist."},
	ResyncIncomplete: {0,
		"{table} was not in the feed when the feed last started afresh, so the feed starts afresh again.",
		"The receiver imports this bundle with --adopt."},
}
