package report

// The codes of tables and columns that are not ordinary.
const (
	TableSkipped      Code = "note.table-skipped"
	UnusualEngine     Code = "note.storage-engine"
	ChildTableOmitted Code = "note.child-table-omitted"
	ColumnsHidden     Code = "note.hidden-columns"
	TypeUnrecognised  Code = "note.unrecognised-type"
	TableUnsupported  Code = "table.unsupported"
	TableUnlogged     Code = "table.unlogged"
	ShadowTable       Code = "table.shadow"
	ChildrenHidden    Code = "row.hidden-children"
	ReferenceHidden   Code = "row.hidden-reference"
	ExtensionMissing  Code = "database.extension"
)

const leaveOutOrRename = "Leave it out of the feed. If it is the sender's ordinary table, give it another name here with into."

const revealChildren = "Let that user see the tables that refer to {table}, as with GRANT SELECT ON database.* for each of their databases. " +
	"On MariaDB, GRANT PROCESS lets Synch name them."

var storageCatalogue = map[Code]entry{
	"value.unmapped-code": {Refused, cell + "{value} has a code with no Unicode character.",
		"Give the column here the character set that it has at its source, or correct the row there."},
	"value.ambiguous-code": {Refused, cell + "{value} has a code whose Unicode character is also that of another code, so two keys could become one.",
		"Give the column here the character set that it has at its source, or correct the row there."},
	"value.blank-label": {Refused, cell + "the value '' is not a label of the enum; MariaDB and MySQL store it for invalid input outside strict mode.",
		`Correct it where it comes from. Or, in the table's section of synch.toml, allow NULL in its place with empty_to_null = ["{column}"], or make the column text with types.{column} = "text".`},

	TableSkipped: {0, "{table} is not replicated, because its kind is {kind}.‹ Nor are its shadow tables: {shadows}.›",
		"Create and fill it at the receiver. To silence this note, add it to the feed's skip."},
	UnusualEngine: {0, "{table} has the storage engine {engine}, which may lose rows or keep them elsewhere. Rows that it does not return count as deleted.",
		"Convert it to InnoDB, or on PostgreSQL to a logged heap table, or add it to the feed's skip."},
	ChildTableOmitted: {0, "{table} inherits from {parent}, but is not in the feed, so its rows are not replicated.",
		"Add it to the feed's tables or, to silence this note, to its skip."},
	ColumnsHidden: {0, "The database user cannot read every column of {table}. Only these are replicated: {column}.",
		"To replicate the others and the table's constraints, grant that user SELECT on the whole table."},
	TypeUnrecognised: {0, "{table}.{column} has the unrecognised type {type}, and is replicated as the text that the database returns.", ""},
	TableUnsupported: {Refused, "{table} cannot be replicated, because its kind is {kind}.", leaveOutOrRename},
	TableUnlogged: {Refused, "A server crash would delete rows of {table} that the ledger records as applied, because {relation} is unlogged.",
		"Convert it, as with: ALTER TABLE {relation} SET LOGGED"},
	ShadowTable: {Refused, "{table} cannot be replicated, because it is a shadow table of the virtual table {owner}.", leaveOutOrRename},
	ChildrenHidden: {Refused, "{table}, row {key}{local}: it cannot be deleted, because tables that the database user cannot see‹ ({child})› may refer to it.",
		revealChildren + " Or set deletes = false for {table}."},
	ReferenceHidden: {Refused, cell + "the value cannot change, because tables that the database user cannot see‹ ({child})› may refer to it.", revealChildren},
	ExtensionMissing: {Refused, "A statement‹ on {table}› needs an extension that the SQLite in Synch does not have: {local}.",
		"Drop the trigger or index that uses it, and run the same command again. Then have the application create that again, and rebuild what it maintains."},
}
