package report

// The codes of what the receiver's triggers and foreign keys do in a merge.
const (
	TriggerChanged     Code = "trigger.changed"
	TriggerUndid       Code = "trigger.undid"
	TriggerWroteStream Code = "trigger.wrote-stream"
	TriggerSeesSwap    Code = "trigger.sees-swap"
	TriggerFailed      Code = "trigger.failed"
	TriggerLeftOrphans Code = "trigger.left-orphans"
	RuleBlocksWrite    Code = "trigger.rule-blocks-write"
	CannotSkipTriggers Code = "trigger.cannot-skip"
	HistorySeesSwap    Code = "row.history-sees-swap"
	TriggerRoutesRow   Code = "trigger.routes-row"
	ReferenceChanged   Code = "row.reference-changed"
	ReferenceAmbiguous Code = "row.reference-ambiguous"
)

const bypassTrigger = "On PostgreSQL, import as the table's owner. On MariaDB and MySQL, make the trigger do nothing " +
	"when @synch_import = 1. Otherwise change or disable the trigger."

var mergeCatalogue = map[Code]entry{
	TriggerChanged: {Refused, cell + "the receiver's database changes the value, by a trigger‹ ({trigger})› or as an identity.",
		"If the receiver owns that column, list it in keep. " + bypassTrigger},
	TriggerUndid: {Refused, "{table}, row {key}: a trigger‹ ({trigger})› at the receiver undoes the insert or the delete.",
		bypassTrigger},
	TriggerWroteStream: {Refused, "{table}‹, row {local}›: a trigger‹ ({trigger})› at the receiver inserts, changes or deletes " +
		"this row, although the table's rows come from the sender.", bypassTrigger},
	TriggerSeesSwap: {Refused, "Rows of {table} exchange their values of {column}, and a trigger‹ ({trigger})› at the receiver " +
		"would see the temporary values that this takes.", bypassTrigger},
	TriggerFailed: {Refused, "A trigger‹ ({trigger})› on {table} at the receiver fails: {local}.",
		"Correct or disable the trigger, and import again. On PostgreSQL as the table's owner, and on SQLite, triggers = \"skip\" also works."},
	TriggerLeftOrphans: {Refused, "A trigger‹ ({trigger})› at the receiver deletes or changes rows of {table} that rows of {child} refer to through {column}. " +
		"This import runs with foreign keys off, so those would be left without a parent.",
		"Make the trigger delete or change the rows of {child} first, and import again."},
	RuleBlocksWrite: {Refused, "Foreign keys require one statement to write {tables}, and a rule at the receiver does not allow that.",
		"Replace the rule with a trigger, or import as the owner with triggers = \"skip\" for its table."},
	HistorySeesSwap: {Refused, "Rows of {table} exchange their values of {column}, and its history would keep the temporary values that this takes.",
		"Let the database user set the session's timestamp, which the server's secure_timestamp forbids, or drop the unique index for this import."},
	TriggerRoutesRow: {Refused, "{table}, row {key}: a trigger‹ ({trigger})› at the receiver skips the insert, or moves the row to a table that inherits from this one, where later bundles would not find it.",
		"To store the rows in {table} itself, import as its owner with triggers = \"skip\" for it. To distribute them, replace the inheritance with PARTITION BY."},
	CannotSkipTriggers: {Refused, "[accept.{sender}] has triggers = \"skip\", but this database user cannot disable the triggers of {table}.",
		"On PostgreSQL, import as the table's owner. Otherwise remove the setting."},
	ReferenceChanged: {Refused, "{table}‹, row {key}›: a value changes that the receiver's rows of {child} refer to through {column}, " +
		"and they cannot follow it‹: {local}›.",
		"Make the same change by hand at the receiver, in {table} and in those rows, or delete those rows. Then import again."},
	ReferenceAmbiguous: {Refused, "{table}, row {key}: its value passes to another row, and the bundle does not show whether " +
		"the rows of {child} that refer to it through {column} are the sender's or the receiver's own.",
		"Give the sender the receipt: its next export then has all rows of {child}."},
}
