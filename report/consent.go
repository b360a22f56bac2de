package report

// The codes of changes that would go beyond what somebody has agreed to.
const (
	KitSetting     Code = "kit.setting"
	AccountChanged Code = "account.changed"
	TrustChanged   Code = "card.meanwhile"
	NotPreviewed   Code = "preview.outdated"
	MoreDeletes    Code = "preview.deletes"
)

var consentCatalogue = map[Code]entry{
	KitSetting: {Usage, "{path}: a kit cannot propose‹ \"{value}\" in› {setting}.",
		"Remove it from that file, and run the command again. If you want it, add it to synch.toml afterwards."},
	AccountChanged: {Busy, "The account {value} was changed or removed after the page was opened, so nothing was saved.",
		"Open the page again."},
	TrustChanged: {Busy, "Another card of {peer} was trusted after the page was opened, so nothing was saved.",
		"Open the page again."},
	NotPreviewed: {Usage, "The confirmed preview did not show this run of {feed}‹, with the statement {statement}›.",
		"Preview it again, and confirm what that shows."},
	MoreDeletes: {Usage, "This run would delete {gone} rows of {table}‹ at {receiver}›, but the confirmed preview showed {count}.",
		"Preview it again, and confirm what that shows. If rows are deleted all the time, run it without a preview, " +
			"with --allow-mass-delete if it needs that."},
}
