package report

import "maps"

// The codes. Those of refused values are the schema package's misfits.
const (
	Failed         Code = "failed"
	Cancelled      Code = "cancelled"
	NoConnection   Code = "database.connection"
	NoDatabaseFile Code = "database.file"
	NoRight        Code = "database.right"
	BadStatement   Code = "database.statement"
	LockHeld       Code = "database.lock"
	SnapshotLost   Code = "database.snapshot"
	NoClient       Code = "database.client"
	WrongBuild     Code = "database.build"

	BadUsage       Code = "usage"
	NoSite         Code = "site.none"
	SiteExists     Code = "site.exists"
	BadName        Code = "site.name"
	BadKeys        Code = "site.keys"
	BadCard        Code = "card.malformed"
	CardChanged    Code = "card.changed"
	BadConfig      Code = "config.syntax"
	BadURL         Code = "config.url"
	BadSetting     Code = "config.value"
	UnknownKey     Code = "config.key"
	UnknownTable   Code = "config.table"
	UnknownColumn  Code = "config.column"
	UnknownFeed    Code = "config.feed"
	UnknownPeer    Code = "config.peer"
	NoFeeds        Code = "config.no-feeds"
	NotRouted      Code = "config.not-routed"
	SpreadsReports Code = "config.spreads-reports"
	BothWays       Code = "config.both-ways"
	RenamedSetting Code = "config.renamed"
	NeedsStamp     Code = "config.no-stamp"

	DamagedFile  Code = "file.damaged"
	NotABundle   Code = "file.other"
	WrongKey     Code = "file.key"
	BadSignature Code = "file.signature"
	NewerFormat  Code = "file.format"
	NotForUs     Code = "file.addressee"

	UnknownSigner    Code = "trust.signer"
	Impersonation    Code = "trust.name"
	NoAcceptRules    Code = "accept.none"
	TableNotAccepted Code = "accept.table"
	SchemaFixed      Code = "accept.schema"
	NotOwned         Code = "accept.row"

	Gap           Code = "stream.gap"
	Diverged      Code = "stream.diverged"
	SenderBehind  Code = "stream.sender-behind"
	RetiredEpoch  Code = "stream.retired"
	NeedsAdopt    Code = "stream.adopt"
	TooFarBack    Code = "stream.too-far-back"
	StateDamaged  Code = "stream.state"
	AuditPosition Code = "stream.audit"
	NewerState    Code = "stream.newer-state"
	NewerLedger   Code = "stream.newer-ledger"
	StoreDamaged  Code = "stream.store"
	OnlyChanges   Code = "stream.only-changes"

	NoKey             Code = "key.none"
	NullKey           Code = "key.null"
	RepeatedKey       Code = "key.repeated"
	KeysCollide       Code = "key.collide"
	KeyCollides       Code = "key.collides"
	KeyChanged        Code = "key.changed"
	KeyNotWritable    Code = "key.not-writable"
	TargetKeyRepeated Code = "key.target-repeated"
	RowSecurity       Code = "table.row-security"
	AmbiguousName     Code = "table.name"
	NameTooLong       Code = "table.name-length"
	NoRollback        Code = "table.no-rollback"
	UnknownType       Code = "table.type"
	AlwaysIdentity    Code = "table.identity"
	TableOwned        Code = "table.owned"
	SiteNotInKey      Code = "table.site-column"
	TableShared       Code = "table.shared"
	ColumnNotSent     Code = "table.column-not-sent"
	NeedsChange       Code = "table.needs-change"
	RenameShared      Code = "table.rename-shared"
	KeyUnfilled       Code = "key.unfilled"
	RowRejected       Code = "row.rejected"
	NoParent          Code = "row.no-parent"
	ParentNotSent     Code = "row.parent-not-sent"
	HasChildren       Code = "row.has-children"
	NotUnique         Code = "row.not-unique"
	ValueTaken        Code = "row.value-taken"
	CannotSwap        Code = "row.cannot-swap"
	MassDelete        Code = "guard.delete"
	MassPrune         Code = "guard.prune"
	RuleBroken        Code = "rule.broken"
	RuleFailed        Code = "rule.failed"
	RuleMisfit        Code = "rule.misfit"
	LocalSQLFailed    Code = "rule.sql"
	RowMissing        Code = "audit.missing"
	RowDiffers        Code = "audit.different"

	EndsTransaction  Code = "script.transaction"
	ScriptNotAllowed Code = "script.not-allowed"
	ScriptConfined   Code = "script.confined"
	ScriptFailed     Code = "script.failed"
	UnknownView      Code = "config.view"

	ScriptRan      Code = "note.script-ran"
	ScriptSkipped  Code = "note.script-skipped"
	NoVariant      Code = "note.script-engine"
	NoSuchVersion  Code = "note.script-version"
	RowsAreIn      Code = "note.rows-are-in"
	OtherEngine    Code = "note.text-engine"
	TextNotAllowed Code = "note.text-not-allowed"
	OwnDefinition  Code = "note.text-own"
	NotReattached  Code = "note.view-lost"
	NoPartition    Code = "note.no-partition"

	Locked Code = "locked"

	// These are only ever notes.
	NotCarried    Code = "note.not-carried"
	Followed      Code = "note.followed"
	NotFollowed   Code = "note.not-followed"
	Unrouted      Code = "note.unrouted"
	OlderColumns  Code = "note.older-columns"
	ConflictKept  Code = "note.conflict-kept"
	ConflictTaken Code = "note.conflict-taken"
	DeleteLost    Code = "note.conflict-not-deleted"
	DeleteUndone  Code = "note.conflict-restored"
	ComparedFully Code = "note.compared-fully"
	StampsMissed  Code = "note.stamps-missed"
	NewEpoch      Code = "note.new-epoch"
	WillCatchUp   Code = "note.catch-up"
	WillRepair    Code = "note.repair"
	RowExtra      Code = "note.extra"
	Unaudited     Code = "note.unaudited"
	KeysAudited   Code = "note.keys-audited"
	NotChecked    Code = "note.not-checked"
	LateIndex     Code = "note.late-index"
	NoReceipt     Code = "note.no-receipt"
)

// IsMassDelete reports whether deleting gone of held rows needs the operator's word.
func IsMassDelete(gone, held int64) bool { return held >= 100 && gone > held/2 }

type entry struct {
	class           Class
	message, remedy string
}

const (
	cell      = "{table}.{column}‹, row {key}›: "
	anewOrFix = "Correct the row where it comes from, or change the column here."
	copyAgain = "Copy it from the sender again; if that copy is lost, the sender can run: synch export --since N, with N from synch status here."
	restart   = "On {sender}, run this, and import its bundle at {receiver} with --adopt: synch export {feed} --to {receiver} --resync"
	resync    = "On {sender}, run: synch export {feed} --to {receiver} --resync"
)

var catalogue = joined(exchangeCatalogue, storageCatalogue, exportCatalogue, importCatalogue, keyCatalogue, mediaCatalogue, mishapCatalogue, limitCatalogue, referenceCatalogue, sourceCatalogue, fileCatalogue, mongoCatalogue, webCatalogue, incompleteReadCatalogue, sequenceCatalogue, oracleCatalogue, serverCatalogue, crashCatalogue, consentCatalogue, clusterCatalogue, mergeCatalogue)

func joined(parts ...map[Code]entry) map[Code]entry {
	all := map[Code]entry{}
	for _, part := range parts {
		maps.Copy(all, part)
	}
	return all
}

var exchangeCatalogue = map[Code]entry{
	Failed:         {Failure, "‹{local}›", ""},
	Cancelled:      {Failure, "The run was stopped.", "Run the same command again."},
	NoConnection:   {Failure, "Cannot open the database‹: {local}›.", "Check that the server is running, and the database line in synch.toml."},
	NoDatabaseFile: {Failure, "The database file‹ {local}› does not exist.", "Check the database line in synch.toml; a relative path starts at the site folder."},
	NoRight:        {Failure, "The database user lacks a right‹: {local}›.", "Have the database's administrator grant it."},
	BadStatement:   {Failure, "The database cannot run a statement‹ on {table}›‹: {local}›.", ""},
	LockHeld:       {Failure, "Another program kept a lock‹ on {table}› for too long‹: {local}›‹ (in: {statement})›.", "Run the same command again when it has finished, or raise lock_wait."},
	SnapshotLost:   {Failure, "The database could not keep the tables still until they were read‹: {local}›.", "Run the same command again. If this recurs, run it at a quieter time, or on Oracle have the administrator raise UNDO_RETENTION."},
	NoClient:       {Failure, "Oracle's client library cannot be loaded‹: {local}›.", "Install Oracle Instant Client, and put its folder in LD_LIBRARY_PATH (on Windows, in PATH)."},
	WrongBuild:     {Usage, "This build of Synch cannot reach Oracle, because it was made without cgo.", "Use the build for Oracle, or make one with: CGO_ENABLED=1 go build ./cmd/synch"},

	BadUsage:       {Usage, "{detail}.", "‹See: {command} --help›"},
	NoSite:         {Usage, "{path} is not a site: it has no synch.toml.", "Name the site's folder with -C, or make one with: synch init --site NAME --db URL"},
	SiteExists:     {Usage, "{path} is already a site, and its keys were left as they are.", "Edit its synch.toml, or choose another folder with -C."},
	BadName:        {Usage, "\"{value}\" cannot name a site or a feed.", "Use up to 40 letters (24 in Chinese), digits, - and _, but not CON, AUX or another device of Windows."},
	BadKeys:        {Usage, "The site's keys cannot be read: {detail}.", "Restore the keys folder from a backup."},
	BadCard:        {Usage, "{path} is not a site's card: {detail}.", "Ask that site for the .card file that synch init wrote."},
	CardChanged:    {Untrusted, "The card for {peer} has other keys than the one that is trusted: {new} instead of {old}.", "Confirm the new fingerprint with that site, then add --replace."},
	BadConfig:      {Usage, "{path} cannot be read: {detail}.", "Correct it, and save it as UTF-8. Put Windows paths in 'single quotes'."},
	BadURL:         {Usage, "The database URL is not understood‹: {detail}›.", "Write postgres://USER:PASSWORD@HOST/NAME, the same with mysql:// or oracle://, or sqlite:PATH, with special characters in the password as %XX."},
	BadSetting:     {Usage, "{setting} in synch.toml: {detail}.", ""},
	UnknownKey:     {Usage, "synch.toml has an unknown key, {setting}.", "‹Did you mean {nearest}?›"},
	UnknownTable:   {Usage, "{setting} names {table}, which matches no table.", "‹Did you mean {nearest}?›"},
	UnknownColumn:  {Usage, "{setting} names {column}, which is not a column of {table}.", "‹Did you mean {nearest}?›"},
	UnknownFeed:    {Usage, "synch.toml has no feed {feed}‹ that goes to {peer}›.", "‹Did you mean {nearest}?›"},
	UnknownPeer:    {Usage, "{setting} names {peer}, whose card is not trusted.", "Get its card and run: synch trust {peer}.card"},
	NoFeeds:        {Usage, "synch.toml has no feed‹ that goes to {peer}›.", "Add a [feeds.NAME] section with to = [\"SITE\"] and tables = [\"*\"]."},
	NotRouted:      {Usage, "Feed {feed} routes its rows, but does not say who gets those of {table}.", "Under [feeds.{feed}.table.{table}], set route, follow, referenced = true or shared = true; or add the table to skip."},
	SpreadsReports: {Usage, "Feed {feed} would send {peer} the rows that other sites have reported in {table}.", "Add the table to skip under [feeds.{feed}]. If every peer may see those rows, name it in tables."},
	BothWays:       {Usage, "Table {table} would go both to {peer} and back, so an old copy could undo a newer edit.", "Set site_column or on_conflict = \"newer\" under [accept.{peer}.table.{table}], or add the table to skip in feed {feed}."},
	RenamedSetting: {Usage, "{sender} has renamed {old} to {new}, and {setting} in the receiver's synch.toml has the old name.", "Write the new name there, and import again."},
	NeedsStamp:     {Usage, "The newer version of a row wins in {table}, but feed {feed} of {sender} does not say which column has the time.", "At {sender}, set timestamp under [feeds.{feed}.table.{table}]."},

	DamagedFile:  {Damaged, "The file is damaged or incomplete: {detail}.", copyAgain},
	NotABundle:   {Damaged, "The file is not a bundle or a receipt, or its start is damaged.", copyAgain},
	WrongKey:     {Damaged, "This site's keys cannot open the file: it is for another site or for older keys, or its start is damaged.", "Check that it is the right file, and that the sender trusts this site's current card."},
	BadSignature: {Damaged, "The file was changed after it was signed.", "Do not trust this copy. " + copyAgain},
	NewerFormat:  {Damaged, "The file is in format {format}, which is newer than this program.", "Upgrade Synch."},
	NotForUs:     {0, "It is for {peer}.", ""},

	UnknownSigner:    {Untrusted, "The file is signed by a site that is not trusted here.", "Get the sender's card, confirm its fingerprint with them, and run: synch trust NAME.card"},
	Impersonation:    {Untrusted, "The file claims to be from {claimed}, but {signer} signed it.", "Do not trust it, and tell both sites."},
	NoAcceptRules:    {Untrusted, "Nothing from {sender} is accepted here.", "Add to the receiver's synch.toml: [accept.{sender}] and, below it, tables = [\"*\"]"},
	TableNotAccepted: {Untrusted, "Table {table} is not among those accepted from {sender}.", "Add it to tables under [accept.{sender}] at the receiver, or to skip at the sender."},
	SchemaFixed:      {Untrusted, "There is no‹ column {column} in› table {table}, and [accept.{sender}] has schema = \"fixed\".", "Create it, or set schema = \"extend\"."},
	NotOwned:         {Untrusted, "{table}, row {key}: {sender} does not own the rows with {column}={value}.", "Correct the row or leave it out at {sender}, or add the code to owns under [peers.{sender}] at the receiver."},

	Gap:           {OutOfSequence, "Bundle {number} of {sender}'s feed {feed} cannot be applied yet. Missing: {missing}.", "Import what is missing first. If it is lost, give {sender} the receipt, or have {sender} run: synch export {feed} --to {receiver} --since {position}"},
	Diverged:      {OutOfSequence, "Bundle {number} of {sender}'s feed {feed} is from another history than the {position} applied at {receiver}: the sender's site folder was probably restored from a backup.", restart},
	SenderBehind:  {OutOfSequence, "{receiver} has applied a bundle {position} of feed {feed} that this site does not know: this site's folder was restored from a backup, or its state was lost.", "‹First check the number after --since: the last bundle here is {last}. ›" + restart},
	RetiredEpoch:  {OutOfSequence, "Bundle {number} of {sender}'s feed {feed} is from a history that began {old} UTC, which was replaced by one that began {new} UTC.", "Discard it if it is old. If it is new, check the sender's clock. " + resync},
	NeedsAdopt:    {OutOfSequence, "{sender} has started feed {feed} afresh, so it cannot say which rows it deleted meanwhile.‹ That includes {table}, which was out of the feed then.›", "Import again with --adopt prune to delete the rows that {sender} does not have, or with --adopt keep to leave them."},
	TooFarBack:    {OutOfSequence, "The deletes from {table} since bundle {position} are no longer known, so {receiver} cannot be caught up from there.", resync},
	StateDamaged:  {OutOfSequence, "What this site remembers of {table} is missing or damaged, so its changes cannot be found.", "Run: synch export {feed} --resync"},
	NewerState:    {Failure, "The site's state is in format {format}, which is newer than this program.", "Upgrade Synch."},
	NewerLedger:   {Failure, "The table synch_ledger is in format {format}, which is newer than this program.", "Upgrade Synch."},
	StoreDamaged:  {OutOfSequence, "This site's record of its streams is damaged‹: {local}›.", "Move the folder {path} away and run the command again. Each feed then starts afresh, and its receivers import with --adopt."},
	OnlyChanges:   {OutOfSequence, "Bundle {number} of {sender}'s feed {feed} has only the changed rows of {table}, and {receiver} has no table with the others.", "Give {sender} the receipt, or have {sender} run: synch export {feed} --to {receiver} --full"},
	AuditPosition: {OutOfSequence, "This audit compares {sender}'s feed {feed} as of bundle {number}, but this site is at {position}.", "Import the bundles up to {number} first, or ask {sender} for a new audit."},

	NoKey:             {Refused, "Table {table} has no primary key, so its rows cannot be told apart.", "Set key = [\"COLUMN\"] under [feeds.{feed}.table.{table}], or add the table to skip."},
	NullKey:           {Refused, cell + "a key cannot be NULL or larger than 4 MiB.", "Correct the row, or set key to other columns."},
	RepeatedKey:       {Refused, "{table} has more than one row with the key {key}.", "Correct the rows, or set key to columns that are unique."},
	KeysCollide:       {Refused, "{table}.{column}: the receiver takes the keys {key} for the same.", "Give the column a case-sensitive collation here, or change one key at the sender."},
	KeyCollides:       {Refused, "{table}: the receiver takes the key {key} for that of another row‹, {local}›.", "Give the column a case-sensitive collation here, or change one of the keys."},
	KeyChanged:        {Refused, "The sender's key for {table} is ({key}), which the table here lacks; its key is ({target}).", "Change the table here, or use into to send the rows to a new one."},
	KeyNotWritable:    {Refused, "The key ({key}) of {table} cannot be written here, because a column of it is generated or under keep.", "Take it out of keep, or make it an ordinary column."},
	TargetKeyRepeated: {Refused, "{table} has several rows with one key‹, {local},› so rows cannot be merged by that key.", "Remove the duplicates at the receiver."},
	RowSecurity:       {Refused, "Row-level security would hide rows from Synch‹: {local}›.", "Use the table's owner or a role with BYPASSRLS, and select rows with where."},
	AmbiguousName:     {Refused, "{table}‹.{column}› clashes with another name at the receiver, or matches several.", "Rename one, or set into under [accept.{sender}.table.{table}]."},
	NameTooLong:       {Refused, "The name {table}‹.{column}› is longer than the {limit} bytes that this database allows.", "Shorten it at the sender, or set into under [accept.{sender}.table.{table}]."},
	NoRollback:        {Refused, "Table {table} has no transactions, so a failed import could not be undone.", "Convert it, as with: ALTER TABLE {table} ENGINE = InnoDB"},
	UnknownType:       {Refused, "‹{table}.›{column} has the type {type}, which Synch cannot carry in this direction.", "List the column in {setting}, or change its type."},
	AlwaysIdentity:    {Refused, "An identity column here takes no values but its own‹: {local}›.", "Change it with: ALTER TABLE … MODIFY (… GENERATED BY DEFAULT AS IDENTITY)"},
	TableOwned:        {Refused, "Table {table} is filled by another feed‹, {local}›.", "Send these rows elsewhere with into, or import with --take-over if this feed replaces that one."},
	SiteNotInKey:      {Refused, "{table} takes the rows of several sites, but its {what} lacks {column}, so their rows would get mixed up.", "Add the column to it at the receiver, or use into to have Synch make a new table."},
	TableShared:       {Refused, "{sender} sends the column {column}, which {table} lacks, and one site cannot alter a table that several fill.", "Add the column at the receiver, or list it in keep there, or in omit at {sender}."},
	ColumnNotSent:     {Refused, "{sender} sends new rows for {table} without {column}, which has no default and cannot be NULL.", "Give the column a default at the receiver, or have {sender} send it."},
	NeedsChange:       {Refused, "{table} cannot take the rows until it is changed as it was at {sender}: {detail}.", "Read the statements that the import shows. To have them run, repeat it with --allow-schema-change."},
	RenameShared:      {Refused, "{sender} has renamed {old} to {table}, and one site cannot rename a table that several fill.", "Set into = \"{old}\" under [accept.{sender}.table.{table}] at the receiver."},
	KeyUnfilled:       {Refused, "{table}: {count} rows here match no row of {sender}, so they have no value for the new key ({key}).", "Delete them at the receiver. With --adopt prune the import does, unless other rows refer to them."},
	RowRejected:       {Refused, "{table}‹.{column}›‹, row {key}›: the database rejected it‹: {local}›", "Correct the row where it comes from, or the constraint here."},
	NoParent:          {Refused, "{table}, row {key}:‹ {value}› refers to no row of {parent}.", "Have the sender include that row, or correct this one."},
	ParentNotSent:     {Refused, "{table}, row {key}: it goes to {peer}, but the row of {parent} that it refers to through {column} does not.", "Select that row too; or set follow = \"{parent}\", or dangling = [\"{column}\"] to send such rows without the foreign key."},
	HasChildren:       {Refused, "{table}, row {key}{local}: it cannot go, because rows of {child} that stay refer to it through {column}.", "Delete or move those rows, or set deletes = false for {table}."},
	NotUnique:         {Refused, "{table}, rows {key}: each has {value}, which must be unique at the receiver.", anewOrFix},
	ValueTaken:        {Refused, "{table}, row {key}: another row at the receiver already has {value}, which must be unique.", "Change or delete that other row, or correct this one at the sender."},
	CannotSwap:        {Refused, "Rows of {table} exchange their values of {column}, which must stay unique at every moment.", "Let one of those columns be NULL here, or drop the unique index for this import. On PostgreSQL it also works as the tables' owner."},
	MassDelete:        {Refused, "This export would delete {gone} of the {held} rows of {table} that {receiver} holds.", "If that is right, add --allow-mass-delete. To leave departed rows at the receiver, such as archived ones, set deletes = false."},
	MassPrune:         {Refused, "This import would delete {gone} of the {held} rows of {table}.", "If that is right, add --allow-mass-delete."},
	RuleBroken:        {Refused, "{table}‹, row {key}›: it does not meet the rule {rule}‹, with {value}›.", "Correct the row where it comes from, or the rule under validate."},
	RuleFailed:        {Refused, "{table}‹, row {key}›: {rule} cannot be worked out: {detail}.", "Correct the row, or the expression in synch.toml."},
	RuleMisfit:        {Refused, "{table}‹, row {key}›: {setting} gives {value}, which {type} does not hold exactly.", "Use round() in the expression, or give the column another type under types."},
	LocalSQLFailed:    {Refused, "The receiver's own {setting} SQL‹ for {table}› failed‹: {local}›", "Correct it in the receiver's synch.toml, or the rows that it refuses."},
	RowMissing:        {Refused, "{table}, row {key}: it is missing at the receiver.", "Give the sender the receipt; its next export repairs the row."},
	RowDiffers:        {Refused, "{table}, row {key}: it is different at the receiver.", "Give the sender the receipt; its next export repairs the row."},

	"value.type":      {Refused, cell + "{value} is not a value of type {type}.", anewOrFix},
	"value.range":     {Refused, cell + "{value} is outside what {type} holds here.", anewOrFix},
	"value.round":     {Refused, cell + "{value} would be rounded to fit {type}.", "Widen the column, or allow it with round = [\"{column}\"] in the table's section of synch.toml."},
	"value.length":    {Refused, cell + "{value} is too long for {type}.", anewOrFix},
	"value.padding":   {Refused, cell + "{value} would be padded or trimmed by the fixed-length {type}.", anewOrFix},
	"value.nul":       {Refused, cell + "{value} has a NUL character, which this database cannot store.", "Correct it where it comes from, or allow its removal with strip_nul = [\"{column}\"] in the table's section of synch.toml."},
	"value.encoding":  {Refused, cell + "{value} is not valid UTF-8 text.", "Correct the row at the sender."},
	"value.charset":   {Refused, cell + "{value} has a character that the column's character set lacks.", "Convert the column to full Unicode, or correct the row at the sender."},
	"value.label":     {Refused, cell + "{value} is not among the values that the column allows.", anewOrFix},
	"value.zero-date": {Refused, cell + "{value} is not a real date.", "Correct it where it comes from, or allow NULL in its place with zero_date_to_null = [\"{column}\"] in the table's section of synch.toml."},
	"value.empty":     {Refused, cell + "this database cannot tell an empty value from NULL.", "Allow NULL in its place with empty_to_null = [\"{column}\"] in the table's section of synch.toml."},
	"value.null":      {Refused, cell + "the column cannot be NULL here.", anewOrFix},

	EndsTransaction:  {Refused, "The SQL cannot be part of the import's transaction‹: {local}›.", "Take out BEGIN, COMMIT, USE and whatever commits by itself."},
	ScriptNotAllowed: {Untrusted, "The bundle has SQL from {sender} that is not allowed to run here: {script}.", "Read it with synch inspect. Then import with --allow-scripts, or set scripts = true under [accept.{sender}]."},
	ScriptConfined:   {Untrusted, "The bundle has SQL that could reach other sites' rows, and {sender} may write only its own: {script}.", "Read it with synch inspect. Pass over each with --skip-script NAME@VERSION, or trust {sender} with the whole database by scripts = true under [accept.{sender}]."},
	ScriptFailed:     {Refused, "The SQL of {script} failed‹ at \"{statement}\"›‹: {local}›.‹ Statements that are done and will not be repeated: {steps}.›", "Mend the cause and run the same command again, or pass over it with --skip-script {script}. If the SQL is wrong, {sender} corrects it, and lists a script's wrong version in withdrawn_scripts."},
	UnknownView:      {Usage, "{setting} names {table}, which matches no view.", "‹Did you mean {nearest}?›"},

	ScriptRan:      {0, "Script {script} ran.", ""},
	ScriptSkipped:  {0, "{script} is passed over.", ""},
	NoVariant:      {0, "Script {script} was not run: it is written for {engine}, and this database is {own}.", "If it is needed here, have {sender} add a variant with engine = \"{own}\"."},
	NoSuchVersion:  {0, "withdrawn_scripts of feed {feed} names {script}, which the feed does not have.", "‹Did you mean {nearest}?›"},
	RowsAreIn:      {0, "The bundle's rows are committed, because this database cannot undo a change of structure. The bundle counts as applied once the rest has run.", ""},
	OtherEngine:    {0, "{what} is not carried: it is in the SQL of {engine}.", ""},
	TextNotAllowed: {0, "{what} is not carried: SQL from {sender} is not allowed to run here.", "To allow it in later bundles, set scripts = true under [accept.{sender}]."},
	OwnDefinition:  {0, "{what} is not carried: this site defines it otherwise.", ""},
	NotReattached:  {0, "A view was made anew, and one of its grants or triggers no longer fits it‹: {local}›.", ""},
	NoPartition:    {0, "{table} did not get the sender's partitions, because \"{statement}\" failed‹: {local}›.", ""},

	Locked: {Busy, "Another run is using {what}.", "Wait for it to finish, then run the same command again."},

	NotCarried:    {0, "{table} was created without: {detail}.", ""},
	Followed:      {0, "{table} was changed as it was at {sender}: {detail}.", ""},
	NotFollowed:   {0, "{table} stays as it is here, although it has changed at {sender}: {detail}.", ""},
	Unrouted:      {0, "{table}: {count} rows go to no peer, such as those with the code {value}.", ""},
	OlderColumns:  {0, "{table}: {sender} does not send {column}, so its new rows get the defaults.", ""},
	ConflictKept:  {0, "{table}, row {key}: both sites changed it, and the version at {receiver} won.", ""},
	ConflictTaken: {0, "{table}, row {key}: both sites changed it, and the version from {sender} won.", ""},
	DeleteLost:    {0, "{table}, row {key}: {sender} deleted it and {receiver} edited it, so it stays.", ""},
	DeleteUndone:  {0, "{table}, row {key}: {receiver} deleted it and {sender} edited it, so it is back.", ""},
	ComparedFully: {0, "{table} is compared in full, because this database cannot say which rows were committed late.", "To read only stamped rows, set overlap to the longest that a transaction can take."},
	StampsMissed:  {0, "{table}: {count} changed rows were not stamped in time, and only the daily full comparison found them.", "Stamp every change, or raise overlap, or remove it."},
	NewEpoch:      {0, "The key of {table} changed, so the feed starts afresh.", "The receiver imports this bundle with --adopt."},
	WillCatchUp:   {0, "{receiver} is at bundle {position} of feed {feed}.", "The next export covers everything from there."},
	WillRepair:    {0, "The next export sends {count} rows of {table} again.", ""},
	RowExtra:      {0, "{table}, row {local}: the sender does not have it.", ""},
	Unaudited:     {0, "{table}: not compared, because the receiver changes them by rule: {column}.", ""},
	KeysAudited:   {0, "{table}: only keys were compared, because the audit covers columns that this site changes by rule: {column}.", "Once the sender has this receipt, its audits leave those out."},
	NotChecked:    {0, "Not all rows were compared or checked, because this database cannot try out a change of structure or a script.", ""},
	LateIndex:     {0, "The rows are in, but an index could not be made or a sequence moved: {local}", "Run that statement by hand."},
	NoReceipt:     {0, "No receipt could be written: {local}", "Import the same file again to get one."},
}
