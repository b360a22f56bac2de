package report

// The codes of keys, cards and backups.
const (
	NoPassphrase    Code = "keys.locked"
	WrongPassphrase Code = "keys.passphrase"
	NoNewPassphrase Code = "keys.new-passphrase"
	PassphraseTypo  Code = "keys.passphrase-typo"
	PassphraseFile  Code = "keys.passphrase-file"
	NotPrivate      Code = "keys.not-private"
	ClassicKey      Code = "config.classic-recipient"
	BadRecipient    Code = "config.recipient"
	NotAPeer        Code = "card.unknown"
	CardForked      Code = "card.forked"
	CardOlder       Code = "card.older"
	Revoked         Code = "trust.revoked"
	KeyStolen       Code = "trust.stolen"
	KeyRetired      Code = "trust.retired"

	CardTaken Code = "note.new-card"
	FormerKey Code = "note.former-key"
	OwnBackup Code = "note.own-backup"
)

const newKeysAndReplace = "confirm the fingerprint of its current card by telephone, and run: synch trust --replace {peer}.card"

var keyCatalogue = map[Code]entry{
	NoPassphrase:    {Usage, "The site's keys have a passphrase, and there is no terminal to ask for it on.", "Put it in the variable SYNCH_PASSPHRASE, or in a file that SYNCH_PASSPHRASE_FILE names."},
	WrongPassphrase: {Usage, "The passphrase does not open {path}.", "Try again. A forgotten passphrase is a lost key: the site then needs new ones."},
	NoNewPassphrase: {Usage, "No new passphrase was given.", "Type one on a terminal, or set SYNCH_NEW_PASSPHRASE or SYNCH_NEW_PASSPHRASE_FILE. To have none, add --remove."},
	PassphraseTypo:  {Usage, "The two passphrases differ, so nothing changed.", "Run the same command again."},
	PassphraseFile:  {Usage, "The file that {variable} names cannot be read: {detail}.", "Check its path."},
	NotPrivate:      {Usage, "Other users of this computer have access to {path}.", "In the site's folder, run: chmod -R go= {folder}"},
	ClassicKey:      {Usage, "Entry {number} of extra_recipients in synch.toml is a classic age key, which age cannot mix with the sites' post-quantum keys.", "Have its owner make one that starts with age1pq1, with: age-keygen -pq"},
	BadRecipient:    {Usage, "Entry {number} of extra_recipients in synch.toml is not a whole public key.", "Give the one that starts with age1pq1, as age-keygen -y prints it."},
	NotAPeer:        {Usage, "{peer} is not among the other sites that are trusted here.", "‹Did you mean {nearest}? ›To list them, run: synch keys"},
	CardForked:      {Untrusted, "Two different cards come from the same keys of {peer}: {old}, which is trusted, and {new}. Either those keys were stolen, or its folder was restored from an old copy.", "Import nothing more from {peer} until you have asked it. Then " + newKeysAndReplace},
	CardOlder:       {Untrusted, "This card of {peer}, {new}, has been replaced by the one that is trusted, {old}.", "Discard it. Only if {peer} has lost its newer keys, " + newKeysAndReplace},
	Revoked:         {Untrusted, "{peer} has been revoked here, with all keys that come from its card.", "To admit it again, have it make a new site with new keys, " + newKeysAndReplace},
	KeyStolen:       {Untrusted, "The file is signed with keys that {peer} has reported stolen.", "Discard it. If a bundle is then missing, {peer} can cover it with: synch export --since N"},
	KeyRetired:      {Untrusted, "The file was signed with keys of {peer} after they were replaced, on {when} UTC. Either they were stolen, or its folder was restored from an old copy.", "Ask {peer}. If it has lost its newer keys, " + newKeysAndReplace},

	CardTaken: {0, "{peer} has new keys, signed by its old ones. Its fingerprint is now {new}.", "If you did not expect that, confirm it with them."},
	FormerKey: {0, "It is signed with keys that {peer} has since replaced.", ""},
	OwnBackup: {0, "It is this site's own backup.", "To restore it into an empty database, add --restore."},
}
