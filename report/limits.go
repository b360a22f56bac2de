package report

// The codes of files that pass a limit, which is the same for writing and reading them.
const (
	ManifestTooLarge Code = "limit.manifest"
	TooManyEntries   Code = "limit.entries"
	TooManyTables    Code = "limit.tables"
	TooManyItems     Code = "limit.items"
	NestedTooDeep    Code = "limit.nesting"
	AnswerTooLarge   Code = "limit.answer"
	TableTooWide     Code = "limit.columns"
	NameBeyondLimit  Code = "limit.name"
	PartTooLarge     Code = "limit.part"
	UnpacksTooLarge  Code = "limit.unpacked"
)

const (
	splitFeed   = "The sender can split the feed into several. Nothing was written or changed."
	notOurWrite = "Synch writes no such file. Tell the sender's administrator."
)

var limitCatalogue = map[Code]entry{
	ManifestTooLarge: {Refused, "The file's manifest passes the limit of {limit} MiB.", splitFeed},
	TooManyEntries:   {Refused, "The file passes the limit of {limit} parts and large values.", splitFeed},
	TooManyTables:    {Refused, "The file passes the limit of {limit} tables.", splitFeed},
	TooManyItems:     {Refused, "The file's manifest passes the limit of {limit} columns, parts and other items.", splitFeed},
	NestedTooDeep:    {Refused, "The file's manifest passes the limit of {limit} levels of nesting.", notOurWrite},
	AnswerTooLarge:   {Refused, "The receipt's answer passes the limit of {limit} MiB.", splitFeed},
	TableTooWide:     {Refused, "The table passes the limit of {limit} columns, indexes or foreign keys.", "The sender can leave the table, or some of its columns, out of the feed."},
	NameBeyondLimit:  {Refused, "A name passes the limit of {limit} bytes.", "The sender can rename it."},
	PartTooLarge:     {Refused, "A row and those beside it pass the limit of {limit} MiB, not counting values over 4 MiB.", "The sender can send some of the columns in another feed."},
	UnpacksTooLarge:  {Refused, "The file's rows pass the limit of {limit} GiB and {ratio} times the file's size.", splitFeed},
}
