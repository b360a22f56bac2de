package report

import "cmp"

const copyAgainInConsole = "Copy it from the sender again. If that copy is lost, the sender exports with \"Cover everything after bundle\" and the number that the Overview shows here."

// consoleRemedies name the console's pages and buttons, where the catalogue names commands and flags.
var consoleRemedies = map[Code]string{
	UnknownPeer:      "Get its card, and add it under Peers.",
	UnknownSigner:    "Get the sender's card. An administrator adds it under Peers.",
	BadCard:          "Ask that site for its card, which it downloads under Peers.",
	NoAcceptRules:    "An administrator of the receiving site opens {sender} under Peers, and accepts its tables.",
	TableNotAccepted: "An administrator of the receiving site adds it for {sender} under Peers, or {sender} unticks it in the feed.",
	Gap:              "Import what is missing first. If it is lost, give {sender} the receipt: its next export then covers the gap.",
	OnlyChanges:      "Give {sender} the receipt: its next export then has all the rows.",
	SenderBehind:     "‹First check the bundle number that you gave: the last one here is {last}. ›Export {feed} for {receiver} only, and choose to start afresh under More options.",
	StateDamaged:     "Export {feed}, and choose to start afresh under More options.",
	NeedsAdopt:       "When you import it, choose whether to keep or to delete the rows that {sender} no longer has.",
	NewEpoch:         "The receiver will be asked whether to keep the rows that this site no longer has.",
	TableOwned:       "If this feed replaces that one, an administrator can let it take the table over when importing.",
	NeedsChange:      "An administrator reads the statements that the import shows, and can allow them there.",
	KeyUnfilled:      "Delete them at the receiver, or let the import do so, which it can unless other rows refer to them.",
	MassDelete:       "If that is right, allow it when you export. To leave such rows at the receiver, set deletes = false in synch.toml.",
	MoreDeletes:      "Preview it again, and confirm what that shows.",
	MassPrune:        "If that is right, allow it when you import.",
	ScriptNotAllowed: "An administrator reads it in the preview of the import, and can allow it there, or for good under Peers.",
	SourceChanged:    "Start from the beginning. The rows that are in stay, and are not doubled.",
	TooManyVolumes:   "Export with larger volumes, under More options.",
	FileTooLarge:     "Export again in smaller volumes, under More options. For a stick in FAT format, use 4GB.",
}

// ConsoleRemedy is [Language.Remedy] for somebody at the web console.
func (l Language) ConsoleRemedy(f *Fault) string {
	remedy := catalogue[f.Code].remedy
	if remedy == copyAgain {
		remedy = copyAgainInConsole
	}
	return f.fill(l, l.translate(cmp.Or(consoleRemedies[f.Code], remedy)))
}
